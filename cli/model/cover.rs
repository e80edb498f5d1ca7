//! `lariat cover`

use std::path::PathBuf;

use lariat::properties::{Report, Status, Suite};

use super::flags::{ModelFlags, SearchFlags, with};
use super::progress::ProgressLine;
use super::selection::CheckFlags;
use crate::reports::ReportFlags;
use crate::{Result, files, options};

/// Find the lines of a Promela model that no check protects, by making one slip at a time
#[derive(clap::Args)]
#[command(after_help = "\
The checks must pass on the model as it is; if they do not, the exit status is that of `check`.
Otherwise it is 0, or 1 if --min-score is missed, or 4 if a limit leaves that open.

Examples:
  lariat cover model.pml
  lariat cover --model small --html cover.html
  lariat cover --min-score 80% --sarif cover.sarif")]
pub(crate) struct Arguments {
    /// A model, a suite, or a folder that has a lariat.toml
    #[arg(default_value = Suite::DEFAULT_FILE, value_name = "MODEL or SUITE")]
    target: PathBuf,

    #[command(flatten)]
    checks: CheckFlags,

    /// Fail unless this share of the mutants is caught, as in 80% or 0.8
    #[arg(long, value_name = "SHARE", value_parser = options::share)]
    min_score: Option<f64>,

    /// Try only the Kth of N parts of the mutants, for `lariat merge` to join
    #[arg(long, value_name = "K/N", value_parser = options::shard)]
    shard: Option<(usize, usize)>,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    search: SearchFlags,

    #[command(flatten)]
    report: ReportFlags,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let Arguments { target, checks, min_score, shard, model, search, report: reports } = arguments;
    let suite = checks.suite(model, std::slice::from_ref(target))?;
    let given = search.start(&suite);
    reports.claim_files(*shard)?;
    let models = model.load(&suite, &checks.loader(model, search, &given.limits))?;
    reports.files().try_for_each(files::refuse_if_input)?;
    let report = {
        let line = ProgressLine::new();
        let checker = checks.apply(search.checker(&models, &given)).on_progress(line.updater());
        with(checker, *shard, |it, (index, count)| it.shard(index, count)).cover()?
    };
    reports.deliver(&with(report, *min_score, Report::with_min_score), &given.limits)
}
