//! An expression in the language of another tool.

use super::expression::{Expression, Function, Operator, Relation};
use super::scalar::{Operation, Scalar};
use crate::ltl::grammar::{continues_word, leading_word};
use crate::ltl::quote::quoted;

/// Spin's formulas have no `abs`, `min`, `max` or conditional. The arithmetic that stands for the
/// first three repeats their arguments.
const LONGEST_TEXT: usize = 1 << 20;

/// NuSMV's keywords that could be taken for names.
const SMV_KEYWORDS: &str = "A ABF ABG AF AG AX ASSIGN BU COMPASSION COMPUTE CONSTANTS CONSTRAINT \
    CTLSPEC DEFINE E EBF EBG EF EG EX F FAIRNESS FALSE FROZENVAR G H IN INIT INVAR INVARSPEC ISA IVAR \
    JUSTICE LTLSPEC MAX MIN MIRROR MODULE NAME O PRED PSLSPEC S SPEC T TRANS TRUE U V VAR X Y Z abs array \
    bool boolean case count esac extend in init integer max min mod next of process real resize \
    signed sizeof swconst toint union unsigned uwconst word word1 xnor xor";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    /// Lariat's own.
    Default,
    Promela,
    Smv,
    Latex,
}

/// A text, or the part of an expression that the language has no way to say.
type Written = Result<String, String>;

impl Expression {
    pub(crate) fn written(&self, language: Language) -> Written {
        let text = match self {
            Self::Constant(value) => constant(value, language)?,
            Self::Variable(word) | Self::Word(word) => name(word, language)?,
            Self::Is { variable, text, is_word: false } => {
                equality(variable, &Self::Constant(Scalar::Text(text.clone().into())), language)?
            }
            Self::Is { variable, text: word, .. }
            | Self::Same { left: variable, word, .. }
            | Self::IsNull { variable, word } => {
                equality(variable, &Self::Word(word.clone()), language)?
            }
            Self::Not(operand) => {
                let not = if language == Language::Latex { r"\lnot " } else { "!" };
                format!("{not}{}", operand.operand(language)?)
            }
            Self::Chain(first, rest) => {
                let mut text = first.operand_before(rest[0].0, language)?;
                for (operator, next) in rest {
                    let next = next.operand_before(*operator, language)?;
                    text.extend([" ", symbol(*operator, language)?, " ", &next]);
                }
                text
            }
            Self::Conditional(parts) => {
                let [test, then, otherwise] = parts.each_ref().map(|it| it.operand(language));
                let (test, then, otherwise) = (test?, then?, otherwise?);
                match language {
                    Language::Smv => format!("({test} ? {then} : {otherwise})"),
                    Language::Latex => format!(r"({test} \mathbin{{?}} {then} : {otherwise})"),
                    _ => format!("({test} -> {then} : {otherwise})"),
                }
            }
            Self::Call { function, arguments, text } => call(*function, arguments, text, language)?,
        };
        if text.len() > LONGEST_TEXT { Err("an atom this long".to_owned()) } else { Ok(text) }
    }

    /// The text, in parentheses unless it is one piece.
    pub(crate) fn operand(&self, language: Language) -> Written {
        let text = self.written(language)?;
        Ok(match self {
            Self::Chain(..) | Self::Is { .. } | Self::Not(_) => format!("({text})"),
            _ => text,
        })
    }

    /// The same, but every language computes before it compares, and multiplies before it adds.
    fn operand_before(&self, operator: Operator, language: Language) -> Written {
        use Operation::{Add, Divide, Multiply, Subtract};
        let Self::Chain(_, rest) = self else { return self.operand(language) };
        match (rest[0].0, operator) {
            (Operator::Compute(Add | Subtract | Multiply | Divide), Operator::Compare(_))
            | (Operator::Compute(Multiply | Divide), Operator::Compute(Add | Subtract)) => {
                self.written(language)
            }
            _ => self.operand(language),
        }
    }
}

fn equality(variable: &str, value: &Expression, language: Language) -> Written {
    let equals = symbol(Operator::Compare(Relation::Equal), language)?;
    Ok(format!("{} {equals} {}", name(variable, language)?, value.written(language)?))
}

fn call(function: Function, arguments: &[Expression], text: &str, language: Language) -> Written {
    let write = |it: &Expression| match language {
        Language::Promela => it.operand(language),
        _ => it.written(language),
    };
    let parts = arguments.iter().map(write).collect::<Result<Vec<_>, _>>()?;
    let word = if function == Function::Min { "min" } else { "max" };
    let pair = |a: String, b: &String| match language {
        _ if a.len() > LONGEST_TEXT => a,
        Language::Promela if function == Function::Min => {
            format!("(({a} < {b}) * {a} + ({a} >= {b}) * {b})")
        }
        Language::Promela => format!("(({a} > {b}) * {a} + ({a} <= {b}) * {b})"),
        _ => format!("{word}({a}, {b})"),
    };
    let first = &parts[0];
    Ok(match (function, language) {
        (_, Language::Default) => text.to_owned(),
        (Function::Previous, Language::Latex) => format!(r"\mathrm{{prev}}({})", parts.join(", ")),
        (Function::Previous, _) => return Err(format!("`{}`", leading_word(text))),
        (Function::Abs, Language::Latex) => format!(r"\left| {first} \right|"),
        (Function::Abs, Language::Smv) => format!("abs({first})"),
        (Function::Abs, _) => format!("({first} * (1 - 2 * ({first} < 0)))"),
        (_, Language::Latex) => format!(r"\{word}({})", parts.join(", ")),
        _ => parts[1..].iter().fold(first.clone(), pair),
    })
}

fn constant(value: &Scalar, language: Language) -> Written {
    Ok(match (value, language) {
        (Scalar::Truth(truth), Language::Smv) => truth.to_string().to_uppercase(),
        (Scalar::Truth(truth), Language::Latex) => format!(r"\mathrm{{{truth}}}"),
        (Scalar::Text(text), Language::Latex) => format!(r"\texttt{{{}}}", escaped(text)),
        (Scalar::Text(text), Language::Smv) if leading_word(text) == text => name(text, language)?,
        (Scalar::Text(text), Language::Promela | Language::Smv) => {
            return Err(format!("the text {}", quoted(text)));
        }
        (Scalar::Real(real), Language::Promela) => return Err(format!("the real number {real:?}")),
        (Scalar::Whole(whole), Language::Promela)
            if i32::try_from(whole.unsigned_abs()).is_err() =>
        {
            return Err(format!("a number as large as {whole}"));
        }
        // Spin drops the spaces from `x < -1` and `x - -1`, and then misreads them.
        (Scalar::Whole(whole @ ..0), Language::Promela) => format!("(0 - {})", -whole),
        _ => value.to_string(),
    })
}

/// A variable's name, which can have members, indices and arguments.
fn name(text: &str, language: Language) -> Written {
    let has_only = |marks: &str| {
        let mut depth = 0;
        let fits = |c: char| {
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            let is_inner = depth > 0 && " ,+-*/%".contains(c);
            c.is_ascii() && depth >= 0 && (continues_word(c) || marks.contains(c) || is_inner)
        };
        let is_comment = text.contains("--") || text.contains("/*") || text.contains("//");
        !leading_word(text).is_empty() && text.chars().all(fits) && depth == 0 && !is_comment
    };
    let is_keyword = || SMV_KEYWORDS.split_whitespace().any(|it| it == leading_word(text));
    match language {
        Language::Latex if text.chars().count() == 1 && has_only("") && text != "_" => {
            Ok(text.into())
        }
        Language::Latex => Ok(format!(r"\textit{{{}}}", escaped(text))),
        Language::Promela if !has_only("[]().@:?") => Err(format!("the name `{text}`")),
        Language::Smv if !has_only("[].") || text.contains('%') || is_keyword() => {
            Err(format!("the name `{text}`"))
        }
        _ => Ok(text.to_owned()),
    }
}

/// `text` for LaTeX's text mode.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{c}"),
        '\\' => r"\textbackslash{}".to_owned(),
        '^' => r"\textasciicircum{}".to_owned(),
        '~' => r"\textasciitilde{}".to_owned(),
        '<' => r"\textless{}".to_owned(),
        '>' => r"\textgreater{}".to_owned(),
        '|' => r"\textbar{}".to_owned(),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

pub(super) fn symbol(operator: Operator, language: Language) -> Result<&'static str, String> {
    use Operator::{And, Compare, Compute, Or};
    // NuSMV has bitwise operators only for words of a declared width.
    let (c, smv, latex) = match operator {
        Compare(Relation::Equal) => ("==", Some("="), "="),
        Compare(Relation::Unequal) => ("!=", Some("!="), r"\neq"),
        Compare(Relation::Less) => ("<", Some("<"), "<"),
        Compare(Relation::AtMost) => ("<=", Some("<="), r"\leq"),
        Compare(Relation::Greater) => (">", Some(">"), ">"),
        Compare(Relation::AtLeast) => (">=", Some(">="), r"\geq"),
        And => ("&&", Some("&"), r"\land"),
        Or => ("||", Some("|"), r"\lor"),
        Compute(Operation::Add) => ("+", Some("+"), "+"),
        Compute(Operation::Subtract) => ("-", Some("-"), "-"),
        Compute(Operation::Multiply) => ("*", Some("*"), r"\cdot"),
        Compute(Operation::Divide) => ("/", Some("/"), "/"),
        Compute(Operation::Remainder) => ("%", Some("mod"), r"\bmod"),
        Compute(Operation::BitAnd) => ("&", None, r"\mathbin{\&}"),
        Compute(Operation::BitOr) => ("|", None, r"\mathbin{|}"),
        Compute(Operation::BitXor) => ("^", None, r"\oplus"),
        Compute(Operation::ShiftLeft) => ("<<", None, r"\ll"),
        Compute(Operation::ShiftRight) => (">>", None, r"\gg"),
    };
    match language {
        Language::Smv => smv.ok_or_else(|| format!("the bitwise operator `{c}`")),
        Language::Latex => Ok(latex),
        _ => Ok(c),
    }
}
