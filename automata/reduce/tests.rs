//! Each pass alone, on the plain tableau, against the direct evaluator.

use super::*;
use crate::automata::work::Quota;
use crate::automata::{Automaton, Translator};
use crate::ltl::arbitrary::for_all;
use crate::ltl::{Formula, Trace};

type Case = (Formula, Vec<Trace>, Option<u16>);

/// Runs `pass` on both kinds of acceptance. Some cases give it too few steps to finish.
fn keeps_the_language(
    (formula, traces, steps): Case,
    pass: fn(&mut Graph, &Graph, &mut Guards, Quota),
) -> bool {
    let plain = Translator::new().effort(Effort::None);
    let (mut terms, lowered) = plain.lower(&formula);
    let [graph, negation] = [lowered.clone(), lowered.negated()]
        .map(|formula| plain.tableau(&mut terms, &formula, Quota::UNLIMITED).unwrap());
    let guards = &mut terms.guards;
    let buchi = degeneralise::degeneralise(&graph, guards, plain.bounds(Quota::UNLIMITED)).unwrap();
    [graph, buchi].into_iter().all(|mut graph| {
        let quota = guards.work.allow(steps.map_or(1 << 20, |steps| usize::from(steps % 2000)));
        trim(&mut graph);
        pass(&mut graph, &negation, guards, quota);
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
        keeps_the_language(case, |graph, _, guards, quota| {
            bisimulation::reduce(graph, guards, quota)
        })
    });
}

#[test]
fn direct_simulation() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, _, guards, quota| {
            simulation::reduce(graph, guards, quota);
        })
    });
}

#[test]
fn reverse_simulation() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, _, guards, quota| {
            simulation::backward(graph, guards, quota);
        })
    });
}

#[test]
fn merging_on_trial() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, negation, guards, quota| {
            let mut merged = Cow::Borrowed(&*graph);
            merge::reduce(&mut merged, negation, guards, quota);
            *graph = merged.into_owned();
        })
    });
}

#[test]
fn the_weak_automaton_that_the_negation_confirms() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, negation, guards, quota| {
            if let Some(weak) = powerset::weak(graph, 100, guards, quota)
                && are_disjoint(&weak, negation, guards, quota) == Some(true)
            {
                *graph = weak;
            }
        })
    });
}

#[test]
fn the_breakpoint_automaton_that_has_every_word_and_its_merging() {
    for_all(500, 7, |case| {
        keeps_the_language(case, |graph, negation, guards, quota| {
            let bounds = Bounds { states: 100, quota };
            if let Some(found) = determinise::breakpoints(negation, guards, bounds)
                && determinise::includes(&found, graph, guards, quota) == Some(true)
            {
                *graph = found;
                determinise::merge(graph, guards, quota);
                assert!(graph.is_deterministic(guards));
            }
        })
    });
}
