//! Which values atoms can have together, given their definitions and their comparisons.

use std::collections::{BTreeMap, BTreeSet};

use super::word::{Letter, Word};
use crate::ltl::comparison::{self, Comparison};
use crate::ltl::syntax::{Binary, Junction, Node};
use crate::ltl::text::{Error, Excerpt, Result};
use crate::ltl::{Formula, Trace};

/// The guesses after which a step is taken to be possible, which raises no false alarm.
const MOST_GUESSES: usize = 2000;

pub(super) type Literal<'a> = (&'a str, bool);

#[derive(Clone, Debug, Default)]
pub(crate) struct Theory {
    definitions: BTreeMap<String, Formula>,
}

impl Theory {
    pub(crate) fn new(definitions: BTreeMap<String, Formula>) -> Self {
        Self { definitions }
    }

    /// The model's variables and plain atoms that `formula` reads. Formulas that share none of
    /// them cannot constrain each other.
    pub(crate) fn variables(&self, formula: &Formula) -> BTreeSet<String> {
        let variable = |atom: &str| Comparison::of(atom).map_or(atom.into(), |it| it.variable);
        let expanded = formula.substituted(&|name| self.definitions.get(name).cloned());
        expanded.atoms().into_iter().map(variable).collect()
    }

    pub(super) fn is_possible(&self, literals: &[Literal]) -> bool {
        let (mut chosen, mut goals) = (Vec::new(), Vec::new());
        for &(atom, value) in literals {
            match self.definitions.get(atom) {
                Some(meaning) => goals.push((meaning, value)),
                None => chosen.push((atom, value)),
            }
        }
        can_meet(&goals, &mut chosen, &mut { MOST_GUESSES })
    }

    pub(super) fn allows(&self, letter: &Letter, atoms: &[&str]) -> bool {
        let literals: Vec<_> = atoms.iter().map(|&atom| (atom, letter.contains(atom))).collect();
        self.is_possible(&literals)
    }

    /// A possible step with the `fixed` values, and as many of the `wanted` as those allow.
    pub(super) fn nearest(&self, fixed: &[Literal], wanted: &[Literal]) -> Letter {
        let mut literals = [fixed, wanted].concat();
        if !self.is_possible(&literals) {
            for last in fixed.len()..literals.len() {
                if !self.is_possible(&literals[..=last]) {
                    literals[last].1 ^= true;
                }
            }
        }
        literals.into_iter().filter(|(_, value)| *value).map(|(atom, _)| atom.into()).collect()
    }

    /// The values of `atoms` along the trace that was read from `text`. An atom that a step
    /// neither names nor settles is false.
    pub(crate) fn word(&self, trace: &Trace, text: &Excerpt, atoms: &[&str]) -> Result<Word> {
        let letter = |step: usize| {
            let written: Vec<_> = trace.step(step).collect();
            if !self.is_possible(&written) {
                return Err(Error::at(text.whole(), format!("step {step} is impossible"))
                    .note("the definitions of its atoms contradict each other"));
            }
            let is_true = |atom: &&&str| {
                let is_named = |value| written.contains(&(atom, value));
                let can_be = |value| self.is_possible(&[&written[..], &[(atom, value)]].concat());
                is_named(true) || (!is_named(false) && !can_be(false))
            };
            Ok(atoms.iter().filter(is_true).map(|&atom| atom.to_owned()).collect())
        };
        let steps = (0..trace.len()).map(letter).collect::<Result<_>>()?;
        Ok(Word { steps, prefix: trace.prefix_len() })
    }
}

/// Whether `chosen` can be extended so that each formula of `goals` has its value.
fn can_meet<'a>(
    goals: &[(&'a Formula, bool)],
    chosen: &mut Vec<Literal<'a>>,
    guesses: &mut usize,
) -> bool {
    let mut open = None;
    for &(goal, wanted) in goals {
        match value(goal, chosen) {
            Ok(found) if found != wanted => return false,
            Ok(_) => {}
            Err(atom) => open = open.or(Some((atom, wanted))),
        }
    }
    if !comparison::consistent(chosen) {
        return false;
    }
    let Some((atom, likely)) = open.filter(|_| *guesses > 0) else { return true };
    *guesses -= 1;
    [likely, !likely].into_iter().any(|guess| {
        chosen.push((atom, guess));
        let is_met = can_meet(goals, chosen, guesses);
        chosen.pop();
        is_met
    })
}

/// The value of a definition, or else an atom that it still depends on.
fn value<'a>(formula: &'a Formula, chosen: &[Literal]) -> Result<bool, &'a str> {
    match formula.node() {
        Node::Constant(value) => Ok(*value),
        Node::Atom(atom) => {
            chosen.iter().find(|(other, _)| *other == &**atom).map(|found| found.1).ok_or(atom)
        }
        // A definition has no temporal operator, so this one is `!`.
        Node::Unary(_, operand) | Node::Bounded(_, operand) => Ok(!value(operand, chosen)?),
        Node::Binary(operator, left, right) => {
            let (left, right) = (value(left, chosen)?, value(right, chosen)?);
            Ok(match operator {
                Binary::Equivalent => left == right,
                Binary::Xor => left != right,
                _ => !left || right,
            })
        }
        Node::Junction(operator, operands) => {
            let deciding = *operator == Junction::Or;
            let mut outcome = Ok(!deciding);
            for operand in operands {
                match value(operand, chosen) {
                    Ok(found) if found == deciding => return Ok(deciding),
                    found => outcome = outcome.and(found),
                }
            }
            outcome
        }
    }
}
