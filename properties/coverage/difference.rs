//! The shortest run that only a mutant has, or only its model.

use serde_json::Value;

use crate::base::{Limit, Result};
use crate::models::promela::{MutatedPromela, Twins};
use crate::product::Run;
use crate::product::budget::{Budget, Stop};
use crate::product::model::path::{End, Path, trimmed, unrepeatable};
use crate::product::model::successors::{Outcome, ProcessId, StepEntry, Successors};
use crate::product::model::{BoundModel, Choice, JsonValue, ModelSource, Probe, Reduction};
use crate::product::runs::replay::replay;
use crate::product::runs::walk::Walker;
use crate::product::space::traversal::{Traversal, Visit};

/// How many differing variables a summary names.
const MOST_NAMED: usize = 3;

pub(super) enum Difference {
    /// They have the same steps in every reachable state.
    None,
    Run(Run),
    Unknown(Limit),
    /// Their states cannot be compared.
    Incomparable,
}

/// What tells the steps from one state apart. The target is a state of the model, if it has such.
type Effect = (ProcessId, Outcome, Option<Vec<u64>>);

fn effects(steps: &Successors, in_model: impl Fn(&[u64]) -> Option<Vec<u64>>) -> Vec<Effect> {
    let effect = |step: &_| {
        let &StepEntry { mover, outcome, .. } = step;
        let target =
            if outcome == Outcome::Fault { Some(Vec::new()) } else { in_model(steps.target(step)) };
        (mover, outcome, target.map(|it| trimmed(&it).to_vec()))
    };
    steps.steps.iter().map(effect).collect()
}

/// The positions of the steps that `others` lack.
fn lacking<'a>(own: &'a [Effect], others: &'a [Effect]) -> impl Iterator<Item = usize> {
    (0..own.len()).filter(|&at| others.get(at) != Some(&own[at]) && !others.contains(&own[at]))
}

pub(super) fn difference(
    mutant: &MutatedPromela,
    probes: &[Probe],
    budget: &Budget,
) -> Result<Difference> {
    let Some(twins) = mutant.twins(probes)? else { return Ok(Difference::Incomparable) };
    match search(mutant, &twins, probes, budget) {
        Ok(run) => Ok(run.map_or(Difference::None, Difference::Run)),
        Err(Stop::Limit(limit)) => Ok(Difference::Unknown(limit)),
        Err(Stop::Error(error)) => Err(error),
    }
}

fn search(
    mutant: &MutatedPromela,
    twins: &Twins,
    probes: &[Probe],
    budget: &Budget,
) -> Result<Option<Run>, Stop> {
    let (mut traversal, mut model) =
        (Traversal::new(twins.mutant(), probes.len(), budget)?, twins.model().stepper());
    while let Some(Visit { id, state, steps, .. }) = traversal.next()? {
        let counterpart =
            state.map(|it| twins.counterpart(&it).ok_or_else(unrepeatable)).transpose()?;
        let mut original = Successors::default();
        model.steps_from(counterpart.as_deref(), &mut original)?;
        let (own, theirs) = (
            effects(&steps, |it| twins.counterpart(it)),
            effects(&original, |it| Some(it.to_vec())),
        );
        let (extra, mut missing) = (lacking(&own, &theirs).next(), lacking(&theirs, &own));
        let (owner, path, rival): (&dyn ModelSource, _, _) = if let Some(at) = extra {
            let path = traversal.graph.path(id, Some(Choice(at as u32)))?;
            (mutant, path, missing.find(|&it| theirs[it].0 == own[at].0).map(|it| (at, it)))
        } else if let Some(at) = missing.next() {
            let mut path = in_model(twins, &traversal.graph.path(id, None)?)?;
            path.choices.push(Choice(at as u32));
            (mutant.original(), path, None)
        } else {
            continue;
        };
        let mut run =
            replay(&*owner.bind(probes, Reduction::None)?, probes.len(), &path, budget)?.run;
        let (last, [has, lacks]) = (
            run.prefix_end(),
            if extra.is_some() { ["mutant", "model"] } else { ["model", "mutant"] },
        );
        run.summary = format!("only the {has} has this run: the {lacks} lacks step {last}");
        if let Some((at, rival)) =
            rival.filter(|&(at, it)| own[at].1 != Outcome::Fault && theirs[it].1 != Outcome::Fault)
        {
            let after = |model: &dyn BoundModel, steps: &Successors, at: usize| {
                model.stepper().variables(steps.target(&steps.steps[at]))
            };
            let values = contrast(
                after(twins.mutant(), &steps, at)?,
                &after(twins.model(), &original, rival)?,
            );
            if let Some([own, theirs]) = values {
                run.summary = format!(
                    "only the mutant has this run: after step {last} it has {own}, and the model {theirs}"
                );
            }
        }
        return Ok(Some(run));
    }
    Ok(None)
}

/// The variables in which two states differ, with their values in each.
fn contrast(own: Vec<(String, JsonValue)>, theirs: &[(String, JsonValue)]) -> Option<[String; 2]> {
    let differing =
        own.iter().zip(theirs).filter(|(a, b)| a.0 == b.0 && a.1 != b.1).take(MOST_NAMED);
    let text = |(name, value): &(String, Value)| {
        format!("`{name} = {}`", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    let (own, theirs): (Vec<_>, Vec<_>) = differing.map(|(a, b)| (text(a), text(b))).unzip();
    (!own.is_empty()).then(|| [own.join(", "), theirs.join(", ")])
}

/// The path of the model through the counterparts of the states on a path of the mutant.
fn in_model(twins: &Twins, path: &Path) -> Result<Path> {
    let (mut mutant, mut stepper) = (Walker::new(twins.mutant())?, twins.model().stepper());
    let (mut choices, mut state) = (Vec::new(), None::<Vec<u64>>);
    for &choice in &path.choices {
        let mut steps = Successors::default();
        stepper.steps_from(state.as_deref(), &mut steps)?;
        mutant.advance(choice)?;
        let next = state.insert(twins.counterpart(mutant.state()).ok_or_else(unrepeatable)?);
        let leads_there = |it: &StepEntry| {
            it.outcome != Outcome::Fault && trimmed(steps.target(it)) == trimmed(next)
        };
        choices.push(Choice(
            steps.steps.iter().position(leads_there).ok_or_else(unrepeatable)? as u32
        ));
    }
    Ok(Path { choices, end: End::Open })
}
