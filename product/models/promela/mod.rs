//! Promela, as Spin runs it.
//!
//! The text goes through [`syntax`] to a tree, through [`build`] to a [`program`] of locations and
//! transitions, which [`reduce`] analyses, and through [`lower`] to the bytecode of [`code`], over
//! states as [`layout`] arranges them. [`run`] drives that code for a search.

mod build;
mod code;
mod layout;
mod limits;
mod lower;
mod program;
mod reduce;
mod run;
mod syntax;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

use self::build::{Builder, PREDEFINED};
use self::program::{Builtin, Marks, Value};
use self::run::Compiled;
use self::syntax::Syntax;
use self::syntax::tree::{self, Unit};
use crate::ltl::text::{Diagnostic, Error, Excerpt, Result, Source};
use crate::product::model::{Claim, Model, ModelSource, OwnChecks, Probe, Reduction};

#[derive(Clone, Default)]
pub(crate) struct Options {
    /// Macros to define before the model is read.
    pub defines: Vec<(String, String)>,
    /// The formulas from outside the model, which may read `defines`, if they are known.
    pub formulas: Option<Vec<Excerpt>>,
    pub include_dirs: Vec<PathBuf>,
    /// A file of never claims, which stand in for those of the model.
    pub never: Option<Arc<Source>>,
    pub jit: Jit,
}

/// Whether successors are computed by native code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Jit {
    /// Once a search is large enough to repay compiling.
    #[default]
    Auto,
    On,
    Off,
}

pub(crate) struct Promela {
    syntax: Syntax,
    /// The global variables, mtype names and proctypes.
    names: HashSet<Arc<str>>,
    claims: Vec<Claim>,
    labels: Marks,
    jit: Jit,
}

impl Promela {
    pub(crate) fn load(source: Arc<Source>, options: &Options) -> Result<Self> {
        let syntax = Syntax::read(&source, options)?;
        let mut builder = Builder::new(&syntax.units, &syntax.mentions)?;
        let names = builder.global_names().cloned().collect();
        let claims = claims(&syntax)
            .map(|claim| Ok(builder.claim(claim)?.automaton))
            .collect::<Result<_>>()?;
        let program = builder.finish(Vec::new())?;
        if program.active.is_empty() {
            let error = Error::new(format!("{} starts no process", source.name()));
            return Err(error.note("a model needs `init` or an `active proctype`"));
        }
        let labels = program.proctypes.iter().flat_map(|proctype| proctype.graph.labels.keys());
        let labels = Marks(labels.fold(0, |all, label| all | Marks::of_label(label).0));
        Ok(Self { syntax, names, claims, labels, jit: options.jit })
    }
}

fn claims(syntax: &Syntax) -> impl Iterator<Item = &tree::Claim> {
    syntax
        .units
        .iter()
        .filter_map(|unit| if let Unit::Claim(claim) = unit { Some(claim) } else { None })
}

impl ModelSource for Promela {
    fn declares(&self, name: &str) -> bool {
        let is_known =
            self.names.contains(name) || PREDEFINED.contains(&name) || self.syntax.defines(name);
        is_known && !matches!(name, "true" | "false")
    }

    fn own_checks(&self) -> OwnChecks {
        OwnChecks {
            safety: true,
            deadlock: true,
            formulas: self.syntax.formulas.clone(),
            claims: self.claims.clone(),
            accept_labels: self.labels.has(Marks::ACCEPT),
            progress_labels: self.labels.has(Marks::PROGRESS),
        }
    }

    fn expand(&self, formula: Excerpt) -> Result<Excerpt> {
        self.syntax.expand(formula)
    }

    fn files(&self) -> Vec<PathBuf> {
        self.syntax.files.clone()
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        self.syntax.warnings.clone()
    }

    fn strongest_reduction(&self) -> Reduction {
        Reduction::Steps
    }

    fn bind<'a>(&'a self, probes: &[Probe], reduction: Reduction) -> Result<Box<dyn Model + 'a>> {
        // An atom can change the model, as when it names a label on a jump, so it is read first.
        let mut mentions = self.syntax.mentions.clone();
        let mut atoms = Vec::new();
        for probe in probes {
            if let Probe::Atom { text, place } = probe {
                atoms.push(self.syntax.atom(
                    text,
                    place,
                    |name| self.names.contains(name),
                    &mut mentions,
                )?);
            }
        }
        let mut builder = Builder::new(&self.syntax.units, &mentions)?;
        let claims: Vec<_> =
            claims(&self.syntax).map(|claim| builder.claim(claim)).collect::<Result<_>>()?;
        let mut atoms = atoms.iter();
        let values = probes.iter().map(|probe| match *probe {
            Probe::Atom { .. } => builder.atom(atoms.next().expect("each atom has been read")),
            Probe::Accept => Ok(Value::Builtin(Builtin::Marked(Marks::ACCEPT))),
            Probe::Progress => Ok(Value::Builtin(Builtin::Marked(Marks::PROGRESS))),
            Probe::ClaimGuard { claim, guard } => Ok(claims[claim].guards[guard].clone()),
        });
        let values = values.collect::<Result<_>>()?;
        Ok(Box::new(Compiled::new(builder.finish(values)?, reduction, self.jit)?))
    }
}
