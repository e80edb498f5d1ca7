//! The static part of partial-order reduction: which steps are *independent*. Such a step commutes
//! with everything that other processes can do, and changes no probe.
//!
//! Access to variables is decided here. For channels this only lists the ends that matter, since it
//! takes a state to know which channel an expression refers to. `lower/footprints.rs` tests those.

use foldhash::{HashMap, HashSet};

use super::fair::FairSteps;
use super::solve_backwards;
use crate::models::promela::program::{
    Action, Builtin, ChannelEnd, ChannelQuery, Expr, LabelKinds, LocationId, ProcessFact, Proctype,
    ProctypeId, PromelaProgram, Region, Transition, TransitionId, VariableId,
};

/// A step through an `atomic` with more transitions than this is not analysed, and counts as
/// dependent.
const LARGEST_STEP: usize = 512;
/// A proctype with more distinct uses of channels than this is taken to use every channel.
const MOST_USES: usize = 128;

/// The use of one end of a channel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct EndUse<'a> {
    pub channel: &'a Expr,
    pub end: ChannelEnd,
}

/// What is known of a process at one location.
pub(crate) struct LocationFacts<'a> {
    /// The ends that it may use from here on. `None` if it may start a process or is too large to
    /// analyse: then every end counts as used, even against its own steps.
    pub footprint: Option<Vec<EndUse<'a>>>,
    /// Its steps are independent while each of these ends is in no other footprint, and has room
    /// (to send) or a message (to receive). `None` if they are never independent.
    pub requirements: Option<Vec<EndUse<'a>>>,
    /// Whether one of its steps may arrive at a rendezvous receive, and so enable a sender.
    pub enables_senders: bool,
}

pub(crate) struct Independence<'a> {
    /// By proctype and location.
    pub locations: Vec<Vec<LocationFacts<'a>>>,
    /// The ends that the probes depend on.
    pub probes: Vec<EndUse<'a>>,
}

impl<'a> Independence<'a> {
    /// Returns `None` if no step is ever independent.
    pub(crate) fn new(program: &'a PromelaProgram, scratch: &[VariableId]) -> Option<Self> {
        let sees_every_step = |expr: &Expr| {
            matches!(expr, Expr::Process(ProcessFact::Enabled | ProcessFact::Location, _))
        };
        let probes_timeout = program
            .probes
            .iter()
            .any(|probe| probe.any(|part| *part == Expr::Builtin(Builtin::Timeout)));
        if program.has_priorities
            || program.has_last
            || program.trace.is_some()
            || program.records_accepts
            || probes_timeout
            || program.mentions(sees_every_step)
        {
            return None;
        }
        let fair = FairSteps::new(program)?;
        let mut sharing = Sharing::new(program, scratch);
        sharing.visible.extend(&fair.starts);
        let mut locations = Vec::new();
        for (owner, proctype) in (0..).map(ProctypeId).zip(&program.proctypes) {
            let facts = |(at, footprint)| {
                let (requirements, enables_senders) =
                    sharing.requirements(owner, LocationId(at)).unzip();
                let enables_senders = enables_senders == Some(true);
                LocationFacts { footprint, requirements, enables_senders }
            };
            let footprints = footprints(proctype, |id| fair.transitions.contains(&(owner, id)));
            locations.push(Vec::from_iter(footprints.into_iter().enumerate().map(facts)));
        }
        locations.iter().flatten().find(|facts| facts.requirements.is_some())?;
        // Footprints are of no use if no independent step touches a channel.
        if locations.iter().flatten().flat_map(|facts| &facts.requirements).all(Vec::is_empty) {
            locations.iter_mut().flatten().for_each(|facts| facts.footprint = Some(Vec::new()));
        }
        let mut probes = Vec::new();
        program.probes.iter().for_each(|probe| observations(probe, &mut probes));
        Some(Self { locations, probes })
    }
}

/// Adds both ends of each channel that `expr` inspects.
fn observations<'a>(expr: &'a Expr, uses: &mut Vec<EndUse<'a>>) {
    expr.walk(&mut |part| {
        let channel = match part {
            Expr::ChannelQuery(_, channel) => channel,
            Expr::Poll(poll) => &poll.channel,
            _ => return,
        };
        uses.extend(ChannelEnd::BOTH.map(|end| EndUse { channel, end }));
    });
}

/// For each transition, whether it is observable that it is blocked. It is if another option
/// depends on that, if an `atomic` would be interrupted there, or if it is one of several options
/// in a `D_proctype`.
fn blocking_is_observable(Proctype { graph, deterministic, .. }: &Proctype) -> Vec<bool> {
    let mut observable = vec![false; graph.transitions.len()];
    for location in &graph.locations {
        for (rank, tier) in location.tiers.iter().enumerate() {
            let for_whole_tier = location.region != Region::Plain
                || rank + 1 < location.tiers.len()
                || (*deterministic && tier.len() > 1);
            // The least `first_blocker` of the later options.
            let mut first_blocker = usize::MAX;
            for (position, alternative) in tier.iter().enumerate().rev() {
                observable[alternative.transition.0] |= for_whole_tier || first_blocker <= position;
                first_blocker = first_blocker.min(alternative.first_blocker);
            }
        }
    }
    observable
}

/// The ends that a transition uses. A step at the other end of a channel can only enable a plain
/// send or receive. So these use just their own end, unless their being blocked is observable.
fn uses(action: &Action, blocking_is_observable: bool) -> Vec<EndUse<'_>> {
    let mut uses = Vec::new();
    let mut inspected = action.exprs();
    let mut add = |channel, end, both| match both || blocking_is_observable {
        true => uses.extend(ChannelEnd::BOTH.map(|end| EndUse { channel, end })),
        false => uses.push(EndUse { channel, end }),
    };
    match action {
        Action::Send(send) => add(&send.channel, ChannelEnd::Sending, send.sorted),
        Action::Receive(receive) => add(&receive.channel, ChannelEnd::Receiving, receive.anywhere),
        Action::Guard(_) => {
            let mut conjuncts = std::mem::take(&mut inspected);
            while let Some(conjunct) = conjuncts.pop() {
                match conjunct {
                    Expr::All(operands) => {
                        conjuncts.extend(operands);
                        continue;
                    }
                    Expr::ChannelQuery(ChannelQuery::NotFull, channel) => {
                        add(channel, ChannelEnd::Sending, false)
                    }
                    Expr::ChannelQuery(ChannelQuery::NotEmpty, channel) => {
                        add(channel, ChannelEnd::Receiving, false)
                    }
                    Expr::Poll(poll) => add(&poll.channel, ChannelEnd::Receiving, poll.anywhere),
                    _ => {
                        inspected.push(conjunct);
                        continue;
                    }
                }
                inspected.extend(conjunct.operands());
            }
        }
        _ => {}
    }
    inspected.into_iter().for_each(|expr| observations(expr, &mut uses));
    uses
}

/// For each location, its [`LocationFacts::footprint`]. Fairness observes whether the transitions
/// that are `watched` are blocked.
fn footprints(
    proctype: &Proctype,
    watched: impl Fn(TransitionId) -> bool,
) -> Vec<Option<Vec<EndUse<'_>>>> {
    // Bit 0 stands for a `run`, and bit `n + 1` for `distinct[n]`.
    const EVERYTHING: usize = 0;
    let graph = &proctype.graph;
    let (mut distinct, mut bits) = (Vec::new(), HashMap::default());
    let mut own_bits = Vec::new();
    for (id, observable) in (0..).map(TransitionId).zip(blocking_is_observable(proctype)) {
        let transition = &graph.transitions[id];
        let mut uses = uses(&transition.action, observable || watched(id));
        proctype.provided.iter().for_each(|provided| observations(provided, &mut uses));
        let own = uses.into_iter().map(|used| {
            *bits.entry(used).or_insert_with(|| {
                distinct.push(used);
                distinct.len()
            })
        });
        own_bits.push(
            own.chain(matches!(transition.action, Action::Run(_)).then_some(EVERYTHING))
                .collect::<Vec<_>>(),
        );
    }
    let future = (distinct.len() <= MOST_USES).then(|| {
        solve_backwards(graph, distinct.len() + 1, &|id, future| {
            future.extend(own_bits[id.0].iter().copied())
        })
    });
    match future.flatten() {
        Some(future) => future
            .iter()
            .map(|set| {
                (!set[EVERYTHING]).then(|| set.ones().map(|bit| distinct[bit - 1]).collect())
            })
            .collect(),
        None => vec![None; graph.locations.len()],
    }
}

/// What processes and probes can observe of one another, apart from the contents of channels.
struct Sharing<'a> {
    program: &'a PromelaProgram,
    /// The variables that more than one process, or a probe, may touch.
    shared: HashSet<VariableId>,
    /// The locations that a remote reference can see a process at.
    visible: HashSet<(ProctypeId, LocationId)>,
    /// The kinds of label that a probe or `np_` can see a process at.
    visible_label_kinds: LabelKinds,
    /// Some rendezvous send is observably blocked while it has no receiver. A process that arrives
    /// at a rendezvous receive then affects the sender.
    receivers_are_observable: bool,
}

impl<'a> Sharing<'a> {
    fn new(program: &'a PromelaProgram, scratch: &[VariableId]) -> Self {
        let (mut shared, mut visible, mut visible_label_kinds) =
            (HashSet::default(), HashSet::default(), LabelKinds::default());
        program.walk(&mut |expr| match expr {
            Expr::Remote(_, lvalue) => _ = shared.insert(lvalue.variable),
            Expr::At(instance, label) => {
                let locations = &program.proctypes[instance.proctype].graph.labels[label].locations;
                visible.extend(locations.iter().map(|&location| (instance.proctype, location)));
            }
            Expr::Builtin(Builtin::AtLabelKind(label_kinds)) => {
                visible_label_kinds.0 |= label_kinds.0
            }
            _ => {}
        });
        let mut instances = vec![0; program.proctypes.len()];
        program.active.iter().for_each(|id| instances[id.0] += 1);
        for action in program.actions() {
            if let Action::Run(run) = action {
                // A `run` may be executed again, so it counts as several instances.
                instances[run.proctype.0] += 2;
            }
        }
        let mut users = HashMap::default();
        let mut touch = |variable: VariableId, sole_user: Option<usize>| {
            let is_global = program.variables[variable].owner.is_none();
            if is_global
                && (sole_user.is_none() || *users.entry(variable).or_insert(sole_user) != sole_user)
            {
                shared.insert(variable);
            }
        };
        program
            .exprs_outside_statements()
            .for_each(|expr| expr.reads(&mut |variable| touch(variable, None)));
        let mut receivers_are_observable = false;
        for (id, proctype) in program.proctypes.iter().enumerate() {
            let sole_user = (instances[id] <= 1).then_some(id);
            for (Transition { action, .. }, observable) in
                proctype.graph.transitions.iter().zip(blocking_is_observable(proctype))
            {
                action
                    .exprs()
                    .into_iter()
                    .for_each(|expr| expr.reads(&mut |variable| touch(variable, sole_user)));
                action.writes().into_iter().for_each(|variable| touch(variable, sole_user));
                receivers_are_observable |= observable && program.may_send_rendezvous(action);
            }
        }
        shared.retain(|&id| {
            program.variables[id].written
                && !program.variables[id].sliced
                && scratch.binary_search(&id).is_err()
        });
        Self { program, shared, visible, visible_label_kinds, receivers_are_observable }
    }

    /// The [`LocationFacts::requirements`] of a location, and whether it enables senders.
    fn requirements(&self, owner: ProctypeId, from: LocationId) -> Option<(Vec<EndUse<'a>>, bool)> {
        let Proctype { graph, provided, .. } = &self.program.proctypes[owner];
        if provided.is_some()
            || graph.locations[from].region == Region::DStep
            || self.is_visible(owner, from)
        {
            return None;
        }
        let (mut requirements, mut enables_senders) = (Vec::new(), false);
        // With each transition, whether the step has sent and whether it has received before it.
        let mut pending: Vec<_> =
            graph.locations[from].transitions().map(|id| (id, false, false)).collect();
        let mut seen = HashSet::default();
        while let Some((id, sent, received)) = pending.pop() {
            if !seen.insert((id, sent, received)) {
                continue;
            }
            let Transition { action, target, keeps_control, .. } = &graph.transitions[id];
            let listens = |step: &Transition| self.program.may_receive_rendezvous(&step.action);
            enables_senders |= graph.options(&graph.locations[*target]).any(listens);
            if seen.len() > LARGEST_STEP
                || self.is_visible(owner, *target)
                || (enables_senders && self.receivers_are_observable)
            {
                return None;
            }
            for required in self.requirements_of(action)? {
                let is_used_up = if required.end == ChannelEnd::Sending { sent } else { received };
                if is_used_up || !self.program.is_stable(required.channel) {
                    return None;
                }
                if !requirements.contains(&required) {
                    requirements.push(required);
                }
            }
            if *keeps_control {
                let (sent, received) = (
                    sent || matches!(action, Action::Send(_)),
                    received || matches!(action, Action::Receive(_)),
                );
                pending.extend(
                    graph.locations[*target].transitions().map(|next| (next, sent, received)),
                );
            }
        }
        Some((requirements, enables_senders))
    }

    fn is_visible(&self, owner: ProctypeId, at: LocationId) -> bool {
        self.visible.contains(&(owner, at))
            || self.program.proctypes[owner].graph.locations[at]
                .label_kinds
                .has(self.visible_label_kinds)
    }

    /// The ends that one action requires, or `None` if it is dependent for another reason.
    fn requirements_of(&self, action: &'a Action) -> Option<Vec<EndUse<'a>>> {
        let mut requirements = match action {
            Action::Send(send) if !send.sorted => {
                vec![EndUse { channel: &send.channel, end: ChannelEnd::Sending }]
            }
            Action::Receive(receive) if !receive.anywhere => {
                vec![EndUse { channel: &receive.channel, end: ChannelEnd::Receiving }]
            }
            Action::Send(_)
            | Action::Receive(_)
            | Action::Run(_)
            | Action::Terminate
            | Action::SetPriority { .. } => return None,
            _ => Vec::new(),
        };
        let mut is_private = !action.writes().iter().any(|variable| self.shared.contains(variable));
        for expr in action.exprs() {
            expr.walk(&mut |part| match part {
                Expr::Load(lvalue) => is_private &= !self.shared.contains(&lvalue.variable),
                Expr::ChannelQuery(ChannelQuery::Full | ChannelQuery::NotFull, channel) => {
                    requirements.push(EndUse { channel, end: ChannelEnd::Sending })
                }
                Expr::ChannelQuery(ChannelQuery::Empty | ChannelQuery::NotEmpty, channel) => {
                    requirements.push(EndUse { channel, end: ChannelEnd::Receiving })
                }
                Expr::Poll(poll) if !poll.anywhere => {
                    requirements.push(EndUse { channel: &poll.channel, end: ChannelEnd::Receiving })
                }
                Expr::Constant(_)
                | Expr::Not(_)
                | Expr::Binary(..)
                | Expr::All(_)
                | Expr::Any(_)
                | Expr::Conditional(_)
                | Expr::Builtin(Builtin::Pid | Builtin::Timeout) => {}
                _ => is_private = false,
            });
        }
        let is_rendezvous = |required: &EndUse<'_>| {
            self.program
                .fixed_queue(required.channel)
                .is_some_and(|(_, _, queue)| queue.capacity == 0)
        };
        (is_private && !requirements.iter().any(is_rendezvous)).then_some(requirements)
    }
}
