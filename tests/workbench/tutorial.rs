//! Follows docs/tutorial.md in an empty folder.
//!
//! A `console` block is run, and must print what it shows, where a line of `...` stands for any
//! lines. A `toml` block whose fence also says `write`, `prepend` or `append` edits lariat.toml,
//! and one that says `replace` takes the place of the line with its key.

use std::path::Path;
use std::process::Command;

use crate::common::{Folder, run};

fn is_shown_by(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=printed.len()).any(|skipped| is_shown_by(rest, &printed[skipped..]))
        }
        Some((line, rest)) => {
            printed.first().is_some_and(|it| it.trim_end() == *line)
                && is_shown_by(rest, &printed[1..])
        }
    }
}

fn follow_session(folder: &Folder, block: &str) {
    let binaries = Path::new(env!("CARGO_BIN_EXE_lariat")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    for turn in format!("\n{block}").split("\n$ ").skip(1) {
        let lines: Vec<_> = turn.lines().collect();
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {}", lines[0])]).current_dir(folder.path(""));
        shell.env("PATH", &path).env("LARIAT", env!("CARGO_MANIFEST_DIR")).env("NO_COLOR", "1");
        shell.env_remove("COLUMNS");
        let printed = run(&mut shell).stdout;
        let is_as_shown = is_shown_by(&lines[1..], &printed.lines().collect::<Vec<_>>());
        assert!(is_as_shown, "$ {}\n{printed}", lines[0]);
    }
}

#[test]
fn the_commands_print_what_the_tutorial_shows() {
    let tutorial = include_str!("../../docs/tutorial.md");
    let (mut folder, mut sessions) = (Folder::new(), 0);
    for block in tutorial.split("```").skip(1).step_by(2) {
        let (fence, text) = block.split_once('\n').unwrap();
        let suite = match fence {
            "toml write" => text.to_owned(),
            "toml prepend" => text.to_owned() + &folder.read("lariat.toml"),
            "toml append" => folder.read("lariat.toml") + "\n" + text,
            "toml replace" => {
                let (suite, key) = (folder.read("lariat.toml"), text.split('=').next().unwrap());
                let line = |line| if str::starts_with(line, key) { text } else { line };
                suite.split_inclusive('\n').map(line).collect()
            }
            "console" => {
                follow_session(&folder, text);
                sessions += 1;
                continue;
            }
            other => panic!("a block of `{other}` would not be tested"),
        };
        folder = folder.with("lariat.toml", suite);
    }
    assert!(sessions > 5);
}
