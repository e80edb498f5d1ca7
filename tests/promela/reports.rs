//! What a run of a Promela model looks like.

use serde_json::json;

use crate::{Folder, run, violated};

#[test]
fn each_run_time_error_is_a_violation_that_says_what_went_wrong() {
    for (body, message) in [
        ("byte a[2]; short i = -1; a[i] > 0", "the index -1 is outside an array of 2"),
        ("byte a[2]; a[2] = 1", "the index 2 is outside an array of 2"),
        ("byte d; d = 1 % d", "a divisor is zero"),
        ("byte d; d = d / 0", "a divisor is zero"),
        ("chan c; c!1", "a channel is used before it is set"),
        ("chan c = [1] of { bit, bit }; c!1", "1 field is the wrong number"),
        ("chan c = [1] of { bit }; c!1; c?_,_", "2 fields are the wrong number"),
        ("chan c = [0] of { bit }; c?[1]", "a rendezvous channel is polled"),
        ("chan c = [0] of { bit }; d_step { skip; c!1 }", "sends on a rendezvous channel"),
        ("d_step { skip; false }", "a `d_step` blocks"),
        ("byte n; d_step { do :: n++ od }", "can loop for ever"),
        ("byte n; atomic { do :: n++ :: break od }", "can loop for ever"),
        ("do :: run idle() od", "more than 255 processes"),
    ] {
        let model = format!("proctype idle() {{ end: false }} init {{ {body} }}");
        violated("assert", &model);
        let output = run("check", &model, &["--only", "assert"]);
        assert!(output.stdout.contains(message), "{body}: {output:?}");
    }
}

#[test]
fn steps_show_names_for_mtypes_truths_and_channels() {
    let model = "mtype = { ping }; chan c = [2] of { mtype, chan }; bool sent;
        init { d_step { c!ping,c; sent = true }; assert(!sent) }";
    let report = run("check", model, &["--only", "assert", "--format", "json"]).json();
    let step = &report["results"][0]["counterexample"]["prefix"][1];
    assert_eq!((&step["process"], &step["line"]), (&json!("init[0]"), &json!(2)));
    assert_eq!(step["text"], "c!ping,c; sent = true");
    assert_eq!(step["changes"], json!({ "c": "[ping,c]", "sent": true }));
}

#[test]
fn printf_knows_its_conversions() {
    let model =
        "mtype = { on }; init { printf(\"%3d|%-3d|%02x|%c|%e|%%|%s|%d\\n\", 7, 7, 10, 'a', on) }";
    assert!(run("simulate", model, &[]).stdout.contains("  7|7  |0a|a|on|%|%s|%d\n"));
}

#[test]
fn a_deadlock_names_where_each_process_waits() {
    let model =
        "bit b; active proctype p() { end: b }\nactive proctype q() { if :: b :: b > 1 fi }";
    let report = run("check", model, &["--only", "deadlock"]).stdout;
    assert!(
        report.contains("`q[1]` waits at `b :: b > 1` on line 2")
            && !report.contains("`p[0]` waits"),
        "{report}"
    );
}

#[test]
fn a_statement_is_unreached_only_if_no_call_reaches_it() {
    let model = "byte n; inline f(k) { if :: n == k -> n = 7 :: n == 9 -> n = 8 :: else fi } init { f(1); f(0) }";
    let report = run("check", model, &[]).stdout;
    assert!(report.contains("`n = 8`") && !report.contains("`n = 7`"), "{report}");
}

#[test]
fn a_claim_from_a_file_stands_in_for_the_models_own() {
    let folder = Folder::new()
        .with("m.pml", "#define high (n > 0)\nbyte n; init { n++ } never { n > 5 }")
        .with(
            "c.never",
            "never { T0: if :: high -> goto accept_all :: (1) -> goto T0 fi; accept_all: skip }",
        );
    assert_eq!(folder.lariat(&["check", "m.pml", "--only", "never"]).status, 0);
    assert_eq!(
        folder.lariat(&["check", "m.pml", "--only", "never", "--never", "c.never"]).status,
        1
    );
}
