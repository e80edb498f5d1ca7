//! The source of a mutated model, with the mutants of each line.

use std::collections::BTreeMap;

use lariat::properties::{Catch, Mutant, MutantStatus, Report};

pub(super) struct Listing<'a> {
    pub file: &'a str,
    pub lines: Vec<Line<'a>>,
}

pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    /// Each with its place in the report, which links point to. Those that need attention come first.
    pub mutants: Vec<(usize, &'a Mutant)>,
}

pub(super) fn listings(report: &Report) -> Vec<Listing<'_>> {
    let mut files = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for (id, mutant) in report.mutants().iter().enumerate() {
        files
            .entry(mutant.file())
            .or_default()
            .entry(mutant.line())
            .or_default()
            .push((id, mutant));
    }
    let listing = |(file, mut mutants): (_, BTreeMap<_, Vec<_>>)| {
        let lines = report.sources().get(file).into_iter().flatten().map(|(&number, text)| {
            let mut mutants = mutants.remove(&number).unwrap_or_default();
            mutants.sort_by_key(|it: &(_, &Mutant)| {
                CLASSES.iter().position(|own| *own == class(it.1))
            });
            Line { number, text, mutants }
        });
        Listing { file, lines: lines.collect() }
    };
    files.into_iter().map(listing).collect()
}

/// From worst to best.
const CLASSES: [&str; 4] = ["failed", "unknown", "passed", "waived"];

/// Its class in the stylesheet.
pub(super) fn class(mutant: &Mutant) -> &'static str {
    match mutant.status() {
        _ if mutant.waived().is_some() => "waived",
        MutantStatus::Survived => "failed",
        MutantStatus::Caught => "passed",
        MutantStatus::Equivalent => "waived",
        _ => "unknown",
    }
}

pub(super) fn word(mutant: &Mutant) -> String {
    let check = mutant.caught_by().unwrap_or_default().trim_start_matches("ltl:");
    match mutant.status() {
        _ if mutant.waived().is_some() => "waived".to_owned(),
        MutantStatus::Survived => "survived".to_owned(),
        MutantStatus::Equivalent => "equivalent".to_owned(),
        MutantStatus::Caught if mutant.caught_as() == Some(Catch::Vacuity) => {
            format!("makes {check} vacuous")
        }
        MutantStatus::Caught => format!("caught by {check}"),
        _ => "unknown".to_owned(),
    }
}

impl Line<'_> {
    pub(super) fn class(&self) -> &'static str {
        self.mutants.first().map_or("", |it| class(it.1))
    }

    pub(super) fn tally(&self) -> String {
        let worst = self.mutants.iter().filter(|it| class(it.1) == self.class()).count();
        let word = match self.class() {
            "failed" => "survived",
            "passed" => "caught",
            "unknown" => "unknown",
            _ => "set aside",
        };
        format!("{worst} of {} {word}", self.mutants.len())
    }
}
