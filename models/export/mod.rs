//! Writing a model's graphs, for other tools and for people.
//!
//! - [`graph`]: explores the whole state graph into an [`ExplicitGraph`].
//! - `formats`: writes that as HOA, DOT or Aldebaran.
//! - `picture`: draws a small part of the product of a model with an automaton.

mod formats;
mod picture;

use std::ops::Range;

use hashbrown::HashMap;

pub use self::formats::GraphFormat;
pub(crate) use self::picture::picture;
use crate::base::Error;
use crate::ltl::Formula;
use crate::ltl::evaluate::Lasso;
use crate::product::budget::{Budget, Stop};
use crate::product::model::probes::{ProbeId, Probes};
use crate::product::model::{BoundModel, Choice, DeadEnd, Statement, Truth};
use crate::product::options::Strategy;
use crate::product::space::graph::{Graph, Keep};
use crate::product::space::store::StateId;

/// DOT shows the variables of each state as a tooltip, in a graph of up to this many states. Nobody
/// looks at single states of a larger one.
const MOST_DESCRIBED: usize = 1000;

/// How many states are announced to the model at once, for one that answers faster in batches.
const BATCH_STATES: usize = 64;

/// An atom to write with each state: its name, and its definition as a Boolean formula over probes.
pub(crate) type Column = (String, Formula);

/// A state graph in memory, with its states numbered breadth first.
#[derive(Default)]
struct ExplicitGraph {
    initial: Vec<u32>,
    /// For each state, its index into `letters` and its range of `edges`.
    states: Vec<(u32, Range<usize>)>,
    /// For each edge, its target state and its index into `actions`.
    edges: Vec<(u32, u32)>,
    /// The distinct valuations of the atoms, each with a value for each [`Column`].
    letters: Vec<Vec<bool>>,
    actions: Vec<String>,
    /// The variables of each state, as text. Empty except for a small graph in DOT.
    descriptions: Vec<String>,
    /// Whether a run that reaches a state without edges stays there. If not, it does not count.
    stutters: bool,
    /// The states without edges that are valid end states and not deadlocks, in ascending order.
    ends: Vec<usize>,
}

/// The whole state graph of `model`, which must be unreduced, as text in `format`.
pub(crate) fn graph(
    model: &dyn BoundModel,
    probes: &Probes,
    columns: &[Column],
    format: GraphFormat,
    budget: &Budget,
) -> Result<String, Stop> {
    let listing = list(model, probes, columns, format, budget)?;
    let names: Vec<_> = columns.iter().map(|(name, _)| name.as_str()).collect();
    let (mut text, mut reservation) = (String::new(), budget.reservation());
    format.write(&listing, &names, &mut |piece| {
        text += piece;
        reservation.tick(|| listing.bytes() + text.capacity())
    })?;
    Ok(text)
}

fn list(
    model: &dyn BoundModel,
    probes: &Probes,
    columns: &[Column],
    format: GraphFormat,
    budget: &Budget,
) -> Result<ExplicitGraph, Stop> {
    let mut graph =
        Graph::new(model, probes.all().len(), Keep::Edges, Strategy::default(), budget)?;
    let initial = graph.initial().iter().map(|state| state.0).collect();
    let stutters = model.dead_end() == DeadEnd::Stutters;
    let mut listing = ExplicitGraph { initial, stutters, ..ExplicitGraph::default() };
    let (mut letters, mut actions, mut reservation) =
        (HashMap::new(), HashMap::new(), budget.reservation());
    while listing.states.len() < graph.states() {
        reservation.tick(|| listing.bytes())?;
        let id = StateId(listing.states.len() as u32);
        if listing.states.len().is_multiple_of(BATCH_STATES) {
            let coming =
                (id.0..graph.states() as u32).take(BATCH_STATES).map(|it| graph.state(StateId(it)));
            let coming: Vec<_> = coming.collect();
            graph.stepper().expect(&mut coming.iter().map(Vec::as_slice))?;
        }
        let (annotations, record) = graph.expand(id)?;
        if !letters.contains_key(&record.valuation) {
            letters.insert(record.valuation, listing.letters.len() as u32);
            listing.letters.push(letter(
                annotations.valuations.get(record.valuation),
                probes,
                columns,
            )?);
        }
        let first = listing.edges.len();
        listing.edges.extend((0..record.choices()).map(|choice| (record.target(choice).0, 0)));
        listing.states.push((letters[&record.valuation], first..listing.edges.len()));
        if format != GraphFormat::Hoa {
            let state = graph.state(id);
            if first == listing.edges.len() && graph.stepper().is_valid_end(&state)? {
                listing.ends.push(id.0 as usize);
            }
            for (choice, (_, action)) in (0..).zip(&mut listing.edges[first..]) {
                let told = graph.stepper().describe(Some(&state), Choice(choice))?;
                *action = *actions.entry(caption(told.statement)).or_insert_with_key(|text| {
                    listing.actions.push(text.clone());
                    listing.actions.len() as u32 - 1
                });
            }
        }
    }
    let mut targets = listing.initial.iter().chain(listing.edges.iter().map(|(target, _)| target));
    if targets.any(|&target| StateId(target) == StateId::NONE) {
        let error = Error::new("some step of the model is a run-time error, and leads to no state");
        return Err(error.note("`lariat check --only assert` shows it").into());
    }
    if format == GraphFormat::Dot && graph.states() <= MOST_DESCRIBED {
        for id in 0..graph.states() as u32 {
            let state = graph.state(StateId(id));
            let variables = graph.stepper().variables(&state)?;
            let lines = variables.iter().map(|(name, value)| format!("{name} = {value}"));
            listing.descriptions.push(lines.collect::<Vec<_>>().join("\n"));
        }
    }
    Ok(listing)
}

/// The text on the edge for a step.
fn caption(Statement { process, text, .. }: Statement) -> String {
    match process {
        // mCRL2 reads no quotes inside a label.
        Some(process) if !text.is_empty() => format!("{process}: {text}").replace('"', "'"),
        process => process.unwrap_or(text),
    }
}

/// The value of each column in a state where the probes have these `truths`.
fn letter(truths: &[Truth], probes: &Probes, columns: &[Column]) -> Result<Vec<bool>, Error> {
    if let Some(at) = truths.iter().position(|&truth| truth == Truth::Undefined) {
        let atom = probes.name(ProbeId(at));
        return Err(Error::new(format!("`{atom}` is a run-time error in some state")));
    }
    let atom = |atom: &str, _| probes.id(atom).is_some_and(|it| truths[it.0] == Truth::True);
    let lasso = Lasso { prefix: 0, len: 1, atom: &atom };
    Ok(columns.iter().map(|(_, meaning)| lasso.satisfies(meaning)).collect())
}

impl ExplicitGraph {
    fn bytes(&self) -> usize {
        size_of_val(&self.states[..]) + size_of_val(&self.edges[..])
    }

    fn edges(&self, state: usize) -> &[(u32, u32)] {
        &self.edges[self.states[state].1.clone()]
    }

    /// Whether each state is on some infinite run. Unless runs stutter, a state is not if all paths
    /// from it lead to dead ends.
    fn on_some_run(&self) -> Vec<bool> {
        let count = self.states.len();
        if self.stutters {
            return vec![true; count];
        }
        let mut sources = vec![Vec::new(); count];
        for state in 0..count {
            self.edges(state).iter().for_each(|edge| sources[edge.0 as usize].push(state));
        }
        let mut live_edges: Vec<_> = (0..count).map(|state| self.edges(state).len()).collect();
        let mut dead: Vec<_> = (0..count).filter(|&state| live_edges[state] == 0).collect();
        while let Some(state) = dead.pop() {
            for &source in &sources[state] {
                live_edges[source] -= 1;
                dead.extend((live_edges[source] == 0).then_some(source));
            }
        }
        live_edges.into_iter().map(|ways| ways > 0).collect()
    }
}
