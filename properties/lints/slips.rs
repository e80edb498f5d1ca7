//! Mutation testing of a property's example traces.
//!
//! A *slip* is one common mistake in writing a formula, such as `U` for `W`. An example *catches*
//! it if the mistaken formula, the mutant, gives the wrong verdict on that example.

use super::traces::Example;
use super::{finding_at, visit_occurrences};
use crate::base::{Diagnostic, Limit};
use crate::ltl::print::{Notation, symbol};
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Bounded, Formula, Junction, Unary};
use crate::properties::catalogue::PatternInstance;
use crate::properties::report::Finding;
use crate::properties::solver::{Solver, Word};
use crate::properties::suite::Reading;

/// The size of the largest formula that is mutated. Each operator has a few mutants, and each of
/// those can need a translation.
const LARGEST_MUTATED: usize = 500;

/// A description of the mistake, and the mutant.
type Slip = (String, Formula);

/// The most slips that one finding lists.
const MOST_LISTED: usize = 3;

/// Proposes traces that catch the slips which `examples` do not: one finding for each trace. It
/// adds to `tried` for each slip.
pub(super) fn uncaught(
    reading: &Reading,
    examples: &[Example],
    solver: &Solver,
    tried: &mut usize,
) -> Result<Vec<Finding>, Limit> {
    let formula = &reading.formula;
    if formula.size() > LARGEST_MUTATED {
        return Err(Limit::States);
    }
    let slips = match (&reading.pattern, reading.instances.first()) {
        (Some(pattern), _) => of_pattern(pattern),
        // A slip in the body of a `forall` shows in its first instance.
        (_, Some(first)) => {
            let others = reading.instances[1..].iter().map(|it| it.formula.clone());
            let whole =
                |(slip, mutant)| (slip, Formula::all([mutant].into_iter().chain(others.clone())));
            of_formula(&first.formula).into_iter().map(whole).collect()
        }
        _ => of_formula(formula),
    };
    let mut offers: Vec<(Word, Vec<Slip>)> = Vec::new();
    for (slip, mutant) in slips {
        *tried += 1;
        if examples.iter().any(|example| example.word.satisfies(&mutant) != example.should_hold) {
            continue;
        }
        let tells_apart = |word: &Word| word.satisfies(&mutant) != word.satisfies(formula);
        if let Some((_, caught)) = offers.iter_mut().find(|(word, _)| tells_apart(word)) {
            caught.push((slip, mutant));
            continue;
        }
        let differs = Formula::binary(Binary::Xor, formula.clone(), mutant.clone());
        offers.extend(solver.readable_run(&differs)?.map(|word| (word, vec![(slip, mutant)])));
    }
    Ok(offers.iter().map(|(word, slips)| offer(formula, word, slips)).collect())
}

fn offer(formula: &Formula, word: &Word, slips: &[Slip]) -> Finding {
    let list = if word.satisfies(formula) { "accepts" } else { "rejects" };
    let count = if slips.len() == 1 { "a slip".into() } else { format!("{} slips", slips.len()) };
    let message = format!("the examples would not catch {count}");
    let mut warning = Diagnostic::warning("uncaught-slip", message);
    for (slip, mutant) in slips.iter().take(MOST_LISTED) {
        warning = warning.note(format!("{slip}: `{}`", mutant.printed(formula.notation())));
    }
    if slips.len() > MOST_LISTED {
        warning = warning.note(format!("and {} more", slips.len() - MOST_LISTED));
    }
    let trace = toml::Value::from(word.to_trace(formula).to_string());
    finding_at(formula, warning.note(format!("if you agree with it, add to `{list}`: {trace}")))
}

/// The slips in using a pattern. Its formula comes from the catalogue, so only the arguments can be
/// wrong: one negated, or two swapped.
fn of_pattern(instance: &PatternInstance) -> Vec<Slip> {
    let mut slips = Vec::new();
    for (at, argument) in instance.arguments.iter().enumerate() {
        let mut negated = instance.clone();
        negated.arguments[at].formula = argument.formula.negated();
        slips.push((format!("`{}` negated", argument.name), negated.formula()));
        for (before, other) in instance.arguments[..at].iter().enumerate() {
            let mut swapped = instance.clone();
            swapped.arguments[at].formula = other.formula.clone();
            swapped.arguments[before].formula = argument.formula.clone();
            slips.push((
                format!("`{}` and `{}` swapped", other.name, argument.name),
                swapped.formula(),
            ));
        }
    }
    slips
}

fn of_formula(formula: &Formula) -> Vec<Slip> {
    let mut slips = Vec::new();
    visit_occurrences(formula, &mut |part, path| {
        let whole = |(slip, mutant): Slip| (slip, formula.replaced(path, &mutant));
        slips.extend(of_operator(part).into_iter().map(whole));
    });
    slips
}

/// The slips in the outermost operator of `part`.
fn of_operator(part: &Formula) -> Vec<Slip> {
    let name = |node: &Node| symbol(node, Notation::Letters);
    let own = name(part.node());
    let instead = |node: Node| (format!("`{}` for `{own}`", name(&node)), Formula::new(node));
    let mut slips: Vec<_> = off_by_one(part.node()).map(instead).collect();
    match part.node() {
        Node::Constant(_) | Node::Atom(_) | Node::Bounded(..) => {}
        Node::Unary(operator, operand) => {
            slips.push((format!("`{own}` dropped"), operand.clone()));
            let confused = confused_unary(*operator).iter();
            slips.extend(confused.map(|&other| instead(Node::Unary(other, operand.clone()))));
            slips.extend(misplaced(*operator, operand));
        }
        Node::Binary(operator, left, right) => {
            let swapped = Formula::binary(*operator, right.clone(), left.clone());
            slips.push((format!("the sides of `{own}` swapped"), swapped));
            let other = confused_binary(*operator);
            slips.extend(other.map(|it| instead(Node::Binary(it, left.clone(), right.clone()))));
        }
        Node::Junction(operator, operands) => {
            let other = if *operator == Junction::And { Junction::Or } else { Junction::And };
            slips.push(instead(Node::Junction(other, operands.clone())));
        }
    }
    slips
}

/// The slip of putting `operator` at the wrong level of `operand`.
fn misplaced(operator: Unary, operand: &Formula) -> Option<Slip> {
    let (slip, mutant) = match (operator, operand.node()) {
        (Unary::Always, Node::Binary(Binary::Implies, left, right)) => {
            ("the parentheses after `G` dropped", left.always().implies(right))
        }
        (Unary::Always, Node::Unary(Unary::Eventually, inner)) => {
            ("`FG` for `GF`", inner.always().eventually())
        }
        (Unary::Eventually, Node::Unary(Unary::Always, inner)) => {
            ("`GF` for `FG`", inner.eventually().always())
        }
        _ => return None,
    };
    Some((slip.to_owned(), mutant))
}

/// The operators that are often written for this one.
fn confused_unary(operator: Unary) -> &'static [Unary] {
    match operator {
        Unary::Not => &[],
        Unary::Next | Unary::Always => &[Unary::Eventually],
        Unary::Eventually => &[Unary::Always, Unary::Next],
        Unary::Yesterday => &[Unary::WeakYesterday, Unary::Once],
        Unary::WeakYesterday => &[Unary::Yesterday],
        Unary::Once => &[Unary::Historically, Unary::Yesterday],
        Unary::Historically => &[Unary::Once],
    }
}

fn confused_binary(operator: Binary) -> Option<Binary> {
    match operator {
        Binary::Implies => Some(Binary::Equivalent),
        Binary::Equivalent => Some(Binary::Implies),
        Binary::Until => Some(Binary::WeakUntil),
        Binary::WeakUntil => Some(Binary::Until),
        Binary::Release => Some(Binary::StrongRelease),
        Binary::StrongRelease => Some(Binary::Release),
        Binary::Xor | Binary::Since | Binary::BoundedUntil(..) | Binary::BoundedSince(..) => None,
    }
}

/// A bounded operator with a window that ends one step sooner, and one step later.
fn off_by_one(node: &Node) -> impl Iterator<Item = Node> {
    let is_point = matches!(node, Node::Bounded(Bounded::Next(_) | Bounded::Yesterday(_), _));
    node.window().into_iter().flat_map(move |(from, to)| {
        let ends = [to.checked_sub(1), to.checked_add(1)].into_iter().flatten();
        ends.filter(move |end| is_point || *end >= from).map(move |end| node.with_window(from, end))
    })
}
