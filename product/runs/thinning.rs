//! Shortening a prefix by leaving steps out. Most steps of a random dive have no part in what it
//! finds. Each shorter candidate is walked on the model, and kept only if it still reaches the
//! target.

use std::collections::BTreeSet;

use super::shortcut::flaw_at;
use super::turn::{Turn, WINDOWS};
use crate::base::Result;
use crate::product::model::path::{End, Path};
use crate::product::model::successors::Participants;
use crate::product::model::successors::{Outcome, Successors};
use crate::product::model::{BoundModel, Choice, Stepper, Truth};
use crate::product::query::Target;
use crate::product::query::moves::MoveCache;
use crate::product::query::scheduling::Scheduling;
use crate::product::space::lists::ListSet;

struct Thinner<'a> {
    stepper: Box<dyn Stepper + 'a>,
    target: Target<'a>,
    cache: Option<MoveCache<'a>>,
    truths: Vec<Truth>,
    valuations: ListSet<Truth>,
    /// How many more states all attempts together may expand.
    work: usize,
    /// The shortest way so far, in both forms.
    turns: Vec<Turn>,
    choices: Vec<Choice>,
}

/// Tries `path` without each process, then without each kind of turn, then without each window of
/// steps. A path with a cycle stays as it is.
pub(in crate::product) fn thinned(
    model: &dyn BoundModel,
    probes: usize,
    target: Target,
    path: Path,
    work: usize,
) -> Result<Path> {
    if path.end != End::Open {
        return Ok(path);
    }
    let mut thinner = Thinner {
        stepper: model.stepper(),
        target,
        cache: if let Target::Run(query) = target {
            Some(MoveCache::new(query, Scheduling::new(query, &Participants::default()).acceptance))
        } else {
            None
        },
        truths: vec![Truth::False; probes],
        valuations: ListSet::default(),
        work,
        turns: Vec::new(),
        choices: path.choices.clone(),
    };
    // The first attempt follows the path as it is, to learn its turns.
    let mut given = path.choices.iter();
    thinner.attempt(|_| given.next().map(|choice| choice.0 as usize))?;
    let kinds: BTreeSet<_> = thinner.turns.iter().copied().collect();
    for mover in kinds.iter().map(|turn| turn.mover).collect::<BTreeSet<_>>() {
        thinner.without(|_, turn| turn.mover == mover)?;
    }
    for kind in kinds {
        thinner.without(|_, turn| turn == kind)?;
    }
    for width in WINDOWS {
        let mut start = 1;
        while start + width <= thinner.turns.len() && thinner.work > 0 {
            if !thinner.without(|at, _| (start..start + width).contains(&at))? {
                start += Turn::shift(width);
            }
        }
    }
    Ok(Path { choices: thinner.choices, end: End::Open })
}

impl Thinner<'_> {
    /// Tries the path without the turns that `is_dropped` picks, and without any that become
    /// impossible. True if that shortens it.
    fn without(&mut self, is_dropped: impl Fn(usize, Turn) -> bool) -> Result<bool> {
        if self.work == 0 {
            return Ok(false);
        }
        let mut kept = Turn::kept(&self.turns, is_dropped).into_iter();
        self.attempt(|successors| kept.find_map(|turn| turn.among(successors)))
    }

    /// Walks the steps that `pick` chooses. True if that reaches the target in fewer steps than the
    /// best path, which it then replaces.
    fn attempt(&mut self, mut pick: impl FnMut(&Successors) -> Option<usize>) -> Result<bool> {
        let (mut turns, mut choices) = (Vec::new(), Vec::new());
        let (mut successors, mut state) = (Successors::default(), Vec::new());
        let mut phases = BTreeSet::from([0]);
        self.stepper.steps_from(None, &mut successors)?;
        while let Some(at) = pick(&successors).filter(|_| self.work > 0) {
            let Some(step) = successors.steps.get(at).filter(|step| step.outcome != Outcome::Fault)
            else {
                break;
            };
            turns.push(Turn::of(&successors, at));
            choices.push(Choice(at as u32));
            state.clear();
            state.extend_from_slice(successors.target(step));
            successors.clear();
            self.stepper.steps_from(Some(&state), &mut successors)?;
            self.work -= 1;
            if let Some(last) = self.arrival(&state, &successors, &mut phases)? {
                choices.extend(last);
                let is_shorter = choices.len() < self.choices.len();
                if is_shorter || self.turns.is_empty() {
                    (self.turns, self.choices) = (turns, choices);
                }
                return Ok(is_shorter);
            }
        }
        Ok(false)
    }

    /// `Some` if the target is reached in `state`, as for [`flaw_at`]. `phases` are the states that
    /// the observer can be in, and are moved on.
    fn arrival(
        &mut self,
        state: &[u64],
        successors: &Successors,
        phases: &mut BTreeSet<u32>,
    ) -> Result<Option<Option<Choice>>> {
        if let Target::Flaws(&[flaw]) = self.target {
            return flaw_at(&mut *self.stepper, flaw, Some(state), successors);
        }
        let Some(cache) = &mut self.cache else { return Ok(None) };
        self.stepper.probe(state, &mut self.truths)?;
        let valuation = self.valuations.intern(&self.truths);
        for phase in std::mem::take(phases) {
            let moves = cache.moves(phase, valuation, &self.valuations);
            if moves.iter().any(|next| next.is_final) {
                return Ok(Some(None));
            }
            phases.extend(moves.iter().map(|next| next.target));
        }
        Ok(None)
    }
}
