//! A search for lassos of one length, with a copy of the tableau for each step: bounded model
//! checking, as BLACK does it. It finds short runs of large formulas, and conflicts near the start.
//!
//! A lasso can be stretched, so only the greatest length so far is tried.

use batsat::Lit;

use super::circuit::{Gate, Signal};
use super::limits::{Stop, Turn};
use super::sat::{Preference, Sat};
use super::tableau::{Lemma, Meaning, State, Tableau, is_within};
use super::values::{self, Clash, Lasso, Solution};

/// The most variables of all copies together. It bounds the memory.
const MOST_VARIABLES: u64 = 2_000_000;

/// What adding a clause costs, and what a variable does in each call, in the steps of `Limits`.
const STEPS_A_CLAUSE: u64 = 15;
const STEPS_A_VARIABLE: u64 = 20;

/// The length grows by a step, or by this fraction of itself if that is more.
const GROWTH: usize = 3;

pub(super) enum Outcome {
    Run(Solution),
    /// Literals of the initial state that no run meets together.
    Conflict(State),
}

pub(super) struct Unrolling {
    sat: Sat,
    clauses: Vec<Vec<Signal>>,
    copies: Vec<Copy>,
    /// For each state variable, its value where the cycle starts.
    at_start: Vec<Lit>,
    /// For each state variable that is an eventuality, that the cycle has fulfilled it so far.
    fulfilled: Vec<Option<Lit>>,
    /// That the last step leads back to the start of the cycle.
    closes: Lit,
    lemmas: Vec<Lemma>,
    /// The initial state that has no lasso of the current length, if one is known.
    refuted: Option<State>,
}

struct Copy {
    /// By gate.
    literals: Vec<Lit>,
    starts_cycle: Lit,
    is_in_cycle: Lit,
}

impl Copy {
    fn literal(&self, signal: Signal) -> Lit {
        self.literals[signal.gate()].apply_sign(signal.is_positive())
    }
}

impl Unrolling {
    pub(super) fn new(tableau: &Tableau) -> Self {
        let mut sat = Sat::new();
        let closes = sat.variable(Preference::False);
        let at_start = tableau.variables.iter().map(|_| sat.variable(Preference::Last)).collect();
        let (clauses, fulfilled) = (tableau.clauses(), vec![None; tableau.variables.len()]);
        let (copies, lemmas, refuted) = Default::default();
        let mut unrolling =
            Self { sat, clauses, copies, at_start, fulfilled, closes, lemmas, refuted };
        unrolling.lengthen(tableau, 1);
        unrolling
    }

    /// Goes on with the search from `initial`.
    pub(super) fn run(
        &mut self,
        tableau: &Tableau,
        initial: &State,
        turn: &mut Turn,
    ) -> Result<Outcome, Stop> {
        let given: Vec<_> = initial.iter().map(|it| self.copies[0].literal(*it)).collect();
        loop {
            if self.refuted.as_ref() != Some(initial) {
                if let Some(solution) = self.lasso(tableau, initial, &given, turn)? {
                    return Ok(Outcome::Run(solution));
                }
                if !self.sat.needed(self.closes)
                    || !self.has_path(tableau, initial, &given, turn)?
                {
                    let core = initial.iter().zip(given).filter(|(_, it)| self.sat.needed(*it));
                    return Ok(Outcome::Conflict(core.map(|(it, _)| *it).collect()));
                }
                self.refuted = Some(initial.clone());
            }
            let steps = (self.copies.len() / GROWTH).max(1);
            let variables = self.sat.variables() + (steps * tableau.circuit.gates.len()) as u64;
            let cost = STEPS_A_CLAUSE * (steps * self.clauses.len()) as u64;
            turn.require(if variables > MOST_VARIABLES {
                u64::MAX
            } else {
                cost + STEPS_A_VARIABLE * variables
            })?;
            turn.spend(cost)?;
            self.lengthen(tableau, steps);
        }
    }

    /// A lasso of the current length.
    fn lasso(
        &mut self,
        tableau: &Tableau,
        initial: &State,
        given: &[Lit],
        turn: &mut Turn,
    ) -> Result<Option<Solution>, Stop> {
        let assumptions = [given, &[self.closes]].concat();
        while self.sat.solve(&assumptions, turn)? {
            let prefix =
                self.copies.iter().take_while(|it| !self.sat.is_true(it.starts_cycle)).count();
            let steps = self.steps(tableau, initial, Some(prefix));
            if let Err(clash) = values::of_path(tableau, &steps, turn)? {
                self.learn(tableau, &clash);
                continue;
            }
            match values::of_lasso(tableau, Lasso { steps, prefix }, turn)? {
                Ok(solution) => return Ok(Some(solution)),
                Err(clash) => {
                    let literals = clash.iter().map(|(step, it)| !self.copies[*step].literal(*it));
                    self.sat.add(literals.chain([!self.closes, !self.copies[prefix].starts_cycle]));
                }
            }
        }
        Ok(None)
    }

    /// Whether a run can have as many steps as there are copies. Only arithmetic across steps
    /// makes that worth asking, since the other search sees every other conflict.
    fn has_path(
        &mut self,
        tableau: &Tableau,
        initial: &State,
        given: &[Lit],
        turn: &mut Turn,
    ) -> Result<bool, Stop> {
        while tableau.lookback() > 0 {
            if !self.sat.solve(given, turn)? {
                return Ok(false);
            }
            match values::of_path(tableau, &self.steps(tableau, initial, None), turn)? {
                Ok(()) => break,
                Err(clash) => self.learn(tableau, &clash),
            }
        }
        Ok(true)
    }

    /// The literals that each step of the current assignment needs.
    fn steps(&self, tableau: &Tableau, initial: &State, prefix: Option<usize>) -> Vec<Vec<Signal>> {
        // What the last step leaves to the first of the cycle can make that need more in turn.
        let mut returning = State::new();
        loop {
            let (mut state, mut steps, mut at_start) = (initial.clone(), Vec::new(), State::new());
            for (at, copy) in self.copies.iter().enumerate() {
                if Some(at) == prefix {
                    state.extend(&returning);
                    state.sort_unstable();
                    state.dedup();
                    at_start = state.clone();
                }
                let step = tableau.step(&state, |it| self.sat.is_true(copy.literal(it)));
                steps.push(step.literals);
                state = step.target;
            }
            if prefix.is_none() || is_within(&state, &at_start) {
                return steps;
            }
            returning.extend(state);
        }
    }

    fn learn(&mut self, tableau: &Tableau, clash: &Clash) {
        self.lemmas.push(values::lemma(tableau, clash));
        (1..=self.copies.len()).for_each(|end| self.forbid(self.lemmas.len() - 1, end));
    }

    /// Forbids a lemma's steps just before the step `end`.
    fn forbid(&mut self, lemma: usize, end: usize) {
        let lemma = &self.lemmas[lemma];
        if let Some(first) = end.checked_sub(lemma.len()) {
            let steps = lemma.iter().zip(&self.copies[first..]);
            self.sat.add(
                steps.flat_map(|(literals, copy)| literals.iter().map(|it| !copy.literal(*it))),
            );
        }
    }

    fn lengthen(&mut self, tableau: &Tableau, steps: usize) {
        (0..steps).for_each(|_| self.add_copy(tableau));
        self.sat.add([!self.closes]);
        (self.closes, self.refuted) = (self.sat.variable(Preference::False), None);
        let (closes, last) = (self.closes, &self.copies[self.copies.len() - 1]);
        self.sat.add([!closes, last.is_in_cycle]);
        for ((variable, at_start), fulfilled) in
            tableau.variables.iter().zip(&self.at_start).zip(&self.fulfilled)
        {
            let at_end = last.literal(variable.current.next());
            self.sat.add([!closes, !at_end, *at_start]);
            if let Meaning::Memory(_) = variable.meaning {
                self.sat.add([!closes, at_end, !*at_start]);
            }
            fulfilled.iter().for_each(|it| self.sat.add([!closes, !at_end, *it]));
        }
    }

    fn add_copy(&mut self, tableau: &Tableau) {
        let (sat, before) = (&mut self.sat, self.copies.last());
        let literal = |(at, gate): (usize, &Gate)| match (gate, before) {
            (Gate::Current(_), Some(before)) => before.literal(Signal::of(at).next()),
            _ => sat.variable(Preference::Last),
        };
        let literals = tableau.circuit.gates.iter().enumerate().map(literal).collect();
        let [starts_cycle, is_in_cycle] = [(); 2].map(|()| sat.variable(Preference::Last));
        let copy = Copy { literals, starts_cycle, is_in_cycle };
        self.clauses.iter().for_each(|clause| sat.add(clause.iter().map(|it| copy.literal(*it))));
        sat.add([!is_in_cycle, starts_cycle].into_iter().chain(before.map(|it| it.is_in_cycle)));
        for ((variable, at_start), fulfilled) in
            tableau.variables.iter().zip(&self.at_start).zip(&mut self.fulfilled)
        {
            let value = copy.literal(variable.current);
            sat.add([!starts_cycle, !*at_start, value]);
            match variable.meaning {
                Meaning::Memory(_) => sat.add([!starts_cycle, *at_start, !value]),
                Meaning::Obligation { goal: Some(goal), .. } => {
                    let by_now = sat.variable(Preference::Last);
                    for needed in [is_in_cycle, copy.literal(goal)] {
                        sat.add([!by_now, needed].into_iter().chain(*fulfilled));
                    }
                    *fulfilled = Some(by_now);
                }
                _ => {}
            }
        }
        self.copies.push(copy);
        (0..self.lemmas.len()).for_each(|lemma| self.forbid(lemma, self.copies.len()));
    }
}
