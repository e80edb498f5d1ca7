//! Faults that a property shows without any model. docs/lints.md lists their codes.

mod assumed;
mod contexts;
mod history;
mod meaning;
mod shape;
mod slips;
mod testing;
#[cfg(test)]
mod tests;
mod together;
mod traces;

pub(super) use assumed::implying_assumptions;
pub(super) use history::advice_if_meant_of_every_step;
pub use testing::Tester;

use super::report::Finding;
use super::solver::{Declarations, Solver, SolverLimits, Theory};
use super::suite::Reading;
use crate::base::{Diagnostic, Limit, Limits, Severity};
use crate::ltl::Formula;
use crate::ltl::atom::Numbers;
use crate::product::model::Namespace;

/// The codes that only a [`Tester`] raises. A check on a model never meets them, so it must not
/// report their waivers as stale.
pub(crate) const SUITE_CODES: [&str; 6] = [
    "conflict",
    "forbidden-trigger",
    "implied-property",
    history::CODE,
    "uncaught-slip",
    "undecided",
];

pub(super) const TRUE_CONJUNCT: &str = "always-true-conjunct";

pub(super) const UNSATISFIABLE: &str = "unsatisfiable";

/// The work and the states allowed to all the lints of one formula where they are a side job, as
/// in a check on a model. They must not delay it noticeably.
const QUICK_STEPS: u64 = Limits::STEPS_A_SECOND;
const QUICK_STATES: usize = 500;

/// The lints of one formula as a side job: errors become warnings, and if the lints take too much
/// work they stop without saying so.
pub(crate) fn of_formula(
    reading: &Reading,
    model: Option<&dyn Namespace>,
    limits: &Limits,
) -> Vec<Finding> {
    let limits = SolverLimits::new(limits.allowing(QUICK_STEPS)).max_states(QUICK_STATES);
    let theory = match model {
        Some(model) => Theory::for_model(model, &reading.formula, reading.definitions.clone()),
        None => Theory::new(
            &reading.formula,
            reading.definitions.clone(),
            Declarations::new(),
            Numbers::Whole,
        ),
    };
    let (mut findings, _) = lint(reading, &Solver { theory: &theory, limits });
    for finding in &mut findings {
        finding.severity = finding.severity.max(Severity::Warning);
    }
    findings
}

/// The findings about one formula, and the limit that stopped the lints early, if any did.
fn lint(reading: &Reading, solver: &Solver) -> (Vec<Finding>, Result<(), Limit>) {
    let mut findings: Vec<_> = reading.warnings.iter().cloned().map(Finding::from).collect();
    if reading.pattern.is_none() {
        findings.extend(shape::lints(&reading.formula));
    }
    let outcome = meaning::lints(reading, solver, &mut findings);
    (findings, outcome)
}

/// A finding at the place of `part`, with its text as the `subformula` that a waiver can name.
fn finding_at(part: &Formula, diagnostic: Diagnostic) -> Finding {
    let place = diagnostic.place.clone().or_else(|| part.place());
    let subformula = Some(part.printed(part.notation()));
    Finding { subformula, ..Diagnostic { place, ..diagnostic }.into() }
}

/// `diagnostic` with a note on each guess about the names in `formula` that it may rest on.
fn with_guesses(diagnostic: Diagnostic, formula: &Formula, solver: &Solver) -> Diagnostic {
    solver.behind_conflict(formula).into_iter().fold(diagnostic, Diagnostic::note)
}

fn error(code: &'static str, message: impl Into<String>) -> Diagnostic {
    Diagnostic { severity: Severity::Error, ..Diagnostic::warning(code, message) }
}

/// Calls `visit` with each occurrence and its path, outermost first.
fn visit_occurrences<'a>(formula: &'a Formula, visit: &mut impl FnMut(&'a Formula, &[usize])) {
    fn descend<'a>(
        part: &'a Formula,
        path: &mut Vec<usize>,
        visit: &mut impl FnMut(&'a Formula, &[usize]),
    ) {
        visit(part, path);
        for (at, operand) in part.operands().enumerate() {
            path.push(at);
            descend(operand, path, visit);
            path.pop();
        }
    }
    descend(formula, &mut Vec::new(), visit);
}
