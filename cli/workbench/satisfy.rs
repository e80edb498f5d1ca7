//! `lariat satisfy`: whether formulas can hold together.

use lariat::automata::Limit;
use lariat::ltl::Formula;
use lariat::properties::{Report, Satisfiability, Status};
use serde_json::json;

use super::flags::AnswerFlags;
use crate::formula::input::Formulas;
use crate::options::ReportFormat;
use crate::{Result, output};

/// Find a run that satisfies formulas, or a smallest set of their conjuncts that conflict
#[derive(clap::Args)]
#[command(group = Formulas::group(), after_help = "\
All the formulas must hold together. The exit status is 0 with a trace, 1 with a conflict, and 4 if
there is neither.

Examples:
  lariat satisfy 'G(req -> F ack) & F req & G !ack'
  lariat satisfy 'x = 0 & G(x <= prev(x) + 2) & F[0..4](x > 7)'
  lariat satisfy --syntax smv -F requirements.ltl")]
pub(crate) struct Arguments {
    #[command(flatten)]
    formulas: Formulas,

    #[command(flatten)]
    flags: AnswerFlags,
}

pub(super) fn run(Arguments { formulas, flags }: &Arguments) -> Result<Status> {
    let formulas = formulas.read()?;
    let formulas: Vec<_> = formulas.iter().collect();
    let analyser = flags.analyser(&formulas);
    let outcome = analyser.decide(&formulas);
    let notes = outcome.as_ref().map(|it| analyser.guesses(&formulas, it)).unwrap_or_default();
    match flags.format {
        ReportFormat::Text => {
            output::print(&text(&outcome))?;
            notes.iter().for_each(|note| output::remark(&format!("note: {note}")));
        }
        ReportFormat::Json => output::print_json(&json(&outcome, &notes))?,
    }
    Ok(match outcome {
        Ok(Satisfiability::Satisfiable(_)) => Status::Passed,
        Ok(Satisfiability::Conflict { .. }) => Status::Failed,
        _ => Status::Unknown,
    })
}

fn text(outcome: &Result<Satisfiability, Limit>) -> String {
    match outcome {
        Ok(Satisfiability::Satisfiable(trace)) => format!("satisfiable\n{trace}\n"),
        Ok(Satisfiability::Conflict { conjuncts, is_smallest, .. }) => {
            let heading = match (conjuncts.len(), is_smallest) {
                (1, _) => "no run satisfies this".to_owned(),
                (count, true) => format!("these {count} conflict, and no fewer do"),
                (count, false) => {
                    format!("these {count} conflict; a longer `--timeout` may find fewer")
                }
            };
            let lines: String = conjuncts.iter().map(line).collect();
            format!("unsatisfiable: {heading}\n{lines}")
        }
        Ok(Satisfiability::NoConflictFound { opaque, .. }) if !opaque.is_empty() => {
            format!(
                "unknown: no conflict found, with any value allowed for `{}`\n",
                opaque.join("`, `")
            )
        }
        Ok(_) => "unknown: no conflict found, and no values for a run either\n".to_owned(),
        Err(limit) => format!("unknown: {limit}\n"),
    }
}

/// A conjunct, after its file and line if it has those.
fn line(conjunct: &Formula) -> String {
    let place = conjunct.place().filter(|it| it.source().name() != "<formula>");
    let place = place.map(|it| format!("{}:{}: ", it.source().name(), it.line()));
    format!("  {}{}\n", place.unwrap_or_default(), conjunct.printed(conjunct.notation()))
}

fn json(outcome: &Result<Satisfiability, Limit>, notes: &[String]) -> serde_json::Value {
    let mut answer = json!({
        "schema": Report::SCHEMA,
        "satisfiable": null,
        "trace": null,
        "conflict": null,
        "smallest": null,
        "opaque": [],
        "notes": notes,
    });
    match outcome {
        Ok(Satisfiability::Satisfiable(trace)) => {
            (answer["satisfiable"], answer["trace"]) = (true.into(), trace.to_string().into());
        }
        Ok(Satisfiability::Conflict { conjuncts, is_smallest, .. }) => {
            (answer["satisfiable"], answer["smallest"]) = (false.into(), (*is_smallest).into());
            answer["conflict"] = conjuncts.iter().map(Formula::to_string).collect();
        }
        Ok(Satisfiability::NoConflictFound { opaque, .. }) => {
            answer["opaque"] = opaque.clone().into()
        }
        _ => {}
    }
    answer
}
