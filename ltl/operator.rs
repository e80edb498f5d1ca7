//! The operators of formulas.

/// The largest bound of `X[n]`, `F[m..n]` and `G[m..n]`.
pub(crate) const MAX_BOUND: u32 = 1_000_000;

/// The largest bound of a past operator. An automaton needs a memory for each step of it.
pub(crate) const MAX_PAST_BOUND: u32 = 10_000;

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unary {
    /// `!a`
    Not,
    /// `X a`: `a` holds at the next step.
    Next,
    /// `F a`: `a` holds now or later.
    Eventually,
    /// `G a`: `a` holds now and at every later step.
    Always,
    /// `Y a`: there is a previous step, and `a` held there.
    Yesterday,
    /// `Z a`: this is the first step, or `a` held at the previous one.
    WeakYesterday,
    /// `O a`: `a` holds now or held earlier.
    Once,
    /// `H a`: `a` holds now and held at every earlier step.
    Historically,
}

/// An operator with one operand and a window of steps ahead or back, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bounded {
    /// `X[n] a`: `a` holds `n` steps from now.
    Next(u32),
    /// `F[m..n] a`: `a` holds at some step from `m` to `n` steps ahead.
    Eventually(u32, u32),
    /// `G[m..n] a`: `a` holds at every step from `m` to `n` steps ahead.
    Always(u32, u32),
    /// `Y[n] a`: there is a step `n` steps back, and `a` held there.
    Yesterday(u32),
    /// `O[m..n] a`: `a` held at some step from `m` to `n` steps back.
    Once(u32, u32),
    /// `H[m..n] a`: `a` held at every step that there is from `m` to `n` steps back.
    Historically(u32, u32),
}

impl Bounded {
    /// How far away the window's nearest and furthest steps are.
    pub(crate) fn window(self) -> (u32, u32) {
        match self {
            Self::Next(steps) | Self::Yesterday(steps) => (steps, steps),
            Self::Eventually(from, to)
            | Self::Always(from, to)
            | Self::Once(from, to)
            | Self::Historically(from, to) => (from, to),
        }
    }

    /// The same operator with another window. `X` and `Y` take its far end.
    pub(crate) fn with_window(self, from: u32, to: u32) -> Self {
        match self {
            Self::Next(_) => Self::Next(to),
            Self::Yesterday(_) => Self::Yesterday(to),
            Self::Eventually(..) => Self::Eventually(from, to),
            Self::Always(..) => Self::Always(from, to),
            Self::Once(..) => Self::Once(from, to),
            Self::Historically(..) => Self::Historically(from, to),
        }
    }

    pub(crate) fn is_past(self) -> bool {
        matches!(self, Self::Yesterday(_) | Self::Once(..) | Self::Historically(..))
    }

    /// Whether the operand must hold throughout the window, and not only somewhere in it.
    pub(crate) fn is_universal(self) -> bool {
        matches!(self, Self::Always(..) | Self::Historically(..))
    }
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Binary {
    /// `a -> b`
    Implies,
    /// `a <-> b`
    Equivalent,
    /// `a xor b`
    Xor,
    /// `a U b`: `b` holds now or later, and `a` at every step before that.
    Until,
    /// `a W b`: `a U b`, or `G a`.
    WeakUntil,
    /// `a R b`: `a M b`, or `G b`.
    Release,
    /// `a M b`: `b U (a & b)`.
    StrongRelease,
    /// `a S b`: `b` holds now or held earlier, and `a` at every step after that.
    Since,
    /// `a U[m..n] b`: `b` holds from `m` to `n` steps ahead, and `a` from now until just before.
    BoundedUntil(u32, u32),
    /// `a S[m..n] b`: `b` held from `m` to `n` steps back, and `a` at every step after that.
    BoundedSince(u32, u32),
}

/// An operator with any number of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Junction {
    /// `a & b & c`
    And,
    /// `a | b | c`
    Or,
}
