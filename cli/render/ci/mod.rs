//! Reports for continuous integration: JUnit and SARIF.

mod junit;
mod rules;
mod sarif;

pub(crate) use junit::junit;
pub(crate) use sarif::sarif;

use super::refutation;
use lariat::product::{Run, RunStep};
use lariat::properties::{CheckResult, Expect, Finding, Status};

/// The findings of a result that are not waived, the most severe first.
fn unwaived_findings(result: &CheckResult) -> Vec<&Finding> {
    let mut findings: Vec<_> =
        result.findings().iter().filter(|found| !found.is_waived()).collect();
    findings.sort_by_key(|finding| finding.severity());
    findings
}

/// A code and a sentence for a result that did not pass.
fn failure_summary(result: &CheckResult) -> Option<(&'static str, String)> {
    let first = || unwaived_findings(result).first().map(|finding| finding.message());
    let (kind, headline, detail) = match (result.status(), result.expect()) {
        (Status::Passed, _) => return None,
        (Status::Vacuous, _) => ("vacuous", "is vacuous", first()),
        (Status::Failed, _) if result.model().is_none() => ("failed", "fails its tests", first()),
        (Status::Failed, Expect::Holds) => {
            let summary = result.counterexample().map(Run::summary);
            ("violated", "is violated", summary)
        }
        (Status::Failed, Expect::Violated) => ("failed", "holds, but should be violated", None),
        (Status::Failed, Expect::Possible) => ("failed", "should be possible, but is not", None),
        _ => ("no-answer", "has no answer", result.notes().first().map(String::as_str)),
    };
    let mut sentence = format!("{} {headline}", title(result));
    if let Some(detail) = detail.filter(|detail| !detail.is_empty()) {
        sentence.extend([": ", detail]);
    }
    Some((kind, sentence))
}

fn title(result: &CheckResult) -> String {
    match result.model() {
        Some(model) => format!("{} on {model}", result.name()),
        None => result.name().to_owned(),
    }
}

/// The counterexample, or else the dropped prefix.
fn shown_run(result: &CheckResult) -> Option<&Run> {
    refutation(result).or(result.dropped_prefix())
}

fn last_steps(run: &Run, most: usize) -> impl Iterator<Item = (usize, &RunStep)> {
    run.numbered().skip(run.steps().count().saturating_sub(most))
}

/// Who did what, and what changed.
fn step_text(step: &RunStep) -> String {
    let mut words: Vec<_> =
        step.process().into_iter().map(str::to_owned).chain(step.executed()).collect();
    let changes: Vec<_> =
        step.changes().iter().map(|(name, to)| format!("{name} = {to}")).collect();
    words.push(format!("[{}]", changes.join(", ")));
    words.join(" ")
}
