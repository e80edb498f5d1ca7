//! A model that is another program, which answers questions about states in lines of JSON.
//!
//! - `child`: starts the process, exchanges lines with it, and ends it.
//! - `protocol`: the questions and answers, as JSON.
//! - `cache`: numbers the states and keeps the answers. The searches see a state as its number.

mod cache;
mod child;
mod protocol;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use self::cache::AnswerCache;
use self::child::Child;
use self::protocol::Connection;
use super::interner::number_in;
use super::json::{Picked, Picker};
use super::predicate::{KnownNames, Predicates};
use super::step_names::{self, FairNames};
use super::{Kind, Launch, Origin, json};
use crate::base::{Diagnostic, Error, Result};
use crate::ltl::atom::{Arithmetic, Role, Values};
use crate::product::model::path::unrepeatable;
use crate::product::model::successors::{Outcome, ProcessId, Successors};
use crate::product::model::{
    BoundModel, Choice, Description, JsonValue, ModelSource, Namespace, Observability, OwnChecks,
    Probe, Reduction, Statement, StepOption, Stepper, Truth,
};

pub use self::child::end_programs;
/// How long an answer may take, unless the user says otherwise.
const PATIENCE: Duration = Duration::from_secs(20);

/// How many initial states are expanded in one question.
const INITIAL_BATCH: usize = 256;

/// Roughly how many times slower a step is than one in Promela, since it goes through a pipe as
/// JSON.
const STEP_COST: usize = 200;

pub(super) struct Program {
    /// Once the program has failed, this holds the error, so that every thread reports the same.
    cache: Mutex<Result<AnswerCache>>,
    initial: Vec<u32>,
    /// The variables of the initial states.
    names: Vec<String>,
    /// Those of `names` that are arrays, empty objects or null. A later state may have parts of
    /// them, such as `q[0]`, so atoms may name those.
    containers: Vec<String>,
    files: Vec<PathBuf>,
}

struct BoundProgram<'p> {
    program: &'p Program,
    picker: Picker,
    predicates: Predicates,
    fair: FairNames,
}

struct ProgramStepper<'b> {
    bound: &'b BoundProgram<'b>,
    picked: Picked,
    /// The size of the cache when this stepper last looked.
    bytes: usize,
}

impl Program {
    pub(super) fn start(origin: &Origin) -> Result<Self> {
        let Launch { command, folder, patience, limits } = &origin.launch;
        let (invocation, name) = invocation(origin)?;
        let child = Child::spawn(invocation, name, patience.unwrap_or(PATIENCE), limits.clone())?;
        let mut cache = AnswerCache::new(Connection::new(child));
        let initial = cache.initial(&origin.defines)?;
        let (mut names, mut containers) = (Vec::new(), Vec::new());
        for batch in initial.chunks(INITIAL_BATCH) {
            cache.fetch(batch.iter().copied())?;
            for &state in batch {
                for (name, value) in variables(cache.variables(state)?) {
                    let is_container = value.is_array() || value.is_object() || value.is_null();
                    containers.extend(
                        (is_container && !containers.contains(&name)).then(|| name.clone()),
                    );
                    names.extend((!names.contains(&name)).then_some(name));
                }
            }
        }
        let arguments = command.iter().skip(1).map(|argument| folder.join(argument));
        let files = origin.path.iter().cloned().chain(arguments).filter(|it| it.is_file());
        let mut files: Vec<_> = files.collect();
        files.dedup();
        Ok(Self { cache: Mutex::new(Ok(cache)), initial, names, containers, files })
    }

    /// Runs `question` on the cache. An error ends the program for good, unless it is only a limit
    /// that was reached: the cached answers then stay usable.
    fn with_cache<T>(&self, question: impl FnOnce(&mut AnswerCache) -> Result<T>) -> Result<T> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = cache.as_mut().map_err(|error| error.clone()).and_then(question);
        if let Err(error) = &answer
            && error.limit().is_none()
        {
            *cache = Err(error.clone());
        }
        answer
    }
}

fn invocation(origin: &Origin) -> Result<(Command, String)> {
    let Launch { command: words, folder, .. } = &origin.launch;
    let located = |path: &Path| {
        path.metadata()
            .and_then(|_| std::path::absolute(path))
            .map_err(|cause| Error::unreadable(&path.display().to_string(), &cause))
    };
    if let Some((program, arguments)) = words.split_first() {
        let is_path = Path::new(program).components().count() > 1;
        let mut command =
            Command::new(if is_path { located(&folder.join(program))? } else { program.into() });
        command.args(arguments).current_dir(Path::new(".").join(folder));
        return Ok((command, words.join(" ")));
    }
    let path = origin.path.as_ref().ok_or_else(|| Error::new("the program has no command"))?;
    let (mut command, name) = if Kind::of_extension(path) == Some(Kind::Program) {
        let mut python = Command::new("python3");
        python.arg(located(path)?);
        (python, format!("python3 {}", path.display()))
    } else {
        (Command::new(located(path)?), path.display().to_string())
    };
    command.current_dir(Path::new(".").join(folder));
    Ok((command, name))
}

/// The variables in `text`, a JSON object from the cache, which is therefore well formed.
fn variables(text: &str) -> Vec<(String, JsonValue)> {
    json::flattened(&serde_json::from_str(text).unwrap_or_default())
}

impl Namespace for Program {
    fn declares(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
            || self.containers.iter().any(|outer| json::is_part_of(name, outer))
    }
}

impl ModelSource for Program {
    fn own_checks(&self) -> OwnChecks {
        OwnChecks { safety: true, ..OwnChecks::default() }
    }

    fn files(&self) -> Vec<PathBuf> {
        self.files.clone()
    }

    fn bind<'a>(&'a self, probes: &[Probe], _: Reduction) -> Result<Box<dyn BoundModel + 'a>> {
        let mut picker = Picker::default();
        let names = KnownNames { lacks: "the program has no variable", known: self.names.clone() };
        let predicates = Predicates::bind(probes, names, &mut |name, role| {
            let is_known = match role {
                Role::Variable => self.declares(name),
                _ => self.names.iter().any(|known| known == name),
            };
            is_known.then(|| picker.slot(name))
        })?;
        Ok(Box::new(BoundProgram {
            program: self,
            picker,
            predicates,
            fair: FairNames::new(probes),
        }))
    }
}

impl BoundModel for BoundProgram<'_> {
    fn stepper(&self) -> Box<dyn Stepper + '_> {
        Box::new(ProgramStepper { bound: self, picked: Picked::default(), bytes: 0 })
    }

    fn warnings(&self, probe: usize) -> Vec<Diagnostic> {
        self.fair.warnings(probe)
    }

    fn observability(&self, probe: usize) -> Observability {
        self.predicates.observability(probe)
    }

    fn step_cost(&self) -> usize {
        STEP_COST
    }
}

impl Stepper for ProgramStepper<'_> {
    fn initial_states(&mut self, out: &mut Successors) -> Result<()> {
        for &state in &self.bound.program.initial {
            out.push(&[state.into()], ProcessId::NOBODY, Outcome::Done);
        }
        Ok(())
    }

    fn expect(&mut self, states: &mut dyn Iterator<Item = &[u64]>) -> Result<()> {
        self.bound.program.with_cache(|cache| {
            self.bytes = cache.bytes();
            cache.fetch(states.map(number_in))
        })
    }

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn successors(&mut self, state: &[u64], out: &mut Successors) -> Result<()> {
        self.bound.program.with_cache(|cache| {
            for step in cache.answer(number_in(state))?.steps.clone() {
                let outcome = step.failure.map_or(Outcome::Done, |_| Outcome::AssertionFailed);
                out.push(&[step.target.into()], step.mover, outcome);
                let name = step.name.or(step.action).map(|at| cache.texts.get(at));
                if let Some(statement) = name.and_then(|name| self.bound.fair.statement(name)) {
                    out.add_statement(statement);
                }
            }
            Ok(())
        })
    }

    fn probe(&mut self, state: &[u64], out: &mut [Truth]) -> Result<()> {
        self.bound.program.with_cache(|cache| {
            let picked =
                self.bound.picker.pick(cache.variables(number_in(state))?, &mut self.picked);
            picked.map_err(|cause| Error::new(json::cause(&cause)))
        })?;
        self.bound.predicates.evaluate(&Values(&self.picked.values, Arithmetic::Truncating), out)
    }

    fn is_valid_end(&mut self, state: &[u64]) -> Result<bool> {
        self.bound.program.with_cache(|cache| Ok(cache.answer(number_in(state))?.is_end))
    }

    fn describe(&mut self, from: Option<&[u64]>, choice: Choice) -> Result<Description> {
        let Some(state) = from else { return Ok(Description::default()) };
        self.bound.program.with_cache(|cache| {
            let steps = &cache.answer(number_in(state))?.steps;
            let step = *steps.get(choice.0 as usize).ok_or_else(unrepeatable)?;
            let process = cache.processes.get(usize::from(step.mover.0));
            let saying = |phrase: Option<u32>| Statement {
                process: process.cloned(),
                place: None,
                text: phrase.map(|at| cache.texts.get(at).clone()).unwrap_or_default(),
            };
            let problem = step.failure.map(|_| saying(step.failure));
            Ok(Description { statement: saying(step.action), problem, ..Description::default() })
        })
    }

    fn options(&mut self, from: &[u64], choice: Choice) -> Result<Vec<StepOption>> {
        let statement = self.describe(Some(from), choice)?.statement;
        self.bound.program.with_cache(|cache| {
            let name = cache.answer(number_in(from))?.steps[choice.0 as usize].name;
            Ok(step_names::option(statement, name.map(|at| cache.texts.get(at).clone())))
        })
    }

    fn variables(&mut self, state: &[u64]) -> Result<Vec<(String, JsonValue)>> {
        self.bound.program.with_cache(|cache| Ok(variables(cache.variables(number_in(state))?)))
    }
}
