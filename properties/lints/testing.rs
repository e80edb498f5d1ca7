//! All the tests of a suite that need no model, as one report.

use super::contexts::{self, Contexts};
use super::together::{JointLints, Requirement};
use super::traces::{self, Example};
use super::{SUITE_CODES, history, lint, slips};
use crate::base::{Diagnostic, Excerpt, Limit, Limits, Result, Severity, gathered, on_large_stack};
use crate::ltl::parse::IndexValues;
use crate::ltl::{Dialect, Formula};
use crate::properties::report::instances::{add_written_parts, joined_findings};
use crate::properties::report::{
    CheckResult, Expect, Finding, Report, Status, Verdict, check_name,
};
use crate::properties::solver::{Solver, SolverLimits, Theory};
use crate::properties::suite::{Property, Reading, Sizes, Suite};

/// The work that one question may take where the user sets no time limit.
const USUAL_STEPS: u64 = 5 * Limits::STEPS_A_SECOND;

/// Tests a [`Suite`] without searching any model, as `lariat test` does.
///
/// It runs each property on its example traces, lints it, and looks for properties that contradict
/// or imply each other. The [`Report`] has a result for each assumption (`assume:1`, ...), one for
/// each property (`ltl:NAME`), and one called `consistency` if there are several of those.
///
/// ```
/// use lariat::properties::{Status, Suite, Tester};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("lariat.toml");
/// std::fs::write(&path, r#"
///     [[property]]
///     name = "served"
///     ltl = "G(request -> X grant)"
///     accepts = ["request; -; grant; cycle{-}"]
/// "#)?;
/// let report = Tester::new().test(&Suite::read(&path)?)?;
/// assert_eq!(report.status(), Status::Failed);
/// assert_eq!(report.results()[0].findings()[0].code(), "trace-rejected");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Tester {
    mutate: bool,
    strict: bool,
    limits: Limits,
}

impl Tester {
    /// A tester that tries no mutations, and on which only errors fail.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to make common mistakes in each property, and to warn with `uncaught-slip` of those
    /// that its examples would not reveal.
    pub fn mutate(self, mutate: bool) -> Self {
        Self { mutate, ..self }
    }

    /// Whether warnings fail too.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Gives up at these limits, with an `undecided` finding for each test that did not finish.
    /// If they have no timeout, each test of satisfiability gets a few seconds' worth of work.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Checks that `suite`, which messages call `name`, has a property or an assumption to test.
    ///
    /// If it has none, that is an error. It is only a warning if the suite has models and the
    /// tester is not strict, since the models may hold all the properties.
    pub fn precheck(&self, suite: &Suite, name: &str) -> Result<Option<Diagnostic>> {
        if !suite.properties.is_empty() || !contexts::assumptions(suite).is_empty() {
            return Ok(None);
        }
        let warning =
            Diagnostic::warning("no-properties", format!("{name} has no property to test"))
                .note("add a `[[property]]`; `lariat patterns` helps to write one");
        if suite.models.is_empty() || self.strict {
            return Err(warning.into());
        }
        Ok(Some(warning.note("`lariat check` lints a model's own `ltl` blocks")))
    }

    /// Tests `suite`. An `Err` means bad input: a formula or a trace that cannot be read, or a
    /// suite that [`precheck`](Self::precheck) refuses.
    pub fn test(&self, suite: &Suite) -> Result<Report> {
        self.precheck(suite, "the suite")?;
        on_large_stack(|| test(suite, self))
    }
}

/// An assumption or a property, with what has been found about it so far.
struct Tested<'a> {
    /// `None` for an assumption.
    property: Option<&'a Property>,
    /// The text of an assumption.
    assumed: Option<&'a Excerpt>,
    /// The instances of its outer `forall`, which the lints take one at a time.
    instances: Vec<(IndexValues, Reading)>,
    reading: Reading,
    examples: Vec<Example>,
    result: CheckResult,
    /// Whether it is known to be neither unsatisfiable nor always true.
    is_contingent: bool,
    /// The limit that kept its lints from finishing.
    limit: Option<Limit>,
}

fn test(suite: &Suite, options: &Tester) -> Result<Report> {
    let sizes = Sizes::new(suite);
    let assumptions = contexts::assumptions(suite).into_iter().zip(1..).map(|(text, number)| {
        let reading =
            sizes.largest(|it| contexts::is_assumed(suite, it, text), |it| it.formula(text))?;
        Ok(Tested { assumed: Some(text), ..Tested::new(format!("assume:{number}"), None, reading) })
    });
    let properties = suite.properties.iter().map(|property| {
        let reading =
            sizes.largest(|it| property.applies_to(&it.name), |it| it.property(property))?;
        Ok(Tested::new(check_name(&property.name), Some(property), reading))
    });
    let (named, all_tested) =
        (sizes.largest(|_| true, |it| it.all_atoms()), gathered(assumptions.chain(properties)));
    gathered(
        [named.as_ref().map(drop), all_tested.as_ref().map(drop)]
            .map(|it| it.map_err(Clone::clone)),
    )?;
    let (mut named, mut all_tested) = (named?, all_tested?);
    // An atom with parameters has a definition for each use.
    named.definitions.extend(all_tested.iter().flat_map(|it| it.reading.definitions.clone()));
    // The parser warns that a name such as `GUEST` looks like operators, unless it is declared. The
    // models are not read here, and one of them may declare it.
    for tested in all_tested.iter_mut().filter(|_| !suite.models.is_empty()) {
        tested.reading.warnings.retain(|warning| warning.code != Some("operator-like-name"));
    }
    let formulas = all_tested.iter().map(|tested| &tested.reading.formula).chain([&named.formula]);
    let vocabulary = Formula::all(formulas.chain(named.definitions.values()).cloned());
    let theory =
        Theory::new(&vocabulary, named.definitions.clone(), suite.declarations(), suite.numbers());
    suite.check_declarations(&theory, &vocabulary)?;
    // Reading the examples is no test that could be left undecided, so it has no deadline.
    let reader =
        Solver { theory: &theory, limits: SolverLimits::new(Limits::new()).max_steps(USUAL_STEPS) };
    gathered(all_tested.iter_mut().map(|tested| {
        if let Some(property) = tested.property {
            let arithmetics = suite.arithmetics(property);
            tested.examples =
                traces::read(property, &tested.reading, &vocabulary, &reader, &arithmetics)?;
        }
        Ok(())
    }))?;

    let limits = SolverLimits::new(options.limits.clone()).max_steps_unless_timed(USUAL_STEPS);
    let solver = Solver { theory: &theory, limits };
    all_tested.iter_mut().for_each(|tested| tested.test_alone(suite.syntax, &solver));
    if options.mutate {
        for tested in all_tested.iter_mut().filter(|tested| tested.property.is_some()) {
            let uncaught = slips::uncaught(
                &tested.reading,
                &tested.examples,
                &solver,
                tested.result.slips.insert(0),
            );
            record(&mut tested.result, "mutation testing", Severity::Warning, uncaught);
        }
    }
    let consistency = test_together(suite, &mut all_tested, &solver);
    let mut results: Vec<_> = all_tested.into_iter().map(|tested| tested.result).collect();
    results.extend(consistency);
    let mut stale = waive(suite, &mut results, options.mutate);
    stale.iter_mut().filter(|_| options.strict).for_each(|it| it.severity = Severity::Error);
    results.iter_mut().for_each(|result| conclude(result, options.strict));
    Ok(Report::new(results, stale).of_suite(suite.outline()))
}

impl<'a> Tested<'a> {
    fn new(name: String, property: Option<&'a Property>, reading: Reading) -> Self {
        let result = CheckResult {
            description: property.and_then(|property| property.description.clone()),
            expect: property.map(|property| property.expect).unwrap_or_default(),
            formula: Some(reading.text()),
            location: reading.formula.place().as_ref().map(Into::into),
            ..passing(name)
        };
        let is_split = result.expect == Expect::Holds;
        let instances = reading.of_instances().filter(|_| is_split).collect();
        let (assumed, examples, is_contingent, limit) = Default::default();
        Self { property, assumed, instances, reading, examples, result, is_contingent, limit }
    }

    fn test_alone(&mut self, dialect: Dialect, solver: &Solver) {
        self.examples.iter().for_each(|example| example.test(&self.reading, &mut self.result));
        let (mut lints, outcome) = if self.instances.is_empty() {
            lint(&self.reading, solver)
        } else {
            let (mut all, mut outcome) = (Vec::new(), Ok(()));
            for (values, reading) in &self.instances {
                let (mut lints, own) = lint(reading, solver);
                add_written_parts(&mut lints, &reading.text());
                all.push((values.clone(), lints));
                outcome = outcome.and(own);
            }
            let warnings = self.reading.warnings.iter().cloned().map(Finding::from);
            (warnings.chain(joined_findings(all)).collect(), outcome)
        };
        history::name_the_cause(&self.reading.formula, dialect, &mut lints);
        self.is_contingent = outcome.is_ok() && !lints.iter().any(Finding::is_error);
        self.limit = outcome.err();
        self.result.findings.extend(lints);
        record(&mut self.result, "the lints", Severity::Error, outcome.map(|()| Vec::new()));
        let formula = &self.reading.formula;
        if self.is_contingent
            && !solver.opaque(formula).is_empty()
            && solver.any_run(formula).is_ok_and(|run| run.is_some_and(|it| it.is_doubtful))
        {
            let doubt = Diagnostic::warning("undecided", "no values were found that satisfy it");
            let note = Diagnostic { severity: Severity::Note, ..doubt }.into();
            self.result.findings.push(Finding { location: self.result.location.clone(), ..note });
        }
    }
}

/// Names what the solver cannot see through in `formula`, or had to guess, if there is anything.
fn opaque_note(formula: &Formula, solver: &Solver) -> Option<String> {
    let terms = Vec::from_iter(solver.opaque(formula)).join("`, `");
    let terms = (!terms.is_empty()).then(|| format!("with any value allowed for `{terms}`"));
    let guesses = solver.behind_run(formula).into_iter().map(|it| format!("but {it}"));
    let doubts: Vec<_> = terms.into_iter().chain(guesses).collect();
    (!doubts.is_empty()).then(|| format!("no conflict found, {}", doubts.join(", ")))
}

fn passing(name: String) -> CheckResult {
    CheckResult { name, status: Status::Passed, ..CheckResult::default() }
}

/// Adds what `task` found to `result`, or else an `undecided` finding. `worst` is the severity of
/// what the task looks for. If that is an error, or the task was interrupted, the finding is a
/// warning, which makes the verdict unknown. Otherwise it is a note.
fn record(
    result: &mut CheckResult,
    task: &str,
    worst: Severity,
    outcome: Result<Vec<Finding>, Limit>,
) {
    match outcome {
        Ok(findings) => result.findings.extend(findings),
        Err(limit) => {
            let message = format!("{task} did not finish: {limit}");
            let mut warning = Diagnostic::warning("undecided", message);
            if worst != Severity::Error && limit != Limit::Interrupted {
                warning.severity = Severity::Note;
            }
            if matches!(limit, Limit::Time | Limit::Work) {
                warning = warning.note("`--timeout` allows more");
            }
            result.findings.push(Finding { location: result.location.clone(), ..warning.into() });
        }
    }
}

/// Runs the lints that involve several properties. Conflicts go into the result `consistency`,
/// which is returned. The other findings go into the result of the property that they are about.
fn test_together(suite: &Suite, all_tested: &mut [Tested], solver: &Solver) -> Option<CheckResult> {
    if all_tested.iter().map(|it| it.instances.len().max(1)).sum::<usize>() < 2 {
        for Tested { reading, result, .. } in all_tested.iter_mut().filter(|it| it.is_contingent) {
            result.notes.extend(opaque_note(&reading.formula, solver));
        }
        return None;
    }
    let is_whole = all_tested.iter().all(|it| it.is_contingent);
    let opaque =
        opaque_note(&Formula::all(all_tested.iter().map(|it| it.reading.formula.clone())), solver);
    let contexts = Contexts::new(suite);
    let left_out = all_tested.iter().find_map(|tested| tested.limit);
    let (mut requirements, mut results) = (Vec::new(), Vec::new());
    for Tested { property, assumed, reading, instances, result, .. } in
        all_tested.iter_mut().filter(|it| it.is_contingent)
    {
        let (property, first) = (*property, requirements.len());
        let title = match property {
            Some(property) => format!("`{}`", property.name),
            None => format!("the assumption `{}`", reading.text()),
        };
        let own = match (property, *assumed) {
            (Some(property), _) => contexts.of_property(property),
            (_, assumed) => assumed.map(|text| contexts.of_assumption(text)).unwrap_or_default(),
        };
        let parts = instances.iter().map(|(values, it)| (format!("{title} for {values}"), it));
        let whole = instances.is_empty().then(|| (title.clone(), &*reading));
        requirements.extend(parts.chain(whole).map(|(title, reading)| Requirement {
            title,
            reading,
            expect: result.expect,
            is_assumption: property.is_none(),
            contexts: own.clone(),
            variables: solver.theory.variables(&reading.formula),
        }));
        if property.is_some_and(|it| it.expect == Expect::Holds) && !own.is_empty() {
            results.push((first..requirements.len(), result));
        }
    }
    let mut joint = JointLints::new(&requirements, solver);
    let mut consistency = passing("consistency".to_owned());
    record(&mut consistency, "the search for conflicts", Severity::Error, joint.conflicts());
    if !consistency.findings.is_empty() {
        return Some(consistency);
    }
    // A property whose own lints did not finish took no part, and may be in a conflict.
    if let Some(limit) = left_out {
        record(&mut consistency, "the search for conflicts", Severity::Error, Err(limit));
    } else {
        consistency.notes.push(opaque.unwrap_or_else(|| {
            match (is_whole, joint.is_doubtful) {
                (false, _) => "no conflict found among those that have no error of their own",
                (true, true) => "no conflict found, but no values were found for a run either",
                (true, false) => "consistent: some run satisfies all that must hold together",
            }
            .to_owned()
        }));
        if joint.is_doubtful {
            let doubt = Diagnostic::warning("undecided", consistency.notes.concat())
                .note("no values were found that satisfy them all");
            consistency.findings.push(Diagnostic { severity: Severity::Note, ..doubt }.into());
        }
    }
    // Going backwards, so that of two equivalent properties only the later is reported as implied.
    let mut dropped = Vec::new();
    for (own, result) in results.into_iter().rev() {
        // The first instance with a forbidden trigger stands for all.
        let forbidden = own
            .clone()
            .map(|at| joint.forbidden_triggers(at))
            .find(|it| !it.as_ref().is_ok_and(Vec::is_empty));
        let has_none = forbidden.is_none();
        record(
            result,
            "the search for forbidden triggers",
            Severity::Error,
            forbidden.unwrap_or(Ok(Vec::new())),
        );
        if has_none {
            let implied = joint.implied(own.clone(), &dropped).map(Vec::from_iter);
            dropped.extend(own.filter(|_| implied.as_ref().is_ok_and(|found| !found.is_empty())));
            record(result, "the comparison with the other properties", Severity::Warning, implied);
        }
    }
    Some(consistency)
}

/// Applies the waivers. Returns a warning for each that waives nothing, if its code is one that
/// only these tests raise: any other may still be needed by a check on a model.
fn waive(suite: &Suite, results: &mut [CheckResult], mutate: bool) -> Vec<Finding> {
    let mut stale = Vec::new();
    for waiver in &suite.waivers {
        let is_used = waiver.apply(results);
        let is_ours = |code| SUITE_CODES.contains(&code) && (mutate || code != "uncaught-slip");
        if !is_used && waiver.code.as_deref().is_some_and(is_ours) {
            stale.push(waiver.stale());
        }
    }
    stale
}

/// Sets the result's verdict from its findings that are not waived.
fn conclude(result: &mut CheckResult, strict: bool) {
    let mildest_failing = if strict { Severity::Warning } else { Severity::Error };
    let counted = result.findings.iter().filter(|finding| !finding.waived);
    let (open, decided): (Vec<_>, Vec<_>) = counted.partition(|found| found.code == "undecided");
    (result.status, result.verdict, result.passed) =
        if decided.iter().any(|finding| finding.severity <= mildest_failing) {
            (Status::Failed, Verdict::Violated, Some(false))
        } else if open.iter().all(|finding| finding.severity == Severity::Note && !strict) {
            (Status::Passed, Verdict::Holds, Some(true))
        } else {
            (Status::Unknown, Verdict::Unknown, None)
        };
}
