//! Fitting the columns of a run's table to a width.

use unicode_width::UnicodeWidthStr;

use crate::base::wrap::{padded, wrapped};

/// The blanks before the table and between its columns.
const GAP: &str = "  ";
/// With less room than this for statements or changes, they go under their step.
const NARROWEST_STATEMENT: usize = 24;
const NARROWEST_CHANGES: usize = 16;
/// In a terminal that leaves less than this for text, lines overflow.
const NARROWEST_TEXT: usize = 12;

/// The text of one step, or of the headings.
pub(super) struct Cells {
    pub number: String,
    /// Never empty.
    pub rows: Vec<Row>,
    pub atoms: Vec<String>,
    pub changes: Vec<String>,
}

/// Statements that one process executes on one source line.
#[derive(Default)]
pub(super) struct Row {
    pub process: String,
    pub line: String,
    pub statements: Vec<String>,
}

/// The width of each column. It is 0 for one that has nothing under its heading.
pub(super) struct Columns {
    number: usize,
    process: usize,
    line: usize,
    statement: usize,
    atoms: Vec<usize>,
    changes: usize,
    /// The whole width, if that is too small for the columns to stand side by side.
    stacked_in: Option<usize>,
}

impl Columns {
    pub(super) fn fit(headings: &Cells, steps: &[Cells], width: usize) -> Self {
        let widest = |of: &dyn Fn(&Cells) -> usize| match steps.iter().map(of).max() {
            None | Some(0) => 0,
            Some(most) => most.max(of(headings)),
        };
        let widest_row =
            |of: fn(&Row) -> usize| widest(&|cells| cells.rows.iter().map(of).max().unwrap_or(0));
        let atom = |at: usize| widest(&|cells| cells.atoms[at].width());
        let mut columns = Self {
            number: widest(&|cells| cells.number.width()),
            process: widest_row(|row| row.process.width()),
            line: widest_row(|row| row.line.width()),
            statement: widest_row(|row| joined_width(&row.statements)),
            atoms: (0..headings.atoms.len()).map(atom).collect(),
            changes: widest(&|cells| joined_width(&cells.changes)),
            stacked_in: None,
        };
        let (statement, changes) = (columns.statement, columns.changes);
        let taken: usize = columns.widths().filter(|&it| it > 0).map(|it| it + GAP.len()).sum();
        let room = width.saturating_sub(taken - statement - changes);
        let least_changes = changes.min(NARROWEST_CHANGES);
        if room < statement.min(NARROWEST_STATEMENT) + least_changes {
            columns.stacked_in = Some(width);
        } else {
            // Statements get three fifths, and whatever the changes do not need.
            let share = (room - room / 5 * 2).min(room - least_changes);
            columns.statement = statement.min(share.max(room.saturating_sub(changes)));
            columns.changes = changes.min(room - columns.statement);
        }
        columns
    }

    pub(super) fn heading(&self, headings: &Cells) -> String {
        self.lines(headings).swap_remove(0)
    }

    /// At least one line.
    pub(super) fn lines(&self, cells: &Cells) -> Vec<String> {
        match self.stacked_in {
            None => self.side_by_side(cells),
            Some(width) => self.stacked(cells, width),
        }
    }

    fn widths(&self) -> impl Iterator<Item = usize> {
        let first = [self.number, self.process, self.line, self.statement];
        first.into_iter().chain(self.atoms.iter().copied()).chain([self.changes])
    }

    fn side_by_side(&self, cells: &Cells) -> Vec<String> {
        let mut left = Vec::new();
        for row in &cells.rows {
            let mut texts = wrapped(&row.statements, ';', self.statement).into_iter();
            left.push((&*row.process, &*row.line, texts.next().unwrap_or_default()));
            left.extend(texts.map(|text| ("", "", text)));
        }
        let changes = wrapped(&cells.changes, ',', self.changes);
        let line = |at: usize| {
            let (process, line, text) =
                left.get(at).map_or(("", "", ""), |(process, line, text)| (process, line, text));
            let number = if at == 0 { &*cells.number } else { "" };
            let atoms = cells.atoms.iter().map(|atom| if at == 0 { &**atom } else { "" });
            let changes = changes.get(at).map_or("", String::as_str);
            let texts = [number, process, line, text].into_iter().chain(atoms).chain([changes]);
            aligned(texts.zip(self.widths()))
        };
        (0..left.len().max(changes.len())).map(line).collect()
    }

    /// The step's number, process and atoms, and under those its statements and then its changes.
    fn stacked(&self, cells: &Cells, width: usize) -> Vec<String> {
        let first = [(&*cells.number, self.number), (&*cells.rows[0].process, self.process)];
        let atoms = cells.atoms.iter().map(String::as_str).zip(self.atoms.iter().copied());
        let mut lines = vec![aligned(first.into_iter().chain(atoms))];
        let mut add = |label: &str, label_width: usize, items: &[String], separator| {
            let indent = [self.number, label_width].into_iter().filter(|&it| it > 0);
            let indent = GAP.len() + indent.map(|it| it + GAP.len()).sum::<usize>();
            let room = width.saturating_sub(indent).max(NARROWEST_TEXT);
            for (at, text) in wrapped(items, separator, room).iter().enumerate() {
                let label = if at == 0 { label } else { "" };
                lines.push(aligned([("", self.number), (label, label_width), (text, 1)]));
            }
        };
        for (at, row) in cells.rows.iter().enumerate() {
            if at > 0 && !row.process.is_empty() {
                add("", 0, std::slice::from_ref(&row.process), ';');
            }
            add(&row.line, self.line, &row.statements, ';');
        }
        add("now", self.line.max("now".len()), &cells.changes, ',');
        lines
    }
}

/// The width of `items` on one line, with a separator and a blank between them.
fn joined_width(items: &[String]) -> usize {
    items.iter().map(|item| item.width()).sum::<usize>() + 2 * items.len().saturating_sub(1)
}

fn aligned<'a>(cells: impl IntoIterator<Item = (&'a str, usize)>) -> String {
    let mut line = String::new();
    for (text, width) in cells.into_iter().filter(|&(_, width)| width > 0) {
        line.extend([GAP, &padded(text, width)]);
    }
    line.truncate(line.trim_end().len());
    line
}
