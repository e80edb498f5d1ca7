//! A search of the tableau a state at a time, as Aalta's is. It can show that there is no run.
//!
//! It extends one path in *rounds*. A round fulfils each eventuality that was open at its start, so
//! a path that comes back to the start of a round is a run. A state is *dead* if it has no step to
//! a state that is not, or if no such steps ever fulfil one of its eventualities. The few literals
//! that make it so are learnt, and the path is cut back. There is no run if the first state is dead.

mod frames;
mod reachability;
mod stepper;

use hashbrown::HashMap;

use self::stepper::Stepper;
use super::circuit::Signal;
use super::limits::{Stop, Turn};
use super::tableau::{State, Step, Tableau, is_within};
use super::unrolling::Outcome;
use super::values::{self, Lasso};
use crate::base::Limit;

/// How many of the latest states, and of the latest rounds, a new state is compared with for having
/// no more obligations. An equal state is found however far back it is.
const LOOKBEHIND: usize = 32;

/// The most literals on the path. It bounds the memory.
const MOST_LITERALS: usize = 100_000_000;

/// How often a cycle is gone round in the search for numbers that do not fit.
const TURNS_TRIED: usize = 3;

pub(super) struct Search {
    stepper: Stepper,
    path: Vec<Visit>,
    /// The positions on the path at which a round starts, by their states and in order.
    rounds: HashMap<State, usize>,
    starts: Vec<usize>,
    literals: usize,
    /// Whether the path is a lasso that no numbers fit, for no reason that could be learnt.
    is_stuck: bool,
    is_refined: bool,
}

struct Visit {
    /// The step to here. Its target is the state.
    arrival: Step,
    /// The eventualities that the round has yet to fulfil.
    open: Vec<Signal>,
}

impl Search {
    pub(super) fn new(tableau: Tableau) -> Self {
        let (path, rounds, starts, literals, is_stuck, is_refined) = Default::default();
        Self {
            stepper: Stepper::new(tableau),
            path,
            rounds,
            starts,
            literals,
            is_stuck,
            is_refined,
        }
    }

    /// The tableau that its runs are of, which has grown by what was learnt of arithmetic.
    pub(super) fn tableau(&self) -> &Tableau {
        &self.stepper.tableau
    }

    /// Goes on with the search for a run that meets `obligations`.
    pub(super) fn run(&mut self, obligations: &[Signal], turn: &mut Turn) -> Result<Outcome, Stop> {
        loop {
            let initial = self.tableau().initial(obligations);
            if let Some(dead) = self.stepper.dead.iter().find(|it| is_within(it, &initial)) {
                return Ok(Outcome::Conflict(dead.clone()));
            }
            if self.path.first().is_none_or(|it| it.arrival.target != initial) {
                self.cut(0);
                self.push(Step { target: initial, ..Step::default() });
            }
            turn.require(if self.is_stuck { u64::MAX } else { 0 })?;
            let Some(prefix) = self.extend(turn)? else { continue };
            let steps = self.path[1..].iter().map(|it| it.arrival.literals.clone()).collect();
            let lasso = Lasso { steps, prefix };
            match values::of_lasso(self.tableau(), lasso.clone(), turn)? {
                Ok(solution) => return Ok(Outcome::Run(solution)),
                Err(_) => self.refine(&lasso, turn)?,
            }
        }
    }

    /// Extends the path until its last state can stand for an earlier one, whose position is given,
    /// or until it is empty.
    fn extend(&mut self, turn: &mut Turn) -> Result<Option<usize>, Stop> {
        while let Some(Visit { arrival, open }) = self.path.last() {
            if let Some(prefix) = self.cycle_start() {
                return Ok(Some(prefix));
            }
            if self.literals > MOST_LITERALS {
                return Err(Limit::States.into());
            }
            let known = self.stepper.dead.len();
            let steps = match open.first() {
                Some(eventuality) => self.stepper.fulfil(&arrival.target, *eventuality, turn),
                None => self.stepper.any_step(&arrival.target, turn).map(Vec::from_iter),
            };
            // What was learnt counts even if the turn has ended.
            let outcome = steps.map(|steps| steps.into_iter().for_each(|step| self.push(step)));
            let learnt = &self.stepper.dead[known..];
            if !learnt.is_empty() {
                let is_dead =
                    |it: &Visit| learnt.iter().any(|dead| is_within(dead, &it.arrival.target));
                let alive = self.path.iter().take_while(|it| !is_dead(it)).count();
                let cost = (alive * learnt.len()) as u64;
                self.cut(alive);
                turn.spend(cost)?;
            }
            outcome?;
        }
        Ok(None)
    }

    fn push(&mut self, arrival: Step) {
        let before = self.path.last().into_iter().flat_map(|it| &it.open);
        let mut open: Vec<_> =
            before.filter(|it| !arrival.fulfilled.contains(it)).copied().collect();
        if open.is_empty() {
            open.extend(self.eventualities(&arrival.target));
            self.rounds.entry_ref(&arrival.target).or_insert(self.path.len());
            self.starts.push(self.path.len());
        }
        self.literals += 2 * arrival.target.len() + arrival.literals.len();
        self.path.push(Visit { arrival, open });
    }

    fn cut(&mut self, len: usize) {
        for Visit { arrival, .. } in self.path.drain(len..) {
            if self.rounds.get(&arrival.target) >= Some(&len) {
                self.rounds.remove(&arrival.target);
            }
            self.literals -= 2 * arrival.target.len() + arrival.literals.len();
        }
        self.starts.truncate(self.starts.partition_point(|start| *start < len));
        self.is_stuck = false;
    }

    fn eventualities(&self, state: &[Signal]) -> impl Iterator<Item = Signal> {
        state.iter().copied().filter(|it| self.tableau().goal(*it).is_some())
    }

    /// An earlier position whose steps can follow the last one too, and fulfil all that is open.
    fn cycle_start(&self) -> Option<usize> {
        let last = self.path.len() - 1;
        let state = &self.path[last].arrival.target;
        let covers = |at: &usize| is_within(state, &self.path[*at].arrival.target);
        let mut open: Vec<_> = self.eventualities(state).collect();
        let mut recent = (last.saturating_sub(LOOKBEHIND)..last).rev();
        let recent = recent.find(|at| {
            open.retain(|it| !self.path[at + 1].arrival.fulfilled.contains(it));
            open.is_empty() && covers(at)
        });
        recent.or_else(|| {
            let (_, earlier) = self.starts.split_last().filter(|(start, _)| **start == last)?;
            let equal = self.rounds.get(state).filter(|at| **at < last);
            equal.copied().or_else(|| earlier.iter().rev().take(LOOKBEHIND).copied().find(covers))
        })
    }

    /// Rules out a lasso that no numbers fit. The steps of the tableau do not know that `prev(x)`
    /// is what `x` was, so they are told more of that.
    fn refine(&mut self, lasso: &Lasso, turn: &mut Turn) -> Result<(), Stop> {
        let mut tableau = self.tableau().clone();
        if !std::mem::replace(&mut self.is_refined, true) {
            tableau.carry_inequalities();
        } else {
            let cycle = &lasso.steps[lasso.prefix..];
            let turns = cycle.iter().cycle().take(TURNS_TRIED * cycle.len());
            let steps: Vec<_> = lasso.steps.iter().chain(turns).cloned().collect();
            let Err(clash) = values::of_path(&tableau, &steps, turn)? else {
                self.is_stuck = true;
                return Ok(());
            };
            tableau.forbid(&values::lemma(&tableau, &clash));
        }
        self.cut(0);
        Ok(self.stepper.replace(tableau, turn)?)
    }
}
