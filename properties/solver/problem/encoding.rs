//! Formulas as a tableau, and the way back from its runs to words.

use std::collections::BTreeSet;

use crate::ltl::Formula;
use crate::ltl::atom::{Atom, Expression, Scalar};
use crate::properties::solver::arithmetic::Number;
use crate::properties::solver::atoms::{Atoms, Reading};
use crate::properties::solver::circuit::{Gate, Signal};
use crate::properties::solver::tableau::{Lowering, Meaning, Tableau};
use crate::properties::solver::theory::{Sort, Theory};
use crate::properties::solver::values::{Lasso, Solution};
use crate::properties::solver::word::Word;

/// The most steps that are added to a run while its drifting numbers still change some atom.
const MOST_DRIFTING_STEPS: usize = 10_000;

pub(in crate::properties::solver) struct Encoding {
    pub tableau: Tableau,
    /// For each formula, the obligation to satisfy it.
    pub roots: Vec<Signal>,
    /// The obligation to keep to the values for which all operations are exact, if some are not.
    pub sampled: Option<Signal>,
    atoms: Atoms,
    /// The variables whose values a trace gives.
    shown: BTreeSet<String>,
}

/// Whether naming `atom` at a step says as much as a value would: `busy`, or `state == idle`.
fn is_self_evident(atom: &Atom, theory: &Theory) -> bool {
    let inner = match atom.expression() {
        Expression::Not(inner) => inner,
        other => other,
    };
    match inner {
        _ if theory.definitions.contains_key(&**atom) => true,
        Expression::Variable(name) => theory.sort(name) == Some(Sort::Truth),
        Expression::Is { text, is_word, .. } => !is_word || theory.sort(text).is_none(),
        _ => false,
    }
}

/// A number as a trace has it. One that has no decimal form is rounded.
fn scalar(number: &Number, sort: Sort, theory: &Theory) -> Scalar<'static> {
    match (sort, i128::try_from(number.floor())) {
        (Sort::Symbol, Ok(code)) => {
            let symbol = usize::try_from(code - 1).ok().and_then(|at| theory.symbols.get(at));
            Scalar::Text(symbol.cloned().unwrap_or_else(|| format!("other {code}")).into())
        }
        (Sort::Whole, Ok(whole)) => Scalar::Whole(whole),
        _ => Scalar::Real(number.to_f64().value()),
    }
}

impl Encoding {
    pub(in crate::properties::solver) fn new(formulas: &[Formula], theory: &Theory) -> Self {
        let mut tableau = Tableau::default();
        let atoms = Atoms::new(formulas, theory, &mut tableau);
        let samples =
            (!atoms.samples.is_empty()).then(|| tableau.circuit.and(atoms.samples.iter().copied()));
        let mut lowering = Lowering::new(&mut tableau, &atoms.signals);
        let roots = formulas.iter().map(|it| lowering.obligation(it)).collect();
        let sampled = samples.map(|it| lowering.invariant(it));
        let computed = atoms.signals.keys().filter(|it| !is_self_evident(it, theory));
        let names = computed.flat_map(|it| it.expression().names());
        let shown =
            names.filter(|it| atoms.variables.contains_key(*it)).map(str::to_owned).collect();
        Self { tableau, roots, sampled, atoms, shown }
    }

    /// The word of a run of `tableau`, which is this one's or has grown from it. Each atom's truth
    /// is computed from the run's numbers.
    pub(in crate::properties::solver) fn word(
        &self,
        tableau: &Tableau,
        solution: Solution,
        theory: &Theory,
    ) -> Word {
        let Solution { lasso: Lasso { mut steps, mut prefix }, mut values, drift } = solution;
        let period = steps.len() - prefix;
        // An inequality that the run does not need may still change as the numbers drift.
        let will_change = |values: &[Number], drift: &[Number]| {
            tableau.inequalities.iter().any(|(it, _)| {
                let slope = it.form.value(|unknown| drift[unknown.0].clone());
                let holds = it.admits(&it.form.value(|unknown| values[unknown.0].clone()));
                !slope.is_zero() && holds == (slope > Number::ZERO)
            })
        };
        let cycle_drift = drift.as_ref().map_or(&[][..], |it| &it[prefix..]);
        let is_changing =
            |cycle: &[Vec<Number>]| cycle.iter().zip(cycle_drift).any(|(a, b)| will_change(a, b));
        while is_changing(&values[prefix..]) && prefix < MOST_DRIFTING_STEPS {
            for (at, drift) in (prefix..).zip(cycle_drift) {
                values.push(values[at].iter().zip(drift).map(|(a, b)| a + b).collect());
                steps.push(steps[at].clone());
            }
            prefix += period;
        }
        let mut word =
            Word { is_doubtful: is_changing(&values[prefix..]), ..Word::new(Vec::new(), prefix) };
        let is_plain =
            self.atoms.signals.values().all(|it| matches!(tableau.circuit.gate(*it), Gate::Input));
        let mut memories = vec![false; tableau.variables.len()];
        for (literals, values) in steps.iter_mut().zip(&values) {
            literals.sort_unstable();
            let input = |it: Signal| {
                literals.binary_search(&Signal::of(it.gate())).is_ok() == it.is_positive()
            };
            let gates = (!is_plain).then(|| {
                tableau.circuit.evaluate(|signal, gate| match gate {
                    Gate::Inequality(id) => {
                        let inequality = &tableau.inequalities[id.0].0;
                        inequality.admits(&inequality.form.value(|it| values[it.0].clone()))
                    }
                    Gate::Current(id) => memories[id.0],
                    _ => input(signal),
                })
            });
            if let Some(is_true) = &gates {
                let remembers = |meaning| matches!(meaning, Meaning::Memory(of) if is_true(of));
                memories = tableau.variables.iter().map(|it| remembers(it.meaning)).collect();
            }
            let is_true =
                |signal| gates.as_ref().map_or_else(|| input(signal), |gates| gates(signal));
            let atoms = self.atoms.signals.iter().filter(|(_, signal)| is_true(**signal));
            word.steps.push(atoms.map(|(atom, _)| atom.to_string()).collect());
            let value = |name: &String| match self.atoms.variables[name] {
                Reading::Truth(signal) => (name.clone(), Scalar::Truth(input(signal))),
                Reading::Number(unknown, sort) => {
                    (name.clone(), scalar(&values[unknown.0], sort, theory))
                }
            };
            word.assignments
                .extend(drift.is_none().then(|| self.shown.iter().map(value).collect()));
        }
        word
    }
}
