//! The flags of the commands that reason about formulas given as arguments.

use std::time::Duration;

use lariat::ltl::{Dialect, Formula};
use lariat::properties::{Analyser, quantity};

use crate::choices::{self, one_of};
use crate::options::{self, ReportFormat};
use crate::output;

#[derive(clap::Args)]
pub(super) struct FormulaFlags {
    /// The dialect that formulas are written in
    #[arg(long, value_parser = one_of(choices::DIALECT), default_value = "default")]
    pub syntax: Dialect,

    #[command(flatten)]
    pub answer: AnswerFlags,
}

#[derive(clap::Args)]
pub(super) struct AnswerFlags {
    /// Give up after this long, as in 30, 0.5s or 10m [default: after a fixed amount of work]
    #[arg(long, value_name = "TIME", value_parser = quantity::duration)]
    timeout: Option<Duration>,

    /// How to write the answer
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
}

impl AnswerFlags {
    /// Starts the clock, and tells the user what the analyser assumes about `formulas`.
    pub(super) fn analyser(&self, formulas: &[&Formula]) -> Analyser {
        let analyser = Analyser::new().limits(options::limits(self.timeout));
        output::remark_on_constants(&analyser, formulas);
        analyser
    }
}

impl FormulaFlags {
    /// The same, and it names the guessed truth values, and the terms whose values in a trace are
    /// only chosen.
    pub(super) fn analyser(&self, formulas: &[&Formula]) -> Analyser {
        let analyser = self.answer.analyser(formulas);
        let truths = Vec::from_iter(analyser.assumed_boolean(formulas)).join("`, `");
        if !truths.is_empty() {
            output::remark(&format!(
                "note: this takes `{truths}` to be true or false; for a number, write `!= 0`"
            ));
        }
        let terms = Vec::from_iter(analyser.opaque(formulas)).join("`, `");
        if !terms.is_empty() {
            output::remark(&format!(
                "note: this is not linear, and may be given a value that it cannot have: `{terms}`"
            ));
        }
        analyser
    }
}
