//! Promela, as Spin runs it.
