//! Finds the processes that can change places, and proves from the text that they can.
//! docs/symmetry.md says what is recognised, and docs/reductions.md why it is sound.

// Each module uses only those on later lines:
//
//   group, orbits                  what the search uses, and how it is put together
//   swaps, canonical, deaths       the proof for two members, and one state for many
//   action, automorphism           what a swap does to a state, and to the text
//   map, members                   whose identities there are, and where they lie
//   typing                         a sort for each value, and a term for each statement
//   terms, loops, channels
//   sorts, bounds, parts, subject

mod action;
mod automorphism;
mod bounds;
mod canonical;
mod channels;
mod deaths;
mod group;
mod loops;
mod map;
mod members;
mod orbits;
mod parts;
mod sorts;
mod subject;
mod swaps;
mod terms;
mod typing;

pub(super) use self::action::Permutation;
use self::action::{GroupAction, Workspace};
use self::canonical::Canonicaliser;
use self::deaths::Deaths;
pub(super) use self::group::{Group, Permuter};
use self::map::{Shifted, StateMap};
use self::members::{DomainId, Member, Members};
use self::orbits::{Causes, Interchangeable, partition};
use self::sorts::Domain;
pub(super) use self::subject::{Cause, Start, Started, Starter, Subject};
use self::swaps::Prover;
use self::terms::Key;
use self::typing::Typing;
use super::code::interpreter;
use super::program::{Action, Builtin, Expr, ProctypeId, PromelaProgram};
use crate::base::{Diagnostic, Severity};
use crate::product::model::successors::ProcessId;
use crate::product::model::symmetry::{CanonicalForm, LOST_SYMMETRY, Orbit, ProbeKeys, Symmetry};

/// Whether the steps by which members die may be left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DeathSteps {
    Kept,
    Merged,
}

/// Whether the program can have two processes of one type. If not, nothing else need be asked.
pub(super) fn may_have_copies(program: &PromelaProgram) -> bool {
    program.active.windows(2).any(|pair| pair[0] == pair[1])
        || program.actions().any(|it| matches!(it, Action::Run(_)))
}

/// That one cause rules out all symmetry among these processes.
pub(super) fn ruled_out(
    program: &PromelaProgram,
    processes: &[ProctypeId],
    cause: &Cause,
) -> Symmetry {
    let causes = Causes(processes.iter().map(|it| (*it, cause.clone())).collect());
    Symmetry { lost: lost(program, processes, &[], &causes, false), ..Symmetry::default() }
}

pub(super) fn find(subject: &Subject, death_steps: DeathSteps) -> (Symmetry, Option<Group>) {
    let program = subject.program;
    let processes: Vec<_> = subject.start.processes.iter().map(|it| it.proctype).collect();
    if subject.proctypes().all(|id| subject.start.instances(id).count() < 2) {
        return Default::default();
    }
    if let Some(cause) = unsupported(subject) {
        return (ruled_out(program, &processes, &cause), None);
    }
    let mut typing = Typing::new(subject);
    let members = Members::new(subject, &mut typing);
    let Some(map) = StateMap::new(subject, &typing, &members.domains) else {
        return Default::default();
    };
    let domains = domains(subject, &typing, &members, &map);
    let first_mortal = deaths::first_mortal(subject, &typing);
    let mut prover = Prover::new(subject, &typing, &members, &map, &domains);
    let swap = |prover: &mut Prover, a: &Member, b: &Member| {
        let mortal =
            |it: &Member| it.processes.iter().map(|pid| *pid >= first_mortal).collect::<Vec<_>>();
        match mortal(a) == mortal(b) {
            true => prover.swap(a, b),
            false => {
                Err(Cause::at(&program.proctypes[a.kind[0].0].place, "only some of them can die"))
            }
        }
    };
    // Leaves out the orbits that can die, if that cannot be allowed for.
    let with_deaths = |orbits: &mut Vec<Interchangeable>, causes: &mut Causes| {
        let mortal = |it: &Interchangeable| {
            it.members
                .iter()
                .flat_map(|it| &it.processes)
                .copied()
                .filter(|pid| *pid >= first_mortal)
                .min()
        };
        let deaths = Deaths::new(subject, &typing, orbits.iter().filter_map(mortal).min()?);
        let cause = deaths.as_ref().err().cloned();
        let deaths = deaths.ok().filter(|_| death_steps == DeathSteps::Merged);
        for orbit in orbits.extract_if(.., |it| deaths.is_none() && mortal(it).is_some()) {
            cause.iter().for_each(|it| causes.add(&orbit.members[0], it));
        }
        deaths
    };

    let (mut causes, mut is_named) = (Causes::default(), false);
    let mut orbits = partition(&members, &mut causes, |a, b| {
        let found = swap(&mut prover, a, b)?;
        prover.keeps_probes(a, b).inspect_err(|_| is_named = true).map(|()| found)
    });
    // The starter's locals are not renamed before the sample, so no probe may read them.
    let reads_starter = |it: &Expr| matches!(it, Expr::Remote(instance, _) if program.active.contains(&instance.proctype));
    let keeps_runs = subject.start.is_exact
        && (subject.start.states.len() == 1 || !program.mentions(reads_starter));
    let probe_keys = (is_named && keeps_runs).then(|| {
        let mut whole = partition(&members, &mut Causes::default(), |a, b| swap(&mut prover, a, b));
        let may_stutter = with_deaths(&mut whole, &mut Causes::default()).is_some();
        probe_keys(&mut prover, &whole, may_stutter)
    });
    let mut taken = Vec::new();
    orbits.retain_mut(|orbit| {
        let added = orbit.add_locations(subject, &typing, DomainId(domains.len()), &mut taken);
        added.inspect_err(|cause| causes.add(&orbit.members[0], cause)).is_ok()
    });
    let deaths = with_deaths(&mut orbits, &mut causes);
    let mut symmetry = Symmetry {
        lost: lost(program, &processes, &orbits, &causes, is_named),
        probe_keys,
        ..Symmetry::default()
    };
    if orbits.is_empty() {
        return (symmetry, None);
    }
    symmetry.form = CanonicalForm::Proved(orbits.iter().map(|it| described(program, it)).collect());
    let reached_together = orbits::reached_together(subject, &orbits);
    let search_loops = orbits::search_loops(subject, &typing, &members, &orbits);
    let action =
        GroupAction::new(&map, &domains, orbits.into_iter().map(|it| it.members).collect());
    let mut sample = Workspace::default();
    action
        .load(&map, subject.start.sample(), &mut sample)
        .expect("each swap has loaded the sample");
    let canonicaliser = Canonicaliser::new(&action, &mut sample);
    (symmetry, Some(Group { map, action, canonicaliser, deaths, reached_together, search_loops }))
}

/// The features that read pids, or program counters, in ways that sorts do not cover.
fn unsupported(subject: &Subject) -> Option<Cause> {
    let program = subject.program;
    let reads =
        subject.place_of(|it| matches!(it, Expr::Process(..) | Expr::Builtin(Builtin::Last)));
    let place = reads.or(program.trace.as_ref().map(|it| &it.place));
    let place = place
        .or((program.has_priorities || program.has_last).then_some(&program.proctypes[0].place));
    place.map(|it| {
        Cause::at(
            it,
            "priorities, `_last`, `enabled`, `pc_value` and event traces rule symmetry out",
        )
    })
}

/// The domains, with every value that they can come to have.
fn domains(subject: &Subject, typing: &Typing, members: &Members, map: &StateMap) -> Vec<Domain> {
    let mut domains = typing.sorts.domains(&members.domains);
    let mut add =
        |Shifted { domain, shift }, value: i64| _ = domains[domain.0].values.insert(value - shift);
    let identities = members.all.iter().flat_map(|it| &it.identities);
    identities.for_each(|&(domain, value)| add(Shifted { domain, shift: 0 }, value));
    (1..).zip(&map.queues).for_each(|(id, queue)| queue.ids.into_iter().for_each(|it| add(it, id)));
    let sample = bytemuck::cast_slice(subject.start.sample());
    map.each_reference(sample, |it, offset| {
        add(it.sort, interpreter::load(sample, offset, it.width).into())
    });
    domains.iter_mut().for_each(Domain::close);
    domains
}

/// The probes' keys under the swaps of neighbours in `orbits`.
fn probe_keys(prover: &mut Prover, orbits: &[Interchangeable], may_stutter: bool) -> ProbeKeys {
    let numbers = |keys: Vec<Key>| keys.into_iter().map(|it| it.0).collect();
    let pairs = orbits.iter().flat_map(|it| it.members.windows(2)).map(|pair| (&pair[0], &pair[1]));
    let pairs: Vec<_> = pairs.filter(|(a, b)| prover.keeps_start(a, b)).collect();
    let swapped = pairs.into_iter().map(|it| numbers(prover.probe_keys(Some(it)))).collect();
    ProbeKeys { own: numbers(prover.probe_keys(None)), swapped, may_stutter }
}

fn described(program: &PromelaProgram, Interchangeable { members, .. }: &Interchangeable) -> Orbit {
    let pids = |it: &Member| it.processes.iter().filter_map(|pid| ProcessId::new(*pid)).collect();
    let proctypes = members[0].kind.iter().map(|it| program.proctypes[it.0].name.to_string());
    Orbit { proctypes: proctypes.collect(), members: members.iter().map(pids).collect() }
}

/// A note for each proctype whose processes are not all interchangeable. If a probe `is_named`, some loss
/// is expected, and only that of half is noted.
fn lost(
    program: &PromelaProgram,
    processes: &[ProctypeId],
    orbits: &[Interchangeable],
    causes: &Causes,
    is_named: bool,
) -> Vec<Diagnostic> {
    let note = |(id, Cause { place, why }): (&ProctypeId, &Cause)| {
        let share = |it: &Interchangeable| {
            it.members.len() * it.members[0].kind.iter().filter(|it| it.0 == *id).count()
        };
        let (all, most) = (
            processes.iter().filter(|it| *it == id).count(),
            orbits.iter().map(share).max().unwrap_or(0),
        );
        let message = format!(
            "the {all} `{}` processes are not all interchangeable",
            program.proctypes[*id].name
        );
        let note = Diagnostic::warning(LOST_SYMMETRY, message).at(place.clone()).label(*why);
        let note = note.note("if they were, the search could be much smaller");
        (all > 1 && if is_named { 2 * most <= all } else { most < all })
            .then_some(Diagnostic { severity: Severity::Note, ..note })
    };
    causes.0.iter().filter_map(note).collect()
}
