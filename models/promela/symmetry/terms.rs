//! Expressions and statements in a form that shows what a renaming does to their text.

use std::sync::Arc;

use foldhash::HashMap;

use super::loops::LoopKind;
use super::parts::Part;
use super::sorts::Sort;
use crate::models::promela::program::{Builtin, ChannelQuery, Operator, ProctypeId, Region};

pub(super) enum Term {
    /// A constant, which is renamed with its sort.
    Literal(Sort, i64),
    List(Symbol, Vec<Self>),
    /// The order of its operands does not matter.
    Set(Symbol, Vec<Self>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Number(i64),
    /// A scalar, with its indices.
    Part(Part),
    Operator(Operator),
    Not,
    All,
    Any,
    Conditional,
    Query(ChannelQuery),
    Builtin(Builtin),
    At(ProctypeId, Arc<str>),
    Remote(ProctypeId),
    /// Its operands matter only if evaluating them fails.
    Evaluate,
    Guard,
    Else,
    Assert,
    Store,
    Declare(Part),
    Send {
        sorted: bool,
    },
    Receive {
        anywhere: bool,
        keeps: bool,
    },
    Terminate,
    /// A step that only serves a loop over this range.
    Loop(LoopKind, Part, i64, i64),
    /// A transition, with the fair statements that it executes.
    Statement(Region, Vec<usize>),
    /// Transitions that commute, and whether the step goes on after them.
    Block {
        keeps_control: bool,
    },
}

/// Two terms have the same key if they are the same but for the order of their sets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(pub u32);

/// What becomes of a literal of some sort.
pub(super) type Renaming<'a> = &'a dyn Fn(Sort, i64) -> i64;

pub(super) const UNCHANGED: Renaming = &|_, value| value;

#[derive(Default)]
pub(super) struct Keys {
    known: HashMap<(Symbol, Vec<Key>), Key>,
    /// How many keys have been asked for.
    pub work: usize,
}

impl Term {
    pub(super) fn leaf(symbol: Symbol) -> Self {
        Self::List(symbol, Vec::new())
    }
}

impl Keys {
    pub(super) fn of(&mut self, term: &Term, renaming: Renaming) -> Key {
        match term {
            Term::Literal(sort, value) => {
                self.of_list(Symbol::Number(renaming(*sort, *value)), Vec::new())
            }
            Term::List(symbol, operands) => {
                let operands = operands.iter().map(|it| self.of(it, renaming)).collect();
                self.of_list(symbol.clone(), operands)
            }
            Term::Set(symbol, operands) => self.of_set(symbol.clone(), operands.iter(), renaming),
        }
    }

    pub(super) fn of_set<'t>(
        &mut self,
        symbol: Symbol,
        operands: impl Iterator<Item = &'t Term>,
        renaming: Renaming,
    ) -> Key {
        let mut operands: Vec<_> = operands.map(|it| self.of(it, renaming)).collect();
        operands.sort_unstable();
        self.of_list(symbol, operands)
    }

    fn of_list(&mut self, symbol: Symbol, operands: Vec<Key>) -> Key {
        let fresh = Key(self.known.len() as u32);
        self.work += 1;
        *self.known.entry((symbol, operands)).or_insert(fresh)
    }
}
