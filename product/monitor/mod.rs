//! Checking a finite run against a formula, one step at a time and in constant memory.

mod events;
mod follower;
mod keys;
mod machine;
mod row;
mod side;
#[cfg(test)]
mod tests;
mod watch;

pub use self::events::{Monitor, MonitorVerdict};
pub(crate) use self::follower::{Ending, Example, Follower, Role, Tally};
pub(crate) use self::machine::ProbeMonitor;
pub(crate) use self::row::{Position, ShownRow};
pub(crate) use self::watch::Watch;
