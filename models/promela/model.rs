//! A Promela model that has been read, and the binding of probes to it.

use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::build::{Builder, PREDEFINED};
use super::program::{Builtin, Expr, LabelKinds, PromelaProgram, QualifiedLabels, Type};
use super::run::{BoundPromela, ProbeInfo};
use super::syntax::tree::{self, ParsedExpr, Unit};
use super::syntax::{Mentions, Syntax};
use super::{Jit, Options, differences};
use crate::base::{Diagnostic, Error, Excerpt, Result, Source, gathered};
use crate::product::model::{
    BoundModel, Claim, ModelSource, Namespace, OwnChecks, Probe, Reduction,
};

/// A model that has been parsed and found free of errors.
pub(crate) struct Promela {
    syntax: Syntax,
    /// The global variables, mtype names and proctypes.
    names: HashSet<Arc<str>>,
    /// The mtype names.
    constants: HashSet<Arc<str>>,
    /// The type of each global variable.
    types: HashMap<Arc<str>, Type>,
    claims: Vec<Claim>,
    label_kinds: LabelKinds,
    /// What the processes mention, and so what every check must allow for.
    mentions: Mentions,
    /// The labels on jumps that no process names. Such a jump is a step only in a check that names
    /// its label.
    optional_steps: QualifiedLabels,
    /// For each claim, the labels that it names.
    claim_labels: Vec<QualifiedLabels>,
    warnings: Vec<Diagnostic>,
    /// The warnings that apply only to the `accept` check.
    accept_warnings: Vec<Diagnostic>,
    pub(super) jit: Jit,
}

impl Promela {
    pub(crate) fn load(source: Arc<Source>, options: &Options) -> Result<Self> {
        let syntax = Syntax::read(&source, options)?;
        let mut builder = Builder::new(&syntax.units, &syntax.mentions)?;
        let names = builder.global_names().cloned().collect();
        let constants = builder.constant_names().cloned().collect();
        let (label_kinds, mut warnings) = (builder.label_kinds(), take(&mut builder.warnings));
        let mut mentions = Mentions { labels: builder.take_named_labels()?, ..syntax.mentions };
        let (claims, claim_labels) = claims(&syntax)
            .map(|claim| Ok((builder.claim(claim)?.automaton, builder.take_named_labels()?)))
            .collect::<Result<_>>()?;
        let mut optional_steps = builder.jump_labels() - &mentions.labels;
        // A loop of jumps such as `done: goto done` is valid only while a property names its label
        // and so makes it a step. If the model needs such steps, every check keeps them.
        if !optional_steps.is_disjoint(&syntax.mentions.labels)
            && Builder::new(&syntax.units, &mentions).is_err()
        {
            mentions = syntax.mentions.clone();
            optional_steps.retain(|label| !mentions.labels.contains(label));
        }
        let program = builder.finish(Vec::new())?;
        if program.active.is_empty() {
            let error = Error::new(format!("{} starts no process", source.name()));
            return Err(error.note("a model needs `init` or an `active proctype`"));
        }
        warnings.extend(differences::of_program(&program));
        warnings
            .extend(differences::of_jumps(&program, &(&optional_steps & &syntax.mentions.labels)));
        warnings.extend(syntax.formulas.iter().filter_map(|pair| differences::of_formula(&pair.1)));
        let globals = program.variables.iter().filter(|it| it.owner.is_none());
        Ok(Self {
            types: globals.map(|it| (it.name.clone(), it.kind.clone())).collect(),
            syntax,
            names,
            constants,
            claims,
            label_kinds,
            mentions,
            optional_steps,
            claim_labels,
            warnings: Diagnostic::distinct(warnings),
            accept_warnings: differences::of_accept_labels(&program),
            jit: options.jit,
        })
    }

    pub(super) fn units(&self) -> &[Unit] {
        &self.syntax.units
    }

    /// `units` are its own, or a mutant's.
    pub(super) fn bound(
        &self,
        units: &[Unit],
        probes: &[Probe],
        reduction: Reduction,
    ) -> Result<BoundPromela> {
        let (program, probe_info) = self.program(units, probes)?;
        BoundPromela::new(program, probe_info, reduction, self.jit)
    }

    pub(super) fn program(
        &self,
        units: &[Unit],
        probes: &[Probe],
    ) -> Result<(PromelaProgram, Vec<ProbeInfo>)> {
        let (atoms, mentions) = self.read_probes(probes);
        let mut builder = Builder::new(units, &mentions)?;
        let warnings_under_claims = take(&mut builder.warnings_under_claims);
        builder.warnings.clear();
        let claims: Vec<_> = claims(&self.syntax)
            .map(|claim| Ok((builder.claim(claim)?, take(&mut builder.warnings))))
            .collect::<Result<_>>()?;
        let mut atoms = atoms.into_iter();
        let bound = probes.iter().enumerate().map(|(at, probe)| {
            let (value, place, mut warnings) = match probe {
                Probe::Atom { place, .. } => {
                    let value = builder.atom(&atoms.next().expect("each atom has been read")?)?;
                    (value, Some(place.clone()), take(&mut builder.warnings))
                }
                Probe::Accept => {
                    let value = Expr::Builtin(Builtin::AtLabelKind(LabelKinds::ACCEPT));
                    (value, None, self.accept_warnings.clone())
                }
                Probe::Progress => {
                    (Expr::Builtin(Builtin::AtLabelKind(LabelKinds::PROGRESS)), None, Vec::new())
                }
                Probe::Variable(_) => (Expr::Constant(0), None, Vec::new()),
                Probe::Fair(name) => {
                    builder.fair(at, name)?;
                    (Expr::Constant(0), None, Vec::new())
                }
                &Probe::ClaimGuard { claim, guard } => {
                    let (built, warnings) = &claims[claim];
                    let place = built.automaton.place.clone();
                    (built.guards[guard].clone(), Some(place), warnings.clone())
                }
            };
            // Spin runs the `accept` check without a claim, so there these differences do not
            // arise.
            if !matches!(probe, Probe::Accept | Probe::Fair(_) | Probe::Variable(_)) {
                warnings.extend(warnings_under_claims.first().cloned());
            }
            Ok((value, ProbeInfo { place, warnings }))
        });
        let (values, probe_info) = gathered(bound)?.into_iter().unzip();
        Ok((builder.finish(values)?, probe_info))
    }

    /// The atoms `P@label` among `named` that turn a jump into a step.
    fn atoms_on_jumps(&self, named: &Mentions) -> Vec<String> {
        let steps = named.labels.intersection(&self.optional_steps);
        let mut atoms: Vec<_> = steps.map(|(owner, label)| format!("{owner}@{label}")).collect();
        atoms.sort();
        atoms
    }

    /// Parses the probes that are atoms. Also returns all that the processes and the probes
    /// mention.
    fn read_probes(&self, probes: &[Probe]) -> (Vec<Result<ParsedExpr>>, Mentions) {
        let (mut atoms, mut mentions) = (Vec::new(), self.mentions.clone());
        for probe in probes {
            match probe {
                Probe::Atom { atom, place } if atom.expression().lookback() > 0 => {
                    atoms.push(Err(crate::models::predicate::needs_rows(place)));
                }
                // It would wrap to a negative number, as in Spin, and turn the comparison round.
                Probe::Atom { atom, place }
                    if let Some(bound) = atom.bound_above(i32::MAX.into()) =>
                {
                    let message = format!("{bound} is larger than any value in Promela");
                    atoms.push(Err(Error::at(place.clone(), message).note(format!(
                        "its numbers have 32 bits with a sign, and end at {}",
                        i32::MAX
                    ))));
                }
                Probe::Atom { atom, place } => {
                    let declared = |name: &str| self.names.contains(name);
                    let text = atom.in_promela(&declared);
                    atoms.push(self.syntax.atom(&text, place, declared, &mut mentions));
                }
                Probe::ClaimGuard { claim, .. } => {
                    mentions.labels.extend(self.claim_labels[*claim].iter().cloned());
                }
                Probe::Accept | Probe::Progress | Probe::Fair(_) | Probe::Variable(_) => {}
            }
        }
        (atoms, mentions)
    }
}

fn claims(syntax: &Syntax) -> impl Iterator<Item = &tree::NeverClaim> {
    syntax
        .units
        .iter()
        .filter_map(|unit| if let Unit::Claim(claim) = unit { Some(claim) } else { None })
}

impl Namespace for Promela {
    fn declares(&self, name: &str) -> bool {
        let is_known =
            self.names.contains(name) || PREDEFINED.contains(&name) || self.syntax.defines(name);
        is_known && !matches!(name, "true" | "false")
    }

    fn is_constant(&self, name: &str) -> bool {
        self.constants.contains(name)
    }

    fn is_number(&self, name: &str) -> bool {
        let path: Vec<_> = name.split('.').filter_map(|part| part.split('[').next()).collect();
        let scalar = self.types.get(path[0]).and_then(|kind| kind.scalar_at(&path[1..]));
        self.is_constant(name) || scalar.is_some_and(|it| it.bits > 1)
    }

    fn macro_value(&self, name: &str) -> Option<String> {
        self.syntax.macro_value(name)
    }

    fn expand(&self, formula: Excerpt) -> Result<Excerpt> {
        self.syntax.expand(formula)
    }
}

impl ModelSource for Promela {
    fn own_checks(&self) -> OwnChecks {
        OwnChecks {
            safety: true,
            deadlock: true,
            formulas: self.syntax.formulas.clone(),
            claims: self.claims.clone(),
            accept_labels: self.label_kinds.has(LabelKinds::ACCEPT),
            progress_labels: self.label_kinds.has(LabelKinds::PROGRESS),
            intrusive_atoms: self.atoms_on_jumps(&self.syntax.mentions),
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        self.syntax.files.clone()
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        [&self.syntax.warnings[..], &self.warnings].concat()
    }

    fn strongest_reduction(&self) -> Reduction {
        Reduction::Steps
    }

    fn intrusive_atoms(&self, probes: &[Probe]) -> Vec<String> {
        if self.optional_steps.is_empty() {
            return Vec::new();
        }
        self.atoms_on_jumps(&self.read_probes(probes).1)
    }

    fn bind<'a>(
        &'a self,
        probes: &[Probe],
        reduction: Reduction,
    ) -> Result<Box<dyn BoundModel + 'a>> {
        Ok(Box::new(self.bound(self.units(), probes, reduction)?))
    }
}
