use super::*;
use crate::ltl::arbitrary::{ATOMS, Future, for_all};
use crate::ltl::{Trace, Unary};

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
