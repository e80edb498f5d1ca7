//! The grammar's rules.
//!
//! Every combinator type is compiled anew, so the rules are boxed to the one type [`Rule`], and
//! rules of the same form come from one function or closure.

use chumsky::pratt::{infix, left, postfix, prefix};
use chumsky::prelude::*;

use super::nesting::{MAX_DEPTH, too_deep};
use super::syntax_error::syntax_error;
use super::token::{Level, Token, TokenKind};
use super::tree::{Shape, Tree};
use crate::base::{Excerpt, Result};
use crate::ltl::dialect::Dialect;

/// The levels that have binary operators.
const INFIX_LEVELS: [Level; 14] = [
    Level::Implication,
    Level::Equivalence,
    Level::Or,
    Level::Xor,
    Level::And,
    Level::Until,
    Level::BitOr,
    Level::BitXor,
    Level::BitAnd,
    Level::Equality,
    Level::Order,
    Level::Shift,
    Level::Sum,
    Level::Product,
];

type Rule<'a, T> = Boxed<'a, 'a, &'a [Token<'a>], T, extra::Err<Cheap>>;

/// A suffix's first token, its arguments and its last token.
type Suffix<'a> = (Token<'a>, Vec<Tree<'a>>, Token<'a>);

/// One token that is `wanted`.
fn token<'a>(wanted: Box<dyn Fn(&Token<'a>) -> bool + 'a>) -> Rule<'a, Token<'a>> {
    any().filter(wanted).boxed()
}

fn kind<'a>(kind: TokenKind) -> Rule<'a, Token<'a>> {
    token(Box::new(move |token| token.kind == kind))
}

fn is_name(token: &Token<'_>) -> bool {
    matches!(token.kind, TokenKind::Name | TokenKind::Backquoted)
}

/// A name, a literal, `(a)`, `(a -> b : c)`, or a quantifier with all that follows it.
fn operand<'a>(tree: &Rule<'a, Tree<'a>>) -> Rule<'a, Tree<'a>> {
    let is_literal =
        |kind| matches!(kind, TokenKind::Number | TokenKind::Quoted | TokenKind::Constant(_));
    let leaf = token(Box::new(move |token| is_name(token) || is_literal(token.kind)));
    let mark = |c| kind(TokenKind::Mark(c));
    let otherwise = mark(':').ignore_then(tree.clone()).or_not();
    let enclosed = group((mark('('), tree.clone(), otherwise, mark(')'))).map(
        |(open, inner, otherwise, close): (Token<'a>, Tree<'a>, _, Token<'a>)| {
            let outer = open.start..close.span().end;
            match otherwise {
                Some(other) => Tree::new(Shape::Conditional(inner.into(), Box::new(other)), outer),
                None => Tree { outer, ..inner },
            }
        },
    );
    let after = |before| kind(before).ignore_then(tree.clone()).boxed();
    let quantifier = token(Box::new(|token| matches!(token.kind, TokenKind::Quantifier(_))));
    let parts = group([TokenKind::In, TokenKind::Range, TokenKind::Body].map(after));
    let quantified = group((quantifier, kind(TokenKind::Name), parts)).map(
        |(quantifier, index, parts): (Token<'a>, Token<'a>, [Tree<'a>; 3])| {
            let span = quantifier.start..parts[2].outer.end;
            Tree::new(Shape::Quantified(quantifier, index, parts.into()), span)
        },
    );
    leaf.map(Tree::leaf).or(enclosed.or(quantified).memoized()).boxed()
}

fn starts_suffix(token: &Token<'_>) -> bool {
    use TokenKind::{Call, Mark, Member, Poll, Valued};
    matches!(token.kind, Mark('[') | Poll | Call | Member | Valued(_))
}

/// `[i]`, `?[a, b]`, `(a, b)`, `.member`, or Spot's `=0`.
fn suffix<'a>(tree: &Rule<'a, Tree<'a>>) -> Rule<'a, Suffix<'a>> {
    let index = tree.clone().map(|index| vec![index]).boxed();
    let list = tree.clone().separated_by(kind(TokenKind::Mark(','))).collect().boxed();
    let bracketed = |open, inner: Rule<'a, Vec<Tree<'a>>>, close| {
        group((kind(open), inner, kind(TokenKind::Mark(close)))).boxed()
    };
    let member = kind(TokenKind::Member).then(token(Box::new(is_name)));
    let value = token(Box::new(|token| matches!(token.kind, TokenKind::Valued(_))));
    let all = [
        bracketed(TokenKind::Mark('['), index, ']'),
        bracketed(TokenKind::Poll, list.clone(), ']'),
        bracketed(TokenKind::Call, list, ')'),
        member.map(|(member, name)| (member, vec![Tree::leaf(name)], name)).boxed(),
        value.map(|value| (value, vec![], value)).boxed(),
    ];
    choice(all).memoized().boxed()
}

/// NuSMV's `in {a, b}`.
fn set<'a>(tree: &Rule<'a, Tree<'a>>) -> Rule<'a, Suffix<'a>> {
    let mark = |c| kind(TokenKind::Mark(c));
    let members = tree.clone().separated_by(mark(',')).at_least(1).collect().boxed();
    let open = kind(TokenKind::Among).then_ignore(mark('{')).boxed();
    group((open, members, mark('}'))).memoized().boxed()
}

/// Operands with their operators, by precedence.
///
/// Each enclosing level tries again what has failed, which would take exponential time on an error
/// inside nested brackets. So `operand` and `suffix` memoize their failures.
///
/// Every operator is tried after every operand, so those that `tokens` lack are left out.
fn expression<'a>(tokens: &[Token<'a>], dialect: Dialect) -> Rule<'a, Tree<'a>> {
    let has = |wanted: &dyn Fn(&Token<'a>) -> bool| tokens.iter().any(wanted);
    recursive(|tree| {
        let tree = tree.boxed();
        let is_used = |level: &Level| has(&|token| token.level_in(dialect) == Some(*level));
        let infixes = INFIX_LEVELS.into_iter().filter(is_used).map(|level| {
            let operator = token(Box::new(move |token| token.level_in(dialect) == Some(level)));
            infix(left(level as u16), operator, move |first: Tree<'a>, operator, next, _| {
                first.joined(operator, next, dialect)
            })
        });
        let prefixed = |level: Level, operator: Rule<'a, Token<'a>>| {
            prefix(level as u16, operator, |token, tree, _| Tree::prefixed(token, tree))
        };
        // No token may match both rules: an error under n such tokens would be met 2^n times.
        let is_tight = |token: &Token<'a>| token.kind == TokenKind::Not || token.text == "-";
        let is_temporal = move |token: &Token<'a>| token.is_prefix() && !is_tight(token);
        let operators = (
            Vec::from_iter(has(&starts_suffix).then(|| {
                postfix(Level::Suffix as u16, suffix(&tree), |base, it, _| Tree::suffixed(base, it))
            })),
            Vec::from_iter(has(&|token| token.kind == TokenKind::Among).then(|| {
                postfix(Level::Order as u16, set(&tree), |value, it, _| Tree::among(value, it))
            })),
            prefixed(Level::Prefix, token(Box::new(is_tight))),
            prefixed(Level::TemporalPrefix, token(Box::new(is_temporal))),
            infixes.collect::<Vec<_>>(),
        );
        operand(&tree).pratt(operators).boxed()
    })
    .boxed()
}

/// Parses all of `tokens`. Errors call them a `what`, such as "formula" or "step".
pub(in crate::ltl) fn tree<'a>(
    excerpt: &Excerpt,
    tokens: &'a [Token<'a>],
    dialect: Dialect,
    what: &str,
) -> Result<Tree<'a>> {
    match expression(tokens, dialect).parse(tokens).into_result() {
        Ok(tree) if tree.depth > MAX_DEPTH => Err(too_deep(excerpt.place(tree.span))),
        Ok(tree) => Ok(tree),
        Err(errors) => {
            let at = errors.iter().map(|error| error.span().start).max().unwrap_or(0);
            Err(syntax_error(excerpt, tokens, at.min(tokens.len()), what))
        }
    }
}
