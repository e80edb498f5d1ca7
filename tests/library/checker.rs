use std::sync::{Arc, Mutex};
use std::time::Duration;

use lariat::automata::Limit;
use lariat::ltl::{Dialect, Parser};
use lariat::models::{GraphFormat, Kind, LoadedModel, Loader, SavedRun};
use lariat::properties::catalogue::Pattern;
use lariat::properties::{Checker, Expect, Report, Status, Suite, Verdict};
use lariat::{Cancel, Limits, Source};
use serde_json::json;

const COUNTER: &str = "byte n;\nactive proctype P() { do :: n = (n + 1) % N od }";
const ENDLESS: &str = "int n; init { do :: n++ od }";

fn counter(size: &str) -> LoadedModel {
    Loader::new().define("N", size).parse("counter.pml", COUNTER).unwrap()
}

fn verdicts(report: &Report) -> Vec<Verdict> {
    report.results().iter().map(|result| result.verdict()).collect()
}

fn suite_file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn every_kind_gives_the_same_verdicts_from_a_path_and_from_text() {
    for (file, kind, good, bad) in [
        ("courier/courier.pml", Kind::Promela, "F true", "false"),
        ("courier/courier.hoa", Kind::Hoa, "F sending", "G !signed"),
        ("courier/courier.dot", Kind::Dot, "F sending", "G !signed"),
        ("courier/courier.aut", Kind::Aut, "F send", "G !sign"),
    ] {
        let path = format!("examples/{file}");
        let text = format!("\u{feff}{}", std::fs::read_to_string(&path).unwrap());
        let loaded = [Loader::new().open(&path), Loader::new().parse(file, &text)];
        for model in loaded.map(Result::unwrap) {
            assert_eq!(model.kind(), kind);
            let report = Checker::new(&model).formulas([good, bad]).unwrap();
            assert_eq!(verdicts(&report), [Verdict::Holds, Verdict::Violated], "{file}");
        }
    }
}

#[test]
fn a_define_decides_the_verdict_and_a_misspelt_one_is_refused() {
    let check = |size| verdicts(&Checker::new(&counter(size)).formula("G n < 3").unwrap());
    assert_eq!([check("3"), check("4")], [[Verdict::Holds], [Verdict::Violated]]);
    let text = "#ifndef SIZE\n#define SIZE 1\n#endif\nbyte n = SIZE; init { skip }";
    assert!(Loader::new().define("SIEZ", "9").parse("m.pml", text).is_err());
}

#[test]
fn an_error_has_its_place() {
    let error = Loader::new().parse("m.pml", "init {\n  x = 1\n}").unwrap_err();
    let place = error.place().unwrap();
    assert_eq!((place.source().name(), place.line(), place.text()), ("m.pml", 2, "x"));
    let error = Checker::new(&counter("3")).formula("G(n < 3 -> F m)").unwrap_err();
    assert_eq!((error.place().unwrap().text(), error.limit()), ("m", None));
}

#[test]
fn a_call_that_would_check_nothing_is_an_error() {
    let model = counter("3");
    assert!(Checker::new(&model).formulas([""; 0]).is_err());
    assert!(Checker::new(&model).only(["dedlock"]).run().is_err());
    assert!(Checker::new(&model).shard(0, 2).run().is_err());
    assert!(Checker::new(&Suite::default().load(&Loader::new()).unwrap()).run().is_err());
    let log = Loader::new().parse("a.csv", "a\n1\n").unwrap();
    assert!(Checker::new(&log).safety().is_err() && Checker::new(&log).explore().is_err());
}

#[test]
fn a_model_must_be_named_where_a_suites_properties_are_for_particular_ones() {
    let file = suite_file(
        "[[model]]\nname = 'big'\npath = 'big.pml'\n\
         [[property]]\nname = 'small'\nltl = 'G n < 2'\nmodels = ['big']",
    );
    let model = counter("3");
    assert!(Checker::new(&model).suite(&file).is_err());
    let report = Checker::new(&model).named("big").suite(&file).unwrap();
    assert_eq!(report.result("small").unwrap().verdict(), Verdict::Violated);
}

#[test]
fn a_suite_is_refused_if_its_properties_or_settings_would_be_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let (path, file) = (folder.path().join("m.pml"), folder.path().join("lariat.toml"));
    std::fs::write(&path, format!("#ifndef N\n#define N 2\n#endif\n{COUNTER}")).unwrap();
    std::fs::write(folder.path().join("never.pml"), "never { n == 0 }").unwrap();
    let write = |setting: &str, models: &str| {
        let model = format!("[[model]]\nname = 'big'\npath = 'm.pml'\n{setting}");
        let property = format!("[[property]]\nname = 'small'\nltl = 'G n < 2'\n{models}");
        std::fs::write(&file, format!("{model}\n{property}")).unwrap();
    };
    let plain = Loader::new().open(&path).unwrap();
    let refusal = |result: Result<Report, lariat::Error>| result.unwrap_err().to_string();
    for setting in ["defines = { N = 5 }", "never = 'never.pml'"] {
        write(setting, "");
        assert!(refusal(Checker::new(&plain).named("big").suite(&file)).contains("loaded without"));
        assert!(refusal(Checker::new(&plain).suite(&file)).contains("settings of its own"));
    }
    write("defines = { N = 5 }", "models = ['big']");
    let big = Loader::new().define("N", "5").open(&path).unwrap();
    assert_eq!(Checker::new(&big).named("big").suite(&file).unwrap().status(), Status::Failed);
    let other = Suite::read(&file).unwrap().with_model(&path).load(&Loader::new()).unwrap();
    assert!(refusal(Checker::new(&other).run()).contains("none of the suite's properties"));
}

#[test]
fn a_name_that_several_models_share_gives_the_worst_result() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("lariat.toml");
    std::fs::write(folder.path().join("m.pml"), COUNTER).unwrap();
    let entry = |n| format!("[[model]]\nname = 'm{n}'\npath = 'm.pml'\ndefines = {{ N = {n} }}\n");
    std::fs::write(&file, [2, 3].map(entry).concat()).unwrap();
    let suite = Suite::read(&file).unwrap().load(&Loader::new()).unwrap();
    let report = Checker::new(&suite).formula("G n < 2").unwrap();
    assert_eq!(report.result("formula").unwrap().model(), Some("m3"));
    assert!(Checker::new(&suite).named("m2").run().is_err());
}

#[test]
fn a_formula_keeps_its_meaning_in_every_dialect() {
    let text = "byte n = 1, k = 2, Fault = 1, ault; init { n = 0 }";
    let model = Loader::new().parse("m.pml", text).unwrap();
    let promela = Parser::new().dialect(Dialect::Promela);
    let formulas = ["[] !(n && k)", "!Fault"].map(|it| promela.parse(it).unwrap().into_formula());
    for dialect in [Dialect::Default, Dialect::Promela, Dialect::Spin, Dialect::Spot] {
        let report = Checker::new(&model).dialect(dialect).formulas(&formulas).unwrap();
        assert_eq!(verdicts(&report), [Verdict::Violated; 2], "{dialect:?}");
    }
}

#[test]
fn a_pattern_whose_trigger_never_occurs_is_vacuous() {
    let existence = Pattern::named("existence").unwrap().in_scope("after").unwrap();
    let fill = |start| existence.fill([("start", start), ("event", "n == 1")]).unwrap();
    let model = counter("3");
    let report = Checker::new(&model).formulas(["n == 2", "n == 7"].map(fill)).unwrap();
    let statuses: Vec<_> = report.results().iter().map(|result| result.status()).collect();
    assert_eq!(statuses, [Status::Passed, Status::Vacuous]);
}

#[test]
fn a_formula_that_was_added_is_checked_beside_the_rest() {
    let model = counter("3");
    let with = |text| Checker::new(&model).add_formula(&Source::new("f", text));
    assert_eq!(with("G n < 2").safety().unwrap().status(), Status::Failed);
    let file = suite_file("[[property]]\nname = 'small'\nltl = 'G n < 2'");
    let [holds, violated] = [Verdict::Holds, Verdict::Violated];
    assert_eq!(verdicts(&with("G n < 3").suite(&file).unwrap()), [holds, holds, violated, holds]);
}

#[test]
fn safety_leaves_out_the_models_own_formulas() {
    let model = Loader::new().parse("m.pml", "bit b; init { b = 1 } ltl no { [] !b }").unwrap();
    assert_eq!(verdicts(&Checker::new(&model).safety().unwrap()), [Verdict::Holds; 2]);
    assert_eq!(Checker::new(&model).run().unwrap().status(), Status::Failed);
}

#[test]
fn the_accessors_give_the_json() {
    let model = Loader::new().open("examples/printer.pml").unwrap();
    let report = Checker::new(&model).run().unwrap();
    let stored = serde_json::to_value(&report).unwrap();
    assert_eq!(report.results().len(), 5);
    for (result, stored) in report.results().iter().zip(stored["results"].as_array().unwrap()) {
        let read = json!({
            "name": result.name(), "model": result.model(), "model_file": result.model_file(),
            "verdict": result.verdict(), "expect": result.expect(), "passed": result.as_expected(),
            "vacuous": result.vacuous(), "status": result.status(), "notes": result.notes(),
            "states": result.states(), "description": result.description(),
            "formula": result.formula(), "location": result.location(),
            "counterexample": result.counterexample(), "witness": result.witness(),
            "findings": result.findings(), "fairness": result.fairness(),
            "assumptions": result.assumptions(), "fair": result.fair(),
        });
        assert_eq!((&read, result.expect()), (stored, Expect::Holds));
    }
}

#[test]
fn each_limit_gives_unknown_and_never_a_verdict() {
    let model = Loader::new().parse("endless.pml", ENDLESS).unwrap();
    let (cancel, checker) = (Cancel::new(), || Checker::new(&model).threads(1));
    let cancelled = checker().limits(Limits::new().cancel(&cancel));
    let cancelled = cancelled.on_progress(move |it| {
        if it.states() > 0 {
            cancel.cancel();
        }
    });
    for (checker, limit) in [
        (checker().max_states(100), Limit::States),
        (checker().max_memory(1 << 20), Limit::Memory),
        (checker().limits(Limits::new().max_memory(1 << 20)), Limit::Memory),
        (checker().timeout(Duration::from_millis(20)), Limit::Time),
        (cancelled, Limit::Interrupted),
    ] {
        let report = checker.formula("G n != -1").unwrap();
        let result = &report.results()[0];
        assert_eq!((result.verdict(), result.as_expected()), (Verdict::Unknown, None));
        assert!(result.notes()[0].contains(&limit.to_string()) && !report.passed(), "{report}");
    }
}

#[test]
fn a_report_on_the_way_passes_nothing_that_is_unfinished() {
    let (model, seen) = (counter("3"), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    let checker = Checker::new(&model).on_progress(move |progress| {
        log.lock().unwrap().push((progress.clone(), progress.report(Limit::Time).status()));
    });
    checker.formula("G F n == 0").unwrap().assert_passed();
    let (progress, at_first) = seen.lock().unwrap()[0].clone();
    assert_eq!(
        (at_first, progress.report(Limit::Time).status()),
        (Status::Unknown, Status::Passed)
    );
    assert!(progress.states() >= 3);
}

#[test]
fn shards_merge_only_if_all_are_there_and_of_one_text() {
    let shard = |text: &str, index| {
        let model = Loader::new().parse("m.pml", text).unwrap();
        let report = Checker::new(&model).shard(index, 2).run().unwrap();
        Source::new(format!("{index}.json"), serde_json::to_string(&report).unwrap())
    };
    let [one, two] = [1, 2].map(|index| shard("init { skip }", index));
    assert_eq!(Report::merge(&[one.clone(), two]).unwrap().results().len(), 2);
    assert!(Report::merge(std::slice::from_ref(&one)).is_err());
    assert!(Report::merge(&[one, shard("init { assert(0) }", 2)]).is_err());
}

#[test]
fn a_saved_run_knows_that_its_text_has_changed() {
    let model = counter("3");
    let report = Checker::new(&model).formula("G n < 2").unwrap();
    let run = report.results()[0].counterexample().unwrap();
    let saved = SavedRun::new("low", &model, run).unwrap().unwrap();
    let edited = Loader::new().define("N", "3").parse("counter.pml", &format!("\n{COUNTER}"));
    let edited = edited.unwrap();
    assert!(!saved.has_changed(&model).unwrap() && saved.has_changed(&edited).unwrap());
    assert_eq!(saved.retrace(&edited).unwrap().run().prefix()[1].line(), Some(3));
    assert_eq!(saved.retrace(&counter("2")).unwrap().lost_step().unwrap().0, 2);
}

#[test]
fn an_exported_graph_has_the_states_that_were_counted() {
    let model = counter("5");
    let checker = Checker::new(&model).reduce(false);
    let graph = Loader::new().parse("g.aut", &checker.graph(GraphFormat::Aut).unwrap()).unwrap();
    let size = checker.explore().unwrap();
    assert_eq!((size.states(), size.transitions(), size.doubt()), (5, 5, None));
    assert!(Checker::new(&graph).explore().unwrap().states() >= 5);
    assert!(checker.max_states(2).explore().unwrap().doubt().is_some());
}

#[test]
fn a_simulation_refuses_a_choice_that_it_lacks() {
    let outcome = counter("2").simulate(|mut simulation| {
        simulation.take(0)?;
        assert_eq!(simulation.choices(), 1);
        simulation.take(1).map(drop)
    });
    assert!(outcome.unwrap_err().to_string().contains("no step at position 1"));
}

#[test]
fn a_deeply_nested_model_is_checked_on_a_small_stack() {
    let text = format!("bit b; init {{ {}b = 1{} }}", "if :: ".repeat(90), " fi".repeat(90));
    let check = move || {
        let model = Loader::new().parse("deep.pml", &text).unwrap();
        let formula = format!("{}F b{}", "(".repeat(900), ")".repeat(900));
        verdicts(&Checker::new(&model).formula(&formula).unwrap())
    };
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(check).unwrap();
    assert_eq!(thread.join().unwrap(), [Verdict::Holds]);
}
