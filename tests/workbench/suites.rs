use serde_json::Value;

use crate::common::Folder;
use crate::{codes, result};

/// A suite with the properties `p0`, `p1` and so on. Further keys may follow a formula's line.
fn suite(formulas: &[&str]) -> String {
    let property = |(number, text): (usize, &&str)| {
        let (formula, rest) = text.split_once('\n').unwrap_or((text, ""));
        format!("[[property]]\nname = 'p{number}'\nltl = '{formula}'\n{rest}\n")
    };
    formulas.iter().enumerate().map(property).collect()
}

fn test(text: &str, flags: &[&str]) -> (i32, Value) {
    let folder = Folder::new().with("lariat.toml", text);
    let output = folder.lariat(&[&["test", "--format", "json"], flags].concat());
    (output.status, output.json())
}

#[test]
fn a_failing_trace_is_shown_with_its_step() {
    let (status, report) = test(&suite(&["G(a -> X b)\naccepts = ['a; b; a; cycle{-}']"]), &[]);
    let failed = result(&report, "ltl:p0", None);
    assert_eq!((status, codes(failed)), (1, vec!["trace-rejected"]));
    assert!(failed["findings"][0]["label"].as_str().unwrap().contains("step 3"));
    assert_eq!(failed["counterexample"]["prefix"][2]["atoms"]["a"], true);
}

#[test]
fn a_misspelt_atom_in_a_trace_is_bad_input() {
    let text = suite(&["G(request -> F grant)\nrejects = ['cycle{reqest}']"]);
    let output = Folder::new().with("lariat.toml", text).lariat(&["test"]);
    assert!(output.status == 2 && output.stderr.contains("did you mean `request`?"), "{output:?}");
}

#[test]
fn a_conflict_names_a_smallest_set() {
    let formulas = ["F a", "G(a -> F b)", "G(b -> F c)", "G !c", "G(d -> X b)", "G !a"];
    let (status, report) = test(&suite(&formulas), &[]);
    let message = &result(&report, "consistency", None)["findings"][0]["message"];
    assert_eq!((status, message.as_str()), (1, Some("`p0` and `p5` contradict each other")));
}

#[test]
fn a_suite_whose_product_is_huge_is_judged_in_full() {
    let mut formulas = Vec::new();
    for client in 0..12 {
        formulas.push(format!("G(ask{client} -> F grant{client})"));
        formulas.push(format!("G(grant{client} -> Y O ask{client})"));
        formulas.extend((0..client).map(|other| format!("G !(grant{client} & grant{other})")));
    }
    let status = |last: &str| {
        let all: Vec<_> = formulas.iter().map(String::as_str).chain([last]).collect();
        let (status, report) = test(&suite(&all), &["--strict"]);
        (status, codes(result(&report, &format!("ltl:p{}", formulas.len()), None)).concat())
    };
    assert_eq!(status("G F ask0"), (0, String::new()));
    assert_eq!(status("G F ask7 -> G F !grant3"), (1, "implied-property".to_owned()));
}

#[test]
fn properties_for_different_models_do_not_conflict() {
    let models = "[[model]]\npath = 'x'\n[[model]]\npath = 'y'\n";
    let status =
        |second| test(&(models.to_owned() + &suite(&["G a\nmodels = 'x'", second])), &[]).0;
    assert_eq!((status("F !a\nmodels = 'y'"), status("F !a")), (0, 1));
}

#[test]
fn a_forbidden_trigger_is_an_error() {
    let (status, report) = test(&suite(&["G(a -> b)", "G(a -> !b)"]), &[]);
    assert_eq!((status, codes(result(&report, "ltl:p0", None))), (1, vec!["forbidden-trigger"]));
}

#[test]
fn an_implied_property_fails_only_if_strict_and_can_be_waived() {
    let text = suite(&["G(a -> X(n > 4))", "G(a -> F(n > 3))"]);
    let (status, report) = test(&text, &[]);
    assert_eq!((status, codes(result(&report, "ltl:p1", None))), (0, vec!["implied-property"]));
    assert_eq!(test(&text, &["--strict"]).0, 1);
    let waiver = |name| {
        format!("{text}[[waiver]]\nproperty = '{name}'\ncode = 'implied-property'\nreason = 'r'")
    };
    assert_eq!(test(&waiver("p1"), &["--strict"]).0, 0);
    assert_eq!(codes(&test(&waiver("p0"), &[]).1), ["stale-waiver"]);
    assert_eq!(test(&(waiver("p0") + "\n" + &waiver("p1")[text.len()..]), &["--strict"]).0, 1);
}

#[test]
fn the_traces_that_mutation_offers_catch_every_slip() {
    let formula = "G(n > 3 -> (n > 1 U done))";
    let (_, report) = test(&suite(&[formula]), &["--mutate"]);
    let findings = report["results"][0]["findings"].as_array().unwrap();
    let advice =
        findings.iter().map(|it| it["notes"].as_array().unwrap().last().unwrap().as_str().unwrap());
    let list = |key: &str| {
        let traces =
            advice.clone().filter_map(|note| Some(note.split_once(&format!("`{key}`: "))?.1));
        format!("{key} = [{}]", traces.collect::<Vec<_>>().join(", "))
    };
    assert!(findings.len() > 1);
    let mended = suite(&[&format!("{formula}\n{}\n{}", list("accepts"), list("rejects"))]);
    assert_eq!(test(&mended, &["--mutate", "--strict"]).0, 0, "{mended}");
}

#[test]
fn a_suite_saved_on_windows_reads_the_same() {
    let text = suite(&["G(a -> F b)\ndescription = '''\nDéjà\nvu'''\nrejects = 'cycle{b}'"]);
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(test(&saved, &[]), test(&text, &[]));
}

#[test]
fn the_starter_passes_and_is_never_replaced() {
    let folder = Folder::new();
    assert_eq!([["init"], ["test"], ["init"]].map(|words| folder.lariat(&words).status), [0, 0, 2]);
}

#[test]
fn the_starter_for_a_model_checks_it() {
    let folder =
        Folder::new().with("it's.pml", "bit x; active proctype P() { x = 1 } ltl on { <> x }");
    assert_eq!(folder.lariat(&["init", "absent.pml"]).status, 2);
    assert_eq!(folder.lariat(&["init", "it's.pml"]).status, 0);
    assert_eq!(folder.lariat(&["test"]).status, 0);
    let report = folder.lariat(&["check", "--format", "json"]).json();
    assert_eq!(result(&report, "ltl:on", Some("it's.pml"))["passed"], true);
}
