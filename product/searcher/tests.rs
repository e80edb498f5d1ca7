//! Every search against a plain one, on random graphs.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::automata::{Effort, Translator};
use crate::base::Excerpt;
use crate::ltl::Formula;
use crate::ltl::arbitrary::for_all;
use crate::ltl::evaluate::Lasso;
use crate::product::arbitrary::{Link, PROCESSES, Toy};
use crate::product::doubt::Doubt;
use crate::product::model::probes::Probes;
use crate::product::model::successors::Outcome;
use crate::product::model::{DeadEnd, Truth};
use crate::product::options::{Cycles, Fairness, Order};
use crate::product::query::{Assumptions, QueryScope};
use crate::product::runs::replay::replay;
use crate::product::space::graph::Flaw;
use crate::product::tuning::Tuning;

fn formula(text: &str) -> Formula {
    text.parse().unwrap()
}

/// The default strategy, with thresholds that a toy can pass.
fn small() -> Strategy {
    Strategy { tuning: Tuning::small(), ..Strategy::default() }
}

/// Whether what was sought exists, or `None` if the answer does not say.
fn is_found(answer: &Answer) -> Option<bool> {
    match answer {
        Answer::Found(_) => Some(true),
        Answer::Absent(_) => Some(false),
        Answer::Unknown(_) => None,
    }
}

fn reachable(toy: &Toy) -> BTreeSet<[u64; 2]> {
    let (mut reached, mut pending) = (BTreeSet::from([Toy::START]), vec![Toy::START]);
    while let Some(state) = pending.pop() {
        pending.extend(toy.links_from(&state).map(|it| it.1).filter(|&next| reached.insert(next)));
    }
    reached
}

/// The answers about failures and deadlocks.
fn flaws(bindings: &Bindings, strategy: Strategy) -> Vec<Answer> {
    let task = |flaw| Task { name: String::new(), goal: Goal::Flaw(flaw), detail: Detail::Path };
    let (tasks, budget) = ([Flaw::Failure, Flaw::Deadlock].map(task), Budget::default());
    let solutions = Searcher::new(bindings, strategy, &budget).solve(&tasks).unwrap();
    solutions.into_iter().map(|solution| solution.answer).collect()
}

fn strategies() -> Vec<Strategy> {
    let mut all = vec![Strategy::default()];
    for cycles in [Cycles::Auto, Cycles::Ndfs, Cycles::Scc] {
        for (order, threads) in [(Order::Mixed, 1), (Order::Dfs, 1), (Order::Bfs, 3)] {
            all.push(Strategy { cycles, order, threads, ..small() });
        }
    }
    all.push(Strategy { storage: Storage::Bitstate, ..small() });
    all
}

struct Question<'a> {
    toy: &'a Toy,
    sought: &'a Formula,
    assumed: Vec<Formula>,
    fairness: Fairness,
}

impl<'a> Question<'a> {
    fn plain(toy: &'a Toy, sought: &'a Formula) -> Self {
        Self { toy, sought, assumed: Vec::new(), fairness: Fairness::None }
    }

    /// The answer, once its path has been found to be a run that does satisfy the question.
    fn answer(&self, strategy: Strategy, budget: &Budget) -> Answer {
        let whole = Formula::all(self.assumed.iter().chain([self.sought]).cloned());
        let mut probes = Probes::default();
        probes.add_atoms(&whole, &Excerpt::named("", "").whole());
        let assumptions = Assumptions::new(self.assumed.clone());
        let (fairness, dead_end) = (self.fairness, DeadEnd::Stutters);
        let setting = QueryScope {
            names: self.toy,
            probes: &probes,
            assumptions: &assumptions,
            fairness,
            fair: &[],
            dead_end,
        };
        let query = setting.formula(self.sought, &Translator::new().effort(Effort::Low)).unwrap();
        let bindings = Bindings::new(self.toy, &probes, Reduction::None);
        let task = Task { name: String::new(), goal: Goal::Run(query), detail: Detail::Path };
        let answer =
            Searcher::new(&bindings, strategy, budget).solve(&[task]).unwrap().remove(0).answer;
        if let Answer::Found(Some(path)) = &answer {
            let model = bindings.model(Reduction::None).unwrap();
            let replay = replay(model, probes.all().len(), path, &Budget::default()).unwrap();
            let atom =
                |atom: &str, at: usize| replay.truth(at, probes.id(atom).unwrap()) == Truth::True;
            let len = replay.len;
            let lasso = Lasso { prefix: replay.run.prefix.len().min(len - 1), len, atom: &atom };
            assert!(lasso.satisfies(&whole) && replay.closes);
            assert!(replay.neglect.process.is_none_or(|(needed, _)| needed > fairness));
        }
        answer
    }

    fn is_always_answered(&self, expected: bool) -> bool {
        strategies().into_iter().all(|strategy| match self.answer(strategy, &Budget::default()) {
            Answer::Found(_) => expected,
            Answer::Absent(_) => !expected && strategy.storage == Storage::Exact,
            // A table this roomy loses nothing, and only pairs can hide a cycle from a dive.
            Answer::Unknown(doubt) => {
                let has_pairs = !self.assumed.is_empty() || self.fairness == Fairness::Strong;
                matches!(doubt, Doubt::Lossy { .. }) && (has_pairs || !expected)
            }
        })
    }
}

#[test]
fn every_search_agrees_with_the_components_of_the_whole_product() {
    for_all(600, 8, |(toy, sought): (Toy, Formula)| {
        Question::plain(&toy, &sought).is_always_answered(toy.has_run(&sought))
    });
}

#[test]
fn workers_that_share_colours_agree_on_larger_graphs() {
    for_all(150, 150, |toy: Toy| {
        ["GF a & GF b & FG c", "FG(a | b) & GF !a", "G(a -> X b) & GF c"].iter().all(|text| {
            let strategy =
                Strategy { cycles: Cycles::Ndfs, order: Order::Bfs, threads: 4, ..small() };
            let answer = Question::plain(&toy, &formula(text)).answer(strategy, &Budget::default());
            is_found(&answer) == Some(toy.has_run(&formula(text)))
        })
    });
}

#[test]
fn fairness_agrees_with_the_same_condition_as_a_formula() {
    for_all(250, 6, |(toy, sought): (Toy, Formula)| {
        [(Fairness::Weak, "FG"), (Fairness::Strong, "GF")].into_iter().all(|(fairness, often)| {
            let condition = |id| formula(&format!("{often} enabled_{id} -> GF moved_{id}"));
            let assumed: Vec<_> = (0..PROCESSES).map(condition).collect();
            let expected = toy.has_run(&Formula::all(assumed.iter().chain([&sought]).cloned()));
            Question { fairness, ..Question::plain(&toy, &sought) }.is_always_answered(expected)
                && Question { assumed, ..Question::plain(&toy, &sought) }
                    .is_always_answered(expected)
        })
    });
}

#[test]
fn more_assumptions_than_a_word_has_bits_are_enforced() {
    for_all(40, 6, |toy: Toy| {
        let last = [formula("GF a -> GF b"), formula("GF c")];
        let idle = std::iter::repeat_n(formula("GF(a | !a) & (GF c -> GF c)"), 70);
        let question = Question {
            assumed: idle.chain(last.clone()).collect(),
            ..Question::plain(&toy, &last[1])
        };
        question.is_always_answered(toy.has_run(&Formula::all(last.clone())))
    });
}

#[test]
fn a_limit_never_changes_an_answer() {
    // How often each case arose. Without them all, the property would say little.
    static FOUND_WITHIN_STATES: AtomicUsize = AtomicUsize::new(0);
    static UNKNOWN_FOR_STATES: AtomicUsize = AtomicUsize::new(0);
    static ANSWERED_WITHIN_MEMORY: AtomicUsize = AtomicUsize::new(0);
    static UNKNOWN_FOR_MEMORY: AtomicUsize = AtomicUsize::new(0);
    for_all(400, 8, |(toy, sought, tightness): (Toy, Formula, u8)| {
        let (expected, needed) = (toy.has_run(&sought), reachable(&toy).len());
        let answer = |states, memory| {
            let budget = Budget::new(Default::default(), states, memory);
            Question::plain(&toy, &sought).answer(small(), &budget)
        };
        let states = usize::from(tightness % 12);
        let within_states = match answer(Some(states), None) {
            Answer::Unknown(doubt) => {
                UNKNOWN_FOR_STATES.fetch_add(1, Relaxed);
                doubt == Doubt::Limit(Limit::States) && states <= needed
            }
            answer => {
                FOUND_WITHIN_STATES.fetch_add((expected && states < needed).into(), Relaxed);
                is_found(&answer) == Some(expected)
            }
        };
        // The empty store takes about 1000 bytes.
        let within_memory = match answer(None, Some(1000 + 16 * usize::from(tightness))) {
            Answer::Unknown(doubt) => {
                UNKNOWN_FOR_MEMORY.fetch_add(1, Relaxed);
                doubt == Doubt::Limit(Limit::Memory)
            }
            answer => {
                ANSWERED_WITHIN_MEMORY.fetch_add(1, Relaxed);
                is_found(&answer) == Some(expected)
            }
        };
        let with_room = is_found(&answer(Some(needed + 1), Some(1 << 20))) == Some(expected);
        within_states && within_memory && with_room
    });
    let cases =
        [&FOUND_WITHIN_STATES, &UNKNOWN_FOR_STATES, &ANSWERED_WITHIN_MEMORY, &UNKNOWN_FOR_MEMORY];
    assert!(cases.iter().all(|count| count.load(Relaxed) >= 10), "{cases:?}");
}

/// Asserts that every exact search proves `toy` free of flaws and of `a` with the tuning `roomy`,
/// and gives up at `limit` with `tight`.
fn assert_stops_at(limit: Limit, toy: &Toy, tight: Tuning, roomy: Tuning) {
    let (probes, sought, budget) = (Probes::default(), formula("F a"), Budget::default());
    let bindings = Bindings::new(toy, &probes, Reduction::None);
    for strategy in strategies().into_iter().filter(|it| it.storage == Storage::Exact) {
        let answers = |tuning| {
            let strategy = Strategy { tuning, ..strategy };
            let mut answers = flaws(&bindings, strategy);
            answers.push(Question::plain(toy, &sought).answer(strategy, &budget));
            let count = count_states(bindings.model(Reduction::None).unwrap(), strategy, &budget);
            (answers, count.unwrap().doubt)
        };
        let doubt = Doubt::Limit(limit);
        assert_eq!(answers(tight), (vec![Answer::Unknown(doubt); 3], Some(doubt)));
        let (answers, doubt) = answers(roomy);
        assert!(doubt.is_none() && answers.iter().all(|it| is_found(it) == Some(false)));
    }
}

#[test]
fn a_model_with_more_states_than_the_table_can_number_is_unknown() {
    // 256 slots hold 160 states.
    let link = |from| Link { from, to: (from + 1) % 200, mover: 0, outcome: Outcome::Done };
    let ring = Toy { labels: vec![0; 200], links: (0..200).map(link).collect() };
    let tuning = |slot_bits| Tuning { slot_bits, ..Tuning::small() };
    assert_stops_at(Limit::States, &ring, tuning(8), tuning(10));
}

#[test]
fn a_state_with_more_successors_than_a_batch_can_hold_is_unknown() {
    // Ten successors of two words each. Even nodes are valid end states.
    let link = |to: u64| Link { from: 0, to: 2 * to, mover: 0, outcome: Outcome::Done };
    let star = Toy { labels: vec![0; 21], links: (1..=10).map(link).collect() };
    let tuning = |successor_words| Tuning { successor_words, ..Tuning::small() };
    assert_stops_at(Limit::Memory, &star, tuning(19), tuning(20));
}

#[test]
fn flaws_are_found_if_and_only_if_they_are_reachable() {
    for_all(300, 10, |toy: Toy| {
        let reached = reachable(&toy);
        let fails =
            |state: &[u64; 2]| toy.links_from(state).any(|(link, _)| link.outcome != Outcome::Done);
        let hangs = |state: &[u64; 2]| toy.links_from(state).count() == 0 && state[0] % 2 == 1;
        let expected = [reached.iter().any(fails), reached.iter().any(hangs)];
        strategies().into_iter().all(|strategy| {
            let (probes, budget) = (Probes::default(), Budget::default());
            let bindings = Bindings::new(&toy, &probes, Reduction::None);
            let (answers, model) =
                (flaws(&bindings, strategy), bindings.model(Reduction::None).unwrap());
            let is_right = |at: usize| match &answers[at] {
                Answer::Found(path) => {
                    let replay = replay(model, 0, path.as_ref().unwrap(), &budget).unwrap();
                    expected[at] && [replay.problem.is_some(), replay.deadlock.is_some()][at]
                }
                Answer::Absent(_) => !expected[at] && strategy.storage == Storage::Exact,
                Answer::Unknown(doubt) => !expected[at] && matches!(doubt, Doubt::Lossy { .. }),
            };
            (0..expected.len()).all(is_right)
                && count_states(model, strategy, &budget).unwrap().states == reached.len()
        })
    });
}

#[test]
fn a_run_time_error_or_an_undefined_atom_that_counts_leaves_no_proof() {
    let link = |to, outcome| Link { from: 0, to, mover: 0, outcome };
    let mut toy = Toy { labels: vec![0], links: vec![link(0, Outcome::Done)] };
    let answer =
        |toy: &Toy, text| Question::plain(toy, &formula(text)).answer(small(), &Budget::default());
    assert!(matches!(answer(&toy, "F(a & undefined)"), Answer::Absent(_)));
    assert!(matches!(answer(&toy, "F(!a & undefined)"), Answer::Unknown(Doubt::Undefined(_))));
    toy.links.push(link(0, Outcome::Fault));
    assert_eq!(answer(&toy, "F a"), Answer::Unknown(Doubt::Fault));
    assert!(matches!(answer(&toy, "G !a"), Answer::Found(_)));
}
