//! `lariat check --save`

use std::collections::BTreeSet;
use std::path::Path;

use crate::cli::output;
use crate::ltl::text::Result;
use crate::product::saved::{SavedRun, digest_of};
use crate::properties::check::Subject;
use crate::properties::results::Report;
use crate::properties::suite::Suite;

const LONGEST_NAME: usize = 100;

/// Writes each run of `report` to a file named after its check, and its model if there are several.
pub(super) fn runs(
    folder: &Path,
    report: &Report,
    suite: &Suite,
    subjects: &[Subject],
) -> Result<()> {
    output::create_folder(folder)?;
    let mut taken = BTreeSet::new();
    for Subject { entry, source } in subjects {
        let digest = digest_of(&source.files())?;
        for result in
            report.results.iter().filter(|result| result.model.as_ref() == Some(&entry.name))
        {
            let check = result.name.strip_prefix("ltl:").unwrap_or(&result.name);
            let stem = if suite.models.len() > 1 {
                format!("{}-{check}", entry.name)
            } else {
                check.into()
            };
            let witnesses =
                result.witness.iter().chain(&result.more_witnesses).map(|run| ("-witness", run));
            for (kind, run) in result.counterexample.iter().map(|run| ("", run)).chain(witnesses) {
                let origin = suite.origin(entry);
                if let Some(saved) =
                    SavedRun::new(&result.name, &entry.name, origin, digest.clone(), run)
                {
                    let path = folder.join(free_name(&(stem.clone() + kind), &mut taken));
                    output::write_file(&path, &output::json(&saved)?)?;
                    output::remark(&format!("saved {}", path.display()));
                }
            }
        }
    }
    Ok(())
}

/// A name that stays in its folder, and differs from the others in more than letter case.
fn free_name(stem: &str, taken: &mut BTreeSet<String>) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = stem.chars().take(LONGEST_NAME).map(safe).collect();
    let names =
        (1..).map(|n| if n == 1 { format!("{stem}.json") } else { format!("{stem}-{n}.json") });
    names.into_iter().find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
}
