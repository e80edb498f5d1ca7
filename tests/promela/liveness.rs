//! Steps are merged under fairness, for claims and for formulas that count steps. Each condition on
//! that has a model that would go wrong without it.

use serde_json::Value;

use crate::{either_way, run};

/// Six processes that each take five steps of their own, and then one that is seen.
const WORKERS: &str = "byte done;
    active [6] proctype worker() { byte i; i++; i++; i++; i++; i == 4; done++; end: false }";

fn result(model: &str, flags: &[&str]) -> Value {
    let flags = [&["--skip", "assert,deadlock", "--format", "json"], flags].concat();
    run("check", model, &flags).json()["results"][0].clone()
}

/// The verdict on `<> won`, with and without reduction.
#[track_caller]
fn gets_its_turn(fairness: &str, model: &str) -> Value {
    let model = format!("bit won; {model} ltl f {{ <> won }}");
    either_way([&["--no-reduce"], &[]], |flags| {
        let flags = [&["--only", "f", "--fairness", fairness], flags].concat();
        run("check", &model, &flags).json()["results"][0]["verdict"].clone()
    })
}

/// Asserts that the check passes on a graph that is far smaller than the model's 117,649 states.
#[track_caller]
fn passes_on_few_states(more: &str, flags: &[&str]) {
    let result = result(&format!("{WORKERS} {more}"), &[flags, &["--max-states", "2000"]].concat());
    assert_eq!(result["status"], "passed", "{result:#}");
}

#[test]
fn a_property_that_needs_fairness_is_proved_on_merged_steps() {
    let more = "active proctype idle() { bit b; do :: b = !b od } ltl f { <> (done == 6) }";
    assert_eq!(result(&format!("{WORKERS} {more}"), &[])["verdict"], "violated");
    passes_on_few_states(more, &["--fairness", "weak"]);
    passes_on_few_states(more, &["--fairness", "strong", "--assume", "GF(done < 7)"]);
}

#[test]
fn claims_and_progress_are_proved_on_merged_steps() {
    passes_on_few_states(
        "never { do :: true :: done < 6 -> break od; accept: do :: done < 6 od }",
        &[],
    );
    passes_on_few_states("active proctype p() { do :: done == 6 -> progress: skip od }", &[]);
}

#[test]
fn a_formula_that_survives_shortening_is_proved_on_merged_steps() {
    passes_on_few_states("ltl f { [] (done == 1 -> X (done < 3)) }", &["--vacuity", "off"]);
    passes_on_few_states("ltl f { <> (done == 2 && X (done == 3)) }", &["--vacuity", "off"]);
}

#[test]
fn a_violation_that_needs_the_merged_steps_is_found() {
    let model = "bit a; active proctype p() { skip; a = 1; skip; skip; a = 0 }";
    for (formula, verdict) in [
        ("[] (a -> X !a)", "violated"),
        ("[] !(a && X a && X X a)", "violated"),
        ("[] !(a && X a && X X a && X X X a)", "holds"),
        ("[] ((!a && X a) -> X X a)", "holds"),
        ("X X a", "holds"),
    ] {
        let model = format!("{model} ltl f {{ {formula} }}");
        assert_eq!(result(&model, &[])["verdict"], verdict, "{formula}");
    }
    let counts = |steps: &str| format!("{model} never {{ do :: true :: a -> break od; {steps} }}");
    assert_eq!(result(&counts("a; a"), &[])["verdict"], "violated");
    assert_eq!(result(&counts("a; a; a"), &[])["verdict"], "holds");
}

#[test]
fn a_process_that_moves_only_within_chains_is_treated_fairly() {
    let model = "chan c = [1] of { bit }; bit g;
        active proctype sender() { do :: g = !g; c!1 od }
        active proctype receiver() { do :: c?_ od }";
    assert_eq!(gets_its_turn("strong", model), "violated");
}

#[test]
fn an_eager_sender_does_not_keep_a_rival_enabled() {
    let model = "chan c = [1] of { bit };
        active proctype sender() { do :: c!1 od }
        active proctype greedy() { do :: c?_ od }
        active proctype rival() { c?_; won = 1 }";
    assert_eq!(gets_its_turn("weak", model), "violated");
    assert_eq!(gets_its_turn("strong", model), "holds");
}

#[test]
fn an_eager_receiver_does_not_keep_a_rival_enabled() {
    for capacity in [0, 1] {
        let model = format!(
            "chan c = [{capacity}] of {{ bit }};
            active proctype receiver() {{ do :: c?_; skip od }}
            active proctype greedy() {{ do :: c!1 od }}
            active proctype rival() {{ c!1; won = 1 }}"
        );
        assert_eq!(gets_its_turn("weak", &model), "violated");
        assert_eq!(gets_its_turn("strong", &model), "holds");
    }
}

#[test]
fn a_rival_for_timeout_is_disabled_while_another_process_runs() {
    let rival = "active proctype rival() { timeout; won = 1 }";
    let busy = format!("active proctype greedy() {{ do :: timeout -> skip od }} {rival}");
    assert_eq!(gets_its_turn("weak", &busy), "violated");
    assert_eq!(gets_its_turn("strong", &busy), "holds");
    let never_busy = format!(
        "active proctype greedy() {{ skip; skip; do :: atomic {{ timeout -> skip }} od }} {rival}"
    );
    assert_eq!(gets_its_turn("weak", &never_busy), "holds");
}

#[test]
fn a_loop_has_only_the_steps_that_it_needs() {
    // The nearest loop is the long one.
    let model = "byte n, m; bit ok;
        active proctype p() { do :: n = (n + 1) % 15 :: n == 2 -> break od; do :: m = (m + 1) % 4 od }
        ltl f { <> (ok && n + m > 0) }";
    let steps =
        |model: &str| result(model, &[])["counterexample"]["cycle"].as_array().unwrap().len();
    assert_eq!(steps(model), 4);
    // Each turn of the loop is followed by a chain of steps that have no part in it.
    let model = "bit a, ok; active proctype p() { do :: a = !a od }
        active proctype q() { byte i; do :: i < 6 -> i++ :: else -> i = 0 od } ltl f { <>[] a }";
    assert_eq!(steps(model), 2);
    // No check reads `n`, but a loop that changes it must be shown five times.
    let model = "byte n; bit ok; ltl f { <> ok }
        active proctype p() { do :: n = (n + 1) % 5 :: skip; skip; skip od }";
    assert_eq!(steps(model), 3);
}
