//! What other programs pass to the command, and what they get back.

use crate::common::{Folder, lariat};

/// The claim for a formula, without the line that quotes it.
#[track_caller]
fn claim(formula: &str) -> String {
    let output = lariat(&["-f", formula]);
    assert_eq!(output.status, 0, "{output:?}");
    output.stdout.split_once('\n').unwrap().1.to_owned()
}

#[test]
fn the_stand_in_reads_what_its_tools_do() {
    for (given, meant) in [
        ("\"p U\t(q\n&& r)\"", "p U (q && r)"),
        ("<> \"p\"", "<> p"),
        ("not p U not(q)", "!p U !q"),
        ("[](p || q && r)", "[](p || (q && r))"),
        ("[](p || q && <>r)", "[]((p || q) && <>r)"),
        ("[](p \\/ q /\\ r)", "[]((p || q) && r)"),
    ] {
        assert_eq!(claim(given), claim(meant), "{given}");
    }
    for (formula, guard) in [
        ("[](mask & 4)", "((mask & 4))"),
        ("[]((a | b ^ c) -> false)", "(!(a | b ^ c))"),
        ("[](~a)", "((~a))"),
        ("[](!n == 2)", "(((!n) == 2))"),
        ("[](S && G)", "(S && G)"),
        ("[] c_expr { now.n > 0 }", "((c_expr { now.n > 0 }))"),
    ] {
        assert!(claim(formula).contains(&format!(":: {guard} ->")), "{}", claim(formula));
    }
}

#[test]
fn from_reads_every_automaton_of_a_stream() {
    let folder = Folder::new();
    for file in ["all.hoa", "all.pml"] {
        assert_eq!(folder.lariat(&["translate", "G a", "a U b U c", "F d", "-o", file]).status, 0);
        let sizes = folder.lariat(&["translate", "--from", file, "--format", "stats"]).stdout;
        let states: Vec<_> = sizes.lines().map(|line| &line[..8]).collect();
        assert_eq!(states, ["states=1", "states=3", "states=2"], "{file}");
    }
    let as_model = folder.lariat(&["explore", "all.hoa"]);
    assert!(as_model.status == 2 && as_model.stderr.contains("a second starts here"));
}

#[test]
fn the_format_follows_the_name_of_the_file() {
    let folder = Folder::new().with("m.aut", "des (0, 1, 2)\n(0, a, 1)");
    folder.lariat(&["check", "m.aut", "--save", "runs"]);
    let translate: &[_] = &["translate", "F a"];
    let (explore, replay): (&[_], &[_]) =
        (&["explore", "m.aut"], &["replay", "runs/deadlock.json"]);
    for (command, file, start) in [
        (translate, "a.SVG", "<svg"),
        (translate, "a.gv", "digraph"),
        (translate, "a.hoa", "HOA"),
        (translate, "a.json", "{"),
        (translate, "a.txt", "never"),
        (&["translate", "F a", "--format=hoa"], "b.dot", "HOA"),
        (explore, "b.hoa", "HOA"),
        (explore, "b.aut", "des"),
        (explore, "b.json", "{"),
        (replay, "c.svg", "<svg"),
        (replay, "c.json", "{"),
    ] {
        assert_eq!(folder.lariat(&[command, &["-o", file]].concat()).status, 0, "{file}");
        assert!(folder.read(file).lines().any(|line| line.starts_with(start)), "{file}");
    }
    for (command, file) in [(translate, "d.png"), (explore, "d.svg"), (replay, "d.dot")] {
        assert_eq!(folder.lariat(&[command, &["-o", file]].concat()).status, 2, "{file}");
        assert!(!folder.path(file).exists());
    }
}

#[test]
fn a_slip_in_a_trace_gives_no_answer() {
    let status = |formula, trace| lariat(&["eval", formula, trace]).status;
    assert_eq!(status("G !error", "eror; cycle{-}"), 2);
    assert_eq!(status("G !(n > 3)", "cycle{N = 5}"), 2);
    assert_eq!(status("G(code != \"404\")", "cycle{code = 404}"), 2);
    assert_eq!(status("G !error", "warning; cycle{-}"), 0);
}

#[test]
fn compare_says_when_it_needs_whole_numbers() {
    let says_so = |a, b| lariat(&["compare", a, b]).stderr.contains("whole numbers");
    assert!(says_so("n > 3", "n >= 4") && !says_so("n > 3", "!(n <= 3)"));
}

#[test]
fn backquotes_name_a_variable_of_promela_too() {
    let folder = Folder::new().with("m.pml", "byte Fx, G = 2; init { Fx = 2 }");
    assert_eq!(folder.lariat(&["check", "m.pml", "--ltl", "G(`Fx` != `G`)"]).status, 1);
}
