//! The proof that swapping two members is a symmetry. Swaps with one member generate all the
//! permutations of its orbit.

use foldhash::HashMap;

use super::action::{GroupAction, Workspace};
use super::automorphism::{Automorphism, BlockGraph};
use super::map::StateMap;
use super::members::{DomainId, Identity, Member, Members};
use super::sorts::{Domain, Sort};
use super::subject::{Cause, Subject};
use super::terms::{Key, Keys, UNCHANGED};
use super::typing::Typing;
use crate::base::Place;
use crate::models::promela::layout::Placement;
use crate::models::promela::program::{LocationId, ProctypeId};

/// The most terms and bytes of states that all tests together may look at.
const MOST_WORK: usize = 10_000_000;

/// For each proctype, what a swap does to its text.
pub(super) type Swap = Vec<Automorphism>;

pub(super) struct Prover<'p> {
    subject: &'p Subject<'p>,
    typing: &'p Typing<'p>,
    members: &'p Members,
    map: &'p StateMap,
    domains: &'p [Domain],
    keys: Keys,
    /// By proctype, once they are needed.
    graphs: Vec<BlockGraph<'p>>,
}

/// Each identity of two members, with that of the other in the same role.
fn exchange(a: &Member, b: &Member) -> HashMap<Identity, i64> {
    a.identities.iter().zip(&b.identities).flat_map(|(a, b)| [(*a, b.1), (*b, a.1)]).collect()
}

impl<'p> Prover<'p> {
    pub(super) fn new(
        subject: &'p Subject<'p>,
        typing: &'p Typing<'p>,
        members: &'p Members,
        map: &'p StateMap,
        domains: &'p [Domain],
    ) -> Self {
        Self { subject, typing, members, map, domains, keys: Keys::default(), graphs: Vec::new() }
    }

    fn renaming(&self, a: &Member, b: &Member) -> impl Fn(Sort, i64) -> i64 + use<'p> {
        let (exchange, sorts, domains) =
            (exchange(a, b), &self.typing.sorts, &self.members.domains);
        move |sort, value| {
            let Sort { id, shift } = sorts.resolved(sort);
            let image =
                domains.get(&id).and_then(|it| exchange.get(&(DomainId(*it), value - shift)));
            image.map_or(value, |it| it + shift)
        }
    }

    /// Whether the text or a probe has a literal that the swap would change.
    fn is_named(&self, a: &Member, b: &Member) -> bool {
        a.identities
            .iter()
            .chain(&b.identities)
            .any(|(domain, value)| self.domains[domain.0].literals.contains(value))
    }

    fn place(&self, member: &Member) -> &'p Place {
        &self.subject.program.proctypes[member.kind[0].0].place
    }

    /// For two members of one kind. It takes no account of the probes.
    pub(super) fn swap(&mut self, a: &Member, b: &Member) -> Result<Swap, Cause> {
        for (own, other) in a.identities.iter().zip(&b.identities) {
            self.domains[own.0.0].allows_swap(own.1, other.1)?;
        }
        self.keys.work += self.map.bytes + self.domains.len();
        if self.keys.work > MOST_WORK {
            return Err(Cause::at(self.place(a), "the model is too large to tell"));
        }
        self.keeps_queues(a, b)?;
        self.keeps_state(a, b, self.subject.start.sample())?;
        if !self.is_named(a, b) {
            return Ok(Swap::new());
        }
        let (subject, bodies, renaming) = (self.subject, &self.typing.bodies, self.renaming(a, b));
        if self.graphs.is_empty() {
            self.graphs = subject
                .proctypes()
                .map(|id| BlockGraph::new(subject, id, &bodies[id.0], &mut self.keys))
                .collect();
        }
        let mut swap = Swap::new();
        for id in subject.proctypes() {
            let (proctype, keys) = (&subject.program.proctypes[id], &mut self.keys);
            if bodies[id.0]
                .provided
                .as_ref()
                .is_some_and(|it| keys.of(it, &renaming) != keys.of(it, UNCHANGED))
            {
                return Err(Cause::at(&proctype.place, "its `provided` clause names one of them"));
            }
            let found = swap.push_mut(self.graphs[id.0].automorphism(keys, &renaming)?);
            // Which of these statements are reached might depend on who was started first.
            if let Some((moved, _)) = found.transitions.first().filter(|_| !subject.start.is_exact)
            {
                let why = "this names one of them, and they are not all started in one step before anything else";
                return Err(Cause::at(&proctype.graph.transitions[*moved].place, why));
            }
            let differing =
                found.locations.iter().filter(|(at, image)| !self.are_alike(id, **at, **image));
            if let Some(at) = differing.map(|it| *it.0).min() {
                return Err(Cause::at(
                    &proctype.graph.locations[at].place,
                    "this treats one of them differently from the others",
                ));
            }
        }
        Ok(swap)
    }

    /// Whether a frame has the same live variables, of the same sorts, at two locations.
    fn are_alike(&self, id: ProctypeId, a: LocationId, b: LocationId) -> bool {
        let references = |at| &self.map.locals[self.subject.layout.pc_of(id, at) as usize];
        let liveness = &self.subject.liveness[id.0];
        references(a) == references(b)
            && (references(a).is_none() || liveness.live_at(a).eq(liveness.live_at(b)))
    }

    /// A global queue whose id is renamed must change places with one like it.
    fn keeps_queues(&self, a: &Member, b: &Member) -> Result<(), Cause> {
        let (exchange, program) = (exchange(a, b), self.subject.program);
        for ((id, queue), declared) in (1..).zip(&self.map.queues).zip(&program.globals.queues) {
            let Some(ids) = queue.ids else { continue };
            let Some(image) = exchange.get(&(ids.domain, id - ids.shift)) else { continue };
            let other = self.map.queues.get((image + ids.shift - 1) as usize);
            if other.is_none_or(|it| (it.ids, it.kind, it.owner) != (queue.ids, queue.kind, None)) {
                let place = &program.variables[declared.lvalue.variable].place;
                return Err(Cause::at(place, "the others have no channel like this"));
            }
        }
        Ok(())
    }

    fn keeps_state(&self, a: &Member, b: &Member, state: &[u64]) -> Result<(), Cause> {
        let action = GroupAction::new(self.map, self.domains, vec![vec![a.clone(), b.clone()]]);
        let (mut image, cause) =
            (Workspace::default(), |place| Cause::at(place, "at the start this tells them apart"));
        action.load(self.map, state, &mut image).ok_or_else(|| cause(self.place(a)))?;
        action.permute(&mut image, &[1, 0]);
        let [before, after] = [state, &image.words].map(bytemuck::cast_slice::<_, u8>);
        let Some(offset) = before.iter().zip(after).position(|(a, b)| a != b) else {
            return Ok(());
        };
        let Subject { program, layout, start, .. } = self.subject;
        let process = start.processes.iter().rfind(|it| it.frame <= offset);
        let offset = (offset - process.map_or(0, |it| it.frame)) as u32;
        let variables = program.storage(process.map(|it| it.proctype)).variables.iter();
        let mut places =
            variables.filter_map(|it| match (layout.placements[it.0], &program.variables[*it]) {
                (Placement::Stored(first), variable) => (first..first + variable.kind.size())
                    .contains(&offset)
                    .then_some(&variable.place),
                _ => None,
            });
        Err(cause(places.next().unwrap_or(self.place(a))))
    }

    /// Whether the swap also keeps the globals of each state before the sample.
    pub(super) fn keeps_start(&self, a: &Member, b: &Member) -> bool {
        let (start, globals) = (self.subject.start, self.subject.layout.globals.size as usize);
        start.states.iter().all(|early| {
            let mut state = start.sample().to_vec();
            bytemuck::cast_slice_mut::<_, u8>(&mut state)[..globals]
                .copy_from_slice(&bytemuck::cast_slice(early)[..globals]);
            self.keeps_state(a, b, &state).is_ok()
        })
    }

    /// The key of each probe, as it is or after a swap.
    pub(super) fn probe_keys(&mut self, swapped: Option<(&Member, &Member)>) -> Vec<Key> {
        let renaming = swapped.map(|(a, b)| self.renaming(a, b));
        let renaming = |sort, value| renaming.as_ref().map_or(value, |it| it(sort, value));
        self.typing.probes.iter().map(|it| self.keys.of(it, &renaming)).collect()
    }

    pub(super) fn keeps_probes(&mut self, a: &Member, b: &Member) -> Result<(), Cause> {
        if !self.is_named(a, b) {
            return Ok(());
        }
        let (own, swapped) = (self.probe_keys(None), self.probe_keys(Some((a, b))));
        let changed = own.iter().zip(&swapped).position(|(a, b)| a != b);
        changed.map_or(Ok(()), |at| {
            Err(Cause::at(&self.subject.probe_places[at], "this names one of them"))
        })
    }
}
