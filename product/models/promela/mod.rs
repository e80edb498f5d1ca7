//! Promela, as Spin runs it.
use crate::ltl::text::*;
use crate::product::model::*;
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Jit {
    #[default]
    Auto,
    On,
    Off,
}
pub(crate) struct Options {
    pub defines: Vec<(String, String)>,
    pub include_dirs: Vec<std::path::PathBuf>,
    pub never: Option<std::sync::Arc<Source>>,
    pub jit: Jit,
}
pub(crate) struct Promela;
impl Promela {
    pub(crate) fn load(_: std::sync::Arc<Source>, _: &Options) -> Result<Self> {
        Err(Error::new("Promela cannot be read yet"))
    }
}
impl ModelSource for Promela {
    fn declares(&self, _: &str) -> bool {
        false
    }
    fn files(&self) -> Vec<std::path::PathBuf> {
        Vec::new()
    }
    fn bind<'a>(&'a self, _: &[Probe], _: Reduction) -> Result<Box<dyn Model + 'a>> {
        Err(Error::new("Promela cannot be read yet"))
    }
}
