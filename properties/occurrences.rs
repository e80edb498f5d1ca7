//! The parts of a property, and the formulas that test whether each of them matters.
//!
//! The *mutant* of an occurrence is the property with that occurrence replaced by the constant
//! that makes the property hardest to satisfy. If the mutant holds too, the occurrence does not
//! matter. Vacuity checks ask that on a model, and lints ask it of all runs.

use std::sync::Arc;

use super::catalogue::PatternInstance;
use super::suite::Reading;
use crate::ltl::fold::folded;
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Formula, Junction, Unary};

/// The way from the root of a formula to an occurrence: the index of the operand at each level.
type Path = Vec<usize>;

/// The operands of one operator that are not constant and have no temporal operator. Nested chains
/// such as `a & (b & c)` count as one operator.
type Operands = Arc<[(Path, Formula)]>;

/// Whether making an occurrence true helps the whole formula to hold, or hinders it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Polarity {
    /// Under an even number of negations, of which the left side of `->` is one.
    Positive,
    /// Under an odd number.
    Negative,
    /// Under `<->` or `xor`, or a pattern's argument that occurs both ways.
    Mixed,
}

/// A subformula where it stands, or all the uses of one argument of a pattern.
#[derive(Clone, Debug)]
pub(crate) struct Occurrence {
    /// As it was written, with its place.
    pub formula: Formula,
    pub polarity: Polarity,
    /// The left side, if this is the right side of a `->` in positive position.
    pub premise: Option<Formula>,
    /// Whether it is one of several demands: under `&` in positive position, or `|` in negative.
    pub is_conjunct: bool,
    pub children: Vec<Occurrence>,
    /// One for a subformula, and one for each use of a pattern's argument.
    paths: Vec<Path>,
    /// The operands of the operator above it, perhaps with itself among them.
    neighbours: Operands,
}

/// The operands of the formula's root, or a pattern's arguments, left to right. Deeper occurrences
/// are their `children`. Parts whose value is fixed by constants, such as `true | a`, are left out.
pub(crate) fn occurrences(reading: &Reading) -> Vec<Occurrence> {
    fn without_constants(mut parts: Vec<Occurrence>) -> Vec<Occurrence> {
        parts.retain(|part| !is_constant(&part.formula));
        for part in &mut parts {
            part.children = without_constants(std::mem::take(&mut part.children));
        }
        parts
    }
    match &reading.pattern {
        Some(instance) => arguments(instance),
        None => without_constants(children(&reading.formula, &[], Polarity::Positive, None)),
    }
}

/// The outermost conjuncts that have atoms but are met because of their constants, as `true | a`
/// is.
pub(crate) fn constant_conjuncts(reading: &Reading) -> Vec<Occurrence> {
    fn collect(parts: Vec<Occurrence>, found: &mut Vec<Occurrence>) {
        for part in parts {
            match constant(&part.formula) {
                None => collect(part.children, found),
                Some(value) => {
                    let is_met = part.is_conjunct && value == (part.polarity == Polarity::Positive);
                    found.extend((is_met && !part.formula.atoms().is_empty()).then_some(part));
                }
            }
        }
    }
    let mut found = Vec::new();
    if reading.pattern.is_none() {
        collect(children(&reading.formula, &[], Polarity::Positive, None), &mut found);
    }
    found
}

/// The property with all of `parts` replaced as in [`Occurrence::mutant`]. They must not overlap.
/// Each part of mixed polarity becomes an atom of its own, `fresh` followed by a number.
pub(crate) fn joint_mutant(reading: &Reading, parts: &[&Occurrence], fresh: &str) -> Formula {
    (0..).zip(parts).fold(reading.formula.clone(), |formula, (at, part): (usize, _)| {
        part.replaced_in(formula, &part.replacement(&format!("{fresh}{at}")))
    })
}

impl Occurrence {
    /// The property with `false` for this occurrence if it is positive, and `true` if it is
    /// negative. If it is mixed it becomes the atom `fresh`, which must occur nowhere else. The
    /// suite's named atoms are not written out.
    pub(crate) fn mutant(&self, reading: &Reading, fresh: &str) -> Formula {
        self.replaced(reading, &self.replacement(fresh))
    }

    /// The property with `replacement` for this occurrence.
    pub(crate) fn replaced(&self, reading: &Reading, replacement: &Formula) -> Formula {
        self.replaced_in(reading.formula.clone(), replacement)
    }

    fn replaced_in(&self, whole: Formula, replacement: &Formula) -> Formula {
        self.paths.iter().fold(whole, |formula, path| formula.replaced(path, replacement))
    }

    fn replacement(&self, fresh: &str) -> Formula {
        match self.polarity {
            Polarity::Positive => Formula::constant(false),
            Polarity::Negative => Formula::constant(true),
            Polarity::Mixed => Formula::atom(fresh),
        }
    }

    /// The other operands of the operator above this occurrence, as far as they are [`Operands`].
    pub(crate) fn beside(&self) -> impl Iterator<Item = &Formula> {
        let is_inside = |path: &Path| self.paths.iter().any(|own| path.starts_with(own));
        self.neighbours.iter().filter(move |(path, _)| !is_inside(path)).map(|(_, other)| other)
    }

    pub(crate) fn text(&self, reading: &Reading) -> String {
        self.formula.printed(reading.formula.notation())
    }

    /// The bytes that the occurrence takes in [`Reading::text`].
    pub(crate) fn ranges(&self, reading: &Reading) -> Vec<(usize, usize)> {
        if let Some(written) = &reading.quantified {
            return Vec::from_iter(written.range_of(&self.formula));
        }
        let notation = reading.formula.notation();
        let span = |path: &Path| reading.formula.printed_with_span(notation, path).1;
        self.paths.iter().map(span).map(|span| (span.start, span.end)).collect()
    }
}

impl Polarity {
    /// The polarity of the operand at position `at` of a `node` that has this one.
    fn of_operand(self, node: &Node, at: usize) -> Self {
        match (node, at, self) {
            (Node::Binary(Binary::Equivalent | Binary::Xor, ..), ..) | (.., Self::Mixed) => {
                Self::Mixed
            }
            (Node::Unary(Unary::Not, _) | Node::Binary(Binary::Implies, ..), 0, _) => {
                if self == Self::Positive { Self::Negative } else { Self::Positive }
            }
            _ => self,
        }
    }
}

/// The occurrences of the operands of `parent`, which is at `path` and has `polarity`. If `parent`
/// is the inner chain of one like `a & (b & c)`, then `chain` has the operands of the whole.
fn children(
    parent: &Formula,
    path: &[usize],
    polarity: Polarity,
    chain: Option<&Operands>,
) -> Vec<Occurrence> {
    let neighbours = chain.cloned().unwrap_or_else(|| flat_operands(parent, path).into());
    let is_conjunct = matches!(
        (parent.node(), polarity),
        (Node::Junction(Junction::And, _), Polarity::Positive)
            | (Node::Junction(Junction::Or, _), Polarity::Negative)
    );
    let occurrence = |(at, operand): (usize, &Formula)| {
        let path = [path, &[at]].concat();
        let premise = match parent.node() {
            Node::Binary(Binary::Implies, left, _) if at == 1 && polarity == Polarity::Positive => {
                Some(left.clone())
            }
            _ => None,
        };
        let polarity = polarity.of_operand(parent.node(), at);
        let chain = continues_chain(parent, operand).then_some(&neighbours);
        Occurrence {
            formula: operand.clone(),
            polarity,
            premise,
            is_conjunct,
            children: children(operand, &path, polarity, chain),
            paths: vec![path],
            neighbours: Arc::clone(&neighbours),
        }
    };
    parent.operands().enumerate().map(occurrence).collect()
}

fn flat_operands(parent: &Formula, path: &[usize]) -> Vec<(Path, Formula)> {
    let mut found = Vec::new();
    for (at, operand) in parent.operands().enumerate() {
        let path = [path, &[at]].concat();
        if continues_chain(parent, operand) {
            found.extend(flat_operands(operand, &path));
        } else if !is_constant(operand) && !operand.is_temporal() {
            found.push((path, operand.clone()));
        }
    }
    found
}

fn continues_chain(parent: &Formula, operand: &Formula) -> bool {
    matches!((parent.node(), operand.node()), (Node::Junction(a, _), Node::Junction(b, _)) if a == b)
}

fn is_constant(formula: &Formula) -> bool {
    constant(formula).is_some()
}

/// The value of a formula that its constants decide, as they do `true | a`.
pub(super) fn constant(formula: &Formula) -> Option<bool> {
    let value =
        |it: &Formula| if let Node::Constant(value) = it.node() { Some(*value) } else { None };
    formula.occurrences().find_map(value).and_then(|_| value(&folded(formula)))
}

/// One occurrence for each argument of a pattern, which stands for all of its uses.
fn arguments(instance: &PatternInstance) -> Vec<Occurrence> {
    let mut uses = Vec::new();
    let mut pending = children(&instance.template, &[], Polarity::Positive, None);
    while let Some(mut next) = pending.pop() {
        pending.append(&mut next.children);
        uses.push(next);
    }
    uses.reverse();
    let arguments = instance.arguments.iter().filter(|argument| !is_constant(&argument.formula));
    arguments
        .map(|argument| {
            let own = uses.iter().filter(|used| used.formula.as_atom() == Some(argument.name));
            let join = |a, b| if a == b { a } else { Polarity::Mixed };
            let polarity = own.clone().map(|used| used.polarity).reduce(join);
            Occurrence {
                formula: argument.formula.clone(),
                polarity: polarity.unwrap_or(Polarity::Mixed),
                premise: None,
                is_conjunct: false,
                children: Vec::new(),
                paths: own.flat_map(|used| used.paths.clone()).collect(),
                neighbours: Arc::new([]),
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::properties::catalogue::Pattern;

    fn all(reading: &Reading) -> Vec<Occurrence> {
        fn walk(occurrence: &Occurrence) -> Vec<Occurrence> {
            let inner = occurrence.children.iter().flat_map(walk);
            std::iter::once(occurrence.clone()).chain(inner).collect()
        }
        occurrences(reading).iter().flat_map(walk).collect()
    }

    fn mutants(reading: &Reading) -> Vec<String> {
        all(reading).iter().map(|part| part.mutant(reading, "x").to_string()).collect()
    }

    fn reading(text: &str) -> Reading {
        Reading::from(text.parse::<Formula>().unwrap())
    }

    #[test]
    fn the_replacement_follows_the_polarity() {
        assert_eq!(
            mutants(&reading("!a -> (b <-> true)")),
            ["true -> (b <-> true)", "!false -> (b <-> true)", "!a -> false", "!a -> (x <-> true)"]
        );
    }

    #[test]
    fn only_a_positive_implication_has_a_conclusion() {
        let parts = all(&reading("(a -> b) -> c"));
        let conclusions = parts.iter().filter(|part| part.premise.is_some());
        assert!(conclusions.map(|part| part.formula.to_string()).eq(["c"]));
    }

    #[test]
    fn chains_are_flat_and_leave_out_constants_and_temporal_operands() {
        let parts = all(&reading("a & (b & c & F d) & true & (e | f)"));
        let b = parts.iter().find(|part| part.formula.as_atom() == Some("b")).unwrap();
        assert!(b.beside().map(Formula::to_string).eq(["a", "c", "e | f"]));
    }

    #[test]
    fn all_uses_of_an_argument_are_replaced_together() {
        let scoped = Pattern::named("absence").unwrap().in_scope("before").unwrap();
        let reading = Reading::from(scoped.example());
        assert_eq!(mutants(&reading), ["F end -> (!true U end)", "F x -> (!event U x)"]);
        assert_eq!(occurrences(&reading)[1].ranges(&reading), [(2, 5), (19, 22)]);
    }
}
