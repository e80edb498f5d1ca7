//! `lariat conform`

use std::path::PathBuf;

use lariat::models::Loader;
use lariat::properties::{Conforming, EmptyCell, Status};

use super::flags::{self, ModelFlags, SearchFlags, with};
use super::progress::ProgressLine;
use crate::choices::{self, one_of};
use crate::reports::ReportFlags;
use crate::{Result, files};

/// Ask whether a log is a run of a model. The exit status is 1 at the first row that no run fits
#[derive(clap::Args)]
#[command(after_help = "\
The log's columns name variables of the model, or atoms of its suite. The first row is the initial
state, and steps that change none of the columns may come between rows.

Examples:
  lariat conform model.pml run.csv
  lariat conform lariat.toml run.jsonl --model small --empty same")]
pub(crate) struct Arguments {
    /// A model, or a suite that has it
    #[arg(value_name = "MODEL")]
    target: PathBuf,

    /// The files of the log, the oldest first, or `-` for standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    /// Do not compare these columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    ignore: Vec<String>,

    /// What an empty cell says of a variable [default: that it does not exist]
    #[arg(long, value_parser = one_of(choices::EMPTY_CELL), value_name = "MEANING")]
    empty: Option<EmptyCell>,

    /// The log has no row for the initial state
    #[arg(long)]
    after_start: bool,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    search: SearchFlags,

    #[command(flatten)]
    report: ReportFlags,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let Arguments { target, logs, ignore, empty, after_start, model, search, report: reports } =
        arguments;
    let suite = model.suite(target)?;
    let given = search.start(&suite);
    reports.claim_files(None)?;
    let models = model.load_one(&suite, &model.loader([], &given.limits).jit(search.jit))?;
    let log = Loader::new().limits(given.limits.clone()).open_logs(logs)?;
    flags::note_inputs(&log);
    reports.files().try_for_each(files::refuse_if_input)?;
    let how = ignore.iter().fold(Conforming::new(), |it, column| it.ignore(column.trim()));
    let how = with(how, *empty, Conforming::empty).after_start(*after_start);
    let report = {
        let line = ProgressLine::new();
        search.checker(&models, &given).on_progress(line.updater()).conform(&log, &how)?
    };
    reports.deliver(&report, &given.limits)
}
