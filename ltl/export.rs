//! Formulas for other tools. What a tool lacks is rewritten where that can be done exactly.

use hashbrown::HashSet;

use super::atom::{Atom, Expression, Language};
use super::grammar::{MAX_DEPTH, is_reserved, leading_word, with_stack_for};
use super::print::{Notation, symbol};
use super::quote::quoted;
use super::syntax::{Formula, Node};
use super::{Binary, Bounded, Unary};
use crate::base::{Error, Result};

/// The most operators and atoms that rewriting may leave.
const LARGEST_REWRITTEN: usize = 1_000_000;

/// Words that Spin takes for operators.
const SPIN_WORDS: [&str; 2] = ["not", "c_expr"];

/// A tool that a formula can be [written for](Formula::exported).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An `ltl` block of Spin, or the argument of `spin -f`.
    Spin,
    /// An `LTLSPEC` of NuSMV.
    Smv,
    /// Spot's tools. Each predicate is one atom, in quotes.
    Spot,
    /// LaTeX's math mode, with no package.
    Latex,
}

impl Formula {
    /// The formula as `target` reads it.
    ///
    /// # Errors
    ///
    /// It has something that the target has no way to say, such as a past operator for Spin.
    ///
    /// ```
    /// use lariat::ltl::{Formula, Target};
    ///
    /// let formula: Formula = "G(n == 2 -> a W b)".parse()?;
    /// assert_eq!(formula.exported(Target::Smv)?, "G ((n = 2) -> (b V (a | b)))");
    /// assert!("G(a -> O b)".parse::<Formula>()?.exported(Target::Spin).is_err());
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn exported(&self, target: Target) -> Result<String> {
        with_stack_for(MAX_DEPTH, || {
            if target == Target::Smv {
                refuse_texts_that_are_variables(self)?;
            }
            let mut text = String::new();
            target.write(&target.rewritten(self)?, &mut text)?;
            Ok(text)
        })
    }
}

/// NuSMV has a text as a symbolic constant, which a variable of that name would take the place of.
fn refuse_texts_that_are_variables(formula: &Formula) -> Result<()> {
    let atoms = || formula.parsed_atoms();
    let variables: HashSet<_> = atoms().flat_map(|it| it.0.expression().variables()).collect();
    for (atom, occurrence) in atoms() {
        for part in atom.expression().parts() {
            if let Expression::Is { text, is_word: false, .. } = part
                && variables.contains(text)
            {
                let what = format!("the text {}, which is also a variable,", quoted(text));
                return Err(Target::Smv.refusal(&what, occurrence));
            }
        }
    }
    Ok(())
}

impl Target {
    fn refusal(self, what: &str, part: &Formula) -> Error {
        let tool = match self {
            Self::Spin => "Spin",
            Self::Smv => "NuSMV",
            Self::Spot => "Spot",
            Self::Latex => "LaTeX",
        };
        let error = Error::new(format!("{what} cannot be written for {tool}"));
        part.place().into_iter().fold(error, Error::or_at)
    }

    /// `formula` with only the operators that the target has.
    fn rewritten(self, formula: &Formula) -> Result<Formula> {
        let operands = formula.operands().map(|it| self.rewritten(it));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let mut part = formula.map_operands(|at, _| operands[at].clone());
        let own = || format!("`{}`", symbol(formula.node(), Notation::Letters));
        if part.node().is_past() && matches!(self, Self::Spin | Self::Spot) {
            return Err(self.refusal(&format!("the past operator {}", own()), formula));
        }
        part = self.replacement(part.node()).unwrap_or(part);
        let counts_steps = formula.node().window().is_some_and(|it| it.1 > 0);
        if self == Self::Spin
            && (counts_steps || matches!(formula.node(), Node::Unary(Unary::Next, _)))
        {
            return Err(self.refusal(&own(), formula).note(
                "Spin reads `X` only in a special build; give it the never claim of `translate --negate`",
            ));
        }
        if part.depth() > MAX_DEPTH || part.size() > LARGEST_REWRITTEN.max(formula.size()) {
            return Err(self.refusal(&own(), formula).note(format!(
                "rewriting it would pass the limit of {MAX_DEPTH} levels or {LARGEST_REWRITTEN} operators"
            )));
        }
        Ok(part)
    }

    /// What stands for an operator that the target lacks.
    fn replacement(self, node: &Node) -> Option<Formula> {
        use Binary::{BoundedSince, BoundedUntil, Equivalent, Release, Since, Until};
        let bounded = |operator: Bounded, operand: &Formula| {
            let node = Node::Bounded(operator, operand.clone());
            self.replacement(&node).unwrap_or_else(|| Formula::new(node))
        };
        Some(match (self, node.clone()) {
            (Self::Latex, _) => return None,
            (_, Node::Bounded(operator, a)) if operator.window() == (0, 0) => a,
            (Self::Smv, Node::Bounded(Bounded::Next(n), a)) => bounded(Bounded::Always(n, n), &a),
            (Self::Smv, Node::Bounded(Bounded::Yesterday(n), a)) => {
                bounded(Bounded::Once(n, n), &a)
            }
            (
                _,
                Node::Binary(operator @ (BoundedUntil(from, to) | BoundedSince(from, to)), a, b),
            ) => {
                let (plain, somewhere, throughout, shift) = match operator {
                    BoundedUntil(..) => (
                        Until,
                        Bounded::Eventually(0, 0),
                        Bounded::Always(0, 0),
                        Bounded::Next(from),
                    ),
                    _ => (
                        Since,
                        Bounded::Once(0, 0),
                        Bounded::Historically(0, 0),
                        Bounded::Yesterday(from),
                    ),
                };
                let reached = bounded(somewhere.with_window(0, to - from), &b);
                let window = Formula::all([Formula::binary(plain, a.clone(), b), reached]);
                let nearer =
                    from.checked_sub(1).map(|it| bounded(throughout.with_window(0, it), &a));
                Formula::all(nearer.into_iter().chain([bounded(shift, &window)]))
            }
            (Self::Spin | Self::Smv, Node::Binary(Binary::WeakUntil, a, b)) => {
                Formula::binary(Release, b.clone(), Formula::any([a, b]))
            }
            (Self::Spin | Self::Smv, Node::Binary(Binary::StrongRelease, a, b)) => {
                Formula::binary(Until, b.clone(), Formula::all([a, b]))
            }
            (Self::Spin, Node::Binary(Binary::Xor, a, b)) => {
                Formula::binary(Equivalent, a, b).negated()
            }
            _ => return None,
        })
    }

    /// Every operand that is more than a name gets parentheses, so no tool's binding matters.
    fn write(self, formula: &Formula, out: &mut String) -> Result<()> {
        let node = formula.node();
        if let Node::Atom(atom) = node {
            *out += &self.atom(atom).map_err(|what| self.refusal(&what, formula))?;
            return Ok(());
        }
        let (symbol, count) = (self.symbol(node), formula.operands().count());
        if count < 2 {
            *out += &symbol;
        }
        for (at, operand) in formula.operands().enumerate() {
            match (at, count) {
                (0, 1) if symbol != "!" => *out += " ",
                (0, _) => {}
                _ => out.extend([" ", &symbol, " "]),
            }
            let is_plain = match operand.operands().count() {
                0 => true,
                1 => self == Self::Latex || (count == 1 && symbol != "!"),
                _ => false,
            };
            *out += if is_plain { "" } else { "(" };
            self.write(operand, out)?;
            *out += if is_plain { "" } else { ")" };
        }
        Ok(())
    }

    fn atom(self, atom: &Atom) -> Result<String, String> {
        let is_word = leading_word(atom) == &**atom && atom.is_ascii();
        let is_lower = is_word && atom.starts_with(char::is_lowercase) && !is_reserved(atom);
        let expression = atom.expression();
        match self {
            Self::Spot if is_lower => Ok(atom.to_string()),
            Self::Spot => Ok(quoted(atom)),
            Self::Smv => expression.operand(Language::Smv),
            Self::Latex => expression.operand(Language::Latex),
            Self::Spin => {
                let is_operator = |name: &&str| {
                    let word = leading_word(name);
                    SPIN_WORDS.contains(&word)
                        || (is_reserved(word)
                            && !word.starts_with(['F', 'G'])
                            && !"YZOHSMR".contains(word))
                };
                if let Some(name) = expression.names().find(is_operator) {
                    return Err(format!("the name `{name}`"));
                }
                if expression.parts().any(|it| matches!(it, Expression::Conditional(_))) {
                    return Err("a conditional expression".to_owned());
                }
                let text = expression.written(Language::Promela)?;
                // `spin -f` takes only a word in lower case for a name.
                Ok(if is_lower { text } else { format!("({text})") })
            }
        }
    }

    fn symbol(self, node: &Node) -> String {
        let own = symbol(node, Notation::Letters);
        match (self, node) {
            (Self::Spin, _) => symbol(node, Notation::Promela),
            (Self::Smv, Node::Constant(_)) => own.to_uppercase(),
            (Self::Smv, _) => own.replace("..", ",").replace('R', "V"),
            (Self::Spot, _) => own.replace("..", ":"),
            (Self::Latex, _) => match own.as_str() {
                "true" => r"\top".to_owned(),
                "false" => r"\bot".to_owned(),
                "!" => r"\lnot".to_owned(),
                "&" => r"\land".to_owned(),
                "|" => r"\lor".to_owned(),
                "->" => r"\rightarrow".to_owned(),
                "<->" => r"\leftrightarrow".to_owned(),
                "xor" => r"\oplus".to_owned(),
                _ => {
                    let (letter, window) = own.split_at(1);
                    let class = if node.operands().count() == 1 { "mathop" } else { "mathbin" };
                    let window = match window {
                        "" => String::new(),
                        _ => format!("_{{{}}}", window.replace("..", ",")),
                    };
                    format!(r"\{class}{{\mathsf{{{letter}}}{window}}}")
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ltl::arbitrary::for_all;
    use crate::ltl::{Dialect, Parser, Trace};

    fn exported(text: &str, target: Target) -> String {
        let formula: Formula = text.parse().unwrap();
        formula.exported(target).unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn what_is_written_reads_back_with_the_same_meaning() {
        for_all(1000, 6, |(formula, traces): (Formula, Vec<Trace>)| {
            let has_past = formula.occurrences().any(|it| it.node().is_past());
            let counts_steps = formula.occurrences().any(|it| {
                it.node().window().is_some() || matches!(it.node(), Node::Unary(Unary::Next, _))
            });
            let pairs = [
                (Target::Smv, Dialect::Smv),
                (Target::Spin, Dialect::Spin),
                (Target::Spin, Dialect::Promela),
                (Target::Spot, Dialect::Spot),
            ];
            pairs.into_iter().all(|(target, dialect)| match formula.exported(target) {
                Err(_) => {
                    has_past && target != Target::Smv || counts_steps && target == Target::Spin
                }
                Ok(text) => {
                    let read = Parser::new().dialect(dialect).parse(&text).unwrap().into_formula();
                    traces.iter().all(|trace| trace.satisfies(&read) == trace.satisfies(&formula))
                }
            })
        });
    }

    #[test]
    fn atoms_are_rewritten_or_refused_by_name() {
        for (text, target, expected) in [
            ("abs(x - y) <= 2", Target::Spin, "(((x - y) * (1 - 2 * ((x - y) < 0))) <= 2)"),
            ("n % 2 == 0 & s != idle", Target::Smv, "((n mod 2) = 0) & (!(s = idle))"),
            ("Fault U n > 3", Target::Spot, r#""Fault" U "n > 3""#),
            ("G \"a_b}\"", Target::Latex, r"\mathop{\mathsf{G}} \textit{a\_b\}}"),
            ("s == \"a\" & a > 1", Target::Smv, "which is also a variable"),
            ("s == \"TRUE\"", Target::Smv, "the name `TRUE` cannot be written"),
            ("x > prev(x)", Target::Smv, "`prev` cannot be written for NuSMV"),
            ("x > 0.5", Target::Spin, "the real number 0.5 cannot"),
            ("G \"a } b\"", Target::Spin, "the name `a } b` cannot"),
            ("G init", Target::Smv, "the name `init` cannot"),
            ("F[0..5000] a", Target::Spin, "`F[0..5000]` cannot"),
        ] {
            let found = exported(text, target);
            assert!(found.contains(expected), "{found}");
        }
    }
}
