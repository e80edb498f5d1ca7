//! The mutants whose checks need not be run, since they must end as those of the model did.

use foldhash::{HashMap, HashSet};

use super::site::{Change, Mutation};
use crate::base::{Place, Result};
use crate::models::promela::model::Promela;
use crate::models::promela::program::Action;
use crate::models::promela::reduce::relevant;
use crate::product::model::{Probe, Statement};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shortcut {
    /// No process comes to the statement.
    Unreached,
    /// It drops an assignment to a variable on which no check depends.
    Sliced,
}

fn key(place: &Place) -> (&str, usize, usize) {
    (place.source().name(), place.quoted().span().start, place.quoted().span().end)
}

impl Promela {
    /// For each of `mutations`, given all that the checks read and the statements that no run executes.
    pub(crate) fn shortcuts(
        &self,
        mutations: &[Mutation],
        probes: &[Probe],
        unreached: &[Statement],
    ) -> Result<Vec<Option<Shortcut>>> {
        let (program, _) = self.program(self.units(), probes)?;
        let relevant = relevant(&program);
        let unreached: HashSet<_> = unreached
            .iter()
            .filter_map(|it| Some((it.process.as_deref()?, key(it.place.as_ref()?))))
            .collect();
        // For each statement, whether it is unreached and whether it is sliced, wherever it stands.
        let mut facts = HashMap::<_, [bool; 2]>::default();
        for proctype in &program.proctypes {
            let graph = &proctype.graph;
            let executed = graph
                .transitions
                .iter()
                .filter(|it| !unreached.contains(&(&*proctype.name, key(&it.place))));
            let reached: HashSet<_> = executed.map(|it| it.target.0).chain([0]).collect();
            for (at, location) in graph.locations.iter().enumerate() {
                for transition in graph.options(location) {
                    let [is_unreached, is_sliced] =
                        facts.entry(key(&transition.place)).or_insert([true; 2]);
                    *is_unreached &= !reached.contains(&at);
                    *is_sliced &= matches!(&transition.action, Action::Assign(it, _) if !relevant[it.variable.0]);
                }
            }
        }
        let shortcut = |mutation: &Mutation| match facts.get(&key(&mutation.original))? {
            [true, _] if mutation.change != Change::Split => Some(Shortcut::Unreached),
            [_, true] if mutation.change == Change::Drop => Some(Shortcut::Sliced),
            _ => None,
        };
        Ok(mutations.iter().map(shortcut).collect())
    }
}
