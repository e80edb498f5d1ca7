//! `lariat scenarios`

use std::path::PathBuf;

use lariat::properties::{Exercised, Report, Scenarios, Status};
use serde_json::json;

use super::flags::{ModelFlags, SearchFlags};
use super::progress::ProgressLine;
use super::save;
use crate::options::ReportFormat;
use crate::render::text::{counted, plain, shown};
use crate::{Result, output};

/// Find a few runs that between them execute every reachable statement
#[derive(clap::Args)]
#[command(after_help = "\
Each run goes on to a proper end, where there is one.

Examples:
  lariat scenarios model.pml --save runs
  lariat replay runs/scenario.json --quiet")]
pub(crate) struct Arguments {
    /// A model, or a suite that has it
    #[arg(value_name = "MODEL")]
    target: PathBuf,

    /// Write each run to a file here, for `lariat replay`
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// What to write to standard output
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    /// Show the steps of each run
    #[arg(long)]
    full: bool,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    search: SearchFlags,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let Arguments { target, save: folder, format, full, model, search } = arguments;
    let suite = model.suite(target)?;
    let given = search.start(&suite);
    let models = model.load_one(&suite, &model.loader([], &given.limits).jit(search.jit))?;
    let scenarios = {
        let line = ProgressLine::new();
        search.checker(&models, &given).on_progress(line.updater()).scenarios()?
    };
    if let Some(folder) = folder {
        output::create_folder(folder)?;
        save::series(
            folder,
            "scenario",
            "scenario",
            &models.models()[0],
            scenarios.runs().iter(),
            save::Length::All,
        )?;
    }
    match format {
        ReportFormat::Text => output::print(&text(&scenarios, *full))?,
        ReportFormat::Json => output::print_json(&json!({
            "schema": Report::SCHEMA,
            "runs": scenarios.runs(),
            "statements": scenarios.statements(),
            "complete": scenarios.doubt().is_none(),
        }))?,
    }
    Ok(if scenarios.doubt().is_none() { Status::Passed } else { Status::Unknown })
}

fn text(scenarios: &Scenarios, is_full: bool) -> String {
    let mut lines = Vec::new();
    for (number, run) in (1..).zip(scenarios.runs()) {
        lines.push(match is_full {
            true => format!("scenario {number}\n{}", shown(run.styled(), true)),
            false => format!("scenario {number}: {}", plain(run.summary())),
        });
    }
    let all = scenarios.statements();
    let missed: Vec<_> = all.iter().filter(|it| it.exercised() != Exercised::Yes).collect();
    if !missed.is_empty() {
        lines.push(
            if scenarios.doubt().is_none() { "\nnever reached" } else { "\nnot executed" }
                .to_owned(),
        );
        lines.extend(missed.iter().map(|it| format!("  {}", plain(&it.to_string()))));
    }
    let (runs, statements) = (
        counted(scenarios.runs().len() as u64, "scenario"),
        counted(all.len() as u64, "statement"),
    );
    lines.push(format!("\n{runs}, for {} of {statements}", all.len() - missed.len()));
    lines
        .extend(scenarios.doubt().map(|why| format!("some states were not explored, since {why}")));
    lines.join("\n").trim_start().to_owned() + "\n"
}
