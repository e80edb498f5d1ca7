use std::collections::BTreeMap;

use quickcheck::{Arbitrary, Gen};

use super::limits::{Stop, Turn};
use super::*;
use crate::automata::Translator;
use crate::base::{Excerpt, Limit, Limits};
use crate::ltl::arbitrary::{ATOMS, for_all};
use crate::ltl::atom::Numbers;
use crate::ltl::{Formula, Trace};

fn formula(text: &str) -> Formula {
    text.parse().unwrap()
}

fn solver(theory: &Theory) -> Solver<'_> {
    Solver {
        theory,
        limits: SolverLimits::new(Limits::default()).max_steps(Limits::STEPS_A_SECOND),
    }
}

fn holds_as_printed(word: &Word, formula: &Formula) -> bool {
    word.to_trace(formula).to_string().parse::<Trace>().unwrap().satisfies(formula)
}

fn has_run(formula: &Formula) -> bool {
    !Translator::new().generalised(formula).unwrap().is_empty()
}

fn conjunction(parts: [Formula; 4]) -> Formula {
    let [a, b, c, d] = parts;
    Formula::all([a, b.always(), c.eventually().always(), d.always()])
}

#[test]
fn there_is_a_run_exactly_if_the_automaton_has_one_and_it_reads_back() {
    for_all(600, 5, |parts: (Formula, Formula, Formula, Formula)| {
        let formula = conjunction(parts.into());
        match solver(&Theory::of(&formula)).readable_run(&formula).unwrap() {
            Some(word) => holds_as_printed(&word, &formula),
            None => !has_run(&formula),
        }
    });
}

/// Short runs are all found by unrolling, so the other search is tried by itself.
#[test]
fn the_search_alone_agrees_with_the_automaton_however_often_it_is_interrupted() {
    for_all(600, 5, |parts: (Formula, Formula, Formula, Formula)| {
        let formula = conjunction(parts.into());
        let (theory, limits) = (Theory::of(&formula), Limits::default());
        let encoding = problem::Encoding::new(std::slice::from_ref(&formula), &theory);
        let mut search = search::Search::new(encoding.tableau.clone());
        let mut turns = (1..).map(|it| {
            search.run(&encoding.roots, &mut Turn { limits: &limits, left: 500 * it * it })
        });
        match turns.find(|it| !matches!(it, Err(Stop::EndOfTurn))) {
            Some(Ok(unrolling::Outcome::Run(run))) => {
                encoding.word(&encoding.tableau, run, &theory).satisfies(&formula)
            }
            outcome => matches!(outcome, Some(Ok(_))) && !has_run(&formula),
        }
    });
}

/// An atom over `x` and `y`.
#[derive(Clone, Debug)]
struct Comparison(String);

impl Arbitrary for Comparison {
    fn arbitrary(g: &mut Gen) -> Self {
        const TERMS: [&str; 20] = [
            "x",
            "y",
            "x",
            "y",
            "0",
            "1",
            "2",
            "x + y",
            "2 * x - y",
            "-x",
            "abs(x - y)",
            "min(x, y)",
            "max(x, 1)",
            "(x - 1) / 2",
            "(y - 1) % 2",
            "x * y",
            "(x < y -> 1 : y)",
            "prev(x)",
            "prev(y, 1)",
            "prev(x + y, 0) - x",
        ];
        let relation = g.choose(&["==", "!=", "<", "<=", ">", ">="]).unwrap();
        Self(format!("{} {relation} {}", g.choose(&TERMS).unwrap(), g.choose(&TERMS).unwrap()))
    }
}

/// Whether some run over the values 0 to 2 satisfies `formula`, whose atoms `a`, `b` and `c` stand
/// for `atoms`. It walks the automaton, with the previous values as part of the state.
fn has_run_by_brute_force(formula: &Formula, atoms: &[Formula; 3]) -> bool {
    let automaton = Translator::new().generalised(formula).unwrap();
    let step = |values: usize| format!("x = {} & y = {}", values / 3, values % 3);
    // By the values before, of which 9 means none, and the values now.
    let truths: Vec<Vec<[bool; 3]>> = (0..10)
        .map(|before| {
            let truths = |now| {
                let start = if before < 9 { step(before) + ";" } else { String::new() };
                let trace: Trace = format!("{start} cycle{{{}}}", step(now)).parse().unwrap();
                atoms.each_ref().map(|it| trace.values(it).at(usize::from(before < 9)))
            };
            (0..9).map(truths).collect()
        })
        .collect();
    let mut graph = Vec::new();
    for (state, before) in automaton.states().flat_map(|state| (0..10).map(move |it| (state, it))) {
        let mut edges = Vec::new();
        for (edge, now) in automaton.edges(state).flat_map(|edge| (0..9).map(move |it| (edge, it)))
        {
            let value = |atom: crate::automata::AtomId| {
                let at = ATOMS.iter().position(|it| *it == automaton.atoms()[atom.index()])?;
                Some(truths[before][now][at])
            };
            edges.extend(
                automaton
                    .admits(edge.guard, value)
                    .then_some((edge.target.index() * 10 + now, edge.marks)),
            );
        }
        graph.push(edges);
    }
    crate::automata::emptiness::live_nodes(&graph, automaton.set_count())
        [automaton.initial().index() * 10 + 9]
}

#[test]
fn over_small_domains_it_agrees_with_brute_force() {
    type Case = ((Formula, Formula), (Comparison, Comparison, Comparison));
    for_all(300, 4, |((first, always), comparisons): Case| {
        let shape = Formula::all([first, always.always()]);
        let atoms = <[_; 3]>::from(comparisons).map(|it| formula(&it.0));
        let whole = shape
            .substituted(&|name| Some(atoms[ATOMS.iter().position(|it| *it == name)?].clone()));
        let declarations = ["x", "y"].map(|it| (it.to_owned(), Declared::Range(0, 2))).into();
        let theory = Theory::new(&whole, BTreeMap::new(), declarations, Numbers::Whole);
        let found = solver(&theory).readable_run(&whole).unwrap();
        found.is_some() == has_run_by_brute_force(&shape, &atoms)
            && found
                .is_none_or(|word| !word.assignments.is_empty() && holds_as_printed(&word, &whole))
    });
}

#[test]
fn a_smallest_conflict_has_as_few_members_as_any() {
    for_all(100, 3, |(a, b): ((Formula, Formula, Formula), (Formula, Formula, Formula))| {
        let some = <[_; 3]>::from(a).map(|it| it.eventually());
        let formulas = [some, <[_; 3]>::from(b).map(|it| it.always())].concat();
        let subset = |bits: u32| {
            Formula::all((0..6).filter(|at| bits >> at & 1 == 1).map(|at| formulas[at].clone()))
        };
        if has_run(&subset(63)) {
            return true;
        }
        let fewest = (0..64).filter(|it| !has_run(&subset(*it))).map(u32::count_ones).min();
        let (theory, all) = (Theory::of(&subset(63)), Vec::from_iter(0..6));
        let mut problem = solver(&theory).problem(formulas.clone());
        let mut conflicts = Conflicts::new(&mut problem, &[], &all, all.clone());
        conflicts.make_smallest(&Limits::default()).unwrap();
        let bits = conflicts.best.iter().map(|at| 1 << at).sum();
        !has_run(&subset(bits)) && fewest == Some(bits.count_ones())
    });
}

#[test]
fn atoms_are_related_by_their_arithmetic() {
    for (text, expected) in [
        ("F(x <= y xor y >= x)", Ok(false)),
        ("F(n > 3 & n < 4)", Ok(false)),
        ("F(t > 3.0 & t < 4)", Ok(true)),
        ("F(x == 0.1 & y == 0.2 & x + y != 0.3)", Ok(false)),
        ("F(3 * x == 1.0)", Ok(true)),
        ("F(x == 2 * y & x == 2 * z + 1)", Ok(false)),
        ("F(3 * x + 5 * y == 1 & x > 100)", Ok(true)),
        ("F(s == idle & s == busy)", Ok(false)),
        ("F(s == idle & s == busy & busy != s)", Ok(false)),
        ("F(s == t & t == idle & s != idle)", Ok(false)),
        ("F(a == b & a & !b)", Ok(false)),
        ("G(s == prev(s)) & s == idle & F(s == busy)", Ok(false)),
        ("G(x >= prev(x)) & x == 0 & F(x < 0)", Ok(false)),
        ("G(abs(x - prev(x)) <= 10) & F(x > 200 & X X(x < 100))", Ok(false)),
        ("x == 0 & G(x <= prev(x) + 2) & F[0..4](x > 8)", Ok(false)),
        ("x == 0 & G(x <= prev(x) + 2) & F[0..4](x > 7)", Ok(true)),
        ("t == 0 & X G(t == prev(t) + 1) & F(t > 20)", Ok(true)),
        ("F(x * y == 91 & x > 1 & y > 1 & y < 13)", Ok(true)),
        ("F(x * x < 0)", Err(Limit::Arithmetic)),
        ("G(a -> F[0..100000] b) & G F a", Ok(true)),
        ("G[0..5000] a & F[0..5000] !a", Ok(false)),
        ("F(O[0..200] a & H[0..300] !a)", Ok(false)),
    ] {
        let formula = formula(text);
        let found = solver(&Theory::of(&formula)).readable_run(&formula);
        assert_eq!(found.as_ref().map(Option::is_some).map_err(|it| *it), expected, "{text}");
        assert!(found.iter().flatten().all(|word| holds_as_printed(word, &formula)), "{text}");
    }
}

#[test]
fn a_step_settles_named_atoms_through_their_definitions() {
    let definitions = [("full", "n > 4"), ("some", "n > 0"), ("quiet", "!busy")];
    let definitions = definitions.map(|(name, text)| (name.to_owned(), formula(text)));
    let atoms = formula("full & some & quiet");
    let theory = Theory::new(&atoms, definitions.into(), Declarations::new(), Numbers::Whole);
    let read = |text: &str| {
        let (trace, text) = (text.parse().unwrap(), Excerpt::named("<trace>", text));
        Letters::along(&theory, &solver(&theory).limits, &trace, &text, &atoms)
    };
    let settled = read("n = 2; full; !busy; cycle{-}").unwrap();
    assert_eq!(settled.to_trace(&atoms).to_string(), "some; full & some; quiet; cycle{-}");
    assert!(read("cycle{full & !some}").unwrap_err().to_string().contains("impossible"));
    assert!(read("cycle{full & n = 1}").is_err());
}
