//! SARIF 2.1.0: a result for each failure and each finding, at its place in the source.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::{objections, step_text, title, trouble};
use crate::product::run::{Run, RunStep};
use crate::properties::results::{CheckResult, Finding, Location, Report, Status};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Viewers show no more of a code flow than this, and a run's end matters most.
const MOST_STEPS: usize = 1000;

pub(in crate::cli) fn sarif(report: &Report) -> String {
    let mut results = Vec::new();
    for result in &report.results {
        results.extend(failure(result));
        results.extend(result.findings.iter().map(|found| finding(found, Some(result))));
    }
    results.extend(report.findings.iter().map(|found| finding(found, None)));
    let codes: BTreeSet<_> = results.iter().filter_map(|found| found["ruleId"].as_str()).collect();
    let rules: Vec<_> = codes.into_iter().map(rule).collect();
    let driver = json!({"name": "lariat", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run =
        json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results});
    format!("{:#}\n", json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn rule(code: &str) -> Value {
    let summary = match code {
        "violated" => "A run of the model violates the property".to_owned(),
        "failed" => "The property does not have the expected verdict".to_owned(),
        "no-answer" => "A limit was reached before there was an answer".to_owned(),
        other => other.replace('-', " "),
    };
    json!({"id": code, "shortDescription": {"text": summary}})
}

/// What is wrong with the result, unless an error among its findings says so.
fn failure(result: &CheckResult) -> Option<Value> {
    let (code, sentence) = trouble(result)?;
    let has_error = objections(result).first().is_some_and(|finding| finding.is_error());
    if has_error && (result.status == Status::Vacuous || result.model.is_none()) {
        return None;
    }
    let mut entry = entry(code, "error".into(), &sentence, None, Some(result));
    if let Some(run) = result.refutation() {
        entry["codeFlows"] = json!([{"threadFlows": [{"locations": flow(run)}]}]);
    }
    Some(entry)
}

fn finding(finding: &Finding, result: Option<&CheckResult>) -> Value {
    let mut text = result.map(|result| title(result) + ": ").unwrap_or_default() + &finding.message;
    finding.notes.iter().for_each(|note| text.extend(["\n", note]));
    let level = json!(finding.severity);
    let mut entry = entry(&finding.code, level, &text, finding.location.as_ref(), result);
    if finding.waived {
        entry["suppressions"] = json!([{"kind": "external", "status": "accepted"}]);
    }
    entry
}

fn entry(
    code: &str,
    level: Value,
    text: &str,
    at: Option<&Location>,
    result: Option<&CheckResult>,
) -> Value {
    let mut location = json!({});
    // Code scanning shows only what has a file, so take the nearest there is.
    let physical = at.and_then(region).or_else(|| result.and_then(place_of));
    if let Some(physical) = physical {
        location["physicalLocation"] = physical;
    }
    if let Some(result) = result {
        location["logicalLocations"] =
            json!([{"name": result.name, "fullyQualifiedName": title(result)}]);
    }
    json!({"ruleId": code, "level": level, "message": message(text), "locations": [location]})
}

/// In a message, square brackets would make a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

fn place_of(result: &CheckResult) -> Option<Value> {
    let last_step = || result.counterexample.as_ref()?.steps().filter_map(step_place).last();
    let model = || Some(json!({"artifactLocation": artifact(result.model.as_ref()?)?}));
    result.location.as_ref().and_then(region).or_else(last_step).or_else(model)
}

fn region(at: &Location) -> Option<Value> {
    let lines = at.text.matches('\n').count();
    let last_line = at.text.rsplit('\n').next().unwrap_or_default();
    let end_column = last_line.chars().count() + if lines == 0 { at.column } else { 1 };
    let region = json!({
        "startLine": at.line,
        "startColumn": at.column,
        "endLine": at.line + lines,
        "endColumn": end_column,
        "snippet": {"text": at.text},
    });
    Some(json!({"artifactLocation": artifact(&at.file)?, "region": region}))
}

fn step_place(step: &RunStep) -> Option<Value> {
    let artifact = artifact(step.file.as_ref()?)?;
    Some(json!({"artifactLocation": artifact, "region": {"startLine": step.line?}}))
}

fn flow(run: &Run) -> Vec<Value> {
    let skipped = run.steps().count().saturating_sub(MOST_STEPS);
    let locations = run.steps().enumerate().skip(skipped).map(|(number, step)| {
        let mark = if number < run.prefix.len() { "" } else { "(in the cycle) " };
        let mut location = json!({"message": message(&format!("{mark}{}", step_text(step)))});
        if let Some(physical) = step_place(step) {
            location["physicalLocation"] = physical;
        }
        json!({"location": location, "executionOrder": number})
    });
    locations.collect()
}

/// A file as a URI reference. Text from the command line, named like `<formula>`, has none.
fn artifact(file: &str) -> Option<Value> {
    if file.starts_with('<') {
        return None;
    }
    let path = file.replace(std::path::MAIN_SEPARATOR, "/");
    let mut uri = String::new();
    if Path::new(file).is_absolute() {
        uri += if path.starts_with('/') { "file://" } else { "file:///" };
    }
    for byte in path.trim_start_matches("./").bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    Some(json!({"uri": uri}))
}
