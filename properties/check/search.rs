//! All the checks of a model that has states to search, on a graph that they share.

use std::collections::BTreeMap;

use super::conclusion::{Decision, Update};
use super::plan::{Check, CheckKind, Plan};
use super::probes::{probes, read_by, sought};
use super::progress::Recorder;
use super::trivial::{blocked_at_start, nothing_to_check};
use super::{dropped, unobservable};
use crate::automata::Translator;
use crate::base::{Diagnostic, Result};
use crate::product::Run;
use crate::product::bindings::Bindings;
use crate::product::model::path::Path;
use crate::product::model::probes::ProbeId;
use crate::product::model::{ModelSource, Reduction, Statement};
use crate::product::query::{Assumptions, QueryScope};
use crate::product::searcher::{Answer, Detail, Goal, Searcher, Solution};
use crate::properties::inquiry::{Inquiry, Question, Replayer, claim_summary, tasks};
use crate::properties::report::{Expect, Finding, Location, Verdict};
use crate::properties::settings::{Settings, Vacuity};
use crate::properties::suite::Reading;
use crate::properties::vacuity::{self, Case, Judgement};

/// Checks that share a graph.
struct Group<'a> {
    plan: &'a Plan<'a>,
    /// Their positions in the plan.
    positions: Vec<usize>,
    /// Those of their atoms whose binding adds steps or states to the model.
    intrusive: Vec<String>,
    assumptions: &'a Assumptions,
    /// The lints of each of the plan's checks, by position.
    lints: &'a [Vec<Finding>],
    settings: &'a Settings,
    recorder: Recorder<'a>,
}

/// A temporal check that has its verdict.
struct Decided<'a> {
    /// Its position in the plan.
    at: usize,
    own: &'a [ProbeId],
    case: Case<'a>,
}

/// Hands what each stage returns to `recorder`. Returns the statements that no run reaches.
pub(super) fn run(
    plan: &Plan,
    lints: &[Vec<Finding>],
    source: &dyn ModelSource,
    settings: &Settings,
    recorder: Recorder,
) -> Result<Vec<Statement>> {
    let assumptions = &Assumptions::new(plan.assumptions.iter().map(Reading::meaning).collect());
    // An atom that adds a step to the model must not do so for the checks that do not read it.
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (at, check) in plan.checks.iter().enumerate() {
        let (probes, _) = probes(&[check], assumptions.whole());
        groups.entry(source.intrusive_atoms(probes.all())?).or_default().push(at);
    }
    let mut unreached = None;
    for (intrusive, positions) in groups {
        let group = Group { plan, positions, intrusive, assumptions, lints, settings, recorder };
        // Every group is run. Only the first one's unreached statements are kept.
        unreached.get_or_insert(group.run(source)?);
    }
    Ok(unreached.unwrap_or_default())
}

impl Group<'_> {
    fn run(&self, source: &dyn ModelSource) -> Result<Vec<Statement>> {
        let &Self { plan, ref positions, assumptions, settings, recorder, .. } = self;
        let (budget, announce) = (recorder.budget(), || recorder.announce());
        let checks: Vec<_> = positions.iter().map(|&at| &plan.checks[at]).collect();
        let (mut probes, own_probes) = probes(&checks, assumptions.whole());
        // A saved run lists its atoms but not its claims. A claim's intrusive atoms are added as
        // atoms, so that a replay has the same steps.
        for atom in &self.intrusive {
            probes.add_atom(atom, "<formula>");
        }
        let bindings = Bindings::new(source, &probes, settings.reduction());
        let model = bindings.model(Reduction::None)?;
        let (probes, fairness) = (&probes, settings.fairness.unwrap_or_default());
        let replayer = Replayer { model, probes, assumed: assumptions.whole(), fairness, budget };
        let mut inquiry = Inquiry {
            source,
            searcher: Searcher::new(&bindings, settings.strategy(), budget)
                .before_long_work(&announce),
            scope: QueryScope { probes, assumptions, fairness, dead_end: model.dead_end() },
            translator: Translator::new().limits(budget.limits.clone()),
            limits: &budget.limits,
        };
        let questions =
            checks.iter().zip(&own_probes).map(|(it, own)| violation(it, own, &inquiry));
        let (tasks, limits) = tasks(questions.collect());
        let asked: Vec<_> = (0..checks.len()).filter(|&it| limits[it].is_none()).collect();
        let unbuilt = limits.iter().enumerate();
        let unbuilt =
            unbuilt.filter_map(|(it, limit)| Some((it, Solution::cut_short((*limit)?, 0))));
        let mut solved: Vec<_> = unbuilt.collect();
        let (mut agenda, mut decided) = (inquiry.searcher.agenda(&tasks)?, Vec::new());
        loop {
            for (it, solution) in solved {
                let (at, own) = (positions[it], &own_probes[it]);
                decided.extend(self.record_decision(at, own, solution, &mut inquiry, replayer)?);
            }
            // Judging can take long too, so it waits until the other checks have had their chance.
            let is_quick = settings.vacuity == Some(Vacuity::Off) && settings.witness != Some(true);
            let is_due = inquiry.searcher.has_only_long_work(&agenda) && recorder.go_on().is_ok();
            if !decided.is_empty() && (is_quick || is_due) {
                self.record_judgements(std::mem::take(&mut decided), &mut inquiry, replayer)?;
            }
            recorder.go_on()?;
            if agenda.is_empty() {
                return inquiry.searcher.unreached();
            }
            solved = inquiry.searcher.advance(&mut agenda)?;
            solved.iter_mut().for_each(|(task, _)| *task = asked[*task]);
        }
    }

    /// Records the decision of the check at this position, and returns what later stages need of it.
    fn record_decision<'a>(
        &'a self,
        at: usize,
        own: &'a [ProbeId],
        solution: Solution,
        inquiry: &mut Inquiry,
        replayer: Replayer,
    ) -> Result<Option<Decided<'a>>> {
        let (Self { plan, settings, .. }, Replayer { model, probes, assumed, .. }) =
            (self, replayer);
        let (check, is_judged) = (&plan.checks[at], settings.vacuity != Some(Vacuity::Off));
        let decision = decide(check, own, solution, inquiry, replayer)?;
        let warnings = read_by(check, own, probes, assumed).into_iter();
        let warnings = Diagnostic::distinct(warnings.flat_map(|it| model.warnings(it.0)));
        let mut findings = self.lints[at].clone();
        findings.extend(warnings.into_iter().map(Finding::from));
        if is_judged && decision.verdict == Verdict::Holds {
            findings.extend(nothing_to_check(check, &decision.case(check)));
            findings.extend(blocked_at_start(check, own, inquiry)?);
        }
        // The warnings about the assumptions are given once, with the first check that uses them.
        let is_temporal = |at: &usize| !matches!(plan.checks[*at].kind, CheckKind::Flaw(_));
        if self.positions.iter().copied().find(is_temporal) == Some(at) {
            let warnings = plan.assumptions.iter().flat_map(|reading| &reading.warnings);
            findings.extend(warnings.cloned().map(Finding::from));
        }
        let decision = Decision { findings, ..decision };
        // The later stages have nothing to add to a violation that was not expected.
        let is_refuted = decision.verdict == Verdict::Violated && check.expect == Expect::Holds;
        let goes_on = is_temporal(&at) && !is_refuted;
        let decided = goes_on.then(|| Decided { at, own, case: decision.case(check) });
        self.recorder.record(at, Update::Decided(decision.into()));
        if !goes_on {
            self.recorder.record(at, Update::Judged(Box::default()));
            self.recorder.record(at, Update::Finished(Vec::new()));
        }
        Ok(decided)
    }

    /// Takes checks through vacuity and witnesses, side by side.
    fn record_judgements(
        &self,
        mut decided: Vec<Decided>,
        inquiry: &mut Inquiry,
        replayer: Replayer,
    ) -> Result<()> {
        decided.sort_by_key(|it| it.at);
        let positions: Vec<_> = decided.iter().map(|it| it.at).collect();
        let checks: Vec<_> = decided.iter().map(|it| (&self.plan.checks[it.at], it.own)).collect();
        let mut cases: Vec<_> = decided.into_iter().map(|it| it.case).collect();
        let judgements = match self.settings.vacuity {
            Some(Vacuity::Off) => vec![Judgement::default(); cases.len()],
            _ => judge(&checks, &cases, inquiry, replayer)?,
        };
        for ((&at, case), judgement) in positions.iter().zip(&mut cases).zip(judgements) {
            case.findings = judgement.among(&case.findings);
            self.recorder.record(at, Update::Judged(judgement.into()));
        }
        for (&at, case) in positions.iter().zip(&cases) {
            let witnesses = match self.settings.witness {
                Some(true) => vacuity::witnesses(case, inquiry, replayer)?,
                _ => Vec::new(),
            };
            self.recorder.record(at, Update::Finished(witnesses));
        }
        Ok(())
    }
}

/// A judgement for each of `cases`. `checks` has the check of each, with its own probes.
fn judge(
    checks: &[(&Check, &[ProbeId])],
    cases: &[Case],
    inquiry: &mut Inquiry,
    replayer: Replayer,
) -> Result<Vec<Judgement>> {
    let of_parts = vacuity::judge(cases, inquiry, replayer)?;
    let of_prefixes = dropped::judge(checks, cases, &of_parts, inquiry, replayer)?;
    let of_atoms = unobservable::judge(checks, cases, inquiry)?;
    let all = of_parts.into_iter().zip(of_prefixes).zip(of_atoms);
    Ok(all.map(|((parts, prefixes), atoms)| parts.and(prefixes).and(atoms)).collect())
}

/// Asks whether some run violates the check.
fn violation(check: &Check, own: &[ProbeId], inquiry: &Inquiry) -> Question {
    let Inquiry { scope, translator, .. } = inquiry;
    let goal = match &check.kind {
        CheckKind::Flaw(flaw) => Ok(Goal::Flaw(*flaw)),
        CheckKind::Claim(_, claim) => scope.claim(claim, own, translator).map(Goal::Run),
        CheckKind::Progress => {
            scope.formula(&sought(check), translator).map(|query| Goal::Run(query.without_stops()))
        }
        CheckKind::Formula(_) | CheckKind::Accept => {
            scope.formula(&sought(check), translator).map(Goal::Run)
        }
    };
    Question { name: check.name.clone(), goal, detail: Detail::Path }
}

fn decide(
    check: &Check,
    own: &[ProbeId],
    Solution { answer, states, notes }: Solution,
    inquiry: &mut Inquiry,
    replayer: Replayer,
) -> Result<Decision> {
    let is_to_hold = check.expect == Expect::Holds;
    let decision = match answer {
        Answer::Absent(_) => {
            let as_expected = Some(is_to_hold);
            Decision { verdict: Verdict::Holds, as_expected, ..Decision::default() }
        }
        Answer::Unknown(doubt) => {
            let notes = [vec![replayer.doubt(doubt, states)], notes].concat();
            Decision { notes, ..Decision::default() }
        }
        Answer::Found(path) => {
            let shown = path.map(|path| counterexample(check, own, &path, replayer)).transpose()?;
            let as_expected = Some(!is_to_hold);
            Decision { verdict: Verdict::Violated, as_expected, ..shown.unwrap_or_default() }
        }
    };
    let decision = Decision { states: states as u64, ..decision };
    match (check.reading(), check.expect) {
        (Some(reading), Expect::Possible) => {
            with_possibility(decision, &check.name, reading, inquiry, replayer)
        }
        _ => Ok(decision),
    }
}

/// The fields of a decision that show the run along `path`.
fn counterexample(
    check: &Check,
    own: &[ProbeId],
    path: &Path,
    replayer: Replayer,
) -> Result<Decision> {
    let summary = |run: &Run| {
        let start = run.prefix_end();
        match check.kind {
            CheckKind::Accept => {
                format!("the loop after step {start} passes an accept label for ever")
            }
            CheckKind::Progress => {
                format!("the loop after step {start} never passes a progress label")
            }
            _ => claim_summary(run),
        }
    };
    let shown = match &check.kind {
        CheckKind::Flaw(flaw) => replayer.flaw(*flaw, path)?,
        CheckKind::Formula(reading) => replayer.formula(reading, &sought(check), path)?,
        _ => replayer.labelled(&sought(check), own, path, summary)?,
    };
    Ok(Decision {
        notes: if check.expect == Expect::Holds { shown.notes } else { Vec::new() },
        counterexample: Some(shown.run),
        error_place: shown.error_place.as_ref().map(Location::from),
        ..Decision::default()
    })
}

/// A property that is expected to be possible passes if some run satisfies it, whatever its verdict.
fn with_possibility(
    decision: Decision,
    name: &str,
    reading: &Reading,
    inquiry: &mut Inquiry,
    replayer: Replayer,
) -> Result<Decision> {
    let formula = reading.meaning();
    Ok(match inquiry.example(name, &formula)? {
        Answer::Absent(_) => Decision { as_expected: Some(false), ..decision },
        Answer::Found(path) => {
            let shown = path.map(|path| replayer.formula(reading, &formula, &path)).transpose()?;
            Decision { as_expected: Some(true), witness: shown.map(|it| it.run), ..decision }
        }
        Answer::Unknown(doubt) => {
            let notes = vec![replayer.doubt(doubt, decision.states as usize)];
            Decision { as_expected: None, notes, ..decision }
        }
    })
}
