//! What a permutation of members does to a state: it renames their identities, and moves their frames,
//! their queues and their elements of arrays.

use std::ops::Range;

use super::map::{Reference, Shifted, StateMap};
use super::members::{DomainId, Member};
use super::sorts::Domain;
use crate::models::promela::code::memory::WORD_BYTES;
use crate::models::promela::code::{Width, interpreter};
use crate::product::model::path::trimmed;

/// For each member, the one whose place it takes.
pub(crate) type Permutation = Vec<u8>;

/// Members are numbered from 0, orbit by orbit.
pub(super) struct GroupAction {
    pub orbits: Vec<Range<usize>>,
    pub members: Vec<Member>,
    /// The highest pid of a member.
    pub youngest: usize,
    /// By domain. If locations are renamed, there is one more for program counters.
    tables: Vec<Table>,
    renames_locations: bool,
    /// The axes of one list do not overlap.
    pub axes: Vec<Vec<Axis>>,
}

/// Whose identity each value of a domain is.
struct Table {
    lowest: i64,
    owners: Vec<Option<Owner>>,
    /// The other values that the domain is known to have, in order. With none, any will do.
    others: Option<Vec<i64>>,
}

#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub member: u8,
    pub role: u16,
}

/// Blocks of bytes of one size, one for each member of an orbit.
pub(super) struct Axis {
    pub first_member: usize,
    pub blocks: Vec<u32>,
    pub bytes: usize,
}

/// A scalar that holds an identity.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub offset: usize,
    width: Width,
    shift: i64,
    pub owner: Owner,
}

/// A late state, taken apart to be permuted.
#[derive(Default)]
pub(super) struct Workspace {
    /// It has room for all the frames, and a word more.
    pub words: Vec<u64>,
    before: Vec<u64>,
    pub mentions: Vec<Mention>,
}

impl Table {
    fn new(domain: DomainId, members: &[Member], values: Option<&Domain>) -> Self {
        let own = members.iter().zip(0..).flat_map(|(it, member)| {
            let roles = it.identities.iter().zip(0..).filter(|(identity, _)| identity.0 == domain);
            roles.map(move |(identity, role)| (identity.1, Owner { member, role }))
        });
        let own: Vec<_> = own.collect();
        let (lowest, mut owners) = (own.iter().map(|it| it.0).min().unwrap_or(0), Vec::new());
        for (value, owner) in own {
            let at = (value - lowest) as usize;
            owners.resize(owners.len().max(at + 1), None);
            owners[at] = Some(owner);
        }
        let mut table = Self { lowest, owners, others: None };
        let others = values
            .map(|it| it.values.iter().copied().filter(|it| table.owner(*it).is_none()).collect());
        table.others = others.filter(|_| !table.owners.is_empty());
        table
    }

    #[inline]
    fn owner(&self, value: i64) -> Option<Owner> {
        *self.owners.get((value - self.lowest) as usize)?
    }
}

impl GroupAction {
    /// The identities of the members may include program counters, in the domain after all `domains`.
    pub(super) fn new(map: &StateMap, domains: &[Domain], orbits: Vec<Vec<Member>>) -> Self {
        let sizes = orbits.iter().map(Vec::len);
        let ranges: Vec<_> = sizes
            .scan(0, |next, size| Some(std::mem::replace(next, *next + size)..*next))
            .collect();
        let members = orbits.concat();
        let tables =
            (0..=domains.len()).map(|at| Table::new(DomainId(at), &members, domains.get(at)));
        let tables: Vec<_> = tables.collect();
        let mut axes = Vec::<Vec<Axis>>::new();
        for (orbit, range) in orbits.iter().zip(&ranges) {
            let mut add = |depth: usize, bytes: u32, block: &dyn Fn(&Member) -> Option<u32>| {
                if let Some(blocks) =
                    orbit.iter().map(block).collect::<Option<_>>().filter(|_| bytes > 0)
                {
                    axes.resize_with(axes.len().max(depth + 1), Vec::new);
                    axes[depth].push(Axis {
                        first_member: range.start,
                        blocks,
                        bytes: bytes as usize,
                    });
                }
            };
            for (role, pid) in orbit[0].processes.iter().enumerate() {
                let bytes = map.frames[*pid].bytes.len() as u32;
                add(0, bytes, &|member| {
                    Some(map.frames[member.processes[role]].bytes.start as u32)
                });
            }
            for (role, &(domain, value)) in orbit[0].identities.iter().enumerate() {
                for array in map.arrays.iter().filter(|it| it.indices.domain == domain) {
                    add(array.depth, array.stride, &|member| {
                        let index =
                            u32::try_from(member.identities[role].1 + array.indices.shift).ok()?;
                        (index < array.length).then(|| array.start + index * array.stride)
                    });
                }
                for (id, queue) in (1..).zip(&map.queues).filter(|it| it.1.owner.is_none()) {
                    if queue.ids == Some(Shifted { domain, shift: id - value }) {
                        let other = |member: &Member| {
                            map.queues.get((member.identities[role].1 - value + id - 1) as usize)
                        };
                        add(0, queue.bytes, &|member| Some(other(member)?.offset));
                    }
                }
            }
        }
        axes.retain(|it| !it.is_empty());
        let renames_locations = !tables[domains.len()].owners.is_empty();
        let youngest = members.iter().flat_map(|it| &it.processes).copied().max().unwrap_or(0);
        Self { orbits: ranges, members, youngest, tables, renames_locations, axes }
    }

    /// Takes a state in, and returns how many processes it has. `None` if it is not late, or has a value
    /// that the analysis has not allowed for.
    #[inline]
    pub(super) fn load(
        &self,
        map: &StateMap,
        state: &[u64],
        into: &mut Workspace,
    ) -> Option<usize> {
        let (state, words) = (trimmed(state), map.bytes.div_ceil(WORD_BYTES));
        if state.len() > words {
            return None;
        }
        into.words.clear();
        into.words.extend_from_slice(state);
        into.words.resize(words + 1, 0);
        into.mentions.clear();
        let (bytes, mut is_known): (&[u8], _) = (bytemuck::cast_slice(&into.words), true);
        let mut visit = |&Reference { width, sort: Shifted { domain, shift }, .. }: &Reference,
                         offset| {
            let (table, value) = (
                &self.tables[domain.0],
                i64::from(interpreter::load(bytes, offset, width)) - shift,
            );
            match table.owner(value) {
                Some(owner) => into.mentions.push(Mention { offset, width, shift, owner }),
                None => {
                    is_known &=
                        table.others.as_ref().is_none_or(|it| it.binary_search(&value).is_ok())
                }
            }
        };
        let processes = map.each_reference(bytes, &mut visit)?;
        if self.renames_locations {
            let sort = Shifted { domain: DomainId(self.tables.len() - 1), shift: 0 };
            let pc = Reference { offset: 0, width: map.pc, sort };
            map.frames[..processes].iter().for_each(|it| visit(&pc, it.bytes.start));
        }
        (is_known && interpreter::load(bytes, map.bytes, map.pc) == 0).then_some(processes)
    }

    /// Puts for each member's identities those of the member that `image` gives.
    #[inline]
    pub(super) fn rename(&self, state: &mut Workspace, image: &[u8]) {
        let bytes = bytemuck::cast_slice_mut(&mut state.words);
        for &Mention { offset, width, shift, owner } in &state.mentions {
            let member = &self.members[usize::from(image[usize::from(owner.member)])];
            interpreter::store(
                bytes,
                offset,
                width,
                (member.identities[usize::from(owner.role)].1 + shift) as i32,
            );
        }
    }

    #[inline]
    pub(super) fn permute(&self, state: &mut Workspace, permutation: &[u8]) {
        self.rename(state, permutation);
        for axes in &self.axes {
            state.before.clone_from(&state.words);
            let before: &[u8] = bytemuck::cast_slice(&state.before);
            let after: &mut [u8] = bytemuck::cast_slice_mut(&mut state.words);
            for &Axis { first_member, ref blocks, bytes } in axes {
                for (&from, &image) in blocks.iter().zip(&permutation[first_member..]) {
                    let (from, to) =
                        (from as usize, blocks[usize::from(image) - first_member] as usize);
                    match bytes {
                        1 => after[to] = before[from],
                        _ if from == to => {}
                        _ => after[to..to + bytes].copy_from_slice(&before[from..from + bytes]),
                    }
                }
            }
        }
    }
}
