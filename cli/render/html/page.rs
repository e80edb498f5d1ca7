//! A report arranged for the page: a table of properties against models, then a card for each.

use askama::Template;
use hashbrown::HashMap;

use super::automata::{Drawing, Drawings, Side};
use super::markup::{Piece, label, marked, prose, script_data};
use super::playback::Playback;
use super::stretch::MOST_STEPS;
use super::{listing, sequence, timing};
use crate::render::refutation;
use crate::render::text::counted;
use lariat::product::Run;
use lariat::properties::{
    CheckResult, Exercised, Expect, Finding, KeyResult, Mutant, Report, Status, Verdict,
};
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

/// The results that share a name.
struct Card<'a> {
    name: &'a str,
    /// The worst first.
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    /// The result's place in the report, which links point to.
    id: usize,
    result: &'a CheckResult,
    is_open: bool,
}

/// One of a card's formulas. A model's macros can give one name several.
struct Form<'a> {
    text: &'a str,
    pieces: Vec<Piece<'a>>,
    /// The models on which a marked part does not matter.
    marked_on: Vec<&'a str>,
}

/// The colour class of a result, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tone {
    Failed,
    Vacuous,
    Unknown,
    Warned,
    Passed,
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
        Self {
            report,
            models,
            cards,
            drawings: Drawings::new(automata, limits),
            most_steps: steps_for_each_run(report),
        }
    }

    fn tone(&self) -> Tone {
        Tone::of(self.report.status())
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
        Some(Playback::new("The difference", mutant.run()?, FEWEST_STEPS, Side::Violating, None))
    }

    fn playbacks(&self, entry: &Entry<'a>) -> Vec<Playback<'_>> {
        let playback = |(title, run, side)| {
            let automaton = entry.result.formula().and_then(|it| self.drawings.get(it, side));
            let title = if entry.result.model().is_some() { title } else { "The failing example" };
            Playback::new(title, run, self.most_steps, side, automaton)
        };
        runs(entry.result).map(playback).collect()
    }
}

fn runs(result: &CheckResult) -> impl Iterator<Item = (&'static str, &Run, Side)> {
    let against = refutation(result)
        .into_iter()
        .chain(result.counterexamples().skip(1))
        .map(|run| ("Counterexample", run, Side::Violating));
    let witnesses = result.witnesses();
    let dropped =
        result.dropped_prefix().into_iter().map(|run| ("Dropped prefix", run, Side::Violating));
    let all = against.chain(dropped).chain(witnesses.map(|run| ("Witness", run, Side::Satisfying)));
    all.filter(|(_, run, _)| run.steps().next().is_some())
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

impl<'a> Card<'a> {
    fn tone(&self) -> Tone {
        self.entries[0].tone()
    }

    fn title(&self) -> &'a str {
        self.name.strip_prefix("ltl:").unwrap_or(self.name)
    }

    fn description(&self) -> Option<&'a str> {
        let given = self.entries.iter().find_map(|entry| entry.result.description());
        given.or(match self.name {
            "assert" => Some("No assertion fails, and there is no run-time error."),
            "deadlock" => Some("Every run that stops does so at a valid end state."),
            "never" => Some("No run matches the never claim."),
            "accept" => Some("No run passes an accept label again and again."),
            "progress" => Some("Every run that goes on passes a progress label again and again."),
            "consistency" => Some("The properties and assumptions can all hold together."),
            _ => None,
        })
    }

    fn on(&self, model: &Option<&str>) -> Vec<&Entry<'a>> {
        self.entries.iter().filter(|entry| entry.result.model() == *model).collect()
    }

    fn forms(&self) -> Vec<Form<'a>> {
        let results = self.entries.iter().map(|entry| entry.result);
        let mut forms: Vec<Form> = Vec::new();
        for text in results.clone().filter_map(|result| result.formula()) {
            if forms.iter().any(|form| form.text == text) {
                continue;
            }
            let ranges =
                |result: &'a CheckResult| result.findings().iter().flat_map(Finding::ranges);
            let own = results.clone().filter(|result| result.formula() == Some(text));
            let marking = own.filter(|result| ranges(result).next().is_some());
            forms.push(Form {
                text,
                pieces: marked(text, marking.clone().flat_map(ranges).collect()),
                marked_on: marking.map(|it| it.model().unwrap_or("any model")).collect(),
            });
        }
        forms
    }
}

impl Entry<'_> {
    fn tone(&self) -> Tone {
        let is_warning =
            |finding: &Finding| !finding.is_waived() && finding.severity() != Severity::Note;
        match Tone::of(self.result.status()) {
            Tone::Passed if self.result.is_open() => Tone::Warned,
            Tone::Passed if self.result.findings().iter().any(is_warning) => Tone::Warned,
            tone => tone,
        }
    }

    fn word(&self) -> &'static str {
        let result = self.result;
        match (result.status(), result.expect()) {
            (Status::Vacuous, _) => "vacuous",
            (Status::Failed, _) if result.model().is_none() => "fails",
            (Status::Passed, _) if result.model().is_none() => "passes",
            (Status::Failed, Expect::Holds) => "violated",
            (Status::Failed, Expect::Violated) => "holds, unexpectedly",
            (Status::Failed, Expect::Possible) => "impossible",
            (status, _) if status != Status::Passed => "unknown",
            _ if result.is_vacuous() => "vacuous",
            _ if result.is_open() => "open",
            (_, Expect::Holds) if result.findings().iter().any(|it| it.is_waived()) => "waived",
            (_, Expect::Holds) => "holds",
            (_, Expect::Violated) => "violated, as expected",
            _ => "possible",
        }
    }

    /// The line that stands for the result while it is closed.
    fn gist(&self) -> &str {
        let result = self.result;
        let run = runs(result).next().map(|(_, run, _)| run.summary());
        let finding = result.findings().iter().min_by_key(|it| (it.is_waived(), it.severity()));
        let finding = finding.map(|finding| finding.message());
        let (first, second) =
            if result.status() == Status::Failed { (run, finding) } else { (finding, run) };
        first.or(second).or(result.notes().first().map(String::as_str)).unwrap_or_default()
    }

    fn has_details(&self) -> bool {
        runs(self.result).next().is_some()
            || !self.result.findings().is_empty()
            || !self.result.notes().is_empty()
    }

    fn states(&self) -> String {
        counted(self.result.states(), if self.result.rows().is_some() { "row" } else { "state" })
    }

    /// The keys of a log, and what `conform` has found, each list under its heading.
    fn lists(&self) -> Vec<(&'static str, Vec<String>)> {
        let result = self.result;
        let key = |it: &KeyResult| {
            let row = it.row().map(|row| format!(", at row {row}"));
            let since = it.pending().first().map(|it| format!(", waiting since row {}", it.row()));
            it.key().to_owned() + &row.unwrap_or_default() + &since.unwrap_or_default()
        };
        let keys =
            |verdict| result.keys().iter().filter(|it| it.verdict() == verdict).map(key).collect();
        let statements = |exercised| {
            result
                .statements()
                .iter()
                .filter(|it| it.exercised() == exercised)
                .map(ToString::to_string)
                .collect()
        };
        let allowed =
            result.allowed().iter().map(|row| serde_json::Value::from(row.clone()).to_string());
        let mut lists = vec![
            ("Keys that violate it", keys(Verdict::Violated)),
            ("Keys that are still open", keys(Verdict::Unknown)),
            ("Rows that the model allows", allowed.collect()),
            ("Statements exercised", statements(Exercised::Yes)),
            ("Statements exercised by some of the runs that fit", statements(Exercised::Perhaps)),
            ("Statements not exercised", statements(Exercised::No)),
        ];
        lists.retain(|(_, items): &(_, Vec<_>)| !items.is_empty());
        lists
    }
}

impl Tone {
    fn of(status: Status) -> Self {
        match status {
            Status::Failed => Self::Failed,
            Status::Vacuous => Self::Vacuous,
            Status::Passed => Self::Passed,
            _ => Self::Unknown,
        }
    }

    /// Its class in the stylesheet.
    fn class(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Vacuous => "vacuous",
            Self::Unknown => "unknown",
            Self::Warned => "warned",
            Self::Passed => "passed",
        }
    }

    fn caption(self) -> &'static str {
        if self == Self::Warned { "passed with warnings" } else { self.class() }
    }
}

fn severity(finding: &Finding) -> &'static str {
    match finding.severity() {
        _ if finding.is_waived() => "waived",
        Severity::Error => "error",
        Severity::Warning => "warning",
        _ => "note",
    }
}
