//! One step of a trace, and what it settles.

use std::fmt;

use crate::ltl::comparison::{Comparison, Relation, Value, constraint, satisfiable};
use crate::ltl::parse::grammar::{Shape, Tree};
use crate::ltl::parse::predicate::{in_c, inspect, spelling};
use crate::ltl::parse::token::{Kind, Token};
use crate::ltl::syntax::Formula;
use crate::ltl::text::{Excerpt, Place};

#[derive(Clone)]
pub(super) enum Fact {
    Literal(String, bool),
    Value(String, Value),
}

#[derive(Clone)]
pub(super) struct Step {
    facts: Vec<(Fact, Option<Place>)>,
    /// Each fact as a comparison, with its truth.
    constraints: Vec<(Comparison, bool)>,
    /// The variables with a known value. Of two values for one variable the first counts.
    values: Vec<(String, Value)>,
}

impl Step {
    pub(super) fn new(facts: Vec<(Fact, Option<Place>)>) -> Self {
        let (mut constraints, mut values, mut equalities) = (vec![], vec![], vec![]);
        for (fact, _) in &facts {
            match fact {
                Fact::Value(variable, value) => {
                    let (variable, value) = (variable.clone(), value.clone());
                    values.push((variable.clone(), value.clone()));
                    let relation = Relation::Equal;
                    constraints
                        .push((Comparison { variable, relation, value, is_symbol: false }, true));
                }
                Fact::Literal(atom, truth) => {
                    constraints.push((constraint(atom), *truth));
                    let equal = if *truth { Relation::Equal } else { Relation::Unequal };
                    let equality = Comparison::of(atom).filter(|found| found.relation == equal);
                    equalities.extend(equality.map(|found| (found.variable, found.value)));
                }
            }
        }
        values.append(&mut equalities);
        Self { facts, constraints, values }
    }

    pub(super) fn facts(&self) -> &[(Fact, Option<Place>)] {
        &self.facts
    }

    pub(super) fn is_possible(&self) -> bool {
        let has_values = self.facts.iter().any(|(fact, _)| matches!(fact, Fact::Value(..)));
        let agrees = |(fact, _): &(Fact, _)| match fact {
            Fact::Literal(atom, truth) if has_values => {
                inspect(atom, |tree, excerpt| self.compute(tree, excerpt))
                    .is_none_or(|value| value.is_true() == *truth)
            }
            _ => true,
        };
        satisfiable(self.constraints.iter().map(|(comparison, truth)| (comparison, *truth)))
            && self.facts.iter().all(agrees)
    }

    fn named(&self, atom: &str) -> Option<bool> {
        self.facts.iter().find_map(|(fact, _)| match fact {
            Fact::Literal(name, truth) if name == atom => Some(*truth),
            _ => None,
        })
    }

    /// The truth of `comparison`, if the step's facts leave it only one.
    fn decides(&self, comparison: &Comparison) -> Option<bool> {
        let related =
            self.constraints.iter().filter(|(known, _)| known.variable == comparison.variable);
        let related = related.map(|(known, truth)| (known, *truth));
        related.clone().next()?;
        let is_forced = |truth: &bool| !satisfiable(related.clone().chain([(comparison, !truth)]));
        [true, false].into_iter().find(is_forced)
    }

    /// The value of an expression, if the step gives a value to each of its variables.
    fn compute(&self, tree: &Tree<'_>, excerpt: &Excerpt) -> Option<Value> {
        match &tree.shape {
            Shape::Leaf(token) if token.kind != Kind::Name => Value::of(tree),
            Shape::Prefix(operator, operand) => {
                let Value::Number(number) = self.compute(operand, excerpt)? else { return None };
                Some(Value::Number(match operator.text {
                    "-" => -number,
                    "~" => !(number as i64) as f64,
                    _ => f64::from(number == 0.0),
                }))
            }
            Shape::Chain(operands, operators) => {
                let mut left = self.compute(&operands[0], excerpt)?;
                for (operator, operand) in operators.iter().zip(&operands[1..]) {
                    // Beside a text, a name without a value is a symbol, as in `state == idle`.
                    let symbol = || Value::of(operand).filter(|_| matches!(left, Value::Text(_)));
                    let right = self.compute(operand, excerpt).or_else(symbol)?;
                    left = apply(operator, &left, &right)?;
                }
                Some(left)
            }
            _ => {
                let name = spelling(tree, excerpt).ok()?;
                self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone())
            }
        }
    }
}

/// The truth of `atom` at each of `steps`. What a step does not settle is false.
pub(super) fn truths(atom: &str, steps: &[&Step]) -> Vec<bool> {
    settled(atom, steps).into_iter().map(Option::unwrap_or_default).collect()
}

/// The truth of `atom` at each of `steps` that names or settles it.
pub(super) fn settled(atom: &str, steps: &[&Step]) -> Vec<Option<bool>> {
    let comparison = constraint(atom);
    let judge = |compute: &dyn Fn(&Step) -> Option<Value>| {
        let truth = |step: &&Step| {
            let settled = step.named(atom).or_else(|| Some(compute(step)?.is_true()));
            settled.or_else(|| step.decides(&comparison))
        };
        steps.iter().map(truth).collect()
    };
    let has_values = steps.iter().any(|step| !step.values.is_empty());
    let computed =
        || inspect(atom, |tree, excerpt| Some(judge(&|step| step.compute(tree, excerpt))));
    has_values.then(computed).flatten().unwrap_or_else(|| judge(&|_| None))
}

/// C's operators. Whole numbers divide as integers.
fn apply(operator: &Token<'_>, left: &Value, right: &Value) -> Option<Value> {
    if let Some(relation) = Relation::of(operator) {
        return Some(Value::Number(relation.holds(left, right).into()));
    }
    let (&Value::Number(a), &Value::Number(b)) = (left, right) else { return None };
    let (whole_a, whole_b) = (a as i64, b as i64);
    let number = match in_c(operator)?.0 {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" if a.fract() == 0.0 && b.fract() == 0.0 => (a / b).trunc(),
        "/" => a / b,
        "%" => a % b,
        "&&" => f64::from(a != 0.0 && b != 0.0),
        "||" => f64::from(a != 0.0 || b != 0.0),
        "&" => (whole_a & whole_b) as f64,
        "|" => (whole_a | whole_b) as f64,
        "^" => (whole_a ^ whole_b) as f64,
        "<<" => whole_a.checked_shl(whole_b.try_into().ok()?)? as f64,
        ">>" => whole_a.checked_shr(whole_b.try_into().ok()?)? as f64,
        _ => return None,
    };
    number.is_finite().then_some(Value::Number(number))
}

/// The variables that an atom reads, from left to right.
pub(super) fn variables(atom: &str) -> Vec<String> {
    fn gather(tree: &Tree<'_>, excerpt: &Excerpt, found: &mut Vec<String>) {
        match &tree.shape {
            Shape::Leaf(token) if token.kind != Kind::Name => {}
            Shape::Prefix(_, operand) => gather(operand, excerpt, found),
            Shape::Chain(operands, _) => {
                operands.iter().for_each(|tree| gather(tree, excerpt, found))
            }
            _ => found.extend(spelling(tree, excerpt)),
        }
    }
    let mut found = vec![];
    inspect(atom, |tree, excerpt| {
        gather(tree, excerpt, &mut found);
        Some(())
    });
    found
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.facts.is_empty() {
            return f.write_str("-");
        }
        let written = self.facts.iter().map(|(fact, _)| match fact {
            Fact::Literal(atom, true) => Formula::atom(atom).to_string(),
            Fact::Literal(atom, false) => Formula::atom(atom).negated().to_string(),
            Fact::Value(variable, value) => format!("{} = {value}", Formula::atom(variable)),
        });
        f.write_str(&written.collect::<Vec<_>>().join(" & "))
    }
}
