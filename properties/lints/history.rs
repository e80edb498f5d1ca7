//! Past formulas that are meant of every step. Tools that judge a run at its end, as FRET does, put
//! `H` on top to say that. Lariat judges a run at its start, where `H` sees one step.

use super::{error, finding_at};
use crate::base::Diagnostic;
use crate::ltl::syntax::Node;
use crate::ltl::{Dialect, Formula, Unary};
use crate::properties::report::Finding;

pub(super) const CODE: &str = "meant-of-every-step";

/// The findings that such a formula draws for being judged at the first step.
const SYMPTOMS: [&str; 4] =
    ["always-true", "always-true-conjunct", "initial-state-only", "redundant-subformula"];

/// `formula` with `G` for each `H` on top, if it has one there and no future operator.
pub(super) fn of_every_step(formula: &Formula) -> Option<Formula> {
    fn has_on_top(formula: &Formula) -> bool {
        matches!(formula.node(), Node::Unary(Unary::Historically, _))
            || (!formula.node().is_temporal() && formula.operands().any(has_on_top))
    }
    let is_past = !formula.occurrences().any(|it| it.node().is_future());
    (is_past && has_on_top(formula)).then(|| match formula.node() {
        Node::Unary(Unary::Historically, operand) => operand.always(),
        _ => formula.always(),
    })
}

pub(super) fn advice(meant: &Formula) -> String {
    format!("to say it of every step, write `{}`", meant.printed(meant.notation()))
}

pub(crate) fn advice_if_meant_of_every_step(formula: &Formula) -> Option<String> {
    of_every_step(formula)
        .map(|meant| format!("`H` on top sees only the first step; {}", advice(&meant)))
}

/// Puts one finding about the cause in the place of its symptoms. It is an error if one of them is,
/// or if the formula may be FRET's.
pub(super) fn name_the_cause(formula: &Formula, dialect: Dialect, findings: &mut Vec<Finding>) {
    let is_symptom = |it: &Finding| SYMPTOMS.contains(&&*it.code);
    let is_error =
        dialect == Dialect::Smv || findings.iter().any(|it| is_symptom(it) && it.is_error());
    let Some(meant) = of_every_step(formula).filter(|_| is_error) else { return };
    findings.retain(|it| !is_symptom(it));
    let cause: Diagnostic = error(CODE, "a past formula with `H` on top is meant of every step")
        .note("a formula is judged at the first step, and there `H` sees nothing else")
        .note(advice(&meant));
    findings.push(finding_at(formula, cause));
}
