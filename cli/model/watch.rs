//! `lariat check --watch`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::cli::{options, output};
use crate::ltl::text::Result;
use crate::properties::results::Status;

const PAUSE: Duration = Duration::from_millis(150);

/// Runs `check`, which notes the files that it reads, and again whenever one of them changes.
/// Ctrl-C ends it with the outcome of the last run.
pub(super) fn repeat(check: impl Fn(&mut BTreeSet<PathBuf>) -> Result<Status>) -> Result<Status> {
    let mut files = BTreeSet::new();
    let interrupt = options::deadline(None);
    loop {
        let started = SystemTime::now();
        let outcome = check(&mut files);
        if let Err(error) = &outcome {
            output::complain(error.diagnostic());
        }
        output::remark("watching for changes; Ctrl-C stops");
        let stamps = || files.iter().map(|file| file.metadata().and_then(|it| it.modified()).ok());
        let before: Vec<_> = stamps().collect();
        let has_changed_meanwhile =
            before.iter().flatten().any(|at| (started..SystemTime::now()).contains(at));
        loop {
            std::thread::sleep(PAUSE);
            if interrupt.check().is_err() {
                return outcome;
            }
            if has_changed_meanwhile || stamps().ne(before.iter().copied()) {
                break;
            }
        }
        output::remark("");
    }
}
