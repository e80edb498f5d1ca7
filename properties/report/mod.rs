//! The [`Report`] of `lariat check` and `lariat test`. Its serialised form is their JSON. Every
//! other format is rendered from it, so merged shards look the same as an unsplit check.

mod finding;
pub(super) mod instances;
mod merge;
mod mutant;
mod result;
mod statement;
mod suite;
mod text;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use finding::{DROPPED, UNREACHED};
pub use finding::{Finding, Location};
pub(crate) use mutant::UNTRIED;
pub use mutant::{Catch, Mutant, MutantStatus};
use mutant::{Counts, LOW_SCORE};
pub use result::{CheckResult, Expect, KeyResult, Pending, Status, Verdict};
pub(crate) use result::{bare_name, check_name};
use serde::{Deserialize, Serialize};
pub use statement::{Exercised, StatementUse};
pub use suite::SuiteOutline;
pub use text::EarlyResults;

use crate::base::{Error, Result, Source, abridged};
use crate::product::Run;

/// How many source lines a report quotes before and after the line of each step.
const CONTEXT_LINES: usize = 3;

/// A quoted line is abridged to this many characters.
const LONGEST_LINE: usize = 320;

/// The results of some checks. It displays as `lariat check` prints it, and serialises as that
/// command's JSON.
///
/// ```
/// use lariat::models::Loader;
/// use lariat::properties::{Checker, Status, Verdict};
///
/// let model = Loader::new().parse("up.pml", "byte n; active proctype P() { n++ }")?;
/// let report = Checker::new(&model).formula("G(n == 0)")?;
/// assert_eq!(report.status(), Status::Failed);
///
/// let result = &report.results()[0];
/// assert_eq!(result.verdict(), Verdict::Violated);
/// let last = result.counterexample().unwrap().prefix().last().unwrap();
/// assert_eq!((last.text(), last.line()), (Some("n++"), Some(1)));
/// assert_eq!(last.changes()["n"], 1);
/// # Ok::<(), lariat::Error>(())
/// ```
#[must_use = "a report may hold violations: see `assert_passed`"]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    schema: u32,
    pub(crate) results: Vec<CheckResult>,
    #[serde(default)]
    pub(crate) findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    suites: Vec<SuiteOutline>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    sources: BTreeMap<String, BTreeMap<usize, String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mutants: Option<Vec<Mutant>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    min_score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    redundant: Option<Vec<String>>,
}

/// Which part of a suite a report covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
    pub(crate) suite: String,
}

impl Report {
    /// The version of the JSON, of this and of every other command.
    pub const SCHEMA: u32 = 1;

    pub(crate) fn new(results: Vec<CheckResult>, findings: Vec<Finding>) -> Self {
        Self {
            schema: Self::SCHEMA,
            sources: quoted_lines(&results),
            results,
            findings,
            shard: None,
            suites: Vec::new(),
            mutants: None,
            score: None,
            min_score: None,
            redundant: None,
        }
    }

    pub(crate) fn of_shard(self, shard: Option<Shard>) -> Self {
        Self { shard, ..self }
    }

    pub(crate) fn of_suite(self, suite: Option<SuiteOutline>) -> Self {
        Self { suites: suite.into_iter().collect(), ..self }
    }

    /// With the mutants of a cover, all the lines of the files that they change, and the checks that
    /// catch nothing of their own.
    pub(crate) fn with_mutants<'s>(
        mut self,
        mutants: Vec<Mutant>,
        files: impl Iterator<Item = &'s Source>,
        redundant: Vec<String>,
    ) -> Self {
        for file in files {
            let lines = (1..).map_while(|number| {
                Some((number, abridged(file.line(number)?, LONGEST_LINE).into()))
            });
            self.sources.insert(file.name().to_owned(), lines.collect());
        }
        Self {
            score: Counts::of(&mutants).score(),
            mutants: Some(mutants),
            redundant: Some(redundant),
            ..self
        }
    }

    /// Makes a report of [`cover`](super::Checker::cover) fail if its [`score`](Self::score) is below
    /// `least`, which is from 0 to 1. A shard leaves that to the [merge](Self::merge).
    pub fn with_min_score(mut self, least: f64) -> Self {
        let earlier =
            self.min_score.replace(least).and_then(|it| Counts::of(self.mutants()).against(it));
        let is_earlier =
            |it: &Finding| earlier.as_ref().is_some_and(|own| own.message == it.message);
        self.findings.retain(|it| it.code != LOW_SCORE && !is_earlier(it));
        let finding = Counts::of(self.mutants()).against(least).filter(|_| self.shard.is_none());
        self.findings.extend(finding);
        self
    }

    /// The worst status of any result. An error among the report's own findings is a failure.
    pub fn status(&self) -> Status {
        // `Status` is ordered from worst to best.
        let own = self.findings.iter().any(Finding::is_error).then_some(Status::Failed);
        let own =
            own.or(self.findings.iter().any(|it| it.code == UNTRIED).then_some(Status::Unknown));
        self.results.iter().map(|result| result.status).chain(own).min().unwrap_or(Status::Passed)
    }

    /// Whether every check passed, as when `lariat check` exits with 0. A vacuous property and
    /// a search that was cut short do not pass. The report of a [shard](Self::shard) speaks only
    /// for its own checks.
    pub fn passed(&self) -> bool {
        self.status() == Status::Passed
    }

    /// Asserts that every check passed, as the last line of a test would.
    ///
    /// # Panics
    ///
    /// Unless [`passed`](Self::passed), with the whole report and its runs as the message.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "not every check passed\n\n{self}");
    }

    /// The result of each check, in order.
    pub fn results(&self) -> &[CheckResult] {
        &self.results
    }

    /// The result of the check with this name. A property's `ltl:` may be left out. If several
    /// models have such a check, it is the result with the worst status.
    pub fn result(&self, name: &str) -> Option<&CheckResult> {
        let worst = |name: &str| {
            self.results.iter().filter(|it| it.name == name).min_by_key(|it| it.status)
        };
        worst(name).or_else(|| worst(&check_name(name)))
    }

    /// The findings that belong to no one result, such as a stale waiver.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The suite that was checked, if it was read from a file. A merged report can have several.
    pub fn suites(&self) -> &[SuiteOutline] {
        &self.suites
    }

    /// The part of the checks that was run, if they were split.
    pub fn shard(&self) -> Option<&Shard> {
        self.shard.as_ref()
    }

    /// The mutants that [`cover`](super::Checker::cover) has tried, by file and line.
    pub fn mutants(&self) -> &[Mutant] {
        self.mutants.as_deref().unwrap_or_default()
    }

    /// The share of the mutants that are caught, among those that are neither equivalent nor waived.
    pub fn score(&self) -> Option<f64> {
        self.score
    }

    /// The properties that catch no mutant which the other checks would miss.
    pub fn redundant(&self) -> &[String] {
        self.redundant.as_deref().unwrap_or_default()
    }

    /// How many mutants have each status, and the score, in one sentence.
    pub fn mutant_summary(&self) -> Option<String> {
        self.mutants.as_deref().map(text::mutant_summary)
    }

    /// The lines at and around the steps of the results' runs, and those of the files that have
    /// mutants, by file and line number.
    pub fn sources(&self) -> &BTreeMap<String, BTreeMap<usize, String>> {
        &self.sources
    }
}

impl Shard {
    pub(crate) fn refuse_if_none(index: usize, count: usize) -> Result<()> {
        match (1..=count).contains(&index) {
            true => Ok(()),
            false => {
                Err(Error::new(format!("there is no shard {index}/{count}; they count from 1")))
            }
        }
    }

    /// Which part it is, from 1.
    pub fn index(&self) -> usize {
        self.index
    }

    /// How many parts there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// A digest of the models, settings and checks, which is equal in the shards of one suite.
    pub fn suite(&self) -> &str {
        &self.suite
    }
}

/// The name that JUnit and SARIF reports carry, by which a shard recognises another's file.
impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "lariat-shard-{}-of-{}", self.index, self.count)
    }
}

/// The source lines at and around every step of the results' runs, by file and line number.
fn quoted_lines(results: &[CheckResult]) -> BTreeMap<String, BTreeMap<usize, String>> {
    let runs = results.iter().flat_map(|result| {
        let violating = result.counterexamples().chain(&result.dropped_prefix);
        violating.chain(&result.witness).chain(&result.more_witnesses)
    });
    let mut sources = BTreeMap::<_, BTreeMap<_, _>>::new();
    let places = runs
        .flat_map(Run::steps)
        .flat_map(|step| step.place.iter().chain(step.statements.iter().flat_map(|it| &it.place)));
    let mut quoted = hashbrown::HashSet::new();
    for place in places.filter(|it| quoted.insert((it.source().name(), it.span().start))) {
        let (source, line) = (place.source(), place.line());
        let lines = sources.entry(source.name().to_owned()).or_default();
        for number in line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES {
            if let Some(text) = source.line(number) {
                lines.entry(number).or_insert_with(|| abridged(text, LONGEST_LINE).into());
            }
        }
    }
    sources
}
