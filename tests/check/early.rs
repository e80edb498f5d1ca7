//! Results come as they are known, and a search that is cut short says how far it came.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::common::{Folder, command};

/// Its search never ends. Of its checks only `small`, `next` and `starts` can be decided.
const ENDLESS: &str = "int n; byte m; bit b; chan q = [3] of { bit };
    active proctype counter() { do :: n++ :: m = (m + 1) % 9 :: q!b :: q?b :: b = !b od }
    ltl positive { [] (n != -1 && m < 9) }
    ltl small { [] (n < 3) }
    ltl next { [] (n == 1 -> X (n < 2)) }
    ltl starts { n == 0 }";

fn folder() -> Folder {
    Folder::new().with("m.pml", ENDLESS)
}

#[test]
fn decided_results_are_printed_while_the_search_goes_on() {
    let folder = folder();
    for flags in [&[][..], &["--search", "dfs"], &["--bitstate"], &["--no-reduce"]] {
        let mut check = command(&folder.path(""));
        // The timeout only ends the test if it fails.
        check.args(["check", "m.pml", "--only", "assert,positive,small", "--timeout", "120s"]);
        let mut child = check.args(flags).stdout(Stdio::piped()).spawn().unwrap();
        let first = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let is_running = child.try_wait().unwrap().is_none();
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(is_running && first.starts_with("VIOLATED  small"), "{flags:?}: {first}");
    }
}

#[test]
fn each_result_is_printed_once_and_json_keeps_the_order_of_the_checks() {
    let (folder, flags) =
        (folder(), ["check", "m.pml", "--threads", "1", "--max-states", "100000"]);
    let text = folder.lariat(&flags).stdout;
    let verdicts = text.lines().filter(|line| line.starts_with(char::is_alphabetic));
    let names: Vec<_> = verdicts.filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert_eq!(names, ["small", "next", "assert", "deadlock", "positive", "starts"], "{text}");
    assert_eq!(text, folder.lariat(&flags).stdout);

    let report = folder.lariat(&[&flags[..], &["--format", "json"]].concat()).json();
    let names = report["results"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    assert!(names.eq([
        "assert",
        "deadlock",
        "ltl:positive",
        "ltl:small",
        "ltl:next",
        "ltl:starts"
    ]));
}

#[test]
fn failing_fast_leaves_the_rest_unknown() {
    let output = folder().lariat(&["check", "m.pml", "--fail-fast", "--format", "json"]);
    let results = &output.json()["results"];
    assert_eq!((output.status, &results[3]["verdict"]), (1, &"violated".into()));
    assert_eq!(results[0]["status"], "unknown");
    assert_eq!(results[0]["notes"][0], "the checks were stopped at the first failure");
}

#[test]
fn failing_fast_stops_at_vacuity_and_not_at_what_was_expected() {
    let suite = |first: &str| {
        let folder = Folder::new().with("m.pml", "bit a, b; init { a = 1 }").with(
            "lariat.toml",
            format!(
                "version = 1\n[[model]]\nname = 'one'\npath = 'm.pml'\n\
                 [[model]]\nname = 'two'\npath = 'm.pml'\n[[property]]\nname = 'p'\n{first}"
            ),
        );
        let output = folder.lariat(&["check", "--fail-fast", "--format", "json"]);
        let last = output.json()["results"].as_array().unwrap().last().unwrap()["status"].clone();
        (output.status, last)
    };
    assert_eq!(suite("ltl = 'G(b -> F a)'"), (3, "unknown".into()));
    assert_eq!(suite("ltl = 'G !a'\nexpect = 'violated'"), (0, "passed".into()));
}

#[test]
fn a_search_that_is_cut_short_gives_its_depth_and_what_varies() {
    // There are `d + 1` states at distance `d`, and so 5,050 within 99 steps.
    let grid = "int x, y; active proctype p() { do :: x++ :: y++ od }";
    let flags = ["explore", "m.pml", "--no-reduce", "--threads", "1", "--max-states", "5060"];
    let text = Folder::new().with("m.pml", grid).lariat(&flags).stdout;
    let depth =
        "complete to a depth of 98 steps; the frontier has 100 states, and grows by 1% a step";
    assert!(text.contains(depth) && text.contains("variables `x` 101, `y` 100"), "{text}");

    let output = folder().lariat(&["check", "m.pml", "--only", "positive", "--max-states", "5000"]);
    let varies = output.stdout.lines().find(|line| line.contains("distinct values")).unwrap();
    assert!(varies.contains("variables `n` ") && varies.contains("channels `q` 15"), "{varies}");
}
