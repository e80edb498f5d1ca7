//! What a model that stores one state for many symmetric ones tells the searches.

use super::Choice;
use super::successors::ProcessId;
use crate::base::{Diagnostic, Result};

/// The code of the finding that says why processes are not interchangeable.
pub(crate) const LOST_SYMMETRY: &str = "lost-symmetry";

#[derive(Clone, Default)]
pub(crate) struct Symmetry {
    pub form: CanonicalForm,
    /// Why there is less symmetry than there might be.
    pub lost: Vec<Diagnostic>,
    /// The symmetries of the model that its probes do not share.
    pub probe_keys: Option<ProbeKeys>,
}

/// How the target of each step is replaced by a symmetric state.
#[derive(Clone, Default)]
pub(crate) enum CanonicalForm {
    #[default]
    None,
    /// By a permutation within these orbits, which is proved to be a symmetry. Each step lists its
    /// [`Rename`](super::successors::Rename)s.
    Proved(Vec<Orbit>),
    /// By a function of the user's. Who is renamed is not known, so it cannot serve fairness.
    Supplied,
}

/// Interchangeable *members*. Each is one process, or several that share an identity.
#[derive(Clone)]
pub(crate) struct Orbit {
    /// What the processes of each member are called.
    pub proctypes: Vec<String>,
    pub members: Vec<Vec<ProcessId>>,
}

/// A key for each probe. Two probes with the same key have the same value in every state.
#[derive(Clone)]
pub(crate) struct ProbeKeys {
    pub own: Vec<u32>,
    /// For each of some symmetries that keep the set of runs, the keys of the probes' images.
    pub swapped: Vec<Vec<u32>>,
    /// Whether they keep it only up to stuttering.
    pub may_stutter: bool,
}

/// Follows a path of stored states with the real ones that they stand for.
pub(crate) trait Lifter {
    /// Takes a stored step, or at first an initial state, and appends the real steps to `out`. False if
    /// there are none.
    fn take(&mut self, choice: Choice, out: &mut Vec<Choice>) -> Result<bool>;

    /// The real state.
    fn state(&self) -> &[u64];
}

impl Symmetry {
    pub(crate) const NONE: &Self =
        &Self { form: CanonicalForm::None, lost: Vec::new(), probe_keys: None };

    pub(crate) fn is_used(&self) -> bool {
        !matches!(self.form, CanonicalForm::None)
    }

    pub(crate) fn is_supplied(&self) -> bool {
        matches!(self.form, CanonicalForm::Supplied)
    }

    pub(crate) fn orbits(&self) -> &[Orbit] {
        if let CanonicalForm::Proved(orbits) = &self.form { orbits } else { &[] }
    }

    /// What was found, as reports say it.
    pub(crate) fn described(&self) -> Vec<String> {
        let orbit = |Orbit { proctypes, members }: &Orbit| match &proctypes[..] {
            [only] => format!("{} interchangeable `{only}` processes", members.len()),
            _ => format!("{} interchangeable sets of `{}`", members.len(), proctypes.join("`, `")),
        };
        let supplied = self.is_supplied().then(|| "the model's canonical form".to_owned());
        self.orbits().iter().map(orbit).chain(supplied).collect()
    }
}
