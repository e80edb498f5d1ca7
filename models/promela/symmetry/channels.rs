//! Which queues a channel expression may refer to, by Steensgaard's method.
//!
//! Channel variables that are assigned to each other are in one *class*, with the queues that they
//! are declared with. All channels that travel in messages are in one class too.

use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::parts::Part;
use crate::models::promela::program::{
    Action, DisplayAs, Expr, FieldPattern, Lvalue, PromelaProgram, Queue, ScalarType,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ClassId(usize);

const TRAVELLING: usize = 0;

pub(super) struct Channels<'a> {
    program: &'a PromelaProgram,
    numbers: HashMap<Part, usize>,
    classes: UnionFind<usize>,
    /// Whether a number is used as a channel. It might be any, so there is then just one class.
    is_untyped: bool,
}

fn is_channel(scalar: ScalarType) -> bool {
    scalar.display_as == DisplayAs::Channel
}

fn as_channel(expr: &Expr) -> Option<&Lvalue> {
    if let Expr::Load(lvalue) = expr {
        Some(lvalue).filter(|it| is_channel(it.scalar))
    } else {
        None
    }
}

impl<'a> Channels<'a> {
    pub(super) fn new(program: &'a PromelaProgram) -> Self {
        let (numbers, classes) = (HashMap::default(), UnionFind::new(TRAVELLING + 1));
        let mut this = Self { program, numbers, classes, is_untyped: false };
        program.queues().for_each(|queue| _ = this.number(&queue.lvalue));
        let initialisers = program.storages().flat_map(|it| &it.initialisers);
        initialisers.for_each(|(lvalue, value)| this.assign(lvalue, value));
        program.actions().for_each(|action| this.add(action));
        program.walk(&mut |expr| match expr {
            Expr::ChannelQuery(_, channel) => this.operand(channel),
            Expr::Poll(poll) => this.operand(&poll.channel),
            _ => {}
        });
        this.is_untyped |= program.actions().any(|action| this.mistypes_a_field(action));
        this
    }

    fn number(&mut self, lvalue: &Lvalue) -> usize {
        *self
            .numbers
            .entry(Part::of(self.program, lvalue).0)
            .or_insert_with(|| self.classes.new_set())
    }

    fn link(&mut self, lvalue: &Lvalue, other: usize) {
        let number = self.number(lvalue);
        self.classes.union(number, other);
    }

    fn operand(&mut self, channel: &Expr) {
        match as_channel(channel) {
            Some(lvalue) => _ = self.number(lvalue),
            None => self.is_untyped = true,
        }
    }

    fn assign(&mut self, target: &Lvalue, value: &Expr) {
        match as_channel(value) {
            _ if !is_channel(target.scalar) || value.constant() == Some(0) => {}
            Some(source) => {
                let number = self.number(target);
                self.link(source, number);
            }
            None => self.is_untyped = true,
        }
    }

    fn add(&mut self, action: &Action) {
        match action {
            Action::Assign(lvalue, value) => self.assign(lvalue, value),
            Action::Declare(_, parts) => parts.iter().for_each(|it| self.assign(&it.0, &it.1)),
            Action::Run(run) => {
                let parameters = self.program.proctypes[run.proctype].parameters.iter();
                parameters
                    .zip(&run.arguments)
                    .for_each(|(lvalue, value)| self.assign(lvalue, value));
                self.is_untyped |= run.result.as_ref().is_some_and(|it| is_channel(it.scalar));
            }
            Action::Send(send) => {
                self.operand(&send.channel);
                send.values.iter().filter_map(as_channel).for_each(|it| self.link(it, TRAVELLING));
            }
            Action::Receive(receive) => {
                self.operand(&receive.channel);
                let stored = action.stores().into_iter().filter(|it| is_channel(it.scalar));
                stored.for_each(|it| self.link(it, TRAVELLING));
            }
            _ => {}
        }
    }

    /// Whether it may put a number in a field for channels, or take a channel from another field.
    fn mistypes_a_field(&self, action: &Action) -> bool {
        let any_field = |channel, at: usize, wanted: bool| {
            let mut formats =
                self.queues(self.of(channel)).map(|it| &self.program.formats[it.format]);
            formats.any(|format| format.0.get(at).is_some_and(|it| is_channel(*it) == wanted))
        };
        match action {
            Action::Send(send) => send.values.iter().enumerate().any(|(at, value)| {
                as_channel(value).is_none()
                    && value.constant() != Some(0)
                    && any_field(&send.channel, at, true)
            }),
            Action::Receive(receive) => receive.fields.iter().enumerate().any(|(at, field)| {
                matches!(field, FieldPattern::Store(it) if is_channel(it.scalar))
                    && any_field(&receive.channel, at, false)
            }),
            _ => false,
        }
    }

    /// The class of the operand of a channel operation.
    pub(super) fn of(&self, channel: &Expr) -> ClassId {
        as_channel(channel).map_or(ClassId(TRAVELLING), |it| self.of_variable(it))
    }

    /// The same for the variable of a queue.
    pub(super) fn of_variable(&self, lvalue: &Lvalue) -> ClassId {
        let number =
            self.numbers.get(&Part::of(self.program, lvalue).0).filter(|_| !self.is_untyped);
        ClassId(number.map_or(TRAVELLING, |it| self.classes.find(*it)))
    }

    pub(super) fn queues(&self, class: ClassId) -> impl Iterator<Item = &'a Queue> {
        self.program.queues().filter(move |it| self.of_variable(&it.lvalue) == class)
    }
}
