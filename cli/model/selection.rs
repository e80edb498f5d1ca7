//! The flags that say what is checked, and which runs count.

use std::path::{Path, PathBuf};

use lariat::ltl::Dialect;
use lariat::models::Loader;
use lariat::product::{Cycles, Fairness};
use lariat::properties::{Checker, LoadedSuite, Suite, Vacuity};
use lariat::{Limits, Source};

use super::flags::{self, ModelFlags, SearchFlags, with};
use super::unchecked;
use crate::Result;
use crate::choices::{self, one_of};

#[derive(clap::Args)]
pub(super) struct CheckFlags {
    /// Run only these checks: assert, deadlock, ltl:NAME or NAME, ltl, never, accept, progress
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    only: Vec<String>,

    /// Leave these checks out
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<String>,

    /// Check just this formula
    #[arg(long, value_name = "FORMULA")]
    ltl: Vec<String>,

    /// Take the never claim from this file
    #[arg(long, value_name = "FILE")]
    pub never: Option<PathBuf>,

    /// Count only the runs that satisfy this formula, and the suite's assumptions
    #[arg(long, value_name = "FORMULA")]
    assume: Vec<String>,

    /// Count only the runs that are fair to every process [default: none]
    #[arg(long, value_parser = one_of(choices::FAIRNESS))]
    fairness: Option<Fairness>,

    /// Count only the runs in which a process that can take the statement at this label again and
    /// again does so
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    fair: Vec<String>,

    /// What becomes of a property that holds for no real reason [default: deny]
    #[arg(long, value_parser = one_of(choices::VACUITY), value_name = "POLICY")]
    vacuity: Option<Vacuity>,

    /// How accepting cycles are found [default: auto]
    #[arg(long, value_parser = one_of(choices::CYCLES), value_name = "METHOD")]
    cycles: Option<Cycles>,

    /// The dialect of --ltl, --assume and the suite's formulas
    #[arg(long, value_parser = one_of(choices::DIALECT))]
    syntax: Option<Dialect>,
}

impl CheckFlags {
    /// The suite that `targets` stand for, with a note on the properties that are left out.
    pub(super) fn suite(&self, model: &ModelFlags, targets: &[PathBuf]) -> Result<Suite> {
        let (suite, target): (_, &Path) = (model.suite_of_files(targets)?, &targets[0]);
        let takes_defaults = self.only.is_empty() && self.ltl.is_empty();
        let wants_properties = takes_defaults || self.only.iter().any(|name| name == "ltl");
        if flags::suite_file(target).is_none() && wants_properties {
            unchecked::properties(target, &suite);
        }
        Ok(suite)
    }

    pub(super) fn loader(
        &self,
        model: &ModelFlags,
        search: &SearchFlags,
        limits: &Limits,
    ) -> Loader {
        let loader = model.loader(self.ltl.iter().chain(&self.assume), limits);
        with(loader.jit(search.jit), self.never.clone(), Loader::never)
    }

    pub(super) fn apply<'m>(&self, checker: Checker<'m, LoadedSuite>) -> Checker<'m, LoadedSuite> {
        let checker = checker.only(&self.only).skip(&self.skip);
        let formulas = self.ltl.iter().map(|text| Source::new("<--ltl>", text));
        let checker = formulas.fold(checker, |it, text| it.add_formula(&text));
        let assumptions = self.assume.iter().map(|text| Source::new("<--assume>", text));
        let checker = assumptions.fold(checker, |it, text| it.add_assumption(&text));
        let checker = self.fair.iter().fold(checker, |it, label| it.fair(label.trim()));
        let checker = with(checker, self.fairness, Checker::fairness);
        let checker = with(checker, self.vacuity, Checker::vacuity);
        let checker = with(checker, self.cycles, Checker::cycles);
        with(checker, self.syntax, Checker::dialect)
    }
}
