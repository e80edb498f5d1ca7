//! Reading stored reports, and joining those of shards into one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::mutant::Counts;
use super::{Report, Shard};
use crate::base::{Error, Result, Source};

/// The most missing shards that a message names.
const MOST_NAMED: usize = 20;

impl Report {
    /// Reads the JSON of one or more reports, and joins them. It is an error if a shard is
    /// missing, given twice, or from other models or settings, and if there is no result.
    pub fn merge(reports: &[Arc<Source>]) -> Result<Self> {
        let reports = reports.iter().map(|source| Ok((source.name(), read(source)?)));
        let mut reports = reports.collect::<Result<Vec<_>>>()?;
        check_complete(&reports)?;
        reports.sort_by_key(|(_, report)| report.shard.as_ref().map(|shard| shard.index));
        let whole = joined(reports.into_iter().map(|(_, report)| report));
        if whole.results.is_empty() {
            return Err(Error::new("the reports have no results, so nothing was checked"));
        }
        Ok(whole)
    }
}

fn read(source: &Source) -> Result<Report> {
    let refused = |why: &str| Error::new(format!("{} {why}", source.name()));
    if source.text().trim().is_empty() {
        return Err(refused("is empty").note("the run that wrote it did not finish"));
    }
    let no_report = |cause: serde_json::Error| {
        refused(&format!("is not a report: {cause}"))
            .note("reports come from `lariat check --format json` and `lariat test --format json`")
    };
    let json: serde_json::Value = serde_json::from_str(source.text()).map_err(no_report)?;
    if let Some(schema) = json.get("schema").filter(|schema| **schema != Report::SCHEMA) {
        let known = Report::SCHEMA;
        return Err(refused(&format!("has schema {schema}, and this Lariat reads {known}")));
    }
    let report: Report = serde_json::from_value(json).map_err(no_report)?;
    match &report.shard {
        Some(Shard { index, count, .. }) if !(1..=*count).contains(index) => {
            Err(refused(&format!("claims to be shard {index}/{count}")))
        }
        _ => Ok(report),
    }
}

fn check_complete(reports: &[(&str, Report)]) -> Result<()> {
    let mut splits: BTreeMap<_, BTreeMap<usize, &str>> = BTreeMap::new();
    for (path, report) in reports {
        let Some(Shard { index, count, suite }) = &report.shard else { continue };
        if let Some(other) = splits.entry((suite, *count)).or_default().insert(*index, path) {
            return Err(Error::new(format!("shard {index}/{count} is in both {other} and {path}")));
        }
    }
    for (&(_, count), present) in &splits {
        let missing = (1..=count).filter(|index| !present.contains_key(index)).take(MOST_NAMED);
        let missing: Vec<_> = missing.map(|index| format!("{index}/{count}")).collect();
        let error = match missing.as_slice() {
            [] => continue,
            [one] => Error::new(format!("shard {one} is missing")),
            _ => Error::new(format!("shards are missing: {}", missing.join(", "))),
        };
        let mut samples = splits.values().filter_map(|present| present.values().next());
        return Err(match (samples.next(), samples.next()) {
            (Some(a), Some(b)) => Error::new(format!("{a} and {b} do not belong together"))
                .note("a model's text, the properties, the settings or the split differ")
                .note("run all shards again"),
            _ => match reports.iter().find(|(_, it)| it.shard.is_none() && !it.passed()) {
                Some((path, _)) => error.note(format!("{path} is no shard, and has not passed")),
                None => error,
            },
        });
    }
    Ok(())
}

fn joined(reports: impl Iterator<Item = Report>) -> Report {
    let mut whole = Report::new(Vec::new(), Vec::new());
    let (mut seen, mut useful, mut least) = (BTreeSet::new(), BTreeSet::new(), None::<f64>);
    for mut report in reports {
        if let Some(mut mutants) = report.mutants.take() {
            whole.mutants.get_or_insert_default().append(&mut mutants);
            let redundant = report.redundant.take().unwrap_or_default();
            useful.extend(
                report
                    .results
                    .iter()
                    .map(|it| it.name.clone())
                    .filter(|it| !redundant.contains(it)),
            );
            whole.redundant.get_or_insert_default().extend(redundant);
            least = least.into_iter().chain(report.min_score).reduce(f64::max);
            // Each shard of a cover has checked the whole of the models as they are.
            report.results.retain(|_| report.shard.as_ref().is_none_or(|it| it.index == 1));
        }
        whole.results.append(&mut report.results);
        // Every shard repeats what it finds about the suite itself.
        report.findings.retain(|finding| seen.insert(serde_json::json!(finding).to_string()));
        whole.findings.append(&mut report.findings);
        report.suites.retain(|suite| !whole.suites.contains(suite));
        whole.suites.append(&mut report.suites);
        for (file, lines) in report.sources {
            whole.sources.entry(file).or_default().extend(lines);
        }
    }
    if let Some((mutants, redundant)) = whole.mutants.as_mut().zip(whole.redundant.as_mut()) {
        mutants.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        redundant.retain(|name| useful.insert(name.clone()));
        whole.score = Counts::of(mutants).score();
    }
    least.into_iter().fold(whole, Report::with_min_score)
}
