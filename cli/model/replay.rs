//! `lariat replay`

use std::path::{Path, PathBuf};

use lariat::models::{Jit, Loader, SavedRun};
use lariat::properties::{LoadedSuite, Report, Status, Suite};
use lariat::{Diagnostic, Error, Source};
use serde_json::json;

use super::flags;
use crate::render::{html, text};
use crate::{Result, files, options, output};

/// Walk a saved run on its model. The exit status is 1 if the model no longer has that run
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lariat check model.pml --save runs
  lariat replay runs/deadlock.json --full
  lariat replay runs/scenario.json --quiet
  lariat replay runs/served.json mended.pml
  lariat replay runs/served.json -o served.svg")]
pub(crate) struct Arguments {
    /// A file written by `check --save` or `scenarios --save`
    run: PathBuf,

    /// A model, or a suite that has it, in place of the one that the run was found on
    #[arg(value_name = "MODEL")]
    target: Option<PathBuf>,

    /// What to write [default: as the name of the file says; else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Show every step
    #[arg(long)]
    full: bool,

    /// Show only what the model prints
    #[arg(short, long, conflicts_with_all = ["format", "full"])]
    quiet: bool,

    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// A timing diagram and a sequence chart
    Svg,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let saved = SavedRun::parse(&*Source::read(&arguments.run)?)?;
    files::note_input(&arguments.run);
    let loader = Loader::new().jit(Jit::Off).limits(options::limits(None));
    let target = arguments.target.as_deref();
    let suite = target.and_then(flags::suite_file);
    let suite = suite.map(|file| load_from_suite(&file, saved.model(), &loader)).transpose()?;
    let model = match &suite {
        Some(suite) => &suite.models()[0],
        None => &saved.load_model(target, &loader)?,
    };
    flags::note_inputs(model);
    let has_changed = saved.has_changed(model)?;
    if has_changed {
        output::print_diagnostic(&Diagnostic::warning(
            "changed-model",
            "the model has changed since this run was saved",
        ));
    }
    let retrace = saved.retrace(model)?;
    let (run, lost) = (retrace.run(), retrace.lost_step());
    let verdict = match &lost {
        None => format!("this is a run of the model, saved by the check {}", saved.check()),
        Some((at, step)) => match (step.process(), step.executed()) {
            (Some(process), Some(text)) => {
                format!("the model no longer has step {at}: `{text}` in `{process}`")
            }
            _ => format!("the model no longer has step {at} of this run"),
        },
    };
    let file = arguments.output.as_deref();
    let status = if lost.is_none() { Status::Passed } else { Status::Failed };
    if arguments.quiet {
        lost.iter().for_each(|_| output::remark(&text::plain(&verdict)));
        return output::deliver(file, retrace.output()).map(|()| status);
    }
    match options::format(arguments.format, file)? {
        Format::Text => {
            let mut out = match file {
                Some(_) => text::filed(run, arguments.full),
                None => text::shown(run.styled(), arguments.full),
            };
            out.extend([&text::plain(&verdict), "\n"]);
            match file {
                Some(_) => output::deliver(file, &out)?,
                None => output::print(&out)?,
            }
        }
        Format::Json => {
            let (check, model) = (saved.check(), saved.model());
            let report = json!({"schema": Report::SCHEMA, "name": check, "model": model,
                "changed": has_changed, "complete": lost.is_none(), "run": run});
            output::deliver(file, &output::json(&report)?)?;
        }
        Format::Svg => {
            output::deliver(file, &html::charts(run))?;
            lost.iter().for_each(|_| output::remark(&text::plain(&verdict)));
        }
    }
    Ok(status)
}

/// Loads the model called `name`, or the suite's only one.
fn load_from_suite(file: &Path, name: &str, loader: &Loader) -> Result<LoadedSuite> {
    files::note_input(file);
    let suite = Suite::read(file)?;
    let named = suite.models().iter().find(|model| model.name() == name);
    let entry = named.or(suite.models().first().filter(|_| suite.models().len() == 1));
    let missing = || Error::new(format!("{} has no model called `{name}`", file.display()));
    suite.load_only([entry.ok_or_else(missing)?.name()], loader)
}
