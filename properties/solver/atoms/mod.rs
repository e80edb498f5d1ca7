//! From atoms to signals over linear inequalities.
//!
//! What is not linear is *opaque*: it becomes an unknown of its own. That adds runs and removes
//! none, so a conflict stays real.

mod term;

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use self::term::Term;
use super::arithmetic::{Number, Unknown, decimal};
use super::circuit::{Gate, Signal};
use super::tableau::{Quantity, Tableau};
use super::theory::{Declared, Sort, Theory};
use crate::ltl::Formula;
use crate::ltl::atom::{
    Arithmetic, Atom, Expression, Function, Language, Numbers, Operation, Operator, Relation,
    Scalar,
};
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Junction};

/// The values for which an operation that is not linear is worked out, and how many of the
/// formulas' own numbers are added to them.
const SAMPLES: std::ops::RangeInclusive<i128> = -2..=8;
const MOST_NUMERALS: usize = 8;

/// A variable's value at a step.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reading {
    Truth(Signal),
    Number(Unknown, Sort),
}

/// The atoms of some formulas, in a tableau.
#[derive(Debug, Default)]
pub(super) struct Atoms {
    pub signals: HashMap<Atom, Signal>,
    pub variables: BTreeMap<String, Reading>,
    /// The texts of the opaque parts.
    pub opaque: BTreeSet<String>,
    /// Where all of these hold, every opaque operation has its true value.
    pub samples: Vec<Signal>,
}

struct Lowering<'a> {
    theory: &'a Theory,
    tableau: &'a mut Tableau,
    atoms: Atoms,
    /// The terms that have unknowns of their own, by their texts.
    shared: HashMap<String, Term>,
    /// The quotients of whole numbers.
    quotients: HashMap<(Term, Number), Term>,
}

impl Atoms {
    pub(super) fn new(formulas: &[Formula], theory: &Theory, tableau: &mut Tableau) -> Self {
        let (atoms, shared, quotients) = Default::default();
        let mut lowering = Lowering { theory, tableau, atoms, shared, quotients };
        for (atom, _) in formulas.iter().flat_map(Formula::parsed_atoms) {
            if !lowering.atoms.signals.contains_key(atom) {
                let signal = match theory.definitions.get(&**atom) {
                    Some(definition) => lowering.definition(definition),
                    None => lowering.truth(atom.expression()),
                };
                lowering.atoms.signals.insert(atom.clone(), signal);
            }
        }
        lowering.atoms
    }
}

/// Whether a name such as `sin(x)` or `a[i + 1]` has a value to be worked out, as `a[1]` has not.
fn has_argument(name: &str) -> bool {
    let is_numeral = |it: &str| it.parse::<u64>().is_ok_and(|number| number.to_string() == it);
    let mut indices = name.split('[').skip(1).filter_map(|it| Some(it.split_once(']')?.0));
    name.contains(')') || !indices.all(is_numeral)
}

fn text(expression: &Expression) -> String {
    expression.written(Language::Default).unwrap_or_else(|_| format!("{expression:?}"))
}

impl Lowering<'_> {
    /// A definition has no temporal operator, and no named atom.
    fn definition(&mut self, formula: &Formula) -> Signal {
        let parts: Vec<_> = formula.operands().map(|it| self.definition(it)).collect();
        let circuit = &mut self.tableau.circuit;
        match formula.node() {
            Node::Constant(value) => Signal::TRUE.being(*value),
            Node::Atom(atom) => self.truth(atom.expression()),
            Node::Junction(Junction::And, _) => circuit.and(parts),
            Node::Junction(Junction::Or, _) => circuit.or(parts),
            Node::Binary(Binary::Implies, ..) => circuit.or([!parts[0], parts[1]]),
            Node::Binary(operator, ..) => {
                circuit.equivalence(parts[0], parts[1]).being(*operator == Binary::Equivalent)
            }
            Node::Unary(..) | Node::Bounded(..) => !parts[0],
        }
    }

    fn truth(&mut self, expression: &Expression) -> Signal {
        self.term(expression).is_true(self.tableau)
    }

    fn term(&mut self, expression: &Expression) -> Term {
        match expression {
            Expression::Constant(Scalar::Whole(whole)) => {
                Term::constant((*whole).into(), Numbers::Whole)
            }
            Expression::Constant(Scalar::Real(real)) => {
                Term::constant(decimal(*real), Numbers::Real)
            }
            Expression::Constant(Scalar::Text(text)) => self.symbol(text),
            Expression::Constant(other) => {
                Term::Truth(Signal::TRUE.being(other.is_true() == Ok(true)))
            }
            Expression::Variable(name) | Expression::Word(name) => self.name(name),
            Expression::Not(operand) => Term::Truth(!self.truth(operand)),
            Expression::Conditional(parts) => {
                Term::choice(self.truth(&parts[0]), self.term(&parts[1]), self.term(&parts[2]))
            }
            _ if self.mixes_texts_and_numbers(expression) => {
                self.opaque(text(expression), |this| {
                    let input = this.tableau.circuit.add(Gate::Input, false);
                    this.atoms.samples.push(Signal::FALSE);
                    Term::Truth(input)
                })
            }
            Expression::Is { variable, text, is_word } => {
                let (left, right) = (
                    self.name(variable),
                    if *is_word { self.name(text) } else { self.symbol(text) },
                );
                Term::Truth(left.related(Relation::Equal, &right, self.tableau))
            }
            Expression::Call { function: Function::Previous, arguments, text } => {
                self.shared(text.clone(), |this| this.previous(arguments))
            }
            Expression::Call { function, arguments, .. } => {
                let mut terms: Vec<_> = arguments.iter().map(|it| self.term(it)).collect();
                if *function == Function::Abs {
                    terms.push(terms[0].times(&-Number::ONE));
                }
                let extreme = if *function == Function::Min { Term::min } else { Term::max };
                let pair = |a: Term, b: Term| extreme(a.small(self.tableau), b.small(self.tableau));
                terms.into_iter().reduce(pair).unwrap_or(Term::Truth(Signal::FALSE))
            }
            Expression::Chain(first, rest) => {
                let first_term = self.term(first);
                rest.iter().enumerate().fold(first_term, |left, (at, (operator, right))| {
                    let so_far = || text(&Expression::Chain(first.clone(), rest[..=at].to_vec()));
                    let right = self.term(right);
                    self.applied(&left, *operator, &right, &so_far)
                })
            }
            Expression::Same { .. } | Expression::IsNull { .. } => unreachable!("it is not bound"),
        }
    }

    /// Whether a text is compared with a number, or by its order.
    fn mixes_texts_and_numbers(&self, expression: &Expression) -> bool {
        let is_text = |it: &Expression| matches!(it, Expression::Constant(Scalar::Text(_)));
        let is_number = |name: &String| self.theory.sort(name) > Some(Sort::Symbol);
        match expression {
            Expression::Is { variable, is_word, .. } => !is_word && is_number(variable),
            Expression::Chain(first, rest) => {
                (is_text(first) || rest.iter().any(|(_, it)| is_text(it)))
                    && expression.variables().any(is_number)
            }
            _ => false,
        }
    }

    /// A constant or a text, as its number among the theory's. Any other number is another value.
    fn symbol(&self, text: &str) -> Term {
        let at = self.theory.symbols.partition_point(|it| it.as_str() < text);
        Term::constant(Number::from(at + 1), Numbers::Whole)
    }

    fn name(&mut self, name: &str) -> Term {
        let Some(sort) = self.theory.sort(name) else { return self.symbol(name) };
        let reading =
            self.atoms.variables.get(name).copied().unwrap_or_else(|| self.variable(name, sort));
        match reading {
            Reading::Truth(signal) => Term::Truth(signal),
            Reading::Number(unknown, _) => Term::of(unknown, self.tableau),
        }
    }

    /// Adds a variable, with what its declaration says.
    fn variable(&mut self, name: &str, sort: Sort) -> Reading {
        let reading = match sort {
            Sort::Truth => Reading::Truth(self.tableau.circuit.add(Gate::Input, false)),
            _ => Reading::Number(
                self.tableau.unknown(Quantity { is_whole: sort != Sort::Real, source: None }),
                sort,
            ),
        };
        self.atoms.variables.insert(name.to_owned(), reading);
        self.atoms.opaque.extend(has_argument(name).then(|| name.to_owned()));
        let value = self.name(name);
        match self.theory.declared(name) {
            Some(Declared::Range(low, high)) => {
                for (relation, end) in [(Relation::AtLeast, low), (Relation::AtMost, high)] {
                    let end = Term::constant((*end).into(), Numbers::Whole);
                    let within = value.related(relation, &end, self.tableau);
                    self.tableau.invariants.push(within);
                }
            }
            Some(Declared::Enumeration(members)) => {
                let members: Vec<_> = members.iter().map(|it| self.symbol(it)).collect();
                let cases: Vec<_> = members
                    .iter()
                    .map(|it| value.related(Relation::Equal, it, self.tableau))
                    .collect();
                let any = self.tableau.circuit.or(cases);
                self.tableau.invariants.push(any);
            }
            _ => {}
        }
        reading
    }

    fn shared(&mut self, text: String, make: impl FnOnce(&mut Self) -> Term) -> Term {
        self.shared.get(&text).cloned().unwrap_or_else(|| {
            let term = make(self);
            self.shared.insert(text, term.clone());
            term
        })
    }

    fn opaque(&mut self, text: String, make: impl FnOnce(&mut Self) -> Term) -> Term {
        self.atoms.opaque.insert(text.clone());
        self.shared(text, make)
    }

    fn previous(&mut self, arguments: &[Expression]) -> Term {
        let (operand, initial) =
            (self.term(&arguments[0]), self.term(&arguments[arguments.len() - 1]));
        let is_later = self.tableau.memory(Signal::TRUE);
        if let Term::Truth(signal) = operand {
            return Term::choice(is_later, Term::Truth(self.tableau.memory(signal)), initial);
        }
        let source = operand.unknown(self.tableau);
        let is_whole = self.tableau.quantities[source.0].is_whole;
        let before = Term::of(
            self.tableau.unknown(Quantity { is_whole, source: Some(source) }),
            self.tableau,
        );
        if is_whole && !initial.is_whole() {
            return Term::choice(is_later, before, initial);
        }
        let starts = before.related(Relation::Equal, &initial, self.tableau);
        let invariant = self.tableau.circuit.or([is_later, starts]);
        self.tableau.invariants.push(invariant);
        before
    }

    fn applied(
        &mut self,
        left: &Term,
        operator: Operator,
        right: &Term,
        text: &dyn Fn() -> String,
    ) -> Term {
        match operator {
            Operator::Compare(relation) => Term::Truth(left.related(relation, right, self.tableau)),
            Operator::And | Operator::Or => {
                let is_and = operator == Operator::And;
                let sides = [left, right].map(|it| it.is_true(self.tableau).being(is_and));
                Term::Truth(self.tableau.circuit.and(sides).being(is_and))
            }
            Operator::Compute(operation) => {
                self.linear(left, operation, right).unwrap_or_else(|| {
                    self.opaque(text(), |this| this.sampled(left, operation, right))
                })
            }
        }
    }

    /// The result of an operation, if that can be said with inequalities.
    fn linear(&mut self, left: &Term, operation: Operation, right: &Term) -> Option<Term> {
        let are_whole = left.is_whole() && right.is_whole();
        let is_rounded = are_whole && self.theory.numbers == Numbers::Whole;
        let result = match (left.as_constant(), operation, right.as_constant()) {
            (_, Operation::Add, _) => left.plus(right, self.tableau),
            (_, Operation::Subtract, _) => left.plus(&right.times(&-Number::ONE), self.tableau),
            (_, Operation::Multiply, Some(factor)) => left.times(&factor),
            (Some(factor), Operation::Multiply, _) => right.times(&factor),
            (_, Operation::Divide | Operation::Remainder, Some(divisor)) if divisor.is_zero() => {
                return None;
            }
            (_, Operation::Divide, Some(divisor)) if is_rounded => self.quotient(left, divisor),
            (_, Operation::Divide, Some(divisor)) => {
                return Some(left.times(&(Number::ONE / divisor)).real());
            }
            (_, Operation::Remainder, Some(divisor)) => {
                let multiple = self.quotient(left, divisor.clone()).times(&-divisor);
                left.plus(&multiple, self.tableau)
            }
            (Some(a), _, Some(b)) if a.is_int() && b.is_int() => {
                let [a, b] = [a, b].map(|it| i128::try_from(it.floor()).ok().map(Scalar::Whole));
                match Arithmetic::Truncating.apply(&a?, operation, &b?) {
                    Ok(Scalar::Whole(whole)) => Term::constant(whole.into(), Numbers::Whole),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(if are_whole { result } else { result.real() })
    }

    /// `dividend / divisor`, rounded toward zero.
    fn quotient(&mut self, dividend: &Term, divisor: Number) -> Term {
        let key = (dividend.clone(), divisor);
        if let Some(known) = self.quotients.get(&key) {
            return known.clone();
        }
        let tableau = &mut *self.tableau;
        let quotient =
            Term::of(tableau.unknown(Quantity { is_whole: true, source: None }), tableau);
        let rest = dividend.plus(&quotient.times(&-key.1.clone()), tableau);
        let [zero, size] = [Number::ZERO, key.1.clone().max(-key.1.clone())]
            .map(|it| Term::constant(it, Numbers::Whole));
        let sides = [
            (dividend.clone(), rest.clone()),
            (dividend.times(&-Number::ONE), rest.times(&-Number::ONE)),
        ];
        let cases = sides.map(|(dividend, rest)| {
            let parts = [
                dividend.related(Relation::AtLeast, &zero, tableau),
                rest.related(Relation::AtLeast, &zero, tableau),
                rest.related(Relation::Less, &size, tableau),
            ];
            tableau.circuit.and(parts)
        });
        let invariant = tableau.circuit.or(cases);
        tableau.invariants.push(invariant);
        self.quotients.insert(key, quotient.clone());
        quotient
    }

    /// An unknown for an operation that is not linear. It has the true value where the operands
    /// have a few chosen values.
    fn sampled(&mut self, left: &Term, operation: Operation, right: &Term) -> Term {
        let is_exact = operation == Operation::Divide && self.theory.numbers == Numbers::Real;
        let is_whole = left.is_whole() && right.is_whole() && !is_exact;
        let result =
            Term::of(self.tableau.unknown(Quantity { is_whole, source: None }), self.tableau);
        let numerals = self.theory.numerals.iter().rev().take(MOST_NUMERALS).cloned();
        let samples: BTreeSet<_> = SAMPLES.map(Number::from).chain(numerals).collect();
        let values = |term: &Term| -> Vec<Term> {
            let numbers = if term.is_whole() { Numbers::Whole } else { Numbers::Real };
            let fitting = samples.iter().filter(|it| it.is_int() || numbers == Numbers::Real);
            match term.as_constant() {
                Some(_) => vec![term.clone()],
                None => fitting.map(|it| Term::constant(it.clone(), numbers)).collect(),
            }
        };
        let lefts =
            if operation == Operation::Multiply { vec![left.clone()] } else { values(left) };
        let mut cases = Vec::new();
        for (a, b) in
            values(right).into_iter().flat_map(|b| lefts.iter().map(move |a| (a, b.clone())))
        {
            if let Some(value) = self.linear(a, operation, &b) {
                let parts = [(left, a), (right, &b), (&result, &value)];
                let [is_a, is_b, agrees] =
                    parts.map(|(x, y)| x.related(Relation::Equal, y, self.tableau));
                cases.push(self.tableau.circuit.and([is_a, is_b, agrees]));
                let invariant = self.tableau.circuit.or([!is_a, !is_b, agrees]);
                self.tableau.invariants.push(invariant);
            }
        }
        let is_sample = self.tableau.circuit.or(cases);
        self.atoms.samples.push(is_sample);
        result
    }
}
