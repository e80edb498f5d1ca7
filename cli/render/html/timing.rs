//! The layout of a timing diagram: a wave for each atom, a column for each step.

use std::fmt::Write;

use super::markup::{label, width};
use super::stretch::Stretch;

/// Above the waves stand the loop's caption and the step numbers.
pub(super) const HEAD: usize = 38;
const ROW: usize = 26;
const WAVE: usize = 15;
const LONGEST_NAME: usize = 36;

/// Columns shrink, within these widths, to let the whole run fit in `ROOM`.
const COLUMN: (usize, usize) = (8, 64);
const ROOM: usize = 920;

/// Keeps the loop's caption inside the picture.
const MARGIN: usize = 40;

pub(super) struct Timing {
    pub names_width: usize,
    pub width: usize,
    pub height: usize,
    pub column: usize,
    pub waves: Vec<Wave>,
    /// The middle of a column, and the number of its step.
    pub ticks: Vec<(usize, usize)>,
    /// Where the cycle starts, and its width.
    pub cycle: Option<(usize, usize)>,
}

pub(super) struct Wave {
    pub name: String,
    /// The level of false.
    pub base: usize,
    pub path: String,
    pub end: usize,
}

impl Timing {
    /// Nothing, for a run with no atoms.
    pub(super) fn new(stretch: &Stretch) -> Option<Self> {
        let atoms = &stretch.steps.first().filter(|step| !step.atoms.is_empty())?.atoms;
        let count = stretch.steps.len();
        let column = (ROOM / count).clamp(COLUMN.0, COLUMN.1);
        let wave = |(row, atom): (usize, &String)| {
            let base = HEAD + row * ROW + WAVE + 4;
            let values =
                stretch.steps.iter().map(|step| step.atoms.get(atom) == Some(&true.into()));
            let path = path(values, base, column);
            Wave { name: label(atom, LONGEST_NAME), base, path, end: count * column }
        };
        let waves: Vec<_> = atoms.keys().enumerate().map(wave).collect();
        let needed = width(&(stretch.first + count).to_string()) + 6;
        let every = [1, 2, 5, 10].into_iter().find(|every| every * column >= needed).unwrap_or(20);
        let ticks = (0..count).map(|at| (at * column + column / 2, stretch.first + at));
        Some(Self {
            names_width: waves.iter().map(|wave| width(&wave.name)).max()? + 24,
            width: count * column + MARGIN,
            height: HEAD + waves.len() * ROW + 2,
            column,
            ticks: ticks.filter(|(_, number)| number % every == 0).collect(),
            cycle: stretch.cycle.map(|start| (start * column, (count - start) * column)),
            waves,
        })
    }
}

/// An SVG path with one segment for each stretch of equal values.
fn path(values: impl Iterator<Item = bool>, base: usize, column: usize) -> String {
    let values: Vec<_> = values.collect();
    let (mut path, mut x) = (String::new(), 0);
    for equal in values.chunk_by(|a, b| a == b) {
        let start = if x == 0 { "M0 " } else { "V" };
        x += equal.len() * column;
        let _ = write!(path, "{start}{}H{x}", if equal[0] { base - WAVE } else { base });
    }
    path
}
