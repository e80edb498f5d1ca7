//! Büchi automata: translation from formulas, reduction, reading and writing.

pub(crate) mod limits;
