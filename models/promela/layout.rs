//! Where everything lies in a state, and in the machine's memory.
//!
//! A state is the globals, then a *frame* for each live process in the order of their pids. A frame
//! is a program counter, a priority if the model has priorities, the locals and the local queues. A
//! program counter identifies both the proctype and the location. It is never 0, so the zeros after
//! the last frame end the list. A queue is its length and then its messages, unused ones zeroed.

use super::code::Width;
use super::code::memory::{CELL_BYTES, TABLES, WORD_BYTES, location, queue};
use super::limits;
use super::program::{
    Action, LocationId, ProctypeId, PromelaProgram, Queue, ScalarType, Storage, Variable,
};
use crate::base::{Error, Result};

/// Where a variable is kept.
#[derive(Clone, Copy)]
pub(super) enum Placement {
    /// An offset into the state for a global, and into the frame for a local.
    Stored(u32),
    /// A sliced variable, which reads as 0.
    Nowhere,
    /// A global channel that is never assigned, so its value is this constant id. For an array of
    /// them, the id of the first.
    Channels(u32),
}

/// The layout of the globals, or of a frame.
#[derive(Default)]
pub(super) struct Area {
    pub size: u32,
    /// The offset of each queue.
    pub queues: Vec<u32>,
    /// The row of its first queue in the table.
    pub first_queue: u32,
    /// The program counter of the first location.
    pub first_pc: u32,
    /// The number of its first statement, among all those of the model.
    pub first_statement: usize,
}

pub(super) struct Layout {
    pub placements: Vec<Placement>,
    pub globals: Area,
    pub frames: Vec<Area>,
    /// The type of a program counter.
    pub pc: ScalarType,
    /// One more than the largest program counter.
    pub pcs: u32,
    /// The type of a queue's length.
    pub length: ScalarType,
    /// The offset of `_last`.
    pub last: Option<u32>,
    /// The offset of the byte that tells whether the last step passed an accept label.
    pub passed_accept: Option<u32>,
    /// The offset of a set of pids for each fair statement, and the bytes of one set. A step adds the
    /// processes that execute the statement, and the stepper takes them out before the state is stored.
    pub executors: (u32, u32),
    /// The offset and the type of the event trace's location.
    pub trace: Option<(u32, ScalarType)>,
    /// The size of every state in words, if the model has no `run`.
    pub fixed_words: Option<u32>,
    pub statements: usize,
    pub map: MemoryMap,
}

/// The addresses in the machine's [memory](super::code::memory) that depend on the model.
pub(super) struct MemoryMap {
    pub locations: u32,
    pub queues: u32,
    /// The fields of the rendezvous that is being offered, in one cell each.
    pub message: u32,
    /// Likewise, the fields of the message that is being reported to the event trace.
    pub event: u32,
    /// A byte for each statement, set once it has been executed, and then one for each referent,
    /// set once a probed state has shown it.
    pub coverage: u32,
    /// A byte for each probe.
    pub probes: u32,
    pub source: u32,
}

impl Layout {
    pub(super) fn new(program: &PromelaProgram) -> Result<Self> {
        // Each proctype starts at a multiple of a power of two, so that its program counters differ
        // only in their low bits and states pack well.
        let mut pcs = 1;
        let first_pcs: Vec<_> = program
            .proctypes
            .iter()
            .map(|proctype| {
                let count = proctype.graph.locations.len() as u32;
                let first = u32::next_multiple_of(pcs, count.next_power_of_two());
                pcs = first + count;
                first
            })
            .collect();
        let pc = ScalarType::holding(pcs - 1);
        let length =
            ScalarType::holding(program.queues().map(|queue| queue.capacity).max().unwrap_or(0));

        let mut placements = vec![Placement::Nowhere; program.variables.len()];
        let mut queues = 0;
        let mut area = |storage: &Storage, start: u32| {
            let mut area = Area { size: start, first_queue: queues, ..Area::default() };
            let mut take = |bytes| {
                area.size += bytes;
                area.size - bytes
            };
            for &id in &storage.variables {
                placements[id.0] = match &program.variables[id] {
                    Variable { sliced: true, .. } => Placement::Nowhere,
                    Variable { queue: Some(first), written: false, owner: None, .. } => {
                        Placement::Channels(*first as u32 + 1)
                    }
                    variable => Placement::Stored(take(variable.kind.size())),
                };
            }
            area.queues = storage
                .queues
                .iter()
                .map(|queue| take(queue_size(program, length, queue)))
                .collect();
            queues += area.queues.len() as u32;
            area
        };
        let mut start = u32::from(program.has_last);
        let mut reserve = |bytes| {
            start += bytes;
            start - bytes
        };
        let passed_accept = program.records_accepts.then(|| reserve(1));
        let starts_processes = program.actions().any(|action| matches!(action, Action::Run(_)));
        let pids = if starts_processes { limits::PROCESSES } else { program.active.len() as u32 };
        let set_bytes = pids.div_ceil(u8::BITS);
        let executors = (reserve(set_bytes * program.fair.len() as u32), set_bytes);
        let trace = program.trace.as_ref().map(|trace| {
            let location = ScalarType::holding(trace.graph.locations.len() as u32);
            (reserve(location.size()), location)
        });
        let globals = area(&program.globals, start);
        let (mut frames, mut statements) = (Vec::new(), 0);
        for (proctype, first_pc) in program.proctypes.iter().zip(first_pcs) {
            let frame = area(&proctype.locals, pc.size() + u32::from(program.has_priorities));
            frames.push(Area { first_pc, first_statement: statements, ..frame });
            statements += proctype.graph.transitions.len();
        }

        let mut bytes = globals.size;
        for &id in &program.active {
            bytes += frames[id.0].size;
            if bytes > limits::STATE_BYTES {
                let message = format!(
                    "these processes take a state past the limit of {} bytes",
                    limits::STATE_BYTES
                );
                return Err(Error::at(program.proctypes[id].place.clone(), message));
            }
        }
        let fixed_words = (!starts_processes).then_some(words_for(bytes));
        let map = MemoryMap::new(program, pcs, statements);
        Ok(Self {
            placements,
            globals,
            frames,
            pc,
            pcs,
            length,
            last: program.has_last.then_some(0),
            passed_accept,
            executors,
            trace,
            fixed_words,
            statements,
            map,
        })
    }

    pub(super) fn area(&self, owner: Option<ProctypeId>) -> &Area {
        owner.map_or(&self.globals, |owner| &self.frames[owner.0])
    }

    pub(super) fn pc_of(&self, proctype: ProctypeId, location: LocationId) -> u32 {
        self.frames[proctype.0].first_pc + location.0 as u32
    }

    pub(super) fn pc_width(&self) -> Width {
        self.pc.into()
    }

    /// The offset of the priority in a frame.
    pub(super) fn priority(&self) -> u32 {
        self.pc.size()
    }

    /// The offset of the frame of each initial process, and then that of their end.
    pub(super) fn initial_frames(&self, program: &PromelaProgram) -> Vec<u32> {
        let mut frames = vec![self.globals.size];
        for (pid, id) in program.active.iter().enumerate() {
            frames.push(frames[pid] + self.frames[id.0].size);
        }
        frames
    }
}

/// The words that a state of this many bytes takes. Even an empty one takes a word.
#[inline(always)]
pub(super) fn words_for(bytes: u32) -> u32 {
    bytes.div_ceil(WORD_BYTES as u32).max(1)
}

/// The size of a queue in bytes. A rendezvous channel takes no room.
pub(super) fn queue_size(program: &PromelaProgram, length: ScalarType, queue: &Queue) -> u32 {
    match queue.capacity {
        0 => 0,
        capacity => length.size() + capacity * program.formats[queue.format].size(),
    }
}

impl MemoryMap {
    fn new(program: &PromelaProgram, pcs: u32, statements: usize) -> Self {
        let fields = program.formats.iter().map(|format| format.0.len()).max().unwrap_or(0);
        let mut next = TABLES;
        let mut take = |bytes: usize| {
            let start = next;
            next = (start + bytes as u32).next_multiple_of(WORD_BYTES as u32);
            start
        };
        Self {
            locations: take((pcs * location::SIZE) as usize),
            queues: take(program.queues().count() * queue::SIZE as usize),
            message: take(CELL_BYTES * fields),
            event: take(CELL_BYTES * fields),
            coverage: take(statements + program.referents.len()),
            probes: take(program.probes.len()),
            source: take(0),
        }
    }
}
