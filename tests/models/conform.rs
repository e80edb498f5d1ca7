//! `lariat conform` on the models that are not Promela.

use lariat::models::Loader;
use lariat::properties::{Checker, Conforming};

use crate::common::Folder;

fn status(name: &str, model: &str, log: &str) -> i32 {
    Folder::new()
        .with(name, model)
        .with("run.csv", log)
        .lariat(&["conform", name, "run.csv"])
        .status
}

#[test]
fn each_row_of_actions_is_a_transition() {
    let model =
        "des (0, 4, 4)\n(0, \"coin\", 1)\n(1, \"coin\", 2)\n(2, \"tau\", 3)\n(3, \"tea\", 0)\n";
    let statuses = ["coin\ncoin\ntea\ncoin", "coin\ntea", "coin\ncoin\ncoin"];
    assert_eq!(
        statuses.map(|rows| status("m.aut", model, &format!("action\n{rows}\n"))),
        [0, 1, 1]
    );
}

#[test]
fn an_atom_that_a_label_leaves_open_has_either_value() {
    let model = "HOA: v1 States: 2 Start: 0 AP: 2 \"a\" \"b\" Acceptance: 0 t --BODY--
        State: [0] 0 1 State: [!0&1] 1 0 --END--";
    let statuses = ["1,0\n0,1\n1,1", "1,1\n0,1", "1,0\n0,0"];
    assert_eq!(statuses.map(|rows| status("m.hoa", model, &format!("a,b\n{rows}\n"))), [0, 0, 1]);
}

#[test]
fn a_drawing_has_its_states_and_atoms() {
    let model = "digraph { idle -> busy -> done; idle [label=\"n = 0\"]; busy [label=\"req, n = 1\"]; done [label=\"n = 1\"] }";
    let statuses = ["state,req\nidle,0\nbusy,1\ndone,no", "n,req\n0,0\n1,0"];
    assert_eq!(statuses.map(|log| status("m.dot", model, log)), [0, 1]);
}

#[test]
fn a_rust_model_is_followed_by_its_variables() {
    let (checker, how) = (Checker::new(&crate::courier::Courier), Conforming::new());
    let run = checker.formula("G !(tries == 1)").unwrap();
    let steps = run.results()[0].counterexample().unwrap().steps();
    let tries =
        Vec::from_iter(steps.filter_map(|it| it.changes().get("tries")).map(ToString::to_string));
    let passes = |rows: &str| {
        let log = Loader::new().parse("run.csv", &format!("tries\n{rows}\n")).unwrap();
        checker.conform(&log, &how).unwrap().passed()
    };
    assert!(passes(&tries.join("\n")) && !passes("0\n7"));
}
