//! Automata as text: Spin's never claims, HOA, DOT and JSON.

mod captions;
pub(crate) mod dot;
pub(crate) mod hoa;
mod json;
pub(crate) mod never;
mod spelling;

use std::sync::Arc;

use super::graph::Graph;
use super::guard::Guards;
use crate::base::{Error, Limits, Source, on_large_stack};

/// An automaton as a file has it. A [`Translator`](super::Translator) turns it into one of any
/// kind, and with [`Effort::None`](super::Effort::None) does so without reducing it.
///
/// ```
/// use lariat::automata::{Imported, Translator};
/// use lariat::{Limits, Source};
///
/// let claim = Source::new("claim.pml", "never { do :: true :: error -> break od }");
/// let imported = Imported::read(&claim, &Limits::new())?.remove(0);
/// let buchi = Translator::new().buchi_from(imported)?;
/// assert!(buchi.accepts(&"-; error; cycle{-}".parse()?));
/// assert!(!buchi.accepts(&"cycle{-}".parse()?));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Imported {
    name: Option<String>,
    pub(super) graph: Graph,
    pub(super) guards: Guards,
    pub(super) atoms: Vec<String>,
}

impl Imported {
    /// Reads one or more automata: generalised Büchi automata in HOA if the text starts with
    /// `HOA:`, and otherwise never claims. Macros in a claim stay atoms.
    pub fn read(source: &Arc<Source>, limits: &Limits) -> Result<Vec<Self>, Error> {
        let all = on_large_stack(|| match hoa::is_hoa(source) {
            true => hoa::read_all(source, limits)?
                .into_iter()
                .map(hoa::Document::into_automaton)
                .collect(),
            false => never::read(source, limits),
        })?;
        limits.check()?;
        Ok(all)
    }

    /// The `name:` of an automaton in HOA.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }
}
