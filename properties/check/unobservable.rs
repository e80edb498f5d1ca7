//! Atoms that no state of the model can show, so that a check which reads them proves nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::definition::Check;
use super::probes::read_by;
use crate::base::{Diagnostic, Result, Severity};
use crate::product::model::UNOBSERVABLE;
use crate::product::model::probes::ProbeId;
use crate::properties::inquiry::Inquiry;
use crate::properties::report::Finding;
use crate::properties::vacuity::{Case, Judgement};

/// A judgement for each of `cases`. `checks` has the check of each, with its own probes.
pub(super) fn judge(
    checks: &[(&Check, &[ProbeId])],
    cases: &[Case],
    inquiry: &mut Inquiry,
) -> Result<Vec<Judgement>> {
    let (probes, assumed) = (inquiry.scope.probes, inquiry.scope.assumptions.whole());
    let read = |(&(check, own), case): (&(&Check, &[ProbeId]), &Case)| match case.as_expected {
        Some(true) => read_by(check, own, probes, assumed),
        _ => Vec::new(),
    };
    let reads: Vec<_> = checks.iter().zip(cases).map(read).collect();
    let all = Vec::from_iter(reads.iter().flatten().copied().collect::<BTreeSet<_>>());
    let answers = inquiry.searcher.unobservable(&all)?;
    let answers: BTreeMap<_, _> = all.into_iter().zip(answers).collect();
    let judgement = |reads: Vec<ProbeId>| {
        let (mut judgement, mut reported) = (Judgement::default(), BTreeSet::new());
        for probe in reads {
            match &answers[&probe] {
                Ok(None) => {}
                // Several guards of a claim may contain the same atom, which is reported once.
                Ok(Some(why)) if !reported.insert(&why.message) => {}
                Ok(Some(why)) => judgement.before_lints.push(finding(why, probes.name(probe))),
                Err(limit) => judgement = judgement.and(Judgement::undecided(limit.to_string())),
            }
        }
        judgement
    };
    Ok(reads.into_iter().map(judgement).collect())
}

pub(super) fn finding(why: &Diagnostic, atom: &str) -> Finding {
    let error = Diagnostic { severity: Severity::Error, code: Some(UNOBSERVABLE), ..why.clone() };
    Finding { subformula: Some(atom.to_owned()), ..error.into() }
}
