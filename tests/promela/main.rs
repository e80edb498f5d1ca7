//! Promela's rules, its reductions and its limits, on small models that are written out or generated.

mod all_runs;
mod assertions;
mod branches;
#[path = "../common/mod.rs"]
mod common;
mod conform;
mod cover;
mod defines;
mod differences;
mod generator;
mod hidden;
mod labels;
mod liveness;
mod macro_errors;
mod random;
mod reductions;
mod refusals;
mod reports;
mod rules;
mod scenarios;
mod structures;
mod symmetry;
mod syntax;

use common::{Folder, Output};
use serde_json::Value;

fn run(command: &str, model: &str, flags: &[&str]) -> Output {
    Folder::new().with("m.pml", model).lariat(&[&[command, "m.pml"], flags].concat())
}

/// The answer under both flags, which must agree.
#[track_caller]
fn either_way(flags: [&[&str]; 2], answer: impl Fn(&[&str]) -> Value) -> Value {
    let [first, second] = flags.map(|flags| answer(&[flags, &["--format", "json"]].concat()));
    assert_eq!(first, second, "under {flags:?}");
    first
}

/// The states of the model as written, interpreted and compiled.
#[track_caller]
fn states(model: &str) -> Value {
    either_way([&["--no-reduce", "--jit", "off"], &["--no-reduce", "--jit", "on"]], |flags| {
        run("explore", model, flags).json()["states"].clone()
    })
}

/// The verdict of one check, in the plainest search and in the one with everything on.
#[track_caller]
fn verdict(check: &str, model: &str) -> Value {
    either_way([&["--no-reduce", "--jit", "off"], &["--jit", "on"]], |flags| {
        let output = run("check", model, &[&["--only", check, "--vacuity", "off"], flags].concat());
        output.json()["results"][0]["verdict"].clone()
    })
}

#[track_caller]
fn holds(check: &str, model: &str) {
    assert_eq!(verdict(check, model), "holds");
}

#[track_caller]
fn violated(check: &str, model: &str) {
    assert_eq!(verdict(check, model), "violated");
}

/// The model has this many states, and neither fails an assertion nor deadlocks.
#[track_caller]
fn sound(count: u64, model: &str) {
    assert_eq!(states(model), count);
    holds("assert", model);
    holds("deadlock", model);
}
