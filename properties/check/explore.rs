//! A model's state space without a check: its size, its graph, and its product with an automaton.

use super::Request;
use super::plan;
use super::subject::Subject;
use crate::automata::Translator;
use crate::base::{Error, Excerpt, Result};
use crate::ltl::Formula;
use crate::models::GraphFormat;
use crate::models::export::{self, Column};
use crate::product::budget::Stop;
use crate::product::model::Reduction;
use crate::product::model::probes::Probes;
use crate::product::searcher::count_states;
use crate::properties::report::{CheckResult, Report};
use crate::properties::suite::{Given, Reading, Suite};

/// The size of a model's state space, from [`explore`](crate::properties::Checker::explore).
#[derive(Clone, Debug)]
pub struct Exploration {
    states: u64,
    transitions: u64,
    doubt: Option<String>,
    notes: Vec<String>,
    is_reduced: bool,
    symmetry: Vec<String>,
}

impl Exploration {
    /// How many states were found.
    pub fn states(&self) -> u64 {
        self.states
    }

    /// How many transitions were found.
    pub fn transitions(&self) -> u64 {
        self.transitions
    }

    /// Why the counts may be too low. `None` if they are complete.
    pub fn doubt(&self) -> Option<&str> {
        self.doubt.as_deref()
    }

    /// After a limit, sentences on how deep the search came and on what makes the model large.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether these are the counts of a reduced model.
    pub fn is_reduced(&self) -> bool {
        self.is_reduced
    }

    /// The symmetry that was used, such as "12 interchangeable `user` processes".
    pub fn symmetry(&self) -> &[String] {
        &self.symmetry
    }
}

pub(super) fn only_subject<'a>(request: &Request<'a>) -> Result<&'a Subject<'a>> {
    match request.subjects {
        [only] => Ok(only),
        _ => Err(Error::new("this takes one model, and the suite has several")
            .note("choose one with `Suite::load_only`")),
    }
}

pub(crate) fn explore(request: &Request) -> Result<Exploration> {
    let (subject, settings) = (only_subject(request)?, &request.suite.settings);
    let (source, budget) = (subject.system.states()?, subject.budget(request.progress.budget()));
    let reduction = settings.reduction().min(source.strongest_reduction());
    // As in Spin, the count includes the steps that the model's own properties add.
    let mut probes = Probes::default();
    for atom in source.own_checks().intrusive_atoms {
        probes.add_atom(&atom, "<atom>");
    }
    let model = source.bind(probes.all(), reduction)?;
    let count = count_states(&*model, settings.strategy(), &budget)?;
    let lost = model.symmetry().lost.iter().filter(|_| count.doubt.is_some()).map(|it| {
        let cause = it
            .place
            .as_ref()
            .zip(it.label.as_ref())
            .map(|(place, why)| format!("; {place}: {why}"));
        it.message.clone() + &cause.unwrap_or_default()
    });
    Ok(Exploration {
        states: count.states as u64,
        transitions: count.transitions,
        doubt: count.doubt.map(|doubt| doubt.to_string()),
        notes: count.notes.into_iter().chain(lost).collect(),
        symmetry: model.symmetry().described(),
        is_reduced: reduction != Reduction::None,
    })
}

/// The model's whole graph. It carries the atoms of its properties and of the selected formulas.
pub(crate) fn state_graph(request: &Request, format: GraphFormat) -> Result<String> {
    let (suite, subject) = (request.suite, only_subject(request)?);
    if suite.settings.bitstate == Some(true) {
        return Err(Error::new("a bitstate search keeps no graph to write"));
    }
    let columns = match format {
        GraphFormat::Aut => Vec::new(),
        _ => columns(suite, subject, &request.selection.formulas)?,
    };
    let (mut probes, nowhere) = (Probes::default(), Excerpt::named("<formula>", "").whole());
    columns.iter().for_each(|(_, meaning)| probes.add_atoms(meaning, &nowhere));
    let model = subject.system.states()?.bind(probes.all(), Reduction::None)?;
    let graph = export::graph(
        &*model,
        &probes,
        &columns,
        format,
        &subject.budget(request.progress.budget()),
    );
    graph.map_err(Stop::into_error)
}

/// The atoms that the graph's states are labelled with. Each is there twice: in the model's terms,
/// so that the suite can be checked on the graph, and as it was written, so that a formula can be
/// checked on it without the suite's atoms and the model's macros.
fn columns(suite: &Suite, subject: &Subject, formulas: &[Given]) -> Result<Vec<Column>> {
    let reader = subject.reader(suite);
    let blocks = subject.own_checks().formulas;
    let blocks = blocks.iter().map(|(_, text)| Reading::of_block(text, subject.system.names()));
    let properties = suite.properties.iter().filter(|it| it.applies_to(&subject.entry.name));
    let levels = properties.clone().map(Some).chain([None]);
    let assumptions = levels.flat_map(|it| suite.restrictions(&subject.entry, it).assumptions);
    let assumptions = assumptions.map(|text| reader.formula(&text));
    let others = assumptions.chain(formulas.iter().map(|given| reader.given(given)));
    let readings = blocks.chain(properties.map(|it| reader.property(it))).chain(others);
    let (mut columns, mut written) = (Vec::<Column>::new(), Vec::new());
    let mut add = |name: &str, meaning: Formula| {
        if columns.iter().all(|(known, _)| known != name) && !meaning.is_temporal() {
            columns.push((name.to_owned(), meaning));
        }
    };
    for reading in readings {
        let reading = reading?;
        let expanded = reading.meaning();
        expanded.atom_occurrences().into_iter().for_each(|(name, atom)| add(name, atom.clone()));
        let atoms = [&reading.formula, &expanded].into_iter().flat_map(Formula::occurrences);
        written.extend(atoms.filter(|part| part.as_atom().is_some()).filter_map(Formula::place));
    }
    for place in written {
        let Ok(atom) = place.text().parse::<Formula>() else { continue };
        if let Some((name, Ok(reading))) =
            atom.as_atom().zip(Some(reader.formula(&Excerpt::of(place))))
        {
            add(name, reading.meaning());
        }
    }
    Ok(columns)
}

/// The product for the first violated formula, else for the first formula, and that check's name.
pub(crate) fn product(request: &Request, report: &Report) -> Result<(String, String)> {
    let &Request { suite, subjects, selection, progress, .. } = request;
    let plans = plan::plans(suite, subjects, selection)?;
    let drawable = report.results.iter().filter_map(|result: &CheckResult| {
        let plan = plans.iter().find(|it| result.model.as_ref() == Some(&it.subject.entry.name))?;
        let check = plan.checks.iter().find(|check| check.name == result.name)?;
        plan.subject.system.states().is_ok().then_some((result, plan, check, check.reading()?))
    });
    let (result, plan, check, reading) =
        drawable.min_by_key(|(result, ..)| result.counterexample.is_none()).ok_or_else(|| {
            Error::new("there is no product to draw, since no formula was checked on a model")
        })?;
    let sought = Formula::all([check.scope.assumed(), reading.meaning().negated()]);
    let automaton = Translator::new().limits(progress.budget().limits.clone()).buchi(&sought);
    let automaton = automaton.map_err(Error::from)?;
    let recording = result.counterexample.as_ref().and_then(|run| run.recording.as_ref());
    // A run is stored as indices of successors, and probes can add successors. So the model is
    // bound to the probes that the search used.
    let probes = match recording {
        Some(recording) => recording.probes(),
        None => {
            let mut probes = Probes::default();
            probes.add_atoms(&sought, &Excerpt::named("<formula>", "").whole());
            probes
        }
    };
    let model = plan.subject.system.states()?.bind(probes.all(), Reduction::None)?;
    let legend = match recording {
        Some(_) => "a violating run is blue, and its accepting loop red",
        None => "no accepting loop was found among the runs that count",
    };
    let title = format!(
        "the model (s) with the automaton (q) of the negation of {}\n{legend}",
        reading.text()
    );
    let dot = export::picture(&*model, &probes, &automaton, recording.map(|it| &it.path), &title)?;
    Ok((result.name.clone(), dot))
}
