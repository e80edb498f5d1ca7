//! `lariat check`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lariat::Source;
use lariat::ltl::Dialect;
use lariat::models::Loader;
use lariat::product::{AtEnd, Cycles, Fairness};
use lariat::properties::{
    Checker, EarlyResults, LoadedSuite, Progress, Property, Status, Suite, Vacuity,
};

use super::flags::{self, CommandLimits, ModelFlags, SearchFlags, with};
use super::progress::ProgressLine;
use super::{save, unchecked, watch};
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
  lariat check --junit junit.xml --html report.html")]
pub(crate) struct Arguments {
    /// A model, a suite, or a folder that has a lariat.toml
    #[arg(default_value = Suite::DEFAULT_FILE, value_name = "MODEL or SUITE")]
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
    #[arg(long, value_parser = one_of(choices::FAIRNESS))]
    fairness: Option<Fairness>,

    /// Count only the runs in which a process that can take the statement at this label again and
    /// again does so
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    fair: Vec<String>,

    /// What becomes of a property that holds for no real reason [default: deny]
    #[arg(long, value_parser = one_of(choices::VACUITY), value_name = "POLICY")]
    vacuity: Option<Vacuity>,

    /// For each property that holds, show a run on which all its parts matter
    #[arg(long)]
    witness: bool,

    /// How accepting cycles are found [default: auto]
    #[arg(long, value_parser = one_of(choices::CYCLES), value_name = "METHOD")]
    cycles: Option<Cycles>,

    /// The dialect of --ltl, --assume and the suite's formulas
    #[arg(long, value_parser = one_of(choices::DIALECT))]
    syntax: Option<Dialect>,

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
    watched.extend(arguments.model.suite_file(&arguments.target));
    let suite = arguments.suite()?;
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
    watched.extend(named.chain(arguments.never.as_deref()).map(Path::to_owned));
    let loader =
        arguments.model.loader(arguments.ltl.iter().chain(&arguments.assume), &given.limits);
    let loader = with(loader.jit(arguments.search.jit), arguments.never.clone(), Loader::never);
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
        with(checker, is_text.then_some(print), Checker::on_results).run()?
    };
    let status = arguments.report.deliver(&report, &given.limits);
    let checker = arguments.checker(&models, &given);
    if let Some(folder) = &arguments.save {
        save::runs(folder, &report, &suite, models.models(), &checker.checks()?)?;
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
    fn suite(&self) -> Result<Suite> {
        let suite = self.model.suite(&self.target)?;
        let takes_defaults = self.only.is_empty() && self.ltl.is_empty();
        let wants_properties = takes_defaults || self.only.iter().any(|name| name == "ltl");
        if flags::suite_file(&self.target).is_none() && wants_properties {
            unchecked::properties(&self.target, &suite);
        }
        Ok(suite)
    }

    fn checker<'m>(
        &self,
        models: &'m LoadedSuite,
        given: &CommandLimits,
    ) -> Checker<'m, LoadedSuite> {
        let checker = self.search.checker(models, given).only(&self.only).skip(&self.skip);
        let formulas = self.ltl.iter().map(|text| Source::new("<--ltl>", text));
        let checker = formulas.fold(checker, |it, text| it.add_formula(&text));
        let assumptions = self.assume.iter().map(|text| Source::new("<--assume>", text));
        let checker = assumptions.fold(checker, |it, text| it.add_assumption(&text));
        let checker = self.fair.iter().fold(checker, |it, label| it.fair(label.trim()));
        let checker = with(checker, self.fairness, Checker::fairness);
        let checker = with(checker, self.vacuity, Checker::vacuity);
        let checker = with(checker, self.witness.then_some(true), Checker::witnesses);
        let checker = with(checker, self.cycles, Checker::cycles);
        let checker = with(checker, self.syntax, Checker::dialect);
        let checker = with(checker, self.shard, |it, (index, count)| it.shard(index, count));
        with(checker, self.at_end, Checker::at_end)
            .all_columns(self.report.full)
            .fail_fast(self.fail_fast)
    }
}
