//! Opening a model of any kind.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::graph::{aut, dot, hoa};
use super::kind::{Kind, STDIN};
use super::log::{Format, LogFiles};
use super::origin::Origin;
use super::program::Program;
use super::promela::{Jit, Options, Promela};
use crate::base::{Diagnostic, Error, Excerpt, Limits, Result, Source, on_large_stack};
use crate::product::Simulation;
use crate::product::model::log::Log;
use crate::product::model::{ModelSource, Namespace, Reduction};

/// Says how models are read, and reads them. [The module](super) has an example.
///
/// Given to [`Suite::load`](crate::properties::Suite::load), each setting overrides the suite's.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    kind: Option<Kind>,
    defines: Vec<(String, String)>,
    formulas: Vec<Excerpt>,
    include: Vec<PathBuf>,
    prelude: Vec<PathBuf>,
    never: Option<PathBuf>,
    patience: Option<Duration>,
    jit: Jit,
    limits: Limits,
}

/// A model that has been read, or a program that has been started. Dropping it ends the program.
///
/// A log is read in one pass, so it can be checked only once.
pub struct LoadedModel {
    name: String,
    pub(crate) origin: Origin,
    /// Whether the loader named its never claims, which are then checked whatever else is.
    pub(crate) has_given_claims: bool,
    content: Content,
    digest: OnceLock<Result<String>>,
}

enum Content {
    Promela(Box<Promela>),
    States(Box<dyn ModelSource>),
    Log(Box<LogFiles>),
}

/// What checks are run on.
#[derive(Clone, Copy)]
pub(crate) enum System<'a> {
    /// Its states are searched.
    States(&'a dyn ModelSource),
    /// It has one finite run, which monitors follow.
    Log(&'a dyn Log),
}

impl Loader {
    /// Reads each model as its extension says, or else as Promela.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads models as this kind, whatever their extension.
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Defines a macro of a Promela model, or a parameter of a program. One that the model never
    /// reads gets a warning, or an error if it looks misspelt.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.defines.push((name.into(), value.into()));
        self
    }

    /// Says that `formula` will be checked, so that the defines in it do not count as unread.
    pub fn defines_read_by(mut self, formula: &str) -> Self {
        self.formulas.push(Excerpt::named("", formula));
        self
    }

    /// Looks for included files in this folder too.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include.push(folder.into());
        self
    }

    /// Reads this file before a Promela model, and after those of a suite and of earlier calls.
    pub fn prelude(mut self, file: impl Into<PathBuf>) -> Self {
        self.prelude.push(file.into());
        self
    }

    /// Takes the never claims from this file, in place of the model's own and of those of an
    /// earlier call. They are checked beside whatever else is asked for, unless they are skipped.
    pub fn never(self, file: impl Into<PathBuf>) -> Self {
        Self { never: Some(file.into()), ..self }
    }

    /// Says how long a program may take over one answer. The default is 20 seconds.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Says when Promela is compiled to machine code. Without the feature `jit` it never is.
    pub fn jit(self, jit: Jit) -> Self {
        Self { jit, ..self }
    }

    /// Stops waiting for a program at these limits, for as long as it runs.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads the model in a file. If it is a program, this starts it. The path `-` stands for a log
    /// on standard input.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<LoadedModel> {
        let path = path.as_ref().to_owned();
        let name = name_of_files(std::slice::from_ref(&path));
        self.load(
            name,
            Origin { path: Some(path), formulas: Some(Vec::new()), ..Origin::default() },
        )
    }

    /// Opens a log that goes on from each file to the next, whatever their extensions.
    pub fn open_logs(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<LoadedModel> {
        let paths: Vec<_> = paths.into_iter().map(|it| it.as_ref().to_owned()).collect();
        let (path, later) = (paths.first().cloned(), paths.iter().skip(1).cloned().collect());
        let stated = paths.first().and_then(|it| Kind::of_extension(it));
        let kind = Some(stated.unwrap_or(Kind::Log));
        let origin = Origin { path, later, kind, formulas: Some(Vec::new()), ..Origin::default() };
        self.load(name_of_files(&paths), origin)
    }

    /// Reads a model from text, as if that stood in a file called `name`.
    pub fn parse(&self, name: &str, text: &str) -> Result<LoadedModel> {
        let text = Some(Source::read_from(name, text.as_bytes())?);
        self.load(name.to_owned(), Origin { text, formulas: Some(Vec::new()), ..Origin::default() })
    }

    pub(crate) fn load(&self, name: String, origin: Origin) -> Result<LoadedModel> {
        let origin = self.overriding(origin);
        let content = on_large_stack(|| self.read(&origin))?;
        let has_given_claims = self.never.is_some();
        Ok(LoadedModel { name, origin, has_given_claims, content, digest: OnceLock::new() })
    }

    /// The value that it gives to a define.
    pub(crate) fn value_of(&self, define: &str) -> Option<&str> {
        self.defines.iter().rfind(|(name, _)| name == define).map(|(_, value)| value.as_str())
    }

    fn overriding(&self, mut origin: Origin) -> Origin {
        origin.defines.retain(|(name, _)| self.defines.iter().all(|(given, _)| given != name));
        origin.defines.extend_from_slice(&self.defines);
        origin.formulas.iter_mut().for_each(|known| known.extend_from_slice(&self.formulas));
        origin.include.splice(0..0, self.include.iter().cloned());
        origin.prelude.extend_from_slice(&self.prelude);
        origin.kind = self.kind.or(origin.kind);
        origin.never = self.never.clone().or(origin.never);
        origin.launch.patience = self.patience.or(origin.launch.patience);
        origin.launch.limits = self.limits.clone();
        origin
    }

    fn read(&self, origin: &Origin) -> Result<Content> {
        let path = || origin.file_name().ok_or_else(|| Error::new("the model has no path"));
        let source = || origin.text.clone().map_or_else(|| Source::read(path()?), Ok);
        let log = |format| match &origin.text {
            Some(text) => LogFiles::of_text(text, format),
            None => LogFiles::open(
                &[&[path()?.to_owned()], &origin.later[..]].concat(),
                format,
                &self.limits,
            ),
        };
        let named = origin.later.iter().filter(|_| origin.kind.is_none());
        let is_no_log = |it: &&PathBuf| !Kind::of_extension(it).is_some_and(Kind::is_log);
        let first =
            origin.path.iter().filter(|_| !origin.later.is_empty() && !origin.kind().is_log());
        if let Some(other) = first.chain(named.filter(is_no_log)).next() {
            return Err(Error::new(format!("{} is no log", other.display()))
                .note("only a log can be in several files; a suite can list several models"));
        }
        Ok(Content::States(match origin.kind() {
            Kind::Promela => return Ok(Content::Promela(self.promela(origin, source()?)?.into())),
            _ if origin.never.is_some() => {
                return Err(Error::new("only a Promela model can take a never claim"));
            }
            _ if !origin.prelude.is_empty() => {
                return Err(Error::new("only a Promela model can take a prelude"));
            }
            Kind::Hoa => Box::new(hoa::read(source()?, path()?)?),
            Kind::Dot => Box::new(dot::read(source()?, path()?)?),
            Kind::Aut => Box::new(aut::read(source()?, path()?)?),
            Kind::Program if origin.text.is_some() => {
                return Err(Error::new("a program is started from its file, and not from text"));
            }
            Kind::Program => Box::new(Program::start(origin)?),
            kind @ (Kind::Csv | Kind::Jsonl | Kind::Log) => {
                return Ok(Content::Log(log(Format::of(kind))?.into()));
            }
            Kind::Rust => {
                return Err(Error::new("a Rust model is checked by its own tests")
                    .note("see `lariat::properties::Checker`"));
            }
        }))
    }

    fn promela(&self, origin: &Origin, source: Arc<Source>) -> Result<Promela> {
        let options = Options {
            defines: origin.defines.clone(),
            formulas: origin.formulas.clone(),
            include_dirs: origin.include.clone(),
            prelude: origin.prelude.iter().map(Source::read).collect::<Result<_>>()?,
            never: origin.never.as_deref().map(Source::read).transpose()?,
            jit: self.jit,
        };
        Promela::load(source, &options).map_err(|error| match origin.stated_kind() {
            Some(_) => error,
            None if origin.file_name().and_then(Path::extension).is_some_and(|it| it == "toml") => {
                error.note("the file was read as Promela; `Suite::read` opens a suite")
            }
            None => error.note("the file was read as Promela; `--kind` names another format"),
        })
    }
}

/// What a model is called that has no name but its paths.
pub(crate) fn name_of_files(paths: &[PathBuf]) -> String {
    let name = |it: &PathBuf| if *it == *"-" { STDIN.to_owned() } else { it.display().to_string() };
    match paths {
        [first, .., last] => format!("{} to {}", name(first), name(last)),
        _ => paths.first().map(name).unwrap_or_default(),
    }
}

impl LoadedModel {
    /// Its name in its suite, or else its path as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind that it was read as.
    pub fn kind(&self) -> Kind {
        self.origin.kind()
    }

    /// The files that it was read from, with those that they include.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = self.system().files(&self.origin);
        let named = self.origin.path.iter().chain(&self.origin.later).chain(&self.origin.never);
        let missing: Vec<_> = named.filter(|file| !files.contains(file)).cloned().collect();
        files.extend(missing);
        files
    }

    /// What was doubtful in how it was read. A report of its checks has these too.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.system().warnings(&self.origin)
    }

    /// Lets `drive` run the model a step at a time, and returns its result.
    pub fn simulate<T>(&self, drive: impl FnOnce(Simulation) -> Result<T>) -> Result<T> {
        on_large_stack(|| {
            let model = self.system().states()?.bind(&[], Reduction::None)?;
            drive(Simulation::new(&*model)?)
        })
    }

    pub(crate) fn system(&self) -> System<'_> {
        match &self.content {
            Content::Promela(source) => System::States(&**source),
            Content::States(source) => System::States(&**source),
            Content::Log(log) => System::Log(&**log),
        }
    }

    pub(crate) fn promela(&self) -> Option<&Promela> {
        if let Content::Promela(promela) = &self.content { Some(promela) } else { None }
    }

    pub(super) fn digest(&self) -> Result<String> {
        self.digest.get_or_init(|| self.origin.digest(&self.system().files(&self.origin))).clone()
    }
}

impl fmt::Debug for LoadedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("LoadedModel");
        fields.field("name", &self.name).field("kind", &self.kind()).finish_non_exhaustive()
    }
}

impl<'a> System<'a> {
    pub(crate) fn names(self) -> &'a dyn Namespace {
        match self {
            Self::States(source) => source,
            Self::Log(log) => log,
        }
    }

    /// For the work that needs states to explore.
    pub(crate) fn states(self) -> Result<&'a dyn ModelSource> {
        match self {
            Self::States(source) => Ok(source),
            Self::Log(log) => {
                Err(Error::new(format!("{} is a log, and has no states to explore", log.name()))
                    .note("`lariat check` follows it with a monitor"))
            }
        }
    }

    /// The files whose text decides the model's steps. A log, which can be huge, has none.
    pub(crate) fn files(self, origin: &Origin) -> Vec<PathBuf> {
        let mut files = self.states().map(ModelSource::files).unwrap_or_default();
        files.retain(|file| origin.text.is_none() || origin.file_name() != Some(file));
        files
    }

    pub(crate) fn warnings(self, origin: &Origin) -> Vec<Diagnostic> {
        let own = self.states().map(ModelSource::warnings).unwrap_or_default();
        origin.unread_defines().chain(own).collect()
    }
}
