//! What Spin's lexer, its grammar and the C preprocessor accept, and where a fault is blamed.

use crate::{Folder, holds, run, violated};

const GLOBALS: &str = "byte u, v, row[3]; chan q = [2] of { byte, byte, byte };\n";

/// After `body`, `condition` is true. Both verdicts are asked for, so the end must be reached.
#[track_caller]
fn leads_to(before: &str, body: &str, condition: &str) {
    let model = |claim| format!("{GLOBALS}{before}\ninit {{ {body}; assert({claim}) }}\n");
    for (claim, status) in [(condition.to_owned(), 0), (format!("!({condition})"), 1)] {
        let output = run("check", &model(claim), &["--only", "assert"]);
        assert_eq!(output.status, status, "{before} {body}: {output:?}");
    }
}

#[track_caller]
fn is_true_for_the_preprocessor(condition: &str) {
    leads_to(
        &format!("#if {condition}\n#define R 1\n#else\n#define R 2\n#endif"),
        "u = R",
        "u == 1",
    );
}

#[test]
fn separators_are_supplied_and_dropped_as_by_spin() {
    for body in [
        "u == 0 --> u = 4",
        "u = (v --> 1 : 4)",
        "u = (v ; -> 1 : 4)",
        "if :: v :: else u = 4 fi",
        "if :: v :: else !v; u = 4 fi",
        "if :: v :: else { u = 4 } fi",
        "if :: u = 4fi",
        "for (v : 1 .. 4) ;; { u++ }",
        "select (v : 4 .. 4) u = v",
        "here: -> u = 4",
        "u = 2 */ + 2",
        "/* out /* in */ u = 4 */",
    ] {
        leads_to("", body, "u == 4");
    }
    leads_to("-> byte w = 4 -> chan r = [1] of { byte; } ->", "r!w; r?u", "u == 4");
    leads_to("typedef T { byte f = 4 -> }", "T\n t; u = t.f", "u == 4");
    leads_to("proctype P(byte n) { u = n }", "run P\n(4); u", "u == 4");
}

#[test]
fn a_line_end_that_the_preprocessor_writes_out_separates_statements() {
    leads_to("", "u = 4 \\\n v = 1", "u == 4 && v == 1");
    leads_to("", "u = 4 \\\n - 1", "u == 4");
    leads_to("#define SAME(a) a", "u = SAME(\n4) - 1", "u == 4");
    leads_to("", "u = 4\\\n-1", "u == 3");
    leads_to("#define THREE 4 \\\n - 1", "u = THREE", "u == 3");
}

#[test]
fn a_backslash_joins_lines_anywhere() {
    leads_to("#def\\\nine FO\\\r\nUR 4", "u = FOUR; v+\\ \t\n+", "u == 4 && v == 1");
    leads_to("", "u = 4; // in D:\\ \n u = 5;\n skip", "u == 4");
    leads_to("/\\\n* remark *\\\n/", "u = 4", "u == 4");
}

#[test]
fn every_kind_of_line_end_gives_the_same_model_and_the_same_line_numbers() {
    let model =
        "#define N \\\n 2\nbyte u // a remark\ninit {\n u = N /*\n*/ u++\n assert(u != 3)\n}\n";
    for end in ["\n", "\r\n", "\r"] {
        violated("assert", &model.replace('\n', end));
        let output = run("check", &model.replace("!=", "=!").replace('\n', end), &[]);
        assert!(output.stderr.contains("m.pml:7:11"), "{output:?}");
    }
}

#[test]
fn a_quote_in_skipped_text_hides_a_comment_opener() {
    leads_to("#if 0\nit's in lib/*.h\n#endif", "u = 4 /* four */", "u == 4");
}

#[test]
fn elifdef_and_elifndef_open_branches() {
    let choice =
        |test| format!("#define B\n#ifdef A\n#{test}\n#define R 1\n#else\n#define R 2\n#endif");
    for (test, value) in [("elifdef B", 1), ("elifdef C", 2), ("elifndef B", 2), ("elifndef C", 1)]
    {
        leads_to(&choice(test), "u = R", &format!("u == {value}"));
    }
}

#[test]
fn conditions_have_the_arithmetic_of_c() {
    for condition in [
        "-1 > 0u && -1 < 0 && (0 ? 1u : -1) > 0",
        "0xffffffffffffffff / 2 == 0x7fffffffffffffff",
        "0b101 == 5 && (0, 7) == 7",
        r"'\0' == 0 && '\x41' == 'A' && '\101' == 65 && '\a' == 7 && '\\' == 92",
        "1 << 64 == 0 && 4 >> -1 == 8 && -8 >> 1 == -4",
        "defined __STDC__ && defined(__LINE__) && __STDC_VERSION__ == 199901L",
        "!true && (1 || 1 / 0)",
    ] {
        is_true_for_the_preprocessor(condition);
    }
    leads_to(
        "#define A 0\n#define HAS defined(A)\n#if HAS\nbyte w = 4;\n#endif",
        "u = w",
        "u == 4",
    );
}

#[test]
fn parentheses_only_group_the_fields_of_a_receive() {
    for fields in
        ["u(v(row[0]))", "u, (v, row[0])", "((u, v, row[0]))", "(2 - 1), v(row[0]); u = 1"]
    {
        leads_to("", &format!("q!1, 2, 3; q?{fields}"), "u == 1 && v == 2 && row[0] == 3");
    }
}

#[test]
fn a_formula_may_space_a_remote_reference_and_group_the_fields_of_a_poll() {
    for (atom, status) in [
        ("P : w == 4 && P [0] : w == 4", 0),
        ("(u -> v : P: w) == 5", 1),
        ("q?[1(2, 3)] && q?[((1, 2, 3))] && q?[1, (eval(1 + 1)(3))] && q?[(2 - 1), _, _]", 0),
        ("q?[1(2, 4)]", 1),
    ] {
        let model = format!("{GLOBALS}active proctype P() {{ byte w = 4; q!1, 2, 3; end: u }}");
        let output =
            run("check", &format!("{model} ltl p {{ <> ({atom}) }}"), &["--vacuity", "off"]);
        assert_eq!(output.status, status, "{output:?}");
    }
}

#[test]
fn a_minus_after_an_operator_word_is_a_sign() {
    holds("p", "byte u; init { u++ } ltl p { eventually - u }");
    violated("p", "byte u; init { u++ } ltl p { always - u }");
    holds("p", "byte next = 3; init { skip } ltl p { [] (next - 1 == 2) }");
}

#[test]
fn a_size_may_be_the_literal_that_a_variable_starts_with() {
    leads_to("byte n = 4; bit flags[n];", "n = 1; for (v in flags) { u++ }", "u == 4");
    leads_to("typedef T { byte n = 4; bit flags[n] } T t;", "for (v in t.flags) { u++ }", "u == 4");
    leads_to("byte n = 4; active [n] proctype P() { u++ }", "timeout", "u == 4");
}

#[test]
fn a_value_for_a_structure_is_ignored() {
    leads_to(
        "typedef T { byte f = 4 } T t = 1, pair[2] = { 2, 3 };",
        "skip",
        "t.f + pair[1].f == 8",
    );
}

#[test]
fn an_inline_parameter_can_name_a_field() {
    let before = "typedef T { byte left; byte right } T t; inline set(left) { t.left = 4 }";
    leads_to(before, "set(right)", "t.right == 4 && t.left == 0");
    leads_to(before, "set(7)", "t.left == 4");
}

#[test]
fn rarer_forms_have_the_meaning_that_spin_gives_them() {
    leads_to("inline count(in) { for (v in in) { u++ } }", "count(row)", "u == 3");
    leads_to("inline bump() { u = 4; return 1 }", "_ = bump()", "u == 4");
    leads_to("mtype:side s; mtype:side = { east, west };", "s = east", "s == 2");
    leads_to("init { u = 4 }", "u", "u == 4");
    holds("deadlock", "init { byte u; P: u++ } proctype P() { skip }");
}

#[test]
fn what_spin_takes_and_lariat_does_not_is_named() {
    for (text, message) in [
        ("init { u <=< 1 }", "a misspelt operator (`<=<`)"),
        ("init { printf($text$) }", "with a dollar sign"),
        ("#define NOT !u\ninit { q!NOT, 0, 0 }", "that a macro completes (`!!`)"),
        ("#define PUT(a) q!a, 0, 0\ninit { PUT(!u) }", "that a macro completes (`!!`)"),
        ("init { select (u : .. 3) }", "malformed `select`"),
        ("init { select ) (u : 1 .. 3) }", "malformed `select`"),
        ("bit flags[u]; init { skip }", "the length of an array from this variable"),
        (
            "byte n = 1 + 2; bit flags[n]; init { skip }",
            "the length of an array from this variable",
        ),
        ("typedef T { mtype = { a } } init { skip }", "`mtype` inside braces"),
        ("init { again: u++; again }", "is a label, not a variable"),
        ("init { q?_pid, u, v }", "write `eval(_pid)`"),
        ("init { q?[u, _last, v] }", "write `eval(_last)`"),
        ("init { _p }", "state number (`_p`)"),
        ("active proctype P() { P[0]:_priority }", "a remote reference to `_priority`"),
        ("init { for (u in row[1]) { skip } }", "takes a whole array or a channel"),
        ("proctype P() { skip } init { u = run P() priority 2 + 1 }", "`run` must be"),
        ("#ifdef linux\n#endif\ninit { skip }", "built into the C compiler (`linux`)"),
        ("#if __GNUC__ > 3\n#endif\ninit { skip }", "built into the C compiler (`__GNUC__`)"),
        ("init { u = __COUNTER__ }", "built into the C compiler"),
        ("#import \"m.pml\"", "only gcc has (`import`)"),
        ("init { u++ # 3\n}", "a directive inside a line"),
        ("%:define N 1", "the digraph"),
    ] {
        let output = run("check", &format!("{GLOBALS}{text}"), &[]);
        assert!(output.status == 2 && output.stderr.contains(message), "{text}: {output:?}");
    }
    leads_to("#define NOT !u", "q! NOT, 0, 0; q?v, _, _; !NOT || v", "v == 1");
}

#[test]
fn a_wrong_token_is_blamed_wherever_it_stands() {
    let body = "if :: atomic { u < 2 ; do :: d_step { u = ( v -> row [ u + 1 ] : 2 ) } \
        :: else -> { q ! 1 ( 2 , 3 ) } unless { q ? [ 1 , u , _ ] } od } \
        :: here : for ( u : 1 .. len ( q ) ) { if :: q ? u ( v , eval ( 1 ) ) ; byte w [ 2 ] = 1 fi } \
        :: select ( v : 1 .. 2 ) ; printf ( \"%d\" , - u ) ; run P ( 1 ) ; assert ( P @ there ) fi";
    let tokens: Vec<_> = body.split_whitespace().collect();
    let start = format!("{GLOBALS}proctype P(byte n) {{ there: skip }}\ninit {{\n");
    assert_ne!(run("explore", &format!("{start}{body} }}"), &[]).status, 2);
    for at in 0..=tokens.len() {
        let (before, after) = (tokens[..at].join(" "), tokens[at..].join(" "));
        let output = run("check", &format!("{start}{before} provided {after} }}"), &[]);
        let place = format!("m.pml:4:{}\n", before.len() + 2);
        assert!(output.stderr.contains(&place), "{before} provided: {}", output.stderr);
    }
}

#[test]
fn the_first_of_several_faults_is_blamed() {
    for (model, place) in [
        ("init { skip\n:: skip\nfi }", "m.pml:2:1"),
        ("init { skip skip skip;\n` }", "m.pml:1:"),
        ("init { if :: (1 +\n; skip fi }", "m.pml:2:1"),
    ] {
        let output = run("check", model, &[]);
        assert!(output.stderr.contains(&format!("--> {place}")), "{output:?}");
    }
}

#[test]
fn a_misspelt_keyword_is_pointed_out() {
    for (model, note) in [
        ("init { atmoic { skip } }", "`atmoic` at m.pml:1:8 meant to be `atomic`"),
        ("init { if :: skip\nfii\n}", "`fii` at m.pml:2:1 meant to be `fi`"),
        ("activ proctype P() { skip }", "meant to be `active`"),
    ] {
        let output = run("check", model, &[]);
        assert!(output.stderr.contains(note), "{output:?}");
    }
}

#[test]
fn a_fault_in_a_macro_or_an_inline_is_blamed_where_it_is_written() {
    for (text, place) in [
        ("#define STEP atomic { \\\n u = = 1 }\ninit { STEP }", "m.pml:3:6"),
        ("#define STEP u++\ninit { v = 1 STEP }", "m.pml:3:14"),
        ("inline put(a) { u = a }\ninit { put(1 + * 2) }", "m.pml:3:16"),
        ("inline put(a) { u = = a }\ninit { put(1) }", "m.pml:2:21"),
    ] {
        let output =
            Folder::new().with("m.pml", format!("{GLOBALS}{text}")).lariat(&["check", "m.pml"]);
        assert!(output.stderr.contains(&format!("--> {place}")), "{output:?}");
    }
}

#[test]
fn a_fault_deep_in_a_receive_is_found() {
    let text = format!("{GLOBALS}init {{ q?{}u, ={} }}", "(".repeat(190), ")".repeat(190));
    assert!(run("check", &text, &[]).stderr.contains("found `=`"));
}
