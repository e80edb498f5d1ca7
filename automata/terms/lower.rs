//! From written formulas to terms.
//!
//! Past operators become *memories*: a hidden atom for each formula whose value one step ago is
//! needed. `Y a` is such an atom, and `a S b` is `b | (a & m)`, where `m` remembers `a S b` itself.

use hashbrown::HashMap;

use super::order::ordered_atoms;
use super::{Rewriting, Strength, Term, Terms};
use crate::automata::guard::{AtomId, Guard, Guards};
use crate::automata::relations::Relations;
use crate::automata::work::Work;
use crate::base::Limits;
use crate::ltl::syntax::{Formula, Node};
use crate::ltl::{Binary, Junction, Unary};

/// A hidden atom that is false at first, and then has the value that `of` had a step before.
#[derive(Clone, Copy, Debug)]
pub(in crate::automata) struct Memory {
    pub atom: AtomId,
    pub of: Term,
    /// `a` and `b`, if `of` is `a S b`.
    pub since: Option<[Term; 2]>,
}

/// A formula as a term, with the atoms and memories that it reads.
#[derive(Clone, Debug)]
pub(in crate::automata) struct Lowered {
    pub root: Term,
    /// The written atoms. The hidden ones are numbered after them.
    pub atoms: Vec<String>,
    pub memories: Vec<Memory>,
    /// Whether its tableau is to have the term of each state.
    pub wants_state_terms: bool,
}

impl Lowered {
    pub(in crate::automata) fn first_hidden(&self) -> AtomId {
        AtomId::new(self.atoms.len())
    }

    pub(in crate::automata) fn negated(&self) -> Self {
        self.with_root(!self.root)
    }

    /// Another formula over the same atoms.
    pub(in crate::automata) fn with_root(&self, root: Term) -> Self {
        Self { root, wants_state_terms: false, ..self.clone() }
    }
}

impl Terms {
    pub(in crate::automata) fn lower(
        &mut self,
        formula: &Formula,
        relations: &Relations,
    ) -> Lowered {
        let mut lowering = Lowering::new(self, formula);
        let (guards, numbers) = (&mut lowering.terms.guards, &lowering.numbers);
        guards.possible = relations.possible(guards, |atom| numbers.get(atom).copied());
        let root = lowering.term(formula);
        let Lowering { atoms, memories, .. } = lowering;
        Lowered { root, atoms, memories, wants_state_terms: false }
    }
}

/// Turns formulas without temporal operators into guards: their store, its atoms, and the guards.
pub(in crate::automata) fn guards_of(
    formulas: Vec<Formula>,
    limits: &Limits,
) -> (Guards, Vec<String>, Vec<Guard>) {
    let (mut terms, all) = (
        Terms::new(Guards::new(Work::until(limits.clone())), Rewriting::On),
        Formula::all(formulas.clone()),
    );
    let (lowered, atoms) = {
        let mut lowering = Lowering::new(&mut terms, &all);
        (formulas.iter().map(|formula| lowering.term(formula)).collect::<Vec<_>>(), lowering.atoms)
    };
    let guards = lowered
        .iter()
        .map(|term| terms.as_guard(*term).expect("Boolean terms are guards"))
        .collect();
    (terms.guards, atoms, guards)
}

struct Lowering<'a> {
    terms: &'a mut Terms,
    atoms: Vec<String>,
    numbers: HashMap<&'a str, AtomId>,
    memories: Vec<Memory>,
    /// The terms made so far: for `Y b` at the key `(None, b)`, and for `a S b` at `(Some(a), b)`.
    past: HashMap<(Option<Term>, Term), Term>,
}

impl<'a> Lowering<'a> {
    fn new(terms: &'a mut Terms, formula: &'a Formula) -> Self {
        let atoms = ordered_atoms(formula);
        let numbers = atoms.iter().enumerate().map(|(at, atom)| (*atom, AtomId::new(at))).collect();
        let atoms = atoms.into_iter().map(str::to_owned).collect();
        Self { terms, atoms, numbers, memories: vec![], past: HashMap::new() }
    }

    fn term(&mut self, formula: &Formula) -> Term {
        let mut operands = vec![];
        for operand in formula.operands() {
            operands.push(self.term(operand));
        }
        self.combine(formula.node(), operands)
    }

    #[inline(never)] // Keeps its locals out of the recursion's frames.
    fn combine(&mut self, node: &Node, operands: Vec<Term>) -> Term {
        match node {
            Node::Constant(value) => Term::TRUE.negated_if(!value),
            Node::Atom(text) => self.atom(self.numbers[&**text]),
            Node::Unary(operator, _) => self.unary(*operator, operands[0]),
            Node::Binary(operator, ..) => self.binary(*operator, operands[0], operands[1]),
            Node::Junction(Junction::And, _) => self.terms.and(operands),
            Node::Junction(Junction::Or, _) => self.terms.or(operands),
            Node::Bounded(operator, _) => {
                let ((from, to), is_negated) = (operator.window(), operator.is_universal());
                let operand = operands[0].negated_if(is_negated);
                let somewhere = if operator.is_past() {
                    let lately = self.lately(to - from, operand);
                    self.earlier(from, lately)
                } else {
                    let soon = self.soon(to - from, operand);
                    self.terms.next(from, soon)
                };
                somewhere.negated_if(is_negated)
            }
        }
    }

    /// `F[0..width] a`
    fn soon(&mut self, width: u32, a: Term) -> Term {
        if width == 0 { a } else { self.terms.within(width, a) }
    }

    /// `O[0..width] a`. Each of its memories implies the next, so they count as one number does.
    fn lately(&mut self, width: u32, a: Term) -> Term {
        (0..width).fold(a, |shorter, _| {
            let before = self.past(None, shorter);
            self.terms.or([a, before])
        })
    }

    /// `Y[steps] a`
    fn earlier(&mut self, steps: u32, a: Term) -> Term {
        (0..steps).fold(a, |later, _| self.past(None, later))
    }

    fn atom(&mut self, atom: AtomId) -> Term {
        let guards = &mut self.terms.guards;
        let literal = guards.literal(atom, true);
        let guard = guards.constrained(literal, guards.possible, &mut HashMap::new());
        self.terms.guard(guard)
    }

    fn unary(&mut self, operator: Unary, a: Term) -> Term {
        match operator {
            Unary::Not => !a,
            Unary::Next => self.terms.next(1, a),
            Unary::Eventually => self.terms.eventually(a),
            Unary::Always => self.terms.always(a),
            Unary::Yesterday => self.past(None, a),
            Unary::WeakYesterday => !self.past(None, !a),
            Unary::Once => self.past(Some(Term::TRUE), a),
            Unary::Historically => !self.past(Some(Term::TRUE), !a),
        }
    }

    fn binary(&mut self, operator: Binary, a: Term, b: Term) -> Term {
        match operator {
            Binary::Implies => self.terms.or([!a, b]),
            Binary::Equivalent => self.equivalence(a, b),
            Binary::Xor => self.equivalence(a, !b),
            Binary::Until => self.terms.until(Strength::Strong, a, b),
            Binary::WeakUntil => self.terms.until(Strength::Weak, a, b),
            Binary::Release => self.terms.release(Strength::Weak, a, b),
            Binary::StrongRelease => self.terms.release(Strength::Strong, a, b),
            Binary::Since => self.past(Some(a), b),
            Binary::BoundedUntil(from, to) => {
                let parts = [self.terms.until(Strength::Weak, a, b), self.soon(to - from, b)];
                let window = self.terms.and(parts);
                let before = from.checked_sub(1).map_or(Term::TRUE, |last| !self.soon(last, !a));
                let parts = [before, self.terms.next(from, window)];
                self.terms.and(parts)
            }
            Binary::BoundedSince(from, to) => {
                let parts = [self.past(Some(a), b), self.lately(to - from, b)];
                let window = self.terms.and(parts);
                let after = from.checked_sub(1).map_or(Term::TRUE, |last| !self.lately(last, !a));
                let parts = [after, self.earlier(from, window)];
                self.terms.and(parts)
            }
        }
    }

    fn equivalence(&mut self, a: Term, b: Term) -> Term {
        let cases = [self.terms.and([a, b]), self.terms.and([!a, !b])];
        self.terms.or(cases)
    }

    /// `meanwhile S b`, or without `meanwhile`, `Y b`.
    fn past(&mut self, meanwhile: Option<Term>, b: Term) -> Term {
        if let Some(known) = self.past.get(&(meanwhile, b)) {
            return *known;
        }
        let atom = AtomId::new(self.numbers.len() + self.memories.len());
        let remembered = self.atom(atom);
        let (term, of) = match meanwhile {
            None => (remembered, b),
            Some(a) => {
                let goes_on = self.terms.and([a, remembered]);
                let since = self.terms.or([b, goes_on]);
                (since, since)
            }
        };
        self.memories.push(Memory { atom, of, since: meanwhile.map(|a| [a, b]) });
        self.past.insert((meanwhile, b), term);
        term
    }
}
