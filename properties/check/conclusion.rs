//! The one place that makes a result, from what the stages of a check have returned.

use super::plan::{Check, Subject};
use crate::base::{Limit, Severity};
use crate::product::Run;
use crate::properties::report::{CheckResult, Expect, Finding, Location, Pending, Status, Verdict};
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
    pub notes: Vec<String>,
    pub counterexample: Option<Run>,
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
    decision: Option<Decision>,
    judgement: Option<Judgement>,
    witnesses: Vec<Run>,
    /// The limit that kept the remaining stages from running.
    limit: Option<Limit>,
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
    pub(super) fn new(subject: &Subject, check: &Check) -> Self {
        let Subject { entry, origin, system, .. } = subject;
        let file = origin.path.clone().or_else(|| system.files(origin).into_iter().next());
        let suite_file = || entry.place.as_ref().map(|place| place.source().name().to_owned());
        Self {
            name: check.name.clone(),
            model: Some(entry.name.clone()),
            model_file: file.map(|file| file.display().to_string()).or_else(suite_file),
            expect: check.expect,
            description: check.description.clone(),
            formula: check.reading().map(Reading::text),
            location: check.place.as_ref().map(Into::into),
            ..Self::default()
        }
    }

    /// Stands for all checks, when a limit is reached before they are known.
    pub(super) fn of_unread_models(limit: Limit) -> Self {
        let notes = vec![format!("the models had not been read when {limit}")];
        let decision = Some(Decision { notes, ..Decision::default() });
        Self { name: "check".to_owned(), decision, ..Self::default() }
    }

    pub(super) fn update(&mut self, update: Update) {
        match update {
            Update::Decided(decision) => self.decision = Some(*decision),
            Update::Judged(judgement) => self.judgement = Some(*judgement),
            Update::Finished(runs) => (self.witnesses, self.stage) = (runs, Stage::Finished),
        }
    }

    pub(super) fn cut_short(&mut self, limit: Limit) {
        self.limit.get_or_insert(limit);
    }

    /// A copy of the record. Counterexamples and witnesses can be large, so they are moved into it.
    pub(super) fn take(&mut self) -> Self {
        let runs = self.decision.as_mut().map(|it| (it.counterexample.take(), it.witness.take()));
        let (counterexample, witness) = runs.unwrap_or_default();
        let witnesses = std::mem::take(&mut self.witnesses);
        let decision = self.decision.clone().map(|it| Decision { counterexample, witness, ..it });
        Self { decision, witnesses, ..self.clone() }
    }

    /// Applies the waivers and the policy, and gives the status. A missing stage never counts as
    /// passed.
    pub(super) fn conclude(self, policy: Vacuity, waivers: &[Waiver]) -> Concluded {
        let why = || self.limit.unwrap_or(Limit::Interrupted).to_string();
        let decision =
            self.decision.unwrap_or_else(|| Decision { notes: vec![why()], ..Decision::default() });
        let judgement = self.judgement.unwrap_or_else(|| match decision.as_expected {
            Some(true) => Judgement::undecided(why()),
            _ => Judgement::default(),
        });
        let (mut findings, mut notes) = (judgement.among(&decision.findings), decision.notes);
        if let Extent::Undecided(why) = &judgement.extent {
            let finding = vacuity::undecided(self.location.clone(), self.formula.clone(), why);
            notes.push(format!("{}; {why}", finding.message));
            findings.push(finding);
        }
        let is_used =
            |&at: &usize| waivers[at].mark(&self.name, self.model.as_deref(), &mut findings);
        let used_waivers = (0..waivers.len()).filter(is_used).collect();
        let findings = graded(vacuity::with_groups_joined(findings), policy);
        let is_complete = judgement.extent == Extent::Complete;
        let is_vacuous = findings.iter().any(Finding::is_error);
        let status = match decision.as_expected {
            Some(false) => Status::Failed,
            _ if is_vacuous && policy != Vacuity::Warn => Status::Vacuous,
            Some(true) if !matches!(judgement.extent, Extent::Undecided(_)) => Status::Passed,
            _ => Status::Unknown,
        };
        let mut witnesses = decision.witness.into_iter().chain(self.witnesses);
        let result = CheckResult {
            name: self.name,
            model: self.model,
            model_file: self.model_file,
            verdict: decision.verdict,
            expect: self.expect,
            passed: decision.as_expected,
            vacuous: (is_vacuous || is_complete).then_some(is_vacuous),
            status,
            notes,
            states: decision.states,
            description: self.description,
            formula: self.formula,
            location: decision.error_place.or(self.location),
            counterexample: decision.counterexample,
            witness: witnesses.next(),
            more_witnesses: witnesses.collect(),
            dropped_prefix: judgement.dropped_prefix,
            findings,
            row: decision.row,
            pending: decision.pending,
            announced: if let Stage::Announced(turn) = self.stage { Some(turn) } else { None },
        };
        Concluded { result, is_complete, used_waivers }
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
