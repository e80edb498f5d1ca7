//! `lariat check --all` and `lariat replay --quiet`. `tests/cross/promela.py` holds the counts against Spin's.

use crate::common::Folder;

const MODEL: &str = r#"byte n;
init {
  select (n : 1 .. 4); printf("n is %d\n", n);
  atomic { assert(n < 3); assert(n < 4); if :: skip :: n++ fi };
  n > 2
}"#;

fn summaries(result: &serde_json::Value) -> Vec<&str> {
    let more = result["more_counterexamples"].as_array().into_iter().flatten();
    [&result["counterexample"]]
        .into_iter()
        .chain(more)
        .map(|run| run["summary"].as_str().unwrap())
        .collect()
}

#[test]
fn each_failure_and_each_deadlock_has_a_run() {
    let folder = Folder::new().with("m.pml", MODEL);
    let output = folder.lariat(&["check", "m.pml", "--all", "--format", "json", "--save", "runs"]);
    let results = &output.json()["results"];
    let (three, four) = ("`assert(n < 3)` fails at step 3", "`assert(n < 4)` fails at step 3");
    assert_eq!((output.status, summaries(&results[0])), (1, vec![three, three, four]));
    assert_eq!(summaries(&results[1]).len(), 2);
    let printed = |file| folder.lariat(&["replay", file, "--quiet"]).stdout;
    assert_eq!(["runs/assert.json", "runs/assert.3.json"].map(printed), ["n is 3\n", "n is 4\n"]);

    let output = folder.lariat(&["check", "m.pml", "--all", "--max-runs", "2", "--save", "runs"]);
    assert_eq!(output.stdout.matches("warning[more-runs]").count(), 1, "{}", output.stdout);
    assert!(
        folder.path("runs/assert.2.json").exists() && !folder.path("runs/assert.3.json").exists()
    );
}

#[test]
fn all_runs_of_no_such_check_are_refused() {
    let output =
        Folder::new().with("m.pml", MODEL).lariat(&["check", "m.pml", "--all", "--ltl", "G n < 9"]);
    assert_eq!(output.status, 2, "{output:?}");
}

#[test]
fn a_quiet_replay_stops_where_the_model_has_changed() {
    let folder = Folder::new().with("m.pml", MODEL);
    folder.lariat(&["check", "m.pml", "--only", "assert", "--save", "."]);
    let folder = folder.with("m.pml", MODEL.replace("assert(n < 3)", "skip"));
    let output = folder.lariat(&["replay", "assert.json", "--quiet"]);
    assert_eq!((output.status, &*output.stdout), (1, "n is 3\n"));
    assert!(output.stderr.contains("no longer has step 3"), "{output:?}");
}

#[test]
fn no_run_of_an_earlier_series_is_left_once_the_model_passes() {
    let folder = Folder::new().with("m.pml", "init { assert(false) }");
    let save = ["check", "m.pml", "--all", "--save", "runs"];
    assert_eq!(folder.lariat(&save).status, 1);
    let folder = folder.with("m.pml", "init { assert(true) }");
    assert!(folder.lariat(&save).stderr.contains("removed the earlier"));
    assert_eq!(folder.lariat(&["replay", "runs/assert.json"]).status, 2);
}
