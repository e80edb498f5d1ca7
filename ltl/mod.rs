//! Formulas of linear temporal logic, traces, and the direct evaluation of one on the other.

pub(crate) mod text;
