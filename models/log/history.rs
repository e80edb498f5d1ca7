//! The latest rows of each key, for `prev`.

use hashbrown::HashMap;

pub(super) struct History<Row> {
    /// How many rows of a key are kept.
    depth: usize,
    latest: HashMap<Vec<u8>, Vec<Row>>,
}

impl<Row: Default> History<Row> {
    pub(super) fn new(depth: usize) -> Self {
        Self { depth, latest: HashMap::new() }
    }

    /// The oldest first.
    #[inline]
    pub(super) fn of(&self, key: &[u8]) -> &[Row] {
        if self.depth == 0 { &[] } else { self.latest.get(key).map_or(&[], Vec::as_slice) }
    }

    /// Adds the row that `overwrite` makes of one that is no longer needed.
    #[inline]
    pub(super) fn push(&mut self, key: &[u8], overwrite: impl FnOnce(&mut Row)) {
        if self.depth > 0 {
            let rows = self.latest.entry_ref(key).or_default();
            let spare = if rows.len() == self.depth { rows.remove(0) } else { Row::default() };
            overwrite(rows.push_mut(spare));
        }
    }
}
