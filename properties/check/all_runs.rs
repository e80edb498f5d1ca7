//! A run for each failing step and each deadlock of the unreduced model.

use std::num::NonZeroUsize;

use super::conclusion::Decision;
use super::definition::CheckKind;
use super::plan::Plan;
use crate::base::terminal::counted;
use crate::base::{Diagnostic, Error, Result};
use crate::product::Run;
use crate::product::budget::Stop;
use crate::product::model::successors::Outcome;
use crate::product::space::graph::Flaw;
use crate::product::space::traversal::{Traversal, Visit};
use crate::properties::inquiry::Replayer;
use crate::properties::report::Location;
use crate::properties::settings::Settings;

pub(super) fn refuse_if_idle(settings: &Settings, plans: &[Plan]) -> Result<()> {
    let mut checks = plans.iter().flat_map(|plan| &plan.checks);
    if settings.all_runs.is_some() && !checks.any(|it| matches!(it.kind, CheckKind::Flaw(_))) {
        return Err(Error::new(
            "only `assert` and `deadlock` can give all their runs, and neither is checked",
        ));
    }
    Ok(())
}

/// Puts the runs in place of the one counterexample of `decision`, the shortest first.
pub(super) fn add(
    decision: &mut Decision,
    flaw: Flaw,
    most: NonZeroUsize,
    replayer: Replayer,
) -> Result<()> {
    let mut runs = Vec::new();
    let cause = match gather(flaw, most.get(), replayer, &mut runs) {
        Ok(true) => None,
        Ok(false) => Some("there are more; `--max-runs` raises the number".to_owned()),
        Err(Stop::Limit(limit)) => Some(format!("there may be more, since {limit}")),
        Err(Stop::Error(error)) => return Err(error),
    };
    let count = counted(runs.len().max(1) as u64, "run");
    let what = if flaw == Flaw::Failure { "failing step" } else { "deadlock" };
    match cause {
        Some(cause) => decision
            .findings
            .push(Diagnostic::warning("more-runs", format!("only {count}: {cause}")).into()),
        None => decision.notes.push(format!("{count}: one for each {what}")),
    }
    let mut runs = runs.into_iter();
    if let Some((first, place)) = runs.next() {
        (decision.counterexample, decision.error_place) = (Some(first), place);
    }
    decision.more_counterexamples = runs.map(|(run, _)| run).collect();
    Ok(())
}

/// Returns whether those are all.
fn gather(
    flaw: Flaw,
    most: usize,
    replayer: Replayer,
    runs: &mut Vec<(Run, Option<Location>)>,
) -> Result<bool, Stop> {
    let mut traversal =
        Traversal::new(replayer.model, replayer.scope.probes.all().len(), replayer.budget)?;
    while let Some(Visit { id, state, steps, .. }) = traversal.next()? {
        let stepper = traversal.graph.stepper();
        let sites = match (flaw, &state) {
            (Flaw::Failure, _) if steps.steps.iter().any(|it| it.outcome != Outcome::Done) => {
                stepper.failures(state.as_deref(), &steps)?.into_iter().map(Some).collect()
            }
            (Flaw::Deadlock, Some(state))
                if steps.steps.is_empty() && !stepper.is_valid_end(state)? =>
            {
                vec![None]
            }
            _ => continue,
        };
        for site in sites {
            if runs.len() == most {
                return Ok(false);
            }
            replayer.budget.limits.check()?;
            let path = traversal.graph.path(id, site.as_ref().map(|it| it.0))?;
            let mut shown = replayer.flaw(flaw, &path)?;
            // One step can fail several assertions.
            if let Some((_, problem)) = site {
                shown.run.summary = format!("{} at step {}", problem.text, shown.run.prefix_end());
                shown.error_place = problem.place;
            }
            runs.push((shown.run, shown.error_place.as_ref().map(Location::from)));
        }
    }
    Ok(true)
}
