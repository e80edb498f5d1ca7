//! Which parts of a formula's parse tree are atoms, and which of those are refused as unclear.

use super::{Atom, MAX_LOOKBACK};
use crate::base::{Diagnostic, Error, Excerpt, Place, Result, Span, abridged};
use crate::ltl::dialect::Dialect;
use crate::ltl::grammar::{
    self, Shape, TokenKind, Tree, Words, is_reserved, leading_word, with_stack_for,
};
use crate::ltl::quote::{LONGEST_QUOTED, backquoted, quoted};

/// An atom as it stands in a formula.
pub(in crate::ltl) struct Recognised {
    pub atom: Atom,
    /// Its value, if it is a predicate without variables, such as `1 < 2`.
    pub constant: Option<bool>,
    pub warning: Option<Diagnostic>,
}

/// Whether the root of `tree` belongs to an atom, and is no constant or operator of a formula.
pub(in crate::ltl) fn is_atom(tree: &Tree<'_>, dialect: Dialect) -> bool {
    match &tree.shape {
        Shape::Leaf(token) => !matches!(token.kind, TokenKind::Constant(_) | TokenKind::Number),
        // In Promela `~` is always C's complement.
        Shape::Prefix(token, _) => {
            !token.is_prefix() || (token.text == "~" && dialect == Dialect::Promela)
        }
        Shape::Suffix(_, token, _) => !matches!(token.kind, TokenKind::Valued(_)),
        Shape::Chain(_, operators) => matches!(operators[0].kind, TokenKind::Arithmetic(_)),
        Shape::Conditional(..) => true,
        Shape::Quantified(..) => false,
    }
}

/// Reads a tree that [`is_atom`].
pub(in crate::ltl) fn recognise(
    tree: &Tree<'_>,
    excerpt: &Excerpt,
    dialect: Dialect,
) -> Result<Recognised> {
    let place = || excerpt.place(tree.span.clone());
    let is_leaf = matches!(tree.shape, Shape::Leaf(_));
    if dialect == Dialect::Spot && !is_leaf {
        return Err(Error::at(place(), "in Spot's syntax this atom needs double quotes"));
    }
    if !matches!(dialect, Dialect::Promela | Dialect::Smv) {
        check_negation(tree, excerpt)?;
    }
    let atom = Atom::of(tree, excerpt).map_err(|error| match &tree.shape {
        Shape::Chain(_, operators) if matches!(operators[0].text, "&" | "|") => error
            .note("in an `ltl` block `&` and `|` are bitwise; the logical ones are `&&` and `||`"),
        _ => error,
    })?;
    if is_leaf {
        return Ok(Recognised { atom, constant: None, warning: None });
    }
    if atom.expression().lookback() > MAX_LOOKBACK {
        let message = format!("`prev` is nested more deeply than the limit of {MAX_LOOKBACK}");
        return Err(Error::at(place(), message));
    }
    let mut warning = None;
    if atom.expression().has_chained_comparison() {
        let message = "this compares the 0 or 1 of one comparison with what follows";
        let doubt = Diagnostic::warning("ambiguous-chain", message)
            .at(place())
            .note("for a range, write `a < x && x < b`; for C's reading, `(a < x) < b`");
        if matches!(dialect, Dialect::Default | Dialect::Smv) {
            return Err(Diagnostic { code: None, ..doubt }.into());
        }
        warning = Some(doubt);
    }
    // In Promela `'a'` and `'\n'` are numbers. A model that takes them for texts refuses them.
    let is_character = |text: &str| atom.contains('\'') && text.chars().nth(2).is_none();
    let constant = match atom.expression().misplaced_text() {
        Some(text) if is_character(text) => None,
        Some(text) => return Err(misplaced_text(text, place())),
        None => atom.constant(),
    };
    Ok(Recognised { atom, constant, warning })
}

/// Refuses `!x == 2`, which is `(!x) == 2` in C and looks like `!(x == 2)`.
fn check_negation(tree: &Tree<'_>, excerpt: &Excerpt) -> Result<()> {
    let mut first = tree;
    while let Shape::Chain(operands, _) = &first.shape
        && (std::ptr::eq(first, tree) || !first.is_parenthesised())
    {
        first = &operands[0];
    }
    match &first.shape {
        Shape::Prefix(not, _) if not.kind == TokenKind::Not && !first.is_parenthesised() => {
            let text = |span: Span| &excerpt.text()[span];
            let negated = text(not.span().end..tree.span.end).trim();
            let (operand, rest) = (text(first.span.clone()), text(first.span.end..tree.span.end));
            let message = format!("`{}` reads two ways", text(tree.span.clone()));
            Err(Error::at(excerpt.place(tree.span.clone()), message)
                .note(format!("to negate the whole, write `!({negated})`"))
                .note(format!("for C's reading, write `({operand}){rest}`")))
        }
        _ => Ok(()),
    }
}

/// The error for a text that stands beside another constant, or under arithmetic or logic.
pub(crate) fn misplaced_text(text: &str, place: Place) -> Error {
    let text = abridged(text, LONGEST_QUOTED);
    let message =
        format!("{} is a text here, which only a variable can be compared with", quoted(&text));
    Error::at(place, message)
        .note(format!("for a variable of that name, write {}", backquoted(&text)))
}

/// Whether `text`, as a formula in the default dialect, is the one atom with that very text.
pub(super) fn reads_as_itself(text: &str) -> bool {
    let word = leading_word(text);
    if is_reserved(word) {
        return false;
    }
    if word.len() == text.len() {
        return !word.is_empty();
    }
    let (excerpt, dialect) = (Excerpt::named("", text), Dialect::Default);
    let read = || {
        let words = Words::Operators { declares: &|_| false };
        let (tokens, _) = grammar::tokens(&excerpt, dialect, words).ok()?;
        let tree = grammar::tree(&excerpt, &tokens, dialect, "formula").ok()?;
        is_atom(&tree, dialect).then(|| recognise(&tree, &excerpt, dialect).ok())?
    };
    with_stack_for(text.len(), read).is_some_and(|it| it.constant.is_none() && *it.atom == *text)
}
