//! One step of a trace. It *settles* an atom if its facts leave that atom only one truth value.

use std::fmt;

use crate::base::Place;
use crate::ltl::atom::{
    Arithmetic, Atom, AtomError, Constraint, Numbers, Relation, Scalar, Slot, Values, satisfiable,
};
use crate::ltl::grammar::with_stack_for;
use crate::ltl::syntax::{Formula, Node};

/// One conjunct of a step.
#[derive(Clone)]
pub(super) enum Fact {
    Literal(Atom, bool),
    /// A variable, as an atom that names it alone, and its value.
    Value(Atom, Scalar<'static>),
}

/// One step of a [`Trace`](crate::ltl::Trace). It displays as it is written there.
///
/// ```
/// let trace: lariat::ltl::Trace = "req & !ack & n = 4; cycle{-}".parse()?;
/// let step = &trace.prefix()[0];
/// assert!(step.literals().eq([("req", true), ("ack", false)]));
/// assert!(step.assignments().eq([("n", "4".to_owned())]));
/// assert_eq!((step.truth("n > 3"), step.truth("busy")), (Some(true), None));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone)]
pub struct TraceStep {
    arithmetic: Arithmetic,
    facts: Vec<(Fact, Option<Place>)>,
    /// Each fact as a constraint, with its truth.
    constraints: Vec<(Constraint, bool)>,
    /// The variables with a known value. Of two values for one variable the first counts.
    names: Vec<String>,
    values: Vec<Scalar<'static>>,
    /// How many of the values, from the first, are given with `=`. The others follow from literals
    /// such as `n == 4`.
    assigned: usize,
}

impl Fact {
    pub(super) fn atom(&self) -> &Atom {
        let (Self::Literal(atom, _) | Self::Value(atom, _)) = self;
        atom
    }
}

impl TraceStep {
    /// The atoms that the step names, each with its truth, in the order written.
    pub fn literals(&self) -> impl Iterator<Item = (&str, bool)> {
        self.facts.iter().filter_map(|(fact, _)| match fact {
            Fact::Literal(atom, truth) => Some((&**atom, *truth)),
            Fact::Value(..) => None,
        })
    }

    /// The variables that the step gives a value with `=`, each with that value as a trace spells
    /// it: a number, `true`, `false` or a text in double quotes.
    pub fn assignments(&self) -> impl Iterator<Item = (&str, String)> {
        self.facts.iter().filter_map(|(fact, _)| match fact {
            Fact::Value(variable, value) => Some((&**variable, value.to_string())),
            Fact::Literal(..) => None,
        })
    }

    /// The truth of an atom, if the step names it or its other facts decide it. A formula takes an
    /// atom for false where this is `None`.
    pub fn truth(&self, atom: &str) -> Option<bool> {
        let atom = Atom::new(atom);
        with_stack_for(atom.len(), || self.settles(&atom, &Constraint::of(&atom)))
    }

    pub(super) fn new(facts: Vec<(Fact, Option<Place>)>, arithmetic: Arithmetic) -> Self {
        let (mut constraints, mut known, mut equalities) = (vec![], vec![], vec![]);
        for (fact, _) in &facts {
            match fact {
                Fact::Value(variable, value) => {
                    let (term, bound) = (Constraint::of(variable).term, value.clone());
                    let constraint = Constraint { term, relation: Relation::Equal, bound };
                    known.push(constraint.clone());
                    constraints.push((constraint, true));
                }
                Fact::Literal(atom, truth) => {
                    let constraint = Constraint::of(atom);
                    let equality = Constraint::on_word(atom).unwrap_or_else(|| constraint.clone());
                    let equal = if *truth { Relation::Equal } else { Relation::Unequal };
                    equalities.extend((equality.relation == equal).then_some(equality));
                    constraints.push((constraint, *truth));
                }
            }
        }
        let assigned = known.len();
        let (names, values) =
            known.into_iter().chain(equalities).map(|it| (it.term, it.bound)).unzip();
        Self { arithmetic, facts, constraints, names, values, assigned }
    }

    pub(super) fn arithmetic(&self) -> Arithmetic {
        self.arithmetic
    }

    pub(super) fn value(&self, variable: &str) -> Option<&Scalar<'static>> {
        self.names.iter().position(|name| name == variable).map(|at| &self.values[at])
    }

    pub(super) fn facts(&self) -> &[(Fact, Option<Place>)] {
        &self.facts
    }

    /// Whether a variable's value or bound has a decimal point.
    pub(super) fn has_fraction(&self) -> bool {
        self.constraints.iter().any(|(it, _)| matches!(it.bound, Scalar::Real(_)))
    }

    /// Whether the step's facts can hold together.
    pub(super) fn is_possible(&self) -> bool {
        let agrees = |(fact, _): &(Fact, _)| match fact {
            Fact::Literal(atom, truth) if self.assigned > 0 => {
                self.compute(atom, self.names.len()) != Some(Ok(!*truth))
            }
            _ => true,
        };
        let constraints = self.constraints.iter().map(|(constraint, truth)| (constraint, *truth));
        satisfiable(constraints, Numbers::Real) && self.facts.iter().all(agrees)
    }

    /// The truth of `atom`, whose constraint is given, if the step names or settles it.
    pub(super) fn settles(&self, atom: &Atom, constraint: &Constraint) -> Option<bool> {
        let named = self.facts.iter().find_map(|(fact, _)| match fact {
            Fact::Literal(own, truth) if own == atom => Some(*truth),
            _ => None,
        });
        let computed = || self.compute(atom, self.names.len())?.ok();
        named.or_else(computed).or_else(|| self.decides(constraint))
    }

    /// Why `atom` cannot be evaluated on the values that the step gives with `=`, if it cannot.
    pub(super) fn error_in(&self, atom: &Atom) -> Option<AtomError> {
        // The word may be a variable or a macro to which the step gives no value.
        let is_fault = |error: &AtomError| !matches!(error, AtomError::Word(_));
        self.compute(atom, self.assigned)?.err().filter(is_fault)
    }

    /// The truth of `constraint`, if the step's facts leave it only one.
    fn decides(&self, constraint: &Constraint) -> Option<bool> {
        let related = self.constraints.iter().filter(|(known, _)| known.term == constraint.term);
        let related = related.map(|(known, truth)| (known, *truth));
        related.clone().next()?;
        [true, false].into_iter().find(|truth| {
            !satisfiable(related.clone().chain([(constraint, !truth)]), Numbers::Real)
        })
    }

    /// The truth of `atom`, if each of its variables is among the first `known` of `names`.
    fn compute(&self, atom: &Atom, known: usize) -> Option<Result<bool, AtomError>> {
        let names = Some(&self.names[..known]).filter(|names| !names.is_empty())?;
        let bound = atom.bind(&mut |name, _| names.iter().position(|it| it == name).map(Slot));
        Some(
            bound
                .ok()
                .filter(|it| it.lookback() == 0)?
                .truth(&Values(&self.values, self.arithmetic)),
        )
    }
}

impl fmt::Display for TraceStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.facts.is_empty() {
            return f.write_str("-");
        }
        let formula = |atom: &Atom| Formula::new(Node::Atom(atom.clone()));
        let written = self.facts.iter().map(|(fact, _)| match fact {
            Fact::Literal(atom, true) => formula(atom).to_string(),
            Fact::Literal(atom, false) => formula(atom).negated().to_string(),
            Fact::Value(variable, value) => format!("{} = {value}", formula(variable)),
        });
        f.write_str(&written.collect::<Vec<_>>().join(" & "))
    }
}

impl fmt::Debug for TraceStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
