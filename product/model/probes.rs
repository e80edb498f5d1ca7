//! The facts about a state that the checks of one model read, each under the name of an atom.

use hashbrown::HashMap;

use super::Probe;
use crate::base::{Excerpt, Place};
use crate::ltl::Formula;

/// The names of the probes for accept and progress labels. No atom of a formula can be a bare
/// quoted string, so they clash with none.
pub(crate) const ACCEPT: &str = "\"accept\"";
pub(crate) const PROGRESS: &str = "\"progress\"";

/// A position in [`Probes::all`], and so in the values that a stepper gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProbeId(pub usize);

#[derive(Default)]
pub(crate) struct Probes {
    list: Vec<Probe>,
    names: Vec<String>,
    ids: HashMap<String, ProbeId>,
}

impl Probes {
    /// Adds the atoms of `formula`. Errors about one that has no place in a text point to
    /// `fallback`.
    pub(crate) fn add_atoms(&mut self, formula: &Formula, fallback: &Place) {
        for (atom, occurrence) in formula.parsed_atoms() {
            let place = occurrence.place().unwrap_or_else(|| fallback.clone());
            self.add(atom, Probe::Atom { atom: atom.clone(), place });
        }
    }

    /// Adds an atom of which only the text is known. Messages quote it as a file called `source`.
    pub(crate) fn add_atom(&mut self, atom: &str, source: &str) {
        self.add_atoms(&Formula::atom(atom), &Excerpt::named(source, atom).whole());
    }

    pub(crate) fn add(&mut self, name: &str, probe: Probe) -> ProbeId {
        *self.ids.entry_ref(name).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.list.push(probe);
            ProbeId(self.list.len() - 1)
        })
    }

    pub(crate) fn add_fair(&mut self, label: &Excerpt) -> ProbeId {
        self.add(&fair_name(label), Probe::Fair(label.clone()))
    }

    pub(crate) fn fair(&self, label: &Excerpt) -> Option<ProbeId> {
        self.id(&fair_name(label))
    }

    /// Adds the guards of a claim, and returns their probes in order.
    pub(crate) fn add_guards(&mut self, claim: usize, guards: &[String]) -> Vec<ProbeId> {
        let first = self.list.len();
        self.list.extend((0..guards.len()).map(|guard| Probe::ClaimGuard { claim, guard }));
        self.names.extend_from_slice(guards);
        (first..self.list.len()).map(ProbeId).collect()
    }

    pub(crate) fn id(&self, atom: &str) -> Option<ProbeId> {
        self.ids.get(atom).copied()
    }

    pub(crate) fn name(&self, probe: ProbeId) -> &str {
        self.names[probe.0].trim_matches('"')
    }

    /// The names under which the probes were added, in their order.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub(crate) fn all(&self) -> &[Probe] {
        &self.list
    }
}

fn fair_name(label: &Excerpt) -> String {
    format!("\"fair {}\"", label.text())
}
