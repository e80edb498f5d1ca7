//! `lariat explain`: what one formula means.

use lariat::automata::Limit;
use lariat::ltl::{Formula, Parser, Trace};
use lariat::properties::{Class, Explanation, Finding, Report, Status};
use serde_json::{Value, json};

use super::diagram::diagram;
use super::flags::FormulaFlags;
use super::layout::{line, paragraph};
use super::patterns::instance_json;
use crate::options::ReportFormat;
use crate::{Result, output};

/// Show a formula's parse, its English reading, its class, its pattern and example traces
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lariat explain 'G(request -> F grant)'
  lariat explain '[] p -> <> q'
  lariat explain --syntax spin 'a U b U c' --format json")]
pub(crate) struct Arguments {
    /// The formula
    formula: String,

    #[command(flatten)]
    flags: FormulaFlags,
}

pub(super) fn run(Arguments { formula, flags }: &Arguments) -> Result<Status> {
    let parsed = Parser::new().dialect(flags.syntax).parse(formula)?;
    let formula = parsed.formula();
    let explanation = flags.analyser(&[formula]).explain(formula);
    let warnings = parsed.warnings().iter().cloned().map(Finding::from);
    let findings: Vec<_> = warnings.chain(explanation.findings().iter().cloned()).collect();
    match flags.answer.format {
        ReportFormat::Json => output::print_json(&json(formula, &explanation, &findings))?,
        ReportFormat::Text => {
            output::print(&text(formula, &explanation))?;
            findings.iter().for_each(|finding| output::remark(&finding.styled().to_string()));
        }
    }
    let has_examples = explanation.accepts().is_ok() && explanation.rejects().is_ok();
    Ok(if has_examples { Status::Passed } else { Status::Unknown })
}

fn json(formula: &Formula, explanation: &Explanation, findings: &[Finding]) -> Value {
    let texts = |traces: &[Trace]| traces.iter().map(Trace::to_string).collect::<Vec<_>>();
    let class = |class: Class| {
        json!({
            "safety": class.is_safety(),
            "guarantee": class.is_guarantee(),
            "liveness": class.is_liveness(),
        })
    };
    json!({
        "schema": Report::SCHEMA,
        "formula": formula.to_string(),
        "atoms": formula.atoms(),
        "english": explanation.english(),
        "outline": explanation.outline(),
        "class": explanation.class().ok().map(class),
        "stutter_invariant": explanation.is_stutter_invariant(),
        "pattern": explanation.pattern().ok().flatten().map(instance_json),
        "accepts": explanation.accepts().ok().map(texts),
        "rejects": explanation.rejects().ok().map(texts),
        "findings": findings,
    })
}

fn text(formula: &Formula, explanation: &Explanation) -> String {
    let unknown = |limit: Limit| match limit {
        Limit::States => "not known: the formula is too large".to_owned(),
        _ => format!("not known: {limit}"),
    };
    let mut text = line("formula", &formula.printed(formula.notation()));
    for (at, row) in explanation.parse_tree().into_iter().flat_map(str::lines).enumerate() {
        text += &line(if at == 0 { "parse" } else { "" }, row);
    }
    for (at, row) in explanation.outline().lines().enumerate() {
        text += &paragraph(if at == 0 { "reads" } else { "" }, row);
    }
    text += &paragraph("class", &explanation.class().map_or_else(unknown, class_text));
    text += &paragraph(
        "stuttering",
        match explanation.is_stutter_invariant() {
            Some(true) => "stutter-invariant: repeating a step never changes the verdict",
            Some(false) => "stutter-sensitive: repeating a step can change the verdict",
            None => "not known",
        },
    );
    text += &match explanation.pattern() {
        Ok(Some(found)) => line("pattern", &found.to_toml()) + &paragraph("", &found.sentence()),
        Ok(None) => line("pattern", "none in the catalogue"),
        Err(limit) => line("pattern", &unknown(limit)),
    };
    let atoms = formula.atoms();
    let examples = [("accepts", explanation.accepts()), ("rejects", explanation.rejects())];
    for (heading, traces) in examples {
        let parts = match traces {
            Ok([]) => vec![line(heading, "no run")],
            Ok(traces) => traces.iter().map(|trace| diagram(heading, trace, &atoms)).collect(),
            Err(limit) => vec![line(heading, &unknown(limit))],
        };
        parts.iter().for_each(|part| text.extend(["\n", part]));
    }
    text
}

fn class_text(class: Class) -> String {
    let meanings = [
        (class.is_safety(), "safety: every violation shows after finitely many steps"),
        (class.is_guarantee(), "guarantee: every success shows after finitely many steps"),
        (class.is_liveness(), "liveness: no finite run violates it"),
        (
            !class.is_safety() && !class.is_liveness(),
            "mixed: some violations show after finitely many steps, and some never do",
        ),
    ];
    meanings.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join("; ")
}
