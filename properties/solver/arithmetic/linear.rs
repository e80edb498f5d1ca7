//! Linear sums and inequalities.

use std::collections::BTreeMap;

/// An exact fraction of any size.
pub(in crate::properties::solver) type Number = dashu_ratio::RBig;

/// The index of a number that is to be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::properties::solver) struct Unknown(pub usize);

/// A sum of multiples of unknowns. No factor is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::properties::solver) struct Form(pub BTreeMap<Unknown, Number>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::properties::solver) struct Linear {
    pub form: Form,
    pub constant: Number,
}

/// `form <= limit`, or `form < limit` if it is strict. The form's factors are whole and have no
/// common divisor, and the first is positive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::properties::solver) struct Inequality {
    pub form: Form,
    pub limit: Number,
    pub is_strict: bool,
    /// Whether all its unknowns are whole. Then it is not strict, and its limit is whole.
    pub is_whole: bool,
}

/// The number that was written, of which `real` is the nearest binary fraction.
pub(in crate::properties::solver) fn decimal(real: f64) -> Number {
    let text = real.abs().to_string();
    let (ten, decimals) = (Number::from(10), text.split_once('.').map_or(0, |it| it.1.len()));
    let digits = text.chars().filter_map(|c| c.to_digit(10));
    let whole = digits.fold(Number::ZERO, |sum, digit| sum * &ten + Number::from(digit));
    let magnitude = (0..decimals).fold(whole, |value, _| value / &ten);
    if real < 0.0 { -magnitude } else { magnitude }
}

/// The largest fraction of which all `numbers` are whole multiples.
pub(super) fn common_divisor<'a>(numbers: impl Iterator<Item = &'a Number>) -> Number {
    let euclid = |mut a: Number, b: &Number| {
        let mut b = if *b < Number::ZERO { -b.clone() } else { b.clone() };
        while !b.is_zero() {
            let rest = &a - &b * Number::from((&a / &b).floor());
            (a, b) = (b, rest);
        }
        a
    };
    numbers.fold(Number::ZERO, euclid)
}

impl Form {
    pub(in crate::properties::solver) fn of(unknown: Unknown) -> Self {
        Self([(unknown, Number::ONE)].into())
    }

    pub(in crate::properties::solver) fn add_term(&mut self, unknown: Unknown, factor: Number) {
        let sum = self.0.remove(&unknown).unwrap_or_default() + factor;
        if !sum.is_zero() {
            self.0.insert(unknown, sum);
        }
    }

    /// Adds `factor` times `other`.
    pub(in crate::properties::solver) fn add(&mut self, factor: &Number, other: &Self) {
        other.0.iter().for_each(|(unknown, own)| self.add_term(*unknown, factor * own));
    }

    pub(in crate::properties::solver) fn times(&self, factor: &Number) -> Self {
        let mut product = Self::default();
        product.add(factor, self);
        product
    }

    /// The same sum of other unknowns.
    pub(in crate::properties::solver) fn renamed(
        &self,
        mut name: impl FnMut(Unknown) -> Unknown,
    ) -> Self {
        let mut renamed = Self::default();
        self.0
            .iter()
            .for_each(|(unknown, factor)| renamed.add_term(name(*unknown), factor.clone()));
        renamed
    }

    pub(in crate::properties::solver) fn value(&self, of: impl Fn(Unknown) -> Number) -> Number {
        self.0.iter().fold(Number::ZERO, |sum, (unknown, factor)| sum + factor * of(*unknown))
    }
}

impl Linear {
    pub(in crate::properties::solver) fn constant(constant: Number) -> Self {
        Self { form: Form::default(), constant }
    }

    pub(in crate::properties::solver) fn plus(&self, other: &Self) -> Self {
        let mut form = self.form.clone();
        form.add(&Number::ONE, &other.form);
        Self { form, constant: &self.constant + &other.constant }
    }

    pub(in crate::properties::solver) fn times(&self, factor: &Number) -> Self {
        Self { form: self.form.times(factor), constant: &self.constant * factor }
    }

    /// `self <= 0` as an inequality and the truth that it must have. `Err` is the truth itself, if
    /// there is no unknown.
    pub(in crate::properties::solver) fn at_most_zero(
        &self,
        is_whole: impl Fn(Unknown) -> bool,
    ) -> Result<(Inequality, bool), bool> {
        let Some(first) = self.form.0.values().next() else {
            return Err(self.constant <= Number::ZERO);
        };
        // `-x <= 3` is the negation of `x < -3`.
        let is_turned = *first < Number::ZERO;
        let divisor = common_divisor(self.form.0.values());
        let Self { form, constant } =
            self.times(&(if is_turned { -Number::ONE } else { Number::ONE } / divisor));
        let is_whole = form.0.keys().all(|it| is_whole(*it));
        let limit = match (is_whole, is_turned) {
            (true, true) => Number::from((-constant).ceil()) - Number::ONE,
            (true, false) => Number::from((-constant).floor()),
            (false, _) => -constant,
        };
        Ok((Inequality { form, limit, is_strict: is_turned && !is_whole, is_whole }, !is_turned))
    }
}

impl Inequality {
    /// Whether it holds if its form has this value.
    pub(in crate::properties::solver) fn admits(&self, value: &Number) -> bool {
        if self.is_strict { *value < self.limit } else { *value <= self.limit }
    }
}
