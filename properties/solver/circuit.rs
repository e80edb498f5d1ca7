//! Boolean circuits of conjunctions and negations, in which equal gates are one.

use std::ops::Not;

use hashbrown::HashMap;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Signal(u32);

/// The index of one of a tableau's state variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct VariableId(pub usize);

/// The index of a linear inequality.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct InequalityId(pub usize);

#[derive(Clone, Debug)]
pub(super) enum Gate {
    True,
    /// A Boolean variable of the formula.
    Input,
    Inequality(InequalityId),
    /// A state variable before the step. The gate after it is the same variable's `Next`.
    Current(VariableId),
    Next(VariableId),
    And(Box<[Signal]>),
}

/// A gate comes after its operands.
#[derive(Clone, Debug)]
pub(super) struct Circuit {
    pub gates: Vec<Gate>,
    /// For each gate, whether it depends on what later steps do.
    looks_ahead: Vec<bool>,
    conjunctions: HashMap<Box<[Signal]>, Signal>,
}

impl Signal {
    pub(super) const TRUE: Self = Self(0);
    pub(super) const FALSE: Self = Self(1);

    pub(super) fn of(gate: usize) -> Self {
        Self((gate as u32) << 1)
    }

    pub(super) fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(super) fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// The signal that is true when this one has `value`.
    pub(super) fn being(self, value: bool) -> Self {
        if value { self } else { !self }
    }

    /// Of a `Current` gate, the same statement about the next state.
    pub(super) fn next(self) -> Self {
        Self(self.0 + 2)
    }

    /// The reverse of [`next`](Self::next).
    pub(super) fn current(self) -> Self {
        Self(self.0 - 2)
    }
}

impl Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl Default for Circuit {
    fn default() -> Self {
        Self { gates: vec![Gate::True], looks_ahead: vec![false], conjunctions: HashMap::new() }
    }
}

impl Circuit {
    pub(super) fn add(&mut self, gate: Gate, looks_ahead: bool) -> Signal {
        self.gates.push(gate);
        self.looks_ahead.push(looks_ahead);
        Signal::of(self.gates.len() - 1)
    }

    pub(super) fn gate(&self, signal: Signal) -> &Gate {
        &self.gates[signal.gate()]
    }

    pub(super) fn looks_ahead(&self, signal: Signal) -> bool {
        self.looks_ahead[signal.gate()]
    }

    pub(super) fn and(&mut self, operands: impl IntoIterator<Item = Signal>) -> Signal {
        let mut operands: Vec<_> = operands.into_iter().filter(|it| *it != Signal::TRUE).collect();
        operands.sort_unstable();
        operands.dedup();
        match operands[..] {
            [] => return Signal::TRUE,
            [only] | [only @ Signal::FALSE, ..] => return only,
            _ if operands.windows(2).any(|pair| pair[0] == !pair[1]) => return Signal::FALSE,
            _ => {}
        }
        if let Some(known) = self.conjunctions.get(&operands[..]) {
            return *known;
        }
        let looks_ahead = operands.iter().any(|it| self.looks_ahead(*it));
        let signal = self.add(Gate::And(operands[..].into()), looks_ahead);
        self.conjunctions.insert(operands.into(), signal);
        signal
    }

    pub(super) fn or(&mut self, operands: impl IntoIterator<Item = Signal>) -> Signal {
        !self.and(operands.into_iter().map(Not::not))
    }

    pub(super) fn choice(&mut self, test: Signal, then: Signal, otherwise: Signal) -> Signal {
        let cases = [self.and([test, then]), self.and([!test, otherwise])];
        self.or(cases)
    }

    pub(super) fn equivalence(&mut self, a: Signal, b: Signal) -> Signal {
        self.choice(a, b, !b)
    }

    /// Gives `add` the clauses that tie each conjunction to its operands.
    pub(super) fn clauses(&self, add: &mut dyn FnMut(&[Signal])) {
        add(&[Signal::TRUE]);
        for (at, gate) in self.gates.iter().enumerate() {
            if let Gate::And(operands) = gate {
                let output = Signal::of(at);
                operands.iter().for_each(|operand| add(&[!output, *operand]));
                add(&operands.iter().map(|it| !*it).chain([output]).collect::<Vec<_>>());
            }
        }
    }

    /// The values of inputs, inequalities and next variables that are enough to make `signals` true.
    /// `is_true` is an assignment in which they are. The first signals are justified first, and
    /// later ones reuse what those needed.
    pub(super) fn justification(
        &self,
        mut signals: Vec<Signal>,
        is_true: impl Fn(Signal) -> bool,
    ) -> Vec<Signal> {
        let (mut is_done, mut leaves) = (vec![false; self.gates.len()], Vec::new());
        signals.reverse();
        while let Some(signal) = signals.pop() {
            if std::mem::replace(&mut is_done[signal.gate()], true) {
                continue;
            }
            match self.gate(signal) {
                Gate::True | Gate::Current(_) => {}
                Gate::Input | Gate::Inequality(_) | Gate::Next(_) => leaves.push(signal),
                Gate::And(operands) if signal.is_positive() => signals.extend(operands),
                Gate::And(operands) => {
                    let reasons = operands.iter().map(|it| !*it).filter(|it| is_true(*it));
                    signals.extend(
                        reasons.min_by_key(|it| (!is_done[it.gate()], self.looks_ahead(*it))),
                    );
                }
            }
        }
        leaves
    }

    /// The value of every gate, given those of the gates that are no conjunctions.
    pub(super) fn evaluate(
        &self,
        mut leaf: impl FnMut(Signal, &Gate) -> bool,
    ) -> impl Fn(Signal) -> bool + 'static {
        let mut values = Vec::with_capacity(self.gates.len());
        for (at, gate) in self.gates.iter().enumerate() {
            values.push(match gate {
                Gate::True => true,
                Gate::And(operands) => {
                    operands.iter().all(|it| values[it.gate()] == it.is_positive())
                }
                _ => leaf(Signal::of(at), gate),
            });
        }
        move |signal| values[signal.gate()] == signal.is_positive()
    }
}
