//! Labels and processes that no state shows, and labels that a formula names.

use serde_json::Value;

use crate::{Folder, holds, run, states, violated};

/// Whether the formula, which must hold, is found to have an atom that no state shows.
#[track_caller]
fn is_unobservable(model: &str, selection: &[&str]) -> bool {
    let answers = [&["--no-reduce"][..], &[]].map(|flags| {
        let output = run("check", model, &[selection, flags, &["--format", "json"]].concat());
        let result = output.json()["results"][0].clone();
        assert_eq!(result["verdict"], "holds", "{output:?}");
        let findings = result["findings"].as_array().unwrap();
        let found = findings.iter().filter(|it| it["code"] == "unobservable-atom").count();
        assert!(found == 0 || output.status == 3, "{output:?}");
        assert!(found <= 1, "{output:?}");
        found == 1
    });
    assert_eq!(answers[0], answers[1]);
    answers[0]
}

#[test]
fn a_label_that_is_passed_but_never_seen_proves_nothing() {
    for body in [
        "do :: here: n = 1 - n od",
        "if :: here: atomic { n = 1; n = 0 } fi",
        "{ here: n = 1 }",
        "atomic { n = 1; here: n = 0 }",
        "d_step { n = 1; here: n = 0 }",
        "atomic { n = 1; here: n == 1 }",
    ] {
        let model = format!("bit n; active proctype p() {{ {body} }}");
        assert!(is_unobservable(&model, &["--ltl", "G !p@here"]), "{body}");
        let claimed = format!("{model} never {{ do :: p@here -> break :: else od }}");
        assert!(is_unobservable(&claimed, &["--only", "never"]), "{body}");
    }
}

#[test]
fn a_label_that_is_never_reached_or_sometimes_seen_is_fine() {
    for (body, formula) in [
        ("if :: n -> here: skip :: else fi", "G !p[0]@here"),
        ("if :: here: n :: else fi", "G !p[0]@here"),
        ("atomic { skip; if :: n -> here: skip :: else fi }", "G !p[0]@here"),
        ("if :: _pid == 1 -> atomic { skip; here: n } :: else fi", "G !p[0]@here"),
    ] {
        let model = format!("bit n; active [2] proctype p() {{ {body} }}");
        assert!(!is_unobservable(&model, &["--ltl", formula]), "{body}");
    }
}

#[test]
fn a_process_that_never_exists_proves_nothing() {
    let model = "byte who = 9; proctype idle() { here: skip }
        proctype p() { byte v; v = 1; goto out; here: v = 2; out: skip } init { run p() }";
    for atom in
        ["p[0]@here", "p[2]@here", "p[who]@here", "idle@here", "(p[0]:v == 2)", "enabled(5)"]
    {
        assert!(is_unobservable(model, &["--ltl", &format!("G !{atom}")]), "{atom}");
    }
    for atom in ["p[1]@here", "p@here", "(p[1]:v == 2)"] {
        assert!(!is_unobservable(model, &["--ltl", &format!("G !{atom}")]), "{atom}");
    }
}

#[test]
fn an_accept_label_counts_inside_a_step() {
    for block in ["atomic", "d_step"] {
        let passing = format!("{block} {{ n = 1; accept: n = 0 }}");
        violated("accept", &format!("bit n; init {{ do :: {passing} od }}"));
        holds("accept", &format!("bit n; init {{ {passing}; do :: n = 1 - n od }}"));
        holds("accept", &format!("bit n; init {{ {passing}; n }}"));
    }
    let claim = "never { do :: atomic { true; accept: true } od }";
    violated("never", &format!("bit n; init {{ do :: n = 1 - n od }} {claim}"));
}

const JUMP: &str = "byte n; active proctype p() { n = 1; from: goto to; to: n = 2 }";

fn verdicts(model: &str, flags: &[&str]) -> Vec<Value> {
    let report = run("check", model, &[flags, &["--format", "json"]].concat()).json();
    report["results"].as_array().unwrap().iter().map(|it| it["verdict"].clone()).collect()
}

#[test]
fn naming_a_label_on_a_jump_changes_no_other_check() {
    let [lands, passes] = ["[] (n == 1 -> p@to)", "<> (p@from && !p@to)"];
    assert_eq!(verdicts(JUMP, &["--ltl", lands, "--ltl", passes, "--ltl", lands]), ["holds"; 3]);
    assert_eq!(
        verdicts(&format!("{JUMP} ltl a {{ {passes} }} ltl b {{ {lands} }}"), &[]),
        ["holds"; 4]
    );
    let claim = "never { do :: p@from && !p@to -> break :: else od }";
    assert_eq!(verdicts(&format!("{JUMP} {claim}"), &["--ltl", lands]), ["holds"]);
    violated("never", &format!("{JUMP} {claim}"));
    assert_eq!([states(JUMP), states(&format!("{JUMP} {claim}"))], [4, 5]);
    holds("f", "init { done: goto done } ltl f { [] init@done }");
}

#[test]
fn a_run_through_a_jump_that_a_claim_names_is_replayed() {
    let claim = "never { do :: p@from -> break :: else od; do :: n == 2 -> break :: else od }";
    let folder = Folder::new().with("m.pml", format!("{JUMP} {claim}"));
    folder.lariat(&["check", "m.pml", "--save", "runs"]);
    let saved = std::fs::read_dir(folder.path("runs")).unwrap().next().unwrap().unwrap().path();
    let output = folder.lariat(&["replay", saved.to_str().unwrap()]);
    assert!(output.stdout.contains("goto to") && output.stdout.contains("n = 2"), "{output:?}");
}

#[test]
fn a_reference_that_may_miss_its_process_is_warned_of() {
    let says =
        |model: &str, code: &str| run("check", model, &["--format", "json"]).stdout.contains(code);
    let watched = |body| format!("active proctype p() {{ {body} }} init {{ assert(!p@here) }}");
    assert!(says(&watched("if :: here: skip fi"), "unseen-label"));
    assert!(!says(&watched("here: if :: skip fi"), "unseen-label"));
    let several = |atom| format!("active [2] proctype p() {{ here: skip }} ltl f {{ <> {atom} }}");
    assert!(says(&several("p@here"), "ambiguous-process"));
    assert!(!says(&several("p[1]@here"), "ambiguous-process"));
}
