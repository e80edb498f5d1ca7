//! The syntaxes in which a formula can be written.

/// Which tool's spelling and precedence a formula follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// Spot's precedence, with predicates such as `x > 3` as atoms.
    #[default]
    Default,
    /// As in an `ltl` block of a Promela model.
    Promela,
    /// As `spin -f` and ltl2ba read their argument.
    Spin,
    /// As Spot reads it, which splits `Fault` into `F ault`.
    Spot,
    /// As NuSMV reads an `LTLSPEC`, with the functions that FRET writes.
    Smv,
}
