//! Each pass alone, on the plain tableau, against the direct evaluator.

use super::*;
use crate::automata::work::Budget;
use crate::automata::{Automaton, Translator};
use crate::ltl::arbitrary::for_all;
use crate::ltl::{Formula, Trace};

type Case = (Formula, Vec<Trace>, Option<u16>);

/// Runs `pass` on both kinds of acceptance. Some cases give it too few steps to finish.
fn keeps_the_language(
    (formula, traces, steps): Case,
    pass: fn(&mut Graph, &Graph, &mut Guards, Budget),
) -> bool {
    let plain = Translator::new().effort(Effort::None);
    let (mut terms, lowered) = plain.lower(&formula);
    let [graph, negation] = [lowered.clone(), lowered.negated()]
        .map(|formula| plain.tableau(&mut terms, &formula, Budget::UNLIMITED).unwrap());
    let guards = &mut terms.guards;
    let buchi =
        degeneralise::degeneralise(&graph, guards, plain.bounds(Budget::UNLIMITED)).unwrap();
    [graph, buchi].into_iter().all(|mut graph| {
        let budget = guards.work.allow(steps.map_or(1 << 20, |steps| usize::from(steps % 2000)));
        trim(&mut graph);
        pass(&mut graph, &negation, guards, budget);
        graph.retain(|_| true);
        let automaton = Automaton::new(&graph, guards, lowered.atoms.clone()).unwrap();
        traces.iter().all(|trace| automaton.accepts(trace) == trace.satisfies(&formula))
    })
}

#[test]
fn simplifying_marks() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, _, guards, _| prune::simplify_marks(graph, guards))
    });
}

#[test]
fn bisimulation() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, _, guards, budget| {
            bisimulation::reduce(graph, guards, budget)
        })
    });
}

#[test]
fn direct_simulation() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, _, guards, budget| {
            simulation::reduce(graph, guards, budget);
        })
    });
}

#[test]
fn reverse_simulation() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, _, guards, budget| {
            simulation::backward(graph, guards, budget);
        })
    });
}

#[test]
fn merging_on_trial() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, negation, guards, budget| {
            merge::reduce(graph, negation, guards, budget);
        })
    });
}

#[test]
fn the_weak_automaton_that_the_negation_confirms() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, negation, guards, budget| {
            if let Some(weak) = powerset::weak(graph, 100, guards, budget)
                && are_disjoint(&weak, negation, guards, budget) == Some(true)
            {
                *graph = weak;
            }
        })
    });
}
