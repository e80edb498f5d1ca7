//! A compiled model as a search sees it: [`BoundPromela`] is shared, and each thread has a
//! [`PromelaStepper`].
//!
//! [`machine`] calls the generated code, [`steps`] completes its records to whole steps, and
//! [`merge`] applies partial-order reduction to those. The other modules serve reports.

mod branch;
mod candidates;
#[cfg(feature = "jit")]
mod compiler;
mod describe;
mod fair;
mod inspect;
mod machine;
mod merge;
mod observability;
mod printf;
mod records;
mod statements;
mod steps;
mod symmetry;
mod twins;

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};

use self::machine::VirtualMachine;
use self::merge::StepMerger;
use self::statements::StatementTable;
use self::steps::StepGenerator;
use self::symmetry::PromelaLifter;
pub(crate) use self::twins::Twins;
use super::Jit;
use super::code::interpreter::{self, Interpreter};
use super::layout::{Layout, Placement};
use super::lower::{self, Code, IndependenceTest};
use super::program::{
    Builtin, EventTrace, Expr, LabelKinds, Location, LocationId, Proctype, ProctypeId,
    PromelaProgram,
};
use super::reduce::{self, Independence};
use super::symmetry::{DeathSteps, Group, Permuter};
use crate::base::{Diagnostic, Place, Result};
use crate::product::model::component::Component;
use crate::product::model::successors::{FairStatement, Outcome, ProcessId, Successors};
use crate::product::model::symmetry::{Lifter, Symmetry};
use crate::product::model::{
    self, BoundModel, Choice, Description, Observability, Reduction, Statement, StepOption,
    Stepper, Truth,
};

/// The [work](Stepper::work) of a call into the code, besides its instructions and copying a state.
const CALL_WORK: usize = 25;

/// A model compiled for one list of probes and one level of reduction.
pub(super) struct BoundPromela {
    program: PromelaProgram,
    layout: Layout,
    code: Code,
    initial: Vec<u64>,
    /// The bytes of the scratch variables, which are reset to their initial values after each step.
    scratch: Vec<Range<usize>>,
    merges_steps: bool,
    /// Whether some step on a channel can be merged.
    has_footprints: bool,
    reads_timeout: bool,
    /// Whether steps are merged only where no fair run can be lost.
    is_for_fairness: bool,
    /// Set once a step has been given that may lose a fair run, or make an unfair one look fair.
    alters_fairness: AtomicBool,
    /// Some probe reads `timeout`.
    probes_timeout: bool,
    #[cfg(feature = "jit")]
    compiler: compiler::Compiler,
    /// The coverage bytes of all machines that have been dropped, joined.
    covered: Mutex<Vec<u8>>,
    statement_table: OnceLock<StatementTable>,
    symmetry: Symmetry,
    group: Option<Group>,
    /// By probe.
    probe_info: Vec<ProbeInfo>,
}

/// Where a probe is written, and the warnings about it.
pub(super) struct ProbeInfo {
    pub place: Option<Place>,
    pub warnings: Vec<Diagnostic>,
}

impl BoundPromela {
    pub(super) fn new(
        mut program: PromelaProgram,
        probe_info: Vec<ProbeInfo>,
        reduction: Reduction,
        #[cfg_attr(not(feature = "jit"), allow(unused_variables))] jit: Jit,
    ) -> Result<Self> {
        let scratch = reduce::scratch_variables(&program);
        let liveness =
            (reduction >= Reduction::Data).then(|| reduce::slice_and_reset(&mut program, &scratch));
        let layout = Layout::new(&program)?;
        let independence = (reduction >= Reduction::FairSteps)
            .then(|| Independence::new(&program, &scratch))
            .flatten();
        let code = lower::lower(&program, &layout, independence.as_ref())?;
        let ranges = scratch.iter().filter_map(|&id| match layout.placements[id.0] {
            Placement::Stored(start) => {
                Some(start as usize..(start + program.variables[id].kind.size()) as usize)
            }
            _ => None,
        });
        let tests = code.entries.iter().map(|entry| entry.reduction.test);
        let mut model = Self {
            initial: Vec::new(),
            scratch: ranges.collect(),
            merges_steps: tests.clone().any(|test| test != IndependenceTest::Never),
            has_footprints: tests.clone().any(|test| matches!(test, IndependenceTest::Routine(_))),
            reads_timeout: program.mentions(|part| *part == Expr::Builtin(Builtin::Timeout)),
            is_for_fairness: reduction == Reduction::FairSteps,
            alters_fairness: AtomicBool::new(false),
            probes_timeout: program
                .probes
                .iter()
                .any(|probe| probe.any(|part| *part == Expr::Builtin(Builtin::Timeout))),
            #[cfg(feature = "jit")]
            compiler: compiler::Compiler::new(jit),
            covered: Mutex::new(vec![0; layout.statements + program.referents.len()]),
            statement_table: OnceLock::new(),
            symmetry: Symmetry::default(),
            group: None,
            probe_info,
            program,
            layout,
            code,
        };
        let initial = VirtualMachine::new(&model).initial_state()?;
        model.initial = initial;
        if let Some(liveness) = liveness.filter(|_| reduction >= Reduction::Symmetry) {
            let death_steps =
                if reduction > Reduction::Symmetry { DeathSteps::Merged } else { DeathSteps::Kept };
            (model.symmetry, model.group) = model.find_symmetry(&liveness, &scratch, death_steps);
        }
        Ok(model)
    }

    /// The event trace and its location, unless that is a valid end. As in Spin, every location is
    /// valid once all processes have ended.
    fn unfinished_trace(&self, state: &[u64]) -> Option<(&EventTrace, &Location)> {
        let (trace, (offset, scalar)) = self.program.trace.as_ref().zip(self.layout.trace)?;
        self.processes(state).next()?;
        let at = interpreter::load(bytemuck::cast_slice(state), offset as usize, scalar.into());
        let location = &trace.graph.locations[at as usize];
        (!location.label_kinds.has(LabelKinds::END)).then_some((trace, location))
    }

    /// The live processes of a state, in the order of their pids.
    fn processes<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = Process<'a>> {
        let mut frame = self.layout.globals.size as usize;
        (0..).map_while(move |pid| {
            let pc = machine::pc_at(bytemuck::cast_slice(state), frame, self.layout.pc_width());
            let id = ProctypeId(
                self.layout
                    .frames
                    .partition_point(|area| area.first_pc as usize <= pc)
                    .checked_sub(1)?,
            );
            let (proctype, area) = (&self.program.proctypes[id], &self.layout.frames[id.0]);
            let at = LocationId(pc - area.first_pc as usize);
            let location = &proctype.graph.locations[at];
            frame += area.size as usize;
            Some(Process { pid, id, proctype, at, location, frame: frame - area.size as usize })
        })
    }
}

#[derive(Clone, Copy)]
struct Process<'a> {
    pid: usize,
    id: ProctypeId,
    proctype: &'a Proctype,
    at: LocationId,
    location: &'a Location,
    frame: usize,
}

impl Process<'_> {
    fn name(&self) -> String {
        process_name(self.proctype, self.pid)
    }
}

fn process_name(proctype: &Proctype, pid: usize) -> String {
    format!("{}[{pid}]", proctype.name)
}

impl BoundModel for BoundPromela {
    fn stepper(&self) -> Box<dyn Stepper + '_> {
        Box::new(PromelaStepper {
            model: self,
            generator: StepGenerator::new(self),
            merger: StepMerger::default(),
            permuter: self.group.as_ref().map(Group::permuter),
        })
    }

    fn merges_steps(&self) -> bool {
        self.merges_steps || self.group.as_ref().is_some_and(Group::merges_deaths)
    }

    fn symmetry(&self) -> &Symmetry {
        &self.symmetry
    }

    fn lifter(&self) -> Option<Box<dyn Lifter + '_>> {
        Some(Box::new(PromelaLifter::new(self, self.group.as_ref()?)))
    }

    fn keeps_fairness(&self) -> bool {
        !self.alters_fairness.load(Relaxed)
    }

    fn fair_statements(&self, probe: usize) -> Vec<FairStatement> {
        let own = (0..).zip(&self.program.fair).filter(|(_, it)| it.probe == probe);
        own.map(|(number, _)| FairStatement(number)).collect()
    }

    fn unreached(&self) -> Vec<Statement> {
        let executed = self.covered.lock().unwrap_or_else(PoisonError::into_inner);
        self.statement_table().unreached(&executed)
    }

    fn statements(&self) -> Option<Vec<Statement>> {
        Some(self.statement_table().statements.clone())
    }

    fn warnings(&self, probe: usize) -> Vec<Diagnostic> {
        self.probe_info[probe].warnings.clone()
    }

    fn observability(&self, probe: usize) -> Observability {
        self.probe_observability(probe)
    }
}

struct PromelaStepper<'a> {
    model: &'a BoundPromela,
    generator: StepGenerator<'a>,
    merger: StepMerger,
    permuter: Option<Permuter<'a>>,
}

impl PromelaStepper<'_> {
    /// Puts the steps from `first` on in the form in which they are stored.
    #[inline]
    fn finish(&mut self, out: &mut Successors, first: usize) {
        self.model.take_executors(out, first);
        if let Some(permuter) = &mut self.permuter {
            permuter.canonicalise(out, first);
        }
    }

    fn generate(&mut self, state: &[u64], out: &mut Successors) -> Result<()> {
        if self.model.merges_steps {
            self.merger.successors(&mut self.generator, state, out)
        } else {
            self.generator.successors(state, out)
        }
    }

    /// Executes the statements that a loop would reach if it met the members in another order.
    #[inline]
    fn cover_other_orders<'s>(&mut self, states: impl Iterator<Item = &'s [u64]>) -> Result<()> {
        let Some(group) = &self.model.group else { return Ok(()) };
        for state in states {
            if !group.order_may_hide_statements(self.generator.machine.coverage()) {
                break;
            }
            let mut unused = Successors::default();
            for image in self.permuter.as_mut().map(|it| it.rotations(state)).unwrap_or_default() {
                self.generate(&image, &mut unused)?;
            }
        }
        Ok(())
    }
}

impl Stepper for PromelaStepper<'_> {
    fn initial_states(&mut self, out: &mut Successors) -> Result<()> {
        out.push(&self.model.initial, ProcessId::NOBODY, Outcome::Done);
        Ok(())
    }

    fn successors(&mut self, state: &[u64], out: &mut Successors) -> Result<()> {
        let first = out.steps.len();
        self.generate(state, out)?;
        self.finish(out, first);
        self.cover_other_orders([state].into_iter())
    }

    fn successors_of_each(
        &mut self,
        states: &[u64],
        width: usize,
        out: &mut Successors,
        ends: &mut Vec<u32>,
    ) -> Result<()> {
        if self.model.program.has_priorities {
            return model::one_by_one(self, states.chunks_exact(width), out, ends);
        }
        if self.model.merges_steps {
            self.merger.successors_of_each(&mut self.generator, states, width, out, ends)?;
        } else {
            self.generator.successors_of_each(states, width, out, ends)?;
        }
        self.finish(out, 0);
        self.cover_other_orders(states.chunks_exact(width).take(ends.len()))
    }

    fn probe(&mut self, state: &[u64], out: &mut [Truth]) -> Result<()> {
        self.generator.machine.probe(state, out)
    }

    fn is_valid_end(&mut self, state: &[u64]) -> Result<bool> {
        Ok(self
            .model
            .processes(state)
            .all(|process| process.location.label_kinds.has(LabelKinds::END))
            && self.model.unfinished_trace(state).is_none())
    }

    fn unfold(&mut self, state: &[u64], choice: Choice) -> Result<Vec<Choice>> {
        if self.model.merges_steps {
            self.merger.unfold(&mut self.generator, state, choice)
        } else {
            Ok(vec![choice])
        }
    }

    fn describe(&mut self, from: Option<&[u64]>, choice: Choice) -> Result<Description> {
        let Some(state) = from else { return Ok(Description::default()) };
        Ok(self.model.describe(state, &self.generator.log(state, choice)?))
    }

    fn options(&mut self, from: &[u64], choice: Choice) -> Result<Vec<StepOption>> {
        Ok(self.model.options(&self.generator.log(from, choice)?))
    }

    fn executed(&mut self, state: &[u64]) -> Result<Vec<Vec<u32>>> {
        Ok(self.model.executed(&self.generator.statements(state)?))
    }

    fn failures(
        &mut self,
        from: Option<&[u64]>,
        _: &Successors,
    ) -> Result<Vec<(Choice, Statement)>> {
        let Some(state) = from else { return Ok(Vec::new()) };
        let problems = self.generator.problems(state)?;
        let described = |(choice, note)| match note {
            Some(note) => Ok((choice, self.model.problem(note))),
            None => Ok((choice, self.describe(from, choice)?.problem.unwrap_or_default())),
        };
        problems.into_iter().map(described).collect()
    }

    fn variables(&mut self, state: &[u64]) -> Result<Vec<(String, model::JsonValue)>> {
        Ok(self.model.variables(state))
    }

    fn changes(
        &mut self,
        before: &[u64],
        after: &[u64],
    ) -> Result<Vec<(String, model::JsonValue)>> {
        Ok(self.model.changes(before, after))
    }

    fn work(&mut self, state: &[u64]) -> Result<usize> {
        let mut out = Successors::default();
        let interpreter = &mut self.generator.machine.interpreter;
        let (instructions, runs) = (interpreter.effort, interpreter.runs);
        self.generator.machine.is_metered = true;
        let walked = self.successors(state, &mut out);
        self.generator.machine.is_metered = false;
        let Interpreter { effort, runs: later, .. } = self.generator.machine.interpreter;
        let calls = (later - runs) as usize * (CALL_WORK + state.len());
        walked.map(|()| (effort - instructions) as usize + calls + out.work())
    }

    fn components(&mut self, state: &[u64]) -> Result<Vec<Component>> {
        Ok(self.model.components(state))
    }

    fn waiting(&mut self, state: &[u64]) -> Result<Vec<Statement>> {
        let waiting = self
            .model
            .processes(state)
            .filter(|process| !process.location.label_kinds.has(LabelKinds::END));
        let waiting = waiting.map(|process| {
            describe::wait(process.name(), &process.proctype.graph, process.location)
        });
        let trace = self.model.unfinished_trace(state).map(|(trace, location)| {
            describe::wait(trace.place.text().to_owned(), &trace.graph, location)
        });
        Ok(waiting.chain(trace).collect())
    }
}
