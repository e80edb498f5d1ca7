//! Like findings of a suite's tests, told once. A generated suite repeats its faults.

use std::borrow::Cow;

use crate::base::terminal::counted;
use crate::properties::report::{CheckResult, Finding, bare_name};

/// If a code has more findings than this, only the first few are shown.
const MOST_UNGROUPED: usize = 6;
const SHOWN_OF_A_GROUP: usize = 2;

/// The most properties that a group names.
const MOST_NAMED: usize = 12;

/// The results without the findings that are left out, and a finding for each group of those.
pub(super) fn grouped(results: &[CheckResult]) -> (Cow<'_, [CheckResult]>, Vec<Finding>) {
    let tested = results.iter().filter(|it| it.model.is_none());
    // Each conflict is news of its own, and says which properties it is about.
    let is_grouped = |it: &Finding| !it.waived && it.code != "conflict";
    let mut alike: Vec<Vec<(&str, &Finding)>> = Vec::new();
    for (name, finding) in tested.flat_map(|it| it.findings.iter().map(|own| (&*it.name, own))) {
        match alike.iter_mut().find(|all| is_alike(all[0].1, finding)) {
            _ if !is_grouped(finding) => {}
            Some(all) => all.push((name, finding)),
            None => alike.push(vec![(name, finding)]),
        }
    }
    alike.retain(|all| all.len() > MOST_UNGROUPED);
    let mut results = Cow::Borrowed(results);
    for all in &alike {
        let mut seen = 0;
        for result in results.to_mut().iter_mut().filter(|it| it.model.is_none()) {
            result.findings.retain(|it| {
                let is_member = is_grouped(it) && is_alike(it, all[0].1);
                seen += usize::from(is_member);
                !is_member || seen <= SHOWN_OF_A_GROUP
            });
        }
    }
    (results, alike.iter().map(|all| group(&all[SHOWN_OF_A_GROUP..])).collect())
}

fn is_alike(a: &Finding, b: &Finding) -> bool {
    (&a.code, a.severity) == (&b.code, b.severity)
}

fn group(rest: &[(&str, &Finding)]) -> Finding {
    let mut names: Vec<_> = rest.iter().map(|(name, _)| bare_name(name)).collect();
    names.dedup();
    let mut named = names[..names.len().min(MOST_NAMED)].join(", ");
    if names.len() > MOST_NAMED {
        named += &format!(" and {} more", names.len() - MOST_NAMED);
    }
    let first = rest[0].1;
    let mut notes = vec![format!("in {named}"), "`--full` shows each".to_owned()];
    if !first.code.starts_with("trace-") {
        notes[1] += &format!(
            "; a `[[waiver]]` with `code = \"{}\"` and no `property` waives all",
            first.code
        );
    }
    let message = format!("{} like those above", counted(rest.len() as u64, "more finding"));
    Finding { message, notes, location: None, label: None, ..first.clone() }
}
