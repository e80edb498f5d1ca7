//! Bad input gets a quick refusal or an answer, under caps on memory and processor time.

#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod names;

use std::process::{Command, Stdio};

use common::{Folder, Output, run};

/// One GiB of address space, and enough seconds that only a hang uses them up.
const CAPS: &str = "ulimit -v 1048576; ulimit -t 120";

const COUNTER: &str = "byte n; active proctype P() { do :: n++ od }\nltl low { [] (n < 200) }\n";

/// The command under the caps, after the shell commands of `setup`.
fn capped(folder: &Folder, setup: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &format!("{CAPS}; {setup} exec \"$0\" \"$@\""),
        env!("CARGO_BIN_EXE_lariat"),
    ]);
    command.args(arguments).current_dir(folder.path("")).env("NO_COLOR", "1");
    command
}

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    assert!(output.stderr.len() < 2000, "a message of {} bytes", output.stderr.len());
    assert!(output.status == 2 && output.stderr.contains(cause), "{output:?}");
}

/// Runs the command that reads a file with this name's extension.
fn read(name: &str, content: &str) -> Output {
    let command: &[&str] = match name.rsplit_once('.').unwrap().1 {
        "ltl" => &["translate", "-F"],
        "never" | "automaton" => &["translate", "--from"],
        "json" => &["replay"],
        "toml" => &["test"],
        _ => &["check"],
    };
    run(&mut capped(&Folder::new().with(name, content), "", &[command, &[name]].concat()))
}

#[test]
fn half_a_million_nested_parentheses() {
    let nested = |core: &str| format!("{}{core}{}", "(".repeat(500_000), ")".repeat(500_000));
    let hoa = format!(
        "HOA: v1 Start: 0 AP: 0 Acceptance: 0 t --BODY-- State: 0 [{}] 0 --END--",
        nested("t")
    );
    for (name, content) in [
        ("formula.ltl", nested("a")),
        ("claim.never", format!("never {{ {} }}", nested("a"))),
        ("labels.automaton", hoa.clone()),
        ("labels.hoa", hoa),
        ("expression.pml", format!("init {{ {} }}", nested("1"))),
        ("condition.pml", format!("#if {}\n#endif\ninit {{ skip }}", nested("1"))),
        ("block.pml", format!("bool a; init {{ skip }} ltl p {{ {} }}", nested("a"))),
        ("formula.toml", format!("[[property]]\nname = 'p'\nltl = '{}'", nested("a"))),
        (
            "trace.toml",
            format!("[[property]]\nname = 'p'\nltl = 'a'\naccepts = ['cycle{{{}}}']", nested("a")),
        ),
    ] {
        assert_refused(&read(name, &content), "nest");
    }
    assert_refused(&read("run.json", &"[".repeat(500_000)), "not a saved run");
}

#[test]
fn an_error_under_sixty_open_phrases() {
    for prefix in ["!", "~", "- ", "G ", "(", "!(", "f(", "a || b && (", "a + b * c[", "a + b ? "] {
        let text = prefix.repeat(60);
        assert_refused(&read("m.pml", &format!("#if {text}\n#endif")), "m.pml:1:");
        assert_refused(&read("f.ltl", &text), "f.ltl:1:");
        assert_refused(&read("m.pml", &format!("init {{ {text} }}")), "m.pml:1:");
    }
}

#[test]
fn macros_that_double_sixty_times() {
    let macros: String =
        (1..=60).map(|at| format!("#define M{at} M{0} + M{0}\n", at - 1)).collect();
    assert_refused(&read("m.pml", &format!("#define M0 1\n{macros}int x = M60;")), "tokens");
    let calls =
        format!("#define TWICE(x) x + x\nint x = {}1{};", "TWICE(".repeat(60), ")".repeat(60));
    assert_refused(&read("m.pml", &calls), "tokens");
}

#[test]
fn a_file_that_includes_itself() {
    assert_refused(
        &read("m.pml", "#include \"m.pml\"\n#include \"m.pml\"\ninit { skip }"),
        "include",
    );
}

#[test]
fn a_recursive_inline() {
    let model = "inline ping() { pong() }\ninline pong() { ping(); ping() }\ninit { ping() }";
    assert_refused(&read("m.pml", model), "itself");
}

#[test]
fn an_array_of_two_billion() {
    assert_refused(&read("m.pml", "int huge[2000000000]; init { huge[1] = 1 }"), "m.pml:1:");
    assert_refused(&read("m.aut", "des (0, 2000000000, 2000000000)\n"), "m.aut:");
    assert_refused(&read("m.hoa", "HOA: v1 States: 2000000000"), "m.hoa:1:");
}

#[test]
fn a_model_with_no_end() {
    let model = "int a, b, pad[200]; active proctype P() { do :: a++; pad[a % 200] = a :: b++ od }";
    let folder = Folder::new().with("m.pml", model);
    for limit in ["--max-states=5k", "--max-memory=8M", "--timeout=0.3s"] {
        for command in ["check", "explore"] {
            let output = run(&mut capped(&folder, "", &[command, "m.pml", "--no-reduce", limit]));
            assert_eq!(output.status, 4, "{command} {limit}: {output:?}");
        }
    }
    let near = run(&mut capped(&folder, "", &["check", "m.pml", "--ltl", "G(a < 5)"]));
    assert_eq!(near.status, 1, "{near:?}");
}

#[test]
fn a_line_of_ten_megabytes_gets_a_short_message() {
    for line in ["w".repeat(10_000_000) + " $ $", ("w".repeat(99) + " ").repeat(100_000)] {
        for name in
            ["f.ltl", "c.never", "m.pml", "m.hoa", "m.aut", "m.dot", "run.json", "suite.toml"]
        {
            assert_refused(&read(name, &line), name);
        }
    }
}

#[test]
fn a_closed_pipe() {
    let folder = Folder::new().with("m.pml", COUNTER);
    let commands: [(&[&str], i32); 4] = [
        (&["translate", "G(a -> X[9] b)"], 0),
        (&["check", "m.pml", "--full"], 1),
        (&["explore", "m.pml", "--format", "dot"], 0),
        (&["check", "missing.pml"], 2),
    ];
    for (arguments, status) in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = capped(&folder, "", arguments);
        command.stderr(writer.try_clone().unwrap()).stdout(writer).stdin(Stdio::null());
        assert_eq!(command.status().unwrap().code(), Some(status), "{arguments:?}");
    }
}

#[test]
fn a_full_disk() {
    let commands: [&[&str]; 5] = [
        &["translate", "G(a -> X[9] b)", "--format", "never", "-o"],
        &["explore", "m.pml", "--format", "dot", "-o"],
        &["check", "m.pml", "--html"],
        &["check", "m.pml", "--junit"],
        &["check", "m.pml", "--sarif"],
    ];
    for arguments in commands {
        let folder = Folder::new().with("m.pml", COUNTER).with("out/old.xml", "old");
        // A cap on the size of files makes a write fail halfway, as a full disk does.
        let mut command = capped(&folder, "trap '' XFSZ; ulimit -f 1;", arguments);
        assert_refused(&run(command.arg("out/old.xml")), "cannot write out/old.xml");
        assert_eq!(
            (&*folder.read("out/old.xml"), folder.path("out").read_dir().unwrap().count()),
            ("old", 1)
        );

        let mut command = capped(&folder, "exec > /dev/full;", &arguments[..arguments.len() - 1]);
        assert_refused(&run(&mut command), "cannot write to standard output");
    }
}
