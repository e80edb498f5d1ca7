//! Saving runs in a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lariat::models::{LoadedModel, SavedRun};
use lariat::product::Run;
use lariat::properties::{Report, Suite};
use lariat::{Error, Source};

use crate::{Result, files, output};

/// The most characters of a check's name that go into a file name.
const LONGEST_NAME: usize = 100;
const WITNESS: &str = "-witness";

/// How many runs were asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    /// An earlier counterexample stays when its check passes, to be replayed as a regression test.
    One,
    All,
}

/// Writes each run of `report` to a file named after its check, and its model if there are several.
///
/// `checks` has the model and the name of every check, run or not. A file's name depends on them
/// alone, so that shards can share a folder.
pub(super) fn runs(
    folder: &Path,
    report: &Report,
    suite: &Suite,
    models: &[LoadedModel],
    checks: &[(String, String)],
    series_length: Length,
) -> Result<()> {
    output::create_folder(folder)?;
    let (mut taken, mut stems) = (BTreeSet::new(), BTreeMap::new());
    for key @ (model, check) in BTreeSet::from_iter(checks) {
        let check = check.strip_prefix("ltl:").unwrap_or(check);
        let name = if suite.models().len() > 1 { &format!("{model}-{check}") } else { check };
        stems.insert(key, free_stem(name, &mut taken));
    }
    for model in models {
        for result in report.results().iter().filter(|it| it.model() == Some(model.name())) {
            let stem = &stems[&(model.name().to_owned(), result.name().to_owned())];
            let against = result.counterexamples().chain(result.dropped_prefix());
            series(folder, stem, result.name(), model, against, series_length)?;
            for (number, run) in (1..).zip(result.witnesses()) {
                let name = numbered(&format!("{stem}{WITNESS}"), number);
                write(&folder.join(name + ".json"), result.name(), model, run)?;
            }
        }
    }
    Ok(())
}

/// Writes `STEM.json`, `STEM.2.json` and so on. What is left of a longer series is removed, since it
/// would pass for a part of this one.
pub(super) fn series<'r>(
    folder: &Path,
    stem: &str,
    check: &str,
    model: &LoadedModel,
    runs: impl Iterator<Item = &'r Run>,
    length: Length,
) -> Result<()> {
    let path = |number| {
        folder.join(if number == 1 {
            format!("{stem}.json")
        } else {
            format!("{stem}.{number}.json")
        })
    };
    let mut numbers = 1..;
    runs.zip(&mut numbers).try_for_each(|(run, number)| write(&path(number), check, model, run))?;
    let is_earlier = |path: &PathBuf| {
        let saved = Source::read(path).and_then(|it| SavedRun::parse(&it));
        saved.is_ok_and(|it| (it.check(), it.model()) == (check, model.name()))
    };
    let first_removed = numbers.start.max(if length == Length::All { 1 } else { 2 });
    for path in (first_removed..).map(path).take_while(is_earlier) {
        std::fs::remove_file(&path)
            .map_err(|cause| Error::new(format!("cannot remove {}: {cause}", path.display())))?;
        output::remark(&format!("removed the earlier {}", path.display()));
    }
    Ok(())
}

fn write(path: &Path, check: &str, model: &LoadedModel, run: &Run) -> Result<()> {
    if let Some(saved) = SavedRun::new(check, model, run)? {
        files::claim_output(path)?;
        output::write_file(path, &output::json(&saved)?)?;
        output::remark(&format!("saved {}", path.display()));
    }
    Ok(())
}

/// A file stem for `name` that has no path separator, does not contain `-witness`, and differs from
/// all those `taken` in more than letter case.
fn free_stem(name: &str, taken: &mut BTreeSet<String>) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let mut stem: String = name.chars().take(LONGEST_NAME).map(safe).collect();
    while let Some(at) = stem.to_lowercase().find(WITNESS) {
        stem.replace_range(at..=at, "_");
    }
    (1..).map(|n| numbered(&stem, n)).find(|it| taken.insert(it.to_lowercase())).unwrap_or_default()
}

fn numbered(stem: &str, number: usize) -> String {
    if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") }
}
