//! The terms of statements, and the sorts that they unite.

use super::{Holder, Typer};
use crate::models::promela::program::{
    Action, Expr, FieldPattern, Lvalue, Receive, Type, VariableId,
};
use crate::models::promela::symmetry::channels::ClassId;
use crate::models::promela::symmetry::parts::Part;
use crate::models::promela::symmetry::sorts::{Sort, Use};
use crate::models::promela::symmetry::terms::{Symbol, Term};

impl Typer<'_, '_> {
    pub(super) fn action(&mut self, action: &Action) -> Term {
        match action {
            Action::Guard(value) => Term::List(Symbol::Guard, vec![self.truth(value)]),
            Action::Else => Term::leaf(Symbol::Else),
            Action::Join => Term::leaf(Symbol::Evaluate),
            Action::Assign(lvalue, value) => self.assign(lvalue, value),
            Action::Declare(variable, parts) => self.declare(*variable, parts),
            Action::Assert(value) => Term::List(Symbol::Assert, vec![self.truth(value)]),
            Action::Print(_, values) => {
                let failing: Vec<_> = values.iter().filter(|it| self.bounds.may_fail(it)).collect();
                Term::Set(
                    Symbol::Evaluate,
                    failing.into_iter().map(|it| self.failures(it)).collect(),
                )
            }
            Action::Send(send) => {
                let (channel, class) = self.channel(&send.channel);
                let mut operands = vec![channel];
                for (at, value) in send.values.iter().enumerate() {
                    let field = self.field(class, at);
                    operands.push(self.value_of(value, field));
                    if send.sorted {
                        self.note(
                            field,
                            Use::Breaks(self.cause("a sorted send orders identities")),
                        );
                    }
                }
                Term::List(Symbol::Send { sorted: send.sorted }, operands)
            }
            Action::Receive(receive) => self.receive(receive, true),
            Action::Terminate => Term::leaf(Symbol::Terminate),
            Action::Run(_) | Action::SetPriority { .. } | Action::Event(..) => {
                unreachable!("it is not late, or rules symmetry out")
            }
        }
    }

    fn field(&mut self, class: ClassId, at: usize) -> Sort {
        let is_new = !self.typing.holders.contains_key(&Holder::Field(class, at));
        let sort = self.typing.sort(Holder::Field(class, at));
        if is_new {
            let formats = self
                .typing
                .channels
                .queues(class)
                .map(|it| &self.subject.program.formats[it.format]);
            let scalars: Vec<_> = formats.filter_map(|it| it.0.get(at).copied()).collect();
            scalars.into_iter().for_each(|it| self.note_store(sort, it));
        }
        sort
    }

    /// A receive, or a poll, which `stores` nothing.
    pub(super) fn receive(&mut self, receive: &Receive, stores: bool) -> Term {
        let (channel, class) = self.channel(&receive.channel);
        let fields: Vec<_> = (0..receive.fields.len()).map(|at| self.field(class, at)).collect();
        let mut terms: Vec<_> = fields.iter().map(|_| Term::leaf(Symbol::Evaluate)).collect();
        for ((pattern, field), term) in receive.fields.iter().zip(&fields).zip(&mut terms) {
            if let FieldPattern::Match(value) = pattern {
                *term = Term::List(Symbol::Guard, vec![self.value_of(value, *field)]);
            }
        }
        for ((pattern, field), term) in receive.fields.iter().zip(&fields).zip(&mut terms) {
            let (FieldPattern::Store(lvalue), true) = (pattern, stores) else { continue };
            // In `c?i,a[i]` the new `i` matters at once, even if it is dead afterwards.
            let is_it =
                |it: &Expr| matches!(it, Expr::Load(own) if own.variable == lvalue.variable);
            let is_index =
                receive.fields.iter().flat_map(FieldPattern::exprs).any(|it| it.any(is_it));
            *term = match self.store(lvalue, is_index) {
                Some((address, sort)) => {
                    self.unite(sort, *field);
                    Term::List(Symbol::Store, vec![address])
                }
                None => self.index_failures(lvalue),
            };
        }
        terms.insert(0, channel);
        Term::List(Symbol::Receive { anywhere: receive.anywhere, keeps: receive.keeps }, terms)
    }

    /// The term and the sort of a scalar that is stored to, if its value will matter or `is_needed`.
    fn store(&mut self, lvalue: &Lvalue, is_needed: bool) -> Option<(Term, Sort)> {
        let (part, selectors) = Part::of(self.subject.program, lvalue);
        let holder = self.holder(part, self.target);
        let sort = self.typing.sort(holder.or(is_needed.then_some(Holder::Part(part)))?);
        self.note_store(sort, lvalue.scalar);
        let address = self.address(part, &selectors);
        self.stored.extend(is_needed.then_some((part, sort)));
        Some((address, sort))
    }

    fn assign(&mut self, lvalue: &Lvalue, value: &Expr) -> Term {
        match self.store(lvalue, false) {
            Some((address, sort)) => {
                Term::List(Symbol::Store, vec![address, self.value_of(value, sort)])
            }
            None => {
                Term::Set(Symbol::Evaluate, vec![self.index_failures(lvalue), self.failures(value)])
            }
        }
    }

    fn declare(&mut self, variable: VariableId, initial: &[(Lvalue, Expr)]) -> Term {
        let (program, whole) = (self.subject.program, Part::whole(variable));
        let terms = initial.iter().map(|(lvalue, value)| self.assign(lvalue, value)).collect();
        let reads_itself = |it: &Expr| matches!(it, Expr::Load(own) if own.variable == variable);
        let is_ordered = initial.iter().any(|it| it.1.any(reads_itself));
        let mut operands = vec![if is_ordered {
            Term::List(Symbol::Store, terms)
        } else {
            Term::Set(Symbol::Store, terms)
        }];
        let given: Vec<_> = initial.iter().map(|it| Part::of(program, &it.0).0).collect();
        whole.each(&program.variables[variable].kind, 1, &mut |part, kind, copies| {
            let stays_zero =
                is_ordered || given.iter().filter(|it| **it == part).count() < copies as usize;
            if let (Type::Scalar(_), Some(holder), true) =
                (kind, self.holder(part, self.target), stays_zero)
            {
                let sort = self.typing.sort(holder);
                operands.push(self.literal(sort, 0));
            }
        });
        Term::List(Symbol::Declare(whole), operands)
    }
}
