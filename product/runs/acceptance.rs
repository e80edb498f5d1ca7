//! Testing whether one run of a model answers a query.

use hashbrown::HashMap;

use super::walk::Walker;
use crate::automata::emptiness;
use crate::base::Result;
use crate::product::model::path::{End, Path};
use crate::product::model::successors::{Participant, Participants};
use crate::product::model::{BoundModel, DeadEnd, Truth};
use crate::product::query::Query;
use crate::product::query::marks::Marks;
use crate::product::query::moves::MoveCache;
use crate::product::query::scheduling::Scheduling;
use crate::product::space::lists::ListSet;

/// What a query reads of one state of a run.
#[derive(Default)]
struct Position {
    valuation: u32,
    /// Under fairness: the participants of each of its steps, and which of those the run takes.
    steps: Vec<Vec<Participant>>,
    taken: usize,
}

/// Whether `path`, which must be a run of `model`, answers `query`. The model must merge no steps.
pub(in crate::product) fn answers(
    model: &dyn BoundModel,
    probes: usize,
    query: &Query,
    path: &Path,
) -> Result<bool> {
    let (mut walker, mut truths) = (Walker::new(model)?, vec![Truth::False; probes]);
    let (mut positions, mut valuations) = (Vec::new(), ListSet::default());
    for (at, &choice) in path.choices.iter().enumerate() {
        walker.advance(choice)?;
        walker.probe(&mut truths)?;
        let mut position =
            Position { valuation: valuations.intern(&truths), ..Position::default() };
        if let Some(&next) = path.choices.get(at + 1).filter(|_| query.is_fair()) {
            (position.steps, position.taken) = (walker.participants(), next.0 as usize);
        }
        positions.push(position);
    }
    let after_the_last = match path.end {
        End::Loops { from } => positions.pop().map(|_| from),
        End::Stops if query.dead_end == DeadEnd::Stutters => Some(positions.len() - 1),
        End::Stops | End::Open => None,
    };
    let mut met = Participants::default();
    positions.iter().flat_map(|it| &it.steps).for_each(|step| met.add(step));
    let scheduling = Scheduling::new(query, &met);
    let (acceptance, mut cache) =
        (scheduling.acceptance, MoveCache::new(query, scheduling.acceptance));

    // The product of the run with the observer. A node is a position and a phase.
    let (mut nodes, mut numbers) = (vec![(0, 0)], HashMap::<_, _>::from([((0, 0), 0)]));
    let mut rows = Vec::<Vec<(usize, Marks)>>::new();
    while let Some(&(at, phase)) = nodes.get(rows.len()) {
        let Position { valuation, steps, taken } = &positions[at];
        let moves = cache.moves(phase, *valuation, &valuations);
        if moves.iter().any(|next| next.is_final) {
            return Ok(true);
        }
        let mut fair = Marks::default();
        if scheduling.is_fair {
            fair = scheduling.of_state(steps.iter().map(Vec::as_slice), &[]);
            steps.get(*taken).iter().for_each(|step| scheduling.add_step(step, &[], &mut fair));
        }
        let following = if at + 1 < positions.len() { Some(at + 1) } else { after_the_last };
        let edges = moves.iter().filter_map(|next| {
            let target = *numbers.entry((following?, next.target)).or_insert_with_key(|&node| {
                nodes.push(node);
                nodes.len() - 1
            });
            let mut marks = next.marks.clone();
            marks.unite(&fair);
            Some((target, marks))
        });
        rows.push(edges.collect());
    }
    Ok(emptiness::Lassos::new(&rows, acceptance.goals, &acceptance.streett_pairs()).exist())
}
