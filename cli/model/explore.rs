//! `lariat explore`

use std::path::PathBuf;

use serde_json::json;

use super::flags::{self, ModelFlags, SearchFlags};
use super::gauge;
use crate::cli::options::ReportFormat;
use crate::cli::output;
use crate::cli::render::text::counted;
use crate::ltl::text::Result;
use crate::product::search::census;
use crate::properties::results::{SCHEMA, Status};

/// Count a model's states and transitions, ignoring its assertions and deadlocks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lariat explore model.pml --no-reduce
  lariat explore model.pml -D N=5 --max-memory 2G --format json")]
pub(in crate::cli) struct Arguments {
    /// A model, or a suite that has it
    #[arg(value_name = "MODEL")]
    target: PathBuf,

    /// What to write
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    search: SearchFlags,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let suite = arguments.model.suite(&arguments.target)?;
    let source = suite.origin(arguments.model.only(&suite)?)?.open(arguments.search.jit)?;
    let settings = arguments.search.settings().or(suite.settings);
    let model = source.bind(&[], settings.reduction().min(source.strongest_reduction()))?;
    let budget = flags::budget(&settings);
    let census = gauge::during(&budget, || census(&*model, settings.strategy(), &budget))?;
    let note = census.doubt.map(|doubt| format!("there may be more: {doubt}"));
    match arguments.format {
        ReportFormat::Json => output::print_json(&json!({
            "schema": SCHEMA,
            "states": census.states,
            "transitions": census.transitions,
            "complete": note.is_none(),
            "notes": Vec::from_iter(&note),
        }))?,
        ReportFormat::Text => {
            let states = counted(census.states as u64, "state");
            let note = note.as_ref().map(|note| format!("{note}\n")).unwrap_or_default();
            output::print(&format!(
                "{states}, {}\n{note}",
                counted(census.transitions, "transition")
            ))?;
        }
    }
    Ok(if note.is_none() { Status::Passed } else { Status::Unknown })
}
