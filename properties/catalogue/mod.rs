//! The catalogue of property patterns.
