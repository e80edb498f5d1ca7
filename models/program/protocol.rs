//! Version 1 of the protocol between Lariat and a program. docs/programs.md describes it.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, json};

use super::child::Child;
use crate::base::{Error, Result, abridged};
use crate::product::model::JsonValue;

const VERSION: u64 = 1;

/// How much of a line or a state an error quotes.
pub(super) const LONGEST_QUOTED: usize = 200;

pub(super) struct Connection {
    pub child: Child,
    /// How many questions have been asked, which is the `id` of the latest.
    asked: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InitialAnswer {
    #[serde(rename = "id")]
    _id: u64,
    #[serde(rename = "protocol")]
    _protocol: u64,
    states: Vec<JsonValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ExpandAnswer {
    #[serde(rename = "id")]
    _id: u64,
    answers: Vec<Expansion>,
}

/// What the program says about one state.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Expansion {
    pub successors: Vec<Successor>,
    pub variables: Option<Map<String, JsonValue>>,
    #[serde(default)]
    pub end: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Successor {
    pub state: JsonValue,
    pub process: Option<JsonValue>,
    pub action: Option<String>,
    pub name: Option<String>,
    pub failure: Option<String>,
}

impl Connection {
    pub(super) fn new(child: Child) -> Self {
        Self { child, asked: 0 }
    }

    pub(super) fn initial(&mut self, defines: &[(String, String)]) -> Result<Vec<JsonValue>> {
        let defines: Map<_, _> =
            defines.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        let rest = format!(r#""ask":"initial","protocol":{VERSION},"defines":{}"#, json!(defines));
        self.exchange(&rest).map(|answer: InitialAnswer| answer.states)
    }

    /// `states` are JSON texts.
    pub(super) fn expand(&mut self, states: &[&str]) -> Result<Vec<Expansion>> {
        let rest = format!(r#""ask":"expand","states":[{}]"#, states.join(","));
        let ExpandAnswer { answers, .. } = self.exchange(&rest)?;
        if answers.len() != states.len() {
            let fault = format!("gave {} answers about {} states", answers.len(), states.len());
            return Err(self.child.error(&fault));
        }
        Ok(answers)
    }

    /// The state as JSON with sorted keys, so that equal states have equal texts.
    pub(super) fn canonical_text(&self, mut state: JsonValue) -> Result<Box<str>> {
        if let Some(number) = inexact(&state) {
            return Err(self.child.error(&format!("put the number {number} in a state")).note(
                "states are compared exactly: write a fraction or a huge number as a string",
            ));
        }
        state.sort_all_objects();
        Ok(state.to_string().into())
    }

    /// Asks a question, whose members other than `id` are the JSON text `rest`, and reads the
    /// answer.
    fn exchange<T: DeserializeOwned>(&mut self, rest: &str) -> Result<T> {
        self.asked += 1;
        let line = self.child.ask(format!("{{\"id\":{},{rest}}}\n", self.asked))?;
        let line = encoding_rs::UTF_8.decode(&line).0;
        let refused = |fault: String| -> Error {
            let quoted = abridged(line.trim(), LONGEST_QUOTED);
            self.child.error(&fault).note(format!("it wrote: {quoted}"))
        };
        let answer: Map<String, JsonValue> = serde_json::from_str(&line).map_err(|cause| {
            refused(format!("wrote a line that is no JSON object: {cause}"))
                .note("standard output is for answers alone; print the rest to standard error")
        })?;
        if let Some(error) = answer.get("error") {
            let error = error.as_str().map_or_else(|| error.to_string(), str::to_owned);
            return Err(self.child.error(&format!("reports an error: {error}")));
        }
        if let Some(version) = answer.get("protocol").filter(|version| **version != VERSION) {
            return Err(refused(format!("speaks protocol {version}, and Lariat speaks {VERSION}")));
        }
        if answer.get("id").is_none_or(|id| *id != self.asked) {
            return Err(refused(format!(
                "did not answer with the question's `id`, {}",
                self.asked
            )));
        }
        T::deserialize(answer).map_err(|cause| refused(format!("broke the protocol: {cause}")))
    }
}

/// The first number in `value` that is a fraction or does not fit in 64 bits.
fn inexact(value: &JsonValue) -> Option<&JsonValue> {
    match value {
        JsonValue::Number(number) => number.is_f64().then_some(value),
        JsonValue::Array(items) => items.iter().find_map(inexact),
        JsonValue::Object(members) => members.values().find_map(inexact),
        _ => None,
    }
}
