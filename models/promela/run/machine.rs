//! One thread's instance of the machine: its memory, and the calls into the generated code.

use std::sync::PoisonError;

use super::BoundPromela;
use crate::base::{Error, Result};
use crate::models::promela::code::interpreter::{self, Interpreter};
use crate::models::promela::code::memory::{
    CELL_BYTES, LIMIT, OUT, RECEIVES, SENDS, TIMEOUT, WORD_BYTES, WORDS,
};
#[cfg(feature = "jit")]
use crate::models::promela::code::native::NativeCode;
use crate::models::promela::code::{ARGUMENTS, Address, RoutineId, Width};
use crate::models::promela::layout::words_for;
use crate::models::promela::limits;
use crate::models::promela::lower::{IndependenceTest, LocationCode, NO_OP, Standing};
use crate::models::promela::program::Region;
use crate::product::model::Truth;
use crate::product::model::successors::Successors;

/// A record may be longer than the source state by a new frame and by this many words: its header,
/// the padding of that frame, and the zeros after it.
const RECORD_OVERHEAD: usize = 4;
/// The source state and the temporary one.
const STATES_BEFORE_RECORDS: usize = 2;
/// The memory is enlarged before a call if it has no room for this many records.
const FEWEST_RECORDS: usize = 2;
/// It then gets room for this many states and this many more words, so that it seldom grows again.
const INITIAL_STATES: usize = 16;
const SPARE_WORDS: usize = 256;

pub(super) struct VirtualMachine<'a> {
    pub model: &'a BoundPromela,
    memory: Vec<u64>,
    pub interpreter: Interpreter,
    /// Whether the interpreter must run the code, and its counts be left alone.
    pub is_metered: bool,
    #[cfg(feature = "jit")]
    native: Option<&'a NativeCode>,
    /// For each process of the source state, the address of its frame and the code of its location.
    pub processes: Vec<(u32, &'a LocationCode)>,
    /// The address after the last frame.
    end: u32,
    /// Where the source state and the records start, in words.
    source: usize,
    records: usize,
    /// How many words a record may take beyond the size of the source state.
    slack: usize,
}

/// A set of channel ends: the sending ones, then the receiving ones, each as the bit `id % 32`.
pub(super) type EndSet = [i32; 2];
pub(super) const NO_ENDS: EndSet = [0; 2];
pub(super) const ALL_ENDS: EndSet = [!0; 2];

/// The program counter at a frame, which is 0 past the end of the state.
#[inline(always)]
pub(super) fn pc_at(state: &[u8], frame: usize, width: Width) -> usize {
    match width {
        Width::Byte => state.get(frame).map_or(0, |&pc| pc.into()),
        _ => {
            let mut bytes = [0; CELL_BYTES];
            bytes.iter_mut().zip(state.iter().skip(frame)).for_each(|(to, from)| *to = *from);
            interpreter::load(&bytes, 0, width) as usize
        }
    }
}

impl<'a> VirtualMachine<'a> {
    pub(super) fn new(model: &'a BoundPromela) -> Self {
        let largest_frame = model.layout.frames.iter().map(|frame| frame.size).max().unwrap_or(0);
        Self {
            model,
            memory: model.code.image.clone(),
            interpreter: Interpreter::default(),
            is_metered: false,
            #[cfg(feature = "jit")]
            native: None,
            processes: Vec::new(),
            end: model.layout.map.source + model.layout.globals.size,
            source: model.code.image.len(),
            records: 0,
            slack: largest_frame as usize / WORD_BYTES + RECORD_OVERHEAD,
        }
    }

    pub(super) fn initial_state(&mut self) -> Result<Vec<u64>> {
        let BoundPromela { program, layout, code, .. } = self.model;
        let words = words_for(layout.initial_frames(program)[program.active.len()]) as usize;
        self.memory.resize(self.source + words + 1, 0);
        self.interpreter.notes = Some(Vec::new());
        if self.call(RoutineId(code.routines.len() as u32 - 1), 0, 0) == 0 {
            return Err(self
                .model
                .initial_error(&self.interpreter.notes.take().unwrap_or_default()));
        }
        Ok(self.memory[self.source..][..words].to_vec())
    }

    /// Makes `state` the source state.
    #[inline]
    pub(super) fn load(&mut self, state: &[u64]) {
        self.find_processes(state);
        self.reload(state);
    }

    /// The same for a state with the frames of the last, whose processes must be [located](Self::locate)
    /// before they are used.
    #[inline(always)]
    pub(super) fn reload(&mut self, state: &[u64]) {
        let layout = &self.model.layout;
        self.reserve(layout.fixed_words.unwrap_or(words_for(self.end - layout.map.source)) as usize);
        self.copy_in(state);
    }

    /// Notes where a process of `state` is. False if it has ended.
    #[inline(always)]
    pub(super) fn locate(&mut self, pid: usize, state: &[u64]) -> bool {
        let BoundPromela { layout, code, .. } = self.model;
        let Some((frame, entry)) = self.processes.get_mut(pid) else { return false };
        let offset = (*frame - layout.map.source) as usize;
        let pc = pc_at(bytemuck::cast_slice(state), offset, layout.pc_width());
        if pc != 0 {
            *entry = &code.entries[pc];
        }
        pc != 0
    }

    /// Lists the processes of `state`, and returns the address after their frames. Unless `state` is
    /// then loaded, no code may be called.
    #[inline(always)]
    pub(super) fn find_processes(&mut self, state: &[u64]) -> u32 {
        let BoundPromela { layout, code, .. } = self.model;
        let (bytes, width) = (bytemuck::cast_slice(state), layout.pc_width());
        // The frames are first looked for where they were in the previous state, so `pc` may be any
        // number.
        let entry_at = |frame: u32| {
            let pc = pc_at(bytes, (frame - layout.map.source) as usize, width);
            code.entries.get(pc).unwrap_or(&code.entries[0])
        };
        // Usually no frame has changed its size. Testing that is faster than walking the list, in
        // which each load depends on the one before.
        let mut changes = entry_at(self.end).frame_size;
        for (frame, entry) in &mut self.processes {
            changes |= std::mem::replace(entry, entry_at(*frame)).frame_size ^ entry.frame_size;
        }
        if changes != 0 {
            self.processes.clear();
            self.end = layout.map.source + layout.globals.size;
            while let entry @ LocationCode { frame_size: 1.., .. } = entry_at(self.end) {
                self.processes.push((self.end, entry));
                self.end += entry.frame_size;
            }
        }
        self.end
    }

    /// Lays the memory out for source states of this many words.
    #[inline(always)]
    fn reserve(&mut self, words: usize) {
        let slack = FEWEST_RECORDS * self.slack;
        if self.memory.len()
            < self.source + (STATES_BEFORE_RECORDS + FEWEST_RECORDS) * words + slack
        {
            self.memory.resize(self.source + INITIAL_STATES * words + slack + SPARE_WORDS, 0);
        }
        // Each of those states is followed by a zero word.
        self.records = self.source + STATES_BEFORE_RECORDS * (words + 1);
        self.memory[self.source + words] = 0;
        self.put(WORDS, words as i32);
        #[cfg(feature = "jit")]
        if self.native.is_none() && !self.is_metered {
            self.native =
                self.model.compiler.native(&self.model.code, &mut self.interpreter.effort);
        }
    }

    #[inline(always)]
    fn copy_in(&mut self, state: &[u64]) {
        let words = self.get(WORDS) as usize;
        let (given, source) = (state.len().min(words), &mut self.memory[self.source..][..words]);
        source[..given].copy_from_slice(&state[..given]);
        if given < words {
            source[given..].fill(0);
        }
    }

    /// Clears the flag in the source state that says that the step to it passed an accept label.
    #[inline(always)]
    pub(super) fn forget_accept(&mut self) {
        if let Some(offset) = self.model.layout.passed_accept {
            bytemuck::cast_slice_mut::<_, u8>(&mut self.memory)
                [WORD_BYTES * self.source + offset as usize] = 0;
        }
    }

    #[inline(always)]
    fn get(&self, cell: Address) -> i32 {
        bytemuck::cast_slice(&self.memory)[cell.offset as usize / CELL_BYTES]
    }

    #[inline(always)]
    fn put(&mut self, cell: Address, value: i32) {
        bytemuck::cast_slice_mut(&mut self.memory)[cell.offset as usize / CELL_BYTES] = value;
    }

    /// Native code, if there is any and the interpreter's notes and counts are not wanted.
    #[cfg(feature = "jit")]
    fn native(&self) -> Option<&'a NativeCode> {
        self.native.filter(|_| self.interpreter.notes.is_none() && !self.is_metered)
    }

    #[inline(always)]
    fn call(&mut self, routine: RoutineId, frame: u32, pid: usize) -> i32 {
        let arguments = [(WORD_BYTES * self.source) as i32, frame.cast_signed(), pid as i32];
        self.call_with(routine, arguments)
    }

    #[inline(always)]
    fn call_with(&mut self, routine: RoutineId, arguments: [i32; ARGUMENTS]) -> i32 {
        #[cfg(feature = "jit")]
        if let Some(native) = self.native() {
            return native.run(&mut self.memory, routine, arguments);
        }
        self.interpreter.run(
            &self.model.code.routines,
            bytemuck::cast_slice_mut(&mut self.memory),
            routine,
            arguments,
        )
    }

    #[inline(always)]
    fn call_moves(&mut self, pid: usize) {
        let (frame, entry) = self.processes[pid];
        if entry.steps.offers {
            self.call(self.model.code.listeners, 0, 0);
        }
        self.call(entry.steps.moves, frame, pid);
    }

    /// Replaces the records by those that `calls` makes. If they do not fit, enlarges the memory and
    /// starts again.
    #[inline(always)]
    fn make_records(&mut self, calls: impl Fn(&mut Self)) -> Result<()> {
        loop {
            self.start_records(self.records);
            calls(self);
            if self.get(OUT) <= self.get(LIMIT) {
                return Ok(());
            }
            self.enlarge()?;
        }
    }

    /// Lets records be made from the word `start` on.
    #[inline(always)]
    fn start_records(&mut self, start: usize) {
        let room = self.memory.len() - self.get(WORDS) as usize - self.slack;
        self.put(LIMIT, (WORD_BYTES * room) as i32);
        self.discard_records(start);
    }

    #[cold]
    fn enlarge(&mut self) -> Result<()> {
        if self.memory.len() > limits::SUCCESSOR_WORDS {
            return Err(too_many_successors());
        }
        self.memory.resize(2 * self.memory.len(), 0);
        Ok(())
    }

    #[inline(always)]
    fn discard_records(&mut self, start: usize) {
        self.put(OUT, (WORD_BYTES * start) as i32);
        self.interpreter.notes.iter_mut().for_each(Vec::clear);
    }

    #[inline(always)]
    pub(super) fn has_records(&self) -> bool {
        self.get(OUT) as usize > WORD_BYTES * self.records
    }

    /// Makes the records of all steps from the source state. Returns whether `timeout` is true
    /// there, because nothing could move without it.
    #[inline]
    pub(super) fn all_moves(&mut self) -> Result<bool> {
        self.make_records(|machine| machine.moves_above(None))?;
        let times_out = !self.has_records();
        if times_out {
            self.put(TIMEOUT, 1);
            self.make_records(|machine| machine.moves_above(None))?;
            self.put(TIMEOUT, 0);
        }
        Ok(times_out)
    }

    /// Makes the records of all steps from each of `states`, or from the first few if they have many,
    /// and notes in `ends` how many words they then take. Returns the size that it gives to a source
    /// state. The model must have no priorities.
    pub(super) fn moves_from_each(
        &mut self,
        states: &[u64],
        width: usize,
        ends: &mut Vec<u32>,
    ) -> Result<usize> {
        let BoundPromela { layout, code, .. } = self.model;
        let words = layout.fixed_words.map_or(width, |words| words as usize);
        self.reserve(words);
        let (first, size) = (self.records, WORD_BYTES * width);
        self.records += states.len();
        if self.memory.len() < self.records + FEWEST_RECORDS * (words + self.slack) {
            self.memory.resize(2 * (self.records + words + self.slack), 0);
        }
        self.memory[first..self.records].copy_from_slice(states);
        loop {
            let made = ends.last().map_or(0, |&end| end as usize);
            self.start_records(self.records + made);
            let next = first + ends.len() * width;
            let arguments = [WORD_BYTES * next, WORD_BYTES * self.records, size];
            let stop = self.call_with(code.batch_moves, arguments.map(|it| it as i32)) as usize;
            let cells: &[u32] = bytemuck::cast_slice(&self.memory[next..stop / WORD_BYTES]);
            let offset = |end: &u32| end / WORD_BYTES as u32 - self.records as u32;
            ends.extend(cells.iter().step_by(size / CELL_BYTES).map(offset));
            let made = ends.last().map_or(0, |&end| end as usize);
            if stop == WORD_BYTES * self.records || made >= Successors::BATCH_WORDS {
                self.discard_records(self.records + made);
                return Ok(words);
            }
            self.enlarge()?;
        }
    }

    /// Makes the records of the processes with the highest priority that can move, if that is above
    /// `floor`.
    #[inline(always)]
    fn moves_above(&mut self, floor: Option<u8>) {
        if !self.model.program.has_priorities {
            self.call(self.model.code.moves, 0, 0);
            return;
        }
        let mut ceiling = None;
        while !self.has_records() {
            let priorities = (0..self.processes.len()).map(|pid| self.priority(pid));
            let level = priorities
                .filter(|&priority| ceiling.is_none_or(|ceiling| priority < ceiling))
                .max();
            if level <= floor {
                break;
            }
            for pid in 0..self.processes.len() {
                if Some(self.priority(pid)) == level {
                    self.call_moves(pid);
                }
            }
            ceiling = level;
        }
    }

    fn priority(&self, pid: usize) -> u8 {
        bytemuck::cast_slice(&self.memory)
            [(self.processes[pid].0 + self.model.layout.priority()) as usize]
    }

    /// Makes the records of one process's steps. It has none if a process of higher priority can
    /// move.
    #[inline]
    pub(super) fn moves_of(&mut self, pid: usize) -> Result<()> {
        if self.model.program.has_priorities && self.processes[pid].1.region != Region::DStep {
            self.make_records(|machine| machine.moves_above(Some(machine.priority(pid))))?;
            if self.has_records() {
                self.discard_records(self.records);
                return Ok(());
            }
        }
        self.make_records(|machine| machine.call_moves(pid))
    }

    #[inline(always)]
    pub(super) fn records(&self) -> &[u64] {
        &self.memory[self.records..self.get(OUT) as usize / WORD_BYTES]
    }

    pub(super) fn probe(&mut self, state: &[u64], out: &mut [Truth]) -> Result<()> {
        let BoundPromela { layout, code, probes_timeout, .. } = self.model;
        let mut times_out = false;
        let bytes: &[u8] = bytemuck::cast_slice(state);
        if *probes_timeout || layout.passed_accept.is_some_and(|at| bytes[at as usize] != 0) {
            self.load(state);
            times_out = self.all_moves()?;
            // A state without steps repeats for ever, but the accept label on the way to it is
            // passed only once.
            if !self.has_records() {
                self.forget_accept();
            }
        } else {
            self.reserve(layout.fixed_words.map_or(state.len(), |words| words as usize));
            self.copy_in(state);
        }
        self.put(TIMEOUT, times_out.into());
        self.call(code.probes, 0, 0);
        self.put(TIMEOUT, 0);
        let results: &[u8] = &bytemuck::cast_slice(&self.memory)[layout.map.probes as usize..];
        for (truth, &result) in out.iter_mut().zip(results) {
            *truth = if result == Truth::Undefined as u8 {
                Truth::Undefined
            } else {
                Truth::from(result != 0)
            };
        }
        Ok(())
    }

    /// The footprint of a process of the source state, or of the probes if there is no pid. `None`
    /// if every end must count as used.
    #[inline]
    pub(super) fn footprint(&mut self, pid: Option<usize>) -> Option<EndSet> {
        let (frame, routine) = pid.map_or((0, self.model.code.probe_footprint), |pid| {
            (self.processes[pid].0, self.processes[pid].1.reduction.footprint)
        });
        if routine == NO_OP {
            return Some(NO_ENDS);
        }
        self.put(SENDS, 0);
        self.put(RECEIVES, 0);
        (self.call(routine, frame, pid.unwrap_or(0)) == 0)
            .then(|| [self.get(SENDS), self.get(RECEIVES)])
    }

    /// Whether the steps of a process of the source state are independent, given the ends that
    /// others may use.
    #[inline(always)]
    pub(super) fn standing(&mut self, pid: usize, used: impl FnOnce() -> EndSet) -> Standing {
        let (frame, entry) = self.processes[pid];
        let routine = match entry.reduction.test {
            IndependenceTest::Never => return Standing::Dependent,
            IndependenceTest::Always => return Standing::Independent,
            IndependenceTest::Routine(routine) => routine,
        };
        let [sends, receives] = used();
        self.put(SENDS, sends);
        self.put(RECEIVES, receives);
        match self.call(routine, frame, pid) {
            result if result == Standing::Independent as i32 => Standing::Independent,
            result if result == Standing::Waiting as i32 => Standing::Waiting,
            _ => Standing::Dependent,
        }
    }
}

pub(super) fn too_many_successors() -> Error {
    const MEBIBYTE: usize = 1 << 20;
    let limit = limits::SUCCESSOR_WORDS * WORD_BYTES / MEBIBYTE;
    Error::new(format!("the successors of one state take more than the limit of {limit} MiB"))
}

impl VirtualMachine<'_> {
    /// A byte for each statement and then each referent, which is set once this machine has seen it.
    pub(super) fn coverage(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.memory)[self.model.layout.map.coverage as usize..]
    }
}

/// Adds the statements and referents that this machine has seen to those of the model.
impl Drop for VirtualMachine<'_> {
    fn drop(&mut self) {
        let mut covered = self.model.covered.lock().unwrap_or_else(PoisonError::into_inner);
        covered.iter_mut().zip(self.coverage()).for_each(|(all, own)| *all |= own);
        self.model.group.iter().for_each(|group| group.complete_coverage(&mut covered));
    }
}
