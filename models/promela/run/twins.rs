//! A model beside a mutant of it, with the way from the states of the second to those of the first.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::{BoundPromela, ProbeInfo};
use crate::base::Result;
use crate::models::promela::Jit;
use crate::models::promela::layout::{Placement, words_for};
use crate::models::promela::program::{
    Action, ControlGraph, LocationId, PromelaProgram, VariableId,
};
use crate::models::promela::reduce::reset_dead;
use crate::product::model::{BoundModel, Reduction};

pub(crate) struct Twins {
    model: BoundPromela,
    mutant: BoundPromela,
    /// For each location of each of the mutant's proctypes, the model's.
    locations: Vec<Vec<Option<LocationId>>>,
}

/// Each location as where its statement starts, and how many before it start there too.
fn keys(graph: &ControlGraph) -> impl Iterator<Item = (&str, usize, usize)> {
    let mut counts = HashMap::default();
    graph.locations.iter().map(move |location| {
        let (file, start) = (location.place.source().name(), location.place.quoted().span().start);
        (file, start, *counts.entry((file, start)).and_modify(|count| *count += 1).or_insert(0))
    })
}

impl Twins {
    /// `None` if they store different variables. Both reset the locals that are dead in both, since a
    /// difference in those is none in what they do.
    pub(in crate::models::promela) fn new(
        [(mut model, model_probes), (mut mutant, mutant_probes)]: [(PromelaProgram, Vec<ProbeInfo>);
            2],
        jit: Jit,
    ) -> Result<Option<Self>> {
        if model.variables.len() != mutant.variables.len() {
            return Ok(None);
        }
        let all = FixedBitSet::from_iter(0..model.variables.len());
        let livenesses =
            reset_dead(&mut model, &all, &[]).into_iter().zip(reset_dead(&mut mutant, &all, &[]));
        // To a search, printing is no use of a value.
        let mut printed = FixedBitSet::with_capacity(all.len());
        let prints = model.actions().filter(|it| matches!(it, Action::Print(..)));
        prints.flat_map(Action::exprs).for_each(|it| it.reads(&mut |read| printed.insert(read.0)));
        let mut locations = Vec::new();
        for ((original, changed), liveness) in
            model.proctypes.iter_mut().zip(&mut mutant.proctypes).zip(livenesses)
        {
            let known: HashMap<_, _> = keys(&original.graph).zip((0..).map(LocationId)).collect();
            let own = locations
                .push_mut(Vec::from_iter(keys(&changed.graph).map(|key| known.get(&key).copied())));
            let mut dead =
                [&*original, &*changed].map(|it| vec![Vec::new(); it.graph.locations.len()]);
            for (at, counterpart) in
                own.iter().enumerate().filter_map(|(at, it)| Some((LocationId(at), (*it)?)))
            {
                let is_dead = |it: &VariableId| {
                    !printed[it.0]
                        && liveness.0.is_dead(counterpart, *it)
                        && liveness.1.is_dead(at, *it)
                };
                dead[1][at.0] = original.locals.variables.iter().copied().filter(is_dead).collect();
                dead[0][counterpart.0] = dead[1][at.0].clone();
            }
            for (proctype, dead) in [original, changed].into_iter().zip(dead) {
                proctype
                    .graph
                    .transitions
                    .iter_mut()
                    .for_each(|it| it.dead = dead[it.target.0].clone());
                proctype.dead_at_start = dead[0].clone();
            }
        }
        let model = BoundPromela::new(model, model_probes, Reduction::None, jit)?;
        let mutant = BoundPromela::new(mutant, mutant_probes, Reduction::None, jit)?;
        let stored = |it: &BoundPromela| {
            let placements =
                it.layout.placements.iter().map(|it| matches!(it, Placement::Stored(_)));
            let frames = it.layout.frames.iter().map(|frame| frame.size - it.layout.pc.size());
            (Vec::from_iter(placements), it.layout.globals.size, Vec::from_iter(frames))
        };
        Ok((stored(&model) == stored(&mutant)).then_some(Self { model, mutant, locations }))
    }

    pub(crate) fn model(&self) -> &dyn BoundModel {
        &self.model
    }

    pub(crate) fn mutant(&self) -> &dyn BoundModel {
        &self.mutant
    }

    /// The state of the model that a state of the mutant stands for, if it has such locations.
    pub(crate) fn counterpart(&self, state: &[u64]) -> Option<Vec<u64>> {
        let (from, to, bytes): (_, _, &[u8]) =
            (&self.mutant.layout, &self.model.layout, bytemuck::cast_slice(state));
        let mut copy = bytes[..from.globals.size as usize].to_vec();
        for process in self.mutant.processes(state) {
            let pc = to.pc_of(process.id, self.locations[process.id.0][process.at.0]?);
            copy.extend_from_slice(&pc.to_le_bytes()[..to.pc.size() as usize]);
            copy.extend_from_slice(
                &bytes[process.frame..]
                    [from.pc.size() as usize..from.frames[process.id.0].size as usize],
            );
        }
        let mut words = vec![0; words_for(copy.len() as u32) as usize];
        bytemuck::cast_slice_mut(&mut words)[..copy.len()].copy_from_slice(&copy);
        Some(words)
    }
}
