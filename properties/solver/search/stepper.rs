//! Single steps of the tableau from the SAT solver, to states that are not known to be dead.

use batsat::Lit;
use hashbrown::HashMap;

use super::frames::Frames;
use crate::base::Limit;
use crate::properties::solver::circuit::{Gate, Signal};
use crate::properties::solver::limits::{Stop, Turn};
use crate::properties::solver::sat::{Preference, Sat};
use crate::properties::solver::tableau::{Meaning, State, Step, Tableau};
use crate::properties::solver::values;

/// Each clause that is needed for one call leaves a variable behind. After this many, and as many
/// as the tableau has gates, the solver is built anew.
const MOST_SPENT_VARIABLES: usize = 2000;

/// What building the solver costs for each gate and learnt state, in the steps of `Limits`.
const STEPS_TO_BUILD: u64 = 60;

pub(super) struct Stepper {
    pub tableau: Tableau,
    /// Every state that has all the literals of one of these is dead.
    pub dead: Vec<State>,
    /// By eventuality.
    pub frames: HashMap<Signal, Frames>,
    pub sat: Sat,
    /// By gate.
    literals: Vec<Lit>,
    /// Inequalities that cannot hold at one step.
    clashes: Vec<Vec<Signal>>,
    spent: usize,
}

/// Why a state has no step of the kind that was asked for.
pub(super) struct Refusal {
    /// The literals of the state that were needed.
    pub core: State,
    /// Whether it has no step at all.
    pub is_dead: bool,
}

/// Which steps are asked for.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Any,
    /// Those that fulfil the eventuality, or lead to a state that may do so in fewer steps than
    /// the level. At level 0 that leaves only the first kind.
    Toward(Signal, usize),
}

impl Stepper {
    pub(super) fn new(tableau: Tableau) -> Self {
        let (dead, frames, literals, clashes, spent) = Default::default();
        let mut stepper = Self { tableau, dead, frames, sat: Sat::new(), literals, clashes, spent };
        stepper.build();
        stepper
    }

    /// Goes on with a tableau that has grown from this one, and has no more runs.
    pub(super) fn replace(&mut self, tableau: Tableau, turn: &mut Turn) -> Result<(), Limit> {
        self.tableau = tableau;
        self.rebuild(turn)
    }

    fn rebuild(&mut self, turn: &mut Turn) -> Result<(), Limit> {
        self.build();
        let blocked: usize = self.frames.values().map(Frames::len).sum();
        turn.spend(STEPS_TO_BUILD * (self.literals.len() + self.dead.len() + blocked) as u64)
    }

    fn build(&mut self) {
        (self.sat, self.spent) = (Sat::new(), 0);
        let preference = |gate: &Gate| match gate {
            Gate::Current(id) | Gate::Next(id) => match self.tableau.variables[id.0].meaning {
                Meaning::Obligation { .. } => Preference::False,
                _ => Preference::Last,
            },
            _ => Preference::Last,
        };
        self.literals =
            self.tableau.circuit.gates.iter().map(|it| self.sat.variable(preference(it))).collect();
        let clashes = self.clashes.iter().map(|clash| clash.iter().map(|it| !*it).collect());
        for clause in self.tableau.clauses().into_iter().chain(clashes).collect::<Vec<_>>() {
            self.add(clause, None);
        }
        std::mem::take(&mut self.dead).into_iter().for_each(|it| self.bury(it));
        self.restore_frames();
    }

    fn literal(&self, signal: Signal) -> Lit {
        self.literals[signal.gate()].apply_sign(signal.is_positive())
    }

    /// Adds a clause, which counts only where `switch` is assumed if there is one.
    pub(super) fn add(&mut self, clause: impl IntoIterator<Item = Signal>, switch: Option<Lit>) {
        let literals =
            clause.into_iter().map(|it| self.literals[it.gate()].apply_sign(it.is_positive()));
        self.sat.add(literals.chain(switch.map(|it| !it)));
    }

    /// Under `switch`, forbids steps into `state` that do not fulfil the eventuality.
    pub(super) fn avoid(&mut self, state: &[Signal], eventuality: Signal, switch: Lit) {
        let goal = self.tableau.goal(eventuality);
        self.add(state.iter().map(|it| !it.next()).chain(goal), Some(switch));
    }

    /// Records that a state is dead.
    pub(super) fn bury(&mut self, state: State) {
        self.add(state.iter().map(|it| !it.next()), None);
        self.add(state.iter().map(|it| !*it), None);
        self.dead.push(state);
    }

    /// A step from `state`. If there is none, the state is recorded as dead.
    pub(super) fn any_step(
        &mut self,
        state: &[Signal],
        turn: &mut Turn,
    ) -> Result<Option<Step>, Stop> {
        match self.step(state, Wanted::Any, turn)? {
            Ok(step) => Ok(Some(step)),
            Err(Refusal { core, .. }) => {
                let core = self.generalised(core, Wanted::Any, turn)?;
                self.bury(core);
                Ok(None)
            }
        }
    }

    /// `state`, which has no wanted step, without the literals that this does not depend on.
    pub(super) fn generalised(
        &mut self,
        mut state: State,
        wanted: Wanted,
        turn: &mut Turn,
    ) -> Result<State, Stop> {
        for literal in state.clone() {
            let is_own = matches!(wanted, Wanted::Toward(own, _) if own == literal);
            if !is_own && !self.is_permanent(literal) && state.contains(&literal) {
                let rest: State = state.iter().copied().filter(|it| *it != literal).collect();
                if let Err(Refusal { core, .. }) = self.step(&rest, wanted, turn)? {
                    state = core;
                }
            }
        }
        Ok(state)
    }

    fn is_permanent(&self, literal: Signal) -> bool {
        matches!(self.tableau.meaning(literal), Meaning::Obligation { is_permanent: true, .. })
    }

    pub(super) fn step(
        &mut self,
        state: &[Signal],
        wanted: Wanted,
        turn: &mut Turn,
    ) -> Result<Result<Step, Refusal>, Stop> {
        if self.spent > MOST_SPENT_VARIABLES.max(self.literals.len()) {
            self.rebuild(turn)?;
        }
        let (mut conditions, mut once) = (Vec::new(), None);
        if let Wanted::Toward(eventuality, level) = wanted {
            match level.checked_sub(1) {
                None => {
                    conditions.extend(self.tableau.goal(eventuality).map(|it| self.literal(it)))
                }
                // A step back into the same state gets no nearer. That is IC3's relative induction.
                Some(below) => {
                    let switch = self.sat.variable(Preference::False);
                    self.avoid(state, eventuality, switch);
                    conditions.extend([self.frames[&eventuality].switch(below), switch]);
                    (once, self.spent) = (Some(switch), self.spent + 1);
                }
            }
        }
        let answer = self.step_under(state, &conditions, turn);
        once.into_iter().for_each(|switch| self.sat.add([!switch]));
        Ok(answer?.map_err(|mut refusal| {
            if let Wanted::Toward(eventuality, _) = wanted
                && let Err(at) = refusal.core.binary_search(&eventuality)
                && !refusal.is_dead
            {
                refusal.core.insert(at, eventuality);
            }
            refusal
        }))
    }

    fn step_under(
        &mut self,
        state: &[Signal],
        conditions: &[Lit],
        turn: &mut Turn,
    ) -> Result<Result<Step, Refusal>, Stop> {
        // The solver blames early assumptions first, and every later state has the permanent ones.
        let (permanent, others): (Vec<_>, Vec<_>) =
            state.iter().partition(|it| self.is_permanent(**it));
        let mut assumptions: Vec<_> = permanent.into_iter().map(|it| self.literal(it)).collect();
        assumptions.extend(
            conditions.iter().copied().chain(others.into_iter().map(|it| self.literal(it))),
        );
        while self.sat.solve(&assumptions, turn)? {
            let step = self.tableau.step(state, |it| self.sat.is_true(self.literal(it)));
            let Err(clash) =
                values::of_path(&self.tableau, std::slice::from_ref(&step.literals), turn)?
            else {
                return Ok(Ok(step));
            };
            let clash: Vec<_> = clash.into_iter().map(|(_, literal)| literal).collect();
            self.add(clash.iter().map(|it| !*it), None);
            self.clashes.push(clash);
        }
        let core = state.iter().copied().filter(|it| self.sat.needed(self.literal(*it))).collect();
        Ok(Err(Refusal { core, is_dead: !conditions.iter().any(|it| self.sat.needed(*it)) }))
    }
}
