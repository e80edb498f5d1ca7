//! The exact test of stutter invariance, after Michaud and Duret-Lutz.
//!
//! The closure of an automaton also accepts its words with repeated letters left out. A language
//! is stutter-invariant exactly if its closure shares no word with its complement's.

use super::graph::{Graph, Transition, unite};
use super::guard::{Guard, Guards};
use super::product::Product;
use super::work::Budget;

pub(super) fn is_invariant(
    graph: Graph,
    negation: Graph,
    guards: &mut Guards,
    budget: Budget,
) -> Option<bool> {
    let (graph, negation) = (closure(graph, guards, budget)?, closure(negation, guards, budget)?);
    Some(Product::of(&graph, &negation, guards, budget)?.is_empty())
}

/// Adds a shortcut for every path whose transitions all read one letter.
fn closure(mut graph: Graph, guards: &mut Guards, budget: Budget) -> Option<Graph> {
    for state in graph.components().bottom_up() {
        loop {
            let mut row = graph.rows[state].clone();
            for first in &graph.rows[state] {
                for second in &graph.rows[first.target] {
                    if guards.intersects(first.guard, second.guard) {
                        let marks =
                            first.marks.iter().zip(&second.marks).map(|(a, b)| guards.or(*a, *b));
                        let mut shortcut = Transition {
                            target: second.target,
                            guard: Guard::TRUE,
                            marks: marks.collect(),
                        };
                        shortcut.restrict(guards.and(first.guard, second.guard), guards);
                        row.push(shortcut);
                    }
                }
                guards.work.spend(8 * graph.rows[first.target].len());
                guards.work.within(budget)?;
            }
            unite(&mut row, guards);
            if row == graph.rows[state] {
                break;
            }
            graph.rows[state] = row;
        }
    }
    Some(graph)
}
