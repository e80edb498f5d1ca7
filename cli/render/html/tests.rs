use lariat::Limits;
use lariat::ltl::{Formula, Trace};
use lariat::product::Run;
use serde_json::{Value, json};

use super::automata::{Drawings, Side};
use super::charts;
use super::markup::marked;
use super::sequence::Sequence;
use super::stretch::Stretch;

fn merged(mut defaults: Value, fields: Value) -> Value {
    defaults.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    defaults
}

fn step(fields: Value) -> Value {
    merged(json!({"changes": {}, "atoms": {}}), fields)
}

fn result(fields: Value) -> Value {
    let defaults = json!({
        "name": "p", "verdict": "unknown", "expect": "holds", "status": "failed", "notes": [],
        "states": 0, "findings": [],
    });
    merged(defaults, fields)
}

fn page(report: Value) -> String {
    let report = serde_json::from_value(merged(json!({"schema": 1}), report)).unwrap();
    super::page(&report, &Limits::default())
}

fn run(prefix: &[Value], cycle: &[Value]) -> Run {
    serde_json::from_value(json!({"prefix": prefix, "cycle": cycle})).unwrap()
}

/// A step at which the atoms in `letters` are true, of `a` and `b`.
fn showing(letters: &str) -> Value {
    step(json!({"atoms": {"a": letters.contains('a'), "b": letters.contains('b')}}))
}

#[test]
fn failures_come_first() {
    let statuses = ["passed", "unknown", "vacuous", "failed"];
    let results = statuses.map(|it| result(json!({"name": format!("is-{it}"), "status": it})));
    let html = page(json!({"results": results}));
    let places = statuses.map(|status| html.find(&format!("is-{status}")).unwrap());
    assert!(places.is_sorted_by(|a, b| a > b), "{places:?}");
    assert!(html.contains("3 of 4 checks did not pass"));
}

#[test]
fn users_text_stays_text() {
    let evil = "</script><evil a='\"'>\u{1}";
    let steps = vec![step(json!({
        "process": evil, "file": evil, "text": evil, "output": evil,
        "changes": {evil: evil}, "atoms": {evil: true},
        "messages": [{"channel": evil, "message": evil, "sender": evil, "receiver": evil}],
    }))];
    let run = json!({"prefix": steps, "cycle": steps, "summary": evil});
    let result = result(json!({
        "name": evil, "model": evil, "description": evil, "notes": [evil], "counterexample": run,
        "formula": "G !\"</script><evil a='x'>\"",
    }));
    let html = page(json!({"results": [result], "sources": {evil: {"1": evil}}}));
    let svg = charts(&serde_json::from_value(run).unwrap());
    assert!(html.contains("Automaton of the negation") && svg.contains("evil"));
    assert!(!html.contains("<evil") && !svg.contains("<evil") && !svg.contains('\u{1}'));
    assert_eq!(html.matches("</script>").count(), html.matches("<script").count());
}

#[test]
fn a_run_has_states_in_exactly_the_automaton_that_accepts_it() {
    const LETTERS: [&str; 4] = ["-", "a", "b", "a & b"];
    let texts = ["G(a -> F b)", "a U b", "F G a", "G F a -> G F b", "X a R b", "G(b -> O a)"];
    let drawings = Drawings::new(
        texts.map(|it| (it, Side::Violating)).into_iter(),
        &Default::default(),
        &Limits::new(),
    );
    for text in texts {
        let formula: Formula = text.parse().unwrap();
        for number in 0..LETTERS.len().pow(3) {
            let [x, y, z] =
                [0, 1, 2].map(|at| LETTERS[number / LETTERS.len().pow(at) % LETTERS.len()]);
            let trace: Trace = format!("{x}; cycle{{{y}; {z}}}").parse().unwrap();
            let run = run(&[showing(x)], &[showing(y), showing(z)]);
            let states = drawings.get(text, Side::Violating).unwrap().states_along(&run);
            assert_eq!(states.is_none(), trace.satisfies(&formula), "{text} on {trace}");
            assert!(states.iter().flatten().all(|at_step| !at_step.is_empty()));
        }
    }
}

#[test]
fn a_bad_prefix_changes_the_state_at_its_last_step() {
    let drawings = Drawings::new(
        [("G !a", Side::Violating)].into_iter(),
        &Default::default(),
        &Limits::default(),
    );
    let run = run(&["-", "-", "a"].map(showing), &[]);
    let states = drawings.get("G !a", Side::Violating).unwrap().states_along(&run);
    assert_eq!(states.unwrap(), [[0], [0], [1]]);
}

#[test]
fn a_message_goes_from_the_oldest_send_like_it() {
    let by = |process: &str, role: &str, message: &str| {
        let transfer = json!({"channel": "c", "message": message, role: process});
        step(json!({"process": process, "messages": [transfer]}))
    };
    let prefix = [
        by("A", "sender", "x"),
        by("B", "sender", "y"),
        by("B", "sender", "x"),
        by("C", "receiver", "x"),
    ];
    let run = run(&prefix, &[]);
    let chart = Sequence::new(&Stretch::new(&run, 10)).unwrap();
    let point = |row: usize| (chart.rows[row].x, chart.rows[row].y);
    let arrived: Vec<_> = chart.arrows.iter().filter(|arrow| arrow.to == point(3)).collect();
    assert_eq!((chart.arrows.len(), arrived.len(), arrived[0].from), (3, 1, point(0)));
}

#[test]
fn of_a_very_long_run_the_end_is_drawn_with_all_its_variables() {
    let mut prefix = vec![step(json!({"text": "start", "changes": {"early": 7}}))];
    prefix.resize(25_000, step(json!({"text": "skip"})));
    let result = result(json!({"counterexample": {"prefix": prefix, "cycle": []}}));
    let html = page(json!({"results": [result]}));
    assert!(html.contains("The first 5000 steps are not drawn") && html.contains(r#""early":7"#));
}

#[test]
fn ranges_may_overlap_or_miss_the_text() {
    let pieces = marked("aébcd", vec![3..5, 2..4, 4..6, 4..5, 5..99]);
    let shown = |is_marked| {
        pieces.iter().filter(|it| it.is_marked == is_marked).map(|it| it.text).collect::<String>()
    };
    assert_eq!((shown(false), shown(true)), ("aé".to_owned(), "bcd".to_owned()));
}

#[test]
fn a_picture_keeps_the_edges_that_a_model_may_take() {
    let is_drawn = |formula: &str, atoms: Value, guard: &str| {
        let run = json!({"prefix": [step(json!({"atoms": atoms}))], "cycle": []});
        let result = result(json!({"formula": formula, "counterexample": run}));
        page(json!({"results": [result]})).contains(guard)
    };
    let (formula, guard) = ("G(x > 5 | x < 9 | b)", "x &gt;= 9");
    assert!(!is_drawn(formula, json!({"x > 5": true, "x < 9": true}), guard));
    assert!(is_drawn(formula, json!({"x > 5": false, "x < 9": false}), guard));
    assert!(is_drawn("G !(a == me & a == you)", json!({}), "a == me ∧ a == you"));
}
