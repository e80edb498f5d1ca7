//! What `check` takes for granted about related atoms never hides a violation.

use crate::common::{Folder, lariat};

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

#[test]
fn a_log_does_not_wait_for_a_row_that_cannot_be() {
    let json = "{\"kias\":80}\n{\"kias\":110}\n";
    for (file, log) in
        [("l.csv", "kias\n80\n110\n"), ("l.csv", "KIAS\n80\n110\n"), ("l.jsonl", json)]
    {
        let folder = Folder::new().with(file, log);
        for (formula, status) in [
            ("F(kias > 100 & kias <= 90)", 1),
            ("G(kias > 100 -> X(kias > 100 & kias <= 90))", 1),
            ("G(kias > 100 -> G kias > 100) & G F kias <= 90", 1),
            ("F(kias + 1 < kias)", 4),
            ("G(kias > 100 -> F kias <= 90)", 0),
            ("G(kias > 100 -> F !(kias > 100 | kias <= 100))", 0),
        ] {
            let output = folder.lariat(&["check", file, "--at-end=pass", "--ltl", formula]);
            assert_eq!(output.status, status, "{formula} on {log}: {output:?}");
        }
    }
}

#[test]
fn columns_that_are_named_like_comparisons_are_independent() {
    assert_violated("l.csv", "X > 5,X < 3\n0,0\n1,1\n", "G !(`x > 5` & `x < 3`)");
}

#[test]
fn two_numbers_can_both_be_true_and_differ() {
    let output = |declarations: &str, [a, b]: [&str; 2]| {
        let model = format!("{declarations}; init {{ {a} = 1; {b} = 1; {a} = 0; {a} = 1 }}");
        let formula = format!("G({a} && {b} -> {a} == {b})");
        Folder::new().with("m.pml", model).lariat(&["check", "m.pml", "--ltl", &formula]).stdout
    };
    assert!(output("bool a, b", ["a", "b"]).contains("always-true"));
    for (declarations, names) in [
        ("byte a; bool b", ["a", "b"]),
        ("typedef T { bit f; short n[2] }; T t[2]", ["t[1].n[0]", "t[0].f"]),
    ] {
        let text = output(declarations, names);
        assert!(text.contains("holds") && !text.contains("always-true"), "{text}");
    }

    for formula in ["F(a & b & a != b)", "F(a & a != true)"] {
        let json = lariat(&["translate", formula, "--atoms=related", "--format=json"]).json();
        assert_eq!(json["automata"][0]["states"], 2, "{formula}");
        for command in [&["satisfy", formula][..], &["compare", formula, "false"]] {
            let output = lariat(command);
            assert!((output.stdout + &output.stderr).contains("to be true or false"), "{formula}");
        }
    }
}
