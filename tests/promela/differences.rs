//! A model that meets a difference from Spin is told so, at the place.

use serde_json::Value;

use crate::run;

/// The line of each such warning.
fn warned(model: &str) -> Vec<Value> {
    let report = run("check", model, &["--format", "json"]).json();
    let results = report["results"].as_array().unwrap().iter();
    let findings = results.chain([&report]).flat_map(|it| it["findings"].as_array().unwrap());
    let differences = findings.filter(|finding| finding["code"] == "differs-from-spin");
    differences.map(|finding| finding["location"]["line"].clone()).collect()
}

const DATA: &str = "typedef T { byte a }; byte x, y; chan c = [1] of { byte, byte };";

#[test]
fn each_difference_is_reported_where_it_is_met() {
    for model in [
        "\nhidden byte h;\ninit { h = 1; assert(h) }",
        "init { skip;\nbyte a[2] = 1\n}",
        "init { do :: skip;\nT t;\nt.a++ od }",
        "init { d_step { if :: x\n:: y = 1\nfi } }",
        "init { { x++ } unless { if :: y\n:: else\nfi } }",
        "init { x++;\nif\n:: { x++ } unless { y } :: { y++ } unless { x } fi }",
        "init { c!0,0;\nc?eval(x),x }",
        "init {\nx = y << 32 }",
        "init {\nxr c; xs c; skip }",
        "init {\nx = pc_value(0) }",
        "init {\n_nr_pr == 1 }\nltl f { [] (x == 0 && y == 0) }",
        "init { x++ }\nltl f { [] (_nr_pr < 2) }",
        "init { x++ }\nltl f { <> np_ }",
        "init { x++ }\nnever { do :: timeout -> break :: else od }",
        "init { x++ }\nltl f { [] x < 3 }",
        "init { atomic { x++;\naccept: x++ } }",
        "init { x++;\nfrom: goto to;\nto: x++ } ltl f { <> init@from }",
    ] {
        assert_eq!(warned(&format!("{DATA} {model}")), [2], "{model}");
    }
}

#[test]
fn a_model_that_runs_as_in_spin_gets_no_warning() {
    for model in [
        "hidden byte h; init { d_step { h = 1; assert(h) } }",
        "init { skip; byte a[2]; T t; a[1]++; t.a++ }",
        "init { d_step { if :: x :: else -> y = 1 fi } }",
        "init { { { x++ } unless { y } } unless { x } }",
        "init { _nr_pr == 1; timeout }",
        "init { x++; accept: x++ } ltl f { [] (x < 3) }",
    ] {
        assert_eq!(warned(&format!("{DATA} {model}")), [0; 0], "{model}");
    }
}
