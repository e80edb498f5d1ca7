//! What is kept of a formula's quantifiers, once they have been expanded.

use std::fmt;
use std::sync::Arc;

use crate::base::Excerpt;
use crate::base::terminal::on_one_line;
use crate::ltl::syntax::Formula;

/// The text of a formula that has quantifiers. Reports show it in place of the expansion.
#[derive(Clone, Debug)]
pub(crate) struct Quantified {
    pub(super) excerpt: Arc<Excerpt>,
    /// The names of all its indices.
    pub indices: Vec<String>,
}

/// The body of a formula's outer `forall`s, for one value of each index.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub values: IndexValues,
    pub formula: Formula,
}

/// It displays as `i = 0, j = 2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IndexValues(pub(super) Arc<[(String, i128)]>);

impl Quantified {
    /// On one line.
    pub(crate) fn text(&self) -> String {
        on_one_line(self.excerpt.text())
    }

    /// The bytes of [`text`](Self::text) from which `part` was read.
    pub(crate) fn range_of(&self, part: &Formula) -> Option<(usize, usize)> {
        let (span, text) = (part.span_in(&self.excerpt)?, self.excerpt.text());
        let end = on_one_line(&text[..span.end]).len();
        Some((end - on_one_line(&text[span]).len(), end))
    }
}

impl IndexValues {
    /// As in `i and j`.
    pub(crate) fn names(&self) -> String {
        self.0.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" and ")
    }
}

impl fmt::Display for IndexValues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.0.iter().map(|(name, value)| format!("{name} = {value}"));
        f.write_str(&values.collect::<Vec<_>>().join(", "))
    }
}
