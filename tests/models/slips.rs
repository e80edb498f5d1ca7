//! Slips in a graph, a log or a formula that must not pass, and the real passes beside them.

use crate::common::Folder;
use crate::{assert_refused, assert_verdicts, check, results};

/// `offered` is part of the finding, or `None` for a real pass.
#[track_caller]
fn assert_finding(name: &str, text: &str, formula: &str, offered: Option<&str>) {
    let at_end = name.ends_with(".csv").then_some("--at-end=stutter");
    let arguments: Vec<_> = [name].into_iter().chain(at_end).collect();
    let output = check(&Folder::new().with(name, text), &arguments, &[formula]);
    assert_eq!(output.status, offered.map_or(0, |_| 3), "{formula} on {text}: {output:?}");
    if let Some(offered) = offered {
        let finding = results(&output)[0]["findings"][0].to_string();
        assert!(finding.contains("unobservable-atom") && finding.contains(offered), "{finding}");
    }
}

#[test]
fn an_atom_that_is_compared_as_a_name_is_offered() {
    let dot = r#"digraph { p -> q [label="trip / bell+lamp"]; q -> p; q [label=jammed] }"#;
    for (formula, offered) in [
        ("G state != jammed", Some("atom `jammed`")),
        ("G state != \"Jammed\"", Some("atom `jammed`")),
        ("G action != trip", Some("atom `trip`")),
        ("G output != lamp", Some("atom `lamp`")),
        ("G state != broken", None),
    ] {
        assert_finding("g.dot", dot, formula, offered);
    }
    let worded = r#"digraph { p -> q -> p; p [label="warm: n = 1"]; q [label="door open"] }"#;
    assert_finding("g.dot", worded, "G state != warm", Some("caption"));
    assert_finding("g.dot", worded, "G state != \"door open\"", Some("`door` & `open`"));
    let numbered = "digraph { 5 -> 6 -> 5; 5 [label=\"n = 1\"]; 6 [label=\"jammed, n = 2\"] }";
    assert_finding("g.dot", numbered, "G state != jammed", Some("atom `jammed`"));
    assert_finding("g.dot", numbered, "G state != n", None);
    let aut = "des (0, 2, 2)\n(0, \"go|trip\", 1)\n(1, \"i\", 0)\n";
    assert_finding("g.aut", aut, "G action != tau", Some("atom `tau`"));
    assert_finding("g.aut", aut, "G action != trip", Some("atom `trip`"));
    assert_finding("g.aut", aut, "G action != halt", None);
}

#[test]
fn what_only_a_node_without_edges_says_does_not_pass() {
    let graph = |rest: &str| {
        format!("digraph {{ node [label=\"up, n = 1\"]; a [initial=true]; a -> b -> a; {rest} }}")
    };
    let stray = graph("Hot [label=\"fire, !up, n = 9\"]");
    for formula in ["G !fire", "G up", "G n < 5", "G state != Hot"] {
        assert_finding("g.dot", &stray, formula, Some("Hot"));
    }
    assert_finding("g.dot", &stray, "G n > 0", None);
    assert_finding("g.dot", &graph("c [label=fire]; c -> a"), "G !fire", None);
    assert_finding("g.dot", &graph("key [label=Legend]"), "G(up & n < 5)", None);
    assert_finding("g.dot", &graph("c [label=fire, initial=true]"), "G(fire -> X fire)", None);
}

#[test]
fn a_quoted_cell_may_follow_a_space() {
    let text = "\"n\", \"kind\", \"load\"\r\n1, \"calm\", \"5\"\r\n2,\t\"fault\" , \"\"\r\n";
    let folder = Folder::new().with("a.csv", text).with("b.csv", "n, kind\n1, \"a, b\"\n");
    let cases = [("G kind != fault", false), ("load == 5 & X load == null", true)];
    assert_verdicts(&folder, &["a.csv", "--at-end=stutter"], &cases);
    assert_refused(&check(&folder, &["b.csv"], &["G kind != a"]), "remove the space");
}

#[test]
fn a_wrapped_word_is_near_and_another_word_is_not() {
    let log = |cell: &str| format!("n,kind\n1,calm\n2,{cell}\n");
    for cell in ["'fault'", "[FAULT]", "=\"fault\"", "\x1b[31mfault\x1b[0m"] {
        assert_finding("a.csv", &log(cell), "G kind != fault", Some("did you mean"));
    }
    assert_finding("a.csv", &log("ack"), "G kind != \"nack\"", None);
    assert_finding("a.csv", &log("read"), "G kind != dead", None);
}
