//! Acceptance marks on the edges of a product, and the condition that a cycle must meet.

use fixedbitset::FixedBitSet;

use crate::automata::emptiness::{MarkedEdge, StreettPair};

/// The marks that fit in one word.
const INLINE: usize = u64::BITS as usize;

/// A set of any size that allocates only past its first 64 members.
#[derive(Clone, Debug, Default)]
pub(in crate::product) struct Marks {
    low: u64,
    high: Option<Box<FixedBitSet>>,
}

impl Marks {
    #[inline]
    pub(in crate::product) fn contains(&self, mark: usize) -> bool {
        match mark.checked_sub(INLINE) {
            None => self.low >> mark & 1 == 1,
            Some(mark) => self.high.as_ref().is_some_and(|high| high.contains(mark)),
        }
    }

    #[inline]
    pub(in crate::product) fn insert(&mut self, mark: usize) {
        match mark.checked_sub(INLINE) {
            None => self.low |= 1 << mark,
            Some(mark) => self.high.get_or_insert_default().grow_and_insert(mark),
        }
    }

    #[inline]
    pub(in crate::product) fn remove(&mut self, mark: usize) {
        match (mark.checked_sub(INLINE), &mut self.high) {
            (None, _) => self.low &= !(1 << mark),
            (Some(mark), Some(high)) if mark < high.len() => high.remove(mark),
            _ => {}
        }
    }

    #[inline]
    pub(in crate::product) fn unite(&mut self, other: &Self) {
        self.low |= other.low;
        if let Some(more) = &other.high {
            self.high.get_or_insert_default().union_with(more);
        }
    }

    #[inline]
    pub(in crate::product) fn meets(&self, other: &Self) -> bool {
        let highs = self.high.as_ref().zip(other.high.as_ref());
        self.low & other.low != 0 || highs.is_some_and(|(a, b)| !a.is_disjoint(b))
    }

    pub(in crate::product) fn includes(&self, other: &Self) -> bool {
        let mut high = other.high.iter().flat_map(|high| high.ones());
        other.low & !self.low == 0 && high.all(|mark| self.contains(INLINE + mark))
    }

    /// The first mark, from `from` on, that is not in the set.
    #[inline]
    fn first_absent(&self, from: usize) -> usize {
        let mut mark = from + self.low.unbounded_shr(from as u32).trailing_ones() as usize;
        while mark >= INLINE && self.contains(mark) {
            mark += 1;
        }
        mark
    }
}

impl FromIterator<usize> for Marks {
    fn from_iter<I: IntoIterator<Item = usize>>(members: I) -> Self {
        let mut marks = Self::default();
        members.into_iter().for_each(|mark| marks.insert(mark));
        marks
    }
}

/// A target, and the edge's marks.
impl MarkedEdge for (usize, Marks) {
    fn target(&self) -> usize {
        self.0
    }

    fn is_in(&self, set: usize) -> bool {
        self.1.contains(set)
    }
}

/// A cycle is accepting if it has the mark of every *goal* (generalised Büchi), and if for every
/// *pair* whose request it has, it has the response too (Streett). The goals are the first marks.
/// Each pair's request and response follow.
#[derive(Clone, Copy, Debug)]
pub(in crate::product) struct Acceptance {
    pub goals: usize,
    pub pairs: usize,
}

impl Acceptance {
    #[inline]
    pub(in crate::product) fn request(self, pair: usize) -> usize {
        self.goals + 2 * pair
    }

    #[inline]
    pub(in crate::product) fn response(self, pair: usize) -> usize {
        self.request(pair) + 1
    }

    #[inline]
    pub(in crate::product) fn has_goals(self, marks: &Marks) -> bool {
        marks.first_absent(0) >= self.goals
    }

    #[inline]
    pub(in crate::product) fn is_met(self, marks: &Marks) -> bool {
        self.has_goals(marks) && self.open_pairs(marks).next().is_none()
    }

    /// The requests in `marks` whose response is not. A cycle with only these marks must avoid
    /// them.
    pub(in crate::product) fn unanswered(self, marks: &Marks) -> Marks {
        self.open_pairs(marks).map(|pair| self.request(pair)).collect()
    }

    /// A goal or a response that a cycle with `marks` still needs.
    pub(in crate::product) fn first_lacking(self, marks: &Marks) -> Option<usize> {
        let goal = Some(marks.first_absent(0)).filter(|it| *it < self.goals);
        goal.or_else(|| self.open_pairs(marks).next().map(|pair| self.response(pair)))
    }

    pub(in crate::product) fn streett_pairs(self) -> Vec<StreettPair> {
        let pair =
            |pair| StreettPair { request: self.request(pair), response: self.response(pair) };
        (0..self.pairs).map(pair).collect()
    }

    /// How many values a degeneralising counter has, which waits for each goal in turn.
    pub(in crate::product) fn levels(self) -> u32 {
        self.goals.max(1) as u32
    }

    /// That counter after an edge with `marks`, and whether it has now seen every goal.
    #[inline]
    pub(in crate::product) fn advance(self, level: u32, marks: &Marks) -> (u32, bool) {
        match marks.first_absent(level as usize) {
            next if next < self.goals => (next as u32, false),
            _ => (0, true),
        }
    }

    fn open_pairs(self, marks: &Marks) -> impl Iterator<Item = usize> {
        (0..self.pairs).filter(move |&pair| {
            marks.contains(self.request(pair)) && !marks.contains(self.response(pair))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_beyond_the_first_word_count() {
        let acceptance = Acceptance { goals: 100, pairs: 1 };
        let mut marks: Marks = (0..=100).filter(|&mark| mark != 70).collect();
        assert_eq!(acceptance.advance(3, &marks), (70, false));
        assert_eq!(acceptance.advance(71, &marks), (0, true));
        marks.unite(&Marks::from_iter([70]));
        assert!(acceptance.has_goals(&marks) && !acceptance.is_met(&marks));
        assert!(acceptance.unanswered(&marks).meets(&Marks::from_iter([100])));
        marks.remove(100);
        assert!(acceptance.is_met(&marks) && !acceptance.unanswered(&marks).contains(100));
    }
}
