//! All the checks of one log, in one pass over it.

mod parts;

use hashbrown::HashMap;
use serde_json::Map;

use self::parts::Trigger;
use super::conclusion::{Decision, Update};
use super::definition::Check;
use super::plan::Plan;
use super::probes::probes;
use super::progress::Recorder;
use super::unobservable;
use crate::automata::{Effort, Translator};
use crate::base::{Diagnostic, Error, Limit, Result, Severity};
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;
use crate::product::model::log::{AtEnd, Log};
use crate::product::model::probes::Probes;
use crate::product::model::{JsonValue, Observability};
use crate::product::monitor::{LogMonitor, Position, ProbeMonitor, ShownRow, watch};
use crate::product::runs::run::{Run, RunStep};
use crate::properties::report::{Expect, Finding, Pending, Verdict};
use crate::properties::settings::{Settings, Vacuity};
use crate::properties::suite::Reading;
use crate::properties::vacuity::{ALWAYS_TRUE, Case, DEAD_TRIGGER, Judgement, NO_RUN, as_assumed};

/// The monitors of one property.
struct Monitored<'a> {
    check: &'a Check,
    reading: &'a Reading,
    goals: Vec<Formula>,
    /// The monitor of the property itself, or the limit that kept it from giving a verdict.
    watcher: Result<LogMonitor, Limit>,
    /// Each trigger, with a monitor of whether it fires.
    triggers: Vec<(Trigger, Result<LogMonitor, Limit>)>,
    lints: &'a [Finding],
    is_tautology: bool,
}

/// What is known once the log has been read. The assumptions are those of the check in hand.
struct LogEnd<'a> {
    log: &'a str,
    probes: &'a Probes,
    /// For each probe, whether the log can show it.
    observability: Vec<Observability>,
    assumed: Formula,
    rows: u64,
    /// The limit that stopped the reading before the last row.
    limit: Option<Limit>,
    at_end: AtEnd,
    /// If the last row is to repeat for ever, the values of the probes as it does. The last of them
    /// stay.
    repeats: Vec<Vec<bool>>,
    vacuity: Vacuity,
    /// Says which assumption the log breaks, and where.
    broken_assumption: Option<String>,
}

/// Hands the decision and the judgement of each check to `recorder`.
pub(super) fn run(
    plan: &Plan,
    lints: &[Vec<Finding>],
    log: &dyn Log,
    settings: &Settings,
    recorder: Recorder,
) -> Result<()> {
    let budget = recorder.budget;
    let (probes, _) = &probes(&Vec::from_iter(&plan.checks));
    let mut rows = log.rows(probes.all(), settings.columns)?;
    let translator = Translator::new().effort(Effort::Low).limits(budget.limits.clone());
    let watcher = |formula: &Formula, goals: &[Formula]| {
        ProbeMonitor::new(formula, goals, probes, &translator).map(LogMonitor::from)
    };
    let vacuity = settings.vacuity.unwrap_or_default();
    let properties = plan
        .checks
        .iter()
        .zip(lints)
        .map(|(check, lints)| Monitored::new(check, lints, vacuity, &watcher));
    let mut properties = properties.collect::<Result<Vec<_>>>()?;
    let mut of_assumptions = HashMap::new();
    for assumption in plan.checks.iter().flat_map(|check| check.scope.meanings()) {
        of_assumptions.entry(assumption).or_insert_with_key(|it| watcher(it, &[]));
    }
    let all = properties.iter_mut().flat_map(|Monitored { watcher, triggers, .. }| {
        watcher.iter_mut().chain(triggers.iter_mut().flat_map(|(_, watcher)| watcher))
    });
    budget.announce(log.name());
    let (count, limit) = watch(
        &mut *rows,
        probes.all().len(),
        all.chain(of_assumptions.values_mut().flatten()).collect(),
        budget,
    )?;
    if count == 0 {
        return Err(Error::new(format!("{} has no rows", log.name())));
    }
    let at_end = plan.subject.entry.at_end.unwrap_or_default();
    let stutters = at_end == AtEnd::Stutter && limit.is_none();
    let mut end = LogEnd {
        repeats: if stutters { rows.repeats()? } else { Vec::new() },
        log: log.name(),
        probes,
        observability: (0..probes.all().len()).map(|probe| rows.observability(probe)).collect(),
        assumed: Formula::constant(true),
        rows: count,
        limit,
        at_end,
        vacuity,
        broken_assumption: None,
    };
    for property in &mut properties {
        let (scope, assumed) = (&property.check.scope, property.check.scope.meanings());
        let watchers = || assumed.iter().map(|it| &of_assumptions[it]);
        end.assumed = scope.assumed();
        end.broken_assumption =
            scope.assumptions.iter().zip(watchers()).find_map(|(reading, it)| {
                let it = it.as_ref().ok().filter(|it| end.verdict(it) == Some(false))?;
                Some(format!("`{}` is {}", reading.text(), end.moment(it, false)))
            });
        // There is no verdict if an assumption has no monitor, or if an unread row might break one.
        let unbuilt = watchers().find_map(|it| it.as_ref().err().copied());
        if let Some(limit) = unbuilt.or(limit.filter(|_| !assumed.is_empty())) {
            property.watcher = Err(limit);
        }
        let is_judged = vacuity != Vacuity::Off && end.broken_assumption.is_none();
        let findings = property.lints.to_vec();
        let decision = Decision { states: count, findings, ..end.decide(property) };
        let case = decision.case(property.check);
        let mut judgement = end.judge(property, &case);
        let has_passed = case.expect == Expect::Holds && case.as_expected == Some(true);
        if is_judged && has_passed && !property.is_tautology {
            match as_assumed(&case, property.reading, &assumed, log, &budget.limits) {
                Ok(finding) => judgement.after_lints.extend(finding),
                Err(limit) => judgement = judgement.and(Judgement::undecided(limit.to_string())),
            }
        }
        recorder.record(property.check.slot, Update::Decided(decision.into()));
        recorder.record(property.check.slot, Update::Judged(judgement.into()));
        recorder.record(property.check.slot, Update::Finished(Vec::new()));
    }
    Ok(())
}

impl<'a> Monitored<'a> {
    fn new(
        check: &'a Check,
        lints: &'a [Finding],
        vacuity: Vacuity,
        watcher: &impl Fn(&Formula, &[Formula]) -> Result<LogMonitor, Limit>,
    ) -> Result<Self> {
        let reading = check.reading().ok_or_else(|| {
            Error::new(format!("a log has only formulas to check, and no `{}`", check.name))
        })?;
        let goals = parts::goals(&reading.formula);
        let expanded: Vec<_> = goals.iter().map(|goal| reading.expanded(goal)).collect();
        let own = watcher(&reading.meaning(), &expanded);
        let is_judged = vacuity != Vacuity::Off && check.expect == Expect::Holds;
        let watched = |trigger: Trigger| {
            let watcher = watcher(&reading.expanded(&trigger.fires()), &[]);
            (trigger, watcher)
        };
        let triggers = if is_judged { parts::triggers(reading) } else { Vec::new() };
        // Either test may miss a tautology: the lint gives up on large formulas, and the monitor
        // does not know how comparisons are related.
        let is_tautology = is_judged
            && (lints.iter().any(|lint| lint.code == ALWAYS_TRUE)
                || own.as_ref().is_ok_and(|it| it.monitor.verdict() == Some(true)));
        let triggers = triggers.into_iter().map(watched).collect();
        Ok(Self { check, reading, goals, watcher: own, triggers, lints, is_tautology })
    }
}

impl LogEnd<'_> {
    /// The monitor's verdict. Under `AtEnd::Stutter`, an open one is decided by repeating the last
    /// row.
    fn verdict(&self, watcher: &LogMonitor) -> Option<bool> {
        let on_repeating = || {
            let (last, before) = self.repeats.split_last()?;
            Some(watcher.monitor.verdict_on_repeating(before, last))
        };
        watcher.monitor.verdict().or_else(on_repeating)
    }

    /// Says in words at which row a monitor had its verdict.
    fn moment(&self, watcher: &LogMonitor, holds: bool) -> String {
        let Position { row, line } = watcher.rows.last().map(|it| it.position).unwrap_or_default();
        let verdict = if holds { "satisfied" } else { "violated" };
        match watcher.monitor.verdict() {
            Some(_) => format!("{verdict} at row {row} (line {line}), whatever follows"),
            None => {
                format!("{verdict} when the last row, row {row} (line {line}), repeats for ever")
            }
        }
    }

    fn decide(&self, property: &Monitored) -> Decision {
        match (&self.broken_assumption, &property.watcher) {
            (Some(_), _) => {
                let as_expected = Some(property.check.expect == Expect::Holds);
                Decision { verdict: Verdict::Holds, as_expected, ..Decision::default() }
            }
            (None, Err(limit)) => {
                let notes = vec![format!("no monitor could follow this: {limit}")];
                Decision { notes, ..Decision::default() }
            }
            (None, Ok(watcher)) => self.decide_by(watcher, property),
        }
    }

    fn decide_by(&self, watcher: &LogMonitor, property: &Monitored) -> Decision {
        let (verdict, expect) = (self.verdict(watcher), property.check.expect);
        let pending = if verdict == Some(true) { Vec::new() } else { pending(property, watcher) };
        let tense = if verdict.is_some() { "had been" } else { "has been" };
        let wait = |Pending { formula, row }: &Pending| {
            format!("`{formula}` {tense} pending since row {row}")
        };
        let mut notes: Vec<_> = pending.iter().map(wait).collect();
        let Some(holds) = verdict else {
            let rows = self.rows;
            let why = match self.limit {
                Some(limit) => format!("nothing was decided by row {rows}, when {limit}"),
                None if pending.is_empty() => {
                    format!("no row up to the last, row {rows}, violates it, but a later one could")
                }
                None => format!("it is still open at the last row, row {rows}"),
            };
            notes.insert(0, why);
            // `AtEnd::Pass` does not apply to a property that is expected to be violated or
            // possible.
            let may_pass = self.at_end == AtEnd::Pass && expect == Expect::Holds;
            let as_expected = (may_pass && self.limit.is_none()).then_some(true);
            return Decision { as_expected, notes, pending, ..Decision::default() };
        };
        let run = || self.run(property.reading, watcher, holds);
        Decision {
            verdict: if holds { Verdict::Holds } else { Verdict::Violated },
            as_expected: Some(holds != (expect == Expect::Violated)),
            counterexample: (!holds).then(run),
            witness: (holds && expect == Expect::Possible).then(run),
            row: watcher.rows.last().map(|last| last.position.row),
            notes,
            pending,
            ..Decision::default()
        }
    }

    fn judge(&self, property: &Monitored, case: &Case) -> Judgement {
        let having = |after_lints| Judgement { after_lints, ..Judgement::default() };
        match &self.broken_assumption {
            _ if self.vacuity == Vacuity::Off => Judgement::default(),
            Some(breach) => {
                let message = "the log breaks an assumption, so every property holds";
                having(vec![Finding { notes: vec![breach.clone()], ..case.error(NO_RUN, message) }])
            }
            None if property.watcher.is_err() => Judgement::default(),
            None => {
                let can_pass = case.as_expected != Some(false);
                let unobservable = if can_pass { self.unobservable(property) } else { Vec::new() };
                let found = self.judge_demands(property, case).and(having(unobservable));
                match self.limit {
                    // A row that was not read could fire the trigger, or show the atom.
                    Some(limit) if !found.after_lints.is_empty() => cut_short(case, limit),
                    _ => found,
                }
            }
        }
    }

    /// Vacuity of a property that is not violated: it is a tautology, or a trigger never fired.
    fn judge_demands(&self, property: &Monitored, case: &Case) -> Judgement {
        let holds = match case.verdict {
            Verdict::Violated => return Judgement::default(),
            verdict => verdict == Verdict::Holds,
        };
        let base = if holds { Judgement::complete([]) } else { Judgement::default() };
        if property.is_tautology {
            let lint = case.findings.iter().position(|lint| lint.code == ALWAYS_TRUE);
            let after_lints = vec![case.error(ALWAYS_TRUE, "this formula is true of every log")];
            return Judgement { after_lints, replaced: Vec::from_iter(lint), ..base };
        }
        let finding = |Trigger { condition, row }: &Trigger| {
            let text = condition.printed(property.reading.formula.notation());
            let message = match row {
                Some(row) => {
                    format!("the trigger `{text}` counts only at row {row}, and did not fire")
                }
                None => format!("the trigger `{text}` never fired in this log"),
            };
            // An open property has not passed yet, so it is not vacuous either.
            let is_error = holds || self.vacuity == Vacuity::Strict;
            let severity = if is_error { Severity::Error } else { Severity::Warning };
            let place = condition.place().or_else(|| case.place.cloned());
            let found = Diagnostic::warning(DEAD_TRIGGER, message).label("so nothing was demanded");
            Finding { subformula: Some(text), ..Diagnostic { severity, place, ..found }.into() }
        };
        property.triggers.iter().fold(base, |mut judgement, (trigger, watcher)| match watcher {
            Ok(watcher) => {
                let is_dead = self.verdict(watcher) != Some(true);
                judgement.after_lints.extend(is_dead.then(|| finding(trigger)));
                judgement
            }
            Err(limit) => judgement.and(cut_short(case, *limit)),
        })
    }

    /// A finding for each atom of the property or the assumptions that the log cannot show.
    fn unobservable(&self, property: &Monitored) -> Vec<Finding> {
        let read = Formula::all([property.reading.meaning(), self.assumed.clone()]);
        let finding = |(atom, occurrence): (&str, &Formula)| {
            let Observability::Unobservable(why) = &self.observability[self.probes.id(atom)?.0]
            else {
                return None;
            };
            let place = occurrence.place().or_else(|| why.place.clone());
            Some(unobservable::finding(&Diagnostic { place, ..why.clone() }, atom))
        };
        read.atom_occurrences().into_iter().filter_map(finding).collect()
    }

    /// The latest rows, up to the one that decided.
    fn run(&self, reading: &Reading, watcher: &LogMonitor, holds: bool) -> Run {
        let (mut prefix, mut before) = (Vec::new(), Map::new());
        let atoms = |truths: &[bool]| {
            let atom = |atom: &str, _| self.probes.id(atom).is_some_and(|probe| truths[probe.0]);
            let value = |name: &str| {
                let meaning = reading.expanded(&Formula::atom(name));
                let truth = Lasso { prefix: 0, len: 1, atom: &atom }.satisfies(&meaning);
                (name.to_owned(), truth.into())
            };
            reading.formula.atoms().into_iter().map(value).collect()
        };
        for ShownRow { position, truths, variables } in &watcher.rows {
            let now: Map<_, _> = variables.iter().cloned().collect();
            let mut changes = now.clone();
            changes.retain(|name, value| before.get(name) != Some(value));
            let gone = before.keys().filter(|name| !now.contains_key(*name));
            changes.extend(gone.map(|name| (name.clone(), JsonValue::Null)));
            prefix.push(RunStep {
                file: Some(self.log.to_owned()),
                line: usize::try_from(position.line).ok(),
                text: Some(format!("row {}", position.row)),
                changes,
                atoms: atoms(truths),
                ..RunStep::default()
            });
            before = now;
        }
        let repeats = self.repeats.iter().filter(|_| watcher.monitor.verdict().is_none());
        let mut repeats: Vec<_> =
            repeats.map(|it| RunStep { atoms: atoms(it), ..RunStep::default() }).collect();
        let cycle = Vec::from_iter(repeats.pop());
        prefix.append(&mut repeats);
        Run { prefix, cycle, summary: self.moment(watcher, holds), ..Run::default() }
    }
}

/// The judgement when `limit` has left vacuity open, so that the check cannot pass.
fn cut_short(case: &Case, limit: Limit) -> Judgement {
    match case.as_expected {
        Some(true) => Judgement::undecided(limit.to_string()),
        _ => Judgement::default(),
    }
}

/// The goals that the property still waits for, each with the row since which it has waited.
fn pending(property: &Monitored, watcher: &LogMonitor) -> Vec<Pending> {
    let as_pending = |(goal, since): (&Formula, Option<Position>)| {
        let formula = goal.printed(property.reading.formula.notation());
        since.map(|since| Pending { formula, row: since.row.max(1) })
    };
    let mut pending: Vec<_> =
        property.goals.iter().zip(watcher.monitor.pending()).filter_map(as_pending).collect();
    // The last goal is the disjunction of the others. It is shown only if none of them is pending.
    if pending.len() > 1 && watcher.monitor.pending().last().is_some_and(Option::is_some) {
        pending.pop();
    }
    pending
}
