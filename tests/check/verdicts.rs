use serde_json::json;

use super::{TOGGLE, check, column, model, only};
use crate::common::{Folder, lariat};

#[test]
fn the_example_has_a_property_of_each_kind() {
    let output = lariat(&["check", "examples/printer.pml", "--format", "json"]);
    let results = &output.json()["results"];
    assert_eq!(output.status, 1);
    let names = ["assert", "deadlock", "ltl:exclusive", "ltl:in_turn", "ltl:refilled"];
    assert_eq!(column(results, "name"), names);
    assert_eq!(column(results, "verdict"), ["holds", "holds", "holds", "violated", "holds"]);
    assert_eq!(json!(column(results, "vacuous")), json!([null, null, false, null, true]));
}

#[test]
fn the_readme_shows_what_the_example_prints() {
    let output = lariat(&["check", "examples/printer.pml", "--threads", "1"]);
    let readme = include_str!("../../README.md").replace('\r', "");
    assert!(readme.contains(&output.stdout), "{}", output.stdout);
}

#[test]
fn a_failed_assertion_changes_no_other_verdict() {
    let folder = model("byte n; init { assert(n == 1); n = 2 } ltl ends { <> (n == 2) }");
    let output = check(&folder, &[]);
    assert_eq!(column(&output.json()["results"], "verdict"), ["violated", "holds", "holds"]);
}

#[test]
fn a_run_time_error_is_never_a_proof() {
    let folder = model("byte a[2], i; init { do :: i++; a[i] = 1 od } ltl low { [] (i < 9) }");
    let output = check(&folder, &["--skip", "deadlock"]);
    assert_eq!(column(&output.json()["results"], "verdict"), ["violated", "unknown"]);
    assert_eq!(only(&folder, &["--only", "low"]).0, 4);
}

#[test]
fn an_undefined_atom_counts_only_where_it_decides() {
    let folder = model("byte a[2], i; init { i = 2 }");
    let verdict =
        |formula| only(&folder, &["--ltl", formula, "--vacuity", "off"]).1["verdict"].clone();
    assert_eq!(verdict("G(i < 2 -> a[i] == 0)"), "holds");
    assert_eq!(verdict("G(a[i] == 0)"), "unknown");
}

#[test]
fn an_unfair_loop_names_the_flag_that_leaves_it_out() {
    let folder = model(TOGGLE);
    let (status, result) = only(&folder, &["--ltl", "GF on"]);
    let note = result["notes"][0].as_str().unwrap();
    assert!(status == 1 && note.contains("toggler") && note.contains("--fairness weak"), "{note}");
    assert_eq!(only(&folder, &["--ltl", "GF on", "--fairness", "weak"]).0, 0);
}

#[test]
fn only_strong_fairness_serves_a_process_that_flickers() {
    let folder = model(
        "bool open, through;
        active proctype door() { do :: open = !open od }
        active proctype guest() { atomic { open -> through = true } }",
    );
    let (status, result) = only(&folder, &["--ltl", "F through", "--fairness", "weak"]);
    assert!(status == 1 && result["notes"][0].as_str().unwrap().contains("--fairness strong"));
    assert_eq!(only(&folder, &["--ltl", "F through", "--fairness", "strong"]).0, 0);
}

#[test]
fn fairness_covers_processes_that_start_late() {
    let folder = model(
        "bool done, tick; short n;
        proctype late() { done = true }
        init { do :: n < 3000 -> n++ :: else -> break od; run late(); do :: tick = !tick od }",
    );
    for search in ["mixed", "dfs", "bfs"] {
        assert_eq!(
            only(&folder, &["--ltl", "F done", "--fairness", "weak", "--search", search]).0,
            0
        );
    }
}

#[test]
fn assumptions_restrict_properties_and_claims_but_not_assertions() {
    let folder = model(
        "bool up, got;
        init { do :: up = true; got = true :: up = false; assert(got) od }
        never { accept: do :: !got od }",
    );
    let verdicts = |flags: &[&str]| {
        let output =
            check(&folder, &[&["--only", "assert,never", "--ltl", "F got"], flags].concat());
        json!(column(&output.json()["results"], "verdict"))
    };
    assert_eq!(verdicts(&[]), json!(["violated", "violated", "violated"]));
    for assumed in ["GF up", "F up"] {
        assert_eq!(verdicts(&["--assume", assumed]), json!(["violated", "holds", "holds"]));
    }
}

#[test]
fn twenty_pairs_of_assumptions_need_no_automaton() {
    let folder = model("byte n; init { do :: n = 0 :: n = (n + 1) % 21 od }");
    let pairs: Vec<_> =
        (0..20).map(|n| format!("--assume=GF(n == {n}) -> GF(n == {})", n + 1)).collect();
    let mut flags = vec!["--ltl", "GF(n == 20)"];
    flags.extend(pairs.iter().map(String::as_str));
    assert_eq!(only(&folder, &flags).0, 0);
    flags.pop();
    assert_eq!(only(&folder, &flags).0, 1);
}

#[test]
fn what_a_suite_expects_decides_what_passes() {
    let property = |name, ltl, expect| {
        format!("[[property]]\nname = '{name}'\nltl = '{ltl}'\nexpect = '{expect}'\n")
    };
    let suite = [
        "[[model]]\npath = 'm.pml'\n".to_owned(),
        property("can", "F on", "possible"),
        property("cannot", "on", "possible"),
        property("fails", "G on", "violated"),
        property("stands", "!on", "violated"),
    ];
    let folder = Folder::new().with("m.pml", TOGGLE).with("lariat.toml", suite.concat());
    let output = folder.lariat(&["check", "--only", "ltl", "--format", "json"]);
    let results = &output.json()["results"];
    assert_eq!(column(results, "verdict"), ["violated", "violated", "violated", "holds"]);
    assert_eq!(column(results, "passed"), [true, false, true, false]);
    assert_ne!(results[0]["witness"]["cycle"], json!([]));
    assert_eq!(output.status, 1);
}

#[test]
fn statements_that_no_run_reaches_are_listed() {
    let output =
        model("byte n;\ninit { if\n:: n > 0 -> n = 7\n:: else\nfi }").lariat(&["check", "m.pml"]);
    assert!(output.status == 0 && output.stdout.contains("m.pml:3: "), "{output:?}");
}
