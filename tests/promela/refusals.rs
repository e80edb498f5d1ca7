//! Bad models, and those past a limit, get a short message with their place.

use std::fmt::Write;

use crate::{Folder, holds, run};

#[track_caller]
fn refused(model: &str, message: &str) {
    let output = run("check", model, &[]);
    let is_clear = output.stderr.contains(message)
        && output.stderr.contains("m.pml")
        && output.stderr.len() < 2000;
    assert!(output.status == 2 && is_clear, "{message}: {:.2000}", output.stderr);
}

/// `first`, then sixty definitions in which `NEW` uses `OLD`.
fn doubling(first: &str, next: &str) -> String {
    (1..=60).fold(first.to_owned(), |mut text, level| {
        let definition =
            next.replace("NEW", &format!("d{level}")).replace("OLD", &format!("d{}", level - 1));
        write!(text, "\n{definition}").unwrap();
        text
    })
}

#[test]
fn mistakes_are_named() {
    for (model, message) in [
        ("", "starts no process"),
        ("proctype p() { skip }", "starts no process"),
        ("byte count; init { cuont++ }", "did you mean `count`?"),
        ("init { { byte v }; v++ }", "in a block that has ended"),
        ("byte v; init { byte v }", "`v` is declared twice"),
        ("init { goto out }", "there is no label `out`"),
        ("init { a: goto a }", "these jumps form a loop"),
        ("init { break }", "not inside a loop"),
        ("init { d_step { skip; goto a }; a: skip }", "into or out of a `d_step`"),
        ("init { if :: else :: else fi }", "already has an `else`"),
        ("init { atomic { a: skip } }", "cannot stand first"),
        ("init { if :: skip od }", "expected `fi`"),
        ("byte b; init { b!1 }", "this is not a channel"),
        ("chan c = [1] of { bit }; init { !empty(c) }", "write `nempty`"),
        ("proctype p() { skip } init { run p(1) }", "takes 0 arguments, not 1"),
        ("proctype p() { skip } init { run p() && 1 }", "`run` must be"),
        ("init { skip } ltl f { [] init@gone }", "has no label `gone`"),
        ("byte b; init { skip } never { b = 1 }", "can only read the state"),
        ("byte a[2], b = a[2]; init { skip }", "the model cannot start"),
        ("init { c_code { exit(0); } }", "embedded C"),
        ("bit b; init { skip } trace { b = 1 }", "can only send, receive"),
        ("chan c = [1] of { bit }; init { skip } trace { c!1 } notrace { c!0 }", "only one"),
        ("init { skip } ltl f { [] (pc_value(0) != 2) }", "Spin's state numbers"),
        ("chan STDIN; init { skip }", "standard input"),
        ("#if 1\ninit { skip }", "has no `#endif`"),
    ] {
        refused(model, message);
    }
}

#[test]
fn an_error_points_into_the_file_that_holds_it() {
    let folder = Folder::new()
        .with("m.pml", "#include \"p.h\"\n")
        .with("p.h", "#define BUMP(v) v++\n\ninit { BUMP(missing) }\n");
    let output = folder.lariat(&["check", "m.pml"]);
    assert!(output.stderr.contains("p.h:3:13"), "{output:?}");
}

#[test]
fn text_that_doubles_sixty_times_is_refused() {
    let limit = "past the limit of 4000000 tokens";
    refused(&(doubling("#define d0 skip;", "#define NEW OLD OLD") + "\ninit { d60 }"), limit);
    refused(
        &(doubling("inline d0() { skip }", "inline NEW() { OLD(); OLD() }") + "init { d60() }"),
        limit,
    );
    refused(
        &doubling("typedef d0 { bit b }", "typedef NEW { OLD half[2] }"),
        "past the limit of 1048576 bytes",
    );
}

#[test]
fn a_file_that_includes_itself_is_refused() {
    refused("#include \"m.pml\"\n", "does a file include itself?");
}

#[test]
fn a_recursive_inline_is_refused() {
    refused("inline f() { g() } inline g() { f() } init { f() }", "calls itself");
}

#[test]
fn what_no_state_can_hold_is_refused() {
    refused("byte a[2000000000]; init { skip }", "the limit of 1048576");
    refused("int a[1000000]; init { skip }", "past the limit of 1048576 bytes");
    refused(
        "active [200] proctype p() { byte a[9000]; a[_pid] }",
        "past the limit of 1048576 bytes",
    );
    refused("chan c[256] = [1] of { bit }; init { skip }", "the limit of 255 channels");
    refused("active [256] proctype p() { skip }", "the limit of 255");
}

#[test]
fn nesting_is_answered_up_to_its_limit_and_refused_past_it() {
    let nested = |open: &str, close: &str, depth| {
        format!("byte v[2]; init {{ {}!v[0]{} }}", open.repeat(depth), close.repeat(depth))
    };
    for (open, close) in
        [("(1 + ", ")"), ("!v[", "]"), ("if :: ", " fi"), ("{ ", " } unless { false }")]
    {
        holds("assert", &nested(open, close, 190));
        refused(&nested(open, close, 201), "deeper than the limit");
    }
    refused(&nested("(", ")", 500_000), "deeper than the limit of 200");
    refused(&nested("- ", "", 20_000), "deeper than the limit of 400");
    holds("assert", &nested("!v[1] && ", "", 2000));
}

#[test]
fn a_line_of_ten_megabytes_gets_a_short_message() {
    refused(&format!("init {{ {} }}", "v".repeat(10_000_000)), "is not declared");
}
