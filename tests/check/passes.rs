//! Nothing passes for want of being checked.

use serde_json::{Value, json};

use super::{TOGGLE, check, column, model, only};
use crate::common::Folder;

/// The sender can corrupt the state and end, after which nothing is ever received.
const CORRUPTIBLE: &str = "bool got, corrupt; chan link = [0] of { bit };
active proctype sender() { do :: link!0 :: corrupt = true; break od }
active proctype receiver() { end: do :: link?_ -> got = true; got = false od }";

fn codes(result: &Value) -> Vec<&Value> {
    column(&result["findings"], "code")
}

#[test]
fn a_deadlock_may_lie_behind_a_run_time_error() {
    let folder = model("byte a[2], i = 2; init { a[i] = 1; false }");
    for flags in [&[][..], &["--no-reduce"], &["--search", "dfs"]] {
        let (status, result) = only(&folder, &[&["--only", "deadlock"], flags].concat());
        assert_eq!((status, &result["verdict"]), (4, &json!("unknown")));
    }
    let both = model("byte a[2], i = 2; init { if :: a[i] = 1 :: skip; false fi }");
    assert_eq!(only(&both, &["--only", "deadlock"]).0, 1);
}

#[test]
fn a_named_check_with_nothing_to_check_is_vacuous() {
    let (status, result) = only(&model(TOGGLE), &["--only", "accept"]);
    assert!(status == 3 && codes(&result) == ["nothing-to-check"], "{result}");
    let idle = model(&format!("{TOGGLE} never {{ do :: on :: !on od }}"));
    assert_eq!(only(&idle, &["--only", "never"]).0, 3);
    let graph = Folder::new().with("m.aut", "des (0, 1, 1)\n(0, \"a\", 0)\n");
    assert_eq!(graph.lariat(&["check", "m.aut", "--only", "assert"]).status, 3);
}

#[test]
fn a_name_means_only_the_models_that_have_such_a_check() {
    let folder = model(TOGGLE)
        .with("n.pml", "bool b; init { accept: b = true }")
        .with("lariat.toml", "[[model]]\npath = 'm.pml'\n[[model]]\npath = 'n.pml'");
    let output = folder.lariat(&["check", "--only", "accept", "--format", "json"]);
    assert!(output.status == 0 && column(&output.json()["results"], "model") == ["n.pml"]);
}

#[test]
fn a_claim_that_is_given_beside_a_formula_is_checked() {
    let folder = model(TOGGLE).with("claim", "never { do :: on -> break :: true od }");
    for choice in ["--ltl=!on", "--only=assert"] {
        let output = check(&folder, &["--never", "claim", choice]);
        assert_eq!(column(&output.json()["results"], "verdict"), ["holds", "violated"]);
    }
}

#[test]
fn a_model_that_no_check_applies_to_is_named() {
    let hoa =
        "HOA: v1 States: 1 Start: 0 AP: 1 \"p\" Acceptance: 0 t --BODY-- State: [0] 0 0 --END--";
    let suite = "[[model]]\npath = 'm.pml'\n[[model]]\npath = 'k.hoa'";
    let folder = model(TOGGLE).with("k.hoa", hoa).with("lariat.toml", suite);
    assert_eq!(codes(&folder.lariat(&["check", "--format", "json"]).json()), ["unchecked-model"]);
}

#[test]
fn properties_that_a_named_model_does_not_get_are_pointed_out() {
    let suite = "[[model]]\nname = 'small'\npath = 'm.pml'\n\
        [[property]]\nname = 'p'\nltl = 'G on'\nmodels = ['small']";
    let folder = model(TOGGLE).with("lariat.toml", suite);
    assert!(check(&folder, &[]).stderr.contains("in lariat.toml are not checked"));
    assert_eq!(check(&folder, &["--suite", "lariat.toml"]).status, 2);
}

#[test]
fn mtype_values_are_different_constants() {
    let folder = model(
        "mtype = { idle, busy, down }; mtype s = idle, t; init { do :: s = busy :: s = down od }",
    );
    let status = |flags: &[&str]| check(&folder, flags).status;
    assert_eq!(status(&["--ltl", "G(s != idle || s != down)"]), 3);
    assert_eq!(status(&["--ltl", "G(s != down)", "--assume", "G(s == idle || s == busy)"]), 3);
    assert_eq!(status(&["--ltl", "G(s != t || s != down)", "--vacuity", "off"]), 0);
    assert_eq!(status(&["--ltl", "F busy"]), 2);
}

#[test]
fn a_name_that_stands_for_several_values_is_refused() {
    let folder = model(
        "bool up[2]; inline set(v) { byte own; own = v } active proctype P() { up[1] = 1; set(1); set(7) }",
    );
    for (formula, cause) in [("G !up", "needs an index"), ("G(P:own != 7)", "several variables")] {
        let output = check(&folder, &["--ltl", formula]);
        assert!(output.status == 2 && output.stderr.contains(cause), "{output:?}");
    }
}

#[test]
fn an_array_stands_for_its_first_element_only_if_it_never_has_an_index() {
    let status = |body: &str| check(&model(&format!("bit a[2]; init {{ {body} }}")), &[]).status;
    let bodies = ["a[1] = 1; assert(!a)", "assert(!a); a[1] = 1", "a = 1; assert(!a)"];
    assert_eq!(bodies.map(status), [2, 2, 1]);
}

#[test]
fn a_claim_that_cannot_start_is_pointed_out() {
    let findings = |claim: &str| {
        let folder = model(&format!(
            "byte n; init {{ n = 1 }} never {{ do :: n == 2 -> break {claim} od }}"
        ));
        only(&folder, &["--only", "never"]).1["findings"].clone()
    };
    assert_eq!(column(&findings(""), "code"), ["initial-state-only"]);
    assert_eq!(findings(":: else"), json!([]));
}

#[test]
fn a_property_that_is_assumed_is_vacuous() {
    let folder = model("byte n; bool a, b; init { do :: n = 3 - n :: a = !a :: b = !b od }");
    let judged = |property: &str, assumptions: &[&str]| {
        let flags = assumptions.iter().flat_map(|assumption| ["--assume", assumption]);
        let (status, result) = only(&folder, &Vec::from_iter(flags.chain(["--ltl", property])));
        (status, codes(&result).contains(&&json!("implied-by-assumptions")))
    };
    assert_eq!(judged("F a", &["GF b", "GF a"]), (3, true));
    assert_eq!(judged("GF a", &["GF b", "G(b -> F a)"]), (3, true));
    assert_eq!(judged("GF(n > 0)", &["GF(n > 2)"]), (3, true));
    assert_eq!(judged("GF(n > 2)", &["GF(n > 0)"]), (0, false));
}

#[test]
fn many_assumptions_that_imply_nothing_leave_a_pass() {
    let folder = model("byte n; init { do :: n = (n + 1) % 21 od }");
    let pairs = (0..20).map(|n| format!("--assume=GF(n == {n}) -> GF(n == {})", n + 1));
    let flags: Vec<_> = pairs.chain(["--ltl=G(n == 3 -> F(n == 2))".to_owned()]).collect();
    assert_eq!(only(&folder, &Vec::from_iter(flags.iter().map(String::as_str))).0, 0);
}

#[test]
fn a_violation_that_the_model_cannot_go_on_from_is_shown_and_can_be_waived() {
    let folder = model(CORRUPTIBLE);
    let (status, result) = only(&folder, &["--ltl", "G !corrupt", "--assume", "GF got"]);
    assert_eq!((status, &result["verdict"]), (3, &json!("holds")));
    assert_eq!(codes(&result), ["dropped-violation"]);
    let steps = &result["dropped_prefix"]["prefix"];
    assert_eq!(column(steps, "text"), [&Value::Null, &json!("corrupt = true")]);
    let text = folder.lariat(&["check", "m.pml", "--ltl", "G !corrupt", "--assume", "GF got"]);
    assert!(text.stdout.contains("corrupt = true"), "{text:?}");
    let suite = "assume = ['GF got']\n[[model]]\npath = 'm.pml'\n\
        [[property]]\nname = 'p'\nltl = 'G !corrupt'\n\
        [[waiver]]\nproperty = 'p'\ncode = 'dropped-violation'\nreason = 'It stops for good.'";
    assert_eq!(folder.with("lariat.toml", suite).lariat(&["check"]).status, 0);
}

#[test]
fn a_claim_can_have_a_dropped_violation_too() {
    let folder = model(&format!("{CORRUPTIBLE} never {{ do :: corrupt -> break :: true od }}"));
    let (status, result) = only(&folder, &["--only", "never", "--assume", "GF got"]);
    assert!(status == 3 && codes(&result) == ["dropped-violation"], "{result}");
}

#[test]
fn a_conjunct_that_demands_nothing_is_named() {
    let folder = model("bool a, b; init { do :: a = true; a = false; b = true; b = false od }");
    let judged = |formula, policy| {
        let (status, result) = only(&folder, &["--ltl", formula, "--vacuity", policy]);
        let finding = &result["findings"][0];
        assert_eq!(codes(&result), ["always-true-conjunct"], "{formula}");
        (status, finding["subformula"].clone(), finding["severity"].clone())
    };
    let slip = "G(a -> X !a) & G(b -> F b)";
    assert_eq!(judged(slip, "deny"), (0, json!("G(b -> F b)"), json!("warning")));
    assert_eq!(judged(slip, "strict").0, 3);
    assert_eq!(judged("G !((a & b) | (a & !a))", "deny").1, "a & !a");
    let pairs = "G((true | !a | !a) & (false | !a | !b) & (true | !b | !b))";
    assert_eq!(judged(pairs, "strict"), (0, json!("true | !a | !a"), json!("note")));
}

#[test]
fn parts_that_cannot_all_go_are_one_finding() {
    let folder = model("byte n; init { do :: n = (n + 1) % 4 od }");
    let formula = "G(n == 0 -> F(n == 1) | F(n == 2)) & GF(n == 3)";
    let (status, result) = only(&folder, &["--ltl", formula]);
    let ranges: Vec<_> = column(&result["findings"], "ranges");
    let sizes: Vec<_> = ranges.iter().map(|ranges| ranges.as_array().unwrap().len()).collect();
    assert_eq!((status, sizes), (0, vec![1, 2]), "{result}");
    assert!(result["findings"][1]["message"].as_str().unwrap().contains("not without all"));
}

#[test]
fn shards_merge_only_if_they_saw_the_same_suite() {
    const SUITE: &str = "[[model]]\npath = 'm.pml'\n[atoms]\nsmall = 'n < 5'\n\
        [[property]]\nname = 'p'\nltl = 'G small'\n";
    const MODEL: &str = "#include \"step.h\"\nbyte n; init { n = STEP + EXTRA }";
    let merged = |change: &[(&str, &str)], flags: &[&str]| {
        let step = "#define STEP 1\n#ifndef EXTRA\n#define EXTRA 0\n#endif\n";
        let mut folder = model(MODEL).with("step.h", step).with("lariat.toml", SUITE);
        let first = folder.lariat(&["check", "--shard", "1/2", "--format", "json"]).stdout;
        for (file, addition) in change {
            let text = folder.read(file) + addition;
            folder = folder.with(file, text);
        }
        let flags = [&["check", "--shard", "2/2", "--format", "json"], flags].concat();
        let second = folder.lariat(&flags).stdout;
        assert!(second.contains("results"));
        folder
            .with("1.json", first)
            .with("2.json", second)
            .lariat(&["merge", "1.json", "2.json"])
            .status
    };
    assert_eq!(merged(&[], &["--threads", "1", "--timeout", "10m"]), 0);
    assert_eq!(merged(&[("step.h", "byte more;")], &[]), 2);
    assert_eq!(merged(&[("lariat.toml", "expect = 'violated'")], &[]), 2);
    assert_eq!(merged(&[("lariat.toml", "[[waiver]]\nproperty = 'p'\nreason = 'x'")], &[]), 2);
    for flags in ["-DEXTRA=1", "--fairness=weak", "--vacuity=off", "--assume=G small"] {
        assert_eq!(merged(&[], &[flags]), 2, "{flags}");
    }
}

#[test]
fn shards_do_not_merge_once_an_atom_means_something_else() {
    let shard = |meaning: &str, part| {
        let suite = format!(
            "[[model]]\npath = 'm.pml'\n[atoms]\nok = '{meaning}'\n[[property]]\nname = 'p'\nltl = 'F ok'"
        );
        let folder = model(TOGGLE).with("lariat.toml", suite);
        folder.lariat(&["check", "--shard", part, "--format", "json"]).stdout
    };
    let folder = Folder::new().with("1", shard("on", "1/2")).with("2", shard("!on", "2/2"));
    let output = folder.lariat(&["merge", "1", "2"]);
    assert!(output.status == 2 && output.stderr.contains("do not belong together"), "{output:?}");
}

#[test]
fn reports_with_no_results_do_not_merge_into_a_pass() {
    let folder = Folder::new().with("empty.json", r#"{"results": [], "schema": 1}"#);
    assert_eq!(folder.lariat(&["merge", "empty.json"]).status, 2);
}

#[test]
fn a_claim_whose_way_on_is_false_has_nothing_to_check() {
    for claim in ["never { T0_init: false; }", "never { do :: true :: (0) -> break od }"] {
        let folder = crate::model("bool t; init { t = 1 }").with("claim.pml", claim);
        let (status, result) = crate::only(&folder, &["--never", "claim.pml", "--only", "never"]);
        assert_eq!((status, &result["findings"][0]["code"]), (3, &"nothing-to-check".into()));
    }
}

#[test]
fn a_bound_that_would_wrap_and_a_test_of_the_lowest_bit_are_refused() {
    let folder = crate::model("int n = 6; init { skip }");
    for formula in ["G(n >= 2147483648)", "G(3000000000 < n)", "G(n & 1)"] {
        assert_eq!(crate::check(&folder, &["--ltl", formula]).status, 2, "{formula}");
    }
    for formula in ["G(n > -2147483648)", "G((n & 0x80000000) != 0x80000000)"] {
        assert_eq!(crate::check(&folder, &["--ltl", formula]).status, 0, "{formula}");
    }
}

#[test]
fn a_part_that_guards_an_index_matters() {
    let text =
        "byte a[2], i; active proctype P() { do :: i = (i + 1) % 3 :: i < 2 -> a[i] = 1 od }";
    let folder = crate::model(text);
    assert_eq!(crate::only(&folder, &["--ltl", "G(i < 2 -> a[i] <= 1)"]).0, 0);
    assert_eq!(crate::only(&folder, &["--ltl", "G(i > 2 -> a[i] <= 1)"]).0, 3);
}

#[test]
fn json_numbers_that_would_be_rounded_to_one_are_refused() {
    let status = |a: &str| {
        let folder =
            Folder::new().with("l.jsonl", format!("{{\"a\":{a},\"b\":18446744073709551616.0}}"));
        folder.lariat(&["check", "l.jsonl", "--at-end=stutter", "--ltl", "G(a == b)"]).status
    };
    let numbers = ["18446744073709551617", "-9223372036854775809", "1e30", "18446744073709551615"];
    assert_eq!(numbers.map(status), [2, 2, 1, 1]);
}

#[test]
fn a_strict_test_does_not_pass_a_property_for_which_no_values_were_found() {
    let suite = "[[property]]\nname = 'p'\nltl = 'G(x * x < 0)'\n";
    assert_eq!(Folder::new().with("lariat.toml", suite).lariat(&["test", "--strict"]).status, 4);
}

#[test]
fn a_claim_whose_guard_contradicts_itself_has_nothing_to_check() {
    let status = |guard: &str| {
        let claim = format!("never {{ do :: true :: ({guard}) -> break od }}");
        let text =
            "mtype = { idle, busy }; mtype s = idle; int x, y; bool t; init { x = 4; t = 1 }";
        let folder = crate::model(text).with("claim.pml", claim);
        crate::only(&folder, &["--never", "claim.pml", "--only", "never"]).0
    };
    for guard in [
        "t && !t",
        "x < 3 && 5 < x",
        "x > 3 && x < 4",
        "s == idle && s == busy",
        "x < y && x >= y",
        "!(x != 1 || x != 2)",
        "(t || x) && !t && x == 0",
        "x > 2147483647",
    ] {
        assert_eq!(status(guard), 3, "{guard}");
    }
    for guard in ["x > 3 && x < 5", "3 < x && 5 > x", "t && !t || x", "x > y && x + 2147483647 < y"]
    {
        assert_eq!(status(guard), 1, "{guard}");
    }
    assert_eq!(status("x > 5 && x < 7"), 0);
}

#[test]
fn a_json_row_that_gives_a_name_two_values_is_refused() {
    let check = |row: &str| {
        let folder = Folder::new().with("l.jsonl", format!("{{\"a.b\":2}}\n{row}\n"));
        folder.lariat(&["check", "l.jsonl", "--at-end=stutter", "--ltl", "G(a.b > 0)"])
    };
    for row in [r#"{"a.b":0,"a.b":1}"#, r#"{"a":{"b":0},"a.b":1}"#, r#"{"a.b":null,"a":{"b":1}}"#] {
        let output = check(row);
        assert!(output.status == 2 && output.stderr.contains("l.jsonl:2"), "{output:?}");
        assert!(output.stderr.contains("`a.b` two different values"), "{output:?}");
    }
    for row in [r#"{"a.b":1,"a":{"b":1}}"#, r#"{"c":0,"c":1,"a.b":1}"#] {
        assert_eq!(check(row).status, 0, "{row}");
    }
}
