//! The models that are read from text or run as programs: Promela, state graphs, logs and more.
//!
//! A [`Loader`] opens any [`Kind`] of them as a [`LoadedModel`], which the same
//! [`Checker`](crate::properties::Checker) checks as a [Rust model](crate::product::Model).
//!
//! ```
//! use lariat::models::Loader;
//! use lariat::properties::Checker;
//!
//! let text = "byte n; active proctype Count() { do :: n = (n + 1) % N od }";
//! let model = Loader::new().define("N", "3").parse("count.pml", text)?;
//! Checker::new(&model).formulas(["G F n == 2", "G n < 3"])?.assert_passed();
//!
//! let log = Loader::new().parse("door.csv", "open,alarm\n0,0\n1,1\n")?;
//! assert!(!Checker::new(&log).formula("G !alarm")?.passed());
//! # Ok::<(), lariat::Error>(())
//! ```

// Each kind plugs into the traits of `product::model`, and none knows a search.
pub(crate) mod export;
mod graph;
mod interner;
mod json;
mod kind;
mod loader;
mod log;
mod near_miss;
mod origin;
mod predicate;
mod program;
pub(crate) mod promela;
pub(crate) mod rust;
pub(crate) mod saved;
mod step_names;

pub use self::export::GraphFormat;
pub(crate) use self::graph::dot::label_item;
pub use self::kind::Kind;
pub use self::loader::{LoadedModel, Loader};
pub(crate) use self::loader::{System, name_of_files};
pub(crate) use self::log::{folded, truth_word};
pub(crate) use self::origin::{Launch, Origin};
pub use self::program::end_programs;
pub use self::promela::{Change, Jit};
pub use self::saved::{Retrace, SavedRun};

/// The code of the warning about a define that has no effect.
pub(crate) const UNUSED_DEFINE: &str = "unused-define";
