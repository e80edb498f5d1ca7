//! `translate` on many formulas, for a program to read.

use serde_json::json;

use crate::common::{Folder, lariat};

const LARGE: &str = "F a & F b & F c & F d & F e";

#[test]
fn every_formula_is_tried_and_the_worst_status_counts() {
    let text = format!("a U\nG a\n{LARGE}\n(b\nF b\n");
    let folder = Folder::new().with("all.ltl", text).with("out.hoa", "old");
    let command = ["translate", "-F", "all.ltl", "-F", "absent.ltl", "--max-states=9"];
    let output = folder.lariat(&[&command[..], &["--format=json"]].concat());
    assert_eq!(output.status, 2);
    for place in ["all.ltl:1:", "all.ltl:3:", "all.ltl:4:", "absent.ltl", "4 of the 6"] {
        assert!(output.stderr.contains(place), "{place}: {output:?}");
    }
    let automata = &output.json()["automata"];
    assert_eq!(json!([automata[0]["formula"], automata[1]["formula"]]), json!(["G a", "F b"]));
    assert_eq!(json!([automata[1]["file"], automata[1]["line"]]), json!(["all.ltl", 5]));
    for (formula, status) in [("G(", 2), (LARGE, 4)] {
        let output = lariat(&["translate", formula, "--max-states=9", "--format=json"]);
        assert_eq!((output.status, &output.json()["automata"]), (status, &json!([])));
    }

    let output = folder.lariat(&[&command[..], &["-o", "out.hoa"]].concat());
    assert!(output.status == 2 && output.stderr.contains("out.hoa was not written"), "{output:?}");
    assert_eq!(folder.read("out.hoa"), "old");
    let output = lariat(&["translate", LARGE, "a", "--max-states=9", "--format=stats"]);
    assert_eq!((output.status, output.stdout.lines().count()), (4, 1));
}

#[test]
fn json_has_the_automaton() {
    let output = lariat(&["translate", "--format=json", "a U (n > 3 | b)"]);
    let expected = json!({
        "file": "<formula>", "line": 1,
        "formula": "a U (n > 3 | b)", "type": "ba", "states": 2, "edges": 3, "acceptance_sets": 1,
        "deterministic": true, "atoms": ["a", "n > 3", "b"], "initial": 0, "accepting": [1],
        "transitions": [
            {"from": 0, "to": 0, "guard": "a & !(n > 3) & !b", "sets": [],
             "cubes": [{"a": true, "n > 3": false, "b": false}]},
            {"from": 0, "to": 1, "guard": "n > 3 | b", "sets": [],
             "cubes": [{"n > 3": true}, {"b": true}]},
            {"from": 1, "to": 1, "guard": "true", "sets": [0], "cubes": [{}]},
        ],
    });
    assert_eq!(output.json()["automata"][0], expected);
}

#[test]
fn determinism_is_preferred_on_request_and_its_lack_is_explained() {
    let stats = |flags: &[&str]| lariat(&[&["translate", "--format=stats"], flags].concat());
    assert!(stats(&["F(a & X X X b)"]).stdout.contains("deterministic=false"));
    let found = stats(&["F(a & X X X b)", "--deterministic"]);
    assert!(found.stdout.contains("deterministic=true") && found.stderr.is_empty(), "{found:?}");
    let none = stats(&["F G a", "--deterministic"]);
    assert!(none.status == 0 && none.stderr.contains("no deterministic Büchi automaton exists"));
    let unfound = stats(&["F(a & X[8] b)", "--deterministic", "--max-states=30"]);
    assert!(unfound.stderr.contains("no deterministic automaton was found"), "{unfound:?}");
}

#[test]
fn the_name_of_a_file_is_not_taken_for_an_atom() {
    let folder = Folder::new().with("all.ltl", "a & !a").with("a", "");
    for command in ["translate", "satisfy"] {
        let output = folder.lariat(&[command, "all.ltl"]);
        assert!(output.status == 2 && output.stderr.contains("`-F`"), "{output:?}");
        assert_eq!(folder.lariat(&[command, "a", "-f", "all.ltl"]).status, 0);
    }
}
