//! The kinds of model. None of them knows a search.

pub(crate) mod promela;
