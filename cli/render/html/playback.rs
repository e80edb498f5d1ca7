//! One run on the page: its charts, and what the script shows at each step.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::automata::{Drawing, Side};
use super::markup::{label, script_data};
use super::sequence::Sequence;
use super::stretch::Stretch;
use super::timing::Timing;
use lariat::product::{Run, StepStatement};
use lariat::properties::Report;

/// Where scripts are off, this many of the last steps are listed with their source lines.
const MOST_LISTED: usize = 500;

pub(super) struct Playback<'a> {
    pub title: String,
    pub summary: &'a str,
    /// The number of steps at the start that are not drawn.
    pub skipped: usize,
    pub count: usize,
    pub unit: &'static str,
    pub timing: Option<Timing>,
    pub sequence: Option<Sequence>,
    pub side: Side,
    pub automaton: Option<&'a Drawing>,
    pub listed: Vec<Listed<'a>>,
    pub data: String,
}

/// A step as a reader without scripts sees it.
pub(super) struct Listed<'a> {
    pub number: u64,
    pub process: Option<&'a str>,
    /// Each line that it executes: where that is, and its text.
    pub lines: Vec<(String, &'a str)>,
    pub changes: String,
}

#[derive(Serialize)]
struct Step<'a> {
    process: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<usize>,
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    statements: &'a [StepStatement],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "str::is_empty")]
    output: &'a str,
    changes: &'a Map<String, Value>,
}

impl<'a> Playback<'a> {
    pub(super) fn new(
        title: String,
        run: &'a Run,
        report: &'a Report,
        most_steps: usize,
        side: Side,
        automaton: Option<&'a Drawing>,
    ) -> Self {
        let stretch = Stretch::new(run, most_steps);
        let states = automaton.and_then(|drawing| drawing.states_along(run));
        let data = json!({
            "unit": stretch.unit(),
            "numbers": stretch.numbers(),
            "cycle": stretch.cycle,
            "states": states.as_ref().map(|states| &states[stretch.first..]),
            "steps": steps(&stretch),
        });
        Self {
            title,
            summary: run.summary(),
            skipped: stretch.first,
            count: stretch.steps.len(),
            unit: stretch.unit(),
            listed: listed(&stretch, report),
            timing: Timing::new(&stretch),
            sequence: Sequence::new(&stretch),
            side,
            automaton,
            data: script_data(&data),
        }
    }
}

/// Nothing, for a run with no source lines.
fn listed<'a>(stretch: &Stretch<'a>, report: &'a Report) -> Vec<Listed<'a>> {
    const LONGEST_CHANGES: usize = 160;
    if stretch.steps.iter().all(|step| step.line().is_none()) {
        return Vec::new();
    }
    let steps = stretch.steps.iter().zip(stretch.numbers());
    let steps =
        steps.skip(stretch.steps.len().saturating_sub(MOST_LISTED)).map(|(&step, number)| {
            let mut places =
                Vec::from_iter(step.statements().iter().map(|it| (it.file(), it.line())));
            places.extend(step.file().zip(step.line()).filter(|_| places.is_empty()));
            places.dedup();
            let line = |(file, line): (&str, usize)| {
                let source = report.sources().get(file).and_then(|lines| lines.get(&line));
                Some((format!("{file}:{line}"), source.map(|it| it.trim()).or(step.text())?))
            };
            let changes = step.changes().iter().filter(|(_, value)| !value.is_null());
            let changes = changes.map(|(name, value)| match value.as_str() {
                Some(text) => format!("{name} = {text}"),
                None => format!("{name} = {value}"),
            });
            Listed {
                number,
                process: step.process(),
                lines: places.into_iter().filter_map(line).collect(),
                changes: label(&changes.collect::<Vec<_>>().join(", "), LONGEST_CHANGES),
            }
        });
    steps.collect()
}

fn steps<'a>(stretch: &'a Stretch) -> Vec<Step<'a>> {
    let steps = stretch.steps.iter().zip(stretch.changes()).map(|(step, changes)| Step {
        process: step.process(),
        file: step.file(),
        line: step.line(),
        text: step.text(),
        statements: step.statements(),
        notes: step.notes(),
        output: step.output(),
        changes,
    });
    steps.collect()
}
