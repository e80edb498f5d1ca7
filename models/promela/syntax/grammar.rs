//! The grammar of declarations, statements and whole models.

use std::sync::Arc;

use chumsky::prelude::*;
use foldhash::HashSet;

use super::expressions::{self, Expressions, message};
use super::lexeme::{Lexeme, symbol, unescape};
use super::rules::{
    Rule, Tokens, between, braced, bracketed, either, exactly, fixed, list, list_of_at_least,
    maybe_empty, optional_after, parenthesised, separators, table,
};
use super::token::Token;
use super::tree::{
    Block, Body, Declaration, Declarator, ExprKind, Initialiser, Name, NeverClaim, ParsedExpr,
    ParsedProctype, ParsedReceive, ParsedStatement, Sequence, StatementKind, TraceBlock, TypeName,
    Unit,
};
use crate::base::{Place, Result};
use crate::models::promela::program::Operator;

pub(super) fn parse(
    tokens: &[Token],
    proctypes: &HashSet<Arc<str>>,
    end: Place,
) -> Result<Vec<Unit>> {
    let tokens = Tokens { all: tokens, end: &end };
    let is_proctype = proctype_uses(tokens.all, proctypes);
    let lexemes = tokens.lexemes(|at| is_proctype[at]);
    let mut units =
        tokens.parse(&Grammar { tokens, expr: expressions::grammar(tokens) }.model(), &lexemes)?;
    number_inits(&mut units);
    Ok(units)
}

/// For each token, whether it names a proctype. Before a proctype is declared, its name may be used
/// for a label or a variable. A never claim is the exception: it sees all proctypes.
fn proctype_uses(tokens: &[Token], all: &HashSet<Arc<str>>) -> Vec<bool> {
    let mut declared = HashSet::from_iter(["init"]);
    let (mut depth, mut in_claim, mut previous) = (0, false, "");
    let uses = tokens.iter().map(|token| {
        depth += i32::from(token.is("{")) - i32::from(token.is("}"));
        in_claim = token.is("never") || in_claim && !(token.is("}") && depth == 0);
        if matches!(std::mem::replace(&mut previous, &token.text), "proctype" | "D_proctype") {
            declared.insert(&token.text);
        }
        if in_claim { all.contains(&token.text) } else { declared.contains(&*token.text) }
    });
    uses.collect()
}

/// Spin starts every `init` of a model. This names the second `init#2`, and so on.
fn number_inits(units: &mut [Unit]) {
    let names = units.iter_mut().filter_map(|unit| match unit {
        Unit::Proctype(ParsedProctype { name, .. }) if *name.text == *"init" => Some(name),
        _ => None,
    });
    for (name, number) in names.zip(1..).skip(1) {
        name.text = format!("init#{number}").into();
    }
}

/// What can follow a label that ends a sequence.
const SEQUENCE_ENDS: [(&str, ()); 7] =
    [("}", ()), ("fi", ()), ("od", ()), ("::", ()), (";", ()), ("->", ()), ("unless", ())];

struct Grammar<'a> {
    tokens: Tokens<'a>,
    expr: Expressions<'a>,
}

/// What follows the expression that a statement starts with.
#[derive(Clone)]
enum Suffix {
    Assign(ParsedExpr),
    AssignResult(Sequence),
    Count(Operator),
    Send(bool, Vec<ParsedExpr>),
    Receive { anywhere: bool, keeps: bool, fields: Vec<ParsedExpr> },
}

/// Items with any number of separators around them, including none.
fn loosely_separated<'a, T: 'a>(item: Rule<'a, T>) -> Rule<'a, Vec<T>> {
    let separators = separators(0, ";", "->");
    separators.clone().ignore_then(item.then_ignore(separators).repeated().collect()).boxed()
}

impl<'a> Grammar<'a> {
    fn name(&self) -> Rule<'a, Name> {
        self.tokens.name()
    }

    fn any(&self) -> Rule<'a, ParsedExpr> {
        self.expr.any.clone()
    }

    /// A word that is a keyword in this position only, and otherwise a name.
    fn word(&self, text: &'static str) -> Rule<'a, Name> {
        self.name().filter(move |name| *name.text == *text).boxed()
    }

    fn model(&self) -> Rule<'a, Vec<Unit>> {
        let tokens = self.tokens;
        let declaration = self.declaration();
        let end = fixed("}").to_span().map(move |span| tokens.place(span));
        let body = fixed("{")
            .ignore_then(maybe_empty(self.sequence(declaration.clone())))
            .then(end)
            .map(|(statements, end)| Body { statements, end })
            .boxed();

        let names = self.name().then_ignore(separators(0, ",", ";")).repeated().collect();
        let mtype = fixed("mtype")
            .ignore_then(optional_after(":", self.name()))
            .then_ignore(fixed("=").or_not())
            .then(braced(names))
            .map(|(set, names)| Unit::Mtype(set, names));
        let typedef = fixed("typedef")
            .ignore_then(self.name())
            .then(braced(loosely_separated(declaration.clone())))
            .map(|(name, fields)| Unit::Typedef(name, fields));
        let claim =
            self.tokens.word(fixed("never")).then(self.name().or_not()).then(body.clone()).map(
                |((keyword, name), body)| {
                    Unit::Claim(NeverClaim { name, place: keyword.place, body })
                },
            );
        let trace = self.word("trace").or(self.word("notrace")).then(body.clone());
        let trace = trace.map(|(keyword, body)| Unit::Trace(TraceBlock { keyword, body }));
        let proctype = self.proctype(declaration.clone(), body).map(Unit::Proctype);
        let unit =
            choice((mtype, typedef, claim, trace, proctype, declaration.map(Unit::Variables)));
        loosely_separated(unit.labelled(symbol("a declaration")).boxed())
    }

    fn proctype(
        &self,
        declaration: Rule<'a, Declaration>,
        body: Rule<'a, Body>,
    ) -> Rule<'a, ParsedProctype> {
        let one = |name: &Name| ParsedExpr::new(ExprKind::Number(1), name.place.clone());
        let active = self.tokens.word(fixed("active")).then(bracketed(self.any()).or_not());
        let active = active.map(move |(keyword, count)| count.unwrap_or_else(|| one(&keyword)));
        let parameters = declaration.then_ignore(either(";", ",").or_not()).repeated().collect();
        let named = active
            .or_not()
            .then(table(&[("proctype", false), ("D_proctype", true)]))
            .then(self.name())
            .then(parenthesised(parameters));
        let init =
            self.word("init").map(move |name| (((Some(one(&name)), false), name), Vec::new()));
        named
            .or(init)
            .then(optional_after("priority", self.expr.operand.clone()))
            .then(optional_after("provided", parenthesised(self.any())))
            .then(body)
            .map(|((((((active, deterministic), name), parameters), priority), provided), body)| {
                ParsedProctype { name, active, deterministic, parameters, priority, provided, body }
            })
            .boxed()
    }

    fn type_name(&self) -> Rule<'a, TypeName> {
        let basic = table::<fn() -> TypeName>(&[
            ("bit", || TypeName::Bit),
            ("bool", || TypeName::Bool),
            ("byte", || TypeName::Byte),
            ("pid", || TypeName::Byte),
            ("short", || TypeName::Short),
            ("int", || TypeName::Int),
            ("unsigned", || TypeName::Unsigned),
            ("chan", || TypeName::Channel),
        ]);
        let mtype = fixed("mtype").ignore_then(optional_after(":", self.name()));
        choice((
            basic.map(|make| make()),
            mtype.map(TypeName::Mtype),
            self.name().map(TypeName::Structure),
        ))
        .boxed()
    }

    fn declaration(&self) -> Rule<'a, Declaration> {
        let tokens = self.tokens;
        let channel = bracketed(self.any())
            .then_ignore(fixed("of"))
            .then(braced(list(self.type_name())))
            .map(|(capacity, fields)| Initialiser::Channel { capacity, fields });
        let values = braced(list(self.any()).then_ignore(fixed(",").or_not()));
        let initialiser =
            choice((channel, values.map(Initialiser::List), self.any().map(Initialiser::Value)));
        let declarator = self
            .name()
            .then(bracketed(self.any()).or_not())
            .then(optional_after(":", self.any()))
            .then(fixed("=").ignore_then(initialiser).or_not())
            .map_with(move |(((name, length), bits), initial), extra| Declarator {
                name,
                length,
                bits,
                initial,
                place: tokens.place(extra.span()),
            });
        table(&[("hidden", true), ("show", false), ("local", false)])
            .or_not()
            .then(self.type_name())
            .then(list(declarator.boxed()))
            .map(|((hidden, type_name), variables)| Declaration {
                hidden: hidden == Some(true),
                type_name,
                variables,
            })
            .boxed()
    }

    /// One statement or more.
    fn sequence(&self, declaration: Rule<'a, Declaration>) -> Rule<'a, Sequence> {
        let tokens = self.tokens;
        let sequence = recursive(|sequence| {
            let sequence = sequence.boxed();
            let kind = choice([
                self.compound(sequence.clone()),
                self.simple(),
                declaration.map(StatementKind::Declare).boxed(),
                self.starting_with_expression(sequence),
            ]);
            // A label may end a sequence. It then labels a `skip`.
            let closer = table(&SEQUENCE_ENDS).rewind();
            let label = tokens.word(exactly(Lexeme::Name)).then_ignore(fixed(":"));
            let labels =
                |least| label.clone().repeated().at_least(least).collect::<Vec<_>>().boxed();
            let placed = kind.labelled(symbol("a statement")).map_with(move |kind, extra| {
                let span: SimpleSpan = extra.span();
                (kind, tokens.statement_place(span), tokens.place((span.start..span.start).into()))
            });
            let dangling = labels(1).then_ignore(closer).map(|labels| {
                let place = labels[0].place.clone();
                let kind =
                    StatementKind::Condition(ParsedExpr::new(ExprKind::Number(1), place.clone()));
                ParsedStatement { labels, kind, start: place.clone(), place }
            });
            let labelled = labels(0).then(placed);
            let statement = dangling
                .or(labelled.map(|(labels, (kind, place, start))| ParsedStatement {
                    labels,
                    kind,
                    place,
                    start,
                }))
                .boxed();
            let escape = fixed("unless").ignore_then(statement.clone());
            let step = statement.then(escape.or_not()).map(|(main, escape)| {
                let Some(escape) = escape else { return main };
                let (labels, place) = (Vec::new(), main.place.clone());
                ParsedStatement {
                    labels,
                    start: main.start.clone(),
                    kind: StatementKind::Unless(main.into(), escape.into()),
                    place,
                }
            });
            let separator = separators(1, ";", "->");
            let steps = step.separated_by(separator).at_least(1).allow_leading().allow_trailing();
            steps.collect().boxed()
        });
        sequence.boxed()
    }

    fn compound(&self, sequence: Rule<'a, Sequence>) -> Rule<'a, StatementKind> {
        let option = fixed("::").ignore_then(sequence.clone());
        let options = option.repeated().at_least(1).collect().boxed();
        let body = fixed(";").or_not().ignore_then(braced(maybe_empty(sequence.clone()))).boxed();
        let block = table(&[
            ("atomic", Block::Atomic),
            ("d_step", Block::DStep),
            ("inline", Block::Inline),
        ])
        .or_not()
        .then(braced(maybe_empty(sequence)))
        .map(|(block, body)| StatementKind::Block(block.unwrap_or(Block::Plain), body));
        let variable = self.expr.variable.clone();
        let range = variable
            .clone()
            .then_ignore(fixed(":"))
            .then(self.any())
            .then_ignore(fixed(".."))
            .then(self.any());
        let range = parenthesised(range).boxed();
        let members = parenthesised(variable.clone().then_ignore(self.word("in")).then(variable));
        choice((
            between("if", options.clone(), "fi").map(StatementKind::If),
            between("do", options, "od").map(StatementKind::Do),
            block,
            fixed("for").ignore_then(range.clone()).then(body.clone()).map(
                |(((variable, from), to), body)| StatementKind::For { variable, from, to, body },
            ),
            fixed("for").ignore_then(members).then(body).map(|((variable, collection), body)| {
                StatementKind::ForIn { variable, collection, body }
            }),
            fixed("select").ignore_then(range).map_with(|((variable, from), to), extra| {
                let span: SimpleSpan = extra.span();
                let bare =
                    span.end - span.start == ["select", "(", "v", ":", "0", "..", "1", ")"].len();
                StatementKind::Select { variable, from, to, bare }
            }),
        ))
        .boxed()
    }

    fn simple(&self) -> Rule<'a, StatementKind> {
        let text = self.tokens.word(exactly(Lexeme::Text)).map(|text| unescape(&text.text));
        let format = text.repeated().at_least(1).collect::<Vec<_>>().labelled(symbol("a string"));
        let printed = format.then(fixed(",").ignore_then(self.any()).repeated().collect());
        let pair = self.any().then_ignore(fixed(",")).then(self.any());
        let arguments = parenthesised(maybe_empty(list(self.any())));
        choice((
            fixed("else").to(StatementKind::Else),
            fixed("break").to(StatementKind::Break),
            fixed("goto").ignore_then(self.name()).map(StatementKind::Goto),
            fixed("assert").ignore_then(self.any()).map(StatementKind::Assert),
            fixed("return").ignore_then(self.any()).map(StatementKind::Return),
            fixed("printf")
                .ignore_then(parenthesised(printed))
                .map(|(format, values)| StatementKind::Print(format.concat(), values)),
            fixed("printm")
                .ignore_then(parenthesised(self.any()))
                .map(|value| StatementKind::Print("%e".into(), vec![value])),
            fixed("set_priority")
                .ignore_then(parenthesised(pair))
                .map(|(pid, priority)| StatementKind::SetPriority(pid, priority)),
            either("xr", "xs").ignore_then(list(self.any())).map(StatementKind::Exclusive),
            self.name().then_ignore(arguments).map(StatementKind::Call),
        ))
        .boxed()
    }

    fn starting_with_expression(&self, sequence: Rule<'a, Sequence>) -> Rule<'a, StatementKind> {
        let pattern = self.expr.pattern.clone();
        let kept = between("<", pattern.clone(), ">").map(|fields| (true, fields));
        // `c!(a, b)`. With one field, the parentheses belong to the expression.
        let wrapped = parenthesised(list_of_at_least(2, self.any()));
        let result =
            fixed("inline").ignore_then(braced(maybe_empty(sequence))).map(Suffix::AssignResult);
        let suffix = choice((
            fixed("=").ignore_then(result.or(self.any().map(Suffix::Assign))),
            table(&[("++", Operator::Add), ("--", Operator::Subtract)]).map(Suffix::Count),
            table(&[("!", false), ("!!", true)])
                .then(message(self.any()).or(wrapped))
                .map(|(sorted, values)| Suffix::Send(sorted, values)),
            table(&[("?", false), ("??", true)])
                .then(kept.or(pattern.map(|fields| (false, fields))))
                .map(|(anywhere, (keeps, fields))| Suffix::Receive { anywhere, keeps, fields }),
        ));
        let join = |(first, suffix): (ParsedExpr, _)| match suffix {
            None => StatementKind::Condition(first),
            Some(Suffix::Assign(value)) => StatementKind::Assign(first, value),
            Some(Suffix::AssignResult(body)) => StatementKind::AssignResult(first, body),
            Some(Suffix::Count(operator)) => StatementKind::counting(first, operator),
            Some(Suffix::Send(sorted, values)) => {
                StatementKind::Send { channel: first, values, sorted }
            }
            Some(Suffix::Receive { anywhere, keeps, fields }) => {
                StatementKind::Receive(ParsedReceive { channel: first, fields, anywhere, keeps })
            }
        };
        self.any().then(suffix.or_not()).map(join).boxed()
    }
}

impl StatementKind {
    /// `variable++` or `variable--`.
    fn counting(variable: ParsedExpr, operator: Operator) -> Self {
        let new = |kind| ParsedExpr::new(kind, variable.place.clone());
        let value = new(ExprKind::Binary(operator, variable.clone(), new(ExprKind::Number(1))));
        Self::Assign(variable, value)
    }
}
