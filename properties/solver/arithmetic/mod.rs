//! Linear arithmetic over whole and real numbers, in exact fractions.

mod linear;
mod simplex;

pub(super) use linear::{Form, Inequality, Linear, Number, Unknown, decimal};
pub(super) use simplex::{Fact, Feasibility, solve};
