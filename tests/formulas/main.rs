//! `translate`, `eval`, `simplify` and the stand-in for ltl2ba.

mod callers;
#[path = "../common/mod.rs"]
mod common;
mod drawing;
mod pipelines;

use common::{Folder, command, lariat, run};

fn joined(count: usize, part: impl Fn(usize) -> String, joint: &str) -> String {
    (1..=count).map(part).collect::<Vec<_>>().join(joint)
}

#[track_caller]
fn states(arguments: &[&str]) -> u64 {
    let output = lariat(&[&["translate", "--format", "json"], arguments].concat());
    output.json()["automata"][0]["states"].as_u64().unwrap()
}

#[test]
fn sizes_are_pinned() {
    for kind in ["ba", "tgba"] {
        let file = "tests/formulas/formulas.ltl";
        let output = lariat(&["translate", "-F", file, "--format", "stats", "--type", kind]);
        assert_eq!((output.status, &*output.stderr), (0, ""));
        insta::assert_snapshot!(kind, output.stdout);
    }
}

#[test]
fn wide_formulas_have_small_automata() {
    let assumptions = joined(20, |at| format!("G F p{at}"), " & ");
    assert_eq!(states(&["--negate", &format!("({assumptions}) -> G(q -> F r)")]), 22);
    assert_eq!(states(&[&format!("G({})", joined(260, |at| format!("p{at}"), " | "))]), 1);
    assert_eq!(states(&[&joined(500, |at| format!("G(r{at} -> !p{at})"), " & ")]), 1);
    let any = joined(40, |at| format!("p{at}"), " | ");
    let paired = joined(40, |at| format!("(p{at} & q{at})"), " | ");
    assert_eq!(states(&[&format!("G(({any}) -> F({paired}))")]), 2);
    let sets = lariat(&[
        "translate",
        "--type=tgba",
        "--format=json",
        &joined(70, |at| format!("G F p{at}"), " & "),
    ]);
    assert_eq!(sets.json()["automata"][0]["acceptance_sets"], 70);
}

#[test]
fn each_format_has_its_layout() {
    let formats =
        [["never", "ba"], ["hoa", "ba"], ["hoa", "tgba"], ["hoa", "monitor"], ["dot", "ba"]];
    let written = formats.map(|[format, kind]| {
        lariat(&["translate", "ok U (n > 3 & G F up[0])", "--format", format, "--type", kind])
            .stdout
    });
    insta::assert_snapshot!(written.join("\n"));
}

#[test]
fn a_claim_says_when_spin_must_not_reduce() {
    let header = |formula| lariat(&["translate", "--negate", formula]).stdout;
    assert!(
        header("G(a -> X b)")
            .contains("It is not stutter-invariant: compile pan.c with -DNOREDUCE")
    );
    let claim = header("F(a & X !a)");
    assert!(
        claim.contains("the runs that satisfy !F(a & X !a)") && !claim.contains("NOREDUCE"),
        "{claim}"
    );
}

#[test]
fn a_picture_comes_without_graphviz() {
    let folder = Folder::new();
    let arguments = ["translate", "--format", "svg", "\"<b> & c\" U d"];
    let output = run(command(&folder.path("")).env("PATH", "").args(arguments));
    assert!(
        output.stdout.starts_with("<svg") && output.stdout.contains("&lt;b&gt; &amp; c"),
        "{output:?}"
    );
}

#[test]
fn steps_show_new_old_and_next() {
    insta::assert_snapshot!(
        lariat(&["translate", "a U b", "--algorithm", "gpvw", "--steps"]).stdout
    );
    assert!(lariat(&["translate", "a U b", "--steps"]).stderr.contains("add `--algorithm gpvw`"));
}

#[test]
fn an_automaton_from_a_file_is_reduced() {
    let folder = Folder::new();
    let formula = "G(a -> F b) & G F c";
    for (file, format, kind) in [("claim.pml", "never", "ba"), ("a.hoa", "hoa", "tgba")] {
        let plain = ["translate", formula, "--algorithm=gpvw", "--no-simplify", "-o", file];
        assert_eq!(
            folder.lariat(&[&plain[..], &["--format", format, "--type", kind]].concat()).status,
            0
        );
        let path = folder.path(file);
        let from = ["--from", path.to_str().unwrap()];
        assert!(states(&from) < states(&[&from[..], &["--no-simplify"]].concat()));
    }
    let rabin = "HOA: v1 Start: 0 AP: 0 Acceptance: 1 Fin(0) --BODY-- State: 0 [t] 0 --END--";
    let output = folder.with("rabin.hoa", rabin).lariat(&["translate", "--from", "rabin.hoa"]);
    assert!(output.status == 2 && output.stderr.contains("not generalised Büchi"), "{output:?}");
}

#[test]
fn an_explosion_stops_with_status_4_and_keeps_the_old_file() {
    let folder = Folder::new().with("claim.pml", "old");
    let formula = joined(30, |at| format!("F p{at}"), " & ");
    for (limit, message) in [("--max-states=500", "limit on states"), ("--timeout=0", "time limit")]
    {
        let output = folder.lariat(&["translate", "a", &formula, limit, "-o", "claim.pml"]);
        assert!(output.status == 4 && output.stderr.contains(message), "{output:?}");
        assert_eq!(folder.read("claim.pml"), "old");
    }
}

#[test]
fn a_file_of_formulas_reads_as_it_is_saved() {
    let folder = Folder::new()
        .with("saved.ltl", "\u{feff}# safety\r\n\r\n  G G a \r\n[] <> <> b")
        .with("bad.ltl", "G a\n\nG(a -> \n");
    assert_eq!(folder.lariat(&["simplify", "-F", "saved.ltl"]).stdout, "G a\n[] <> b\n");
    let output = folder.lariat(&["translate", "-F", "bad.ltl"]);
    assert!(
        output.status == 2
            && output.stderr.contains("bad.ltl:3:5")
            && output.stdout.contains("G a"),
        "{output:?}"
    );
}

#[test]
fn eval_gives_the_value_in_its_status() {
    assert_eq!(lariat(&["eval", "G(req -> F ack)", "-; req; cycle{ack}"]).status, 0);
    let output = lariat(&["eval", "G(req -> F ack)", "req; cycle{akc}", "--format", "json"]);
    assert_eq!((output.status, &output.json()["value"]), (1, &false.into()));
    assert!(output.stderr.contains("did you mean `ack`?"), "{output:?}");
    assert_eq!(lariat(&["eval", "a", "a; b"]).status, 2);
}

#[test]
fn the_stand_in_has_the_layout_and_the_binding_of_ltl2ba() {
    let claim = "never { /* p U q */\nT0_init:\n\tif\n\t:: (p && !q) -> goto T0_init\n\t:: (q) -> goto accept_all\n\tfi;\naccept_all:\n\tskip\n}\n";
    assert_eq!(lariat(&["-d", "-s", "-f", "p U q", "-l", "-p", "-o", "-c", "-a"]).stdout, claim);
    assert_eq!(Folder::new().with("f.ltl", "p U q\n").lariat(&["-F", "f.ltl"]).stdout, claim);
    assert_eq!(lariat(&["-f", "p && !p"]).stdout, "never { /* p && !p */\nT0_init:\n\tfalse;\n}\n");
    let body = |formula| lariat(&["-f", formula]).stdout.split_once('\n').unwrap().1.to_owned();
    assert_eq!(body("a || b && c"), body("(a || b) && c"));
    assert_eq!(lariat(&["-f", "p U"]).status, 2);
}
