//! The commands that work on one formula or automaton at a time.

mod eval;
pub(super) mod input;
mod print;
mod simplify;
mod stand_in;
mod translate;

use lariat::properties::Status;

pub(super) use self::stand_in::stand_in;
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Translate(translate::Arguments),
    Eval(eval::Arguments),
    Simplify(simplify::Arguments),
    Print(print::Arguments),
}

impl Command {
    pub(super) fn run(self) -> Result<Status> {
        match self {
            Self::Translate(arguments) => translate::run(arguments),
            Self::Eval(arguments) => eval::run(&arguments),
            Self::Simplify(arguments) => simplify::run(&arguments),
            Self::Print(arguments) => print::run(&arguments),
        }
    }
}
