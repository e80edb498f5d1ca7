//! A state graph as the searches see it, bound to the probes of some checks.
//!
//! A *letter* is a truth value for each probe. A state of the search is a position in the graph and
//! one of the letters that the label there allows:
//!
//! - If the labels are on the nodes, the position is a node.
//! - If they are on the edges, the position is an edge: a run that enters a node at once takes one
//!   of the edges from it, and the state has that edge's letter.
//! - If they are on both, the position is an edge when some probe reads what only edges say. The
//!   edge's label then includes that of its source node.

use hashbrown::HashMap;

use super::labels::LabelId;
use super::observability::ObservabilityCheck;
use super::{Edge, StateGraph};
use crate::base::{Error, Place, Result};
use crate::ltl::atom::{Arithmetic, Role, Slot, Values};
use crate::models::predicate::{KnownNames, Predicates};
use crate::product::model::path::unrepeatable;
use crate::product::model::successors::{Outcome, ProcessId, Successors};
use crate::product::model::{
    BoundModel, Choice, DeadEnd, Description, JsonValue, Observability, Probe, Statement, Stepper,
    Truth,
};

/// How many valuations all labels together may allow, beyond one for each label. The number is
/// exponential in the atoms that an HOA label does not fix.
const MOST_VALUATIONS: usize = 1 << 20;

/// How many bytes of a line a step's place covers at most, since a file may be one long line.
const LONGEST_PLACE: usize = 80;

pub(super) struct BoundGraph<'g> {
    graph: &'g StateGraph,
    /// The edges from node `n` are those from `starts[n]` up to `starts[n + 1]`.
    starts: Vec<u32>,
    /// The distinct letters. Elsewhere a letter is an index into this.
    letters: Vec<Box<[Truth]>>,
    /// The variables that probes ask to be shown, and their values in each letter.
    shown: Vec<Slot>,
    shown_values: Vec<Vec<JsonValue>>,
    /// The letters that each label allows. Empty if there are no probes, and the states are then
    /// just the nodes.
    allowed: Vec<Vec<u32>>,
    /// For each probe. It is computed from all labels at once, so it does not change during a
    /// search.
    observability: Vec<Observability>,
}

#[derive(Clone, Copy)]
struct State {
    /// The node that the run is at, or the target of the edge that it is on.
    node: u32,
    letter: u32,
    is_on_edge: bool,
    /// On an edge whose source node has a label, the number of that node plus 1, so that a printed
    /// run can show its variables. Otherwise 0.
    source: u32,
}

impl State {
    /// The first word is `node` and a low bit for `is_on_edge`. The second is `source` in its upper
    /// half and `letter` in its lower.
    fn words(self) -> [u64; 2] {
        let place = u64::from(self.node) << 1 | u64::from(self.is_on_edge);
        [place, u64::from(self.source) << 32 | u64::from(self.letter)]
    }

    fn of(words: &[u64]) -> Self {
        let word = |at: usize| words.get(at).copied().unwrap_or(0);
        Self {
            node: (word(0) >> 1) as u32,
            letter: word(1) as u32,
            is_on_edge: word(0) & 1 == 1,
            source: (word(1) >> 32) as u32,
        }
    }
}

impl<'g> BoundGraph<'g> {
    pub(super) fn new(graph: &'g StateGraph, probes: &[Probe]) -> Result<Self> {
        let mut starts = vec![0; graph.nodes.len() + 1];
        graph.edges.iter().for_each(|edge| starts[edge.from as usize + 1] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let (letters, shown, shown_values, allowed, observability) = Default::default();
        let mut bound =
            Self { graph, starts, letters, shown, shown_values, allowed, observability };
        if !probes.is_empty() {
            bound.evaluate_labels(probes)?;
        }
        Ok(bound)
    }

    /// Fills in `letters`, `allowed` and `observability`.
    fn evaluate_labels(&mut self, probes: &[Probe]) -> Result<()> {
        let StateGraph { vocabulary, labels, .. } = self.graph;
        let mut read: Vec<Slot> = Vec::new();
        let names = KnownNames { lacks: "the graph has no atom", known: vocabulary.names.clone() };
        let predicates = Predicates::bind(probes, names, &mut |name, role| {
            let slot = *vocabulary.slots.get(name)?;
            // In `state == idle`, `idle` may also be an atom of the graph. The comparison still
            // means the text "idle" if the left side takes texts and that atom does not.
            if matches!(role, Role::Word(left) if labels.has_text(read[left.0]) && !labels.has_text(slot))
            {
                return None;
            }
            read.extend((!read.contains(&slot)).then_some(slot));
            read.iter().position(|own| *own == slot).map(Slot)
        })?;
        let mut positions = Vec::new();
        for probe in probes {
            let Probe::Variable(name) = probe else { continue };
            let Some(&slot) = vocabulary.slots.get(name).filter(|it| !self.shown.contains(it))
            else {
                continue;
            };
            read.extend((!read.contains(&slot)).then_some(slot));
            positions.extend(read.iter().position(|own| *own == slot));
            self.shown.push(slot);
        }
        // An atom that a label does not name is false.
        let is_atom: Vec<_> =
            self.shown.iter().map(|&it| !labels.has_text(it) && !labels.has_number(it)).collect();
        let mut numbers: HashMap<(Vec<Truth>, Vec<JsonValue>), u32> = HashMap::new();
        let mut letter = vec![Truth::False; probes.len()];
        let mut remaining = MOST_VALUATIONS + labels.count(&read);
        for label in 0..labels.count(&read) as u32 {
            let mut allowed = Vec::new();
            labels.valuations(LabelId(label), &read, &mut |values| {
                remaining = remaining.checked_sub(1).ok_or_else(too_many_valuations)?;
                predicates.evaluate(&Values(values, Arithmetic::Truncating), &mut letter)?;
                let shown = positions.iter().zip(&is_atom).map(|(&at, &is_atom)| {
                    match values[at].shown() {
                        JsonValue::Null if is_atom => false.into(),
                        value => value,
                    }
                });
                allowed.push(*numbers.entry((letter.clone(), shown.collect())).or_insert_with_key(
                    |(letter, shown)| {
                        self.letters.push(letter.as_slice().into());
                        self.shown_values.push(shown.clone());
                        self.letters.len() as u32 - 1
                    },
                ));
                Ok(())
            })?;
            allowed.sort_unstable();
            allowed.dedup();
            self.allowed.push(allowed);
        }
        let check =
            ObservabilityCheck::new(self.graph, &predicates, &read, &self.letters, &self.allowed);
        let judged = |(at, probe)| check.observability(at, probe);
        self.observability = probes.iter().enumerate().map(judged).collect();
        Ok(())
    }

    fn edges(&self, node: u32) -> &'g [Edge] {
        let node = node as usize;
        &self.graph.edges[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// Emits each state that a run can be in once it enters `node`, which it does `by` an edge or
    /// at its start. Each comes with the edge that a printed run shows for the step.
    fn enter(
        &self,
        node: u32,
        by: Option<&'g Edge>,
        emit: &mut impl FnMut(State, Option<&'g Edge>),
    ) {
        if self.allowed.is_empty() {
            return emit(State { node, letter: 0, is_on_edge: false, source: 0 }, by);
        }
        let mut emit_letters = |node, label: Option<LabelId>, is_on_edge, source, edge| {
            for &letter in &self.allowed[label.unwrap_or(self.graph.empty_label).0 as usize] {
                emit(State { node, letter, is_on_edge, source }, edge);
            }
        };
        let (own, edges) = (self.graph.nodes[node as usize].label, self.edges(node));
        let is_needed = |label: LabelId| (label.0 as usize) < self.allowed.len();
        if edges.first().is_some_and(|edge| edge.label.is_some_and(is_needed)) {
            let source = own.map_or(0, |_| node + 1);
            edges
                .iter()
                .for_each(|edge| emit_letters(edge.to, edge.label, true, source, Some(edge)));
        } else {
            emit_letters(node, own, false, 0, by);
        }
    }

    /// Emits the successors of `from`, or the initial states if it is `None`.
    fn steps(&self, from: Option<&[u64]>, mut emit: impl FnMut(State, Option<&'g Edge>)) {
        match from.map(State::of) {
            None => self.graph.initial.iter().for_each(|&node| self.enter(node, None, &mut emit)),
            Some(State { node, is_on_edge: true, .. }) => self.enter(node, None, &mut emit),
            Some(State { node, .. }) => {
                self.edges(node).iter().for_each(|it| self.enter(it.to, Some(it), &mut emit));
            }
        }
    }

    fn list(&self, from: Option<&[u64]>, out: &mut Successors) -> Result<()> {
        self.steps(from, |state, _| out.push(&state.words(), ProcessId::NOBODY, Outcome::Done));
        Ok(())
    }

    fn place(&self, offset: u32) -> Place {
        let (source, start) = (&self.graph.source, offset as usize);
        let rest = source.text()[start..].bytes().take(LONGEST_PLACE);
        source.place(start..start + rest.take_while(|byte| !b"\r\n".contains(byte)).count())
    }
}

fn too_many_valuations() -> Error {
    Error::new(format!("the graph's labels allow more than {MOST_VALUATIONS} valuations"))
        .note("each atom that a label leaves open doubles them: check fewer properties at a time")
}

impl BoundModel for BoundGraph<'_> {
    fn stepper(&self) -> Box<dyn Stepper + '_> {
        Box::new(self)
    }

    fn observability(&self, probe: usize) -> Observability {
        self.observability[probe].clone()
    }

    fn dead_end(&self) -> DeadEnd {
        self.graph.dead_end
    }
}

impl Stepper for &BoundGraph<'_> {
    fn initial_states(&mut self, out: &mut Successors) -> Result<()> {
        self.list(None, out)
    }

    fn successors(&mut self, state: &[u64], out: &mut Successors) -> Result<()> {
        self.list(Some(state), out)
    }

    fn probe(&mut self, state: &[u64], out: &mut [Truth]) -> Result<()> {
        if let Some(letter) = self.letters.get(State::of(state).letter as usize) {
            out.copy_from_slice(letter);
        }
        Ok(())
    }

    fn is_valid_end(&mut self, state: &[u64]) -> Result<bool> {
        Ok(self.graph.nodes[State::of(state).node as usize].is_end)
    }

    fn describe(&mut self, from: Option<&[u64]>, choice: Choice) -> Result<Description> {
        let (mut positions, mut found) = (0.., None);
        self.steps(from, |state, edge| {
            found = found.or((positions.next() == Some(choice.0)).then_some((state, edge)));
        });
        let (state, edge) = found.ok_or_else(unrepeatable)?;
        let node = if state.is_on_edge { edge.map(|edge| edge.from) } else { None };
        let node = &self.graph.nodes[node.unwrap_or(state.node) as usize];
        let place = edge.and_then(|edge| edge.offset).or(node.offset).map(|at| self.place(at));
        let action = edge.and_then(|edge| edge.action).map(|at| &self.graph.actions[at as usize]);
        let text = action.cloned().unwrap_or_default();
        let statement = Statement { process: None, place, text };
        Ok(Description { statement, ..Description::default() })
    }

    fn variables(&mut self, state: &[u64]) -> Result<Vec<(String, JsonValue)>> {
        let State { node, source, letter, .. } = State::of(state);
        if !self.shown.is_empty() {
            let names = self.shown.iter().map(|slot| self.graph.vocabulary.names[slot.0].clone());
            return Ok(names.zip(self.shown_values[letter as usize].iter().cloned()).collect());
        }
        let node = source.checked_sub(1).unwrap_or(node);
        let StateGraph { nodes, labels, shown, vocabulary, titles, .. } = self.graph;
        let Some(label) = nodes[node as usize].label.filter(|_| !shown.is_empty()) else {
            let title = titles.get(node as usize).cloned();
            return Ok(vec![("state".to_owned(), title.unwrap_or(node.into()))]);
        };
        let mut variables = Vec::new();
        labels.valuations(label, shown, &mut |values| {
            let names = shown.iter().map(|slot| vocabulary.names[slot.0].clone());
            variables = names.zip(values.iter().map(|value| value.shown())).collect();
            Ok(())
        })?;
        Ok(variables)
    }
}
