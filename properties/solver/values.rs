//! Numbers for the steps of a run of the tableau.

use hashbrown::HashMap;

use super::arithmetic::{Fact, Feasibility, Form, Number, Unknown, solve};
use super::circuit::{Gate, Signal};
use super::limits::Turn;
use super::tableau::{Lemma, Tableau};
use crate::base::Limit;

/// A run of the tableau: the literals that each step needs, and the step that follows the last.
#[derive(Clone, Debug)]
pub(super) struct Lasso {
    pub steps: Vec<Vec<Signal>>,
    pub prefix: usize,
}

/// A lasso with numbers that meet its inequalities.
#[derive(Debug)]
pub(super) struct Solution {
    pub lasso: Lasso,
    /// By step and unknown.
    pub values: Vec<Vec<Number>>,
    /// If the numbers do not repeat, what each turn of the cycle adds to them.
    pub drift: Option<Vec<Vec<Number>>>,
}

/// Literals, each with its step, that cannot hold together.
pub(super) type Clash = Vec<(usize, Signal)>;

/// Inequalities over the unknowns of several steps.
struct System<'a> {
    tableau: &'a Tableau,
    /// For the value of a quantity at a step, or for its drift.
    unknowns: HashMap<(Unknown, usize, Part), Unknown>,
    is_whole: Vec<bool>,
    facts: Vec<Fact>,
    /// For each fact, the literal that it comes from, if any.
    origins: Vec<Option<(usize, Signal)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Value,
    Drift,
}

/// `Err` if no numbers fit these first steps of a run.
pub(super) fn of_path(
    tableau: &Tableau,
    steps: &[Vec<Signal>],
    turn: &mut Turn,
) -> Result<Result<(), Clash>, Limit> {
    if tableau.inequalities.is_empty() {
        return Ok(Ok(()));
    }
    Ok(System::new(tableau, steps, usize::MAX).solve(turn)?.map(drop))
}

/// Numbers that repeat with the cycle, or else change by the same amounts at each turn, as a clock
/// does. `Err` if there are neither.
pub(super) fn of_lasso(
    tableau: &Tableau,
    lasso: Lasso,
    turn: &mut Turn,
) -> Result<Result<Solution, Clash>, Limit> {
    let (len, prefix) = (lasso.steps.len(), lasso.prefix);
    let carried =
        (0..tableau.quantities.len()).filter(|at| tableau.quantities[*at].source.is_some());
    let carried: Vec<_> = carried.map(Unknown).collect();
    let mut clash = Clash::new();
    for drifts in [false, true].into_iter().filter(|drifts| !drifts || !carried.is_empty()) {
        let mut system =
            System::new(tableau, &lasso.steps, if drifts { prefix } else { usize::MAX });
        for &quantity in &carried {
            let mut gain = |part| {
                let mut gain = Form::of(system.unknown(quantity, len, part));
                gain.add_term(system.unknown(quantity, prefix, part), -Number::ONE);
                gain
            };
            let (mut of_value, of_drift) = (gain(Part::Value), gain(Part::Drift));
            if drifts {
                of_value.add_term(system.unknown(quantity, prefix, Part::Drift), -Number::ONE);
                system.require_zero(&of_drift);
            }
            system.require_zero(&of_value);
        }
        match system.solve(turn)? {
            Ok(numbers) => {
                let table = |part| system.table(&numbers, len, part);
                let (values, drift) = (table(Part::Value), drifts.then(|| table(Part::Drift)));
                return Ok(Ok(Solution { lasso, values, drift }));
            }
            Err(found) => clash = found,
        }
    }
    Ok(Err(clash))
}

/// A clash as a lemma for every place in a run. Near the start `prev` has no step to read, so the
/// lemma begins early enough for that to be as it was.
pub(super) fn lemma(tableau: &Tableau, clash: &Clash) -> Lemma {
    let steps = || clash.iter().map(|(step, _)| *step);
    let first = steps().min().unwrap_or(0).saturating_sub(tableau.lookback());
    let mut lemma = vec![Vec::new(); steps().max().unwrap_or(0) + 1 - first];
    clash.iter().for_each(|(step, literal)| lemma[step - first].push(*literal));
    lemma
}

impl<'a> System<'a> {
    /// From the step `drifting` on, each inequality must also survive the drift.
    fn new(tableau: &'a Tableau, steps: &[Vec<Signal>], drifting: usize) -> Self {
        let (unknowns, is_whole, facts, origins) = Default::default();
        let mut system = Self { tableau, unknowns, is_whole, facts, origins };
        for (step, literal) in
            steps.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |it| (at, *it)))
        {
            let Gate::Inequality(id) = tableau.circuit.gate(literal) else { continue };
            let inequality = &tableau.inequalities[id.0].0;
            let mut form = |part| inequality.form.renamed(|it| system.unknown(it, step, part));
            let fact = Fact::new(inequality, literal.is_positive(), form(Part::Value));
            let kept = (step >= drifting).then(|| fact.kept_by(form(Part::Drift)));
            system.facts.extend([fact].into_iter().chain(kept));
            system.origins.resize(system.facts.len(), Some((step, literal)));
        }
        system
    }

    /// The quantity and the step that a chain of `prev` leads back to.
    fn origin(&self, quantity: Unknown, step: usize) -> (Unknown, usize) {
        match self.tableau.quantities[quantity.0].source {
            Some(source) if step > 0 => self.origin(source, step - 1),
            _ => (quantity, step),
        }
    }

    fn unknown(&mut self, quantity: Unknown, step: usize, part: Part) -> Unknown {
        let (quantity, step) = self.origin(quantity, step);
        *self.unknowns.entry((quantity, step, part)).or_insert_with(|| {
            self.is_whole.push(self.tableau.quantities[quantity.0].is_whole);
            Unknown(self.is_whole.len() - 1)
        })
    }

    fn require_zero(&mut self, form: &Form) {
        self.facts.extend(Fact::zero(form));
        self.origins.resize(self.facts.len(), None);
    }

    fn solve(&self, turn: &mut Turn) -> Result<Result<Vec<Number>, Clash>, Limit> {
        Ok(match solve(&self.facts, &self.is_whole, turn)? {
            Feasibility::Feasible(numbers) => Ok(numbers),
            Feasibility::Infeasible(facts) => {
                Err(facts.into_iter().filter_map(|at| self.origins[at]).collect())
            }
        })
    }

    /// By step and quantity. One that no inequality reads is zero.
    fn table(&self, numbers: &[Number], len: usize, part: Part) -> Vec<Vec<Number>> {
        let number = |quantity, step| {
            let (quantity, step) = self.origin(Unknown(quantity), step);
            self.unknowns
                .get(&(quantity, step, part))
                .map(|it| numbers[it.0].clone())
                .unwrap_or_default()
        };
        let row = |step| (0..self.tableau.quantities.len()).map(|at| number(at, step)).collect();
        (0..len).map(row).collect()
    }
}
