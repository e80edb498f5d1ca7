//! Which values are of one kind, because one is copied to another, compared with it or indexes it.
//!
//! The values of one *sort* are renamed together, so only what commutes with a renaming may be done
//! to them. Adding a constant does, if what is added to is renamed in step: `_pid - 1` is of the sort
//! of `_pid`, shifted. Any other arithmetic *breaks* a sort, and its values are then never renamed.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::subject::Cause;
use crate::models::promela::program::ScalarType;

/// The most values that a sort may come to have through truncation.
const MOST_VALUES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SortId(usize);

/// The values of `id`, with `shift` added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sort {
    pub id: SortId,
    pub shift: i64,
}

/// Something that is done with a sort.
pub(super) enum Use {
    Breaks(Cause),
    /// The text names this value.
    Literal(i64),
    /// It may have this value.
    Value(i64),
    /// It matters whether a value is below this one.
    Threshold(i64, Cause),
    Stored(ScalarType, Cause),
}

/// A union-find structure with shifts.
#[derive(Default)]
pub(super) struct Sorts {
    /// For each sort, what it is in terms of another or of itself, and how many lie below it.
    parents: Vec<(Sort, usize)>,
    uses: Vec<(Sort, Use)>,
}

/// What a renaming of one sort must respect. Its values are without any shift.
#[derive(Default)]
pub(super) struct Domain {
    /// No step gives the sort another value, as long as it has only these.
    pub values: BTreeSet<i64>,
    pub literals: HashSet<i64>,
    thresholds: BTreeMap<i64, Cause>,
    /// The values that truncation changes or gives.
    pinned: HashMap<i64, Cause>,
    stores: Vec<(i64, ScalarType, Cause)>,
}

impl Sort {
    pub(super) fn plus(self, shift: i64) -> Self {
        Self { shift: self.shift + shift, ..self }
    }
}

impl Sorts {
    pub(super) fn fresh(&mut self) -> Sort {
        self.parents.push_mut((Sort { id: SortId(self.parents.len()), shift: 0 }, 1)).0
    }

    /// The same sort, in terms of the one that stands for all that are united with it.
    pub(super) fn resolved(&self, mut sort: Sort) -> Sort {
        while self.parents[sort.id.0].0.id != sort.id {
            sort = self.parents[sort.id.0].0.plus(sort.shift);
        }
        sort
    }

    pub(super) fn unite(&mut self, a: Sort, b: Sort, clash: impl FnOnce() -> Cause) {
        let mut pair = [a, b].map(|it| self.resolved(it));
        pair.sort_by_key(|it| self.parents[it.id.0].1);
        let [small, large] = pair;
        if small.id != large.id {
            self.parents[small.id.0].0 = large.plus(-small.shift);
            self.parents[large.id.0].1 += self.parents[small.id.0].1;
        } else if small.shift != large.shift {
            self.note(a, Use::Breaks(clash()));
        }
    }

    pub(super) fn note(&mut self, sort: Sort, how: Use) {
        self.uses.push((sort, how));
    }

    /// The first cause for each resolved sort that is broken.
    pub(super) fn broken(&self) -> HashMap<SortId, &Cause> {
        let causes = self.uses.iter().rev().filter_map(|(sort, how)| match how {
            Use::Breaks(cause) => Some((self.resolved(*sort).id, cause)),
            _ => None,
        });
        causes.collect()
    }

    /// The domain of each of these resolved sorts, given their positions.
    pub(super) fn domains(&self, positions: &HashMap<SortId, usize>) -> Vec<Domain> {
        let mut domains: Vec<_> = positions.iter().map(|_| Domain::default()).collect();
        for (sort, how) in &self.uses {
            let Sort { id, shift } = self.resolved(*sort);
            let Some(domain) = positions.get(&id).map(|at| &mut domains[*at]) else { continue };
            match how {
                Use::Breaks(_) => {}
                Use::Literal(value) => {
                    domain.literals.insert(value - shift);
                    domain.values.insert(value - shift);
                }
                Use::Value(value) => _ = domain.values.insert(value - shift),
                Use::Threshold(value, cause) => {
                    domain.thresholds.entry(value - shift).or_insert_with(|| cause.clone());
                }
                Use::Stored(scalar, cause) => {
                    if !domain.stores.iter().any(|it| (it.0, it.1) == (shift, *scalar)) {
                        domain.stores.push((shift, *scalar, cause.clone()));
                    }
                }
            }
        }
        domains
    }
}

/// What a variable of this type holds once it is given `value`.
fn truncated(scalar: ScalarType, value: i64) -> i64 {
    let spare = i64::BITS - scalar.bits;
    if scalar.signed { value << spare >> spare } else { value & ((1 << scalar.bits) - 1) }
}

impl Domain {
    /// Adds the values that truncation gives, once all others are there.
    pub(super) fn close(&mut self) {
        let mut pending = Vec::from_iter(self.values.iter().copied());
        while let Some(value) = pending.pop() {
            for (shift, scalar, cause) in &self.stores {
                let stored = truncated(*scalar, value + shift) - shift;
                if self.values.len() > MOST_VALUES {
                    return self.pinned.extend(self.values.iter().map(|it| (*it, cause.clone())));
                }
                if stored != value {
                    self.pinned.extend([value, stored].map(|it| (it, cause.clone())));
                    pending.extend(self.values.insert(stored).then_some(stored));
                }
            }
        }
    }

    /// Fails if something other than a literal tells two values apart.
    pub(super) fn allows_swap(&self, a: i64, b: i64) -> Result<(), Cause> {
        let between = self.thresholds.range(a.min(b) + 1..).next().filter(|it| *it.0 <= a.max(b));
        let cause = self.pinned.get(&a).or(self.pinned.get(&b)).or(between.map(|it| it.1));
        cause.cloned().map_or(Ok(()), Err)
    }
}
