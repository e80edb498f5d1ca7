use super::{lint, of_formula};
use crate::base::Limits;
use crate::ltl::arbitrary::for_all;
use crate::ltl::{Formula, Trace};
use crate::properties::catalogue::scoped_patterns;
use crate::properties::report::Finding;
use crate::properties::solver::{Solver, SolverLimits, Theory};
use crate::properties::suite::Reading;

fn findings(reading: &Reading) -> Vec<Finding> {
    let solver = Solver {
        theory: &Theory::of(&reading.formula),
        limits: SolverLimits::new(Limits::default()),
    };
    let (findings, outcome) = lint(reading, &solver);
    outcome.unwrap();
    findings
}

fn reading(text: &str) -> Reading {
    text.parse::<Formula>().unwrap().into()
}

#[test]
fn each_slip_has_its_code_and_sound_formulas_have_none() {
    for (text, codes) in [
        ("G a & F !a", "unsatisfiable"),
        ("F(n > 4 & n < 3)", "unsatisfiable"),
        ("G(a -> F a)", "always-true"),
        ("G(n > 4 -> n > 3)", "always-true"),
        ("G a | F a", "redundant-subformula"),
        ("x == 0", "initial-state-only"),
        ("a -> F b", "initial-state-only"),
        ("[] p -> <> q", "always-binds-tighter"),
        ("[] (p) && r -> <> q", "always-binds-tighter"),
        ("F(p -> q)", "eventually-implies"),
        ("GF p -> F q", ""),
        ("([] p) -> <> q", ""),
        ("G(a -> F b) -> G(c -> F d)", ""),
        ("a U b", ""),
        ("G(a <-> X b)", ""),
        ("G(b xor (b | a))", ""),
    ] {
        let found: Vec<_> = findings(&reading(text)).into_iter().map(|it| it.code).collect();
        assert_eq!(found.join(" "), codes, "{text}");
    }
}

#[test]
fn a_temporal_formula_can_be_decided_by_the_first_state() {
    assert_eq!(findings(&reading("a U a"))[0].code, "initial-state-only");
    assert_eq!(findings(&reading("O a"))[0].code, "initial-state-only");
}

#[test]
fn a_long_conjunction_is_judged_without_its_automaton() {
    let responses: Vec<_> = (0..20).map(|n| format!("G(a{n} -> F b{n})")).collect();
    assert!(findings(&reading(&responses.join(" & "))).is_empty());
}

#[test]
fn no_catalogue_pattern_raises_a_lint() {
    for scoped in scoped_patterns() {
        let found = findings(&scoped.example().into());
        assert!(found.is_empty(), "{}: {found:?}", scoped.template());
    }
}

#[test]
fn no_trace_contradicts_a_lint() {
    for_all(400, 6, |(formula, traces): (Formula, Vec<Trace>)| {
        let is_borne_out = |finding: &Finding, trace: &Trace| match finding.code.as_str() {
            "unsatisfiable" => !trace.satisfies(&formula),
            "always-true" => trace.satisfies(&formula),
            "redundant-subformula" => {
                let same = finding.notes[0].split('`').nth(1).unwrap().parse().unwrap();
                trace.satisfies(&same) == trace.satisfies(&formula)
            }
            _ => true,
        };
        let found = findings(&formula.clone().into());
        found.iter().all(|finding| traces.iter().all(|trace| is_borne_out(finding, trace)))
    });
}

#[test]
fn in_a_check_no_lint_is_an_error() {
    let found = of_formula(&reading("G a & F !a"), None, &Limits::default());
    assert!(found.len() == 1 && !found[0].is_error());
}

#[test]
fn the_fix_widens_the_always() {
    let fix = &findings(&reading("GF c -> (G a -> F b)"))[0].notes[0];
    assert_eq!(fix, "did you mean `G F c -> G(a -> F b)`?");
}
