//! `for` and `select`, which stand for the loops and choices that Spin expands them to.

use std::ops::RangeInclusive;

use super::{BodyBuilder, Endpoints, Position};
use crate::base::Result;
use crate::models::promela::build::declarations::DeclarationRole;
use crate::models::promela::build::flow::{InlineCall, NodeKind};
use crate::models::promela::program::{
    Action, ChannelQuery, Expr, FieldPattern, Lvalue, Operator, Receive, SendStatement, Type,
};
use crate::models::promela::syntax::tree::{
    Declaration, Declarator, ExprKind, Name, ParsedExpr, ParsedStatement, StatementKind, TypeName,
};

/// Spin makes a `select` one step if its bounds are literals that are at most this far apart.
const WIDEST_SINGLE_SELECT: i64 = 32;

/// The counter of a `for` loop.
pub(super) struct Counter {
    lvalue: Lvalue,
    first: Expr,
    test: Expr,
    /// The steps that start each iteration.
    prelude: Vec<Action>,
}

impl BodyBuilder<'_, '_> {
    /// The counter of `for (variable : from .. to)`.
    pub(super) fn range_counter(
        &mut self,
        variable: &ParsedExpr,
        from: &ParsedExpr,
        to: &ParsedExpr,
    ) -> Result<Counter> {
        let lvalue = self.builder.lvalue(variable)?;
        let (first, last) = (self.builder.resolve(from)?, self.builder.resolve(to)?);
        let test = Expr::binary(Operator::AtMost, Expr::Load(lvalue.clone()), last);
        Ok(Counter { lvalue, first, test, prelude: Vec::new() })
    }

    /// The counter of `for (variable in collection)`.
    pub(super) fn member_counter(
        &mut self,
        variable: &ParsedExpr,
        collection: &ParsedExpr,
    ) -> Result<Counter> {
        let below = |lvalue: &Lvalue, bound| {
            Expr::binary(Operator::Less, Expr::Load(lvalue.clone()), bound)
        };
        let first = Expr::Constant(0);
        if let Type::Array(_, length) = self.builder.part(collection)?.kind {
            let lvalue = self.builder.lvalue(variable)?;
            let test = below(&lvalue, Expr::Constant(length.cast_signed()));
            return Ok(Counter { lvalue, first, test, prelude: Vec::new() });
        }
        // Each message is received and sent again, so the whole loop leaves the channel as it was.
        let neither = |_| collection.error("`for ... in` takes a whole array or a channel");
        let channel = self.builder.channel(collection).map_err(neither)?;
        let values = self.builder.flatten_structures(std::slice::from_ref(variable))?;
        let store = |value: &Expr| match value {
            Expr::Load(lvalue) => Ok(FieldPattern::Store(lvalue.clone())),
            _ => Err(variable.error("expected a variable")),
        };
        let fields = values.iter().map(store).collect::<Result<_>>()?;
        let prelude = vec![
            Action::Receive(Receive {
                channel: channel.clone(),
                fields,
                anywhere: false,
                keeps: false,
            }),
            Action::Send(SendStatement { channel: channel.clone(), values, sorted: false }),
        ];
        let place = collection.place.clone();
        let name = Name { text: format!("for#{}", self.flow.steps()).into(), place: place.clone() };
        let declarator = Declarator { name, length: None, bits: None, initial: None, place };
        let declaration =
            Declaration { hidden: false, type_name: TypeName::Short, variables: Vec::new() };
        let (counter, _) =
            self.builder.declare(&declaration, &declarator, DeclarationRole::Variable)?;
        let lvalue = self.builder.lvalues_of(counter, &declarator.place)?.remove(0);
        let test = below(&lvalue, Expr::ChannelQuery(ChannelQuery::Length, channel.into()));
        Ok(Counter { lvalue, first, test, prelude })
    }

    /// Builds `counter = first; do :: test -> prelude; body; counter++ :: else -> break od`.
    pub(super) fn counting_loop(
        &mut self,
        counter: Counter,
        body: &[ParsedStatement],
        ends: Endpoints,
        ParsedStatement { labels, place, .. }: &ParsedStatement,
    ) -> Result<()> {
        let Counter { lvalue, first, test, prelude } = counter;
        let header = place.text().find('{').map_or(place.clone(), |brace| {
            let start = place.span().start;
            place.moved(start..start + place.text()[..brace].trim_end().len())
        });
        let head = self.step_from(ends.entry, Action::Assign(lvalue.clone(), first), &header);
        self.flow.attach(head, labels)?;
        let [iteration, leave, count] = [(); 3].map(|()| self.node(&header));
        self.flow.fill(head, NodeKind::Choice(vec![iteration, leave]));
        let actions = std::iter::once(Action::Guard(test)).chain(prelude);
        let entry = actions.fold(iteration, |entry, action| self.step_from(entry, action, &header));
        let outer = self.after_loop.replace(ends.next);
        self.scope(body, Endpoints { entry, next: count }, Position::Later, &header)?;
        self.after_loop = outer;
        self.flow.step(count, increment(lvalue), &header, head);
        self.flow.step(leave, Action::Else, &header, ends.next);
        Ok(())
    }

    /// Builds one choice if `single_step_values` allows, and otherwise a loop that counts up and
    /// may stop at any value.
    pub(super) fn select(
        &mut self,
        variable: &ParsedExpr,
        [from, to]: [&ParsedExpr; 2],
        ends: Endpoints,
        statement @ ParsedStatement { labels, place, .. }: &ParsedStatement,
    ) -> Result<()> {
        let lvalue = self.builder.lvalue(variable)?;
        if let Some(values) = self.single_step_values(statement) {
            self.builder.charge(values.clone().count(), place)?;
            let options = values.map(|value| {
                let entry = self.node(place);
                self.flow.step(
                    entry,
                    Action::Assign(lvalue.clone(), Expr::Constant(value)),
                    place,
                    ends.next,
                );
                entry
            });
            let options = options.collect();
            self.flow.fill(ends.entry, NodeKind::Choice(options));
            return Ok(());
        }
        let (first, last) = (self.builder.resolve(from)?, self.builder.resolve(to)?);
        let head = self.step_from(ends.entry, Action::Assign(lvalue.clone(), first), place);
        self.flow.attach(head, labels)?;
        let [iteration, leave] = [(); 2].map(|()| self.node(place));
        self.flow.fill(head, NodeKind::Choice(vec![iteration, leave]));
        let test = Expr::binary(Operator::Less, Expr::Load(lvalue.clone()), last);
        let count = self.step_from(iteration, Action::Guard(test), place);
        self.flow.step(count, increment(lvalue), place, head);
        self.flow.step(leave, Action::SKIP, place, ends.next);
        Ok(())
    }

    /// The values of a `select`, if Spin makes it one step. Spin recognises that form in the raw
    /// text: outside inlines, with a name that has no `_`, and with two plain numbers.
    fn single_step_values(&self, statement: &ParsedStatement) -> Option<RangeInclusive<i32>> {
        let StatementKind::Select { variable, from, to, bare: true } = &statement.kind else {
            return None;
        };
        let (&ExprKind::Number(from @ 0..), &ExprKind::Number(to)) = (&*from.kind, &*to.kind)
        else {
            return None;
        };
        let is_found =
            self.enclosure.inline == InlineCall::NONE && !variable.plain_name()?.contains('_');
        let is_narrow = (0..=WIDEST_SINGLE_SELECT).contains(&(i64::from(to) - i64::from(from)));
        (is_found && is_narrow).then_some(from..=to)
    }

    /// Whether the statement becomes a loop with a counter. Spin puts the labels of such a
    /// statement on the loop, after the counter has got its first value.
    pub(super) fn expands_to_loop(&self, statement: &ParsedStatement) -> bool {
        match &statement.kind {
            StatementKind::Select { .. } => self.single_step_values(statement).is_none(),
            kind => matches!(kind, StatementKind::For { .. } | StatementKind::ForIn { .. }),
        }
    }
}

fn increment(lvalue: Lvalue) -> Action {
    Action::Assign(lvalue.clone(), Expr::binary(Operator::Add, Expr::Load(lvalue), Expr::ONE))
}
