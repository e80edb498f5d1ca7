//! The flags that say which model to read and how to search it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lariat::models::{Jit, Kind, LoadedModel, Loader};
use lariat::product::Order;
use lariat::properties::{Checker, LoadedSuite, ModelEntry, Property, Suite};
use lariat::{Error, Limits};

use crate::choices::{self, one_of};
use crate::render::text::plain;
use crate::{Result, files, memory, options, output, supervisor};

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub(super) struct ModelFlags {
    /// Define a macro, as for the C preprocessor. Without a value it is 1, and `false` leaves
    /// `#ifdef` off
    #[arg(short = 'D', long = "define", value_name = "NAME=VALUE", value_parser = definition)]
    defines: Vec<(String, String)>,

    /// Look for included files here too
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,

    /// Read this file before the model
    #[arg(long, value_name = "FILE")]
    prelude: Vec<PathBuf>,

    /// Of a suite's models, take only these
    #[arg(long = "model", value_name = "NAME", value_delimiter = ',')]
    models: Vec<String>,

    /// What sort of model it is [default: by its extension, else promela]
    #[arg(long, value_parser = one_of(choices::KIND))]
    kind: Option<Kind>,

    /// Take this suite's properties and settings for the model, in place of its own models
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,

    /// How long a model that is a program may take over one answer [default: 20s]
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    patience: Option<Duration>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub(super) struct SearchFlags {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Explore every state and interleaving of the model as written
    #[arg(long)]
    no_reduce: bool,

    /// The order in which states are found [default: mixed]
    #[arg(long, value_parser = one_of(choices::ORDER), value_name = "ORDER")]
    search: Option<Order>,

    /// Stop after this many states of a model, as in 500000 or 20M
    #[arg(long, value_name = "N", value_parser = options::count)]
    max_states: Option<usize>,

    /// Stop at this much memory, as in 512M or 8G [default: most of what is available]
    #[arg(long, value_name = "SIZE", value_parser = options::bytes)]
    max_memory: Option<usize>,

    /// Stop after this long in all, as in 30, 0.5s or 10m
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    timeout: Option<Duration>,

    /// Store a few bits for each state. This finds bugs in larger models, and proves nothing
    #[arg(long)]
    bitstate: bool,

    /// Vary the order of dives and the hashing of --bitstate [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// When to compile a Promela model to machine code
    #[arg(long, value_parser = one_of(choices::JIT), value_name = "WHEN", default_value = "auto")]
    pub jit: Jit,
}

fn definition(text: &str) -> Result<(String, String), String> {
    match text.split_once('=').unwrap_or((text, "1")) {
        ("", _) => Err("the name is missing".to_owned()),
        (name, value) => Ok((name.to_owned(), value.to_owned())),
    }
}

/// The file of the suite that `target` names, if it names one.
pub(super) fn suite_file(target: &Path) -> Option<PathBuf> {
    let is_toml = target.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    if target.is_dir() {
        Some(target.join(Suite::DEFAULT_FILE))
    } else {
        is_toml.then(|| target.into())
    }
}

/// Keeps the model's files from being overwritten.
pub(super) fn note_inputs(model: &LoadedModel) {
    model.files().iter().for_each(|file| files::note_input(file));
}

/// The files that a suite names for a model.
pub(super) fn named_files(entry: &ModelEntry) -> impl Iterator<Item = &Path> {
    entry
        .path()
        .into_iter()
        .chain(entry.never())
        .chain(entry.prelude().iter().chain(entry.later_paths()).map(PathBuf::as_path))
}

/// Applies `set` to a builder if the flag was given.
pub(super) fn with<B, T>(builder: B, flag: Option<T>, set: impl Fn(B, T) -> B) -> B {
    flag.into_iter().fold(builder, set)
}

impl ModelFlags {
    /// The file of the suite that is in force.
    pub(super) fn suite_file(&self, target: &Path) -> Option<PathBuf> {
        let other = self.suite.as_ref().map(|it| suite_file(it).unwrap_or_else(|| it.clone()));
        other.or_else(|| suite_file(target))
    }

    /// The suite that `target` names, or one of just the model that it names.
    pub(super) fn suite(&self, target: &Path) -> Result<Suite> {
        self.suite_of_files(&[target.to_owned()])
    }

    /// The same, where the model may be a log in several files.
    pub(super) fn suite_of_files(&self, targets: &[PathBuf]) -> Result<Suite> {
        let target = &targets[0];
        let suite = match targets.iter().find_map(|it| suite_file(it)) {
            Some(_) if targets.len() > 1 => {
                return Err(Error::new("a suite is checked on its own")
                    .note("`--suite` takes its properties for another model or log"));
            }
            Some(_) if self.suite.is_some() => {
                return Err(Error::new("`--suite` needs a model to be named beside it"));
            }
            Some(file) if file.exists() => Suite::read(&file)?,
            Some(file) => {
                return Err(Error::new(format!("there is no {}", file.display()))
                    .note("name a model or a suite, or let `lariat init` write one"));
            }
            None => {
                let other = self.suite_file(target).map(Suite::read).transpose()?;
                other.unwrap_or_default().with_files(targets)
            }
        };
        let own = self.suite_file(target);
        let models = suite.models().iter().flat_map(named_files);
        let formulas = suite.properties().iter().filter_map(Property::file);
        own.as_deref().into_iter().chain(models).chain(formulas).for_each(files::note_input);
        if suite.models().is_empty() {
            return Err(Error::new(format!("{} has no model", target.display()))
                .note("add a `[[model]]` with a `path`; `lariat test` needs none"));
        }
        Ok(suite)
    }

    /// `formulas` are those of the command line, which may read the defines. A program is ended at
    /// `limits`, even while it is starting.
    pub(super) fn loader<'a>(
        &self,
        formulas: impl IntoIterator<Item = &'a String>,
        limits: &Limits,
    ) -> Loader {
        let loader = Loader::new().limits(limits.clone());
        let loader = self.defines.iter().fold(loader, |it, (name, value)| it.define(name, value));
        let loader = self.include.iter().fold(loader, Loader::include);
        let loader = self.prelude.iter().fold(loader, Loader::prelude);
        let loader = formulas.into_iter().fold(loader, |it, text| it.defines_read_by(text));
        with(with(loader, self.kind, Loader::kind), self.patience, Loader::patience)
    }

    /// The entries that `--model` names, or all.
    pub(super) fn chosen<'s>(&self, suite: &'s Suite) -> impl Iterator<Item = &'s ModelEntry> {
        let is_named = |entry: &ModelEntry| self.models.iter().any(|name| entry.is_called(name));
        suite.models().iter().filter(move |entry| self.models.is_empty() || is_named(entry))
    }

    pub(super) fn load(&self, suite: &Suite, loader: &Loader) -> Result<LoadedSuite> {
        let loaded = match self.models.is_empty() {
            true => suite.load(loader)?,
            false => suite.load_only(&self.models, loader)?,
        };
        loaded.models().iter().for_each(note_inputs);
        for entry in self.chosen(suite).filter(|entry| entry.kind() == Some(Kind::Rust)) {
            let name = plain(entry.name());
            output::remark(&format!("the Rust model `{name}` is left to its own tests"));
        }
        Ok(loaded)
    }

    /// Loads the only model, for a command that takes one. Such a command makes no report, so the
    /// warnings about unused defines are printed here.
    pub(super) fn load_one(&self, suite: &Suite, loader: &Loader) -> Result<LoadedSuite> {
        let others = self.chosen(suite).filter(|entry| entry.kind() != Some(Kind::Rust));
        let names: Vec<_> = others.map(ModelEntry::name).collect();
        if names.len() > 1 {
            return Err(Error::new("this command takes one model, and the suite has several")
                .note(format!("choose with `--model` among {}", names.join(", "))));
        }
        let loaded = self.load(suite, loader)?;
        let warnings = loaded.models().iter().flat_map(LoadedModel::warnings);
        warnings
            .filter(|it| it.code() == Some("unused-define"))
            .for_each(|it| output::print_diagnostic(&it));
        Ok(loaded)
    }
}

/// The limits of a command that searches.
pub(super) struct CommandLimits {
    pub limits: Limits,
    /// The bytes that its searches may hold.
    search_memory: Option<usize>,
}

impl SearchFlags {
    /// Starts the clock. Call it before the models are read, so that reading counts too.
    pub(super) fn start(&self, suite: &Suite) -> CommandLimits {
        let memory = memory::allowance(self.max_memory.or(suite.max_memory()));
        let limits =
            supervisor::limit(self.timeout.or(suite.timeout()), memory.map(|it| it.resident));
        CommandLimits { limits, search_memory: memory.map(|it| it.searches) }
    }

    pub(super) fn checker<'m>(
        &self,
        models: &'m LoadedSuite,
        given: &CommandLimits,
    ) -> Checker<'m, LoadedSuite> {
        let checker = Checker::new(models).limits(given.limits.clone());
        let checker = with(checker, self.threads.map(NonZeroUsize::get), Checker::threads);
        let checker = with(checker, self.no_reduce.then_some(false), Checker::reduce);
        let checker = with(checker, self.search, Checker::order);
        let checker = with(checker, self.max_states, Checker::max_states);
        let checker = with(checker, given.search_memory, Checker::available_memory);
        let checker = with(checker, self.max_memory, Checker::max_memory);
        let checker = with(checker, self.timeout, Checker::timeout);
        let checker = with(checker, self.bitstate.then_some(true), Checker::bitstate);
        with(checker, self.seed, Checker::seed)
    }
}
