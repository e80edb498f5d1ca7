//! SARIF 2.1.0: a result for each failure and each finding, at its place in the source.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::{failure_summary, last_steps, rules, shown_run, step_text, title, unwaived_findings};
use lariat::Severity;
use lariat::product::{Run, RunStep};
use lariat::properties::{CheckResult, Finding, Location, Mutant, MutantStatus, Report, Status};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Viewers show no more of a code flow than this, and a run's end matters most.
const MOST_STEPS: usize = 1000;

pub(crate) fn sarif(report: &Report) -> String {
    // Code scanning refuses a result with no file, so one that has none takes the report's first.
    let any = report.results().iter().find_map(|result| {
        place_of(result).or_else(|| result.findings().iter().find_map(|it| region(it.location()?)))
    });
    let mut results = Vec::new();
    for result in report.results() {
        let default_place = place_of(result).or_else(|| any.clone());
        results.extend(failure(result, default_place.as_ref()));
        results.extend(
            result.findings().iter().map(|it| finding(it, Some(result), default_place.as_ref())),
        );
    }
    results.extend(report.findings().iter().map(|found| finding(found, None, any.as_ref())));
    results.extend(report.mutants().iter().filter_map(survivor));
    let codes: BTreeSet<_> = results.iter().filter_map(|found| found["ruleId"].as_str()).collect();
    let rules: Vec<_> = codes.into_iter().map(rule).collect();
    let driver = json!({"name": "lariat", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let mut run = json!({});
    if let Some(shard) = report.shard() {
        // Uploads with the same id replace each other.
        run["automationDetails"] = json!({"id": format!("{shard}/")});
    }
    run["tool"] = json!({"driver": driver});
    run["columnKind"] = "unicodeCodePoints".into();
    run["results"] = results.into();
    format!("{:#}\n", json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn rule(code: &str) -> Value {
    let (meaning, remedy) = rules::explained(code);
    json!({
        "id": code,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": format!("{meaning} {remedy}")},
        "help": {"text": remedy},
    })
}

/// What is wrong with the result, unless an error among its findings says so.
fn failure(result: &CheckResult, default_place: Option<&Value>) -> Option<Value> {
    let (code, sentence) = failure_summary(result)?;
    let has_error = unwaived_findings(result).first().is_some_and(|finding| finding.is_error());
    if has_error && (result.status() == Status::Vacuous || result.model().is_none()) {
        return None;
    }
    let mut entry = entry(code, Severity::Error, &sentence, default_place, Some(result));
    add_flow(&mut entry, result, default_place);
    Some(entry)
}

fn finding(
    finding: &Finding,
    result: Option<&CheckResult>,
    default_place: Option<&Value>,
) -> Value {
    let mut text =
        result.map(|result| title(result) + ": ").unwrap_or_default() + finding.message();
    finding.notes().iter().for_each(|note| text.extend(["\n", note]));
    // GitHub ignores `suppressions`, and fails a pull request at an error.
    let level = match result.map(|result| result.status()) {
        _ if finding.is_waived() => Severity::Note,
        Some(Status::Passed) => finding.severity().max(Severity::Warning),
        _ => finding.severity(),
    };
    let own = finding.location().and_then(region);
    let mut entry = entry(finding.code(), level, &text, own.as_ref().or(default_place), result);
    if finding.is_waived() {
        entry["suppressions"] = json!([{"kind": "external", "status": "accepted"}]);
    }
    if let Some(result) = result.filter(|_| finding.code() == "dropped-violation") {
        add_flow(&mut entry, result, default_place);
    }
    entry
}

fn survivor(mutant: &Mutant) -> Option<Value> {
    let mut place = line_place(mutant.file(), mutant.line());
    let lines = mutant.original().matches('\n').count();
    let last = mutant.original().rsplit('\n').next().unwrap_or_default().chars().count();
    if let Some(region) = place.as_mut().map(|it| &mut it["region"]) {
        region["startColumn"] = mutant.column().into();
        region["endLine"] = (mutant.line() + lines).into();
        region["endColumn"] = (last + if lines == 0 { mutant.column() } else { 1 }).into();
    }
    let (code, outcome) = match mutant.status() {
        MutantStatus::Survived => ("surviving-mutant", "Every check still passes"),
        MutantStatus::Unknown => ("undecided-mutants", "The checks have no answer"),
        _ => return None,
    };
    let mut text = format!("{outcome} if {}", mutant.description());
    let notes =
        mutant.run().map(Run::summary).into_iter().chain(mutant.note()).chain(mutant.waived());
    notes.for_each(|note| text.extend(["\n", note]));
    let is_open = mutant.is_unprotected();
    let mut entry = entry(
        code,
        if is_open { Severity::Warning } else { Severity::Note },
        &text,
        place.as_ref(),
        None,
    );
    if mutant.waived().is_some() {
        entry["suppressions"] = json!([{"kind": "external", "status": "accepted"}]);
    }
    if let Some((run, start)) = mutant.run().zip(line_place(mutant.file(), 1)) {
        entry["codeFlows"] = json!([{"threadFlows": [{"locations": flow(run, &start)}]}]);
    }
    Some(entry)
}

fn entry(
    code: &str,
    level: Severity,
    text: &str,
    place: Option<&Value>,
    result: Option<&CheckResult>,
) -> Value {
    let mut location = json!({});
    if let Some(place) = place {
        location["physicalLocation"] = place.clone();
    }
    if let Some(result) = result {
        location["logicalLocations"] =
            json!([{"name": result.name(), "fullyQualifiedName": title(result)}]);
    }
    let restrictions = result.and_then(CheckResult::restrictions);
    let text = restrictions.map_or_else(|| text.to_owned(), |it| format!("{text}\nChecked {it}"));
    json!({"ruleId": code, "level": level, "message": message(&text), "locations": [location]})
}

/// In a message, square brackets would make a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

/// The best place in a file for a result: its own, its run's last step, or its model's first line.
fn place_of(result: &CheckResult) -> Option<Value> {
    let last_step = || shown_run(result)?.steps().filter_map(step_place).last();
    result.location().and_then(region).or_else(last_step).or_else(|| model_place(result))
}

/// A stored report may lack `model_file`, and a model's name is often its path.
fn model_place(result: &CheckResult) -> Option<Value> {
    let named = result.model().filter(|name| Path::new(name).is_file());
    line_place(result.model_file().or(named)?, 1)
}

fn region(at: &Location) -> Option<Value> {
    let lines = at.text().matches('\n').count();
    let last_line = at.text().rsplit('\n').next().unwrap_or_default();
    let end_column = last_line.chars().count() + if lines == 0 { at.column() } else { 1 };
    let region = json!({
        "startLine": at.line(),
        "startColumn": at.column(),
        "endLine": at.line() + lines,
        "endColumn": end_column,
        "snippet": {"text": at.text()},
    });
    Some(json!({"artifactLocation": artifact(at.file())?, "region": region}))
}

fn step_place(step: &RunStep) -> Option<Value> {
    line_place(step.file()?, step.line()?)
}

fn line_place(file: &str, line: usize) -> Option<Value> {
    Some(json!({"artifactLocation": artifact(file)?, "region": {"startLine": line}}))
}

/// GitHub refuses a flow in which a step has no place, so such a step stands at the model's start.
fn add_flow(entry: &mut Value, result: &CheckResult, default_place: Option<&Value>) {
    let start = model_place(result).or_else(|| default_place.cloned());
    if let Some((run, start)) = shown_run(result).zip(start) {
        entry["codeFlows"] = json!([{"threadFlows": [{"locations": flow(run, &start)}]}]);
    }
}

fn flow(run: &Run, start: &Value) -> Vec<Value> {
    let end = run.prefix_end();
    let locations = last_steps(run, MOST_STEPS).flat_map(|(number, step)| {
        let mark = if number <= end { "" } else { "(in the cycle) " };
        let location = json!({
            "message": message(&format!("{mark}{}", step_text(step))),
            "physicalLocation": step_place(step).unwrap_or_else(|| start.clone()),
        });
        let own = json!({"location": location, "executionOrder": number});
        std::iter::once(own).chain(later_lines(step))
    });
    let mut locations: Vec<_> = locations.collect();
    locations.split_off(locations.len().saturating_sub(MOST_STEPS))
}

/// The last of the lines that a step passes after its first, as locations nested under it.
fn later_lines(step: &RunStep) -> impl Iterator<Item = Value> {
    const MOST_LINES: usize = 20;
    let lines = step.statements().chunk_by(|a, b| (a.file(), a.line()) == (b.file(), b.line()));
    let count = lines.clone().count();
    lines.skip(count.saturating_sub(MOST_LINES).max(1)).filter_map(|statements| {
        let texts: Vec<_> = statements.iter().take(MOST_LINES).map(|it| it.text()).collect();
        let place = line_place(statements[0].file(), statements[0].line())?;
        let location = json!({"message": message(&texts.join("; ")), "physicalLocation": place});
        Some(json!({"location": location, "nestingLevel": 1}))
    })
}

/// A file as a URI reference: relative if it lies in the current folder, and never with `..`.
/// Text from the command line, named like `<formula>`, has none.
fn artifact(file: &str) -> Option<Value> {
    if file.starts_with('<') {
        return None;
    }
    let path = normal(Path::new(file))?;
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let mut uri = String::new();
    if path.is_absolute() {
        uri += if text.starts_with('/') { "file://" } else { "file:///" };
    }
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    Some(json!({"uri": uri}))
}

fn normal(path: &Path) -> Option<PathBuf> {
    let (here, mut whole) = (std::env::current_dir().ok()?, PathBuf::new());
    for part in here.join(path).components() {
        if part == Component::ParentDir {
            // The parent of a link is that of its target.
            whole = whole.canonicalize().unwrap_or(whole);
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    Some(whole.strip_prefix(&here).map_or_else(|_| whole.clone(), Path::to_owned))
}
