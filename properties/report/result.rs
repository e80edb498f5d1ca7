//! The result of one check.

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Location};
use super::statement::StatementUse;
use crate::product::{Fairness, Run};

/// What sets the check of a property apart from the built-in checks, such as `deadlock`.
const PROPERTY_PREFIX: &str = "ltl:";

/// The name of the check of the property called `property`.
pub(crate) fn check_name(property: &str) -> String {
    format!("{PROPERTY_PREFIX}{property}")
}

/// The name of a check, without the prefix that a property's has.
pub(crate) fn bare_name(check: &str) -> &str {
    check.strip_prefix(PROPERTY_PREFIX).unwrap_or(check)
}

/// One check on one model, or the tests of one property. Each field of the JSON has a method.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckResult {
    pub(crate) name: String,
    pub(crate) model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) model_file: Option<String>,
    pub(crate) verdict: Verdict,
    pub(crate) expect: Expect,
    pub(crate) passed: Option<bool>,
    pub(crate) vacuous: Option<bool>,
    pub(crate) status: Status,
    pub(crate) notes: Vec<String>,
    pub(crate) states: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) symmetry: Vec<String>,
    pub(crate) description: Option<String>,
    pub(crate) formula: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fairness: Option<Fairness>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) slips: Option<usize>,
    #[serde(default)]
    pub(crate) assumptions: Vec<String>,
    #[serde(default)]
    pub(crate) fair: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) instance: Option<String>,
    pub(crate) location: Option<Location>,
    pub(crate) counterexample: Option<Run>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) more_counterexamples: Vec<Run>,
    pub(crate) witness: Option<Run>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) more_witnesses: Vec<Run>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) dropped_prefix: Option<Run>,
    pub(crate) findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) row: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) pending: Vec<Pending>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rows: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) by: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) keys: Vec<KeyResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) allowed: Vec<serde_json::Map<String, serde_json::Value>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) statements: Vec<StatementUse>,
    /// If it was handed out ahead of the report, how many were before it.
    #[serde(skip)]
    pub(crate) announced: Option<usize>,
}

/// A condition that a log has still to meet in some later row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pending {
    pub(crate) formula: String,
    pub(crate) row: u64,
}

/// A key of a log whose rows violate a property, or leave it waiting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyResult {
    pub(crate) key: String,
    pub(crate) verdict: Verdict,
    pub(crate) row: Option<u64>,
    pub(crate) pending: Vec<Pending>,
}

/// Whether every fair, assumed run satisfies a property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Every run does.
    Holds,
    /// Some run does not.
    Violated,
    /// The search was cut short, or could not tell.
    #[default]
    Unknown,
}

/// What a suite expects of a property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Expect {
    /// Every run satisfies it.
    #[default]
    Holds,
    /// Some run violates it.
    Violated,
    /// Some run satisfies it.
    Possible,
}

/// How a result bears on the exit status. The worst comes first, and is the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The verdict is not the expected one.
    Failed,
    /// The property holds, but for no real reason.
    Vacuous,
    /// The verdict is not known, or whether the property is vacuous is not.
    #[default]
    Unknown,
    /// All is as expected.
    Passed,
}

impl CheckResult {
    /// `assert`, `deadlock` or `ltl:NAME`. A formula on its own is `ltl:formula`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether every fair, assumed run satisfies the property, whatever was expected.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether the verdict is the expected one, and for a real reason where that is demanded.
    pub fn passed(&self) -> bool {
        self.status == Status::Passed
    }

    /// Whether the property was found to hold for no real reason.
    pub fn is_vacuous(&self) -> bool {
        self.vacuous == Some(true)
    }

    /// How many of the model's states had been found when the check had its answer.
    pub fn states(&self) -> u64 {
        self.states
    }

    /// The symmetry that the search has used, such as "12 interchangeable `user` processes".
    pub fn symmetry(&self) -> &[String] {
        &self.symmetry
    }

    /// A run that violates the property.
    pub fn counterexample(&self) -> Option<&Run> {
        self.counterexample.as_ref()
    }

    /// The [`counterexample`](Self::counterexample), and the others if
    /// [all](crate::properties::Checker::all_runs) were asked for.
    pub fn counterexamples(&self) -> impl Iterator<Item = &Run> {
        self.counterexample.iter().chain(&self.more_counterexamples)
    }

    /// A run that satisfies the property, where the suite asks for one.
    pub fn witness(&self) -> Option<&Run> {
        self.witness.as_ref()
    }

    /// Runs on which every part of the property matters: the [`witness`](Self::witness), and
    /// more if no one run shows them all.
    pub fn witnesses(&self) -> impl Iterator<Item = &Run> {
        self.witness.iter().chain(&self.more_witnesses)
    }

    /// The start of a run that violates the property, but that cannot go on to become a fair,
    /// assumed, infinite run.
    pub fn dropped_prefix(&self) -> Option<&Run> {
        self.dropped_prefix.as_ref()
    }

    /// What vacuity and the lints found.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// How many slips mutation testing tried on the property.
    pub fn slips(&self) -> Option<usize> {
        self.slips
    }

    /// The model's name. The results of testing a suite have none.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The file that the model was read from.
    pub fn model_file(&self) -> Option<&str> {
        self.model_file.as_deref()
    }

    /// What the suite expects.
    pub fn expect(&self) -> Expect {
        self.expect
    }

    /// Whether the verdict is the expected one, or `None` if that is not known. It is `passed` in
    /// the JSON, and takes no account of vacuity.
    pub fn as_expected(&self) -> Option<bool> {
        self.passed
    }

    /// Whether the property holds for no real reason, or `None` if that was not decided.
    pub fn vacuous(&self) -> Option<bool> {
        self.vacuous
    }

    /// How this result bears on the exit status.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether it passed with no verdict, as a property that a log leaves open may.
    pub fn is_open(&self) -> bool {
        self.status == Status::Passed && self.verdict == Verdict::Unknown && self.witness.is_none()
    }

    /// Why there is no answer, or anything else that qualifies the verdict.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The suite's description of the property, or its pattern's sentence.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// The formula in the default dialect. One with quantifiers is as it was written.
    pub fn formula(&self) -> Option<&str> {
        self.formula.as_deref()
    }

    /// The fairness that it was checked under. A log and the tests of a suite have none.
    pub fn fairness(&self) -> Option<Fairness> {
        self.fairness
    }

    /// The assumptions that it was checked under.
    pub fn assumptions(&self) -> &[String] {
        &self.assumptions
    }

    /// The labels of the statements that were taken to be fair.
    pub fn fair(&self) -> &[String] {
        &self.fair
    }

    /// Those three and a log's column of keys in words, unless every run counts.
    pub fn restrictions(&self) -> Option<String> {
        let fairness = match self.fairness {
            Some(Fairness::Weak) => Some("under weak fairness".to_owned()),
            Some(Fairness::Strong) => Some("under strong fairness".to_owned()),
            Some(Fairness::None) | None => None,
        };
        let listed = |verb, items: &[String]| {
            (!items.is_empty()).then(|| format!("{verb} `{}`", items.join("`, `")))
        };
        let by = self.by.as_ref().map(|column| format!("for each `{column}`"));
        let parts =
            [by, fairness, listed("fair to", &self.fair), listed("assuming", &self.assumptions)];
        parts.into_iter().flatten().reduce(|all, part| all + "; " + &part)
    }

    /// The instance of an outer `forall` that is violated, such as `i = 2`.
    pub fn instance(&self) -> Option<&str> {
        self.instance.as_deref()
    }

    /// Where the property stands. For `assert` and `deadlock`, the statement at fault.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// The row of a log that decided, counted from 1.
    pub fn row(&self) -> Option<u64> {
        self.row
    }

    /// What a log had still to meet at its end, or at the violation.
    pub fn pending(&self) -> &[Pending] {
        &self.pending
    }

    /// How many rows were read, if it is about a log.
    pub fn rows(&self) -> Option<u64> {
        self.rows
    }

    /// If a log was followed [by key](crate::properties::Checker::by): those that violate the property,
    /// and then those that leave it waiting.
    pub fn keys(&self) -> &[KeyResult] {
        &self.keys
    }

    /// If a log does not [conform](crate::properties::Checker::conform): some of the rows that the
    /// model allows in place of the first that does not fit.
    pub fn allowed(&self) -> &[serde_json::Map<String, serde_json::Value>] {
        &self.allowed
    }

    /// If a log conforms: the model's statements, with whether the log exercises each.
    pub fn statements(&self) -> &[StatementUse] {
        &self.statements
    }
}

impl KeyResult {
    /// The key as the log has it. It is empty for the rows that have none.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Violated, or unknown.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The row that violates the property, or that does so if it repeats for ever.
    pub fn row(&self) -> Option<u64> {
        self.row
    }

    /// What its rows had still to meet.
    pub fn pending(&self) -> &[Pending] {
        &self.pending
    }
}

impl Pending {
    /// The condition.
    pub fn formula(&self) -> &str {
        &self.formula
    }

    /// The row since which it has been awaited, counted from 1.
    pub fn row(&self) -> u64 {
        self.row
    }
}
