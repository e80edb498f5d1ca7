//! Whether a property that holds does so vacuously. docs/vacuity.md has the definition.
//!
//! The *mutant* of an occurrence is the property with that occurrence replaced by `false`, `true`
//! or a fresh atom, by its polarity. If the mutant holds too, the occurrence *does not matter*.
//!
//! All properties of a model go through each stage together, so that their searches run side by
//! side on its graph.

mod causes;
mod groups;
mod judgement;
#[cfg(test)]
mod tests;
mod witness;

pub(super) use groups::with_groups_joined;
pub(super) use judgement::{Case, Extent, Judgement, undecided};
pub(super) use witness::witnesses;

use super::inquiry::{Inquiry, Replayer};
use super::lints::{TRUE_CONJUNCT, implying_assumptions};
use super::occurrences::{Occurrence, occurrences};
use super::report::{Expect, Finding, Verdict};
use super::suite::Reading;
use crate::automata::Effort;
use crate::base::{Limit, Limits, Result, Severity};
use crate::ltl::Formula;
use crate::product::doubt::Doubt;
use crate::product::model::Namespace;
use crate::product::searcher::{Answer, Detail};

pub(super) const IRRELEVANT: &str = "irrelevant-subformula";
pub(super) const ALWAYS_TRUE: &str = "always-true";
pub(super) const NO_RUN: &str = "no-fair-run";
pub(super) const DEAD_TRIGGER: &str = "dead-trigger";
pub(super) const ASSUMED: &str = "implied-by-assumptions";

/// An atom that may take any value at any step. The quotes are part of its name, and keep it
/// apart from the model's atoms. No model binds it.
const FRESH: &str = "\"fresh\"";

/// A formula that holds, and whose parts are to be examined.
struct Candidate<'a> {
    /// Its position among the cases.
    position: usize,
    name: &'a str,
    reading: &'a Reading,
    lints: &'a [Finding],
    /// The outermost occurrences that do not matter.
    irrelevant: Vec<Occurrence>,
    doubt: Option<Doubt>,
}

/// A judgement for each of `cases`, none of which is `assert` or `deadlock`.
pub(super) fn judge(
    cases: &[Case],
    inquiry: &mut Inquiry,
    replayer: Replayer,
) -> Result<Vec<Judgement>> {
    let any_run = match cases.iter().find(|case| case.verdict == Verdict::Holds) {
        Some(case) => {
            let question = inquiry.about(case.name, &Formula::constant(true), Detail::Answer);
            inquiry.ask(vec![question])?.remove(0).answer
        }
        None => Answer::Found(None),
    };
    let undecided = |doubt| Judgement::undecided(replayer.doubt(doubt, 0));
    let (mut judgements, mut candidates) = (Vec::new(), Vec::new());
    for (position, case) in cases.iter().enumerate() {
        let is_to_hold = case.expect == Expect::Holds;
        judgements.push(match (case.verdict, &any_run, case.reading) {
            (Verdict::Holds, Answer::Unknown(doubt), _) => undecided(*doubt),
            (Verdict::Holds, Answer::Absent(_), _) => Judgement::complete([no_run(case, replayer)]),
            (.., Some(reading))
                if !is_to_hold
                    && case.as_expected == Some(true)
                    && reading.quantified.is_some()
                    && reading.formula.atoms().is_empty() =>
            {
                let message = "its quantifiers leave nothing to check, so every model passes";
                Judgement::complete([case.error(ALWAYS_TRUE, message)])
            }
            (Verdict::Holds, _, Some(reading)) if is_to_hold => {
                match without_the_model(case, reading, inquiry) {
                    Ok(Some(judgement)) => judgement,
                    open => {
                        let (name, lints) = (case.name, &case.findings[..]);
                        let (irrelevant, doubt) = (Vec::new(), open.err().map(Doubt::Limit));
                        candidates.push(Candidate {
                            position,
                            name,
                            reading,
                            lints,
                            irrelevant,
                            doubt,
                        });
                        Judgement::default()
                    }
                }
            }
            (Verdict::Holds, ..) => Judgement::complete([]),
            _ if !is_to_hold && case.as_expected == Some(true) => Judgement::complete([]),
            _ => Judgement::default(),
        });
    }
    find_irrelevant(&mut candidates, inquiry)?;
    let explained = causes::explain(&candidates, inquiry)?;
    for (candidate, (judgement, doubt)) in candidates.iter().zip(explained) {
        let extent = candidate.doubt.or(doubt).map_or(Judgement::complete([]), undecided);
        judgements[candidate.position] = judgement.and(extent);
    }
    Ok(judgements)
}

impl Candidate<'_> {
    /// Whether a lint has found `part` to be a conjunct that is true of every run. Nothing inside
    /// it can then say anything about the model.
    fn has_as_true_conjunct(&self, part: &Occurrence) -> bool {
        let mut lints = self.lints.iter().filter(|lint| lint.code == TRUE_CONJUNCT);
        // The instances of a quantifier's body have the same range.
        let text = || Some(part.formula.printed(part.formula.notation()));
        part.is_conjunct
            && lints
                .any(|lint| lint.ranges == part.ranges(self.reading) && lint.subformula == text())
    }
}

/// The negation of the occurrence's mutant. The occurrence matters on the runs that satisfy it.
fn negated_mutant(part: &Occurrence, reading: &Reading, fresh: &str) -> Formula {
    reading.expanded(&part.mutant(reading, fresh)).negated()
}

/// Asks about the outermost occurrences of all candidates at once, then about the operands of
/// those that matter, and so on down.
fn find_irrelevant(candidates: &mut [Candidate], inquiry: &mut Inquiry) -> Result<()> {
    let outermost = |(at, candidate): (usize, &Candidate)| {
        occurrences(candidate.reading).into_iter().map(move |part| (at, part))
    };
    let mut level: Vec<_> = candidates.iter().enumerate().flat_map(outermost).collect();
    while !level.is_empty() {
        level.retain(|(at, part)| !candidates[*at].has_as_true_conjunct(part));
        let negated_mutant =
            |(at, part): &(usize, Occurrence)| negated_mutant(part, candidates[*at].reading, FRESH);
        let sought: Vec<_> = level.iter().map(negated_mutant).collect();
        let names = level.iter().map(|(at, _)| candidates[*at].name);
        let answers = inquiry.ask_each(names.zip(sought.iter().cloned()), Detail::Answer)?;
        for ((at, part), sought) in std::mem::take(&mut level).into_iter().zip(&sought) {
            match answers[sought] {
                Answer::Absent(_) => candidates[at].irrelevant.push(part),
                // A part also matters if it keeps another from a run-time error, as `i < N` does.
                Answer::Found(_) | Answer::Unknown(Doubt::Undefined(_)) => {
                    level.extend(part.children.into_iter().map(|child| (at, child)))
                }
                Answer::Unknown(doubt) => candidates[at].doubt = Some(doubt),
            }
        }
    }
    Ok(())
}

/// A judgement, if the property holds whatever the model does: by logic, or by the assumptions.
fn without_the_model(
    case: &Case,
    reading: &Reading,
    inquiry: &Inquiry,
) -> Result<Option<Judgement>, Limit> {
    // There are two tests for a tautology. The lint knows how comparisons are related, but gives up
    // on a large formula. The automaton treats atoms as independent, and copes with larger ones.
    if let Some(at) = case.findings.iter().position(|lint| lint.code == ALWAYS_TRUE) {
        let error = Finding { severity: Severity::Error, ..case.findings[at].clone() };
        return Ok(Some(Judgement { replaced: vec![at], ..Judgement::complete([error]) }));
    }
    let translator = inquiry.translator.clone().effort(Effort::Low);
    let finding = if translator
        .generalised(&reading.meaning().negated())
        .is_ok_and(|it| it.is_empty())
    {
        Some(case.error(ALWAYS_TRUE, "this formula is true of every run of every model"))
    } else {
        as_assumed(case, reading, inquiry.scope.assumptions.all(), inquiry.source, inquiry.limits)?
    };
    Ok(finding.map(|finding| Judgement::complete([finding])))
}

/// A finding, if the assumptions imply the property whatever the model does.
pub(super) fn as_assumed(
    case: &Case,
    reading: &Reading,
    assumptions: &[Formula],
    model: &dyn Namespace,
    limits: &Limits,
) -> Result<Option<Finding>, Limit> {
    let implying = implying_assumptions(assumptions, &reading.meaning(), model, limits)?;
    Ok(implying.map(|assumptions| {
        let message = "the assumptions alone imply this property, whatever the model does";
        let notes =
            assumptions.iter().map(|it| format!("assumed: `{}`", it.printed(it.notation())));
        Finding { notes: notes.collect(), ..case.error(ASSUMED, message) }
    }))
}

/// The error for a property that holds because no run counts.
fn no_run(case: &Case, replayer: Replayer) -> Finding {
    let assumed = replayer.scope.assumptions.whole();
    let (message, note) = if *assumed == Formula::constant(true) {
        (
            "the model has no infinite run, so every property holds",
            "every path ends in a dead end".into(),
        )
    } else {
        let assumed = assumed.printed(assumed.notation());
        (
            "no run satisfies the fairness and assumptions, so every property holds",
            format!("assumed: `{assumed}`"),
        )
    };
    Finding { notes: vec![note], ..case.error(NO_RUN, message) }
}

/// Whether the finding is of a part that does not matter, which `--vacuity strict` does not pass.
pub(super) fn is_about_irrelevant_part(finding: &Finding) -> bool {
    [IRRELEVANT, TRUE_CONJUNCT].contains(&&*finding.code) && finding.severity != Severity::Note
}
