//! Models whose states and transitions are listed in a file.
//!
//! Each reader gives a [`StateGraph`]: nodes and edges, with labels that give values to variables.
//!
//! - `hoa`, `dot`, `aut`: the readers of HOA, DOT and Aldebaran.
//! - `labels`: the variables, and the values that each label gives them.
//! - `action`: the atoms in the text of a transition, such as `send` in `send(1)`.
//! - `bound`: the graph as the searches see it, once the atoms to check are known.
//! - `observability`: warnings about atoms that are probably mistakes.

mod action;
pub(super) mod aut;
mod bound;
pub(super) mod dot;
pub(super) mod hoa;
mod labels;
mod observability;

use std::path::PathBuf;
use std::sync::Arc;

use self::labels::{LabelId, Labelling, Vocabulary};
use crate::base::{Result, Source};
use crate::ltl::atom::Slot;
use crate::product::model::{
    BoundModel, DeadEnd, JsonValue, ModelSource, Namespace, OwnChecks, Probe, Reduction,
};

#[derive(Clone, Default)]
struct Node {
    /// What holds at the node. Where an atom reads the labels of the edges from it, those are used
    /// instead.
    label: Option<LabelId>,
    /// Its byte offset in the file.
    offset: Option<u32>,
    /// Whether a run may stop here without being a deadlock.
    is_end: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    label: Option<LabelId>,
    /// A position in [`StateGraph::actions`].
    action: Option<u32>,
    /// Its byte offset in the file.
    offset: Option<u32>,
}

pub(super) struct StateGraph {
    source: Arc<Source>,
    path: PathBuf,
    vocabulary: Vocabulary,
    labels: Box<dyn Labelling>,
    /// The label of the nodes that have none of their own.
    empty_label: LabelId,
    nodes: Vec<Node>,
    /// The name of each node in a printed run. A node past the end of this is called by its number.
    titles: Vec<JsonValue>,
    /// The variables that a printed run shows for a node. If there are none, it shows the node's
    /// title.
    shown: Vec<Slot>,
    /// Sorted by `from`.
    edges: Vec<Edge>,
    /// The distinct texts on the edges.
    actions: Vec<String>,
    initial: Vec<u32>,
    dead_end: DeadEnd,
}

impl Namespace for StateGraph {
    fn declares(&self, name: &str) -> bool {
        self.vocabulary.slots.contains_key(name)
    }
}

impl ModelSource for StateGraph {
    fn has_labels(&self) -> bool {
        false
    }

    fn own_checks(&self) -> OwnChecks {
        OwnChecks { deadlock: self.dead_end == DeadEnd::Stutters, ..OwnChecks::default() }
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.path.clone()]
    }

    fn bind<'a>(&'a self, probes: &[Probe], _: Reduction) -> Result<Box<dyn BoundModel + 'a>> {
        Ok(Box::new(bound::BoundGraph::new(self, probes)?))
    }
}
