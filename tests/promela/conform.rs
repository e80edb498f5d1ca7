//! `lariat conform` on Promela: against simulation, and against a search of all runs.

use std::collections::BTreeSet;

use lariat::models::{LoadedModel, Loader};
use lariat::product::Simulation;
use lariat::properties::{Checker, Conforming, Status};
use quickcheck::{Gen, QuickCheck, TestResult};
use serde_json::{Map, Value, json};

use crate::common::{Folder, Output};
use crate::generator;

type Variables = Map<String, Value>;

/// Takes a step, and applies it to `variables`.
fn take(simulation: &mut Simulation, choice: usize, variables: &mut Variables) {
    variables.extend(simulation.take(choice).unwrap().changes().clone());
}

fn row(variables: &Variables, shown: &[String]) -> Variables {
    shown.iter().map(|name| (name.clone(), variables[name].clone())).collect()
}

/// A random run, as some of its global variables show it.
fn simulated(model: &LoadedModel, random: &mut fastrand::Rng) -> (Vec<String>, Vec<Variables>) {
    let run = |mut simulation: Simulation| {
        let (mut variables, mut states) = (Variables::new(), Vec::new());
        while simulation.choices() > 0 && states.len() < 25 {
            let choice = random.usize(..simulation.choices());
            take(&mut simulation, choice, &mut variables);
            states.push(variables.clone());
        }
        let globals = states[0].keys().filter(|name| !name.contains(':'));
        let mut shown: Vec<_> = globals.cloned().collect();
        random.shuffle(&mut shown);
        shown.truncate(random.usize(1..=shown.len()));
        let mut rows: Vec<_> = states.iter().map(|it| row(it, &shown)).collect();
        rows.dedup_by(|a, b| a == b && random.bool());
        Ok((shown, rows))
    };
    model.simulate(run).unwrap()
}

/// The first row that does not fit, or `None`. The outer `None` is for a model that is too large.
fn misfit(model: &LoadedModel, rows: &[Variables]) -> Option<Option<u64>> {
    let text = Vec::from_iter(rows.iter().map(|row| json!(row).to_string())).join("\n");
    let log = Loader::new().parse("run.jsonl", &text).unwrap();
    let report = Checker::new(model).max_states(3000).conform(&log, &Conforming::new()).ok()?;
    (report.status() != Status::Unknown).then(|| report.results()[0].row())
}

#[test]
fn every_simulated_run_conforms() {
    fn conforms(seed: u64) -> TestResult {
        let model = Loader::new().parse("m.pml", &generator::program(seed)).unwrap();
        let (_, rows) = simulated(&model, &mut fastrand::Rng::with_seed(seed));
        misfit(&model, &rows)
            .map_or(TestResult::discard(), |row| TestResult::from_bool(row.is_none()))
    }
    let mut check =
        QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).tests(80).min_tests_passed(80);
    check.quickcheck(conforms as fn(u64) -> TestResult);
}

/// One process with no locals and no places but one, so that its variables are all of its state.
fn machine(random: &mut fastrand::Rng) -> String {
    let mut option = |_| {
        let [a, b, c] = [(); 3].map(|()| ["x", "y", "z"][random.usize(..3)]);
        let (bound, step) = (random.u8(..3), random.u8(..3));
        format!(":: d_step {{ {a} != {bound} -> {b} = ({c} + {step}) % 3 }}")
    };
    format!(
        "byte x, y, z; init {{ end: do {} od }}",
        Vec::from_iter((0..5).map(&mut option)).join(" ")
    )
}

/// How many of `rows` the best run fits, by trying every run.
fn fitting(model: &LoadedModel, shown: &[String], rows: &[Variables]) -> usize {
    let (mut waiting, mut seen, mut best) = (vec![(vec![0], 0)], BTreeSet::new(), 0);
    while let Some((choices, mut count)) = waiting.pop() {
        let walk = |mut simulation: Simulation| {
            let mut variables = Variables::new();
            choices.iter().for_each(|&choice| take(&mut simulation, choice, &mut variables));
            Ok((variables, simulation.choices()))
        };
        let (variables, steps) = model.simulate(walk).unwrap();
        let own = row(&variables, shown);
        count += rows[count..].iter().take_while(|it| **it == own).count();
        if count > 0 && rows[count - 1] == own && seen.insert((json!(variables).to_string(), count))
        {
            best = best.max(count);
            waiting.extend((0..steps).map(|step| ([&choices[..], &[step]].concat(), count)));
        }
    }
    best
}

#[test]
fn a_corrupted_run_is_judged_as_by_trying_every_run() {
    fn agrees(seed: u64) -> TestResult {
        let random = &mut fastrand::Rng::with_seed(seed);
        let model = Loader::new().parse("m.pml", &machine(random)).unwrap();
        let (shown, mut rows) = simulated(&model, random);
        rows.truncate(10);
        let (at, other) = (random.usize(..rows.len()), random.usize(..rows.len()));
        match random.u8(..3) {
            0 if rows.len() > 1 => drop(rows.remove(at)),
            1 => rows.swap(at, other),
            _ => rows[at][&shown[random.usize(..shown.len())]] = random.u8(..3).into(),
        }
        let count = fitting(&model, &shown, &rows);
        let expected = (count < rows.len()).then_some(count as u64 + 1);
        match misfit(&model, &rows) == Some(expected) {
            true if expected.is_none() => TestResult::discard(),
            agrees => TestResult::from_bool(agrees),
        }
    }
    let mut check =
        QuickCheck::new().rng(Gen::from_size_and_seed(100, 2)).tests(60).min_tests_passed(60);
    check.quickcheck(agrees as fn(u64) -> TestResult);
}

const DOOR: &str =
    "mtype = { on, off }; mtype light = off; byte visits, seen[2]; chan bell = [2] of { bit };
#define busy (visits > 0)
proctype guest() { byte cups; bell!1;
  if :: cups = 1 :: cups = 2 fi;
  light = on; visits++;
  if :: visits > 5 -> seen[0] = 1 :: else -> seen[1] = 1 fi }
init { run guest() }";

fn conform(log: &str, flags: &[&str]) -> Output {
    let name = if log.starts_with('{') { "run.jsonl" } else { "run.csv" };
    let suite =
        "[[model]]\npath = 'm.pml'\n[atoms]\nlit = 'light == on'\n'saw(i)' = 'seen[i] == 1'";
    let folder = Folder::new().with("m.pml", DOOR).with("lariat.toml", suite).with(name, log);
    folder.lariat(&[&["conform", "lariat.toml", name, "--format", "json"], flags].concat())
}

#[test]
fn columns_name_variables_atoms_and_conditions() {
    let logs = [
        (
            "Time;Light;Visits\n1;OFF;0\n2;on;0\n3;on;0\n4;on;1\n",
            "Time;Light;Visits\n1;off;0\n2;on;1\n",
        ),
        ("lit,busy,saw(1)\nno,0,0\nyes,0,0\nyes,1,0\nyes,1,1\n", "lit,busy\n0,0\n0,1\n"),
        ("len(bell),guest[1]:cups\n0,\n0,0\n1,0\n1,2\n", "len(bell)\n0\n2\n"),
        ("{\"seen\":[0,0]}\n{\"seen\":[0,1]}", "{\"seen\":[0,0]}\n{\"seen\":[1,0]}"),
    ];
    for (good, bad) in logs {
        assert_eq!(conform(good, &[]).status, 0, "{good}");
        let output = conform(bad, &[]);
        assert_eq!((output.status, &output.json()["results"][0]["row"]), (1, &json!(2)), "{bad}");
    }
    assert_eq!(
        conform("light,visits\noff,0\non,1\n", &[]).json()["results"][0]["allowed"],
        json!([{"light": "on", "visits": 0}])
    );
}

#[test]
fn a_statement_is_exercised_only_if_every_fitting_run_executes_it() {
    let report = conform("light\noff\non\n", &[]).json();
    let exercised = |text| {
        let mut statements = report["results"][0]["statements"].as_array().unwrap().iter();
        statements.find(|it| it["text"] == text).unwrap()["exercised"].clone()
    };
    assert_eq!(["bell!1", "cups = 2", "visits++"].map(exercised), ["yes", "perhaps", "no"]);
}

#[test]
fn what_could_hide_a_misfit_is_refused() {
    let late = "{\"visits\":0}\n".repeat(30_000) + "{\"visits\":0,\"light\":7}";
    let cases = [
        ("light,visit\noff,9\n", "near `visits`", &["--ignore", "visit"][..]),
        ("light,cups\noff,9\n", "near `guest[1]:cups`", &["--ignore", "cups"]),
        ("light,seen[5]\noff,9\n", "`seen[5]`", &["--ignore", "seen[5]"]),
        ("light,vists == 1\noff,1\n", "can evaluate", &["--ignore", "vists == 1"]),
        ("light,guest@nowhere\noff,1\n", "can evaluate", &["--ignore", "guest@nowhere"]),
        ("light,len(bel)\noff,1\n", "can evaluate", &["--ignore", "len(bel)"]),
        (
            "light,visits + 1\noff,9\n",
            "neither a variable nor a condition",
            &["--ignore", "visits + 1"],
        ),
        ("light,visits\noff,0\non,\n,1\n", "no value for `visits`", &["--empty", "same"]),
        ("light,visits\noff,0\non,\n", "no value for `visits`", &["--empty", "any"]),
        (&late, "`light` is first given here", &["--ignore", "light"]),
    ];
    for (log, cause, remedy) in cases {
        let output = conform(log, &[]);
        assert!(output.status == 2 && output.stderr.contains(cause), "{output:?}");
        assert_eq!(conform(log, remedy).status, 0, "{cause}");
    }
    assert_eq!(conform("time\n1\n", &[]).status, 2);
    assert_eq!(conform("light,Size (kB),@timestamp\noff,1,2\n", &[]).status, 0);
    assert_eq!(conform("light,visits\noff,\n", &["--empty", "any"]).status, 2);
    let folder = Folder::new().with("m.pml", DOOR).with("a.csv", "light\noff\n");
    let output = folder
        .with("b.csv", "light,visits\non,9\n")
        .lariat(&["conform", "m.pml", "a.csv", "b.csv"]);
    assert!(output.status == 2 && output.stderr.contains("`visits` is first given"), "{output:?}");
    assert_eq!(conform("time,light\n1,\n", &["--empty", "any"]).status, 2);
    assert_eq!(conform("light\n", &[]).status, 2);
    assert_eq!(
        [&[][..], &["--after-start"]].map(|flags| conform("light\non\n", flags).status),
        [1, 0]
    );
}
