//! Checking a suite on its models.

pub(crate) mod graphs;
mod inquiry;
mod log;
mod plan;
mod session;
mod story;
mod unreached;
mod waivers;

pub(super) use inquiry::{Inquiry, Question};
use plan::Plan;
pub(crate) use plan::Selection;
pub(super) use story::Narrator;
pub(crate) use story::deadlock_summary;

use super::results::{Report, Shard};
use super::suite::{ModelEntry, Suite};
use crate::ltl::text::{Error, Result, digest};
use crate::product::budget::Budget;
use crate::product::model::ModelSource;

/// One of a suite's models, opened.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub entry: &'a ModelEntry,
    pub source: &'a dyn ModelSource,
}

/// Runs the selected checks. Bad input in any of them is an error before the first search starts.
pub(crate) fn check(
    suite: &Suite,
    subjects: &[Subject],
    selection: &Selection,
    budget: &Budget,
) -> Result<Report> {
    let mut plans = plan::plans(suite, subjects, selection)?;
    let everything = waivers::Coverage::of(&plans);
    let shard = selection.shard.map(|(index, count)| keep_shard(&mut plans, index, count));
    let (mut results, mut idle) = (Vec::new(), Vec::new());
    for plan in plans.iter().filter(|plan| !plan.checks.is_empty()) {
        let outcome = session::run(plan, &suite.settings, budget);
        let (mut more, unreached) = outcome.map_err(|error| on_model(error, plan, subjects))?;
        results.append(&mut more);
        idle.push((plan.subject.entry, unreached));
    }
    let stale = waivers::apply(suite, &everything, &mut results);
    results.iter_mut().for_each(|result| waivers::conclude(result, &suite.settings));
    let findings = unreached::findings(&suite.models, &idle).chain(stale).collect();
    Ok(Report { shard, ..Report::new(results, findings) })
}

fn on_model(error: Error, plan: &Plan, subjects: &[Subject]) -> Error {
    if subjects.len() > 1 {
        error.note(format!("in the model `{}`", plan.subject.entry.name))
    } else {
        error
    }
}

/// Shards are runs of neighbouring checks, so that few of them explore any one model.
fn keep_shard(plans: &mut [Plan], index: usize, count: usize) -> Shard {
    let mut identities = Vec::new();
    for plan in &*plans {
        let model = &plan.subject.entry.name;
        identities.extend(plan.checks.iter().map(|check| format!("{model}\n{}", check.identity())));
    }
    let mut positions = 0..;
    let shard_of = |position: u128| position * count as u128 / identities.len() as u128 + 1;
    for plan in plans {
        plan.checks.retain(|_| positions.next().map(shard_of) == Some(index as u128));
    }
    Shard { index, count, suite: digest(identities.iter().map(String::as_str)) }
}
