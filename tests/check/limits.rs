use super::{model, only};

/// Far too many states to store, with an assertion that fails `DEPTH` steps of the first counter in.
const COUNTERS: &str = "int a, b, c, d;
init { do :: a++ :: b++ :: c++ :: d++ :: assert(a < DEPTH || b + c + d < 0) od }";

#[test]
fn violations_are_found_in_a_model_with_no_end_whether_shallow_or_deep() {
    let folder = model(COUNTERS);
    let steps = |flags: &[&str]| {
        only(&folder, flags).1["counterexample"]["prefix"].as_array().unwrap().len() - 1
    };
    assert_eq!(steps(&["-DDEPTH=3", "--only", "assert"]), 4);
    assert_eq!(steps(&["-DDEPTH=3", "--ltl", "G(d < 5)"]), 5);
    assert_eq!(steps(&["-DDEPTH=200", "--only", "assert", "--max-states", "200k"]), 201);
    assert_eq!(steps(&["-DDEPTH=3", "--ltl", "G(d < 200)", "--max-states", "2M"]), 200);
}

#[test]
fn a_long_loop_of_the_last_process_alone_is_found_in_a_model_with_no_end() {
    let folder = model(
        "active [4] proctype Counter() { int n; do :: n++ od }
         active proctype Clock() { byte hour; do :: hour++ od }",
    );
    let flags = ["--ltl", "F(Counter[0]:n < 0)", "--no-reduce", "--max-states", "100k"];
    assert_eq!(only(&folder, &flags).1["verdict"], "violated");
}

#[test]
fn each_limit_gives_unknown_and_says_which() {
    let folder = model(COUNTERS);
    for (flag, value, cause) in [
        ("--max-states", "5000", "states"),
        ("--max-memory", "2M", "memory"),
        ("--timeout", "0.2", "time"),
    ] {
        let (status, result) =
            only(&folder, &["-DDEPTH=1", "--ltl", "G(a + b + c + d >= 0)", flag, value]);
        assert!(status == 4 && result["passed"].is_null(), "{result}");
        assert!(
            result["notes"][0].as_str().unwrap().rsplit(", but").next().unwrap().contains(cause)
        );
        let output = folder.lariat(&[
            "explore",
            "m.pml",
            "-DDEPTH=1",
            "--no-reduce",
            "--format=json",
            flag,
            value,
        ]);
        assert!(output.status == 4 && output.json()["complete"] == false);
    }
}

#[test]
fn cached_edges_are_given_up_before_the_answer_is() {
    let options: String = (1..40).map(|step| format!(":: n = (n + {step}) % 20000 ")).collect();
    let folder = model(&format!("short n; init {{ do {options} od }}"));
    let flags = ["--ltl", "G(n >= 0)", "--vacuity", "off", "--search", "bfs", "--max-memory", "2M"];
    assert_eq!(only(&folder, &flags).0, 0);
}

#[test]
fn a_clean_bitstate_search_is_no_proof() {
    let folder = model("byte n; init { do :: n++ od }");
    let (status, result) = only(&folder, &["--ltl", "GF(n == 7)", "--bitstate"]);
    assert!(status == 4 && result["notes"][0].as_str().unwrap().contains("coverage"));
    assert_eq!(only(&folder, &["--ltl", "FG(n != 7)", "--bitstate", "--seed", "3"]).0, 1);
}

#[cfg(unix)]
#[test]
fn an_interrupt_reports_what_is_known() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    // The first run ends at once, and its last line shows that the handler is in place.
    let folder = model("int a; init { skip } ltl p { [] (a >= 0) }");
    let mut command = crate::common::command(&folder.path(""));
    command.args(["check", "m.pml", "--only", "p", "--watch", "--max-memory", "4G"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut remarks = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(remarks.next().unwrap().contains("watching"));
    let endless = folder.with("next.pml", "int a; init { do :: a++ od } ltl p { [] (a >= 0) }");
    std::fs::rename(endless.path("next.pml"), endless.path("m.pml")).unwrap();
    assert_eq!(remarks.next().unwrap(), "");
    assert!(
        Command::new("sh")
            .args(["-c", "kill -INT $0", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("interrupted"));
    assert_eq!(output.status.code(), Some(4));
}

#[test]
fn a_long_run_keeps_its_end_and_is_replayed_whole() {
    let folder = model(
        "int n; bit early; init { early = 1; do :: d_step { n < 30000 -> n++ } :: else -> break od; assert(!early) }",
    );
    for check in ["--only=assert", "--ltl=G(n < 30000)", "--ltl=FG(n < 30000)"] {
        let flags = [check, "--max-memory", "20M", "--save", "runs", "--html", "r.html"];
        let (status, result) = only(&folder, &flags);
        let steps = result["counterexample"]["prefix"].as_array().unwrap();
        let skipped = steps[1]["skipped"].as_u64().unwrap() as usize;
        assert!(status == 1 && steps.len() < 3000 && steps.len() + skipped > 30000, "{check}");
        assert_eq!(
            (&steps[1]["changes"]["early"], &steps[1]["changes"]["n"]),
            (&1.into(), &skipped.into())
        );
    }
    let replayed = folder.lariat(&["replay", "runs/assert.json"]);
    assert!(replayed.status == 0 && replayed.stdout.contains("30003"), "{replayed:?}");
    let changed = folder.read("m.pml").replace("30000", "20000");
    assert_eq!(folder.with("m.pml", changed).lariat(&["replay", "runs/assert.json"]).status, 1);
}

#[test]
fn a_step_tells_just_what_it_changes_in_large_variables() {
    let folder = model(
        "typedef Cell { byte key; short values[300]; chan link = [1] of { byte } }; Cell cells[2];
         proctype helper(byte own) { cells[1].link!own }
         init { cells[1].values[257] = 9; run helper(7); _nr_pr == 1; assert(false) }",
    );
    let result = only(&folder, &["--only", "assert"]).1;
    let changes = &super::column(&result["counterexample"]["prefix"], "changes")[1..5];
    let expected = [
        serde_json::json!({"cells[1].values[257]": 9}),
        serde_json::json!({"helper[1]:own": 7}),
        serde_json::json!({"cells[1].link": "[7]"}),
        serde_json::json!({"helper[1]:own": null}),
    ];
    assert!(changes.iter().copied().eq(&expected), "{changes:?}");
}

#[test]
fn a_wide_independent_choice_keeps_its_outcomes() {
    let folder = model(
        "init { byte a, b; skip; atomic { select(a : 0 .. 20); select(b : 0 .. 20) }; assert(a != K || b != 20 - K) }",
    );
    assert_eq!(
        ["-DK=0", "-DK=20", "-DK=21"].map(|k| only(&folder, &["--only=assert", k]).0),
        [1, 1, 0]
    );
}

#[test]
fn states_with_very_many_successors_are_all_expanded() {
    let folder = model(
        "byte a, pad[2000]; short b; init { select(a : 1 .. 8); atomic { select(b : 1 .. 600); pad[a] = 1 }; end: false }",
    );
    let counts = |flags: &[&str]| {
        folder
            .lariat(&[&["explore", "m.pml", "--no-reduce", "--format=json"], flags].concat())
            .json()
    };
    let plain = counts(&["--search", "dfs"]);
    assert!(plain["states"].as_u64().unwrap() > 8 * 600);
    assert_eq!(counts(&["--search", "bfs"]), plain);
}

/// Opening a pipe that nobody writes to never returns, and cannot look at a clock.
#[cfg(unix)]
#[test]
fn the_time_limit_ends_even_the_reading_of_a_model() {
    let folder = crate::common::Folder::new();
    assert!(
        std::process::Command::new("mkfifo").arg(folder.path("m.pml")).status().unwrap().success()
    );
    let (status, result) = only(&folder, &["--timeout", "0.1", "--junit", "r.xml"]);
    assert!(status == 4 && result["notes"][0].as_str().unwrap().contains("time"), "{result}");
    assert!(folder.read("r.xml").contains("<error"));
    assert_eq!(folder.lariat(&["translate", "-F", "m.pml", "--timeout", "0.1"]).status, 4);
}

#[test]
fn depth_first_searches_for_one_check_do_not_keep_the_breadth_first_search_from_another() {
    // Only breadth-first search finds this, among the first 30,000 states.
    let folder = model(
        "int a, b, c; init { do :: a++ :: b++ :: c++ :: assert(a != 17 || b != 17 || c != 17) od }
         ltl positive { [] (a + b + c >= 0) }",
    );
    let flags = ["--only", "assert,positive", "--max-states", "300k", "--threads", "1"];
    let report =
        folder.lariat(&[&["check", "m.pml", "--format", "json"], &flags[..]].concat()).json();
    assert_eq!(report["results"][0]["verdict"], "violated");
    // At distance `d` there are `(d + 1)(d + 2) / 2` states.
    let note = report["results"][1]["notes"][1].as_str().unwrap().replace(',', "");
    let numbers: Vec<u64> = note.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(numbers[0] > 60 && numbers[1] == (numbers[0] + 2) * (numbers[0] + 3) / 2, "{note}");
}
