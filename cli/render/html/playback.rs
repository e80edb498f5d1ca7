//! One run on the page: its charts, and what the script shows at each step.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::automata::{Drawing, Side};
use super::markup::script_data;
use super::sequence::Sequence;
use super::stretch::Stretch;
use super::timing::Timing;
use lariat::product::{Run, StepStatement};

pub(super) struct Playback<'a> {
    pub title: &'static str,
    pub summary: &'a str,
    /// The number of steps at the start that are not drawn.
    pub skipped: usize,
    pub count: usize,
    pub timing: Option<Timing>,
    pub sequence: Option<Sequence>,
    pub side: Side,
    pub automaton: Option<&'a Drawing>,
    pub data: String,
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
        title: &'static str,
        run: &'a Run,
        most_steps: usize,
        side: Side,
        automaton: Option<&'a Drawing>,
    ) -> Self {
        let stretch = Stretch::new(run, most_steps);
        let states = automaton.and_then(|drawing| drawing.states_along(run));
        let data = json!({
            "first": stretch.first,
            "cycle": stretch.cycle,
            "states": states.as_ref().map(|states| &states[stretch.first..]),
            "steps": steps(&stretch),
        });
        Self {
            title,
            summary: run.summary(),
            skipped: stretch.first,
            count: stretch.steps.len(),
            timing: Timing::new(&stretch),
            sequence: Sequence::new(&stretch),
            side,
            automaton,
            data: script_data(&data),
        }
    }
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
