//! What has become of a log's runs, in the terms of a report.

use crate::base::abridged;
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;
use crate::product::model::JsonValue;
use crate::product::model::log::Rows;
use crate::product::model::probes::Probes;
use crate::product::monitor::{Ending, Example, Position, ShownRow};
use crate::product::runs::run::{Run, RunStep};
use crate::properties::report::{KeyResult, Pending, Verdict};
use crate::properties::suite::Reading;

const LONGEST_KEY: usize = 80;
const LONGEST_ROW: usize = 160;

#[derive(Clone, Copy)]
pub(in crate::properties::check) struct Wording<'a> {
    pub rows: &'a dyn Rows,
    pub probes: &'a Probes,
    pub by: Option<&'a str>,
}

/// The goals of one property, as they are printed.
pub(super) struct Goals<'a> {
    wording: Wording<'a>,
    texts: Vec<String>,
}

impl<'a> Wording<'a> {
    pub(super) fn goals(self, goals: &[Formula], reading: &Reading) -> Goals<'a> {
        let texts = goals.iter().map(|it| it.printed(reading.formula.notation())).collect();
        Goals { wording: self, texts }
    }

    /// The line, and its file if that is not the first.
    fn line(self, Position { row, line }: Position) -> String {
        match self.rows.file(row - 1) {
            file if file == self.rows.file(0) => format!("line {line}"),
            file => format!("line {line} of {file}"),
        }
    }

    pub(in crate::properties::check) fn row(self, at: Position) -> String {
        format!("row {} ({})", at.row, self.line(at))
    }

    fn for_key(self, ending: &Ending) -> String {
        match self.by.zip(ending.key.as_deref()) {
            None => String::new(),
            Some((by, "")) => format!(" for the rows with no `{by}`"),
            Some((by, key)) => format!(" for {by} {}", abridged(key, LONGEST_KEY)),
        }
    }

    /// Says in words at which row a run had its verdict.
    pub(super) fn moment(self, ending: &Ending) -> String {
        let verdict = if ending.verdict == Some(true) { "satisfied" } else { "violated" };
        let (key, row) =
            (self.for_key(ending), ending.at.map(|it| self.row(it)).unwrap_or_default());
        match ending.is_repeated {
            false => format!("{verdict}{key} at {row}, whatever follows"),
            true if key.is_empty() => {
                format!("{verdict} when the last row, {row}, repeats for ever")
            }
            true => format!("{verdict}{key} when its last row, {row}, repeats for ever"),
        }
    }

    /// A step for each row, with the values that `atoms` makes of its probes.
    pub(in crate::properties::check) fn steps(
        self,
        rows: &[ShownRow],
        atoms: impl Fn(&[bool]) -> serde_json::Map<String, JsonValue>,
    ) -> Vec<RunStep> {
        let mut before = serde_json::Map::new();
        let step = |ShownRow { position, truths, variables }: &ShownRow| {
            let now: serde_json::Map<_, _> = variables.iter().cloned().collect();
            let mut changes = now.clone();
            changes.retain(|name, value| before.get(name) != Some(value));
            let gone = before.keys().filter(|name| !now.contains_key(*name));
            changes.extend(gone.map(|name| (name.clone(), JsonValue::Null)));
            before = now;
            RunStep {
                row: Some(position.row),
                file: Some(self.rows.file(position.row - 1).to_owned()),
                line: usize::try_from(position.line).ok(),
                text: Some(format!("row {}", position.row)),
                changes,
                atoms: atoms(truths),
                ..RunStep::default()
            }
        };
        rows.iter().map(step).collect()
    }

    /// The rows at which its obligations began, and the latest up to the one that decided.
    pub(super) fn run(self, reading: &Reading, Example { ending, rows, repeats }: &Example) -> Run {
        let atoms = |truths: &[bool]| {
            let atom = |atom: &str, _| self.probes.id(atom).is_some_and(|probe| truths[probe.0]);
            let value = |name: &str| {
                let meaning = reading.expanded(&Formula::atom(name));
                let truth = Lasso { prefix: 0, len: 1, atom: &atom }.satisfies(&meaning);
                (name.to_owned(), truth.into())
            };
            reading.formula.atoms().into_iter().map(value).collect()
        };
        let mut prefix = self.steps(rows, atoms);
        prefix.extend(repeats.iter().map(|it| RunStep { atoms: atoms(it), ..RunStep::default() }));
        let cycle = Vec::from_iter(prefix.pop_if(|_| !repeats.is_empty()));
        Run { prefix, cycle, summary: self.moment(ending), ..Run::default() }
    }
}

impl Goals<'_> {
    /// The goals that a run still waits for, each with the row since which it has.
    pub(super) fn pending(&self, ending: &Ending) -> Vec<Pending> {
        // The last of several goals is the disjunction of the others. It is shown only if none of them
        // is pending.
        let shown = if ending.pending.len() > 1 { self.texts.len() - 1 } else { self.texts.len() };
        let goals = ending.pending.iter().filter(|(goal, _)| *goal < shown);
        goals
            .map(|(goal, since)| Pending { formula: self.texts[*goal].clone(), row: since.row })
            .collect()
    }

    pub(super) fn notes(&self, Example { ending, rows, .. }: &Example) -> Vec<String> {
        let tense = if ending.verdict.is_some() { "had been" } else { "has been" };
        let (key, pending) = (self.wording.for_key(ending), self.pending(ending));
        let note = |Pending { formula, row }: &Pending| {
            let begun = rows.iter().find(|it| it.position.row == *row);
            let begun = begun.map(|ShownRow { position, variables, .. }| {
                let cells =
                    variables.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| {
                        format!(
                            "{name} = {}",
                            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
                        )
                    });
                let cells = Vec::from_iter(cells).join(", ");
                let colon = if cells.is_empty() { "" } else { ": " };
                format!(
                    " ({}{colon}{})",
                    self.wording.line(*position),
                    abridged(&cells, LONGEST_ROW)
                )
            });
            format!("`{formula}` {tense} pending{key} since row {row}{}", begun.unwrap_or_default())
        };
        let start =
            ending.pending.first().filter(|_| self.texts.is_empty() && ending.verdict.is_some());
        let start =
            start.map(|(_, at)| format!("the obligation began at {}", self.wording.row(*at)));
        pending.iter().map(note).chain(start).collect()
    }

    pub(super) fn keys(&self, endings: &[Ending]) -> Vec<KeyResult> {
        let mut endings = Vec::from_iter(endings);
        endings.sort_by_key(|it| it.rank());
        let result = |ending: &Ending| {
            let pending = self.pending(ending);
            (ending.verdict.is_some() || !pending.is_empty()).then(|| KeyResult {
                key: ending.key.clone().unwrap_or_default(),
                verdict: if ending.verdict.is_some() {
                    Verdict::Violated
                } else {
                    Verdict::Unknown
                },
                row: ending.at.map(|it| it.row),
                pending,
            })
        };
        endings.into_iter().filter_map(result).collect()
    }
}
