//! Gives a sort to every value in the late code and the probes, and a term to every statement.
//!
//! A local or scratch scalar has a sort of its own at each location where it is live, so it may hold
//! different kinds of value at different places. Every other part of a variable has one sort, and so
//! have the indices of each array, each field of a class of channels, and the pids of each proctype.

mod expressions;
mod statements;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::bounds::Bounds;
use super::channels::{Channels, ClassId};
use super::loops::{CountingLoop, LoopFinder, LoopKind, Refusal};
use super::parts::Part;
use super::sorts::{Sort, Sorts, Use};
use super::subject::{Cause, Subject};
use super::terms::{Symbol, Term};
use crate::base::Place;
use crate::models::promela::program::{
    Action, LocationId, ProctypeId, ScalarType, TransitionId, VariableId,
};

const COMPUTES: &str = "this computes with an identity, or orders identities";
const TRUNCATES: &str = "some identities do not fit in this";

/// What has a sort.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    /// The values of a scalar, or the indices of an array.
    Part(Part),
    Local(VariableId, ProctypeId, LocationId),
    Pid(ProctypeId),
    /// The ids of the channels of a class.
    Channel(ClassId),
    Field(ClassId, usize),
}

pub(super) struct Typing<'a> {
    pub sorts: Sorts,
    pub holders: HashMap<Holder, Sort>,
    pub channels: Channels<'a>,
    /// By proctype.
    pub bodies: Vec<Body>,
    pub probes: Vec<Term>,
}

/// The late code of one proctype.
pub(super) struct Body {
    pub late: FixedBitSet,
    /// The locations at which a state may show a process.
    pub step_starts: FixedBitSet,
    pub loops: Vec<CountingLoop>,
    pub terms: HashMap<TransitionId, Term>,
    pub provided: Option<Term>,
}

/// Types what is written at one place.
struct Typer<'t, 'a> {
    subject: &'t Subject<'a>,
    typing: &'t mut Typing<'a>,
    bounds: Bounds<'a>,
    place: &'t Place,
    /// The process that evaluates it. A probe has none.
    owner: Option<ProctypeId>,
    /// Where that is before the statement, and after it.
    source: LocationId,
    target: LocationId,
    /// What a receive has stored to, and goes on to use.
    stored: Vec<(Part, Sort)>,
}

impl<'a> Typing<'a> {
    pub(super) fn new(subject: &Subject<'a>) -> Self {
        let program = subject.program;
        let (sorts, holders, bodies, probes) = Default::default();
        let mut typing = Self { sorts, holders, channels: Channels::new(program), bodies, probes };
        for id in subject.proctypes() {
            let body = typing.body(subject, id);
            typing.bodies.push(body);
        }
        for (probe, place) in program.probes.iter().zip(&subject.probe_places) {
            let term = Typer::new(subject, &mut typing, None, place).truth(probe);
            typing.probes.push(term);
        }
        typing
    }

    pub(super) fn sort(&mut self, holder: Holder) -> Sort {
        *self.holders.entry(holder).or_insert_with(|| self.sorts.fresh())
    }

    /// The resolved sort of something that the late code uses.
    pub(super) fn resolved(&self, holder: Holder) -> Option<Sort> {
        self.holders.get(&holder).map(|it| self.sorts.resolved(*it))
    }

    /// What has the sort of a scalar, for a process at `location` or for a probe. `None` if its value
    /// does not matter there.
    pub(super) fn holder(
        subject: &Subject,
        part: Part,
        process: Option<ProctypeId>,
        location: LocationId,
    ) -> Option<Holder> {
        match process.map(|id| (id, &subject.liveness[id.0])) {
            _ if subject.program.variables[part.variable].sliced => None,
            Some((_, liveness)) if liveness.is_dead(location, part.variable) => None,
            Some((id, liveness)) if liveness.is_scalar(part.variable) => {
                Some(Holder::Local(part.variable, id, location))
            }
            _ => Some(Holder::Part(part)),
        }
    }

    fn body(&mut self, subject: &Subject<'a>, id: ProctypeId) -> Body {
        let (proctype, late) = (&subject.program.proctypes[id], subject.late(id));
        let (graph, mut step_starts) = (&proctype.graph, subject.step_starts(id));
        let bounds = Typer::bounds(subject, Some(id));
        let finder = LoopFinder::new(subject, id, &step_starts, &bounds);
        let mut loops = Vec::new();
        for head in late.ones().map(LocationId) {
            match finder.at(head) {
                Some(Ok(found)) => loops.push(found),
                // Counting would break the sort anyway. This gives the better reason.
                Some(Err(Refusal { counter, cause })) => {
                    let part = Part::of(subject.program, counter).0;
                    if let Some(holder) = Self::holder(subject, part, Some(id), head) {
                        let sort = self.sort(holder);
                        self.sorts.note(sort, Use::Breaks(cause));
                    }
                }
                None => {}
            }
        }
        step_starts.grow(graph.locations.len());
        loops.iter().for_each(|it| step_starts.remove(it.head.0));
        let (mut terms, mut sources) = (HashMap::default(), HashMap::default());
        for source in late.ones().map(LocationId) {
            for transition in graph.locations[source].transitions() {
                let step = &graph.transitions[transition];
                let mut typer = Typer::new(subject, self, Some(id), &step.place);
                (typer.source, typer.target) = (source, step.target);
                let first = *sources.entry(transition).or_insert(source);
                if first != source {
                    typer.carry(first, |_| true);
                    continue;
                }
                let around = loops.iter().filter(|it| it.body.contains(source.0));
                typer
                    .bounds
                    .counters
                    .extend(around.map(|it| (it.counter.variable, it.range.clone())));
                terms.insert(transition, typer.transition(id, transition, &loops));
            }
        }
        let provided = proctype.provided.as_ref().filter(|_| !late.is_clear());
        let provided =
            provided.map(|it| Typer::new(subject, self, Some(id), &proctype.place).truth(it));
        Body { late, step_starts, loops, terms, provided }
    }
}

impl<'t, 'a> Typer<'t, 'a> {
    fn new(
        subject: &'t Subject<'a>,
        typing: &'t mut Typing<'a>,
        owner: Option<ProctypeId>,
        place: &'t Place,
    ) -> Self {
        let (bounds, start) = (Self::bounds(subject, owner), LocationId(0));
        Self {
            subject,
            typing,
            bounds,
            place,
            owner,
            source: start,
            target: start,
            stored: Vec::new(),
        }
    }

    fn bounds(subject: &Subject<'a>, owner: Option<ProctypeId>) -> Bounds<'a> {
        let pids =
            || owner.into_iter().flat_map(|it| subject.start.instances(it)).map(|it| it.0 as i64);
        let pids = pids().next().zip(pids().last()).map(|(first, last)| first..=last);
        Bounds { program: subject.program, pids, counters: Vec::new() }
    }

    fn cause(&self, why: &'static str) -> Cause {
        Cause::at(self.place, why)
    }

    fn unite(&mut self, a: Sort, b: Sort) {
        self.typing.sorts.unite(a, b, || Cause::at(self.place, COMPUTES));
    }

    fn note(&mut self, sort: Sort, how: Use) {
        self.typing.sorts.note(sort, how);
    }

    fn note_store(&mut self, sort: Sort, scalar: ScalarType) {
        self.note(sort, Use::Stored(scalar, self.cause(TRUNCATES)));
    }

    fn note_thresholds(&mut self, sort: Sort, thresholds: &[i64]) {
        let cause = self.cause("some identities are within the bounds here, and others are not");
        thresholds.iter().for_each(|it| self.note(sort, Use::Threshold(*it, cause.clone())));
    }

    fn literal(&mut self, sort: Sort, value: i64) -> Term {
        self.note(sort, Use::Literal(value));
        Term::Literal(sort, value)
    }

    fn holder(&self, part: Part, location: LocationId) -> Option<Holder> {
        Typing::holder(self.subject, part, self.owner, location)
    }

    /// Gives the locals that `are_kept` and live both here and at `other` the same sort at both.
    fn carry(&mut self, other: LocationId, are_kept: impl Fn(VariableId) -> bool) {
        let Some(id) = self.owner else { return };
        let liveness = &self.subject.liveness[id.0];
        for variable in
            liveness.live_at(other).filter(|it| liveness.is_scalar(*it) && are_kept(*it))
        {
            if !liveness.is_dead(self.source, variable) {
                let [a, b] = [self.source, other]
                    .map(|at| self.typing.sort(Holder::Local(variable, id, at)));
                self.unite(a, b);
            }
        }
    }

    /// The term of a transition. The counter of one of `loops` is of one sort within it, whatever it is
    /// before and after, since only the set of its values matters.
    fn transition(&mut self, owner: ProctypeId, id: TransitionId, loops: &[CountingLoop]) -> Term {
        let (program, target) = (self.subject.program, self.target);
        let step = &program.proctypes[owner].graph.transitions[id];
        let is_left = |it: &CountingLoop| it.exit == id && it.kind != LoopKind::Choice;
        let mut cut = step.action.writes();
        cut.extend(
            loops
                .iter()
                .filter(|it| it.head == target || is_left(it))
                .map(|it| it.counter.variable),
        );
        self.carry(target, |it| !cut.contains(&it));
        let serves = |it: &&CountingLoop| {
            let counts = matches!(&step.action, Action::Assign(own, _) if *own == it.counter);
            [it.guard, it.exit].contains(&id) || (counts && it.head == target)
        };
        let term = match loops.iter().find(serves) {
            Some(own) => self.loop_step(owner, own, id),
            None => self.action(&step.action),
        };
        let fair = self.subject.fair_statements(owner, id).collect();
        Term::List(Symbol::Statement(step.region, fair), vec![term])
    }

    fn loop_step(&mut self, owner: ProctypeId, own: &CountingLoop, id: TransitionId) -> Term {
        let (counter, first, last) =
            (Part::whole(own.counter.variable), *own.range.start(), *own.range.end());
        let mut operands = Vec::new();
        if id == own.guard {
            let sort = self.typing.sort(Holder::Local(counter.variable, owner, own.head));
            self.note_thresholds(sort, &[first, last + 1]);
            own.range.clone().for_each(|it| self.note(sort, Use::Value(it)));
            operands.push(Term::leaf(Symbol::Guard));
        } else if id == own.exit {
            operands.push(Term::leaf(Symbol::Else));
            let after = self.holder(counter, self.target);
            if let Some(holder) = after.filter(|_| own.kind != LoopKind::Choice) {
                let sort = self.typing.sort(holder);
                operands.push(self.literal(sort, last + 1));
            }
        }
        Term::List(Symbol::Loop(own.kind, counter, first, last), operands)
    }
}
