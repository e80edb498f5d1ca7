//! Properties: suites, patterns, lints, checks on models, vacuity, and their results.
//!
//! - A [`Checker`] checks a model of any kind against formulas or a [`Suite`].
//! - It gives a [`Report`], with a [`CheckResult`] for each check.
//! - An [`Analyser`] compares and explains formulas, and a [`Tester`] tests a suite, with no model.
//! - The [`catalogue`] has patterns to fill in.

mod analysis;
pub mod catalogue;
mod check;
mod checker;
mod coverage;
mod explain;
mod inquiry;
mod lints;
mod occurrences;
pub mod quantity;
mod report;
mod settings;
mod solver;
mod suite;
mod vacuity;

pub use analysis::{Analyser, Comparison, Entailment, Explanation, Satisfiability};
pub use check::{Conforming, EmptyCell, Exploration, Progress, Scenarios};
pub use checker::{Checkable, Checker};
pub use explain::Class;
pub use lints::Tester;
pub use report::{
    Catch, CheckResult, EarlyResults, Exercised, Expect, Finding, KeyResult, Location, Mutant,
    MutantStatus, Pending, Report, Shard, StatementUse, Status, SuiteOutline, Verdict,
};
pub use settings::Vacuity;
pub use suite::{LoadedSuite, ModelEntry, Property, Specification, Suite};
