//! `lariat cover`

use lariat::models::Loader;
use lariat::properties::{Catch, Checker, Mutant, MutantStatus, Status};
use serde_json::{Value, json};

use crate::common::Folder;
use crate::generator;

const LOCK: &str = "#define N 2
#define FREE (!taken)
#define GIVE(v) v = false; inside--
bool taken; byte inside, entries;
inline take() { atomic { FREE && inside < N -> taken = true } }
active [N] proctype user() {
  do
  :: take(); inside++; entries = 1; GIVE(taken)
  :: inside > 5 -> entries = 7; entries = 8
  od
}
ltl safe { [] (inside <= 2) }
ltl used { [] (inside == 0 -> <> inside > 0) }
ltl loose { [] (inside < 3) }
";

fn cover(folder: &Folder, arguments: &[&str]) -> (i32, Value) {
    let output = folder.lariat(&[&["cover", "--format", "json"], arguments].concat());
    (output.status, output.json())
}

fn lock() -> Folder {
    Folder::new().with("m.pml", LOCK)
}

fn mutant<'r>(report: &'r Value, original: &str, mutated: &str) -> &'r Value {
    let mut all = report["mutants"].as_array().unwrap().iter();
    let found = all.find(|it| it["original"] == original && it["mutated"] == mutated);
    found.unwrap_or_else(|| panic!("no `{original}` to `{mutated}` in {:#}", report["mutants"]))
}

fn edited(text: &str, mutant: &Mutant) -> String {
    let line: usize = text.split_inclusive('\n').take(mutant.line() - 1).map(str::len).sum();
    let (before, rest) = text.split_at(line + mutant.column() - 1);
    [before, mutant.mutated(), rest.strip_prefix(mutant.original()).unwrap()].concat()
}

/// Holds each mutant against `check` on its text. Returns how many have each status.
fn agreeing(text: &str) -> [usize; 3] {
    let load = |text: &str| Loader::new().parse("m.pml", text);
    let model = load(text).unwrap();
    let plain = Checker::new(&model).threads(1).max_states(1000).run().unwrap();
    let failing = plain.results().iter().filter(|it| it.status() != Status::Passed);
    let skipped: Vec<_> = failing.map(|it| it.name()).collect();
    if skipped.len() == plain.results().len() {
        return [0; 3];
    }
    let (report, mut counts) = (
        Checker::new(&model).skip(skipped.clone()).threads(1).max_states(2000).cover().unwrap(),
        [0; 3],
    );
    for mutant in report.mutants().iter().filter(|it| it.status() != MutantStatus::Unknown) {
        let text = edited(text, mutant);
        let model = load(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
        let status = Checker::new(&model)
            .skip(skipped.clone())
            .threads(1)
            .max_states(4000)
            .run()
            .unwrap()
            .status();
        let (at, expected) = match (mutant.status(), mutant.caught_as()) {
            (_, Some(Catch::Vacuity)) => (0, Status::Vacuous),
            (MutantStatus::Caught, _) => (0, Status::Failed),
            (MutantStatus::Survived, _) => (1, Status::Passed),
            _ => (2, Status::Passed),
        };
        assert_eq!(status, expected, "{mutant:?} in\n{text}");
        assert!(at != 1 || mutant.run().is_some() || mutant.note().is_some(), "{mutant:?}");
        counts[at] += 1;
    }
    counts
}

#[test]
fn each_status_is_that_of_a_check_on_the_mutants_text() {
    let macros = "#define LT(a, b) a < b
#define SQ(a) a * a
#define TWO 1 + 1
#define BUMP(v) atomic { v < 3 -> v++ }
byte x = 1, a[3]; chan c = [1] of { byte };
inline put(v) { c!v }
init { byte i;
  for (i : 0 .. TWO) { a[i] = SQ(2) };
  select (x : 1 .. 2);
  if :: LT(x, 2) && /* x < 1 || */ (SQ(x) < 3 || a[0] == 4) -> BUMP(x) :: else -> put(2); c?2 fi;
  d_step { a[1]++; a[2] = x * TWO } unless { x > 7 };
  assert(a[1] == 5 && x == 2)
}";
    for text in [LOCK, macros, include_str!("../../examples/lock.pml").split("ltl").next().unwrap()]
    {
        assert!(agreeing(text)[0] > 0, "{text}");
    }
    let mut totals = [0; 3];
    for seed in 0..200 {
        if totals.iter().sum::<usize>() < 300 {
            totals
                .iter_mut()
                .zip(agreeing(&generator::program(seed)))
                .for_each(|(all, own)| *all += own);
        }
    }
    assert!(totals.iter().all(|&count| count > 5), "{totals:?}");
}

#[test]
fn mutants_are_caught_survive_or_change_nothing() {
    let (status, report) = cover(&lock(), &["m.pml"]);
    let outcome = |original, mutated| {
        let it = mutant(&report, original, mutated);
        json!([it["status"], it["caught_by"], it["caught_as"], it["line"]])
    };
    assert_eq!(status, 0);
    assert_eq!(
        outcome("FREE && inside < N", "false"),
        json!(["caught", "deadlock", "deadlock", 5])
    );
    assert_eq!(outcome("entries = 1", "skip"), json!(["survived", null, null, 8]));
    assert_eq!(outcome("entries = 8", "skip"), json!(["equivalent", null, null, 9]));
    assert_eq!(outcome("inside > 5", "inside >= 5"), json!(["equivalent", null, null, 9]));
    assert_eq!(outcome("inside > 5", "true"), json!(["caught", "ltl:used", "violation", 9]));
    let summary = &mutant(&report, "entries = 1", "entries = 2")["run"]["summary"];
    assert!(
        summary.as_str().unwrap().ends_with("has `entries = 2`, and the model `entries = 1`"),
        "{summary}"
    );
    assert_eq!(report["redundant"], json!(["ltl:safe", "ltl:loose"]));
    let text = lock().lariat(&["cover", "m.pml"]).stdout;
    assert!(
        text.contains("!    8 |   :: take();")
            && text.contains("survived: `entries = 1` is dropped"),
        "{text}"
    );
}

#[test]
fn a_new_vacuity_is_told_apart_and_a_lost_run_is_shown() {
    let model = "bool req, ack, idle; init { do :: req = true; ack = true; req = false; ack = false :: idle = true od }
        ltl answered { [] (req -> <> ack) }";
    let (_, report) = cover(&Folder::new().with("m.pml", model), &["m.pml"]);
    assert_eq!(mutant(&report, "req = true", "skip")["caught_as"], "vacuity");
    let run = &mutant(&report, "idle = true", "false -> idle = true")["run"];
    assert_eq!(run["summary"], "only the model has this run: the mutant lacks step 1");
}

#[test]
fn nothing_is_mutated_unless_the_checks_pass() {
    let (status, report) = cover(&lock(), &["m.pml", "--ltl", "G inside == 0", "--min-score", "0"]);
    assert_eq!((status, report.get("mutants")), (1, None));
    let output = Folder::new().with("a.csv", "a\n1\n").lariat(&["cover", "a.csv", "--ltl", "F a"]);
    assert!(output.status == 2 && output.stderr.contains("only a Promela model"), "{output:?}");
    assert_eq!(
        cover(&Folder::new().with("m.pml", "init { skip }"), &["m.pml", "--min-score", "90"]).0,
        4
    );
}

#[test]
fn a_mutant_that_grows_without_end_is_unknown_and_meets_no_score() {
    let folder = Folder::new()
        .with("m.pml", "int n; init { do :: n < 1 -> n++ :: else -> assert(n != -1) od }");
    let flags = ["m.pml", "--max-states", "500"];
    let (status, report) = cover(&folder, &flags);
    assert_eq!((status, &mutant(&report, "n < 1", "true")["status"]), (0, &json!("unknown")));
    let higher = (report["score"].as_f64().unwrap() + 0.01).to_string();
    assert_eq!(cover(&folder, &[&flags[..], &["--min-score", &higher]].concat()).0, 4);
    assert_eq!(cover(&folder, &[&flags[..], &["--min-score", "1"]].concat()).0, 1);
}

#[test]
fn a_printed_value_counts_and_no_score_meets_no_minimum() {
    let folder = Folder::new()
        .with("printed.pml", "init { byte u; u = 3; printf(\"%d\", u) }")
        .with("unread.pml", "init { byte u; u = 3 }");
    assert_eq!(mutant(&cover(&folder, &["printed.pml"]).1, "u = 3", "skip")["status"], "survived");
    assert_eq!(cover(&folder, &["unread.pml", "--min-score", "50%"]).0, 4);
}

#[test]
fn waivers_raise_the_score_and_go_stale() {
    let suite = "[[model]]\npath = 'm.pml'\n
[[waiver]]\noriginal = 'entries=1'\nreason = 'A statistic.'\n
[[waiver]]\noriginal = 'inside++'\nline = 1\nreason = 'Gone.'\n";
    let folder = lock().with("lariat.toml", suite);
    let ((_, plain), (_, waived)) = (cover(&folder, &["m.pml"]), cover(&folder, &[]));
    assert!(waived["score"].as_f64() > plain["score"].as_f64());
    assert_eq!(mutant(&waived, "entries = 1", "skip")["waived"], "A statistic.");
    let stale =
        waived["findings"].as_array().unwrap().iter().filter(|it| it["code"] == "stale-waiver");
    assert!(stale.map(|it| &it["location"]["text"]).eq(["inside++"]));
    assert!(!folder.lariat(&["check"]).stdout.contains("stale-waiver"));
}

#[test]
fn merged_shards_are_the_whole_and_are_held_to_the_score() {
    let (mut folder, flags) = (lock(), ["m.pml", "--min-score", "99%"]);
    let (status, whole) = cover(&folder, &[&flags[..], &["--threads", "1"]].concat());
    for index in 1..=3 {
        let (status, part) =
            cover(&folder, &[&flags[..], &["--shard", &format!("{index}/3")]].concat());
        assert_eq!(status, 0);
        folder = folder.with(&format!("{index}.json"), part.to_string());
    }
    let merged = folder.lariat(&[
        "merge", "3.json", "1.json", "2.json", "--format", "json", "--sarif", "a.sarif", "--html",
        "a.html",
    ]);
    assert_eq!((merged.status, status), (1, 1));
    assert_eq!(merged.json(), whole);
    assert_eq!(
        folder.lariat(&["merge", "1.json", "2.json", "3.json", "--min-score", "10"]).status,
        0
    );
    assert_eq!(folder.lariat(&["merge", "1.json", "2.json"]).status, 2);
    assert!(
        folder.read("a.sarif").contains("Every check still passes if `entries = 1` is dropped")
    );
    assert!(folder.read("a.html").contains("<code>entries = 1</code> is dropped"));
}

#[test]
fn a_slip_is_caught_if_any_size_of_the_model_shows_it() {
    let model = "byte n; init { do :: n < N -> n++ :: n == 3 -> n = 1 :: else -> n = 0 od } ltl up { [] (n <= N) }";
    let suite = "[[model]]\nname = 'm'\npath = 'm.pml'\ndefines = { N = [1, 3] }\n
[[property]]\nname = 'back'\nltl = 'G(n == 3 -> F n < 2)'\nmodels = ['m:N=3']\n";
    let (_, report) = cover(&Folder::new().with("m.pml", model).with("lariat.toml", suite), &[]);
    let dropped = mutant(&report, "n = 1", "skip");
    assert_eq!([&dropped["caught_by"], &dropped["model"]], ["ltl:back", "m:N=3"]);
}

#[test]
fn a_deep_violation_of_one_mutant_serves_the_next_only_if_it_has_that_run() {
    let text =
        "int n; init { do :: n < 20000 && n >= 0 -> n++ :: else -> break od; assert(n == 20000) }";
    let report = Checker::new(&Loader::new().parse("m.pml", text).unwrap())
        .max_states(60_000)
        .cover()
        .unwrap();
    let status =
        |mutated| report.mutants().iter().find(|it| it.mutated() == mutated).unwrap().status();
    assert_eq!(status("n <= 20000 && n >= 0"), MutantStatus::Caught);
    assert_eq!(status("n < 20001 && n >= 0"), MutantStatus::Caught);
    assert_eq!(status("n < 20000 && true"), MutantStatus::Equivalent);
}
