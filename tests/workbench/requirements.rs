//! Sets of requirements with arithmetic: `satisfy`, `print`, and `test` on what FRET writes.

use serde_json::{Value, json};

use crate::codes;
use crate::common::{Folder, Output, lariat};

/// Tests a suite in NuSMV's syntax. The properties are called `p0`, `p1` and so on.
fn test(formulas: &[&str], tables: &str, flags: &[&str]) -> Output {
    let property = |(at, it)| format!("[[property]]\nname = 'p{at}'\nltl = '{it}'\n");
    let properties: String = formulas.iter().enumerate().map(property).collect();
    let folder = Folder::new().with("lariat.toml", format!("syntax = 'smv'\n{properties}{tables}"));
    folder.lariat(&[&["test"], flags].concat())
}

fn consistency(formulas: &[&str], tables: &str) -> Value {
    let report = test(formulas, tables, &["--format", "json"]).json();
    report["results"].as_array().unwrap().last().unwrap().clone()
}

#[test]
fn satisfy_gives_a_trace_that_eval_accepts() {
    for formula in [
        "G(req -> X ack) & G F req",
        "x = 0 & G(x <= prev(x) + 2) & F[0..4](x > 7)",
        "G(x > y & y > 0.5) & F(x < 0.75)",
        "x * y = 6 & x > y & y > 1",
        "X[200] a & G[0..199] !a",
    ] {
        let output = lariat(&["satisfy", formula, "--format", "json"]);
        assert_eq!(output.status, 0, "{output:?}");
        let trace = output.json()["trace"].clone();
        assert_eq!(lariat(&["eval", formula, trace.as_str().unwrap()]).status, 0, "{trace}");
    }
}

#[test]
fn satisfy_names_a_smallest_conflict_with_its_lines() {
    let file = "a\r\nG(a -> b)\r\n\r\nG(b -> c)\r\n!c\r\nG(x > y) & F(y >= x)\r\n";
    let output = Folder::new().with("all.ltl", file).lariat(&["satisfy", "-F", "all.ltl"]);
    let expected = "unsatisfiable: these 2 conflict, and no fewer do\n  \
                    all.ltl:6: G(x > y)\n  all.ltl:6: F(y >= x)\n";
    assert_eq!((output.status, &*output.stdout), (1, expected));
}

#[test]
fn an_opaque_term_is_named_and_nothing_is_called_consistent() {
    for (formula, term) in [("sin(x) > 2", "sin(x)"), ("x * x < 0", "x * x")] {
        let output = lariat(&["satisfy", formula, "--format", "json"]);
        assert_eq!((output.status, &output.json()["opaque"]), (4, &json!([term])));
        let notes = consistency(&[&format!("G({formula})"), "F(x > 0)"], "")["notes"].to_string();
        assert!(notes.contains(term) && !notes.contains("consistent"), "{notes}");
    }
    assert!(consistency(&["G(x > y)", "F(x = 3)"], "")["notes"].to_string().contains("consistent"));
}

#[test]
fn conflicts_are_found_through_each_kind_of_relation() {
    let others = ["G(lamp -> F !lamp)", "G(height >= 0.0)"];
    for conflict in [
        &["G(air = ground)", "G(ground = air + wind)", "wind = 10.0"][..],
        &["G(go -> mode = climb)", "G(go -> mode = hover)", "F go"],
        &["G(preBool(FALSE, go) -> stop)", "G(go -> X !stop)", "F go"],
        &["v = 0.0", "G(FTP | absReal(preReal(0.0, v) - v) <= 10.0)", "F[0,9] v > 95.0"],
        &["G(go -> persisted(2, armed))", "F[0,1] go"],
    ] {
        let findings = consistency(&[conflict, &others].concat(), "")["findings"].clone();
        let named = findings[0]["message"].as_str().unwrap_or_else(|| panic!("{conflict:?}"));
        let members = (0..5).filter(|at| named.contains(&format!("p{at}")));
        assert!(members.eq(0..conflict.len()), "{named}");
    }
}

#[test]
fn declarations_settle_what_would_be_guessed() {
    let has_conflict = |formulas, tables| consistency(formulas, tables)["status"] == "failed";
    assert!(has_conflict(&["G(t > 3)", "F(t < 4)"], ""));
    assert!(!has_conflict(&["G(t > 3)", "F(t < 4)"], "[variables]\nt = 'real'"));
    assert!(has_conflict(&["G(s = a)", "F(s = b)"], ""));
    assert!(!has_conflict(&["G(s = a)", "F(s = b)"], "[variables]\na = 'int'\nb = 'int'"));
    assert!(!has_conflict(&["G(s != a)", "F(s != b)"], ""));
    assert!(has_conflict(&["G(s != a)", "F(s != b)"], "[variables]\ns = ['a', 'b']"));
    for (tables, words) in [
        ("[variables]\nspeed = 'float'", "no type"),
        ("[variables]\nsped = 'real'", "did you mean `speed`"),
        ("[variables]\nmode = ['idle', 'buzy']", "not among the values"),
    ] {
        let output = test(&["G(mode = busy -> speed > 0)"], tables, &[]);
        assert!(output.status == 2 && output.stderr.contains(words), "{output:?}");
    }
}

#[test]
fn like_findings_are_grouped_and_one_waiver_covers_them() {
    let formulas: Vec<_> = (0..20).map(|at| format!("H(Y a{at} -> b{at})")).collect();
    let formulas: Vec<_> = formulas.iter().map(String::as_str).collect();
    let report = test(&formulas, "", &["--format", "json"]).json();
    assert_eq!(codes(&report["results"][19]), ["meant-of-every-step"]);
    let shown = |flags| test(&formulas, "", flags).stdout.matches("`H` sees").count();
    assert_eq!((shown(&[]), shown(&["--full"])), (2, 20));
    let waiver = "[[waiver]]\ncode = 'meant-of-every-step'\nreason = 'generated'";
    assert_eq!((test(&formulas, "", &[]).status, test(&formulas, waiver, &[]).status), (1, 0));
}

#[test]
fn mutation_says_how_many_slips_it_tried() {
    let report = test(&["G(a -> F b)"], "", &["--mutate", "--format", "json"]).json();
    let text = test(&["G(a -> F b)"], "", &["--mutate"]).stdout;
    assert!(text.contains(&format!("{} slips tried", report["results"][0]["slips"])), "{text}");
}

#[test]
fn functions_work_on_logs_and_models_but_prev_needs_rows() {
    let model = "int x = -3; active proctype p() { x = 2; x = -1 }";
    let folder = Folder::new().with("v.csv", "v\n10\n15\n9\n30\n").with("m.pml", model);
    let check =
        |file, formula| folder.lariat(&["check", file, "--ltl", formula, "--format", "json"]);
    assert_eq!(check("v.csv", "G(abs(v - prev(v)) <= 10)").json()["results"][0]["row"], 4);
    assert_eq!(check("m.pml", "G(abs(x) <= 3)").status, 0);
    assert_eq!(check("m.pml", "G(max(x, 0) < 2)").status, 1);
    assert_eq!(check("m.pml", "G(x == -1 -> O[1..1] x == -3)").status, 1);
    let refused = check("m.pml", "G(x != prev(x))");
    assert!(refused.status == 2 && refused.stderr.contains("prev"), "{refused:?}");
}

#[test]
fn print_writes_all_formulas_or_none() {
    let folder = Folder::new().with("f.ltl", "G(a -> F b)\nG(a -> O b)\n");
    let print = |tool| folder.lariat(&["print", "--for", tool, "-F", "f.ltl"]);
    assert_eq!(print("smv").stdout, "G (a -> (F b))\nG (a -> (O b))\n");
    let refused = print("spin");
    assert_eq!((refused.status, &*refused.stdout), (2, ""));
    assert!(refused.stderr.contains("f.ltl:2") && refused.stderr.contains("`O`"), "{refused:?}");
}

#[test]
fn a_last_row_that_repeats_is_its_own_previous_one() {
    let rows = "{\"x\": 1}\n{\"x\": 2}\n{\"x\": 3}\n";
    let folder = Folder::new().with("x.csv", "x\n1\n2\n3\n").with("x.jsonl", rows);
    for formula in [
        "G(x > prev(x, 0))",
        "G F(x != prev(x))",
        "F G(x = prev(x))",
        "X[3](x > prev(prev(x)) & X G(x = prev(prev(x))))",
    ] {
        let expected = lariat(&["eval", formula, "x = 1; x = 2; cycle{x = 3}"]).status;
        for log in ["x.csv", "x.jsonl"] {
            let flags = ["check", log, "--at-end", "stutter", "--vacuity", "off", "--ltl", formula];
            assert_eq!(folder.lariat(&flags).status, expected, "{formula} on {log}");
        }
    }
}

#[test]
fn an_answer_names_the_guesses_that_it_rests_on() {
    for (formula, status, words) in [
        ("x > 3 & x < 4", 1, "whole"),
        ("f = 9 / 5 * c & c = 10.0 & f = 18", 1, "rounds"),
        ("G(m = idle) & F(m = busy)", 1, "different constants"),
        ("G(m = idle) & F(m = busy) & m != 0", 0, "may be equal"),
        ("H(a -> O b) & F a & G !b", 0, "every step"),
    ] {
        let output = lariat(&["satisfy", formula]);
        assert!(output.status == status && output.stderr.contains(words), "{output:?}");
    }
    assert_eq!(lariat(&["satisfy", "x > 3 & x < 3"]).stderr, "");
    assert_eq!(lariat(&["satisfy", "0.1 + 0.2 = 0.3"]).status, 0);
    assert_eq!(lariat(&["satisfy", "a[1] > 3 & a[0 + 1] < 2"]).status, 4);
    let notes = consistency(&["G(m = idle)", "F(m = busy)", "G(m != 0)"], "")["notes"].to_string();
    assert!(notes.contains("`busy`, `idle`") && !notes.contains("consistent"), "{notes}");
    assert_eq!(test(&["G(x * x < 0)", "F(x > 0)"], "", &["--strict"]).status, 4);
}

#[test]
fn a_power_is_refused_and_the_last_step_is_warned_of() {
    assert_eq!(test(&["G(x^2 < 100)"], "", &[]).status, 2);
    assert!(test(&["LAST V (a -> b)"], "", &[]).stdout.contains("last-step"));
}

#[test]
fn an_example_must_keep_to_the_declarations() {
    for (step, status) in [("m = run & n = 3", 0), ("m = runn", 2), ("n = 7", 2), ("n = 0.5", 2)] {
        let tables =
            format!("accepts = ['cycle{{{step}}}']\n[variables]\nm = ['idle', 'run']\nn = '0..3'");
        assert_eq!(test(&["G(m = run -> n > 1)"], &tables, &[]).status, status, "{step}");
    }
}
