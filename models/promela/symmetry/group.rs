//! The group of symmetries that was found, as the search uses it.

use super::action::{GroupAction, Permutation, Workspace};
use super::canonical::{Canonicaliser, Sorter};
use super::deaths::Deaths;
use super::map::StateMap;
use super::orbits::SearchLoop;
use crate::product::model::path::trimmed;
use crate::product::model::successors::{Outcome, ProcessId, Rename, Successors};

pub(crate) struct Group {
    pub(super) map: StateMap,
    pub(super) action: GroupAction,
    pub(super) canonicaliser: Canonicaliser,
    pub(super) deaths: Option<Deaths>,
    /// Sets of statements, by number, of which all are reached if one is.
    pub(super) reached_together: Vec<Vec<usize>>,
    pub(super) search_loops: Vec<SearchLoop>,
}

/// One thread's means of permuting states.
pub(crate) struct Permuter<'g> {
    group: &'g Group,
    state: Workspace,
    sorter: Sorter,
}

impl Group {
    pub(crate) fn permuter(&self) -> Permuter<'_> {
        Permuter { group: self, state: Workspace::default(), sorter: Sorter::default() }
    }

    /// Whether processes that have finished are removed without a step.
    pub(crate) fn merges_deaths(&self) -> bool {
        self.deaths.is_some()
    }

    /// Marks the statements that the symmetric images of the runs so far have executed.
    pub(crate) fn complete_coverage(&self, executed: &mut [u8]) {
        for statements in &self.reached_together {
            let any = statements.iter().fold(0, |any, it| any | executed[*it]);
            statements.iter().for_each(|it| executed[*it] = any);
        }
    }

    /// Whether another order of the members may execute more statements of a loop that has been entered.
    #[inline]
    pub(crate) fn order_may_hide_statements(&self, executed: &[u8]) -> bool {
        let mut entered = self.search_loops.iter().filter(|it| executed[it.guard] != 0);
        entered.any(|it| it.body.iter().any(|statement| executed[*statement] == 0))
    }

    pub(crate) fn identity(&self) -> Permutation {
        (0..).take(self.action.members.len()).collect()
    }

    pub(crate) fn renames(&self, permutation: &[u8]) -> impl Iterator<Item = Rename> {
        let members = &self.action.members;
        let moved = permutation
            .iter()
            .enumerate()
            .filter(|(member, image)| *member != usize::from(**image));
        let pairs = moved.flat_map(|(member, image)| {
            members[member].processes.iter().zip(&members[usize::from(*image)].processes)
        });
        pairs.map(|(from, to)| Rename { from: ProcessId(*from as u8), to: ProcessId(*to as u8) })
    }
}

impl Permuter<'_> {
    /// Takes in a late state, with all its processes, and returns how many it had.
    #[inline]
    fn load(&mut self, state: &[u64]) -> Option<usize> {
        let Group { map, action, deaths, .. } = self.group;
        let processes = action.load(map, state, &mut self.state)?;
        if let Some(deaths) = deaths {
            deaths.restore(map, bytemuck::cast_slice_mut(&mut self.state.words));
        }
        Some(processes)
    }

    /// The canonical form of `state`, and the permutation to it. `None` if the group does not act on it.
    #[inline]
    pub(crate) fn canonical(&mut self, state: &[u64]) -> Option<(&[u64], &[u8])> {
        let Group { map, action, canonicaliser, deaths, .. } = self.group;
        let needed = deaths.as_ref().map_or(action.youngest, |it| it.oldest);
        self.load(state).filter(|processes| *processes > needed)?;
        canonicaliser.canonicalise(action, &mut self.state, &mut self.sorter);
        if let Some(deaths) = deaths {
            deaths.remove(map, bytemuck::cast_slice_mut(&mut self.state.words));
        }
        Some((trimmed(&self.state.words), &self.sorter.permutation))
    }

    /// Puts the targets of the steps from `first` on in their canonical form.
    pub(crate) fn canonicalise(&mut self, out: &mut Successors, first: usize) {
        let group = self.group;
        for (at, step) in
            out.steps.iter_mut().enumerate().skip(first).filter(|it| it.1.outcome != Outcome::Fault)
        {
            let target = step.start as usize..step.end as usize;
            let Some((state, permutation)) = self.canonical(&out.words[target.clone()]) else {
                continue;
            };
            if state.len() > target.len() {
                (step.start, step.end) =
                    (out.words.len() as u32, (out.words.len() + state.len()) as u32);
                out.words.extend_from_slice(state);
            } else {
                let (own, rest) = out.words[target].split_at_mut(state.len());
                own.copy_from_slice(state);
                rest.fill(0);
            }
            out.renames.extend(group.renames(permutation).map(|it| (at as u32, it)));
        }
    }

    /// The images of `state` that, with itself, have each member in each place of its orbit.
    pub(crate) fn rotations(&mut self, state: &[u64]) -> Vec<Vec<u64>> {
        let Group { map, action, deaths, .. } = self.group;
        let rotation = |by: usize| {
            let processes = action.load(map, state, &mut self.state)?;
            let mut permutation = self.group.identity();
            action.orbits.iter().for_each(|it| permutation[it.clone()].rotate_left(by % it.len()));
            let deaths = deaths.as_ref().filter(|it| processes > it.oldest);
            deaths.inspect(|it| it.restore(map, bytemuck::cast_slice_mut(&mut self.state.words)));
            action.permute(&mut self.state, &permutation);
            deaths.inspect(|it| it.remove(map, bytemuck::cast_slice_mut(&mut self.state.words)));
            Some(trimmed(&self.state.words).to_vec())
        };
        (1..action.orbits.iter().map(|it| it.len()).max().unwrap_or(0))
            .map_while(rotation)
            .collect()
    }

    /// What `permutation` makes of a state, in a form that does not show which members have died.
    pub(crate) fn image(&mut self, state: &[u64], permutation: &[u8]) -> (Vec<u64>, usize) {
        let Some(processes) = self.load(state) else { return (trimmed(state).to_vec(), 0) };
        self.group.action.permute(&mut self.state, permutation);
        let shown = self.group.deaths.as_ref().map_or(processes, |it| processes.min(it.oldest + 1));
        (self.state.words.clone(), shown)
    }

    /// The process of a late state that the canonical form would remove first, if there is one.
    pub(crate) fn due_to_die(&mut self, state: &[u64]) -> Option<ProcessId> {
        let youngest = self.load(state)?.checked_sub(1)?;
        let bytes = bytemuck::cast_slice(&self.state.words);
        self.group
            .deaths
            .as_ref()?
            .is_due(&self.group.map, bytes, youngest)
            .then_some(ProcessId(youngest as u8))
    }
}
