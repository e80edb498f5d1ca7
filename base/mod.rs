//! The lowest layer: source text, places in it, errors and limits.

mod diagnostic;
mod digest;
mod excerpt;
mod expansion;
mod limits;
mod source;
mod stack;
mod suggest;
pub(crate) mod terminal;
pub(crate) mod wrap;

pub use diagnostic::{Diagnostic, Error, Severity};
pub(crate) use diagnostic::{Result, gathered};
pub(crate) use digest::Digest;
pub(crate) use excerpt::Excerpt;
pub(crate) use expansion::Arguments;
pub use limits::{Cancel, Limit, Limits};
pub(crate) use limits::{Pause, PauseState};
pub(crate) use source::Span;
pub use source::{Place, Source};
pub(crate) use stack::on_large_stack;
pub(crate) use suggest::{abridged, is_slip, nearest};
