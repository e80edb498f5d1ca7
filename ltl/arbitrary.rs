//! Random formulas and traces over the atoms `a`, `b` and `c`, for property tests.

use quickcheck::{Arbitrary, Gen, QuickCheck};

use super::syntax::{Formula, Node};
use super::trace::Trace;
use super::{Binary, Bounded, Junction, Unary};

pub(crate) const ATOMS: [&str; 3] = ["a", "b", "c"];

/// Checks `property` on seeded inputs. A formula has at most `size` operators.
pub(crate) fn for_all<T: Arbitrary + std::fmt::Debug>(
    tests: u64,
    size: usize,
    property: fn(T) -> bool,
) {
    let generator = Gen::from_size_and_seed(size, 1);
    QuickCheck::new().rng(generator).tests(tests).max_tests(tests).quickcheck(property);
}

/// A formula without past or bounded operators.
#[derive(Clone, Debug)]
pub(crate) struct Future(pub Formula);

fn below(g: &mut Gen, bound: usize) -> usize {
    *g.choose(&(0..bound).collect::<Vec<_>>()).unwrap()
}

fn formula(g: &mut Gen, operators: usize, is_extended: bool) -> Formula {
    use Binary::{Equivalent, Implies, Release, Since, StrongRelease, Until, WeakUntil, Xor};
    use Unary::{Always, Eventually, Historically, Next, Not, Once, WeakYesterday, Yesterday};
    let Some(rest) = operators.checked_sub(1) else {
        return match below(g, 20) {
            0 => Formula::constant(bool::arbitrary(g)),
            _ => Formula::atom(g.choose(&ATOMS).unwrap()),
        };
    };
    let part = |g: &mut Gen, operators| formula(g, operators, is_extended);
    let left = below(g, rest + 1);
    let (from, width) = (below(g, 3) as u32, below(g, 4) as u32);
    let to = from + width;
    Formula::new(match below(g, if is_extended { 17 } else { 11 }) {
        0..4 => Node::Unary(*g.choose(&[Not, Next, Eventually, Always]).unwrap(), part(g, rest)),
        4..7 => {
            let operator = *g.choose(&[Junction::And, Junction::Or]).unwrap();
            Node::Junction(operator, vec![part(g, left), part(g, rest - left)])
        }
        7..11 => {
            let all = [Implies, Equivalent, Xor, Until, Until, WeakUntil, Release, StrongRelease];
            Node::Binary(*g.choose(&all).unwrap(), part(g, left), part(g, rest - left))
        }
        11..13 => {
            let all = [Yesterday, WeakYesterday, Once, Historically];
            Node::Unary(*g.choose(&all).unwrap(), part(g, rest))
        }
        13 => Node::Binary(Since, part(g, left), part(g, rest - left)),
        14 => {
            let all = [Binary::BoundedUntil(from, to), Binary::BoundedSince(from, to)];
            Node::Binary(*g.choose(&all).unwrap(), part(g, left), part(g, rest - left))
        }
        15 => {
            let all = [
                Bounded::Yesterday(width),
                Bounded::Once(from, to),
                Bounded::Historically(from, to),
            ];
            Node::Bounded(*g.choose(&all).unwrap(), part(g, rest))
        }
        _ => {
            let all =
                [Bounded::Next(width), Bounded::Eventually(from, to), Bounded::Always(from, to)];
            Node::Bounded(*g.choose(&all).unwrap(), part(g, rest))
        }
    })
}

impl Arbitrary for Formula {
    fn arbitrary(g: &mut Gen) -> Self {
        let operators = below(g, g.size() + 1);
        formula(g, operators, true)
    }

    /// Each operand alone, then the formula with one operand shrunk.
    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let mut smaller: Vec<_> = self.operands().cloned().collect();
        for (at, operand) in self.operands().enumerate() {
            smaller.extend(operand.shrink().map(|shrunk| self.replaced(&[at], &shrunk)));
        }
        Box::new(smaller.into_iter())
    }
}

impl Arbitrary for Future {
    fn arbitrary(g: &mut Gen) -> Self {
        let operators = below(g, g.size() + 1);
        Self(formula(g, operators, false))
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        Box::new(self.0.shrink().map(Self))
    }
}

fn trace(mut steps: Vec<Vec<(String, bool)>>, prefix: usize) -> Trace {
    let cycle = steps.split_off(prefix);
    Trace::from_steps(steps, cycle)
}

fn step(mut holds: impl FnMut(&str) -> bool) -> Vec<(String, bool)> {
    ATOMS.iter().filter(|atom| holds(atom)).map(|atom| ((*atom).to_owned(), true)).collect()
}

impl Arbitrary for Trace {
    fn arbitrary(g: &mut Gen) -> Self {
        let (prefix, cycle) = (below(g, 5), 1 + below(g, 4));
        trace((0..prefix + cycle).map(|_| step(|_| bool::arbitrary(g))).collect(), prefix)
    }

    /// The trace without one of its steps.
    fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
        let prefix = self.prefix_len();
        let without = |gone: usize| {
            let kept = (0..self.len()).filter(|at| *at != gone);
            let steps = kept.map(|at| step(|atom| self.value(atom, at))).collect();
            trace(steps, prefix - usize::from(gone < prefix))
        };
        let removable = if self.len() > prefix + 1 { self.len() } else { prefix };
        Box::new((0..removable).map(without).collect::<Vec<_>>().into_iter())
    }
}
