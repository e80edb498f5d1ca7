//! From the swaps that are symmetries to the group that they generate.

use std::collections::BTreeMap;

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::loops::LoopKind;
use super::members::{DomainId, Member, Members};
use super::subject::{Cause, Subject};
use super::swaps::Swap;
use super::typing::{Holder, Typing};
use crate::models::promela::program::{LocationId, ProctypeId};

/// Members that can all be swapped.
pub(super) struct Interchangeable {
    pub members: Vec<Member>,
    /// That of the first member with each of the others.
    swaps: Vec<Swap>,
}

/// The statements, by number, of a loop that may be left early. Which of its `body` a step executes depends on
/// the order of the members.
pub(super) struct SearchLoop {
    pub guard: usize,
    pub body: Vec<usize>,
}

/// For each proctype, the first reason that was met why two of its processes cannot be swapped.
#[derive(Default)]
pub(super) struct Causes(pub BTreeMap<ProctypeId, Cause>);

impl Causes {
    pub(super) fn add(&mut self, member: &Member, cause: &Cause) {
        member.kind.iter().for_each(|it| _ = self.0.entry(it.0).or_insert_with(|| cause.clone()));
    }
}

/// The orbits that have more than one member. If two swaps with one member are symmetries, so is that of
/// the other two, so each member is tried against the first of each orbit only.
pub(super) fn partition(
    members: &Members,
    causes: &mut Causes,
    mut swap: impl FnMut(&Member, &Member) -> Result<Swap, Cause>,
) -> Vec<Interchangeable> {
    let mut orbits = Vec::<Interchangeable>::new();
    'members: for member in &members.all {
        if let Some(cause) = &member.obstacle {
            causes.add(member, cause);
            continue;
        }
        for orbit in orbits.iter_mut().rev().filter(|it| it.members[0].kind == member.kind) {
            match swap(&orbit.members[0], member) {
                Ok(found) => {
                    orbit.members.push(member.clone());
                    orbit.swaps.push(found);
                    continue 'members;
                }
                Err(cause) => causes.add(member, &cause),
            }
        }
        orbits.push(Interchangeable { members: vec![member.clone()], swaps: Vec::new() });
    }
    orbits.retain(|it| it.members.len() > 1);
    orbits
}

impl Interchangeable {
    /// Gives each member, as further identities in the domain `pcs`, the locations that are about it, as
    /// after the guard of an option that names it. `taken` has those of other orbits.
    pub(super) fn add_locations(
        &mut self,
        subject: &Subject,
        typing: &Typing,
        pcs: DomainId,
        taken: &mut Vec<u32>,
    ) -> Result<(), Cause> {
        for id in subject.proctypes() {
            let is_shown = |at: &LocationId| typing.bodies[id.0].step_starts.contains(at.0);
            let moved = |swap: &Swap| {
                let all = swap.get(id.0).into_iter().flat_map(|it| &it.locations);
                all.filter(|it| is_shown(it.0))
                    .map(|(at, image)| (*at, *image))
                    .collect::<BTreeMap<_, _>>()
            };
            let moves: Vec<_> = self.swaps.iter().map(moved).collect();
            // Every swap moves those of the first member. With only one, either of a pair will do.
            let is_first = |&(at, image): &(&LocationId, &LocationId)| match moves.len() {
                1 => at < image,
                _ => moves.iter().all(|it| it.contains_key(at)),
            };
            let firsts: Vec<_> = moves[0].iter().filter(is_first).map(|it| *it.0).collect();
            let refused = |at: LocationId| {
                Cause::at(
                    &subject.program.proctypes[id].graph.locations[at].place,
                    "a process that stops here is busy with several of them",
                )
            };
            for own in &moves {
                let is_plain = |&(at, image): &(&LocationId, &LocationId)| {
                    own.get(image) == Some(at) && firsts.contains(at) != firsts.contains(image)
                };
                own.iter().find(|it| !is_plain(it)).map_or(Ok(()), |it| Err(refused(*it.0)))?;
            }
            for first in firsts {
                let family = std::iter::once(first).chain(moves.iter().map(|it| it[&first]));
                for (member, at) in self.members.iter_mut().zip(family) {
                    let pc = subject.layout.pc_of(id, at);
                    if taken.contains(&pc) || member.identities.len() == usize::from(u16::MAX) {
                        return Err(refused(at));
                    }
                    member.identities.push((pcs, (*taken.push_mut(pc)).into()));
                }
            }
        }
        Ok(())
    }
}

/// The sets of statements of which a stored run may reach one where a real run reaches another.
pub(super) fn reached_together(subject: &Subject, orbits: &[Interchangeable]) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::new(subject.layout.statements);
    for swap in orbits.iter().flat_map(|it| &it.swaps) {
        for (own, frame) in swap.iter().zip(&subject.layout.frames) {
            let first = frame.first_statement;
            own.transitions.iter().for_each(|(a, b)| _ = sets.union(first + a.0, first + b.0));
        }
    }
    let mut all = HashMap::<_, Vec<_>>::default();
    sets.into_labeling()
        .into_iter()
        .enumerate()
        .for_each(|(statement, set)| all.entry(set).or_default().push(statement));
    all.into_values().filter(|it| it.len() > 1).collect()
}

/// The loops that look for a member of one of the `orbits`.
pub(super) fn search_loops(
    subject: &Subject,
    typing: &Typing,
    members: &Members,
    orbits: &[Interchangeable],
) -> Vec<SearchLoop> {
    let mut all = Vec::new();
    for (id, body) in subject.proctypes().zip(&typing.bodies) {
        let (graph, first) =
            (&subject.program.proctypes[id].graph, subject.layout.frames[id.0].first_statement);
        for search in body.loops.iter().filter(|it| it.kind == LoopKind::Search) {
            let counter = typing.resolved(Holder::Local(search.counter.variable, id, search.head));
            let domain = counter.and_then(|it| members.domains.get(&it.id)).copied().map(DomainId);
            if orbits.iter().flat_map(|it| &it.members[0].identities).any(|it| Some(it.0) == domain)
            {
                let steps = search.body.ones().flat_map(|at| graph.locations[at].transitions());
                let body = steps.map(|it| first + it.0).collect();
                all.push(SearchLoop { guard: first + search.guard.0, body });
            }
        }
    }
    all
}
