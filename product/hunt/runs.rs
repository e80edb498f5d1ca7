//! A dive for a run that answers a query: a nested search in random order, with the degeneralising
//! counter of [`Acceptance`](crate::product::query::marks::Acceptance).

use hashbrown::HashMap;

use super::bits::Bits;
use super::bounds::{DiveBounds, DiveReport, Ending};
use crate::base::Limit;
use crate::product::budget::{Budget, Reservation, Stop};
use crate::product::doubt::Doubt;
use crate::product::model::path::{End, Path, STUTTER, trimmed};
use crate::product::model::successors::{Outcome, Participants, Successors};
use crate::product::model::{Choice, DeadEnd, Stepper, Truth};
use crate::product::query::Query;
use crate::product::query::marks::Marks;
use crate::product::query::moves::MoveCache;
use crate::product::query::scheduling::Scheduling;
use crate::product::space::lists::ListSet;
use crate::product::space::store::hash;

#[derive(Clone)]
struct Edge {
    /// The step in the stack's buffer that holds the target's words.
    step: u32,
    choice: Choice,
    /// The observer's state after the edge, and then the counter's.
    phase: u32,
    level: u32,
    accepts: bool,
    marks: Marks,
}

struct Frame {
    /// The edge by which the dive came here.
    by: Edge,
    hash: u64,
    /// Whether it belongs to an inner search, which looks for a way back to the outer one's stack.
    is_inner: bool,
    /// Where its own edges start, and its successors' words and steps in the buffer.
    first_edge: usize,
    first_word: usize,
    first_step: usize,
}

struct Dive<'a> {
    stepper: &'a mut dyn Stepper,
    cache: MoveCache<'a>,
    scheduling: Scheduling,
    met: &'a mut Participants,
    bounds: DiveBounds,
    budget: &'a Budget,
    reservation: Reservation<'a>,
    random: fastrand::Rng,
    seen: Bits<'a>,
    /// The successors of every state on the stack.
    buffer: Successors,
    frames: Vec<Frame>,
    edges: Vec<Edge>,
    /// The depth of each outer frame, by its hash.
    depths: HashMap<u64, usize>,
    state: Vec<u64>,
    truths: Vec<Truth>,
    valuations: ListSet<Truth>,
    transitions: u64,
}

pub(super) fn dive(
    stepper: &mut dyn Stepper,
    probes: usize,
    query: &Query,
    met: &mut Participants,
    bounds: DiveBounds,
    budget: &Budget,
) -> Result<DiveReport, Stop> {
    let (buffer, frames, edges, depths, state, valuations) = Default::default();
    let scheduling = Scheduling::new(query, met);
    let mut dive = Dive {
        stepper,
        cache: MoveCache::new(query, scheduling.acceptance),
        scheduling,
        met,
        bounds,
        budget,
        reservation: budget.reservation(),
        random: fastrand::Rng::with_seed(bounds.seed),
        seen: Bits::new(bounds.table_bytes, budget)?,
        buffer,
        frames,
        edges,
        depths,
        state,
        truths: vec![Truth::False; probes],
        valuations,
        transitions: 0,
    };
    let ending = match dive.run() {
        Err(Stop::Limit(limit)) => Ending::Missed(Doubt::Limit(limit)),
        outcome => outcome?,
    };
    Ok(DiveReport { ending, states: dive.seen.stored(), transitions: dive.transitions })
}

impl Dive<'_> {
    fn run(&mut self) -> Result<Ending, Stop> {
        self.stepper.steps_from(None, &mut self.buffer)?;
        self.push_edges(0, |step| Edge::plain(step, Choice(step)));
        loop {
            let floor = self.frames.last().map_or(0, |frame| frame.first_edge);
            let is_inner = self.frames.last().is_some_and(|frame| frame.is_inner);
            let next = if self.edges.len() > floor { self.edges.pop() } else { None };
            let ending = match next {
                Some(edge) => self.follow(edge, is_inner)?,
                None => match self.leave() {
                    Some(Frame { by, is_inner: false, .. }) if by.accepts => {
                        self.follow(by, true)?
                    }
                    Some(_) => None,
                    None => Some(Ending::Missed(self.seen.doubt(self.bounds.depth))),
                },
            };
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }

    /// Takes an edge, unless its target has been seen or is too deep.
    fn follow(&mut self, edge: Edge, is_inner: bool) -> Result<Option<Ending>, Stop> {
        let salt = self.bounds.seed ^ (u64::from(edge.phase) << 32 | u64::from(edge.level));
        let hash = hash(self.target(&edge).iter().copied(), hash([salt], 0));
        if let Some(&from) = self.depths.get(&hash) {
            return Ok(self.cycle(from, &edge));
        }
        if self.frames.len() >= self.bounds.depth {
            return Ok(None);
        }
        // An inner search has visited bits of its own, under the complement of the hash.
        if self.seen.insert(if is_inner { !hash } else { hash }) {
            return self.enter(edge, hash, is_inner);
        }
        if edge.accepts && !is_inner { self.follow(edge, true) } else { Ok(None) }
    }

    fn enter(&mut self, by: Edge, hash: u64, is_inner: bool) -> Result<Option<Ending>, Stop> {
        if self.bounds.is_trial && self.seen.is_crowded() {
            return Ok(Some(Ending::Crowded));
        }
        if self.seen.stored() > self.bounds.visits {
            return Err(Limit::States.into());
        }
        let buffer = size_of_val(&*self.buffer.words) + size_of_val(&*self.buffer.steps);
        let stacks = size_of_val(&*self.frames) + size_of_val(&*self.edges);
        let bytes = buffer + stacks + self.depths.allocation_size();
        if bytes > self.bounds.stack_bytes {
            self.bounds.depth = self.frames.len();
        }
        self.reservation.tick(|| {
            self.budget.count_states(Reservation::TICKS_A_CHECK);
            bytes
        })?;
        self.state.clear();
        self.state.extend_from_slice(self.buffer.target(&self.buffer.steps[by.step as usize]));
        let first = self.buffer.steps.len();
        if !is_inner {
            self.depths.insert(hash, self.frames.len());
        }
        let (first_edge, first_word) = (self.edges.len(), self.buffer.words.len());
        self.frames.push(Frame {
            by: by.clone(),
            hash,
            is_inner,
            first_edge,
            first_word,
            first_step: first,
        });
        self.buffer.forget_participants();
        self.stepper.steps_from(Some(&self.state), &mut self.buffer)?;
        self.transitions += (self.buffer.steps.len() - first) as u64;
        self.observe(&by, first)
    }

    /// Pushes the edges of the product from the top frame, whose steps start at `first`.
    fn observe(&mut self, by: &Edge, first: usize) -> Result<Option<Ending>, Stop> {
        let cache = &mut self.cache;
        self.stepper.probe(&self.state, &mut self.truths)?;
        let (acceptance, scheduling) = (cache.acceptance, &self.scheduling);
        let stutters = cache.query.dead_end == DeadEnd::Stutters;
        if self.valuations.is_full() {
            return Err(Limit::Memory.into());
        }
        let valuation = self.valuations.intern(&self.truths);
        let moves = cache.moves(by.phase, valuation, &self.valuations).to_vec();
        if moves.iter().any(|next| next.is_final) {
            return Ok(Some(Ending::Found(self.path(None, End::Open))));
        }
        // The marks that fairness gives to each step, and to the repetition of a state without any.
        let (mut of_steps, mut of_state) = (Vec::new(), Marks::default());
        if scheduling.is_fair {
            let steps = first..self.buffer.steps.len();
            let lists: Vec<Vec<_>> =
                steps.map(|it| self.buffer.participants(it).collect()).collect();
            lists.iter().for_each(|list| self.met.add(list));
            if scheduling.is_outgrown(self.met) {
                return Ok(Some(Ending::Outgrown));
            }
            of_state = scheduling.of_state(lists.iter().map(Vec::as_slice), &[]);
            of_steps.resize(lists.len(), of_state.clone());
            lists
                .iter()
                .zip(&mut of_steps)
                .for_each(|(it, marks)| scheduling.add_step(it, &[], marks));
        }
        for next in moves.iter().rev() {
            let edge = |step, choice: Choice| {
                let mut marks = next.marks.clone();
                marks.unite(of_steps.get(choice.0 as usize).unwrap_or(&of_state));
                let (level, accepts) = acceptance.advance(by.level, &marks);
                Edge { step, choice, phase: next.target, level, accepts, marks }
            };
            if stutters && self.buffer.steps.len() == first {
                self.edges.push(edge(by.step, STUTTER));
            }
            self.push_edges(first, |step| edge(step, Choice(step - first as u32)));
        }
        Ok(None)
    }

    /// Pushes an edge for each step from `first` on that has a target, in random order.
    fn push_edges(&mut self, first: usize, edge: impl Fn(u32) -> Edge) {
        let floor = self.edges.len();
        let steps = (first as u32..).zip(&self.buffer.steps[first..]);
        let steps = steps.filter(|(_, step)| step.outcome != Outcome::Fault);
        self.edges.extend(steps.map(|(step, _)| edge(step)));
        self.random.shuffle(&mut self.edges[floor..]);
    }

    fn leave(&mut self) -> Option<Frame> {
        let frame = self.frames.pop()?;
        self.buffer.words.truncate(frame.first_word);
        self.buffer.steps.truncate(frame.first_step);
        if !frame.is_inner {
            self.depths.remove(&frame.hash);
        }
        Some(frame)
    }

    /// The cycle that `edge` closes to the frame at depth `from`, if it is accepting. The states
    /// are compared, since equal hashes prove nothing. The counter ignores pairs, so they are
    /// checked here.
    fn cycle(&self, from: usize, edge: &Edge) -> Option<Ending> {
        let start = &self.frames[from].by;
        let is_candidate = edge.accepts || self.frames.last()?.is_inner;
        if !is_candidate || start.phase != edge.phase || self.target(start) != self.target(edge) {
            return None;
        }
        let mut marks = edge.marks.clone();
        self.frames[from + 1..].iter().for_each(|frame| marks.unite(&frame.by.marks));
        let is_met = self.cache.acceptance.is_met(&marks);
        is_met.then(|| Ending::Found(self.path(Some(edge.choice), End::Loops { from })))
    }

    fn path(&self, last: Option<Choice>, end: End) -> Path {
        let all = self.frames.iter().map(|frame| frame.by.choice).chain(last);
        let choices = all.clone().take_while(|&choice| choice != STUTTER).collect();
        Path { choices, end: if all.last() == Some(STUTTER) { End::Stops } else { end } }
    }

    fn target(&self, edge: &Edge) -> &[u64] {
        trimmed(self.buffer.target(&self.buffer.steps[edge.step as usize]))
    }
}

impl Edge {
    fn plain(step: u32, choice: Choice) -> Self {
        Self { step, choice, phase: 0, level: 0, accepts: false, marks: Marks::default() }
    }
}
