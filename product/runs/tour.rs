//! A few runs that between them execute every statement that any run does.
//!
//! A run goes to the nearest statement that no run has executed yet, again and again, and then to the
//! nearest valid end state. At first it keeps to the steps that fail nothing and after which it can still
//! end. It takes others only for the statements that need them.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;

use super::executed::{StatementList, Statements};
use crate::base::{Limit, Result};
use crate::product::budget::{Budget, Stop};
use crate::product::model::path::{End, Path};
use crate::product::model::successors::Outcome;
use crate::product::model::{BoundModel, Choice, Statement};
use crate::product::space::store::StateId;
use crate::product::space::traversal::{Traversal, Visit};

pub(crate) struct Tour {
    /// Those that stop do so in a valid end state.
    pub paths: Vec<Path>,
    /// Each with whether some path executes it.
    pub statements: Vec<(Statement, bool)>,
    /// What kept some states from being explored.
    pub limit: Option<Limit>,
}

/// A state's number plus one. 0 is the start, before the initial states.
type Node = usize;

#[derive(Clone, Copy)]
struct Edge {
    /// `None` for a run-time error.
    target: Option<u32>,
    statements: StatementList,
    fails: bool,
}

struct Map {
    edges: Vec<Box<[Edge]>>,
    ends: FixedBitSet,
    statements: Statements,
}

/// A step, as the state that it leaves and its position there.
type Move = (Node, usize);

fn node(state: StateId) -> Node {
    if state == StateId::NONE { 0 } else { state.index() + 1 }
}

/// The model must merge no steps.
pub(crate) fn tour(model: &dyn BoundModel, budget: &Budget) -> Result<Tour> {
    let mut map = Map {
        edges: vec![Box::default()],
        ends: FixedBitSet::new(),
        statements: Statements::new(model),
    };
    let limit = match map.explore(model, budget) {
        Ok(()) => None,
        Err(Stop::Limit(limit)) => Some(limit),
        Err(Stop::Error(error)) => return Err(error),
    };
    let mut wanted = FixedBitSet::with_capacity(map.statements.all.len());
    map.edges.iter().flatten().for_each(|edge| wanted.extend(map.statements.of(edge.statements)));
    let (reached, mut runs) = (wanted.clone(), Vec::new());
    for may_fail in [false, true] {
        let can_end = map.can_end(may_fail);
        for must_end in [true, false] {
            let allows = |edge: &Edge| {
                (may_fail || !edge.fails)
                    && (!must_end || edge.target.is_some_and(|it| can_end[it as Node]))
            };
            while let Some(run) = map.run(&mut wanted, &allows) {
                runs.push(run);
            }
        }
    }
    let paths = map.without_needless(runs).iter().map(|run| map.path(run)).collect();
    let statements =
        map.statements.all.into_iter().enumerate().map(|(at, it)| (it, reached[at])).collect();
    Ok(Tour { paths, statements, limit })
}

impl Map {
    fn explore(&mut self, model: &dyn BoundModel, budget: &Budget) -> Result<(), Stop> {
        let (mut traversal, mut reservation, mut count) =
            (Traversal::new(model, 0, budget)?, budget.reservation(), 0);
        while let Some(Visit { id, state, steps, targets }) = traversal.next()? {
            let stepper = traversal.graph.stepper();
            let lists = self.statements.of_steps(stepper, state.as_deref(), targets.len())?;
            let nodes = targets.iter().map(|&it| node(it) + 1).fold(self.edges.len(), usize::max);
            self.edges.resize_with(nodes, Box::default);
            self.ends.grow(nodes);
            let edges =
                targets.iter().zip(lists).zip(&steps.steps).map(|((&target, statements), step)| {
                    Edge {
                        target: (target != StateId::NONE).then(|| node(target) as u32),
                        statements,
                        fails: step.outcome != Outcome::Done,
                    }
                });
            self.edges[node(id)] = edges.collect();
            if let Some(state) = state.filter(|_| targets.is_empty()) {
                self.ends.set(node(id), stepper.is_valid_end(&state)?);
            }
            count += targets.len();
            // Twice, for the searches that follow.
            reservation.tick(|| 2 * (count * size_of::<Edge>() + size_of_val(&self.edges[..])))?;
        }
        Ok(())
    }

    /// The nodes from which a valid end state can be reached.
    fn can_end(&self, may_fail: bool) -> FixedBitSet {
        let (mut found, mut waiting) = (self.ends.clone(), Vec::from_iter(self.ends.ones()));
        let mut reversed = Vec::new();
        for (from, edges) in (0..).zip(&self.edges).filter(|_| !waiting.is_empty()) {
            let allowed = edges.iter().filter(|edge| may_fail || !edge.fails);
            reversed.extend(allowed.filter_map(|edge| Some((edge.target?, from))));
        }
        reversed.sort_unstable();
        while let Some(to) = waiting.pop() {
            let into = &reversed[reversed.partition_point(|it: &(u32, u32)| (it.0 as Node) < to)..];
            let sources = into.iter().take_while(|it| it.0 as Node == to).map(|it| it.1 as Node);
            waiting.extend(sources.filter(|&from| !found.put(from)));
        }
        found
    }

    /// The fewest allowed steps from `start` of which the last is a goal.
    fn route(
        &self,
        start: Node,
        allows: &dyn Fn(&Edge) -> bool,
        is_goal: &dyn Fn(&Edge) -> bool,
    ) -> Option<Vec<Move>> {
        let (mut seen, mut arrivals) =
            (FixedBitSet::with_capacity(self.edges.len()), Vec::<(Move, Option<usize>)>::new());
        let mut waiting = VecDeque::from([(start, None)]);
        seen.insert(start);
        while let Some((from, arrival)) = waiting.pop_front() {
            for (choice, edge) in self.edges[from].iter().enumerate().filter(|it| allows(it.1)) {
                if is_goal(edge) {
                    let before = std::iter::successors(arrival, |&it: &usize| arrivals[it].1)
                        .map(|it| arrivals[it].0);
                    let mut route = Vec::from_iter([(from, choice)].into_iter().chain(before));
                    route.reverse();
                    return Some(route);
                } else if let Some(target) = edge.target.filter(|&it| !seen.put(it as Node)) {
                    waiting.push_back((target as Node, Some(arrivals.len())));
                    arrivals.push(((from, choice), arrival));
                }
            }
        }
        None
    }

    /// Where a run has come to. `None` after a run-time error.
    fn position(&self, run: &[Move]) -> Option<Node> {
        run.last().map_or(Some(0), |&(from, choice)| Some(self.edges[from][choice].target? as Node))
    }

    fn executed<'a>(&'a self, run: &'a [Move]) -> impl Iterator<Item = usize> {
        run.iter()
            .flat_map(|&(from, choice)| self.statements.of(self.edges[from][choice].statements))
    }

    /// A run that executes some of the `wanted` statements, which are then no longer.
    fn run(&self, wanted: &mut FixedBitSet, allows: &dyn Fn(&Edge) -> bool) -> Option<Vec<Move>> {
        let mut run = Vec::new();
        while let Some(at) = self.position(&run).filter(|_| !wanted.is_clear()) {
            let is_wanted = |edge: &Edge| self.statements.of(edge.statements).any(|it| wanted[it]);
            let Some(route) = self.route(at, allows, &is_wanted) else { break };
            self.executed(&route).for_each(|it| wanted.remove(it));
            run.extend(route);
        }
        run.first()?;
        if let Some(at) = self.position(&run).filter(|_| !self.ends.is_clear()) {
            let is_end = |edge: &Edge| edge.target.is_some_and(|it| self.ends[it as Node]);
            let ending = self
                .route(at, &|it| !it.fails, &is_end)
                .or_else(|| self.route(at, &|_| true, &is_end));
            self.executed(ending.as_deref().unwrap_or_default()).for_each(|it| wanted.remove(it));
            run.extend(ending.into_iter().flatten());
        }
        Some(run)
    }

    /// Leaves out a run if the others execute all that it does, unless it is the better of the two.
    fn without_needless(&self, mut runs: Vec<Vec<Move>>) -> Vec<Vec<Move>> {
        let quality = |run: &[Move]| {
            let fails = run.iter().any(|&(from, choice)| self.edges[from][choice].fails);
            (fails, self.position(run).is_some_and(|it| self.ends[it]))
        };
        let mut kept = Vec::new();
        for alike in runs.chunk_by_mut(|a, b| quality(a) == quality(b)) {
            let mut uses = vec![0; self.statements.all.len()];
            let distinct = |run: &[Move]| FixedBitSet::from_iter(self.executed(run));
            kept.iter()
                .chain(&*alike)
                .for_each(|run: &Vec<_>| distinct(run).ones().for_each(|it| uses[it] += 1));
            for run in alike {
                let own = distinct(run);
                match own.ones().all(|it| uses[it] > 1) {
                    true => own.ones().for_each(|it| uses[it] -= 1),
                    false => kept.push(std::mem::take(run)),
                }
            }
        }
        kept
    }

    fn path(&self, run: &[Move]) -> Path {
        let end =
            if self.position(run).is_some_and(|it| self.ends[it]) { End::Stops } else { End::Open };
        Path { choices: run.iter().map(|&(_, choice)| Choice(choice as u32)).collect(), end }
    }
}
