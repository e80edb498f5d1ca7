//! Shortening the way to a failed assertion or a deadlock, by breadth-first searches from points
//! along it.

use hashbrown::HashMap;

use crate::base::Result;
use crate::product::budget::Budget;
use crate::product::model::path::{End, Path, trimmed, unrepeatable};
use crate::product::model::successors::{Outcome, Successors};
use crate::product::model::{BoundModel, Choice, Stepper};
use crate::product::space::graph::Flaw;
use crate::product::space::lists::ListSet;

/// The most searches after the one from the start. Together they get as much work as that one.
const HOPS: usize = 40;
/// The states of the old path get one part in this many of the memory. If they need more, the path
/// is not shortened.
const MEMORY_SHARE: usize = 4;
/// What a state along the old way takes besides its words.
const STATE_BYTES: usize = 96;

/// A state, or `None` for the start, whose successors are the initial states.
type Origin<'s> = Option<&'s [u64]>;

/// Choices, and the states that they reach.
type Way = (Vec<Choice>, Vec<Vec<u64>>);

struct Shortener<'a> {
    stepper: Box<dyn Stepper + 'a>,
    flaw: Flaw,
    successors: Successors,
}

/// A state in the tree of one breadth-first search.
struct Reached {
    parent: Option<usize>,
    /// The step from its parent.
    choice: Choice,
    depth: usize,
    /// Its length with its trailing zeros, which the model needs back.
    words: usize,
}

/// What one search gains.
enum Hop {
    /// A way to the flaw itself.
    Arrival(Vec<Choice>),
    /// A way to where this many of the old choices led.
    Rejoins(Vec<Choice>, usize),
}

/// A path to `flaw` that is no longer than `path`. Each search, or *hop*, goes on from where the
/// last one rejoined the old path. Together they expand about `work` states.
pub(in crate::product) fn shortened(
    model: &dyn BoundModel,
    flaw: Flaw,
    path: &Path,
    work: usize,
    budget: &Budget,
) -> Result<Path> {
    let mut shortener =
        Shortener { stepper: model.stepper(), flaw, successors: Successors::default() };
    let Some((old, states)) = shortener.walk(&path.choices, budget)? else {
        return Ok(path.clone());
    };
    let mut places = HashMap::new();
    places.extend(states.iter().enumerate().map(|(at, state)| (trimmed(state), at + 1)));
    let (mut choices, mut taken, mut hops) = (Vec::new(), 0, 0);
    while taken < states.len() && hops <= HOPS && budget.limits.check().is_ok() {
        let from = taken.checked_sub(1).map(|last| &*states[last]);
        let work = work / 2 / if hops == 0 { 1 } else { HOPS };
        match shortener.hop(from, (&old, taken), &places, work)? {
            Hop::Arrival(rest) => {
                return Ok(Path { choices: [choices, rest].concat(), end: End::Open });
            }
            Hop::Rejoins(way, further) => {
                choices.extend(way);
                taken = further;
            }
        }
        hops += 1;
    }
    choices.extend(&old[taken..]);
    Ok(Path { choices, end: End::Open })
}

/// `Some` if `from`, which has these `successors`, has the flaw. For a failure it holds the step
/// that fails.
pub(super) fn flaw_at(
    stepper: &mut dyn Stepper,
    flaw: Flaw,
    from: Origin,
    successors: &Successors,
) -> Result<Option<Option<Choice>>> {
    Ok(match (flaw, from) {
        (Flaw::Failure, _) => {
            let failed = successors.steps.iter().position(|step| step.outcome != Outcome::Done);
            failed.map(|failed| Some(Choice(failed as u32)))
        }
        (Flaw::Deadlock, Some(state)) if successors.steps.is_empty() => {
            (!stepper.is_valid_end(state)?).then_some(None)
        }
        (Flaw::Deadlock, _) => None,
    })
}

impl Shortener<'_> {
    /// The choices as far as the first flaw, and the states that they reach before it.
    /// `None` if there is no room or time for them.
    fn walk(&mut self, choices: &[Choice], budget: &Budget) -> Result<Option<Way>> {
        let (mut states, mut bytes, mut reservation) =
            (Vec::<Vec<u64>>::new(), 0, budget.reservation());
        while bytes <= budget.max_memory / MEMORY_SHARE && reservation.tick(|| bytes).is_ok() {
            if let Some(last) = self.expand(states.last().map(Vec::as_slice))? {
                let choices = choices[..states.len()].iter().copied().chain(last).collect();
                return Ok(Some((choices, states)));
            }
            let step =
                choices.get(states.len()).and_then(|at| self.successors.steps.get(at.0 as usize));
            let target = self.successors.target(step.ok_or_else(unrepeatable)?);
            bytes += size_of_val(target) + STATE_BYTES;
            states.push(target.to_vec());
        }
        Ok(None)
    }

    /// Loads the successors, and looks for the flaw there.
    fn expand(&mut self, from: Origin) -> Result<Option<Option<Choice>>> {
        self.successors.clear();
        self.stepper.steps_from(from, &mut self.successors)?;
        flaw_at(&mut *self.stepper, self.flaw, from, &self.successors)
    }

    /// Searches breadth first from `from`, where the first `taken` of the `old` choices lead.
    /// `places` gives for each state of the old path how many choices lead to it.
    fn hop(
        &mut self,
        from: Origin,
        (old, taken): (&[Choice], usize),
        places: &HashMap<&[u64], usize>,
        mut work: usize,
    ) -> Result<Hop> {
        let mut seen = ListSet::default();
        let mut tree: Vec<Reached> = Vec::new();
        let way_to = |tree: &[Reached], end: Option<usize>| {
            let back = std::iter::successors(end, |&at| tree[at].parent).map(|at| tree[at].choice);
            let mut way: Vec<_> = back.collect();
            way.reverse();
            way
        };
        // The most steps saved, how far along the old way that is, and the state there.
        let mut best = None;
        let (mut current, mut state) = (None, Vec::new());
        loop {
            let position = if current.is_some() { Some(&*state) } else { from };
            if let Some(last) = self.expand(position)? {
                return Ok(Hop::Arrival(way_to(&tree, current).into_iter().chain(last).collect()));
            }
            let depth = current.map_or(0, |at: usize| tree[at].depth) + 1;
            for (choice, step) in (0..).zip(&self.successors.steps) {
                if step.outcome == Outcome::Fault {
                    continue;
                }
                let target = self.successors.target(step);
                if seen.intern(trimmed(target)) as usize == tree.len() {
                    if let Some(&further) = places.get(trimmed(target))
                        && let Some(saved) = further.checked_sub(taken + depth)
                    {
                        best = best.max(Some((saved, further, tree.len())));
                    }
                    tree.push(Reached {
                        parent: current,
                        choice: Choice(choice),
                        depth,
                        words: target.len(),
                    });
                }
            }
            let next = current.map_or(0, |at| at + 1);
            work = work.saturating_sub(1);
            if work == 0 || next == tree.len() {
                break;
            }
            current = Some(next);
            state.clear();
            state.extend_from_slice(seen.get(next as u32));
            state.resize(tree[next].words, 0);
        }
        Ok(match best {
            Some((_, further, end)) => Hop::Rejoins(way_to(&tree, Some(end)), further),
            None => Hop::Rejoins(vec![old[taken]], taken + 1),
        })
    }
}
