//! An LTL-to-Büchi translator, model checker and property workbench.
//!
//! The modules form layers, and each uses only those before it: [`ltl`], [`automata`],
//! [`product`], [`properties`].

// Much of the crate is reached only through the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod automata;
mod base;
#[cfg(feature = "cli")]
mod cli;
#[cfg(fuzzing)]
pub mod fuzzing;
pub mod ltl;
pub mod product;
pub mod properties;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_command_line;
pub use ltl::text::Error;
