//! From a parse tree, or from a text, to an expression.

use super::expression::{Expression, Function, Operator, Relation};
use super::scalar::{Operation, Scalar};
use super::spelling::{c_operator, spelling, variable_name};
use crate::base::Excerpt;
use crate::ltl::dialect::Dialect;
use crate::ltl::grammar::{
    self, Shape, Token, TokenKind, Tree, Words, leading_word, with_stack_for,
};

pub(super) fn name(text: &str) -> Expression {
    Expression::Variable(text.to_owned())
}

/// The expression that `text` spells. Any other text is the name of a variable.
pub(super) fn parsed(text: &str) -> Expression {
    let is_name = leading_word(text) == text;
    let read = |tree: &Tree<'_>, excerpt: &Excerpt| {
        // A quoted text has no truth value, so the whole of it is taken for a variable's name.
        expression(tree, excerpt).filter(|_| !tree.is_leaf(TokenKind::Quoted))
    };
    (!is_name).then(|| with_tree(text, read)).flatten().unwrap_or_else(|| name(text))
}

/// `text` as formulas spell it, if it reads as one atom.
pub(crate) fn canonical(text: &str) -> Option<String> {
    with_tree(text, |tree, excerpt| spelling(tree, excerpt).ok())
}

/// What `read` makes of the parse tree of `text`, in which `&` and `|` are C's.
pub(in crate::ltl) fn with_tree<T>(
    text: &str,
    read: impl FnOnce(&Tree<'_>, &Excerpt) -> Option<T>,
) -> Option<T> {
    let excerpt = Excerpt::named("", text);
    let (tokens, _) = grammar::tokens(&excerpt, Dialect::Promela, Words::Names).ok()?;
    with_stack_for(text.len(), || {
        read(&grammar::tree(&excerpt, &tokens, Dialect::Promela, "atom").ok()?, &excerpt)
    })
}

/// The expression of `tree`, or `None` if it has an operator that no atom can have.
pub(in crate::ltl) fn expression(tree: &Tree<'_>, excerpt: &Excerpt) -> Option<Expression> {
    let read = |tree| expression(tree, excerpt);
    Some(match &tree.shape {
        Shape::Leaf(token) => match token.kind {
            TokenKind::Constant(truth) => Expression::Constant(Scalar::Truth(truth)),
            TokenKind::Number => Expression::Constant(Scalar::number(token.text)?),
            TokenKind::Quoted => Expression::Constant(Scalar::Text(token.unquoted().into())),
            _ => Expression::Variable(variable_name(tree, excerpt).ok()?),
        },
        Shape::Suffix(..) => {
            let text = variable_name(tree, excerpt).ok()?;
            match call(tree, excerpt) {
                Some((function, arguments)) => Expression::Call { function, arguments, text },
                None => Expression::Variable(text),
            }
        }
        Shape::Prefix(sign, operand) => prefixed(sign, read(operand)?)?,
        Shape::Chain(operands, tokens) => {
            let rest = tokens.iter().zip(&operands[1..]);
            let rest = rest.map(|(token, operand)| operator(token).zip(read(operand)));
            let ends_with_word = operands[1].is_leaf(TokenKind::Name);
            chain(read(&operands[0])?, rest.collect::<Option<_>>()?, ends_with_word)
        }
        Shape::Quantified(..) => return None,
        Shape::Conditional(first, otherwise) => {
            let Shape::Chain(parts, _) = &first.shape else { return None };
            let [test, then] = &parts[..] else { return None };
            Expression::Conditional(Box::new([read(test)?, read(then)?, read(otherwise)?]))
        }
    })
}

/// The function that `tree` calls, and its arguments. Any other call is the name of a variable.
fn call(tree: &Tree<'_>, excerpt: &Excerpt) -> Option<(Function, Vec<Expression>)> {
    let Shape::Suffix(base, opening, trees) = &tree.shape else { return None };
    let (Shape::Leaf(name), TokenKind::Call) = (&base.shape, opening.kind) else { return None };
    let function = match (name.text, trees.len()) {
        ("abs" | "absInt" | "absReal", 1) => Function::Abs,
        ("min" | "minInt" | "minReal", 2..) => Function::Min,
        ("max" | "maxInt" | "maxReal", 2..) => Function::Max,
        ("prev", 1 | 2) | ("preBool" | "preInt" | "preReal", 2) => Function::Previous,
        _ => return None,
    };
    let mut trees: Vec<_> = trees.iter().collect();
    // FRET's functions take the first value first.
    if function == Function::Previous && name.text != "prev" {
        trees.reverse();
    }
    let mut arguments: Vec<_> =
        trees.iter().map(|it| expression(it, excerpt)).collect::<Option<_>>()?;
    if let (Function::Previous, [_, initial]) = (function, &mut arguments[..])
        && let (Expression::Variable(word), true) = (&*initial, trees[1].is_leaf(TokenKind::Name))
        && name.text == "prev"
    {
        *initial = Expression::Word(word.clone());
    }
    Some((function, arguments))
}

fn prefixed(sign: &Token<'_>, operand: Expression) -> Option<Expression> {
    use Expression::{Chain, Constant, Not};
    let subtracted_from = |whole, operand| {
        let subtraction = (Operator::Compute(Operation::Subtract), operand);
        Chain(Box::new(Constant(Scalar::Whole(whole))), vec![subtraction])
    };
    Some(match (sign.text, operand) {
        ("-", Constant(Scalar::Whole(whole))) => Constant(Scalar::Whole(-whole)),
        ("-", Constant(Scalar::Real(real))) => Constant(Scalar::Real(-real)),
        ("-", operand) => subtracted_from(0, operand),
        // In two's complement, `~x` is `-1 - x`.
        ("~", operand) => subtracted_from(-1, operand),
        (_, operand) if sign.kind == TokenKind::Not => Not(Box::new(operand)),
        _ => return None,
    })
}

/// Operators of one level, where a variable's equality with a text or a word becomes
/// [`Expression::Is`]. `ends_with_word` tells whether the second operand is a name without
/// backquotes.
fn chain(first: Expression, rest: Vec<(Operator, Expression)>, ends_with_word: bool) -> Expression {
    use Expression::{Chain, Constant, Is, Not, Variable};
    let (relation, second) = match &rest[..] {
        [(Operator::Compare(relation), second)] if relation.is_equality() => (*relation, second),
        _ => return Chain(Box::new(first), rest),
    };
    let is = match (&first, second) {
        (Variable(variable), Variable(word)) if ends_with_word => {
            Is { variable: variable.clone(), text: word.clone(), is_word: true }
        }
        (Variable(variable), Constant(Scalar::Text(text)))
        | (Constant(Scalar::Text(text)), Variable(variable)) => {
            Is { variable: variable.clone(), text: text.to_string(), is_word: false }
        }
        (_, Variable(word)) if ends_with_word && first.is_previous() => {
            let word = (Operator::Compare(relation), Expression::Word(word.clone()));
            return Chain(Box::new(first), vec![word]);
        }
        _ => return Chain(Box::new(first), rest),
    };
    if relation == Relation::Equal { is } else { Not(Box::new(is)) }
}

fn operator(token: &Token<'_>) -> Option<Operator> {
    use Operator::{And, Compare, Compute, Or};
    Some(match c_operator(token)?.0 {
        "==" => Compare(Relation::Equal),
        "!=" => Compare(Relation::Unequal),
        "<" => Compare(Relation::Less),
        "<=" => Compare(Relation::AtMost),
        ">" => Compare(Relation::Greater),
        ">=" => Compare(Relation::AtLeast),
        "+" => Compute(Operation::Add),
        "-" => Compute(Operation::Subtract),
        "*" => Compute(Operation::Multiply),
        "/" => Compute(Operation::Divide),
        "%" => Compute(Operation::Remainder),
        "&" => Compute(Operation::BitAnd),
        "|" => Compute(Operation::BitOr),
        "^" => Compute(Operation::BitXor),
        "<<" => Compute(Operation::ShiftLeft),
        ">>" => Compute(Operation::ShiftRight),
        "&&" => And,
        "||" => Or,
        _ => return None,
    })
}
