//! DOT as other tools write it, and as Graphviz draws it.

use serde_json::json;

use crate::common::Folder;
use crate::{assert_refused, assert_verdicts, check, results, verdicts};

#[track_caller]
fn assert_drawing(text: &str, cases: &[(&str, bool)]) {
    assert_verdicts(&Folder::new().with("g.dot", text), &["g.dot"], cases);
}

#[track_caller]
fn assert_drawing_refused(text: &str, formula: &str, cause: &str) {
    assert_refused(&check(&Folder::new().with("g.dot", text), &["g.dot"], &[formula]), cause);
}

const TLC: &str = r#"strict digraph DiskGraph {
node [shape=box,style=rounded]
edge [colorscheme="paired12"]
nodesep=0.35;
subgraph cluster_graph {
color="white";
-7 [label="/\\ pc = (a :> \"idle\" @@ b :> \"idle\")\n/\\ q = <<>>\n/\\ seen = {}\n/\\ up = TRUE",style = filled]
8 [label="/\\ pc = (a :> \"idle\" @@ b :> \"idle\")\n/\\ q = <<>>\n/\\ seen = 2..3\n/\\ up = FALSE",style = filled]
-7 -> 9 [label="Send",color="2",fontcolor="2"];
9 [label="/\\ pc = (a :> \"wait\" @@ b :> \"idle\")\n/\\ q = << [ to |-> b,\n     n |-> -1 ] >>\n/\\ seen = {1, 4}\n/\\ up = TRUE",tooltip=""];
9 -> -7 [label="Receive",color="3",fontcolor="3"];
8 -> 8 [label="Receive",color="3",fontcolor="3"];
{rank = same; -7;8;}
{rank = same; 9;}
}
subgraph cluster_legend {graph[style=bold];label = "Next State Actions" style="solid"
node [ labeljust="l",colorscheme="paired12",style=filled,shape=record ]
Send [label="Send",fillcolor=2]
Receive [label="Receive",fillcolor=3]
}}"#;

#[test]
fn a_graph_of_tlc_starts_in_each_filled_state_and_has_the_parts_of_its_values() {
    let cases = [
        ("up", false),
        ("!up", false),
        ("pc[a] == idle & len(q) == 0 & q == \"<<>>\"", true),
        ("G(Send <-> X(pc[a] == \"wait\" & q[1].to == b & q[1].n == -1 & seen[4]))", true),
        ("G(len(q) == 1 <-> q == \"<<[to |-> b, n |-> -1]>>\")", true),
        ("G(!up <-> seen[3]) & G(seen[3] -> len(seen) == 2)", true),
        ("G F Send", false),
    ];
    assert_drawing(TLC, &cases);
    let output = check(&Folder::new().with("g.dot", TLC), &["g.dot"], &["up"]);
    let first = &results(&output)[0]["counterexample"]["prefix"][0]["changes"];
    assert_eq!((&first["up"], &first["seen"]), (&json!(false), &json!("2..3")));
    let single = "strict digraph DiskGraph { 1 [label=\"n = 0\"] 2 [label=\"n = 1\",style = filled]
                  1 -> 2 -> 1 }";
    assert_drawing(single, &[("n == 1 & X n == 0", true)]);
    assert_drawing_refused(&TLC.replace(",style = filled]", "]"), "up", "no initial state");
    assert_drawing_refused(&TLC.replace("\\n/\\\\ up = FALSE", ""), "up", "-difftrace");
}

#[test]
fn a_step_of_a_mealy_machine_has_its_input_and_its_output() {
    let learnlib = r#"digraph g {
        s0 [shape="circle" label="0"]; s1 [shape="circle" label="1"];
        s0 -> s0 [label="ACK / RST(0)"]; s0 -> s1 [label="SYN / SYN+ACK"];
        s1 -> s1 [label="SYN / none"]; s1 -> s0 [label="ACK / none"];
        __start0 [label="" shape="none" width="0" height="0"]; __start0 -> s0;
    }"#;
    let aalpy = learnlib.replace(" / ", "/").replace("label=\"0", "label=\"s0");
    let cases = [
        ("G(RST -> input == ACK & state == s0)", true),
        ("G(output == \"SYN+ACK\" -> ACK & X(state == s1 & output == none))", true),
        ("G(input == ACK -> RST)", false),
        ("state == s0 & (RST | SYN)", true),
        ("G !RST", false),
    ];
    assert_drawing(learnlib, &cases);
    assert_drawing(&aalpy, &cases);
    let folder = Folder::new().with("g.dot", learnlib);
    assert_eq!(folder.lariat(&["explore", "g.dot"]).stdout, "2 states, 4 transitions\n");
}

#[test]
fn an_edge_may_stand_for_several_steps_or_carry_a_probability() {
    let merged = r#"digraph { s -> s [label="a, b / x\nc / y"] }"#;
    assert_drawing(merged, &[("G(x <-> (a xor b)) & G(c <-> y)", true), ("G !b", false)]);
    let stochastic = r#"digraph { s -> s [label="go/ok:0.9"]; s -> t [label="go/lost:0.1"] }"#;
    assert_drawing(stochastic, &[("G(output == lost -> X G(t & !go))", true), ("G ok", false)]);
    let numbers = r#"digraph { s -> s [label="0/True"]; s -> s [label="1/False"] }"#;
    assert_drawing(numbers, &[("G(input == 0 <-> output)", true)]);
}

#[test]
fn a_name_of_the_nodes_keeps_its_meaning_when_an_edge_has_it_too() {
    let text = r#"digraph { atoms="halt, never"; a [label="n = 1"]; b [label="n = 5, go"]
        a -> b [label="n > 3"]; b -> a [label="go"]; b -> b [label="halt"] }"#;
    assert_drawing(
        text,
        &[("!(n > 3) & X(n > 3 & go)", true), ("G !halt", false), ("G !never", true)],
    );
}

#[test]
fn a_state_of_a_moore_machine_has_its_output() {
    let machine = |first: &str, second: &str| {
        format!(
            "digraph m {{ s0 [{first}]; s1 [{second}]; s0 -> s1 [label=coin]; s1 -> s0 [label=push]
             __start0 [label=\"\", shape=none]; __start0 -> s0 [label=\"\"] }}"
        )
    };
    let cases = [("G(output == shut <-> coin) & G(coin -> X open)", true), ("G shut", false)];
    let record = |label| format!("label=\"{label}\", shape=record, style=rounded");
    assert_drawing(&machine(&record("s0|shut"), &record("{ s1 | open(2) }")), &cases);
    assert_drawing(&machine("label=\"0 / shut\"", "label=\"1 / open(2)\""), &cases);
}

#[test]
fn a_start_is_guessed_only_if_it_leads_everywhere() {
    assert_drawing_refused("digraph { c; a -> b -> c }", "G !b", "`c`, does not lead to `a`");
    assert_drawing_refused("digraph { a [initial=ture] }", "a", "`true` or `false`");
    assert_drawing("digraph { c [initial=yes]; a -> b -> c }", &[("G c", true)]);
}

#[test]
fn arrows_go_where_graphviz_draws_them() {
    let text = "digraph { s [initial=true]; subgraph far { node [label=p]; x }
        subgraph far { y }; { subgraph far { z } }
        s:e:n -> subgraph far {} -> u, v [color=red][style=bold]; }";
    let cases = [
        ("X p & X X(u | v)", true),
        ("G(state != x)", false),
        ("G(state != y)", false),
        ("G !z", true),
    ];
    assert_drawing(text, &cases);
    assert_drawing_refused("digraph { a } digraph { b }", "a", "a second starts here");
    assert_drawing_refused("digraph { a -- b }", "a", "undirected");
    assert_drawing_refused("digraph { a [label=\"p] }", "a", "g.dot:1:20");
}

#[test]
fn a_word_beside_a_variable_of_texts_is_a_text() {
    assert_drawing("digraph { idle -> busy }", &[("state == idle & X G(state != idle)", true)]);
    let folder = Folder::new().with("g.aut", "des (0, 1, 1)\n(0, halt, 0)");
    assert_verdicts(&folder, &["g.aut"], &[("G(action == halt)", true)]);
}

#[test]
fn a_misspelt_text_does_not_pass() {
    let folder = Folder::new()
        .with(
            "g.dot",
            "digraph { a [label=\"mode = calm\"]; b [label=\"mode = panic\"]; a -> b -> a }",
        )
        .with("g.aut", "des (0, 1, 1)\n(0, \"drop(1)\", 0)");
    for (name, formula, offered) in
        [("g.dot", "G(mode != panik)", "panic"), ("g.aut", "G(action != drop)", "drop(1)")]
    {
        let output = check(&folder, &[name], &[formula]);
        let finding = results(&output)[0]["findings"][0].to_string();
        assert!(output.status == 3 && finding.contains("unobservable-atom"), "{output:?}");
        assert!(finding.contains(offered), "{finding}");
    }
    assert_eq!(check(&folder, &["g.dot"], &["G(mode != asleep)"]).status, 0);
}

#[test]
fn a_written_graph_keeps_its_deadlocks_and_its_proper_ends() {
    for (body, verdict) in [("n = 1; n == 0", "violated"), ("n = 1", "holds")] {
        let folder = Folder::new().with("m.pml", format!("bit n; init {{ {body} }}"));
        assert_eq!(folder.lariat(&["explore", "m.pml", "-o", "g.dot"]).status, 0);
        assert_eq!(verdicts(&check(&folder, &["g.dot"], &[])), [verdict]);
    }
}
