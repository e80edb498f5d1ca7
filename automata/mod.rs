//! Büchi automata: translation from formulas, reduction, reading and writing.
//!
//! A [`Translator`] turns a formula, or an automaton that was [`Imported`] from a file, into an
//! [`Automaton`] with acceptance sets on its edges or a [`Buchi`] automaton with accepting states.
//! A `Buchi` dereferences to an `Automaton`, so both are walked and written in the same way.
//!
//! Each [`Edge`] reads one step of a run. Its *guard* is a condition on the atoms at that step,
//! and its *marks* are the acceptance sets that it is in.
//!
//! ```
//! use lariat::automata::Translator;
//!
//! let buchi = Translator::new().buchi(&"a U b".parse()?)?;
//! let done = buchi.edges(buchi.initial()).find(|edge| buchi.is_accepting(edge.target())).unwrap();
//! let cubes: Vec<_> = done.cubes().collect();
//! assert_eq!((cubes.len(), cubes[0][0].atom(), cubes[0][0].is_positive()), (1, "b", true));
//! # Ok::<(), lariat::Error>(())
//! ```
//!
//! Atoms are independent propositions unless the translator is given their [`Relations`]. Without
//! those an automaton does not know that `n > 5` implies `n > 3`.

mod automaton;
mod edge;
pub(crate) mod emptiness;
pub(crate) mod formats;
mod graph;
mod guard;
mod intersection;
mod reduce;
mod relations;
mod stutter;
mod terms;
mod translate;
mod translator;
mod words;
mod work;

pub use crate::base::Limit;
pub use automaton::{Automaton, Buchi};
pub use edge::{Edge, Literal, StateId};
pub use formats::Imported;
pub(crate) use guard::{AtomId, Cube, Guard, Guards};
pub use reduce::{Effort, Preference};
pub use relations::Relations;
pub use terms::simplify;
pub use translate::Algorithm;
pub use translator::Translator;
