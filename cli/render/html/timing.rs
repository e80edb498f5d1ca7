//! The layout of a timing diagram: a row for each atom and for the variables that matter most,
//! and a column for each step.

use std::fmt::Write;

use hashbrown::{HashMap, HashSet};
use serde_json::Value;

use super::markup::{label, width};
use super::stretch::Stretch;

// Lengths are in pixels, and those of names and values in characters.

/// Above the rows stand the loop's caption and the step numbers.
pub(super) const HEAD: usize = 38;
const ROW: usize = 24;
/// The height of a wave within its row, and the space above it.
const WAVE: usize = 16;
const ABOVE_WAVE: usize = 3;
const LONGEST_NAME: usize = 36;
const SHORTEST_VALUE: usize = 4;
const LONGEST_VALUE: usize = 24;
const MOST_ATOMS: usize = 100;
const MOST_VARIABLES: usize = 6;

/// Columns shrink, within these widths, to let the whole run fit in `ROOM`.
const COLUMN: (usize, usize) = (8, 72);
const ROOM: usize = 920;

/// Keeps the loop's caption inside the picture.
const MARGIN: usize = 40;

/// The space after the names, between two step numbers, around a value, and under the last row.
const NAME_PADDING: usize = 24;
const TICK_PADDING: usize = 6;
const VALUE_PADDING: usize = 5;
const BELOW_ROWS: usize = 2;

/// Every so many steps get a number: the first of these that leaves it room, or else the sparsest.
const TICK_STEPS: [usize; 4] = [1, 2, 5, 10];
const SPARSEST_TICKS: usize = 20;

pub(super) struct Timing {
    pub names_width: usize,
    pub width: usize,
    pub height: usize,
    pub column: usize,
    pub signals: Vec<Signal>,
    /// The middle of a column, and the number of its step.
    pub ticks: Vec<(usize, u64)>,
    /// What those numbers count.
    pub unit: &'static str,
    /// Where the cycle starts, and its width.
    pub cycle: Option<(usize, usize)>,
}

pub(super) struct Signal {
    pub name: String,
    pub is_atom: bool,
    /// The bottom of its row.
    pub base: usize,
    pub path: String,
    /// For a row of boxes, not a wave: the value of each that has room for it.
    pub values: Option<Vec<Caption>>,
}

pub(super) struct Caption {
    pub text: String,
    /// The left edge of its box.
    pub start: usize,
    /// How far it can move to the right within the box.
    pub slack: usize,
}

impl Timing {
    /// Nothing, for a run with no atom and no variable that changes.
    pub(super) fn new(stretch: &Stretch) -> Option<Self> {
        let atoms: Vec<_> = stretch.steps.first()?.atoms().map(|(atom, _)| atom).collect();
        let count = stretch.steps.len();
        let column = (ROOM / count).clamp(COLUMN.0, COLUMN.1);
        let mut signals = Vec::new();
        let mut add = |name: &str, is_atom, values: Vec<&Value>| {
            let base = HEAD + signals.len() * ROW + WAVE + ABOVE_WAVE;
            signals.push(Signal::new(name, is_atom, &values, base, column));
        };
        for atom in atoms.iter().take(MOST_ATOMS) {
            let values: Vec<Value> = stretch.steps.iter().map(|it| it.atom(atom).into()).collect();
            add(atom, true, values.iter().collect());
        }
        for name in variables(stretch).into_iter().filter(|name| !atoms.contains(name)) {
            let values = stretch.changes().scan(&Value::Null, |value, changes| {
                *value = changes.get(name).unwrap_or(value);
                Some(*value)
            });
            add(name, false, values.collect());
        }
        let numbers = stretch.numbers();
        let needed = width(&numbers.last()?.to_string()) + TICK_PADDING;
        let every =
            TICK_STEPS.into_iter().find(|every| every * column >= needed).unwrap_or(SPARSEST_TICKS);
        let ticks = (0..count).filter(|at| (numbers[0] as usize + at).is_multiple_of(every));
        let names = signals.iter().map(|signal| width(&signal.name)).max()?;
        Some(Self {
            names_width: names.max(width(stretch.unit())) + NAME_PADDING,
            width: count * column + MARGIN,
            height: HEAD + signals.len() * ROW + BELOW_ROWS,
            column,
            ticks: ticks.map(|at| (at * column + column / 2, numbers[at])).collect(),
            unit: stretch.unit(),
            cycle: stretch.cycle.map(|start| (start * column, (count - start) * column)),
            signals,
        })
    }
}

/// The variables that changed last, since the end of a run is where it goes wrong. The first value of
/// a variable is no change, and neither is its going away with its process.
fn variables<'a>(stretch: &'a Stretch) -> Vec<&'a str> {
    let (mut known, mut last_change) = (HashSet::new(), HashMap::new());
    for (at, (name, value)) in stretch.changes().flatten().enumerate() {
        if !known.insert(name) && !value.is_null() {
            last_change.insert(name.as_str(), at);
        }
    }
    let mut names: Vec<_> = last_change.keys().copied().collect();
    names.sort_by_key(|name| std::cmp::Reverse(last_change[name]));
    names.truncate(MOST_VARIABLES);
    names.sort_unstable();
    names
}

impl Signal {
    /// Truth values make a wave. Other values get a box each, and a missing value a gap.
    fn new(name: &str, is_atom: bool, values: &[&Value], base: usize, column: usize) -> Self {
        let is_wave = values.iter().all(|value| value.is_boolean());
        let (mut path, mut captions, mut end) = (String::new(), Vec::new(), 0);
        for equal in values.chunk_by(|a, b| a == b) {
            let (value, start, top) = (equal[0], end, base - WAVE);
            end += equal.len() * column;
            if is_wave {
                let level = if *value == true { top } else { base };
                let _ = write!(path, "{}{level}H{end}", if start == 0 { "M0 " } else { "V" });
            } else if !value.is_null() {
                let _ = write!(path, "M{} {top}H{}V{base}H{0}Z", start + 1, end - 1);
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                // A value is cut to fit, but a number that is cut would mislead.
                let shortest = if value.is_number() { LONGEST_VALUE } else { SHORTEST_VALUE };
                let mut cuts = (shortest..=LONGEST_VALUE).rev().map(|most| label(&text, most));
                captions.extend(cuts.find_map(|text| {
                    let slack = (end - start).checked_sub(width(&text) + VALUE_PADDING)?;
                    Some(Caption { text, start, slack })
                }));
            }
        }
        let name = label(name, LONGEST_NAME);
        Self { name, is_atom, base, path, values: (!is_wave).then_some(captions) }
    }
}
