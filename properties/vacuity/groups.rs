//! Parts that do not matter one at a time, but that cannot all go, as in `G(a | b)` where both
//! are always true.

use super::{Candidate, FRESH};
use crate::base::Result;
use crate::product::searcher::{Answer, Detail};
use crate::properties::inquiry::Inquiry;
use crate::properties::occurrences::joint_mutant;
use crate::properties::report::Finding;

/// Making a group minimal costs a search for each part, so a larger set than this is left whole.
const MOST_NARROWED: usize = 12;

/// The groups, as disjoint sets of positions in `candidate.irrelevant`. The property fails if all
/// the parts of one group are replaced together.
pub(super) fn find(candidate: &Candidate, inquiry: &mut Inquiry) -> Result<Vec<Vec<usize>>> {
    let Candidate { name, reading, irrelevant, .. } = candidate;
    let mut is_needed = |set: &[usize]| {
        // A single part is already known not to matter.
        if set.len() <= 1 {
            return Ok(false);
        }
        let parts: Vec<_> = set.iter().map(|&at| &irrelevant[at]).collect();
        let sought = reading.expanded(&joint_mutant(reading, &parts, FRESH)).negated();
        let solutions = inquiry.ask(vec![inquiry.about(name, &sought, Detail::Answer)]);
        solutions.map(|solutions| matches!(solutions[0].answer, Answer::Found(_)))
    };
    let (mut rest, mut groups) = (Vec::from_iter(0..irrelevant.len()), Vec::new());
    while is_needed(&rest)? {
        let mut group = rest.clone();
        for &part in rest.iter().filter(|_| rest.len() <= MOST_NARROWED) {
            let fewer: Vec<_> = group.iter().copied().filter(|&other| other != part).collect();
            if is_needed(&fewer)? {
                group = fewer;
            }
        }
        rest.retain(|part| !group.contains(part));
        groups.push(group);
    }
    Ok(groups)
}

/// Joins the findings of each group into one. Waivers name single parts, so they must be applied
/// first. A group with a waived part is not joined.
pub(crate) fn with_groups_joined(mut findings: Vec<Finding>) -> Vec<Finding> {
    while let Some(first) = findings.iter().position(|finding| finding.group.is_some()) {
        let group = findings[first].group;
        let is_member = |finding: &Finding| finding.group == group;
        if findings.iter().any(|finding| is_member(finding) && finding.waived) {
            findings.iter_mut().filter(|it| is_member(it)).for_each(|it| it.group = None);
        } else {
            let members = findings.extract_if(.., |finding| is_member(finding)).collect();
            findings.insert(first, joined(members));
        }
    }
    findings
}

/// One finding for all `members`. The first must be the most severe, since its severity is kept.
fn joined(members: Vec<Finding>) -> Finding {
    let names = members.iter().filter_map(|member| member.subformula.as_deref());
    let message = format!(
        "the property holds without any one of `{}`, but not without all of them",
        names.collect::<Vec<_>>().join("`, `")
    );
    let mut notes = Vec::new();
    for note in members.iter().flat_map(|member| &member.notes) {
        notes.extend((!notes.contains(note)).then(|| note.clone()));
    }
    let ranges = members.iter().flat_map(|member| member.ranges.clone()).collect();
    let label = Some("the others make this part needless".to_owned());
    Finding { message, notes, ranges, label, group: None, with_indices: None, ..members[0].clone() }
}
