//! A model as it is written, with names still unresolved.

use std::fmt;
use std::sync::Arc;

use crate::base::{Error, Place, abridged};
use crate::models::promela::program::{ChannelQuery, Operator, ProcessFact};
use crate::models::promela::{limits, quoting};

#[derive(Clone)]
pub(crate) struct Name {
    pub text: Arc<str>,
    pub place: Place,
}

impl Name {
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.place.clone(), message)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", abridged(&self.text, quoting::NAME))
    }
}

/// One part of a path such as `a[i].b`: a variable or a field, perhaps indexed.
#[derive(Clone)]
pub(crate) struct Segment {
    pub name: Name,
    pub index: Option<ParsedExpr>,
}

#[derive(Clone)]
pub(crate) struct ParsedExpr {
    pub kind: Box<ExprKind>,
    pub place: Place,
    /// The height of the tree.
    depth: u32,
}

#[derive(Clone)]
pub(crate) enum ExprKind {
    Number(i32),
    Path(Vec<Segment>),
    Not(ParsedExpr),
    Binary(Operator, ParsedExpr, ParsedExpr),
    /// A chain of `&&`.
    All(Vec<ParsedExpr>),
    /// A chain of `||`.
    Any(Vec<ParsedExpr>),
    Conditional(ParsedExpr, ParsedExpr, ParsedExpr),
    ChannelQuery(ChannelQuery, ParsedExpr),
    Process(ProcessFact, ParsedExpr),
    Eval(ParsedExpr),
    Poll(ParsedReceive),
    /// `P[pid]@label`
    At(Segment, Name),
    /// `P[pid]:variable`
    Remote(Segment, Vec<Segment>),
    Run {
        proctype: Name,
        arguments: Vec<ParsedExpr>,
        priority: Option<ParsedExpr>,
    },
    /// Replaces a tree that is deeper than the limit, so that no recursion over expressions can
    /// overflow the stack. It is reported when names are resolved.
    TooDeep,
}

impl ParsedExpr {
    pub(crate) fn new(kind: ExprKind, place: Place) -> Self {
        fn deepest<'a>(children: impl IntoIterator<Item = &'a ParsedExpr>) -> u32 {
            children.into_iter().map(|child| child.depth).max().unwrap_or(0)
        }
        let indices = |path: &[Segment]| deepest(path.iter().flat_map(|segment| &segment.index));
        let below = match &kind {
            ExprKind::Number(_) | ExprKind::TooDeep => 0,
            ExprKind::Path(path) => indices(path),
            ExprKind::Not(a)
            | ExprKind::ChannelQuery(_, a)
            | ExprKind::Process(_, a)
            | ExprKind::Eval(a) => a.depth,
            ExprKind::Binary(_, a, b) => deepest([a, b]),
            ExprKind::All(operands) | ExprKind::Any(operands) => deepest(operands),
            ExprKind::Conditional(a, b, c) => deepest([a, b, c]),
            ExprKind::Poll(receive) => deepest(&receive.fields).max(receive.channel.depth),
            ExprKind::At(process, _) => deepest(&process.index),
            ExprKind::Remote(process, path) => deepest(&process.index).max(indices(path)),
            ExprKind::Run { arguments, priority, .. } => deepest(arguments.iter().chain(priority)),
        };
        match below < limits::EXPRESSION_DEPTH {
            true => Self { kind: Box::new(kind), place, depth: below + 1 },
            false => Self { kind: Box::new(ExprKind::TooDeep), place, depth: below },
        }
    }

    /// Joins two operands with `chain`, which is `All` or `Any`. A long chain stays one flat node.
    pub(super) fn chained(
        mut self,
        chain: fn(Vec<ParsedExpr>) -> ExprKind,
        other: Self,
        place: Place,
    ) -> Self {
        match (&mut *self.kind, chain(Vec::new())) {
            (ExprKind::All(operands), ExprKind::All(_))
            | (ExprKind::Any(operands), ExprKind::Any(_)) => {
                let depth = self.depth.max(other.depth + 1);
                operands.push(other);
                Self { kind: self.kind, place, depth }
            }
            _ => Self::new(chain(vec![self, other]), place),
        }
    }

    /// The expressions directly inside it, in the order of the text.
    pub(crate) fn parts_mut(&mut self) -> Vec<&mut Self> {
        fn indices(path: &mut [Segment]) -> impl Iterator<Item = &mut ParsedExpr> {
            path.iter_mut().flat_map(|segment| &mut segment.index)
        }
        match &mut *self.kind {
            ExprKind::Number(_) | ExprKind::TooDeep => Vec::new(),
            ExprKind::Path(path) => indices(path).collect(),
            ExprKind::Not(a)
            | ExprKind::ChannelQuery(_, a)
            | ExprKind::Process(_, a)
            | ExprKind::Eval(a) => vec![a],
            ExprKind::Binary(_, a, b) => vec![a, b],
            ExprKind::All(operands) | ExprKind::Any(operands) => operands.iter_mut().collect(),
            ExprKind::Conditional(a, b, c) => vec![a, b, c],
            ExprKind::Poll(receive) => {
                [&mut receive.channel].into_iter().chain(&mut receive.fields).collect()
            }
            ExprKind::At(process, _) => process.index.iter_mut().collect(),
            ExprKind::Remote(process, path) => {
                process.index.iter_mut().chain(indices(path)).collect()
            }
            ExprKind::Run { arguments, priority, .. } => {
                arguments.iter_mut().chain(priority).collect()
            }
        }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.place.clone(), message)
    }

    /// The name, if the expression is nothing more.
    pub(crate) fn plain_name(&self) -> Option<&str> {
        match &*self.kind {
            ExprKind::Path(path) if path.len() == 1 && path[0].index.is_none() => {
                Some(&path[0].name.text)
            }
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(crate) struct ParsedReceive {
    pub channel: ParsedExpr,
    pub fields: Vec<ParsedExpr>,
    /// `??`, which takes the oldest matching message wherever it is.
    pub anywhere: bool,
    /// `?<...>`, which leaves the message in the channel.
    pub keeps: bool,
}

#[derive(Clone)]
pub(crate) enum TypeName {
    Bit,
    Bool,
    Byte,
    Short,
    Int,
    Unsigned,
    Channel,
    Mtype(Option<Name>),
    Structure(Name),
}

#[derive(Clone)]
pub(crate) struct Declaration {
    pub hidden: bool,
    pub type_name: TypeName,
    pub variables: Vec<Declarator>,
}

#[derive(Clone)]
pub(crate) struct Declarator {
    pub name: Name,
    pub length: Option<ParsedExpr>,
    pub bits: Option<ParsedExpr>,
    pub initial: Option<Initialiser>,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) enum Initialiser {
    Value(ParsedExpr),
    List(Vec<ParsedExpr>),
    Channel { capacity: ParsedExpr, fields: Vec<TypeName> },
}

#[derive(Clone)]
pub(crate) struct ParsedStatement {
    pub labels: Vec<Name>,
    pub kind: StatementKind,
    pub place: Place,
    /// That of its first token. The other is no guide to it if the statement calls an inline.
    pub start: Place,
}

pub(crate) type Sequence = Vec<ParsedStatement>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Block {
    Plain,
    Inline,
    Atomic,
    DStep,
}

#[derive(Clone)]
pub(crate) enum StatementKind {
    Declare(Declaration),
    /// `xr` and `xs`.
    Exclusive(Vec<ParsedExpr>),
    Condition(ParsedExpr),
    Else,
    Assign(ParsedExpr, ParsedExpr),
    /// `x = f()`, where `f` is an inline.
    AssignResult(ParsedExpr, Sequence),
    Return(ParsedExpr),
    Assert(ParsedExpr),
    Print(String, Vec<ParsedExpr>),
    SetPriority(ParsedExpr, ParsedExpr),
    Send {
        channel: ParsedExpr,
        values: Vec<ParsedExpr>,
        sorted: bool,
    },
    Receive(ParsedReceive),
    Goto(Name),
    Break,
    If(Vec<Sequence>),
    Do(Vec<Sequence>),
    Block(Block, Sequence),
    Unless(Box<ParsedStatement>, Box<ParsedStatement>),
    For {
        variable: ParsedExpr,
        from: ParsedExpr,
        to: ParsedExpr,
        body: Sequence,
    },
    ForIn {
        variable: ParsedExpr,
        collection: ParsedExpr,
        body: Sequence,
    },
    Select {
        variable: ParsedExpr,
        from: ParsedExpr,
        to: ParsedExpr,
        /// The variable and both bounds are one token each.
        bare: bool,
    },
    /// A call that was not replaced, because no inline or macro has this name.
    Call(Name),
}

#[derive(Clone)]
pub(crate) struct Body {
    pub statements: Sequence,
    /// The closing brace.
    pub end: Place,
}

#[derive(Clone)]
pub(crate) struct ParsedProctype {
    pub name: Name,
    /// How many instances start with the model.
    pub active: Option<ParsedExpr>,
    /// It is a `D_proctype`.
    pub deterministic: bool,
    pub parameters: Vec<Declaration>,
    pub priority: Option<ParsedExpr>,
    pub provided: Option<ParsedExpr>,
    pub body: Body,
}

#[derive(Clone)]
pub(crate) struct NeverClaim {
    pub name: Option<Name>,
    pub place: Place,
    pub body: Body,
}

/// A `trace` or a `notrace`, as its keyword says.
#[derive(Clone)]
pub(crate) struct TraceBlock {
    pub keyword: Name,
    pub body: Body,
}

/// A declaration at the top level of a model.
#[derive(Clone)]
pub(crate) enum Unit {
    Variables(Declaration),
    Mtype(Option<Name>, Vec<Name>),
    Typedef(Name, Vec<Declaration>),
    Proctype(ParsedProctype),
    Claim(NeverClaim),
    Trace(TraceBlock),
}
