//! All that can be said of one formula by itself.

use crate::base::{Limit, Limits};
use crate::ltl::{Formula, Trace};
use crate::properties::catalogue::PatternInstance;
use crate::properties::explain::{
    Class, classify, english, equal_pattern, examples, outline, parse_tree,
};
use crate::properties::solver::Solver;
use crate::properties::{Finding, lints};

/// The work that each question gets at least, in seconds' worth.
const LEAST_SECONDS_A_QUESTION: u64 = 3;

/// Where there is a timeout, a question may take one part in this many of it.
const TIMEOUT_SHARE: u64 = 20;

/// What a formula says, as [`Analyser::explain`](crate::properties::Analyser::explain) finds.
///
/// ```
/// use lariat::properties::Analyser;
///
/// let formula = "!F(req & G !ack)".parse()?;
/// let explanation = Analyser::new().explain(&formula);
/// assert!(explanation.class()?.is_liveness());
/// assert_eq!(explanation.pattern()?.unwrap().formula().to_string(), "G(req -> F ack)");
/// assert!(!explanation.rejects()?[0].satisfies(&formula));
/// assert!(explanation.findings().is_empty());
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Explanation {
    parse_tree: Option<String>,
    english: String,
    outline: String,
    class: Result<Class, Limit>,
    is_stutter_invariant: Option<bool>,
    pattern: Result<Option<PatternInstance>, Limit>,
    accepts: Result<Vec<Trace>, Limit>,
    rejects: Result<Vec<Trace>, Limit>,
    findings: Vec<Finding>,
}

impl Explanation {
    pub(super) fn new(formula: &Formula, solver: &Solver) -> Self {
        let overall = &solver.limits.overall;
        // Rounding up gives back the timeout as it was set, a moment ago.
        let timeout = overall.time_left().map_or(0, |left| left.as_secs_f64().ceil() as u64);
        let seconds = (timeout / TIMEOUT_SHARE).max(LEAST_SECONDS_A_QUESTION);
        let limits =
            solver.limits.clone().max_steps(seconds.saturating_mul(Limits::STEPS_A_SECOND));
        let solver = &Solver { theory: solver.theory, limits };
        let traces = |formula: &Formula| {
            examples(formula, solver)
                .map(|words| words.iter().map(|it| it.to_trace(formula)).collect())
        };
        // The most useful answers come first, in case the time runs out.
        Self {
            findings: lints::of_formula(&formula.clone().into(), None, overall),
            accepts: traces(formula),
            rejects: traces(&formula.negated()),
            class: classify(formula, solver),
            is_stutter_invariant: solver.translator().is_stutter_invariant(formula),
            pattern: equal_pattern(formula, solver),
            english: english(formula),
            outline: outline(formula),
            parse_tree: parse_tree(formula),
        }
    }

    /// A drawing of how the formula is grouped, with a line for each operator and atom. There is
    /// none if that would take more than 60 lines.
    pub fn parse_tree(&self) -> Option<&str> {
        self.parse_tree.as_deref()
    }

    /// The formula in words.
    pub fn english(&self) -> &str {
        &self.english
    }

    /// The same on several lines, with each part indented under the words that it belongs to.
    pub fn outline(&self) -> &str {
        &self.outline
    }

    /// Whether it is a safety, guarantee or liveness property. With more than 12 atoms the answer
    /// is [`Limit::States`], and with `prev` it is [`Limit::Arithmetic`].
    pub fn class(&self) -> Result<Class, Limit> {
        self.class
    }

    /// Whether repeating a step of a run never changes the verdict, or `None` if that is undecided.
    pub fn is_stutter_invariant(&self) -> Option<bool> {
        self.is_stutter_invariant
    }

    /// A pattern of the catalogue that means the same, if one was found. Its arguments are atoms or
    /// other parts of the formula that have no temporal operator.
    pub fn pattern(&self) -> Result<Option<&PatternInstance>, Limit> {
        self.pattern.as_ref().map(Option::as_ref).map_err(|&limit| limit)
    }

    /// Up to three short traces that satisfy it. There are none only if it is unsatisfiable.
    pub fn accepts(&self) -> Result<&[Trace], Limit> {
        self.accepts.as_deref().map_err(|&limit| limit)
    }

    /// Up to three short traces that violate it. There are none only if it is always true.
    pub fn rejects(&self) -> Result<&[Trace], Limit> {
        self.rejects.as_deref().map_err(|&limit| limit)
    }

    /// What the lints found within about a second's worth of work. None of it is an error.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}
