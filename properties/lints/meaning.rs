//! Lints on the meaning of one formula, which the solver decides.

use super::{TRUE_CONJUNCT, UNSATISFIABLE, error, finding_at, history, with_guesses};
use crate::base::{Diagnostic, Limit, Severity};
use crate::ltl::fold::folded;
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Formula, Unary};
use crate::properties::occurrences::{Occurrence, Polarity, constant_conjuncts, occurrences};
use crate::properties::report::Finding;
use crate::properties::solver::Solver;
use crate::properties::suite::Reading;

/// The size of the largest formula that gets these lints. The work is at least quadratic: the
/// solver is asked about each occurrence, and each question is as large as the formula.
const LARGEST_LINTED: usize = 2000;

/// An atom that is in no user's formula, since the parser strips the quotes from an atom.
const FRESH: &str = "\"fresh\"";

/// Adds to `findings`, which keeps what was found before any limit was reached.
pub(super) fn lints(
    reading: &Reading,
    solver: &Solver,
    findings: &mut Vec<Finding>,
) -> Result<(), Limit> {
    let formula = &reading.formula;
    if formula.size() > LARGEST_LINTED {
        return Err(Limit::States);
    }
    if !solver.is_satisfiable(formula)? {
        let error = error(UNSATISFIABLE, "no run satisfies this formula, so no model can")
            .note("look for a misplaced `!`, or two demands on one step that exclude each other");
        findings.push(finding_at(formula, with_guesses(error, formula, solver)));
    } else if !solver.is_satisfiable(&formula.negated())? {
        let error = error("always-true", "this formula is true of every run of every model");
        let error = match history::of_every_step(formula) {
            Some(meant) => error.note(history::advice(&meant)),
            None => error
                .note("the present step counts for `F`, `U` and `W`; for a later one, add an `X`")
                .note("look for an atom or a comparison that stands for another"),
        };
        findings.push(finding_at(formula, with_guesses(error, &formula.negated(), solver)));
    } else {
        if reading.pattern.is_none() {
            findings.extend(first_state_only(formula, solver)?);
        }
        findings.extend(settled_by_constants(reading));
        redundant(reading, &occurrences(reading), solver, findings)?;
    }
    Ok(())
}

/// One note for all the conjuncts that constants make true. A macro can expand to many of them, as
/// `i != j -> ...` does wherever `i` and `j` are the same number.
fn settled_by_constants(reading: &Reading) -> Option<Finding> {
    let parts = constant_conjuncts(reading);
    let (first, others) = parts.split_first()?;
    let message = match others.len() {
        0 => format!("`{}` demands nothing, because of the constants in it", first.text(reading)),
        more => format!(
            "`{}` and {more} more demand nothing, since their constants decide them",
            first.text(reading)
        ),
    };
    let note = Diagnostic::warning(TRUE_CONJUNCT, message);
    Some(finding_at(&first.formula, Diagnostic { severity: Severity::Note, ..note }))
}

/// The warning for `part` if it is a conjunct that no run violates.
fn true_conjunct(
    reading: &Reading,
    part: &Occurrence,
    solver: &Solver,
) -> Result<Option<Finding>, Limit> {
    let (violation, how) = match part.polarity {
        Polarity::Negative => (part.formula.clone(), "false"),
        _ => (part.formula.negated(), "true"),
    };
    if !part.is_conjunct || solver.is_satisfiable(&violation.eventually())? {
        return Ok(None);
    }
    let message = format!("`{}` is {how} on every run of every model", part.text(reading));
    let warning = Diagnostic::warning(TRUE_CONJUNCT, message)
        .label("so this part demands nothing")
        .note("look for an atom or a comparison that stands for another");
    Ok(Some(Finding { ranges: part.ranges(reading), ..finding_at(&part.formula, warning) }))
}

/// The warning for a formula, or the left side of its `->`, that looks only at the first state.
fn first_state_only(formula: &Formula, solver: &Solver) -> Result<Option<Finding>, Limit> {
    let notation = formula.notation();
    let mended = match history::of_every_step(formula) {
        Some(meant) => history::advice(&meant),
        None => format!("did you mean `{}`?", formula.always().printed(notation)),
    };
    let warning = |message: &str| Diagnostic::warning("initial-state-only", message);
    let decided = warning("the first state alone decides this formula");
    if !formula.is_temporal() {
        return Ok(Some(finding_at(formula, decided.note(mended))));
    }
    let at_first_state = on_constant_run(formula);
    if solver.are_equivalent(formula, &at_first_state)? {
        let same = format!("it means the same as `{}`", at_first_state.printed(notation));
        return Ok(Some(finding_at(formula, decided.note(same).note(mended))));
    }
    Ok(match formula.node() {
        Node::Binary(Binary::Implies, trigger, _)
            if !trigger.is_temporal() && !trigger.atoms().is_empty() =>
        {
            let shown = trigger.printed(notation);
            let message = format!("`{shown}` is tested in the first state only");
            let effect = "if it is false there, the formula holds whatever happens later";
            Some(finding_at(trigger, warning(&message).note(effect).note(mended)))
        }
        _ => None,
    })
}

/// What `formula` asks of a run that repeats its first state for ever. If that state alone
/// decides the formula, the two are equivalent.
fn on_constant_run(formula: &Formula) -> Formula {
    match formula.node() {
        Node::Unary(Unary::Not, _) => formula.map_operands(|_, operand| on_constant_run(operand)),
        Node::Unary(Unary::Yesterday, _) => Formula::constant(false),
        Node::Unary(Unary::WeakYesterday, _) => Formula::constant(true),
        Node::Unary(_, operand)
        | Node::Bounded(_, operand)
        | Node::Binary(Binary::BoundedUntil(..) | Binary::BoundedSince(..), _, operand)
        | Node::Binary(Binary::Until | Binary::Release | Binary::Since, _, operand) => {
            on_constant_run(operand)
        }
        Node::Binary(Binary::WeakUntil, ..) => {
            Formula::any(formula.operands().map(on_constant_run))
        }
        Node::Binary(Binary::StrongRelease, ..) => {
            Formula::all(formula.operands().map(on_constant_run))
        }
        _ => formula.map_operands(|_, operand| on_constant_run(operand)),
    }
}

/// Warns of the outermost of `parts` and their descendants that do not affect what the formula
/// means.
fn redundant(
    reading: &Reading,
    parts: &[Occurrence],
    solver: &Solver,
    findings: &mut Vec<Finding>,
) -> Result<(), Limit> {
    for part in parts {
        if let Some(finding) = true_conjunct(reading, part, solver)? {
            findings.push(finding);
            continue;
        }
        let stand_in = Formula::constant(part.polarity == Polarity::Negative);
        let same = part.replaced(reading, &stand_in);
        // Under `<->` or `xor` a constant need not make the formula stronger.
        if !solver.implies(&reading.formula, &part.mutant(reading, FRESH))?
            || !solver.implies(&same, &reading.formula)?
        {
            redundant(reading, &part.children, solver, findings)?;
            continue;
        }
        let same = folded(&same).printed(reading.formula.notation());
        let message = format!("`{}` makes no difference on any model", part.text(reading));
        let warning = Diagnostic::warning("redundant-subformula", message)
            .note(format!("the formula means the same as `{same}`"))
            .note("remove this part, or mend the part that makes it needless");
        findings
            .push(Finding { ranges: part.ranges(reading), ..finding_at(&part.formula, warning) });
    }
    Ok(())
}
