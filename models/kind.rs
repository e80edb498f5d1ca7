//! The kinds of model, and the file extensions that stand for them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::ltl::atom::Arithmetic;

/// The kinds of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Spin's language.
    Promela,
    /// A state graph in the Hanoi Omega-Automata format.
    Hoa,
    /// A state graph in Graphviz's language.
    Dot,
    /// A labelled transition system in the Aldebaran format.
    Aut,
    /// A program that speaks the line protocol.
    Program,
    /// A log with a header and a row for each step.
    Csv,
    /// A log with a JSON object for each step.
    Jsonl,
    /// A log in either of those two formats: JSON Lines if it starts with `{`.
    Log,
    /// Checked from a test, through the library.
    Rust,
}

/// What messages call standard input, whose path is `-`.
pub(crate) const STDIN: &str = "<stdin>";

const EXTENSIONS: [(Kind, &[&str]); 8] = [
    (Kind::Promela, &["pml", "prom", "promela", "pr"]),
    (Kind::Hoa, &["hoa"]),
    (Kind::Dot, &["dot", "gv"]),
    (Kind::Aut, &["aut"]),
    (Kind::Program, &["py"]),
    (Kind::Csv, &["csv", "tsv"]),
    (Kind::Jsonl, &["jsonl", "ndjson", "json"]),
    (Kind::Log, &["log"]),
];

impl Kind {
    pub(crate) fn arithmetic(self) -> Arithmetic {
        match self {
            Self::Promela => Arithmetic::Wrapping,
            Self::Csv | Self::Jsonl | Self::Log => Arithmetic::Fractional,
            Self::Hoa | Self::Dot | Self::Aut | Self::Program | Self::Rust => {
                Arithmetic::Truncating
            }
        }
    }

    pub(crate) fn is_log(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl | Self::Log)
    }

    /// A log's extension may be followed by what rotation adds, as in `app.csv.2.gz`.
    pub(crate) fn of_extension(path: &Path) -> Option<Self> {
        let kind = |extension: &str| {
            EXTENSIONS.iter().find(|(_, known)| known.contains(&extension)).map(|(kind, _)| *kind)
        };
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let plain = name.strip_suffix(".gz").unwrap_or(&name);
        let unrotated = plain.trim_end_matches(|c: char| c.is_ascii_digit() || ".-_".contains(c));
        let of_log = unrotated.rsplit_once('.').and_then(|it| kind(it.1)).filter(|it| it.is_log());
        let own = name.rsplit_once('.').and_then(|it| kind(it.1));
        own.or(of_log).or((name == "-" || is_compressed(path)).then_some(Self::Log))
    }
}

pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz"))
}
