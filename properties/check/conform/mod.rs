//! Whether a log is a run of a model.

mod columns;

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use serde_json::{Map, Value};

use self::columns::{Shown, Vocabulary};
use super::Request;
use super::explore::only_subject;
use super::log::Wording;
use crate::base::terminal::counted;
use crate::base::{Error, Result};
use crate::models::{Kind, LoadedModel, System, folded};
use crate::product::Run;
use crate::product::budget::{Budget, Stop};
use crate::product::conformance::{Tracker, View};
use crate::product::model::Reduction;
use crate::product::model::log::{Columns, KEPT_ROWS, KeptCells, Pass, Rows};
use crate::product::monitor::{Position, ShownRow};
use crate::properties::report::{
    CheckResult, Exercised, Finding, Report, StatementUse, Status, Verdict,
};

/// How many of the rows that the model allows are given.
const MOST_ALLOWED: usize = 12;
/// How many of a model's variables an error lists.
const MOST_LISTED: usize = 12;

/// How a log is read when it is compared with a model, by [`conform`](crate::properties::Checker::conform).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Conforming {
    ignored: Vec<String>,
    empty: Option<EmptyCell>,
    starts_later: bool,
}

/// What an empty cell, or a key that a row lacks, says of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EmptyCell {
    /// It has the value that it had in the row before.
    Same,
    /// Nothing.
    Any,
}

impl Conforming {
    /// The first row is the initial state, and an empty cell fits only a variable that does not exist.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves a column out.
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.ignored.push(column.into());
        self
    }

    /// Says what an empty cell means.
    pub fn empty(self, empty: EmptyCell) -> Self {
        Self { empty: Some(empty), ..self }
    }

    /// Whether the log may lack a row for the initial state.
    pub fn after_start(self, yes: bool) -> Self {
        Self { starts_later: yes, ..self }
    }

    fn ignores(&self, column: &str) -> bool {
        self.ignored.iter().any(|it| folded(it) == folded(column))
    }
}

/// One pass over a log.
struct Comparison<'a> {
    rows: &'a mut dyn Rows,
    how: &'a Conforming,
    vocabulary: &'a Vocabulary<'a>,
    shown: &'a Shown,
    /// The columns that are not compared.
    others: HashSet<String>,
    /// For each of those that are, whether some row has a value in it.
    has_value: Vec<bool>,
    latest: VecDeque<(Position, View)>,
}

pub(crate) fn conform(request: &Request, log: &LoadedModel, how: &Conforming) -> Result<Report> {
    let subject = only_subject(request)?;
    let source = subject
        .system
        .states()
        .map_err(|error| error.note("name the model first, and then the log"))?;
    let System::Log(file) = log.system() else {
        return Err(Error::new(format!("{} is no log", log.name()))
            .note("a log ends in .csv, .jsonl or .log"));
    };
    let (budget, reader) =
        (&subject.budget(request.progress.budget()), subject.reader(request.suite));
    let mut rows = file.rows(Pass {
        probes: &[],
        columns: Columns::AllAsWritten,
        by: None,
        limits: &budget.limits,
    })?;
    let (mut names, mut columns, mut others) = (rows.columns(), Vec::new(), Vec::new());
    if let Some(twice) =
        names.iter().enumerate().find(|(at, it)| names[..*at].contains(it) && !how.ignores(it))
    {
        return Err(Error::new(format!(
            "{} has several columns called `{}`",
            file.name(),
            twice.1
        )));
    }
    others.extend(names.extract_if(.., |it| how.ignores(it)));
    let vocabulary = &Vocabulary::new(source, &reader, &names, budget).map_err(Stop::into_error)?;
    for name in names {
        match vocabulary.meaning(&name)? {
            Some(meaning) => columns.push((name, meaning)),
            None => others.push(name),
        }
    }
    if columns.is_empty() {
        let known = &vocabulary.variables()[..vocabulary.variables().len().min(MOST_LISTED)];
        return Err(Error::new(format!(
            "no column of {} names a variable of the model, or an atom",
            file.name()
        ))
        .note(format!("among the variables are `{}`", known.join("`, `"))));
    }
    let mut shown = Shown::new(columns, source);
    (shown.has_initial_row, shown.empty_fits_all) =
        (!how.starts_later, how.empty == Some(EmptyCell::Any));
    shown.is_exact = log.kind() == Kind::Jsonl;
    let mut notes = vec![format!("compared: `{}`", shown.names.join("`, `"))];
    notes.extend((!others.is_empty()).then(|| format!("not compared: `{}`", others.join("`, `"))));
    let model = source.bind(shown.probes.all(), Reduction::None)?;
    let mut tracker = Tracker::new(&*model, shown.probes.all().len(), &shown, budget)
        .map_err(Stop::into_error)?;
    let (others, latest) = (others.into_iter().collect(), VecDeque::new());
    let mut comparison = Comparison {
        rows: &mut *rows,
        how,
        vocabulary,
        shown: &shown,
        others,
        has_value: vec![false; shown.names.len()],
        latest,
    };
    let outcome = comparison.follow(&mut tracker, budget);
    let count = comparison.latest.back().map_or(0, |it| it.0.row);
    let mut result = match outcome {
        Ok(None) if count == 0 => return Err(Error::new(format!("{} has no rows", file.name()))),
        Ok(None) => comparison.success(&tracker)?,
        Ok(Some(allowed)) => comparison.failure(allowed)?,
        Err(Stop::Limit(limit)) => CheckResult {
            notes: vec![format!("no misfit was found before row {count}, when {limit}")],
            ..CheckResult::default()
        },
        Err(Stop::Error(error)) => return Err(error),
    };
    result.notes.append(&mut notes);
    let result = CheckResult {
        name: "conformance".to_owned(),
        model: Some(subject.entry.name.clone()),
        model_file: subject.origin.path.as_ref().map(|it| it.display().to_string()),
        description: Some(format!("{} is a run of the model.", log.name())),
        states: count,
        rows: Some(count),
        ..result
    };
    Ok(Report::new(
        vec![result],
        subject.system.warnings(&subject.origin).into_iter().map(Finding::from).collect(),
    ))
}

impl Comparison<'_> {
    /// Reads rows until one does not fit, and then gives the views that the model allows in its place.
    fn follow(
        &mut self,
        tracker: &mut Tracker,
        budget: &Budget,
    ) -> Result<Option<Vec<View>>, Stop> {
        let positions: HashMap<_, _> =
            self.shown.names.iter().map(String::as_str).zip(0..).collect();
        let mut cells = KeptCells::new();
        for index in 0.. {
            let line = self
                .rows
                .advance(&mut [])
                .map_err(|error| budget.limits.check().map_or_else(Stop::Limit, |()| error.into()));
            let Some(line) = line? else { break };
            let before = self.latest.back().filter(|_| self.how.empty == Some(EmptyCell::Same));
            let mut row =
                before.map_or_else(|| vec![Value::Null; positions.len()], |it| it.1.clone());
            cells.clear();
            self.rows.keep(index, &mut cells);
            let mut given = self.rows.variables(&cells);
            given.retain(|it| !it.1.is_null());
            if index > 0 && self.rows.file(index) != self.rows.file(index - 1) {
                let added = self.rows.columns().into_iter();
                let added = added
                    .filter(|it| !self.shown.names.iter().any(|own| folded(own) == folded(it)));
                given.extend(added.map(|it| (it, Value::Null)));
            }
            for (name, value) in given {
                match positions.get(&*name) {
                    Some(&at) => (row[at], self.has_value[at]) = (value, true),
                    None if self.others.contains(&name) => {}
                    None if !self.how.ignores(&name)
                        && self.vocabulary.meaning(&name)?.is_some() =>
                    {
                        let file = self.rows.file(index);
                        let error =
                            Error::new(format!("{file}:{line}: `{name}` is first given here"));
                        return Err(error
                            .note("give it in the first row too, or leave it out with `--ignore`")
                            .into());
                    }
                    None => drop(self.others.insert(name)),
                }
            }
            self.latest.drain(..self.latest.len().saturating_sub(KEPT_ROWS - 1));
            let (_, row) = self.latest.push_back_mut((Position { row: index + 1, line }, row));
            if let Err(allowed) = tracker.advance(row)? {
                return Ok(Some(allowed));
            }
        }
        Ok(None)
    }

    fn success(&self, tracker: &Tracker) -> Result<CheckResult> {
        let unseen = self.has_value.iter().position(|has_value| !has_value);
        if let Some(at) =
            unseen.filter(|_| self.shown.empty_fits_all || !self.has_value.contains(&true))
        {
            return Err(Error::new(format!("no row has a value for `{}`", self.shown.names[at]))
                .note("`--ignore` leaves a column out"));
        }
        let (statements, exercise) = tracker.exercise();
        let used = |(at, statement)| {
            let exercised = match (exercise.always.contains(at), exercise.sometimes.contains(at)) {
                (true, _) => Exercised::Yes,
                (false, true) => Exercised::Perhaps,
                (false, false) => Exercised::No,
            };
            StatementUse::new(statement, exercised)
        };
        let statements = statements.iter().enumerate().map(used).collect();
        let (verdict, passed, status) = (Verdict::Holds, Some(true), Status::Passed);
        Ok(CheckResult { verdict, passed, status, statements, ..CheckResult::default() })
    }

    fn failure(&self, mut allowed: Vec<View>) -> Result<CheckResult> {
        let (Self { shown, .. }, (at, row)) = (self, &self.latest[self.latest.len() - 1]);
        let wording = Wording { rows: &*self.rows, probes: &shown.probes, by: None };
        let misfits = |view: &View| {
            Vec::from_iter((0..row.len()).filter(|&it| !shown.cell_fits(&row[it], &view[it])))
        };
        allowed.sort_by_cached_key(|it| misfits(it).len());
        // The row might fit if its empty cells meant something else.
        let empty = row.iter().position(Value::is_null).filter(|_| self.how.empty.is_none());
        if let Some(column) = empty.filter(|&it| allowed.iter().all(|view| !view[it].is_null())) {
            return Err(Error::new(format!("{} has no value for `{}`", wording.row(*at), shown.names[column]))
                .note("with `--empty same` it keeps that of the row before; with `--empty any`, any value fits"));
        }
        let named =
            |view: &View| Map::from_iter(shown.names.iter().cloned().zip(view.iter().cloned()));
        let rows = self.latest.iter().map(|(position, row)| ShownRow {
            position: *position,
            truths: Vec::new(),
            variables: named(row).into_iter().collect(),
        });
        let prefix = wording.steps(&Vec::from_iter(rows), |_| Map::new());
        let summary = format!("no run of the model fits {}", wording.row(*at));
        let mut notes = Vec::from_iter(allowed.first().map(|nearest| {
            let names: Vec<_> = misfits(nearest).into_iter().map(|it| &*shown.names[it]).collect();
            format!("the nearest row that the model allows differs in `{}`", names.join("`, `"))
        }));
        notes.extend(
            allowed
                .is_empty()
                .then(|| "the model allows no further change in these columns".to_owned()),
        );
        let more = allowed.len().saturating_sub(MOST_ALLOWED) as u64;
        notes.extend(
            (more > 0).then(|| format!("it allows {} than are listed", counted(more, "more row"))),
        );
        if at.row == 1 && shown.has_initial_row {
            notes.push(
                "the first row is the initial state; `--after-start` is for a log without one"
                    .to_owned(),
            );
        }
        Ok(CheckResult {
            verdict: Verdict::Violated,
            passed: Some(false),
            status: Status::Failed,
            row: Some(at.row),
            counterexample: Some(Run { prefix, summary, ..Run::default() }),
            allowed: allowed.iter().take(MOST_ALLOWED).map(named).collect(),
            notes,
            ..CheckResult::default()
        })
    }
}
