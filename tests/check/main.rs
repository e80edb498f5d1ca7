//! `check`, `explore`, `simulate` and `replay`, as users run them.

#[path = "../common/mod.rs"]
mod common;
mod early;
mod fair;
mod independence;
mod limits;
mod outputs;
mod passes;
mod quantifiers;
mod related;
mod runs;
mod selection;
mod vacuity;
mod verdicts;

use common::{Folder, Output};
use serde_json::Value;

/// A toggle that can be starved by a process that only spins.
const TOGGLE: &str = "bool on, other;
active proctype toggler() { do :: on = !on od }
active proctype spinner() { do :: other = !other od }
";

fn model(text: &str) -> Folder {
    Folder::new().with("m.pml", text)
}

fn check(folder: &Folder, flags: &[&str]) -> Output {
    folder.lariat(&[&["check", "m.pml", "--format", "json"], flags].concat())
}

/// The exit status, and the one result.
fn only(folder: &Folder, flags: &[&str]) -> (i32, Value) {
    let output = check(folder, flags);
    let [result] = &output.json()["results"].as_array().unwrap().clone()[..] else {
        panic!("not one result: {output:?}")
    };
    (output.status, result.clone())
}

fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a Value> {
    rows.as_array().unwrap().iter().map(|row| &row[key]).collect()
}
