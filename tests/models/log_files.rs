//! Logs in several files, compressed, under other names, and through pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use flate2::write::GzEncoder;

use crate::common::{Folder, command};
use crate::{assert_refused, check, results};

fn compressed(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn files_continue_each_other_whatever_their_layout() {
    let folder = Folder::new()
        .with("app.csv.2.gz", [compressed("n,up\n1,"), compressed("1")].concat())
        .with("app.csv.1", "\u{feff}Export\r\n\r\nhost;UP;n\r\nx;1;2\r\nx;0;1,5\r\n")
        .with("app.csv", "")
        .with("other.csv", "m,up\n0,0\n")
        .with("lariat.toml", "[[model]]\npath = ['app.csv.2.gz', 'app.csv.1']");
    for files in [&["app.csv.2.gz", "app.csv.1", "app.csv"][..], &["."]] {
        let result = &results(&check(&folder, files, &["G(up -> X n > prev(n))"]))[0];
        let summary = result["counterexample"]["summary"].as_str().unwrap();
        assert!(
            summary.starts_with("violated at row 3 (line 5 of ") && summary.contains("app.csv.1"),
            "{summary}"
        );
    }
    let refusals = [
        (["app.csv", "app.csv.1"], "name the oldest first"),
        (["app.csv.1", "other.csv"], "other.csv has no column `n`"),
        (["app.csv.1", "gone.csv"], "gone.csv"),
        (["app.csv.1", "app.csv.1"], "given twice"),
        (["app.csv.1", "m.pml"], "m.pml is no log"),
    ];
    refusals
        .iter()
        .for_each(|(files, cause)| assert_refused(&check(&folder, files, &["G n > 0"]), cause));
}

#[test]
fn a_cut_archive_is_an_error() {
    let whole = compressed(&format!("a\n{}", "1\n".repeat(1000)));
    let folder = Folder::new().with("a.csv.gz", &whole[..whole.len() - 6]);
    assert_refused(&check(&folder, &["a.csv.gz", "--at-end", "pass"], &["G a"]), "a.csv.gz");
}

#[test]
fn a_log_or_json_file_is_a_log() {
    let folder = Folder::new()
        .with("a.log", "{\"a\": 0}\n")
        .with("b.LOG", "a\n0\n")
        .with("c.json", "{\"a\": 0}")
        .with("d.json", "[\n{}]");
    for file in ["a.log", "b.LOG", "c.json"] {
        assert_eq!(check(&folder, &[file], &["G a"]).status, 1, "{file}");
    }
    assert_refused(&check(&folder, &["d.json"], &["G a"]), "jq -c");
}

/// The command, with these rows on a standard input that stays open.
fn piped(folder: &Folder, flags: &[&str], rows: &str) -> Child {
    let mut command = command(&folder.path(""));
    command
        .args(["check", "-", "--ltl", "G ok"])
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();
    child
}

#[test]
fn a_violation_on_standard_input_is_reported_before_the_log_ends() {
    let folder = Folder::new();
    let mut child = piped(&folder, &[], "ok\n1\n0\n");
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(1));

    let mut child = piped(&folder, &["--by", "id"], "{\"id\": 7, \"ok\": false}\n");
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(
        lines.next().unwrap(),
        "`formula` is violated for id 7 at row 1 (line 1), whatever follows"
    );
    child.stdin.take().unwrap().write_all(b"{\"id\": \"x\", \"ok\": false}\n").unwrap();
    assert!(lines.next().unwrap().contains("for id x at row 2"));
    assert!(lines.filter(|line| line.contains("violated for 2 keys")).count() == 1);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_log_that_falls_silent_has_not_ended() {
    let folder = Folder::new();
    let mut child = piped(&folder, &["--at-end", "pass", "--timeout", "0.6"], "ok\n1\n");
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(4));
}
