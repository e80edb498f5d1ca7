//! Writing to the terminal and to files.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use lariat::ltl::Formula;
use lariat::properties::{Analyser, Finding};
use lariat::{Diagnostic, Error};
use serde::Serialize;

use super::{Result, files, supervisor};

/// Writes to standard output, without colour where it is no terminal. A reader that has gone
/// away, as `head` does, is no error.
pub(super) fn print(text: &str) -> Result<()> {
    to_stdout(anstream::stdout(), text)
}

/// The same for a part of the answer, after which the work goes on within its limits. If it cannot be
/// written, nor can the rest, which then says so.
pub(super) fn print_early(text: &str) {
    let mut stdout = anstream::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    deliver(None, &json(value)?)
}

pub(super) fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value).map_err(|cause| Error::new(cause.to_string()))? + "\n")
}

pub(super) fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path)
        .map_err(|cause| Error::new(format!("cannot create {}: {cause}", path.display())))
}

/// Writes `text` byte for byte: to `file`, or with none to standard output.
pub(super) fn deliver(file: Option<&Path>, text: &str) -> Result<()> {
    match file {
        Some(path) if path != Path::new("-") => write_file(path, text),
        _ => to_stdout(io::stdout(), text),
    }
}

/// Writes a file whole or not at all, and never over an input.
pub(super) fn write_file(path: &Path, text: &str) -> Result<()> {
    files::refuse_if_input(path)?;
    supervisor::stop_supervising();
    replace(path, text)
        .map_err(|cause| Error::new(format!("cannot write {}: {cause}", path.display())))
}

/// Shows a diagnostic on standard error.
pub(super) fn print_diagnostic(diagnostic: &Diagnostic) {
    remark(&Finding::from(diagnostic.clone()).styled().to_string());
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub(super) fn remark(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Names the words in `formulas` that `analyser` only guesses to be constants.
pub(super) fn remark_on_constants(analyser: &Analyser, formulas: &[&Formula]) {
    for names in analyser.assumed_distinct(formulas) {
        let names = Vec::from_iter(names).join("`, `");
        remark(&format!("note: `{names}` are taken to be different constants"));
    }
}

fn to_stdout(mut stdout: impl Write, text: &str) -> Result<()> {
    supervisor::stop_supervising();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must be written to, not replaced.
        return std::fs::write(path, text);
    }
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let mut draft = tempfile::Builder::new()
        .prefix(".lariat")
        .make_in(path.parent().unwrap_or(&path), |name| std::fs::File::create_new(name))?;
    draft.write_all(text.as_bytes())?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
