//! Fair statements.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lariat::models::Loader;
use lariat::product::{Fairness, Model, Steps, Variables};
use lariat::properties::{Checker, Verdict};
use quickcheck::{Gen, QuickCheck};

use crate::{check, model, only};

const LINK: &str = "bool sent, got;
inline transmit() { if :: arrives: got = true :: skip fi }
active proctype sender() { do :: atomic { sent = true; transmit() }; sent = false; got = false od }
";

fn status(text: &str, formula: &str, flags: &[&str]) -> i32 {
    let statuses = [&["--no-reduce", "--jit", "off"][..], &["--jit", "on"]]
        .map(|how| check(&model(text), &[&["--ltl", formula], flags, how].concat()).status);
    assert_eq!(statuses[0], statuses[1]);
    statuses[0]
}

#[test]
fn a_counterexample_says_which_option_it_passes_over_and_that_advice_works() {
    let (_, result) = only(&model(LINK), &["--ltl", "G F got"]);
    let note = "the loop keeps passing over `got = true` in `sender[0]` at line 2; `--fair arrives` leaves such runs out";
    assert_eq!(result["notes"], serde_json::json!([note]));
    let (status, fair) = only(&model(LINK), &["--ltl", "G F got", "--fair", "sender@arrives"]);
    assert_eq!((status, &fair["fair"][0]), (0, &"sender@arrives".into()));
    assert_eq!(fair["states"], only(&model(LINK), &["--ltl", "G F !got"]).1["states"]);
}

#[test]
fn each_process_and_each_call_of_an_inline_has_its_own_due() {
    let text = "bool x[4]; inline flip(v) { if :: go: v = !v :: skip fi }
        active [2] proctype P() { do :: flip(x[_pid]); flip(x[2 + _pid]) od }";
    let formula = "forall i in 0 .. 3: G F x[i]";
    assert_eq!(status(text, formula, &["--fair", "go", "--fairness", "weak"]), 0);
    assert_eq!(status(&text.replace("go:", ""), formula, &["--fairness", "weak"]), 1);
}

#[test]
fn both_sides_of_a_rendezvous_can_be_fair_in_processes_that_are_started() {
    let text = "chan c = [0] of { bit }; bit got;
        proctype S() { do :: one: c!1 :: c!0 od } proctype R() { do :: c?_ :: keep: c?got od }
        init { byte i; atomic { for (i : 1 .. 9) { run Idle() }; run S(); run R() } }
        proctype Idle() { end: false }";
    assert_eq!(status(text, "G F got", &["--fair", "one,keep"]), 1);
    assert_eq!(status(&text.replace(":: c!0", ""), "F got", &["--fair", "keep"]), 0);
    assert_eq!(status(&text.replace(":: c?_", ""), "F got", &["--fair", "one"]), 0);
}

/// In each, a fair run avoids the statement only because an independent step comes late.
#[test]
fn reduction_loses_no_run_that_is_fair() {
    let by_channel = "chan c = [1] of { bit }; bit won, g;
        active proctype S() { do :: c!0 od }
        active proctype R() { do :: if :: take: c?_ -> won = 1 :: g = !g fi; c?_ od }";
    let by_arrival = "bit won, g;
        active proctype F() { do :: g = !g od }
        active proctype R() { bit x; do :: x = !x; if :: take: g -> won = 1 :: !g fi od }";
    for text in [by_channel, by_arrival] {
        assert_eq!(status(text, "F won", &["--fair", "take", "--fairness", "strong"]), 1, "{text}");
    }
}

#[test]
fn a_label_that_names_no_statement_is_refused() {
    let refusal = |text, label| check(&model(text), &["--ltl", "G F got", "--fair", label]).stderr;
    assert!(refusal(LINK, "arives").contains("did you mean `arrives`?"));
    assert!(refusal(LINK, "other@arrives").contains("has no label"));
    let jump = "bit got; init { do :: got = 1; out: break :: skip od }";
    assert!(refusal(jump, "out").contains("on a jump"));
}

struct Lossy;

impl Model for Lossy {
    type State = u8;

    fn initial_states(&self) -> Vec<u8> {
        vec![0]
    }

    fn successors(&self, &n: &u8, steps: &mut Steps<u8>) {
        steps.push(n).label("lose");
        steps.push((n + 1) % 3).label(format_args!("deliver {n}")).name("deliver");
        steps.push(3).label("crash");
    }

    fn variables(&self) -> Variables<'_, u8> {
        Variables::new().with("n", |&n: &u8| n)
    }
}

#[test]
fn a_rust_model_names_its_steps() {
    let result = |name, formula| {
        Checker::new(&Lossy).fair(name).formula(formula).unwrap().results()[0].clone()
    };
    assert_eq!(result("deliver", "G F n != 0").verdict(), Verdict::Holds);
    assert_eq!(result("crash", "G F n == 3").verdict(), Verdict::Holds);
    let misspelt = result("delivr", "G F n != 0");
    assert_eq!(
        (misspelt.verdict(), misspelt.findings()[0].code()),
        (Verdict::Violated, "unknown-step")
    );
    assert!(misspelt.notes()[0].contains("`--fair deliver`"), "{:?}", misspelt.notes());
}

/// A process loops over options that are single steps, so a state shows which can be taken. The
/// ghost variable has the number of the labelled option that the last step took.
#[test]
fn a_fair_statement_agrees_with_a_ghost_variable_and_an_assumption() {
    static CHANGED: AtomicUsize = AtomicUsize::new(0);
    fn agrees(seed: u64) -> bool {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pick = |texts: &[&'static str]| texts[random.usize(..texts.len())];
        let guards = ["true", "true", "a", "!a", "b", "!b", "a != b"];
        let effects = ["skip", "a = !a", "b = !b", "a = 0", "b = 1", "a = b"];
        let (mut plain, mut ghost) =
            ("bit a, b;\n".to_owned(), "bit a, b; byte took;\n".to_owned());
        let mut assumed = Vec::new();
        for process in 1..=2 {
            let [outer, inner, other] = [(); 3].map(|()| pick(&guards));
            let [first, second, third] = [(); 3].map(|()| pick(&effects));
            let is_inside = pick(&["yes", "no"]) == "yes";
            let body = |label: &str, took: &str, passed: &str| {
                let option = match is_inside {
                    true => format!(
                        "atomic {{ {outer}; if :: {label} {inner} -> {first}{took} :: {second}{passed} fi }}"
                    ),
                    false => format!("{label} atomic {{ {outer} && {inner} -> {first}{took} }}"),
                };
                format!(
                    "active proctype P{process}() {{ do :: {option} :: atomic {{ {other} -> {third}{passed} }} od }}\n"
                )
            };
            plain += &body("go:", "", "");
            ghost += &body("", &format!("; took = {process}"), "; took = 0");
            assumed.push(format!("(G F({outer} & {inner}) -> G F took == {process})"));
        }
        let formula =
            pick(&["G F a", "F G b", "G(a -> F b)", "G F(a != b)", "F(a & b)", "G F(a & X !a)"]);
        let fairness = [Fairness::None, Fairness::Weak, Fairness::Strong][(seed % 3) as usize];
        let [plain, ghost] =
            [plain, ghost].map(|text| Loader::new().parse("m.pml", &text).unwrap());
        let checker = |model| {
            Checker::new(model)
                .threads(1)
                .fairness(fairness)
                .vacuity(lariat::properties::Vacuity::Off)
        };
        let verdict =
            |checker: Checker<_>| checker.formula(formula).unwrap().results()[0].verdict();
        let fair = verdict(checker(&plain).fair("go"));
        CHANGED.fetch_add(usize::from(fair != verdict(checker(&plain))), Relaxed);
        fair == verdict(checker(&ghost).assume(&assumed.join(" & ")))
    }
    let generator = Gen::from_size_and_seed(100, 1);
    QuickCheck::new().rng(generator).tests(400).quickcheck(agrees as fn(u64) -> bool);
    assert!(CHANGED.load(Relaxed) > 20, "{CHANGED:?}");
}
