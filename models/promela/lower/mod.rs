//! From a [`PromelaProgram`] to bytecode. This is the one place that gives statements their
//! meaning.
//!
//! Most routines take three arguments: the address of a state, the address of a frame in it, and
//! that frame's pid. [`memory`](super::code::memory) defines *cell*, *record* and *driver*. A
//! comment on a method of [`Lowering`] says what the code that it emits will do.

mod assembler;
mod atomic;
mod channels;
mod creation;
mod expressions;
mod footprints;
mod probes;
mod processes;
mod records;
mod rendezvous;
mod statements;
mod steps;
mod trace;

use self::assembler::Assembler;
use self::footprints::ReductionRoutines;
pub(super) use self::footprints::{IndependenceTest, Standing};
use self::steps::StepRoutines;
use super::code::interpreter::store;
use super::code::memory::{WORD_BYTES, location, queue};
use super::code::{Address, Label, Note, Operand, Register, Routine, RoutineId, Width};
use super::layout::Layout;
use super::limits;
use super::program::{
    ChannelEnd, Expr, LocationId, Operator, ProcessFact, ProctypeId, PromelaProgram, Region,
};
use super::reduce::Independence;
use crate::base::{Error, Place, Result};

/// A routine that does nothing and returns 0.
pub(super) const NO_OP: RoutineId = RoutineId(0);

pub(super) struct Code {
    /// The last one writes the initial state. It runs once, so it is never compiled.
    pub routines: Vec<Routine>,
    /// By program counter.
    pub entries: Vec<LocationCode>,
    /// Appends a record for each step that any process can start in the source state.
    pub moves: RoutineId,
    /// Does that for each state of a batch, with `timeout` where nothing else can move. It takes
    /// the addresses at which the states start and end, and their size in bytes. It replaces the
    /// first cell of each state by the address at which its records end, and returns the address of
    /// the first state for whose records there was no room.
    pub batch_moves: RoutineId,
    /// Fills in the table of listeners for the source state. `moves` does that by itself.
    pub listeners: RoutineId,
    /// Evaluates the probes in the source state.
    pub probes: RoutineId,
    /// Like [`ReductionRoutines::footprint`], for the ends that the probes depend on.
    pub probe_footprint: RoutineId,
    pub sites: Vec<ProblemSite>,
    /// The initial contents of the memory before the source state, with its tables filled in.
    pub image: Vec<u64>,
    /// In all routines. It decides when compiling is worth its time.
    #[cfg(feature = "jit")]
    pub instructions: usize,
}

/// What the driver needs to know of a location.
#[derive(Clone, Copy)]
pub(super) struct LocationCode {
    pub frame_size: u32,
    pub steps: StepRoutines,
    pub reduction: ReductionRoutines,
    pub region: Region,
    pub is_loop_head: bool,
}

/// A point in the code at which a run-time error or a failed assertion can occur.
pub(super) struct ProblemSite {
    pub problem: Problem,
    pub place: Option<Place>,
}

#[derive(Clone, Copy)]
pub(super) enum Problem {
    Assertion,
    Nondeterminism,
    UnexpectedEvent,
    AmbiguousEvent,
    ForbiddenEvents,
    Index { length: u32 },
    Division,
    NoChannel,
    Fields { given: usize },
    RendezvousPoll,
    RendezvousInDStep,
    BlockedDStep,
    Processes,
    Channels,
    StateSize,
    EnabledDepth,
}

/// The state and the process that the code being emitted acts on.
#[derive(Clone, Copy)]
struct Current {
    state: Address,
    frame: Address,
    pid: Operand,
    /// `timeout` can be true here. It can only for the first statement of a step.
    sees_timeout: bool,
}

struct Lowering<'a> {
    program: &'a PromelaProgram,
    layout: &'a Layout,
    routines: Vec<Routine>,
    sites: Vec<ProblemSite>,
    instructions: usize,
    /// The routine that offers the rendezvous in the cells to each listener.
    handshake: RoutineId,
    /// For each end of a channel, the routine that moves the event trace.
    events: [RoutineId; 2],

    // The rest describes the routine that is being emitted.
    asm: Assembler,
    current: Current,
    /// The text that a problem is reported at.
    place: Option<&'a Place>,
    on_fault: OnFault,
    /// The code for the run-time errors, which goes after the routine's end.
    stubs: Vec<ErrorStub>,
}

/// Where a run-time error jumps to.
#[derive(Clone, Copy)]
enum OnFault {
    /// The problem is noted first.
    Report(Label),
    /// It is not noted, because other code reports it or it is no error there.
    Silent(Label),
}

/// At `label`, notes the problem of `site` and the value that caused it, then jumps to `next`.
struct ErrorStub {
    label: Label,
    site: usize,
    culprit: Operand,
    next: Label,
}

pub(super) fn lower(
    program: &PromelaProgram,
    layout: &Layout,
    independence: Option<&Independence<'_>>,
) -> Result<Code> {
    let mut lowering = Lowering {
        program,
        layout,
        routines: vec![Assembler::default().finish()],
        sites: Vec::new(),
        instructions: 0,
        handshake: NO_OP,
        events: [NO_OP; 2],
        asm: Assembler::default(),
        current: Current::ARGUMENTS,
        place: None,
        on_fault: OnFault::Silent(Label(0)),
        stubs: Vec::new(),
    };
    let asks_enabled =
        program.mentions(|value| matches!(value, Expr::Process(ProcessFact::Enabled, _)));
    if program.has_rendezvous {
        if asks_enabled {
            return Err(Error::new(
                "`enabled` cannot be used in a model that has rendezvous channels",
            ));
        }
        lowering.handshake = lowering.routine(Lowering::handshake)?;
    }
    if let Some(trace) = &program.trace {
        for end in ChannelEnd::BOTH {
            lowering.events[end as usize] =
                lowering.routine(|this| this.follow_event(trace, end))?;
        }
    }
    // For the values of the program counter that stand for no location.
    let vacant = LocationCode {
        frame_size: 0,
        steps: StepRoutines::NONE,
        reduction: ReductionRoutines::NONE,
        region: Region::Plain,
        is_loop_head: false,
    };
    let mut entries = vec![vacant; layout.pcs as usize];
    let mut image = vec![0; layout.map.source as usize / WORD_BYTES];
    let mut write = |at: u32, value: u32| {
        store(bytemuck::cast_slice_mut(&mut image), at as usize, Width::Full, value.cast_signed())
    };
    for (id, proctype) in (0..).map(ProctypeId).zip(&program.proctypes) {
        let (frame, routines) = (&layout.frames[id.0], lowering.proctype(id)?);
        let reduction =
            independence.map(|independence| lowering.independence(id, independence)).transpose()?;
        for (at, location) in proctype.graph.locations.iter().enumerate() {
            let (pc, frame_size) = (layout.pc_of(id, LocationId(at)), frame.size);
            entries[pc as usize] = LocationCode {
                frame_size,
                steps: routines[at],
                reduction: reduction.as_ref().map_or(ReductionRoutines::NONE, |all| all[at]),
                region: location.region,
                is_loop_head: location.is_loop_head,
            };
            let row = layout.map.locations + pc * location::SIZE;
            write(row + location::FRAME_SIZE, frame_size);
            write(row + location::LABEL_KINDS, location.label_kinds.0.into());
            write(row + location::QUEUES, frame.queues.len() as u32);
            write(row + location::FIRST_QUEUE, frame.first_queue);
            write(row + location::MOVES, routines[at].moves.0);
            write(row + location::LISTENS, routines[at].listens);
            write(row + location::RECEIVES, routines[at].receives.0);
            if asks_enabled {
                write(
                    row + location::ENABLED,
                    lowering.routine(|lowering| lowering.enabled(id, location))?.0,
                );
            }
        }
    }
    let offsets = [&layout.globals].into_iter().chain(&layout.frames).flat_map(|area| &area.queues);
    for (index, (queue, &offset)) in (0..).zip(program.queues().zip(offsets)) {
        let row = layout.map.queues + index * queue::SIZE;
        write(row + queue::OFFSET, offset);
        write(row + queue::CAPACITY, queue.capacity);
        write(row + queue::FORMAT, queue.format.0 as u32);
    }
    let moves = lowering.routine(Lowering::all_moves)?;
    let batch_moves = lowering.routine(|this| this.batch_moves(moves))?;
    let listeners = lowering.routine(Lowering::list_listeners)?;
    let probes = lowering.routine(Lowering::probes)?;
    let probe_footprint =
        independence.map_or(Ok(NO_OP), |independence| lowering.footprint(&independence.probes))?;
    lowering.routine(Lowering::initial_state)?;
    Ok(Code {
        routines: lowering.routines,
        entries,
        moves,
        batch_moves,
        listeners,
        probes,
        probe_footprint,
        sites: lowering.sites,
        image,
        #[cfg(feature = "jit")]
        instructions: lowering.instructions,
    })
}

impl Current {
    /// As given by the three arguments of a routine.
    const ARGUMENTS: Self = Self {
        state: Address { base: Some(Register(0)), offset: 0 },
        frame: Address { base: Some(Register(1)), offset: 0 },
        pid: Operand::Register(Register(2)),
        sees_timeout: true,
    };
}

impl Lowering<'_> {
    /// Emits a routine with this body.
    fn routine(&mut self, body: impl FnOnce(&mut Self)) -> Result<RoutineId> {
        self.current = Current::ARGUMENTS;
        body(self);
        self.finish_routine()
    }

    fn finish_routine(&mut self) -> Result<RoutineId> {
        self.asm.ret(0);
        for ErrorStub { label, site, culprit, next } in std::mem::take(&mut self.stubs) {
            self.asm.place(label);
            self.asm.note(Note::Problem, site, culprit);
            self.asm.jump(next);
        }
        if self.is_too_large() {
            let error = Error::new(format!(
                "the model needs more than the limit of {} instructions",
                limits::INSTRUCTIONS
            ));
            return Err(self.place.map_or(error.clone(), |place| error.or_at(place.clone())));
        }
        self.instructions += self.asm.len();
        self.routines.push(std::mem::take(&mut self.asm).finish());
        Ok(RoutineId(self.routines.len() as u32 - 1))
    }

    /// Once this holds the model will be refused, so the rest of the routine need not be emitted.
    fn is_too_large(&self) -> bool {
        self.instructions + self.asm.len() > limits::INSTRUCTIONS
    }

    /// Emits `body`, and then frees the registers that it took.
    fn scoped(&mut self, body: impl FnOnce(&mut Self)) {
        let free = self.asm.free;
        if !self.is_too_large() {
            body(self);
        }
        self.asm.free = free;
    }

    fn site(&mut self, problem: Problem) -> usize {
        self.sites.push(ProblemSite { problem, place: self.place.cloned() });
        self.sites.len() - 1
    }

    /// A label to jump to if `problem` occurs. `culprit` is the value that caused it.
    fn fault(&mut self, problem: Problem, culprit: impl Into<Operand>) -> Label {
        let next = match self.on_fault {
            OnFault::Report(next) => next,
            OnFault::Silent(next) => return next,
        };
        let (label, site) = (self.asm.label(), self.site(problem));
        self.stubs.push(ErrorStub { label, site, culprit: culprit.into(), next });
        label
    }

    fn fail(&mut self, problem: Problem, culprit: impl Into<Operand>) {
        let label = self.fault(problem, culprit);
        self.asm.jump(label);
    }

    /// A run-time error if `a operator b`. `a` is reported as its cause.
    fn fail_if(&mut self, operator: Operator, a: Operand, b: impl Into<Operand>, problem: Problem) {
        let b = b.into();
        if !matches!((a, b), (Operand::Constant(a), Operand::Constant(b)) if operator.apply(a, b) == 0)
        {
            let label = self.fault(problem, a);
            self.asm.branch(operator, a, b, label);
        }
    }
}
