//! How a run shows the statements of a step.

use lariat::models::Loader;
use lariat::properties::Checker;
use serde_json::{Value, json};

use crate::{Folder, common, run};

const SHOP: &str = "byte seats[2], waiting = 2, open;
active proctype server() {
  atomic {
    open == 0 ->
    if
    :: waiting == 0 -> skip
    :: waiting > 0 /* é */ && open == 0 ->
       open = 1
    fi;
    seats[waiting] == 0 &&\topen == 1
  }
}";

const COUNTER: &str = "int n; init { atomic { do :: n < 1000 -> n++;
assert(n != 500) :: else -> break od } }";

fn counterexample(check: &str, model: &str) -> Value {
    let report = run("check", model, &["--only", check, "--format", "json"]).json();
    report["results"][0]["counterexample"].clone()
}

/// The text of every statement of a run.
fn texts(run: &Value) -> Vec<&str> {
    let steps = run["prefix"].as_array().unwrap().iter();
    let statements = steps.flat_map(|step| {
        step["statements"].as_array().map_or(std::slice::from_ref(step), Vec::as_slice)
    });
    statements.filter_map(|statement| statement["text"].as_str()).collect()
}

fn at_width(folder: &Folder, columns: &str, arguments: &[&str]) -> String {
    common::run(common::command(&folder.path("")).env("COLUMNS", columns).args(arguments)).stdout
}

#[test]
fn the_branch_taken_is_shown_at_its_lines_as_in_the_manual() {
    let manual = include_str!("../../docs/runs.md").replace('\r', "");
    let table = manual.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    for model in [SHOP.to_owned(), SHOP.replace('\n', "\r\n")] {
        let output = run("check", &model, &["--only", "assert"]).stdout;
        assert!(output.contains(table), "{output}");
    }
    let step = &counterexample("assert", SHOP)["prefix"][1];
    assert_eq!(step["line"], 4);
    assert_eq!(
        step["statements"][3],
        json!({"file": "m.pml", "line": 10, "text": "seats[waiting] == 0 && open == 1", "fails": true})
    );
}

#[test]
fn a_rendezvous_names_the_receiver_and_its_file() {
    let folder = Folder::new().with("take.h", "inline take(to) { c?to }").with(
        "m.pml",
        "chan c = [0] of { byte };\n#include \"take.h\"\nactive proctype p() { c!7 }
         active proctype q() { byte v; take(v); assert(false) }",
    );
    let output = folder.lariat(&["check", "m.pml", "--only", "assert"]).stdout;
    assert!(output.contains("\n     1  p[0]     m.pml:3   c!7 "), "{output}");
    assert!(output.contains("\n        q[1]     take.h:1  c?v\n"), "{output}");
}

#[test]
fn a_table_fits_any_width_and_loses_nothing() {
    let guard = ["waiting_customers > 0"; 12].join(" && ");
    let model = format!(
        "byte waiting_customers = 1, served, turned_away;
         init {{ atomic {{ skip;\n{guard};\nserved++; turned_away++; assert(false) }} }}"
    );
    let folder = Folder::new().with("m.pml", model);
    let check = ["check", "m.pml", "--only", "assert"];
    folder.lariat(&[&check[..], &["--save", "."]].concat());
    let report = folder.lariat(&[&check[..], &["--format", "json"]].concat()).stdout;
    let folder = folder.with("report.json", report);
    let others = [["replay", "assert.json"], ["simulate", "m.pml"], ["merge", "report.json"]];
    for arguments in others.iter().map(|it| &it[..]).chain([&check[..]]) {
        for width in [40, 72, 200] {
            let output = at_width(&folder, &width.to_string(), arguments);
            let rows = output.lines().filter(|line| line.starts_with("   "));
            let widest = rows.map(|row| row.chars().count()).max().unwrap();
            assert!((width / 2..=width).contains(&widest), "{output}");
            assert_eq!(output.matches("waiting_customers").count(), 13, "{output}");
        }
    }
    for columns in ["0", "wide", "99999999"] {
        assert_eq!(at_width(&folder, columns, &check), folder.lariat(&check).stdout);
    }
    assert!(at_width(&folder, "1", &check).contains("served++"));
}

#[test]
fn the_library_takes_the_width_from_the_formatter() {
    let model = Loader::new().parse("m.pml", SHOP).unwrap();
    let report = Checker::new(&model).formula("G(open == 0)");
    let report = report.unwrap();
    assert_eq!(report.to_string(), format!("{report:120}"));
    let run = model.simulate(|mut simulation| {
        simulation.take(0)?;
        simulation.take(0)?;
        Ok(simulation.finish())
    });
    let run = run.unwrap();
    assert!(format!("{run:40}").contains("\n        7     waiting > 0 && open == 0\n"), "{run:40}");
    assert_eq!(
        run.prefix()[1].executed().unwrap(),
        "open == 0; (line 7) waiting > 0 && open == 0; (line 8) open = 1; \
         (line 10) seats[waiting] == 0 && open == 1"
    );
}

#[test]
fn a_long_step_keeps_its_ends_and_its_failure() {
    let run_of = counterexample("assert", COUNTER);
    let statements = run_of["prefix"][1]["statements"].as_array().unwrap();
    let skipped: u64 = statements.iter().filter_map(|it| it["skipped"].as_u64()).sum();
    assert_eq!((statements.len(), skipped), (300, 3002 - 300));
    for (command, flags) in [("check", &["--only", "assert"][..]), ("simulate", &[])] {
        let folded = run(command, COUNTER, flags).stdout;
        let full = run(command, COUNTER, &[flags, &["--full"]].concat()).stdout;
        for part in ["⋮  1,487 statements; `--full` shows more", "!= 500) (fails)", "else; break"]
        {
            assert!(folded.contains(part), "{folded}");
        }
        assert!(folded.lines().count() < 30 && full.lines().count() > 200, "{folded}");
    }
}

#[test]
fn a_step_that_is_too_long_to_record_says_so() {
    let model =
        "int n; init { d_step { do :: n < 100000 -> n++ :: else -> break od; assert(!n) } }";
    let run = counterexample("assert", model);
    assert!(texts(&run).ends_with(&["(any further statements are not recorded)", "assert(!n)"]));
}

#[test]
fn a_blocked_d_step_ends_with_what_it_waits_for() {
    let run =
        counterexample("assert", "byte n; init { d_step { n = 1; if :: n == 2 :: n == 3 fi } }");
    assert_eq!(texts(&run), ["n = 1", "n == 2 :: n == 3"]);
}

#[test]
fn an_inline_shows_its_arguments() {
    let model = "#define ONE 1
        #define SET(a, b) a = b
        #define BOTH flag[1], 2
        byte flag[2], i;
        inline put(x, v) { SET(x, v) }
        inline enter(me) { put(flag[me], ONE /* on */ + me); for (i : 1 .. me) { skip } }
        inline expect(x) { assert(x == 0) }
        init { atomic { enter(_pid); put(BOTH); put(i, 3); put(i, 3) }; expect(flag[0]) }";
    let run = counterexample("assert", model);
    let expected = [
        "SET(flag[_pid], ONE + _pid)",
        "for (i : 1 .. _pid)",
        "SET(flag[1], 2)",
        "SET(i, 3)",
        "SET(i, 3)",
        "assert(flag[0] == 0)",
    ];
    assert_eq!(texts(&run), expected);
    assert_eq!(run["summary"], "`assert(flag[0] == 0)` fails at step 2");
    // Saved runs know a step by this text.
    assert_eq!(run["prefix"][2]["text"], "assert(x == 0)");
    let run = counterexample("deadlock", "bit b[2]; inline wait(i) { b[i] } init { wait(1) }");
    assert_eq!(
        run["summary"],
        "nothing can move after step 0: `init[0]` waits at `b[1]` on line 1"
    );
}

#[test]
fn every_report_has_the_branch_with_its_text_escaped() {
    let model = SHOP.replace("open = 1", "printf(\"</script>\u{1b}\"); open = 1");
    let folder = Folder::new().with("m.pml", model);
    let files = ["--html", "r.html", "--junit", "r.xml", "--sarif", "r.sarif"];
    let output = folder.lariat(&[&["check", "m.pml", "--only", "assert"], &files[..]].concat());
    assert!(output.stdout.contains(r#"printf("</script>\u{1b}")"#), "{output:?}");
    assert!(folder.read("r.xml").contains("(line 7) waiting &gt; 0 &amp;&amp; open == 0"));
    let page = folder.read("r.html");
    assert!(page.contains(r#""line":10,"text":"seats[waiting]"#) && !page.contains("\"</script>"));
    let sarif: Value = serde_json::from_str(&folder.read("r.sarif")).unwrap();
    let flow = &sarif["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"];
    let line = |it: &Value| it["location"]["physicalLocation"]["region"]["startLine"].clone();
    let lines: Vec<_> = flow.as_array().unwrap().iter().map(line).collect();
    assert_eq!(lines, [1, 4, 7, 8, 10]);
}
