//! Spin's never claims.

mod write;
