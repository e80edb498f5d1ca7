//! Reports as text, for a terminal and for the message of a failed test.

mod early;
mod groups;
mod logs;
mod mutants;
mod snippet;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

use annotate_snippets::renderer::AnsiColor;

pub use self::early::EarlyResults;
pub(super) use self::mutants::summary as mutant_summary;
use super::{CheckResult, Expect, Finding, Report, Status, UNREACHED, Verdict, bare_name};
use crate::base::terminal::{
    BOLD, DIM, Length, blank_line, columns, counted, plain, write_unstyled,
};
use crate::base::{Severity, abridged};

/// How many unreached statements are listed, unless all are asked for.
const MOST_UNREACHED: usize = 12;
/// Formulas are lined up after the names of their checks, up to this column.
const WIDEST_NAME: usize = 32;
const LONGEST_FORMULA: usize = 200;
const LONGEST_NOTE: usize = 1000;

impl Report {
    /// Displays as the report does, but with ANSI colours.
    pub fn styled(&self) -> impl fmt::Display {
        fmt::from_fn(|f| f.write_str(&report(self, |_| true, Length::of(f), columns(f))))
    }

    /// The same without the results that were handed out as [`EarlyResults`], to be shown after
    /// those.
    pub fn styled_rest(&self) -> impl fmt::Display {
        let is_shown = |result: &CheckResult| result.announced.is_none();
        fmt::from_fn(move |f| f.write_str(&report(self, is_shown, Length::of(f), columns(f))))
    }
}

/// As `lariat check` prints it, without colour. `{:#}` shows every step of each run, and
/// `{:80}` wraps their tables to 80 columns in place of 120.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_unstyled(f, &report(self, |_| true, Length::of(f), columns(f)))
    }
}

fn report(
    report: &Report,
    is_shown: impl Fn(&CheckResult) -> bool,
    length: Length,
    columns: usize,
) -> String {
    let (results, grouped) = match length {
        Length::Full => (Cow::Borrowed(&report.results[..]), Vec::new()),
        _ => groups::grouped(&report.results),
    };
    let layout = Layout::of(results.iter().map(|it| (it.model.as_deref(), &*it.name)));
    let (shown, earlier): (Vec<_>, Vec<_>) = results.iter().partition(|it| is_shown(it));
    let (mut out, previous) = (String::new(), earlier.into_iter().max_by_key(|it| it.announced));
    let start = write_results(&mut out, previous, shown, &layout, length, columns);
    let (unreached, others): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|it| it.code == UNREACHED);
    write_unreached(&mut out, &unreached, length);
    mutants::write(&mut out, report, length, columns);
    for finding in grouped.iter().chain(others) {
        blank_line(&mut out);
        out.extend([&snippet::finding(finding), "\n"]);
    }
    blank_line(&mut out);
    let mutants = report.mutant_summary().map(|it| format!("{BOLD}{it}{BOLD:#}\n"));
    out.split_off(start) + &summary(report) + "\n" + &mutants.unwrap_or_default()
}

/// For each model, the width of the column of its checks' names.
#[derive(Clone, Debug)]
struct Layout(BTreeMap<Option<String>, usize>);

impl Layout {
    fn of<'n>(checks: impl Iterator<Item = (Option<&'n str>, &'n str)>) -> Self {
        let mut widths = BTreeMap::new();
        for (model, name) in checks {
            let width: &mut usize = widths.entry(model.map(str::to_owned)).or_default();
            *width = title(name).chars().count().clamp(*width, WIDEST_NAME);
        }
        Self(widths)
    }
}

/// Writes `results` as they read after `previous`. That is written first, and where it ends is
/// returned.
fn write_results<'r>(
    out: &mut String,
    previous: Option<&'r CheckResult>,
    results: impl IntoIterator<Item = &'r CheckResult>,
    Layout(widths): &Layout,
    length: Length,
    columns: usize,
) -> usize {
    previous.into_iter().for_each(|result| write_result(out, result, 0, length, columns));
    let (start, mut model) = (out.len(), previous.map(|result| &result.model));
    for result in results {
        let is_first = model.replace(&result.model) != Some(&result.model);
        if let Some(model) = result.model.as_ref().filter(|_| is_first && widths.len() > 1) {
            blank_line(out);
            let _ = writeln!(out, "{BOLD}{}{BOLD:#}", plain(model));
        }
        write_result(out, result, widths[&result.model], length, columns);
    }
    start
}

fn title(check: &str) -> Cow<'_, str> {
    plain(bare_name(check))
}

/// Capitals are for what needs attention.
fn verdict(result: &CheckResult) -> (&'static str, AnsiColor) {
    match (result.status, result.expect) {
        (Status::Unknown, _) => ("UNKNOWN", AnsiColor::Yellow),
        (Status::Vacuous, _) => ("VACUOUS", AnsiColor::Magenta),
        (Status::Failed, Expect::Holds) if result.model.is_some() => ("VIOLATED", AnsiColor::Red),
        (Status::Failed, _) => ("FAILED", AnsiColor::Red),
        (Status::Passed, _) if result.model.is_none() => ("ok", AnsiColor::Green),
        (Status::Passed, _) if result.vacuous == Some(true) => ("vacuous", AnsiColor::Yellow),
        (Status::Passed, _) if result.is_open() => ("open", AnsiColor::Green),
        (Status::Passed, Expect::Holds) => ("holds", AnsiColor::Green),
        (Status::Passed, Expect::Violated) => ("expected", AnsiColor::Green),
        (Status::Passed, Expect::Possible) => ("possible", AnsiColor::Green),
    }
}

fn write_result(
    out: &mut String,
    result: &CheckResult,
    width: usize,
    length: Length,
    columns: usize,
) {
    let (word, colour) = verdict(result);
    let style = colour.on_default().bold();
    let formula = abridged(result.formula.as_deref().unwrap_or_default(), LONGEST_FORMULA);
    let line =
        format!("{style}{word:8}{style:#}  {:width$}  {}", title(&result.name), plain(&formula));
    out.extend([line.trim_end(), "\n"]);
    if let Some(restrictions) = result.restrictions() {
        let _ =
            writeln!(out, "{:10}{DIM}{}{DIM:#}", "", plain(&abridged(&restrictions, LONGEST_NOTE)));
    }
    let before = out.len();
    let is_checked = result.model.is_some() && result.status == Status::Failed;
    match (result.expect, result.verdict) {
        (Expect::Violated, Verdict::Holds) if is_checked => {
            write_note(out, "it holds, but a violation was expected")
        }
        (Expect::Possible, _) if is_checked => {
            write_note(out, "it should be possible, but no run satisfies it")
        }
        _ => {}
    }
    // A failing example of `test` is quoted by its finding.
    let is_wanted =
        (result.expect == Expect::Holds && result.model.is_some()) || length == Length::Full;
    let counterexample =
        result.counterexamples().filter(|_| is_wanted && result.expect != Expect::Possible);
    let witnesses = result.witness.iter().chain(&result.more_witnesses).filter(|_| is_wanted);
    let dropped = result.dropped_prefix.iter();
    let dropped = dropped.filter(|_| result.vacuous == Some(true) || length == Length::Full);
    counterexample
        .chain(dropped)
        .chain(witnesses)
        .for_each(|run| out.push_str(&run.text(length, columns)));
    let is_undecided = result.findings.iter().any(|finding| finding.code == "undecided");
    result.notes.iter().filter(|_| !is_undecided).for_each(|note| write_note(out, note));
    logs::write(out, result, length);
    for finding in result.findings.iter().filter(|it| !it.waived || length == Length::Full) {
        snippet::finding(finding).lines().for_each(|line| out.extend(["  ", line, "\n"]));
    }
    if out.len() > before {
        blank_line(out);
    }
}

fn write_note(out: &mut String, note: &str) {
    let _ = writeln!(out, "  = {}", plain(&abridged(note, LONGEST_NOTE)));
}

fn write_unreached(out: &mut String, findings: &[&Finding], length: Length) {
    let shown = if length == Length::Full { findings.len() } else { MOST_UNREACHED };
    if !findings.is_empty() {
        blank_line(out);
        let _ = writeln!(out, "{BOLD}never reached{BOLD:#}");
    }
    for finding in findings.iter().take(shown) {
        let place = finding.location.as_ref().map(|at| format!("{}:{}: ", at.file, at.line));
        let line = place.unwrap_or_default() + &abridged(&finding.message, LONGEST_FORMULA);
        let _ = writeln!(out, "  {}", plain(&line));
    }
    if findings.len() > shown {
        let _ =
            writeln!(out, "  {DIM}and {} more; `--full` lists them{DIM:#}", findings.len() - shown);
    }
}

fn summary(report: &Report) -> String {
    let count = |status| report.results.iter().filter(|result| result.status == status).count();
    let findings = || report.results.iter().flat_map(|it| &it.findings).chain(&report.findings);
    let is_warning = |finding: &&Finding| !finding.waived && finding.severity == Severity::Warning;
    let mut parts = vec![format!("{} passed", count(Status::Passed))];
    let others =
        [(Status::Failed, "failed"), (Status::Vacuous, "vacuous"), (Status::Unknown, "unknown")];
    let others = others.iter().filter(|(status, _)| count(*status) > 0);
    parts.extend(others.map(|(status, word)| format!("{} {word}", count(*status))));
    let (warnings, waived) =
        (findings().filter(is_warning).count(), findings().filter(|it| it.waived).count());
    parts.extend((warnings > 0).then(|| counted(warnings as u64, "warning")));
    parts.extend((waived > 0).then(|| format!("{waived} waived")));
    let slips = report.results.iter().filter_map(|it| it.slips).reduce(|sum, more| sum + more);
    parts.extend(slips.map(|slips| counted(slips as u64, "slip") + " tried"));
    let states = report.results.iter().map(|result| result.states).max().filter(|&most| most > 0);
    let is_one_model = report.results.windows(2).all(|pair| pair[0].model == pair[1].model);
    let up_to = if is_one_model { "" } else { "up to " };
    let is_log = |it: &CheckResult| it.rows.is_some();
    let noun = if report.results.iter().any(|it| is_log(it) && Some(it.states) == states) {
        "row"
    } else {
        "state"
    };
    let states = states.map(|states| format!(" ({up_to}{})", counted(states, noun)));
    let largest = report
        .results
        .iter()
        .filter(|it| is_one_model && !it.symmetry.is_empty())
        .max_by_key(|it| it.states);
    let symmetry = largest.map(|it| {
        let is_largest = report.results.iter().all(|other| other.states <= it.states);
        format!(
            ", {} {}",
            if is_largest { "with" } else { "some with" },
            plain(&it.symmetry.join(" and "))
        )
    });
    let states = states.map(|it| it + &symmetry.unwrap_or_default());
    let total = counted(report.results.len() as u64, "check");
    format!("{BOLD}{total}: {}{BOLD:#}{}", parts.join(", "), states.unwrap_or_default())
}
