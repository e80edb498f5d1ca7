//! The interpreter, which defines what the bytecode does.

use super::memory::WORD_BYTES;
use super::{ARGUMENTS, Address, Note, Op, Operand, Routine, RoutineId, Test, Width};

/// The most notes that are kept for one record, so that a long loop cannot fill memory. Past this,
/// only the last problem is kept.
const MOST_NOTES: usize = 1 << 16;

/// A note that was taken, with its two values.
#[derive(Clone, Copy)]
pub(crate) struct TakenNote(pub Note, pub i32, pub i32);

#[derive(Default)]
pub(crate) struct Interpreter {
    registers: Vec<i32>,
    /// The instructions executed so far.
    pub effort: u64,
    /// How often it has been run.
    pub runs: u64,
    /// The notes that have been taken. While it is `None`, none are.
    pub notes: Option<Vec<TakenNote>>,
    notes_in_record: usize,
}

impl Interpreter {
    pub(crate) fn run(
        &mut self,
        routines: &[Routine],
        memory: &mut [u8],
        routine: RoutineId,
        arguments: [i32; ARGUMENTS],
    ) -> i32 {
        self.runs += 1;
        self.call(routines, memory, &routines[routine.0 as usize], arguments, 0)
    }

    /// Runs a routine whose registers start at `base`.
    fn call(
        &mut self,
        routines: &[Routine],
        memory: &mut [u8],
        routine: &Routine,
        arguments: [i32; ARGUMENTS],
        base: usize,
    ) -> i32 {
        let top = base + routine.registers as usize;
        if self.registers.len() < top {
            self.registers.resize(top, 0);
        }
        let mut registers = &mut self.registers[base..top];
        registers[..ARGUMENTS].copy_from_slice(&arguments);
        let mut next = 0;
        loop {
            let get = |operand| match operand {
                Operand::Register(register) => registers[register.0 as usize],
                Operand::Constant(value) => value,
            };
            let at = |address: Address| {
                let base = address.base.map_or(0, |register| registers[register.0 as usize]);
                base.cast_unsigned().wrapping_add(address.offset) as usize
            };
            let op = &routine.ops[next];
            next += 1;
            self.effort += 1;
            match *op {
                Op::Set(to, from) => registers[to.0 as usize] = get(from),
                Op::Binary(operator, to, a, b) => {
                    registers[to.0 as usize] = operator.apply(get(a), get(b))
                }
                Op::Load(width, to, from) => {
                    registers[to.0 as usize] = load(memory, at(from), width)
                }
                Op::Store(width, to, value) => store(memory, at(to), width, get(value)),
                Op::Copy { to, from, words } => memory
                    .copy_within(at(from)..at(from) + WORD_BYTES * get(words) as usize, at(to)),
                Op::Jump(label) => next = label.0 as usize,
                Op::Branch(Test(operator, a, b), label) => {
                    if operator.apply(get(a), get(b)) != 0 {
                        next = label.0 as usize;
                    }
                }
                Op::Switch(on, ref labels) => {
                    next =
                        labels[(get(on).cast_unsigned() as usize).min(labels.len() - 1)].0 as usize;
                }
                Op::Call { routine, ref arguments, result } => {
                    let (callee, arguments) =
                        (&routines[get(routine) as usize], arguments.map(get));
                    let value = self.call(routines, memory, callee, arguments, top);
                    registers = &mut self.registers[base..top];
                    registers[result.0 as usize] = value;
                }
                Op::Return(value) => return get(value),
                Op::Note(note, a, b) => {
                    if let Some(notes) = &mut self.notes {
                        self.notes_in_record =
                            if note == Note::Record { 0 } else { self.notes_in_record + 1 };
                        if self.notes_in_record < MOST_NOTES {
                            notes.push(TakenNote(note, get(a), get(b)));
                        } else if note == Note::Problem {
                            notes.pop_if(|last| last.0 == Note::Problem);
                            notes.push(TakenNote(note, get(a), get(b)));
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
pub(crate) fn load(memory: &[u8], at: usize, width: Width) -> i32 {
    match width {
        Width::Byte => memory[at].into(),
        Width::Half => {
            bytemuck::pod_read_unaligned::<u16>(&memory[at..at + size_of::<u16>()]).into()
        }
        Width::SignedHalf => {
            bytemuck::pod_read_unaligned::<i16>(&memory[at..at + size_of::<u16>()]).into()
        }
        Width::Full => bytemuck::pod_read_unaligned(&memory[at..at + size_of::<i32>()]),
    }
}

#[inline(always)]
pub(crate) fn store(memory: &mut [u8], at: usize, width: Width, value: i32) {
    match width {
        Width::Byte => memory[at] = value as u8,
        Width::Half | Width::SignedHalf => {
            memory[at..at + size_of::<u16>()].copy_from_slice(&(value as u16).to_ne_bytes())
        }
        Width::Full => memory[at..at + size_of::<i32>()].copy_from_slice(&value.to_ne_bytes()),
    }
}
