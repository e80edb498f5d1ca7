//! The HTML report: one page that needs no server and no network.
//!
//! Everything is drawn here, so the page reads well with scripts off, and with styles too. Its script only filters,
//! and steps through runs.

mod automata;
mod card;
mod listing;
mod markup;
mod page;
mod playback;
mod sequence;
mod stretch;
#[cfg(test)]
mod tests;
mod timing;

use askama::Template;

use self::sequence::Sequence;
use self::stretch::{MOST_STEPS, Stretch};
use self::timing::Timing;
use lariat::Limits;
use lariat::product::Run;
use lariat::properties::Report;

/// The space between the two charts of a picture, and around them.
const GAP: usize = 16;

/// The automata that are not drawn within `limits` are left out.
pub(crate) fn page(report: &Report, limits: &Limits) -> String {
    rendered(&page::Page::new(report, limits))
}

/// The timing diagram and the sequence chart of a run, as one SVG file.
pub(crate) fn charts(run: &Run) -> String {
    let stretch = Stretch::new(run, MOST_STEPS);
    rendered(&Charts { timing: Timing::new(&stretch), sequence: Sequence::new(&stretch) })
}

#[derive(Template)]
#[template(path = "charts.svg")]
struct Charts {
    timing: Option<Timing>,
    sequence: Option<Sequence>,
}

impl Charts {
    fn sequence_top(&self) -> usize {
        GAP + self.timing.as_ref().map_or(0, |timing| timing.height + GAP)
    }

    fn width(&self) -> usize {
        let timing = self.timing.as_ref().map(|timing| timing.names_width + timing.width);
        timing.max(self.sequence.as_ref().map(|sequence| sequence.width)).unwrap_or(0) + 2 * GAP
    }

    fn height(&self) -> usize {
        let sequence = self.sequence.as_ref().map(|chart| sequence::HEAD + chart.height + GAP);
        self.sequence_top() + sequence.unwrap_or(0)
    }
}

fn rendered(template: &impl Template) -> String {
    template.render().expect("writing to a string cannot fail") + "\n"
}
