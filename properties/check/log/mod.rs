//! All the checks of one log, in one pass over it.

mod parts;
mod rows;

use hashbrown::HashMap;

use self::parts::Trigger;
pub(super) use self::rows::Wording;
use super::conclusion::{Decision, Update};
use super::definition::Check;
use super::plan::Plan;
use super::probes::probes;
use super::progress::Recorder;
use super::unobservable;
use crate::automata::{Effort, Translator};
use crate::base::terminal::counted;
use crate::base::{Diagnostic, Error, Limit, Result, Severity};
use crate::ltl::Formula;
use crate::product::model::Observability;
use crate::product::model::log::{AtEnd, Log, Pass, Rows};
use crate::product::model::probes::Probes;
use crate::product::monitor::{Ending, Follower, ProbeMonitor, Role, Tally, Watch};
use crate::product::relations;
use crate::properties::lints::UNSATISFIABLE;
use crate::properties::report::{Expect, Finding, Verdict, bare_name};
use crate::properties::settings::{Settings, Vacuity};
use crate::properties::suite::Reading;
use crate::properties::vacuity::{ALWAYS_TRUE, Case, DEAD_TRIGGER, Judgement, NO_RUN, as_assumed};

/// The position of a formula's follower, or the limit that kept it from giving a verdict.
type Followed = Result<usize, Limit>;

/// The followers of a pass, as they are made.
struct Followers<'a> {
    all: Vec<Follower>,
    log: &'a dyn Log,
    probes: &'a Probes,
    translator: Translator,
}

/// The monitors of one property.
struct Monitored<'a> {
    check: &'a Check,
    reading: &'a Reading,
    goals: Vec<Formula>,
    own: Followed,
    /// Each trigger, with whether it fires.
    triggers: Vec<(Trigger, Followed)>,
    lints: &'a [Finding],
    is_tautology: bool,
}

/// What is known once the log has been read. The assumptions are those of the check in hand.
struct LogEnd<'a> {
    wording: Wording<'a>,
    followers: &'a [Follower],
    /// For each probe, whether the log can show it.
    observability: Vec<Observability>,
    assumed: Formula,
    rows: u64,
    /// The limit that stopped the reading before the last row.
    limit: Option<Limit>,
    at_end: AtEnd,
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
    let (by, limits) = (plan.subject.entry.by.as_deref(), &budget.limits);
    let mut rows =
        log.rows(Pass { probes: probes.all(), columns: settings.columns, by, limits })?;
    let translator = Translator::new().effort(Effort::Low).limits(limits.clone());
    let mut followers = Followers { all: Vec::new(), log, probes, translator };
    let (vacuity, at_end) =
        (settings.vacuity.unwrap_or_default(), plan.subject.entry.at_end.unwrap_or_default());
    let properties = plan.checks.iter().zip(lints);
    let properties =
        properties.map(|(check, lints)| Monitored::new(check, lints, vacuity, &mut followers));
    let mut properties = properties.collect::<Result<Vec<_>>>()?;
    let mut of_assumptions = HashMap::new();
    for assumption in plan.checks.iter().flat_map(|check| check.scope.meanings()) {
        of_assumptions
            .entry(assumption)
            .or_insert_with_key(|it| followers.add(it, &[], Role::Assumption));
    }
    let on_violation = |follower, ending: &Ending, rows: &dyn Rows| {
        let property = properties.iter().find(|it| it.own == Ok(follower));
        let Some(Monitored { check, .. }) = property.filter(|it| it.check.expect == Expect::Holds)
        else {
            return Ok(());
        };
        let is_final = check.scope.assumptions.is_empty();
        if let Some(announce) = recorder.listeners.on_violation.filter(|_| log.is_live()) {
            let moment = Wording { rows, probes, by }.moment(ending);
            let proviso = if is_final { "" } else { ", unless the log breaks an assumption" };
            announce(&format!("`{}` is {moment}{proviso}", bare_name(&check.name)));
        }
        let could_go_on = log.is_live() || by.is_some();
        if is_final && could_go_on && recorder.stops_at.is_some() {
            Err(Limit::Failure)
        } else {
            Ok(())
        }
    };
    budget.announce(log.name());
    let watch = Watch {
        probes: probes.all().len(),
        has_keys: by.is_some(),
        repeats_last_row: at_end == AtEnd::Stutter,
        is_live: log.is_live(),
        budget,
        on_violation: &on_violation,
    };
    let (count, limit) = watch.run(&mut *rows, &mut followers.all)?;
    if count == 0 {
        return Err(
            limit.map_or_else(|| Error::new(format!("{} has no rows", log.name())), Error::from)
        );
    }
    if let Some(by) = by.filter(|_| followers.all.iter().any(|it| it.tally.keyless == count)) {
        return Err(Error::new(format!("no row of {} has a value for `{by}`", log.name())));
    }
    let mut end = LogEnd {
        wording: Wording { rows: &*rows, probes, by },
        followers: &followers.all,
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
                let breach = end.followers[it.ok()?].tally.violated.as_ref()?;
                Some(format!("`{}` is {}", reading.text(), end.wording.moment(&breach.ending)))
            });
        // There is no verdict if an assumption has no monitor, or if an unread row might break one.
        let unbuilt = watchers().find_map(|it| it.as_ref().err().copied());
        if let Some(limit) = unbuilt.or(limit.filter(|_| !assumed.is_empty())) {
            property.own = Err(limit);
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

impl Followers<'_> {
    fn add(&mut self, formula: &Formula, goals: &[Formula], role: Role) -> Followed {
        let relations = relations::of(formula, self.probes, self.log);
        let monitor = ProbeMonitor::new(formula, goals, self.probes, &relations, &self.translator)?;
        self.all.push(Follower::new(monitor, role));
        Ok(self.all.len() - 1)
    }
}

impl<'a> Monitored<'a> {
    fn new(
        check: &'a Check,
        lints: &'a [Finding],
        vacuity: Vacuity,
        followers: &mut Followers,
    ) -> Result<Self> {
        let reading = check.reading().ok_or_else(|| {
            Error::new(format!("a log has only formulas to check, and no `{}`", check.name))
        })?;
        let goals = parts::goals(&reading.formula);
        let expanded: Vec<_> = goals.iter().map(|goal| reading.expanded(goal)).collect();
        let is_endless = parts::is_endless(&reading.formula) && check.expect != Expect::Possible;
        let own = followers.add(&reading.meaning(), &expanded, Role::Property { is_endless });
        let is_judged = vacuity != Vacuity::Off && check.expect == Expect::Holds;
        let triggers = if is_judged { parts::triggers(reading) } else { Vec::new() };
        // Either test may miss a tautology: the lint gives up on large formulas, and the monitor
        // relates only comparisons with numbers.
        let is_tautology = is_judged
            && (lints.iter().any(|lint| lint.code == ALWAYS_TRUE)
                || own.is_ok_and(|it| followers.all[it].monitor.is_tautology()));
        let watched = |trigger: Trigger| {
            let fires = reading.expanded(&trigger.fires());
            (trigger, own.and_then(|of| followers.add(&fires, &[], Role::Trigger { of })))
        };
        let triggers = triggers.into_iter().map(watched).collect();
        Ok(Self { check, reading, goals, own, triggers, lints, is_tautology })
    }
}

impl LogEnd<'_> {
    fn decide(&self, property: &Monitored) -> Decision {
        match (&self.broken_assumption, property.own) {
            (Some(_), _) => {
                let as_expected = Some(property.check.expect == Expect::Holds);
                Decision { verdict: Verdict::Holds, as_expected, ..Decision::default() }
            }
            (None, Err(limit)) => {
                let notes = vec![format!("no monitor could follow this: {limit}")];
                Decision { notes, ..Decision::default() }
            }
            (None, Ok(own)) => self.decide_by(&self.followers[own].tally, property),
        }
    }

    fn decide_by(&self, tally: &Tally, property: &Monitored) -> Decision {
        let (Self { wording, rows, .. }, expect) = (self, property.check.expect);
        // A key that has been forgotten would have held if its last row had been repeated.
        let is_settled = tally.open.is_none()
            && (!tally.has_forgotten || self.at_end == AtEnd::Stutter)
            && (self.limit.is_none() || wording.by.is_none());
        let verdict =
            if tally.violated.is_some() { Some(false) } else { is_settled.then_some(true) };
        let goals = wording.goals(&property.goals, property.reading);
        let waiting = tally.violated.as_ref().or(tally.open.as_ref());
        let pending = waiting.map(|it| goals.pending(&it.ending)).unwrap_or_default();
        let mut notes = waiting.map(|it| goals.notes(it)).unwrap_or_default();
        let is_witnessed = expect == Expect::Possible && tally.satisfied.is_some();
        let as_expected = match (expect, verdict) {
            _ if is_witnessed => Some(true),
            (Expect::Possible, _) => is_settled.then_some(false),
            (_, Some(holds)) => Some(holds == (expect == Expect::Holds)),
            // `AtEnd::Pass` is for a property that is expected to hold, and still can.
            (_, None) => {
                let may_hold = property.lints.iter().all(|lint| lint.code != UNSATISFIABLE);
                let is_excused = self.at_end == AtEnd::Pass && expect == Expect::Holds && may_hold;
                (is_excused && self.limit.is_none()).then_some(true)
            }
        };
        let why = match self.limit {
            Some(limit) if verdict.is_none() => {
                Some(format!("nothing was decided by row {rows}, when {limit}"))
            }
            Some(limit) => {
                wording.by.map(|_| format!("the reading ended at row {rows}, when {limit}"))
            }
            None if verdict.is_some() => None,
            None if pending.is_empty() => Some(format!(
                "no row up to the last, row {rows}, violates it, but a later one could"
            )),
            None => Some(format!("it is still open at the last row, row {rows}")),
        };
        notes.splice(0..0, why);
        notes.extend(wording.by.filter(|_| tally.keyless > 0).map(|by| {
            format!("`{by}` has no value in {}, which make one run", counted(tally.keyless, "row"))
        }));
        let run = |example| wording.run(property.reading, example);
        let deciding =
            tally.violated.as_ref().or(tally.satisfied.as_ref().filter(|_| wording.by.is_none()));
        Decision {
            verdict: verdict
                .map_or(Verdict::Unknown, |it| if it { Verdict::Holds } else { Verdict::Violated }),
            as_expected,
            counterexample: tally.violated.as_ref().map(run),
            witness: tally.satisfied.as_ref().filter(|_| is_witnessed).map(run),
            row: deciding.and_then(|it| Some(it.ending.at?.row)),
            keys: goals.keys(&tally.keys),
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
            None if property.own.is_err() => Judgement::default(),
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
                let is_dead = self.followers[*watcher].tally.satisfied.is_none();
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
            let Observability::Unobservable(why) =
                &self.observability[self.wording.probes.id(atom)?.0]
            else {
                return None;
            };
            let place = occurrence.place().or_else(|| why.place.clone());
            Some(unobservable::finding(&Diagnostic { place, ..why.clone() }, atom))
        };
        read.atom_occurrences().into_iter().filter_map(finding).collect()
    }
}

/// The judgement when `limit` has left vacuity open, so that the check cannot pass.
fn cut_short(case: &Case, limit: Limit) -> Judgement {
    match case.as_expected {
        Some(true) => Judgement::undecided(limit.to_string()),
        _ => Judgement::default(),
    }
}
