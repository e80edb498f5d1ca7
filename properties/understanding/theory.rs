//! Which values atoms can have together, given their definitions and their comparisons.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hashbrown::HashMap;

use super::word::{Letter, Word};
use crate::ltl::comparison::{self, Comparison, Relation, Value};
use crate::ltl::syntax::{Binary, Junction, Node};
use crate::ltl::text::{Error, Excerpt, Result};
use crate::ltl::{Formula, Trace};

/// The guesses after which a step is taken to be possible, which raises no false alarm.
const MOST_GUESSES: usize = 2000;

pub(super) type Literal<'a> = (&'a str, bool);

/// What `idle` and `busy` are in `state == idle` and `state == busy`. Only a model knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Names {
    /// Variables, perhaps. Nothing is called impossible that some model can do.
    #[default]
    MayBeEqual,
    /// Different constants. Nothing is offered that some model cannot do.
    Differ,
}

#[derive(Debug, Default)]
pub(crate) struct Theory {
    definitions: BTreeMap<String, Formula>,
    names: Names,
    /// Parsing an atom costs more than all else here.
    constraints: RefCell<HashMap<String, Rc<Constraint>>>,
}

#[derive(Debug)]
struct Constraint {
    comparison: Comparison,
    has_fraction: bool,
}

impl Theory {
    pub(crate) fn new(definitions: BTreeMap<String, Formula>, names: Names) -> Self {
        Self { definitions, names, constraints: RefCell::default() }
    }

    /// The names that [`Names::Differ`] tells apart in `formula`, by the variable they are for.
    pub(crate) fn distinguished_names(formula: &Formula) -> Vec<BTreeSet<String>> {
        let mut groups: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for found in formula.atoms().into_iter().filter_map(equality_with_name) {
            if let Value::Text(name) = found.value {
                groups.entry(found.variable).or_default().insert(name);
            }
        }
        groups.into_values().filter(|names| names.len() > 1).collect()
    }

    /// The model's variables and plain atoms that `formula` reads. Formulas that share none of
    /// them cannot constrain each other.
    pub(crate) fn variables(&self, formula: &Formula) -> BTreeSet<String> {
        let variable = |atom: &str| self.constraint(atom).comparison.variable.clone();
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
        self.can_meet(&goals, &mut chosen, &mut { MOST_GUESSES })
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
    /// neither names nor settles, directly or through definitions, is false.
    pub(crate) fn word(&self, trace: &Trace, text: &Excerpt, atoms: &[&str]) -> Result<Word> {
        let defined = self
            .definitions
            .iter()
            .flat_map(|(name, meaning)| meaning.atoms().into_iter().chain([name.as_str()]));
        let relevant: BTreeSet<_> = defined.chain(atoms.iter().copied()).collect();
        let columns: Vec<_> = relevant.iter().map(|&atom| (atom, trace.settled(atom))).collect();
        let letter = |step: usize| {
            let given = columns.iter().filter_map(|(atom, values)| Some((*atom, values[step]?)));
            let given: Vec<Literal> = given.collect();
            if !self.is_possible(&given) {
                return Err(Error::at(text.whole(), format!("step {step} is impossible"))
                    .note("by their definitions and comparisons, its atoms exclude each other"));
            }
            let is_true = |&&atom: &&&str| {
                let denied = [&given[..], &[(atom, false)]].concat();
                given.contains(&(atom, true)) || !self.is_possible(&denied)
            };
            Ok(atoms.iter().filter(is_true).map(|&atom| atom.to_owned()).collect())
        };
        let steps = (0..trace.len()).map(letter).collect::<Result<_>>()?;
        Ok(Word { steps, prefix: trace.prefix_len() })
    }

    /// Whether `chosen` can be extended so that each formula of `goals` has its value.
    fn can_meet<'a>(
        &self,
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
        if !self.are_consistent(chosen) {
            return false;
        }
        let Some((atom, likely)) = open.filter(|_| *guesses > 0) else { return true };
        *guesses -= 1;
        [likely, !likely].into_iter().any(|guess| {
            chosen.push((atom, guess));
            let is_met = self.can_meet(goals, chosen, guesses);
            chosen.pop();
            is_met
        })
    }

    /// Whether each variable has a value that fits. It is whole unless compared with a fraction.
    fn are_consistent(&self, literals: &[Literal]) -> bool {
        let mut all: Vec<_> = literals.iter().map(|it| (self.constraint(it.0), it.1)).collect();
        all.sort_by(|a, b| a.0.comparison.variable.cmp(&b.0.comparison.variable));
        all.chunk_by(|a, b| a.0.comparison.variable == b.0.comparison.variable).all(|group| {
            let is_whole = |it: &Constraint| {
                matches!(it.comparison.value, Value::Number(_)) && !it.has_fraction
            };
            if !group.iter().all(|(it, _)| is_whole(it)) {
                return comparison::satisfiable(group.iter().map(|it| (&it.0.comparison, it.1)));
            }
            let fits = |value: f64| {
                group.iter().all(|(it, truth)| it.comparison.holds(&Value::Number(value)) == *truth)
            };
            group.iter().any(|(it, _)| match it.comparison.value {
                Value::Number(bound) => [bound, bound - 1.0, bound + 1.0].into_iter().any(fits),
                Value::Text(_) => false,
            })
        })
    }

    fn constraint(&self, atom: &str) -> Rc<Constraint> {
        let read = || {
            let comparison = match equality_with_name(atom) {
                // A name says nothing about the numbers that the variable is compared with.
                Some(found) if self.names == Names::Differ => {
                    Comparison { variable: found.variable + " by name", ..found }
                }
                _ => comparison::constraint(atom),
            };
            // A point counts even in `20.0`, and beyond 2^53 a number has no whole neighbour.
            let is_rough = |number: f64| number.fract() != 0.0 || number + 1.0 == number;
            let has_fraction = atom.matches('.').count() > comparison.variable.matches('.').count()
                || matches!(comparison.value, Value::Number(number) if is_rough(number));
            Rc::new(Constraint { comparison, has_fraction })
        };
        Rc::clone(self.constraints.borrow_mut().entry_ref(atom).or_insert_with(read))
    }
}

fn equality_with_name(atom: &str) -> Option<Comparison> {
    let is_equality = |relation| matches!(relation, Relation::Equal | Relation::Unequal);
    Comparison::of(atom).filter(|found| found.is_symbol && is_equality(found.relation))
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
