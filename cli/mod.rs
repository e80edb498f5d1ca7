//! The command line: the only layer that prints, exits or reads the environment.

mod formula;
mod manuals;
mod model;
mod options;
mod output;
mod render;
mod reports;
mod workbench;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::ltl::text::Result;
use crate::properties::results::Status;

/// Walks over formulas and statements recurse, down to the stated limits on nesting.
const STACK_BYTES: usize = 256 << 20;

const BAD_INPUT: u8 = 2;

/// Translate LTL to Büchi automata, test properties, and check that they hold for a real reason.
#[derive(Parser)]
#[command(name = "lariat", version, arg_required_else_help = true)]
#[command(after_help = "\
Examples:
  lariat check model.pml
  lariat translate 'G(req -> F ack)' --format svg -o automaton.svg
  lariat -f '[](req -> <>ack)'    (stands in for ltl2ba and `spin -f`; also -F FILE)")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Model(model::Command),
    #[command(flatten)]
    Workbench(workbench::Command),
    #[command(flatten)]
    Formula(formula::Command),
    #[command(flatten)]
    Manuals(manuals::Command),
}

/// Runs the command that the process was started with. No part of the library's interface.
pub fn run() -> ExitCode {
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(dispatch);
    let outcome = match worker {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(cause) => Err(crate::Error::new(format!("cannot start: {cause}"))),
    };
    ExitCode::from(match outcome {
        Ok(Status::Passed) => 0,
        Ok(Status::Failed) => 1,
        Ok(Status::Vacuous) => 3,
        Ok(Status::Unknown) => 4,
        Err(error) => {
            output::complain(error.diagnostic());
            BAD_INPUT
        }
    })
}

fn dispatch() -> Result<Status> {
    let words: Vec<_> = std::env::args_os().collect();
    if let Some(outcome) = formula::stand_in(&words) {
        return outcome;
    }
    match Arguments::parse_from(words).command {
        Command::Model(command) => command.run(),
        Command::Workbench(command) => command.run(),
        Command::Formula(command) => command.run(),
        Command::Manuals(command) => command.run(),
    }
}
