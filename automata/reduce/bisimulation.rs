//! Merging states that have the same transitions. It is cheap, and all that a deterministic
//! automaton needs.

use crate::automata::graph::{Graph, Numbering, unite};
use crate::automata::guard::Guards;
use crate::automata::work::{Quota, cost};

/// For each state, the lowest of its class in the coarsest bisimulation that refines `class`.
pub(super) fn classes(
    graph: &Graph,
    mut class: Vec<usize>,
    guards: &mut Guards,
    quota: Quota,
) -> Option<Vec<usize>> {
    let mut count = 0;
    loop {
        let mut signatures = Numbering::new();
        let mut first = vec![];
        let mut sizes = vec![0; graph.len().max(class.iter().max().map_or(0, |most| most + 1))];
        class.iter().for_each(|class| sizes[*class] += 1);
        let mut refine = |state: usize| {
            let mut row = if sizes[class[state]] > 1 { graph.rows[state].clone() } else { vec![] };
            guards.work.spend(cost::STATE + cost::TRANSITION * row.len());
            row.iter_mut().for_each(|to| to.target = class[to.target]);
            unite(&mut row, guards);
            let number = signatures.number((class[state], row));
            if number == first.len() {
                first.push(state);
            }
            first[number]
        };
        class = (0..graph.len()).map(&mut refine).collect();
        guards.work.within(quota)?;
        if first.len() == count || first.len() == graph.len() {
            return Some(class);
        }
        count = first.len();
    }
}

pub(super) fn reduce(graph: &mut Graph, guards: &mut Guards, quota: Quota) {
    if let Some(representative) = classes(graph, vec![0; graph.len()], guards, quota)
        && !representative.iter().copied().eq(0..graph.len())
    {
        graph.redirect(&representative, guards);
        graph.retain(|_| true);
    }
}
