//! Running one piece of work on several threads.

use std::sync::{Mutex, PoisonError};
use std::thread;

/// Models evaluate expressions by recursion. This is enough for the deepest that they accept.
const STACK_BYTES: usize = 16 << 20;

/// Calls `work` on each item, side by side. This thread takes part, and where the system refuses
/// more threads it does their share too.
pub(super) fn each<T: Send>(items: &mut [T], work: impl Fn(&mut T) + Sync) {
    share(items.len(), items, work);
}

/// Calls `work` on each item, on at most `threads` threads.
pub(crate) fn share<T: Send>(threads: usize, items: &mut [T], work: impl Fn(&mut T) + Sync) {
    let helpers = threads.min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items.iter_mut());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    thread::scope(|scope| {
        for _ in 0..helpers {
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain);
        }
        drain();
    });
}
