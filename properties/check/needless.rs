//! Finding the assumptions and fair statements on which no check depends.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::{HashMap, HashSet};

use super::plan::Plan;
use crate::base::terminal::on_one_line;
use crate::base::{Diagnostic, Excerpt, Severity, Span};
use crate::properties::report::Finding;
use crate::properties::suite::{ModelEntry, Suite};

/// Where an assumption or a label was written: the address of the source, and the bytes in it.
type Key = (usize, Span);

fn key(text: &Excerpt) -> Key {
    let place = text.whole();
    (std::sync::Arc::as_ptr(place.source()).addr(), place.span())
}

/// Those that may still be needless, each with how many checks have yet to hold without it.
#[derive(Default)]
pub(super) struct Needs(Mutex<HashMap<Key, usize>>);

impl Needs {
    /// What the suite also applies to a check that is not run cannot be judged.
    pub(super) fn new(suite: &Suite, plans: &[Plan]) -> Self {
        let mut open = HashMap::new();
        let applied =
            plans.iter().flat_map(|it| &it.checks).flat_map(|it| it.scope.written.texts());
        applied.for_each(|text| *open.entry(key(text)).or_default() += 1);
        let mut unknown: HashSet<_> =
            plans.iter().flat_map(|it| &it.omitted_restrictions).map(key).collect();
        // A model that the suite does not list stands in for those that it does.
        let is_run = |model: &ModelEntry| {
            model.place.is_some() && plans.iter().any(|it| it.subject.entry.name == model.name)
        };
        for model in suite.models.iter().filter(|model| !is_run(model)) {
            let properties = suite.properties.iter().filter(|it| it.applies_to(&model.name));
            for property in properties.map(Some).chain([None]) {
                unknown.extend(suite.restrictions(model, property).texts().map(key));
            }
        }
        let given: HashSet<_> = suite.given.texts().map(key).collect();
        open.retain(|key, _| given.contains(key) || !unknown.contains(key));
        Self(Mutex::new(open))
    }

    pub(super) fn is_open(&self, text: &Excerpt) -> bool {
        self.open().contains_key(&key(text))
    }

    /// Notes whether one more check is known to hold without `text`.
    pub(super) fn record(&self, text: &Excerpt, holds_without: bool) {
        let mut open = self.open();
        match open.get_mut(&key(text)) {
            Some(count) if holds_without => *count -= 1,
            _ => drop(open.remove(&key(text))),
        }
    }

    pub(super) fn findings(&self, plans: &[Plan]) -> Vec<Finding> {
        let (mut open, mut findings) = (self.open(), Vec::new());
        for written in plans.iter().flat_map(|it| &it.checks).map(|it| &it.scope.written) {
            let assumptions = written.assumptions.iter().map(|it| (it, "the assumption"));
            for (text, what) in assumptions.chain(written.fair.iter().map(|it| (it, "fairness to")))
            {
                if open.remove(&key(text)) == Some(0) {
                    let message =
                        format!("no property depends on {what} `{}`", on_one_line(text.text()));
                    let note = Diagnostic::warning("needless-assumption", message).at(text.whole());
                    let note = note.note("each check that it applies to holds without it too");
                    findings.push(Finding::from(Diagnostic { severity: Severity::Note, ..note }));
                }
            }
        }
        if findings.len() > 1 {
            let advice = "remove one at a time, since one may stand in for another";
            findings.iter_mut().for_each(|finding| finding.notes.push(advice.to_owned()));
        }
        findings
    }

    fn open(&self) -> MutexGuard<'_, HashMap<Key, usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
