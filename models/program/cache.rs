//! A cache of a program's answers. The program is asked about each state once, apart from repeated
//! questions that check that it is deterministic.

use super::protocol::{Connection, Expansion, LONGEST_QUOTED, Successor};
use crate::base::{Result, abridged};
use crate::models::interner::Interner;
use crate::product::model::JsonValue;
use crate::product::model::successors::ProcessId;

/// The program is asked twice about each of the first so many states. After those, each batch only
/// repeats one earlier state.
const CHECKED_STATES: usize = 2000;

/// Roughly how many bytes the allocator adds to each block.
const OVERHEAD: usize = 16;

#[derive(PartialEq)]
pub(super) struct CachedAnswer {
    pub steps: Box<[CachedStep]>,
    /// A JSON object. If there is none, the state is an object and its members are the variables.
    variables: Option<Box<str>>,
    pub is_end: bool,
}

/// `target` is a number in [`AnswerCache::states`]; `action`, `name` and `failure` are numbers in
/// [`AnswerCache::texts`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct CachedStep {
    pub target: u32,
    pub mover: ProcessId,
    pub action: Option<u32>,
    pub name: Option<u32>,
    pub failure: Option<u32>,
}

pub(super) struct AnswerCache {
    pub connection: Connection,
    /// Each state as canonical JSON.
    states: Interner<Box<str>>,
    /// The texts of actions, names and failures.
    pub texts: Interner<String>,
    pub processes: Vec<String>,
    /// Indexed by state.
    answers: Vec<Option<CachedAnswer>>,
    /// The states that have answers.
    known: Vec<u32>,
    /// Picks the states to ask about again. Its seed is fixed.
    random: fastrand::Rng,
    heap_bytes: usize,
}

impl AnswerCache {
    pub(super) fn new(connection: Connection) -> Self {
        let (states, texts, processes, answers, known) = Default::default();
        let random = fastrand::Rng::with_seed(0);
        Self { connection, states, texts, processes, answers, known, random, heap_bytes: 0 }
    }

    pub(super) fn bytes(&self) -> usize {
        let answers = size_of_val(&self.answers[..]) + size_of_val(&self.known[..]);
        self.states.bytes() + self.texts.bytes() + answers + self.heap_bytes
    }

    pub(super) fn initial(&mut self, defines: &[(String, String)]) -> Result<Vec<u32>> {
        let mut ask = || -> Result<Vec<u32>> {
            self.connection.initial(defines)?.into_iter().map(|it| self.number(it)).collect()
        };
        let (first, second) = (ask()?, ask()?);
        if first != second {
            return Err(self.connection.child.error("gave other initial states when asked again"));
        }
        Ok(first)
    }

    pub(super) fn answer(&mut self, state: u32) -> Result<&CachedAnswer> {
        self.fetch([state])?;
        let answer = self.answers[state as usize].as_ref();
        answer.ok_or_else(|| self.connection.child.error("gave no answer"))
    }

    pub(super) fn variables(&mut self, state: u32) -> Result<&str> {
        self.fetch([state])?;
        let own = self.answers[state as usize].as_ref().and_then(|it| it.variables.as_deref());
        Ok(own.unwrap_or(self.states.get(state)))
    }

    /// Asks about those of `states` that have no answer yet.
    pub(super) fn fetch(&mut self, states: impl IntoIterator<Item = u32>) -> Result<()> {
        let is_new = |state: &u32| self.answers[*state as usize].is_none();
        let mut batch: Vec<_> = states.into_iter().filter(is_new).collect();
        if batch.is_empty() {
            return Ok(());
        }
        batch.extend(self.random.choice(&self.known));
        self.ask(&batch)?;
        if self.known.len() <= CHECKED_STATES {
            batch.reverse();
            self.ask(&batch)?;
        }
        Ok(())
    }

    /// Asks about `batch`, and fails if an answer differs from an earlier one.
    fn ask(&mut self, batch: &[u32]) -> Result<()> {
        let texts: Vec<&str> = batch.iter().map(|&state| &**self.states.get(state)).collect();
        for (&state, expansion) in batch.iter().zip(self.connection.expand(&texts)?) {
            let answer = self.intern_answer(state, expansion)?;
            match &self.answers[state as usize] {
                Some(earlier) if *earlier == answer => {}
                Some(_) => {
                    let state = abridged(self.states.get(state), LONGEST_QUOTED);
                    let fault = format!("answered differently when asked again about {state}");
                    return Err(self.connection.child.error(&fault).note(
                        "successors, their order and the variables must depend on the state alone",
                    ));
                }
                None => {
                    let variables = answer.variables.as_ref().map_or(0, |it| it.len() + OVERHEAD);
                    self.heap_bytes += size_of_val(&*answer.steps) + OVERHEAD + variables;
                    self.answers[state as usize] = Some(answer);
                    self.known.push(state);
                }
            }
        }
        Ok(())
    }

    fn intern_answer(&mut self, state: u32, expansion: Expansion) -> Result<CachedAnswer> {
        if expansion.variables.is_none() && !self.states.get(state).starts_with('{') {
            let fault = "gave no `variables` for a state that is not an object";
            return Err(self.connection.child.error(fault));
        }
        let steps = expansion.successors.into_iter().map(|it| self.step(it));
        let spelled = |mut variables: serde_json::Map<_, _>| {
            variables.sort_keys();
            JsonValue::Object(variables).to_string().into()
        };
        let (variables, is_end) = (expansion.variables.map(spelled), expansion.end);
        Ok(CachedAnswer { steps: steps.collect::<Result<_>>()?, variables, is_end })
    }

    fn step(
        &mut self,
        Successor { state, process, action, name, failure }: Successor,
    ) -> Result<CachedStep> {
        let phrase = |text: Option<String>| text.map(|text| self.texts.intern(text)).transpose();
        let (action, name, failure) = (phrase(action)?, phrase(name)?, phrase(failure)?);
        let mover = process.map_or(Ok(ProcessId::NOBODY), |process| self.process(process))?;
        Ok(CachedStep { target: self.number(state)?, mover, action, name, failure })
    }

    fn process(&mut self, name: JsonValue) -> Result<ProcessId> {
        let name = if let JsonValue::String(name) = name { name } else { name.to_string() };
        let at = self.processes.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.processes.push(name);
            self.processes.len() - 1
        });
        let too_many = || self.connection.child.error("has more processes than the limit of 255");
        ProcessId::new(at).ok_or_else(too_many)
    }

    fn number(&mut self, state: JsonValue) -> Result<u32> {
        let text = self.connection.canonical_text(state)?;
        let length = text.len();
        let number = self.states.intern(text)?;
        if number as usize == self.answers.len() {
            self.answers.push(None);
            self.heap_bytes += length + OVERHEAD;
        }
        Ok(number)
    }
}
