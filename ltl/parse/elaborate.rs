//! From a parse tree to a formula: finding the atoms, and grouping chains as the dialect does.

use std::sync::Arc;

use super::indices::{self, Indices};
use super::quantified::{IndexValues, Instance};
use super::{ambiguity, fret};
use crate::base::{Diagnostic, Error, Excerpt, Place, Result, Span};
use crate::ltl::atom::{Recognised, is_atom, recognise};
use crate::ltl::dialect::Dialect;
use crate::ltl::fold::folded;
use crate::ltl::grammar::{self, Level, MAX_DEPTH, Shape, Token, TokenKind, Tree, too_deep};
use crate::ltl::syntax::{Formula, Node};
use crate::ltl::{Binary, Bounded, Junction, Unary};

/// The most warnings about one formula. A generated one may repeat a construct thousands of times.
const MAX_WARNINGS: usize = 20;

/// The most times that the bodies of one formula's quantifiers are read.
const MAX_INSTANCES: usize = 10_000;
/// The most bytes that they may have together.
const MAX_INSTANCE_BYTES: usize = 4 << 20;

pub(super) struct Elaborated {
    pub formula: Formula,
    pub instances: Vec<Instance>,
    pub warnings: Vec<Diagnostic>,
}

/// The formula of `tree`, which was parsed from `tokens`. Adds to `warnings`.
pub(super) fn formula(
    tree: &Tree<'_>,
    tokens: &[Token<'_>],
    excerpt: &Arc<Excerpt>,
    dialect: Dialect,
    indices: Indices,
    mut warnings: Vec<Diagnostic>,
) -> Result<Elaborated> {
    warnings.truncate(MAX_WARNINGS);
    let mut elaborator = Elaborator {
        excerpt,
        tokens,
        dialect,
        is_spin_bracket: false,
        warnings,
        indices,
        instances: 0,
        instance_bytes: 0,
    };
    let mut instances = Vec::new();
    let formula = if is_universal(tree) {
        elaborator.instances(tree, &mut instances)?;
        elaborator.joined(Junction::And, instances.iter().map(|it| it.formula.clone()), tree)?
    } else {
        elaborator.formula(tree)?
    };
    Ok(Elaborated { formula, instances, warnings: elaborator.warnings })
}

fn is_universal(tree: &Tree<'_>) -> bool {
    let forall = TokenKind::Quantifier(Junction::And);
    matches!(&tree.shape, Shape::Quantified(quantifier, ..) if quantifier.kind == forall)
}

struct Elaborator<'a> {
    excerpt: &'a Arc<Excerpt>,
    tokens: &'a [Token<'a>],
    dialect: Dialect,
    /// Whether this is inside a bracket of Spin's dialect that is being read as Promela.
    is_spin_bracket: bool,
    warnings: Vec<Diagnostic>,
    indices: Indices<'a>,
    /// How many bodies of quantifiers have been read, and their length.
    instances: usize,
    instance_bytes: usize,
}

impl Elaborator<'_> {
    /// A quantifier's body is read many times, and warned of once.
    fn warn(&mut self, warning: Option<Diagnostic>) {
        let key = |it: &Diagnostic| (it.code, it.place.as_ref().map(Place::span));
        let is_new = |new: &Diagnostic| {
            self.instances == 0 || self.warnings.iter().all(|known| key(known) != key(new))
        };
        let warning = warning.filter(|it| self.warnings.len() < MAX_WARNINGS && is_new(it));
        self.warnings.extend(warning);
    }

    fn node(&self, node: Node, span: Span) -> Result<Formula> {
        let formula = Formula::written(node, self.excerpt, span.clone());
        if formula.depth() > MAX_DEPTH {
            return Err(too_deep(self.excerpt.place(span)));
        }
        Ok(formula)
    }

    fn formula(&mut self, tree: &Tree<'_>) -> Result<Formula> {
        if self.dialect == Dialect::Spin
            && tree.is_parenthesised()
            && let Some(tokens) = grammar::as_promela(self.tokens, &tree.outer)
        {
            return self.spin_bracket(&tokens);
        }
        let node = match &tree.shape {
            _ if self.dialect == Dialect::Smv && fret::is_operator(tree) => return self.fret(tree),
            _ if is_atom(tree, self.dialect) => self.atom(tree)?,
            Shape::Leaf(Token { kind: TokenKind::Constant(value), .. }) => Node::Constant(*value),
            Shape::Leaf(token) => Node::Constant(self.truth(token)?),
            Shape::Prefix(token, operand) => {
                let operand = self.formula(operand)?;
                match token.kind {
                    TokenKind::Temporal(operator) => Node::Unary(operator, operand),
                    TokenKind::Bounded(operator) => Node::Bounded(operator, operand),
                    TokenKind::Delayed(steps, operator) => {
                        let later = self.node(Node::Unary(operator, operand), tree.span.clone())?;
                        Node::Bounded(Bounded::Next(steps), later)
                    }
                    _ => Node::Unary(Unary::Not, operand),
                }
            }
            // Spot's `a=1` and `a=0`.
            Shape::Suffix(atom, value, _) => match value.kind {
                TokenKind::Valued(true) => return self.formula(atom),
                _ => Node::Unary(Unary::Not, self.formula(atom)?),
            },
            Shape::Chain(operands, operators) => return self.chain(tree, operands, operators),
            Shape::Quantified(quantifier, ..) => return self.quantified(tree, quantifier),
            Shape::Conditional(..) => unreachable!("a conditional is an atom"),
        };
        self.node(node, tree.span.clone())
    }

    #[inline(never)]
    fn fret(&mut self, tree: &Tree<'_>) -> Result<Formula> {
        let excerpt = self.excerpt;
        let formula = fret::formula(tree, excerpt, &mut |argument| self.formula(argument))?;
        self.node(formula.node().clone(), tree.span.clone())
    }

    /// Parses a bracket of Spin's dialect again, from its tokens as Promela has them.
    #[inline(never)]
    fn spin_bracket(&mut self, tokens: &[Token<'_>]) -> Result<Formula> {
        let tree = grammar::tree(self.excerpt, tokens, Dialect::Promela, "formula")?;
        (self.dialect, self.is_spin_bracket) = (Dialect::Promela, true);
        let formula = self.formula(&tree);
        (self.dialect, self.is_spin_bracket) = (Dialect::Spin, false);
        formula
    }

    #[inline(never)]
    fn quantified(&mut self, tree: &Tree<'_>, quantifier: &Token<'_>) -> Result<Formula> {
        let TokenKind::Quantifier(junction) = quantifier.kind else {
            unreachable!("by the grammar")
        };
        let mut parts = Vec::new();
        self.for_each_value(tree, &mut |this, body| {
            parts.push(without_constants(this.formula(body)?));
            Ok(())
        })?;
        self.joined(junction, parts, tree)
    }

    /// Adds the instances of the `forall`s at the top of `tree`, but for those that demand nothing.
    fn instances(&mut self, tree: &Tree<'_>, out: &mut Vec<Instance>) -> Result<()> {
        if is_universal(tree) {
            return self.for_each_value(tree, &mut |this, body| this.instances(body, out));
        }
        let formula = without_constants(self.formula(tree)?);
        if *formula.node() != Node::Constant(true) {
            out.push(Instance { values: IndexValues(self.indices.bound[..].into()), formula });
        }
        Ok(())
    }

    /// Calls `read` with the body of the quantifier `tree`, for each value of its index.
    fn for_each_value(
        &mut self,
        tree: &Tree<'_>,
        read: &mut dyn FnMut(&mut Self, &Tree<'_>) -> Result<()>,
    ) -> Result<()> {
        let Shape::Quantified(_, index, parts) = &tree.shape else { return Ok(()) };
        let ([low, high, body], excerpt) = (&**parts, self.excerpt);
        if !indices::uses(body, index.text) {
            let message = format!("the index `{}` is not used", index.text);
            let warning = Diagnostic::warning("unused-index", message);
            self.warn(Some(warning.at(excerpt.place(index.span()))));
        }
        let values =
            self.indices.bound_value(low, excerpt)?..=self.indices.bound_value(high, excerpt)?;
        // A range such as `0 .. i - 1` is meant to be empty for some `i`.
        let varies =
            |(outer, _): &(String, _)| [low, high].iter().any(|it| indices::uses(it, outer));
        if values.is_empty() && !self.indices.bound.iter().any(varies) {
            let message = format!("the range from {} to {} is empty", values.start(), values.end());
            let warning = Diagnostic::warning("empty-range", message)
                .label("so what follows is never looked at");
            self.warn(Some(warning.at(excerpt.place(low.span.start..high.span.end))));
        }
        for value in values {
            self.instances += 1;
            self.instance_bytes += body.span.len();
            if self.instances > MAX_INSTANCES || self.instance_bytes > MAX_INSTANCE_BYTES {
                let message = format!(
                    "the quantifiers expand past the limit of {MAX_INSTANCES} instances or {} MiB",
                    MAX_INSTANCE_BYTES >> 20
                );
                return Err(Error::at(excerpt.place(low.span.start..high.span.end), message));
            }
            self.indices.bound.push((index.text.to_owned(), value));
            read(self, body)?;
            self.indices.bound.pop();
        }
        Ok(())
    }

    /// The junction of a quantifier's instances.
    fn joined(
        &self,
        junction: Junction,
        parts: impl IntoIterator<Item = Formula>,
        tree: &Tree<'_>,
    ) -> Result<Formula> {
        let whole = without_constants(Formula::junction(junction, parts));
        match whole.place() {
            Some(_) if !matches!(whole.node(), Node::Constant(_)) => Ok(whole),
            _ => self.node(whole.node().clone(), tree.span.clone()),
        }
    }

    /// The constant that a number stands for.
    fn truth(&self, number: &Token<'_>) -> Result<bool> {
        if self.dialect == Dialect::Promela || matches!(number.text, "0" | "1") {
            return Ok(number.text.contains(|c| c != '0'));
        }
        let message = format!("the number {} is not a formula", number.text);
        Err(Error::at(self.excerpt.place(number.span()), message).note("only 0 and 1 are"))
    }

    #[inline(never)] // Keeps its locals out of the recursion's frames.
    fn atom(&mut self, tree: &Tree<'_>) -> Result<Node> {
        if self.dialect == Dialect::Smv {
            self.warn(fret::check_atom(tree, self.excerpt)?);
        }
        let mut numbers = Vec::new();
        if !self.indices.bound.is_empty() {
            self.indices.decide(tree, self.excerpt, &mut numbers);
        }
        let number =
            |span: &Span| numbers.iter().find(|(at, _)| at == span).map(|(_, text)| text.as_str());
        let filled = (!numbers.is_empty()).then(|| tree.with_numbers(&number));
        if let Some(value) = number(&tree.span) {
            // It must be written as any other atom is.
            self.warn(recognise(tree, self.excerpt, self.dialect)?.warning);
            return Ok(Node::Constant(value != "0"));
        }
        let Recognised { atom, constant, warning } =
            recognise(filled.as_ref().unwrap_or(tree), self.excerpt, self.dialect)?;
        self.warn(warning);
        Ok(constant.map_or(Node::Atom(atom), Node::Constant))
    }

    fn chain(
        &mut self,
        tree: &Tree<'_>,
        operands: &[Tree<'_>],
        operators: &[Token<'_>],
    ) -> Result<Formula> {
        if !matches!(self.dialect, Dialect::Spot | Dialect::Smv) {
            for (pair, operator) in operands.windows(2).zip(operators) {
                ambiguity::mask(self.excerpt, &pair[0], operator, &pair[1])?;
            }
        }
        let mut parts = Vec::with_capacity(operands.len());
        for operand in operands {
            parts.push(self.formula(operand)?);
        }
        let to_the_right = match self.dialect {
            Dialect::Default | Dialect::Spot => {
                matches!(operators[0].level(), Some(Level::Implication | Level::Until))
            }
            Dialect::Smv => operators[0].kind == TokenKind::Binary(Binary::Implies),
            Dialect::Promela | Dialect::Spin => false,
        };
        let formula = if to_the_right {
            self.grouped_right(parts, operands, operators)?
        } else {
            self.grouped_left(parts, operands, operators)?
        };
        // This warning prints the chain, so it is not made only to be dropped.
        if self.warnings.len() < MAX_WARNINGS {
            let (dialect, is_bracket) = (self.dialect, self.is_spin_bracket);
            let warning = ambiguity::grouping(&formula, operands, operators, dialect, is_bracket);
            self.warn(warning.map(|it| it.at(self.excerpt.place(tree.span.clone()))));
        }
        Ok(formula)
    }

    /// `a U b U c` as `a U (b U c)`. `parts` are the formulas of `operands`.
    fn grouped_right(
        &self,
        mut parts: Vec<Formula>,
        operands: &[Tree<'_>],
        operators: &[Token<'_>],
    ) -> Result<Formula> {
        let end = operands[operators.len()].outer.end;
        let mut right = parts.swap_remove(operators.len());
        for (at, left) in parts.into_iter().enumerate().rev() {
            if let TokenKind::Binary(operator) = operators[at].kind {
                right =
                    self.node(Node::Binary(operator, left, right), operands[at].outer.start..end)?;
            }
        }
        Ok(right)
    }

    /// `a U b U c` as `(a U b) U c`. Consecutive `&`, or consecutive `|`, make one junction.
    fn grouped_left(
        &self,
        mut parts: Vec<Formula>,
        operands: &[Tree<'_>],
        operators: &[Token<'_>],
    ) -> Result<Formula> {
        let mut left = parts.remove(0);
        let mut parts = parts.into_iter();
        let mut used = 0;
        for same in
            operators.chunk_by(|a, b| a.kind == b.kind && matches!(a.kind, TokenKind::Junction(_)))
        {
            used += same.len();
            let mut group = vec![left];
            group.extend(parts.by_ref().take(same.len()));
            let node = match same[0].kind {
                TokenKind::Binary(operator) => {
                    Node::Binary(operator, group.remove(0), group.remove(0))
                }
                TokenKind::Junction(operator) => Node::Junction(operator, group),
                TokenKind::Trigger => {
                    let [a, b] = [0, 1].map(|at| group[at].negated().standing_for(&group[at]));
                    Node::Unary(Unary::Not, Formula::binary(Binary::Since, a, b))
                }
                _ => unreachable!("a logical chain holds only logical operators"),
            };
            left = self.node(node, operands[0].outer.start..operands[used].outer.end)?;
        }
        Ok(left)
    }
}

/// Takes out what the indices have decided, so that `i > 0 -> a[i - 1]` never reads `a[-1]`.
fn without_constants(formula: Formula) -> Formula {
    let has_constant = formula.occurrences().any(|it| matches!(it.node(), Node::Constant(_)));
    if has_constant { folded(&formula) } else { formula }
}
