//! Quantified formulas on models and logs.

use lariat::models::Loader;
use lariat::properties::Checker;
use quickcheck::{Gen, QuickCheck};

use crate::common::Folder;
use crate::{check, column, model, only};

/// Process 2 never gets in, and nothing is ever `dead`.
const LOCK: &str = "#define N 3
#define M 2
bool want[N], inside[N], dead[N];
active [N] proctype P() {
  do :: want[_pid] = 1; _pid != 2; inside[_pid] = 1; inside[_pid] = 0; want[_pid] = 0 od
}";

#[test]
fn a_violation_names_its_instance() {
    let formula = "forall i in 0..N-1: G(want[i] -> F !want[i])";
    let (status, result) = only(&model(LOCK), &["--fairness", "weak", "--ltl", formula]);
    assert_eq!((status, result["instance"].as_str()), (1, Some("i = 2")));
    assert!(result["counterexample"]["summary"].as_str().unwrap().starts_with("for i = 2: "));
    let fewer = formula.replace("N-1", "M - 1");
    assert_eq!(only(&model(LOCK), &["--fairness", "weak", "--ltl", &fewer]).0, 0);
}

#[test]
fn vacuity_is_judged_for_each_instance_and_told_once_for_all() {
    let messages = |formula| {
        let (status, result) = only(&model(LOCK), &["--ltl", formula]);
        let messages = column(&result["findings"], "message").into_iter();
        (status, messages.map(|it| it.as_str().unwrap().to_owned()).collect::<Vec<_>>())
    };
    let whatever =
        |which, part| vec![format!("for {which}: the property holds whatever `{part}` says")];
    assert_eq!(
        messages("forall i in 0 .. 2: G(inside[i] -> want[i])"),
        (3, whatever("i = 2", "want[2]"))
    );
    assert_eq!(
        messages("forall i in 0 .. 2: G(dead[i] -> want[i])"),
        (3, whatever("every i", "want[i]"))
    );
    assert_eq!(messages("forall i in 0 .. 9: i < 2 -> G(inside[i] -> want[i])"), (0, vec![]));
    assert_eq!(messages("G forall i in 0 .. 9: i < 2 -> (inside[i] -> want[i])"), (0, vec![]));
    assert_eq!(messages("forall i in 1 .. 0: G want[i]").0, 3);
    assert_eq!(messages("forall i in 0 .. 1: i > 5 -> G want[i]").0, 3);
}

#[test]
fn an_index_out_of_range_is_no_pass() {
    assert_ne!(only(&model(LOCK), &["--ltl", "forall i in 0 .. N: G !dead[i]"]).0, 0);
}

#[test]
fn blocks_and_assumptions_take_them_too() {
    let folder = model(&format!("{LOCK}\nltl each {{ forall i in 0..M-1: []<> inside[i] }}"));
    let assumed = "forall k in 0 .. M - 1: G F !want[k] & G F want[k]";
    assert_eq!(only(&folder, &["--only", "each"]).0, 1);
    assert_eq!(only(&folder, &["--only", "each", "--assume", assumed]).0, 0);
}

#[test]
fn one_violated_instance_ends_the_search_of_the_others() {
    let folder = model("int n[2]; init { do :: n[0]++ :: n[1] = 7 od }");
    let (status, result) = only(&folder, &["--ltl", "forall i in 0 .. 1: G(n[i] != 9 * i - 2)"]);
    assert_eq!((status, result["instance"].as_str()), (1, Some("i = 1")));
    let cut =
        check(&folder, &["--max-states", "5000", "--ltl", "forall i in 0 .. 1: G(n[i] != -2)"]);
    assert_eq!(cut.status, 4);
}

#[test]
fn on_a_log_the_earliest_violation_is_shown_and_a_define_can_be_a_bound() {
    let folder = Folder::new().with("l.csv", "up[0],up[1],up[2]\n1,1,1\n1,0,1\n0,0,1\n");
    let formula = "forall i in 0 .. N - 1: G up[i]";
    let report =
        folder.lariat(&["check", "l.csv", "-DN=3", "--ltl", formula, "--format", "json"]).json();
    assert_eq!(
        (&report["results"][0]["instance"], &report["findings"]),
        (&"i = 1".into(), &serde_json::json!([]))
    );
}

#[test]
fn a_check_agrees_with_that_of_the_expansion() {
    fn agrees(picks: [u8; 5]) -> bool {
        let pick = |at: usize, texts: &[&'static str]| texts[usize::from(picks[at]) % texts.len()];
        let atoms = ["want[i]", "inside[i]", "!want[(i + 1) % 3]", "dead[i]", "i == 1"];
        let shape =
            pick(0, &["G(A -> F B)", "G !(A && B)", "A W B", "G F A -> G F B", "G(A -> X B)"]);
        let body = shape.replace('A', pick(1, &atoms)).replace('B', pick(2, &atoms));
        let (word, junction) =
            pick(3, &["forall &&", "forall &&", "exists ||"]).split_once(' ').unwrap();
        let instance = |i: usize| {
            let body = body.replace("[i]", &format!("[{i}]")).replace("(i +", &format!("({i} +"));
            format!("({})", body.replace("i ==", &format!("{i} ==")))
        };
        let expanded = [0, 1, 2].map(instance).join(junction);
        let model = Loader::new().parse("m.pml", LOCK).unwrap();
        let checker = Checker::new(&model).threads(1).assume(pick(4, &["true", "G F inside[0]"]));
        let report =
            checker.formulas([format!("{word} i in 0 .. N - 1: {body}"), expanded]).unwrap();
        report.results()[0].verdict() == report.results()[1].verdict()
    }
    let generator = Gen::from_size_and_seed(100, 1);
    QuickCheck::new().rng(generator).tests(60).quickcheck(agrees as fn([u8; 5]) -> bool);
}
