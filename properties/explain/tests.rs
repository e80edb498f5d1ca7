use super::*;
use crate::base::Limits;
use crate::ltl::arbitrary::for_all;
use crate::ltl::{Formula, Trace};
use crate::properties::catalogue::scoped_patterns;
use crate::properties::solver::*;

fn formula(text: &str) -> Formula {
    text.parse().unwrap()
}

fn solver(theory: &Theory) -> Solver<'_> {
    Solver { theory, limits: SolverLimits::new(Limits::default()) }
}

fn holds_as_printed(word: &Word, formula: &Formula) -> bool {
    word.to_trace(formula).to_string().parse::<Trace>().unwrap().satisfies(formula)
}

#[test]
fn runs_over_comparisons_are_possible_and_read_back() {
    for_all(200, 7, |formula: Formula| {
        let atom =
            |name: &str| ["n > 3", "n <= 4", "n == 4"][usize::from(name.as_bytes()[0] - b'a')];
        let formula = formula.substituted(&|name| Some(Formula::atom(atom(name))));
        let words = examples(&formula, &solver(&Theory::of(&formula))).unwrap();
        words.iter().all(|word| holds_as_printed(word, &formula))
    });
}

#[test]
fn classes_follow_from_meaning_not_from_shape() {
    for (text, safety, guarantee, liveness) in [
        ("G a", true, false, false),
        ("F a", false, true, true),
        ("a U b", false, true, false),
        ("G(a -> F b)", false, false, true),
        ("G a & F b", false, false, false),
        ("(a U b) | G a", true, false, false),
        ("X a", true, true, false),
        ("G(a -> O b)", true, false, false),
        ("F(n > 4 & n < 2) | G a", true, false, false),
        ("true", true, true, true),
        ("false", true, true, false),
    ] {
        let class = classify(&formula(text), &solver(&Theory::of(&formula(text)))).unwrap();
        let found = (class.is_safety(), class.is_guarantee(), class.is_liveness());
        assert_eq!(found, (safety, guarantee, liveness), "{text}");
    }
}

#[test]
fn only_a_valid_formula_is_both_safety_and_liveness() {
    for_all(200, 6, |formula: Formula| {
        let theory = Theory::of(&Formula::constant(true));
        let class = classify(&formula, &solver(&theory)).unwrap();
        let is_valid = !solver(&theory).is_satisfiable(&formula.negated()).unwrap();
        (class.is_safety() && class.is_liveness()) == is_valid
    });
}

#[test]
fn a_pattern_is_recognised_in_any_spelling() {
    let theory = Theory::of(&Formula::constant(true));
    let found =
        |text| equal_pattern(&formula(text), &solver(&theory)).unwrap().map(|it| it.sentence());
    let response = "every `a` is followed by `b`, later or at the same step";
    assert_eq!(found("!F(G !b & a)").unwrap(), response);
    assert!(found("G(a & c -> F(b | d))").unwrap().starts_with("every `a & c`"));
    assert!(found("G(a -> F[0..5] b)").unwrap().ends_with("within 5 steps"));
    assert_eq!((found("a U b"), found("G a & F !a"), found("G(a | !a)")), (None, None, None));
    for scoped in scoped_patterns() {
        let formula = scoped.example().formula();
        assert!(equal_pattern(&formula, &solver(&theory)).unwrap().is_some(), "{formula}");
    }
}

#[test]
fn blame_falls_on_the_deciding_step() {
    for (text, trace, position, reason) in [
        (
            "G(a -> F b)",
            "a; b; a; cycle{-}",
            2,
            "`a` holds at step 2, and `b` never holds afterwards",
        ),
        ("G(a -> F b)", "cycle{b}", 0, "`a` never holds"),
        ("F G !a", "cycle{b; a}", 0, "`!a` fails again and again"),
        ("F a | G b", "b; cycle{-}", 1, "`a` never holds, and `b` does not hold at step 1"),
        (
            "G a -> F b",
            "a; cycle{-}",
            1,
            "`a` does not hold at step 1, so nothing is asked of `F b`",
        ),
        ("G F a -> F b", "cycle{a}", 0, "`a` holds again and again, and `b` never holds"),
        ("G F a", "a; cycle{b}", 1, "`a` never holds from step 1 on"),
        ("G !(a & b)", "a; cycle{a & b}", 1, "`a & b` holds at step 1"),
        (
            "G(a -> X b)",
            "b; cycle{-; a}",
            3,
            "`a` holds at step 2, and `b` does not hold at step 3",
        ),
        ("a U b", "a; -; cycle{b}", 1, "`b` has not come, and `a` does not hold at step 1"),
        ("G a & F b", "a; a; cycle{b}", 2, "`a` does not hold at step 2"),
    ] {
        let trace: Trace = trace.parse().unwrap();
        let letter =
            |step: &crate::ltl::TraceStep| step.literals().map(|it| it.0.to_owned()).collect();
        let word = Word::new(trace.steps().iter().map(letter).collect(), trace.prefix_len());
        let blame = blame(&formula(text), &word);
        assert_eq!((blame.position, blame.reason.as_str()), (position, reason));
    }
}

#[test]
fn english_keeps_the_grouping() {
    let reads = |text| english(&formula(text));
    assert_eq!(reads("G(a -> F b)"), "whenever `a` holds, at this or a later step `b` holds");
    assert_ne!(reads("(a U b) U c"), reads("a U (b U c)"));
    assert_ne!(reads("F a & b"), reads("F(a & b)"));
    assert!(reads("a -> F b").starts_with("at the first step"));
}

#[test]
fn a_nested_formula_is_read_as_an_outline() {
    assert_eq!(outline(&formula("G(a -> X X b)")), "whenever `a` holds, 2 steps later, `b` holds");
    let expected = "whenever `a` holds\nthen:\n  all of these:\n  - at the next step `b` holds\n  \
                    - `c` holds\n    until:\n      again and again, `d` holds\n    which must happen";
    assert_eq!(outline(&formula("G(a -> X b & (c U G F d))")), expected);
}

#[test]
fn english_takes_no_exponential_time_over_nested_operators() {
    let nested = format!("{}b{}", "a U (".repeat(60), ")".repeat(60));
    assert_eq!(english(&formula(&nested)).matches("until").count(), 60);
}
