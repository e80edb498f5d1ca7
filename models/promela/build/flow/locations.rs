//! Reduces a [`FlowGraph`] to a [`ControlGraph`]: removes the nodes that only lead elsewhere, and
//! lists the options of those that remain.

use foldhash::{HashMap, HashSet};

use super::{FlowGraph, FlowStep, InlineCall, Node, NodeId, NodeKind};
use crate::base::{Error, Place, Result};
use crate::models::promela::program::{
    Action, Alternative, ControlGraph, Location, LocationId, Region, SourceLabel, Transition,
};

/// Adds to the size of the program, and fails past the limit.
type Charge<'a> = &'a mut dyn FnMut(usize, &Place) -> Result<()>;

impl FlowGraph {
    pub(crate) fn into_graph(mut self, start: NodeId, charge: Charge<'_>) -> Result<ControlGraph> {
        self.resolve_labels()?;
        let neighbours =
            self.destinations(
                |kind| if let NodeKind::Link(next) = *kind { Some(next) } else { None },
            )?;
        self.keep_leaving_jumps(&neighbours);
        let destinations = self.destinations(NodeKind::leads_to)?;
        let destination = |node: NodeId| destinations[node.0];
        self.propagate_label_kinds(&destinations);

        // A location is a node at which a step ends. Those outside `atomic` are numbered first, so
        // that the program counters in stored states vary in few bits.
        let mut seen = HashSet::default();
        let targets = self.steps.iter().skip(1).map(|step| destination(step.next));
        let mut location_nodes: Vec<_> = [destination(start)]
            .into_iter()
            .chain(targets)
            .chain([Self::END])
            .filter(|&node| seen.insert(node))
            .collect();
        location_nodes[1..].sort_by_key(|node| self.nodes[node.0].enclosure.region());
        let ids: HashMap<_, _> =
            location_nodes.iter().copied().zip((0..).map(LocationId)).collect();

        let mut graph = ControlGraph::default();
        for &node in &location_nodes {
            let Node { place, label_kinds, enclosure, .. } = &self.nodes[node.0];
            let (tiers, has_competing_escapes) =
                OptionFinder::new(&self, &destinations).tiers(node);
            charge(tiers.iter().map(Vec::len).sum(), place)?;
            let (place, region) = (place.clone(), enclosure.region());
            graph.locations.push(Location {
                place,
                region,
                label_kinds: *label_kinds,
                is_loop_head: false,
                tiers,
                has_competing_escapes,
            });
        }
        for ((name, _), &node) in &self.labels {
            let place = &self.first_label[name].1;
            let alternatives =
                OptionFinder::new(&self, &destinations).alternatives(node, &mut Vec::new());
            charge(alternatives.len(), place)?;
            let label = graph.labels.entry(name.clone()).or_insert_with(|| SourceLabel {
                place: place.clone(),
                locations: Vec::new(),
                statements: Vec::new(),
                calls: Vec::new(),
            });
            label.locations.extend(ids.get(&destination(node)));
            let transitions = alternatives.iter().map(|alternative| alternative.transition);
            label.statements.extend(transitions.clone());
            label.calls.push(transitions.collect());
        }
        for label in graph.labels.values_mut() {
            label.statements.sort_unstable();
            label.calls.sort_unstable();
        }
        for FlowStep { action, from, next } in self.steps {
            let from = &self.nodes[from.0];
            let [neighbour, to] =
                [neighbours[next.0], destination(next)].map(|node| self.nodes[node.0].enclosure);
            let in_d_step = from.enclosure.d_step.is_some() && to.d_step.is_some();
            graph.transitions.push(Transition {
                action,
                place: from.place.clone(),
                region: from.enclosure.region(),
                target: ids[&destination(next)],
                keeps_control: in_d_step
                    || (from.enclosure.atomic && neighbour.atomic && to.atomic),
                dead: Vec::new(),
            });
        }
        mark_loops(&mut graph);
        Ok(graph)
    }

    /// Links each `goto` to its label: the one in the nearest enclosing call of an inline, or else
    /// the first of that name.
    fn resolve_labels(&mut self) -> Result<()> {
        for (id, label) in &self.gotos {
            let enclosure = self.nodes[id.0].enclosure;
            let mut calls = std::iter::successors(Some(enclosure.inline), |&call| {
                (call != InlineCall::NONE).then(|| self.callers[call.0])
            });
            let nearest = calls.find_map(|call| self.labels.get(&(label.text.clone(), call)));
            let Some(&target) = nearest.or(self.first_label.get(&label.text).map(|first| &first.0))
            else {
                let error = label.error(format!("there is no label {label} in this body"));
                return Err(error.offering(&label.text, self.first_label.keys()));
            };
            if self.nodes[target.0].enclosure.d_step != enclosure.d_step {
                return Err(label.error("a `goto` cannot lead into or out of a `d_step`"));
            }
            self.nodes[id.0].kind = NodeKind::Link(target);
        }
        Ok(())
    }

    /// For each node, the node that is reached by following `leads_to` for as long as it gives one.
    fn destinations(&self, leads_to: fn(&NodeKind) -> Option<NodeId>) -> Result<Vec<NodeId>> {
        let mut destinations = vec![None; self.nodes.len()];
        let mut path = Vec::new();
        for mut at in 0..self.nodes.len() {
            while let (None, Some(next)) = (destinations[at], leads_to(&self.nodes[at].kind)) {
                if path.len() > self.nodes.len() {
                    return Err(Error::at(
                        self.nodes[at].place.clone(),
                        "these jumps form a loop with no statement in it",
                    ));
                }
                path.push(std::mem::replace(&mut at, next.0));
            }
            let destination = *destinations[at].get_or_insert(NodeId(at));
            path.drain(..).for_each(|jump| destinations[jump] = Some(destination));
        }
        Ok(destinations.into_iter().flatten().collect())
    }

    /// In an `atomic`, Spin keeps a jump or a join as a step if it leads out of the block or to its
    /// last statement. The extra step is observable if a rendezvous, an escape or a `provided`
    /// clause interrupts the block just before it.
    fn keep_leaving_jumps(&mut self, neighbours: &[NodeId]) {
        let is_atomic = |node: NodeId| self.nodes[neighbours[node.0].0].enclosure.atomic;
        let is_inner = |node: NodeId| {
            let Node { kind, follower, .. } = &self.nodes[neighbours[node.0].0];
            let follower = match *kind {
                NodeKind::Step(step) => Some(self.steps[step.0].next),
                NodeKind::Join(next) | NodeKind::Jump(next) => Some(next),
                _ => *follower,
            };
            is_atomic(node) && follower.is_none_or(is_atomic)
        };
        let leaving = self.nodes.iter().enumerate().filter_map(|(id, node)| match node.kind {
            _ if node.enclosure.region() != Region::Atomic => None,
            NodeKind::Join(next) if !is_inner(next) => Some((NodeId(id), Action::Join, next)),
            NodeKind::Jump(next) if !is_inner(next) => Some((NodeId(id), Action::SKIP, next)),
            _ => None,
        });
        for (node, action, next) in leaving.collect::<Vec<_>>() {
            self.step(node, action, &self.nodes[node.0].place.clone(), next);
        }
    }

    /// Moves the kinds of label to locations. A label on a jump marks the jump's destination. A
    /// label on the guard of an option marks the location after the guard, as in Spin, since a
    /// process waits at the choice and never at the guard.
    fn propagate_label_kinds(&mut self, destinations: &[NodeId]) {
        for (jump, destination) in destinations.iter().enumerate() {
            self.nodes[destination.0].label_kinds.0 |= self.nodes[jump].label_kinds.0;
        }
        let options = |node: &Node| match &node.kind {
            NodeKind::Choice(options) => {
                options.iter().map(|option| destinations[option.0]).collect()
            }
            _ => Vec::new(),
        };
        let guards = self.nodes.iter().flat_map(options).filter(|&guard| guard != Self::END);
        let mut pending: Vec<_> = guards
            .map(|guard| (guard, self.nodes[guard.0].label_kinds))
            .filter(|pair| pair.1.0 != 0)
            .collect();
        let mut seen = HashSet::default();
        while let Some((guard, label_kinds)) = pending.pop() {
            if !seen.insert((guard, label_kinds)) {
                continue;
            }
            self.nodes[guard.0].label_kinds.0 |= label_kinds.0;
            match self.nodes[guard.0].kind {
                NodeKind::Step(step) => {
                    self.nodes[destinations[self.steps[step.0].next.0].0].label_kinds.0 |=
                        label_kinds.0
                }
                _ => pending.extend(
                    options(&self.nodes[guard.0]).into_iter().map(|inner| (inner, label_kinds)),
                ),
            }
        }
    }
}

impl NodeKind {
    fn leads_to(&self) -> Option<NodeId> {
        match *self {
            Self::Link(next) | Self::Join(next) | Self::Jump(next) => Some(next),
            Self::Step(_) | Self::Choice(_) => None,
        }
    }
}

/// Finds the options at one node, with the escapes that apply to it.
struct OptionFinder<'a> {
    flow: &'a FlowGraph,
    destinations: &'a [NodeId],
    /// The escapes that have a tier already.
    seen: HashSet<NodeId>,
    /// One of those escapes does not enclose the node, but starts inside one of its options or
    /// blocks.
    met_inside: bool,
}

impl<'a> OptionFinder<'a> {
    fn new(flow: &'a FlowGraph, destinations: &'a [NodeId]) -> Self {
        Self { flow, destinations, seen: HashSet::default(), met_inside: false }
    }

    /// The values of [`Location::tiers`] and [`Location::has_competing_escapes`] for the node.
    fn tiers(mut self, start: NodeId) -> (Vec<Vec<Alternative>>, bool) {
        // Built from the lowest priority to the highest.
        let (mut tiers, mut pending) = (Vec::new(), vec![start]);
        while let Some(node) = pending.pop() {
            let mut escapes = Vec::new();
            tiers.push(self.alternatives(node, &mut escapes));
            pending.append(&mut escapes);
        }
        tiers.retain(|tier| !tier.is_empty());
        tiers.reverse();
        (tiers, self.met_inside && self.seen.len() > 1)
    }

    /// The steps with which `start` can begin. Adds the escapes around them to `escapes`, from the
    /// outermost in.
    fn alternatives(&mut self, start: NodeId, escapes: &mut Vec<NodeId>) -> Vec<Alternative> {
        let nodes = &self.flow.nodes;
        let (mut alternatives, mut pending, mut entered) =
            (Vec::new(), vec![start], HashSet::default());
        // The `d_step` that the last option lies in, and the position of that `d_step`'s first
        // option.
        let mut group = (None, 0);
        while let Some(node) = pending.pop() {
            let node = self.destinations[node.0];
            if !entered.insert(node) {
                continue;
            }
            let Node { kind, enclosure, .. } = &nodes[node.0];
            let around =
                std::iter::successors(enclosure.escape, |escape| nodes[escape.0].enclosure.escape);
            let known = escapes.len();
            escapes.extend(around.take_while(|&escape| self.seen.insert(escape)));
            escapes[known..].reverse();
            self.met_inside |= escapes.len() > known && entered.len() > 1;
            match *kind {
                NodeKind::Choice(ref options) => pending.extend(options.iter().rev()),
                NodeKind::Step(transition) => {
                    let is_first = enclosure.d_step.is_none() || enclosure.d_step != group.0;
                    if is_first {
                        group = (enclosure.d_step, alternatives.len());
                    }
                    let is_else = matches!(self.flow.steps[transition.0].action, Action::Else);
                    alternatives.push(Alternative {
                        transition,
                        first_blocker: if is_else && is_first { 0 } else { group.1 },
                    });
                }
                _ => unreachable!("a destination is a step or a choice"),
            }
        }
        alternatives
    }
}

/// Marks the targets of the back edges of a depth-first search. Every cycle passes one of them.
fn mark_loops(graph: &mut ControlGraph) {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        New,
        Open,
        Done,
    }
    let mut visits = vec![Visit::New; graph.locations.len()];
    let mut pending: Vec<_> = (0..visits.len()).rev().map(|root| (root, Visit::Open)).collect();
    while let Some((at, visit)) = pending.pop() {
        match (visits[at], visit) {
            (_, Visit::Done) => visits[at] = Visit::Done,
            (Visit::New, _) => {
                visits[at] = Visit::Open;
                pending.push((at, Visit::Done));
                pending.extend(
                    graph.options(&graph.locations[at]).map(|step| (step.target.0, Visit::Open)),
                );
            }
            (Visit::Open, _) => graph.locations[at].is_loop_head = true,
            (Visit::Done, _) => {}
        }
    }
}
