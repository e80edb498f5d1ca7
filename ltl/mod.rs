//! Formulas of linear temporal logic, traces, and the direct evaluation of one on the other.

pub(crate) mod print;
pub(crate) mod syntax;
pub(crate) mod text;

pub use syntax::Formula;
