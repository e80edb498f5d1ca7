//! Which of some formulas can hold together. What is learnt for one choice of them serves the next.

mod encoding;
mod letters;

pub(super) use self::encoding::Encoding;
pub(crate) use self::letters::Letters;
use super::circuit::Signal;
use super::limits::{SolverLimits, Stop, Turn};
use super::search::Search;
use super::tableau::State;
use super::theory::Theory;
use super::unrolling::{Outcome, Unrolling};
use super::word::Word;
use crate::automata::Cube;
use crate::base::{Limit, Limits};
use crate::ltl::Formula;

/// The work of each search's first turn, and more of it for each gate. Each later turn is longer.
const FIRST_TURN: u64 = 20_000;
const FIRST_TURN_A_GATE: u64 = 400;

/// What lowering an operator costs, in the steps of `Limits`.
const STEPS_AN_OPERATOR: u64 = 100;

/// Most questions about a long window have a run that also satisfies the formula with every window
/// cut down to these ends. That is tried first, with this much work.
const CLIPPED_WINDOW: (u32, u32) = (8, 32);
const CLIPPED_STEPS: u64 = Limits::STEPS_A_SECOND / 10;

/// The tableau has a variable for each step of a window, and every step of a search reads them
/// all. Past this many the formula's automaton, which counts, is quicker.
const MOST_WINDOW_STEPS: u64 = 3000;

pub(crate) enum Answer {
    Run(Word),
    /// Some of the chosen formulas that have no run together.
    Conflict(Vec<usize>),
}

pub(crate) struct Problem<'a> {
    theory: &'a Theory,
    limits: SolverLimits,
    formulas: Vec<Formula>,
    /// The same problem with short windows, if this one has longer ones.
    clipped: Option<Box<Self>>,
    searches: Option<Searches>,
}

struct Searches {
    encoding: Encoding,
    unrolling: Unrolling,
    /// Most questions never need it.
    search: Option<Search>,
}

fn windows(formula: &Formula) -> impl Iterator<Item = u32> {
    formula.occurrences().filter_map(|it| Some(it.node().window()?.1))
}

fn clipped(formula: &Formula) -> Formula {
    let inner = formula.map_operands(|_, operand| clipped(operand));
    let Some((from, to)) = inner.node().window().filter(|it| it.1 > CLIPPED_WINDOW.1) else {
        return inner;
    };
    let near = from.min(CLIPPED_WINDOW.0);
    Formula::new(inner.node().with_window(near, (near + to - from).min(CLIPPED_WINDOW.1)))
}

impl<'a> Problem<'a> {
    /// Its words give every atom of `formulas` a truth value, whichever are chosen.
    pub(crate) fn new(theory: &'a Theory, limits: &SolverLimits, formulas: Vec<Formula>) -> Self {
        let is_long = formulas.iter().flat_map(windows).any(|it| it > CLIPPED_WINDOW.1);
        let clipped = is_long
            .then(|| Box::new(Self::new(theory, limits, formulas.iter().map(clipped).collect())));
        Self { theory, limits: limits.clone(), formulas, clipped, searches: None }
    }

    pub(crate) fn formula(&self, at: usize) -> &Formula {
        &self.formulas[at]
    }

    /// Whether the formulas with these indices can hold together, as one question.
    pub(crate) fn solve(&mut self, chosen: &[usize]) -> Result<Answer, Limit> {
        self.solve_within(chosen, &self.limits.question())
    }

    pub(crate) fn solve_within(
        &mut self,
        chosen: &[usize],
        limits: &Limits,
    ) -> Result<Answer, Limit> {
        let is_run = |formulas: &[Formula], word: &Word| {
            chosen.iter().all(|at| word.satisfies(&formulas[*at]))
        };
        if let Some(clipped) = &mut self.clipped
            && let Ok(Answer::Run(word)) =
                clipped.solve_within(chosen, &limits.allowing(CLIPPED_STEPS))
            && is_run(&self.formulas, &word)
        {
            return Ok(Answer::Run(word));
        }
        let window_steps: u64 = self.formulas.iter().flat_map(windows).map(u64::from).sum();
        let answer = match window_steps > MOST_WINDOW_STEPS {
            true => self.by_automaton(chosen, limits)?,
            false => self.by_tableau(chosen, limits)?,
        };
        if let Answer::Run(word) = &answer {
            assert!(
                word.is_doubtful || is_run(&self.formulas, word),
                "the solver's run must satisfy its formulas"
            );
        }
        Ok(answer)
    }

    fn by_tableau(&mut self, chosen: &[usize], limits: &Limits) -> Result<Answer, Limit> {
        if self.searches.is_none() {
            limits.spend(
                STEPS_AN_OPERATOR * self.formulas.iter().map(|it| it.size() as u64).sum::<u64>(),
            )?;
        }
        let searches = self.searches.get_or_insert_with(|| {
            let encoding = Encoding::new(&self.formulas, self.theory);
            Searches { unrolling: Unrolling::new(&encoding.tableau), encoding, search: None }
        });
        let (roots, sampled) = (&searches.encoding.roots, searches.encoding.sampled);
        let obligations: Vec<_> = chosen.iter().map(|at| roots[*at]).collect();
        let with_samples: Vec<_> = obligations.iter().copied().chain(sampled).collect();
        let mut outcome = searches.run(&with_samples, self.theory, limits)?;
        if outcome.as_ref().is_err_and(|core| sampled.is_some_and(|it| core.contains(&it))) {
            let free = searches.run(&obligations, self.theory, limits)?;
            outcome = free.map(|word| Word { is_doubtful: true, ..word });
        }
        Ok(outcome.map_or_else(
            |core| {
                let needed = chosen.iter().zip(&obligations).filter(|(_, it)| core.contains(it));
                Answer::Conflict(needed.map(|(at, _)| *at).collect())
            },
            Answer::Run,
        ))
    }

    /// The automaton does not know `prev`, so with that it can only show a conflict.
    fn by_automaton(&self, chosen: &[usize], limits: &Limits) -> Result<Answer, Limit> {
        let whole = Formula::all(chosen.iter().map(|at| self.formulas[*at].clone()));
        let automaton = self.limits.translator().limits(limits.clone()).generalised(&whole)?;
        let atoms = Formula::all(self.formulas.clone());
        let letters = std::cell::RefCell::new(Letters::new(self.theory, &self.limits, &atoms));
        let step = |cube: &Cube| {
            let literals =
                cube.iter().map(|(atom, value)| (automaton.atoms()[atom.index()].as_str(), *value));
            letters.borrow_mut().with(literals)
        };
        // A step that is undecided counts as possible, and is asked about again if the run takes it.
        let Some((prefix, cycle)) =
            automaton.accepted_lasso(|cube| !matches!(step(cube), Ok(None)))
        else {
            return Ok(Answer::Conflict(chosen.to_vec()));
        };
        let mut word = Word {
            is_doubtful: self.theory.lookback(&whole) > 0,
            ..Word::new(Vec::new(), prefix.len())
        };
        for cube in prefix.iter().chain(&cycle) {
            let found = step(cube)?.ok_or(Limit::Arithmetic)?;
            word.steps.extend(found.steps);
            word.assignments.extend(found.assignments);
            word.is_doubtful |= found.is_doubtful;
        }
        Ok(Answer::Run(word))
    }
}

impl Searches {
    /// A run that meets the obligations, or a part of the initial state that has none.
    fn run(
        &mut self,
        obligations: &[Signal],
        theory: &Theory,
        limits: &Limits,
    ) -> Result<Result<Word, State>, Limit> {
        let Self { encoding, unrolling, search } = self;
        let (tableau, initial) = (&encoding.tableau, encoding.tableau.initial(obligations));
        let mut steps = FIRST_TURN + FIRST_TURN_A_GATE * tableau.circuit.gates.len() as u64;
        loop {
            let mut turn = Turn { limits, left: steps };
            let (outcome, tableau) = match unrolling.run(tableau, &initial, &mut turn) {
                Err(Stop::EndOfTurn) => {
                    let search = search.get_or_insert_with(|| Search::new(tableau.clone()));
                    let unused = std::mem::replace(&mut turn.left, steps);
                    let outcome = search.run(obligations, &mut turn);
                    // Neither search can go on, if neither did any work in a turn this long.
                    if unused == steps && turn.left == steps && steps > u64::from(u32::MAX) {
                        return Err(Limit::Arithmetic);
                    }
                    (outcome, search.tableau())
                }
                outcome => (outcome, tableau),
            };
            match outcome {
                Ok(Outcome::Run(solution)) => {
                    return Ok(Ok(encoding.word(tableau, solution, theory)));
                }
                Ok(Outcome::Conflict(core)) => return Ok(Err(core)),
                Err(Stop::Limit(limit)) => return Err(limit),
                Err(Stop::EndOfTurn) => steps = steps.saturating_add(steps / 2),
            }
        }
    }
}
