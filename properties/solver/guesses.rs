//! Sentences on the guesses about names that an answer may rest on.

use std::collections::BTreeSet;

use super::satisfy::Solver;
use super::theory::{Declared, Theory};
use crate::ltl::Formula;
use crate::ltl::atom::Numbers;

fn listed(names: impl IntoIterator<Item = String>) -> String {
    format!("`{}`", Vec::from_iter(names).join("`, `"))
}

impl Solver<'_> {
    /// For the answer that no run satisfies `formula`.
    pub(crate) fn behind_conflict(&self, formula: &Formula) -> Vec<String> {
        let constants = |names| {
            let names = listed(names);
            format!(
                "{names} are taken to be different constants; a suite's `[variables]` can say otherwise"
            )
        };
        let mut notes: Vec<_> =
            self.theory.guessed_constants(formula).into_iter().map(constants).collect();
        let variables = self.theory.variables(formula);
        let is_bounded = |name: &String| {
            matches!(
                self.theory.declared(name),
                Some(Declared::Range(..) | Declared::Enumeration(_))
            )
        };
        let bounded: BTreeSet<_> = variables.into_iter().filter(is_bounded).collect();
        if !bounded.is_empty() {
            notes.push(format!("`[variables]` limits the values of {}", listed(bounded)));
        }
        let has_run = |theory: &Theory| {
            (Solver { theory, ..self.brief() }).any_run(formula).is_ok_and(|it| it.is_some())
        };
        let truths = self.theory.guessed_truths(formula);
        if !truths.is_empty() && has_run(&self.theory.clone().with_numbers(truths.clone())) {
            let names = listed(truths);
            notes.push(format!(
                "this takes {names} to be true or false; for a number, write `!= 0`"
            ));
        }
        let mut theory = self.theory.over_reals();
        theory.numbers = Numbers::Real;
        let divides = || formula.atoms().iter().any(|atom| atom.contains('/'));
        if (self.theory.has_whole_numbers() || divides()) && has_run(&theory) {
            let note = "this takes the numbers to be whole, so that `/` rounds; for real ones, write `3.0` for `3`";
            notes.push(note.to_owned());
        }
        let reals = self.theory.guessed_reals(formula);
        if divides() && !reals.is_empty() {
            notes.push(format!(
                "this takes {} to be real, so that `/` does not round",
                listed(reals)
            ));
        }
        notes
    }

    /// For the answer that some run satisfies `formula`.
    pub(crate) fn behind_run(&self, formula: &Formula) -> Vec<String> {
        let variables = |names| {
            let names = listed(names);
            format!(
                "{names} are taken to be variables that may be equal, since they are compared with a number or a truth value"
            )
        };
        self.theory.guessed_variables(formula).into_iter().map(variables).collect()
    }
}
