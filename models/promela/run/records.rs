//! Reading the records that the generated code has written.

use crate::models::promela::code::memory::{CELL_BYTES, header};
use crate::product::model::successors::{Outcome, ProcessId, StepEntry, Successors};

/// A successor, or an intermediate state of a step if it `continues`.
#[derive(Clone, Copy)]
pub(super) struct Record<'m> {
    pub state: &'m [u64],
    pub mover: ProcessId,
    pub partner: ProcessId,
    pub outcome: Outcome,
    pub continues: bool,
}

#[inline(always)]
pub(super) fn each(mut records: &[u64]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let (head, later) = records.split_first()?;
        let head = head.to_ne_bytes();
        let words: u32 =
            bytemuck::pod_read_unaligned(&head[header::WORDS as usize..][..CELL_BYTES]);
        let state;
        (state, records) = later.split_at(words as usize);
        let field = |at: u32| head[at as usize];
        let outcome = match field(header::OUTCOME) {
            byte if byte == Outcome::Done as u8 => Outcome::Done,
            byte if byte == Outcome::AssertionFailed as u8 => Outcome::AssertionFailed,
            _ => Outcome::Fault,
        };
        let [mover, partner] = [header::MOVER, header::PARTNER].map(|at| ProcessId(field(at)));
        Some(Record { state, mover, partner, outcome, continues: field(header::CONTINUES) != 0 })
    })
}

/// Lists the records that are the words of `out` as its steps, if each has `words` words, and is a
/// whole step of one process in which nothing goes wrong.
pub(super) fn list_if_plain(out: &mut Successors, words: usize) -> bool {
    let records = &out.words;
    let (mut plain, mut mover) = ([0; header::SIZE as usize], [0; header::SIZE as usize]);
    plain[header::WORDS as usize..][..CELL_BYTES].copy_from_slice(&(words as u32).to_ne_bytes());
    plain[header::PARTNER as usize] = ProcessId::NOBODY.0;
    mover[header::MOVER as usize] = u8::MAX;
    let ([plain, mover], size) = ([plain, mover].map(u64::from_ne_bytes), words + 1);
    // A record of another size puts the later ones out of step, but its own header is still read.
    let mut differences = (records.len() % size) as u64;
    out.steps.extend((0..records.len() / size).map(|at| {
        let (head, start) = (records[at * size], (at * size + 1) as u32);
        differences |= head & !mover ^ plain;
        let mover = ProcessId(head.to_ne_bytes()[header::MOVER as usize]);
        StepEntry { start, end: start + words as u32, mover, outcome: Outcome::Done }
    }));
    if differences != 0 {
        out.steps.clear();
    }
    differences == 0
}
