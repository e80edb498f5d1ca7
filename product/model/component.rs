//! The parts of a state, for saying what makes a state space large.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ComponentKind {
    /// An array or a structure may count as one.
    Variable,
    Channel,
    /// Its location, its variables and its channels together.
    Process,
}

pub(crate) struct Component {
    pub kind: ComponentKind,
    pub name: String,
    /// A hash of its value.
    pub value: u64,
}

impl Component {
    pub(crate) fn new(kind: ComponentKind, name: String, value: &[u8]) -> Self {
        Self { kind, name, value: FixedState::default().hash_one(value) }
    }
}
