//! The tableau of some formulas: a circuit that says what one step may do.
//!
//! A *state* is a set of values of state variables. Most of these are *obligations*: formulas that
//! must hold from here on. A state with more obligations has fewer runs, and one that does not list
//! an obligation is free of it. The others are *memories* of the step before, which are exact.

mod formulas;

use hashbrown::HashMap;

pub(super) use self::formulas::Lowering;
use super::arithmetic::{Inequality, Linear, Number, Unknown};
use super::circuit::{Circuit, Gate, InequalityId, Signal, VariableId};

/// Signals of `Current` gates, in order.
pub(super) type State = Vec<Signal>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Meaning {
    /// If it is true, `holds` must be. An eventuality also needs its `goal` to be true some time.
    /// A permanent one stays true once it is.
    Obligation { holds: Signal, goal: Option<Signal>, is_permanent: bool },
    /// The value that a signal had a step ago, and false at first.
    Memory(Signal),
    /// That the step before did not promise a formula about the future. Like an obligation, it
    /// only ever takes runs away.
    Unpromised { at_first: bool },
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub current: Signal,
    pub meaning: Meaning,
}

/// What an unknown stands for at each step.
#[derive(Clone, Debug)]
pub(super) struct Quantity {
    pub is_whole: bool,
    /// If it is a `prev`, the unknown whose value it takes over.
    pub source: Option<Unknown>,
}

/// Inequalities that cannot have these values at consecutive steps.
pub(super) type Lemma = Vec<Vec<Signal>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Tableau {
    pub circuit: Circuit,
    pub variables: Vec<Variable>,
    pub quantities: Vec<Quantity>,
    pub inequalities: Vec<(Inequality, Signal)>,
    /// True at every step.
    pub invariants: Vec<Signal>,
    obligations: HashMap<Signal, Signal>,
    memories: HashMap<Signal, Signal>,
    signals: HashMap<Inequality, Signal>,
}

/// One step of a run of the tableau.
#[derive(Clone, Debug, Default)]
pub(super) struct Step {
    /// The values of inputs and inequalities that it needs.
    pub literals: Vec<Signal>,
    pub target: State,
    /// The eventualities of its source that it fulfils.
    pub fulfilled: Vec<Signal>,
}

impl Tableau {
    /// A new state variable, as its `Current` signal.
    fn variable(&mut self, meaning: Meaning) -> Signal {
        let (id, is_exact) =
            (VariableId(self.variables.len()), matches!(meaning, Meaning::Memory(_)));
        let current = self.circuit.add(Gate::Current(id), !is_exact);
        self.circuit.add(Gate::Next(id), !is_exact);
        self.variables.push(Variable { current, meaning });
        current
    }

    /// Gives the latest variable its meaning, which may speak of the variable itself.
    fn define(&mut self, current: Signal, meaning: Meaning) {
        if let Gate::Current(VariableId(at)) = *self.circuit.gate(current) {
            self.variables[at].meaning = meaning;
        }
        match meaning {
            Meaning::Obligation { holds, .. } => self.obligations.entry(holds).or_insert(current),
            Meaning::Memory(of) => self.memories.entry(of).or_insert(current),
            Meaning::Unpromised { .. } => return,
        };
    }

    /// The obligation to make `holds` true.
    pub(super) fn obligation(&mut self, holds: Signal) -> Signal {
        self.obligations.get(&holds).copied().unwrap_or_else(|| {
            let meaning = Meaning::Obligation { holds, goal: None, is_permanent: false };
            let current = self.variable(meaning);
            self.define(current, meaning);
            current
        })
    }

    /// `Y of`, for a signal that does not look ahead.
    pub(super) fn memory(&mut self, of: Signal) -> Signal {
        let known = (of == Signal::FALSE).then_some(of).or(self.memories.get(&of).copied());
        known.unwrap_or_else(|| {
            let current = self.variable(Meaning::Memory(of));
            self.define(current, Meaning::Memory(of));
            current
        })
    }

    pub(super) fn unknown(&mut self, quantity: Quantity) -> Unknown {
        self.quantities.push(quantity);
        Unknown(self.quantities.len() - 1)
    }

    pub(super) fn at_most_zero(&mut self, sum: &Linear) -> Signal {
        match sum.at_most_zero(|it| self.quantities[it.0].is_whole) {
            Ok((inequality, truth)) => self.inequality(inequality).being(truth),
            Err(truth) => Signal::TRUE.being(truth),
        }
    }

    fn inequality(&mut self, inequality: Inequality) -> Signal {
        *self.signals.entry(inequality).or_insert_with_key(|inequality| {
            let signal =
                self.circuit.add(Gate::Inequality(InequalityId(self.inequalities.len())), false);
            self.inequalities.push((inequality.clone(), signal));
            signal
        })
    }

    /// The meaning of a signal of a state.
    pub(super) fn meaning(&self, literal: Signal) -> Meaning {
        match self.circuit.gate(literal) {
            Gate::Current(id) | Gate::Next(id) => self.variables[id.0].meaning,
            _ => unreachable!("a state has only state variables"),
        }
    }

    pub(super) fn goal(&self, literal: Signal) -> Option<Signal> {
        if let Meaning::Obligation { goal, .. } = self.meaning(literal) { goal } else { None }
    }

    /// How many steps back the numbers of a step can reach.
    pub(super) fn lookback(&self) -> usize {
        let chain = |it: &Quantity| {
            std::iter::successors(it.source, |it| self.quantities[it.0].source).count()
        };
        self.quantities.iter().map(chain).max().unwrap_or(0)
    }

    /// The first state of a run that meets these obligations.
    pub(super) fn initial(&self, obligations: &[Signal]) -> State {
        let given = self.variables.iter().filter_map(|it| match it.meaning {
            Meaning::Memory(_) => Some(!it.current),
            Meaning::Unpromised { at_first: true } => Some(it.current),
            _ => None,
        });
        let mut state: State = given.chain(obligations.iter().copied()).collect();
        state.sort_unstable();
        state.dedup();
        state
    }

    /// The clauses of one step.
    pub(super) fn clauses(&self) -> Vec<Vec<Signal>> {
        let mut clauses: Vec<_> = self.invariants.iter().map(|it| vec![*it]).collect();
        self.circuit.clauses(&mut |clause| clauses.push(clause.to_vec()));
        for Variable { current, meaning } in &self.variables {
            match *meaning {
                Meaning::Obligation { holds, .. } => clauses.push(vec![!*current, holds]),
                Meaning::Memory(of) => {
                    clauses.extend([vec![!current.next(), of], vec![current.next(), !of]])
                }
                Meaning::Unpromised { .. } => {}
            }
        }
        // `x <= 3` implies `x <= 5`.
        let mut ordered: Vec<_> = self.inequalities.iter().collect();
        ordered.sort_by_key(|(it, _)| (&it.form, &it.limit, !it.is_strict));
        let alike = ordered.windows(2).filter(|pair| pair[0].0.form == pair[1].0.form);
        clauses.extend(alike.map(|pair| vec![!pair[0].1, pair[1].1]));
        clauses
    }

    /// The least that the assignment `is_true` asks of a step from `source`.
    pub(super) fn step(&self, source: &[Signal], is_true: impl Fn(Signal) -> bool) -> Step {
        let (mut needed, mut obligations, mut step) = (Vec::new(), Vec::new(), Step::default());
        for &literal in source {
            if let Meaning::Obligation { holds, goal, .. } = self.meaning(literal) {
                obligations.push(holds);
                if let Some(goal) = goal.filter(|it| is_true(*it)) {
                    needed.push(goal);
                    step.fulfilled.push(literal);
                }
            }
        }
        for Variable { current, meaning } in &self.variables {
            if let Meaning::Memory(of) = *meaning {
                needed.push(of.being(is_true(of)));
                step.target.push(current.being(is_true(of)));
            }
        }
        needed.extend(obligations.iter().chain(&self.invariants));
        for leaf in self.circuit.justification(needed, is_true) {
            match self.circuit.gate(leaf) {
                Gate::Next(_) => step.target.push(leaf.current()),
                _ => step.literals.push(leaf),
            }
        }
        step.target.sort_unstable();
        step
    }

    /// Forbids the steps of `lemma` anywhere in a run.
    pub(super) fn forbid(&mut self, lemma: &Lemma) {
        let mut so_far = Signal::TRUE;
        for (at, literals) in lemma.iter().enumerate() {
            let before = if at == 0 { so_far } else { self.memory(so_far) };
            so_far = self.circuit.and(literals.iter().copied().chain([before]));
        }
        self.invariants.push(!so_far);
    }

    /// Says of each inequality such as `x < 3` that `prev(x) < 3` has its value a step later.
    pub(super) fn carry_inequalities(&mut self) {
        let mut copies = HashMap::<_, Vec<_>>::new();
        for (at, quantity) in self.quantities.iter().enumerate() {
            quantity
                .source
                .into_iter()
                .for_each(|it| copies.entry(it).or_default().push(Unknown(at)));
        }
        let is_later = self.memory(Signal::TRUE);
        for (inequality, signal) in self.inequalities.clone() {
            let counts = inequality.form.0.keys().map(|it| copies.get(it).map_or(0, Vec::len));
            for copy in 0..counts.min().unwrap_or(0) {
                let form = inequality.form.renamed(|it| copies[&it][copy]);
                let sum = Linear { form, constant: -inequality.limit.clone() };
                let carried = match inequality.is_strict {
                    true => !self.at_most_zero(&sum.times(&-Number::ONE)),
                    false => self.at_most_zero(&sum),
                };
                let before = self.memory(signal);
                let agrees = self.circuit.equivalence(carried, before);
                let invariant = self.circuit.or([!is_later, agrees]);
                self.invariants.push(invariant);
            }
        }
    }
}

/// Whether every literal of `part` is in `whole`, so that `whole` has no more runs.
pub(super) fn is_within(part: &[Signal], whole: &[Signal]) -> bool {
    let mut rest = whole.iter();
    part.len() <= whole.len() && part.iter().all(|it| rest.find(|other| *other >= it) == Some(it))
}
