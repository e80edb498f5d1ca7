//! Formulas of linear temporal logic, traces, and the direct evaluation of one on the other.
//!
//! A [`Formula`] is read with [`str::parse`], or with a [`Parser`] for another [`Dialect`] and for
//! warnings. A [`View`] takes a formula apart, and [`Formula::build`] puts one together. A
//! [`Trace`] is one infinite run, on which a formula is true or false.
//!
//! ```
//! use lariat::ltl::{Formula, Trace, Unary, View};
//!
//! let response: Formula = "req -> F ack".parse()?;
//! let always = Formula::build(View::Unary(Unary::Always, &response))?;
//! let trace: Trace = "req; ack; req; cycle{-}".parse()?;
//! assert!(trace.satisfies(&response) && !trace.satisfies(&always));
//! # Ok::<(), lariat::Error>(())
//! ```

// Each module uses only those on later lines:
//
//   parse, trace               text to a formula, and text to a trace
//   export                     a formula for another tool
//   print, view, evaluate      a formula's text, its parts, and its value on a lasso
//   fold                       a formula without its constants
//   syntax                     the formula as it was written
//   atom                       the expressions inside atoms
//   grammar                    text to a parse tree
//   dialect, operator, quote   what all of them share

#[cfg(test)]
pub(crate) mod arbitrary;
pub(crate) mod atom;
mod dialect;
pub(crate) mod evaluate;
mod export;
pub(crate) mod fold;
pub(crate) mod grammar;
pub(crate) mod operator;
pub(crate) mod parse;
pub(crate) mod print;
pub(crate) mod quote;
pub(crate) mod syntax;
mod trace;
mod view;

pub use dialect::Dialect;
pub use export::Target;
pub use operator::{Binary, Bounded, Junction, Unary};
pub use parse::{Parsed, Parser};
pub use print::Notation;
pub use syntax::Formula;
pub use trace::{Trace, TraceStep};
pub use view::View;
