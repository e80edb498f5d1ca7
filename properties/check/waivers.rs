//! Finding the waivers that no longer match anything.

use super::conclusion::Concluded;
use crate::properties::lints::SUITE_CODES;
use crate::properties::report::Finding;
use crate::properties::suite::{Suite, Waiver};

/// A warning for each waiver that matched no finding, unless a check that was left out or cut short
/// might have matched it. `names` has the model and name of every check of the opened models,
/// selected or not.
pub(super) fn stale(
    suite: &Suite,
    names: &[(String, String)],
    concluded: &[Concluded],
) -> Vec<Finding> {
    let is_stale = |&(at, waiver): &(usize, &Waiver)| {
        let is_used = concluded.iter().any(|it| it.used_waivers.contains(&at));
        // Only `lariat test` gives findings with these codes.
        let is_for_test = waiver.code.as_deref().is_some_and(|code| SUITE_CODES.contains(&code));
        !is_used && !is_for_test && has_seen_all(waiver, suite, names, concluded)
    };
    suite.waivers.iter().enumerate().filter(is_stale).map(|(_, waiver)| waiver.stale()).collect()
}

/// Whether every check that `waiver` could be about was run, and has all its findings.
fn has_seen_all(
    waiver: &Waiver,
    suite: &Suite,
    names: &[(String, String)],
    concluded: &[Concluded],
) -> bool {
    let is_its_model = |model: &String| waiver.is_for(model);
    let is_open = |model: &String| names.iter().any(|(opened, _)| opened == model);
    let is_complete = |(model, name): &(String, String)| {
        let is_it = |it: &&Concluded| it.result.name == *name && it.result.model() == Some(model);
        concluded.iter().find(is_it).is_some_and(|it| it.is_complete)
    };
    let is_about = |(model, name): &&(String, String)| is_its_model(model) && waiver.is_about(name);
    suite.models.iter().map(|model| &model.name).filter(|it| is_its_model(it)).all(is_open)
        && names.iter().filter(is_about).all(is_complete)
}
