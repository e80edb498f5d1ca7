//! `lariat print`

use lariat::ltl::Target;
use lariat::properties::Status;

use super::input::Formulas;
use crate::choices::{self, one_of};
use crate::{Result, output};

/// Write formulas for another tool, one to a line
#[derive(clap::Args)]
#[command(group = Formulas::group(), after_help = "\
What the tool lacks is rewritten where that can be done exactly, and refused otherwise.

Examples:
  lariat print --for spin 'G(req -> busy W ack)'
  lariat print --for spot --syntax smv -F requirements.ltl")]
pub(crate) struct Arguments {
    #[command(flatten)]
    formulas: Formulas,

    /// The tool
    #[arg(long = "for", visible_alias = "to", value_name = "TOOL", value_parser = one_of(choices::TARGET))]
    target: Target,
}

pub(super) fn run(Arguments { formulas, target }: &Arguments) -> Result<Status> {
    let lines = formulas.read()?.into_iter().map(|formula| Ok(formula.exported(*target)? + "\n"));
    output::deliver(None, &lines.collect::<Result<String>>()?)?;
    Ok(Status::Passed)
}
