//! The source of a model with its unprotected lines marked, each with the mutants that survive there.

use std::collections::BTreeMap;
use std::fmt::Write;

use annotate_snippets::renderer::AnsiColor;

use crate::base::abridged;
use crate::base::terminal::{BOLD, DIM, Length, blank_line, counted, plain};
use crate::properties::report::mutant::{Counts, percent};
use crate::properties::report::{Catch, Mutant, MutantStatus, Report, bare_name};

/// The lines that stay on each side of a marked one, unless all are asked for.
const CONTEXT: usize = 4;
const LONGEST_DESCRIPTION: usize = 300;
/// What stands under a line is indented past its mark and number.
const INDENT: &str = "         ";

pub(in crate::properties::report) fn summary(mutants: &[Mutant]) -> String {
    let counts @ Counts { caught, survived, equivalent, unknown, waived } = Counts::of(mutants);
    let by = |catch| mutants.iter().filter(|it| it.caught_as == Some(catch)).count();
    let listed = |counts: &[(usize, &str)]| {
        let present = counts.iter().filter(|(count, _)| *count > 0);
        Vec::from_iter(present.map(|(count, words)| format!("{count} {words}"))).join(", ")
    };
    let mut summary = format!("{}: {caught} caught", counted(mutants.len() as u64, "mutant"));
    let ways =
        listed(&[(by(Catch::Deadlock), "by a deadlock"), (by(Catch::Vacuity), "by vacuity")]);
    summary.extend((!ways.is_empty()).then(|| format!(" ({ways})")));
    let others = listed(&[(equivalent, "equivalent"), (unknown, "unknown"), (waived, "waived")]);
    summary += &format!(", {survived} survived");
    summary.extend((!others.is_empty()).then(|| format!(", {others}")));
    summary + &counts.score().map(|it| format!("; score {}", percent(it))).unwrap_or_default()
}

pub(super) fn write(out: &mut String, report: &Report, length: Length, columns: usize) {
    let is_shown = |it: &&Mutant| match it.status {
        _ if length == Length::Full => true,
        MutantStatus::Survived | MutantStatus::Unknown => it.waived.is_none(),
        MutantStatus::Caught | MutantStatus::Equivalent => false,
    };
    let mut files = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for mutant in report.mutants().iter().filter(is_shown) {
        files.entry(&mutant.file).or_default().entry(mutant.line).or_default().push(mutant);
    }
    let names_models = report.results.windows(2).any(|it| it[0].model != it[1].model);
    for (file, marked) in files {
        blank_line(out);
        let _ = writeln!(out, "{BOLD}{}{BOLD:#}", plain(file));
        let mut next = 1;
        for (&number, text) in report.sources.get(file).into_iter().flatten() {
            let near = number.saturating_sub(CONTEXT)..=number.saturating_add(CONTEXT);
            if length == Length::Folded && marked.range(near).next().is_none() {
                continue;
            }
            if number > std::mem::replace(&mut next, number.saturating_add(1)) {
                let _ = writeln!(out, "{DIM}     ⋮{DIM:#}");
            }
            let mutants = marked.get(&number).map_or(&[][..], Vec::as_slice);
            write_line(out, number, text, mutants);
            // The shortest run is the easiest to read.
            let steps = |it: &&&Mutant| it.run.as_ref().map_or(usize::MAX, |run| run.prefix_end());
            let shortest = mutants.iter().min_by_key(steps).copied();
            for &mutant in mutants {
                write_mutant(out, mutant, names_models);
                let is_shown =
                    length == Length::Full || shortest.is_some_and(|it| std::ptr::eq(it, mutant));
                for run in mutant.run.iter().filter(|_| is_shown) {
                    let table = run.end_text(length, columns.saturating_sub(INDENT.len()));
                    table.lines().for_each(|line| out.extend([INDENT, line, "\n"]));
                }
            }
        }
    }
    if !report.redundant().is_empty() && report.shard.is_none() {
        let names: Vec<_> = report.redundant().iter().map(|it| plain(bare_name(it))).collect();
        blank_line(out);
        let _ = writeln!(out, "{BOLD}catch nothing of their own:{BOLD:#} {}", names.join(", "));
    }
}

fn write_line(out: &mut String, number: usize, text: &str, mutants: &[&Mutant]) {
    let style = AnsiColor::Red.on_default().bold();
    let mark = match mutants {
        _ if mutants.iter().any(|it| it.is_unprotected()) => '!',
        _ if mutants.iter().any(|it| it.status == MutantStatus::Unknown) => '?',
        _ => ' ',
    };
    let line = format!(
        "{style}{mark}{style:#}{DIM}{number:5} |{DIM:#} {}",
        plain(&text.replace('\t', "    "))
    );
    out.extend([line.trim_end(), "\n"]);
}

fn write_mutant(out: &mut String, mutant: &Mutant, names_models: bool) {
    let check = bare_name(mutant.caught_by.as_deref().unwrap_or_default());
    let (status, colour) = match mutant.status {
        _ if mutant.waived.is_some() => ("waived".to_owned(), AnsiColor::Green),
        MutantStatus::Survived => ("survived".to_owned(), AnsiColor::Red),
        MutantStatus::Unknown => ("unknown".to_owned(), AnsiColor::Yellow),
        MutantStatus::Equivalent => ("equivalent".to_owned(), AnsiColor::Green),
        _ if mutant.caught_as == Some(Catch::Vacuity) => {
            (format!("makes {check} vacuous"), AnsiColor::Green)
        }
        MutantStatus::Caught => (format!("caught by {check}"), AnsiColor::Green),
    };
    let mut text = abridged(&mutant.description(), LONGEST_DESCRIPTION).into_owned();
    text.extend(mutant.model.iter().filter(|_| names_models).map(|it| format!(" (on {it})")));
    text.extend(mutant.waived.iter().chain(&mutant.note).map(|it| format!("; {it}")));
    let style = colour.on_default();
    let _ = writeln!(out, "{INDENT}{style}{}:{style:#} {}", plain(&status), plain(&text));
}
