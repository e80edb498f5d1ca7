//! Monitors against the direct evaluator, and against the satisfiability of whole formulas.

use quickcheck::{Gen, QuickCheck};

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
    let mut monitor =
        ProbeMonitor::tuned(&formula, &goals, &probes, &Translator::new(), Tuning::small())
            .unwrap();
    let is_owed = |log| !is_possible(&formula, log, goal.negated().always());
    let mut since = is_owed(&[]).then_some(0);
    for (count, &bits) in (1..).zip(&log) {
        let is_decided = monitor.step(&row(bits), Position { row: count as u64, line: 0 });
        let can = |formula: &Formula| is_possible(formula, &log[..count], Formula::constant(true));
        let (can_hold, can_fail) = (can(&formula), can(&formula.negated()));
        let atom = |atom: &str, at: usize| row(log[at])[probes.id(atom).unwrap().0];
        let repeating = Lasso { prefix: count - 1, len: count, atom: &atom }.satisfies(&formula);
        if monitor.verdict() != (can_hold != can_fail).then_some(can_hold)
            || is_decided != (can_hold != can_fail)
            || monitor.verdict_on_repeating(&[], &row(bits)) != repeating
        {
            return false;
        }
        if monitor.verdict().is_some() {
            break;
        }
        let renewed = since.filter(|_| !row(bits)[0]).unwrap_or(count as u64);
        since = is_owed(&log[..count]).then_some(renewed);
        let pending = monitor.pending().into_iter().map(|found| found.map(|it| it.row));
        if !pending.eq(goals.iter().map(|_| since)) {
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
