//! Whether evaluating an expression may be a run-time error. If it cannot, its place among others
//! does not matter.

use std::ops::RangeInclusive;

use crate::models::promela::program::{
    Builtin, Expr, Lvalue, Operator, PromelaProgram, VariableId,
};

/// What is known of `_pid`, and of the counters of the loops around a statement.
#[derive(Clone)]
pub(super) struct Bounds<'a> {
    pub program: &'a PromelaProgram,
    pub pids: Option<RangeInclusive<i64>>,
    pub counters: Vec<(VariableId, RangeInclusive<i64>)>,
}

/// `expr` as another expression plus a constant, if it is written so.
pub(super) fn shifted(expr: &Expr) -> Option<(&Expr, i64)> {
    /// With shifts this small, no sum of them wraps.
    const LARGEST: i64 = 1 << 16;
    let Expr::Binary(operator, pair) = expr else { return None };
    let (operand, shift) = match (operator, &**pair) {
        (Operator::Add, [it, Expr::Constant(shift)] | [Expr::Constant(shift), it]) => {
            (it, i64::from(*shift))
        }
        (Operator::Subtract, [it, Expr::Constant(shift)]) => (it, -i64::from(*shift)),
        _ => return None,
    };
    (shift.abs() <= LARGEST).then_some((operand, shift))
}

impl Bounds<'_> {
    fn of(&self, expr: &Expr) -> Option<RangeInclusive<i64>> {
        match expr {
            Expr::Builtin(Builtin::Pid) => self.pids.clone(),
            Expr::Load(lvalue) => {
                self.counters.iter().find(|it| it.0 == lvalue.variable).map(|it| it.1.clone())
            }
            _ => {
                let (operand, shift) = shifted(expr)?;
                self.of(operand).map(|it| it.start() + shift..=it.end() + shift)
            }
        }
    }

    pub(super) fn may_be_outside(&self, lvalue: &Lvalue) -> bool {
        lvalue.indices.iter().any(|index| {
            self.of(&index.value)
                .is_none_or(|it| *it.start() < 0 || *it.end() >= index.length.into())
        })
    }

    pub(super) fn may_fail(&self, expr: &Expr) -> bool {
        let queue = |channel| self.program.fixed_queue(channel).map(|it| it.2);
        let mut fails = false;
        expr.walk(&mut |part| {
            fails |= match part {
                Expr::Load(lvalue) | Expr::Remote(_, lvalue) => self.may_be_outside(lvalue),
                Expr::Binary(operator, pair) => {
                    operator.divides() && pair[1].constant().is_none_or(|it| it == 0)
                }
                Expr::ChannelQuery(_, channel) => queue(channel).is_none(),
                Expr::Poll(poll) => queue(&poll.channel).is_none_or(|it| {
                    it.capacity == 0 || poll.fields.len() > self.program.formats[it.format].0.len()
                }),
                _ => false,
            }
        });
        fails
    }
}
