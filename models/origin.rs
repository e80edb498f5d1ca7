//! Where a model comes from, and how to read it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use super::UNUSED_DEFINE;
use super::kind::Kind;
use crate::base::{Diagnostic, Digest, Error, Excerpt, Limits, Result, Source};

/// A saved run keeps the fields that are serialised.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Origin {
    pub path: Option<PathBuf>,
    /// The files in which a log goes on.
    #[serde(skip)]
    pub later: Vec<PathBuf>,
    /// The model's text, if it is in no file.
    #[serde(skip)]
    pub text: Option<Arc<Source>>,
    pub kind: Option<Kind>,
    pub defines: Vec<(String, String)>,
    pub include: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prelude: Vec<PathBuf>,
    pub never: Option<PathBuf>,
    /// The formulas that may read `defines`. A saved run does not know them.
    #[serde(skip)]
    pub formulas: Option<Vec<Excerpt>>,
    /// Never saved or read back, since a saved run may come from anyone.
    #[serde(skip)]
    pub launch: Launch,
}

/// How to run a model that is a program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    /// If it is empty, the path is the program.
    pub command: Vec<String>,
    pub folder: PathBuf,
    /// How long an answer may take.
    pub patience: Option<Duration>,
    pub limits: Limits,
}

impl Origin {
    /// The path, or the name that the text was given.
    pub(super) fn file_name(&self) -> Option<&Path> {
        self.path.as_deref().or_else(|| Some(Path::new(self.text.as_ref()?.name())))
    }

    /// The kind that was given, or that the extension stands for.
    pub(super) fn stated_kind(&self) -> Option<Kind> {
        self.kind.or_else(|| Kind::of_extension(self.file_name()?))
    }

    pub(crate) fn kind(&self) -> Kind {
        self.stated_kind().unwrap_or(Kind::Promela)
    }

    /// A warning for each define that no formula reads, if this kind of model takes none.
    pub(crate) fn unread_defines(&self) -> impl Iterator<Item = Diagnostic> {
        let takes_defines = matches!(self.kind(), Kind::Promela | Kind::Program);
        let model = self.file_name().map_or("the model".into(), Path::to_string_lossy);
        let is_read = |name: &str| self.formulas.iter().flatten().any(|it| it.has_word(name));
        self.defines.iter().filter(move |(name, _)| !takes_defines && !is_read(name)).map(
            move |(name, value)| {
                let message = format!("{model} never reads the given `{name}={value}`");
                Diagnostic::warning(UNUSED_DEFINE, message)
                    .note("only a Promela model, a program or a quantifier reads defines")
            },
        )
    }

    /// A digest of the model's text and of its `files`. Line ends and byte-order marks do not
    /// count. Pipes are left out, since they can be read only once.
    pub(crate) fn digest(&self, files: &[PathBuf]) -> Result<String> {
        let mut digest = Digest::default();
        self.text.iter().flat_map(|source| source.text().lines()).for_each(|line| digest.add(line));
        for file in files.iter().filter(|file| !file.exists() || file.is_file()) {
            let unreadable = |cause| Error::unreadable(&file.display().to_string(), &cause);
            let mut decoder = DecodeReaderBytesBuilder::new();
            decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true);
            for line in BufReader::new(decoder.build(File::open(file).map_err(unreadable)?)).lines()
            {
                digest.add(&line.map_err(unreadable)?);
            }
        }
        Ok(digest.to_string())
    }
}
