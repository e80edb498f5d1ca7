//! Whether inequalities can hold together: the simplex method of Dutertre and de Moura, with branch
//! and bound for whole numbers.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use super::linear::{Form, Inequality, Number, Unknown, common_divisor};
use crate::base::Limit;
use crate::properties::solver::limits::Turn;

/// Branch and bound need not end. It is tried to each of these depths, with so many branches each.
const DEPTHS: [usize; 3] = [8, 40, 400];
const MOST_BRANCHES: usize = 3000;

/// What an operation on fractions costs, in the steps of `Limits`.
const STEPS_AN_OPERATION: u64 = 15;

/// `form` is on one side of `limit`.
#[derive(Clone, Debug)]
pub(in crate::properties::solver) struct Fact {
    pub form: Form,
    side: Side,
    limit: Value,
}

pub(in crate::properties::solver) enum Feasibility {
    /// A value for each unknown.
    Feasible(Vec<Number>),
    /// The indices of some facts that cannot hold together.
    Infeasible(BTreeSet<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    AtLeast,
    AtMost,
}

/// A number plus a multiple of an infinitesimal, with which a strict bound is a weak one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Value(Number, Number);

#[derive(Clone)]
struct Bound {
    limit: Value,
    /// The index of the fact that it comes from. A branch has none.
    fact: Option<usize>,
}

/// The unknowns are those of the facts, and then one for each form of several.
struct Simplex<'a> {
    is_whole: &'a [bool],
    /// Each basic unknown as a sum of the others.
    rows: BTreeMap<Unknown, Form>,
    values: Vec<Value>,
    /// By unknown and side.
    bounds: Vec<[Option<Bound>; 2]>,
    /// The forms that the later unknowns stand for.
    forms: Vec<&'a Form>,
    branches: usize,
}

/// The facts behind a contradiction.
type Reasons = BTreeSet<usize>;

impl Fact {
    /// That `inequality` has this truth, with `form` for its own.
    pub(in crate::properties::solver) fn new(
        inequality: &Inequality,
        truth: bool,
        form: Form,
    ) -> Self {
        let (limit, zero) = (inequality.limit.clone(), Number::ZERO);
        let (side, limit) = match (truth, inequality.is_strict) {
            (true, true) => (Side::AtMost, Value(limit, -Number::ONE)),
            (true, false) => (Side::AtMost, Value(limit, zero)),
            (false, true) => (Side::AtLeast, Value(limit, zero)),
            (false, false) if inequality.is_whole => {
                (Side::AtLeast, Value(limit + Number::ONE, zero))
            }
            (false, false) => (Side::AtLeast, Value(limit, Number::ONE)),
        };
        Self { form, side, limit }
    }

    /// That `form` is zero.
    pub(in crate::properties::solver) fn zero(form: &Form) -> [Self; 2] {
        [Side::AtLeast, Side::AtMost].map(|side| Self {
            form: form.clone(),
            side,
            limit: Value::default(),
        })
    }

    /// That adding `change` to its form, however often, keeps this fact true.
    pub(in crate::properties::solver) fn kept_by(&self, change: Form) -> Self {
        Self { form: change, side: self.side, limit: Value::default() }
    }
}

impl Side {
    fn other(self) -> Self {
        if self == Self::AtMost { Self::AtLeast } else { Self::AtMost }
    }

    fn is_broken(self, value: &Value, limit: &Value) -> bool {
        value.cmp(limit) == if self == Self::AtMost { Ordering::Greater } else { Ordering::Less }
    }
}

impl Value {
    fn plus(&self, factor: &Number, other: &Self) -> Self {
        Self(&self.0 + factor * &other.0, &self.1 + factor * &other.1)
    }
}

/// `is_whole` has an entry for each unknown. One that the facts leave free gets a value near zero.
pub(in crate::properties::solver) fn solve(
    facts: &[Fact],
    is_whole: &[bool],
    turn: &mut Turn,
) -> Result<Feasibility, Limit> {
    turn.spend(STEPS_AN_OPERATION * (2 * facts.len() + is_whole.len()) as u64)?;
    for depth in DEPTHS {
        let mut simplex = match Simplex::new(facts, is_whole) {
            Ok(simplex) => simplex,
            Err(reasons) => return Ok(Feasibility::Infeasible(reasons)),
        };
        if let Some(answer) = simplex.branch(depth, turn)? {
            return Ok(answer);
        }
    }
    Err(Limit::Arithmetic)
}

impl<'a> Simplex<'a> {
    fn new(facts: &'a [Fact], is_whole: &'a [bool]) -> Result<Self, Reasons> {
        let (values, bounds) =
            (vec![Value::default(); is_whole.len()], vec![[None, None]; is_whole.len()]);
        let mut simplex = Self {
            is_whole,
            rows: BTreeMap::new(),
            values,
            bounds,
            forms: Vec::new(),
            branches: 0,
        };
        let mut sums = HashMap::new();
        for (at, Fact { form, side, limit }) in facts.iter().enumerate() {
            let unknown = match form.0.first_key_value() {
                Some((unknown, factor)) if form.0.len() == 1 && factor.is_one() => *unknown,
                _ => *sums.entry(form).or_insert_with(|| {
                    simplex.forms.push(form);
                    simplex.values.push(Value::default());
                    simplex.bounds.push([None, None]);
                    Unknown(simplex.values.len() - 1)
                }),
            };
            simplex.restrict(unknown, *side, Bound { limit: limit.clone(), fact: Some(at) })?;
        }
        for (form, at) in simplex.forms.iter().zip(is_whole.len()..) {
            let terms = form.0.iter().map(|(it, factor)| (factor, &simplex.values[it.0]));
            simplex.values[at] =
                terms.fold(Value::default(), |sum, (factor, it)| sum.plus(factor, it));
            simplex.rows.insert(Unknown(at), (*form).clone());
        }
        Ok(simplex)
    }

    fn bound(&self, unknown: Unknown, side: Side) -> Option<&Bound> {
        self.bounds[unknown.0][side as usize].as_ref()
    }

    /// Adds a bound, unless there is a tighter one.
    fn restrict(&mut self, unknown: Unknown, side: Side, bound: Bound) -> Result<(), Reasons> {
        if self
            .bound(unknown, side)
            .is_some_and(|known| !side.is_broken(&known.limit, &bound.limit))
        {
            return Ok(());
        }
        if let Some(opposite) = self.bound(unknown, side.other())
            && side.is_broken(&opposite.limit, &bound.limit)
        {
            return Err(bound.fact.into_iter().chain(opposite.fact).collect());
        }
        if !self.rows.contains_key(&unknown)
            && side.is_broken(&self.values[unknown.0], &bound.limit)
        {
            self.shift(unknown, &bound.limit.plus(&-Number::ONE, &self.values[unknown.0]));
        }
        self.bounds[unknown.0][side as usize] = Some(bound);
        Ok(())
    }

    /// Adds `change` to an unknown that is not basic.
    fn shift(&mut self, unknown: Unknown, change: &Value) {
        self.values[unknown.0] = self.values[unknown.0].plus(&Number::ONE, change);
        for (basic, row) in &self.rows {
            if let Some(factor) = row.0.get(&unknown) {
                self.values[basic.0] = self.values[basic.0].plus(factor, change);
            }
        }
    }

    /// Meets all bounds over the real numbers, or finds why that cannot be done. Taking the first
    /// unknown that will do, which is Bland's rule, makes it end.
    fn repair(&mut self, turn: &mut Turn) -> Result<Option<Reasons>, Limit> {
        loop {
            let broken = |&basic: &Unknown| {
                [Side::AtLeast, Side::AtMost].into_iter().find_map(|side| {
                    let bound = self.bound(basic, side)?;
                    side.is_broken(&self.values[basic.0], &bound.limit)
                        .then_some((basic, side, bound))
                })
            };
            let Some((basic, side, bound)) = self.rows.keys().find_map(broken) else {
                return Ok(None);
            };
            // The bound that keeps an unknown from moving the way that would help.
            let obstacle = |(unknown, factor): (&Unknown, &Number)| {
                let side = if *factor > Number::ZERO { side.other() } else { side };
                self.bound(*unknown, side).filter(|it| it.limit == self.values[unknown.0])
            };
            let row = &self.rows[&basic].0;
            let Some((&entering, factor)) = row.iter().find(|&term| obstacle(term).is_none())
            else {
                let bounds = row.iter().filter_map(obstacle).chain([bound]);
                return Ok(Some(bounds.filter_map(|it| it.fact).collect()));
            };
            let gap = bound.limit.plus(&-Number::ONE, &self.values[basic.0]);
            self.shift(entering, &Value::default().plus(&(Number::ONE / factor), &gap));
            let operations = self.pivot(basic, entering);
            turn.spend(STEPS_AN_OPERATION * operations as u64)?;
        }
    }

    /// Makes `entering` basic in place of `leaving`, and gives the number of operations.
    fn pivot(&mut self, leaving: Unknown, entering: Unknown) -> usize {
        let mut row = self.rows.remove(&leaving).unwrap_or_default();
        let factor = row.0.remove(&entering).unwrap_or(Number::ONE);
        row.add_term(leaving, -Number::ONE);
        let row = row.times(&(-Number::ONE / factor));
        let mut operations = self.rows.len() / 2 + row.0.len();
        for other in self.rows.values_mut() {
            if let Some(factor) = other.0.remove(&entering) {
                other.add(&factor, &row);
                operations += 2 * row.0.len();
            }
        }
        self.rows.insert(entering, row);
        operations
    }

    /// `None` if no answer lies within `depth` more branches.
    fn branch(&mut self, depth: usize, turn: &mut Turn) -> Result<Option<Feasibility>, Limit> {
        if let Some(reasons) = self.repair(turn)? {
            return Ok(Some(Feasibility::Infeasible(reasons)));
        }
        let is_fraction =
            |at: &usize| !self.values[*at].0.is_int() || !self.values[*at].1.is_zero();
        let mut wholes = (0..self.is_whole.len()).filter(|at| self.is_whole[*at]);
        let Some(at) = wholes.find(is_fraction) else {
            return Ok(Some(Feasibility::Feasible(self.numbers())));
        };
        if let Some(reasons) =
            self.rows.iter().find_map(|(basic, row)| self.indivisible(*basic, row))
        {
            return Ok(Some(Feasibility::Infeasible(reasons)));
        }
        self.branches += 1;
        if depth == 0 || self.branches > MOST_BRANCHES {
            return Ok(None);
        }
        turn.spend(STEPS_AN_OPERATION * self.values.len() as u64)?;
        let Value(number, infinitesimal) = &self.values[at];
        let is_just_below = number.is_int() && *infinitesimal < Number::ZERO;
        let below = Number::from(number.floor()) - Number::from(u8::from(is_just_below));
        let mut halves = [(Side::AtMost, below.clone()), (Side::AtLeast, &below + Number::ONE)];
        // The half nearer to zero comes first.
        halves.rotate_left(usize::from(below < Number::ZERO));
        let mut all = Some(Reasons::new());
        for (side, limit) in halves {
            let before = self.bounds[at].clone();
            let bound = Bound { limit: Value(limit, Number::ZERO), fact: None };
            let answer = match self.restrict(Unknown(at), side, bound) {
                Ok(()) => self.branch(depth - 1, turn)?,
                Err(reasons) => Some(Feasibility::Infeasible(reasons)),
            };
            self.bounds[at] = before;
            match answer {
                Some(Feasibility::Infeasible(reasons)) => all = all.map(|it| &it | &reasons),
                Some(feasible) => return Ok(Some(feasible)),
                None => all = None,
            }
        }
        Ok(all.map(Feasibility::Infeasible))
    }

    /// The facts that make a row say something like `2x - 2y = 1`, on which branching would not end.
    fn indivisible(&self, basic: Unknown, row: &Form) -> Option<Reasons> {
        let (mut reasons, mut constant, mut factors) = (Reasons::new(), Number::ZERO, Vec::new());
        let is_whole = |it: &Unknown| match it.0.checked_sub(self.is_whole.len()) {
            Some(at) => {
                self.forms[at].0.iter().all(|(it, factor)| self.is_whole[it.0] && factor.is_int())
            }
            None => self.is_whole[it.0],
        };
        let minus = -Number::ONE;
        for (unknown, factor) in row.0.iter().chain([(&basic, &minus)]) {
            match &self.bounds[unknown.0] {
                [Some(low), Some(high)] if low.limit == high.limit => {
                    constant += factor * &low.limit.0;
                    reasons.extend(low.fact.into_iter().chain(high.fact));
                }
                _ if is_whole(unknown) => factors.push(factor),
                _ => return None,
            }
        }
        let divisor = common_divisor(factors.into_iter());
        (!divisor.is_zero() && !(constant / divisor).is_int()).then_some(reasons)
    }

    /// The values with a number for the infinitesimal. A power of two is exact in a trace too.
    fn numbers(&self) -> Vec<Number> {
        let mut small = Number::ONE;
        let real = |it: &Value, small: &Number| Value(&it.0 + &it.1 * small, Number::ZERO);
        for (value, bounds) in self.values.iter().zip(&self.bounds) {
            for (bound, side) in bounds.iter().zip([Side::AtLeast, Side::AtMost]) {
                let Some(Bound { limit, .. }) = bound else { continue };
                while side.is_broken(&real(value, &small), &real(limit, &small)) {
                    small /= Number::from(2);
                }
            }
        }
        self.values[..self.is_whole.len()].iter().map(|it| real(it, &small).0).collect()
    }
}
