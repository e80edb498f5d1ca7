//! What a search takes for granted about related atoms never hides a violation.

use crate::common::Folder;

#[track_caller]
fn assert_violated(file: &str, model: &str, formula: &str) {
    let output = Folder::new().with(file, model).lariat(&["check", file, "--ltl", formula]);
    assert!(output.status == 1 && output.stdout.contains("VIOLATED"), "{output:?}");
    assert!(!output.stdout.contains("always-true"), "{output:?}");
}

#[test]
fn a_value_may_be_missing_or_lie_between_whole_numbers() {
    let hoa = "HOA: v1 States: 1 Start: 0 AP: 2 \"x > 5\" \"x < 3\" Acceptance: 0 t \
               --BODY-- State: [0&1] 0 0 --END--";
    assert_violated("free.hoa", hoa, "G !(x > 5 & x < 3)");
    assert_violated("real.dot", r#"digraph { a [label="x = 2.5"]; a -> a }"#, "G(x <= 2 | x >= 3)");
    let missing = r#"digraph { a [label="x = 1"]; b [label="p"]; a -> b -> b }"#;
    assert_violated("missing.dot", missing, "G(x <= 2 | x > 2)");
}

#[test]
fn a_macro_and_wrapping_arithmetic_keep_their_own_meanings() {
    let model = "#define x a | b\nbyte a = 1, b; int n = 2147483647; init { skip }";
    assert_violated("m.pml", model, "G !(\"x > 5\" & \"x < 3\")");
    assert_violated("m.pml", model, "G !(n > 5 & n + 1 < 3)");
}

#[test]
fn comparisons_that_exclude_each_other_end_a_search_early() {
    let model = "short n; active proctype P() { do :: n = (n + 1) % 9000 od }";
    let folder = Folder::new().with("m.pml", model);
    let formula = "G !(n > 100 & n <= 90)";
    let output = folder.lariat(&["check", "m.pml", "--ltl", formula, "--format=json"]);
    let result = &output.json()["results"][0];
    assert!(output.status == 3 && result["states"].as_u64() < Some(9000), "{output:?}");
}
