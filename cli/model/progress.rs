//! The line that shows a long search's progress on a terminal.

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};
use lariat::properties::Progress;

use crate::render::text::plain;

/// It is drawn only on a terminal, and is wiped when it is dropped.
pub(super) struct ProgressLine(ProgressBar);

impl ProgressLine {
    pub(super) fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
        Self(ProgressBar::new_spinner().with_style(style))
    }

    /// A function that calls its argument while the line is off the screen.
    pub(super) fn hider(&self) -> impl Fn(&dyn Fn()) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |print| bar.suspend(print)
    }

    /// A callback for a checker. It draws nothing until some work has begun.
    pub(super) fn updater(&self) -> impl Fn(&Progress) + Send + Sync + use<> {
        let bar = self.0.clone();
        move |progress| {
            let (states, activity) = (progress.states(), plain(&progress.activity()));
            if bar.is_finished() || (states == 0 && activity.is_empty()) {
                return;
            }
            let rate = HumanCount((states as f64 / bar.elapsed().as_secs_f64()) as u64);
            let (states, memory) = (HumanCount(states), HumanBytes(progress.memory() as u64));
            bar.set_message(format!("{states} states, {rate} a second, {memory}  {activity}"));
            bar.tick();
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
