//! The bytecode as native code, through Cranelift.
//!
//! # Safety
//!
//! Native code reads and writes the machine's memory without bounds checks of its own. It makes
//! exactly the accesses that the interpreter makes, and those stay inside the memory because the
//! generated code checks every index, channel, pid and the room for each record before it uses it.
//! The code trusts only the program counters and queue lengths in a state, which it alone writes.
#![allow(unsafe_code)]

use std::sync::Mutex;

use cranelift_codegen::CodegenError;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    AbiParam, Block, InstBuilder, JumpTableData, MemFlagsData, SigRef, Signature, Type, Value,
    types,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};

use super::memory::WORD_BYTES;
use super::{ARGUMENTS, Address, Label, Op, Operand, Register, Routine, RoutineId, Test, Width};
use crate::models::promela::program::Operator;

const IS_SUPPORTED: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
/// A copy of more words than this is compiled as a loop.
const LONGEST_UNROLLED_COPY: i32 = 32;
/// Words are copied two at a time, in a vector register.
const PAIR: Type = types::I64X2;

type Function = unsafe extern "C" fn(*mut u64, i32, i32, i32) -> i32;

pub(crate) struct NativeCode {
    /// The code holds the address of this table.
    functions: Box<[Option<Function>]>,
    /// Owns the code. The mutex is never locked: it only makes this type `Sync`.
    module: Mutex<Option<JITModule>>,
}

impl NativeCode {
    /// Returns `None` if Cranelift does not support this processor or a routine of this size, or if
    /// memory cannot be made executable. The interpreter then runs the code.
    ///
    /// With debug assertions, Cranelift verifies each routine, and any other failure is a panic: it
    /// is a bug here, which falling back on the interpreter would hide from the tests.
    pub(crate) fn compile(routines: &[Routine]) -> Option<Self> {
        if !IS_SUPPORTED {
            return None;
        }
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [("opt_level", "speed"), ("enable_verifier", verifies)];
        let module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        let mut native =
            Self { functions: vec![None; routines.len()].into(), module: Mutex::new(Some(module)) };
        let module = native.module.get_mut().ok()?.as_mut()?;
        let pointer = module.target_config().pointer_type();
        let mut signature = module.make_signature();
        signature.params.push(AbiParam::new(pointer));
        signature.params.extend([AbiParam::new(types::I32); ARGUMENTS]);
        signature.returns.push(AbiParam::new(types::I32));

        let table = native.functions.as_mut_ptr();
        let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
        let mut ids = Vec::new();
        for routine in routines {
            context.func.signature = signature.clone();
            let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
            let mut translator =
                RoutineCompiler::new(builder, routine, &signature, table.expose_provenance());
            translator.routine(routine);
            translator.builder.finalize(module.target_config());
            let id = module.declare_anonymous_function(&signature).ok()?;
            if let Err(error) = module.define_function(id, &mut context) {
                debug_assert!(!is_bug(&error), "Cranelift refuses a routine: {error:?}");
                return None;
            }
            module.clear_context(&mut context);
            ids.push(id);
        }
        module.finalize_definitions().ok()?;
        for (function, id) in native.functions.iter_mut().zip(ids) {
            // SAFETY: the function was compiled with this signature, in the host's convention.
            *function = Some(unsafe {
                std::mem::transmute::<*const u8, Function>(module.get_finalized_function(id))
            });
        }
        Some(native)
    }

    #[inline(always)]
    pub(crate) fn run(
        &self,
        memory: &mut [u64],
        routine: RoutineId,
        [a, b, c]: [i32; ARGUMENTS],
    ) -> i32 {
        // SAFETY: see the top of this file. The code lives as long as `self`.
        self.functions[routine.0 as usize]
            .map_or(0, |function| unsafe { function(memory.as_mut_ptr(), a, b, c) })
    }
}

/// Whether the error is about the code that Cranelift was given, rather than about its size or
/// memory.
fn is_bug(error: &ModuleError) -> bool {
    !matches!(
        error,
        ModuleError::Allocation { .. }
            | ModuleError::Compilation(
                CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge
            )
    )
}

impl Drop for NativeCode {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().ok().and_then(Option::take) {
            // SAFETY: the code is called only through `self`, which nobody borrows any longer.
            unsafe { module.free_memory() };
        }
    }
}

/// Translates one routine into Cranelift's IR.
struct RoutineCompiler<'a> {
    builder: FunctionBuilder<'a>,
    pointer: Type,
    memory: Value,
    variables: Vec<Variable>,
    /// The block that starts at each instruction, where one does.
    blocks: Vec<Option<Block>>,
    signature: SigRef,
    /// The address of the table of functions.
    table: usize,
}

impl<'a> RoutineCompiler<'a> {
    fn new(
        mut builder: FunctionBuilder<'a>,
        routine: &Routine,
        signature: &Signature,
        table: usize,
    ) -> Self {
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let variables: Vec<_> =
            (0..routine.registers).map(|_| builder.declare_var(types::I32)).collect();
        let parameters = builder.block_params(entry).to_vec();
        variables
            .iter()
            .zip(&parameters[1..])
            .for_each(|(&variable, &value)| builder.def_var(variable, value));
        let mut blocks = vec![None; routine.ops.len()];
        for op in &routine.ops {
            let labels = match op {
                Op::Jump(label) | Op::Branch(_, label) => std::slice::from_ref(label),
                Op::Switch(_, labels) => labels,
                _ => &[],
            };
            for label in labels {
                blocks[label.0 as usize].get_or_insert_with(|| builder.create_block());
            }
        }
        let (pointer, memory) = (signature.params[0].value_type, parameters[0]);
        let signature = builder.import_signature(signature.clone());
        Self { builder, pointer, memory, variables, blocks, signature, table }
    }

    fn routine(&mut self, routine: &Routine) {
        let mut falls_through = true;
        for (at, op) in routine.ops.iter().enumerate() {
            if let Some(block) = self.blocks[at] {
                if falls_through {
                    self.builder.ins().jump(block, &[]);
                }
                self.builder.switch_to_block(block);
            } else if !falls_through {
                continue;
            }
            self.op(op);
            falls_through = !matches!(op, Op::Jump(_) | Op::Switch(..) | Op::Return(_));
        }
        self.builder.seal_all_blocks();
    }

    fn op(&mut self, op: &Op) {
        let flags = MemFlagsData::new().with_notrap();
        match *op {
            Op::Set(to, from) => {
                let value = self.get(from);
                self.set(to, value);
            }
            Op::Binary(operator, to, a, b) => {
                let value = self.binary(Test(operator, a, b));
                let is_narrow = self.builder.func.dfg.value_type(value) != types::I32;
                let value =
                    if is_narrow { self.builder.ins().uextend(types::I32, value) } else { value };
                self.set(to, value);
            }
            Op::Load(width, to, from) => {
                let (base, offset) = self.address(from);
                let load = self.builder.ins();
                let value = match width {
                    Width::Byte => load.uload8(types::I32, flags, base, offset),
                    Width::Half => load.uload16(types::I32, flags, base, offset),
                    Width::SignedHalf => load.sload16(types::I32, flags, base, offset),
                    Width::Full => load.load(types::I32, flags, base, offset),
                };
                self.set(to, value);
            }
            Op::Store(width, to, value) => {
                let ((base, offset), value) = (self.address(to), self.get(value));
                let store = self.builder.ins();
                match width {
                    Width::Byte => store.istore8(flags, value, base, offset),
                    Width::Half | Width::SignedHalf => store.istore16(flags, value, base, offset),
                    Width::Full => store.store(flags, value, base, offset),
                };
            }
            Op::Copy { to, from, words } => self.copy(to, from, words),
            Op::Jump(label) => {
                let block = self.block(label);
                self.builder.ins().jump(block, &[]);
            }
            Op::Branch(test, label) => {
                let (holds, taken, next) =
                    (self.binary(test), self.block(label), self.builder.create_block());
                self.builder.ins().brif(holds, taken, &[], next, &[]);
                self.builder.switch_to_block(next);
                self.builder.seal_block(next);
            }
            Op::Switch(on, ref labels) => {
                let (on, blocks) = (
                    self.get(on),
                    labels.iter().map(|&label| self.block(label)).collect::<Vec<_>>(),
                );
                let calls: Vec<_> = blocks
                    .into_iter()
                    .map(|block| self.builder.func.dfg.block_call(block, &[]))
                    .collect();
                let (last, others) = calls.split_last().expect("a switch has a label");
                let table = self.builder.create_jump_table(JumpTableData::new(*last, others));
                self.builder.ins().br_table(on, table);
            }
            Op::Call { routine, ref arguments, result } => {
                let routine = self.get(routine);
                let index = self.builder.ins().uextend(self.pointer, routine);
                let offset = self.builder.ins().imul_imm_s(index, i64::from(self.pointer.bytes()));
                let entry = self.builder.ins().iadd_imm_s(offset, self.table as i64);
                let callee = self.builder.ins().load(self.pointer, flags, entry, 0);
                let [a, b, c] = arguments.map(|argument| self.get(argument));
                let call = self.builder.ins().call_indirect(
                    self.signature,
                    callee,
                    &[self.memory, a, b, c],
                );
                self.set(result, self.builder.inst_results(call)[0]);
            }
            Op::Return(value) => {
                let value = self.get(value);
                self.builder.ins().return_(&[value]);
            }
            Op::Note(..) => {}
        }
    }

    fn block(&self, label: Label) -> Block {
        self.blocks[label.0 as usize].expect("every label has a block")
    }

    fn get(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => {
                self.builder.use_var(self.variables[register.0 as usize])
            }
            Operand::Constant(value) => {
                self.builder.ins().iconst(types::I32, i64::from(value.cast_unsigned()))
            }
        }
    }

    fn set(&mut self, register: Register, value: Value) {
        self.builder.def_var(self.variables[register.0 as usize], value);
    }

    fn address(&mut self, address: Address) -> (Value, i32) {
        let base = address.base.map_or(self.memory, |register| {
            let offset = self.get(register.into());
            let offset = self.builder.ins().uextend(self.pointer, offset);
            self.builder.ins().iadd(self.memory, offset)
        });
        (base, address.offset.cast_signed())
    }

    fn binary(&mut self, Test(operator, left, right): Test) -> Value {
        let (a, b) = (self.get(left), self.get(right));
        if operator.divides() && !matches!(right, Operand::Constant(1..)) {
            // Dividing `i32::MIN` by -1 would trap in 32 bits, so the division is done in 64.
            let [a, b] = [a, b].map(|operand| self.builder.ins().sextend(types::I64, operand));
            let divide = self.builder.ins();
            let wide =
                if operator == Operator::Divide { divide.sdiv(a, b) } else { divide.srem(a, b) };
            return self.builder.ins().ireduce(types::I32, wide);
        }
        let with = self.builder.ins();
        match operator {
            Operator::Add => with.iadd(a, b),
            Operator::Subtract => with.isub(a, b),
            Operator::Multiply => with.imul(a, b),
            Operator::Divide => with.sdiv(a, b),
            Operator::Remainder => with.srem(a, b),
            Operator::And => with.band(a, b),
            Operator::Or => with.bor(a, b),
            Operator::Xor => with.bxor(a, b),
            Operator::ShiftLeft => with.ishl(a, b),
            Operator::ShiftRight => with.sshr(a, b),
            Operator::Equal => with.icmp(IntCC::Equal, a, b),
            Operator::Unequal => with.icmp(IntCC::NotEqual, a, b),
            Operator::Less => with.icmp(IntCC::SignedLessThan, a, b),
            Operator::AtMost => with.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Operator::Greater => with.icmp(IntCC::SignedGreaterThan, a, b),
            Operator::AtLeast => with.icmp(IntCC::SignedGreaterThanOrEqual, a, b),
            Operator::Outside => with.icmp(IntCC::UnsignedGreaterThanOrEqual, a, b),
        }
    }

    fn copy(&mut self, to: Address, from: Address, words: Operand) {
        let flags = MemFlagsData::new().with_notrap();
        let ((to, to_offset), (from, from_offset)) = (self.address(to), self.address(from));
        let copy = |this: &mut Self, kind: Type, [to, from]: [Value; 2], offset: i32| {
            let value = this.builder.ins().load(kind, flags, from, from_offset + offset);
            this.builder.ins().store(flags, value, to, to_offset + offset);
        };
        if let Operand::Constant(words @ ..=LONGEST_UNROLLED_COPY) = words {
            for word in (0..words).step_by(2) {
                let kind = if word + 1 < words { PAIR } else { types::I64 };
                copy(self, kind, [to, from], WORD_BYTES as i32 * word);
            }
            return;
        }
        // The first word, and then pairs from the end for as long as they fit.
        copy(self, types::I64, [to, from], 0);
        let words = self.get(words);
        let words = self.builder.ins().uextend(self.pointer, words);
        let bytes = self.builder.ins().imul_imm_s(words, WORD_BYTES as i64);
        let [turn, done] = [(); 2].map(|()| self.builder.create_block());
        let repeat = |this: &mut Self, end: Value| {
            let start = this.builder.ins().iadd_imm_s(end, -i64::from(PAIR.bytes()));
            let fits = this.builder.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, start, 0);
            this.builder.ins().brif(fits, turn, &[start.into()], done, &[]);
        };
        let start = self.builder.append_block_param(turn, self.pointer);
        repeat(self, bytes);
        self.builder.switch_to_block(turn);
        let places = [to, from].map(|base| self.builder.ins().iadd(base, start));
        copy(self, PAIR, places, 0);
        repeat(self, start);
        self.builder.switch_to_block(done);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Otherwise the tests that compare native code with the interpreter would compare nothing.
    #[test]
    fn native_code_runs_on_a_supported_processor() {
        let [a, b] = [0, 1].map(Register);
        let ops = vec![Op::Binary(Operator::Add, a, a.into(), b.into()), Op::Return(a.into())];
        let native = NativeCode::compile(&[Routine { ops, registers: ARGUMENTS as u32 }]);
        let sum = native.map(|native| native.run(&mut [], RoutineId(0), [2, 3, 0]));
        assert_eq!(sum, IS_SUPPORTED.then_some(5));
    }
}
