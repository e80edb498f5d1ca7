//! `lariat simulate`

use std::path::PathBuf;

use lariat::Error;
use lariat::models::Jit;
use lariat::product::{Run, Simulation};
use lariat::properties::{Report, Status, quantity};
use serde_json::json;

use super::flags::ModelFlags;
use crate::options::ReportFormat;
use crate::render::text::{plain, shown};
use crate::{Result, options, output};

/// The whole run is kept, to be laid out as one table.
const MOST_STEPS: usize = 1_000_000;

/// A new seed is below this, so that it is easy to type again.
const SEEDS: u64 = 1_000_000;

/// Run a model at random or by your choices. The exit status is 1 if an assertion fails or it deadlocks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lariat simulate model.pml --seed 7 --steps 50
  lariat simulate model.pml --quiet
  lariat simulate model.pml --interactive
  lariat simulate model.pml --choices 1,2,2,1")]
pub(crate) struct Arguments {
    /// A model, or a suite that has it
    #[arg(value_name = "MODEL")]
    target: PathBuf,

    /// The same seed gives the same run [default: a new one, which is shown]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Stop after this many steps, at most 1M
    #[arg(long, value_name = "N", value_parser = quantity::count, default_value = "1000")]
    steps: usize,

    /// Wherever there is a choice, take these options in turn, counting from 1, and then stop
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    choices: Vec<u32>,

    /// Ask at each choice, after any given by --choices
    #[arg(short, long)]
    interactive: bool,

    /// Show only what the model prints
    #[arg(short, long, conflicts_with = "format")]
    quiet: bool,

    /// Show more of each long step, and the variables that start as zero
    #[arg(long)]
    full: bool,

    /// What to write
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,

    #[command(flatten)]
    model: ModelFlags,
}

struct Chooser<'a> {
    arguments: &'a Arguments,
    random: fastrand::Rng,
    /// The options taken so far, counting from 1.
    made: Vec<u32>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    if arguments.steps > MOST_STEPS {
        return Err(Error::new(format!("a simulation is limited to {MOST_STEPS} steps")));
    }
    let suite = arguments.model.suite(&arguments.target)?;
    let loader = arguments.model.loader([], &options::limits(None)).jit(Jit::Off);
    let models = arguments.model.load_one(&suite, &loader)?;
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u64(..SEEDS));
    let mut chooser =
        Chooser { arguments, random: fastrand::Rng::with_seed(seed), made: Vec::new() };
    let (run, status) = models.models()[0].simulate(|simulation| walk(simulation, &mut chooser))?;
    let made: Vec<_> = chooser.made.iter().map(u32::to_string).collect();
    let again = match arguments.interactive || !arguments.choices.is_empty() {
        true if made.is_empty() => String::new(),
        true => format!(" (--choices {})", made.join(",")),
        false => format!(" (--seed {seed})"),
    };
    let ending = format!("{}{again}", plain(run.summary()));
    if arguments.format == ReportFormat::Json {
        let passed = status == Status::Passed;
        output::print_json(
            &json!({"schema": Report::SCHEMA, "seed": seed, "passed": passed, "run": run}),
        )?;
    } else if arguments.quiet {
        output::deliver(None, &run.steps().map(|step| step.output()).collect::<String>())?;
        output::remark(&ending);
    } else {
        // The summary comes last here, with the way to repeat the run.
        let table = shown(run.styled_steps(), arguments.full);
        output::print(&format!("{table}{ending}\n"))?;
    }
    Ok(status)
}

fn walk(mut simulation: Simulation, chooser: &mut Chooser) -> Result<(Run, Status)> {
    // Step 0 is the initial state.
    for number in 0..=chooser.arguments.steps {
        let Some(choice) = chooser.next(&mut simulation)? else { break };
        let step = simulation.take(choice)?;
        if chooser.arguments.interactive {
            output::remark(&step.row(number));
        }
    }
    let status = if simulation.has_failed() { Status::Failed } else { Status::Passed };
    Ok((simulation.finish(), status))
}

impl Chooser<'_> {
    fn next(&mut self, simulation: &mut Simulation) -> Result<Option<usize>> {
        let Arguments { choices, interactive, .. } = self.arguments;
        let count = simulation.choices() as u32;
        let number = match choices.get(self.made.len()) {
            _ if count <= 1 => return Ok((count == 1).then_some(0)),
            Some(&given) if (1..=count).contains(&given) => given,
            Some(given) => {
                let position = self.made.len() + 1;
                return Err(Error::new(format!(
                    "choice {position} has {count} options, and {given} is none of them"
                )));
            }
            None if *interactive => {
                let Some(answer) = ask(simulation)? else { return Ok(None) };
                answer
            }
            None if choices.is_empty() => self.random.u32(1..=count),
            None => return Ok(None),
        };
        self.made.push(number);
        Ok(Some(number as usize - 1))
    }
}

/// `None` at `q` or the end of the input.
fn ask(simulation: &mut Simulation) -> Result<Option<u32>> {
    let count = simulation.choices() as u32;
    for choice in 0..simulation.choices() {
        let step = simulation.preview(choice)?;
        let line = step.line().map(|line| format!(", line {line}")).unwrap_or_default();
        let (process, text) =
            (step.process().unwrap_or_default(), step.executed().unwrap_or_default());
        let option = format!("  [{}] {process}{line}: {text}", choice + 1);
        output::remark(&plain(&option));
    }
    loop {
        output::remark(&format!("choose from 1 to {count}, or q to stop"));
        let Some(line) = std::io::stdin().lines().next() else { return Ok(None) };
        let line =
            line.map_err(|cause| Error::new(format!("cannot read standard input: {cause}")))?;
        match line.trim().parse() {
            Ok(number) if (1..=count).contains(&number) => return Ok(Some(number)),
            _ if line.trim().eq_ignore_ascii_case("q") => return Ok(None),
            _ => {}
        }
    }
}
