//! A report arranged for the page: a table of properties against models, then a card for each.

use askama::Template;
use hashbrown::HashMap;

use super::automata::{Drawing, Drawings, Side};
use super::card::{Card, Entry, Form, Tone, runs};
use super::markup::{label, prose, script_data};
use super::playback::Playback;
use super::stretch::MOST_STEPS;
use super::{listing, sequence, timing};
use crate::render::text::counted;
use lariat::properties::{Finding, Mutant, Report, Status};
use lariat::{Limits, Severity};

/// The most steps that a page draws in all, unless that leaves a run fewer than `FEWEST_STEPS`.
const MOST_STEPS_IN_ALL: usize = 100_000;
const FEWEST_STEPS: usize = 100;

/// The most items of a list that a page shows.
const MOST_ITEMS: usize = 1000;

/// How many results that did not pass are open when the page loads.
const MOST_OPEN: usize = 3;

#[derive(Template)]
#[template(path = "page.html")]
pub(super) struct Page<'a> {
    report: &'a Report,
    /// The table's columns. The results of `test` have no model.
    models: Vec<Option<&'a str>>,
    /// The worst first.
    cards: Vec<Card<'a>>,
    drawings: Drawings<'a>,
    most_steps: usize,
}

impl<'a> Page<'a> {
    pub(super) fn new(report: &'a Report, limits: &Limits) -> Self {
        let (mut models, mut cards, mut card_of) = (Vec::new(), Vec::new(), HashMap::new());
        for (id, result) in report.results().iter().enumerate() {
            if !models.contains(&result.model()) {
                models.push(result.model());
            }
            let at = *card_of.entry(result.name()).or_insert_with(|| {
                cards.push(Card { name: result.name(), entries: Vec::new() });
                cards.len() - 1
            });
            cards[at].entries.push(Entry { id, result, is_open: false });
        }
        cards.iter_mut().for_each(|card| card.entries.sort_by_key(Entry::tone));
        cards.sort_by_key(Card::tone);
        for card in cards.iter_mut().take(MOST_OPEN) {
            card.entries[0].is_open = card.tone() < Tone::Warned;
        }
        let automata = report.results().iter().flat_map(|result| {
            let sides = runs(result).map(|(_, _, side)| side).chain([Side::Satisfying]);
            sides.filter_map(|side| Some((result.formula()?, side)))
        });
        let mut runs_of = HashMap::<_, Vec<_>>::new();
        for result in report.results() {
            let own = runs_of.entry(result.formula().unwrap_or_default()).or_default();
            own.extend(runs(result).map(|(_, run, _)| run));
        }
        Self {
            report,
            models,
            cards,
            drawings: Drawings::new(automata, &runs_of, limits),
            most_steps: steps_for_each_run(report),
        }
    }

    fn tone(&self) -> Tone {
        Tone::of(self.report.status())
    }

    fn suites(&self) -> String {
        Vec::from_iter(self.report.suites().iter().map(|suite| suite.file())).join(", ")
    }

    fn headline(&self) -> String {
        let all = self.report.results().len();
        let troubled =
            self.report.results().iter().filter(|it| it.status() != Status::Passed).count();
        let unprotected = self.report.mutants().iter().filter(|it| it.is_unprotected()).count();
        match (troubled, all) {
            (0, _) if unprotected > 0 => {
                format!("{} survived", counted(unprotected as u64, "mutant"))
            }
            (0, _) if self.tone() == Tone::Unknown => "Some mutants have no answer".to_owned(),
            (0, _) if self.tone() == Tone::Failed => "The suite has an error".to_owned(),
            (0, 0) => "Nothing was checked".to_owned(),
            (0, 1) => "The check passed".to_owned(),
            (0, _) => format!("All {all} checks passed"),
            (_, 1) => "The check did not pass".to_owned(),
            _ => format!("{troubled} of {all} checks did not pass"),
        }
    }

    /// How many results have each tone.
    fn tallies(&self) -> Vec<(Tone, usize)> {
        let mut tones: Vec<_> =
            self.cards.iter().flat_map(|card| &card.entries).map(Entry::tone).collect();
        tones.sort_unstable();
        tones.chunk_by(|a, b| a == b).map(|equal| (equal[0], equal.len())).collect()
    }

    /// The report's own findings: those about statements that no run reaches, or else the others.
    fn findings(&self, is_unreached: bool) -> Vec<&'a Finding> {
        self.report
            .findings()
            .iter()
            .filter(|it| (it.code() == "unreached-statement") == is_unreached)
            .collect()
    }

    fn automaton(&self, form: &Form<'a>) -> Option<&Drawing> {
        self.drawings.get(form.text, Side::Satisfying)
    }

    fn mutant_playback(&self, mutant: &'a Mutant) -> Option<Playback<'a>> {
        let title = "The difference".to_owned();
        Some(Playback::new(title, mutant.run()?, self.report, FEWEST_STEPS, Side::Violating, None))
    }

    fn playbacks(&self, entry: &Entry<'a>) -> Vec<Playback<'_>> {
        let playback = |(title, run, side)| {
            let automaton = entry.result.formula().and_then(|it| self.drawings.get(it, side));
            Playback::new(title, run, self.report, self.most_steps, side, automaton)
        };
        runs(entry.result).map(playback).collect()
    }
}

/// The most steps of each run that keep the page within its total.
fn steps_for_each_run(report: &Report) -> usize {
    let runs = report.results().iter().flat_map(runs);
    let mut lengths: Vec<_> = runs.map(|(_, run, _)| run.steps().count()).collect();
    lengths.sort_unstable();
    let mut left = MOST_STEPS_IN_ALL;
    for (at, &length) in lengths.iter().enumerate() {
        let even = left / (lengths.len() - at);
        if length > even {
            return even.clamp(FEWEST_STEPS, MOST_STEPS);
        }
        left -= length;
    }
    MOST_STEPS
}

fn severity(finding: &Finding) -> &'static str {
    match finding.severity() {
        _ if finding.is_waived() => "waived",
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    }
}
