use serde_json::json;

use super::{TOGGLE, column, model, only};
use crate::common::Folder;

const STUCK: &str = "mtype = { ping }; chan c = [1] of { mtype }; byte n;
active proctype sender() {
  c!ping; n = 1;
  c!ping
}";

#[test]
fn a_deadlock_says_where_each_process_waits() {
    let (_, result) = only(&model(STUCK), &["--only", "deadlock"]);
    let run = &result["counterexample"];
    assert!(run["summary"].as_str().unwrap().contains("waits at `c!ping` on line 4"), "{run}");
    assert_eq!(json!(column(&run["prefix"], "line")), json!([null, 3, 3]));
    assert_eq!(run["prefix"][2]["changes"], json!({"n": 1}));
}

#[test]
fn a_run_ends_in_a_loop_a_stop_or_a_point_of_no_return() {
    let cycle =
        |text, flags: &[&str]| only(&model(text), flags).1["counterexample"]["cycle"].clone();
    assert_eq!(column(&cycle(TOGGLE, &["--ltl", "F on"]), "line"), [3, 3]);
    assert_eq!(json!(column(&cycle(STUCK, &["--ltl", "F(n == 2)"]), "process")), json!([null]));
    assert_eq!(cycle(TOGGLE, &["--ltl", "G !on"]), json!([]));
    assert_ne!(cycle(TOGGLE, &["--ltl", "G !on", "--assume", "GF other"]), json!([]));
}

#[test]
fn a_long_quiet_stretch_is_folded() {
    let folder = model("byte n; init { do :: n < 100 -> n++ :: else -> break od; assert(false) }");
    let lines = |flags: &[&str]| {
        folder.lariat(&[&["check", "m.pml"], flags].concat()).stdout.lines().count()
    };
    assert!(lines(&[]) < 30 && lines(&["--full"]) > 200);
}

#[test]
fn a_saved_run_survives_edits_elsewhere_and_notices_a_mend() {
    let folder = model(STUCK);
    assert_eq!(folder.lariat(&["check", "m.pml", "--save", "runs"]).status, 1);
    let replay = |folder: &Folder| {
        let output = folder.lariat(&["replay", "runs/deadlock.json"]);
        (output.status, output.stderr.contains("has changed"))
    };
    assert_eq!(replay(&folder), (0, false));
    let folder = folder.with("m.pml", STUCK.replace('\n', "\r\n"));
    assert_eq!(replay(&folder), (0, false));
    let folder = folder.with("m.pml", format!("bool more;\n{STUCK}"));
    assert_eq!(replay(&folder), (0, true));
    assert_eq!(replay(&folder.with("m.pml", STUCK.replace("n = 1", "n = 2"))), (1, true));
}

#[test]
fn runs_saved_in_version_1_are_still_read() {
    let saved = include_str!("saved-version-1.json");
    let folder = model(TOGGLE).with("run.json", saved);
    let output = folder.lariat(&["replay", "run.json", "--format", "json"]);
    let (report, original) =
        (output.json(), serde_json::from_str::<serde_json::Value>(saved).unwrap());
    assert_eq!((output.status, &report["changed"]), (0, &json!(false)));
    assert_eq!(report["run"], original["run"]);
    for (from, to, cause) in [
        ("\"version\": 1", "\"version\": 2", "version 2"),
        ("\"from\": 0", "\"from\": 9", "damaged"),
    ] {
        let output =
            model(TOGGLE).with("run.json", saved.replace(from, to)).lariat(&["replay", "run.json"]);
        assert!(output.status == 2 && output.stderr.contains(cause), "{output:?}");
    }
}

#[test]
fn a_simulation_follows_its_seed_or_the_choices() {
    let folder = model("byte n; init { do :: printf(\"%d \", n) :: n++ :: assert(n < 200) od }");
    let simulate = |flags: &[&str]| folder.lariat(&[&["simulate", "m.pml"], flags].concat());
    let printed = |seed| simulate(&["--quiet", "--steps", "60", "--seed", seed]).stdout;
    assert_eq!(printed("1"), printed("1"));
    assert_ne!(printed("1"), printed("2"));
    assert_eq!(simulate(&["--quiet", "--choices", "1,2,2,1"]).stdout, "0 2 ");
    assert_eq!(simulate(&["--choices", "4"]).status, 2);
    assert_eq!(simulate(&["--seed", "1", "--steps", "5000"]).status, 1);
}

#[test]
fn a_run_with_a_step_that_only_another_check_adds_is_replayed() {
    let text = "bit x; active proctype P() { x = 1; here: goto next; next: assert(!x) }
                ltl passes { !(<> P@here && <> P@next) }";
    let folder = model(text);
    folder.lariat(&["check", "m.pml", "--only", "passes", "--save", "runs"]);
    let mut saved: serde_json::Value =
        serde_json::from_str(&folder.read("runs/passes.json")).unwrap();
    assert!(saved["run"].to_string().contains("goto"));
    saved["atoms"] = serde_json::json!([]);
    assert_eq!(
        folder.with("bare.json", saved.to_string()).lariat(&["replay", "bare.json"]).status,
        0
    );
}
