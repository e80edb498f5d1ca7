//! The automata of a report's formulas, their pictures, and their states along runs.

use hashbrown::HashMap;
use lariat::Limits;
use lariat::automata::{Buchi, Translator};
use lariat::ltl::Formula;
use lariat::properties::Analyser;

use crate::render::picture;
use crate::render::text::counted;
use lariat::product::{Run, RunStep};

/// A larger automaton is not drawn, since its picture could not be read.
const MOST_EDGES: usize = 120;

/// The translation gives up at this many states before reduction.
const MOST_STATES: usize = 2000;

/// The steps of work for all translations of one page, so that they do not hold up the report.
const MOST_WORK: u64 = 2_000_000_000;

/// How many edges Graphviz lays out between two looks at the deadline.
const EDGES_AT_ONCE: usize = 200;

/// Finding an automaton's path costs memory for each pair of a state and a step.
const MOST_PAIRS: usize = 2_000_000;

/// In pixels.
const WIDEST_BESIDE: usize = 640;

/// Which of a formula's runs an automaton accepts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Satisfying,
    Violating,
}

/// An automaton and its picture.
pub(super) struct Drawing {
    automaton: Buchi,
    pub svg: String,
}

/// The drawings of one page, by the text of their formula. An automaton that is too large has none.
pub(super) struct Drawings<'a>(HashMap<(&'a str, Side), Drawing>);

impl<'a> Drawings<'a> {
    /// `runs` are those of each formula's results.
    pub(super) fn new(
        wanted: impl Iterator<Item = (&'a str, Side)>,
        runs: &HashMap<&str, Vec<&Run>>,
        limits: &Limits,
    ) -> Self {
        let translator =
            Translator::new().max_states(MOST_STATES).limits(limits.clone()).max_work(MOST_WORK);
        let analyser = Analyser::new().limits(limits.clone());
        let translate = |text: &str, side| {
            let formula: Formula = text.parse().ok()?;
            let formula = if side == Side::Violating { formula.negated() } else { formula };
            // A model can have variables where the analyser guesses constants, and values that are
            // missing or wrap. A picture must not lack the edges that these take.
            let is_unguessed = analyser.assumed_distinct(&[&formula]).next().is_none();
            let mut steps = runs.get(text).into_iter().flatten().flat_map(|run| run.steps());
            let relations = is_unguessed
                .then(|| analyser.relations(&formula))
                .filter(|relations| steps.all(|step| relations.allow(|atom| step.atom(atom))))
                .unwrap_or_default();
            let related = translator.clone().relations(relations);
            related.buchi(&formula).ok().filter(|buchi| buchi.edge_count() <= MOST_EDGES)
        };
        let mut seen = hashbrown::HashSet::new();
        let distinct = wanted.filter(|key| seen.insert(*key));
        let mut found = distinct.filter_map(|key| Some((key, translate(key.0, key.1)?)));
        let mut drawings = HashMap::new();
        while limits.check().is_ok() {
            let (mut batch, mut edges) = (Vec::new(), 0);
            while edges < EDGES_AT_ONCE
                && let Some(next) = found.next()
            {
                edges += next.1.edge_count() + 1;
                batch.push(next);
            }
            if batch.is_empty() {
                break;
            }
            let graphs: Vec<_> = batch.iter().map(|(_, automaton)| automaton.to_dot()).collect();
            let drawn = batch.into_iter().zip(picture::svgs(&graphs).unwrap_or_default());
            drawings.extend(drawn.map(|((key, automaton), svg)| (key, Drawing { automaton, svg })));
        }
        Self(drawings)
    }

    pub(super) fn get(&self, formula: &'a str, side: Side) -> Option<&Drawing> {
        self.0.get(&(formula, side))
    }
}

impl Drawing {
    pub(super) fn size(&self) -> String {
        counted(self.automaton.state_count() as u64, "state")
    }

    /// In pixels. Graphviz gives it in points, and layout-rs in pixels.
    fn width(&self) -> usize {
        let value = self.svg.split("width=\"").nth(1).and_then(|rest| rest.split('"').next());
        match value.unwrap_or_default().split_once("pt") {
            Some((points, _)) => points.parse().map_or(0, |points: usize| points * 4 / 3),
            None => value.and_then(|pixels| pixels.parse().ok()).unwrap_or(0),
        }
    }

    /// It shrinks to fit down to this many pixels, at which its labels can still be read.
    pub(super) fn least_width(&self) -> usize {
        self.width() / 2
    }

    /// Whether it can be read beside the sequence chart. If not, it goes below.
    pub(super) fn is_narrow(&self) -> bool {
        self.width() <= WIDEST_BESIDE
    }

    /// For each step, the automaton's state after it: one for each pass, if the step is in the
    /// cycle.
    pub(super) fn states_along(&self, run: &Run) -> Option<Vec<Vec<usize>>> {
        let steps: Vec<_> = run.steps().collect();
        let atoms = self.automaton.atoms();
        let shows = |step: &RunStep, atom: &String| step.atoms().any(|(name, _)| name == atom);
        let is_whole =
            |step: &&RunStep| step.skipped() == 0 && atoms.iter().all(|it| shows(step, it));
        if !steps.iter().all(is_whole) || steps.len() * self.automaton.state_count() > MOST_PAIRS {
            return None;
        }
        let value = |atom: &str, step: usize| steps[step].atom(atom);
        let states = self.automaton.states_along(run.prefix().len(), steps.len(), value)?;
        Some(states.iter().map(|turns| turns.iter().map(|state| state.index()).collect()).collect())
    }
}
