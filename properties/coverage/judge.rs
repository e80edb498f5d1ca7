//! The status of one mutant, over all the models that are read from its file.

use super::difference::{Difference, difference};
use crate::base::{Limit, Result};
use crate::models::promela::{MutatedPromela, Mutation, Promela, Shortcut};
use crate::product::budget::Budget;
use crate::product::model::probes::Probes;
use crate::product::model::{ModelSource, Reduction};
use crate::product::searcher::KnownRuns;
use crate::properties::check::{Trial, Verdicts};
use crate::properties::report::{Mutant, MutantStatus};

/// A model on which mutants are tried.
pub(super) struct Target<'a> {
    pub promela: &'a Promela,
    pub trial: Trial<'a>,
    pub probes: Probes,
    /// Each mutant gets a part of this.
    pub budget: Budget,
    /// The most states of a mutant, and of its comparison with the model.
    pub most_states: [usize; 2],
}

/// A slip, and the models that have it.
pub(super) struct Candidate {
    pub mutation: Mutation,
    /// Each as the position of a target.
    pub models: Vec<(usize, Option<Shortcut>)>,
}

/// Judges the mutants of one statement, which can learn from each other's violations.
pub(super) struct Judge<'a> {
    targets: &'a [Target<'a>],
    /// For each target.
    known: Vec<KnownRuns>,
    /// How many judges share the memory.
    threads: usize,
}

impl Candidate {
    pub(super) fn mutant(&self, status: MutantStatus) -> Mutant {
        let Mutation { change, original, mutated } = &self.mutation;
        Mutant {
            file: original.source().name().to_owned(),
            line: original.line(),
            column: original.column(),
            original: original.text().to_owned(),
            mutated: mutated.clone(),
            change: *change,
            status,
            caught_by: None,
            caught_as: None,
            model: None,
            waived: None,
            note: None,
            run: None,
        }
    }
}

impl<'a> Judge<'a> {
    pub(super) fn new(targets: &'a [Target<'a>], threads: usize) -> Self {
        Self { targets, known: targets.iter().map(|_| KnownRuns::default()).collect(), threads }
    }

    fn budget(&self, Target { budget, .. }: &Target, states: usize) -> Budget {
        budget.part(budget.limits.clone(), Some(states), Some(budget.max_memory / self.threads))
    }

    fn verdicts(
        &self,
        at: usize,
        mutant: &MutatedPromela,
        without: Option<&str>,
    ) -> Result<Verdicts> {
        let target = &self.targets[at];
        target.trial.run(
            mutant,
            without,
            &self.known[at],
            self.budget(target, target.most_states[0]),
        )
    }

    /// `None` if the slip leaves no valid model.
    pub(super) fn judge(&self, candidate: &Candidate) -> Option<Mutant> {
        let on = |at: usize, status| Mutant {
            model: Some(self.targets[at].trial.subject().entry.name.clone()),
            ..candidate.mutant(status)
        };
        let (mut unknown, mut survivors) = (None, Vec::new());
        for &(at, shortcut) in
            candidate.models.iter().filter(|it| it.1 != Some(Shortcut::Unreached))
        {
            let mutant = self.targets[at].promela.mutant(&candidate.mutation);
            let verdicts = match self.targets[at].budget.limits.check() {
                Err(limit) => Verdicts::Unknown(limit.to_string()),
                Ok(()) if shortcut.is_some() => Verdicts::Passed,
                Ok(()) => match self.verdicts(at, &mutant, None) {
                    Ok(verdicts) => verdicts,
                    Err(_)
                        if mutant.bind(self.targets[at].probes.all(), Reduction::None).is_err() =>
                    {
                        return None;
                    }
                    Err(error) => Verdicts::Unknown(error.to_string()),
                },
            };
            match verdicts {
                Verdicts::Passed => survivors.push((at, mutant)),
                Verdicts::Caught(check, catch) => {
                    return Some(Mutant {
                        caught_by: Some(check),
                        caught_as: Some(catch),
                        ..on(at, MutantStatus::Caught)
                    });
                }
                Verdicts::Unknown(why) => {
                    unknown = unknown
                        .or(Some(Mutant { note: Some(why), ..on(at, MutantStatus::Unknown) }));
                }
            }
        }
        if unknown.is_some() {
            return unknown;
        }
        let mut undecided = None;
        for (at, mutant) in survivors {
            let target @ Target { probes, most_states, .. } = &self.targets[at];
            let budget = &self.budget(target, most_states[1]);
            let why = match difference(&mutant, probes.all(), budget) {
                Ok(Difference::None) => continue,
                Ok(Difference::Run(run)) => {
                    return Some(Mutant { run: Some(run), ..on(at, MutantStatus::Survived) });
                }
                Ok(Difference::Unknown(Limit::States)) => {
                    format!(
                        "it has the model's steps in the first {} states, and may be equivalent",
                        most_states[1]
                    )
                }
                Ok(Difference::Unknown(limit)) => {
                    format!("no run that differs was found before {limit}")
                }
                Err(error) => format!("no run that differs was found: {error}"),
                Ok(Difference::Incomparable) => {
                    "its states cannot be compared with the model's".to_owned()
                }
            };
            undecided =
                undecided.or(Some(Mutant { note: Some(why), ..on(at, MutantStatus::Survived) }));
        }
        undecided.or_else(|| Some(candidate.mutant(MutantStatus::Equivalent)))
    }

    /// Whether some other check than `check` catches the mutant.
    pub(super) fn is_caught_without(&self, candidate: &Candidate, check: &str) -> bool {
        candidate.models.iter().filter(|it| it.1.is_none()).any(|&(at, _)| {
            let mutant = self.targets[at].promela.mutant(&candidate.mutation);
            matches!(self.verdicts(at, &mutant, Some(check)), Ok(Verdicts::Caught(..)))
        })
    }
}
