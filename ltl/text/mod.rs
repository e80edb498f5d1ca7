//! What every reader shares: users' text, places in it, and messages about those places.

mod diagnostic;
mod digest;
mod excerpt;
mod source;
mod suggest;

pub use diagnostic::Error;
pub(crate) use diagnostic::{Diagnostic, Result, Severity};
pub(crate) use digest::Digest;
pub(crate) use excerpt::Excerpt;
pub(crate) use source::{Place, Source, Span};
pub(crate) use suggest::{abridged, is_slip, nearest};
