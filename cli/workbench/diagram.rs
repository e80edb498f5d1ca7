//! A trace as a small timing diagram.

use lariat::ltl::{Bounded, Formula, Trace, View};

use super::layout::line;
use crate::render::text::abridged;

/// A larger diagram would not fit a terminal, so then only the trace is shown.
const MOST_STEPS: usize = 24;
const MOST_ATOMS: usize = 24;

/// A longer atom is abridged, to leave room for the steps.
const LONGEST_NAME: usize = 30;

/// The trace, and under it a line for each of `atoms` with a bar at the steps where it is true.
/// Braces mark the cycle.
pub(super) fn diagram(heading: &str, trace: &Trace, atoms: &[&str]) -> String {
    let mut text = line(heading, &trace.to_string());
    let (prefix, cycle) = (trace.prefix(), trace.cycle());
    let steps: Vec<_> = prefix.iter().chain(cycle).collect();
    if steps.len() > MOST_STEPS || atoms.len() > MOST_ATOMS || atoms.is_empty() {
        return text;
    }
    let names: Vec<_> = atoms.iter().map(|atom| abridged(atom, LONGEST_NAME)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    let row = |name: &str, cell: &dyn Fn(usize) -> String| {
        let once: String = (0..prefix.len()).map(cell).collect();
        let repeated: String = (prefix.len()..steps.len()).map(cell).collect();
        line("", &format!("  {name:width$}  {once}{{{repeated}}}"))
    };
    text += &row("", &|step| format!("{step:^3}"));
    for (name, &atom) in names.iter().zip(atoms) {
        let is_true = |step: usize| {
            let own = Formula::build(View::Atom(atom));
            let later =
                own.and_then(|it| Formula::build(View::Bounded(Bounded::Next(step as u32), &it)));
            later.is_ok_and(|it| trace.satisfies(&it))
        };
        text += &row(name, &|step| if is_true(step) { "███" } else { "___" }.into());
    }
    text
}
