//! From formulas to the signals of a tableau.
//!
//! A formula's signal is true only if the formula holds, provided that the next state's
//! obligations are met. So negations are pushed down to the parts that do not look ahead.

use hashbrown::HashMap;

use super::{Meaning, Tableau};
use crate::ltl::atom::Atom;
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Formula, Junction, Unary};
use crate::properties::solver::circuit::Signal;

/// A formula, or with `false` its negation.
type Signed<'f> = (&'f Formula, bool);

pub(in crate::properties::solver) struct Lowering<'a> {
    tableau: &'a mut Tableau,
    atoms: &'a HashMap<Atom, Signal>,
    /// By the address of a formula's node, which must outlive this.
    done: HashMap<(*const Node, bool), Signal>,
    fixpoints: HashMap<(Fixpoint, Signal, Signal), Signal>,
    promises: HashMap<(Signal, Strength), Signal>,
}

/// An operator that is defined by its own value at the next step, or at the one before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fixpoint {
    Until(Strength),
    Release(Strength),
    Since,
    /// The dual of `Since`.
    Trigger,
}

/// Whether an operator is false where the step that it speaks of never comes, or never was.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Strength {
    Strong,
    Weak,
}

impl Strength {
    /// That of the operator as written if `is_positive`, and else that of its dual.
    fn under(self, is_positive: bool) -> Self {
        if (self == Self::Strong) == is_positive { Self::Strong } else { Self::Weak }
    }
}

/// `signed` without the negations on top.
fn stripped((formula, sign): Signed) -> Signed {
    match formula.node() {
        Node::Unary(Unary::Not, operand) => stripped((operand, !sign)),
        _ => (formula, sign),
    }
}

/// The operand of `signed`, if that is a `G` in effect, or else with `is_always` false an `F`.
fn under(signed: Signed, is_always: bool) -> Option<Signed> {
    let (formula, sign) = stripped(signed);
    match formula.node() {
        Node::Unary(Unary::Always, operand) if sign == is_always => Some((operand, sign)),
        Node::Unary(Unary::Eventually, operand) if sign != is_always => Some((operand, sign)),
        _ => None,
    }
}

/// Adds the operands of `signed` as one chain of `&`, or without `is_all` of `|`.
fn flatten<'f>(signed: Signed<'f>, is_all: bool, parts: &mut Vec<Signed<'f>>) {
    let (formula, sign) = stripped(signed);
    match formula.node() {
        Node::Junction(junction, operands) if (*junction == Junction::And) == (sign == is_all) => {
            operands.iter().for_each(|operand| flatten((operand, sign), is_all, parts));
        }
        Node::Binary(Binary::Implies, left, right) if sign != is_all => {
            flatten((left, !sign), is_all, parts);
            flatten((right, sign), is_all, parts);
        }
        _ => parts.push((formula, sign)),
    }
}

impl<'a> Lowering<'a> {
    pub(in crate::properties::solver) fn new(
        tableau: &'a mut Tableau,
        atoms: &'a HashMap<Atom, Signal>,
    ) -> Self {
        let (done, fixpoints, promises) = Default::default();
        Self { tableau, atoms, done, fixpoints, promises }
    }

    /// The obligation to satisfy `formula`.
    pub(in crate::properties::solver) fn obligation(&mut self, formula: &'a Formula) -> Signal {
        let holds = self.signal((formula, true));
        self.tableau.obligation(holds)
    }

    /// The obligation to keep `condition` true for ever.
    pub(in crate::properties::solver) fn invariant(&mut self, condition: Signal) -> Signal {
        let holds = self.throughout(true, condition);
        self.tableau.obligation(holds)
    }

    fn signal(&mut self, signed: Signed) -> Signal {
        let (formula, sign) = stripped(signed);
        let key = (std::ptr::from_ref(formula.node()), sign);
        if let Some(known) = self.done.get(&key) {
            return *known;
        }
        let signal = match formula.node() {
            Node::Constant(value) => Signal::TRUE.being(*value == sign),
            Node::Atom(atom) => self.atoms[atom].being(sign),
            Node::Junction(Junction::And, _) => self.chain(&[(formula, sign)], sign),
            Node::Junction(Junction::Or, _) | Node::Binary(Binary::Implies, ..) => {
                self.chain(&[(formula, sign)], !sign)
            }
            Node::Binary(operator @ (Binary::Equivalent | Binary::Xor), left, right) => {
                let are_equal = (*operator == Binary::Equivalent) == sign;
                let cases = [true, false].map(|value| {
                    let sides =
                        [self.signal((left, value)), self.signal((right, value == are_equal))];
                    self.junction(true, sides)
                });
                self.junction(false, cases)
            }
            node => {
                let operands: Vec<_> = node.operands().map(|it| self.signal((it, sign))).collect();
                self.temporal(node, sign, operands[0], operands[operands.len() - 1])
            }
        };
        self.done.insert(key, signal);
        signal
    }

    /// The conjunction of `operands`, or without `is_all` their disjunction. `G a & G b` becomes
    /// `G(a & b)` and `FG a & FG b` becomes `FG(a & b)`, which saves a state for each subset of them.
    fn chain(&mut self, operands: &[Signed], is_all: bool) -> Signal {
        let (mut parts, mut once, mut twice, mut signals) = (vec![], vec![], vec![], vec![]);
        operands.iter().for_each(|it| flatten(*it, is_all, &mut parts));
        for part in parts {
            match (under(part, is_all), under(part, !is_all).and_then(|it| under(it, is_all))) {
                (Some(inner), _) => once.push(inner),
                (_, Some(inner)) => twice.push(inner),
                _ => signals.push(self.signal(part)),
            }
        }
        if !once.is_empty() {
            let inner = self.chain(&once, is_all);
            signals.push(self.throughout(is_all, inner));
        }
        if !twice.is_empty() {
            let inner = self.chain(&twice, is_all);
            let inner = self.throughout(is_all, inner);
            signals.push(self.throughout(!is_all, inner));
        }
        self.junction(is_all, signals)
    }

    fn junction(&mut self, is_all: bool, signals: impl IntoIterator<Item = Signal>) -> Signal {
        if is_all { self.tableau.circuit.and(signals) } else { self.tableau.circuit.or(signals) }
    }

    /// `G a`, or without `is_always` `F a`.
    fn throughout(&mut self, is_always: bool, a: Signal) -> Signal {
        match is_always {
            true => self.fixpoint(Fixpoint::Release(Strength::Weak), Signal::FALSE, a),
            false => self.fixpoint(Fixpoint::Until(Strength::Strong), Signal::TRUE, a),
        }
    }

    /// A temporal operator, or without `sign` its dual. Its first and last operands have that sign.
    #[inline(never)] // Keeps its locals out of the recursion's frames.
    fn temporal(&mut self, node: &Node, sign: bool, a: Signal, b: Signal) -> Signal {
        use Strength::{Strong, Weak};
        let until = |sign, it: Strength| match sign {
            true => Fixpoint::Until(it),
            false => Fixpoint::Release(it.under(false)),
        };
        let since = |sign| if sign { Fixpoint::Since } else { Fixpoint::Trigger };
        if let Some((from, to)) = node.window() {
            // With `true` for `a`, `a U[m..n] b` is `F[m..n] b`, and its dual is `G[m..n] b`.
            let (is_some, a) = match node {
                Node::Bounded(operator, _) => {
                    let is_some = operator.is_universal() != sign;
                    (is_some, Signal::TRUE.being(is_some))
                }
                _ => (sign, a),
            };
            return (0..to).rev().fold(b, |further, distance| {
                let shifted = match node.is_past() {
                    true => self.previous(further, Strong.under(is_some)),
                    false => self.next(further),
                };
                let goes_on = self.junction(is_some, [a, shifted]);
                if distance < from {
                    return goes_on;
                }
                let wider = self.junction(!is_some, [b, goes_on]);
                // What a window of the past has, a wider one has. A search would learn that slowly.
                if !self.tableau.circuit.looks_ahead(wider) {
                    let implied =
                        self.junction(false, [!further.being(is_some), wider.being(is_some)]);
                    self.tableau.invariants.push(implied);
                }
                wider
            });
        }
        match node {
            Node::Unary(Unary::Next, _) => self.next(a),
            Node::Unary(Unary::Always, _) => self.throughout(sign, a),
            Node::Unary(Unary::Eventually, _) => self.throughout(!sign, a),
            Node::Unary(Unary::Yesterday, _) => self.previous(a, Strong.under(sign)),
            Node::Unary(Unary::WeakYesterday, _) => self.previous(a, Weak.under(sign)),
            Node::Unary(Unary::Once, _) => self.fixpoint(since(sign), Signal::TRUE.being(sign), a),
            Node::Unary(Unary::Historically, _) => {
                self.fixpoint(since(!sign), Signal::FALSE.being(sign), a)
            }
            Node::Binary(Binary::Until, ..) => self.fixpoint(until(sign, Strong), a, b),
            Node::Binary(Binary::WeakUntil, ..) => self.fixpoint(until(sign, Weak), a, b),
            Node::Binary(Binary::Release, ..) => self.fixpoint(until(!sign, Strong), a, b),
            Node::Binary(Binary::StrongRelease, ..) => self.fixpoint(until(!sign, Weak), a, b),
            Node::Binary(Binary::Since, ..) => self.fixpoint(since(sign), a, b),
            _ => unreachable!("the operator is temporal"),
        }
    }

    fn next(&mut self, a: Signal) -> Signal {
        if a.gate() == Signal::TRUE.gate() { a } else { self.tableau.obligation(a).next() }
    }

    /// `Y a` or `Z a`.
    fn previous(&mut self, a: Signal, strength: Strength) -> Signal {
        let is_strong = strength == Strength::Strong;
        if !self.tableau.circuit.looks_ahead(a) {
            return self.tableau.memory(a.being(is_strong)).being(is_strong);
        }
        *self.promises.entry((a, strength)).or_insert_with(|| {
            let unpromised = self.tableau.variable(Meaning::Unpromised { at_first: is_strong });
            let invariant = self.tableau.circuit.or([unpromised.next(), a]);
            self.tableau.invariants.push(invariant);
            !unpromised
        })
    }

    fn fixpoint(&mut self, operator: Fixpoint, a: Signal, b: Signal) -> Signal {
        use Fixpoint::{Release, Since, Trigger, Until};
        let is_exact = ![a, b].iter().any(|it| self.tableau.circuit.looks_ahead(*it));
        if let Some(known) = self.fixpoints.get(&(operator, a, b)) {
            return *known;
        }
        if operator == Trigger && is_exact {
            return !self.fixpoint(Since, !a, !b);
        }
        let is_some = matches!(operator, Until(_) | Since);
        let unfolded = |this: &mut Self, other_step| {
            let goes_on = this.junction(is_some, [a, other_step]);
            this.junction(!is_some, [b, goes_on])
        };
        let signal = match operator {
            Until(_) | Release(_) => {
                let goal = match operator {
                    Until(Strength::Strong) => Some(b),
                    Release(Strength::Strong) => Some(self.junction(true, [a, b])),
                    _ => None,
                };
                let is_permanent = !is_some && a == Signal::FALSE;
                let meaning = |holds| Meaning::Obligation { holds, goal, is_permanent };
                let later = self.tableau.variable(meaning(b));
                let holds = unfolded(self, later.next());
                self.tableau.define(later, meaning(holds));
                holds
            }
            Since if is_exact => {
                let before = self.tableau.variable(Meaning::Memory(b));
                let holds = unfolded(self, before);
                self.tableau.define(before, Meaning::Memory(holds));
                holds
            }
            Since | Trigger => {
                let unpromised = self.tableau.variable(Meaning::Unpromised { at_first: is_some });
                let holds = unfolded(self, !unpromised);
                let invariant = self.junction(false, [unpromised.next(), holds]);
                self.tableau.invariants.push(invariant);
                holds
            }
        };
        self.fixpoints.insert((operator, a, b), signal);
        signal
    }
}
