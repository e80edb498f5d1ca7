//! What the columns of a log mean in a model.

use hashbrown::HashMap;
use serde_json::Value;

use crate::base::{Error, Excerpt, Result, is_slip};
use crate::ltl::Formula;
use crate::ltl::atom::Scalar;
use crate::ltl::evaluate::Lasso;
use crate::models::{folded, truth_word};
use crate::product::budget::{Budget, Stop};
use crate::product::conformance::{Columns, View};
use crate::product::model::probes::Probes;
use crate::product::model::{ModelSource, Probe, Reduction, Stepper, Truth};
use crate::product::space::traversal::Traversal;
use crate::properties::suite::Reader;

/// The variables of a process that has yet to start are looked for in this many states.
const SEARCHED_STATES: usize = 5000;
/// The variables of a state graph that say which transition is taken.
const EVENTS: [&str; 3] = ["action", "input", "output"];
const INTERNAL_ACTIONS: [&str; 2] = ["tau", "i"];

#[derive(Clone)]
pub(super) enum Meaning {
    Variable(String),
    /// All the elements of the array of this name.
    Array(String),
    /// Of the array or the channel of this name.
    Length(String),
    /// It has no temporal operator.
    Condition(Formula),
}

/// What a model offers to a log's columns.
pub(super) struct Vocabulary<'a> {
    source: &'a dyn ModelSource,
    reader: &'a Reader<'a>,
    variables: Vec<String>,
}

/// The columns that are compared.
pub(super) struct Shown {
    pub names: Vec<String>,
    meanings: Vec<Meaning>,
    pub probes: Probes,
    /// The positions of those that say which transition of a state graph is taken.
    events: Vec<usize>,
    pub has_initial_row: bool,
    pub empty_fits_all: bool,
    /// Whether letter case counts in texts.
    pub is_exact: bool,
}

fn is_element(name: &str, array: &str) -> bool {
    let index = name.strip_prefix(array).and_then(|it| it.strip_prefix('[')?.strip_suffix(']'));
    index.is_some_and(|it| it.parse::<usize>().is_ok())
}

impl<'a> Vocabulary<'a> {
    pub(super) fn new(
        source: &'a dyn ModelSource,
        reader: &'a Reader<'a>,
        columns: &[String],
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let names = columns.iter().flat_map(|it| [it.clone(), it.to_lowercase()]);
        let probes: Vec<_> = names.map(Probe::Variable).collect();
        let model = source.bind(&probes, Reduction::None)?;
        let mut traversal = Traversal::new(&*model, probes.len(), budget)?;
        let (mut vocabulary, mut seen) =
            (Self { source, reader, variables: Vec::new() }, hashbrown::HashSet::new());
        for _ in 0..SEARCHED_STATES {
            let Some(visit) = traversal.next()? else { break };
            let Some(state) = visit.state else { continue };
            let names = traversal.graph.stepper().variables(&state)?.into_iter().map(|it| it.0);
            let known = vocabulary.variables.len();
            vocabulary.variables.extend(names.filter(|it| seen.insert(it.clone())));
            if vocabulary.variables.len() > known && columns.iter().all(|it| seen.contains(it)) {
                break;
            }
        }
        Ok(vocabulary)
    }

    /// `None` if the column has nothing to do with the model. It is an error if it seems to, but cannot
    /// be compared.
    pub(super) fn meaning(&self, column: &str) -> Result<Option<Meaning>> {
        let read = |text| self.reader.formula(&Excerpt::named("<column>", text));
        if let Some(atom) = self.reader.atom_called(column) {
            return match read(&atom)?.meaning() {
                temporal if temporal.is_temporal() => {
                    Err(doubtful(column, "is an atom with a temporal operator"))
                }
                condition => Ok(Some(Meaning::Condition(condition))),
            };
        }
        if let Some(meaning) = self.variable(column)? {
            return Ok(Some(meaning));
        }
        let measured = column.strip_prefix("len(").and_then(|it| it.strip_suffix(')'));
        if let Some(Meaning::Variable(name) | Meaning::Array(name)) =
            measured.map(|it| self.variable(it)).transpose()?.flatten()
        {
            return Ok(Some(Meaning::Length(name)));
        }
        let formula =
            self.reader.formula(&Excerpt::named("<column>", column)).map(|it| it.meaning());
        if let Some(formula) = formula.clone().ok().filter(|it| self.can_evaluate(it)) {
            let is_test = |atom: &str| {
                atom.contains(['=', '<', '>', '@', '?'])
                    || atom.contains("empty(")
                    || atom.contains("full(")
            };
            return match formula.as_atom().is_none_or(is_test) {
                true => Ok(Some(Meaning::Condition(formula))),
                false => Err(doubtful(column, "is neither a variable nor a condition")),
            };
        }
        let stem = |name: &str| {
            folded(name.rsplit(':').next().unwrap_or(name)).replace([']', '_'], "").replace('[', "")
        };
        let array = |name: &str| name.split_once('[').map(|it| it.0.to_owned());
        let atoms = self.reader.atom_names().map(|it| it.split('(').next().unwrap_or(it));
        let is_near = |name: &&str| {
            is_slip(&stem(name), &stem(column))
                || array(name).is_some_and(|it| Some(it) == array(column))
        };
        let mut known = self.variables.iter().map(String::as_str).chain(atoms);
        if let Some(near) = known.find(is_near) {
            return Err(doubtful(
                column,
                &format!("names nothing in the model, but is near `{near}`"),
            ));
        }
        // Timestamps and the like are not written as expressions.
        let is_expression = formula.is_ok()
            && !column.contains(" (")
            && column.contains(['=', '<', '>', '@', '?', '(']);
        match is_expression {
            true => Err(doubtful(column, "is no condition that the model can evaluate")),
            false => Ok(None),
        }
    }

    pub(super) fn variables(&self) -> &[String] {
        &self.variables
    }

    fn variable(&self, column: &str) -> Result<Option<Meaning>> {
        if self.variables.iter().any(|it| it == column) {
            return Ok(Some(Meaning::Variable(column.to_owned())));
        } else if self.variables.iter().any(|it| is_element(it, column)) {
            return Ok(Some(Meaning::Array(column.to_owned())));
        }
        match Vec::from_iter(self.variables.iter().filter(|it| folded(it) == folded(column)))[..] {
            [one, other, ..] => Err(doubtful(column, &format!("could be `{one}` or `{other}`"))),
            ref alike => Ok(alike.first().map(|&it| Meaning::Variable(it.clone()))),
        }
    }

    fn can_evaluate(&self, formula: &Formula) -> bool {
        let mut probes = Probes::default();
        probes.add_atoms(formula, &Excerpt::named("<column>", "").whole());
        !formula.is_temporal()
            && !probes.all().is_empty()
            && self.source.bind(probes.all(), Reduction::None).is_ok()
    }
}

fn doubtful(column: &str, fault: &str) -> Error {
    Error::new(format!("the column `{column}` {fault}"))
        .note("rename it, or leave it out with `--ignore`")
}

impl Shown {
    pub(super) fn new(columns: Vec<(String, Meaning)>, source: &dyn ModelSource) -> Self {
        let (mut probes, mut events) = (Probes::default(), Vec::new());
        for (at, (column, meaning)) in columns.iter().enumerate() {
            match meaning {
                Meaning::Condition(it) => {
                    probes.add_atoms(it, &Excerpt::named("<column>", column).whole())
                }
                Meaning::Variable(name) | Meaning::Array(name) | Meaning::Length(name) => {
                    probes.add(&format!("\"variable {name}\""), Probe::Variable(name.clone()));
                    events
                        .extend((!source.has_labels() && EVENTS.contains(&&**name)).then_some(at));
                }
            }
        }
        let (names, meanings) = columns.into_iter().unzip();
        Self {
            names,
            meanings,
            probes,
            events,
            has_initial_row: true,
            empty_fits_all: false,
            is_exact: false,
        }
    }

    /// A log has no types, so a cell fits if it can be read as the value.
    pub(super) fn cell_fits(&self, cell: &Value, value: &Value) -> bool {
        let number = |it: &Value| match it {
            Value::Bool(truth) => Some(Scalar::Whole((*truth).into())),
            Value::Number(number) => Scalar::number(&number.to_string()),
            Value::String(text) if !value.is_string() => {
                truth_word(text.as_bytes()).map(|it| Scalar::Whole(it.into()))
            }
            Value::String(text) => Scalar::number(text),
            _ => None,
        };
        match (cell, value) {
            (Value::Null, _) => self.empty_fits_all || value.is_null() || value == "",
            (Value::String(cell), Value::String(text)) if self.is_exact => cell == text,
            (Value::String(cell), Value::String(text)) => {
                cell.to_lowercase() == text.to_lowercase()
            }
            (Value::String(cell), Value::Array(_)) => serde_json::from_str(cell)
                .is_ok_and(|it: Value| it.is_array() && self.cell_fits(&it, value)),
            (Value::Array(cells), Value::Array(values)) => {
                cells.len() == values.len()
                    && cells.iter().zip(values).all(|(a, b)| self.cell_fits(a, b))
            }
            _ => {
                cell == value
                    || number(cell)
                        .zip(number(value))
                        .is_some_and(|(a, b)| a.order(&b) == Ok(Some(std::cmp::Ordering::Equal)))
            }
        }
    }
}

impl Columns for Shown {
    fn view(&self, stepper: &mut dyn Stepper, state: &[u64]) -> Result<View> {
        let (all, mut truths) =
            (stepper.variables(state)?, vec![Truth::False; self.probes.all().len()]);
        stepper.probe(state, &mut truths)?;
        let variables: HashMap<_, _> =
            all.iter().map(|(name, value)| (name.as_str(), value)).collect();
        let elements = |array: &str| {
            all.iter()
                .filter(|it| is_element(&it.0, array))
                .map(|it| it.1.clone())
                .collect::<Vec<_>>()
        };
        let truth = |atom: &str| self.probes.id(atom).map_or(Truth::Undefined, |it| truths[it.0]);
        let value = |meaning: &Meaning| match meaning {
            Meaning::Variable(name) => variables.get(&**name).map_or(Value::Null, |&it| it.clone()),
            Meaning::Array(name) => elements(name).into(),
            Meaning::Length(name) => match variables.get(&**name) {
                Some(Value::Array(items)) => items.len().into(),
                // A channel shows as `[]`, or with each message in brackets.
                Some(Value::String(queue)) if queue.starts_with('[') => {
                    (queue.matches("][").count() + usize::from(queue != "[]")).into()
                }
                Some(_) => Value::Null,
                None => elements(name).len().into(),
            },
            Meaning::Condition(it)
                if it.atoms().into_iter().any(|atom| truth(atom) == Truth::Undefined) =>
            {
                Value::Null
            }
            Meaning::Condition(it) => {
                Lasso { prefix: 0, len: 1, atom: &|atom: &str, _| truth(atom) == Truth::True }
                    .satisfies(it)
                    .into()
            }
        };
        Ok(self.meanings.iter().map(value).collect())
    }

    fn fits(&self, row: &View, view: &View) -> bool {
        row.iter().zip(view).all(|(cell, value)| self.cell_fits(cell, value))
    }

    fn is_silent(&self, from: Option<&View>, to: &View) -> bool {
        if self.events.is_empty() {
            return from.map_or(!self.has_initial_row, |from| from == to);
        }
        let is_internal = |it: &Value| it.as_str().is_none_or(|it| INTERNAL_ACTIONS.contains(&it));
        let is_kept = |at: usize| from.is_none_or(|from| from[at] == to[at]);
        (0..to.len())
            .all(|at| if self.events.contains(&at) { is_internal(&to[at]) } else { is_kept(at) })
    }

    fn may_repeat(&self) -> bool {
        self.events.is_empty()
    }
}
