//! The marks that fairness adds to the edges of a product.
//!
//! Weak fairness adds a goal for each process: it moves or is disabled. Strong fairness adds a pair:
//! it is enabled, and it moves. A fair statement adds such a pair for each process that has it.
//!
//! Under symmetry a stored state numbers its processes in its own way. A *naming* then says, for each
//! of those numbers, which process it is. An empty one leaves them as they are.

use super::Query;
use super::marks::{Acceptance, Marks};
use crate::product::model::successors::{Participant, Participants, ProcessId};
use crate::product::options::Fairness;

pub(in crate::product) struct Scheduling {
    /// Of the whole query.
    pub acceptance: Acceptance,
    pub is_fair: bool,
    /// Whether it is fair, and the steps rename processes.
    pub is_renamed: bool,
    fairness: Fairness,
    /// How many participants had been met when the marks were given out.
    known: usize,
    pub processes: usize,
    /// The first mark of process 0.
    first_process: usize,
    /// Those that the query is fair to, sorted, and the first mark of the first.
    statements: Vec<Participant>,
    first_statement: usize,
}

/// Marks that say the same of each process in turn.
#[derive(Clone, Copy)]
pub(in crate::product) struct Family {
    first: usize,
    stride: usize,
}

impl Family {
    #[inline]
    pub(in crate::product) fn mark(self, process: usize) -> usize {
        self.first + self.stride * process
    }
}

#[inline]
fn named(process: ProcessId, naming: &[ProcessId]) -> ProcessId {
    naming.get(usize::from(process.0)).copied().unwrap_or(process)
}

impl Scheduling {
    pub(in crate::product) fn new(query: &Query, met: &Participants) -> Self {
        let Query { observer, justice, compassion, fairness, fair, .. } = query;
        let (goals, pairs) = (observer.sets + justice.len(), compassion.len());
        let (before, first_process) = match fairness {
            Fairness::None => (Acceptance { goals, pairs }, 0),
            Fairness::Weak => (Acceptance { goals: goals + met.processes, pairs }, goals),
            Fairness::Strong => {
                (Acceptance { goals, pairs: pairs + met.processes }, goals + 2 * pairs)
            }
        };
        let mut statements = met.statements.clone();
        statements.retain(|it| it.statement.is_some_and(|statement| fair.contains(&statement)));
        if met.are_renamed {
            statements.dedup_by_key(|it| it.statement);
            let in_each = |it: Participant| {
                (0..met.processes)
                    .filter_map(ProcessId::new)
                    .map(move |process| Participant { process, ..it })
            };
            statements = statements.into_iter().flat_map(in_each).collect();
        }
        Self {
            is_renamed: met.are_renamed && query.is_fair(),
            acceptance: Acceptance { pairs: before.pairs + statements.len(), ..before },
            is_fair: query.is_fair(),
            fairness: *fairness,
            known: met.count(),
            processes: met.processes,
            first_process,
            statements,
            first_statement: before.request(before.pairs),
        }
    }

    /// All its marks, if processes are renamed.
    pub(in crate::product) fn families(&self) -> Vec<Family> {
        let pair = |first| [first, first + 1].map(|first| Family { first, stride: 2 });
        let mut families = match self.fairness {
            Fairness::None => Vec::new(),
            Fairness::Weak => vec![Family { first: self.first_process, stride: 1 }],
            Fairness::Strong => pair(self.first_process).into(),
        };
        let statements = (0..self.statements.len()).step_by(self.processes.max(1));
        families.extend(statements.flat_map(|at| pair(self.first_statement + 2 * at)));
        families
    }

    /// Whether some of those that have been `met` by now have no marks.
    #[inline]
    pub(in crate::product) fn is_outgrown(&self, met: &Participants) -> bool {
        met.count() > self.known
    }

    /// The marks that all steps from a state have, given the participants of each.
    #[inline]
    pub(in crate::product) fn of_state<'p>(
        &self,
        steps: impl Iterator<Item = &'p [Participant]>,
        naming: &[ProcessId],
    ) -> Marks {
        let mut marks = match self.fairness {
            Fairness::Weak => (self.first_process..self.first_process + self.processes).collect(),
            _ => Marks::default(),
        };
        for participants in steps {
            if let Some(Participant { statement: None, process }) = participants.first() {
                let mover = usize::from(named(*process, naming).0);
                match self.fairness {
                    Fairness::None => {}
                    Fairness::Weak => marks.remove(self.first_process + mover),
                    Fairness::Strong => marks.insert(self.first_process + 2 * mover),
                }
            }
            if !self.statements.is_empty() {
                participants
                    .iter()
                    .filter_map(|it| self.request(it, naming))
                    .for_each(|it| marks.insert(it));
            }
        }
        marks
    }

    /// Adds the marks for these having taken part in a step.
    #[inline]
    pub(in crate::product) fn add_step(
        &self,
        participants: &[Participant],
        naming: &[ProcessId],
        marks: &mut Marks,
    ) {
        for participant in participants {
            let process = usize::from(named(participant.process, naming).0);
            match (participant.statement, self.fairness) {
                (Some(_), _) => self
                    .request(participant, naming)
                    .into_iter()
                    .for_each(|it| marks.insert(it + 1)),
                (None, Fairness::None) => {}
                (None, Fairness::Weak) => marks.insert(self.first_process + process),
                (None, Fairness::Strong) => marks.insert(self.first_process + 2 * process + 1),
            }
        }
    }

    /// The first mark of a statement's pair, if the query is fair to it.
    fn request(&self, participant: &Participant, naming: &[ProcessId]) -> Option<usize> {
        participant.statement?;
        let named = Participant { process: named(participant.process, naming), ..*participant };
        Some(self.first_statement + 2 * self.statements.binary_search(&named).ok()?)
    }
}
