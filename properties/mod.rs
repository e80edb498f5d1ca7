//! Properties: suites, patterns, lints, checks on models, vacuity, and their results.
//!
//! A [`Checker`] holds a Rust model to a formula or a suite, and gives a [`Report`].

pub(crate) mod catalogue;
pub(crate) mod check;
mod checker;
pub(crate) mod lints;
pub(crate) mod occurrences;
mod outcome;
pub(crate) mod quantity;
pub(crate) mod results;
pub(crate) mod settings;
pub(crate) mod suite;
pub(crate) mod text;
pub(crate) mod understanding;
mod vacuity;

pub use checker::Checker;
pub use results::{CheckResult, Finding, Report, Verdict};
pub use settings::Vacuity;
