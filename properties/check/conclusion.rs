//! The one place that makes a result, from what the stages of a check have returned.

use hashbrown::HashSet;

use super::definition::Check;
use super::subject::Subject;
use crate::base::terminal::on_one_line;
use crate::base::{Limit, Severity};
use crate::ltl::parse::IndexValues;
use crate::product::{Fairness, Run};
use crate::properties::report::instances::{add_written_parts, for_instance, joined_findings};
use crate::properties::report::{
    CheckResult, Expect, Finding, KeyResult, Location, Pending, Status, Verdict,
};
use crate::properties::settings::Vacuity;
use crate::properties::suite::{Reading, Waiver};
use crate::properties::vacuity::{self, Case, Extent, Judgement};

/// What a search or a monitor has made of a check.
#[derive(Clone, Default)]
pub(super) struct Decision {
    pub verdict: Verdict,
    /// Whether the check's expectation is met. `None` if that is not known.
    pub as_expected: Option<bool>,
    pub states: u64,
    /// The symmetry that the search has used.
    pub symmetry: Vec<String>,
    pub notes: Vec<String>,
    pub counterexample: Option<Run>,
    pub more_counterexamples: Vec<Run>,
    /// For a property that is expected to be possible.
    pub witness: Option<Run>,
    /// The statement that fails or waits, for `assert` and `deadlock`.
    pub error_place: Option<Location>,
    /// The lints of its formula, and the warnings about how that was read.
    pub findings: Vec<Finding>,
    /// For a log: the row that decided the verdict.
    pub row: Option<u64>,
    /// For a log: what the property still waits for.
    pub pending: Vec<Pending>,
    pub keys: Vec<KeyResult>,
}

/// What a stage has returned for a check.
pub(super) enum Update {
    Decided(Box<Decision>),
    Judged(Box<Judgement>),
    /// With its witnesses. Nothing follows.
    Finished(Vec<Run>),
}

/// How far a check's result has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Unfinished,
    Finished,
    /// It has been handed out ahead of the report, after this many others.
    Announced(usize),
}

/// All that is known of one check.
#[derive(Clone, Default)]
pub(super) struct CheckRecord {
    pub name: String,
    pub model: Option<String>,
    pub stage: Stage,
    model_file: Option<String>,
    expect: Expect,
    description: Option<String>,
    formula: Option<String>,
    location: Option<Location>,
    fairness: Option<Fairness>,
    assumptions: Vec<String>,
    fair: Vec<String>,
    is_of_log: bool,
    by: Option<String>,
    /// The warnings that are about no one instance.
    warnings: Vec<Finding>,
    /// One for each instance of an outer `forall`, or else just one.
    parts: Vec<Part>,
    /// The position of the violated one that the result shows.
    violated: Option<usize>,
    finished_parts: usize,
    /// The limit that kept the remaining stages from running.
    limit: Option<Limit>,
}

/// What the stages have returned for a check, or for one of its instances.
#[derive(Clone, Default)]
struct Part {
    values: Option<IndexValues>,
    decision: Option<Decision>,
    judgement: Option<Judgement>,
    witnesses: Vec<Run>,
    /// The instances that a symmetry of the model maps this one onto.
    mirrors: Vec<usize>,
}

/// A part, or all of them, with no stage missing. The findings are in the decision.
struct Outcome {
    values: Option<IndexValues>,
    decision: Decision,
    extent: Extent,
    dropped_prefix: Option<Run>,
    witnesses: Vec<Run>,
}

/// A result, and what the search for stale waivers needs to know of it.
pub(super) struct Concluded {
    pub result: CheckResult,
    /// Whether it has every finding that it could have.
    pub is_complete: bool,
    /// The positions of the waivers that matched a finding.
    pub used_waivers: Vec<usize>,
}

impl Decision {
    /// What the stages that judge it need to know.
    pub(super) fn case<'a>(&self, check: &'a Check) -> Case<'a> {
        Case {
            name: &check.name,
            reading: check.reading(),
            place: check.place.as_ref(),
            expect: check.expect,
            verdict: self.verdict,
            as_expected: self.as_expected,
            findings: self.findings.clone(),
        }
    }
}

impl CheckRecord {
    /// The warnings about an assumption are given once, with the first check that has it.
    pub(super) fn all(subject: &Subject, checks: &[Check]) -> Vec<Self> {
        let mut seen = HashSet::new();
        let record = |check: &Check| {
            let mut record = Self::new(subject, check);
            let new = check.scope.assumptions.iter().filter(|it| seen.insert(it.text()));
            record.warnings.extend(new.flat_map(|it| &it.warnings).cloned().map(Finding::from));
            record
        };
        checks.iter().map(record).collect()
    }

    fn new(subject: &Subject, check: &Check) -> Self {
        let part = |values| Part { values: Some(values), ..Part::default() };
        let parts: Vec<_> = check.instances().into_iter().map(part).collect();
        let warnings =
            check.reading().into_iter().flat_map(|it| &it.warnings).filter(|_| !parts.is_empty());
        let has_states = subject.system.states().is_ok();
        let Subject { entry, origin, system, .. } = subject;
        let file = origin
            .path
            .clone()
            .filter(|it| *it != *"-")
            .or_else(|| system.files(origin).into_iter().next());
        let suite_file = || entry.place.as_ref().map(|place| place.source().name().to_owned());
        Self {
            name: check.name.clone(),
            model: Some(entry.name.clone()),
            model_file: file.map(|file| file.display().to_string()).or_else(suite_file),
            expect: check.expect,
            description: check.description.clone(),
            formula: check.reading().map(Reading::text),
            location: check.place.as_ref().map(Into::into),
            is_of_log: !has_states,
            by: entry.by.clone(),
            fairness: has_states.then(|| check.scope.fairness()),
            assumptions: check
                .scope
                .written
                .assumptions
                .iter()
                .map(|it| on_one_line(it.text()))
                .collect(),
            fair: check
                .scope
                .fair()
                .iter()
                .filter(|_| has_states)
                .map(|it| it.text().to_owned())
                .collect(),
            warnings: warnings.cloned().map(Finding::from).collect(),
            parts: if parts.is_empty() { vec![Part::default()] } else { parts },
            ..Self::default()
        }
    }

    /// Stands for all checks, when a limit is reached before they are known.
    pub(super) fn of_unread_models(limit: Limit) -> Self {
        let notes = vec![format!("the models had not been read when {limit}")];
        let decision = Some(Decision { notes, ..Decision::default() });
        Self {
            name: "check".to_owned(),
            parts: vec![Part { decision, ..Part::default() }],
            ..Self::default()
        }
    }

    /// One violated instance finishes the check. On a log, that of the earliest row is shown.
    pub(super) fn update(&mut self, instance: usize, update: Update) {
        match update {
            Update::Decided(mut decision) => {
                // The lint knows nothing of missing values or of numbers that wrap.
                if decision.verdict == Verdict::Violated {
                    decision.findings.retain(|lint| lint.code != vacuity::ALWAYS_TRUE);
                }
                let row = |at: usize| self.parts[at].decision.as_ref().and_then(|it| it.row);
                if decision.verdict == Verdict::Violated
                    && self.violated.is_none_or(|at| decision.row < row(at))
                {
                    self.violated = Some(instance);
                }
                self.parts[instance].decision = Some(*decision);
            }
            Update::Judged(judgement) => self.parts[instance].judgement = Some(*judgement),
            Update::Finished(runs) => {
                self.parts[instance].witnesses = runs;
                let part = &self.parts[instance];
                let mirrors = if part.is_plain() { part.mirrors.clone() } else { Vec::new() };
                for &at in &mirrors {
                    let Part { decision, judgement, .. } = &self.parts[instance];
                    (self.parts[at].decision, self.parts[at].judgement) =
                        (decision.clone(), judgement.clone());
                }
                self.finished_parts += 1 + mirrors.len();
                let is_last =
                    self.finished_parts == self.parts.len() || self.violated == Some(instance);
                if is_last && self.stage == Stage::Unfinished {
                    self.stage = Stage::Finished;
                }
            }
        }
    }

    pub(super) fn mirror(&mut self, instance: usize, representative: usize) {
        self.parts[representative].mirrors.push(instance);
    }

    pub(super) fn is_decided(&self, instance: usize) -> bool {
        self.parts[instance].decision.is_some()
    }

    pub(super) fn violated_instance(&self) -> Option<usize> {
        self.violated
    }

    pub(super) fn cut_short(&mut self, limit: Limit) {
        self.limit.get_or_insert(limit);
    }

    /// A copy of the record. Counterexamples and witnesses can be large, so they are moved into it.
    pub(super) fn take(&mut self) -> Self {
        let without_runs = |part: &mut Part| {
            let decision = part.decision.as_mut().map(|it| Decision {
                counterexample: it.counterexample.take(),
                more_counterexamples: std::mem::take(&mut it.more_counterexamples),
                witness: it.witness.take(),
                keys: std::mem::take(&mut it.keys),
                ..it.clone()
            });
            let witnesses = std::mem::take(&mut part.witnesses);
            Part { decision, witnesses, ..part.clone() }
        };
        let parts = self.parts.iter_mut().map(without_runs).collect();
        Self { parts, ..self.clone() }
    }

    /// The keys of all instances, each with the worst that has become of it.
    fn take_keys(&mut self) -> Vec<KeyResult> {
        let decisions = self.parts.iter_mut().filter_map(|it| it.decision.as_mut());
        let mut keys: Vec<_> = decisions.flat_map(|it| std::mem::take(&mut it.keys)).collect();
        if self.parts.len() > 1 {
            keys.sort_by_key(|it| {
                (it.verdict != Verdict::Violated, it.row, it.pending.first().map(|it| it.row))
            });
            let mut seen = HashSet::new();
            keys.retain(|it| seen.insert(it.key.clone()));
        }
        keys
    }

    /// Applies the waivers and the policy, and gives the status. A missing stage never counts as
    /// passed.
    pub(super) fn conclude(mut self, policy: Vacuity, waivers: &[Waiver]) -> Concluded {
        let keys = self.take_keys();
        if let Some(violated) = self.violated {
            self.parts = vec![self.parts.swap_remove(violated)];
        }
        let (why, mut used_waivers) =
            (self.limit.unwrap_or(Limit::Interrupted).to_string(), Vec::new());
        let mut settled = |mut findings: Vec<Finding>| {
            if let Some(formula) = &self.formula {
                add_written_parts(&mut findings, formula);
            }
            let is_used =
                |&at: &usize| waivers[at].mark(&self.name, self.model.as_deref(), &mut findings);
            used_waivers.extend((0..waivers.len()).filter(is_used));
            graded(vacuity::with_groups_joined(findings), policy)
        };
        let outcomes = self.parts.into_iter().map(|part| {
            let mut outcome = part.outcome(&why);
            outcome.decision.findings = settled(outcome.decision.findings);
            outcome
        });
        let Outcome { values, mut decision, extent, dropped_prefix, witnesses } =
            Outcome::joined(outcomes.collect());
        if let Extent::Undecided(why) = &extent {
            let finding = vacuity::undecided(self.location.clone(), self.formula.clone(), why);
            decision.notes.push(format!("{}; {why}", finding.message));
            self.warnings.push(finding);
        }
        let findings = [decision.findings, settled(self.warnings)].concat();
        let is_complete = extent == Extent::Complete;
        let is_vacuous = findings.iter().any(Finding::is_error);
        let status = match decision.as_expected {
            Some(false) => Status::Failed,
            _ if is_vacuous && policy != Vacuity::Warn => Status::Vacuous,
            Some(true) if !matches!(extent, Extent::Undecided(_)) => Status::Passed,
            _ => Status::Unknown,
        };
        let mut witnesses = decision.witness.into_iter().chain(witnesses);
        let result = CheckResult {
            slips: None,
            name: self.name,
            model: self.model,
            model_file: self.model_file,
            verdict: decision.verdict,
            expect: self.expect,
            passed: decision.as_expected,
            vacuous: (is_vacuous || is_complete).then_some(is_vacuous),
            status,
            notes: decision.notes,
            states: decision.states,
            symmetry: decision.symmetry,
            description: self.description,
            formula: self.formula,
            fairness: self.fairness,
            assumptions: self.assumptions,
            fair: self.fair,
            instance: values.filter(|_| self.violated.is_some()).map(|it| it.to_string()),
            location: decision.error_place.or(self.location),
            counterexample: decision.counterexample,
            more_counterexamples: decision.more_counterexamples,
            witness: witnesses.next(),
            more_witnesses: witnesses.collect(),
            dropped_prefix,
            findings,
            row: decision.row,
            pending: decision.pending,
            rows: self.is_of_log.then_some(decision.states),
            by: self.by,
            keys,
            allowed: Vec::new(),
            statements: Vec::new(),
            announced: if let Stage::Announced(turn) = self.stage { Some(turn) } else { None },
        };
        Concluded { result, is_complete, used_waivers }
    }
}

impl Part {
    /// Whether it has no run and no finding, which would name its own processes.
    fn is_plain(&self) -> bool {
        let has_none = |it: &Judgement| {
            it.before_lints.is_empty() && it.after_lints.is_empty() && it.dropped_prefix.is_none()
        };
        self.decision
            .as_ref()
            .is_some_and(|it| it.verdict != Verdict::Violated && it.findings.is_empty())
            && self.judgement.as_ref().is_some_and(has_none)
            && self.witnesses.is_empty()
    }

    /// `why` is the reason for any stage that is missing.
    fn outcome(self, why: &str) -> Outcome {
        let Self { values, decision, judgement, witnesses, .. } = self;
        let decision = decision
            .unwrap_or_else(|| Decision { notes: vec![why.to_owned()], ..Decision::default() });
        let judgement = judgement.unwrap_or_else(|| match decision.as_expected {
            Some(true) => Judgement::undecided(why.to_owned()),
            _ => Judgement::default(),
        });
        let decision = Decision { findings: judgement.among(&decision.findings), ..decision };
        let Judgement { extent, dropped_prefix, .. } = judgement;
        Outcome { values, decision, extent, dropped_prefix, witnesses }
    }
}

impl Outcome {
    /// The outcome of a whole check. If one of several instances is violated, it must come alone.
    fn joined(mut parts: Vec<Self>) -> Self {
        let (mut findings, mut notes) = (Vec::new(), Vec::new());
        let has_common_notes =
            parts.windows(2).all(|it| it[0].decision.notes == it[1].decision.notes);
        for Self { values, decision, dropped_prefix, witnesses, .. } in &mut parts {
            let Some(values) = values else { return parts.swap_remove(0) };
            let runs = decision.counterexample.iter_mut().chain(dropped_prefix).chain(witnesses);
            runs.for_each(|run| run.summary = for_instance(values, &run.summary));
            findings.push((values.clone(), std::mem::take(&mut decision.findings)));
            notes.extend(decision.notes.iter().map(|note| for_instance(values, note)));
        }
        let mut whole = parts.remove(0);
        whole.decision.findings = joined_findings(findings);
        if !has_common_notes {
            whole.decision.notes = notes;
        }
        parts.into_iter().fold(whole, Self::and)
    }

    /// It passes, and is judged in full, only if both are.
    fn and(mut self, other: Self) -> Self {
        let (own, more) = (&mut self.decision, other.decision);
        own.verdict = if own.verdict == more.verdict { own.verdict } else { Verdict::Unknown };
        own.as_expected = own.as_expected.filter(|_| own.as_expected == more.as_expected);
        if more.states > own.states {
            (own.states, own.symmetry) = (more.states, more.symmetry);
        }
        own.row = own.row.zip(more.row).map(|(a, b)| a.max(b));
        own.pending.extend(more.pending);
        self.witnesses.extend(other.witnesses);
        self.dropped_prefix = self.dropped_prefix.or(other.dropped_prefix);
        self.extent = match (self.extent, other.extent) {
            _ if own.as_expected.is_none() => Extent::NotJudged,
            (undecided @ Extent::Undecided(_), _) | (_, undecided @ Extent::Undecided(_)) => {
                undecided
            }
            (Extent::Complete, Extent::Complete) => Extent::Complete,
            _ => Extent::NotJudged,
        };
        self
    }
}

/// Under the strict policy, every part that does not matter is an error.
fn graded(mut findings: Vec<Finding>, policy: Vacuity) -> Vec<Finding> {
    if policy == Vacuity::Strict {
        let parts = findings.iter_mut().filter(|it| vacuity::is_about_irrelevant_part(it));
        parts.for_each(|finding| finding.severity = Severity::Error);
    }
    findings
}
