//! Whether a proctype's text is the same after a renaming, up to the order of its options and of
//! assignments that commute. If so, the renaming maps its control graph onto itself.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::subject::{Cause, Subject};
use super::terms::{Key, Keys, Renaming, Symbol, UNCHANGED};
use super::typing::Body;
use crate::models::promela::program::{
    Action, Builtin, ControlGraph, Expr, LocationId, Lvalue, ProctypeId, TransitionId, VariableId,
};

/// How many edges ahead the search looks to tell options apart that begin alike.
const LOOKAHEAD: usize = 12;

/// What a renaming moves, each with its image.
#[derive(Default)]
pub(super) struct Automorphism {
    pub locations: HashMap<LocationId, LocationId>,
    pub transitions: Vec<(TransitionId, TransitionId)>,
}

/// The late part of a control graph, with one edge for each block of assignments that commute.
pub(super) struct BlockGraph<'a> {
    graph: &'a ControlGraph,
    body: &'a Body,
    roots: Vec<LocationId>,
    /// By location.
    edges: Vec<Vec<Edge>>,
    /// For each location, a number for all that a check can tell of it.
    marks: Vec<usize>,
    unchanged: Colouring,
}

struct Edge {
    tier: usize,
    /// Their positions among the edges of its location.
    blockers: Range<usize>,
    transitions: Vec<TransitionId>,
    target: LocationId,
}

/// By location: the key of each edge, and a hash of what lies ahead. Hashes only guide the search.
#[derive(Default)]
struct Colouring {
    keys: Vec<Vec<Key>>,
    ahead: Vec<u64>,
}

/// The scalars that a block has written, and the variables that it has read and written.
#[derive(Default)]
struct Footprint<'a> {
    scalars: HashSet<&'a Lvalue>,
    reads: HashSet<VariableId>,
    writes: HashSet<VariableId>,
}

impl<'a> Footprint<'a> {
    /// Adds an assignment, if it cannot fail and commutes with those so far.
    fn admits(&mut self, action: &'a Action) -> bool {
        let Action::Assign(target, value) = action else { return false };
        let is_plain = match value {
            Expr::Load(source) => source.indices.is_empty(),
            _ => matches!(value, Expr::Constant(_) | Expr::Builtin(Builtin::Pid)),
        };
        let mut reads = Vec::new();
        value.reads(&mut |it| reads.push(it));
        let commutes = target.indices.is_empty()
            && is_plain
            && !reads.iter().any(|it| self.writes.contains(it))
            && !self.reads.contains(&target.variable)
            && self.scalars.insert(target);
        self.reads.extend(reads);
        self.writes.insert(target.variable);
        commutes
    }
}

impl<'a> BlockGraph<'a> {
    pub(super) fn new(
        subject: &Subject<'a>,
        id: ProctypeId,
        body: &'a Body,
        keys: &mut Keys,
    ) -> Self {
        let graph = &subject.program.proctypes[id].graph;
        let mut labels = vec![Vec::new(); graph.locations.len()];
        subject.program.walk(&mut |expr| {
            if let Expr::At(instance, label) = expr
                && instance.proctype == id
            {
                graph.labels[label].locations.iter().for_each(|it| labels[it.0].push(label));
            }
        });
        let predecessors = graph.predecessors();
        let is_inner = |at: LocationId| {
            let location = &graph.locations[at];
            !body.step_starts.contains(at.0)
                && predecessors[at.0].len() == 1
                && location.label_kinds.0 == 0
                && labels[at.0].is_empty()
        };
        let block = |first: TransitionId| {
            let (mut block, mut footprint, mut last) =
                (vec![first], Footprint::default(), &graph.transitions[first]);
            let mut goes_on = footprint.admits(&last.action);
            while goes_on && is_inner(last.target) {
                let mut options = graph.locations[last.target].transitions();
                let (Some(next), None) = (options.next(), options.next()) else { break };
                goes_on = footprint.admits(&graph.transitions[next].action);
                if goes_on {
                    last = &graph.transitions[*block.push_mut(next)];
                }
            }
            (block, last.target)
        };
        let roots: Vec<_> = subject.start.instances(id).map(|it| it.1.location).collect();
        let (mut edges, mut pending): (Vec<Vec<Edge>>, _) =
            (graph.locations.iter().map(|_| Vec::new()).collect(), roots.clone());
        while let Some(at) = pending.pop() {
            let own = &mut edges[at.0];
            for (tier, options) in graph.locations[at]
                .tiers
                .iter()
                .enumerate()
                .take(if own.is_empty() { usize::MAX } else { 0 })
            {
                let first = own.len();
                for option in options {
                    let ((transitions, target), blockers) =
                        (block(option.transition), first + option.first_blocker..own.len());
                    own.push(Edge { tier, blockers, transitions, target });
                    pending.push(target);
                }
            }
        }
        let mut numbers = HashMap::default();
        let marks =
            graph.locations.iter().zip(labels).enumerate().map(|(at, (location, labels))| {
                let fresh = numbers.len();
                *numbers
                    .entry((
                        location.label_kinds,
                        location.region,
                        body.step_starts.contains(at),
                        labels,
                    ))
                    .or_insert(fresh)
            });
        let mut this = Self {
            graph,
            body,
            roots,
            edges,
            marks: marks.collect(),
            unchanged: Colouring::default(),
        };
        this.unchanged = this.coloured(this.keys(keys, UNCHANGED));
        this
    }

    fn keys(&self, keys: &mut Keys, renaming: Renaming) -> Vec<Vec<Key>> {
        let mut key = |Edge { transitions, .. }: &Edge| {
            let keeps_control =
                self.graph.transitions[transitions[transitions.len() - 1]].keeps_control;
            keys.of_set(
                Symbol::Block { keeps_control },
                transitions.iter().map(|it| &self.body.terms[it]),
                renaming,
            )
        };
        self.edges.iter().map(|edges| edges.iter().map(&mut key).collect()).collect()
    }

    fn coloured(&self, keys: Vec<Vec<Key>>) -> Colouring {
        let mut ahead: Vec<_> = self.marks.iter().map(|it| *it as u64).collect();
        for _ in 0..LOOKAHEAD {
            let of_edge = |(edge, key): (&Edge, &Key)| {
                FixedState::default().hash_one((key, ahead[edge.target.0]))
            };
            let of_location = |((edges, keys), mark): ((&Vec<_>, _), &usize)| {
                edges.iter().zip(keys).map(of_edge).fold(*mark as u64, u64::wrapping_add)
            };
            ahead = self.edges.iter().zip(&keys).zip(&self.marks).map(of_location).collect();
        }
        Colouring { keys, ahead }
    }

    /// The map under which the renamed text is the text. It leaves each process where it starts.
    pub(super) fn automorphism(
        &self,
        keys: &mut Keys,
        renaming: Renaming,
    ) -> Result<Automorphism, Cause> {
        let renamed = self.keys(keys, renaming);
        if renamed == self.unchanged.keys {
            return Ok(Automorphism::default());
        }
        let renamed = self.coloured(renamed);
        self.matched(&renamed).ok_or_else(|| {
            let known: HashSet<_> = self.unchanged.keys.iter().flatten().collect();
            let all = self
                .edges
                .iter()
                .flatten()
                .zip(renamed.keys.iter().flatten().zip(self.unchanged.keys.iter().flatten()));
            let changed = all
                .filter(|(_, (new, old))| new != old)
                .min_by_key(|(_, (new, _))| known.contains(new));
            let place = changed.map_or(&self.graph.locations[0].place, |it| {
                &self.graph.transitions[it.0.transitions[0]].place
            });
            Cause::at(place, "this treats one of them differently from the others")
        })
    }

    fn matched(&self, renamed: &Colouring) -> Option<Automorphism> {
        let mut images: HashMap<_, _> = self.roots.iter().map(|it| (*it, *it)).collect();
        let (mut taken, mut transitions): (HashSet<_>, _) =
            (images.keys().copied().collect(), Vec::new());
        let mut pending = Vec::from_iter(self.roots.iter().copied());
        pending.dedup();
        while let Some(at) = pending.pop() {
            let image = images[&at];
            let (edges, others) = (&self.edges[at.0], &self.edges[image.0]);
            if edges.len() != others.len() || self.marks[at.0] != self.marks[image.0] {
                return None;
            }
            let mut positions = Vec::new();
            for (own, edge) in edges.iter().enumerate() {
                let fits = |&position: &usize| {
                    let other = &others[position];
                    renamed.keys[at.0][own] == self.unchanged.keys[image.0][position]
                        && edge.tier == other.tier
                        && renamed.ahead[edge.target.0] == self.unchanged.ahead[other.target.0]
                        && images
                            .get(&edge.target)
                            .map_or(!taken.contains(&other.target), |it| *it == other.target)
                        && !positions.contains(&position)
                };
                let position = std::iter::once(own).chain(0..others.len()).find(fits)?;
                let other = &others[*positions.push_mut(position)];
                if taken.insert(other.target) {
                    images.insert(edge.target, other.target);
                    pending.push(edge.target);
                }
                transitions.extend(
                    edge.transitions.iter().copied().zip(other.transitions.iter().copied()),
                );
            }
            let keeps_blockers = |(edge, position): (&Edge, &usize)| {
                let blockers = &others[*position].blockers;
                edge.blockers.len() == blockers.len()
                    && edge.blockers.clone().all(|it| blockers.contains(&positions[it]))
            };
            if !edges.iter().zip(&positions).all(keeps_blockers) {
                return None;
            }
        }
        images.retain(|at, image| at != image);
        transitions.retain(|(id, image)| id != image);
        Some(Automorphism { locations: images, transitions })
    }
}
