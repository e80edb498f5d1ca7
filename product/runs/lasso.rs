//! From a search's evidence to a short run: the shortest prefix within the explored part of the
//! product, then a short loop.
//!
//! Two breadth-first searches, one from the start and one from where it meets the evidence, each
//! pick the nearest `Tuning::lasso_nodes` nodes. Those and the evidence are written out as an
//! explicit automaton, whose lasso is the run. If its loop is long, shorter ones are sought that
//! start further on.

use std::cell::Cell;

use hashbrown::HashSet;

use super::fair_loop::fair_loop;
use super::region::{Region, RegionEdge};
use crate::automata::emptiness::{LassoEdges, Lassos};
use crate::product::budget::{Budget, Stop};
use crate::product::model::Choice;
use crate::product::model::path::{End, Path, STUTTER};
use crate::product::query::Query;
use crate::product::search::node_map::NodeMap;
use crate::product::search::product::{Access, Evidence, Halt, Node, Product};
use crate::product::space::graph::Graph;
use crate::product::space::store::StateId;
use crate::product::tuning::Tuning;

/// How many nodes the search for the nearest piece of evidence may visit.
const MOST_VISITS: usize = 4_000_000;

/// The edges that the search for a loop of at most some length may look at.
const LOOP_WORK: usize = 300_000;

/// How much a run is worth shortening.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::product) enum Purpose {
    /// It will only be tested.
    Confirming,
    Showing,
}

/// A run that answers `query`. With no evidence, only the states near the start are tried.
pub(in crate::product) fn shortest(
    graph: &mut Graph,
    query: &Query,
    evidence: &Evidence,
    purpose: Purpose,
    tuning: &Tuning,
    budget: &Budget,
) -> Result<Option<Path>, Stop> {
    let nearest = tuning.lasso_nodes;
    loop {
        let met = graph.annotations().participants.count();
        let (nodes, way) =
            surroundings(&mut Product::growing(graph, query), evidence, nearest, budget)?;
        let path = through(
            &mut Product::growing(graph, query),
            [&nodes, &way, &evidence.core],
            nearest,
            purpose,
        )?;
        // If a new participant has turned up, fairness needs a mark for it: search again.
        if graph.annotations().participants.count() == met {
            return Ok(path);
        }
    }
}

/// A run within `nodes`, or else one that comes to them along `way`. That is listed backwards, and
/// its first `nearest` nodes are among `nodes`. So is the `core` of the evidence.
fn through(
    product: &mut Product,
    [nodes, way, core]: [&[Node]; 3],
    nearest: usize,
    purpose: Purpose,
) -> Result<Option<Path>, Stop> {
    let initial = product.initial();
    let near = Region::of(product, &initial, nodes, core)?.path(&[], purpose);
    if near.is_some() || way.len() <= nearest {
        return Ok(near);
    }
    // A region takes ten times the memory of a list of steps, so a long way is not written out.
    let (mut lead, mut edges) = (Vec::new(), initial);
    for &node in way[nearest - 1..].iter().rev() {
        let Some(&(choice, _)) = edges.iter().find(|(_, target)| *target == node) else {
            return Ok(None);
        };
        if node == way[nearest - 1] {
            return Ok(Region::of(product, &[(choice, node)], nodes, core)?.path(&lead, purpose));
        }
        lead.push((choice, node.state));
        edges.clear();
        if let Err(Halt::Stop(stop)) = product.edges(node, |to, by, _| edges.push((by, to))) {
            return Err(stop);
        }
    }
    Ok(None)
}

/// The nodes in which a run is sought, and the way back from the evidence to the start.
fn surroundings(
    product: &mut Product,
    evidence: &Evidence,
    nearest: usize,
    budget: &Budget,
) -> Result<(Vec<Node>, Vec<Node>), Stop> {
    let core: HashSet<_> = evidence.core.iter().copied().collect();
    let initial: Vec<_> = product.initial().into_iter().map(|(_, node)| node).collect();
    let visits = if evidence.stem.is_empty() { nearest } else { MOST_VISITS };
    let (mut nodes, way) = breadth_first(product, &initial, &core, visits, nearest, budget)?;
    match way.first() {
        Some(entry) if core.contains(entry) => {
            nodes.extend(breadth_first(product, &[*entry], &core, nearest, nearest, budget)?.0);
        }
        // A final node: the way to it is the run.
        Some(_) => return Ok((way.iter().take(nearest).copied().collect(), way)),
        // The evidence is too far away, so the way that its search took must do.
        None => nodes.extend(&evidence.stem),
    }
    nodes.extend(way.iter().take(nearest).chain(&evidence.core));
    Ok((nodes, way))
}

/// Visits up to `visits` nodes from `starts`. Returns the `nearest` first ones, and the way back
/// from a final node or from the first node of `core`, if it met one. A limit only ends it sooner.
fn breadth_first(
    product: &mut Product,
    starts: &[Node],
    core: &HashSet<Node>,
    visits: usize,
    nearest: usize,
    budget: &Budget,
) -> Result<(Vec<Node>, Vec<Node>), Stop> {
    if let Access::Growing { expansions, .. } = &mut product.access {
        *expansions = nearest;
    }
    let mut queue: Vec<(Node, Option<u32>)> = starts.iter().map(|&node| (node, None)).collect();
    let (mut seen, mut reservation) = (NodeMap::default(), budget.reservation());
    starts.iter().for_each(|&node| seen.set(node, true));
    let (mut hit, mut done) = (None, 0);
    while let Some(&(node, _)) = queue.get(done)
        && done < if hit.is_some() { nearest } else { visits }
        && reservation.tick(|| size_of_val(&*queue) + seen.bytes()).is_ok()
    {
        let position = Some(done as u32);
        let outcome = product.edges(node, |target, _, _| {
            if !seen.get(target) {
                seen.set(target, true);
                queue.push((target, position));
            }
        });
        match outcome {
            Ok(()) => hit = hit.or(position.filter(|_| core.contains(&node))),
            Err(Halt::Found(_)) => {
                hit = position;
                break;
            }
            Err(Halt::Stop(Stop::Error(error))) => return Err(error.into()),
            Err(Halt::GaveUp | Halt::Stop(Stop::Limit(_))) => break,
        }
        done += 1;
    }
    let way = std::iter::successors(hit, |&at| queue[at as usize].1);
    let first = queue[..done.min(nearest)].iter().map(|(node, _)| *node);
    Ok((first.collect(), way.map(|at| queue[at as usize].0).collect()))
}

impl Region {
    /// `lead` has the steps that come before the region.
    fn path(&self, lead: &[(Choice, StateId)], purpose: Purpose) -> Option<Path> {
        let pairs = self.acceptance.streett_pairs();
        let lassos = Lassos::new(&self.rows, self.acceptance.goals, &pairs);
        let path = |LassoEdges { stem, cycle }: LassoEdges<RegionEdge>| {
            let loops_from = (!cycle.is_empty()).then(|| lead.len() + stem.len() - 1);
            let steps = stem.iter().chain(&cycle).map(|edge| (edge.choice, edge.state));
            let steps: Vec<_> = lead.iter().copied().chain(steps).collect();
            match loops_from
                .filter(|_| self.renamed.is_some() && !steps.iter().any(|it| it.0 == STUTTER))
            {
                // Only a whole turn, from where it starts, is known to be fair to every process.
                Some(from) => Path {
                    choices: steps.iter().map(|it| it.0).collect(),
                    end: End::Loops { from },
                },
                None => tightened(steps, loops_from),
            }
        };
        if let Some(renamed) = &self.renamed {
            let stem =
                lassos.stem_to(|it| self.finals.contains(&it) || renamed.core.contains(&it))?;
            let entry = stem.last()?.target;
            let is_final = self.finals.contains(&entry);
            let cycle = if is_final { Vec::new() } else { fair_loop(self, renamed, entry)? };
            return Some(path(LassoEdges { stem, cycle }));
        }
        let nearest = lassos.nearest(|node| self.finals.contains(&node))?;
        let (mut longest, mut best) = (nearest.cycle.len(), path(nearest));
        // A search for a very short loop is quick, and so can try the most nodes.
        let mut most = 1;
        while purpose == Purpose::Showing && most < longest {
            let work = Cell::new(LOOP_WORK);
            most = (2 * most).min(longest - 1);
            let mut entries = (1..self.rows.len()).filter(|&node| lassos.is_on_cycle(node));
            while let Some(entry) = entries.next().filter(|_| work.get() > 0) {
                let Some(mut cycle) = lassos.cycle_through(entry, most, &work) else { continue };
                let position = |node| cycle.iter().position(|edge| edge.target == node);
                let stem = lassos.stem_to(|node| position(node).is_some())?;
                let start = position(stem.last()?.target)? + 1;
                cycle.rotate_left(start);
                (longest, most) = (cycle.len(), cycle.len() - 1);
                let shorter = path(LassoEdges { stem, cycle });
                best = std::cmp::min_by_key(best, shorter, Path::weight);
            }
            if most + 1 >= longest {
                break;
            }
        }
        Some(best)
    }
}

/// The same run of the model, in the fewest steps. A lasso of the product can be longer, since the
/// observer may need several turns of the model's loop, or enter its own loop later.
fn tightened(mut steps: Vec<(Choice, StateId)>, loops_from: Option<usize>) -> Path {
    let stop = steps.iter().position(|(choice, _)| *choice == STUTTER);
    let end = match (stop, loops_from) {
        (Some(stop), _) => {
            steps.truncate(stop);
            End::Stops
        }
        (None, None) => End::Open,
        (None, Some(mut from)) => {
            let cycle = &steps[from + 1..];
            let repeats = |&period: &usize| {
                cycle.len().is_multiple_of(period)
                    && cycle[period..] == cycle[..cycle.len() - period]
            };
            let period = (1..cycle.len()).find(repeats).unwrap_or(cycle.len());
            // Start the loop earlier while the prefix ends with the loop's last step.
            while from > 0
                && steps[from] == steps[from + period]
                && steps[from - 1].1 == steps[from + period - 1].1
            {
                from -= 1;
            }
            steps.truncate(from + period + 1);
            End::Loops { from }
        }
    };
    Path { choices: steps.into_iter().map(|(choice, _)| choice).collect(), end }
}
