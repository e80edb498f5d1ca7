//! Models other than Promela: Rust, programs, state graphs and logs.

mod cells;
#[path = "../common/mod.rs"]
mod common;
mod conform;
#[path = "../../examples/courier/courier.rs"]
mod courier;
mod drawings;
mod export;
mod graphs;
mod keys;
mod log_files;
mod logs;
#[cfg(unix)]
mod programs;
mod rust;
mod slips;
mod symmetry;

use std::io::Write;
use std::process::Command;

use common::{Folder, Output};
use serde_json::{Value, json};

fn check(folder: &Folder, arguments: &[&str], formulas: &[&str]) -> Output {
    let formulas = formulas.iter().flat_map(|formula| ["--ltl", formula]);
    let words = ["check", "--format", "json"].into_iter().chain(arguments.iter().copied());
    folder.lariat(&words.chain(formulas).collect::<Vec<_>>())
}

fn results(output: &Output) -> Vec<Value> {
    output.json()["results"].as_array().unwrap().clone()
}

fn verdicts(output: &Output) -> Vec<String> {
    results(output).iter().map(|result| result["verdict"].as_str().unwrap().to_owned()).collect()
}

/// Asserts that exactly the formulas marked true hold.
#[track_caller]
fn assert_verdicts(folder: &Folder, arguments: &[&str], cases: &[(&str, bool)]) {
    let formulas: Vec<_> = cases.iter().map(|(formula, _)| *formula).collect();
    let found = verdicts(&check(folder, arguments, &formulas));
    assert_eq!(found.len(), cases.len());
    for ((formula, holds), verdict) in cases.iter().zip(found) {
        assert_eq!(
            verdict,
            if *holds { "holds" } else { "violated" },
            "{formula} on {arguments:?}"
        );
    }
}

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    assert_eq!(output.status, 2, "{output:?}");
    assert!(output.stderr.contains(cause), "no `{cause}` in {}", output.stderr);
}

/// The ways in which editors save one text.
fn as_saved(text: &str) -> [Vec<u8>; 5] {
    let text = text.replace('\r', "");
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.trim_end().into(), text.replace('\n', "\r").into(), marked.into(), wide, text.into()]
}

#[test]
fn one_system_in_five_forms_has_the_same_verdicts_and_findings() {
    const SUITE: &str = "examples/courier/lariat.toml";
    let essence = |report: Value| -> Vec<Value> {
        let results = report["results"].as_array().unwrap().iter();
        let formulas = results.filter(|result| result["formula"].is_string());
        let keys = ["name", "verdict", "passed", "vacuous", "findings"];
        formulas.map(|result| json!(keys.map(|key| &result[key]))).collect()
    };
    let report = lariat::properties::Checker::new(&courier::Courier).suite(SUITE).unwrap();
    assert_eq!(
        report.result("always-arrives").unwrap().verdict(),
        lariat::properties::Verdict::Violated
    );
    let codes = report.result("resent").unwrap().findings().iter().map(|finding| finding.code());
    assert!(codes.eq(["dead-trigger", "irrelevant-subformula", "irrelevant-subformula"]));
    let expected = essence(serde_json::to_value(&report).unwrap());
    assert_eq!(expected.len(), 5);
    for model in ["promela", "python", "hoa", "dot"] {
        if model == "python" && Command::new("python3").arg("--version").output().is_err() {
            // Past the capture of a test's output, so that it is seen.
            writeln!(std::io::stderr(), "python3 is missing: courier.py was not compared").unwrap();
            continue;
        }
        let output = common::lariat(&["check", SUITE, "--model", model, "--format", "json"]);
        assert_eq!(essence(output.json()), expected, "{model}");
    }
}
