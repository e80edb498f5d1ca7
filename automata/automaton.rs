//! Finished automata, which no longer change.

use std::ops::Deref;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::edge::{Alphabet, Edge, Marks, StateId};
use super::graph::{Acceptance, Graph, Transition, overlap, unite};
use super::guard::{AtomId, Guard, Guards, Label};
use super::intersection::Intersection;
use super::relations::Relations;
use super::work::{Work, with_stack_for};
use crate::base::Limit;
use crate::ltl::Formula;

/// A transition that would split into more edges than these gets one for each set instead.
const MOST_PARALLEL_EDGES: usize = 16;

/// What was asked of the translator, which decides how acceptance is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AutomatonKind {
    Generalised,
    Buchi,
    Monitor,
}

/// A generalised Büchi automaton. It accepts a run along which it can take edges of each of its
/// acceptance sets infinitely often.
///
/// ```
/// use lariat::automata::Translator;
///
/// let automaton = Translator::new().generalised(&"G F a & G F b".parse()?)?;
/// assert_eq!((automaton.state_count(), automaton.set_count()), (1, 2));
/// for edge in automaton.edges(automaton.initial()) {
///     assert_eq!(edge.marks().count() == 2, edge.is_enabled(|_| true));
/// }
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Automaton {
    graph: DiGraph<(), (Guard, Marks)>,
    alphabet: Alphabet,
    sets: usize,
    pub(super) kind: AutomatonKind,
    pub(super) name: Option<String>,
    /// The formula of each state, or none at all.
    pub(super) state_formulas: Vec<Formula>,
    /// Whether it is proved that no deterministic automaton accepts the same runs.
    pub(super) needs_nondeterminism: bool,
    /// Whether its runs are stutter-invariant, if the translation found that out.
    pub(super) is_stutter_invariant: Option<bool>,
}

/// A Büchi automaton with accepting states: an [`Automaton`] with one set, which holds the edges
/// that leave them. In a monitor every state accepts, and there is no set.
#[derive(Clone, Debug)]
pub struct Buchi {
    automaton: Automaton,
    /// The formula that it was translated from.
    pub(super) formula: Option<Formula>,
}

impl Automaton {
    /// Copies `source`, and those of the guards in `from` that it uses.
    pub(super) fn new(
        source: &Graph,
        from: &mut Guards,
        atoms: Vec<String>,
    ) -> Result<Self, Limit> {
        debug_assert_eq!(source.initial, 0);
        let mut graph = DiGraph::with_capacity(source.len(), source.transition_count());
        let nodes: Vec<_> = source.rows.iter().map(|_| graph.add_node(())).collect();
        let (mut guards, mut copied) = (from.alike(Work::default()), HashMap::new());
        for (node, row) in nodes.iter().zip(&source.rows) {
            // petgraph lists the edge that was added last first.
            for transition in row.iter().rev() {
                for (guard, marks) in edges_of(transition, from).into_iter().rev() {
                    let guard = guards.import(from, guard, &mut copied);
                    graph.add_edge(*node, nodes[transition.target], (guard, marks));
                }
            }
        }
        from.work.check()?;
        Ok(Self {
            graph,
            alphabet: Alphabet { atoms, guards },
            sets: source.sets(),
            kind: AutomatonKind::Generalised,
            name: None,
            state_formulas: vec![],
            needs_nondeterminism: false,
            is_stutter_invariant: None,
        })
    }

    /// Gives it a name, which HOA and DOT show.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The text of each atom.
    pub fn atoms(&self) -> &[String] {
        &self.alphabet.atoms
    }

    /// The number of states, which is never 0.
    pub fn state_count(&self) -> usize {
        self.graph.node_count()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.graph.edge_count()
    }

    /// The number of acceptance sets. With none, every infinite path accepts.
    pub fn set_count(&self) -> usize {
        self.sets
    }

    /// Whether no state has two edges that can read the same step.
    pub fn is_deterministic(&self) -> bool {
        let guards = &mut self.guards().clone();
        let is_deterministic =
            |state| overlap(self.edges(state).map(|edge| edge.guard), guards) == Guard::FALSE;
        with_stack_for(self.atoms().len(), || self.states().all(is_deterministic))
            && guards.work.check().is_ok()
    }

    /// Whether it is proved that no deterministic Büchi automaton accepts the same runs, as for
    /// `F G a`. [`Preference::Deterministic`](super::Preference) tries hardest to find that out.
    pub fn needs_nondeterminism(&self) -> bool {
        self.needs_nondeterminism
    }

    /// The formula that is true of just the runs that a state accepts, if the translator was asked
    /// for [`state_formulas`](super::Translator::state_formulas).
    pub fn state_formula(&self, state: StateId) -> Option<&Formula> {
        self.state_formulas.get(state.index())
    }

    /// The state that reads the first step of a run. Its number is 0.
    pub fn initial(&self) -> StateId {
        StateId::new(0)
    }

    /// The states, in the order of their numbers.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.state_count()).map(StateId::new)
    }

    /// The edges that leave a state, in the order of their targets.
    pub fn edges(&self, state: StateId) -> impl Iterator<Item = Edge<'_>> + Clone {
        self.graph.edges(NodeIndex::new(state.index())).map(|edge| {
            let ((guard, marks), target) = (edge.weight(), StateId::new(edge.target().index()));
            Edge { guard: *guard, marks, target, alphabet: &self.alphabet }
        })
    }

    /// The automaton as a graph of petgraph 0.8, for that crate's algorithms. A state's node has
    /// the state's number as its index.
    ///
    /// ```
    /// use lariat::automata::Translator;
    ///
    /// let buchi = Translator::new().buchi(&"F(a & X F b)".parse()?)?;
    /// let components = petgraph::algo::kosaraju_scc(&buchi.to_petgraph());
    /// assert_eq!(components.len(), 3);
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn to_petgraph(&self) -> DiGraph<StateId, Edge<'_>> {
        let mut graph = DiGraph::with_capacity(self.state_count(), self.edge_count());
        let nodes: Vec<_> = self.states().map(|state| graph.add_node(state)).collect();
        for (state, node) in self.states().zip(&nodes) {
            for edge in self.edges(state) {
                graph.add_edge(*node, nodes[edge.target.index()], edge);
            }
        }
        graph
    }

    pub(crate) fn guards(&self) -> &Guards {
        &self.alphabet.guards
    }

    /// Whether the guard holds for some values of the atoms that `value` leaves open.
    pub(crate) fn admits(&self, guard: Guard, value: impl Fn(AtomId) -> Option<bool>) -> bool {
        self.guards().admits(guard, value)
    }

    /// A test of whether a guard holds of some letter that `relations` allow.
    pub(crate) fn possibility(&self, relations: &Relations) -> impl FnMut(Guard) -> bool {
        let atoms = self.atoms();
        let mut related = (*relations != Relations::default()).then(|| {
            let mut guards = self.guards().clone();
            let number = |atom: &str| atoms.iter().position(|it| it == atom).map(AtomId::new);
            let possible = relations.possible(&mut guards, number);
            (guards, possible)
        });
        move |guard| {
            related.as_mut().is_none_or(|(guards, possible)| {
                with_stack_for(atoms.len(), || guards.intersects(guard, *possible))
                    || guards.work.check().is_err()
            })
        }
    }

    /// The states that are known to accept no run that `other` accepts.
    pub(crate) fn states_disjoint_from(&self, other: &Self) -> FixedBitSet {
        const MOST_STEPS: usize = 1_000_000;
        let mut guards = Guards::default();
        let graphs = [self, other].map(|it| it.to_graph(&mut guards));
        let quota = guards.work.allow(MOST_STEPS);
        let both = Intersection::new(&graphs[0], &graphs[1], &mut guards, quota);
        let mut both = both.filter(|_| self.atoms() == other.atoms());
        let is_disjoint = |&state: &usize| {
            both.take_if(|it| it.explore((state, 0), &mut guards).is_none());
            both.as_ref().is_some_and(|it| !it.is_live((state, 0)))
        };
        with_stack_for(self.atoms().len(), || (0..self.state_count()).filter(is_disjoint).collect())
    }

    /// Its guards are copied to `guards`.
    fn to_graph(&self, guards: &mut Guards) -> Graph {
        let mut copied = HashMap::new();
        let row = |state| {
            let transition = |edge: Edge<'_>| {
                let guard = guards.import(self.guards(), edge.guard, &mut copied);
                let mark = |set| if edge.marks[set] { guard } else { Guard::FALSE };
                Transition {
                    target: edge.target.index(),
                    guard,
                    marks: (0..self.sets).map(mark).collect(),
                }
            };
            let mut row = self.edges(state).map(transition).collect();
            unite(&mut row, guards);
            row
        };
        let rows = self.states().map(row).collect();
        Graph::new(rows, Acceptance::OnEdges(self.sets))
    }

    /// Whether the state has a loop that accepts every run.
    pub(crate) fn accepts_everything(&self, state: StateId) -> bool {
        self.edges(state)
            .any(|edge| edge.target == state && edge.guard == Guard::TRUE && edge.marks.is_full())
    }

    pub(super) fn is_accepting_state(&self, state: StateId) -> bool {
        self.kind != AutomatonKind::Generalised
            && self.edges(state).next().is_some_and(|edge| edge.marks.is_full())
    }

    /// For each distinct guard, what `write` makes of its label.
    pub(super) fn labels<T>(&self, write: impl Fn(Result<Label, Limit>) -> T) -> HashMap<Guard, T> {
        let (mut guards, mut labels) = (self.guards().clone(), HashMap::new());
        with_stack_for(self.atoms().len(), || {
            for (guard, _) in self.graph.edge_weights() {
                labels.entry(*guard).or_insert_with(|| write(guards.label(*guard)));
            }
        });
        labels
    }
}

/// Splits a transition, whose marks depend on the letter, into edges whose marks do not.
fn edges_of(transition: &Transition, guards: &mut Guards) -> Vec<(Guard, Marks)> {
    let mut certain = Marks::with_capacity(transition.marks.len());
    let sets = transition.marks.iter().copied().enumerate();
    certain.extend(sets.clone().filter(|(_, mark)| *mark == transition.guard).map(|(set, _)| set));
    let conditional = sets.filter(|(_, mark)| ![transition.guard, Guard::FALSE].contains(mark));
    let with = |marks: &Marks, set| {
        let mut marks = marks.clone();
        marks.insert(set);
        marks
    };
    let mut edges = vec![(transition.guard, certain.clone())];
    for (set, mark) in conditional.clone() {
        let split = |(guard, marks): (Guard, Marks)| {
            [(guards.and(guard, mark), with(&marks, set)), (guards.and(guard, !mark), marks)]
        };
        edges =
            edges.into_iter().flat_map(split).filter(|(guard, _)| *guard != Guard::FALSE).collect();
        if edges.len() > MOST_PARALLEL_EDGES {
            edges = conditional.map(|(set, mark)| (mark, with(&certain, set))).collect();
            let unmarked =
                edges.iter().fold(transition.guard, |rest, (mark, _)| guards.and(rest, !*mark));
            edges.extend((unmarked != Guard::FALSE).then_some((unmarked, certain)));
            break;
        }
    }
    edges
}

impl Buchi {
    /// The automaton as one of this `kind`. Its acceptance must be on states.
    pub(super) fn new(automaton: Automaton, kind: AutomatonKind, formula: Option<Formula>) -> Self {
        debug_assert_eq!(automaton.sets, usize::from(kind == AutomatonKind::Buchi));
        Self { automaton: Automaton { kind, ..automaton }, formula }
    }

    /// The automaton after a change to its graph, or `None` if `change` makes none.
    pub(super) fn changed(
        &self,
        change: impl FnOnce(&mut Graph, &mut Guards),
    ) -> Result<Option<Self>, Limit> {
        let transition = |edge: Edge<'_>| {
            Transition::uniform(edge.target.index(), edge.guard, 1, edge.marks.is_full())
        };
        let rows = self.states().map(|state| self.edges(state).map(transition).collect()).collect();
        let before = Graph::new(rows, Acceptance::OnStates);
        let (mut graph, mut guards) = (before.clone(), self.guards().clone());
        change(&mut graph, &mut guards);
        if graph == before {
            return Ok(None);
        }
        let automaton = Automaton::new(&graph, &mut guards, self.atoms().to_vec())?;
        Ok(Some(Self::new(automaton, AutomatonKind::Buchi, None)))
    }

    /// Whether the state is accepting. One without edges lies on no run, and never is.
    pub fn is_accepting(&self, state: StateId) -> bool {
        self.is_accepting_state(state)
    }
}

impl Deref for Buchi {
    type Target = Automaton;

    fn deref(&self) -> &Automaton {
        &self.automaton
    }
}

impl From<Buchi> for Automaton {
    fn from(buchi: Buchi) -> Self {
        buchi.automaton
    }
}
