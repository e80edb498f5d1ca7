//! The sizes at which the searches change their ways.

use super::model::successors::Successors;

/// Thresholds, amounts of work and ceilings. Users always get the defaults. Tests lower them, so
/// that a small model takes the paths that otherwise only a large one does. No value can turn one
/// definite answer into another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// The states that the first round expands. Below about this many, looking for an early answer
    /// saves no time that anyone would notice.
    pub first_round: usize,
    /// The search for cycles near the start gets one part in this many of the states, for one query.
    pub near_share: usize,
    /// Up to this round, depth-first searches visit as many states as the graph expands.
    pub even_round: usize,
    /// The last round of an attempt that can only be of use early.
    pub brief_round: usize,
    /// Up to this round the graphs of all levels take turns. After it, one is finished at a time.
    pub long_round: usize,
    /// A graph with fewer states is searched for cycles on one thread.
    pub parallel_search_states: usize,
    /// With fewer states waiting to be expanded, starting threads costs more than it saves.
    pub parallel_frontier_states: usize,
    /// A table with fewer states is rebuilt on one thread.
    pub parallel_rebuild_states: usize,
    /// The states that a thread expands at a time: enough lookups to overlap their cache misses,
    /// and few enough to stay in the cache.
    pub batch_states: usize,
    /// How many numbers for new states a thread takes at a time.
    pub block_states: usize,
    /// Collapse compression is tried once, on about this many states: enough to judge by, and
    /// quick to rewrite.
    pub collapse_sample_states: usize,
    /// After a dive has found a flaw, the work that breadth-first search may do to find it nearer the
    /// start. Work is counted, in units of about a nanosecond.
    pub nearer_flaw_work: usize,
    /// The work for each other way of shortening a path: dives of bounded depth, leaving steps out,
    /// and shortcuts.
    pub shortening_work: usize,
    /// The nodes near the start, and as many near the evidence, in which a short lasso is sought.
    pub lasso_nodes: usize,
    /// With up to this many atoms a monitor keeps its moves in an array, and with more in a map.
    pub monitor_array_atoms: usize,
    /// A monitor forgets the moves that it has computed once they take this much.
    pub monitor_bytes: usize,
    /// The most words, and the most steps, among the successors of one batch.
    pub successor_words: usize,
    /// The table of states has at most 2 to this power slots. A slot holds a 32-bit number.
    pub slot_bits: u32,
}

impl Default for Tuning {
    fn default() -> Self {
        let batch_states = 192;
        Self {
            first_round: 1024,
            near_share: 8,
            even_round: 1 << 14,
            brief_round: 1 << 16,
            long_round: 1 << 20,
            parallel_search_states: 20_000,
            parallel_frontier_states: 8 * batch_states,
            parallel_rebuild_states: 100_000,
            batch_states,
            block_states: 1024,
            collapse_sample_states: 100_000,
            nearer_flaw_work: 250_000_000,
            shortening_work: 20_000_000,
            lasso_nodes: 10_000,
            monitor_array_atoms: 8,
            monitor_bytes: 4 << 20,
            successor_words: Successors::MOST_WORDS,
            slot_bits: u32::BITS,
        }
    }
}

#[cfg(test)]
impl Tuning {
    /// Makes a model of ten states need several rounds, threads and batches.
    pub(crate) fn small() -> Self {
        Self {
            first_round: 2,
            near_share: 2,
            even_round: 2,
            brief_round: 4,
            long_round: 8,
            parallel_search_states: 4,
            parallel_frontier_states: 4,
            parallel_rebuild_states: 100,
            batch_states: 2,
            block_states: 3,
            collapse_sample_states: 600,
            nearer_flaw_work: 200,
            shortening_work: 4000,
            lasso_nodes: 6,
            monitor_array_atoms: 2,
            monitor_bytes: 600,
            ..Self::default()
        }
    }
}
