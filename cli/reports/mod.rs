//! Delivering a report in the formats that were asked for.

mod earlier;

use std::path::{Path, PathBuf};

pub(super) use self::earlier::EarlierReports;
use super::options::ReportFormat;
use super::render::text;
use super::render::{ci, html};
use super::{files, output};
use crate::Result;
use lariat::properties::{Report, Status};
use lariat::{Error, Limits};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct ReportFlags {
    /// What to write to standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,

    /// Show every step of each run, every column of a log, and every item of a list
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

impl ReportFlags {
    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.junit, &self.sarif, &self.html].into_iter().filter_map(Option::as_deref)
    }

    /// Refuses reports that would overwrite something. It knows only the inputs that have been noted.
    pub(super) fn claim_files(&self, shard: Option<(usize, usize)>) -> Result<()> {
        for path in self.files() {
            files::claim_output(path)?;
            // As in `lariat check --html model.pml`, where the report's own name was forgotten.
            if !earlier::is_replaceable(path) {
                let message = format!("a report would overwrite {}", path.display());
                return Err(
                    Error::new(message).note("the flag takes the name of the report's file")
                );
            }
            earlier::refuse_if_other_shard(path, shard)?;
        }
        Ok(())
    }

    /// The reports that these files hold now.
    pub(super) fn earlier(&self, shard: Option<(usize, usize)>) -> EarlierReports {
        EarlierReports::among(self.files(), shard)
    }

    /// A file that cannot be written does not keep the other reports from the user.
    pub(super) fn deliver(&self, report: &Report, limits: &Limits) -> Result<Status> {
        let mut outcome = match self.format {
            ReportFormat::Text => output::print(&text::shown(report.styled_rest(), self.full)),
            ReportFormat::Json => output::print_json(report),
        };
        let mut write = |path: &Option<PathBuf>, render: &dyn Fn() -> String| {
            let Some(path) = path else { return };
            let text = render();
            let shard = report.shard().map(|shard| (shard.index(), shard.count()));
            let written = earlier::refuse_if_other_shard(path, shard)
                .and_then(|()| output::write_file(path, &text));
            outcome = outcome.clone().and(written);
        };
        write(&self.junit, &|| ci::junit(report));
        write(&self.sarif, &|| ci::sarif(report));
        write(&self.html, &|| html::page(report, limits));
        outcome.map(|()| report.status())
    }
}
