//! `lariat scenarios`

use std::collections::BTreeSet;

use lariat::models::Loader;
use lariat::properties::{Checker, Exercised};

use crate::common::Folder;
use crate::generator;

#[test]
fn the_runs_execute_all_that_a_search_does() {
    let mut compared = 0;
    for seed in 0..60 {
        let text = generator::program(seed);
        let model = Loader::new().parse("m.pml", &text).unwrap();
        let checker = Checker::new(&model).max_states(2000);
        let scenarios = checker.scenarios().unwrap();
        // This holds, so every state is searched.
        let report = checker.formula("G(_nr_pr < 99)").unwrap();
        if scenarios.doubt().is_some() || report.results()[0].as_expected().is_none() {
            continue;
        }
        let with =
            |exercised| scenarios.statements().iter().filter(move |it| it.exercised() == exercised);
        let unreached = report.findings().iter().filter(|it| it.code() == "unreached-statement");
        assert!(
            with(Exercised::No)
                .map(|it| it.line())
                .eq(unreached.map(|it| Some(it.location()?.line()))),
            "{text}"
        );
        let steps = scenarios.runs().iter().flat_map(|run| run.steps());
        let lines =
            steps.flat_map(|step| step.statements().iter().map(|it| it.line()).chain(step.line()));
        let lines = BTreeSet::from_iter(lines);
        assert!(with(Exercised::Yes).all(|it| lines.contains(&it.line().unwrap())), "{text}");
        compared += 1;
    }
    assert!(compared > 30, "{compared}");
}

#[test]
fn a_run_ends_properly_and_fails_nothing_unless_a_statement_needs_it() {
    let model = r#"byte n;
init {
  do :: n < 2 -> n++ :: break od;
  if :: n == 0 -> printf("stuck\n"); false
     :: skip
  fi;
  assert(n != 0); printf("n is %d\n", n)
}"#;
    let folder = Folder::new().with("m.pml", model);
    let output = folder.lariat(&["scenarios", "m.pml", "--save", "runs"]);
    let lines: Vec<_> = output.stdout.lines().collect();
    assert_eq!((output.status, lines[0]), (0, "scenario 1: a proper end after 7 steps"));
    assert!(lines[1].starts_with("scenario 2: nothing can move after step 3"), "{lines:?}");
    assert_eq!(
        lines[2..],
        [
            "",
            "never reached",
            "  m.pml:4: `false` in `init`",
            "",
            "2 scenarios, for 8 of 9 statements"
        ]
    );
    let printed = |file| folder.lariat(&["replay", file, "--quiet"]).stdout;
    assert_eq!(
        ["runs/scenario.json", "runs/scenario.2.json"].map(printed),
        ["n is 1\n", "stuck\n"]
    );
}

#[test]
fn a_statement_after_a_long_loop_in_one_step_is_seen() {
    let model = "int n; init { d_step { do :: n < 100000 -> n++ :: else -> break od; n = 1 } }";
    let output = Folder::new().with("m.pml", model).lariat(&["scenarios", "m.pml"]);
    assert!(output.status == 0 && !output.stdout.contains("never"), "{output:?}");
}

#[test]
fn a_limit_leaves_no_answer() {
    let folder = Folder::new().with("m.pml", "int n; init { do :: n++ :: n == 9999 -> break od }");
    assert_eq!(folder.lariat(&["scenarios", "m.pml", "--max-states", "100"]).status, 4);
}

#[test]
fn a_run_that_fails_an_assertion_on_its_way_says_so() {
    let model = Loader::new().parse("m.pml", "byte x; init { assert(x == 1); x++ }").unwrap();
    let scenarios = Checker::new(&model).scenarios().unwrap();
    let summary = scenarios.runs()[0].summary();
    assert!(summary.contains("x == 1") && summary.ends_with("at step 1"), "{summary}");
}
