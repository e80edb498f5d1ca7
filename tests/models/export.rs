//! Writing a model's graph, and drawing a product.

use crate::common::Folder;
use crate::{assert_refused, assert_verdicts, check, verdicts};

/// It counts to 2 and stops, or starts again.
const COUNTER: &str = r#"
#define TOP 2
#define full (n == TOP)
byte n;
active proctype P() {
again: do
  :: n < TOP -> n++
  :: n == TOP -> printf("\"top\"\n"); n = 0
  :: n == TOP -> break
  od
}
ltl fills { <> full }
"#;

fn counter() -> Folder {
    Folder::new().with("m.pml", COUNTER)
}

#[test]
fn a_written_graph_has_the_same_verdicts() {
    let cases = [
        ("F full", true),
        ("GF n == 0", false),
        ("FG full | GF n == 0", true),
        ("G(P@again -> n <= TOP)", true),
        ("X X n == 1", true),
        ("X n == 1", false),
    ];
    let folder = counter();
    assert_verdicts(&folder, &["m.pml"], &cases);
    for format in ["hoa", "dot"] {
        let file = format!("g.{format}");
        let mut words = vec!["explore", "m.pml", "--format", format, "-o", &file];
        // The atom `full` comes with the model's own property.
        words.extend(["--ltl", "n == 0 | n == 1", "--ltl", "P@again & n <= TOP"]);
        assert_eq!(folder.lariat(&words).status, 0);
        assert_verdicts(&folder, &[&file], &cases);
    }
}

#[test]
fn a_model_without_runs_passes_neither_itself_nor_as_a_graph() {
    let dead = r#"HOA: v1 Start: 0 AP: 1 "a" Acceptance: 0 t --BODY-- State: [0] 0 --END--"#;
    let folder = Folder::new().with("m.hoa", dead);
    folder.lariat(&["explore", "m.hoa", "--format", "dot", "--ltl", "a", "-o", "g.dot"]);
    // Its graph has not even a start.
    assert_eq!(["m.hoa", "g.dot"].map(|file| check(&folder, &[file], &["G !a"]).status), [3, 2]);
}

#[test]
fn a_suite_reads_the_graph_as_it_does_the_model() {
    let suite = "[[model]]\npath = 'm.pml'\n[atoms]\nlow = 'n < 1'\n\
                 [[property]]\nname = 'leaves'\nltl = 'G(low -> F !low)'\n\
                 [[property]]\nname = 'returns'\nltl = 'GF low'\n";
    let folder = counter().with("lariat.toml", suite);
    folder.lariat(&["explore", ".", "--format", "hoa", "-o", "g.hoa"]);
    assert_eq!(verdicts(&check(&folder, &["g.hoa", "--suite", "."], &[])), ["holds", "violated"]);
    assert_verdicts(&folder, &["g.hoa"], &[("low", true)]);
}

#[test]
fn aut_keeps_the_graph_and_its_actions() {
    let folder = counter();
    let written = folder.lariat(&["explore", "m.pml", "--format", "aut"]).stdout;
    assert!(written.contains("(1, \"P[0]: n++\", 2)"), "{written}");
    let folder = folder.with("g.aut", &written);
    assert_eq!(folder.lariat(&["explore", "g.aut", "--format", "aut"]).stdout, written);
    let counts = |name| folder.lariat(&["explore", name, "--no-reduce"]).stdout;
    assert_eq!(counts("g.aut"), counts("m.pml"));
}

#[test]
fn part_of_a_graph_is_never_written() {
    let folder =
        counter().with("g.hoa", "kept").with("bad.pml", "byte a[1]; init { a[a[0] + 1] = 1 }");
    let cut = folder.lariat(&["explore", "m.pml", "--format=hoa", "--max-states=3", "-o", "g.hoa"]);
    assert_eq!(cut.status, 4);
    assert_refused(
        &folder.lariat(&["explore", "bad.pml", "--format=hoa", "-o", "g.hoa"]),
        "run-time",
    );
    assert_eq!(folder.read("g.hoa"), "kept");
}

/// The edges that have the loop's colour.
fn marked(drawing: &str) -> Vec<(&str, &str)> {
    let lines = drawing.lines().filter(|line| line.contains(" -> ") && line.contains("red"));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>()).map(|it| (it[0], it[2])).collect()
}

#[test]
fn the_product_marks_a_closed_accepting_loop() {
    let folder = counter();
    for formula in ["FG full", "GF n == 0", "G n < 2"] {
        let output = check(&folder, &["m.pml", "--product", "p.dot"], &["F full", formula]);
        assert_eq!(output.status, 1);
        let drawing = folder.read("p.dot");
        let edges = marked(&drawing);
        assert!(edges.iter().all(|(_, to)| edges.iter().any(|(from, _)| from == to)), "{drawing}");
        let accepts = |line: &str| line.contains("peripheries=2") && line.contains("red");
        assert!(!edges.is_empty() && drawing.lines().any(accepts), "{drawing}");
    }
    assert_eq!(check(&folder, &["m.pml", "--product", "p.dot"], &["F full"]).status, 0);
    assert_eq!(marked(&folder.read("p.dot")), []);
    check(&folder, &["m.pml", "--product", "p.svg"], &["FG full"]);
    assert!(folder.read("p.svg").starts_with("<svg"));
}

#[test]
fn a_large_product_is_drawn_in_part() {
    let folder = Folder::new().with("m.pml", "byte n, m; init { do :: n++ :: m++ :: skip od }");
    check(&folder, &["m.pml", "--product", "p.dot"], &["GF n == 200"]);
    let drawing = folder.read("p.dot");
    assert!(drawing.matches("tooltip=").count() <= 120);
    assert_eq!(
        drawing.lines().filter(|it| it.starts_with("  n") && it.contains(" -> ")).count(),
        360
    );
    assert!(drawing.contains("only a part is drawn") && !marked(&drawing).is_empty());
}
