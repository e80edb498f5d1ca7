//! The Hanoi Omega-Automata format, version 1.

mod lex;
mod read;
mod write;

use std::ops::Range;

pub(crate) use self::read::read_one;
pub(super) use self::read::{is_hoa, read_all};
use crate::automata::formats::Imported;
use crate::automata::graph::{Acceptance, Graph, Transition, unite};
use crate::automata::guard::{Guard, Guards};
use crate::base::{Error, Place, Result};

/// One automaton or Kripke structure, as the file has it. Aliases and implicit labels are resolved.
pub(crate) struct Document {
    pub name: Option<String>,
    pub atoms: Vec<String>,
    /// Holds every label.
    pub guards: Guards,
    pub starts: Vec<usize>,
    pub acceptance: Condition,
    pub acceptance_place: Place,
    /// By number. A state that the body leaves out has no edges.
    pub states: Vec<State>,
    edges: Vec<Edge>,
}

/// An acceptance condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    /// Each of these sets is met infinitely often. With none, as for `t`, every run accepts.
    Infinitely(Vec<u32>),
    /// `f`
    Never,
    /// One with `Fin`, `|` or a negated set.
    Other,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub name: Option<Box<str>>,
    pub label: Option<Guard>,
    pub marks: Box<[u32]>,
    /// Where its `State:` stands in the text, if it has one.
    pub offset: Option<usize>,
    edges: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    /// `None` if the source state has the label.
    pub label: Option<Guard>,
    pub target: usize,
    pub marks: Box<[u32]>,
}

impl Document {
    pub(crate) fn edges(&self, state: usize) -> &[Edge] {
        &self.edges[self.states[state].edges.clone()]
    }

    /// The document as a generalised Büchi automaton.
    pub(super) fn into_automaton(mut self) -> Result<Imported> {
        let sets = match &self.acceptance {
            Condition::Infinitely(sets) => sets.iter().copied().map(Some).collect(),
            Condition::Never => vec![None],
            Condition::Other => {
                return Err(Error::at(
                    self.acceptance_place,
                    "this acceptance is not generalised Büchi",
                )
                .note("only `t`, `f` and conjunctions of `Inf(n)` can be read")
                .note("Spot's `autfilt --tgba` converts the others"));
            }
        };
        let row = |(number, state): (usize, &State)| {
            let transition = |edge: &Edge| {
                let guard = edge.label.or(state.label).unwrap_or(Guard::TRUE);
                let has = |set: u32| state.marks.contains(&set) || edge.marks.contains(&set);
                let mark =
                    |set: &Option<u32>| if set.is_some_and(has) { guard } else { Guard::FALSE };
                Transition { target: edge.target, guard, marks: sets.iter().map(mark).collect() }
            };
            self.edges(number).iter().map(transition).collect()
        };
        let mut rows: Vec<Vec<_>> = self.states.iter().enumerate().map(row).collect();
        let is_on_states = sets.len() == 1 && self.edges.iter().all(|edge| edge.marks.is_empty());
        let acceptance =
            if is_on_states { Acceptance::OnStates } else { Acceptance::OnEdges(sets.len()) };
        // A state with the transitions of all start states, which is the initial one if they are
        // several.
        rows.push(self.starts.iter().flat_map(|start| rows[*start].clone()).collect());
        let joint = rows.len() - 1;
        let initial = if let [only] = self.starts[..] { only } else { joint };
        let mut graph = Graph { initial, ..Graph::new(rows, acceptance) };
        graph.set_accepting(joint, false);
        graph.rows.iter_mut().for_each(|row| unite(row, &mut self.guards));
        graph.retain(|_| true);
        Ok(Imported { name: self.name, graph, guards: self.guards, atoms: self.atoms })
    }
}
