//! Joining a checker's settings, its models and a suite into one request.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::checkable::{Checked, Sealed};
use crate::base::{Error, Limits, Result, on_large_stack};
use crate::ltl::Dialect;
use crate::models::{Kind, LoadedModel, System};
use crate::product::AtEnd;
use crate::product::budget::Budget;
use crate::properties::check::{Listeners, Progress, Request, Selection, Subject, check};
use crate::properties::report::{EarlyResults, Report};
use crate::properties::settings::Settings;
use crate::properties::suite::{ModelEntry, Restrictions, Suite};

const BETWEEN_PROGRESS_REPORTS: Duration = Duration::from_millis(250);

type Callback<T> = AssertUnwindSafe<Box<dyn Fn(&T) + Send + Sync>>;

/// All of a checker but its model.
#[derive(Clone, Default)]
pub(super) struct Setup {
    pub name: Option<String>,
    pub settings: Settings,
    pub restrictions: Restrictions,
    /// The most that searches may hold, whatever else is set.
    pub available_memory: Option<usize>,
    pub dialect: Option<Dialect>,
    pub at_end: Option<AtEnd>,
    pub by: Option<String>,
    pub selection: Selection,
    pub limits: Limits,
    pub fails_fast: bool,
    pub on_progress: Option<Arc<Callback<Progress>>>,
    pub on_results: Option<Arc<Callback<EarlyResults>>>,
    pub on_violation: Option<Arc<Callback<str>>>,
}

impl Setup {
    pub(super) fn check(&self, model: &dyn Sealed, suite: Option<Suite>) -> Result<Report> {
        self.perform(model, suite, check)
    }

    /// Does `work` on `model`, with the properties and settings of `suite` or of the model's own.
    pub(super) fn perform<T>(
        &self,
        model: &dyn Sealed,
        suite: Option<Suite>,
        work: impl FnOnce(&Request) -> Result<T>,
    ) -> Result<T> {
        let checked = model.checked()?.0;
        let suite = &self.overriding(match (&checked, suite) {
            (Checked::Suite(loaded), None) => loaded.suite.clone(),
            (Checked::Suite(_), Some(_)) => {
                return Err(Error::new("these models were loaded with a suite of their own")
                    .note("`Checker::run` checks that"));
            }
            (_, suite) => suite.unwrap_or_default(),
        });
        let subjects = &self.subjects(&checked, suite)?;
        let Settings { timeout, max_states, max_memory, .. } = suite.settings;
        let limits = timeout.into_iter().fold(self.limits.clone(), Limits::timeout);
        let max_memory = max_memory.into_iter().chain(self.available_memory).min();
        let progress = &Progress::new(Budget::new(limits, max_states, max_memory));
        let (selection, fails_fast) = (&self.selection, self.fails_fast);
        let on_results =
            self.on_results.as_ref().map(|it| &*it.0 as &(dyn Fn(&EarlyResults) + Sync));
        let on_violation = self.on_violation.as_ref().map(|it| &*it.0 as &(dyn Fn(&str) + Sync));
        let listeners = Listeners { on_results, on_violation };
        let request = Request { suite, subjects, selection, progress, fails_fast, listeners };
        self.reporting(progress, || on_large_stack(|| work(&request)))
    }

    /// `suite`, with this checker's settings in place of its own, and its assumptions added.
    fn overriding(&self, mut suite: Suite) -> Suite {
        suite.settings = self.settings.or(suite.settings);
        suite.syntax = self.dialect.unwrap_or(suite.syntax);
        suite.given = self.restrictions.clone();
        let Settings { timeout, max_states, max_memory, .. } = self.settings;
        for model in &mut suite.models {
            model.timeout = model.timeout.filter(|_| timeout.is_none());
            model.max_states = model.max_states.filter(|_| max_states.is_none());
            model.max_memory = model.max_memory.filter(|_| max_memory.is_none());
        }
        suite
    }

    fn subjects<'m>(&self, checked: &'m Checked, suite: &Suite) -> Result<Vec<Subject<'m>>> {
        let mut subjects = match checked {
            Checked::Rust(source, type_name) => {
                let entry = self.rust_entry(suite, type_name)?;
                let (origin, system) = (suite.origin(&entry), System::States(&**source));
                vec![Subject { entry, origin, system, promela: None, has_given_claims: false }]
            }
            Checked::Model(model) => vec![Subject::of(model, self.entry(suite, model)?)],
            Checked::Suite(_) if self.name.is_some() => {
                return Err(Error::new("the models of a suite have their names already")
                    .note("`Suite::load_only` chooses among them"));
            }
            Checked::Suite(loaded) => {
                let subject = |model: &'m LoadedModel| {
                    Ok(Subject::of(model, entry_called(suite, model.name())?))
                };
                loaded.models.iter().map(subject).collect::<Result<_>>()?
            }
        };
        subjects.iter_mut().for_each(|it| it.entry.at_end = self.at_end.or(it.entry.at_end));
        // If none is a log, each refuses the column.
        let has_log = subjects.iter().any(|it| it.system.states().is_err());
        for subject in subjects.iter_mut().filter(|it| !has_log || it.system.states().is_err()) {
            subject.entry.by = self.by.clone().or(subject.entry.by.take());
        }
        Ok(subjects)
    }

    fn rust_entry(&self, suite: &Suite, type_name: &str) -> Result<ModelEntry> {
        let in_rust: Vec<_> =
            suite.models.iter().filter(|it| it.kind == Some(Kind::Rust)).collect();
        match (&self.name, &in_rust[..]) {
            (Some(name), _) => entry_called(suite, name),
            (None, []) => Ok(ModelEntry { name: type_name.to_owned(), ..ModelEntry::default() }),
            (None, [only]) => Ok((*only).clone()),
            (None, _) => Err(Error::new("the suite has several Rust models")
                .note("choose one with `Checker::named`")),
        }
    }

    /// The suite's entry for `model`. Without `Checker::named` it is an error if some property or
    /// setting might be meant for this model, since the check would silently leave that out.
    fn entry(&self, suite: &Suite, model: &LoadedModel) -> Result<ModelEntry> {
        if let Some(name) = &self.name {
            let entry = entry_called(suite, name)?;
            refuse_if_loaded_otherwise(&entry, model)?;
            return Ok(entry);
        }
        let name = model.name();
        let advice = format!("say with `Checker::named` which of the suite's models {name} is");
        if let Some(property) = suite.properties.iter().find(|it| !it.applies_to(name)) {
            let message = format!("`{}` is for some of the suite's models only", property.name);
            return Err(Error::at(property.place.clone(), message).note(advice));
        }
        let file = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        let own = file(&model.origin.path);
        let is_set_up =
            |it: &&ModelEntry| it.has_settings() && own.is_some() && file(&it.path) == own;
        match suite.models.iter().find(is_set_up) {
            Some(_) => {
                Err(Error::new(format!("the suite has settings of its own for {name}"))
                    .note(advice))
            }
            None => Ok(ModelEntry { name: name.to_owned(), ..ModelEntry::default() }),
        }
    }

    /// Does `work`, while another thread calls the progress callback.
    fn reporting<T>(&self, progress: &Progress, work: impl FnOnce() -> T) -> T {
        let Some(report) = &self.on_progress else { return work() };
        report.0(progress);
        let (running, finished) = mpsc::channel::<()>();
        let repeat = move || {
            while finished.recv_timeout(BETWEEN_PROGRESS_REPORTS) == Err(RecvTimeoutError::Timeout)
            {
                report.0(progress);
            }
        };
        thread::scope(|scope| {
            // Without a thread for the reports, the work is done all the same.
            let _ = thread::Builder::new().spawn_scoped(scope, repeat);
            // Dropping the sender, even in a panic, ends the reporting thread.
            let _running = running;
            work()
        })
    }
}

/// The suite's entry with this name. If the suite lists no model, any name is accepted.
fn entry_called(suite: &Suite, name: &str) -> Result<ModelEntry> {
    match suite.models.iter().find(|entry| entry.name == name) {
        Some(entry) => Ok(entry.clone()),
        None if suite.models.is_empty() => {
            Ok(ModelEntry { name: name.to_owned(), ..ModelEntry::default() })
        }
        None => Err(Error::new(format!("the suite has no model called `{name}`"))
            .offering(name, suite.models.iter().map(ModelEntry::name))),
    }
}

/// The value of a define may differ, as when a flag overrides a suite.
fn refuse_if_loaded_otherwise(entry: &ModelEntry, model: &LoadedModel) -> Result<()> {
    let is_given = |name: &String| model.origin.defines.iter().any(|(given, _)| given == name);
    let missing = match entry.defines.iter().find(|(name, _)| !is_given(name)) {
        Some((name, _)) => format!("define `{name}`"),
        None if entry.never.is_some() && model.origin.never.is_none() => "never claim".to_owned(),
        None if entry.prelude.len() > model.origin.prelude.len() => "prelude".to_owned(),
        None => return Ok(()),
    };
    Err(Error::new(format!("`{}` was loaded without the suite's {missing}", entry.name))
        .note("give it to the `Loader`, or let `Suite::load_only` open the model"))
}
