//! From the syntax tree to a [`PromelaProgram`]: resolves names and types, and builds the control
//! graph of each body.
//!
//! [`Builder`] holds the names. For each body, [`body`] turns the statements into a [`flow`] graph
//! that follows the text, which is then reduced to locations and transitions.

mod actions;
mod body;
mod claim;
mod contradiction;
mod declarations;
mod expressions;
mod fair;
mod flow;
mod trace;
mod variables;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::declarations::DeclarationRole;
pub(super) use self::variables::PREDEFINED;
use super::differences::difference;
use super::limits;
use super::program::{
    Builtin, ControlGraph, DEFAULT_PRIORITY, Expr, FormatId, Initial, LabelKinds, Location, Lvalue,
    MessageFormat, Proctype, ProctypeId, PromelaProgram, QualifiedLabels, Storage, Structure,
    VariableId,
};
use super::syntax::tree::{self, Name, ParsedExpr, Unit};
use super::syntax::{Mentions, wrong_count};
use crate::base::{Diagnostic, Error, Place, Result};

/// What a name in an expression stands for.
#[derive(Clone, Copy)]
enum Binding {
    Variable(VariableId),
    Constant(i32),
}

type Scope = HashMap<Arc<str>, Binding>;

pub(super) struct Builder<'a> {
    program: PromelaProgram,
    mentions: &'a Mentions,
    /// The globals, then the blocks that are open.
    scopes: Vec<Scope>,
    /// The proctype whose body is being read.
    owner: Option<ProctypeId>,
    structures: HashMap<Arc<str>, Arc<Structure>>,
    mtype_sets: HashMap<Arc<str>, usize>,
    formats: HashMap<MessageFormat, FormatId>,
    proctypes: HashMap<Arc<str>, ProctypeId>,
    /// The variables that start with a literal value. Spin allows those as the length of an array.
    literals: HashMap<VariableId, i32>,
    /// The arrays that have been used with an index.
    indexed: HashSet<VariableId>,
    /// The arrays that have been used without an index, with the error to report if they get one.
    unindexed: HashMap<VariableId, Error>,
    /// The labels that have been set or jumped to so far.
    labels: HashSet<Arc<str>>,
    /// The labels of remote references, which can be checked only when all proctypes are known.
    remote_labels: Vec<(ProctypeId, Name)>,
    /// Likewise each `run`, with its number of arguments.
    runs: Vec<(ProctypeId, usize, Place)>,
    /// The size of the globals so far, and of the owner's locals.
    global_bytes: u32,
    local_bytes: u32,
    /// The size of the program so far, against [`limits::PROGRAM_SIZE`].
    size: usize,
    /// An atom or a claim is being read. Some rules differ there: for one, `!full(c)` is allowed.
    in_property: bool,
    in_trace: bool,
    /// An `xr` or an `xs` has been met, and warned of.
    has_exclusive: bool,
    /// The warnings since the caller last took them.
    pub warnings: Vec<Diagnostic>,
    /// The warnings about the processes that apply only while a property is checked.
    pub warnings_under_claims: Vec<Diagnostic>,
}

impl<'a> Builder<'a> {
    /// Reads everything but the never claims.
    pub(super) fn new(units: &[Unit], mentions: &'a Mentions) -> Result<Self> {
        let mut builder = Self {
            program: PromelaProgram {
                mtypes: vec![Vec::new()],
                has_last: mentions.last,
                ..PromelaProgram::default()
            },
            mentions,
            scopes: vec![Scope::default()],
            owner: None,
            structures: HashMap::default(),
            mtype_sets: HashMap::default(),
            formats: HashMap::default(),
            proctypes: HashMap::default(),
            literals: HashMap::default(),
            indexed: HashSet::default(),
            unindexed: HashMap::default(),
            labels: HashSet::default(),
            remote_labels: Vec::new(),
            runs: Vec::new(),
            global_bytes: 0,
            local_bytes: 0,
            size: 0,
            in_property: false,
            in_trace: false,
            has_exclusive: false,
            warnings: Vec::new(),
            warnings_under_claims: Vec::new(),
        };
        for unit in units {
            if let Unit::Proctype(proctype) = unit {
                builder.declare_proctype(&proctype.name)?;
            }
        }
        for unit in units {
            match unit {
                Unit::Variables(declaration) => builder.declare_at_creation(declaration)?,
                Unit::Mtype(set, names) => builder.declare_mtypes(set.as_ref(), names)?,
                Unit::Typedef(name, fields) => builder.declare_structure(name, fields)?,
                Unit::Proctype(proctype) => builder.proctype(proctype)?,
                Unit::Claim(_) | Unit::Trace(_) => {}
            }
        }
        for unit in units {
            if let Unit::Trace(trace) = unit {
                builder.trace(trace)?;
            }
        }
        builder.warn_of_unseen_labels();
        builder.in_property = true;
        Ok(builder)
    }

    /// The names that an atom may use, other than the predefined ones.
    pub(super) fn global_names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.scopes[0].keys().chain(self.proctypes.keys())
    }

    /// The names of `mtype` values.
    pub(super) fn constant_names(&self) -> impl Iterator<Item = &Arc<str>> {
        let constants = self.scopes[0].iter().filter(|(_, it)| matches!(it, Binding::Constant(_)));
        constants.map(|(name, _)| name)
    }

    pub(super) fn atom(&mut self, atom: &ParsedExpr) -> Result<Expr> {
        if let Some(name) = atom.plain_name()
            && matches!(self.lookup(name), Some(Binding::Constant(_)))
        {
            let error = atom.error(format!("`{name}` is an `mtype` value, and so always true"));
            return Err(error.note(format!("compare a variable with it, as in `state == {name}`")));
        }
        self.resolve(atom)
    }

    /// The kinds of label that the processes and the event trace have.
    pub(super) fn label_kinds(&self) -> LabelKinds {
        let labels = self.program.graphs().flat_map(|graph| graph.labels.keys());
        LabelKinds(labels.fold(0, |all, label| all | LabelKinds::of_label(label).0))
    }

    /// The labels that remote references have named since the last call, which must exist.
    pub(super) fn take_named_labels(&mut self) -> Result<QualifiedLabels> {
        for (proctype, label) in &self.remote_labels {
            let Proctype { name, graph, .. } = &self.program.proctypes[*proctype];
            if !graph.labels.contains_key(&label.text) {
                let error = label.error(format!("`{name}` has no label {label}"));
                return Err(error.offering(&label.text, graph.labels.keys()));
            }
        }
        let proctypes = &self.program.proctypes;
        let named = self.remote_labels.drain(..);
        Ok(named.map(|(owner, label)| (proctypes[owner].name.clone(), label.text)).collect())
    }

    pub(super) fn jump_labels(&self) -> &QualifiedLabels {
        &self.program.jump_labels
    }

    pub(super) fn finish(mut self, probes: Vec<Expr>) -> Result<PromelaProgram> {
        self.take_named_labels()?;
        for (proctype, given, place) in self.runs {
            let Proctype { name, parameters, .. } = &self.program.proctypes[proctype];
            if given > parameters.len() {
                return Err(Error::at(place, wrong_count(name, parameters.len(), given)));
            }
        }
        let written: Vec<_> = self.program.actions().flat_map(|action| action.writes()).collect();
        written.into_iter().for_each(|variable| self.program.variables[variable].written = true);
        let has_rendezvous = self.program.queues().any(|queue| queue.capacity == 0);
        (self.program.probes, self.program.has_rendezvous) = (probes, has_rendezvous);
        let mut program = self.program;
        let is_accept = |at: &Location| at.label_kinds.has(LabelKinds::ACCEPT);
        let passes =
            program.graphs().any(|graph| graph.passed(LabelKinds::ACCEPT).next().is_some())
                || program.trace.iter().any(|trace| trace.graph.locations.iter().any(is_accept));
        program.records_accepts = passes
            && program.probes.contains(&Expr::Builtin(Builtin::AtLabelKind(LabelKinds::ACCEPT)));
        program.gather_referents();
        Ok(program)
    }

    /// Warns of each remote reference to a label that a process can pass without being seen there.
    fn warn_of_unseen_labels(&mut self) {
        let mut unseen = HashMap::default();
        for (owner, label) in &self.remote_labels {
            let graph = &self.program.proctypes[*owner].graph;
            let is_unseen =
                || graph.labels.contains_key(&label.text) && graph.may_pass_unseen(&label.text);
            if *unseen.entry((owner, &label.text)).or_insert_with(is_unseen) {
                let message = format!("a process can pass {label} without being seen there");
                let warning = Diagnostic::warning("unseen-label", message).at(label.place.clone());
                self.warnings.push(warning.note(
                    "the label opens an option or a block, or stands inside an `atomic` or `d_step`",
                ));
            }
        }
    }

    fn differs(&mut self, place: &Place, here: &str, in_spin: &str) {
        self.warnings.push(difference(place, here, in_spin));
    }

    /// Makes the name of a proctype known, so that it can be used before its body is read.
    fn declare_proctype(&mut self, name: &Name) -> Result<()> {
        let id = ProctypeId(self.program.proctypes.len());
        if self.proctypes.insert(name.text.clone(), id).is_some() {
            return Err(name.error(format!("{name} is declared twice")));
        }
        self.program.proctypes.push(Proctype {
            name: name.text.clone(),
            place: name.place.clone(),
            locals: Storage::default(),
            parameters: Vec::new(),
            priority: DEFAULT_PRIORITY,
            provided: None,
            deterministic: false,
            graph: ControlGraph::default(),
            dead_at_start: Vec::new(),
        });
        Ok(())
    }

    fn proctype(&mut self, written: &tree::ParsedProctype) -> Result<()> {
        let id = self.proctypes[&written.name.text];
        if let Some(count) = &written.active {
            let count = self.size_in(count, 0..=limits::PROCESSES, "the number of processes")?;
            self.program.active.extend(std::iter::repeat_n(id, count as usize));
            if self.program.active.len() > limits::PROCESSES as usize {
                let message =
                    format!("more than the limit of {} processes are active", limits::PROCESSES);
                return Err(written.name.error(message));
            }
        }
        if let Some(priority) = &written.priority {
            self.program.has_priorities = true;
            self.program.proctypes[id].priority =
                self.constant_in(priority, 1..=limits::PRIORITY, "a priority")?.cast_signed();
        }
        (self.owner, self.local_bytes) = (Some(id), 0);
        self.scopes.push(Scope::default());
        for declaration in &written.parameters {
            for declarator in &declaration.variables {
                if declarator.initial.is_some() {
                    return Err(declarator.name.error("a parameter takes no initial value"));
                }
                let (variable, _) =
                    self.declare(declaration, declarator, DeclarationRole::Parameter)?;
                let lvalues = self.lvalues_of(variable, &declarator.place)?;
                self.program.proctypes[id].parameters.extend(lvalues);
            }
        }
        let graph = self.body(&written.body)?;
        let provided =
            written.provided.as_ref().map(|provided| self.resolve(provided)).transpose()?;
        let proctype = &mut self.program.proctypes[id];
        (proctype.graph, proctype.provided) = (graph, provided);
        proctype.deterministic = written.deterministic;
        self.scopes.pop();
        self.owner = None;
        Ok(())
    }

    /// Every scalar of a variable, in order.
    fn lvalues_of(&mut self, variable: VariableId, place: &Place) -> Result<Vec<Lvalue>> {
        let mut lvalues = Vec::new();
        self.program.variables[variable].kind.leaves("", &Initial::Zero, &mut |leaf| {
            lvalues.push(Lvalue {
                variable,
                offset: leaf.offset,
                indices: Vec::new(),
                scalar: leaf.scalar,
            });
        });
        self.charge(lvalues.len(), place)?;
        Ok(lvalues)
    }

    /// The storage that new variables go to.
    fn storage(&mut self) -> &mut Storage {
        match self.owner {
            Some(owner) => &mut self.program.proctypes[owner].locals,
            None => &mut self.program.globals,
        }
    }

    /// Adds to the size of the program, and fails past the limit.
    fn charge(&mut self, size: usize, place: &Place) -> Result<()> {
        self.size = self.size.saturating_add(size);
        if self.size <= limits::PROGRAM_SIZE {
            return Ok(());
        }
        let limit = limits::PROGRAM_SIZE;
        Err(Error::at(
            place.clone(),
            format!("the model grows past the limit of {limit} statements and values here"),
        ))
    }
}
