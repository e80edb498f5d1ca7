//! Reductions save states, and each of their conditions has a model that would go wrong without it.

use crate::{holds, run, states, verdict, violated};

fn reduced(model: &str) -> u64 {
    run("explore", model, &["--format", "json"]).json()["states"].as_u64().unwrap()
}

#[test]
fn a_counter_that_nothing_reads_is_sliced_away() {
    let model = "byte count; bit b; active [2] proctype p() { do :: atomic { b -> b = 0; count++ } :: b = 1; printf(\"%d\", count) od }";
    assert!(states(model).as_u64().unwrap() >= 128 * reduced(model));
}

#[test]
fn a_local_is_forgotten_after_its_last_use() {
    let model = "bit b; active [2] proctype p() { byte v; atomic { select (v : 0 .. 9); b = v % 2 }; end: b && !b }";
    assert!(states(model).as_u64().unwrap() >= 100 && reduced(model) <= 8);
}

#[test]
fn a_pipeline_is_searched_in_one_order() {
    let model = "chan c[5] = [2] of { byte }; byte sum;
        proctype stage(chan from, to) { byte v; end: do :: from?v -> v++; to!v od }
        init { byte i; atomic { for (i : 0 .. 3) { run stage(c[i], c[i + 1]) } }
               c[0]!1; c[0]!2; c[4]?5; c[4]?6 }";
    assert!(states(model).as_u64().unwrap() >= 100 && reduced(model) <= 10);
    holds("deadlock", model);
}

#[test]
fn slicing_keeps_run_time_errors() {
    violated("assert", "byte a[2], i; init { i = 2; a[i] = 1 }");
    violated("assert", "byte d = 1, q; init { d--; q = 1 / d }");
    violated("assert", "byte a[2], i, on; init { i = 2; on = 1; printf(\"%d\", on && a[i]) }");
    holds("assert", "byte d, q; init { d++; q = 1 / d }");
}

#[test]
fn a_local_that_is_read_from_outside_is_kept() {
    violated("f", "active proctype p() { byte v; skip; v = 1; v = 0 } ltl f { [] (p[0]:v == 0) }");
    holds(
        "deadlock",
        "active proctype p() { byte v; v = 1; end: false } active proctype q() { p[0]:v == 1 }",
    );
}

#[test]
fn a_place_that_is_watched_is_not_passed_over() {
    violated("f", "active proctype p() { skip; skip; here: skip } ltl f { [] !p@here }");
    violated(
        "assert",
        "active proctype p() { skip; skip; here: skip } active proctype q() { assert(!p@here) }",
    );
}

#[test]
fn an_endless_local_loop_starves_nobody() {
    violated(
        "assert",
        "active proctype p() { byte v; do :: v < 9 -> v++ :: else -> v = 0 od }
        active proctype q() { skip; assert(0) }",
    );
}

#[test]
fn a_local_error_hides_no_other_finding() {
    violated(
        "deadlock",
        "bit b; active proctype p() { byte v; skip; assert(v) } active proctype q() { b }",
    );
    let model = "bit b; active proctype p() { byte v; skip; v = 1 / v } active proctype q() { b = 1 } ltl f { [] !b }";
    assert_ne!(verdict("f", model), "holds");
}

#[test]
fn a_second_user_of_an_end_is_not_overtaken() {
    let channel = "chan c = [2] of { byte }; bit go;";
    violated(
        "assert",
        &format!(
            "{channel} active proctype a() {{ go = 1; c!1 }} active proctype b() {{ go; c!2; c?2; assert(0) }}"
        ),
    );
    violated(
        "assert",
        &format!(
            "{channel} active proctype a() {{ c!1; go = 1; c?_ }} active proctype b() {{ go; c?_; assert(0) }}"
        ),
    );
    violated(
        "assert",
        &format!(
            "{channel} proctype b() {{ c!2; c?2; assert(0) }} active proctype a() {{ go = 1; c!1 }} init {{ go; run b() }}"
        ),
    );
}

#[test]
fn a_channel_that_is_seen_to_be_empty_is_not_filled_early() {
    for seen in [
        "empty(c) -> assert(0)",
        "if :: c?_ :: else -> assert(0) fi",
        "{ assert(0) } unless { c?_ }",
        "atomic { go = 2; c?_; go = 1 }",
    ] {
        violated(
            "assert",
            &format!(
                "chan c = [1] of {{ bit }}; byte go; active proctype a() {{ go = 1; c!1 }}
            active proctype b() {{ go; {seen} }} active proctype w() {{ assert(go < 2) }}"
            ),
        );
    }
    violated(
        "f",
        "chan c = [1] of { bit }; bit go; init { go = 1; c!1; c?_ } ltl f { [] (len(c) == 0) }",
    );
}

#[test]
fn a_sorted_send_may_change_the_oldest_message() {
    violated(
        "assert",
        "chan c = [2] of { byte }; bit go; active proctype s() { c!5; go; c!!1 }
        active proctype r() { byte v; go = 1; c?v; assert(v == 5) }",
    );
}

#[test]
fn a_receiver_does_not_arrive_early_at_a_rendezvous_that_has_an_else() {
    violated(
        "assert",
        "chan c = [0] of { bit }; bit go; active proctype r() { go = 1; skip; end: c?_ }
        active proctype s() { go; if :: c!1 :: else -> assert(0) fi }",
    );
}

#[test]
fn the_channel_of_a_younger_process_may_end_before_it_is_used() {
    violated("assert", "chan kept; bit up, go; proctype first() { chan c = [1] of { bit }; kept = c }
        proctype user(chan c) { up; go = 1; c!1 } proctype heir() { chan c = [1] of { bit }; up = 1; go }
        init { run first(); timeout; atomic { run user(kept); run heir() } }");
}

#[test]
fn a_step_that_sends_twice_may_find_the_channel_either_way() {
    violated("assert", "chan c = [2] of { bit }; bit go; active proctype r() { go; c?_ }
        active proctype s() { c!0; go = 1; atomic { c!0; if :: nfull(c) -> assert(0) :: full(c) fi } }");
}

#[test]
fn a_counterexample_shows_the_steps_and_values_that_were_reduced_away() {
    let model = "byte unread; init { byte v; v = 4; unread = v; v = 5; assert(v == 4) }";
    let report = run("check", model, &["--only", "assert", "--format", "json"]).json();
    let steps = report["results"][0]["counterexample"]["prefix"].as_array().unwrap();
    assert_eq!(steps.len(), 5);
    assert_eq!(steps[2]["changes"]["unread"], 4);
}
