//! Promela, as Spin runs it. A model goes from text to steps through these modules:
//!
//! | Module | From | To |
//! |---|---|---|
//! | [`syntax`] | text | a syntax tree, with macros and inlines expanded |
//! | [`build`] | the tree | a [`program`]: variables, and a control graph for each proctype |
//! | [`reduce`] | the program | the variables that need no storing, and the independent steps |
//! | [`layout`] | the program | the offset of everything in a state |
//! | [`lower`] | those three | bytecode, which [`code`] interprets or compiles |
//! | [`symmetry`] | the same three | the processes that can change places |
//! | [`run`] | the bytecode | the successors of a state, and their descriptions |
//! | [`mutation`] | the tree | trees with one slip each |
//!
//! [`Promela::load`] parses once, and builds the program to find errors and the warnings of
//! [`differences`]. Each check then calls `bind`, which builds it again and runs the later stages,
//! since the reductions and the code depend on the atoms that the check reads.

mod build;
mod code;
mod differences;
mod layout;
mod limits;
mod lower;
mod model;
mod mutation;
mod program;
mod quoting;
mod reduce;
mod run;
mod symmetry;
mod syntax;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use self::model::Promela;
pub use self::mutation::Change;
pub(crate) use self::mutation::{MutatedPromela, Mutation, Shortcut};
pub(crate) use self::run::Twins;
use crate::base::{Excerpt, Source};

/// How a model is read.
#[derive(Clone, Default)]
pub(crate) struct Options {
    /// Macros to define before the model is read.
    pub defines: Vec<(String, String)>,
    /// The formulas from outside the model. If they are known, a define that neither they nor the
    /// model reads is reported.
    pub formulas: Option<Vec<Excerpt>>,
    pub include_dirs: Vec<PathBuf>,
    /// Files that are read before the model, as if it included them first.
    pub prelude: Vec<Arc<Source>>,
    /// A file of never claims, which replace those of the model.
    pub never: Option<Arc<Source>>,
    pub jit: Jit,
}

/// Whether successors are computed by native code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Jit {
    /// Once a search is large enough to repay compiling.
    #[default]
    Auto,
    /// From the start.
    On,
    /// Never.
    Off,
}
