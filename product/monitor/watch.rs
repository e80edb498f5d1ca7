//! One pass over a log, with all its monitors side by side.

use super::follower::{Effect, Ending, Follower, Role, RunOf};
use super::keys::{KeyNumber, Keys};
use super::row::{KeptRow, Position, RecentRow, ShownRow};
use crate::base::{Limit, Result};
use crate::product::budget::Budget;
use crate::product::model::Observability;
use crate::product::model::log::{KEPT_ROWS, Rows};

/// How many rows pass between two checks of the limits.
const ROWS_A_CHECK: u64 = 1024;

/// Hears of a violation as it happens, with the index of its follower, and may end the pass.
type Listener<'a> = &'a dyn Fn(usize, &Ending, &dyn Rows) -> Result<(), Limit>;

/// How a pass goes.
pub(crate) struct Watch<'a> {
    pub probes: usize,
    pub has_keys: bool,
    /// Whether the last row of each run repeats for ever.
    pub repeats_last_row: bool,
    pub is_live: bool,
    pub budget: &'a Budget,
    pub on_violation: Listener<'a>,
}

/// The latest rows.
struct Recent {
    truths: Vec<Vec<bool>>,
    lines: [u64; KEPT_ROWS],
    keys: [Vec<u8>; KEPT_ROWS],
    /// How many rows have been followed, and how many read.
    count: u64,
    read: u64,
    has_ended: bool,
}

impl Recent {
    fn slot(index: u64) -> usize {
        (index % KEPT_ROWS as u64) as usize
    }

    #[inline]
    fn advance(&mut self, rows: &mut dyn Rows) -> Result<bool> {
        let slot = Self::slot(self.count);
        let Some(line) = rows.advance(&mut self.truths[slot])? else { return Ok(false) };
        (self.lines[slot], self.count) = (line, self.count + 1);
        Ok(true)
    }

    /// The same with keys. It reads up to `ahead` rows at once, so that their keys can be fetched
    /// from memory together.
    #[inline]
    fn advance_keyed(
        &mut self,
        rows: &mut dyn Rows,
        (open, followers): (&Keys, &[Follower]),
        ahead: usize,
    ) -> Result<bool> {
        if self.count == self.read {
            while !self.has_ended && self.read < self.count + ahead as u64 {
                let slot = Self::slot(self.read);
                match rows.advance(&mut self.truths[slot])? {
                    Some(line) => {
                        (self.lines[slot], self.read) = (line, self.read + 1);
                        rows.key().clone_into(&mut self.keys[slot]);
                    }
                    None => self.has_ended = true,
                }
            }
            let keys = (self.count..self.read).map(|index| self.key(index));
            open.prefetch(keys, |number| followers.iter().for_each(|it| it.prefetch(number)));
        }
        let has_row = self.count < self.read;
        self.count += u64::from(has_row);
        Ok(has_row)
    }

    #[inline]
    fn key(&self, index: u64) -> &[u8] {
        &self.keys[Self::slot(index)]
    }

    #[inline]
    fn row<'a>(&'a self, index: u64, rows: &'a dyn Rows) -> RecentRow<'a> {
        let slot = Self::slot(index);
        let position = Position { row: index + 1, line: self.lines[slot] };
        RecentRow { rows, position, truths: &self.truths[slot] }
    }

    fn shown(&self, most: usize, rows: &dyn Rows) -> Vec<ShownRow> {
        let indices = self.count.saturating_sub(most as u64)..self.count;
        indices.map(|index| self.row(index, rows).shown()).collect()
    }
}

impl Watch<'_> {
    /// Feeds each row to the followers, until the log ends or all are done. Returns how many rows were
    /// read, and the limit if one ended the pass.
    pub(crate) fn run(
        &self,
        rows: &mut dyn Rows,
        followers: &mut [Follower],
    ) -> Result<(u64, Option<Limit>)> {
        let truths = vec![vec![false; self.probes]; KEPT_ROWS];
        let (lines, keys, count, read, has_ended) = Default::default();
        let mut recent = Recent { truths, lines, keys, count, read, has_ended };
        let ahead = if self.is_live { 1 } else { KEPT_ROWS };
        let (mut keys, mut last_rows) = (Keys::default(), Vec::<KeptRow>::new());
        let (mut reservation, looks_back) = (self.budget.reservation(), rows.looks_back());
        followers
            .iter_mut()
            .filter(|_| self.has_keys)
            .for_each(|it| it.share(self.repeats_last_row));
        let (mut limit, mut has_forgotten, mut keyless) = (None, false, 0);
        while limit.is_none() {
            let advanced = match self.has_keys {
                true => recent.advance_keyed(rows, (&keys, followers), ahead),
                false => recent.advance(rows),
            };
            match advanced {
                Ok(true) => {}
                Ok(false) => break,
                // A limit ends the wait for a row with an error.
                Err(error) => {
                    limit = Some(self.budget.limits.check().err().ok_or(error)?);
                    break;
                }
            }
            let row = recent.row(recent.count - 1, rows);
            let key = self.has_keys.then(|| recent.key(recent.count - 1));
            let found = key.map(|key| (keys.find(key), key));
            let number = found.map_or(KeyNumber::ONLY, |it| it.0.number);
            let is_new = found.map_or(recent.count == 1, |it| !it.0.is_open);
            let mut stays = looks_back;
            for at in 0..followers.len() {
                let follower = &mut followers[at];
                if follower.is_done {
                    continue;
                } else if is_new {
                    follower.start(number, row);
                }
                let effect = follower.step(number, row);
                stays |= !matches!(effect, Effect::Rests);
                if let Effect::Decides(verdict, before) = effect {
                    let run = RunOf { number, key: found.map(|it| it.1) };
                    let latest = || recent.shown(if self.has_keys { 1 } else { KEPT_ROWS }, rows);
                    let ending = follower.decide(run, (verdict, before), row, &latest);
                    if !verdict {
                        let triggers =
                            followers.iter_mut().filter(|it| it.role == Role::Trigger { of: at });
                        triggers.for_each(|it| it.is_done = true);
                        limit = limit.or((self.on_violation)(at, &ending, rows).err());
                    }
                }
            }
            if let Some((found, key)) = found {
                keys.set_open(found, key, stays);
                has_forgotten |= !stays;
                keyless += u64::from(key.is_empty());
                if stays && self.repeats_last_row {
                    last_rows.resize_with(keys.most_open(), KeptRow::default);
                    last_rows[number.index()].set(row);
                }
            }
            let is_due = recent.count.is_multiple_of(ROWS_A_CHECK);
            if is_due {
                self.budget.count_states(ROWS_A_CHECK as usize);
                let bytes = followers.iter().map(Follower::bytes).sum::<usize>()
                    + keys.bytes()
                    + size_of_val(&last_rows[..]);
                let bytes = if self.has_keys { bytes } else { 0 };
                limit = limit.or(reservation.resize(bytes).and(self.budget.limits.check()).err());
            }
            if (is_due || self.is_live)
                && followers.iter().all(|it| it.is_done)
                && self.is_settled(rows)
            {
                break;
            }
        }
        rows.confirm()?;
        for Follower { tally, .. } in &mut *followers {
            (tally.has_forgotten, tally.keyless) = (has_forgotten, keyless);
        }
        let repeats = self.repeats_last_row && limit.is_none();
        if self.has_keys {
            for (number, key) in keys.open() {
                let (run, last) = (RunOf { number, key: Some(key) }, last_rows.get(number.index()));
                let latest =
                    |rows: &dyn Rows| Vec::from_iter(last.map(|it| it.shown(rows, self.probes)));
                self.finish(run, last.filter(|_| repeats), rows, followers, &latest)?;
            }
        } else if let Some(index) = recent.count.checked_sub(1) {
            let (run, mut last) =
                (RunOf { number: KeyNumber::ONLY, key: None }, KeptRow::default());
            last.set(recent.row(index, rows));
            let latest = |rows: &dyn Rows| recent.shown(KEPT_ROWS, rows);
            self.finish(run, repeats.then_some(&last), rows, followers, &latest)?;
        }
        Ok((recent.count, limit))
    }

    /// Ends a run in each follower that has no verdict on it.
    fn finish(
        &self,
        run: RunOf,
        repeated: Option<&KeptRow>,
        rows: &mut dyn Rows,
        followers: &mut [Follower],
        latest: &dyn Fn(&dyn Rows) -> Vec<ShownRow>,
    ) -> Result<()> {
        let repeats = match repeated {
            Some(_) if rows.looks_back() => rows.repeats(run.key.unwrap_or_default())?,
            _ => Vec::from_iter(repeated.map(|it| it.truths(self.probes))),
        };
        let (last, rows) = (repeated.map(|it| (it.position, &repeats[..])), &*rows);
        for follower in followers.iter_mut().filter(|it| !it.is_done) {
            follower.finish(run, last, (rows, self.probes), &|| latest(rows));
        }
        Ok(())
    }

    /// Whether the rows so far have had every name and value that the probes use. Until then, reading
    /// on can still tell a misspelt name from a rare one.
    fn is_settled(&self, rows: &dyn Rows) -> bool {
        let is_unseen = |probe| matches!(rows.observability(probe), Observability::Unobservable(_));
        rows.confirm().is_ok() && !(0..self.probes).any(is_unseen)
    }
}
