//! `lariat explore`

use std::path::{Path, PathBuf};

use lariat::models::GraphFormat;
use lariat::properties::{Exploration, Report, Status};
use lariat::{Error, Source};
use serde_json::json;

use super::flags::{ModelFlags, SearchFlags};
use super::progress::ProgressLine;
use crate::render::text::{counted, plain};
use crate::{Result, files, options, output};

/// Count a model's states and transitions, or write its graph. Assertions and deadlocks are ignored
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lariat explore model.pml --no-reduce
  lariat explore model.pml -D N=5 --max-memory 2G --format json
  lariat explore model.pml --ltl 'G(req -> F ack)' -o model.hoa")]
pub(crate) struct Arguments {
    /// A model, or a suite that has it
    #[arg(value_name = "MODEL")]
    target: PathBuf,

    /// What to write [default: as the name of the file says; else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Let the graph carry this formula's atoms, besides those of the properties
    #[arg(long, value_name = "FORMULA")]
    ltl: Vec<String>,

    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    search: SearchFlags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The counts
    #[default]
    Text,
    /// The counts
    Json,
    /// The unreduced graph, with the atoms of each state
    Hoa,
    /// The same for Graphviz, with the actions too
    Dot,
    /// The unreduced graph and its actions, for CADP and mCRL2
    Aut,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let Arguments { target, format, ltl, output: file, model, search } = arguments;
    let suite = model.suite(target)?;
    let (file, format) = (file.as_deref(), options::format(*format, file.as_deref())?);
    if !ltl.is_empty() && !matches!(format, Format::Hoa | Format::Dot) {
        return Err(Error::new(
            "`--ltl` needs a graph with atoms: `--format hoa` or `--format dot`",
        ));
    }
    let given = search.start(&suite);
    let models = model.load_one(&suite, &model.loader(ltl, &given.limits).jit(search.jit))?;
    file.map_or(Ok(()), files::refuse_if_input)?;
    let line = ProgressLine::new();
    let checker = search.checker(&models, &given).on_progress(line.updater());
    let checker =
        ltl.iter().fold(checker, |it, text| it.add_formula(&Source::new("<--ltl>", text)));
    let graph = checker.graph(match format {
        Format::Hoa => GraphFormat::Hoa,
        Format::Dot => GraphFormat::Dot,
        Format::Aut => GraphFormat::Aut,
        Format::Text | Format::Json => {
            let size = checker.explore()?;
            drop(line);
            return write_size(&size, format, file);
        }
    });
    drop(line);
    match graph {
        Ok(text) => output::deliver(file, &text).map(|()| Status::Passed),
        Err(error) if error.limit().is_some() => {
            output::remark(&format!("no graph was written, since {error}"));
            Ok(Status::Unknown)
        }
        Err(error) => Err(error),
    }
}

fn write_size(size: &Exploration, format: Format, file: Option<&Path>) -> Result<Status> {
    let note = size.doubt().map(|doubt| format!("there may be more: {doubt}"));
    let notes: Vec<_> = note.iter().chain(size.notes()).collect();
    let text = if format == Format::Json {
        output::json(&json!({
            "schema": Report::SCHEMA,
            "states": size.states(),
            "transitions": size.transitions(),
            "complete": note.is_none(),
            "notes": notes,
            "symmetry": size.symmetry(),
        }))?
    } else {
        let states = counted(size.states(), "state");
        let notes: String = notes.iter().map(|note| plain(note) + "\n").collect();
        format!("{states}, {}\n{notes}", counted(size.transitions(), "transition"))
    };
    output::deliver(file, &text)?;
    if size.is_reduced() && format == Format::Text {
        let with: String =
            size.symmetry().iter().map(|it| format!(", with {}", plain(it))).collect();
        output::remark(&format!(
            "these are the counts after reduction{with}; `--no-reduce` gives the model's own"
        ));
    }
    Ok(if note.is_none() { Status::Passed } else { Status::Unknown })
}
