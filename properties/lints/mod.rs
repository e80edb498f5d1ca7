//! Faults that a property shows without any model.
