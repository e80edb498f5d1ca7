//! A run of a model as users see it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::statements::{self, StepStatement};
use crate::base::Place;
use crate::base::terminal::counted;
use crate::product::model::Transfer;
use crate::product::model::path::Path;
use crate::product::model::probes::Probes;

/// A prefix, whose first step is the initial state, and then a cycle that repeats for ever.
/// With no cycle, whatever follows the prefix will do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub(crate) prefix: Vec<RunStep>,
    pub(crate) cycle: Vec<RunStep>,
    /// What the run shows, in one sentence.
    #[serde(default)]
    pub(crate) summary: String,
    #[serde(skip)]
    pub(crate) recording: Option<Recording>,
}

impl Run {
    /// The steps before the cycle. The first is the initial state.
    pub fn prefix(&self) -> &[RunStep] {
        &self.prefix
    }

    /// The steps that repeat for ever. If there are none, it does not matter what follows the prefix.
    pub fn cycle(&self) -> &[RunStep] {
        &self.cycle
    }

    /// What the run shows, in one sentence.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// The prefix, and then the cycle once.
    pub fn steps(&self) -> impl Iterator<Item = &RunStep> + Clone {
        self.prefix.iter().chain(&self.cycle)
    }

    /// The steps with their numbers, from 0. Steps that were [skipped](RunStep::skipped) count too.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &RunStep)> + Clone {
        self.steps().scan(0_usize, |next, step| {
            let number = next.saturating_add(step.skipped);
            *next = number.saturating_add(1);
            Some((number, step))
        })
    }

    /// The number of the prefix's last step.
    pub fn prefix_end(&self) -> usize {
        self.numbered().take(self.prefix.len()).last().map_or(0, |(number, _)| number)
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.steps().all(|step| step.skipped == 0)
    }
}

/// A step, and the state that it reaches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunStep {
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) skipped: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) row: Option<u64>,
    pub(crate) process: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<usize>,
    /// Where the statement stands, so that a report can quote the lines around it.
    #[serde(skip)]
    pub(crate) place: Option<Place>,
    pub(crate) text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) statements: Vec<StepStatement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
    pub(crate) changes: Map<String, Value>,
    pub(crate) atoms: Map<String, Value>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) messages: Vec<Transfer>,
}

impl RunStep {
    /// How many steps before this one were left out, to keep a long run within the limits. Its
    /// [`changes`](Self::changes) cover those too.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// In a log, the number of its row, from 1. A run shows only some of the rows.
    pub fn log_row(&self) -> Option<u64> {
        self.row
    }

    /// The process that moves, such as `client[1]`.
    pub fn process(&self) -> Option<&str> {
        self.process.as_deref()
    }

    /// The file that has the statement.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The statement's line, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The statement as it is written, or the step's label. Several statements are joined, and
    /// abridged if they are long: [`statements`](Self::statements) has them whole.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// The statements that it executes, in order. It is empty if [`text`](Self::text) says it all,
    /// as for one short statement outside an inline.
    pub fn statements(&self) -> &[StepStatement] {
        &self.statements
    }

    /// What it executes, on one line, with a mark wherever the source line or the process changes.
    /// The middle of a step with very many statements is replaced by their number.
    pub fn executed(&self) -> Option<String> {
        let statements = statements::folded(&self.statements);
        let mut before = match statements.first() {
            Some(first) => first,
            None => return self.text.clone(),
        };
        let mut parts = Vec::new();
        for statement in &statements {
            if statement.skipped > 0 {
                parts.push(format!("({})", counted(statement.skipped as u64, "statement")));
            }
            let mut part = String::new();
            if statement.process != before.process {
                part.extend([statement.process().or(self.process()).unwrap_or_default(), ": "]);
            }
            if statement.file != before.file {
                part += &format!("({}:{}) ", statement.file, statement.line);
            } else if statement.line != before.line {
                part += &format!("(line {}) ", statement.line);
            }
            parts.push(part + &statement.text);
            before = statement;
        }
        Some(parts.join("; "))
    }

    /// If the step fails, the definitions of the macros in the statement that does.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The new values of the variables that changed, and of all in the initial state. One that is
    /// gone, as with its process, is null.
    pub fn changes(&self) -> &Map<String, Value> {
        &self.changes
    }

    /// The property's atoms, with their values after the step. An atom has none where evaluating
    /// it is a run-time error.
    pub fn atoms(&self) -> impl Iterator<Item = (&str, Option<bool>)> {
        self.atoms.iter().map(|(atom, value)| (atom.as_str(), value.as_bool()))
    }

    /// The value of one of [`atoms`](Self::atoms).
    pub fn atom(&self, name: &str) -> Option<bool> {
        self.atoms.get(name)?.as_bool()
    }

    /// What the step prints.
    pub fn output(&self) -> &str {
        &self.output
    }

    /// The messages that it sends and receives.
    pub fn messages(&self) -> &[Transfer] {
        &self.messages
    }
}

/// Appends `step`. Steps far from both ends of a long run keep few statements, to bound its size.
pub(crate) fn push_step(steps: &mut Vec<RunStep>, step: RunStep) -> &RunStep {
    const WHOLE_AT_START: usize = 100;
    const WHOLE_AT_END: usize = 200;
    const STATEMENTS_BETWEEN: usize = 6;
    if steps.len() >= WHOLE_AT_START + WHOLE_AT_END {
        let at = steps.len() - WHOLE_AT_END;
        steps[at].statements = statements::shortened(&steps[at].statements, STATEMENTS_BETWEEN);
    }
    steps.push_mut(step)
}

impl Transfer {
    /// The channel's name.
    pub fn channel(&self) -> &str {
        &self.channel
    }

    /// The fields of the message, as text.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The process that sends it in this step.
    pub fn sender(&self) -> Option<&str> {
        self.sender.as_deref()
    }

    /// The process that receives it in this step.
    pub fn receiver(&self) -> Option<&str> {
        self.receiver.as_deref()
    }
}

/// What it takes to walk a run again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recording {
    #[serde(flatten)]
    pub path: Path,
    /// The atoms that were bound. Naming a label or `_last` can add steps and states to a model.
    pub atoms: Vec<String>,
}

impl Recording {
    pub(crate) fn probes(&self) -> Probes {
        let mut probes = Probes::default();
        for atom in &self.atoms {
            probes.add_atom(atom, "<saved atom>");
        }
        probes
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
