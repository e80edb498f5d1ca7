//! What `D_proctype`, `trace` and `notrace` assert.

use crate::{holds, run, violated};

#[test]
fn a_deterministic_process_has_one_executable_option() {
    let model = |options| format!("byte n; active D_proctype p() {{ do {options} od }}");
    holds("assert", &model(":: n < 2 -> n++ :: n == 2 -> n = 0"));
    holds("assert", &model(":: n < 2 -> n++ :: else -> n = 0"));
    violated("assert", &model(":: n < 3 -> n++ :: n == 2 -> n = 0"));
    violated("assert", &model(":: atomic { skip; if :: n = 1 :: n = 0 fi }"));
    let output = run("check", &model(":: n < 3 -> n++ :: n == 2 -> n = 0"), &[]);
    assert!(output.stdout.contains("this option and an earlier one"), "{output:?}");
}

#[test]
fn determinism_covers_both_sides_of_a_rendezvous() {
    let model = |sender, receiver| {
        format!(
            "chan c = [0] of {{ bit }}; active {sender} s() {{ if :: c!0 :: c!1 fi }}
            active {receiver} r() {{ if :: c?_ :: c?1 fi }}"
        )
    };
    holds("assert", &model("proctype", "proctype"));
    violated("assert", &model("D_proctype", "proctype"));
    violated("assert", &model("proctype", "D_proctype"));
}

#[test]
fn no_reduction_hides_that_two_options_are_executable_at_once() {
    violated(
        "assert",
        "chan c = [1] of { bit }, d = [1] of { bit }; active proctype s() { c!0; d!0 }
        active D_proctype r() { if :: c?_ :: d?_ fi }",
    );
}

#[test]
fn a_trace_must_allow_each_event_in_its_scope() {
    for capacity in [0, 2] {
        let model = |sends, trace| {
            format!(
                "chan c = [{capacity}] of {{ byte }}, other = [1] of {{ bit }};
                active proctype s() {{ other!0; {sends} }} active proctype r() {{ end: do :: c?_ od }}
                trace {{ {trace} }}"
            )
        };
        holds("assert", &model("c!1; c!2; c!1; c!2", "do :: c!1; c!2 od"));
        holds("assert", &model("c!1; c!2", "c?1; c?_"));
        violated("assert", &model("c!1; c!1", "do :: c!1; c!2 od"));
        violated("assert", &model("c!1; c!2; c!2", "c?1; c?_"));
        violated("assert", &model("c!1", "if :: c!1 :: c!_ fi"));
        holds("deadlock", &model("c!1", "c!1; end: c!2"));
        violated("deadlock", &model("c!1", "c!1; c!2"));
    }
}

#[test]
fn a_notrace_must_not_be_matched_to_its_end() {
    let model =
        |sends| format!("chan c = [3] of {{ byte }}; init {{ {sends} }} notrace {{ c!1; c!2 }}");
    violated("assert", &model("atomic { c!1; c!2 }"));
    holds("assert", &model("c!1; c!1; c!2"));
}

#[test]
fn a_trace_may_have_accept_and_progress_labels() {
    let model = |label| {
        format!(
            "chan c = [1] of {{ bit }}; init {{ do :: c!0; c?_ :: c!1; c?_ od }}
            trace {{ do :: c!0 :: c!1; {label}: c!_ od }}"
        )
    };
    violated("accept", &model("accept"));
    violated("progress", &model("progress"));
}
