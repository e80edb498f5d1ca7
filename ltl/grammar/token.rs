//! Tokens, and the tables of operators in each dialect.

use crate::base::Span;
use crate::ltl::dialect::Dialect;
use crate::ltl::operator::{Binary, Bounded, Junction, Unary};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ltl) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The offset of `text` in the excerpt.
    pub start: usize,
    /// How C writes an operator that the dialect writes otherwise, as `==` for `=`.
    pub in_c: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ltl) enum TokenKind {
    Name,
    Number,
    /// Text in double or single quotes, or in Spin's dialect in braces.
    Quoted,
    /// A name in backquotes.
    Backquoted,
    Constant(bool),
    Not,
    Temporal(Unary),
    Bounded(Bounded),
    /// `F[n..]` or `G[n..]`, which is `X[n] F` or `X[n] G`.
    Delayed(u32, Unary),
    Junction(Junction),
    Binary(Binary),
    /// One of C's binary operators, or a minus sign.
    Arithmetic(Level),
    /// `.`, `@` or `:`, before a name.
    Member,
    /// `?[` or `??[`, which opens Promela's test of what a channel holds.
    Poll,
    /// The parenthesis that opens the arguments of a function.
    Call,
    /// Spot's `=0` or `=1` after an atom.
    Valued(bool),
    /// `forall`, which stands for a conjunction, or `exists`.
    Quantifier(Junction),
    /// The `in` after a quantifier's index.
    In,
    /// NuSMV's `T`, the dual of `S`.
    Trigger,
    /// NuSMV's `in`, before a set.
    Among,
    /// The `..` between a quantifier's bounds.
    Range,
    /// The colon before a quantifier's body.
    Body,
    /// A bracket, a comma, a colon or a semicolon.
    Mark(char),
}

/// How tightly operators bind, loosest first. From `BitOr` on the order is C's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::ltl) enum Level {
    Implication,
    /// Only NuSMV binds `<->` tighter than `->`.
    Equivalence,
    Or,
    Xor,
    And,
    Until,
    TemporalPrefix,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Shift,
    Sum,
    Product,
    Prefix,
    Suffix,
}

impl<'a> Token<'a> {
    pub(super) fn new(kind: TokenKind, text: &'a str, start: usize) -> Self {
        Self { kind, text, start, in_c: None }
    }

    pub(in crate::ltl) fn span(&self) -> Span {
        self.start..self.start + self.text.len()
    }

    /// The level of a binary operator in the default dialect.
    pub(in crate::ltl) fn level(&self) -> Option<Level> {
        Some(match self.kind {
            TokenKind::Binary(Binary::Implies | Binary::Equivalent) => Level::Implication,
            TokenKind::Junction(Junction::Or) => Level::Or,
            TokenKind::Binary(Binary::Xor) => Level::Xor,
            TokenKind::Junction(Junction::And) => Level::And,
            TokenKind::Binary(_) | TokenKind::Trigger => Level::Until,
            TokenKind::Arithmetic(level) => level,
            _ => return None,
        })
    }

    /// The level of a binary operator in `dialect`. Spin's has all logical operators on one level.
    pub(super) fn level_in(&self, dialect: Dialect) -> Option<Level> {
        let level = self.level()?;
        Some(match (dialect, self.kind) {
            (Dialect::Spin, _) if level < Level::Until => Level::Implication,
            (Dialect::Smv, TokenKind::Binary(_)) if matches!(self.text, "xor" | "xnor") => {
                Level::Or
            }
            (Dialect::Smv, TokenKind::Binary(Binary::Equivalent)) => Level::Equivalence,
            _ => level,
        })
    }

    /// Whether an operand can end with this token.
    pub(in crate::ltl) fn ends_operand(&self) -> bool {
        matches!(
            self.kind,
            TokenKind::Name
                | TokenKind::Number
                | TokenKind::Quoted
                | TokenKind::Backquoted
                | TokenKind::Constant(_)
                | TokenKind::Valued(_)
                | TokenKind::Mark(')' | ']' | '}')
        )
    }

    /// Whether it is a negation or a temporal operator with one operand.
    pub(in crate::ltl) fn is_prefix(&self) -> bool {
        matches!(
            self.kind,
            TokenKind::Not
                | TokenKind::Temporal(_)
                | TokenKind::Bounded(_)
                | TokenKind::Delayed(..)
        )
    }

    /// What stands between the quotes, with the escapes of that quote and of `\` undone.
    pub(in crate::ltl) fn unquoted(&self) -> String {
        if self.text.starts_with("c_expr") {
            return self.text.to_owned();
        }
        let inner = &self.text[1..self.text.len() - 1];
        if self.text.starts_with('{') {
            return inner.trim().to_owned();
        }
        let escaped = format!("\\{}", &self.text[..1]);
        let plain = |part: &str| part.replace(&escaped, &escaped[1..]);
        inner.split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
    }
}

/// The symbol at the start of `text`, and its length.
pub(super) fn symbol(text: &str, dialect: Dialect) -> Option<(TokenKind, usize)> {
    const AND: TokenKind = TokenKind::Junction(Junction::And);
    const OR: TokenKind = TokenKind::Junction(Junction::Or);
    const XOR: TokenKind = TokenKind::Binary(Binary::Xor);
    // Within each table, a symbol comes before those that it begins with.
    const EVERYWHERE: &[(&[&str], TokenKind)] = &[
        (&["<-->", "<->", "<=>", "↔", "⇔"], TokenKind::Binary(Binary::Equivalent)),
        (&["-->", "->", "=>", "→", "⇒", "⟶"], TokenKind::Binary(Binary::Implies)),
        (&["&&", "/\\", "∧"], AND),
        (&["||", "\\/", "∨"], OR),
        (&["⊕"], XOR),
        (&["[]", "□", "◻", "☐"], TokenKind::Temporal(Unary::Always)),
        (&["<>", "◇", "◊", "♢", "⋄"], TokenKind::Temporal(Unary::Eventually)),
        (&["○", "◯"], TokenKind::Temporal(Unary::Next)),
        (&["⊤"], TokenKind::Constant(true)),
        (&["⊥"], TokenKind::Constant(false)),
    ];
    const SPOT: &[(&[&str], TokenKind)] = &[
        (&["*"], AND),
        (&["+"], OR),
        (&["=0"], TokenKind::Valued(false)),
        (&["=1"], TokenKind::Valued(true)),
    ];
    const PREDICATES: &[(&[&str], TokenKind)] = &[
        (&["==", "!=", "≠", "="], TokenKind::Arithmetic(Level::Equality)),
        (&["<<", ">>"], TokenKind::Arithmetic(Level::Shift)),
        (&["<=", ">=", "≤", "≥", "<", ">"], TokenKind::Arithmetic(Level::Order)),
        (&["+", "-"], TokenKind::Arithmetic(Level::Sum)),
        (&["*", "/", "%"], TokenKind::Arithmetic(Level::Product)),
        (&[".", "@"], TokenKind::Member),
    ];
    const BITWISE: &[(&[&str], TokenKind)] = &[
        (&["&"], TokenKind::Arithmetic(Level::BitAnd)),
        (&["|"], TokenKind::Arithmetic(Level::BitOr)),
        (&["^"], TokenKind::Arithmetic(Level::BitXor)),
    ];
    const LOGICAL: &[(&[&str], TokenKind)] =
        &[(&["&"], AND), (&["|"], OR), (&["^"], XOR), (&["!", "~", "¬"], TokenKind::Not)];

    let tables: &[_] = match dialect {
        Dialect::Spot => &[EVERYWHERE, SPOT, LOGICAL],
        Dialect::Promela => &[EVERYWHERE, PREDICATES, BITWISE, LOGICAL],
        Dialect::Default | Dialect::Spin | Dialect::Smv => &[EVERYWHERE, PREDICATES, LOGICAL],
    };
    tables.iter().copied().flatten().find_map(|(spellings, kind)| {
        let spelling = spellings.iter().find(|spelling| text.starts_with(**spelling))?;
        Some((*kind, spelling.len()))
    })
}

/// How C writes an operator of `dialect` that stands in a predicate, if it writes it otherwise.
pub(super) fn in_c(kind: TokenKind, text: &str, dialect: Dialect) -> Option<&'static str> {
    Some(match (dialect, kind, text) {
        (Dialect::Default | Dialect::Smv, TokenKind::Arithmetic(_), "=") => "==",
        (Dialect::Smv, TokenKind::Arithmetic(_), "mod") => "%",
        (Dialect::Smv, TokenKind::Junction(Junction::And), _) => "&&",
        (Dialect::Smv, TokenKind::Junction(Junction::Or), _) => "||",
        (Dialect::Smv, TokenKind::Binary(Binary::Equivalent), _) => "==",
        (Dialect::Smv, TokenKind::Binary(Binary::Xor), _) => "!=",
        _ => return None,
    })
}

/// The operator or constant that a whole word can stand for.
pub(in crate::ltl) fn keyword(word: &str, dialect: Dialect) -> Option<TokenKind> {
    Some(match word {
        _ if word.eq_ignore_ascii_case("true") => TokenKind::Constant(true),
        _ if word.eq_ignore_ascii_case("false") => TokenKind::Constant(false),
        "W" | "R" | "M" if dialect == Dialect::Smv => return None,
        "X" => TokenKind::Temporal(Unary::Next),
        "F" => TokenKind::Temporal(Unary::Eventually),
        "G" => TokenKind::Temporal(Unary::Always),
        "U" => TokenKind::Binary(Binary::Until),
        "W" => TokenKind::Binary(Binary::WeakUntil),
        "R" | "V" => TokenKind::Binary(Binary::Release),
        "M" => TokenKind::Binary(Binary::StrongRelease),
        "xor" => TokenKind::Binary(Binary::Xor),
        _ if dialect == Dialect::Spot => return None,
        "Y" => TokenKind::Temporal(Unary::Yesterday),
        "Z" => TokenKind::Temporal(Unary::WeakYesterday),
        "O" => TokenKind::Temporal(Unary::Once),
        "H" => TokenKind::Temporal(Unary::Historically),
        "S" => TokenKind::Binary(Binary::Since),
        "T" if dialect == Dialect::Smv => TokenKind::Trigger,
        "xnor" if dialect == Dialect::Smv => TokenKind::Binary(Binary::Equivalent),
        "mod" if dialect == Dialect::Smv => TokenKind::Arithmetic(Level::Product),
        "in" if dialect == Dialect::Smv => TokenKind::Among,
        _ if dialect == Dialect::Smv => return None,
        "not" if dialect == Dialect::Spin => TokenKind::Not,
        "next" => TokenKind::Temporal(Unary::Next),
        "eventually" => TokenKind::Temporal(Unary::Eventually),
        "always" => TokenKind::Temporal(Unary::Always),
        "until" | "stronguntil" => TokenKind::Binary(Binary::Until),
        "weakuntil" => TokenKind::Binary(Binary::WeakUntil),
        "release" => TokenKind::Binary(Binary::Release),
        "implies" => TokenKind::Binary(Binary::Implies),
        "equivalent" => TokenKind::Binary(Binary::Equivalent),
        _ => return None,
    })
}
