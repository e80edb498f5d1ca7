//! The parse tree, in which a formula's operators and those inside its atoms are not yet told apart.

use super::nesting::MAX_DEPTH;
use super::token::{Level, Token, TokenKind};
use crate::base::Span;
use crate::ltl::dialect::Dialect;
use crate::ltl::operator::Junction;

#[derive(Clone, Debug)]
pub(in crate::ltl) struct Tree<'a> {
    pub shape: Shape<'a>,
    /// Its bytes in the excerpt, without parentheses around it.
    pub span: Span,
    /// The span with any parentheses around it.
    pub outer: Span,
    pub(super) depth: usize,
}

#[derive(Clone, Debug)]
pub(in crate::ltl) enum Shape<'a> {
    Leaf(Token<'a>),
    Prefix(Token<'a>, Box<Tree<'a>>),
    /// Operands with an operator of one level between each two. The dialect groups them later.
    Chain(Vec<Tree<'a>>, Vec<Token<'a>>),
    /// An index, a member, a call or a poll: what it applies to, its opening token, its arguments.
    Suffix(Box<Tree<'a>>, Token<'a>, Vec<Tree<'a>>),
    /// `(a -> b : c)`, as `a -> b` and `c`.
    Conditional(Box<Tree<'a>>, Box<Tree<'a>>),
    /// `forall` or `exists`, its index, and its two bounds and its body.
    Quantified(Token<'a>, Token<'a>, Box<[Tree<'a>; 3]>),
}

impl<'a> Tree<'a> {
    pub(super) fn new(shape: Shape<'a>, span: Span) -> Self {
        let deepest = |trees: &[Self]| trees.iter().map(|tree| tree.depth).max().unwrap_or(0);
        let (below, token) = match &shape {
            Shape::Leaf(token) => (0, *token),
            Shape::Prefix(token, operand) => (operand.depth, *token),
            Shape::Chain(operands, operators) => (deepest(operands), operators[0]),
            Shape::Suffix(base, token, arguments) => (base.depth.max(deepest(arguments)), *token),
            Shape::Quantified(token, _, parts) => (deepest(&parts[..]), *token),
            Shape::Conditional(first, second) => {
                (first.depth.max(second.depth), Token::new(TokenKind::Name, "", 0))
            }
        };
        // A tree that is too deep becomes a leaf, since dropping it could overflow the stack. It
        // keeps its depth, for which the parser refuses it at the end.
        let shape = if below >= MAX_DEPTH { Shape::Leaf(token) } else { shape };
        Self { shape, outer: span.clone(), span, depth: below + 1 }
    }

    pub(in crate::ltl) fn is_parenthesised(&self) -> bool {
        self.span != self.outer
    }

    pub(in crate::ltl) fn is_leaf(&self, kind: TokenKind) -> bool {
        matches!(&self.shape, Shape::Leaf(token) if token.kind == kind)
    }

    /// The trees directly below it, but for the names that an index, a member or a call has.
    pub(in crate::ltl) fn operands(&self) -> Vec<&Self> {
        match &self.shape {
            Shape::Leaf(_) => Vec::new(),
            Shape::Prefix(_, operand) => vec![operand],
            Shape::Chain(operands, _) => operands.iter().collect(),
            Shape::Suffix(base, opening, arguments) => {
                let base = Some(&**base).filter(|it| matches!(it.shape, Shape::Suffix(..)));
                let arguments = arguments.iter().filter(|_| opening.kind != TokenKind::Member);
                base.into_iter().chain(arguments).collect()
            }
            Shape::Conditional(first, second) => vec![first, second],
            Shape::Quantified(_, _, parts) => parts.iter().collect(),
        }
    }

    /// A copy, with the number that `number` gives for a subtree in the place of that subtree.
    pub(in crate::ltl) fn with_numbers(&self, number: &dyn Fn(&Span) -> Option<&'a str>) -> Self {
        let copy = |tree: &Self| tree.with_numbers(number);
        let copies = |trees: &[Self]| trees.iter().map(copy).collect();
        let shape = match (number(&self.span), &self.shape) {
            (Some(text), _) => Shape::Leaf(Token::new(TokenKind::Number, text, self.span.start)),
            (_, Shape::Leaf(_) | Shape::Quantified(..)) => self.shape.clone(),
            (_, Shape::Prefix(token, operand)) => Shape::Prefix(*token, copy(operand).into()),
            (_, Shape::Chain(operands, tokens)) => Shape::Chain(copies(operands), tokens.clone()),
            (_, Shape::Suffix(base, token, arguments)) => {
                Shape::Suffix(copy(base).into(), *token, copies(arguments))
            }
            (_, Shape::Conditional(a, b)) => Shape::Conditional(copy(a).into(), copy(b).into()),
        };
        Self { shape, span: self.span.clone(), outer: self.outer.clone(), depth: self.depth }
    }

    pub(super) fn leaf(token: Token<'a>) -> Self {
        Self::new(Shape::Leaf(token), token.span())
    }

    pub(super) fn prefixed(operator: Token<'a>, operand: Self) -> Self {
        let span = operator.start..operand.outer.end;
        Self::new(Shape::Prefix(operator, Box::new(operand)), span)
    }

    pub(super) fn suffixed(
        self,
        (open, arguments, close): (Token<'a>, Vec<Self>, Token<'a>),
    ) -> Self {
        let span = self.outer.start..close.span().end;
        Self::new(Shape::Suffix(Box::new(self), open, arguments), span)
    }

    /// NuSMV's `self in {a, b}`, as `self = a | self = b`.
    pub(super) fn among(self, (among, members, close): (Token<'a>, Vec<Self>, Token<'a>)) -> Self {
        let span = self.outer.start..close.span().end;
        let operator = |kind, in_c| Token { kind, in_c: Some(in_c), ..among };
        let equality = |member| {
            let equals = operator(TokenKind::Arithmetic(Level::Equality), "==");
            Self::new(Shape::Chain(vec![self.clone(), member], vec![equals]), span.clone())
        };
        let mut cases: Vec<_> = members.into_iter().map(equality).collect();
        let ors = vec![operator(TokenKind::Junction(Junction::Or), "||"); cases.len() - 1];
        if ors.is_empty() { cases.remove(0) } else { Self::new(Shape::Chain(cases, ors), span) }
    }

    /// `self operator next`, which lengthens `self` if that is an unparenthesised chain of the same
    /// level.
    pub(super) fn joined(mut self, operator: Token<'a>, next: Self, dialect: Dialect) -> Self {
        let span = self.outer.start..next.outer.end;
        let is_open = !self.is_parenthesised();
        match &mut self.shape {
            Shape::Chain(operands, operators)
                if is_open && operators[0].level_in(dialect) == operator.level_in(dialect) =>
            {
                let depth = self.depth.max(next.depth + 1);
                operands.push(next);
                operators.push(operator);
                Self { shape: self.shape, outer: span.clone(), span, depth }
            }
            _ => Self::new(Shape::Chain(vec![self, next], vec![operator]), span),
        }
    }
}
