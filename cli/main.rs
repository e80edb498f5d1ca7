//! The `lariat` command. It uses only the library's public interface, and is the only part that
//! prints, exits or reads the environment.

mod choices;
mod files;
mod formula;
mod manuals;
mod memory;
mod model;
mod options;
mod output;
mod render;
mod reports;
mod supervisor;
mod workbench;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::mpsc;

use clap::{Parser, Subcommand};

use self::reports::EarlierReports;
use lariat::Error;
use lariat::models::end_programs;
use lariat::properties::Status;

/// The library recurses over formulas and statements, and makes a new stack for each call unless it
/// is given one as large as this.
const STACK_BYTES: usize = 256 << 20;

type Result<T, E = Error> = std::result::Result<T, E>;

// The exit statuses.
const PASSED: u8 = 0;
const FAILED: u8 = 1;
const BAD_INPUT: u8 = 2;
const VACUOUS: u8 = 3;
const NO_ANSWER: u8 = 4;
/// As for any Rust program.
const PANICKED: u8 = 101;

/// Translate LTL to Büchi automata, test properties, and check that they hold for a real reason.
#[derive(Parser)]
#[command(name = "lariat", version, arg_required_else_help = true)]
#[command(after_help = "\
Examples:
  lariat check model.pml
  lariat translate 'G(req -> F ack)' -o automaton.svg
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

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let earlier = EarlierReports::named_in(&words);
    exit_on_panic(earlier.clone());
    let (finished, outcome) = mpsc::channel();
    let work = {
        let earlier = earlier.clone();
        move || finished.send(dispatch(words, &earlier))
    };
    let outcome = match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work) {
        Ok(_) => supervisor::supervise(&outcome),
        Err(cause) => Err(Error::new(format!("cannot start: {cause}"))),
    };
    // The work may still be running, and must start no more children.
    end_programs();
    if outcome.is_err() {
        earlier.remove();
    }
    ExitCode::from(match outcome {
        Ok(Status::Passed) => PASSED,
        Ok(Status::Failed) => FAILED,
        Ok(Status::Vacuous) => VACUOUS,
        Ok(_) => NO_ANSWER,
        Err(error) if error.limit().is_some() => {
            output::remark(&format!("no answer: {error}"));
            NO_ANSWER
        }
        Err(error) => {
            error.diagnostics().for_each(output::print_diagnostic);
            BAD_INPUT
        }
    })
}

/// Makes a panic on any thread end the command, and leave no earlier report or program behind.
/// A release build does not unwind, so nothing else would.
fn exit_on_panic(earlier: EarlierReports) {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        earlier.remove();
        end_programs();
        std::process::exit(PANICKED.into());
    }));
}

fn dispatch(words: Vec<OsString>, earlier: &EarlierReports) -> Result<Status> {
    if let Some(outcome) = formula::stand_in(&words) {
        return outcome;
    }
    let arguments = Arguments::try_parse_from(words).unwrap_or_else(|error| {
        if error.use_stderr() {
            earlier.remove();
        }
        error.exit()
    });
    match arguments.command {
        Command::Model(command) => command.run(),
        Command::Workbench(command) => command.run(),
        Command::Formula(command) => command.run(),
        Command::Manuals(command) => command.run(),
    }
}
