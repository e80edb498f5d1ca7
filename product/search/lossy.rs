//! The bitstate search: one long dive for each task, in a table that grows until it is roomy
//! enough or takes the memory allowed.

use super::Doubt;
use super::dive::{self, Ending, Log, Plan, Quarry};
use super::rounds::{Job, Outcome};
use crate::ltl::text::Result;
use crate::product::budget::{Budget, Stop};
use crate::product::model::Model;
use crate::product::options::Strategy;
use crate::product::threads;

const FIRST_TABLE_BYTES: usize = 1 << 16;
const LARGEST_TABLE_BYTES: usize = 1 << 36;

pub(super) fn settle(
    model: &dyn Model,
    probes: usize,
    jobs: &mut [Job],
    strategy: Strategy,
    budget: &Budget,
) -> Result<()> {
    let sharers = strategy.threads.min(jobs.len());
    let mut searches: Vec<_> = jobs.iter_mut().map(|job| (job, Ok(()))).collect();
    threads::share(sharers, &mut searches, |(job, error)| {
        budget.announce(&job.task.name);
        let flaws = Vec::from_iter(job.open_flaw());
        let quarry = job.open_query().map_or(Quarry::Flaws(&flaws), Quarry::Run);
        let plan = Plan { visits: job.task.reach(), ..Plan::brief(0, strategy.seed) };
        *error = search(model, probes, quarry, plan, sharers, budget).map(|log| {
            job.states = log.states;
            job.outcome = Some(match log.ending {
                Ending::Found(path, _) => Outcome::Path(path),
                Ending::Limit(limit) => Outcome::Unknown(Doubt::Limit(limit)),
                _ => Outcome::Unknown(Doubt::Lossy(log.coverage)),
            });
        });
    });
    searches.into_iter().try_for_each(|(_, error)| error)
}

/// `sharers` such searches can run at once.
pub(super) fn search(
    model: &dyn Model,
    probes: usize,
    quarry: Quarry,
    plan: Plan,
    sharers: usize,
    budget: &Budget,
) -> Result<Log> {
    // The other half is for the stack.
    let most = (budget.max_memory / 2 / sharers).min(LARGEST_TABLE_BYTES);
    let mut plan = Plan { table_bytes: FIRST_TABLE_BYTES.min(most), ..plan };
    plan.visits = plan.visits.min(budget.max_states);
    let mut stepper = model.stepper();
    loop {
        plan.is_trial = plan.table_bytes < most;
        let log = match dive::dive(&mut *stepper, probes, quarry, plan, budget) {
            Ok(log) => log,
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Limit(limit)) => {
                Log { ending: Ending::Limit(limit), states: 0, transitions: 0, coverage: 0.0 }
            }
        };
        match log.ending {
            Ending::Outnumbered(processes) => plan.processes = processes,
            Ending::Crowded => plan.table_bytes = (plan.table_bytes * 8).min(most),
            _ => return Ok(log),
        }
    }
}
