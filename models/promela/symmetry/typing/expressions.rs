//! The sorts and terms of expressions.

use super::{COMPUTES, Holder, Typer};
use crate::models::promela::layout::Placement;
use crate::models::promela::program::{Builtin, Expr, Lvalue, Operator, ProcessRef};
use crate::models::promela::symmetry::bounds::shifted;
use crate::models::promela::symmetry::channels::ClassId;
use crate::models::promela::symmetry::parts::{Index, Part, Selector};
use crate::models::promela::symmetry::sorts::{Sort, Use};
use crate::models::promela::symmetry::terms::{Symbol, Term};

/// Adds the operands of `expr`, or of each that `is_link` in turn.
fn flatten<'e>(expr: &'e Expr, is_link: &dyn Fn(&Expr) -> bool, out: &mut Vec<&'e Expr>) {
    for operand in expr.operands() {
        if is_link(operand) { flatten(operand, is_link, out) } else { out.push(operand) }
    }
}

impl Typer<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> (Term, Sort) {
        match expr {
            Expr::Constant(value) => {
                let sort = self.typing.sorts.fresh();
                (self.literal(sort, (*value).into()), sort)
            }
            Expr::Load(lvalue) => self.load(lvalue),
            Expr::Builtin(Builtin::Pid) if let Some(owner) = self.owner => {
                (Term::leaf(Symbol::Builtin(Builtin::Pid)), self.typing.sort(Holder::Pid(owner)))
            }
            _ if let Some((operand, shift)) = shifted(expr) => {
                let (term, sort) = self.value(operand);
                let operands = vec![term, Term::leaf(Symbol::Number(shift))];
                (Term::List(Symbol::Operator(Operator::Add), operands), sort.plus(shift))
            }
            Expr::Conditional(parts) => {
                let (test, (then, sort)) = (self.truth(&parts[0]), self.value(&parts[1]));
                (
                    Term::List(
                        Symbol::Conditional,
                        vec![test, then, self.value_of(&parts[2], sort)],
                    ),
                    sort,
                )
            }
            Expr::Remote(instance, lvalue) => {
                let (term, sort) = self.load(lvalue);
                let mut operands = vec![self.instance(instance), term];
                // Of a process that is not there, it is 0.
                let mut pids =
                    self.subject.start.instances(instance.proctype).map(|it| it.0 as i32);
                if !pids
                    .any(|pid| instance.pid.as_ref().is_none_or(|it| it.constant() == Some(pid)))
                {
                    operands.push(self.literal(sort, 0));
                }
                (Term::List(Symbol::Remote(instance.proctype), operands), sort)
            }
            _ => {
                let sort = self.typing.sorts.fresh();
                self.note(sort, Use::Breaks(self.cause(COMPUTES)));
                (self.computed(expr), sort)
            }
        }
    }

    /// The term of an expression that must be of `sort`.
    pub(super) fn value_of(&mut self, expr: &Expr, sort: Sort) -> Term {
        let (term, own) = self.value(expr);
        self.unite(own, sort);
        term
    }

    pub(super) fn truth(&mut self, expr: &Expr) -> Term {
        let (term, sort) = self.value(expr);
        Term::Set(Symbol::Operator(Operator::Unequal), vec![term, self.literal(sort, 0)])
    }

    /// The term of an operand of arithmetic.
    fn number(&mut self, expr: &Expr) -> Term {
        let (term, sort) = self.value(expr);
        self.note(sort, Use::Breaks(self.cause(COMPUTES)));
        term
    }

    /// The term of an expression whose value is never renamed.
    fn computed(&mut self, expr: &Expr) -> Term {
        match expr {
            Expr::Not(operand) => Term::List(Symbol::Not, vec![self.truth(operand)]),
            Expr::All(_) => self.chain(Symbol::All, expr),
            Expr::Any(_) => self.chain(Symbol::Any, expr),
            Expr::Binary(operator, pair) => self.binary(*operator, pair, expr),
            Expr::ChannelQuery(query, channel) => {
                Term::List(Symbol::Query(*query), vec![self.channel(channel).0])
            }
            Expr::Poll(poll) => Term::List(Symbol::Guard, vec![self.receive(poll, false)]),
            Expr::Builtin(builtin) => Term::leaf(Symbol::Builtin(*builtin)),
            Expr::At(instance, label) => Term::List(
                Symbol::At(instance.proctype, label.clone()),
                vec![self.instance(instance)],
            ),
            _ => unreachable!("it has a sort, or rules symmetry out"),
        }
    }

    /// An operand that may fail keeps its place, since those before it decide whether it is evaluated.
    fn chain(&mut self, symbol: Symbol, expr: &Expr) -> Term {
        let (mut operands, mut terms, mut free) = (Vec::new(), Vec::new(), Vec::new());
        flatten(
            expr,
            &|it| std::mem::discriminant(it) == std::mem::discriminant(expr),
            &mut operands,
        );
        for operand in operands {
            let term = self.truth(operand);
            if self.bounds.may_fail(operand) {
                terms.extend([Term::Set(symbol.clone(), std::mem::take(&mut free)), term]);
            } else {
                free.push(term);
            }
        }
        terms.push(Term::Set(symbol.clone(), free));
        Term::List(symbol, terms)
    }

    fn binary(&mut self, operator: Operator, [a, b]: &[Expr; 2], whole: &Expr) -> Term {
        use Operator::{
            Add, And, AtLeast, AtMost, Equal, Greater, Less, Multiply, Or, Unequal, Xor,
        };
        let symbol = Symbol::Operator(operator);
        match (operator, a.constant(), b.constant()) {
            (Equal | Unequal, ..) => {
                let (term, sort) = self.value(a);
                Term::Set(symbol, vec![term, self.value_of(b, sort)])
            }
            (Less | AtMost | Greater | AtLeast, Some(bound), _)
            | (Less | AtMost | Greater | AtLeast, _, Some(bound)) => {
                let is_reversed = a.constant().is_some();
                let (term, sort) = self.value(if is_reversed { b } else { a });
                let bound_is_below = matches!(operator, AtMost | Greater) != is_reversed;
                self.note_thresholds(sort, &[i64::from(bound) + i64::from(bound_is_below)]);
                let mut operands = vec![term, Term::leaf(Symbol::Number(bound.into()))];
                operands.rotate_left(is_reversed.into());
                Term::List(symbol, operands)
            }
            (Add | Multiply | And | Or | Xor, ..) => {
                let mut operands = Vec::new();
                flatten(
                    whole,
                    &|it| matches!(it, Expr::Binary(own, _) if *own == operator),
                    &mut operands,
                );
                Term::Set(symbol, operands.into_iter().map(|it| self.number(it)).collect())
            }
            _ => Term::List(symbol, vec![self.number(a), self.number(b)]),
        }
    }

    /// The pid in a remote reference.
    fn instance(&mut self, ProcessRef { proctype, pid }: &ProcessRef) -> Term {
        let sort = self.typing.sort(Holder::Pid(*proctype));
        match (pid, self.subject.start.instances(*proctype).next()) {
            (Some(pid), _) => self.value_of(pid, sort),
            (None, Some((oldest, _))) => self.literal(sort, oldest as i64),
            (None, None) => Term::leaf(Symbol::Number(-1)),
        }
    }

    pub(super) fn channel(&mut self, channel: &Expr) -> (Term, ClassId) {
        let class = self.typing.channels.of(channel);
        let ids = self.typing.sort(Holder::Channel(class));
        (self.value_of(channel, ids), class)
    }

    fn load(&mut self, lvalue: &Lvalue) -> (Term, Sort) {
        let (part, selectors) = Part::of(self.subject.program, lvalue);
        // A channel that is never assigned is its id: a constant, plus its index in an array.
        if let Placement::Channels(first) = self.subject.layout.placements[part.variable.0] {
            let ids = self.typing.sort(Holder::Channel(self.typing.channels.of_variable(lvalue)));
            let Some(index) = lvalue.indices.first() else {
                return (self.literal(ids, (first + lvalue.offset).into()), ids);
            };
            let indices = ids.plus(-i64::from(first));
            self.note_thresholds(indices, &[0, index.length.into()]);
            return (
                Term::List(Symbol::Part(part), vec![self.value_of(&index.value, indices)]),
                ids,
            );
        }
        let stored = self.stored.iter().rfind(|it| it.0 == part).map(|it| it.1);
        let holder = self.holder(part, self.source);
        let sort = stored.unwrap_or_else(|| self.typing.sort(holder.unwrap_or(Holder::Part(part))));
        (self.address(part, &selectors), sort)
    }

    /// The term of a scalar whose value matters.
    pub(super) fn address(&mut self, part: Part, selectors: &[Selector]) -> Term {
        let index = |Selector { array, length, index }: &Selector| {
            let is_new = !self.typing.holders.contains_key(&Holder::Part(*array));
            let sort = self.typing.sort(Holder::Part(*array));
            if is_new {
                self.note_thresholds(sort, &[0, (*length).into()]);
            }
            match index {
                Index::Fixed(index) => self.literal(sort, (*index).into()),
                Index::Computed(index) => self.value_of(index, sort),
            }
        };
        Term::List(Symbol::Part(part), selectors.iter().map(index).collect())
    }

    /// What decides whether an index of `lvalue` is out of range.
    pub(super) fn index_failures(&mut self, lvalue: &Lvalue) -> Term {
        let indices = lvalue.indices.iter().filter(|_| self.bounds.may_be_outside(lvalue));
        let indices: Vec<_> = indices.collect();
        let tests = indices.into_iter().map(|index| {
            let (term, sort) = self.value(&index.value);
            self.note_thresholds(sort, &[0, index.length.into()]);
            let length = Term::leaf(Symbol::Number(index.length.into()));
            Term::List(Symbol::Operator(Operator::Outside), vec![term, length])
        });
        Term::Set(Symbol::Evaluate, tests.collect())
    }

    /// What decides whether evaluating `expr` fails, where its value does not matter.
    pub(super) fn failures(&mut self, expr: &Expr) -> Term {
        let operands = expr.operands();
        let last = operands.iter().rposition(|it| self.bounds.may_fail(it));
        match expr {
            _ if !self.bounds.may_fail(expr) => Term::leaf(Symbol::Evaluate),
            Expr::Load(lvalue) => self.index_failures(lvalue),
            Expr::Binary(operator, pair) if operator.divides() => {
                Term::List(Symbol::Evaluate, vec![self.failures(&pair[0]), self.truth(&pair[1])])
            }
            Expr::Not(_) | Expr::Binary(..) => Term::Set(
                Symbol::Evaluate,
                operands.into_iter().map(|it| self.failures(it)).collect(),
            ),
            Expr::Conditional(_) if last == Some(0) => self.failures(operands[0]),
            Expr::Conditional(parts) => {
                let operands =
                    vec![self.truth(&parts[0]), self.failures(&parts[1]), self.failures(&parts[2])];
                Term::List(Symbol::Conditional, operands)
            }
            Expr::All(_) | Expr::Any(_) if let Some(last) = last => {
                let mut terms: Vec<_> = operands[..last].iter().map(|it| self.truth(it)).collect();
                terms.push(self.failures(operands[last]));
                Term::List(
                    if matches!(expr, Expr::All(_)) { Symbol::All } else { Symbol::Any },
                    terms,
                )
            }
            _ => self.value(expr).0,
        }
    }
}
