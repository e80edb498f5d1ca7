//! The SAT solver, with its work counted.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};

use super::limits::{Stop, Turn};

/// The solver comes back after this many conflicts, so that limits are checked.
const CONFLICTS_AT_ONCE: u32 = 1000;

// What its work costs, in the steps of `Limits`.
const STEPS_A_PROPAGATION: u64 = 8;
const STEPS_A_CONFLICT: u64 = 600;
const STEPS_A_CALL: u64 = 100;

/// The conflicts of the current call.
#[derive(Default)]
struct Conflicts(u32);

impl Callbacks for Conflicts {
    fn on_start(&mut self) {
        self.0 = 0;
    }

    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 += u32::from(matches!(kind, ClauseKind::Learnt));
    }

    fn stop(&self) -> bool {
        self.0 > CONFLICTS_AT_ONCE
    }
}

/// The value that the solver tries first for a variable.
#[derive(Clone, Copy)]
pub(super) enum Preference {
    False,
    /// The one that it had last.
    Last,
}

pub(super) struct Sat {
    solver: batsat::Solver<Conflicts>,
    clause: Vec<Lit>,
}

impl Sat {
    pub(super) fn new() -> Self {
        let solver = batsat::Solver::new(SolverOpts::default(), Conflicts::default());
        Self { solver, clause: Vec::new() }
    }

    pub(super) fn variable(&mut self, preference: Preference) -> Lit {
        let polarity = match preference {
            Preference::False => lbool::FALSE,
            Preference::Last => lbool::UNDEF,
        };
        Lit::new(self.solver.new_var(polarity, true), true)
    }

    pub(super) fn variables(&self) -> u64 {
        self.solver.num_vars().into()
    }

    pub(super) fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.clause.clear();
        self.clause.extend(clause);
        self.solver.add_clause_reuse(&mut self.clause);
    }

    /// Whether the clauses can be satisfied under these assumptions.
    pub(super) fn solve(&mut self, assumptions: &[Lit], turn: &mut Turn) -> Result<bool, Stop> {
        loop {
            turn.require(0)?;
            let before = self.solver.num_propagations();
            let answer = self.solver.solve_limited(assumptions);
            let propagations = self.solver.num_propagations() - before;
            let conflicts = u64::from(self.solver.cb().0);
            let model = if answer == lbool::TRUE { self.variables() } else { 0 };
            turn.spend(
                STEPS_A_CALL
                    + model
                    + STEPS_A_PROPAGATION * propagations
                    + STEPS_A_CONFLICT * conflicts,
            )?;
            if answer != lbool::UNDEF {
                return Ok(answer == lbool::TRUE);
            }
        }
    }

    /// The value in the assignment that the last call found.
    pub(super) fn is_true(&self, literal: Lit) -> bool {
        self.solver.value_lit(literal) == lbool::TRUE
    }

    /// Whether the last call needed this assumption to show that there is no assignment.
    pub(super) fn needed(&self, assumption: Lit) -> bool {
        self.solver.unsat_core_contains_lit(!assumption)
    }
}
