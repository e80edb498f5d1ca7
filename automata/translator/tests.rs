use super::*;
use crate::automata::translate::gpvw;
use crate::base::Source;
use crate::ltl::arbitrary::{ATOMS, Future, for_all};
use crate::ltl::{Trace, TraceStep, Unary};

fn agrees(automaton: &Automaton, formula: &Formula, traces: &[Trace]) -> bool {
    traces.iter().all(|trace| automaton.accepts(trace) == trace.satisfies(formula))
}

#[test]
fn every_setting_agrees_with_the_direct_evaluator() {
    for_all(1000, 6, |(formula, traces): (Formula, Vec<Trace>)| {
        // The textbook tableau doubles with each step that is remembered.
        let past = formula.occurrences().filter(|it| it.node().is_past());
        let is_large = past.map(|it| it.node().window().map_or(1, |it| it.1 + 1)).sum::<u32>() > 3;
        let algorithms = [Algorithm::Tuned, Algorithm::Gpvw];
        algorithms[..if is_large { 1 } else { 2 }].iter().all(|&algorithm| {
            [Effort::None, Effort::Low, Effort::High].into_iter().all(|effort| {
                let translator = Translator::new().algorithm(algorithm).effort(effort);
                agrees(&translator.generalised(&formula).unwrap(), &formula, &traces)
                    && agrees(&translator.buchi(&formula).unwrap(), &formula, &traces)
            })
        })
    });
}

#[test]
fn larger_formulas_agree_with_the_direct_evaluator() {
    for_all(2000, 11, |(formula, Future(future), traces): (Formula, Future, Vec<Trace>)| {
        [formula, future]
            .iter()
            .all(|formula| agrees(&Translator::new().buchi(formula).unwrap(), formula, &traces))
    });
}

#[test]
fn guards_are_right_beyond_the_atoms_that_have_truth_tables() {
    for_all(1000, 9, |(formula, traces, unused): (Formula, Vec<Trace>, u8)| {
        let valid = |at| Formula::any([Formula::atom(&format!("p{at}")), Formula::constant(true)]);
        let wide = Formula::all((0..4 + unused % 14).map(valid).chain([formula.clone()]));
        agrees(&Translator::new().buchi(&wide).unwrap(), &formula, &traces)
    });
}

#[test]
fn an_automaton_has_a_lasso_that_satisfies_its_formula_or_the_negation_is_valid() {
    for_all(2000, 8, |(formula, trace): (Formula, Trace)| {
        let automaton = Translator::new().effort(Effort::Low).generalised(&formula).unwrap();
        match automaton.accepted_trace() {
            Some(accepted) => accepted.satisfies(&formula),
            None => automaton.is_empty() && !trace.satisfies(&formula),
        }
    });
}

#[test]
fn a_monitor_is_deterministic_and_lets_every_satisfying_run_pass() {
    for_all(1000, 6, |(formula, traces): (Formula, Vec<Trace>)| {
        let monitor = Translator::new().monitor(&formula).unwrap();
        monitor.is_deterministic()
            && traces.iter().all(|trace| monitor.accepts(trace) || !trace.satisfies(&formula))
    });
    let monitor = Translator::new().monitor(&"a U b".parse().unwrap()).unwrap();
    assert!(monitor.accepts(&"cycle{a}".parse().unwrap()));
    assert!(!monitor.accepts(&"a; -; cycle{b}".parse().unwrap()));
}

#[test]
fn a_monitor_rejects_a_run_whose_first_steps_no_satisfying_run_has() {
    const STEPS: usize = 5;
    for_all(400, 6, |(formula, trace): (Formula, Trace)| {
        let next = |formula| Formula::unary(Unary::Next, formula);
        let start = (0..STEPS).rfold(Formula::constant(true), |later, step| {
            let literals = ATOMS.map(Formula::atom).map(|atom| {
                let then = (0..step).fold(atom.clone(), |formula, _| next(formula));
                if trace.satisfies(&then) { atom } else { atom.negated() }
            });
            Formula::all(literals.into_iter().chain([next(later)]))
        });
        let continued = Formula::all([start, formula.clone()]);
        let is_bad = Translator::new().effort(Effort::Low).buchi(&continued).unwrap().is_empty();
        !(is_bad && Translator::new().monitor(&formula).unwrap().accepts(&trace))
    });
}

#[test]
fn stutter_invariance_is_judged_by_meaning() {
    for (formula, expected) in [
        ("G(a -> O b)", true),
        ("F(a & X(!a & b))", true),
        ("G(a -> X(a | b | !b))", true),
        ("G F(a & X !a)", true),
        ("G((a & Y !a) -> b)", true),
        ("X a", false),
        ("G(a -> X b)", false),
        ("G(a -> F[0..2] b)", false),
        ("F(a & X a)", false),
    ] {
        let verdict = Translator::new().is_stutter_invariant(&formula.parse().unwrap());
        assert_eq!(verdict, Some(expected), "{formula}");
    }
}

#[test]
fn simulation_keeps_the_run_that_spot_loses() {
    let buchi = Translator::new().buchi(&"!a | b | (F d R X a)".parse().unwrap()).unwrap();
    assert!(buchi.accepts(&"cycle{a & !b & !d}".parse().unwrap()));
}

#[test]
fn the_deepest_formulas_fit_a_small_stack() {
    let translate = || {
        for (opening, depth) in [("X(", 999), ("(a & ", 999), ("G(a | X(", 300), ("!F(b & ", 300)] {
            let closing = ")".repeat(opening.matches('(').count() * depth);
            let formula: Formula = format!("{}c{closing}", opening.repeat(depth)).parse().unwrap();
            assert_eq!(formula.to_string().parse::<Formula>().unwrap(), formula);
            let trace: Trace = "cycle{a & c}".parse().unwrap();
            if let Ok(buchi) = Translator::new().max_states(1500).buchi(&formula) {
                assert_eq!(buchi.accepts(&trace), trace.satisfies(&formula));
            }
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(translate).unwrap().join().unwrap();
}

/// Whether the state accepts the trace.
fn accepts_from(buchi: &Buchi, state: usize, trace: &Trace) -> bool {
    let start = |graph: &mut Graph, _: &mut Guards| {
        graph.initial = state;
        graph.retain(|_| true);
    };
    buchi.changed(start).unwrap().as_ref().unwrap_or(buchi).accepts(trace)
}

#[test]
fn a_state_accepts_the_runs_of_its_formula() {
    for_all(1000, 8, |(Future(formula), traces): (Future, Vec<Trace>)| {
        let plain = Translator::new().state_formulas();
        let settings = [
            plain.clone().preference(Preference::Deterministic),
            plain.clone().algorithm(Algorithm::Gpvw),
            plain.clone().effort(Effort::None),
            plain,
        ];
        settings.iter().all(|translator| {
            let buchi = translator.buchi(&formula).unwrap();
            buchi.states().take(8).all(|state| {
                let own = buchi.state_formula(state).unwrap();
                traces.iter().all(|it| accepts_from(&buchi, state.index(), it) == it.satisfies(own))
            })
        })
    });
}

#[test]
fn the_formula_of_a_state_says_what_it_remembers() {
    let formula = "G(grant -> O req)".parse().unwrap();
    let buchi = Translator::new().state_formulas().buchi(&formula).unwrap();
    let texts = buchi.states().map(|state| buchi.state_formula(state).unwrap().to_string());
    assert_eq!(Vec::from_iter(texts), ["!Y O req & G(!grant | req | Y O req)", "true"]);
}

#[test]
fn a_deterministic_automaton_is_found_or_shown_not_to_exist() {
    for_all(1500, 8, |(formula, traces): (Formula, Vec<Trace>)| {
        let translator = Translator::new().preference(Preference::Deterministic);
        let automata =
            [translator.buchi(&formula).map(Into::into), translator.generalised(&formula)];
        automata.into_iter().map(Result::unwrap).all(|automaton: Automaton| {
            agrees(&automaton, &formula, &traces)
                && automaton.is_deterministic() != automaton.needs_nondeterminism()
        })
    });
    let translator = Translator::new().preference(Preference::Deterministic);
    for (formula, exists) in [
        ("G(a -> F(b & X X c))", true),
        ("G F(a & X b) | G F(c & X X a)", true),
        ("F G a & G(a -> X G a)", true),
        ("F G a", false),
        ("G F a -> G F b", false),
        ("G a | F G b", false),
    ] {
        let buchi = translator.buchi(&formula.parse().unwrap()).unwrap();
        assert_eq!((buchi.is_deterministic(), buchi.needs_nondeterminism()), (exists, !exists));
    }
}

#[test]
fn the_translation_and_the_separate_test_agree_on_stuttering() {
    for_all(1000, 8, |formula: Formula| {
        let found = Translator::new().buchi(&formula).unwrap().is_stutter_invariant;
        found.is_none() || found == Translator::new().is_stutter_invariant(&formula)
    });
}

#[test]
fn related_atoms_change_nothing_on_possible_runs() {
    for_all(1500, 7, |(formula, traces, kept): (Formula, Vec<Trace>, bool)| {
        // The possible letters are those of the first trace, or the others.
        let Some(trace) = traces.first() else { return true };
        let shows = |literals: &[(&str, bool)]| {
            let has = |step: &TraceStep| {
                literals.iter().all(|it| (step.truth(it.0) == Some(true)) == it.1)
            };
            trace.steps().iter().any(has)
        };
        let relations = Relations::find([ATOMS[usize::from(kept)..].to_vec()], shows);
        let buchi = Translator::new().relations(relations).buchi(&formula).unwrap();
        // The written guards are shorter than those in memory.
        let hoa = Source::new("written", buchi.to_hoa().unwrap());
        let written = Imported::read(&hoa, &Limits::new()).unwrap().remove(0);
        let written = Translator::new().effort(Effort::None).buchi_from(written).unwrap();
        [buchi, written].iter().all(|it| agrees(it, &formula, &traces[..1]))
    });
}

#[test]
fn sharing_expansions_keeps_the_published_tableau() {
    for_all(500, 6, |Future(formula): Future| {
        let plain = Translator::new().algorithm(Algorithm::Gpvw).effort(Effort::None);
        let (mut terms, lowered) = plain.lower(&formula);
        let bounds = plain.bounds(Quota::UNLIMITED);
        let observed = gpvw::build(&mut terms, &lowered, bounds, Some(&mut |_, _, _| Ok(())));
        observed == gpvw::build(&mut terms, &lowered, bounds, None)
    });
    let slow = "!F(((c U (!b xor !c)) W G a) <-> F G(a <-> (!b xor G d)))".parse().unwrap();
    let limited = Translator::new().algorithm(Algorithm::Gpvw).max_work(400_000_000);
    assert_eq!(limited.buchi(&slow).unwrap().state_count(), 32);
}
