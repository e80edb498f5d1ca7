//! *Dropped* violations: prefixes that violate a property, but that no counted run starts with.
//!
//! Only infinite runs that meet the assumptions count. So a model that breaks a safety property
//! and then blocks for ever may still get the verdict `holds`.

use super::definition::{Check, CheckKind};
use super::probes::sought;
use crate::base::Result;
use crate::product::Run;
use crate::product::model::path::Path;
use crate::product::model::probes::ProbeId;
use crate::product::query::{Assumptions, QueryScope};
use crate::product::searcher::{Answer, Goal};
use crate::properties::inquiry::{Inquiry, Question, Replayer, claim_summary};
use crate::properties::report::{DROPPED, Expect, Finding, Verdict};
use crate::properties::vacuity::{Case, Judgement, NO_RUN};

/// A judgement for each of `cases`. `checks` has the check of each, with its own probes, and
/// `earlier` what vacuity has found.
pub(super) fn judge(
    checks: &[(&Check, &[ProbeId])],
    cases: &[Case],
    earlier: &[Judgement],
    inquiry: &mut Inquiry,
    replayer: Replayer,
) -> Result<Vec<Judgement>> {
    let Inquiry { scope, translator, .. } = &*inquiry;
    let (mut asked, mut questions) = (Vec::new(), Vec::new());
    for (at, &(check, own)) in checks.iter().enumerate() {
        let applies = scope.drops_prefixes()
            && (cases[at].verdict, check.expect) == (Verdict::Holds, Expect::Holds)
            && earlier[at].after_lints.iter().all(|finding| finding.code != NO_RUN);
        let query = match &check.kind {
            CheckKind::Formula(_) if applies => scope.formula_prefix(&sought(check), translator),
            CheckKind::Claim(_, claim) if applies => scope.claim_prefix(claim, own, translator),
            _ => continue,
        };
        if let Some(goal) = query.map(|query| query.map(Goal::Run)).transpose() {
            questions.push(Question { name: check.name.clone(), goal, detail: inquiry.detail() });
            asked.push(at);
        }
    }
    let is_assumed = !scope.assumptions.is_empty();
    let mut judgements = vec![Judgement::default(); cases.len()];
    for (at, solution) in asked.into_iter().zip(inquiry.ask(questions)?) {
        let (check, own) = checks[at];
        judgements[at] = match solution.answer {
            Answer::Absent(_) => continue,
            Answer::Unknown(doubt) => Judgement::undecided(replayer.doubt(doubt, 0)),
            Answer::Found(path) => Judgement {
                before_lints: vec![finding(&cases[at], is_assumed)],
                dropped_prefix: path.map(|it| prefix(check, own, &it, replayer)).transpose()?,
                ..Judgement::default()
            },
        };
    }
    Ok(judgements)
}

fn prefix(check: &Check, own: &[ProbeId], path: &Path, replayer: Replayer) -> Result<Run> {
    let assumptions = &Assumptions::new(Vec::new());
    let replayer = Replayer { scope: QueryScope { assumptions, ..replayer.scope }, ..replayer };
    let shown = match check.reading() {
        Some(reading) => replayer.formula(reading, &sought(check), path)?,
        None => replayer.labelled(&sought(check), own, path, claim_summary)?,
    };
    Ok(shown.run)
}

fn finding(case: &Case, is_assumed: bool) -> Finding {
    let message = "the model can violate this property, but no run that does so counts";
    let why = match is_assumed {
        true => {
            "after the steps shown no assumption is broken, but the model cannot go on to meet them"
        }
        false => "after the steps shown, every path ends in a state with no successor",
    };
    Finding { notes: vec![why.to_owned()], ..case.error(DROPPED, message) }
}
