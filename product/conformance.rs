//! Following a log through a model: the states that a run can be in after each row.
//!
//! A *view* is what the log's columns show of a state. Between two rows come any number of *silent*
//! steps, and then one step to a state whose view fits the row.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use hashbrown::{HashMap, HashSet};

use super::budget::{Budget, Reservation, Stop};
use super::model::{BoundModel, JsonValue, Statement, Stepper};
use super::options::Strategy;
use super::runs::executed::{StatementList, Statements};
use super::space::graph::{Graph, Keep};
use super::space::store::StateId;
use crate::base::Result;

/// The known fronts and moves are forgotten once they take this much.
const CACHE_BYTES: usize = 64 << 20;
/// Roughly what the allocator and an index add to an item, and what a value of a view takes.
const OVERHEAD: usize = 64;

/// A value for each column.
pub(crate) type View = Vec<JsonValue>;

/// How the columns of a log relate to a model.
pub(crate) trait Columns {
    fn view(&self, stepper: &mut dyn Stepper, state: &[u64]) -> Result<View>;

    fn fits(&self, row: &View, view: &View) -> bool;

    /// Whether a step needs no row. `from` is `None` for the choice of an initial state.
    fn is_silent(&self, from: Option<&View>, to: &View) -> bool;

    /// Whether a row may show a state again, with no step.
    fn may_repeat(&self) -> bool;
}

/// The statements on all the runs that have come to a state, and those on some.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Exercise {
    pub always: FixedBitSet,
    pub sometimes: FixedBitSet,
}

/// The states that the latest row can stand for, in ascending order.
type Front = Vec<(u32, Exercise)>;

pub(crate) struct Tracker<'m> {
    graph: Graph<'m>,
    columns: &'m dyn Columns,
    statements: Statements,
    views: Vec<View>,
    view_numbers: HashMap<View, usize>,
    /// For each state that has been met, the number of its view.
    view_of: HashMap<u32, usize>,
    /// Likewise its steps: the target, the statements, and whether it is silent.
    steps: HashMap<u32, Vec<(u32, StatementList, bool)>>,
    fronts: Vec<Front>,
    front_numbers: HashMap<Front, usize>,
    /// For each front, where each row has led from it.
    moves: Vec<HashMap<View, usize>>,
    current: usize,
    cached_bytes: usize,
    graph_bytes: usize,
    reservation: Reservation<'m>,
}

impl Exercise {
    fn after(&self, statements: impl Iterator<Item = usize>) -> Self {
        let mut after = self.clone();
        for statement in statements {
            after.always.grow_and_insert(statement);
            after.sometimes.grow_and_insert(statement);
        }
        after
    }

    /// Adds the runs of `other`, and says whether that is news.
    fn join(&mut self, other: &Self) -> bool {
        let is_news =
            !self.always.is_subset(&other.always) || !other.sometimes.is_subset(&self.sometimes);
        self.always.intersect_with(&other.always);
        self.sometimes.union_with(&other.sometimes);
        is_news
    }
}

/// Enters runs that come to `state`, and says whether they are news.
fn arrive(states: &mut HashMap<u32, Exercise>, state: u32, exercise: Exercise) -> bool {
    match states.get_mut(&state) {
        Some(known) => known.join(&exercise),
        None => states.insert(state, exercise).is_none(),
    }
}

impl<'m> Tracker<'m> {
    /// The model must be unreduced.
    pub(crate) fn new(
        model: &'m dyn BoundModel,
        probes: usize,
        columns: &'m dyn Columns,
        budget: &'m Budget,
    ) -> Result<Self, Stop> {
        let (views, view_numbers, view_of, steps, fronts, front_numbers, moves) =
            Default::default();
        let mut tracker = Self {
            graph: Graph::new(model, probes, Keep::Edges, Strategy::default(), budget)?,
            columns,
            statements: Statements::new(model),
            views,
            view_numbers,
            view_of,
            steps,
            fronts,
            front_numbers,
            moves,
            current: 0,
            cached_bytes: 0,
            graph_bytes: 0,
            reservation: budget.reservation(),
        };
        tracker.number(vec![(StateId::NONE.0, Exercise::default())]);
        Ok(tracker)
    }

    /// Reads a row. If no run fits it, it stays where it was and gives the views that could have come.
    pub(crate) fn advance(&mut self, row: &View) -> Result<Result<(), Vec<View>>, Stop> {
        self.reservation.tick(|| self.cached_bytes + self.graph_bytes)?;
        if let Some(&next) = self.moves[self.current].get(row) {
            self.current = next;
            return Ok(Ok(()));
        }
        let (mut next, mut fitting) = (HashMap::new(), HashMap::new());
        let (before, mut others) = (self.after_silent_steps()?, Vec::new());
        let mut fits = |view: usize, is_step: bool| {
            let fits =
                *fitting.entry(view).or_insert_with(|| self.columns.fits(row, &self.views[view]));
            others.extend((!fits && is_step).then_some(view));
            fits
        };
        for (state, exercise) in &before {
            if self
                .view_of
                .get(state)
                .is_some_and(|&view| self.columns.may_repeat() && fits(view, false))
            {
                arrive(&mut next, *state, exercise.clone());
            }
            for &(target, statements, is_silent) in &self.steps[state] {
                if fits(self.view_of[&target], !is_silent) {
                    arrive(&mut next, target, exercise.after(self.statements.of(statements)));
                }
            }
        }
        if next.is_empty() {
            others.sort_unstable();
            others.dedup();
            return Ok(Err(others.into_iter().map(|it| self.views[it].clone()).collect()));
        }
        let mut next = Front::from_iter(next);
        next.sort_unstable_by_key(|it| it.0);
        if self.cached_bytes > CACHE_BYTES {
            (self.fronts, self.front_numbers, self.moves, self.cached_bytes) = Default::default();
            self.current = self.number(next);
        } else {
            let number = self.number(next);
            self.moves[std::mem::replace(&mut self.current, number)].insert(row.clone(), number);
            self.cached_bytes += OVERHEAD * (1 + row.len());
        }
        Ok(Ok(()))
    }

    /// The model's statements, and which of them the runs that fit the rows so far execute.
    pub(crate) fn exercise(&self) -> (&[Statement], Exercise) {
        let front = &self.fronts[self.current];
        let mut whole = front[0].1.clone();
        front.iter().for_each(|(_, own)| _ = whole.join(own));
        (&self.statements.all, whole)
    }

    /// All the states that silent steps lead to from the front.
    fn after_silent_steps(&mut self) -> Result<HashMap<u32, Exercise>, Stop> {
        let mut states = HashMap::from_iter(self.fronts[self.current].iter().cloned());
        let mut waiting = VecDeque::from_iter(self.fronts[self.current].iter().map(|it| it.0));
        let mut is_waiting = HashSet::<u32>::from_iter(waiting.iter().copied());
        while let Some(state) = waiting.pop_front() {
            self.reservation
                .tick(|| self.cached_bytes + self.graph_bytes + 4 * OVERHEAD * states.len())?;
            is_waiting.remove(&state);
            self.expand(StateId(state))?;
            for &(target, statements, _) in self.steps[&state].iter().filter(|it| it.2) {
                let exercise = states[&state].after(self.statements.of(statements));
                if arrive(&mut states, target, exercise) && is_waiting.insert(target) {
                    waiting.push_back(target);
                }
            }
        }
        Ok(states)
    }

    fn expand(&mut self, id: StateId) -> Result<(), Stop> {
        if self.steps.contains_key(&id.0) {
            return Ok(());
        }
        let (targets, state) =
            (self.graph.targets(id)?, (id != StateId::NONE).then(|| self.graph.state(id)));
        let lists =
            self.statements.of_steps(self.graph.stepper(), state.as_deref(), targets.len())?;
        let mut steps = Vec::new();
        for (target, statements) in
            targets.into_iter().zip(lists).filter(|it| it.0 != StateId::NONE)
        {
            let view = self.view(target)?;
            let own = self.view_of.get(&id.0).map(|&it| &self.views[it]);
            steps.push((target.0, statements, self.columns.is_silent(own, &self.views[view])));
        }
        self.graph_bytes += 2 * OVERHEAD + size_of_val(&steps[..]);
        self.steps.insert(id.0, steps);
        Ok(())
    }

    fn view(&mut self, id: StateId) -> Result<usize> {
        if let Some(&known) = self.view_of.get(&id.0) {
            return Ok(known);
        }
        let state = self.graph.state(id);
        let view = self.columns.view(self.graph.stepper(), &state)?;
        let number = *self.view_numbers.entry(view).or_insert_with_key(|view| {
            self.graph_bytes += 2 * OVERHEAD * (1 + view.len());
            self.views.push(view.clone());
            self.views.len() - 1
        });
        self.view_of.insert(id.0, number);
        Ok(number)
    }

    fn number(&mut self, front: Front) -> usize {
        *self.front_numbers.entry(front).or_insert_with_key(|front| {
            self.cached_bytes += 4 * OVERHEAD * (1 + front.len());
            self.fronts.push(front.clone());
            self.moves.push(HashMap::new());
            self.fronts.len() - 1
        })
    }
}
