//! Splitting the checks into shards, which can be merged only if they saw the same suite.

use super::plan::Plan;
use super::subject::Subject;
use crate::base::{Digest, Excerpt, Result};
use crate::properties::report::Shard;
use crate::properties::suite::{Reading, Suite, Waiver};

/// Leaves in `plans` the checks of one shard. A shard is a range of consecutive checks, so that few
/// shards explore any one model.
pub(super) fn keep(suite: &Suite, plans: &mut [Plan], index: usize, count: usize) -> Result<Shard> {
    Shard::refuse_if_none(index, count)?;
    let identity = identity(suite, plans)?;
    let total: usize = plans.iter().map(|plan| plan.checks.len()).sum();
    let mut positions = 0..;
    let shard_of = |position: u128| position * count as u128 / total as u128 + 1;
    for plan in plans {
        plan.checks.retain(|_| positions.next().map(shard_of) == Some(index as u128));
    }
    Ok(Shard { index, count, suite: identity })
}

/// A digest of all that a verdict depends on. Limits and search options are left out: they can only
/// make a verdict unknown, and such a shard may then be run again with other ones.
pub(super) fn identity(suite: &Suite, plans: &[Plan]) -> Result<String> {
    let vacuity = suite.settings.vacuity.unwrap_or_default();
    let mut facts = vec![env!("CARGO_PKG_VERSION").to_owned(), format!("{vacuity:?}")];
    for Waiver { property, subformula, code, models, .. } in &suite.waivers {
        facts.push(format!("{:?}", (property, subformula, code, models)));
    }
    for plan in plans {
        let Subject { entry, origin, system, .. } = plan.subject;
        let (command, at_end) = (&origin.launch.command, entry.at_end.unwrap_or_default());
        let mut defines = origin.defines.clone();
        defines.sort();
        facts.push(format!("{:?}", (&entry.name, origin.kind(), defines, command, at_end)));
        facts.extend(entry.by.clone());
        facts.push(origin.digest(&system.files(origin))?);
        for check in &plan.checks {
            facts.push(format!("{:?}", (&check.name, check.expect, check.reading().map(meaning))));
            let fair: Vec<_> = check.scope.fair().iter().map(Excerpt::text).collect();
            facts.push(format!("{:?}", (check.scope.fairness(), fair)));
            facts.extend(check.scope.assumptions.iter().map(meaning));
        }
    }
    let mut digest = Digest::default();
    facts.iter().for_each(|fact| digest.add(fact));
    Ok(digest.to_string())
}

fn meaning(reading: &Reading) -> String {
    format!("{}\n{}", reading.text(), reading.meaning())
}
