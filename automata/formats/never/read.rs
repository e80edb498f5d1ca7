//! Reading a never claim without its model: a list of labelled choices, as translators write it.

use std::rc::Rc;
use std::sync::Arc;

use chumsky::prelude::*;
use hashbrown::HashMap;

use crate::automata::formats::Imported;
use crate::automata::graph::{Acceptance, Graph, Transition, unite};
use crate::automata::guard::Guard;
use crate::automata::terms::guards_of;
use crate::base::{Error, Excerpt, Limits, Result, Source, Span};
use crate::ltl::{Dialect, Formula, parse};

const KEYWORDS: [&str; 10] =
    ["if", "fi", "do", "od", "goto", "break", "atomic", "d_step", "assert", "printf"];

/// A statement, which reads one step: an `if`, a `do`, or a lone option.
#[derive(Clone)]
struct Statement {
    labels: Vec<Span>,
    /// Whether it is a `do`.
    repeats: bool,
    options: Vec<(Span, Jump)>,
}

/// What follows an option's condition.
#[derive(Clone)]
enum Jump {
    None,
    Break,
    Goto(Span),
    /// `atomic { guard -> assert(condition) }`, with the condition.
    Assert(Span),
}

/// Every rule is boxed, since the types of nested combinators are slow to compile.
type Rule<'a, T> = Boxed<'a, 'a, &'a str, T, extra::Err<Cheap>>;

fn blank<'a>() -> Rule<'a, ()> {
    let block = any().and_is(just("*/").not()).repeated().delimited_by(just("/*"), just("*/"));
    let line = just("//").or(just("#define")).ignore_then(none_of("\r\n").repeated());
    choice((any().filter(|c: &char| c.is_whitespace()).ignored(), block, line)).repeated().boxed()
}

fn mark<'a>(text: &'static str) -> Rule<'a, ()> {
    just(text).ignore_then(blank()).boxed()
}

fn name<'a>(wanted: Rc<dyn Fn(&str) -> bool>) -> Rule<'a, Span> {
    let word = text::ident().filter(move |word: &&str| wanted(word));
    word.to_span().map(SimpleSpan::into_range).then_ignore(blank()).boxed()
}

fn keyword<'a>(word: &'static str) -> Rule<'a, Span> {
    name(Rc::new(move |found| found == word))
}

/// The length of the expression with which `text` starts. The parser of formulas checks it later.
fn expression_length(text: &str) -> usize {
    let (mut depth, mut at, mut end) = (0usize, 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let word =
            &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())];
        let is_separator =
            ["->", "::", "/*", "//", ";", "}", ")"].iter().any(|mark| rest.starts_with(mark));
        let starts_statement =
            !word.is_empty() && text[end..at].contains('\n') && !text[..end].ends_with(['&', '|']);
        if depth == 0 && (is_separator || starts_statement || KEYWORDS.contains(&word)) {
            break;
        }
        match first {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            '"' => {
                let mut is_escaped = false;
                let closes = |c| {
                    let closes = c == '"' && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    closes
                };
                at += rest[1..].find(closes).map_or(0, |length| length + 1);
            }
            _ => {}
        }
        at += word.len().max(first.len_utf8());
        end = if first.is_whitespace() { end } else { at };
    }
    end
}

fn expression<'a>(text: &'a str) -> Rule<'a, Span> {
    let expression = custom(move |input| {
        let before = input.cursor();
        let start = SimpleSpan::into_range(input.span_since(&before)).start;
        let span = start..start + expression_length(&text[start..]);
        text[span.clone()].chars().for_each(|_| input.skip());
        if span.is_empty() { Err(Cheap::new(span.into())) } else { Ok(span) }
    });
    expression.then_ignore(blank()).boxed()
}

fn separators<'a>() -> Rule<'a, ()> {
    mark(";").or(mark("->")).repeated().boxed()
}

fn label<'a>() -> Rule<'a, Span> {
    name(Rc::new(|word| !KEYWORDS.contains(&word)))
}

/// A condition, and where the claim goes if it holds.
fn option<'a>(text: &'a str) -> Rule<'a, (Span, Jump)> {
    let condition = expression(text).then_ignore(separators()).boxed();
    let goto = keyword("goto").ignore_then(label()).map(Jump::Goto).boxed();
    let jump =
        choice([goto, keyword("break").to(Jump::Break).boxed(), empty().to(Jump::None).boxed()]);
    let assertion = keyword("assert").ignore_then(condition.clone()).map(Jump::Assert).boxed();
    let opening = keyword("atomic").ignore_then(mark("{")).boxed();
    let asserted = condition.clone().then(assertion).delimited_by(opening, mark("}")).boxed();
    choice([asserted, condition.then(jump).boxed()]).then_ignore(separators()).boxed()
}

fn statement<'a>(text: &'a str) -> Rule<'a, Statement> {
    let options =
        mark("::").ignore_then(option(text)).repeated().at_least(1).collect::<Vec<_>>().boxed();
    let block = |opening, closing, repeats: bool| {
        let options = options.clone().delimited_by(keyword(opening), keyword(closing));
        options.map(move |options| (repeats, options)).boxed()
    };
    let lone = option(text).map(|option| (false, vec![option])).boxed();
    let body = choice([block("if", "fi", false), block("do", "od", true), lone]);
    let labelled = label().then_ignore(just("::").not()).then_ignore(mark(":")).boxed();
    let labels = labelled.repeated().collect::<Vec<_>>().boxed();
    (labels.then(body.then_ignore(separators()).boxed()))
        .map(|(labels, (repeats, options))| Statement { labels, repeats, options })
        .boxed()
}

fn claims<'a>(text: &'a str) -> Rule<'a, Vec<Vec<Statement>>> {
    let never = blank().ignore_then(keyword("never")).boxed();
    let opening = never.ignore_then(label().or_not()).ignore_then(mark("{")).boxed();
    let body = statement(text).repeated().at_least(1).collect::<Vec<_>>().boxed();
    let claim = body.delimited_by(opening, mark("}")).then_ignore(separators()).boxed();
    claim.repeated().at_least(1).collect().boxed()
}

/// Reads a file that holds one or more claims. Macros stay atoms.
pub(crate) fn read(source: &Arc<Source>, limits: &Limits) -> Result<Vec<Imported>> {
    let text = source.text();
    let claims = claims(text).parse(text).into_result().map_err(|faults| {
        let at = faults.first().map_or(0, |fault| fault.span().start);
        Error::at(
            source.place(at..at + 1),
            "this is neither HOA nor a never claim that can be read without its model",
        )
        .note("a claim must be `never { ... }` around labelled `if` or `do` statements")
        .note("each option must be one condition, then at most a `goto` or `break`")
    })?;
    claims.iter().map(|statements| automaton(source, statements, limits)).collect()
}

fn automaton(source: &Arc<Source>, statements: &[Statement], limits: &Limits) -> Result<Imported> {
    let text = source.text();
    let mut labels = HashMap::new();
    for (state, statement) in statements.iter().enumerate() {
        for label in &statement.labels {
            if labels.insert(&text[label.clone()], state).is_some() {
                return Err(Error::at(source.place(label.clone()), "this label is defined twice"));
            }
        }
    }

    // The state after the last statement is the claim's end, which matches whatever follows.
    let end = statements.len();
    let (mut moves, mut conditions) = (vec![(end, end)], vec![Formula::constant(true)]);
    for (state, statement) in statements.iter().enumerate() {
        limits.check()?;
        let onward = if statement.repeats { state } else { state + 1 };
        for (guard, (_, jump)) in guards(source, statement)?.into_iter().zip(&statement.options) {
            let target = match jump {
                Jump::None => onward,
                Jump::Break => state + 1,
                Jump::Goto(label) => *labels.get(&text[label.clone()]).ok_or_else(|| {
                    let place = source.place(label.clone());
                    Error::at(place.clone(), "there is no such label")
                        .offering(place.text(), labels.keys())
                })?,
                Jump::Assert(asserted) => {
                    let asserted = condition(source, asserted)?;
                    moves.extend([(state, end), (state, onward)]);
                    conditions.extend(
                        [asserted.negated(), asserted]
                            .map(|case| Formula::all([guard.clone(), case])),
                    );
                    continue;
                }
            };
            moves.push((state, target));
            conditions.push(guard);
        }
    }

    let (mut guards, atoms, conditions): (_, _, Vec<Guard>) = guards_of(conditions, limits);
    let accepts = |state: &Statement| {
        state.labels.iter().any(|label| text[label.clone()].starts_with("accept"))
    };
    let mut rows = vec![vec![]; end + 1];
    for ((state, target), guard) in moves.into_iter().zip(conditions) {
        rows[state].push(Transition::uniform(
            target,
            guard,
            1,
            statements.get(state).is_none_or(accepts),
        ));
    }
    rows.iter_mut().for_each(|row| unite(row, &mut guards));
    let mut graph = Graph::new(rows, Acceptance::OnStates);
    graph.retain(|_| true);
    Ok(Imported { name: None, graph, guards, atoms })
}

/// The condition of each option.
fn guards(source: &Arc<Source>, statement: &Statement) -> Result<Vec<Formula>> {
    let written = |(span, _): &(Span, Jump)| {
        (source.text()[span.clone()] != *"else").then(|| condition(source, span))
    };
    let written: Vec<_> =
        statement.options.iter().map(written).map(Option::transpose).collect::<Result<_>>()?;
    let otherwise = Formula::any(written.iter().flatten().cloned()).negated();
    Ok(written.into_iter().map(|guard| guard.unwrap_or_else(|| otherwise.clone())).collect())
}

fn condition(source: &Arc<Source>, span: &Span) -> Result<Formula> {
    let place = source.place(span.clone());
    let formula = parse::read(&Excerpt::of(place.clone()), Dialect::Promela, &|_| true)?.formula;
    if formula.is_temporal() {
        return Err(Error::at(place, "a claim's condition cannot hold a temporal operator"));
    }
    Ok(formula.substituted(&|atom| (atom == "skip").then(|| Formula::constant(true))))
}
