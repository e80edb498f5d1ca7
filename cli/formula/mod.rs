//! The commands that work on one formula or automaton at a time.

use crate::ltl::text::Result;
use crate::properties::results::Status;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self) -> Result<Status> {
        match self {}
    }
}

/// Acts as `ltl2ba` if `words`, the whole command line, is one of its calls.
pub(super) fn stand_in(_words: &[std::ffi::OsString]) -> Option<Result<Status>> {
    None
}
