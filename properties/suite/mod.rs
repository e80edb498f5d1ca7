//! Suites: the properties, models and settings in a `lariat.toml`.

mod keys;
mod load;
mod model;
mod mutant_waiver;
mod read;
mod reading;
mod restrictions;
mod sizes;
mod specification;
mod table;
#[cfg(test)]
mod tests;
mod variables;

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::catalogue::PatternCall;
use super::report::{CheckResult, Expect, Finding, SuiteOutline, bare_name};
use super::settings::Settings;
use crate::base::{Diagnostic, Excerpt, Place, Result, Source};
use crate::ltl::{Dialect, Formula};
use crate::models::{Kind, Launch, Origin, name_of_files};

pub use load::LoadedSuite;
pub use model::ModelEntry;
use model::NamedAtom;
pub(crate) use mutant_waiver::MutantWaiver;
pub(crate) use reading::{Reader, Reading};
pub(crate) use restrictions::Restrictions;
pub(crate) use sizes::Sizes;
pub(crate) use specification::Given;
pub use specification::Specification;
use variables::Variable;

/// The models, properties and settings of a `lariat.toml`. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    /// The name of the file that it was read from.
    pub(crate) file: Option<String>,
    /// What its paths are relative to. Empty for the current folder.
    pub(crate) folder: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) syntax: Dialect,
    pub(crate) models: Vec<ModelEntry>,
    /// The names of the models that a define from outside has replaced with another variant.
    pub(crate) overridden: Vec<String>,
    pub(crate) atoms: Vec<NamedAtom>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) restrictions: Restrictions,
    /// Those of flags. Their fairness overrides that of every level.
    pub(crate) given: Restrictions,
    pub(crate) properties: Vec<Property>,
    pub(crate) waivers: Vec<Waiver>,
    pub(crate) mutant_waivers: Vec<MutantWaiver>,
}

/// A `[[property]]` of a suite.
#[derive(Clone, Debug)]
pub struct Property {
    pub(crate) name: String,
    /// The place of its formula or pattern.
    pub(crate) place: Place,
    pub(crate) description: Option<String>,
    pub(crate) body: Body,
    pub(crate) expect: Expect,
    pub(crate) restrictions: Restrictions,
    /// The file that its formula is read from, if that is not the suite's.
    pub(crate) file: Option<PathBuf>,
    /// The names of the models that it is limited to.
    pub(crate) models: Option<Vec<String>>,
    /// Example traces that must satisfy it.
    pub(crate) accepts: Vec<Excerpt>,
    /// Example traces that must violate it.
    pub(crate) rejects: Vec<Excerpt>,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Formula(Excerpt),
    Pattern(PatternCall),
}

/// Lets findings pass: those that match every field that the waiver has.
#[derive(Clone, Debug)]
pub(crate) struct Waiver {
    /// Without `ltl:`. A waiver that has none is for every property, and has a code.
    pub property: Option<String>,
    pub subformula: Option<String>,
    pub code: Option<String>,
    /// The name as written, and those of its variants.
    pub models: Option<Vec<String>>,
    pub reason: String,
    pub place: Place,
}

impl Suite {
    /// The file that commands look for when they are given none.
    pub const DEFAULT_FILE: &str = "lariat.toml";

    /// Reads a suite. Its formulas are parsed later, since their meaning depends on the model.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read::suite(&Source::read(path)?, path.parent().unwrap_or(Path::new("")))
    }

    /// The suite's properties and settings for the model at `path`, in place of its own models.
    /// The model is named by that path, so a property whose `models` lists other names is not
    /// checked on it. If that leaves none of the properties, checking them is an error.
    #[must_use]
    pub fn with_model(self, path: impl AsRef<Path>) -> Self {
        self.with_files([path])
    }

    /// The same for a log that goes on from each file to the next.
    #[must_use]
    pub fn with_files(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths: Vec<_> = paths.into_iter().map(|it| it.as_ref().to_owned()).collect();
        let (path, later) = (paths.first().cloned(), paths.iter().skip(1).cloned().collect());
        let mut entry =
            ModelEntry { name: name_of_files(&paths), path, later, ..ModelEntry::default() };
        // Its properties are written for one key's rows. On the whole log they could pass wrongly.
        if self.kind(&entry).is_log() {
            entry.by = self.models.iter().find_map(|it| it.by.clone());
        }
        Self { models: vec![entry], ..self }
    }

    /// Its models, in order.
    pub fn models(&self) -> &[ModelEntry] {
        &self.models
    }

    /// Its properties, in order.
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    /// The time that it allows for checking.
    pub fn timeout(&self) -> Option<Duration> {
        self.settings.timeout
    }

    /// The bytes of memory that it allows.
    pub fn max_memory(&self) -> Option<usize> {
        self.settings.max_memory
    }

    pub(crate) fn outline(&self) -> Option<SuiteOutline> {
        let texts = |atoms: &[NamedAtom]| {
            atoms.iter().map(|it| (it.name.clone(), it.definition.text().to_owned())).collect()
        };
        let defining = self.models.iter().filter(|entry| !entry.atoms.is_empty());
        let model_atoms = defining.map(|it| (it.name.clone(), texts(&it.atoms))).collect();
        Some(SuiteOutline { file: self.file.clone()?, atoms: texts(&self.atoms), model_atoms })
    }

    pub(crate) fn origin(&self, entry: &ModelEntry) -> Origin {
        Origin { formulas: Some(self.formulas(entry)), ..self.bare_origin(entry) }
    }

    pub(crate) fn kind(&self, entry: &ModelEntry) -> Kind {
        self.bare_origin(entry).kind()
    }

    /// Without the formulas, which take a pass over every property to gather.
    fn bare_origin(&self, entry: &ModelEntry) -> Origin {
        let ModelEntry { path, kind, defines, include, prelude, never, command, patience, .. } =
            entry.clone();
        let launch = Launch { command, folder: self.folder.clone(), patience, ..Launch::default() };
        let kind = kind.or((!launch.command.is_empty()).then_some(Kind::Program));
        let later = entry.later.clone();
        Origin { path, later, kind, defines, include, prelude, never, launch, ..Origin::default() }
    }

    /// The text of every atom, assumption and property that applies to this model.
    fn formulas(&self, entry: &ModelEntry) -> Vec<Excerpt> {
        let atoms = self.atoms.iter().chain(&entry.atoms).map(|atom| &atom.definition);
        let assumptions =
            self.restrictions.assumptions.iter().chain(&entry.restrictions.assumptions);
        let mut formulas: Vec<_> = atoms.chain(assumptions).cloned().collect();
        for property in self.properties.iter().filter(|it| it.applies_to(&entry.name)) {
            formulas.extend_from_slice(&property.restrictions.assumptions);
            match &property.body {
                Body::Formula(formula) => formulas.push(formula.clone()),
                Body::Pattern(request) => formulas.extend(request.arguments().cloned()),
            }
        }
        formulas
    }
}

impl Property {
    /// Its name, which results show after `ltl:`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file of its formula, if it has one of its own.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Whether its `models` allow the model of this name.
    pub fn applies_to(&self, model: &str) -> bool {
        self.models.as_ref().is_none_or(|models| models.iter().any(|name| name == model))
    }
}

impl Waiver {
    pub(crate) fn stale(&self) -> Finding {
        let warning = Diagnostic::warning("stale-waiver", "this waiver matches no finding");
        warning.at(self.place.clone()).note("remove it").into()
    }

    pub(crate) fn is_for(&self, model: &str) -> bool {
        self.models.as_ref().is_none_or(|models| models.iter().any(|name| name == model))
    }

    /// Whether it is for the result of this name, with or without its `ltl:`.
    pub(crate) fn is_about(&self, result: &str) -> bool {
        self.property.as_ref().is_none_or(|name| name == bare_name(result))
    }

    /// Marks the findings that it covers, and says whether there were any.
    pub(crate) fn apply(&self, results: &mut [CheckResult]) -> bool {
        let mut is_used = false;
        for CheckResult { name, model, findings, .. } in results {
            is_used |= self.mark(name, model.as_deref(), findings);
        }
        is_used
    }

    /// The same for the findings of one result.
    pub(crate) fn mark(&self, result: &str, model: Option<&str>, findings: &mut [Finding]) -> bool {
        let mut is_used = false;
        for finding in findings.iter_mut().filter(|it| self.covers(result, model, it)) {
            (finding.waived, is_used) = (true, true);
            finding.notes.push(format!("waived: {}", self.reason));
        }
        is_used
    }

    /// Whether it waives `finding` in the result called `result`, with or without its `ltl:`.
    /// The `trace-` findings, which are about example traces, cannot be waived.
    fn covers(&self, result: &str, model: Option<&str>, finding: &Finding) -> bool {
        let is_about = |wanted: &String| {
            let mut spellings = finding.subformula.iter().chain(&finding.with_indices);
            spellings.any(|found| is_same_formula(wanted, found))
        };
        self.is_about(result)
            && (self.models.is_none() || model.is_some_and(|model| self.is_for(model)))
            && !finding.code.starts_with("trace-")
            && self.code.as_ref().is_none_or(|code| *code == finding.code)
            && self.subformula.as_ref().is_none_or(is_about)
    }
}

/// Spacing, parentheses and the spelling of operators do not count.
fn is_same_formula(a: &str, b: &str) -> bool {
    a == b || matches!((a.parse::<Formula>(), b.parse::<Formula>()), (Ok(a), Ok(b)) if a == b)
}
