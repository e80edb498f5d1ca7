//! One property on the page: its formulas, its atoms, and its result on each model.

use std::ops::Range;

use hashbrown::HashSet;
use lariat::Severity;
use lariat::product::Run;
use lariat::properties::{
    CheckResult, Exercised, Expect, Finding, KeyResult, Report, Status, Verdict,
};

use super::automata::Side;
use super::markup::{Piece, label, marked};
use crate::render::refutation;
use crate::render::text::counted;

/// A failing example is cut to this many characters in its title.
const LONGEST_EXAMPLE: usize = 120;

/// The results that share a name.
pub(super) struct Card<'a> {
    pub name: &'a str,
    /// The worst first.
    pub entries: Vec<Entry<'a>>,
}

pub(super) struct Entry<'a> {
    /// The result's place in the report, which links point to.
    pub id: usize,
    pub result: &'a CheckResult,
    pub is_open: bool,
}

/// One of a card's formulas. A model's macros can give one name several.
pub(super) struct Form<'a> {
    pub text: &'a str,
    /// Never empty.
    pub markings: Vec<Marking<'a>>,
}

/// The parts of a formula that do not matter on some models.
#[derive(Default)]
pub(super) struct Marking<'a> {
    ranges: Vec<Range<usize>>,
    pub models: Vec<&'a str>,
}

/// The colour class of a result, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tone {
    Failed,
    Vacuous,
    Unknown,
    Warned,
    Passed,
}

impl<'a> Card<'a> {
    pub(super) fn tone(&self) -> Tone {
        self.entries[0].tone()
    }

    pub(super) fn title(&self) -> &'a str {
        self.name.strip_prefix("ltl:").unwrap_or(self.name)
    }

    pub(super) fn description(&self) -> Option<&'a str> {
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

    pub(super) fn on(&self, model: &Option<&str>) -> Vec<&Entry<'a>> {
        self.entries.iter().filter(|entry| entry.result.model() == *model).collect()
    }

    pub(super) fn forms(&self) -> Vec<Form<'a>> {
        let mut forms: Vec<Form> = Vec::new();
        for result in self.entries.iter().map(|entry| entry.result) {
            let Some(text) = result.formula() else { continue };
            let form =
                found_or_added(&mut forms, |it| it.text == text, Form { text, markings: vec![] });
            let mut ranges: Vec<_> = result.findings().iter().flat_map(Finding::ranges).collect();
            ranges.sort_unstable_by_key(|range| (range.start, range.end));
            ranges.dedup();
            if !ranges.is_empty() {
                let new = Marking { ranges: ranges.clone(), models: vec![] };
                let marking = found_or_added(&mut form.markings, |it| it.ranges == ranges, new);
                marking.models.push(result.model().unwrap_or("any model"));
            }
        }
        for form in forms.iter_mut().filter(|form| form.markings.is_empty()) {
            form.markings.push(Marking::default());
        }
        forms
    }

    /// The suite's atoms that its formulas name, directly or through others. Each has its definition,
    /// and the model if that has one of its own.
    pub(super) fn atoms(&self, report: &'a Report) -> Vec<(&'a str, &'a str, Option<&'a str>)> {
        let file = self.entries[0].result.location().map(|at| at.file());
        let suites = report.suites();
        let own = suites.iter().find(|suite| suites.len() == 1 || Some(suite.file()) == file);
        let Some(suite) = own else { return Vec::new() };
        let models = self.entries.iter().filter_map(|entry| entry.result.model());
        let overriding = models.filter_map(|it| Some((suite.model_atoms().get(it)?, Some(it))));
        let tables: Vec<_> = [(suite.atoms(), None)].into_iter().chain(overriding).collect();
        let words = |text: &'a str| text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let mut texts = Vec::from_iter(self.entries.iter().filter_map(|it| it.result.formula()));
        let (mut found, mut seen, mut at) = (Vec::new(), HashSet::new(), 0);
        while let Some(&text) = texts.get(at) {
            for word in words(text).filter(|word| !word.is_empty() && seen.insert(*word)) {
                for &(atoms, model) in &tables {
                    let named = atoms.range(word.to_owned()..);
                    for (name, definition) in
                        named.take_while(|it| words(it.0).next() == Some(word))
                    {
                        found.push((name.as_str(), definition.as_str(), model));
                        texts.push(definition);
                    }
                }
            }
            at += 1;
        }
        found
    }
}

fn found_or_added<T>(all: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, new: T) -> &mut T {
    let at = all.iter().position(is_wanted).unwrap_or_else(|| {
        all.push(new);
        all.len() - 1
    });
    &mut all[at]
}

impl<'a> Form<'a> {
    pub(super) fn pieces(&self, marking: &Marking) -> Vec<Piece<'a>> {
        marked(self.text, marking.ranges.clone())
    }
}

impl Entry<'_> {
    pub(super) fn tone(&self) -> Tone {
        let is_warning =
            |finding: &Finding| !finding.is_waived() && finding.severity() != Severity::Note;
        match Tone::of(self.result.status()) {
            Tone::Passed if self.result.is_open() => Tone::Warned,
            Tone::Passed if self.result.findings().iter().any(is_warning) => Tone::Warned,
            tone => tone,
        }
    }

    pub(super) fn word(&self) -> &'static str {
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
    pub(super) fn gist(&self) -> &str {
        let result = self.result;
        let run = runs(result).next().map(|(_, run, _)| run.summary());
        let finding = result.findings().iter().min_by_key(|it| (it.is_waived(), it.severity()));
        let finding = finding.map(|finding| finding.message());
        let (first, second) =
            if result.status() == Status::Failed { (run, finding) } else { (finding, run) };
        first.or(second).or(result.notes().first().map(String::as_str)).unwrap_or_default()
    }

    pub(super) fn has_details(&self) -> bool {
        runs(self.result).next().is_some()
            || !self.result.findings().is_empty()
            || !self.result.notes().is_empty()
    }

    pub(super) fn states(&self) -> String {
        counted(self.result.states(), if self.result.rows().is_some() { "row" } else { "state" })
    }

    /// The keys of a log, and what `conform` has found, each list under its heading.
    pub(super) fn lists(&self) -> Vec<(&'static str, Vec<String>)> {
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
    pub(super) fn of(status: Status) -> Self {
        match status {
            Status::Failed => Self::Failed,
            Status::Vacuous => Self::Vacuous,
            Status::Passed => Self::Passed,
            _ => Self::Unknown,
        }
    }

    /// Its class in the stylesheet.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Vacuous => "vacuous",
            Self::Unknown => "unknown",
            Self::Warned => "warned",
            Self::Passed => "passed",
        }
    }

    pub(super) fn caption(self) -> &'static str {
        if self == Self::Warned { "passed with warnings" } else { self.class() }
    }
}

/// Each run of a result with its title, and the automaton that accepts it.
pub(super) fn runs(result: &CheckResult) -> impl Iterator<Item = (String, &Run, Side)> {
    // The runs of `test` are its failing examples, in the order of their findings.
    let titles = move |usual: &'static str, code: &'static str, fault: &'static str| {
        let findings = result.findings().iter().filter(move |it| it.code() == code);
        let examples = findings.filter_map(Finding::location).map(move |at| {
            format!("`{}` on line {} is {fault}", label(at.text(), LONGEST_EXAMPLE), at.line())
        });
        examples.chain(std::iter::repeat(usual.to_owned()))
    };
    let against = refutation(result).into_iter().chain(result.counterexamples().skip(1));
    let against = titles("Counterexample", "trace-rejected", "wrongly rejected").zip(against);
    let dropped = result.dropped_prefix().map(|run| ("Dropped prefix".to_owned(), run));
    let witnesses = titles("Witness", "trace-accepted", "wrongly accepted").zip(result.witnesses());
    let violating = against.chain(dropped).map(|(title, run)| (title, run, Side::Violating));
    let all = violating.chain(witnesses.map(|(title, run)| (title, run, Side::Satisfying)));
    all.filter(|(_, run, _)| run.steps().next().is_some())
}
