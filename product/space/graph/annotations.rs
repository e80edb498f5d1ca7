//! What a graph has learnt about the model as a whole: its distinct probe values, who can move, and
//! its flaws. It changes seldom or by little, so threads update it under a lock.

use crate::product::model::successors::{Participant, Participants, Rename};
use crate::product::model::{Choice, Truth};
use crate::product::space::lists::ListSet;
use crate::product::space::store::StateId;

/// Something that a safety check looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    /// A failed assertion or a run-time error.
    Failure,
    Deadlock,
}

/// A state with a flaw, and for a failure the step that fails there.
pub(crate) type FlawSite = (StateId, Option<Choice>);

#[derive(Default)]
pub(crate) struct Annotations {
    /// The distinct *valuations*: the values of all probes in a state.
    pub valuations: ListSet<Truth>,
    /// The distinct lists of a step's participants.
    pub participant_lists: ListSet<Participant>,
    /// All that are in those lists.
    pub participants: Participants,
    /// The distinct *renamings*: the lists of a step's renames.
    pub renamings: ListSet<Rename>,
    pub transitions: u64,
    /// Whether some step is a run-time error.
    pub has_faults: bool,
    /// The memory that the model itself holds for these states.
    pub(super) model_bytes: usize,
    /// For each kind of [`Flaw`], the first state that was found to have it.
    pub(super) flaw_sites: [Option<FlawSite>; 2],
}

impl Annotations {
    pub(crate) fn flaw_site(&self, flaw: Flaw) -> Option<FlawSite> {
        self.flaw_sites[flaw as usize]
    }

    pub(super) fn flaws_found(&self) -> usize {
        self.flaw_sites.iter().flatten().count()
    }

    /// With the copies of the lists that this many threads may hold.
    pub(super) fn bytes(&self, threads: usize) -> usize {
        let lists =
            self.valuations.bytes() + self.participant_lists.bytes() + self.renamings.bytes();
        (1 + threads) * lists + self.model_bytes
    }
}
