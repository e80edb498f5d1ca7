//! What the loop of a run could do and never does.

use std::collections::{BTreeMap, BTreeSet};

use super::walk::Walker;
use crate::base::{Place, Result};
use crate::product::model::successors::{FairStatement, Participant, ProcessId};
use crate::product::model::{Choice, Statement, StepOption};
use crate::product::options::Fairness;

/// The options of a longer loop are not looked at, nor those of more steps than it could take.
/// Describing a step is slow, and they only serve a note.
const LONGEST_LOOP: usize = 2000;
const MOST_UNTAKEN_STEPS: usize = 2000;

pub(crate) struct Neglect {
    /// A process that can move and never does, and the weakest fairness that forbids that.
    pub process: Option<(Fairness, String)>,
    /// The fair statements that some process can execute and never does.
    pub statements: Vec<FairStatement>,
    /// The options that processes which do move pass over, in the order in which they first do.
    pub options: Vec<StepOption>,
}

/// Follows a loop a step at a time.
#[derive(Default)]
pub(super) struct Schedule {
    steps: usize,
    /// In how many states of the loop each process can move, and its name.
    enabled: BTreeMap<ProcessId, (usize, Option<String>)>,
    enabled_statements: BTreeSet<Participant>,
    moved: BTreeSet<Participant>,
    has_options: bool,
    taken: BTreeMap<OptionKey, Option<Place>>,
    /// The steps that were not taken, each with its mover.
    untaken: Vec<(Option<Participant>, Vec<StepOption>)>,
}

type OptionKey = (Option<String>, usize, Option<String>);

fn key(option: &StepOption) -> OptionKey {
    (option.statement.process.clone(), option.number, option.label.clone())
}

impl Schedule {
    pub(super) fn new(loop_len: usize) -> Self {
        Self { has_options: loop_len <= LONGEST_LOOP, ..Self::default() }
    }

    pub(super) fn note(&mut self, walker: &mut Walker, taken: Choice) -> Result<()> {
        self.steps += 1;
        let mut counted = BTreeSet::new();
        for (choice, participants) in walker.choices().zip(walker.participants()) {
            self.moved.extend(participants.iter().filter(|_| choice == taken));
            self.enabled_statements.extend(participants.iter().filter(|it| it.statement.is_some()));
            let mover = participants.first().copied().filter(|it| it.statement.is_none());
            if let Some(mover) = mover.filter(|&mover| counted.insert(mover)) {
                let (count, name) = self.enabled.entry(mover.process).or_default();
                if *count == 0 {
                    *name = walker.describe(choice)?.statement.process;
                }
                *count += 1;
            }
            if self.has_options && choice == taken {
                let options = walker.options(choice)?.into_iter();
                self.taken.extend(options.map(|it| (key(&it), it.statement.place)));
            } else if self.has_options && self.untaken.len() < MOST_UNTAKEN_STEPS {
                self.untaken.push((mover, walker.options(choice)?));
            }
        }
        Ok(())
    }

    pub(super) fn neglect(self) -> Neglect {
        let Self { steps, enabled, enabled_statements, moved, taken, untaken, .. } = self;
        let idle = enabled.into_iter().filter(|(process, _)| !moved.contains(&(*process).into()));
        let idlest = idle.min_by_key(|(_, (count, _))| *count < steps);
        let process = idlest.map(|(process, (count, name))| {
            let fairness = if count == steps { Fairness::Weak } else { Fairness::Strong };
            (fairness, name.unwrap_or_else(|| format!("process {}", process.0)))
        });
        let statements = enabled_statements.difference(&moved).filter_map(|it| it.statement);
        let (mut options, mut seen) = (Vec::new(), BTreeSet::new());
        for (_, step) in untaken.into_iter().filter(|it| it.0.is_none_or(|it| moved.contains(&it)))
        {
            // A step leaves the loop's way at its first statement that the loop never executes.
            let first = step.into_iter().find(|option| !taken.contains_key(&key(option)));
            options.extend(first.filter(|option| seen.insert(key(option))));
        }
        // The choices of a `select` share a place, and no label could tell them apart.
        options.retain(|StepOption { statement: Statement { process, place, .. }, .. }| {
            let mut own = taken.iter().filter(|(key, _)| key.0 == *process).flat_map(|it| it.1);
            place.as_ref().is_none_or(|place| !own.any(|other| other.is_same(place)))
        });
        Neglect { process, statements: statements.collect(), options }
    }
}
