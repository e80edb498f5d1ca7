//! `lariat merge`: one report from the reports of shards.

use std::path::PathBuf;

use lariat::properties::{Report, Status};
use lariat::{Error, Source};

use crate::reports::ReportFlags;
use crate::{Result, files, options};

/// Join the JSON reports of shards into one report and one exit status
#[derive(clap::Args)]
#[command(after_help = "\
It is an error if a shard is missing, given twice, or from other models or settings.
Reports of whole runs can be joined too.

Examples:
  parallel 'lariat check --shard {}/4 --format json > shard-{}.json' ::: 1 2 3 4
  lariat merge shard-*.json --junit junit.xml
  lariat merge saved.json --html report.html")]
pub(crate) struct Arguments {
    /// Reports written by `--format json`
    #[arg(required = true, value_name = "REPORT")]
    files: Vec<PathBuf>,

    /// For the reports of `cover`: fail unless this share of the mutants is caught
    #[arg(long, value_name = "SHARE", value_parser = options::share)]
    min_score: Option<f64>,

    #[command(flatten)]
    report: ReportFlags,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    arguments.files.iter().for_each(|path| files::note_input(path));
    let sources = arguments.files.iter().map(Source::read).collect::<Result<Vec<_>>>()?;
    let whole = match (Report::merge(&sources)?, arguments.min_score) {
        (whole, None) => whole,
        (whole, Some(least)) if whole.mutant_summary().is_some() || !whole.passed() => {
            whole.with_min_score(least)
        }
        _ => return Err(Error::new("these reports have no mutants, so they have no score")),
    };
    arguments.report.claim_files(None)?;
    arguments.report.deliver(&whole, &options::limits(None))
}
