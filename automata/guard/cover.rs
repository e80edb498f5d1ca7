//! Guards as short expressions: irredundant sums of products, factored where those are long.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::{AtomId, Cube, Guard, Guards};
use crate::base::Limit;
use crate::ltl::Formula;

/// A sum of more products than this is factored, if it can be.
const SHORT_SUM: usize = 24;

/// A sum that cannot be factored is split on its first atom if it has more products than this.
const LONG_SUM: usize = SHORT_SUM * SHORT_SUM;

/// A longer label is refused. Some functions, such as parity, have no short one.
const MAX_LITERALS: usize = 1 << 20;

/// An expression in negation normal form. An empty `All` is true, and an empty `Any` false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Literal(AtomId, bool),
    All(Vec<Label>),
    Any(Vec<Label>),
}

impl Label {
    pub(crate) fn to_formula(&self, atoms: &[Formula]) -> Formula {
        let each = |parts: &[Self]| Vec::from_iter(parts.iter().map(|it| it.to_formula(atoms)));
        match self {
            Self::Literal(atom, true) => atoms[atom.index()].clone(),
            Self::Literal(atom, false) => atoms[atom.index()].negated(),
            Self::All(parts) => Formula::all(each(parts)),
            Self::Any(parts) => Formula::any(each(parts)),
        }
    }

    fn join(is_conjunction: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = vec![];
        for part in parts {
            match (part, is_conjunction) {
                (Self::All(inner), true) | (Self::Any(inner), false) => flat.extend(inner),
                (part, _) => flat.push(part),
            }
        }
        match flat.len() {
            1 => flat.swap_remove(0),
            _ if is_conjunction => Self::All(flat),
            _ => Self::Any(flat),
        }
    }

    fn sum(cubes: Vec<Cube>) -> Self {
        let literal = |(atom, value)| Self::Literal(atom, value);
        Self::join(
            false,
            cubes.into_iter().map(|cube| Self::join(true, cube.into_iter().map(literal))),
        )
    }
}

/// A cover under construction.
struct Cover {
    cubes: Vec<Cube>,
    /// The literals chosen on the way down, with which the next cube starts.
    path: Cube,
    most: usize,
}

impl Guards {
    /// An irredundant sum of prime products that equals the guard on the possible letters, unless
    /// it has more than `most`.
    pub(crate) fn cubes(&mut self, guard: Guard, most: usize) -> Option<Vec<Cube>> {
        if self.possible == Guard::TRUE
            && let Some(cube) = self.as_cube(guard)
        {
            return Some(vec![cube]);
        }
        let (lower, upper) = (self.and(guard, self.possible), self.or(guard, !self.possible));
        let mut cover = Cover { cubes: vec![], path: vec![], most };
        self.cover(lower, upper, &mut cover)?;
        cover.cubes.sort_by_cached_key(|cube| {
            cube.iter().map(|&(atom, value)| (atom, !value)).collect::<Vec<_>>()
        });
        Some(cover.cubes)
    }

    /// Minato and Morreale's recursion: covers some function between `lower` and `upper`.
    fn cover(&mut self, lower: Guard, upper: Guard, cover: &mut Cover) -> Option<Guard> {
        self.work.check().ok()?;
        if lower == Guard::FALSE {
            return Some(lower);
        }
        if upper == Guard::TRUE {
            cover.cubes.push(cover.path.clone());
            return (cover.cubes.len() <= cover.most).then_some(upper);
        }
        let atom = self.top(lower).min(self.top(upper));
        let (lower, upper) = (self.cofactors(lower, atom), self.cofactors(upper, atom));
        let mut side = |value, lower, upper, other_upper: Guard| {
            let needs_literal = self.and(lower, !other_upper);
            cover.path.push((atom, value));
            let covered = self.cover(needs_literal, upper, cover)?;
            cover.path.pop();
            Some((covered, self.and(lower, !covered)))
        };
        let (low, low_left) = side(false, lower.0, upper.0, upper.1)?;
        let (high, high_left) = side(true, lower.1, upper.1, upper.0)?;
        let (left, room) = (self.or(low_left, high_left), self.and(upper.0, upper.1));
        let both = self.cover(left, room, cover)?;
        let (low, high) = (self.or(low, both), self.or(high, both));
        Some(self.branch(atom, low, high))
    }

    /// The expression with which the guard is written.
    pub(crate) fn label(&mut self, guard: Guard) -> Result<Label, Limit> {
        let label = self.expression(guard, &mut { MAX_LITERALS });
        self.work.check()?;
        label.ok_or(Limit::Memory)
    }

    /// `None` if it would take more than `literals_left`.
    fn expression(&mut self, guard: Guard, literals_left: &mut usize) -> Option<Label> {
        let mut sum = |guards: &mut Self, most| {
            let cubes = guards.cubes(guard, most)?;
            *literals_left = literals_left.saturating_sub(cubes.iter().map(Vec::len).sum());
            Some((*literals_left > 0).then(|| Label::sum(cubes)))
        };
        if let Some(label) = sum(self, SHORT_SUM) {
            return label;
        }
        let (factors, terms) = (self.factors(guard), self.factors(!guard));
        let (is_conjunction, parts) = if factors.len() > 1 {
            (true, factors)
        } else if terms.len() > 1 {
            (false, terms.into_iter().map(|term| !term).collect())
        } else if let Some(label) = sum(self, LONG_SUM) {
            return label;
        } else {
            let atom = self.top(guard);
            let (low, high) = self.cofactors(guard, atom);
            (
                false,
                vec![self.branch(atom, Guard::FALSE, high), self.branch(atom, low, Guard::FALSE)],
            )
        };
        let parts: Option<Vec<_>> =
            parts.into_iter().map(|part| self.expression(part, literals_left)).collect();
        Some(Label::join(is_conjunction, parts?))
    }

    /// Conjuncts over disjoint ranges of atoms. They meet at the nodes through which every path
    /// to true passes.
    fn factors(&mut self, guard: Guard) -> Vec<Guard> {
        let mut cuts = vec![];
        let mut frontier = BTreeSet::from([(self.top(guard), guard)]);
        while let Some((atom, part)) = frontier.pop_first().filter(|(_, part)| !part.is_constant())
        {
            if frontier.is_empty() {
                cuts.push(part);
            }
            let (low, high) = self.cofactors(part, atom);
            let children = [low, high].into_iter().filter(|child| *child != Guard::FALSE);
            frontier.extend(children.map(|child| (self.top(child), child)));
        }
        cuts.push(Guard::TRUE);
        let factor = |pair: &[Guard]| {
            let stop = |_: &Self, part| (part == pair[1]).then_some(Guard::TRUE);
            self.rebuild(pair[0], &stop, &mut HashMap::new())
        };
        cuts.windows(2).map(factor).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ltl::arbitrary::for_all;

    fn meaning(guards: &mut Guards, label: &Label) -> Guard {
        let mut each = |parts: &[Label]| parts.iter().map(|part| meaning(guards, part)).collect();
        match label {
            Label::Literal(atom, value) => guards.literal(*atom, *value),
            Label::All(parts) => {
                let parts = each(parts);
                guards.all(parts)
            }
            Label::Any(parts) => {
                let parts = each(parts);
                guards.any(parts)
            }
        }
    }

    #[test]
    fn labels_mean_their_guards_and_covers_are_irredundant() {
        for_all(300, 30, |clauses: Vec<(u8, u8, u8)>| {
            let literal =
                |code: u8| (AtomId::new(usize::from(code / 2 % 12)), code.is_multiple_of(2));
            let cubes = clauses.iter().map(|&(a, b, c)| [a, b, c].map(literal).to_vec());
            let guards = &mut Guards::default();
            let guard = !meaning(guards, &Label::sum(cubes.collect()));
            let (label, cover) =
                (guards.label(guard).unwrap(), guards.cubes(guard, usize::MAX).unwrap());
            let is_needed = |at| {
                let others = [&cover[..at], &cover[at + 1..]].concat();
                meaning(guards, &Label::sum(others)) != guard
            };
            (0..cover.len()).all(is_needed) && meaning(guards, &label) == guard
        });
    }

    #[test]
    fn a_long_product_of_sums_stays_factored() {
        let pair =
            |at| Label::Any([at, at + 1].map(|at| Label::Literal(AtomId::new(at), true)).to_vec());
        let product = Label::All((0..80).step_by(2).map(pair).collect());
        let guards = &mut Guards::default();
        let guard = meaning(guards, &product);
        assert_eq!(guards.label(guard), Ok(product));
    }
}
