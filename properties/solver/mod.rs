//! Satisfiability of formulas, with the arithmetic of their atoms. docs/solver.md has the method.
//!
//! A [`Theory`] says what the names in atoms are. A [`Problem`] answers which of a list of formulas
//! can hold together, with a [`Word`] or a conflict. A [`Solver`] asks about one formula at a time.

// Each module uses only those on later lines:
//
//   guesses                       what an answer may rest on
//   satisfy, conflicts            single formulas, and smallest conflicts
//   problem                       the two searches in turns
//   unrolling, search             lassos of one length, and a search that can prove there is none
//   values, sat                   numbers for a lasso, and clauses for a step
//   tableau, atoms                formulas and atoms as a circuit
//   theory, word                  the sorts of variables, and runs
//   arithmetic, circuit, limits

mod arithmetic;
mod atoms;
mod circuit;
mod conflicts;
mod guesses;
mod limits;
mod problem;
mod sat;
mod satisfy;
mod search;
mod tableau;
#[cfg(test)]
mod tests;
mod theory;
mod unrolling;
mod values;
mod word;

pub(crate) use conflicts::Conflicts;
pub(crate) use limits::SolverLimits;
pub(crate) use problem::{Answer, Letters, Problem};
pub(crate) use satisfy::Solver;
pub(crate) use theory::{Declarations, Declared, Theory};
pub(crate) use word::{Letter, Word};
