//! What every layer needs, and which knows none of them.

pub(crate) mod limits;
