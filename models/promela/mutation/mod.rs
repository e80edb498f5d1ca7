//! The slips that can be made in a model, and the *mutant* that each gives.
//!
//! A slip is an edit of the text. It is made in the syntax tree, so that nothing is parsed again, at
//! every node that comes from that text. So a slip in an inline is made in all its calls. What is
//! written in the body of a macro is left alone, since properties may use the macro too.

mod expressions;
mod shortcuts;
mod site;
mod statements;

use std::path::PathBuf;

use foldhash::HashSet;

pub(crate) use self::shortcuts::Shortcut;
pub use self::site::Change;
pub(crate) use self::site::Mutation;
use super::model::Promela;
use super::run::Twins;
use super::syntax::tree::Unit;
use crate::base::{Excerpt, Result};
use crate::product::model::{BoundModel, ModelSource, Namespace, Probe, Reduction};

/// A model with one slip.
pub(crate) struct MutatedPromela<'p> {
    model: &'p Promela,
    units: Vec<Unit>,
}

impl Promela {
    pub(crate) fn mutations(&self) -> Vec<Mutation> {
        let (mut all, mut seen) = (Vec::new(), HashSet::default());
        statements::units(&mut self.units().to_vec(), &mut |mutation| {
            // A define from outside is in no file.
            if !mutation.original.source().name().starts_with('<') && seen.insert(mutation.key()) {
                all.push(mutation);
            }
            false
        });
        all
    }

    /// It may fail to bind, as when a label that is jumped to is gone.
    pub(crate) fn mutant(&self, mutation: &Mutation) -> MutatedPromela<'_> {
        let mut units = self.units().to_vec();
        statements::units(&mut units, &mut |offered| {
            offered.original.span() == mutation.original.span() && offered.key() == mutation.key()
        });
        MutatedPromela { model: self, units }
    }
}

impl MutatedPromela<'_> {
    /// The model and the mutant side by side. `None` if their states cannot be compared.
    pub(crate) fn twins(&self, probes: &[Probe]) -> Result<Option<Twins>> {
        let program = |units| self.model.program(units, probes);
        Twins::new([program(self.model.units())?, program(&self.units)?], self.model.jit)
    }

    pub(crate) fn original(&self) -> &Promela {
        self.model
    }
}

impl Namespace for MutatedPromela<'_> {
    fn declares(&self, name: &str) -> bool {
        self.model.declares(name)
    }

    fn is_constant(&self, name: &str) -> bool {
        self.model.is_constant(name)
    }

    fn is_number(&self, name: &str) -> bool {
        self.model.is_number(name)
    }

    fn macro_value(&self, name: &str) -> Option<String> {
        self.model.macro_value(name)
    }

    fn expand(&self, formula: Excerpt) -> Result<Excerpt> {
        self.model.expand(formula)
    }
}

impl ModelSource for MutatedPromela<'_> {
    fn files(&self) -> Vec<PathBuf> {
        self.model.files()
    }

    fn strongest_reduction(&self) -> Reduction {
        self.model.strongest_reduction()
    }

    fn intrusive_atoms(&self, probes: &[Probe]) -> Vec<String> {
        self.model.intrusive_atoms(probes)
    }

    fn bind<'a>(
        &'a self,
        probes: &[Probe],
        reduction: Reduction,
    ) -> Result<Box<dyn BoundModel + 'a>> {
        Ok(Box::new(self.model.bound(&self.units, probes, reduction)?))
    }
}
