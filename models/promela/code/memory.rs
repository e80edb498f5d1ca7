//! The layout of the machine's memory, shared by the generated code and by the *driver*, the Rust
//! code in `run/` that calls it. In order, the memory holds:
//!
//! 1. the *cells* below, which are variables of 32 bits at fixed addresses;
//! 2. tables, of which `layout.rs` places those whose size depends on the model;
//! 3. the *source* state, whose successors are wanted;
//! 4. a temporary state, in which the sender of a rendezvous has already moved;
//! 5. when a batch of states is expanded, those states;
//! 6. the *records*, each a [`header`] and a successor state.
//!
//! A zero word follows the source, the temporary state and the records, and ends the list of processes in its state.

use super::Address;
use crate::models::promela::limits;

/// States are measured and copied in words of this size.
pub(crate) const WORD_BYTES: usize = size_of::<u64>();
/// The size of a cell, of a column in a table, and of a register.
pub(crate) const CELL_BYTES: usize = size_of::<i32>();

/// Where the next record goes.
pub(crate) const OUT: Address = Address::fixed(0);
/// The last address at which a record may start. If more are needed, the driver enlarges the memory
/// and starts again.
pub(crate) const LIMIT: Address = Address::fixed(4);
/// The size of the source state, in words.
pub(crate) const WORDS: Address = Address::fixed(8);
/// The value of `timeout`.
pub(crate) const TIMEOUT: Address = Address::fixed(12);
/// How many evaluations of `enabled` are in progress.
pub(crate) const DEPTH: Address = Address::fixed(16);

/// The rendezvous that is being offered: the sender's pid, the number of its statement, the
/// channel, and the number of fields.
pub(crate) const SENDER: Address = Address::fixed(20);
pub(crate) const SENDING: Address = Address::fixed(24);
pub(crate) const CHANNEL: Address = Address::fixed(28);
pub(crate) const FIELDS: Address = Address::fixed(32);

/// The channels on which some process may receive a rendezvous, each as the bit `id % 32`.
pub(crate) const LISTENING: Address = Address::fixed(36);
/// Likewise, the channels whose sending end and whose receiving end are in a footprint.
pub(crate) const SENDS: Address = Address::fixed(40);
pub(crate) const RECEIVES: Address = Address::fixed(44);

/// If the sender is a `D_proctype` with an earlier executable option, one more than the site of
/// that problem, and otherwise 0.
pub(crate) const AMBIGUITY: Address = Address::fixed(48);

/// A row for each *listener*: a process of the source state that may receive a rendezvous. A row
/// with no channels ends the table.
pub(crate) mod listener {
    /// The address of the first row, just after the cells.
    pub(crate) const TABLE: u32 = 56;
    pub(crate) const CHANNELS: u32 = 0;
    pub(crate) const PID: u32 = 4;
    /// The offset of its frame in the state.
    pub(crate) const FRAME: u32 = 8;
    pub(crate) const ROUTINE: u32 = 12;
    pub(crate) const SIZE: u32 = 16;
}

/// Where the other tables start: after a row for each possible process, and the row that ends them.
pub(crate) const TABLES: u32 = listener::TABLE + (limits::PROCESSES + 1) * listener::SIZE;

/// A row for each value of a program counter.
pub(crate) mod location {
    pub(crate) const FRAME_SIZE: u32 = 0;
    pub(crate) const LABEL_KINDS: u32 = 4;
    /// How many queues the proctype has, and the row of its first queue.
    pub(crate) const QUEUES: u32 = 8;
    pub(crate) const FIRST_QUEUE: u32 = 12;
    /// The routine that evaluates `enabled` there.
    pub(crate) const ENABLED: u32 = 16;
    /// The routine that makes the records of the steps from there.
    pub(crate) const MOVES: u32 = 20;
    /// The channels on which a process there may receive a rendezvous, and the routine for that.
    pub(crate) const LISTENS: u32 = 24;
    pub(crate) const RECEIVES: u32 = 28;
    pub(crate) const SIZE: u32 = 32;
}

/// A row for each declared queue, the global ones first.
pub(crate) mod queue {
    pub(crate) const OFFSET: u32 = 0;
    pub(crate) const CAPACITY: u32 = 4;
    pub(crate) const FORMAT: u32 = 8;
    pub(crate) const SIZE: u32 = 12;
}

/// The word before the state of a record.
pub(crate) mod header {
    pub(crate) const WORDS: u32 = 0;
    pub(crate) const MOVER: u32 = 4;
    pub(crate) const PARTNER: u32 = 5;
    pub(crate) const OUTCOME: u32 = 6;
    /// Set if the step is not finished: the partner, or else the mover, is still inside an `atomic`
    /// or a `d_step`.
    pub(crate) const CONTINUES: u32 = 7;
    pub(crate) const SIZE: u32 = 8;
}
