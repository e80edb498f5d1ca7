//! Runs of a model from which to make tests.

use super::Request;
use super::explore::only_subject;
use crate::base::Result;
use crate::base::terminal::counted;
use crate::product::Run;
use crate::product::model::Reduction;
use crate::product::model::path::{End, Path};
use crate::product::runs::deadlock::deadlock_summary;
use crate::product::runs::replay::{Replay, replay};
use crate::product::runs::run::Recording;
use crate::product::runs::tour::{Tour, tour};
use crate::properties::report::{Exercised, StatementUse};

/// Runs that between them execute every reachable statement of a model, from
/// [`scenarios`](crate::properties::Checker::scenarios).
///
/// ```
/// use lariat::models::Loader;
/// use lariat::properties::Checker;
///
/// let model = Loader::new().parse("coin.pml", "bit up; init { if :: up = 0 :: up = 1 fi }")?;
/// assert_eq!(Checker::new(&model).scenarios()?.runs().len(), 2);
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scenarios {
    runs: Vec<Run>,
    statements: Vec<StatementUse>,
    doubt: Option<String>,
}

impl Scenarios {
    /// One that reaches a valid end state has a [cycle](Run::cycle) of one empty step.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The model's statements, each with whether some run executes it.
    pub fn statements(&self) -> &[StatementUse] {
        &self.statements
    }

    /// Why the runs may miss a statement or an end. `None` if they miss none.
    pub fn doubt(&self) -> Option<&str> {
        self.doubt.as_deref()
    }
}

pub(crate) fn scenarios(request: &Request) -> Result<Scenarios> {
    let (subject, settings) = (only_subject(request)?, &request.suite.settings);
    let (source, budget) = (subject.system.states()?, &subject.budget(request.progress.budget()));
    let reduced = source
        .bind(&[], settings.reduction().min(Reduction::Data).min(source.strongest_reduction()))?;
    let (Tour { paths, statements, limit }, model) =
        (tour(&*reduced, budget)?, source.bind(&[], Reduction::None)?);
    let run = |path: &Path| {
        let Replay { mut run, first_problem, deadlock, .. } = replay(&*model, 0, path, budget)?;
        let last = run.prefix_end();
        let length = counted(last as u64, "step");
        run.summary = match (path.end, first_problem, deadlock) {
            (_, Some((at, problem)), _) => format!("{} at step {at}", problem.text),
            (End::Stops, ..) => format!("a proper end after {length}"),
            (_, _, Some(waiting)) => deadlock_summary(last, &waiting),
            _ if limit.is_some() => format!("{length}, after which no proper end was found"),
            _ => format!("{length}, after which the model has no proper end"),
        };
        Ok(Run { recording: Some(Recording { path: path.clone(), atoms: Vec::new() }), ..run })
    };
    let runs = paths.iter().map(run).collect::<Result<_>>()?;
    let is_whole = model.statements().is_some()
        && statements.iter().all(|it| it.1)
        && paths.iter().all(|it| it.end == End::Stops);
    let exercised = |is_executed| if is_executed { Exercised::Yes } else { Exercised::No };
    let statements =
        statements.iter().map(|it| StatementUse::new(&it.0, exercised(it.1))).collect();
    Ok(Scenarios { runs, statements, doubt: limit.filter(|_| !is_whole).map(|it| it.to_string()) })
}
