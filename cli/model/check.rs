//! `lariat check`

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use lariat::product::AtEnd;
use lariat::properties::{Checker, EarlyResults, LoadedSuite, Progress, Property, Status, Suite};

use super::flags::{self, CommandLimits, ModelFlags, SearchFlags, with};
use super::progress::ProgressLine;
use super::selection::CheckFlags;
use super::{save, watch};
use crate::choices::{self, one_of};
use crate::render::{picture, text};
use crate::reports::ReportFlags;
use crate::{Result, files, options, output, supervisor};

/// Check a model's assertions, deadlocks and properties, and that none holds vacuously
#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 all is well, 1 a check did not pass, 2 bad input, 3 vacuous, 4 no answer.

Examples:
  lariat check model.pml
  lariat check model.pml --ltl 'G(req -> F ack)' --fairness weak
  lariat check model.pml -D N=4 --only assert,deadlock
  tail -f app.log | lariat check - --by id --ltl 'G(paid -> O ordered)'
  lariat check --junit junit.xml --html report.html")]
pub(crate) struct Arguments {
    /// A model, a suite, or a folder that has a lariat.toml. A log may be several files, the oldest
    /// first, or `-` for standard input
    #[arg(default_value = Suite::DEFAULT_FILE, value_name = "MODEL or SUITE")]
    targets: Vec<PathBuf>,

    #[command(flatten)]
    checks: CheckFlags,

    /// For each property that holds, show a run on which all its parts matter
    #[arg(long)]
    witness: bool,

    /// Give a run to each failing step and each deadlock of the unreduced model
    #[arg(long)]
    all: bool,

    /// The most runs that --all gives for `assert`, and for `deadlock`
    #[arg(long, value_name = "N", default_value = "1000", requires = "all")]
    max_runs: NonZeroUsize,

    /// Run only the Kth of N parts of the checks, for `lariat merge` to join
    #[arg(long, value_name = "K/N", value_parser = options::shard)]
    shard: Option<(usize, usize)>,

    /// Write each counterexample and witness to a file here, for `lariat replay`
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// Draw the product for the first violated formula: as SVG if FILE ends in .svg, else as DOT
    #[arg(long, value_name = "FILE")]
    product: Option<PathBuf>,

    /// What becomes of the properties that a log leaves open [default: unknown]
    #[arg(long, value_parser = one_of(choices::AT_END), value_name = "POLICY")]
    at_end: Option<AtEnd>,

    /// Follow the rows of a log that have one value in this column as a run of their own
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,

    /// Stop at the first check that fails or is vacuous
    #[arg(long)]
    fail_fast: bool,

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

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    if arguments.watch {
        watch::repeat(|watched| {
            files::forget();
            let earlier = arguments.report.earlier(arguments.shard);
            once(arguments, watched).inspect_err(|_| earlier.remove())
        })
    } else {
        once(arguments, &mut BTreeSet::new())
    }
}

/// Adds to `watched` each file that it tries to read.
fn once(arguments: &Arguments, watched: &mut BTreeSet<PathBuf>) -> Result<Status> {
    watched.extend(arguments.model.suite_file(&arguments.targets[0]));
    let suite = arguments.checks.suite(&arguments.model, &arguments.targets)?;
    let given = arguments.search.start(&suite);
    arguments.report.claim_files(arguments.shard)?;
    options::format_of::<Drawing>(arguments.product.as_deref())?;
    let report_so_far = {
        let (flags, limits) = (arguments.report.clone(), given.limits.clone());
        move |progress: Progress| {
            let (flags, limits) = (flags.clone(), limits.clone());
            move |limit| flags.deliver(&progress.report(limit), &limits)
        }
    };
    supervisor::on_overrun(report_so_far(Progress::default()));

    let named = arguments.model.chosen(&suite).flat_map(flags::named_files);
    let named = named.chain(suite.properties().iter().filter_map(Property::file));
    watched.extend(named.chain(arguments.checks.never.as_deref()).map(Path::to_owned));
    let loader = arguments.checks.loader(&arguments.model, &arguments.search, &given.limits);
    let models = match arguments.model.load(&suite, &loader) {
        Ok(models) => models,
        Err(error) => return error.limit().map_or(Err(error), report_so_far(Progress::default())),
    };
    watched.extend(models.models().iter().flat_map(|model| model.files()));
    arguments.report.files().try_for_each(files::refuse_if_input)?;
    arguments.product.as_deref().map_or(Ok(()), files::claim_output)?;

    let report = {
        let line = ProgressLine::new();
        let show = line.updater();
        let checker = arguments.checker(&models, &given).on_progress(move |progress| {
            supervisor::on_overrun(report_so_far(progress.clone()));
            show(progress);
        });
        let (hide, is_full) = (line.hider(), arguments.report.full);
        let print = move |early: &EarlyResults| {
            hide(&|| output::print_early(&text::shown(early.styled(), is_full)));
        };
        let is_text = arguments.report.format == options::ReportFormat::Text;
        let hide = line.hider();
        let checker = checker.on_violation(move |sentence| match text::plain(sentence) {
            sentence if is_text => hide(&|| output::print_early(&format!("{sentence}\n"))),
            sentence => hide(&|| output::remark(&sentence)),
        });
        with(checker, is_text.then_some(print), Checker::on_results).run()?
    };
    let status = arguments.report.deliver(&report, &given.limits);
    let checker = arguments.checker(&models, &given);
    if let Some(folder) = &arguments.save {
        let length = if arguments.all { save::Length::All } else { save::Length::One };
        save::runs(folder, &report, &suite, models.models(), &checker.checks()?, length)?;
    }
    if let Some(file) = &arguments.product {
        match checker.product(&report) {
            Ok((name, dot)) => draw(file, &name, dot)?,
            Err(error) if error.limit().is_some() => {
                output::remark(&format!("the product is not drawn: {error}"));
            }
            Err(error) => return Err(error),
        }
    }
    status
}

/// The formats of `--product`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Drawing {
    Dot,
    Svg,
}

fn draw(file: &Path, check: &str, dot: String) -> Result<()> {
    let is_svg = options::format_of(Some(file))? == Some(Drawing::Svg);
    output::write_file(file, &if is_svg { picture::svg(&dot)? } else { dot })?;
    output::remark(&format!("drew the product for {} in {}", text::plain(check), file.display()));
    Ok(())
}

impl Arguments {
    fn checker<'m>(
        &self,
        models: &'m LoadedSuite,
        given: &CommandLimits,
    ) -> Checker<'m, LoadedSuite> {
        let checker = self.checks.apply(self.search.checker(models, given));
        let checker = with(checker, self.witness.then_some(true), Checker::witnesses);
        let checker = with(checker, self.all.then_some(self.max_runs.get()), Checker::all_runs);
        let checker = with(checker, self.by.as_ref(), |it, column| it.by(column));
        let checker = with(checker, self.shard, |it, (index, count)| it.shard(index, count));
        with(checker, self.at_end, Checker::at_end)
            .all_columns(self.report.full)
            .fail_fast(self.fail_fast)
    }
}
