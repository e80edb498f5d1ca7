//! Describing a formula to its author: in English, by its class, by examples and by a pattern.

mod blame;
mod class;
mod english;
mod examples;
mod matching;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use blame::blame;
pub use class::Class;
pub(crate) use class::classify;
pub(crate) use english::{english, outline};
pub(crate) use examples::examples;
pub(crate) use matching::equal_pattern;
pub(crate) use tree::parse_tree;
