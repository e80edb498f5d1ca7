//! A formula in words: as one sentence, and as an outline in which indentation does the grouping.

use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Bounded, Formula, Junction, Unary};

const FIRST_STEP: &str = "at the first step";

/// What the top of a formula says.
enum Phrase<'a> {
    /// It has no part that needs words of its own.
    Whole(String),
    /// Each part after the words that lead up to it, and the words after the last.
    Parts(Vec<(String, &'a Formula)>, &'static str),
    List(Junction, Vec<&'a Formula>),
}

/// Parentheses stay wherever words alone could be grouped two ways.
pub(crate) fn english(formula: &Formula) -> String {
    let sentence = sentence(formula);
    if reads_first_state(formula) { format!("{FIRST_STEP}, {sentence}") } else { sentence }
}

/// One line if that has no more than two operators, one after the other.
pub(crate) fn outline(formula: &Formula) -> String {
    match (is_flat(formula, 2), reads_first_state(formula)) {
        (true, _) => english(formula),
        (false, true) => section(FIRST_STEP, formula).join("\n"),
        (false, false) => lines(formula).join("\n"),
    }
}

/// Whether an atom stands outside every temporal operator.
fn reads_first_state(formula: &Formula) -> bool {
    formula.as_atom().is_some()
        || (!formula.node().is_temporal() && formula.operands().any(reads_first_state))
}

fn is_condition(formula: &Formula) -> bool {
    !formula.is_temporal()
}

/// Whether at most `levels` phrases follow each other, with only conditions before the last part.
fn is_flat(formula: &Formula, levels: usize) -> bool {
    match phrase(formula) {
        Phrase::Whole(_) => levels > 0 || is_condition(formula),
        Phrase::Parts(parts, closing) if levels > 0 => {
            parts.iter().enumerate().all(|(at, (_, part))| {
                is_condition(part)
                    || (at + 1 == parts.len() && closing.is_empty() && is_flat(part, levels - 1))
            })
        }
        _ => false,
    }
}

fn sentence(formula: &Formula) -> String {
    let enclosed = |part: &Formula| match is_condition(part) {
        true => sentence(part),
        false => format!("({})", sentence(part)),
    };
    match phrase(formula) {
        Phrase::Whole(text) => text,
        Phrase::List(junction, parts) => {
            let word = if junction == Junction::And { " and " } else { " or " };
            parts.into_iter().map(enclosed).collect::<Vec<_>>().join(word)
        }
        Phrase::Parts(parts, closing) => {
            let mut text = String::new();
            for (at, (words, part)) in parts.iter().enumerate() {
                let is_last = at + 1 == parts.len() && closing.is_empty();
                let is_open = is_last && !matches!(part.node(), Node::Junction(..));
                let gap = if at == 0 || words.is_empty() { "" } else { ", " };
                let joint = if words.is_empty() { if at == 0 { "" } else { ", " } } else { " " };
                text.extend([
                    gap,
                    words,
                    joint,
                    &if is_open { sentence(part) } else { enclosed(part) },
                ]);
            }
            if closing.is_empty() { text } else { format!("{text}, {closing}") }
        }
    }
}

fn lines(formula: &Formula) -> Vec<String> {
    match phrase(formula) {
        _ if is_flat(formula, 1) => vec![sentence(formula)],
        Phrase::Whole(text) => vec![text],
        Phrase::List(junction, parts) => {
            let heading =
                if junction == Junction::And { "all of these:" } else { "at least one of these:" };
            let item = |part| {
                let lines = lines(part).into_iter().enumerate();
                lines.map(|(at, line)| format!("{} {line}", if at == 0 { '-' } else { ' ' }))
            };
            [heading.to_owned()].into_iter().chain(parts.into_iter().flat_map(item)).collect()
        }
        Phrase::Parts(parts, closing) => {
            let sections = parts.iter().enumerate().flat_map(|(at, (words, part))| {
                match (words.as_str(), at) {
                    ("", 0) if is_condition(part) => lines(part),
                    ("", 0) => section("at each step", part),
                    ("", _) => section("then", part),
                    _ if is_condition(part) => vec![format!("{words} {}", sentence(part))],
                    _ => section(words, part),
                }
            });
            sections.chain((!closing.is_empty()).then(|| closing.to_owned())).collect()
        }
    }
}

fn section(heading: &str, part: &Formula) -> Vec<String> {
    let below = lines(part).into_iter().map(|line| format!("  {line}"));
    [format!("{}:", heading.trim_end_matches(','))].into_iter().chain(below).collect()
}

fn phrase(formula: &Formula) -> Phrase<'_> {
    let before = |words: &str, part| Phrase::Parts(vec![(words.to_owned(), part)], "");
    if is_condition(formula) {
        return Phrase::Whole(match formula.node() {
            Node::Unary(Unary::Not, operand) => format!("`{operand}` does not hold"),
            _ => format!("`{formula}` holds"),
        });
    }
    if let (steps @ 1.., inner) = later(formula) {
        return before(
            &if steps == 1 { "at the next step".into() } else { format!("{steps} steps later,") },
            inner,
        );
    }
    match formula.node() {
        Node::Constant(_) | Node::Atom(_) => unreachable!("these are conditions"),
        Node::Unary(operator, operand) => unary(*operator, operand),
        Node::Bounded(window, operand) => before(&bounded(*window), operand),
        Node::Binary(operator, left, right) => binary(*operator, left, right),
        Node::Junction(junction, _) => {
            let (mut parts, mut pending) = (Vec::new(), vec![formula]);
            while let Some(next) = pending.pop() {
                match next.node() {
                    Node::Junction(own, operands) if own == junction && next.is_temporal() => {
                        pending.extend(operands.iter().rev());
                    }
                    _ => parts.push(next),
                }
            }
            Phrase::List(*junction, parts)
        }
    }
}

/// How many steps the `X`s on top of `formula` go ahead, and what is under them.
fn later(formula: &Formula) -> (u64, &Formula) {
    let (steps, operand) = match formula.node() {
        Node::Unary(Unary::Next, operand) => (1, operand),
        Node::Bounded(Bounded::Next(steps), operand) => (u64::from(*steps), operand),
        _ => return (0, formula),
    };
    let (more, inner) = later(operand);
    (steps + more, inner)
}

fn unary(operator: Unary, operand: &Formula) -> Phrase<'_> {
    let (words, part) = match (operator, operand.node()) {
        (Unary::Always, Node::Unary(Unary::Eventually, inner)) => ("again and again,", inner),
        (Unary::Eventually, Node::Unary(Unary::Always, inner)) => {
            ("from some step on, for ever,", inner)
        }
        (Unary::Always, Node::Unary(Unary::Not, inner))
        | (Unary::Not, Node::Unary(Unary::Eventually, inner))
            if is_condition(inner) =>
        {
            return Phrase::Whole(format!("`{inner}` never holds"));
        }
        (Unary::WeakYesterday, Node::Constant(false)) => {
            return Phrase::Whole("this is the first step".into());
        }
        (Unary::Always, Node::Binary(Binary::Implies, left, right)) => {
            return Phrase::Parts(vec![("whenever".into(), left), (String::new(), right)], "");
        }
        (Unary::Not, _) => ("it is not so that", operand),
        (Unary::Next, _) => ("at the next step", operand),
        (Unary::Eventually, _) => ("at this or a later step", operand),
        (Unary::Always, _) => ("at this and every later step", operand),
        (Unary::Yesterday, _) => ("there was a step before, and at it", operand),
        (Unary::WeakYesterday, _) => ("if there was a step before, at it", operand),
        (Unary::Once, _) => ("at this or an earlier step", operand),
        (Unary::Historically, _) => ("at this and every earlier step", operand),
    };
    Phrase::Parts(vec![(words.to_owned(), part)], "")
}

fn bounded(operator: Bounded) -> String {
    match operator {
        Bounded::Next(steps) => format!("{steps} steps later,"),
        Bounded::Eventually(0, to) => format!("within {to} steps,"),
        Bounded::Eventually(from, to) => format!("at some step {from} to {to} steps later,"),
        Bounded::Always(from, to) => format!("at every step {from} to {to} steps later,"),
        Bounded::Yesterday(steps) => format!("there was a step {steps} steps earlier, and at it"),
        Bounded::Once(from, to) => format!("at some step {from} to {to} steps earlier,"),
        Bounded::Historically(from, to) => format!("at every step {from} to {to} steps earlier,"),
    }
}

fn binary<'a>(operator: Binary, a: &'a Formula, b: &'a Formula) -> Phrase<'a> {
    const MUST: &str = "which must happen";
    const OR_EVER: &str = "or else for ever";
    const UP_TO: &str = "up to and at a step where";
    const EARLIER: &str = "at this or an earlier step";
    const SINCE: &str = "and at every step since then";
    let pair = |(first, a): (&str, _), (second, b): (&str, _), closing| {
        Phrase::Parts(vec![(first.to_owned(), a), (second.to_owned(), b)], closing)
    };
    match operator {
        Binary::Implies => pair(("if", a), ("then", b), ""),
        Binary::Equivalent => pair(("it is so that", a), ("exactly if", b), ""),
        Binary::Xor => pair(("either", a), ("or", b), "but not both"),
        Binary::Until => pair(("", a), ("until", b), MUST),
        Binary::WeakUntil => pair(("", a), ("until", b), OR_EVER),
        Binary::Release => pair(("", b), (UP_TO, a), OR_EVER),
        Binary::StrongRelease => pair(("", b), (UP_TO, a), MUST),
        Binary::Since => pair((EARLIER, b), (SINCE, a), ""),
        Binary::BoundedUntil(from, to) => {
            pair(("", a), (&format!("until, {from} to {to} steps later,"), b), MUST)
        }
        Binary::BoundedSince(from, to) => {
            pair((&bounded(Bounded::Once(from, to)), b), (SINCE, a), "")
        }
    }
}
