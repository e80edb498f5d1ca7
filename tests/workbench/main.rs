//! The commands for writing and testing properties, the reports, and the documents that show them.

#[path = "../common/mod.rs"]
mod common;
mod failover;
mod reports;
mod requirements;
mod settings;
mod suites;
#[cfg(unix)]
mod tutorial;
mod understanding;

use serde_json::Value;

/// The result with this name, and on this model if the report has several.
fn result<'a>(report: &'a Value, name: &str, model: Option<&str>) -> &'a Value {
    let is_wanted =
        |result: &&Value| result["name"] == name && model.is_none_or(|it| result["model"] == it);
    let found = report["results"].as_array().unwrap().iter().find(is_wanted);
    found.unwrap_or_else(|| panic!("no {name} on {model:?} in {report:#}"))
}

/// The codes of the findings of a result or a report.
fn codes(owner: &Value) -> Vec<&str> {
    owner["findings"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap()).collect()
}
