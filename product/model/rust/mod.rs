//! Models that are Rust code.

#[cfg(feature = "stateright")]
mod stateright;
mod steps;
mod variables;

use std::hash::Hash;

#[cfg(feature = "stateright")]
pub use self::stateright::Stateright;
pub use self::steps::{Step, Steps};
pub use self::variables::{Value, Variables};

/// A system written in Rust, for a [`Checker`](crate::properties::Checker) to explore.
///
/// Every method must depend on its arguments alone. A run that reaches a state without successors
/// repeats that state for ever.
///
/// ```
/// use lariat::product::{Model, Steps, Variables};
/// use lariat::properties::Checker;
///
/// /// A counter that goes up to its limit, and may be reset on the way.
/// struct Counter(u8);
///
/// impl Model for Counter {
///     type State = u8;
///
///     fn initial_states(&self) -> Vec<u8> {
///         vec![0]
///     }
///
///     fn successors(&self, &n: &u8, steps: &mut Steps<u8>) {
///         if n < self.0 {
///             steps.push(n + 1).label("count");
///         }
///         if n > 0 {
///             steps.push(0).label("reset");
///         }
///     }
///
///     fn variables(&self) -> Variables<'_, u8> {
///         Variables::new().with("n", |&n: &u8| n).with("full", |&n: &u8| n == self.0)
///     }
/// }
///
/// let checker = Checker::new(&Counter(3));
/// checker.formula("G(full -> X(n == 0))")?.assert_passed();
/// assert!(!checker.formula("F full")?.passed());
/// # Ok::<(), lariat::Error>(())
/// ```
pub trait Model: Sync {
    /// All that the system's future depends on. States are stored whole, so no two are confused.
    type State: Clone + Eq + Hash + Send + Sync;

    /// The states in which a run can start.
    fn initial_states(&self) -> Vec<Self::State>;

    /// Pushes each step that can be taken in `state`, always in the same order.
    fn successors(&self, state: &Self::State, steps: &mut Steps<Self::State>);

    /// The names that formulas can use, and that runs show.
    fn variables(&self) -> Variables<'_, Self::State>;

    /// Whether a state without successors is a valid end state. By default it is a deadlock.
    fn is_valid_end(&self, _state: &Self::State) -> bool {
        false
    }

    /// A state that is symmetric to `state`, to be searched in its place: say, the same with its
    /// processes sorted. The search is smallest if all symmetric states give the same one.
    ///
    /// Lariat cannot prove that the two behave alike, so a wrong form can give a wrong `holds`. It
    /// tries the form on a sample of states, and ignores it with a warning if that fails. The form is
    /// not used under fairness, nor for a formula that reads a variable which it changes.
    fn canonical(&self, _state: &Self::State) -> Option<Self::State> {
        None
    }
}
