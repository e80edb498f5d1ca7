//! A model with its names resolved: variables, and a control graph for each proctype.
//!
//! A *location* is a point in a body at which a process can be, and a *transition* is one statement
//! that leads from a location to another. A *step* of the model is one transition, or all those of
//! an `atomic` or a `d_step` that run without interruption. A *queue* is the storage of a channel.
//! A *probe* is an expression that a check evaluates in each state.

mod action;
mod expr;
mod referent;
mod types;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub(super) use self::action::{
    Action, ChannelEnd, FieldPattern, Receive, RunStatement, SendStatement,
};
pub(super) use self::expr::{
    Builtin, ChannelQuery, Expr, Lvalue, Operator, ProcessFact, ProcessRef, Subscript,
};
pub(super) use self::referent::Referent;
pub(super) use self::types::{DisplayAs, Initial, Member, ScalarType, Structure, Type};
use crate::base::{Place, abridged};
use crate::models::promela::quoting;

/// The priority of a process that is given none.
pub(crate) const DEFAULT_PRIORITY: i32 = 1;

/// A set of labels, each as the name of its proctype and its own name.
pub(crate) type QualifiedLabels = HashSet<(Arc<str>, Arc<str>)>;

/// Declares an index type for each kind of item, which can index a `Vec` of those items.
macro_rules! identifiers {
    ($($name:ident of $item:ty),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(pub usize);

        impl std::ops::Index<$name> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $name) -> &$item {
                &self[id.0]
            }
        }

        impl std::ops::IndexMut<$name> for Vec<$item> {
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self[id.0]
            }
        }
    )*};
}

identifiers!(
    VariableId of Variable,
    ProctypeId of Proctype,
    LocationId of Location,
    TransitionId of Transition,
    FormatId of MessageFormat
);

#[derive(Default)]
pub(crate) struct PromelaProgram {
    pub variables: Vec<Variable>,
    pub globals: Storage,
    pub proctypes: Vec<Proctype>,
    /// The processes of the initial state.
    pub active: Vec<ProctypeId>,
    pub formats: Vec<MessageFormat>,
    /// The names in each set of mtypes, from the value 1 on.
    pub mtypes: Vec<Vec<Arc<str>>>,
    pub trace: Option<EventTrace>,
    pub probes: Vec<Expr>,
    /// The referents of all probes, and for each probe the indices of its own.
    pub referents: Vec<Referent>,
    pub probe_referents: Vec<Vec<usize>>,
    /// Each state records whether the step that led to it passed an accept label without stopping.
    pub records_accepts: bool,
    /// The statements to which fairness is owed, by number.
    pub fair: Vec<LabelledStatement>,
    /// The labels on jumps. Such a jump is a step only if a remote reference names its label.
    pub jump_labels: QualifiedLabels,
    pub has_priorities: bool,
    pub has_rendezvous: bool,
    /// Each state stores `_last`.
    pub has_last: bool,
}

pub(crate) struct Variable {
    pub name: Arc<str>,
    pub place: Place,
    /// `None` for a global.
    pub owner: Option<ProctypeId>,
    pub kind: Type,
    pub hidden: bool,
    /// Some statement assigns to it.
    pub written: bool,
    /// Nothing depends on its value, so it is not stored and reads as 0.
    pub sliced: bool,
    /// If it is declared as `chan c = [n] of {...}` or as an array of those, the index of its first
    /// queue in its storage.
    pub queue: Option<usize>,
}

/// The variables and queues of the globals, or of each process of one type.
#[derive(Default)]
pub(crate) struct Storage {
    pub variables: Vec<VariableId>,
    pub queues: Vec<Queue>,
    /// Evaluated in order when the storage is created.
    pub initialisers: Vec<(Lvalue, Expr)>,
}

pub(crate) struct Queue {
    pub name: String,
    /// The channel variable that is initialised to refer to it.
    pub lvalue: Lvalue,
    pub capacity: u32,
    pub format: FormatId,
}

/// The types of the fields of a channel's messages.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct MessageFormat(pub Vec<ScalarType>);

impl MessageFormat {
    pub(crate) fn size(&self) -> u32 {
        self.0.iter().map(|field| field.size()).sum()
    }

    /// Each field with its offset.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (u32, ScalarType)> {
        self.0
            .iter()
            .scan(0, |next, &field| Some((std::mem::replace(next, *next + field.size()), field)))
    }
}

pub(crate) struct Proctype {
    pub name: Arc<str>,
    pub place: Place,
    pub locals: Storage,
    pub parameters: Vec<Lvalue>,
    /// The priority of its active instances.
    pub priority: i32,
    pub provided: Option<Expr>,
    /// It is a `D_proctype`, which asserts that it never has two executable options.
    pub deterministic: bool,
    pub graph: ControlGraph,
    /// The locals that are dead at the first location, and so are zeroed when a process is created.
    pub dead_at_start: Vec<VariableId>,
}

/// An assertion about the order of the sends and receives on some channels.
pub(crate) struct EventTrace {
    pub place: Place,
    /// It is a `notrace`, which must not reach its end.
    pub negated: bool,
    pub graph: ControlGraph,
}

/// The locations and transitions of one body.
#[derive(Default)]
pub(crate) struct ControlGraph {
    /// A process starts at the first.
    pub locations: Vec<Location>,
    pub transitions: Vec<Transition>,
    pub labels: HashMap<Arc<str>, SourceLabel>,
}

/// All the labels of one name in a body. There can be several, since each call of an inline has its
/// own.
pub(crate) struct SourceLabel {
    pub place: Place,
    /// The locations that it marks. A label at the start of an option marks none, unless a `goto`
    /// leads to it.
    pub locations: Vec<LocationId>,
    /// The transitions with which the labelled statement can begin, sorted.
    pub statements: Vec<TransitionId>,
    /// The same for each of the labels on its own, sorted.
    pub calls: Vec<Vec<TransitionId>>,
}

/// The statement at one label that a probe for fairness names.
pub(crate) struct LabelledStatement {
    pub probe: usize,
    pub owner: ProctypeId,
    /// Those with which it can begin.
    pub transitions: Vec<TransitionId>,
}

/// Whether a location or a transition is inside an `atomic` or a `d_step`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Region {
    /// Inside neither.
    Plain,
    Atomic,
    DStep,
}

/// A set of the kinds of label that checks give a meaning to: `end`, `accept` and `progress`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct LabelKinds(pub u8);

impl LabelKinds {
    pub(crate) const END: Self = Self(1);
    pub(crate) const ACCEPT: Self = Self(2);
    pub(crate) const PROGRESS: Self = Self(4);

    pub(crate) fn of_label(label: &str) -> Self {
        let kinds = [("end", Self::END), ("accept", Self::ACCEPT), ("progress", Self::PROGRESS)];
        kinds.iter().find(|kind| label.starts_with(kind.0)).map_or(Self(0), |kind| kind.1)
    }

    /// Whether the two sets have a kind in common.
    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

pub(crate) struct Location {
    pub place: Place,
    pub region: Region,
    pub label_kinds: LabelKinds,
    /// A loop comes back to it. Every cycle of the graph passes at least one such location.
    pub is_loop_head: bool,
    /// Its options, in *tiers* of falling priority: the escapes of `unless` from the outermost in,
    /// then the location's own options. Only the first tier that has an executable option counts.
    pub tiers: Vec<Vec<Alternative>>,
    /// Several escapes apply, and one belongs to an `unless` at the start of an option or a block.
    /// Spin may give them other priorities.
    pub has_competing_escapes: bool,
}

/// One option of a location.
#[derive(Clone, Copy)]
pub(crate) struct Alternative {
    pub transition: TransitionId,
    /// The options of its tier from this position up to its own are its *blockers*: it is blocked
    /// if one of them is executable. That gives the meaning of `else` and of a choice in a
    /// `d_step`.
    pub first_blocker: usize,
}

impl Location {
    pub(crate) fn transitions(&self) -> impl Iterator<Item = TransitionId> {
        self.tiers.iter().flatten().map(|alternative| alternative.transition)
    }

    /// Each option with all that can block it: its blockers, and the options of the earlier tiers.
    pub(crate) fn options_with_blockers(
        &self,
    ) -> impl Iterator<Item = (TransitionId, impl Iterator<Item = TransitionId>)> {
        self.tiers.iter().enumerate().flat_map(move |(rank, tier)| {
            tier.iter().enumerate().map(move |(position, alternative)| {
                let stronger = self.tiers[..rank].iter().flatten();
                let blockers = stronger.chain(&tier[alternative.first_blocker..position]);
                (alternative.transition, blockers.map(|blocker| blocker.transition))
            })
        })
    }

    /// Whether at most one option is ever executable, namely the first whose guard holds.
    pub(crate) fn is_ordered(&self) -> bool {
        self.tiers.iter().flatten().all(|alternative| alternative.first_blocker == 0)
    }
}

pub(crate) struct Transition {
    pub action: Action,
    pub place: Place,
    pub region: Region,
    pub target: LocationId,
    /// The step goes on after this transition, inside an `atomic` or a `d_step`.
    pub keeps_control: bool,
    /// The locals that are reset afterwards, since their values are no longer needed.
    pub dead: Vec<VariableId>,
}

impl ControlGraph {
    pub(crate) fn options(&self, at: &Location) -> impl Iterator<Item = &Transition> {
        at.transitions().map(|id| &self.transitions[id])
    }

    /// The locations with a label of these kinds that a step can pass without stopping.
    pub(crate) fn passed(&self, label_kinds: LabelKinds) -> impl Iterator<Item = &Location> {
        let onward = self.transitions.iter().filter(|step| step.keeps_control);
        onward
            .map(|step| &self.locations[step.target])
            .filter(move |at| at.label_kinds.has(label_kinds))
    }

    /// For each location, those with a transition to it.
    pub(crate) fn predecessors(&self) -> Vec<Vec<LocationId>> {
        let mut predecessors = vec![Vec::new(); self.locations.len()];
        for (from, location) in self.locations.iter().enumerate() {
            self.options(location)
                .for_each(|step| predecessors[step.target.0].push(LocationId(from)));
        }
        predecessors
    }
}

impl PromelaProgram {
    pub(crate) fn storage(&self, owner: Option<ProctypeId>) -> &Storage {
        owner.map_or(&self.globals, |owner| &self.proctypes[owner].locals)
    }

    pub(crate) fn storages(&self) -> impl Iterator<Item = &Storage> {
        std::iter::once(&self.globals).chain(self.proctypes.iter().map(|proctype| &proctype.locals))
    }

    pub(crate) fn queues(&self) -> impl Iterator<Item = &Queue> {
        self.storages().flat_map(|storage| &storage.queues)
    }

    pub(crate) fn actions(&self) -> impl Iterator<Item = &Action> {
        self.proctypes
            .iter()
            .flat_map(|proctype| &proctype.graph.transitions)
            .map(|step| &step.action)
    }

    /// The graphs of the proctypes and of the event trace.
    pub(crate) fn graphs(&self) -> impl Iterator<Item = &ControlGraph> {
        let bodies = self.proctypes.iter().map(|proctype| &proctype.graph);
        bodies.chain(self.trace.iter().map(|trace| &trace.graph))
    }

    /// The actions of the event trace.
    pub(crate) fn events(&self) -> impl Iterator<Item = &Action> {
        self.trace.iter().flat_map(|trace| &trace.graph.transitions).map(|step| &step.action)
    }

    /// The expressions outside the statements of processes: initial values, `provided` clauses, the
    /// event trace and the probes.
    pub(crate) fn exprs_outside_statements(&self) -> impl Iterator<Item = &Expr> {
        let initial = self.storages().flat_map(|storage| &storage.initialisers).map(|pair| &pair.1);
        let provided = self.proctypes.iter().flat_map(|proctype| &proctype.provided);
        initial.chain(provided).chain(self.events().flat_map(Action::exprs)).chain(&self.probes)
    }

    /// Calls `visit` on every expression and subexpression, those of the probes included.
    pub(crate) fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        let exprs = self.actions().flat_map(Action::exprs).chain(self.exprs_outside_statements());
        exprs.for_each(|expr| expr.walk(visit));
    }

    /// Whether `wanted` holds of any expression or subexpression.
    pub(crate) fn mentions(&self, wanted: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= wanted(expr));
        found
    }

    /// Whether the expression has one value for as long as its process lives.
    pub(crate) fn is_stable(&self, expr: &Expr) -> bool {
        !expr.any(|part| match part {
            Expr::Load(lvalue) => self.variables[lvalue.variable].written,
            Expr::Builtin(builtin) => *builtin != Builtin::Pid,
            Expr::ChannelQuery(..)
            | Expr::Poll(_)
            | Expr::Process(..)
            | Expr::At(..)
            | Expr::Remote(..) => true,
            _ => false,
        })
    }

    pub(crate) fn may_send_rendezvous(&self, action: &Action) -> bool {
        matches!(action, Action::Send(send) if self.may_be_rendezvous(&send.channel))
    }

    pub(crate) fn may_receive_rendezvous(&self, action: &Action) -> bool {
        matches!(action, Action::Receive(receive) if self.may_be_rendezvous(&receive.channel))
    }

    pub(crate) fn may_be_rendezvous(&self, channel: &Expr) -> bool {
        self.fixed_queue(channel).map_or(self.has_rendezvous, |(_, _, queue)| queue.capacity == 0)
    }

    /// If `channel` reads a variable that always refers to the queue it was declared with: that
    /// variable, the queue's index in its storage, and the queue. For an array these are of the
    /// first element.
    pub(crate) fn fixed_queue<'a>(&self, channel: &'a Expr) -> Option<(&'a Lvalue, usize, &Queue)> {
        let Expr::Load(lvalue) = channel else { return None };
        let variable = &self.variables[lvalue.variable];
        let first = variable.queue.filter(|_| !variable.written)?;
        Some((lvalue, first, &self.storage(variable.owner).queues[first]))
    }
}

/// The text at `place` on one short line.
pub(crate) fn statement_text(place: &Place) -> String {
    let words: Vec<_> = place.text().split_whitespace().take(quoting::STATEMENT).collect();
    abridged(&words.join(" "), quoting::STATEMENT).into_owned()
}
