//! One side of a monitor: the automaton of a formula or of its negation, run on sets of states.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;

use crate::automata::{Automaton, Guard, Relations, StateId, emptiness};
use crate::product::model::probes::{ProbeId, Probes};

/// States of one automaton, in ascending order.
pub(super) type Subset = Vec<StateId>;

pub(super) struct Side {
    automaton: Automaton,
    /// The probe of each atom.
    probes: Vec<Option<ProbeId>>,
    /// The states from which some run is accepted whose rows are all possible.
    alive: FixedBitSet,
}

impl Side {
    pub(super) fn new(automaton: Automaton, probes: &Probes, relations: &Relations) -> Self {
        let probes = automaton.atoms().iter().map(|atom| probes.id(atom)).collect();
        let mut side = Self { automaton, probes, alive: FixedBitSet::new() };
        side.alive = side.accepting_with(side.automaton.possibility(relations));
        side
    }

    pub(super) fn start(&self) -> Subset {
        Vec::from_iter(Some(self.automaton.initial()).filter(|it| self.alive[it.index()]))
    }

    /// The states that are known to accept no run that `other` accepts.
    pub(super) fn disjoint_from(&self, other: &Self) -> FixedBitSet {
        self.automaton.states_disjoint_from(&other.automaton)
    }

    /// Whether `guard` can hold, if a probe with no `value` may have either.
    pub(super) fn admits(&self, guard: Guard, value: impl Fn(ProbeId) -> Option<bool>) -> bool {
        self.automaton.admits(guard, |atom| value(self.probes[atom.index()]?))
    }

    /// The states after reading `row`. Empty if no continuation is accepted any more.
    pub(super) fn after(&self, subset: &Subset, row: &[bool]) -> Subset {
        let edges = subset.iter().flat_map(|&state| self.automaton.edges(state));
        let taken = edges.filter(|edge| self.admits(edge.guard, |probe| Some(row[probe.0])));
        let mut next: Subset = taken.map(|edge| edge.target).collect();
        next.retain(|state| self.alive[state.index()]);
        next.sort_unstable();
        next.dedup();
        next
    }

    /// A subset that becomes empty exactly when this one does. If one state can stay on any row, it
    /// alone will do.
    pub(super) fn thinned(&self, subset: Subset) -> Subset {
        let never_dies = |&&state: &&StateId| {
            self.automaton.edges(state).any(|it| it.target == state && it.guard == Guard::TRUE)
        };
        subset.iter().find(never_dies).map(|&state| vec![state]).unwrap_or(subset)
    }

    /// The states from which a run is accepted that takes only edges with `allowed` guards.
    pub(super) fn accepting_with(&self, mut allowed: impl FnMut(Guard) -> bool) -> FixedBitSet {
        let (automaton, mut known) = (&self.automaton, HashMap::new());
        let row = |state| -> Vec<_> {
            let edges = automaton.edges(state);
            edges
                .filter(|edge| *known.entry(edge.guard).or_insert_with(|| allowed(edge.guard)))
                .map(|edge| (edge.target.index(), edge.marks))
                .collect()
        };
        let rows: Vec<_> = automaton.states().map(row).collect();
        emptiness::live_nodes(&rows, automaton.set_count())
    }
}

/// Whether some state of `subset` is among `states`.
pub(super) fn meets(subset: &Subset, states: &FixedBitSet) -> bool {
    subset.iter().any(|state| states[state.index()])
}
