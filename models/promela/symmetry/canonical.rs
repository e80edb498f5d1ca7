//! The choice of one state among symmetric ones.
//!
//! Each member gets a *signature*: a hash of all that belongs to it, with no identity in it. Members
//! are sorted by that. Where two agree, the signatures are refined by the *links* between members, as
//! when one holds another's identity. Any order is sound, so a tie that is left only costs states.

use std::collections::BTreeMap;

use super::action::{GroupAction, Permutation, Workspace};
use crate::models::promela::code::memory::WORD_BYTES;

/// What the signatures are made of.
pub(super) struct Canonicaliser {
    /// For each byte of a state.
    bytes: Vec<Ownership>,
    columns: Vec<Column>,
    /// The bytes that two members own, each with its value in the sample.
    pairs: Vec<(usize, u8)>,
    /// For each member, the first of its orbit.
    firsts: Vec<u8>,
}

/// The members with which a byte moves.
#[derive(Clone, Default)]
struct Ownership {
    owners: smallvec::SmallVec<[u8; 2]>,
    /// Where it would be if each were the first of its orbit.
    home: u32,
}

/// Up to a word of bytes that each member of an orbit owns alone.
struct Column {
    first_member: usize,
    offsets: Vec<usize>,
    bytes: usize,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Sorter {
    signatures: Vec<u64>,
    refined: Vec<u64>,
    links: Vec<(usize, usize, u64)>,
    /// The members in the order of their signatures, orbit by orbit.
    order: Vec<u8>,
    is_tied: Vec<bool>,
    pub permutation: Permutation,
}

#[inline]
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> u64::BITS) as u64
}

impl Canonicaliser {
    pub(super) fn new(action: &GroupAction, sample: &mut Workspace) -> Self {
        let homes = 0..(WORD_BYTES * sample.words.len()) as u32;
        let mut bytes: Vec<_> =
            homes.map(|home| Ownership { home, ..Ownership::default() }).collect();
        for axis in action.axes.iter().flatten() {
            for (member, &block) in (axis.first_member..).zip(&axis.blocks) {
                for byte in &mut bytes[block as usize..][..axis.bytes] {
                    byte.owners.push(member as u8);
                    byte.home = byte.home.wrapping_sub(block).wrapping_add(axis.blocks[0]);
                }
            }
        }
        let firsts =
            action.orbits.iter().flat_map(|orbit| orbit.clone().map(|_| orbit.start as u8));
        let firsts: Vec<_> = firsts.collect();
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for (offset, byte) in bytes.iter().enumerate().filter(|(_, it)| it.owners.len() == 1) {
            alike.entry(byte.home).or_default().push((byte.owners[0], offset));
        }
        let mut columns = Vec::<Column>::new();
        for mut copies in alike.into_values() {
            copies.sort_unstable();
            let (first_member, offsets) = (copies[0].0.into(), copies.iter().map(|it| it.1));
            let follows = |last: &&mut Column| {
                last.first_member == first_member
                    && last.bytes < WORD_BYTES
                    && offsets.clone().eq(last.offsets.iter().map(|it| it + last.bytes))
            };
            match columns.last_mut().filter(follows) {
                Some(last) => last.bytes += 1,
                None => columns.push(Column { first_member, offsets: offsets.collect(), bytes: 1 }),
            }
        }
        action.rename(sample, &firsts);
        let usual = bytemuck::cast_slice::<_, u8>(&sample.words).iter().copied().enumerate();
        let pairs = usual.filter(|(offset, _)| bytes[*offset].owners.len() == 2).collect();
        Self { bytes, columns, pairs, firsts }
    }

    /// Permutes a state to its canonical form, by the permutation that is left in `sorter`.
    #[inline]
    pub(super) fn canonicalise(
        &self,
        action: &GroupAction,
        state: &mut Workspace,
        sorter: &mut Sorter,
    ) {
        action.rename(state, &self.firsts);
        self.sign(state, sorter);
        sorter.sort(action);
        if !sorter.links.is_empty() {
            sorter.break_ties(action);
        }
        sorter.permutation.resize(sorter.order.len(), 0);
        let mut has_moved = false;
        for (&member, place) in sorter.order.iter().zip(0..) {
            sorter.permutation[usize::from(member)] = place;
            has_moved |= member != place;
        }
        match has_moved {
            true => action.permute(state, &sorter.permutation),
            false => action.rename(state, &sorter.permutation),
        }
    }

    /// Works out the signatures and the links of a state in which all identities are those of the first
    /// members.
    #[inline]
    fn sign(&self, state: &Workspace, sorter: &mut Sorter) {
        let bytes: &[u8] = bytemuck::cast_slice(&state.words);
        sorter.signatures.clear();
        sorter.signatures.resize(self.firsts.len(), 0);
        sorter.links.clear();
        for column in &self.columns {
            let spare = u64::BITS as usize - u8::BITS as usize * column.bytes;
            for (signature, &offset) in
                sorter.signatures[column.first_member..].iter_mut().zip(&column.offsets)
            {
                let word =
                    u64::from_le(bytemuck::pod_read_unaligned(&bytes[offset..offset + WORD_BYTES]));
                *signature = mix(*signature, word << spare);
            }
        }
        for &(offset, _) in self.pairs.iter().filter(|(offset, usual)| bytes[*offset] != *usual) {
            let Ownership { owners, home } = &self.bytes[offset];
            sorter.link(owners[0], owners[1], mix((*home).into(), bytes[offset].into()));
        }
        for mention in &state.mentions {
            let (Ownership { owners, home }, member) =
                (&self.bytes[mention.offset], mention.owner.member);
            let label = mix(!u64::from(*home), mention.owner.role.into());
            if owners.is_empty() {
                sorter.link(member, member, label);
            }
            owners
                .iter()
                .zip(1..)
                .for_each(|(owner, nth)| sorter.link(*owner, member, label.wrapping_add(nth)));
        }
    }
}

impl Sorter {
    #[inline]
    fn link(&mut self, from: u8, to: u8, label: u64) {
        match (usize::from(from), usize::from(to)) {
            (from, to) if from == to => {
                self.signatures[to] = self.signatures[to].wrapping_add(mix(label, 0))
            }
            (from, to) => self.links.push((from, to, label)),
        }
    }

    /// It is stable, so members that agree stay in their places.
    #[inline]
    fn sort(&mut self, action: &GroupAction) {
        self.order.clear();
        self.order.extend((0..).take(self.signatures.len()));
        for orbit in &action.orbits {
            self.order[orbit.clone()].sort_by_key(|it| self.signatures[usize::from(*it)]);
        }
    }

    /// Notes which members agree with another, and returns how many agree with the one before.
    fn ties(&mut self, action: &GroupAction) -> usize {
        self.is_tied.clear();
        self.is_tied.resize(self.order.len(), false);
        let pairs = action.orbits.iter().flat_map(|it| self.order[it.clone()].windows(2));
        let pairs = pairs.map(|pair| [pair[0], pair[1]].map(usize::from));
        let ties = pairs.filter(|[a, b]| self.signatures[*a] == self.signatures[*b]);
        ties.inspect(|pair| pair.iter().for_each(|it| self.is_tied[*it] = true)).count()
    }

    fn break_ties(&mut self, action: &GroupAction) {
        let mut ties = self.ties(action);
        // Each round but the last breaks a tie, unless hashes collide.
        for _ in 0..2 * self.order.len() {
            if !self.links.iter().any(|&(from, to, _)| self.is_tied[from] || self.is_tied[to]) {
                return;
            }
            self.refined.clone_from(&self.signatures);
            for &(from, to, label) in &self.links {
                self.refined[from] =
                    self.refined[from].wrapping_add(mix(label, self.signatures[to]));
                self.refined[to] =
                    self.refined[to].wrapping_add(mix(!label, self.signatures[from]));
            }
            std::mem::swap(&mut self.signatures, &mut self.refined);
            self.sort(action);
            let before = std::mem::replace(&mut ties, self.ties(action));
            if ties < before {
                continue;
            }
            // Nothing tells these apart, as in a ring. So one of them is singled out.
            let open =
                self.links.iter().filter(|&&(from, to, _)| self.is_tied[from] && self.is_tied[to]);
            let Some(member) = open.map(|it| it.0).min_by_key(|it| (self.signatures[*it], *it))
            else {
                return;
            };
            self.signatures[member] = mix(self.signatures[member], 1);
        }
    }
}
