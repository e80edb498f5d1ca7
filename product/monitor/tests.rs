//! Monitors against the direct evaluator, and against the satisfiability of whole formulas.

use quickcheck::{Gen, QuickCheck};

use super::machine::{Runs, StateNumber};
use super::*;
use crate::automata::Translator;
use crate::base::Excerpt;
use crate::ltl::arbitrary::ATOMS;
use crate::ltl::evaluate::Lasso;
use crate::ltl::{Formula, Unary};
use crate::product::model::probes::Probes;
use crate::product::tuning::Tuning;

fn probes() -> Probes {
    let mut probes = Probes::default();
    probes.add_atoms(&Formula::all(ATOMS.map(Formula::atom)), &Excerpt::named("", "").whole());
    probes
}

fn row(bits: u8) -> Vec<bool> {
    (0..ATOMS.len()).map(|at| bits >> at & 1 == 1).collect()
}

/// Whether `formula` holds on some run that starts with `log` and goes on to satisfy `rest`.
fn is_possible(formula: &Formula, log: &[u8], rest: Formula) -> bool {
    let start = log.iter().rfold(rest, |later, &bits| {
        let literal = |(atom, value)| match value {
            true => Formula::atom(atom),
            false => Formula::atom(atom).negated(),
        };
        let now = ATOMS.into_iter().zip(row(bits)).map(literal);
        Formula::all(now.chain([Formula::unary(Unary::Next, later)]))
    });
    let translator = Translator::new().effort(crate::automata::Effort::Low);
    !translator.generalised(&Formula::all([start, formula.clone()])).unwrap().is_empty()
}

fn agrees(formula: Formula, log: Vec<u8>) -> bool {
    let (probes, goal) = (probes(), Formula::atom(ATOMS[0]));
    let goals = Vec::from_iter(formula.atoms().contains(&ATOMS[0]).then_some(goal.clone()));
    let mut monitor = ProbeMonitor::tuned(
        &formula,
        &goals,
        &probes,
        &Default::default(),
        &Translator::new(),
        Tuning::small(),
    )
    .unwrap();
    let is_owed = |log| !is_possible(&formula, log, goal.negated().always());
    let (mut was_owed, mut at) = (is_owed(&[]), StateNumber::START);
    for (count, &bits) in (1..).zip(&log) {
        let taken = monitor.step(&mut at, &row(bits));
        let (verdict, is_renewed) = (taken.verdict, taken.renews == [0]);
        at = taken.target;
        let can = |formula: &Formula| is_possible(formula, &log[..count], Formula::constant(true));
        let (can_hold, can_fail) = (can(&formula), can(&formula.negated()));
        let atom = |atom: &str, at: usize| row(log[at])[probes.id(atom).unwrap().0];
        let repeating = Lasso { prefix: count - 1, len: count, atom: &atom }.satisfies(&formula);
        if verdict != (can_hold != can_fail).then_some(can_hold)
            || verdict != monitor.verdict(at)
            || monitor.verdict_on_repeating(at, &[], &row(bits)) != repeating
        {
            return false;
        }
        if verdict.is_some() {
            break;
        }
        let is_owed = is_owed(&log[..count]);
        let begins = is_owed && (!was_owed || row(bits)[0]);
        was_owed = is_owed;
        if !goals.is_empty() && (monitor.pending(at).count() == 1, is_renewed) != (is_owed, begins)
        {
            return false;
        }
    }
    true
}

#[test]
fn verdicts_and_pending_goals_follow_their_definitions() {
    let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(8, 1)).tests(400);
    check.quickcheck(agrees as fn(Formula, Vec<u8>) -> bool);
    for text in ["G(b -> F a)", "G(b -> c U a)", "GF a", "G(b & Y c -> F[1..3] a)"] {
        let mut random = fastrand::Rng::with_seed(7);
        let log = (0..14).map(|_| random.u8(..) & random.u8(..) | 4).collect();
        assert!(agrees(text.parse().unwrap(), log), "{text}");
    }
}

/// The state after `log`, and whether its last row lets the run rest.
fn followed(formula: &Formula, log: &[u8]) -> (Option<bool>, bool) {
    let translator = Translator::new().effort(crate::automata::Effort::Low);
    let mut monitor =
        ProbeMonitor::new(formula, &[], &probes(), &Default::default(), &translator).unwrap();
    monitor.share(Runs::Many);
    let (mut at, mut rests) = (StateNumber::START, false);
    for &bits in log {
        let taken = monitor.step(&mut at, &row(bits));
        (at, rests) = (taken.target, taken.rests);
    }
    (monitor.verdict(at), rests)
}

#[test]
fn a_run_rests_only_if_what_follows_decides_alone() {
    fn is_sound(body: Formula, before: Vec<u8>, after: Vec<u8>) -> bool {
        let (formula, whole) = (body.always(), [&before[..], &after].concat());
        let holds = |log: &[u8]| {
            let atom = |atom: &str, at: usize| row(log[at])[probes().id(atom).unwrap().0];
            Lasso { prefix: log.len() - after.len().div_ceil(2), len: log.len(), atom: &atom }
                .satisfies(&formula)
        };
        after.is_empty() || !followed(&formula, &before).1 || holds(&whole) == holds(&after)
    }
    let mut check = QuickCheck::new().rng(Gen::from_size_and_seed(6, 2)).tests(600);
    check.quickcheck(is_sound as fn(Formula, Vec<u8>, Vec<u8>) -> bool);
    let answered = [
        "G(b -> F a)",
        "G(b -> X F a)",
        "G(b -> F[0..3] a)",
        "G(b -> X(!b U a))",
        "G(b -> F(a | c)) & G(a -> !c)",
        "G(a -> Y(!a S b))",
    ];
    for text in answered {
        let formula = text.parse().unwrap();
        assert_eq!(followed(&formula, &[2, 0]), (None, false), "{text}");
        assert_eq!(followed(&formula, &[2, 0, 1]), (None, true), "{text}");
    }
}
