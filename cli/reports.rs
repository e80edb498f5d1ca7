//! Delivering a report in the formats that were asked for.

use std::path::PathBuf;

use super::options::ReportFormat;
use super::output;
use super::render::text::{self, Length};
use super::render::{ci, html};
use crate::ltl::text::Result;
use crate::properties::results::{Report, Status};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct ReportFlags {
    /// What to write to standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,

    /// Show every step of each run, every unreached statement, and every column of a log
    #[arg(long)]
    pub full: bool,

    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Also write a SARIF report
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,

    /// Also write a page that needs no server
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

type Renderer = fn(&Report) -> String;

impl ReportFlags {
    /// A file that cannot be written does not keep the other reports from the user.
    pub(super) fn deliver(&self, report: &Report) -> Result<Status> {
        let mut outcome = match self.format {
            ReportFormat::Text => output::print(&text::report(report, Length::of(self.full))),
            ReportFormat::Json => output::print_json(report),
        };
        let files: [(_, Renderer); 3] =
            [(&self.junit, ci::junit), (&self.sarif, ci::sarif), (&self.html, html::page)];
        for (path, render) in files {
            if let Some(path) = path {
                outcome = outcome.and(output::write_file(path, &render(report)));
            }
        }
        outcome.map(|()| report.status())
    }
}
