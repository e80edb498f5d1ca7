//! A `[[model]]` of a suite, and the *variants* that lists in its `defines` make of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::restrictions::Restrictions;
use crate::base::{Excerpt, Place};
use crate::models::Kind;
use crate::product::model::log::AtEnd;
use crate::properties::report::{Expect, check_name};

/// A `[[model]]` of a suite, with one value for each of its defines.
#[derive(Clone, Debug, Default)]
pub struct ModelEntry {
    /// As given, else the path or the command as written. A variant's ends as in `:N=2:K=1`.
    pub(crate) name: String,
    /// For a variant: the name that it shares with the others, and the defines that are lists.
    pub(crate) varies: Option<(String, Vec<String>)>,
    pub(crate) place: Option<Place>,
    /// Missing only where there is a command, or the model is in Rust.
    pub(crate) path: Option<PathBuf>,
    /// The files in which a log goes on.
    pub(crate) later: Vec<PathBuf>,
    pub(crate) defines: Vec<(String, String)>,
    pub(crate) include: Vec<PathBuf>,
    pub(crate) prelude: Vec<PathBuf>,
    pub(crate) kind: Option<Kind>,
    /// A program and its arguments, to be run in the suite's folder.
    pub(crate) command: Vec<String>,
    /// How long the program may take over one answer.
    pub(crate) patience: Option<Duration>,
    pub(crate) never: Option<PathBuf>,
    pub(crate) at_end: Option<AtEnd>,
    /// The column of a log's keys.
    pub(crate) by: Option<String>,
    /// These win over the suite's atoms of the same name.
    pub(crate) atoms: Vec<NamedAtom>,
    pub(crate) restrictions: Restrictions,
    pub(crate) only: Vec<Excerpt>,
    pub(crate) skip: Vec<Excerpt>,
    /// By the name of a check.
    pub(crate) expect: Vec<(Excerpt, Expect)>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) max_states: Option<usize>,
    pub(crate) max_memory: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct NamedAtom {
    /// It may end in parameters, as `waiting(i)` does.
    pub name: String,
    pub definition: Excerpt,
}

impl ModelEntry {
    /// Its name, or else its path or command as written. For each define that is a list, `:NAME=VALUE`
    /// follows.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether `name` is its own, or that of the `[[model]]` of which it is one variant.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.varies.as_ref().is_some_and(|(shared, _)| shared == name)
    }

    /// The kind, if the suite states it.
    pub fn kind(&self) -> Option<Kind> {
        self.kind
    }

    /// The model's file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The files in which a log goes on after that.
    pub fn later_paths(&self) -> &[PathBuf] {
        &self.later
    }

    /// The files that are read before it.
    pub fn prelude(&self) -> &[PathBuf] {
        &self.prelude
    }

    /// The file of its never claims.
    pub fn never(&self) -> Option<&Path> {
        self.never.as_deref()
    }

    /// Whether the suite says anything that changes what is checked on it.
    pub(crate) fn has_settings(&self) -> bool {
        let Self { atoms, defines, prelude, never, restrictions, only, skip, expect, .. } = self;
        let lists =
            [atoms.len(), defines.len(), prelude.len(), only.len(), skip.len(), expect.len()];
        lists.iter().any(|&length| length > 0)
            || never.is_some()
            || self.by.is_some()
            || !restrictions.is_empty()
    }

    /// Whether its `only` and `skip` leave it the property of this name.
    pub(crate) fn takes(&self, property: &str) -> bool {
        let names = |it: &Excerpt| it.text() == "ltl" || is_about(it, property);
        (self.only.is_empty() || self.only.iter().any(names)) && !self.skip.iter().any(names)
    }

    /// What it expects of the property of this name, if it says.
    pub(crate) fn expects(&self, property: &str) -> Option<Expect> {
        self.expect.iter().find(|(name, _)| is_about(name, property)).map(|(_, expect)| *expect)
    }

    /// The variant in which each listed define has the `value` that is given for it, if any.
    pub(super) fn with_values<'v>(&self, value: impl Fn(&str) -> Option<&'v str>) -> Self {
        let mut variant = self.clone();
        let Some((shared, listed)) = &self.varies else { return variant };
        variant.name.clone_from(shared);
        for (name, own) in variant.defines.iter_mut().filter(|(name, _)| listed.contains(name)) {
            if let Some(given) = value(name) {
                given.clone_into(own);
            }
            variant.name += &format!(":{name}={own}");
        }
        variant
    }
}

fn is_about(name: &Excerpt, property: &str) -> bool {
    name.text() == property || name.text() == check_name(property)
}
