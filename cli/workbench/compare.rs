//! `lariat compare`: how two formulas differ.

use std::collections::HashSet;

use lariat::ltl::{Formula, Trace};
use lariat::properties::{Comparison, Entailment, Report, Status};
use serde_json::json;

use super::diagram::diagram;
use super::flags::FormulaFlags;
use super::layout::line;
use crate::formula::input;
use crate::options::ReportFormat;
use crate::{Result, output};

/// Say whether A is equivalent to B, stronger, weaker or neither, with a trace for each difference
#[derive(clap::Args)]
#[command(after_help = "\
The exit status is 0 only if the two are equivalent.

Examples:
  lariat compare 'a U b' 'a W b'
  lariat compare '[] p -> <> q' '[] (p -> <> q)'
  lariat compare 'G(n > 4)' 'G(n > 3)' --format json")]
pub(crate) struct Arguments {
    /// The first formula
    a: String,

    /// The second formula
    b: String,

    #[command(flatten)]
    flags: FormulaFlags,
}

pub(super) fn run(Arguments { a, b, flags }: &Arguments) -> Result<Status> {
    let (a, b) = (input::formula("<A>", a, flags.syntax)?, input::formula("<B>", b, flags.syntax)?);
    let outcome = flags.analyser(&[&a, &b]).compare(&a, &b);
    let known = outcome.as_ref().ok();
    if known.is_some_and(|comparison| comparison.needs_whole_numbers() == Ok(true)) {
        output::remark(
            "note: this takes the variables to be whole numbers; write `3.0` for a real one",
        );
    }
    match (flags.answer.format, &outcome) {
        (ReportFormat::Text, Ok(found)) => output::print(&text(&a, &b, found))?,
        (ReportFormat::Text, Err(limit)) => output::print(&format!("unknown: {limit}\n"))?,
        (ReportFormat::Json, _) => output::print_json(&json!({
            "schema": Report::SCHEMA,
            "a": a.to_string(),
            "b": b.to_string(),
            "relation": known.map_or("unknown", |found| words(found.entailment()).0),
            "only_a": known.and_then(Comparison::only_first).map(Trace::to_string),
            "only_b": known.and_then(Comparison::only_second).map(Trace::to_string),
        }))?,
    }
    Ok(match known.map(Comparison::entailment) {
        Some(Entailment::Equivalent) => Status::Passed,
        Some(_) => Status::Failed,
        None => Status::Unknown,
    })
}

/// Its name in JSON, and its sentence in text.
fn words(entailment: Entailment) -> (&'static str, &'static str) {
    match entailment {
        Entailment::Equivalent => ("equivalent", "A and B are equivalent."),
        Entailment::Stronger => ("stronger", "A is stronger than B: every run of A is a run of B."),
        Entailment::Weaker => ("weaker", "A is weaker than B: every run of B is a run of A."),
        _ => ("neither", "A and B differ, and neither implies the other."),
    }
}

fn text(a: &Formula, b: &Formula, comparison: &Comparison) -> String {
    let mut text = format!("{}\n\n", words(comparison.entailment()).1);
    text += &line("A", &a.printed(a.notation()));
    text += &line("B", &b.printed(b.notation()));
    let mut seen = HashSet::new();
    let atoms: Vec<_> =
        a.atoms().into_iter().chain(b.atoms()).filter(|it| seen.insert(*it)).collect();
    let traces = [("only A", comparison.only_first()), ("only B", comparison.only_second())];
    for (heading, trace) in traces {
        text.extend(trace.map(|trace| format!("\n{}", diagram(heading, trace, &atoms))));
    }
    text
}
