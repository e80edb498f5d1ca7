//! What a formula means: its reading, its class, its example traces.

mod blame;
mod class;
mod comparison;
mod english;
mod examples;
mod matching;
mod solver;
#[cfg(test)]
mod tests;
mod theory;
mod walk;
mod word;

pub(crate) use blame::blame;
pub(crate) use class::{Class, classify};
pub(crate) use comparison::{Comparison, Relation};
pub(crate) use english::english;
pub(crate) use examples::examples;
pub(crate) use matching::equal_pattern;
pub(crate) use solver::{Budget, Solver};
pub(crate) use theory::{Names, Theory};
pub(crate) use walk::{Party, Walker};
pub(crate) use word::{Letter, Word};
