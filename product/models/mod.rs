//! The kinds of model. None of them knows a search.

pub(crate) mod promela;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::promela::{Jit, Options, Promela};
use super::model::ModelSource;
use crate::ltl::text::{Error, Result, Source};

/// Where a model comes from, and how to read it. Saved runs keep it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Origin {
    pub path: Option<PathBuf>,
    pub defines: Vec<(String, String)>,
    pub include: Vec<PathBuf>,
    pub never: Option<PathBuf>,
}

impl Origin {
    pub(crate) fn open(&self, jit: Jit) -> Result<Box<dyn ModelSource>> {
        let path = self.path.as_ref().ok_or_else(|| Error::new("the model has no path"))?;
        let never = self.never.as_deref().map(Source::read).transpose()?;
        let (defines, include_dirs) = (self.defines.clone(), self.include.clone());
        let options = Options { defines, include_dirs, never, jit };
        Ok(Box::new(Promela::load(Source::read(path)?, &options)?))
    }
}
