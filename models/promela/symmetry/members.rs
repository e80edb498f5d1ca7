//! The processes as *members*: each with the identities that go with it when it is swapped.
//!
//! A process's identities are its pid, the ids of its own channels, and the values of the locals in
//! which it differs from all others of its type at the start. Processes that share one are one member.

use foldhash::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::parts::Part;
use super::sorts::{Sort, SortId};
use super::subject::{Cause, Subject};
use super::typing::{Holder, Typing};
use crate::models::promela::code::interpreter;
use crate::models::promela::layout::Placement;
use crate::models::promela::program::{ProctypeId, Type};

/// Identities are looked up in tables, which this keeps small.
const LARGEST_IDENTITY: i64 = i16::MAX as i64;

/// The position of a sort among those that have identities.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DomainId(pub usize);

/// A value of a domain, without any shift.
pub(super) type Identity = (DomainId, i64);

#[derive(Clone)]
pub(super) struct Member {
    /// Its pids, in the order of their proctypes.
    pub processes: Vec<usize>,
    /// The position of one is its *role*.
    pub identities: Vec<Identity>,
    /// Two members can be swapped only if they agree on this: for each process its type, and the
    /// role and the domain of each of its identities.
    pub kind: Vec<(ProctypeId, Vec<(usize, DomainId)>)>,
    /// Why it cannot be swapped with any.
    pub obstacle: Option<Cause>,
}

pub(super) struct Members {
    pub all: Vec<Member>,
    pub domains: HashMap<SortId, usize>,
}

/// For each process, and then for the end, the id of its first channel.
pub(super) fn first_channels(subject: &Subject) -> Vec<usize> {
    let counts = subject
        .start
        .processes
        .iter()
        .map(|it| subject.program.proctypes[it.proctype].locals.queues.len());
    let first = subject.program.globals.queues.len() + 1;
    counts
        .chain([0])
        .scan(first, |next, count| Some(std::mem::replace(next, *next + count)))
        .collect()
}

/// Each sort in which the processes of a type may have identities, with the value of each process.
fn sources(subject: &Subject, typing: &mut Typing, id: ProctypeId) -> Vec<(Sort, Vec<i64>)> {
    let (locals, instances) = (&subject.program.proctypes[id].locals, subject.start.instances(id));
    let mut sources = vec![(Holder::Pid(id), instances.clone().map(|it| it.0 as i64).collect())];
    let firsts = first_channels(subject);
    for (at, queue) in locals.queues.iter().enumerate() {
        let ids = instances.clone().map(|it| (firsts[it.0] + at) as i64);
        sources.push((Holder::Channel(typing.channels.of_variable(&queue.lvalue)), ids.collect()));
    }
    let locations: HashSet<_> = instances.clone().map(|it| it.1.location).collect();
    for (&variable, &location) in
        locals.variables.iter().zip(locations.iter().filter(|_| locations.len() == 1).cycle())
    {
        let (Type::Scalar(scalar), Placement::Stored(offset)) =
            (&subject.program.variables[variable].kind, subject.layout.placements[variable.0])
        else {
            continue;
        };
        let bytes = bytemuck::cast_slice(subject.start.sample());
        let value =
            |frame| i64::from(interpreter::load(bytes, frame + offset as usize, (*scalar).into()));
        let values: Vec<_> = instances.clone().map(|it| value(it.1.frame)).collect();
        let distinct: HashSet<_> =
            values.iter().filter(|it| it.abs() <= LARGEST_IDENTITY).collect();
        if values.len() > 1 && distinct.len() == values.len() {
            sources.extend(
                Typing::holder(subject, Part::whole(variable), Some(id), location)
                    .map(|it| (it, values)),
            );
        }
    }
    let sort = |(holder, values)| {
        let sort = typing.sort(holder);
        (typing.sorts.resolved(sort), values)
    };
    sources.into_iter().map(sort).collect()
}

impl Members {
    pub(super) fn new(subject: &Subject, typing: &mut Typing) -> Self {
        let processes = &subject.start.processes;
        let sources: Vec<_> = subject.proctypes().map(|id| sources(subject, typing, id)).collect();
        let (broken, mut domains) = (typing.sorts.broken(), HashMap::default());
        let (mut identities, mut obstacles) =
            (vec![Vec::new(); processes.len()], vec![None; processes.len()]);
        for (id, sources) in subject.proctypes().zip(sources) {
            for (sort, values) in sources {
                for ((pid, _), value) in subject.start.instances(id).zip(values) {
                    if let Some(cause) = broken.get(&sort.id) {
                        obstacles[pid].get_or_insert(*cause);
                        continue;
                    }
                    let fresh = domains.len();
                    identities[pid].push((
                        DomainId(*domains.entry(sort.id).or_insert(fresh)),
                        value - sort.shift,
                    ));
                }
            }
        }
        let (mut links, mut owners) = (UnionFind::new(processes.len()), HashMap::default());
        for (pid, own) in identities.iter().enumerate() {
            own.iter().for_each(|it| _ = links.union(*owners.entry(it).or_insert(pid), pid));
        }
        let mut pids = Vec::from_iter(0..processes.len());
        pids.sort_by_key(|pid| (links.find(*pid), processes[*pid].proctype));
        let member = |pids: &[usize]| {
            let mut distinct = Vec::new();
            let mut role = |identity: &Identity| {
                let known = distinct.iter().position(|it| it == identity);
                distinct.extend(known.is_none().then_some(*identity));
                (known.unwrap_or(distinct.len() - 1), identity.0)
            };
            let kind = pids.iter().map(|pid| {
                (processes[*pid].proctype, identities[*pid].iter().map(&mut role).collect())
            });
            let (kind, obstacle) =
                (kind.collect(), pids.iter().find_map(|pid| obstacles[*pid]).cloned());
            Member { processes: pids.to_vec(), identities: distinct, kind, obstacle }
        };
        let mut all: Vec<_> = pids.chunk_by(|a, b| links.equiv(*a, *b)).map(member).collect();
        all.sort_by_key(|it| it.processes[0]);
        Self { all, domains }
    }
}
