//! Copies of a process are interchangeable just where the text shows that they are.

use serde_json::{Value, json};

use crate::{either_way, run};

const DECLARATIONS: &str =
    "bit g, flag[3]; hidden byte j; byte n, owner = 255; chan asks = [3] of { byte };
    chan mail[3] = [1] of { byte };";

/// Three copies that do this for ever.
fn copies(option: &str) -> String {
    format!(
        "{DECLARATIONS}\nactive [3] proctype p() {{ byte i, who; end: do\n:: {option}
        :: flag[_pid] = 1 - flag[_pid] :: owner = _pid :: g && flag[_pid] && owner == _pid -> g = 0 od }}"
    )
}

/// The size of each orbit.
fn orbits(model: &str) -> Vec<u32> {
    let found = run("explore", model, &["--format", "json"]).json()["symmetry"].clone();
    let size = |it: &Value| it.as_str().unwrap().split(' ').next().unwrap().parse().unwrap();
    found.as_array().unwrap().iter().map(size).collect()
}

/// The statuses of the checks, which with their findings must be as without reduction.
#[track_caller]
fn statuses(model: &str, flags: &[&str]) -> Value {
    let all = either_way([&["--no-reduce"], &[]], |more| {
        let report = run("check", model, &[flags, more].concat()).json();
        let of_each =
            |key| Vec::from_iter(report["results"].as_array().unwrap().iter().map(|it| &it[key]));
        json!([of_each("status"), of_each("findings"), report["findings"]])
    });
    all[0].clone()
}

#[test]
fn these_forms_keep_the_whole_group() {
    for option in [
        "atomic { !asks??[eval(_pid)] -> asks!_pid } :: asks?who; mail[who]!_pid :: mail[_pid]?owner",
        "who = _pid + 1; assert(who <= 3); g = flag[who - 1]; who = 2; g = who > n",
        "!flag[0] && !flag[2] && !flag[1] -> g = 1",
        "(_pid == 0 || !flag[0]) && (_pid == 1 || !flag[1]) && (_pid == 2 || !flag[2]) -> g = 1",
        "flag[0] + flag[1] + flag[2] == 2 -> g = 1",
        "if :: flag[0] -> g = 1; owner = 0 :: flag[1] -> g = 1; owner = 1 :: flag[2] -> g = 1; owner = 2 fi",
        "d_step { flag[2] = 0; flag[0] = 0; flag[1] = 0 }",
        "atomic { n = 0; for (i : 0 .. 2) { n = n + flag[i] }; g = n > 1 }",
        "d_step { g = 0; do :: i < 3 -> flag[i] = (i == owner); i++ :: else -> break od; i = 0 }",
        "atomic { for (i in flag) { if :: flag[i] -> g = 1; break :: else fi } }",
        "d_step { for (j : 0 .. 2) { flag[j] = 0 }; for (j : 0 .. 5) { g = g ^ (j % 2) } }",
        "atomic { select (who : 0 .. 3 - 1); owner = who }",
        "printf(\"%d\", _pid * 2); n = _pid % 2",
    ] {
        assert_eq!(orbits(&copies(option)), [3], "{option}");
        let formula = "G(g -> F(owner == 255 | flag[0] + flag[1] + flag[2] == 0))";
        assert_eq!(
            statuses(
                &copies(option),
                &["--only=assert,ltl", "--ltl", formula, "--fairness=strong"]
            )[0],
            "passed"
        );
    }
}

#[test]
fn these_forms_tell_the_copies_apart() {
    for (option, left) in [
        ("_pid + 1 == 3 -> g = 1", &[2][..]),
        ("flag[0] && flag[1] -> g = 1", &[2]),
        ("owner -> g = 1", &[2]),
        ("_pid < 1 -> g = 1", &[2]),
        ("owner < _pid -> g = 1", &[]),
        ("flag[(_pid + 1) % 3] -> g = 1", &[]),
        ("asks!!_pid :: asks?owner", &[]),
        ("atomic { g = _pid; owner = g }", &[]),
        (
            "d_step { if :: flag[0] -> owner = 0 :: flag[1] -> owner = 1 :: flag[2] -> owner = 2 fi }",
            &[],
        ),
        ("d_step { flag[0] = flag[1]; flag[1] = flag[0] }", &[]),
        ("atomic { for (i : 0 .. 2) { if :: flag[i] -> owner = i; break :: else fi } }", &[]),
        ("atomic { for (i : 0 .. 2) { g = flag[i] } }", &[]),
        ("atomic { for (i : 0 .. 2) { if :: flag[i] -> break :: else -> flag[i] = 1 fi } }", &[]),
        ("atomic { for (i : 0 .. 1) { flag[i] = 0 } }", &[2]),
        ("atomic { for (i : 0 .. 2) { !flag[i] } }", &[]),
        ("for (i : 0 .. 2) { flag[i] = 0 }", &[]),
        ("d_step { for (n : 0 .. 2) { flag[n] = 0 } }", &[]),
        ("atomic { i = 0; do :: i < 2 -> accept: i++ :: break od; owner = i }", &[]),
        ("_last == _pid -> g = 1", &[]),
    ] {
        assert_eq!(orbits(&copies(option)), left, "{option}");
        statuses(&copies(option), &["--only=assert,ltl", "--ltl=G(g -> F !g)", "--fairness=weak"]);
    }
    assert_eq!(orbits(&copies("g = 1").replace(" = 255", "")), [2]);
}

#[test]
fn identities_may_be_parameters_and_channels() {
    let server = "proctype s() { chan back; end: do :: calls?back -> back!1 od }";
    for (client, runs) in [
        (
            "c(byte me) { end: do :: calls!q[me - 1]; q[me - 1]?1 od }",
            "run c(3); run c(1); run c(2)",
        ),
        ("c(chan own) { end: do :: calls!own; own?1 od }", "run c(q[0]); run c(q[1]); run c(q[2])"),
        (
            "c() { chan own = [1] of { bit }; do :: calls!own; own?1 od }",
            "run c(); run c(); run c()",
        ),
    ] {
        for start in ["atomic", ""] {
            let model = format!(
                "chan calls = [3] of {{ chan }}; chan q[3] = [1] of {{ bit }}; {server}
                proctype {client} init {{ {start} {{ {runs}; run s() }} }}"
            );
            assert_eq!(orbits(&model), [3], "{model}");
            assert_eq!(statuses(&model, &[]), json!(["passed", "passed"]));
        }
    }
}

#[test]
fn processes_that_share_an_identity_change_places_together() {
    let model = "bit up[2]; proctype a(byte me) { do :: up[me] = 1 od } proctype b(byte me) { end: do :: up[me] -> up[me] = 0 od }
        init { atomic { run a(0); run a(1); run b(1); run b(0) } }";
    let output = run("check", model, &["--ltl=G F(up[0] + up[1] < 2)", "--fairness=weak"]);
    assert!(output.stdout.contains("with 2 interchangeable sets of `a`, `b`"), "{output:?}");
}

#[test]
fn copies_may_end_unless_their_order_is_seen() {
    let model = |wait: &str| {
        format!(
            "byte n; bit done[3]; proctype p(byte me) {{ byte t; t = n; n = t + 1; done[me] = 1 }}
            init {{ atomic {{ run p(0); run p(1); run p(2) }}; {wait} }}"
        )
    };
    let (all, some) = (model("_nr_pr == 1; assert(n == 3)"), model("_nr_pr == 3; assert(done[2])"));
    assert_eq!((orbits(&all), orbits(&some)), (vec![3], vec![]));
    assert_eq!(statuses(&all, &[]), json!(["failed", "passed"]));
    assert_eq!(statuses(&some, &[])[0], "passed");
    assert_eq!(
        statuses(&all, &["--ltl=forall i in 0 .. 2: F done[i]", "--vacuity=off"])[0],
        "passed"
    );
}

/// In the stored states the holder is always in one place, so without the renamings the others would
/// seem never to move.
#[test]
fn fairness_follows_each_process_through_the_renamings() {
    let model = "bit lock, won[4]; active [4] proctype p() {
        do :: enter: atomic { !lock -> lock = 1; won[_pid] = 1 }; lock = 0 od }";
    let all = "won[0] + won[1] + won[2] + won[3]";
    let (each, never) = (format!("--ltl=F({all} == 4)"), "--ltl=F G lock".to_owned());
    for (formula, fairness, status) in [
        (&each, "--fairness=weak", "failed"),
        (&each, "--fairness=strong", "passed"),
        (&each, "--fair=enter", "passed"),
        (&never, "--fairness=strong", "failed"),
        (&never, "--fair=enter", "failed"),
    ] {
        assert_eq!(statuses(model, &[formula, fairness])[0], status, "{formula} {fairness}");
        let report = run("check", model, &[formula, fairness, "--format=json"]).json();
        assert_eq!(report["results"][0]["symmetry"], json!(["4 interchangeable `p` processes"]));
    }
}

#[test]
fn a_formula_pins_only_for_itself_and_one_instance_stands_for_all() {
    let model = include_str!("../../examples/lock.pml");
    let every = "--ltl=forall i in 0 .. 9: G F inside[i]";
    let report =
        run("check", model, &["--only=assert", every, "--fairness=weak", "--format=json"]).json();
    for (at, copies) in [(0, 10), (1, 9)] {
        let result = &report["results"][at];
        assert_eq!(result["symmetry"][0], format!("{copies} interchangeable `client` processes"));
        assert!(result["status"] == "passed" && result["states"].as_u64() < Some(1000), "{result}");
    }
}

#[test]
fn an_instance_does_not_stand_for_one_that_starts_otherwise() {
    let every = ["--ltl=forall i in 0 .. 2: G !(flag[i] && !g)", "--vacuity=off"];
    let copies = "bit g, flag[3]; proctype p(byte me) { do :: g = 1; flag[me] = 1 od }";
    let runs = "run p(0); run p(1); run p(2)";
    let model = |before| format!("{copies} init {{ {before}; atomic {{ {runs} }} }}");
    assert_eq!(statuses(&model("skip"), &every)[0], "passed");
    assert_eq!(statuses(&model("flag[2] = 1; flag[2] = 0"), &every)[0], "failed");
}

/// Three copies take the ranks 0, 1 and 2 in any order. Then one process does this for ever.
fn after_ranking(options: &str) -> String {
    format!(
        "byte rank[3], next; bit done;
        active [3] proctype p() {{ atomic {{ rank[_pid] = next; next++ }}; end: false }}
        active proctype q() {{ byte i; next == 3; do :: {options} od }}"
    )
}

#[test]
fn a_loop_that_breaks_shows_its_order_by_the_labels_that_it_passes() {
    for (stop, pass) in [(0, 1), (1, 0), (1, 2), (2, 1)] {
        let search = |label| {
            after_ranking(&format!(
                "atomic {{ for (i : 0 .. 2) {{ if :: rank[i] == {stop} -> break
                :: rank[i] == {pass} -> {label}: skip :: else fi }}; done = 1 }} :: skip"
            ))
        };
        assert_eq!(statuses(&search("accept"), &["--only=accept"])[0], "failed");
        assert_eq!(statuses(&search("owed"), &["--fair=owed", "--ltl=F done"])[0], "failed");
    }
}

#[test]
fn a_loop_that_breaks_reaches_the_statements_of_every_order() {
    for (options, unreached) in [
        (
            ":: rank[i] == 0 -> break :: rank[i] == 1 -> break :: rank[i] == 2 -> break :: else",
            true,
        ),
        (":: rank[i] < 3 -> break :: rank[i] == 9 -> skip :: else", true),
        (":: rank[i] == 0 -> break :: else -> skip", false),
        (":: rank[i] == 2 -> break :: else -> skip", false),
    ] {
        let model =
            after_ranking(&format!("d_step {{ for (i : 0 .. 2) {{ if {options} fi }}; skip }}"));
        assert_eq!(orbits(&model), [3], "{options}");
        statuses(&model, &[]);
        let findings = run("check", &model, &["--format=json"]).json()["findings"].to_string();
        assert_eq!(findings.contains("`else`"), unreached, "{findings}");
    }
}

#[test]
fn a_search_that_is_cut_short_names_the_line_that_broke_the_symmetry() {
    for (option, why) in [
        ("owner < _pid -> g = 1", "orders identities"),
        ("owner = 0", "differently"),
        ("for (i : 0 .. 2) { flag[i] = 0 }", "can interrupt"),
        ("d_step { for (n : 0 .. 2) { flag[n] = 0 } }", "counter"),
        ("d_step { for (i : 0 .. 2) { g = flag[i] } }", "depend on the order"),
    ] {
        let output = run("check", &copies(option), &["--max-states=5"]).stdout;
        let note = output.split_once("note[lost-symmetry]").unwrap().1;
        assert!(note.contains(".pml:4:") && note.contains(why), "{note}");
    }
    let model = copies("owner < _pid -> g = 1");
    assert_eq!(run("check", &model, &["--format=json"]).json()["findings"], json!([]));
}
