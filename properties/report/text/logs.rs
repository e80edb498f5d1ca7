//! The lists in a result on a log: its keys, and what `conform` has found.

use std::fmt::Write;

use crate::base::abridged;
use crate::base::terminal::{BOLD, DIM, Length, counted, plain};
use crate::properties::report::{CheckResult, Exercised, KeyResult, Verdict};

/// How many items of a list are shown, unless all are asked for.
const MOST_ITEMS: usize = 50;
const LONGEST_ITEM: usize = 300;

pub(super) fn write(out: &mut String, result: &CheckResult, length: Length) {
    let mut list = |heading: &dyn Fn(u64) -> String, items: &mut dyn Iterator<Item = String>| {
        let most = if length == Length::Full { usize::MAX } else { MOST_ITEMS };
        let (shown, more) = (Vec::from_iter(items.take(most)), items.count());
        if !shown.is_empty() {
            let _ = writeln!(out, "  {BOLD}{}:{BOLD:#}", heading((shown.len() + more) as u64));
        }
        shown.iter().for_each(|it| _ = writeln!(out, "    {}", plain(&abridged(it, LONGEST_ITEM))));
        if more > 0 {
            let _ = writeln!(out, "    {DIM}and {more} more; `--full` lists them{DIM:#}");
        }
    };
    for (verdict, words) in [(Verdict::Violated, "violated"), (Verdict::Unknown, "still open")] {
        let mut keys = result.keys.iter().filter(|it| it.verdict == verdict).map(key);
        list(&|count| format!("{words} for {}", counted(count, "key")), &mut keys);
    }
    let mut allowed = result.allowed.iter().map(|row| {
        let cells = row.iter().map(|(name, value)| match value.as_str() {
            Some(text) => format!("{name} = {text}"),
            None => format!("{name} = {value}"),
        });
        Vec::from_iter(cells).join(", ")
    });
    list(&|_| "the model allows".to_owned(), &mut allowed);
    let uses = [
        (Exercised::Yes, "exercised"),
        (Exercised::Perhaps, "exercised by some of the runs that fit"),
        (Exercised::No, "not exercised"),
    ];
    for (exercised, words) in uses {
        let own = result.statements.iter().filter(|it| it.exercised == exercised);
        list(
            &|count| format!("{} {words}", counted(count, "statement")),
            &mut own.map(ToString::to_string),
        );
    }
}

fn key(KeyResult { key, row, pending, .. }: &KeyResult) -> String {
    let row = row.iter().map(|row| format!("at row {row}"));
    let waits = pending.iter().map(|it| format!("`{}` pending since row {}", it.formula, it.row));
    let name = if key.is_empty() { "(none)" } else { key };
    format!("{name}: {}", Vec::from_iter(row.chain(waits)).join(", "))
}
