//! The public way to check a model of any kind.

mod checkable;
mod setup;

use std::fmt;
use std::num::NonZeroUsize;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use self::checkable::Checkable;
use self::setup::Setup;
use super::check::{self, Conforming, Defaults, Exploration, Progress, Scenarios};
use super::coverage;
use super::report::{EarlyResults, Report};
use super::settings::Vacuity;
use super::suite::{Given, Specification, Suite};
use crate::base::{Error, Excerpt, Limits, Result, Source};
use crate::ltl::Dialect;
use crate::models::{GraphFormat, LoadedModel};
use crate::product::model::log::Columns;
use crate::product::{AtEnd, Cycles, Fairness, Order};

/// Checks a [Rust model](crate::product::Model), a [`LoadedModel`] or
/// a [`LoadedSuite`](super::LoadedSuite). The methods that return `Self` are settings, as the
/// flags of `lariat check` are, and each overrides a suite's.
///
/// An `Err` means bad input, such as an atom that the model lacks. What the checks found is in the
/// [`Report`], where a check that a limit cut short is unknown. A panic in the model is passed on.
///
/// ```
/// use std::time::Duration;
///
/// use lariat::models::Loader;
/// use lariat::product::Fairness;
/// use lariat::properties::{Checker, Verdict};
///
/// let text = "bool a, b; active proctype A() { do :: a = !a od } active proctype B() { b = true }";
/// let model = Loader::new().parse("two.pml", text)?;
/// let checker = Checker::new(&model).timeout(Duration::from_secs(60));
/// checker.safety()?.assert_passed();
///
/// let report = checker.formulas(["G F a", "F b"])?;
/// let verdicts: Vec<_> = report.results().iter().map(|result| result.verdict()).collect();
/// assert_eq!(verdicts, [Verdict::Holds, Verdict::Violated]);
///
/// checker.fairness(Fairness::Weak).formula("F b")?.assert_passed();
/// # Ok::<(), lariat::Error>(())
/// ```
#[must_use]
pub struct Checker<'m, M> {
    model: &'m M,
    setup: Setup,
}

impl<'m, M: Checkable> Checker<'m, M> {
    /// A checker without fairness, assumptions or limits, on which a vacuous property fails.
    pub fn new(model: &'m M) -> Self {
        Self { model, setup: Setup::default() }
    }

    /// Names the model for [`suite`](Self::suite). The `[[model]]` of that name gives it its own
    /// atoms, and decides which properties and waivers apply. Without a name, a Rust model is the
    /// suite's one model with `kind = "rust"`, if there is any.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.setup.name = Some(name.into());
        self
    }

    /// Counts only the runs that are fair to every process. This overrides the fairness of each model
    /// and property of a suite too.
    pub fn fairness(mut self, fairness: Fairness) -> Self {
        self.setup.restrictions.fairness = Some(fairness);
        self
    }

    /// Counts only the runs in which a process that can take the statement at this label infinitely
    /// often does so. In a Rust model or a program it is the [name](crate::product::Step::name) of a
    /// step. It adds to earlier calls, and to a suite's `fair`.
    pub fn fair(mut self, label: &str) -> Self {
        self.setup.restrictions.fair.push(Excerpt::named("<fair>", label));
        self
    }

    /// Counts only the runs that satisfy `formula`, and all other assumptions.
    pub fn assume(self, formula: &str) -> Self {
        self.add_assumption(&Source::new("<assumption>", formula))
    }

    /// The same for the text of `formula`, which messages then quote under its name.
    pub fn add_assumption(mut self, formula: &Arc<Source>) -> Self {
        self.setup.restrictions.assumptions.push(Excerpt::of_source(formula));
        self
    }

    /// Adds the text of `formula` to the checks. For [`run`](Self::run) it takes the place of those
    /// that [`only`](Self::only) does not name.
    pub fn add_formula(mut self, formula: &Arc<Source>) -> Self {
        self.setup.selection.formulas.push(Given::Text(Excerpt::of_source(formula)));
        self
    }

    /// Reads formulas and assumptions in this dialect. A model's `ltl` blocks have their own.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.setup.dialect = Some(dialect);
        self
    }

    /// Runs the checks with these names in place of the default ones. `ltl` and `never` stand for
    /// all of their kind. What a method such as [`formula`](Self::formula) or
    /// [`safety`](Self::safety) asks for is checked as well. An empty list changes nothing.
    pub fn only(mut self, checks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.setup.selection.only.extend(checks.into_iter().map(Into::into));
        self
    }

    /// Leaves out the checks with these names.
    pub fn skip(mut self, checks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.setup.selection.skip.extend(checks.into_iter().map(Into::into));
        self
    }

    /// Splits the checks into `count` parts and runs one, from 1. Its report speaks only for that
    /// part, which may be empty: take the verdict from [`Report::merge`].
    ///
    /// A merge tells Rust models apart only by name, so give each value its own with
    /// [`named`](Self::named).
    pub fn shard(mut self, index: usize, count: usize) -> Self {
        self.setup.selection.shard = Some((index, count));
        self
    }

    /// Sets how a property that holds vacuously is treated.
    pub fn vacuity(mut self, vacuity: Vacuity) -> Self {
        self.setup.settings.vacuity = Some(vacuity);
        self
    }

    /// Whether each property that holds gets a run on which all its parts matter.
    pub fn witnesses(mut self, yes: bool) -> Self {
        self.setup.settings.witness = Some(yes);
        self
    }

    /// Sets how the properties that are still undecided at the end of a log are treated.
    pub fn at_end(mut self, at_end: AtEnd) -> Self {
        self.setup.at_end = Some(at_end);
        self
    }

    /// Follows the rows of a log that have one value in this column as a run of their own.
    pub fn by(mut self, column: impl Into<String>) -> Self {
        self.setup.by = Some(column.into());
        self
    }

    /// Gives a run to each failing step and each deadlock of the unreduced model, up to `most` for
    /// `assert` and as many for `deadlock`. With 0, each has its one counterexample.
    pub fn all_runs(mut self, most: usize) -> Self {
        self.setup.settings.all_runs = NonZeroUsize::new(most);
        self
    }

    /// Whether a log's runs show every column, and not only those that the formulas read.
    pub fn all_columns(mut self, yes: bool) -> Self {
        self.setup.settings.columns = if yes { Columns::All } else { Columns::InUse };
        self
    }

    /// Searches on this many threads. The default, and 0, is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.setup.settings.threads = NonZeroUsize::new(threads);
        self
    }

    /// Whether a Promela model is reduced, which changes no verdict. By default it is.
    pub fn reduce(mut self, yes: bool) -> Self {
        self.setup.settings.reduce = Some(yes);
        self
    }

    /// Finds states in this order.
    pub fn order(mut self, order: Order) -> Self {
        self.setup.settings.search = Some(order);
        self
    }

    /// Finds accepting cycles in this way.
    pub fn cycles(mut self, cycles: Cycles) -> Self {
        self.setup.settings.cycles = Some(cycles);
        self
    }

    /// Whether only a few bits are stored for each state. That finds violations in larger models,
    /// and proves nothing.
    pub fn bitstate(mut self, yes: bool) -> Self {
        self.setup.settings.bitstate = Some(yes);
        self
    }

    /// Varies the order of random searches, and the hashing of a bitstate search.
    pub fn seed(mut self, seed: u64) -> Self {
        self.setup.settings.seed = Some(seed);
        self
    }

    /// Gives up after this many states, with the verdict unknown.
    pub fn max_states(mut self, states: usize) -> Self {
        self.setup.settings.max_states = Some(states);
        self
    }

    /// Gives up when the searches hold this many bytes, with the verdict unknown.
    /// [`Limits::max_memory`] also limits the rest of the work.
    pub fn max_memory(mut self, bytes: usize) -> Self {
        self.setup.settings.max_memory = Some(bytes);
        self
    }

    /// The same as a ceiling: it overrides no lower limit of a suite or of one of its models.
    pub fn available_memory(mut self, bytes: usize) -> Self {
        self.setup.available_memory = Some(bytes);
        self
    }

    /// Gives up when one call has taken this long, with the verdict unknown.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.setup.settings.timeout = Some(timeout);
        self
    }

    /// Gives up at these limits, with the verdict unknown. They are the way to cancel. They replace
    /// those of an earlier call, and apply beside [`timeout`](Self::timeout) and the like.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.setup.limits = limits;
        self
    }

    /// Calls `report` as the work starts, and then four times a second from another thread.
    pub fn on_progress(mut self, report: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.setup.on_progress = Some(Arc::new(AssertUnwindSafe(Box::new(report))));
        self
    }

    /// Calls `report` with the results that are final, whenever long work on other checks is about
    /// to begin. Each result comes at most once, and all are in the [`Report`] too.
    pub fn on_results(mut self, report: impl Fn(&EarlyResults) + Send + Sync + 'static) -> Self {
        self.setup.on_results = Some(Arc::new(AssertUnwindSafe(Box::new(report))));
        self
    }

    /// Calls `report` with a sentence at each violation in a log that comes through a pipe.
    pub fn on_violation(mut self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.setup.on_violation = Some(Arc::new(AssertUnwindSafe(Box::new(report))));
        self
    }

    /// Whether to stop once a check has failed or is vacuous. Those that are left are unknown.
    pub fn fail_fast(mut self, yes: bool) -> Self {
        self.setup.fails_fast = yes;
        self
    }

    /// Runs what `lariat check` would: the checks that are written in the model, and the properties
    /// of a [`LoadedSuite`](super::LoadedSuite), unless others have been selected.
    pub fn run(&self) -> Result<Report> {
        self.setup.check(self.model, None)
    }

    /// Checks one formula, and then whether it is vacuous.
    pub fn formula(&self, formula: &str) -> Result<Report> {
        self.formulas([formula])
    }

    /// Checks several formulas on one exploration of the model. Their results are in order, and are
    /// called `ltl:formula`, `ltl:formula2` and so on. Each is text, a [`Formula`](crate::ltl::Formula)
    /// or a pattern: see [`Specification`].
    pub fn formulas(
        &self,
        formulas: impl IntoIterator<Item = impl Into<Specification>>,
    ) -> Result<Report> {
        let mut setup = self.setup.clone();
        setup.selection.formulas.extend(formulas.into_iter().map(|it| it.into().0));
        if setup.selection.formulas.is_empty() {
            return Err(Error::new("there is no formula to check"));
        }
        setup.check(self.model, None)
    }

    /// Checks `assert` and `deadlock`: that no step fails an assertion, and that every state
    /// without successors is a valid end state.
    pub fn safety(&self) -> Result<Report> {
        let mut setup = self.setup.clone();
        setup.selection.defaults = Defaults::Safety;
        setup.check(self.model, None)
    }

    /// Checks `assert`, `deadlock`, the model's other checks, and the properties of the suite in
    /// this file. The suite's models are not opened, so none of its commands is run.
    ///
    /// It is an error if none of its properties applies to the model, or if the model was loaded
    /// without the defines or the never claim of its `[[model]]`.
    pub fn suite(&self, path: impl AsRef<Path>) -> Result<Report> {
        let mut setup = self.setup.clone();
        setup.selection.defaults = Defaults::UnlessNamed;
        setup.check(self.model, Some(Suite::read(path)?))
    }

    /// Does what [`run`](Self::run) does. If all checks pass, it changes the Promela models one slip at
    /// a time and checks them again. A [shard](Self::shard) is a part of those [mutants](Report::mutants).
    ///
    /// ```
    /// use lariat::models::Loader;
    /// use lariat::properties::Checker;
    ///
    /// let text = "byte n; init { do :: n < 3 -> n++ :: else -> n = 0 od } ltl low { [] (n <= 3) }";
    /// let report = Checker::new(&Loader::new().parse("count.pml", text)?).cover()?;
    /// let survivors: Vec<_> = report.mutants().iter().filter(|it| it.is_unprotected()).collect();
    /// assert!(survivors.iter().any(|it| it.original() == "n++"));
    /// assert!(survivors.iter().all(|it| it.mutated() != "n <= 3"));
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn cover(&self) -> Result<Report> {
        self.setup.perform(self.model, None, coverage::cover)
    }

    /// Asks whether `log` is a run of the one model. The report has one result, `conformance`.
    ///
    /// ```
    /// use lariat::models::Loader;
    /// use lariat::properties::{Checker, Conforming};
    ///
    /// let model = Loader::new().parse("count.pml", "byte n; init { do :: n = (n + 1) % 3 od }")?;
    /// let log = Loader::new().parse("count.csv", "n\n0\n1\n0\n")?;
    /// let report = Checker::new(&model).conform(&log, &Conforming::new())?;
    /// assert_eq!(report.results()[0].row(), Some(3));
    /// assert_eq!(report.results()[0].allowed()[0]["n"], 2);
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn conform(&self, log: &LoadedModel, how: &Conforming) -> Result<Report> {
        self.setup.perform(self.model, None, |request| check::conform(request, log, how))
    }

    /// A few runs of the one model that between them execute every statement that any run does.
    pub fn scenarios(&self) -> Result<Scenarios> {
        self.setup.perform(self.model, None, check::scenarios)
    }

    /// Every check that there is, selected or not, as the name of its model and its own.
    pub fn checks(&self) -> Result<Vec<(String, String)>> {
        self.setup.perform(self.model, None, check::names)
    }

    /// Counts the states and transitions of the one model, and checks nothing.
    pub fn explore(&self) -> Result<Exploration> {
        self.setup.perform(self.model, None, check::explore)
    }

    /// The whole unreduced state graph of the one model, with the atoms of all its formulas.
    pub fn graph(&self, format: GraphFormat) -> Result<String> {
        self.setup.perform(self.model, None, |request| check::state_graph(request, format))
    }

    /// Draws in DOT the product for the first violated formula of a `report` from [`run`](Self::run),
    /// or else for its first formula. Gives that check's name, and the drawing.
    pub fn product(&self, report: &Report) -> Result<(String, String)> {
        self.setup.perform(self.model, None, |request| check::product(request, report))
    }
}

impl<M> fmt::Debug for Checker<'_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker").field("settings", &self.setup.settings).finish_non_exhaustive()
    }
}
