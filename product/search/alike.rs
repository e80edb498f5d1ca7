//! Fairness under symmetry (Emerson and Sistla, 1997; on the fly as by Gyuris and Sistla, 1999).
//!
//! A cycle of stored states may come back with its processes renamed. Going round it puts one process
//! in the place of another, so whatever the component does for one of them, it can do for both. Such
//! processes are *alike* in the component.

use crate::product::model::successors::ProcessId;
use crate::product::query::marks::Marks;
use crate::product::query::scheduling::Family;

/// For each process, the lowest that is alike. It is empty until there are two such.
#[derive(Default)]
pub(super) struct Alike(Box<[u8]>);

impl Alike {
    /// Takes in two namings of one state. True if that is news.
    #[inline]
    pub(super) fn add_namings(&mut self, one: &[ProcessId], other: &[ProcessId]) -> bool {
        let pairs = one.iter().zip(other).filter(|(a, b)| a != b);
        pairs.fold(false, |is_news, (a, b)| self.join(a.0, b.0, one.len()) || is_news)
    }

    #[inline]
    pub(super) fn unite(&mut self, other: &Self) {
        other.0.iter().zip(0..).for_each(|(b, a)| _ = self.join(a, *b, other.0.len()));
    }

    fn join(&mut self, a: u8, b: u8, processes: usize) -> bool {
        if self.0.is_empty() {
            self.0 = (0..).take(processes).collect();
        }
        let (a, b) = (self.0[usize::from(a)], self.0[usize::from(b)]);
        if a != b {
            self.0.iter_mut().filter(|it| **it == a.max(b)).for_each(|it| *it = a.min(b));
        }
        a != b
    }

    /// Gives each process the marks of all that are alike.
    pub(super) fn share(&self, families: &[Family], marks: &mut Marks) {
        let pairs = || self.0.iter().map(|lowest| usize::from(*lowest)).enumerate();
        for family in families {
            for (from, to) in pairs().chain(pairs().map(|(own, lowest)| (lowest, own))) {
                if marks.contains(family.mark(from)) {
                    marks.insert(family.mark(to));
                }
            }
        }
    }
}
