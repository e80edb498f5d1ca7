//! The line that shows a long search's progress on a terminal.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};

use crate::cli::render::text::plain;
use crate::product::budget::Budget;

const REFRESH: Duration = Duration::from_millis(250);

/// Does `work`, and meanwhile shows what `budget` says of it.
pub(super) fn during<T>(budget: &Budget, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, finished) = mpsc::channel::<()>();
    let show = move || {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        let bar = ProgressBar::new_spinner()
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        let start = Instant::now();
        while finished.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
            let states = budget.states() as u64;
            let rate = HumanCount((states as f64 / start.elapsed().as_secs_f64()) as u64);
            let (states, memory) = (HumanCount(states), HumanBytes(budget.memory() as u64));
            let activity = budget.activity();
            bar.set_message(format!(
                "{states} states, {rate} a second, {memory}  {}",
                plain(&activity)
            ));
            bar.tick();
        }
        bar.finish_and_clear();
    };
    std::thread::scope(|scope| {
        // Without a thread for it, the work is done unwatched.
        let _ = std::thread::Builder::new().spawn_scoped(scope, show);
        let _running = running;
        work()
    })
}
