//! Turning the statements of a Promela body, such as a proctype's, into a [`FlowGraph`].
//!
//! Some nodes are *steps*: transitions that a process executes. The others only join steps.

mod loops;

use super::declarations::DeclarationRole;
use super::flow::{Enclosure, FlowGraph, NodeId, NodeKind};
use super::{Builder, Scope};
use crate::base::{Error, Place, Result};
use crate::models::promela::program::{
    Action, ControlGraph, Expr, LabelKinds, Lvalue, Region, Type, Variable,
};
use crate::models::promela::syntax::tree::{
    Block, Body, Declaration, Declarator, ExprKind, Initialiser, Name, ParsedExpr, ParsedStatement,
    Sequence, StatementKind,
};

/// Whether a statement is the first of an option or a block. That one must be a step, so even a
/// jump is a step there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Opening,
    Later,
}

/// The node at which a statement starts, and the node that follows it.
#[derive(Clone, Copy)]
struct Endpoints {
    entry: NodeId,
    next: NodeId,
}

struct BodyBuilder<'b, 'a> {
    builder: &'b mut Builder<'a>,
    flow: FlowGraph,
    /// The `atomic`, `d_step`, `unless` and inline call around the current statement.
    enclosure: Enclosure,
    /// Where a `break` leads.
    after_loop: Option<NodeId>,
    /// Where `return` stores its value, inside an inline whose result is assigned. `Some(None)` if
    /// that is assigned to `_`.
    result: Option<Option<Lvalue>>,
}

impl Builder<'_> {
    /// Builds the graph of a body. The declarations at its start are not steps: they take effect
    /// when the process is created.
    pub(super) fn body(&mut self, body: &Body) -> Result<ControlGraph> {
        let mut rest = &body.statements[..];
        while let Some((first, later)) = rest.split_first().filter(|pair| pair.0.labels.is_empty())
        {
            match &first.kind {
                StatementKind::Declare(declaration) if !starts_process(declaration) => {
                    self.declare_at_creation(declaration)?
                }
                StatementKind::Exclusive(channels) => self.exclusive(channels)?,
                _ => break,
            }
            rest = later;
        }
        let flow = FlowGraph::new(&body.end);
        let mut statements = BodyBuilder {
            builder: self,
            flow,
            enclosure: Enclosure::default(),
            after_loop: None,
            result: None,
        };
        let ends = Endpoints { entry: statements.node(&body.end), next: FlowGraph::END };
        statements.sequence(rest, ends, Position::Later, &body.end)?;
        statements.flow.into_graph(ends.entry, &mut |size, place| self.charge(size, place))
    }
}

/// The `run` expression that a variable is initialised with, if any.
fn initial_run(declarator: &Declarator) -> Option<&ParsedExpr> {
    match &declarator.initial {
        Some(Initialiser::Value(value)) if matches!(*value.kind, ExprKind::Run { .. }) => {
            Some(value)
        }
        _ => None,
    }
}

fn starts_process(declaration: &Declaration) -> bool {
    declaration.variables.iter().any(|declarator| initial_run(declarator).is_some())
}

impl BodyBuilder<'_, '_> {
    fn node(&mut self, place: &Place) -> NodeId {
        self.flow.node(self.enclosure, place)
    }

    /// Makes `entry` a step, and returns a new node for what follows it.
    fn step_from(&mut self, entry: NodeId, action: Action, place: &Place) -> NodeId {
        let next = self.node(place);
        self.flow.step(entry, action, place, next);
        next
    }

    /// Chains `statements` between `ends`. An option or block that has no step gets a `skip`.
    fn sequence(
        &mut self,
        statements: &[ParsedStatement],
        ends: Endpoints,
        mut position: Position,
        place: &Place,
    ) -> Result<()> {
        let mut entry = ends.entry;
        for statement in statements {
            let next = self.node(&statement.place);
            let steps = self.flow.steps();
            self.statement(statement, Endpoints { entry, next }, position)?;
            let declares =
                matches!(statement.kind, StatementKind::Declare(_) | StatementKind::Exclusive(_));
            if !declares || self.flow.steps() > steps {
                position = Position::Later;
            }
            entry = next;
        }
        match position {
            Position::Later => self.flow.fill(entry, NodeKind::Link(ends.next)),
            Position::Opening => self.flow.step(entry, Action::SKIP, place, ends.next),
        }
        Ok(())
    }

    fn statement(
        &mut self,
        statement: &ParsedStatement,
        ends: Endpoints,
        position: Position,
    ) -> Result<()> {
        let place = &statement.place;
        self.builder.charge(1, place)?;
        self.builder.labels.extend(statement.labels.iter().map(|label| label.text.clone()));
        self.flow.set_place(ends.entry, place);
        if !self.expands_to_loop(statement) {
            self.flow.attach(ends.entry, &statement.labels)?;
        }
        let ends = Endpoints { next: self.join(statement, ends.next), ..ends };
        match &statement.kind {
            StatementKind::Declare(declaration) => self.declaration(declaration, ends)?,
            StatementKind::Exclusive(channels) => {
                self.builder.exclusive(channels)?;
                self.flow.fill(ends.entry, NodeKind::Link(ends.next));
            }
            StatementKind::Goto(label) => {
                self.builder.labels.insert(label.text.clone());
                let target = self.flow.label(self.enclosure, label);
                self.jump(statement, target, ends, position);
            }
            StatementKind::Break => {
                let outside = || Error::at(place.clone(), "this `break` is not inside a loop");
                self.jump(statement, self.after_loop.ok_or_else(outside)?, ends, position);
            }
            StatementKind::If(options) => self.choice(options, ends, place)?,
            StatementKind::Do(options) => {
                let outer = self.after_loop.replace(ends.next);
                self.choice(options, Endpoints { next: ends.entry, ..ends }, place)?;
                self.after_loop = outer;
            }
            StatementKind::Block(block, body) => self.block(*block, body, ends, place)?,
            StatementKind::AssignResult(target, body) => {
                let outer = self.result.replace(self.builder.target(target)?);
                self.block(Block::Inline, body, ends, place)?;
                self.result = outer;
            }
            StatementKind::Return(value) if self.result.is_some() => {
                let action = self.builder.assignment(self.result.clone().flatten(), value)?;
                self.flow.step(ends.entry, action, place, ends.next);
            }
            StatementKind::Unless(main, escape) => self.unless(main, escape, ends, position)?,
            StatementKind::For { variable, from, to, body } => {
                let counter = self.range_counter(variable, from, to)?;
                self.counting_loop(counter, body, ends, statement)?;
            }
            StatementKind::ForIn { variable, collection, body } => {
                let counter = self.member_counter(variable, collection)?;
                self.counting_loop(counter, body, ends, statement)?;
            }
            StatementKind::Select { variable, from, to, .. } => {
                self.select(variable, [from, to], ends, statement)?
            }
            _ => {
                let action = self.builder.action(statement)?;
                self.flow.step(ends.entry, action, place, ends.next);
            }
        }
        Ok(())
    }

    /// Inside an `atomic`, a new node before `next` at which the branches of the statement meet.
    /// Otherwise, or if the statement has no branches, `next` itself.
    fn join(&mut self, statement: &ParsedStatement, next: NodeId) -> NodeId {
        use StatementKind::{Do, For, ForIn, If, Select, Unless};
        let branches = matches!(
            statement.kind,
            If(_) | Do(_) | Unless(..) | For { .. } | ForIn { .. } | Select { .. }
        );
        if !branches || self.enclosure.region() != Region::Atomic {
            return next;
        }
        // Spin tries the escape of an `unless` at the end of a loop, but not at the end of any
        // other choice.
        let is_loop = matches!(statement.kind, Do(_)) || self.expands_to_loop(statement);
        let escape = self.enclosure.escape.filter(|_| is_loop);
        let join = self.flow.node(Enclosure { escape, ..self.enclosure }, &statement.place);
        self.flow.fill(join, NodeKind::Join(next));
        join
    }

    /// A `goto` or a `break`. It is a step only if it opens a sequence, or if its label is one that
    /// a check or a remote reference can see.
    fn jump(
        &mut self,
        statement: &ParsedStatement,
        target: NodeId,
        ends: Endpoints,
        position: Position,
    ) {
        // Whether it is an accept, end or progress label.
        let is_marked = |label: &Name| LabelKinds::of_label(&label.text) != LabelKinds::default();
        let mut is_step = position == Position::Opening || statement.labels.iter().any(is_marked);
        if let (Some(owner), false) = (self.builder.owner, is_step) {
            for label in &statement.labels {
                let key = (self.builder.program.proctypes[owner].name.clone(), label.text.clone());
                is_step |= self.builder.mentions.labels.contains(&key);
                self.builder.program.jump_labels.insert(key);
            }
        }
        if is_step {
            self.flow.step(ends.entry, Action::SKIP, &statement.place, target);
        } else {
            self.flow.fill(ends.entry, NodeKind::Jump(target));
        }
    }

    /// A declaration in mid-body, which is one step for each variable that is not a channel.
    fn declaration(&mut self, declaration: &Declaration, ends: Endpoints) -> Result<()> {
        let mut entry = ends.entry;
        for declarator in &declaration.variables {
            let queues_before = self.builder.storage().queues.len();
            let run = initial_run(declarator);
            // A `run` cannot be an initial value, so it becomes an assignment below.
            let plain = Declarator {
                initial: declarator.initial.clone().filter(|_| run.is_none()),
                ..declarator.clone()
            };
            let (variable, mut initialisers) =
                self.builder.declare(declaration, &plain, DeclarationRole::Variable)?;
            let Variable { kind, queue, .. } = &self.builder.program.variables[variable];
            if queue.is_some() {
                continue;
            }
            let kind = kind.clone();
            // A structure also gets its initial values when the process starts, in case a jump
            // skips this step.
            if kind.depth() > 0 {
                self.builder.storage().initialisers.extend(initialisers.iter().cloned());
            }
            let action = match kind {
                // A structure with channels in it is initialised only when the process starts.
                _ if self.builder.storage().queues.len() > queues_before => Action::SKIP,
                Type::Scalar(scalar) => {
                    let lvalue = Lvalue { variable, offset: 0, indices: Vec::new(), scalar };
                    match run {
                        Some(run) => self.builder.assignment(Some(lvalue), run)?,
                        None => Action::Assign(
                            lvalue,
                            initialisers.pop().map_or(Expr::Constant(0), |pair| pair.1),
                        ),
                    }
                }
                _ => {
                    run.map(|run| self.builder.resolve(run)).transpose()?;
                    Action::Declare(variable, initialisers)
                }
            };
            entry = self.step_from(entry, action, &declarator.place);
        }
        self.flow.fill(entry, NodeKind::Link(ends.next));
        Ok(())
    }

    /// The options of an `if` or a `do`. An `else` is put last, wherever it was written.
    fn choice(&mut self, options: &[Sequence], ends: Endpoints, place: &Place) -> Result<()> {
        let (mut entries, mut otherwise) = (Vec::new(), None);
        for option in options {
            let entry = self.node(place);
            self.sequence(option, Endpoints { entry, ..ends }, Position::Opening, place)?;
            match option.first() {
                Some(ParsedStatement { kind: StatementKind::Else, place, .. }) => {
                    if otherwise.replace(entry).is_some() {
                        return Err(Error::at(place.clone(), "this choice already has an `else`"));
                    }
                }
                _ => entries.push(entry),
            }
        }
        entries.extend(otherwise);
        self.flow.fill(ends.entry, NodeKind::Choice(entries));
        Ok(())
    }

    fn block(
        &mut self,
        block: Block,
        body: &[ParsedStatement],
        ends: Endpoints,
        place: &Place,
    ) -> Result<()> {
        let outer = self.enclosure;
        match block {
            Block::Plain => {}
            Block::Inline => self.enclosure.inline = self.flow.inline_call(outer.inline),
            Block::Atomic => {
                let first = body.first().filter(|first| !self.expands_to_loop(first));
                if let Some(label) = first.and_then(|first| first.labels.first()) {
                    return Err(label
                        .error("a label cannot stand first inside an `atomic`")
                        .note("put it before the `atomic`"));
                }
                self.enclosure.atomic |= outer.region() != Region::DStep;
            }
            // A nested `d_step` is part of the outer one.
            Block::DStep if outer.d_step.is_some() => {}
            Block::DStep => {
                self.flow.set_follower(ends.entry, ends.next);
                self.enclosure = Enclosure { d_step: Some(ends.entry), escape: None, ..outer };
            }
        }
        let entry = self.node(place);
        self.flow.fill(ends.entry, NodeKind::Choice(vec![entry]));
        self.scope(body, Endpoints { entry, ..ends }, Position::Opening, place)?;
        self.enclosure = outer;
        Ok(())
    }

    /// A sequence with its own scope for variables.
    fn scope(
        &mut self,
        body: &[ParsedStatement],
        ends: Endpoints,
        position: Position,
        place: &Place,
    ) -> Result<()> {
        self.builder.scopes.push(Scope::default());
        self.sequence(body, ends, position, place)?;
        self.builder.scopes.pop();
        Ok(())
    }

    /// `main unless escape`: every node of `main` records where `escape` starts.
    fn unless(
        &mut self,
        main: &ParsedStatement,
        escape: &ParsedStatement,
        ends: Endpoints,
        position: Position,
    ) -> Result<()> {
        let (outer, escape_entry) = (self.enclosure, self.node(&escape.place));
        self.enclosure.escape = Some(escape_entry);
        let entry = self.node(&main.place);
        self.flow.fill(ends.entry, NodeKind::Link(entry));
        self.scope(unbraced(main), Endpoints { entry, ..ends }, position, &main.place)?;
        self.enclosure = outer;
        self.scope(
            unbraced(escape),
            Endpoints { entry: escape_entry, ..ends },
            Position::Later,
            &escape.place,
        )
    }
}

/// The statements on one side of an `unless`, whose braces do not count as a block.
fn unbraced(statement: &ParsedStatement) -> &[ParsedStatement] {
    match &statement.kind {
        StatementKind::Block(Block::Plain, body)
            if statement.labels.is_empty() && !body.is_empty() =>
        {
            body
        }
        _ => std::slice::from_ref(statement),
    }
}
