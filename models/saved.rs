//! A run in a file, which every later release can read. docs/runs.md gives the format.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::kind::Kind;
use super::loader::{LoadedModel, Loader};
use super::origin::Origin;
use crate::base::{Error, Result, Source, on_large_stack};
use crate::product::model::path::End;
use crate::product::model::{Choice, ModelSource, Reduction};
use crate::product::runs::run::{Recording, push_step};
use crate::product::runs::walk::Walker;
use crate::product::{Run, RunStep};

const FORMAT: &str = "lariat-run";
const VERSION: u32 = 1;

/// A run with all that it takes to walk it again. It serialises as `lariat check --save` writes it.
///
/// ```
/// use lariat::Source;
/// use lariat::models::{Loader, SavedRun};
/// use lariat::properties::Checker;
///
/// let load = |step| Loader::new().parse("up.pml", &format!("byte n; init {{ {step} }}"));
/// let model = load("n++")?;
/// let report = Checker::new(&model).formula("G(n == 0)")?;
/// let run = report.results()[0].counterexample().unwrap();
/// let json = serde_json::to_string(&SavedRun::new("zero", &model, run)?.unwrap())?;
///
/// let saved = SavedRun::parse(&Source::new("zero.json", json))?;
/// assert!(saved.retrace(&model)?.lost_step().is_none());
/// assert!(saved.retrace(&load("skip")?)?.lost_step().is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct SavedRun(Stored);

/// It is read only through [`SavedRun::parse`], which makes sure that its parts fit together.
#[derive(Debug, Serialize, Deserialize)]
struct Stored {
    format: String,
    version: u32,
    check: String,
    model: String,
    origin: Origin,
    /// Of the model's files.
    digest: String,
    #[serde(flatten)]
    recording: Recording,
    run: Run,
}

/// How far a saved run is still a run of a model.
#[derive(Clone, Debug)]
pub struct Retrace {
    run: Run,
    lost: Option<(usize, RunStep)>,
    output: String,
}

impl Retrace {
    /// The run as far as it goes, with the model's present lines.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// All that the model prints along it, even in steps that were left out of a long run.
    pub fn output(&self) -> &str {
        &self.output
    }

    /// The first step that the model no longer has, with its number.
    pub fn lost_step(&self) -> Option<(usize, &RunStep)> {
        self.lost.as_ref().map(|(number, step)| (*number, step))
    }
}

impl SavedRun {
    /// Saves a run that the check called `check` has found on `model`. It gives `None` for a run
    /// that cannot be walked again: that of a log, or one from a stored report.
    pub fn new(check: &str, model: &LoadedModel, run: &Run) -> Result<Option<Self>> {
        let Some(recording) = run.recording.clone() else { return Ok(None) };
        Ok(Some(Self(Stored {
            format: FORMAT.into(),
            version: VERSION,
            check: check.into(),
            model: model.name().into(),
            origin: model.origin.clone(),
            digest: model.digest()?,
            recording,
            run: run.clone(),
        })))
    }

    /// Reads the JSON of a run that this or an earlier release has saved.
    pub fn parse(source: &Source) -> Result<Self> {
        let refused = |why: String| Error::new(format!("{} {why}", source.name()));
        let malformed = |cause: serde_json::Error| refused(format!("is not a saved run: {cause}"));
        let json: serde_json::Value = serde_json::from_str(source.text()).map_err(malformed)?;
        if json["format"] != FORMAT {
            let advice = "`lariat check --save DIR` writes them; Spin's trails cannot be read";
            return Err(refused("is not a saved run".into()).note(advice));
        }
        if json["version"] != VERSION {
            let version = &json["version"];
            return Err(refused(format!("has version {version}, and this Lariat reads {VERSION}")));
        }
        let saved: Stored = serde_json::from_value(json).map_err(malformed)?;
        let (run @ Run { prefix, cycle, .. }, path) = (&saved.run, &saved.recording.path);
        let last = match path.end {
            End::Open => cycle.is_empty().then(|| run.prefix_end()),
            End::Stops => (cycle.len() == 1).then(|| run.prefix_end()),
            End::Loops { from } => {
                run.numbered().last().map(|(last, _)| last).filter(|_| run.prefix_end() == from)
            }
        };
        if prefix.is_empty() || last.is_none() || last != path.choices.len().checked_sub(1) {
            return Err(refused("is damaged: its choices do not match its steps".into()));
        }
        Ok(Self(saved))
    }

    /// The name of the check that found it.
    pub fn check(&self) -> &str {
        &self.0.check
    }

    /// The name of the model that it was found on.
    pub fn model(&self) -> &str {
        &self.0.model
    }

    /// Loads the model that the run was found on, or the one at `path` with the same defines. A
    /// saved run may come from anyone, so this starts no program that `path` does not name.
    pub fn load_model(&self, path: Option<&Path>, loader: &Loader) -> Result<LoadedModel> {
        let mut origin = self.0.origin.clone();
        let is_program = origin.kind() == Kind::Program;
        match path {
            None if is_program => {
                return Err(Error::new(
                    "this run is of a program, which a saved run may not start",
                )
                .note("name the program's suite after the run"));
            }
            None => {}
            Some(path) => {
                origin.kind = Kind::of_extension(path).or(origin.kind.filter(|_| !is_program));
                (origin.path, origin.text) = (Some(path.to_owned()), None);
            }
        }
        loader.load(self.0.model.clone(), origin).map_err(|error| match path {
            None => error.note("if the model has moved, name it after the run"),
            Some(_) => error,
        })
    }

    /// Whether the text of `model` differs from that on which the run was found.
    pub fn has_changed(&self, model: &LoadedModel) -> Result<bool> {
        Ok(model.digest()? != self.0.digest)
    }

    /// Walks the run on `model`. A step is known by its process, text and effect, so that edits
    /// elsewhere in the model, or another order of successors, do no harm.
    pub fn retrace(&self, model: &LoadedModel) -> Result<Retrace> {
        on_large_stack(|| self.0.retrace(model.system().states()?))
    }
}

impl Stored {
    fn retrace(&self, source: &dyn ModelSource) -> Result<Retrace> {
        let plain = self.retrace_with(source, &self.recording)?;
        // A run may have the steps that the model's own properties add, and not list their atoms.
        let more = source.own_checks().intrusive_atoms;
        if plain.lost.is_none() || more.is_empty() {
            return Ok(plain);
        }
        let mut recording = self.recording.clone();
        recording.atoms.extend(more);
        Ok(Some(self.retrace_with(source, &recording)?)
            .filter(|it| it.lost.is_none())
            .unwrap_or(plain))
    }

    fn retrace_with(&self, source: &dyn ModelSource, atoms: &Recording) -> Result<Retrace> {
        let model = source.bind(atoms.probes().all(), Reduction::None)?;
        let mut walker = Walker::new(&*model)?;
        let (mut steps, mut lost, mut output) = (Vec::new(), None, String::new());
        let choices = &self.recording.path.choices;
        for (number, saved) in self.run.numbered().take_while(|(at, _)| *at < choices.len()) {
            // The steps that were left out are known only by their positions.
            let mut is_lost = false;
            for &choice in &choices[number - saved.skipped..number] {
                is_lost = is_lost || !walker.choices().any(|it| it == choice);
                if !is_lost {
                    output += &walker.describe(choice)?.output;
                    walker.advance(choice)?;
                }
            }
            let choice = matching(&mut walker, saved, choices[number])?.filter(|_| !is_lost);
            let Some(choice) = choice else {
                lost = Some((number, saved.clone()));
                break;
            };
            let step = RunStep { atoms: saved.atoms.clone(), ..walker.take(choice)?.step };
            output += &push_step(&mut steps, step).output;
        }
        if lost.is_none() && self.recording.path.end == End::Stops {
            let stutter = self.run.cycle[0].clone();
            match walker.choices().len() {
                0 => steps.push(stutter),
                _ => lost = Some((choices.len(), stutter)),
            }
        }
        let (cycle, summary) = match lost {
            None => (steps.split_off(self.run.prefix.len()), self.run.summary.clone()),
            Some(_) => Default::default(),
        };
        Ok(Retrace { run: Run { prefix: steps, cycle, summary, recording: None }, lost, output })
    }
}

fn matching(walker: &mut Walker, saved: &RunStep, first: Choice) -> Result<Option<Choice>> {
    let choices = walker.choices();
    for choice in choices.clone().filter(|&choice| choice == first).chain(choices) {
        let offered = walker.preview(choice)?;
        let now = |name| offered.step.changes.get(name).unwrap_or(&serde_json::Value::Null);
        let has_effect = saved.changes.iter().all(|(name, value)| now(name) == value);
        // A variable that has been added to the model since shows first in the initial state.
        let has_no_other =
            walker.state().is_empty() || offered.step.changes.len() == saved.changes.len();
        if (&offered.step.process, &offered.step.text) == (&saved.process, &saved.text)
            && has_effect
            && has_no_other
        {
            return Ok(Some(choice));
        }
    }
    Ok(None)
}
