//! The branch that a step takes: its statements in order, as reports list them.

use crate::base::Place;
use crate::models::promela::program::{Action, Transition};
use crate::models::promela::syntax::quotation;
use crate::product::model::Executed;

/// How many statements are listed at each end of a long step, and up to a failure.
const KEPT: usize = 100;

/// A statement of the step, before its text is worked out.
pub(super) struct Entry<'a> {
    pub process: &'a str,
    pub place: &'a Place,
    /// What to show in place of the text at `place`.
    pub text: Option<&'a str>,
    pub fails: bool,
}

/// Each transition comes with its process, and with whether it fails.
pub(super) fn entries<'a>(
    transitions: impl ExactSizeIterator<Item = (&'a str, &'a Transition, bool)>,
) -> Vec<Entry<'a>> {
    let is_alone = transitions.len() == 1;
    let (mut entries, mut previous) = (Vec::<Entry<'_>>::new(), None);
    for (process, transition, fails) in transitions {
        let text = match transition.action {
            Action::Join if !is_alone => continue,
            Action::Join => Some("(leaves atomic)"),
            Action::Terminate => Some("(ends)"),
            _ => None,
        };
        let is_repeated =
            previous.replace(transition).is_some_and(|it| std::ptr::eq(it, transition));
        let place = &transition.place;
        match entries.last_mut() {
            // One macro or one `for` may stand for several transitions.
            Some(last) if !is_repeated && last.process == process && last.place.is_same(place) => {
                last.fails |= fails;
            }
            _ => entries.push(Entry { process, place, text, fails }),
        }
    }
    entries
}

/// The entries with their text, without the middle of a very long step.
pub(super) fn listed(entries: &[Entry<'_>]) -> Vec<Executed> {
    let failure = entries.iter().position(|entry| entry.fails);
    let is_kept = |at: usize| {
        at < KEPT
            || at + KEPT >= entries.len()
            || failure.is_some_and(|failure| (at..at + KEPT).contains(&failure))
    };
    let mut next = 0;
    let kept = entries.iter().enumerate().filter(|&(at, _)| is_kept(at));
    let executed = kept.map(|(at, entry)| Executed {
        skipped: at - std::mem::replace(&mut next, at + 1),
        process: entry.process.to_owned(),
        place: entry.place.clone(),
        text: entry.text.map_or_else(|| quotation(entry.place), str::to_owned),
        fails: entry.fails,
    });
    executed.collect()
}
