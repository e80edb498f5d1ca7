//! `lariat test`: the tests of a suite that need no model.

use std::path::PathBuf;
use std::time::Duration;

use lariat::properties::{Property, Status, Suite, Tester, quantity};

use crate::reports::ReportFlags;
use crate::{Result, files, options, output};

/// Test a suite's properties without a model: example traces, lints, consistency
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lariat test
  lariat test --mutate
  lariat test specs/lariat.toml --strict --junit junit.xml")]
pub(crate) struct Arguments {
    /// A suite, or a folder that has a lariat.toml
    #[arg(default_value = Suite::DEFAULT_FILE)]
    suite: PathBuf,

    /// Try the usual slips, and offer a trace for each that the examples would not catch
    #[arg(long)]
    mutate: bool,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// Give up after this long in all [default: a fixed amount of work for each question]
    #[arg(long, value_name = "TIME", value_parser = quantity::duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    report: ReportFlags,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let Arguments { suite, mutate, strict, timeout, report } = arguments;
    let limits = options::limits(*timeout);
    let path = if suite.is_dir() { suite.join(Suite::DEFAULT_FILE) } else { suite.clone() };
    let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let suite = Suite::read(&path).map_err(|error| match (is_toml, path.exists()) {
        (true, true) => error,
        (true, false) => error.note("`lariat init` writes a suite to start from"),
        (false, _) => {
            error.note("`test` takes a suite; `lariat check` lints a model's own formulas")
        }
    })?;
    let tester = Tester::new().mutate(*mutate).strict(*strict).limits(limits.clone());
    if let Some(warning) = tester.precheck(&suite, &path.display().to_string())? {
        output::print_diagnostic(&warning);
    }
    suite
        .properties()
        .iter()
        .filter_map(Property::file)
        .chain([&*path])
        .for_each(files::note_input);
    report.claim_files(None)?;
    report.deliver(&tester.test(&suite)?, &limits)
}
