//! The commands that work on a model.

mod check;
mod conform;
mod cover;
mod explore;
mod flags;
mod progress;
mod replay;
mod save;
mod scenarios;
mod selection;
mod simulate;
mod unchecked;
mod watch;

use crate::Result;
use lariat::properties::Status;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Check(Box<check::Arguments>),
    Cover(Box<cover::Arguments>),
    Conform(Box<conform::Arguments>),
    Scenarios(scenarios::Arguments),
    Explore(explore::Arguments),
    Simulate(simulate::Arguments),
    Replay(replay::Arguments),
}

impl Command {
    pub(super) fn run(self) -> Result<Status> {
        match self {
            Self::Check(arguments) => check::run(&arguments),
            Self::Cover(arguments) => cover::run(&arguments),
            Self::Conform(arguments) => conform::run(&arguments),
            Self::Scenarios(arguments) => scenarios::run(&arguments),
            Self::Explore(arguments) => explore::run(&arguments),
            Self::Simulate(arguments) => simulate::run(&arguments),
            Self::Replay(arguments) => replay::run(&arguments),
        }
    }
}
