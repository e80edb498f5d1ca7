//! Spin's never claims.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use self::read::read;
