//! Claims and checks on labels that hold only because nothing in the model could violate them.

use super::definition::{Check, CheckKind};
use crate::base::{Diagnostic, Result};
use crate::product::model::ClaimTarget;
use crate::product::model::probes::ProbeId;
use crate::product::searcher::{Answer, Detail, Goal};
use crate::properties::inquiry::{Inquiry, Question};
use crate::properties::report::Finding;
use crate::properties::vacuity::Case;

const NOTHING_TO_CHECK: &str = "nothing-to-check";

/// A finding, if no model like this one could violate the check.
pub(super) fn nothing_to_check(check: &Check, case: &Case) -> Option<Finding> {
    let message = match &check.kind {
        CheckKind::Claim(_, claim) if claim.matches_nothing() => {
            "no run can match this claim: along guards that can be true, it neither ends nor loops through an accept label"
        }
        CheckKind::Accept if !check.can_fail => "the model has no accept label",
        CheckKind::Flaw(_) if !check.can_fail => "a model of this kind has no assertions",
        _ => return None,
    };
    Some(case.error(NOTHING_TO_CHECK, message))
}

/// A warning, if the check is a claim that can take no step at all, as when an `else` is missing.
pub(super) fn blocked_at_start(
    check: &Check,
    own: &[ProbeId],
    inquiry: &mut Inquiry,
) -> Result<Option<Finding>> {
    let CheckKind::Claim(_, claim) = &check.kind else { return Ok(None) };
    let mut first_step = claim.clone();
    first_step.states.truncate(1);
    let edges = first_step.states.iter_mut().flat_map(|state| &mut state.edges);
    edges.for_each(|(_, target)| *target = ClaimTarget::Matched);
    let Ok(Some(query)) = inquiry.scope.claim_prefix(&first_step, own, &inquiry.translator) else {
        return Ok(None);
    };
    let (name, goal) = (check.name.clone(), Ok(Goal::Run(query)));
    let answer = inquiry.ask(vec![Question { name, goal, detail: Detail::Hint }])?.remove(0).answer;
    Ok(matches!(answer, Answer::Absent(_)).then(|| {
        Diagnostic::warning("initial-state-only", "this claim is blocked in the initial state")
            .at(claim.place.clone())
            .note("to watch later states too, it needs an option such as `:: else`")
            .into()
    }))
}
