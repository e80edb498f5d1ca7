//! The most characters that a message quotes of each kind of text. Any of them can be very long in
//! a generated model, and is then abridged.

pub(super) const TOKEN: usize = 40;
pub(super) const NAME: usize = 60;
/// A `NAME=VALUE` from outside the model.
pub(super) const DEFINE: usize = 80;
pub(super) const STATEMENT: usize = 160;
/// A statement in the steps of a run, where it is wrapped.
pub(super) const EXECUTED: usize = 4000;
/// An argument of an inline, or the statements in a sentence about a run.
pub(super) const PHRASE: usize = 800;
/// The text of an `#error` or a `#define`, or the file name of an `#include`.
pub(super) const DIRECTIVE: usize = 200;
/// The guard of a never claim, which may join several statements.
pub(super) const GUARD: usize = 400;
