//! Printing formulas, with enough parentheses that every dialect groups them alike.

use std::fmt;

use super::quote::quoted;
use super::syntax::{Formula, Node};
use super::{Binary, Bounded, Junction, Unary};
use crate::base::Span;

/// The symbols in which a formula is printed. The default dialect reads either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Notation {
    /// `G((a & b) -> F c)`
    #[default]
    Letters,
    /// `[] ((a && b) -> <> c)`
    Promela,
}

impl Formula {
    /// The formula as text. `Display` gives it in [`Notation::Letters`].
    ///
    /// ```
    /// use lariat::ltl::{Formula, Notation};
    ///
    /// let formula: Formula = "G(a & b -> F c)".parse()?;
    /// assert_eq!(formula.printed(Notation::Promela), "[] ((a && b) -> <> c)");
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn printed(&self, notation: Notation) -> String {
        self.printed_with_span(notation, &[]).0
    }

    /// The text, and the bytes in it of the occurrence at `path`.
    pub(crate) fn printed_with_span(&self, notation: Notation, path: &[usize]) -> (String, Span) {
        let mut printer = Printer { notation, text: String::new(), found: 0..0 };
        self.with_enough_stack(|| printer.formula(self, Some(path)));
        (printer.text, printer.found)
    }

    /// The notation to print the formula in so that it looks as it was written: Promela's if its
    /// text had `[]` or `<>`, or stood in a `.pml` file.
    pub fn notation(&self) -> Notation {
        let is_promela = |text: &str| text.contains("[]") || text.contains("<>");
        match self.place() {
            Some(place) if is_promela(place.text()) || place.source().name().ends_with(".pml") => {
                Notation::Promela
            }
            _ => Notation::Letters,
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.printed(Notation::Letters))
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

struct Printer {
    notation: Notation,
    text: String,
    /// Where in `text` the sought occurrence stands.
    found: Span,
}

impl Printer {
    /// `path` leads from here to the occurrence that is sought, if it lies below.
    fn formula(&mut self, formula: &Formula, path: Option<&[usize]>) {
        let start = self.text.len();
        let below =
            |at| path?.split_first().filter(|(first, _)| **first == at).map(|(_, rest)| rest);
        let symbol = symbol(formula.node(), self.notation);
        match formula.node() {
            Node::Constant(_) | Node::Atom(_) => self.text += &symbol,
            Node::Unary(_, operand) | Node::Bounded(_, operand) => {
                let enclosed = is_compound(operand);
                let is_tight = symbol == "!" || (enclosed && self.notation == Notation::Letters);
                self.text += &symbol;
                self.text += if is_tight { "" } else { " " };
                self.operand(operand, enclosed, below(0));
            }
            Node::Binary(..) | Node::Junction(..) => {
                for (at, operand) in formula.operands().enumerate() {
                    if at > 0 {
                        self.text.extend([" ", &symbol, " "]);
                    }
                    let enclosed = match operand.node() {
                        Node::Binary(..) | Node::Junction(..) => true,
                        // `a & 4 > 1` would look like a test of bits.
                        Node::Atom(text) => {
                            let may_be_mask = text.starts_with(|c: char| c.is_ascii_digit());
                            (formula.node().is_temporal() || may_be_mask) && is_compound(operand)
                        }
                        _ => false,
                    };
                    self.operand(operand, enclosed, below(at));
                }
            }
        }
        if path.is_some_and(<[_]>::is_empty) {
            self.found = start..self.text.len();
        }
    }

    fn operand(&mut self, operand: &Formula, enclosed: bool, path: Option<&[usize]>) {
        self.text += if enclosed { "(" } else { "" };
        self.formula(operand, path);
        self.text += if enclosed { ")" } else { "" };
    }
}

/// Whether the formula prints with spaces at its top level, as `a U b` and `x > 3` do.
fn is_compound(formula: &Formula) -> bool {
    match formula.node() {
        Node::Binary(..) | Node::Junction(..) => true,
        Node::Atom(text) => text.contains(' '),
        _ => false,
    }
}

/// How the node's own operator, constant or atom is written.
pub(crate) fn symbol(node: &Node, notation: Notation) -> String {
    let either = |letters, promela| if notation == Notation::Letters { letters } else { promela };
    let fixed = match node {
        Node::Constant(value) => return value.to_string(),
        Node::Atom(text) if text.is_bare() => return text.to_string(),
        Node::Atom(text) => return quoted(text),
        Node::Bounded(Bounded::Next(steps), _) => return format!("X[{steps}]"),
        Node::Bounded(Bounded::Eventually(from, to), _) => return format!("F[{from}..{to}]"),
        Node::Bounded(Bounded::Always(from, to), _) => return format!("G[{from}..{to}]"),
        Node::Bounded(Bounded::Yesterday(steps), _) => return format!("Y[{steps}]"),
        Node::Bounded(Bounded::Once(from, to), _) => return format!("O[{from}..{to}]"),
        Node::Bounded(Bounded::Historically(from, to), _) => return format!("H[{from}..{to}]"),
        Node::Binary(Binary::BoundedUntil(from, to), ..) => return format!("U[{from}..{to}]"),
        Node::Binary(Binary::BoundedSince(from, to), ..) => return format!("S[{from}..{to}]"),
        Node::Unary(Unary::Not, _) => "!",
        Node::Unary(Unary::Next, _) => "X",
        Node::Unary(Unary::Eventually, _) => either("F", "<>"),
        Node::Unary(Unary::Always, _) => either("G", "[]"),
        Node::Unary(Unary::Yesterday, _) => "Y",
        Node::Unary(Unary::WeakYesterday, _) => "Z",
        Node::Unary(Unary::Once, _) => "O",
        Node::Unary(Unary::Historically, _) => "H",
        Node::Binary(Binary::Implies, ..) => "->",
        Node::Binary(Binary::Equivalent, ..) => "<->",
        Node::Binary(Binary::Xor, ..) => "xor",
        Node::Binary(Binary::Until, ..) => "U",
        Node::Binary(Binary::WeakUntil, ..) => "W",
        Node::Binary(Binary::Release, ..) => either("R", "V"),
        Node::Binary(Binary::StrongRelease, ..) => "M",
        Node::Binary(Binary::Since, ..) => "S",
        Node::Junction(Junction::And, _) => either("&", "&&"),
        Node::Junction(Junction::Or, _) => either("|", "||"),
    };
    fixed.to_owned()
}
