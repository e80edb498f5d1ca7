//! The library's enums as the values of flags, each with its name and its help.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use lariat::automata::Algorithm;
use lariat::ltl::{Dialect, Target};
use lariat::models::{Jit, Kind};
use lariat::product::{AtEnd, Cycles, Fairness, Order};
use lariat::properties::{EmptyCell, Vacuity};

/// A value's name on the command line, the value, and its help, which may be empty.
type Choice<T> = (&'static str, T, &'static str);

pub(crate) const ALGORITHM: &[Choice<Algorithm>] = &[
    (
        "tuned",
        Algorithm::Tuned,
        "GPVW's expansion, with states keyed by their obligations and acceptance on edges",
    ),
    ("gpvw", Algorithm::Gpvw, "Gerth, Peled, Vardi and Wolper's tableau as published"),
];

pub(crate) const AT_END: &[Choice<AtEnd>] = &[
    ("unknown", AtEnd::Unknown, "They are unknown"),
    ("stutter", AtEnd::Stutter, "The last row repeats for ever, which decides them"),
    ("pass", AtEnd::Pass, "They are unknown, and pass"),
];

pub(crate) const CYCLES: &[Choice<Cycles>] = &[
    ("auto", Cycles::Auto, "Whichever suits each property"),
    ("ndfs", Cycles::Ndfs, "Nested depth-first search"),
    ("scc", Cycles::Scc, "Strongly connected components"),
];

pub(crate) const TARGET: &[Choice<Target>] = &[
    ("spin", Target::Spin, "For an ltl block, or for spin -f"),
    ("smv", Target::Smv, "For an LTLSPEC of NuSMV"),
    ("spot", Target::Spot, "For Spot's tools"),
    ("latex", Target::Latex, "For LaTeX's math mode"),
];

pub(crate) const DIALECT: &[Choice<Dialect>] = &[
    ("default", Dialect::Default, "Spot's binding, with predicates such as x > 3 as atoms"),
    ("promela", Dialect::Promela, "As in an ltl block of a Promela model"),
    ("smv", Dialect::Smv, "As NuSMV reads an LTLSPEC, with the functions that FRET writes"),
    ("spin", Dialect::Spin, "As spin -f and ltl2ba read their argument"),
    ("spot", Dialect::Spot, "As Spot reads it, which splits Fault into F ault"),
];

pub(crate) const EMPTY_CELL: &[Choice<EmptyCell>] = &[
    ("same", EmptyCell::Same, "It has the value that it had in the row before"),
    ("any", EmptyCell::Any, "Nothing"),
];

pub(crate) const FAIRNESS: &[Choice<Fairness>] = &[
    ("none", Fairness::None, "Every run counts"),
    ("weak", Fairness::Weak, "A process that stays enabled moves in the end"),
    (
        "strong",
        Fairness::Strong,
        "A process that is enabled infinitely often moves infinitely often",
    ),
];

pub(crate) const JIT: &[Choice<Jit>] = &[
    ("auto", Jit::Auto, "Once a search is large enough to repay compiling"),
    ("on", Jit::On, ""),
    ("off", Jit::Off, ""),
];

pub(crate) const KIND: &[Choice<Kind>] = &[
    ("promela", Kind::Promela, ""),
    ("hoa", Kind::Hoa, ""),
    ("dot", Kind::Dot, ""),
    ("aut", Kind::Aut, ""),
    ("program", Kind::Program, ""),
    ("csv", Kind::Csv, ""),
    ("jsonl", Kind::Jsonl, ""),
    ("log", Kind::Log, "CSV or JSON Lines, as its first row shows"),
];

pub(crate) const ORDER: &[Choice<Order>] = &[
    ("mixed", Order::Mixed, "Breadth first, with deep dives in between"),
    ("dfs", Order::Dfs, "Depth first, on one thread"),
    ("bfs", Order::Bfs, "Breadth first"),
];

pub(crate) const VACUITY: &[Choice<Vacuity>] = &[
    ("off", Vacuity::Off, "It is not looked for"),
    ("warn", Vacuity::Warn, "It is reported, and passes"),
    ("deny", Vacuity::Deny, "A vacuous property fails"),
    ("strict", Vacuity::Strict, "A property with any part that does not matter fails"),
];

/// The parser of a flag that takes one of `choices`.
pub(crate) fn one_of<T: Copy + Send + Sync>(
    choices: &'static [Choice<T>],
) -> impl TypedValueParser<Value = T> {
    let values = choices.iter().map(|&(name, _, help)| match help {
        "" => PossibleValue::new(name),
        help => PossibleValue::new(name).help(help),
    });
    PossibleValuesParser::new(values).try_map(|given| {
        let chosen = choices.iter().find(|(name, ..)| *name == given);
        chosen.map(|&(_, value, _)| value).ok_or("no such value")
    })
}
