use serde_json::{Value, json};

use super::{column, model, only};
use crate::common::Folder;

const SERVER: &str = "bool req, ack, beat;
init { do :: beat = !beat :: ack = true od }
ltl served { [] (req -> <> ack) }";

fn errors(result: &Value) -> Vec<&Value> {
    let findings = result["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["severity"] == "error").collect()
}

fn with_suite(rest: &str) -> Folder {
    model(SERVER).with("lariat.toml", format!("[[model]]\npath = 'm.pml'\n{rest}"))
}

#[test]
fn a_trigger_that_never_fires_has_its_place_its_cause_and_the_stronger_formula() {
    let (status, result) = only(&model(SERVER), &["--only", "served"]);
    assert_eq!((status, &result["passed"], &result["vacuous"]), (3, &json!(true), &json!(true)));
    let [finding] = errors(&result)[..] else { panic!("{result}") };
    assert_eq!(finding["code"], "irrelevant-subformula");
    assert_eq!(
        (&finding["location"]["line"], &finding["location"]["text"]),
        (&json!(3), &json!("<> ack"))
    );
    assert_eq!(finding["notes"][0], "`req` is never true");
    assert_eq!(finding["stronger"], "[] !req");
}

#[test]
fn the_policy_decides_the_exit_status() {
    let folder = model("bool a, b; init { do :: a = !a; b = true od }");
    let statuses = |formula| {
        ["off", "warn", "deny", "strict"]
            .map(|policy| only(&folder, &["--ltl", formula, "--vacuity", policy]).0)
    };
    assert_eq!(statuses("G(a -> F b)"), [0, 0, 0, 3]);
    assert_eq!(statuses("G(a -> F a)"), [0, 0, 3, 3]);
    assert_eq!(statuses("GF a"), [0, 0, 0, 0]);
}

#[test]
fn an_assumption_that_no_run_meets_is_vacuous() {
    let (status, result) = only(&model(SERVER), &["--ltl", "G beat", "--assume", "GF req"]);
    assert_eq!((status, &errors(&result)[0]["code"]), (3, &json!("no-fair-run")));
}

#[test]
fn a_scope_that_never_opens_is_vacuous() {
    let pattern = "[[property]]\nname = 'p'\npattern = { name = 'absence', scope = 'after', event = 'beat', start = 'req' }";
    let output = with_suite(pattern).lariat(&["check", "--only", "p", "--format", "json"]);
    assert_eq!(
        (output.status, &errors(&output.json()["results"][0])[0]["code"]),
        (3, &json!("dead-trigger"))
    );
}

#[test]
fn a_waived_finding_stays_listed_and_a_stale_waiver_is_a_warning() {
    let waiver = |part| {
        format!("[[waiver]]\nproperty = 'served'\nsubformula = '{part}'\nreason = 'Later.'\n")
    };
    let folder = with_suite(&(waiver("F ack") + &waiver("req")));
    let output = folder.lariat(&["check", "--format", "json"]);
    let report = output.json();
    assert_eq!((output.status, &report["results"][2]["vacuous"]), (0, &json!(false)));
    assert_eq!(errors(&report["results"][2])[0]["waived"], true);
    assert_eq!(column(&report["findings"], "code"), ["stale-waiver"]);
    let partial = folder.lariat(&["check", "--only", "assert", "--format", "json"]);
    assert_eq!(partial.json()["findings"], json!([]));
}

#[test]
fn a_witness_shows_the_trigger_at_work() {
    let folder = model(
        "bool req, ack; init { do :: req = true; req = false; ack = true; ack = false :: break od }",
    );
    let (status, result) = only(&folder, &["--ltl", "G(req -> F ack)", "--witness"]);
    let steps = ["prefix", "cycle"].map(|part| column(&result["witness"][part], "atoms")).concat();
    assert!(status == 0 && steps.iter().any(|atoms| atoms["req"] == true), "{result}");
}

#[test]
fn a_search_that_is_cut_short_proves_no_vacuity() {
    let folder = model("bool a, b; int n; init { do :: n++ od }");
    let (status, result) = only(&folder, &["--ltl", "!a | G(n >= 0 & !b)", "--max-states", "500"]);
    assert_eq!(
        (status, &result["verdict"], &result["vacuous"]),
        (4, &json!("holds"), &Value::Null)
    );
}
