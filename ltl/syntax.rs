//! A formula as it was written: a tree in which every node keeps its place in the source.
//!
//! An *occurrence* is one node of the tree with all below it, so `a U a` has two occurrences of
//! `a`. A *path* leads to an occurrence: it lists which operand to take at each level, from 0.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hashbrown::HashSet;

use super::atom::Atom;
use super::grammar::{MAX_DEPTH, with_stack_for};
use super::operator::{Binary, Bounded, Junction, Unary};
use crate::base::{Excerpt, Place, Span};

/// A formula of linear temporal logic, with past and bounded operators.
///
/// It is immutable, and clones share their tree. Equality and hashing are structural: they ignore
/// spacing, spelling and where a formula was written, but `a & b` differs from `b & a`.
///
/// ```
/// use lariat::ltl::Formula;
///
/// let formula: Formula = "G(req -> F ack)".parse()?;
/// assert_eq!(formula, "[] (req implies <> ack)".parse()?);
/// assert_eq!((formula.atoms(), formula.size(), formula.depth()), (vec!["req", "ack"], 5, 4));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone)]
pub struct Formula(Arc<Occurrence>);

struct Occurrence {
    node: Node,
    /// The text that it was read from, and its bytes there.
    origin: Option<(Arc<Excerpt>, Span)>,
    depth: usize,
    size: usize,
}

/// An operator with its operands, a constant or an atom.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Constant(bool),
    /// Its text is the canonical spelling of a name or predicate, or what stands inside quotes.
    Atom(Atom),
    Unary(Unary, Formula),
    Bounded(Bounded, Formula),
    Binary(Binary, Formula, Formula),
    /// A chain of two or more operands. A parenthesised chain inside it stays a node of its own.
    Junction(Junction, Vec<Formula>),
}

impl Node {
    /// The operands, left to right.
    pub(crate) fn operands(&self) -> impl DoubleEndedIterator<Item = &Formula> {
        let (most, last): (&[Formula], _) = match self {
            Self::Constant(_) | Self::Atom(_) => (&[], None),
            Self::Unary(_, operand) | Self::Bounded(_, operand) => (&[], Some(operand)),
            Self::Binary(_, left, right) => (std::slice::from_ref(left), Some(right)),
            Self::Junction(_, operands) => (operands, None),
        };
        most.iter().chain(last)
    }

    /// Whether the node's own operator speaks of other steps, past or future.
    pub(crate) fn is_temporal(&self) -> bool {
        !matches!(
            self,
            Self::Constant(_)
                | Self::Atom(_)
                | Self::Junction(..)
                | Self::Unary(Unary::Not, _)
                | Self::Binary(Binary::Implies | Binary::Equivalent | Binary::Xor, ..)
        )
    }

    /// Whether the node's own operator speaks of earlier steps.
    pub(crate) fn is_past(&self) -> bool {
        use Unary::{Historically, Once, WeakYesterday, Yesterday};
        matches!(
            self,
            Self::Unary(Yesterday | WeakYesterday | Once | Historically, _)
                | Self::Binary(Binary::Since | Binary::BoundedSince(..), ..)
        ) || matches!(self, Self::Bounded(operator, _) if operator.is_past())
    }

    /// Whether the node's own operator speaks of later steps.
    pub(crate) fn is_future(&self) -> bool {
        self.is_temporal() && !self.is_past()
    }

    /// How far away the nearest and furthest steps of a bounded operator's window are.
    pub(crate) fn window(&self) -> Option<(u32, u32)> {
        match *self {
            Self::Bounded(operator, _) => Some(operator.window()),
            Self::Binary(Binary::BoundedUntil(from, to) | Binary::BoundedSince(from, to), ..) => {
                Some((from, to))
            }
            _ => None,
        }
    }

    /// The same node with another window, if it has one.
    pub(crate) fn with_window(&self, from: u32, to: u32) -> Self {
        let mut node = self.clone();
        match &mut node {
            Self::Bounded(operator, _) => *operator = operator.with_window(from, to),
            Self::Binary(Binary::BoundedUntil(a, b) | Binary::BoundedSince(a, b), ..) => {
                (*a, *b) = (from, to);
            }
            _ => {}
        }
        node
    }
}

// Building. These check no limits: users build through `Formula::build`, which does.
impl Formula {
    fn with_origin(node: Node, origin: Option<(Arc<Excerpt>, Span)>) -> Self {
        let depth = 1 + node.operands().map(Self::depth).max().unwrap_or(0);
        let size = node.operands().map(Self::size).fold(1, usize::saturating_add);
        Self(Arc::new(Occurrence { node, origin, depth, size }))
    }

    /// A formula without a place.
    pub(crate) fn new(node: Node) -> Self {
        Self::with_origin(node, None)
    }

    /// A formula that was read from `span` of `excerpt`.
    pub(super) fn written(node: Node, excerpt: &Arc<Excerpt>, span: Span) -> Self {
        Self::with_origin(node, Some((Arc::clone(excerpt), span)))
    }

    /// The same formula, with its root at `place`.
    pub(crate) fn at(&self, place: Place) -> Self {
        let span = 0..place.text().len();
        Self::written(self.node().clone(), &Arc::new(Excerpt::of(place)), span)
    }

    pub(crate) fn constant(value: bool) -> Self {
        Self::new(Node::Constant(value))
    }

    pub(crate) fn atom(text: &str) -> Self {
        Self::new(Node::Atom(Atom::new(text)))
    }

    pub(crate) fn unary(operator: Unary, operand: Self) -> Self {
        Self::new(Node::Unary(operator, operand))
    }

    pub(crate) fn binary(operator: Binary, left: Self, right: Self) -> Self {
        Self::new(Node::Binary(operator, left, right))
    }

    /// A chain of any length: of one operand it is that operand, of none the neutral constant.
    pub(crate) fn junction(operator: Junction, operands: impl IntoIterator<Item = Self>) -> Self {
        let mut operands: Vec<_> = operands.into_iter().collect();
        match operands.len() {
            0 => Self::constant(operator == Junction::And),
            1 => operands.swap_remove(0),
            _ => Self::new(Node::Junction(operator, operands)),
        }
    }

    pub(crate) fn all(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(Junction::And, operands)
    }

    pub(crate) fn any(operands: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(Junction::Or, operands)
    }

    /// The formula that holds on exactly the runs on which this one does not.
    #[must_use]
    pub fn negated(&self) -> Self {
        match self.node() {
            // This cannot fail, so past the limit on nesting it cancels a `!` and adds no level.
            Node::Unary(Unary::Not, operand) if self.depth() > MAX_DEPTH => operand.clone(),
            _ => Self::unary(Unary::Not, self.clone()),
        }
    }

    pub(crate) fn always(&self) -> Self {
        Self::unary(Unary::Always, self.clone())
    }

    pub(crate) fn eventually(&self) -> Self {
        Self::unary(Unary::Eventually, self.clone())
    }

    pub(crate) fn implies(&self, conclusion: &Self) -> Self {
        Self::binary(Binary::Implies, self.clone(), conclusion.clone())
    }

    /// The same operator at the same place, with each operand replaced by what `change` gives for
    /// its position and itself.
    pub(crate) fn map_operands(&self, mut change: impl FnMut(usize, &Self) -> Self) -> Self {
        let node = match self.node() {
            Node::Constant(_) | Node::Atom(_) => return self.clone(),
            Node::Unary(operator, operand) => Node::Unary(*operator, change(0, operand)),
            Node::Bounded(operator, operand) => Node::Bounded(*operator, change(0, operand)),
            Node::Binary(operator, left, right) => {
                Node::Binary(*operator, change(0, left), change(1, right))
            }
            Node::Junction(operator, operands) => {
                let changed = operands.iter().enumerate().map(|(at, operand)| change(at, operand));
                Node::Junction(*operator, changed.collect())
            }
        };
        Self::with_origin(node, self.0.origin.clone())
    }

    /// This formula with `replacement` for the occurrence at `path`.
    pub(crate) fn replaced(&self, path: &[usize], replacement: &Self) -> Self {
        let Some((&first, rest)) = path.split_first() else { return replacement.clone() };
        self.map_operands(|at, operand| {
            if at == first { operand.replaced(rest, replacement) } else { operand.clone() }
        })
    }

    /// This formula with each atom replaced by what `meaning` gives for it, if anything.
    /// A replacement keeps its own places, and takes the atom's if it has none.
    pub(crate) fn substituted(&self, meaning: &dyn Fn(&str) -> Option<Self>) -> Self {
        let Node::Atom(text) = self.node() else {
            return self.map_operands(|_, operand| operand.substituted(meaning));
        };
        meaning(text).map_or_else(|| self.clone(), |found| found.standing_for(self))
    }

    /// This formula, with the place of `original` if it has none.
    pub(super) fn standing_for(self, original: &Self) -> Self {
        match self.0.origin {
            Some(_) => self,
            None => Self::with_origin(self.node().clone(), original.0.origin.clone()),
        }
    }
}

// Inspecting.
impl Formula {
    pub(crate) fn node(&self) -> &Node {
        &self.0.node
    }

    /// The operands of the top operator, left to right. An atom or a constant has none.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Self> {
        self.node().operands()
    }

    /// Where the formula was written, without parentheses around it. A built formula has no place.
    pub fn place(&self) -> Option<Place> {
        self.0.origin.as_ref().map(|(excerpt, span)| excerpt.place(span.clone()))
    }

    /// Its bytes in `excerpt`, if it was read from there.
    pub(super) fn span_in(&self, excerpt: &Arc<Excerpt>) -> Option<Span> {
        let (own, span) = self.0.origin.as_ref()?;
        Arc::ptr_eq(own, excerpt).then(|| span.clone())
    }

    /// Whether the occurrence was written with parentheses directly around it.
    pub(crate) fn is_parenthesised(&self) -> bool {
        self.0.origin.as_ref().is_some_and(|(excerpt, span)| {
            excerpt.text()[..span.start].trim_end().ends_with('(')
                && excerpt.text()[span.end..].trim_start().starts_with(')')
        })
    }

    /// The number of nodes on the longest branch of the tree. An atom has depth 1.
    pub fn depth(&self) -> usize {
        self.0.depth
    }

    /// The number of operators, atoms and constants, with repetitions. A chain of `&` or `|` is one
    /// operator.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Does `work`, which recurses over this formula, on a stack that is large enough.
    pub(super) fn with_enough_stack<T>(&self, work: impl FnOnce() -> T) -> T {
        with_stack_for(self.depth(), work)
    }

    /// Every occurrence, each before its operands, left to right.
    pub(crate) fn occurrences(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands().rev());
            Some(next)
        })
    }

    pub(crate) fn as_atom(&self) -> Option<&str> {
        match self.node() {
            Node::Atom(text) => Some(text),
            _ => None,
        }
    }

    /// Each atom with its first occurrence, in order of appearance.
    pub(crate) fn parsed_atoms(&self) -> impl Iterator<Item = (&Atom, &Self)> {
        let mut seen = HashSet::new();
        self.occurrences().filter_map(move |occurrence| match occurrence.node() {
            Node::Atom(atom) if seen.insert(atom) => Some((atom, occurrence)),
            _ => None,
        })
    }

    /// The text of each atom with its first occurrence, in order of appearance.
    pub(crate) fn atom_occurrences(&self) -> Vec<(&str, &Self)> {
        self.parsed_atoms().map(|(atom, occurrence)| (&**atom, occurrence)).collect()
    }

    /// The atoms, each once, in order of appearance.
    pub fn atoms(&self) -> Vec<&str> {
        self.atom_occurrences().into_iter().map(|(text, _)| text).collect()
    }

    /// Whether it has an operator that can tell how often a step is repeated.
    pub(crate) fn counts_steps(&self) -> bool {
        use Unary::{Next, WeakYesterday, Yesterday};
        self.occurrences().map(Self::node).any(|node| {
            node.window().is_some()
                || matches!(node, Node::Unary(Next | Yesterday | WeakYesterday, _))
        })
    }

    /// The most steps that an atom looks back through `prev`.
    pub(crate) fn lookback(&self) -> usize {
        self.parsed_atoms().map(|(atom, _)| atom.expression().lookback()).max().unwrap_or(0)
    }

    /// Whether a temporal operator, past or future, stands anywhere in the formula.
    pub(crate) fn is_temporal(&self) -> bool {
        self.occurrences().any(|occurrence| occurrence.node().is_temporal())
    }
}

impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.size() == other.size() && self.node() == other.node())
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.node().hash(state);
    }
}
