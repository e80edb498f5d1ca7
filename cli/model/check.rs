//! `lariat check`

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::flags::{self, ModelFlags, SearchFlags};
use super::{gauge, save, watch};
use crate::cli::output;
use crate::cli::render::{picture, text};
use crate::cli::reports::ReportFlags;
use crate::ltl::parse::Dialect;
use crate::ltl::text::{Excerpt, Result};
use crate::product::options::{Cycles, Fairness};
use crate::product::rows::{AtEnd, Columns};
use crate::properties::check::{Selection, Subject, check, graphs};
use crate::properties::results::Status;
use crate::properties::settings::{Settings, Vacuity};
use crate::properties::suite::{DEFAULT_FILE, Suite};

/// Check a model's assertions, deadlocks and properties, and that none holds vacuously
#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 all is well, 1 a check did not pass, 2 bad input, 3 vacuous, 4 no answer.

Examples:
  lariat check model.pml
  lariat check model.pml --ltl 'G(req -> F ack)' --fairness weak
  lariat check model.pml -D N=4 --only assert,deadlock
  lariat check --junit junit.xml --html report.html")]
pub(in crate::cli) struct Arguments {
    /// A model, a suite, or a folder that has a lariat.toml
    #[arg(default_value = DEFAULT_FILE, value_name = "MODEL or SUITE")]
    target: PathBuf,

    /// Run only these checks: assert, deadlock, ltl:NAME or NAME, ltl, never, accept, progress
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    only: Vec<String>,

    /// Leave these checks out
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    skip: Vec<String>,

    /// Check just this formula
    #[arg(long, value_name = "FORMULA")]
    ltl: Vec<String>,

    /// Take the never claim from this file
    #[arg(long, value_name = "FILE")]
    never: Option<PathBuf>,

    /// Count only the runs that satisfy this formula, and the suite's assumptions
    #[arg(long, value_name = "FORMULA")]
    assume: Vec<String>,

    /// Count only the runs that are fair to every process [default: none]
    #[arg(long, value_enum)]
    fairness: Option<Fairness>,

    /// What becomes of a property that holds for no real reason [default: deny]
    #[arg(long, value_enum, value_name = "POLICY")]
    vacuity: Option<Vacuity>,

    /// For each property that holds, show a run on which all its parts matter
    #[arg(long)]
    witness: bool,

    /// How accepting cycles are found [default: auto]
    #[arg(long, value_enum, value_name = "METHOD")]
    cycles: Option<Cycles>,

    /// The dialect of --ltl, --assume and the suite's formulas
    #[arg(long, value_enum)]
    syntax: Option<Dialect>,

    /// Run only the Kth of N parts of the checks, for `lariat merge` to join
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,

    /// Write each counterexample and witness to a file here, for `lariat replay`
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// Draw the product for the first violated formula: as SVG if FILE ends in .svg, else as DOT
    #[arg(long, value_name = "FILE")]
    product: Option<PathBuf>,

    /// What becomes of the properties that a log leaves open [default: unknown]
    #[arg(long, value_enum, value_name = "POLICY")]
    at_end: Option<AtEnd>,

    /// Check again whenever a file changes, until Ctrl-C
    #[arg(long)]
    watch: bool,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    search: SearchFlags,

    #[command(flatten)]
    report: ReportFlags,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
    let numbers = numbers.filter(|&(index, count)| (1..=count).contains(&index));
    numbers.ok_or_else(|| "write it as K/N, with K from 1 to N".to_owned())
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    if arguments.watch {
        watch::repeat(|files| once(arguments, files))
    } else {
        once(arguments, &mut BTreeSet::new())
    }
}

/// Adds to `files` each that it tries to read.
fn once(arguments: &Arguments, files: &mut BTreeSet<PathBuf>) -> Result<Status> {
    files.extend(arguments.model.suite_file(&arguments.target));
    let suite = arguments.suite()?;
    let entries = arguments.model.chosen(&suite)?;
    let mut sources = Vec::new();
    for entry in &entries {
        files.extend(entry.path.iter().chain(&entry.never).cloned());
        let origin = suite.origin(entry).with_formulas(&arguments.ltl);
        let source = flags::open(origin, arguments.search.jit, suite.settings.timeout)?;
        files.extend(source.files());
        sources.push(source);
    }
    let subjects = entries.iter().zip(&sources);
    let subjects: Vec<_> =
        subjects.map(|(entry, source)| Subject { entry, source: &**source }).collect();
    let selection = Selection {
        only: arguments.only.clone(),
        skip: arguments.skip.clone(),
        formulas: arguments.ltl.iter().map(|text| Excerpt::named("<--ltl>", text)).collect(),
        shard: arguments.shard,
    };
    let budget = flags::budget(&suite.settings);
    let report = gauge::during(&budget, || check(&suite, &subjects, &selection, &budget))?;
    let status = arguments.report.deliver(&report);
    if let Some(folder) = &arguments.save {
        save::runs(folder, &report, &suite, &subjects)?;
    }
    if let Some(file) = &arguments.product {
        let (name, dot) = graphs::product(&suite, &subjects, &selection, &report, &budget)?;
        let is_svg = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("svg"));
        output::write_file(file, &if is_svg { picture::svg(&dot)? } else { dot })?;
        output::remark(&format!(
            "drew the product for {} in {}",
            text::plain(&name),
            file.display()
        ));
    }
    status
}

impl Arguments {
    fn suite(&self) -> Result<Suite> {
        let mut suite = self.model.suite(&self.target)?;
        let Self { fairness, vacuity, cycles, witness, .. } = *self;
        let own = Settings {
            fairness,
            vacuity,
            cycles,
            witness: witness.then_some(true),
            columns: if self.report.full { Columns::All } else { Columns::InUse },
            ..self.search.settings()
        };
        suite.settings = own.or(suite.settings);
        suite.syntax = self.syntax.unwrap_or(suite.syntax);
        suite.assumptions.extend(self.assume.iter().map(|text| Excerpt::named("<--assume>", text)));
        for model in &mut suite.models {
            model.at_end = self.at_end.or(model.at_end);
            model.never = self.never.clone().or(model.never.take());
        }
        Ok(suite)
    }
}
