//! All the checks of a model that has states to search, on a graph that they share.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::conclusion::{Decision, Update};
use super::definition::{Check, CheckKind};
use super::needless::Needs;
use super::probes::{probes, read_by, sought};
use super::progress::Recorder;
use super::trivial::{blocked_at_start, nothing_to_check};
use super::{all_runs, dropped, symmetry, unobservable};
use crate::automata::{Effort, Translator};
use crate::base::{Diagnostic, Excerpt, Result};
use crate::product::Run;
use crate::product::bindings::Bindings;
use crate::product::doubt::Doubt;
use crate::product::model::path::Path;
use crate::product::model::probes::{ProbeId, Probes};
use crate::product::model::successors::FairStatement;
use crate::product::model::{BoundModel, ModelSource, Reduction, Statement};
use crate::product::query::{Assumptions, QueryScope};
use crate::product::searcher::{Answer, Detail, Goal, KnownRuns, Searcher, Solution};
use crate::properties::inquiry::{Inquiry, Question, Replayer, claim_summary, tasks};
use crate::properties::report::{Expect, Finding, Location, Verdict};
use crate::properties::settings::{Settings, Vacuity};
use crate::properties::suite::Reading;
use crate::properties::vacuity::{self, Case, Judgement};

/// What all the checks of a model are run with.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub settings: &'a Settings,
    pub needs: &'a Needs,
    pub translator: &'a Translator,
    /// The violations of similar models, to be tried first. With them, no run is shown.
    pub known: Option<&'a KnownRuns>,
    pub recorder: Recorder<'a>,
}

/// Checks that share a graph.
struct Group<'a> {
    /// Each with its lints.
    checks: Vec<(&'a Check, &'a [Finding])>,
    /// Those of their atoms whose binding adds steps or states to the model.
    intrusive: &'a [String],
    settings: &'a Settings,
    needs: &'a Needs,
    translator: &'a Translator,
    known: Option<&'a KnownRuns>,
    recorder: Recorder<'a>,
}

/// A check whose probes are bound.
#[derive(Clone, Copy)]
struct Bound<'a> {
    check: &'a Check,
    lints: &'a [Finding],
    own: &'a [ProbeId],
    /// It has the scope of the check's queries.
    replayer: Replayer<'a>,
}

/// While several graphs wait, each may grow to the first of these sizes, and then each to the next. So
/// a large one does not hold back the early answers of the others.
const TURNS_IN_STATES: [usize; 3] = [1 << 16, 1 << 21, usize::MAX];

/// From this many states on, a search says what symmetry it has lost.
const LARGE_SEARCH: usize = 100_000;

/// Hands what each stage returns to `recorder`. Returns the statements that no run reaches.
pub(super) fn run<'a>(
    checks: impl Iterator<Item = (&'a Check, &'a Vec<Finding>)>,
    source: &dyn ModelSource,
    Context { settings, needs, translator, known, recorder }: Context,
) -> Result<Vec<Statement>> {
    // An atom that adds a step to the model must not do so for the checks that do not read it.
    let mut by_steps = BTreeMap::<_, Vec<_>>::new();
    for (check, lints) in checks {
        by_steps
            .entry(source.intrusive_atoms(probes(&[check]).0.all()))
            .or_default()
            .push((check, &lints[..]));
    }
    let mut unreached = None;
    for (intrusive, checks) in by_steps {
        let group =
            Group { checks, intrusive: &intrusive, settings, needs, translator, known, recorder };
        let (leading, mut following) = group.split_by_representatives(source);
        let own = leading.run_in_turns(source)?;
        following.leave_out_mirrored();
        // Every group is run. Only the first one's unreached statements are kept.
        unreached.get_or_insert(own.or(following.run_in_turns(source)?));
    }
    Ok(unreached.flatten().unwrap_or_default())
}

impl Group<'_> {
    /// The checks that are searched in any case, and the instances that mirror one of those if its result
    /// says nothing about particular processes.
    fn split_by_representatives(&self, source: &dyn ModelSource) -> (Self, Self) {
        let [mut leading, mut following] = [(); 2].map(|()| Self { checks: Vec::new(), ..*self });
        for instances in self.checks.chunk_by(|a, b| a.0.slot.result == b.0.slot.result) {
            let checks: Vec<_> = instances.iter().map(|it| it.0).collect();
            let firsts = symmetry::representatives(&checks, source, self.settings.reduction());
            for (at, (&(check, lints), first)) in instances.iter().zip(firsts).enumerate() {
                if first != at && lints.is_empty() {
                    self.recorder.progress.mirror(check.slot, checks[first].slot);
                }
                if first == at { &mut leading } else { &mut following }.checks.push((check, lints));
            }
        }
        (leading, following)
    }

    fn leave_out_mirrored(&mut self) {
        let progress = self.recorder.progress;
        for (check, _) in self.checks.extract_if(.., |it| progress.is_decided(it.0.slot)) {
            // If the representative needs one of these, that has been recorded.
            check.scope.written.texts().for_each(|text| self.needs.record(text, true));
        }
    }

    /// Runs the checks on one graph, or on several that have more symmetry. Returns the unreached
    /// statements, if a search has seen every state.
    fn run_in_turns(mut self, source: &dyn ModelSource) -> Result<Option<Vec<Statement>>> {
        let (progress, mut unreached) = (self.recorder.progress, None);
        self.checks.retain(|it| progress.is_wanted(it.0.slot));
        let checks: Vec<_> = self.checks.iter().map(|it| it.0).collect();
        let part = |positions: Vec<usize>| Self {
            checks: positions.into_iter().map(|at| self.checks[at]).collect(),
            ..self
        };
        let mut parts: Vec<_> = symmetry::sharing(&checks, source, self.settings.reduction())
            .into_iter()
            .map(part)
            .collect();
        let is_open =
            |it: &(&Check, _)| progress.is_wanted(it.0.slot) && !progress.is_decided(it.0.slot);
        for most in TURNS_IN_STATES {
            for at in 0..parts.len() {
                parts.iter_mut().for_each(|part| part.checks.retain(is_open));
                let is_alone = parts.iter().filter(|it| !it.checks.is_empty()).count() == 1;
                if !parts[at].checks.is_empty() {
                    unreached = unreached
                        .or(parts[at].run(source, if is_alone { usize::MAX } else { most })?);
                }
            }
        }
        Ok(unreached)
    }

    /// Leaves the checks undecided that need more than about `most` states.
    fn run(&self, source: &dyn ModelSource, most: usize) -> Result<Option<Vec<Statement>>> {
        let &Self { settings, recorder, .. } = self;
        let (budget, announce) = (recorder.budget, || recorder.announce());
        let checks: Vec<_> = self.checks.iter().map(|(check, _)| *check).collect();
        let (mut probes, own_probes) = probes(&checks);
        // A saved run lists its atoms but not its claims. A claim's intrusive atoms are added as
        // atoms, so that a replay has the same steps.
        for atom in self.intrusive {
            probes.add_atom(atom, "<formula>");
        }
        let bindings = Bindings::new(source, &probes, settings.reduction());
        let (model, probes) = (bindings.model(Reduction::None)?, &probes);
        let mut scopes = BTreeMap::new();
        for Check { scope, .. } in &checks {
            let parts = || {
                (Assumptions::new(scope.meanings()), fair_statements(scope.fair(), probes, model))
            };
            scopes.entry(Arc::as_ptr(scope)).or_insert_with(parts);
        }
        let bound = self.checks.iter().zip(&own_probes).map(|(&(check, lints), own)| {
            let (assumptions, fair) = &scopes[&Arc::as_ptr(&check.scope)];
            let (fairness, dead_end) = (check.scope.fairness(), model.dead_end());
            let scope = QueryScope { names: source, probes, assumptions, fairness, fair, dead_end };
            Bound { check, lints, own, replayer: Replayer { model, scope, budget } }
        });
        let bound: Vec<_> = bound.collect();
        let mut inquiry = Inquiry {
            source,
            searcher: Searcher::new(&bindings, settings.strategy(), budget)
                .before_long_work(&announce)
                .trying_first(self.known),
            scope: bound[0].replayer.scope,
            shows_runs: self.known.is_none(),
            translator: self.translator.clone().limits(budget.limits.clone()),
            limits: &budget.limits,
        };
        let held = self.decide_all(&bound, &mut inquiry, most)?;
        if settings.vacuity != Some(Vacuity::Off) {
            held.iter().try_for_each(|it| self.try_without_each(it, &mut inquiry))?;
        }
        inquiry.searcher.unreached()
    }

    /// Takes each check through all its stages. Returns the temporal ones that hold, as they should.
    fn decide_all<'m>(
        &self,
        bound: &[Bound<'m>],
        inquiry: &mut Inquiry<'m, '_>,
        most: usize,
    ) -> Result<Vec<Bound<'m>>> {
        let (settings, progress) = (self.settings, self.recorder.progress);
        let is_wanted = |it: &Bound| progress.is_wanted(it.check.slot);
        let detail = if inquiry.shows_runs { Detail::Path } else { Detail::Remembered };
        let questions =
            bound.iter().map(|it| violation(it, it.replayer.scope, &inquiry.translator, detail));
        let (tasks, limits) = tasks(questions.collect());
        let asked: Vec<_> = (0..bound.len()).filter(|&it| limits[it].is_none()).collect();
        let unbuilt = limits.iter().enumerate();
        let unbuilt =
            unbuilt.filter_map(|(it, limit)| Some((it, Solution::cut_short((*limit)?, 0))));
        let mut solved: Vec<_> = unbuilt.collect();
        let (mut agenda, mut decided, mut held) =
            (inquiry.searcher.agenda(&tasks)?, Vec::new(), Vec::new());
        loop {
            for (at, solution) in solved.into_iter().filter(|(at, _)| is_wanted(&bound[*at])) {
                let Some(case) = self.record_decision(bound[at], solution, inquiry)? else {
                    continue;
                };
                held.extend(
                    ((case.verdict, case.expect) == (Verdict::Holds, Expect::Holds))
                        .then_some(bound[at]),
                );
                decided.push((bound[at], case));
            }
            agenda.retain(|task| is_wanted(&bound[asked[task]]));
            decided.retain(|(it, _)| is_wanted(it));
            // Judging can take long too, so it waits until the other checks have had their chance.
            let is_quick = settings.vacuity == Some(Vacuity::Off) && settings.witness != Some(true);
            let is_over = agenda.is_past(most);
            if is_quick
                || ((is_over || inquiry.searcher.has_only_long_work(&agenda))
                    && progress.go_on().is_ok())
            {
                decided.sort_by_key(|(it, _)| (it.check.slot.result, it.check.slot.instance));
                while let Some(scope) = decided.first().map(|(it, _)| &it.check.scope) {
                    let alike =
                        decided.extract_if(.., |(it, _)| Arc::ptr_eq(&it.check.scope, scope));
                    let (alike, cases): (Vec<_>, _) = alike.unzip();
                    self.record_judgements(&alike, cases, inquiry)?;
                }
            }
            progress.go_on()?;
            if is_over {
                held.retain(is_wanted);
                return Ok(held);
            }
            solved = inquiry.searcher.advance(&mut agenda)?;
            solved.iter_mut().for_each(|(task, _)| *task = asked[*task]);
        }
    }

    /// Records the decision of a check, and returns what later stages need of it.
    fn record_decision<'m>(
        &self,
        Bound { check, lints, own, replayer }: Bound<'m>,
        solution: Solution,
        inquiry: &mut Inquiry<'m, '_>,
    ) -> Result<Option<Case<'m>>> {
        let Replayer { model, scope, .. } = replayer;
        inquiry.scope = scope;
        let symmetry = inquiry.searcher.symmetry(solution.level)?;
        let is_large = match solution.answer {
            Answer::Absent(_) => solution.states >= LARGE_SEARCH,
            _ => matches!(solution.answer, Answer::Unknown(Doubt::Limit(_))),
        };
        if is_large {
            self.recorder.progress.add_notes(&symmetry.lost);
        }
        let decision = decide(check, own, solution, inquiry, replayer)?;
        let fair = check.scope.fair().iter().filter_map(|label| scope.probes.fair(label));
        let warnings =
            read_by(check, own, scope.probes, scope.assumptions.whole()).into_iter().chain(fair);
        let warnings = Diagnostic::distinct(warnings.flat_map(|it| model.warnings(it.0)));
        let mut findings = lints.to_vec();
        findings.extend(warnings.into_iter().map(Finding::from));
        if self.settings.vacuity != Some(Vacuity::Off) && decision.verdict == Verdict::Holds {
            findings.extend(nothing_to_check(check, &decision.case(check)));
            findings.extend(blocked_at_start(check, own, inquiry)?);
        }
        let mut decision = Decision { findings, symmetry: symmetry.described(), ..decision };
        if let (&CheckKind::Flaw(flaw), Verdict::Violated, Some(most)) =
            (&check.kind, decision.verdict, self.settings.all_runs)
        {
            // The verdict stands even if the command is ended while the runs are gathered.
            self.recorder.record(check.slot, Update::Decided(decision.clone().into()));
            all_runs::add(&mut decision, flaw, most, replayer)?;
        }
        // The later stages have nothing to add to a violation that was not expected.
        let is_refuted = decision.verdict == Verdict::Violated && check.expect == Expect::Holds;
        let goes_on = !matches!(check.kind, CheckKind::Flaw(_)) && !is_refuted;
        let case = goes_on.then(|| decision.case(check));
        self.recorder.record(check.slot, Update::Decided(decision.into()));
        if !goes_on {
            self.recorder.record(check.slot, Update::Judged(Box::default()));
            self.recorder.record(check.slot, Update::Finished(Vec::new()));
        }
        Ok(case)
    }

    /// Takes checks of one scope through vacuity and witnesses, side by side.
    fn record_judgements<'m>(
        &self,
        bound: &[Bound<'m>],
        mut cases: Vec<Case>,
        inquiry: &mut Inquiry<'m, '_>,
    ) -> Result<()> {
        let replayer = bound[0].replayer;
        inquiry.scope = replayer.scope;
        let checks: Vec<_> = bound.iter().map(|it| (it.check, it.own)).collect();
        let judgements = match self.settings.vacuity {
            Some(Vacuity::Off) => vec![Judgement::default(); cases.len()],
            _ => judge(&checks, &cases, inquiry, replayer)?,
        };
        for ((it, case), judgement) in bound.iter().zip(&mut cases).zip(judgements) {
            case.findings = judgement.among(&case.findings);
            self.recorder.record(it.check.slot, Update::Judged(judgement.into()));
        }
        for (it, case) in bound.iter().zip(&cases) {
            let witnesses = match self.settings.witness {
                Some(true) => vacuity::witnesses(case, inquiry, replayer)?,
                _ => Vec::new(),
            };
            self.recorder.record(it.check.slot, Update::Finished(witnesses));
        }
        Ok(())
    }

    /// Asks whether a check that holds does so without each of its assumptions and fair statements. An
    /// assumption may be what keeps the search finite, so the graph may grow only a little for this.
    fn try_without_each(&self, bound: &Bound, inquiry: &mut Inquiry) -> Result<()> {
        let (scope, Replayer { model, scope: whole, .. }) = (&bound.check.scope, bound.replayer);
        for (at, text) in scope.written.texts().enumerate().filter(|(_, it)| self.needs.is_open(it))
        {
            let (mut meanings, mut fair) = (scope.meanings(), scope.fair().to_vec());
            match at.checked_sub(meanings.len()) {
                None => drop(meanings.remove(at)),
                Some(label) => drop(fair.remove(label)),
            }
            let (assumptions, fair) =
                (&Assumptions::new(meanings), &fair_statements(&fair, whole.probes, model));
            let translator = inquiry.translator.clone().effort(Effort::Low);
            let question = violation(
                bound,
                QueryScope { assumptions, fair, ..whole },
                &translator,
                Detail::Hint,
            );
            let answer = inquiry.ask(vec![question])?.remove(0).answer;
            self.needs.record(text, matches!(answer, Answer::Absent(_)));
        }
        Ok(())
    }
}

fn fair_statements(
    labels: &[Excerpt],
    probes: &Probes,
    model: &dyn BoundModel,
) -> Vec<FairStatement> {
    labels
        .iter()
        .filter_map(|it| probes.fair(it))
        .flat_map(|it| model.fair_statements(it.0))
        .collect()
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
fn violation(
    &Bound { check, own, .. }: &Bound,
    scope: QueryScope,
    translator: &Translator,
    detail: Detail,
) -> Question {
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
    Question { name: check.name.clone(), goal, detail }
}

fn decide(
    check: &Check,
    own: &[ProbeId],
    Solution { answer, states, notes, .. }: Solution,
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
