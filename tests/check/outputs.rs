//! Outputs lose no file, and tell the truth.

use serde_json::Value;

use super::{TOGGLE, check, column, model};
use crate::common::Folder;

const REPORTS: [&str; 6] = ["--junit", "r.xml", "--sarif", "r.sarif", "--html", "r.html"];

fn sarif(folder: &Folder) -> Value {
    serde_json::from_str::<Value>(&folder.read("r.sarif")).unwrap()["runs"][0].clone()
}

#[test]
fn no_output_replaces_an_input() {
    let files = [
        ("m.pml", "#include \"part.h\"\ninit { assert(b) }"),
        ("part.h", "bool b;"),
        ("other.pml", "init { skip }"),
        ("lariat.toml", "[[model]]\npath = 'm.pml'\n[[property]]\nname = 'p'\nltl = 'G b'"),
        ("list", "G a"),
    ];
    let folder = files.iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
    let report = folder.lariat(&["check", "--format", "json", "--save", "runs"]).stdout;
    let (folder, run) = (folder.with("r.json", &report), "runs/p.json");
    let saved = folder.read(run);
    for command in [
        "check --junit part.h",
        "check --sarif runs/../lariat.toml",
        "check --product ./m.pml",
        "check --html other.pml",
        "test --html lariat.toml",
        "test --junit part.h",
        "merge r.json --html part.h",
        "explore m.pml --format dot -o part.h",
        "translate -F list -o list",
        "merge r.json --junit r.json",
        "replay runs/p.json -o runs/p.json",
        "replay runs/p.json -o m.pml",
    ] {
        let output = folder.lariat(&Vec::from_iter(command.split(' ')));
        assert!(output.status == 2 && output.stderr.contains("overwrit"), "{command}: {output:?}");
    }
    assert!(files.iter().all(|(name, text)| folder.read(name) == *text));
    assert!(folder.read("r.json") == report && folder.read(run) == saved);
}

#[test]
fn no_output_replaces_another() {
    let folder = model(TOGGLE);
    for flags in [["--junit", "r", "--sarif", "./r"], ["--html", "r", "--product", "r"]] {
        assert_eq!(check(&folder, &flags).status, 2);
        assert!(!folder.path("r").exists());
    }
    for flag in ["--junit", "--sarif", "--html"] {
        let (folder, shard) = (model(TOGGLE), |part| ["--shard", part, flag, "r"]);
        let statuses = ["1/2", "1/2", "2/2"].map(|part| check(&folder, &shard(part)).status);
        assert!(statuses == [0, 0, 2] && folder.read("r").contains("shard-1-of-2"), "{flag}");
    }
}

#[test]
fn shards_save_runs_under_the_names_of_a_whole_check() {
    let names = ["a.b", "a_b", "A_b"];
    let properties = names.map(|name| format!("[[property]]\nname = '{name}'\nltl = 'G !on'\n"));
    let suite = format!("[[model]]\npath = 'm.pml'\n{}", properties.concat());
    let folder = model(TOGGLE).with("lariat.toml", suite);
    folder.lariat(&["check", "--save", "whole"]);
    for part in 1..=5 {
        folder.lariat(&["check", "--save", "parts", "--shard", &format!("{part}/5")]);
    }
    let saved = |name| {
        let entries = std::fs::read_dir(folder.path(name)).unwrap().map(Result::unwrap);
        let files = entries.map(|it| (it.file_name(), std::fs::read_to_string(it.path()).unwrap()));
        files.collect::<std::collections::BTreeMap<_, _>>()
    };
    assert!(saved("whole").len() == 3 && saved("whole") == saved("parts"));
}

#[test]
fn an_error_leaves_no_earlier_report_and_takes_no_other_file() {
    for slip in ["--ltl=G(", "--no-such-flag", "--only=nothing"] {
        let folder = model(TOGGLE);
        assert_eq!(check(&folder, &REPORTS).status, 0);
        assert_eq!(check(&folder, &[&[slip][..], &REPORTS].concat()).status, 2);
        assert!(
            ["r.xml", "r.sarif", "r.html"].iter().all(|it| !folder.path(it).exists()),
            "{slip}"
        );
    }
    let folder = model("oops").with("notes.txt", "mine");
    assert_eq!(check(&folder, &["--junit", "notes.txt"]).status, 2);
    assert_eq!(folder.read("notes.txt"), "mine");
}

#[test]
fn every_place_in_sarif_is_a_file_of_the_project() {
    let suite = "[[model]]\nname = 'graph'\npath = '../models/g.aut'\n";
    let folder = Folder::new()
        .with("models/g.aut", "des (0, 1, 2)\n(0, \"a\", 1)\n")
        .with("specs/lariat.toml", suite);
    folder.lariat(&["check", "specs", "--only", "deadlock", "--ltl", "G !a", "--sarif", "r.sarif"]);
    let run = sarif(&folder);
    assert_eq!(run["results"].as_array().unwrap().len(), 2);
    for result in run["results"].as_array().unwrap() {
        let steps = column(&result["codeFlows"][0]["threadFlows"][0]["locations"], "location");
        for place in steps.into_iter().chain([&result["locations"][0]]) {
            assert_eq!(place["physicalLocation"]["artifactLocation"]["uri"], "models/g.aut");
        }
    }
    let rule = &run["tool"]["driver"]["rules"][0];
    assert!(rule["help"]["text"].is_string() && rule["fullDescription"]["text"].is_string());
}

#[test]
fn a_finding_that_fails_nothing_is_no_error_in_sarif() {
    let suite = "[[model]]\npath = 'm.pml'\n[[property]]\nname = 'p'\nltl = 'G(on -> F on)'\n";
    let level = |more: &str, policy| {
        let folder = model(TOGGLE).with("lariat.toml", format!("{suite}{more}"));
        folder.lariat(&["check", "--sarif", "r.sarif", "--vacuity", policy]);
        sarif(&folder)["results"][0]["level"].clone()
    };
    let waiver = "[[waiver]]\nproperty = 'p'\nreason = 'Later.'";
    assert_eq!(
        [level("", "deny"), level("", "warn"), level(waiver, "deny")],
        ["error", "warning", "note"]
    );
}

#[test]
fn the_text_of_a_junit_failure_starts_with_its_sentence() {
    let folder = model("init { assert(false) }");
    check(&folder, &REPORTS);
    assert!(folder.read("r.xml").contains(">assert on m.pml is violated: "));
}

#[test]
fn the_page_calls_an_open_property_open() {
    let folder = Folder::new().with("l.csv", "up\ntrue\ntrue\n");
    let flags = ["check", "l.csv", "--ltl", "G up", "--at-end", "pass", "--html", "r.html"];
    assert_eq!(folder.lariat(&flags).status, 0);
    let page = folder.read("r.html");
    assert!(page.contains(">open<") && !page.contains(">holds<"));
}
