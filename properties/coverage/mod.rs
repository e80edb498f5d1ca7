//! Whether the checks of a model are enough: which slips in it they would let pass.
//!
//! The slips in one statement are a *group*. A group is judged in order, on one thread and in one shard,
//! so a report does not depend on how the work is shared.

mod difference;
mod judge;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

use self::judge::{Candidate, Judge, Target};
use super::check::{Request, Selection, Subject, Trial, Unreached, check_with_unreached};
use super::report::{
    CheckResult, Finding, Mutant, MutantStatus, Report, Shard, UNTRIED, bare_name,
};
use super::suite::MutantWaiver;
use crate::base::terminal::counted;
use crate::base::{Diagnostic, Digest, Error, Result, Severity, on_large_stack};
use crate::product::threads;

/// A mutant may have this many times the states of its model.
const GROWTH: usize = 16;
/// It may always have this many, since one variable that wraps round can multiply a small model's.
const LEAST_STATES: usize = 1 << 20;
/// The same for the search for a run that differs, which is not reduced.
const LEAST_COMPARED_STATES: usize = 1 << 18;

pub(crate) fn cover(request: &Request) -> Result<Report> {
    let (subjects, others): (Vec<_>, Vec<_>) =
        request.subjects.iter().cloned().partition(|it| it.promela.is_some());
    if subjects.is_empty() {
        return Err(Error::new("only a Promela model can be mutated"));
    }
    request
        .selection
        .shard
        .map(|(index, count)| Shard::refuse_if_none(index, count))
        .transpose()?;
    let selection = &Selection { shard: None, ..request.selection.clone() };
    let whole = &Request { subjects: &subjects, selection, ..*request };
    let (mut report, unreached) = check_with_unreached(whole)?;
    report.findings.extend(others.iter().map(left_out));
    if !report.passed() {
        report.findings.push(note(
            "no-mutants",
            "no mutant was tried, since the model does not pass its checks".into(),
        ));
        return Ok(report);
    }

    let (trials, identity) =
        Trial::all(request.suite, &subjects, selection, request.progress.budget())?;
    let targets = &targets(trials, whole, &report.results);
    let (all, waivers) = (candidates(targets, &unreached)?, &request.suite.mutant_waivers);
    let (index, count) = request.selection.shard.unwrap_or((1, 1));
    let groups = all.chunk_by(|a, b| position(a) == position(b));
    let groups: Vec<_> = groups.skip(index - 1).step_by(count).collect();
    let (mut mutants, useful) = judged(&groups, targets, whole);

    for mutant in mutants
        .iter_mut()
        .filter(|it| matches!(it.status, MutantStatus::Survived | MutantStatus::Unknown))
    {
        mutant.waived = waivers.iter().find(|it| it.covers(mutant)).map(|it| it.reason.clone());
    }
    let limit = targets.iter().find_map(|it| it.budget.limits.check().err());
    let unknown = mutants.iter().filter(|it| it.status == MutantStatus::Unknown).count() as u64;
    if let Some(limit) = limit.filter(|_| unknown > 0) {
        let message = format!("{limit}, with no answer for {}", counted(unknown, "mutant"));
        report.findings.push(Diagnostic::warning(UNTRIED, message).into());
    } else if all.is_empty() {
        report.findings.push(
            Diagnostic::warning(UNTRIED, "the model has no statement in which to make a slip")
                .into(),
        );
    } else if selection.is_everything()
        && subjects.len() >= request.suite.models.len() - others.len()
    {
        report.findings.extend(
            waivers
                .iter()
                .filter(|it| is_stale(it, &all, &groups, &mutants))
                .map(MutantWaiver::stale),
        );
    }
    let mut seen = useful;
    let properties = report
        .results
        .iter()
        .map(|it| &it.name)
        .filter(|name| is_property(name) && limit.is_none());
    let redundant = properties.filter(|&name| seen.insert(name.clone())).cloned().collect();
    let files: BTreeMap<_, _> =
        all.iter().map(|it| it.mutation.original.source()).map(|it| (it.name(), &**it)).collect();
    let shard = request.selection.shard.map(|(index, count)| {
        let mut digest = Digest::default();
        digest.add(&identity);
        waivers.iter().for_each(|it| {
            digest.add(&format!("{:?}", (&it.original, &it.mutated, &it.file, it.line)))
        });
        digest.add("cover");
        Shard { index, count, suite: digest.to_string() }
    });
    Ok(report.with_mutants(mutants, files.into_values(), redundant).of_shard(shard))
}

fn is_property(check: &str) -> bool {
    bare_name(check) != check || check.starts_with("never")
}

fn note(code: &'static str, message: String) -> Finding {
    Diagnostic { severity: Severity::Note, ..Diagnostic::warning(code, message) }.into()
}

fn left_out(subject: &Subject) -> Finding {
    note(
        "no-mutants",
        format!("`{}` is left out, since only Promela can be mutated", subject.entry.name),
    )
}

fn position(candidate: &Candidate) -> (&str, usize) {
    let place = &candidate.mutation.original;
    (place.source().name(), place.span().start)
}

/// Those that have checks, in the suite's order.
fn targets<'a>(
    trials: Vec<Trial<'a>>,
    request: &Request,
    results: &[CheckResult],
) -> Vec<Target<'a>> {
    let target = |trial: Trial<'a>| {
        let (subject, whole) = (trial.subject(), request.progress.budget());
        let own = results.iter().filter(|it| it.model.as_ref() == Some(&subject.entry.name));
        let grown = GROWTH.saturating_mul(own.map(|it| it.states).max()? as usize);
        let given = subject.entry.max_states.or(request.suite.settings.max_states);
        Some(Target {
            promela: subject.promela?,
            probes: trial.probes(),
            budget: whole.part(whole.limits.clone(), None, subject.entry.max_memory),
            most_states: [LEAST_STATES, LEAST_COMPARED_STATES]
                .map(|least| given.unwrap_or(grown.max(least))),
            trial,
        })
    };
    trials.into_iter().filter_map(target).collect()
}

/// The slips in the files of all models, in the order of the text.
fn candidates(targets: &[Target], unreached: &Unreached) -> Result<Vec<Candidate>> {
    let (mut all, mut positions) = (Vec::new(), HashMap::new());
    for (at, Target { promela, trial, probes, .. }) in targets.iter().enumerate() {
        let unreached = unreached
            .iter()
            .find(|it| it.0 == trial.subject().entry.name)
            .map_or(&[][..], |it| &it.1);
        let mutations = promela.mutations();
        let shortcuts = promela.shortcuts(&mutations, probes.all(), unreached)?;
        for (mutation, shortcut) in mutations.into_iter().zip(shortcuts) {
            let known = *positions.entry(mutation.key()).or_insert_with(|| {
                all.push(Candidate { mutation, models: Vec::new() });
                all.len() - 1
            });
            all[known].models.push((at, shortcut));
        }
    }
    all.sort_by(|a, b| position(a).cmp(&position(b)));
    Ok(all)
}

/// The mutants of `groups`, and the properties that alone catch one of them.
fn judged(
    groups: &[&[Candidate]],
    targets: &[Target],
    request: &Request,
) -> (Vec<Mutant>, BTreeSet<String>) {
    let (threads, useful) =
        (request.suite.settings.strategy().threads, Mutex::new(BTreeSet::new()));
    let useful_ones = || useful.lock().unwrap_or_else(PoisonError::into_inner);
    let mut work: Vec<_> = groups.iter().map(|&group| (group, Vec::new())).collect();
    threads::share(threads, &mut work, |(group, mutants)| {
        on_large_stack(|| {
            request
                .progress
                .budget()
                .announce(&format!("the mutants at {}", group[0].mutation.original));
            let judge = Judge::new(targets, threads);
            let judged = Vec::from_iter(group.iter().filter_map(|it| Some((it, judge.judge(it)?))));
            // This comes last, since whether it is needed depends on the other threads.
            for (candidate, check) in
                judged.iter().filter_map(|it| Some((it.0, it.1.caught_by.as_ref()?)))
            {
                let is_open = is_property(check) && !useful_ones().contains(check);
                if is_open && !judge.is_caught_without(candidate, check) {
                    useful_ones().insert(check.clone());
                }
            }
            mutants.extend(judged.into_iter().map(|it| it.1));
        });
    });
    let useful = useful_ones().clone();
    (work.into_iter().flat_map(|it| it.1).collect(), useful)
}

/// Whether all the mutants that the waiver is about have been judged here, and none needs it.
fn is_stale(
    waiver: &MutantWaiver,
    all: &[Candidate],
    groups: &[&[Candidate]],
    mutants: &[Mutant],
) -> bool {
    let is_meant = |it: &&Candidate| waiver.covers(&it.mutant(MutantStatus::Survived));
    all.iter().filter(is_meant).count() == groups.iter().copied().flatten().filter(is_meant).count()
        && !mutants.iter().any(|it| it.waived.is_some() && waiver.covers(it))
}
