//! Properties: suites, patterns, lints, checks on models, vacuity, and their results.

pub(crate) mod catalogue;
pub(crate) mod check;
pub(crate) mod lints;
pub(crate) mod occurrences;
pub(crate) mod quantity;
pub(crate) mod results;
pub(crate) mod settings;
pub(crate) mod suite;
pub(crate) mod text;
pub(crate) mod understanding;
mod vacuity;
