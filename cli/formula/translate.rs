//! `lariat translate`

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use lariat::automata::{Algorithm, Automaton, Effort, Imported, Limit, Preference, Translator};
use lariat::ltl::Formula;
use lariat::properties::{Analyser, Report, Status};
use lariat::{Diagnostic, Error, Limits, Place};
use serde_json::json;

use super::input::{self, Formulas};
use crate::choices::{self, one_of};
use crate::render::picture;
use crate::{Result, options, output};

/// Translate formulas to automata that accept them
#[derive(clap::Args)]
#[command(group = Formulas::group(), after_help = "Examples:
  lariat translate --negate 'G(req -> F ack)' -o claim.pml
  lariat translate 'G(grant -> O request)' -o grant.svg
  lariat translate 'G(req -> F ack)' --state-formulas -o response.svg
  lariat translate --deterministic 'F(a & X X b)' --format hoa
  lariat translate -F properties.ltl --format stats
  lariat translate 'a U b' --algorithm gpvw --steps
  lariat translate --from claim.pml --format hoa")]
pub(crate) struct Arguments {
    #[command(flatten)]
    formulas: Formulas,

    /// Start from never claims, or generalised Büchi automata in HOA
    #[arg(long, value_name = "FILE", group = "input")]
    #[arg(conflicts_with_all = ["plain", "flagged", "files", "negate", "steps", "algorithm"])]
    #[arg(conflicts_with_all = ["deterministic", "atoms", "state_formulas"])]
    from: Option<PathBuf>,

    /// What to write [default: as the name of the file says; else never, or hoa for --type tgba]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// The kind of automaton
    #[arg(long = "type", value_name = "TYPE", value_enum, default_value_t)]
    kind: Kind,

    /// Translate the negation, which is the claim with which Spin checks the formula
    #[arg(long)]
    negate: bool,

    /// Prefer a deterministic automaton to a small one, and warn if there is none
    #[arg(short = 'D', long, conflicts_with_all = ["no_simplify", "steps"])]
    deterministic: bool,

    /// What to take for granted about atoms such as x > 3 and x > 5 [default: related in a
    /// simplified picture, else independent]
    #[arg(long, value_enum, conflicts_with = "steps")]
    atoms: Option<Atoms>,

    /// Show the formula that each state stands for, in a picture, HOA or JSON
    #[arg(long, conflicts_with = "steps")]
    state_formulas: bool,

    /// The tableau to start from
    #[arg(long, value_parser = one_of(choices::ALGORITHM), default_value = "tuned")]
    algorithm: Algorithm,

    /// Leave out rewriting and every reduction
    #[arg(long)]
    no_simplify: bool,

    /// Print each step of the GPVW tableau's expansion in place of the automaton
    #[arg(long, conflicts_with_all = ["format", "kind"])]
    steps: bool,

    /// Give up on an automaton with more states, even before its reduction
    #[arg(long, value_name = "N", value_parser = options::count)]
    #[arg(default_value_t = Translator::DEFAULT_MAX_STATES)]
    max_states: usize,

    /// Give up after this long, as in 30, 0.5s or 10m
    #[arg(long, value_name = "TIME", value_parser = options::duration)]
    timeout: Option<Duration>,

    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A never claim for Spin
    Never,
    /// The Hanoi Omega-Automata format
    Hoa,
    /// Graphviz's language
    Dot,
    /// A picture
    Svg,
    /// A line of sizes
    Stats,
    /// States, edges and sizes as JSON
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Atoms {
    /// Nothing: they can have any values together
    Independent,
    /// Their arithmetic: impossible edges are dropped, and guards shortened
    Related,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Kind {
    /// Büchi, with accepting states
    #[default]
    Ba,
    /// Generalised Büchi, with acceptance sets on edges
    Tgba,
    /// Deterministic, and without a move once no continuation can satisfy the formula
    Monitor,
}

/// What one automaton is made from.
enum Input {
    Formula(Formula),
    Automaton(Box<Imported>),
}

/// An input, and where its formula stands.
type Placed = (Input, Option<Place>);

pub(super) fn run(mut arguments: Arguments) -> Result<Status> {
    if arguments.format.is_none() && !arguments.steps {
        arguments.format = options::format_of(arguments.output.as_deref())?;
    }
    let limits = options::limits(arguments.timeout);
    let inputs = match arguments.inputs(&limits) {
        Err(error) if let Some(limit) = error.limit() => return Ok(give_up(limit, None)),
        inputs => inputs?,
    };
    let count = inputs.len();
    arguments.check(count)?;
    let (mut texts, mut status, mut unread) = (vec![], Status::Passed, 0);
    let (mut has_time, is_json) = (true, arguments.format() == Format::Json);
    for input in inputs {
        match input {
            Err(error) if count == 1 && !is_json => return Err(error),
            Err(error) => {
                output::print_diagnostic(error.diagnostic());
                unread += 1;
            }
            Ok(_) if !has_time => {}
            Ok((item, place)) => match arguments.write(item, place.as_ref(), &limits) {
                Ok(text) => texts.push(text),
                Err(limit) => {
                    status = give_up(limit, place);
                    has_time = !matches!(limit, Limit::Time | Limit::Interrupted);
                }
            },
        }
    }
    // A file is written only if it has every automaton, since a partial one would look complete.
    let missing = count - texts.len();
    let file = arguments.output.as_deref().filter(|path| *path != Path::new("-"));
    if missing == 0 || (file.is_none() && (is_json || !texts.is_empty())) {
        let text = match arguments.format() {
            Format::Svg => picture::svg(&texts.concat())?,
            Format::Json => {
                let (schema, automata) = (Report::SCHEMA, texts.join(",\n"));
                format!("{{\"schema\": {schema}, \"automata\": [\n{automata}\n]}}\n")
            }
            _ => texts.concat(),
        };
        output::deliver(file, &text)?;
    }
    if unread > 0 || (missing > 0 && count > 1) {
        let notes = file.map(|path| format!("so {} was not written", path.display()));
        let error = Error::new(match count {
            1 => "no automaton for the input".to_owned(),
            _ => format!("no automaton for {missing} of the {count} inputs"),
        });
        let error = notes.into_iter().fold(error, Error::note);
        if unread > 0 {
            return Err(error);
        }
        output::print_diagnostic(error.diagnostic());
    }
    Ok(status)
}

/// Says that there is no automaton for what stands at `place`.
pub(super) fn give_up(limit: Limit, place: Option<Place>) -> Status {
    let error = Error::new(format!("no automaton: {limit}"));
    let mut error = place.into_iter().fold(error, Error::or_at);
    if limit == Limit::States {
        error = error.note("`translate --max-states` sets the limit");
    }
    output::print_diagnostic(error.diagnostic());
    Status::Unknown
}

impl Arguments {
    fn format(&self) -> Format {
        self.format.unwrap_or(if self.kind == Kind::Tgba { Format::Hoa } else { Format::Never })
    }

    fn inputs(&self, limits: &Limits) -> Result<Vec<Result<Placed>>> {
        if let Some(path) = &self.from {
            let item = |imported| Ok((Input::Automaton(Box::new(imported)), None));
            let all = Imported::read(&input::source(path)?, limits)?;
            return Ok(all.into_iter().map(item).collect());
        }
        let item = |parsed| {
            let formula = input::show_warnings(parsed);
            let place = formula.place();
            (Input::Formula(if self.negate { formula.negated() } else { formula }), place)
        };
        Ok(self.formulas.each().into_iter().map(|parsed| parsed.map(item)).collect())
    }

    fn check(&self, inputs: usize) -> Result<()> {
        match self.format() {
            _ if self.steps && self.algorithm != Algorithm::Gpvw => {
                Err(Error::new("`--steps` shows the GPVW tableau").note("add `--algorithm gpvw`"))
            }
            Format::Never if self.kind == Kind::Tgba => {
                Err(Error::new("a never claim cannot have acceptance sets on its edges")
                    .note("use `--type ba`, or another `--format`"))
            }
            _ if self.state_formulas && self.kind == Kind::Monitor => {
                Err(Error::new("the states of a monitor stand for no formulas")
                    .note("use `--type ba` or `tgba`"))
            }
            Format::Never | Format::Stats if self.state_formulas => {
                Err(Error::new("this format has no place for `--state-formulas`")
                    .note("use `--format svg`, `dot`, `hoa` or `json`"))
            }
            Format::Svg if inputs > 1 => {
                Err(Error::new(format!("a picture shows one automaton, and there are {inputs}")))
            }
            _ => Ok(()),
        }
    }

    fn translator(&self, item: &Input, limits: &Limits) -> Translator {
        let mut translator = Translator::new()
            .algorithm(self.algorithm)
            .effort(if self.no_simplify { Effort::None } else { Effort::High })
            .preference(if self.deterministic {
                Preference::Deterministic
            } else {
                Preference::Small
            })
            .max_states(self.max_states)
            .limits(limits.clone());
        let is_picture = matches!(self.format(), Format::Dot | Format::Svg) && !self.no_simplify;
        if let Input::Formula(formula) = item
            && self.atoms.map_or(is_picture, |atoms| atoms == Atoms::Related)
        {
            let analyser = Analyser::new().limits(limits.clone());
            output::remark_on_constants(&analyser, &[formula]);
            translator = translator.relations(analyser.relations(formula));
        }
        if self.state_formulas { translator.state_formulas() } else { translator }
    }

    /// One input's part of the output. For a picture that is its DOT.
    fn write(&self, item: Input, place: Option<&Place>, limits: &Limits) -> Result<String, Limit> {
        let translator = self.translator(&item, limits);
        let name = match &item {
            Input::Formula(formula) if self.steps => return translator.gpvw_steps(formula),
            _ if self.format() == Format::Never => None,
            Input::Formula(formula) => Some(formula.to_string()),
            Input::Automaton(imported) => imported.name().map(str::to_owned),
        };
        let with_states = match (item, self.kind) {
            (Input::Formula(formula), Kind::Ba) => translator.buchi(&formula)?,
            (Input::Formula(formula), Kind::Monitor) => translator.monitor(&formula)?,
            (Input::Formula(formula), Kind::Tgba) => {
                let automaton = translator.generalised(&formula)?;
                self.warn_unless_deterministic(&automaton, place);
                return self.show(automaton, name, place);
            }
            (Input::Automaton(imported), Kind::Ba) => translator.buchi_from(*imported)?,
            (Input::Automaton(imported), Kind::Monitor) => translator.monitor_from(*imported)?,
            (Input::Automaton(imported), Kind::Tgba) => {
                return self.show(translator.generalised_from(*imported)?, name, place);
            }
        };
        self.warn_unless_deterministic(&with_states, place);
        match self.format() {
            Format::Never => translator.never_claim(&with_states),
            _ => self.show(with_states.into(), name, place),
        }
    }

    fn warn_unless_deterministic(&self, automaton: &Automaton, place: Option<&Place>) {
        if !self.deterministic || automaton.is_deterministic() {
            return;
        }
        let what = if self.negate { "the negation of this formula" } else { "this formula" };
        let message = match automaton.needs_nondeterminism() {
            true => format!("no deterministic Büchi automaton exists for {what}"),
            false => format!("no deterministic automaton was found for {what} within the limits"),
        };
        let warning = Diagnostic::warning("nondeterministic", message);
        let warning = place.cloned().into_iter().fold(warning, Diagnostic::at);
        output::print_diagnostic(&warning.note("the automaton is right, but nondeterministic"));
    }

    /// The automaton in a format that any kind can have.
    fn show(
        &self,
        automaton: Automaton,
        name: Option<String>,
        place: Option<&Place>,
    ) -> Result<String, Limit> {
        let automaton = match &name {
            Some(name) => automaton.named(name),
            None => automaton,
        };
        let (states, edges, sets) =
            (automaton.state_count(), automaton.edge_count(), automaton.set_count());
        match self.format() {
            Format::Never | Format::Hoa => automaton.to_hoa(),
            Format::Dot | Format::Svg => Ok(automaton.to_dot()),
            Format::Stats => Ok(format!(
                "states={states} edges={edges} acceptance_sets={sets} deterministic={}{}\n",
                automaton.is_deterministic(),
                name.map_or_else(String::new, |name| format!(
                    "  {}",
                    name.replace(char::is_control, " ")
                )),
            )),
            Format::Json => {
                let (file, line) = place.map(|it| (it.source().name(), it.line())).unzip();
                // The library's object goes on after these keys.
                let keys = automaton.to_json()?.split_off(1);
                Ok(format!("{{\"file\":{},\"line\":{},{keys}", json!(file), json!(line)))
            }
        }
    }
}
