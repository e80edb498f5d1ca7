//! A run as a table: a row for each step, with quiet stretches folded.

use std::fmt::{self, Write};

use serde_json::Value;

use super::columns::{Cells, Columns, Row};
use super::run::{Run, RunStep};
use super::statements::{StepStatement, folded};
use crate::base::abridged;
use crate::base::terminal::{BOLD, DIM, Length, columns, counted, plain, write_unstyled};

/// A run of up to this many steps is never folded.
const SHORT: usize = 40;
/// The steps that stay on each side of one in which something happens.
const CONTEXT: usize = 2;
/// The steps that stay at the end of a run, where a failure is.
const TAIL: usize = 12;
/// Where atoms change all the time, only this many of the first changes and of the last count.
const MOST_EVENTS: usize = 20;
/// Longer headings are replaced by numbers, with a key.
const WIDEST_ATOMS: usize = 36;
const LONGEST_NAME: usize = 56;
const LONGEST_ATOM: usize = 160;
/// Only generated text and large data reach these, which do not apply when all is asked for.
const LONGEST_TEXT: usize = 4000;
const MOST_CHANGES: usize = 40;

/// The steps that stay when only the end of a run is of interest.
const END: usize = 3;

/// Which steps of a run are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    All,
    Events,
    End,
}

impl Run {
    /// Displays as the run does, but with ANSI colours.
    pub fn styled(&self) -> impl fmt::Display {
        fmt::from_fn(|f| f.write_str(&self.text(Length::of(f), columns(f))))
    }

    /// Displays the table alone, with ANSI colours and a row for every step. `{:#}` also folds no
    /// step's statements or changes.
    pub fn styled_steps(&self) -> impl fmt::Display {
        fmt::from_fn(|f| f.write_str(&table(self, Extent::All, Length::of(f), columns(f))))
    }

    /// The summary, and under it the table, with colours.
    pub(crate) fn text(&self, length: Length, width: usize) -> String {
        self.text_of(
            if length == Length::Full { Extent::All } else { Extent::Events },
            length,
            width,
        )
    }

    /// The same with only its last steps, unless all are asked for.
    pub(crate) fn end_text(&self, length: Length, width: usize) -> String {
        self.text_of(if length == Length::Full { Extent::All } else { Extent::End }, length, width)
    }

    fn text_of(&self, extent: Extent, length: Length, width: usize) -> String {
        let mut out = String::new();
        if !self.summary.is_empty() {
            let summary = abridged(&self.summary, LONGEST_TEXT);
            let _ = writeln!(out, "  {BOLD}{}{BOLD:#}", plain(&summary));
        }
        out + &table(self, extent, length, width)
    }
}

/// As a table with a row for each step. `{:#}` folds no long stretch, and `{:80}` wraps the
/// table to 80 columns in place of 120.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_unstyled(f, &self.text(Length::of(f), columns(f)))
    }
}

impl RunStep {
    /// The step on a line of its own, as the step with this number, and then what it prints.
    pub fn row(&self, number: usize) -> String {
        let Cells { number, rows, changes, .. } = cells(number, self, &[], false, Length::Folded);
        let Row { process, line, statements } = &rows[0];
        let text =
            self.executed().map_or_else(|| statements.concat(), |it| plain(&it).into_owned());
        let line = format!("{number}  {process}  {line}  {text}  {}", changes.join(", "));
        line.trim_end().to_owned() + &printed(self)
    }
}

/// `length` says whether each step is shown whole.
fn table(run: &Run, extent: Extent, length: Length, width: usize) -> String {
    let (numbers, steps): (Vec<_>, Vec<_>) = run.numbered().unzip();
    let Some(first) = steps.first() else { return String::new() };
    let mut out = String::new();
    let atoms: Vec<_> = first.atoms.keys().collect();
    let mut headings: Vec<_> = atoms.iter().map(|atom| plain(atom).into_owned()).collect();
    if headings.iter().map(|heading| heading.chars().count() + 2).sum::<usize>() > WIDEST_ATOMS {
        for (number, heading) in (1..).zip(&mut headings) {
            let _ = writeln!(out, "  {DIM}#{number} is {}{DIM:#}", abridged(heading, LONGEST_ATOM));
            *heading = format!("#{number}");
        }
    }
    let mut files = steps
        .iter()
        .flat_map(|step| step.file.iter().chain(step.statements.iter().map(|it| &it.file)));
    let names_files = files.next().is_some_and(|first| files.any(|file| file != first));
    let shown = shown_steps(&steps, run.prefix.len(), extent);
    let statements = vec!["statement".into()];
    let rows = vec![Row { process: "process".into(), line: "line".into(), statements }];
    let headings = Cells {
        number: if first.row.is_some() { " row" } else { "step" }.into(),
        rows,
        atoms: headings,
        changes: vec!["changes".into()],
    };
    let cells_of = |&at: &usize| match cells(numbers[at], steps[at], &atoms, names_files, length) {
        // A repetition of a log's last row has no number.
        cells if first.row.is_some() && steps[at].row.is_none() => {
            Cells { number: String::new(), ..cells }
        }
        cells => cells,
    };
    let all_cells: Vec<_> = shown.iter().map(cells_of).collect();
    let columns = Columns::fit(&headings, &all_cells, width);
    let _ = writeln!(out, "{DIM}{}{DIM:#}", columns.heading(&headings));
    let mut next: usize = 0;
    for (&at, cells) in shown.iter().zip(&all_cells) {
        let hidden = numbers[at] - next.checked_sub(1).map_or(0, |last: usize| numbers[last] + 1);
        if hidden > 0 {
            let why = match hidden == at - next {
                true => "`--full` shows them",
                false => "the limits left no room for them all",
            };
            let _ = writeln!(out, "  {DIM}   ⋮  {hidden} steps; {why}{DIM:#}");
        }
        let rows = at.checked_sub(1).and_then(|before| steps[at].row.zip(steps[before].row));
        if let Some(between @ 1..) = rows.map(|(own, before)| own.saturating_sub(before + 1)) {
            let _ = writeln!(out, "  {DIM}   ⋮  {}{DIM:#}", counted(between, "row"));
        }
        next = at + 1;
        if at == run.prefix.len() && is_stutter(run) {
            let ending = match first.row {
                Some(_) => "the rows end here, and the last repeats for ever",
                None => "the run stops here, and this state lasts for ever",
            };
            let _ = writeln!(out, "  {BOLD}{ending}{BOLD:#}");
            continue;
        } else if at == run.prefix.len() {
            let _ = writeln!(out, "  {BOLD}loop, repeated for ever:{BOLD:#}");
        }
        let _ = writeln!(out, "{}{}", columns.lines(cells).join("\n"), printed(steps[at]));
        for note in &steps[at].notes {
            let _ = writeln!(out, "  = {}", plain(note));
        }
    }
    out
}

fn printed(step: &RunStep) -> String {
    step.output.lines().flat_map(|line| ["\n        | ".into(), plain(line)]).collect()
}

fn is_stutter(run: &Run) -> bool {
    matches!(&run.cycle[..], [only] if only.process.is_none() && only.text.is_none() && only.changes.is_empty())
}

fn shown_steps(steps: &[&RunStep], loop_start: usize, extent: Extent) -> Vec<usize> {
    let count = steps.len();
    if extent == Extent::End && count > END + 1 {
        return (count - END..count).collect();
    } else if extent != Extent::Events || count <= SHORT {
        return (0..count).collect();
    }
    let mut events: Vec<_> =
        (1..count).filter(|&at| steps[at].atoms != steps[at - 1].atoms).collect();
    if events.len() > 2 * MOST_EVENTS {
        events.drain(MOST_EVENTS..events.len() - MOST_EVENTS);
    }
    let mut is_shown = vec![false; count];
    is_shown[count - TAIL..].fill(true);
    for at in events.into_iter().chain([0, loop_start.min(count - 1)]) {
        is_shown[at.saturating_sub(CONTEXT)..count.min(at + CONTEXT + 1)].fill(true);
    }
    // A fold takes a line itself.
    for gap in is_shown.chunk_by_mut(|a, b| a == b).filter(|gap| gap.len() <= CONTEXT + 1) {
        gap.fill(true);
    }
    (0..count).filter(|&at| is_shown[at]).collect()
}

fn cells(at: usize, step: &RunStep, atoms: &[&String], names_files: bool, length: Length) -> Cells {
    let mut rows = statement_rows(step, names_files, length);
    if rows.is_empty() {
        let text =
            step.text.as_deref().or((at == 0).then_some("(start)")).filter(|_| step.row.is_none());
        let line = step.line.map(|line| place(step.file().filter(|_| names_files), line));
        rows.push(Row {
            process: cut(step.process().unwrap_or_default(), LONGEST_NAME, length),
            line: line.unwrap_or_default(),
            statements: text.map(|text| cut(text, LONGEST_TEXT, length)).into_iter().collect(),
        });
    }
    let atoms = atoms.iter().map(|atom| match step.atom(atom) {
        Some(true) => "yes".to_owned(),
        Some(false) => "-".to_owned(),
        None => "?".to_owned(),
    });
    let changes = changes(at, step, length);
    Cells {
        number: format!("{:4}", step.row.unwrap_or(at as u64)),
        rows,
        atoms: atoms.collect(),
        changes,
    }
}

/// A row for each source line that the step passes, and one for each stretch that is left out.
fn statement_rows(step: &RunStep, names_files: bool, length: Length) -> Vec<Row> {
    let shown = match length {
        Length::Full => step.statements.clone(),
        Length::Folded => folded(&step.statements),
    };
    let advice = if shown.len() < step.statements.len() { "; `--full` shows more" } else { "" };
    let (mut rows, mut named) = (Vec::new(), None);
    for group in shown.chunk_by(|before, next| next.shares_row_with(before)) {
        let first = &group[0];
        if first.skipped > 0 {
            let text = format!("⋮  {}{advice}", counted(first.skipped as u64, "statement"));
            rows.push(Row { statements: vec![text], ..Row::default() });
        }
        let process = first.process().or(step.process()).unwrap_or_default();
        let is_named = named.replace(process) == Some(process);
        // Which statement fails needs saying only if it is not the last.
        let is_last = |it: &StepStatement| shown.last().is_some_and(|last| std::ptr::eq(last, it));
        let text = |it: &StepStatement| {
            let mark = if it.fails && !is_last(it) { " (fails)" } else { "" };
            cut(&it.text, LONGEST_TEXT, length) + mark
        };
        rows.push(Row {
            process: if is_named { String::new() } else { cut(process, LONGEST_NAME, length) },
            line: place(names_files.then_some(&first.file), first.line),
            statements: group.iter().map(text).collect(),
        });
    }
    rows
}

fn changes(at: usize, step: &RunStep, length: Length) -> Vec<String> {
    // Most variables start as zero, and a process that ends takes its variables along.
    let is_news = |value: &Value| {
        let is_blank = *value == 0 || *value == false || *value == "[]" || *value == "";
        !value.is_null() && (at > 0 || step.row.is_some() || length == Length::Full || !is_blank)
    };
    let mut news = step.changes.iter().filter(|(_, value)| is_news(value));
    let most = if length == Length::Full { usize::MAX } else { MOST_CHANGES };
    let texts = news.by_ref().take(most).map(|(name, value)| match value {
        Value::String(text) => format!("{name} = {text}"),
        _ => format!("{name} = {value}"),
    });
    let mut texts: Vec<_> = texts.map(|text| cut(&text, LONGEST_TEXT, length)).collect();
    let more = news.count();
    texts.extend((more > 0).then(|| format!("and {more} more; `--full` shows them")));
    texts
}

fn place(file: Option<&str>, line: usize) -> String {
    match file.and_then(|file| file.rsplit(['/', '\\']).next()) {
        Some(name) => format!("{}:{line}", plain(name)),
        None => line.to_string(),
    }
}

fn cut(text: &str, most: usize, length: Length) -> String {
    match length {
        Length::Full => plain(text).into_owned(),
        Length::Folded => plain(&abridged(text, most)).into_owned(),
    }
}
