//! Results that are shown before the report is complete.

use std::fmt;

use super::{Layout, write_results};
use crate::base::terminal::{Length, columns, write_unstyled};
use crate::properties::report::CheckResult;

/// Results that are final while other checks go on, from
/// [`on_results`](crate::properties::Checker::on_results). Displayed one after another, and then
/// followed by [`Report::styled_rest`](super::Report::styled_rest), they make a whole report.
///
/// ```
/// use lariat::models::Loader;
/// use lariat::properties::{Checker, Verdict};
/// use lariat::{Cancel, Limits};
///
/// let model = Loader::new().parse("long.pml", "int n; init { do :: n++ od }")?;
/// let cancel = Cancel::new();
/// let checker = Checker::new(&model).limits(Limits::new().cancel(&cancel));
/// let checker = checker.on_results(move |early| {
///     assert_eq!(early.results()[0].verdict(), Verdict::Violated);
///     print!("{early}");
///     cancel.cancel();
/// });
/// let report = checker.formulas(["G(n != -1)", "G(n < 3)"])?;
/// assert_eq!(report.results()[0].verdict(), Verdict::Unknown);
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct EarlyResults {
    results: Vec<CheckResult>,
    layout: Layout,
    /// The result that was handed out before these.
    previous: Option<CheckResult>,
}

impl EarlyResults {
    /// `names` has the model and the name of every check of the report.
    pub(crate) fn new<'n>(
        results: Vec<CheckResult>,
        names: impl Iterator<Item = (Option<&'n str>, &'n str)>,
        previous: Option<CheckResult>,
    ) -> Self {
        Self { results, layout: Layout::of(names), previous }
    }

    /// In the order that they have in the report.
    pub fn results(&self) -> &[CheckResult] {
        &self.results
    }

    /// Displays as these results do, but with ANSI colours.
    pub fn styled(&self) -> impl fmt::Display {
        fmt::from_fn(|f| f.write_str(&self.text(f)))
    }

    fn text(&self, f: &fmt::Formatter<'_>) -> String {
        let (mut out, previous) = (String::new(), self.previous.as_ref());
        let start = write_results(
            &mut out,
            previous,
            &self.results,
            &self.layout,
            Length::of(f),
            columns(f),
        );
        out.split_off(start)
    }
}

/// As in a [`Report`](super::Report), with the same options.
impl fmt::Display for EarlyResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_unstyled(f, &self.text(f))
    }
}
