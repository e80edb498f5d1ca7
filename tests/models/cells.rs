//! How the rows and cells of a log are read, where a reader could be tempted to guess.

use serde_json::json;

use crate::common::Folder;
use crate::{assert_refused, assert_verdicts, check, results};

#[track_caller]
fn assert_log(name: &str, text: &str, cases: &[(&str, bool)]) {
    assert_verdicts(&Folder::new().with(name, text), &[name, "--at-end=stutter"], cases);
}

#[track_caller]
fn assert_log_refused(name: &str, text: &str, formula: &str, cause: &str) {
    assert_refused(&check(&Folder::new().with(name, text), &[name], &[formula]), cause);
}

#[test]
fn a_row_of_data_never_becomes_the_header() {
    let indexed = ",kind,fault\n0,ok,\n1,fault,disk\n2,ok,\n";
    assert_log("a.csv", indexed, &[("G(fault != disk)", false), ("X(kind == \"fault\")", true)]);
    for text in
        ["kind,why\nok,none\nfault,disk\nok,none\n", "kind,why,\nok,a,\nfault,disk,x\nok,b,\n"]
    {
        assert_log_refused("a.csv", text, "G(fault != disk)", "no column `fault`");
    }
    assert_log_refused("a.csv", ",step,delay_s\n0,a,\n1,b,4.0\n", "G(delay < 9)", "`delay_s`");
    assert_log_refused("a.csv", "n,m\n1,2\n\nn,k\n3,4\n", "G(n < 9)", "could be the header");
}

#[test]
fn titles_of_every_shape_are_passed_over() {
    let titles = [
        "load\n",
        "Load of host 7,,\n,,\n",
        "# saved today, at noon\n# by me\n",
        "Host,alpha\nDay,3\n\n",
        "Host,alpha,\nDay,3,\n",
        "Details,Values,\n",
        "sep=,\n",
    ];
    for title in titles {
        let text = format!("{title}time,who,load\n1,a,5\n2,b,6\n");
        assert_log("a.csv", &text, &[("load == 5 & X G load == 6", true)]);
    }
    assert_log("a.csv", "Sales\nshop,2024\nnorth,5\n", &[("`2024` == 5", true)]);
    assert_log("a.csv", "Readings\nload\n5\n", &[("load == 5", true)]);
    assert_log("a.csv", "# time,load\n1,5\n", &[("time == 1", true)]);
}

#[test]
fn each_column_has_its_own_decimal_mark() {
    let text = "ip,share,count\n10.100.100.100,0.5,\"1,000.5\"\n10.100.100.101,2.125,\"2,125\"\n";
    assert_log("a.csv", text, &[("X(ip != \"\" & share == 2.125 & count == 2125)", true)]);
    assert_log("a.tsv", "a\tb\n0,5\t1.250\n", &[("a == 0.5 & b == 1.25", true)]);
    assert_log_refused("a.csv", "a;b\n0,5;1.250\n", "a < b", "fraction or thousands");
}

#[test]
fn a_stray_quote_swallows_no_row() {
    for separator in [",", ";", "\t", "|"] {
        let text = "say,n\n\"one,1\ntwo,2\nthree\",3\n".replace(',', separator);
        assert_log_refused("a.csv", &text, "G(n != 2)", "a.csv:2: a quote here joins lines");
        let text = "say,n\n\"one\ntwo\",1\nx,2\n".replace(',', separator);
        assert_log("a.csv", &text, &[("n == 1 & X n == 2", true)]);
    }
    let late = format!("say,n\n{}\"one,1\n\"two,2\n", "x,1\n".repeat(40_000));
    assert_log_refused("a.csv", &late, "G(n < 5)", "a.csv:40002");
}

#[test]
fn cells_without_a_value_and_cells_of_text_compare_as_a_user_reads_them() {
    let text = "t,a,b\n1,Émile,éMILE\nnan,on,idle\n#N/A,NA,NA\ninf,1.0,1\n";
    let cases = [
        ("t == 1 & X(!t & !(t < 9) & X(t != 1 & X t > 1e300))", true),
        ("a == b & X(a != b & X(a == \"na\" & G a == b))", true),
    ];
    assert_log("a.csv", text, &cases);
    assert_log("a.csv", "a\nBeta\n", &[("a > \"alpha\"", true)]);
    assert_log("a.jsonl", "{\"x\": 0.30000000000000004}", &[("x == 0.1 + 0.2", true)]);
}

#[test]
fn backquotes_name_any_column_and_quotes_never_do() {
    let table = "trace-id,Size (kB),G\n7,12,1\n";
    assert_log("a.csv", table, &[("`trace-id` + `Size (kB)` == 19 & `G`", true)]);
    assert_log(
        "a.jsonl",
        "{\"@t\": {\"a b\": [3]}}",
        &[("`@t`.`a b`[0] == len(`@t.a b`) + 2", true)],
    );
    assert_log_refused("a.csv", table, "G(\"Size (kB)\" != \"big\")", "write `Size (kB)`");
    assert_log_refused("a.csv", table, "G(trace-id > 0)", "keep a name whole: `trace-id`");
}

#[test]
fn a_text_is_never_compared_with_a_number() {
    assert_log_refused("a.jsonl", "{\"code\": 404}", "code != \"404\"", "not a number");
    assert_log_refused("a.jsonl", "{\"code\": \"lost\"}", "code != 404", "not a number");
    assert_log_refused("a.jsonl", "{\"ok\": false}", "ok != \"false\"", "not a truth value");
    assert_log_refused("a.csv", "code\n200\nlost\n", "G code != 404", "not a number");
    assert_log("a.csv", "code\n200\nlost\n", &[("code == \"200\" & X code == \"lost\"", true)]);
}

#[test]
fn a_word_that_is_both_a_column_and_a_cell_must_be_settled() {
    let text = "level,error\ninfo,\nerror,disk\n";
    assert_log_refused("a.csv", text, "G(level != error)", "both a variable and the text");
    assert_log("a.csv", text, &[("G(level != \"error\")", false), ("G(level != `error`)", true)]);
}

#[test]
fn an_atom_that_the_log_cannot_show_does_not_pass() {
    let folder = Folder::new()
        .with("a.csv", "level,wanted,code,heat\ninfo,info,200.0,\nerror,info,500.0,NA\n")
        .with("a.jsonl", "{\"level\": \"info\"}\n{\"level\": \"ERROR\"}\n");
    let cases = [
        ("a.csv", "G(level != erorr)", "\"error\""),
        ("a.csv", "G(level != wantde)", "variable `wanted`"),
        ("a.csv", "G(code != \"500\")", "\"500.0\""),
        ("a.csv", "G !(heat > 90)", "`heat`"),
        ("a.jsonl", "G(level != error)", "\"ERROR\""),
    ];
    for (name, formula, offered) in cases {
        for at_end in ["--at-end=stutter", "--at-end=pass"] {
            let output = check(&folder, &[name, at_end], &[formula]);
            let finding = &results(&output)[0]["findings"][0];
            assert_eq!((output.status, &finding["code"]), (3, &json!("unobservable-atom")));
            assert!(finding["notes"][0].as_str().unwrap().contains(offered), "{finding}");
        }
    }
    for formula in ["G(level != fatal)", "G !heat"] {
        assert_eq!(check(&folder, &["a.csv", "--at-end=stutter"], &[formula]).status, 0);
    }
}

#[test]
fn reports_show_only_the_columns_in_use() {
    let folder = Folder::new()
        .with("a.csv", "n,password\n1,hunter2\n2,hunter2\n")
        .with("a.jsonl", "{\"n\": 1, \"user\": {\"password\": \"hunter2\"}}\n{\"n\": 2}\n");
    for name in ["a.csv", "a.jsonl"] {
        let files = ["--html=r.html", "--junit=r.xml", "--sarif=r.sarif"];
        let output = check(&folder, &[&[name], &files[..]].concat(), &["G n < 2"]);
        let first = &results(&output)[0]["counterexample"]["prefix"][0];
        assert_eq!(first["changes"], json!({"n": 1}));
        let text = folder.lariat(&["check", name, "--ltl", "G n < 2"]).stdout;
        let reports = [text, folder.read("r.html"), folder.read("r.xml"), folder.read("r.sarif")];
        assert!(reports.iter().all(|report| !report.contains("hunter2")));
        assert!(check(&folder, &[name, "--full"], &["G n < 2"]).stdout.contains("hunter2"));
    }
}

#[test]
fn a_suite_reads_its_traces_with_the_arithmetic_of_its_models() {
    let status = |models: &[&str], ltl: &str, trace: &str| {
        let models: String =
            models.iter().map(|it| format!("[[model]]\npath = '{it}'\n")).collect();
        let suite =
            format!("{models}[[property]]\nname = 'p'\nltl = '{ltl}'\naccepts = ['{trace}']");
        Folder::new().with("lariat.toml", suite).lariat(&["test"]).status
    };
    let halves = |models| status(models, "G(n / 2 > 1)", "cycle{n = 3}");
    assert_eq!([&["a.csv"][..], &["a.pml"], &["a.csv", "a.pml"], &[]].map(halves), [0, 1, 1, 1]);
    let wraps = |models| status(models, "G(n + 1 < 0)", "cycle{n = 2147483647}");
    assert_eq!([&["a.pml"][..], &["a.py"]].map(wraps), [0, 1]);
    assert_eq!(status(&["a.jsonl"], "G(n > 3 & n < 4)", "cycle{n = 3.5}"), 0);
    assert_eq!(status(&[], "G(n != \"3\")", "cycle{n = 3}"), 2);
}

#[test]
fn rows_that_are_no_steps_are_not_taken_for_steps() {
    let joined = "from,to\na,b\n\u{feff}from,to\r\nc,d\n";
    assert_log("a.csv", joined, &[("from == a & X G from == c", true)]);
    assert_log_refused("a.csv", "from,to\na,b\nto,from\nc,d\n", "G to != d", "another order");
    assert_log_refused("a.csv", "day,n\nMo,1\nTu,2\nTotal,3\n", "F n > 2", "a.csv:4: the last row");
    assert_log("a.csv", "op,n\nsum,1\nadd,2\nsum,3\n", &[("F n > 2", true)]);
    assert_log_refused("a.csv", "id,say\n#1,a\n#2,b, c\n", "G say != b", "this row has 3");
}

#[test]
fn words_for_no_value_and_for_truth_mean_what_they_say() {
    let cases = [("user != null & X(user == null & X user == None)", true)];
    assert_log("a.jsonl", "{\"user\": 7}\n{\"user\": null}\n{}", &cases);
    assert_log("a.csv", "n,user\n1,7\n2,\n3,NULL\n", &cases);
    assert_log("a.csv", "failed\nTRUE\n", &[("failed != yes", false)]);
    assert_log_refused("a.jsonl", "{\"t\": -Infinity}", "t", "write `null`");
}

#[test]
fn a_formula_that_no_log_could_violate_does_not_pass() {
    let folder = Folder::new().with("a.csv", "n,mode\n7.5,idle\n");
    let status = |flags: &[&str], formula| {
        check(&folder, &[&["a.csv", "--at-end=stutter"], flags].concat(), &[formula]).status
    };
    assert_eq!(status(&[], "G(n != 1 | n != 2)"), 3);
    assert_eq!(status(&[], "G(mode != idle | mode != busy)"), 3);
    assert_eq!(status(&[], "G(0 < n < 5)"), 2);
    assert_eq!(status(&[], "G(n <= 3 | n >= 4)"), 0);
    assert_eq!(status(&["--assume=G(n > 3)"], "G(n >= 4)"), 0);
}

#[test]
fn what_is_expected_to_happen_does_not_pass_while_it_is_open() {
    for (ltl, expect) in [("F fault", "possible"), ("G !fault", "violated")] {
        let suite = format!(
            "[[model]]\npath = 'a.csv'\nat_end = 'pass'\n\
             [[property]]\nname = 'p'\nltl = '{ltl}'\nexpect = '{expect}'"
        );
        let folder = Folder::new().with("a.csv", "fault\n0\n").with("lariat.toml", suite);
        assert_eq!(folder.lariat(&["check"]).status, 4, "{expect}");
    }
}
