//! The values that atoms cannot have together.
//!
//! A translation uses them by reading each impossible letter as the nearest possible one. That
//! commutes with `&`, `|` and `!`, so only the guards of the atoms change, and no pass needs to
//! know. An impossible guard becomes false, and one that always holds becomes true.

use super::guard::{AtomId, Guard, Guards};

/// The decision diagram of the possible letters can double with every two atoms.
const MOST_ATOMS: usize = 24;

/// Comparisons of one variable with numbers take about the square of their count.
const MOST_QUESTIONS: usize = 2000;

/// What is known about atoms that are not independent, such as `n > 5` and `n > 3`.
///
/// [`Analyser::relations`](crate::properties::Analyser::relations) finds it, and
/// [`Translator::relations`](super::Translator::relations) uses it. The default knows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Relations {
    /// Conjunctions of literals that hold at no step.
    impossible: Vec<Vec<(String, bool)>>,
}

impl Relations {
    /// Asks `is_possible` about the values of the atoms within each group. It must say yes when in
    /// doubt. Past the limits above, what is left counts as possible.
    pub(crate) fn find<'a>(
        groups: impl IntoIterator<Item = Vec<&'a str>>,
        mut is_possible: impl FnMut(&[(&'a str, bool)]) -> bool,
    ) -> Self {
        let (mut impossible, mut room, mut questions) = (vec![], MOST_ATOMS, 0..MOST_QUESTIONS);
        for mut group in groups {
            group.truncate(room);
            let before = impossible.len();
            let mut pending = vec![vec![]];
            while let Some(literals) = pending.pop() {
                let Some(&atom) = group.get(literals.len()) else { continue };
                for (value, _) in [false, true].into_iter().zip(&mut questions) {
                    let longer = [&literals[..], &[(atom, value)]].concat();
                    if is_possible(&longer) {
                        pending.push(longer);
                    } else {
                        let owned = longer.into_iter().map(|(atom, value)| (atom.into(), value));
                        impossible.push(owned.collect());
                    }
                }
            }
            room -= if impossible.len() > before { group.len() } else { 0 };
        }
        Self { impossible }
    }

    /// Whether a step may have these values. An atom whose value is `None` may have either.
    pub fn allow(&self, value: impl Fn(&str) -> Option<bool>) -> bool {
        let holds = |(atom, wanted): &(String, bool)| value(atom) == Some(*wanted);
        !self.impossible.iter().any(|literals| literals.iter().all(holds))
    }

    /// The letters that are not known to be impossible. `number` finds an automaton's atoms.
    pub(super) fn possible(
        &self,
        guards: &mut Guards,
        number: impl Fn(&str) -> Option<AtomId>,
    ) -> Guard {
        let cube = |literals: &Vec<(String, bool)>| {
            let numbered = literals.iter().map(|(atom, value)| Some((number(atom)?, *value)));
            Some(guards.of_cube(&numbered.collect::<Option<Vec<_>>>()?))
        };
        let cubes = self.impossible.iter().filter_map(cube).collect();
        Some(!guards.any(cubes)).filter(|it| *it != Guard::FALSE).unwrap_or(Guard::TRUE)
    }
}
