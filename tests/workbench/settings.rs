//! The settings that a suite has for each model and each property.

use serde_json::{Value, json};

use crate::common::{Folder, Output};
use crate::{codes, result};

const MODEL: &str = "#ifndef N
#define N 2
#endif
bool on[N], other;
active [N] proctype toggler() { do :: flip: on[_pid] = !on[_pid] :: skip od }
active proctype spinner() {
  do :: other = !other
#ifdef BUG
  ; assert(!other)
#endif
  od
}
ltl spins { []<> other }
";

fn folder(suite: &str) -> Folder {
    Folder::new().with("m.pml", MODEL).with("lariat.toml", suite)
}

fn check(folder: &Folder, flags: &[&str]) -> Output {
    folder.lariat(&[&["check", "--format", "json"], flags].concat())
}

/// Each result as its model, its name and its status.
fn outline(output: &Output) -> Vec<String> {
    let line =
        |it: &Value| ["model", "name", "status"].map(|key| it[key].as_str().unwrap()).join(" ");
    output.json()["results"].as_array().unwrap().iter().map(line).collect()
}

const LEVELS: &str = "fairness = 'strong'
assume = 'G F other'
model = [{ path = 'm.pml', fairness = 'Weak', fair = 'flip' }]
[[property]]
name = 'each'
ltl = 'forall i in 0 .. N - 1: G F on[i]'
[[property]]
name = 'both'
ltl = 'G F(on[0] & other)'
fairness = 'none'
assume = 'F G on[0] | F G other'
";

#[test]
fn fairness_is_overridden_and_lists_are_added_and_every_report_says_so() {
    let folder = folder(LEVELS);
    let report =
        check(&folder, &["--junit", "j.xml", "--html", "h.html", "--sarif", "s.sarif"]).json();
    let under = |report: &Value, name| {
        json!(["fairness", "assumptions", "fair"].map(|key| &result(report, name, None)[key]))
    };
    assert_eq!(under(&report, "assert"), json!(["none", [], []]));
    assert_eq!(under(&report, "ltl:each"), json!(["weak", ["G F other"], ["flip"]]));
    assert_eq!(
        under(&report, "ltl:both"),
        json!(["none", ["G F other", "F G on[0] | F G other"], ["flip"]])
    );
    assert_eq!(under(&check(&folder, &["--fairness", "strong"]).json(), "ltl:both")[0], "strong");
    for text in [
        folder.lariat(&["check"]).stdout,
        folder.read("j.xml"),
        folder.read("h.html"),
        folder.read("s.sarif"),
    ] {
        assert!(text.contains("under weak fairness; fair to "), "{text}");
    }
}

#[test]
fn an_assumption_of_one_property_does_not_reach_another() {
    let suite = "model = [{ path = 'm.pml', only = ['a', 'b'] }]
        property = [{ name = 'a', ltl = 'G F on[0]', assume = 'G F(on[0] & other)' }, { name = 'b', ltl = 'G F on[0]' }]";
    assert_eq!(
        outline(&check(&folder(suite), &["--vacuity", "off"])),
        ["m.pml ltl:a passed", "m.pml ltl:b failed"]
    );
    let on_log = folder(
        &suite
            .replace("m.pml", "l.csv")
            .replace("G F(on[0] & other)", "G other")
            .replace("G F on[0]", "F on[0]"),
    );
    let on_log = on_log.with("l.csv", "on[0],other\n0,0\n1,1\n");
    assert_eq!(outline(&check(&on_log, &[])), ["l.csv ltl:a vacuous", "l.csv ltl:b passed"]);
}

#[test]
fn an_assumption_is_needless_only_if_every_check_that_has_it_was_run() {
    let suite = "assume = ['G F on[0]', 'G F on[1]', 'G F !other']
        model = [{ path = 'm.pml', skip = 'spins' }]
        property = [{ name = 'a', ltl = 'F on[0]' }, { name = 'b', ltl = 'F on[1]' }]";
    let needless = |flags: &[&str]| {
        let findings = check(&folder(suite), flags).json()["findings"].as_array().unwrap().clone();
        let notes = findings.into_iter().filter(|it| it["code"] == "needless-assumption");
        notes.map(|it| it["location"]["text"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(needless(&[]), ["G F !other"]);
    assert_eq!(needless(&["--only", "a", "--assume", "G F other"]), ["G F other"]);
    assert!(needless(&["--shard", "2/2"]).is_empty());
}

const SIZES: &str = "[[model]]
name = 'm'
path = 'm.pml'
defines = { N = [1, 2], BUG = [false, true] }
only = ['assert', 'last']
[[property]]
name = 'last'
ltl = 'F on[N - 1]'
expect = 'possible'
models = 'm'
";

#[test]
fn lists_of_defines_make_their_product() {
    let folder = folder(SIZES);
    let failed: Vec<_> =
        outline(&check(&folder, &[])).into_iter().filter(|it| it.ends_with("failed")).collect();
    assert_eq!(failed, ["m:N=1:BUG=true assert failed", "m:N=2:BUG=true assert failed"]);
    assert_eq!(outline(&check(&folder, &["--model", "m"])).len(), 8);
    assert_eq!(outline(&check(&folder, &["--model", "m:N=2:BUG=false"])).len(), 2);
    let overridden = outline(&check(&folder, &["-DN=3", "-DBUG=false"]));
    assert_eq!(overridden, ["m:N=3:BUG=false assert passed", "m:N=3:BUG=false ltl:last passed"]);
}

#[test]
fn a_seeded_bug_is_expected_and_its_absence_fails() {
    let suite = "[[model]]\npath = 'm.pml'\nprelude = 'bug.h'\nexpect = { assert = 'Violated', spins = 'violated' }";
    assert_eq!(check(&folder(suite).with("bug.h", "#define BUG\r\n"), &[]).status, 0);
    assert_eq!(outline(&check(&folder(suite).with("bug.h", ""), &[]))[0], "m.pml assert failed");
}

#[test]
fn a_run_that_was_found_with_a_prelude_replays() {
    let folder = folder("").with("bug.h", "#define BUG");
    folder.lariat(&["check", "m.pml", "--prelude", "bug.h", "--only", "assert", "--save", "runs"]);
    let replay = folder.lariat(&["replay", "runs/assert.json"]);
    assert!(replay.status == 0 && replay.stdout.contains("assert(!other)"), "{replay:?}");
}

#[test]
fn a_formula_is_read_from_its_file_as_people_save_it() {
    let suite = "model = [{ path = 'm.pml', only = 'p' }]\nproperty = [{ name = 'p', file = 'p.ltl', fair = 'flip' }]";
    let with = |text: &str| check(&folder(suite).with("p.ltl", text), &[]);
    assert_eq!(
        with("\u{feff}# Für immer\r\n/* once */ []\r\n\r\n// more\r\n  <> on[0]\r\n").status,
        0
    );
    for (text, place) in [
        ("G on[0]\nG on[1]\n", "p.ltl:2:1"),
        ("#define p on[0]\nG p", "p.ltl:1:1"),
        ("# none\n", "p.ltl:1:1"),
    ] {
        let output = with(text);
        assert!(output.status == 2 && output.stderr.contains(place), "{output:?}");
    }
}

#[test]
fn a_setting_that_would_check_less_than_it_says_is_refused() {
    for (settings, message) in [
        ("only = 'asert'", "did you mean `assert`?"),
        ("only = []", "nothing would be checked"),
        ("skip = 'spin'", "did you mean `spins`?"),
        ("expect = { spin = 'violated' }", "did you mean `spins`?"),
        ("expect = { assert = 'possible' }", "cannot be `possible`"),
        ("expect = { assert = 'violated' }\nskip = 'assert'", "is left out"),
        ("expect = 'violated'", "takes a table"),
        ("defines = { N = [] }", "never be checked"),
        ("defines = { N = [2, 2] }", "duplicate model name"),
        ("fair = 'flop'", "did you mean `flip`?"),
        ("timeout = 'soon'", "expected a time"),
        ("prelude = 'none.h'", "cannot read"),
    ] {
        let output = check(&folder(&format!("[[model]]\npath = 'm.pml'\n{settings}")), &[]);
        assert!(output.status == 2 && output.stderr.contains(message), "{settings}: {output:?}");
    }
    assert_eq!(
        check(&folder("[[model]]\npath = 'm.pml'\nskip = 'spins'"), &["--only", "assert,spins"])
            .status,
        2
    );
}

#[test]
fn every_bad_formula_is_reported_once() {
    let folder = folder(
        "model = [{ path = 'm.pml', defines = { N = [1, 2] } }]
        property = [{ name = 'a', ltl = 'G (' }, { name = 'b', ltl = 'F other', assume = 'U' },
            { name = 'c', ltl = 'forall i in 0 .. N - 1: G onn[i]' }, { name = 'd', ltl = 'F othr' }]",
    );
    let errors = |command| {
        folder.lariat(&[command]).stderr.lines().filter(|it| it.starts_with("error")).count()
    };
    assert_eq!((errors("check"), errors("test")), (4, 2));
}

const ENDLESS: &str = "int x, y; active proctype A() { do :: x++ :: y++ od }";

#[test]
fn slow_models_leave_the_others_their_answers() {
    let slow = |name| format!("[[model]]\nname = '{name}'\npath = 'slow.pml'\n");
    let suite = format!(
        "timeout = '4s'\nreduce = false\n{}{}[[model]]\npath = 'm.pml'\nonly = 'assert'",
        slow("a"),
        slow("b")
    );
    let lines = outline(&check(&folder(&suite).with("slow.pml", ENDLESS), &[]));
    assert_eq!((&*lines[0], &*lines[4]), ("a assert unknown", "m.pml assert passed"));
}

#[test]
fn a_model_has_limits_of_its_own_which_flags_override() {
    for (top, limit, why) in [
        ("", "timeout = 0.2", "time limit"),
        ("timeout = '1h'", "timeout = '200ms'", "time limit"),
        ("max_states = 5", "max_states = '2k'", "in 2,000 states"),
        ("", "max_memory = '8M'", "memory"),
    ] {
        let suite = format!(
            "{top}\nreduce = false\n[[model]]\npath = 'slow.pml'\n{limit}\n[[model]]\npath = 'm.pml'\nonly = 'assert'\nmax_states = 99"
        );
        let folder = folder(&suite).with("slow.pml", ENDLESS);
        let note = |flags| check(&folder, flags).json()["results"][0]["notes"][0].to_string();
        assert!(note(&[]).contains(why), "{}", note(&[]));
        assert_eq!(outline(&check(&folder, &[]))[2], "m.pml assert passed");
        assert!(note(&["--max-states", "1000", "--timeout", "1h"]).contains("in 1,000 states"));
    }
}

#[test]
fn a_named_atom_takes_indices_and_never_captures_one() {
    let suite = "model = [{ path = 'm.pml', only = 'p', fair = 'flip' }]
        atoms = { 'lit(i)' = 'on[i]' }
        [[property]]
        name = 'p'
        ltl = 'forall i in 0 .. N - 1: G F lit(i)'
        accepts = 'cycle{lit(0); on[1]}'
        rejects = 'cycle{lit(0)}'
        ";
    assert_eq!(
        [check(&folder(suite), &[]).status, folder(suite).lariat(&["test", "--strict"]).status],
        [0, 0]
    );
    let captured = check(&folder(&suite.replace("lit(i)", "lit")), &[]);
    assert!(captured.stderr.contains("cannot see the index `i`"), "{captured:?}");
}

#[test]
fn properties_conflict_only_where_they_speak_of_the_same_runs() {
    let conflicts = |first: &str, second: &str| {
        let suite = format!(
            "property = [{{ name = 'a', ltl = 'G F p' {first} }}, {{ name = 'b', ltl = 'G F p', expect = 'violated' {second} }}]"
        );
        let report = folder(&suite).lariat(&["test", "--format", "json"]).json();
        codes(result(&report, "consistency", None)) == ["conflict"]
    };
    assert!(conflicts("", "") && conflicts("", ", fairness = 'weak'"));
    assert!(!conflicts(", fairness = 'weak'", "") && !conflicts(", assume = 'G F q'", ""));
}

#[test]
fn slips_that_would_check_less_than_was_meant_do_not_pass_in_silence() {
    let model = "#ifndef N\n#define N 2\n#endif\nbool a[3]; init { a[0] = true }";
    let entry = "[[model]]\nname = 'm'\npath = 'm.pml'\ndefines = { N = [1, 2] }";
    for (atoms, property, flags, status, words) in [
        ("'on(N)' = 'a[N]'", "ltl = 'G !on(0)'", &[][..], 2, "also a macro"),
        ("'on(i)' = 'a[1]'", "ltl = 'G !on(0)'", &[], 2, "does not use it"),
        ("'on(i, i)' = 'a[i]'", "ltl = 'G !on(0, 1)'", &[], 2, "twice"),
        ("'lit(i)' = 'a[i]'", "ltl = 'G !lit(0, 1)'", &[], 2, "there is `lit(i)`"),
        ("", "ltl = 'F a[0] & forall i in N .. 0: G a[i]'", &[], 0, "empty-range"),
        ("", "ltl = 'forall i in 1 .. 0: F a[i]'\nexpect = 'possible'", &[], 3, "nothing to check"),
        ("", "ltl = 'G a[1]'\nmodels = 'm:N=1'", &["-DN=2"], 0, "unchecked-property"),
    ] {
        let suite = format!("{entry}\n[atoms]\n{atoms}\n[[property]]\nname = 'p'\n{property}");
        let folder = Folder::new().with("m.pml", model).with("lariat.toml", &suite);
        let output = folder.lariat(&[&["check"], flags].concat());
        assert!(output.status == status && format!("{output:?}").contains(words), "{output:?}");
    }
}
