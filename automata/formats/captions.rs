//! The texts in a picture of an automaton, made short and narrow enough to read.

use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use crate::automata::guard::Label;
use crate::ltl::Formula;
use crate::ltl::atom::Atom;

/// In columns, as are the widths below. A wider atom gets a letter.
const WIDEST_ATOM: usize = 20;
/// A wider sum gets a line for each of its products.
const WIDEST_SUM: usize = 28;
/// Anything wider is wrapped.
const WIDEST_LINE: usize = 36;

/// The other capitals are operators in some dialect, or look like digits.
const LETTERS: [char; 11] = ['A', 'B', 'C', 'D', 'E', 'J', 'K', 'L', 'N', 'P', 'Q'];

pub(super) struct Captions<'a> {
    /// For each atom, the text of its negation and its own.
    literals: Vec<[String; 2]>,
    /// The letter of each long atom.
    letters: BTreeMap<&'a str, String>,
    atoms: &'a [String],
}

impl<'a> Captions<'a> {
    pub(super) fn new(atoms: &'a [String]) -> Self {
        let suffixes = std::iter::once(String::new()).chain((2..).map(|it: u32| it.to_string()));
        let names = suffixes.flat_map(|suffix| LETTERS.map(|letter| format!("{letter}{suffix}")));
        let long = atoms.iter().map(String::as_str).filter(|atom| atom.width() > WIDEST_ATOM);
        let letters: BTreeMap<_, _> = long.zip(names.filter(|it| !atoms.contains(it))).collect();
        let literals = |atom: &String| {
            let as_name = matches!(&**atom, "true" | "false").then(|| format!("`{atom}`"));
            let text = letters.get(&**atom).or(as_name.as_ref()).unwrap_or(atom);
            let enclosed = |signs: &[char]| match text.contains(signs) {
                true => format!("({text})"),
                false => text.clone(),
            };
            let opposite = Atom::new(text).opposite().filter(|it| !it.contains(['&', '|']));
            let negation = || format!("¬{}", enclosed(&[' ', '<', '>', '=', '&', '|']));
            [opposite.unwrap_or_else(negation), enclosed(&['&', '|'])]
        };
        Self { literals: atoms.iter().map(literals).collect(), letters, atoms }
    }

    /// A line for each atom that has a letter.
    pub(super) fn legend(&self) -> Vec<String> {
        let line = |atom: &String| Some(format!("{}:  {atom}", self.letters.get(&**atom)?));
        self.atoms.iter().filter_map(line).collect()
    }

    pub(super) fn guard(&self, label: &Label) -> String {
        let whole = self.pieces(label);
        match label {
            Label::Any(products) if whole.join(" ").width() > WIDEST_SUM => {
                let lines: Vec<_> = products.iter().map(|it| wrapped(self.operand(it))).collect();
                lines.join(" ∨\n")
            }
            _ => wrapped(whole),
        }
    }

    pub(super) fn formula(&self, formula: &Formula) -> String {
        let lettered = formula.substituted(&|atom| Some(Formula::atom(self.letters.get(atom)?)));
        let (text, mut pieces) = (lettered.to_string(), vec![String::new()]);
        for word in text.split_inclusive(' ') {
            pieces.last_mut().into_iter().for_each(|piece| *piece += word);
            pieces.extend(["& ", "| ", "U ", "W ", "R ", "M "].contains(&word).then(String::new));
        }
        wrapped(pieces.iter().map(|piece| piece.trim_end().to_owned()).collect())
    }

    /// The label's text, cut after each operator.
    fn pieces(&self, label: &Label) -> Vec<String> {
        let (parts, operator, constant) = match label {
            Label::Literal(atom, value) => {
                return vec![self.literals[atom.index()][usize::from(*value)].clone()];
            }
            Label::All(parts) => (parts, " ∧", "true"),
            Label::Any(parts) => (parts, " ∨", "false"),
        };
        let mut pieces = Vec::from_iter(parts.is_empty().then(|| constant.to_owned()));
        for part in parts {
            pieces.last_mut().into_iter().for_each(|last| *last += operator);
            pieces.extend(self.operand(part));
        }
        pieces
    }

    fn operand(&self, label: &Label) -> Vec<String> {
        let mut pieces = self.pieces(label);
        if let [first, .., last] = &mut pieces[..] {
            first.insert(0, '(');
            last.push(')');
        }
        pieces
    }
}

/// The pieces with a space between them, or a line break where a line would get too wide.
fn wrapped(pieces: Vec<String>) -> String {
    let mut lines: Vec<String> = vec![];
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if line.width() + piece.width() < WIDEST_LINE => line.extend([" ", &piece]),
            _ => lines.push(piece),
        }
    }
    lines.join("\n")
}
