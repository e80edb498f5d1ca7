//! Collapse compression (Holzmann, 1997): a wide state is cut into pieces, each distinct piece is
//! kept once, and the state becomes the list of their numbers.

use std::sync::{Mutex, PoisonError};

use super::table::{Table, hash};
use crate::base::Limit;

/// The words in a piece: about the size of one process or channel, whose words change together.
pub(super) const PIECE: usize = 4;

type Piece = [u64; PIECE];

/// The distinct pieces at one position. Few are new, so they are inserted one at a time, and their
/// numbers have no gaps.
struct LockedTable {
    table: Table,
    lock: Mutex<()>,
}

/// The distinct pieces seen so far.
#[derive(Default)]
pub(super) struct Pieces {
    /// One for each position. Piece 0 is all zeros, which is what a shorter state has there.
    tables: Vec<LockedTable>,
}

/// The state that one thread collapsed last. The next differs from it in few pieces.
#[derive(Default)]
pub(super) struct Collapsed {
    pieces: Vec<Piece>,
    pub numbers: Vec<u64>,
}

impl LockedTable {
    /// The number of `piece`, which is inserted if it is new. `None` if the table is full.
    #[inline]
    fn intern(&self, piece: &Piece) -> Option<u32> {
        let hash = hash(*piece, 0);
        self.table.find(piece, hash).or_else(|| {
            let _held = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
            self.table.insert_alone(piece, hash)
        })
    }
}

impl Pieces {
    pub(super) fn width(&self) -> usize {
        self.tables.len() * PIECE
    }

    pub(super) fn bytes(&self) -> usize {
        self.tables.iter().map(|it| it.table.bytes_with(PIECE)).sum()
    }

    /// Collapses `state` into `out`. False if a table is full or missing, which `admit` mends.
    pub(super) fn collapse(&self, state: &[u64], out: &mut Collapsed) -> bool {
        out.pieces.resize(self.tables.len(), [0; PIECE]);
        out.numbers.resize(self.tables.len(), 0);
        let mut chunks = state.chunks(PIECE);
        for (table, (last, number)) in
            self.tables.iter().zip(out.pieces.iter_mut().zip(&mut out.numbers))
        {
            let chunk = chunks.next().unwrap_or_default();
            let piece = std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(0));
            if piece != *last {
                let Some(found) = table.intern(&piece) else { return false };
                (*last, *number) = (piece, found.into());
            }
        }
        chunks.next().is_none()
    }

    /// Collapses `state` into `out`, adding and growing tables as needed.
    pub(super) fn admit(&mut self, state: &[u64], out: &mut Collapsed) -> Result<(), Limit> {
        while !self.collapse(state, out) {
            while self.width() < state.len() {
                let table = LockedTable { table: Table::new(PIECE)?, lock: Mutex::new(()) };
                table.intern(&[0; PIECE]);
                self.tables.push(table);
            }
            for table in
                self.tables.iter_mut().map(|it| &mut it.table).filter(|table| table.is_full())
            {
                let slots = table.fresh_slots(PIECE, u32::BITS)?;
                table.reindex(slots, 1);
            }
        }
        Ok(())
    }

    /// Writes the state whose pieces have these numbers.
    pub(super) fn expand(&self, numbers: &[u64], state: &mut [u64]) {
        for ((LockedTable { table, .. }, number), chunk) in
            self.tables.iter().zip(numbers).zip(state.chunks_mut(PIECE))
        {
            chunk
                .iter_mut()
                .zip(table.keys(*number as u32..*number as u32 + 1))
                .for_each(|(to, word)| *to = word);
        }
    }
}
