//! The commands that work on a model.

use crate::ltl::text::Result;
use crate::properties::results::Status;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self) -> Result<Status> {
        match self {}
    }
}
