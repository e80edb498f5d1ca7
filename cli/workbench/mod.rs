//! The commands for writing and testing properties without a model.

mod compare;
mod diagram;
mod explain;
mod flags;
mod init;
mod layout;
mod merge;
mod patterns;
mod satisfy;
mod test;

use lariat::properties::Status;

use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Test(test::Arguments),
    Init(init::Arguments),
    Patterns(patterns::Arguments),
    Explain(explain::Arguments),
    Compare(compare::Arguments),
    Satisfy(satisfy::Arguments),
    Merge(merge::Arguments),
}

impl Command {
    pub(super) fn run(self) -> Result<Status> {
        match self {
            Self::Test(arguments) => test::run(&arguments),
            Self::Init(arguments) => init::run(&arguments),
            Self::Patterns(arguments) => patterns::run(&arguments),
            Self::Explain(arguments) => explain::run(&arguments),
            Self::Compare(arguments) => compare::run(&arguments),
            Self::Satisfy(arguments) => satisfy::run(&arguments),
            Self::Merge(arguments) => merge::run(&arguments),
        }
    }
}
