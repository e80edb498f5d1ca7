use serde_json::{Value, json};

use crate::codes;
use crate::common::{Folder, lariat};

fn holds(formula: &str, trace: &Value) -> bool {
    let status = lariat(&["eval", formula, trace.as_str().unwrap()]).status;
    assert!(status < 2, "{trace}");
    status == 0
}

#[test]
fn explain_gives_class_pattern_and_traces_that_eval_agrees_with() {
    let formula = "G(n > 4 -> F(n < 3))";
    let found = lariat(&["explain", formula, "--format", "json"]).json();
    assert_eq!(found["class"], json!({"safety": false, "guarantee": false, "liveness": true}));
    assert_eq!(found["stutter_invariant"], true);
    assert_eq!(found["pattern"]["arguments"], json!({"trigger": "n > 4", "response": "n < 3"}));
    for (list, verdict) in [("accepts", true), ("rejects", false)] {
        let traces = found[list].as_array().unwrap();
        assert!(!traces.is_empty() && traces.iter().all(|trace| holds(formula, trace) == verdict));
    }
}

#[test]
fn explain_warns_of_a_slip() {
    let found = lariat(&["explain", "[] p -> X q", "--format", "json"]).json();
    assert_eq!(codes(&found), ["always-binds-tighter"]);
    assert!(lariat(&["explain", "[] p -> X q"]).stderr.contains("`[] (p -> X q)`"));
}

#[test]
fn compare_gives_a_trace_for_each_difference() {
    for (a, b, relation) in [
        ("!(a U b)", "!a R !b", "equivalent"),
        ("a U b", "a W b", "stronger"),
        ("G F a", "F G a", "weaker"),
        ("G(n > 4)", "G(n > 3)", "stronger"),
        ("G a", "F b", "neither"),
    ] {
        let output = lariat(&["compare", a, b, "--format", "json"]);
        let found = output.json();
        assert_eq!(
            (&found["relation"], output.status),
            (&json!(relation), (relation != "equivalent").into())
        );
        assert_eq!(found["only_a"].is_null(), ["equivalent", "stronger"].contains(&relation));
        assert_eq!(found["only_b"].is_null(), ["equivalent", "weaker"].contains(&relation));
        for (trace, yes, no) in [(&found["only_a"], a, b), (&found["only_b"], b, a)] {
            assert!(trace.is_null() || (holds(yes, trace) && !holds(no, trace)), "{trace}");
        }
    }
}

#[test]
fn compare_with_no_time_has_no_answer() {
    let output = lariat(&["compare", "G F[0..900] a", "G(b -> X[40] a)", "--timeout", "0.000001s"]);
    assert_eq!(output.status, 4, "{output:?}");
}

#[test]
fn patterns_are_listed_searched_and_offered() {
    let all = lariat(&["patterns", "--format", "json"]).json();
    let numbered = all["patterns"].as_array().unwrap().iter().filter(|it| it["number"].is_u64());
    assert_eq!(numbered.count(), 55);
    let locks = lariat(&["patterns", "lock"]).stdout;
    assert!(locks.contains("mutual-exclusion") && !locks.contains("precedence"));
    let slip = lariat(&["patterns", "respnse"]);
    assert!(slip.status == 2 && slip.stderr.contains("did you mean `response`?"));
}

#[test]
fn a_filled_in_pattern_is_a_suite() {
    let filled = lariat(&[
        "patterns",
        "bounded-response",
        "trigger=st == \"a'b\"",
        "response=n >= 2",
        "steps=3",
    ]);
    let output =
        Folder::new().with("lariat.toml", filled.stdout).lariat(&["test", "--format", "json"]);
    assert_eq!(output.status, 0);
    assert_eq!(output.json()["results"][0]["formula"], "G(st == \"a'b\" -> F[0..3](n >= 2))");
}
