//! Reading a suite's formulas for one model, with that model's macros, names and atoms.

use std::collections::{BTreeMap, BTreeSet};

use super::{Body, Given, ModelEntry, Property, Suite};
use crate::base::{Diagnostic, Error, Excerpt, Place, Result, gathered, is_slip};
use crate::ltl::atom::{Arithmetic, Numbers};
use crate::ltl::grammar::{MAX_DEPTH, is_promela_function, leading_word};
use crate::ltl::parse::{self, IndexValues, Indices, Instance, Parsed, Quantified};
use crate::ltl::{Dialect, Formula};
use crate::models::folded;
use crate::product::model::Namespace;
use crate::properties::catalogue::{PatternCall, PatternInstance};

/// The largest size of a named atom once the atoms in it are expanded. Each level of definitions
/// can double it.
const LARGEST_DEFINITION: usize = 100_000;

/// A property or an assumption, parsed.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// As written: named atoms are still names. A pattern has its arguments filled in.
    pub formula: Formula,
    /// What the named atoms in it stand for, in the model's own terms.
    pub definitions: BTreeMap<String, Formula>,
    pub warnings: Vec<Diagnostic>,
    pub pattern: Option<PatternInstance>,
    /// Its text, if `formula` is an expansion of quantifiers.
    pub quantified: Option<Quantified>,
    /// If it starts with `forall`, the conjuncts of `formula`.
    pub instances: Vec<Instance>,
}

/// Parses formulas with a suite's named atoms and, if there is a model, its macros and names.
pub(crate) struct Reader<'a> {
    dialect: Dialect,
    atoms: BTreeMap<&'a str, &'a Excerpt>,
    /// Names that are declared, but whose meaning is not known here.
    opaque: BTreeSet<&'a str>,
    model: Option<&'a dyn Namespace>,
    constant: Box<Constants<'a>>,
}

type Constants<'a> = dyn Fn(&str) -> Option<i128> + 'a;

/// The whole number that `name` is for a quantifier: as a macro of the model, or as a define.
pub(super) fn constant(
    name: &str,
    model: Option<&dyn Namespace>,
    defines: &[(String, String)],
) -> Option<i128> {
    let define = || {
        let (_, value) = defines.iter().rfind(|(own, _)| own == name)?;
        model.is_none_or(|model| !model.declares(name)).then(|| value.clone())
    };
    parse::integer(&model.and_then(|model| model.macro_value(name)).or_else(define)?)
}

impl Reading {
    /// One of a model's own `ltl` blocks, in which a suite's atoms mean nothing.
    pub(crate) fn of_block(text: &Excerpt, model: &dyn Namespace) -> Result<Self> {
        let indices =
            Indices { constant: &|name| constant(name, Some(model), &[]), bound: Vec::new() };
        parse::read_with(text, Dialect::Promela, &|name| model.declares(name), indices)
            .map(Self::from)
    }

    /// Each instance of its outer `forall` as a reading of its own, which has none of its warnings.
    pub(crate) fn of_instances(&self) -> impl Iterator<Item = (IndexValues, Self)> {
        self.instances.iter().map(|Instance { values, formula }| {
            let defined =
                |atom| self.definitions.get_key_value(atom).map(|(k, v)| (k.clone(), v.clone()));
            let definitions = formula.atoms().into_iter().filter_map(defined).collect();
            let quantified = self.quantified.clone();
            (values.clone(), Self { definitions, quantified, ..formula.clone().into() })
        })
    }

    /// The formula as reports show it.
    pub(crate) fn text(&self) -> String {
        let printed = || self.formula.printed(self.formula.notation());
        self.quantified.as_ref().map_or_else(printed, Quantified::text)
    }

    /// The formula in the model's own terms.
    pub(crate) fn meaning(&self) -> Formula {
        self.expanded(&self.formula)
    }

    /// The formula, or a part or mutant of it, with definitions in place of named atoms.
    pub(crate) fn expanded(&self, formula: &Formula) -> Formula {
        formula.substituted(&|name| self.definitions.get(name).cloned())
    }
}

impl From<Formula> for Reading {
    fn from(formula: Formula) -> Self {
        let (definitions, warnings, pattern, quantified, instances) = Default::default();
        Self { formula, definitions, warnings, pattern, quantified, instances }
    }
}

impl From<Parsed> for Reading {
    fn from(Parsed { formula, warnings, quantified, instances }: Parsed) -> Self {
        Self { warnings, quantified, instances, ..formula.into() }
    }
}

impl From<PatternInstance> for Reading {
    fn from(instance: PatternInstance) -> Self {
        let formula = instance.formula();
        Self { pattern: Some(instance), ..Self::from(formula) }
    }
}

impl Suite {
    /// The different arithmetics of the models that `property` is for. There is at least one.
    pub(crate) fn arithmetics(&self, property: &Property) -> Vec<Arithmetic> {
        let models = self.models.iter().filter(|model| property.applies_to(&model.name));
        let found: BTreeSet<_> = models.map(|it| self.kind(it).arithmetic()).collect();
        if found.is_empty() { vec![Arithmetic::default()] } else { found.into_iter().collect() }
    }

    /// The numbers that variables range over. A log holds measurements, so they are real.
    pub(crate) fn numbers(&self) -> Numbers {
        let is_log = |model| self.kind(model).arithmetic() == Arithmetic::Fractional;
        if self.models.iter().any(is_log) { Numbers::Real } else { Numbers::Whole }
    }

    /// A reader for one model, which was loaded with these `defines`.
    pub(crate) fn reader<'a>(
        &'a self,
        entry: &'a ModelEntry,
        model: &'a dyn Namespace,
        defines: &'a [(String, String)],
    ) -> Reader<'a> {
        let mut reader =
            self.plain_reader(Box::new(move |name| constant(name, Some(model), defines)));
        reader.atoms.extend(entry.atoms.iter().map(|atom| (&*atom.name, &atom.definition)));
        Reader { model: Some(model), ..reader }
    }

    fn plain_reader<'a>(&'a self, constant: Box<Constants<'a>>) -> Reader<'a> {
        let atoms = self.atoms.iter().map(|atom| (&*atom.name, &atom.definition)).collect();
        Reader { dialect: self.syntax, atoms, opaque: BTreeSet::new(), model: None, constant }
    }

    /// A reader for all models at once. An atom that some model defines in its own way is known
    /// by its name and nothing more.
    pub(super) fn common_reader<'a>(&'a self, constant: &'a Constants<'a>) -> Reader<'a> {
        let mut reader = self.plain_reader(Box::new(constant));
        for atom in self.models.iter().flat_map(|model| &model.atoms) {
            reader.atoms.remove(&*atom.name);
            reader.opaque.insert(&atom.name);
        }
        reader
    }
}

impl Reader<'_> {
    /// The names of its atoms, each with its parameters.
    pub(crate) fn atom_names(&self) -> impl Iterator<Item = &str> {
        self.atoms.keys().copied()
    }

    /// `text` as the use of a named atom, if it is one but for the spelling of a column's name.
    pub(crate) fn atom_called(&self, text: &str) -> Option<String> {
        let (name, arguments) = text.split_at(text.find('(').unwrap_or(text.len()));
        let mut names = self.atom_names().map(|it| it.split('(').next().unwrap_or(it));
        let own = self.atom_names().any(|it| it == name).then_some(name);
        let is_free = || self.model.is_none_or(|model| !model.declares(name));
        let alike = || names.find(|it| *it == name || (folded(it) == folded(name) && is_free()));
        own.or_else(alike).map(|name| [name, arguments].concat())
    }

    pub(crate) fn property(&self, property: &Property) -> Result<Reading> {
        match &property.body {
            Body::Formula(text) => self.formula(text),
            Body::Pattern(call) => self.pattern(call, self.dialect, Some(&property.place)),
        }
    }

    pub(crate) fn given(&self, given: &Given) -> Result<Reading> {
        match given {
            Given::Text(text) => self.formula(text),
            Given::Printed(text) => self.formula_in(Dialect::Default, text),
            Given::Pattern(call) => self.pattern(call, Dialect::Default, None),
        }
    }

    /// A formula in the suite's dialect.
    pub(crate) fn formula(&self, text: &Excerpt) -> Result<Reading> {
        self.formula_in(self.dialect, text)
    }

    fn formula_in(&self, dialect: Dialect, text: &Excerpt) -> Result<Reading> {
        let parsed = self.parse(dialect, None, text, Vec::new())?;
        let indices =
            parsed.quantified.iter().flat_map(|it| it.indices.clone()).collect::<Vec<_>>();
        self.defined(parsed.into(), &indices)
    }

    fn pattern(
        &self,
        call: &PatternCall,
        dialect: Dialect,
        place: Option<&Place>,
    ) -> Result<Reading> {
        let (mut warnings, mut indices) = (Vec::new(), Vec::new());
        let instance = call.instance(|text| {
            let parsed = self.parse(dialect, None, text, Vec::new())?;
            warnings.extend(parsed.warnings);
            indices.extend(parsed.quantified.into_iter().flat_map(|it| it.indices));
            Ok(parsed.formula)
        })?;
        let formula = match place {
            Some(place) => instance.formula().at(place.clone()),
            None => instance.formula(),
        };
        self.defined(Reading { warnings, pattern: Some(instance), ..formula.into() }, &indices)
    }

    /// A reading that uses every named atom.
    pub(crate) fn all_atoms(&self) -> Result<Reading> {
        let names = self.atoms.keys().chain(&self.opaque);
        self.defined(Formula::all(names.map(|name| Formula::atom(name))).into(), &[])
    }

    /// `indices` are those of the quantifiers in `reading`.
    fn defined(&self, mut reading: Reading, indices: &[String]) -> Result<Reading> {
        let formula = reading.formula.clone();
        let atoms = formula.atoms().into_iter();
        gathered(atoms.map(|name| self.define(name, &mut Vec::new(), indices, &mut reading)))?;
        Ok(reading)
    }

    /// The definition of an atom, and the values of its parameters if it is one like `waiting(2)`.
    fn definition(&self, atom: &str) -> Option<(&Excerpt, Vec<(String, i128)>)> {
        if let Some(text) = self.atoms.get(atom) {
            return Some((text, Vec::new()));
        }
        let (head, arguments) = as_call(atom)?;
        let value = |text: &&str| parse::integer(text).or_else(|| (self.constant)(text));
        self.atoms.iter().find_map(|(name, text)| {
            let (own, parameters) = as_call(name)?;
            let pairs = parameters.iter().zip(&arguments);
            let bound = pairs.map(|(name, argument)| Some((name.to_string(), value(argument)?)));
            let is_word = |it: &&str| it.starts_with(char::is_alphabetic);
            let fits = own == head
                && parameters.len() == arguments.len()
                && parameters.iter().all(is_word);
            fits.then(|| Some((*text, bound.collect::<Option<_>>()?)))?
        })
    }

    /// Refuses a call that the model has no meaning for, if it is nearly one of a named atom.
    fn refuse_near_miss(&self, atom: &str, formula: &Formula) -> Result<()> {
        let is_unknown = |(head, _): &(&str, _)| {
            !head.is_empty()
                && leading_word(head) == *head
                && !is_promela_function(head)
                && self.model.is_some_and(|model| !model.declares(head) && !model.declares(atom))
        };
        let Some((head, _)) = as_call(atom).filter(is_unknown) else { return Ok(()) };
        let is_near =
            |name: &&&str| as_call(name).is_some_and(|(own, _)| own == head || is_slip(head, own));
        let Some(meant) = self.atoms.keys().find(is_near) else { return Ok(()) };
        let occurrence = formula.atom_occurrences().into_iter().find(|(text, _)| *text == atom);
        let error = Error::new(format!("no atom fits `{atom}`"))
            .note(format!("there is `{meant}`, with a whole number for each parameter"));
        Err(occurrence.and_then(|(_, it)| it.place()).into_iter().fold(error, Error::or_at))
    }

    /// Adds the definition of `name`, if it has one. `open` lists the atoms whose
    /// definitions are being read and have led here.
    fn define(
        &self,
        name: &str,
        open: &mut Vec<String>,
        indices: &[String],
        reading: &mut Reading,
    ) -> Result<()> {
        let Some((text, bound)) = self.definition(name) else {
            return self.refuse_near_miss(name, &reading.formula);
        };
        if reading.definitions.contains_key(name) {
            return Ok(());
        }
        let refused = |why: &str| Error::at(text.whole(), format!("the atom `{name}` {why}"));
        if let Some(first) = open.iter().position(|other| other == name) {
            let circle = format!("{} -> {name}", open[first..].join(" -> "));
            return Err(refused("is defined in a circle").note(circle));
        }
        if open.len() > MAX_DEPTH {
            return Err(refused(&format!("lies under more than {MAX_DEPTH} other definitions")));
        }
        let mut own: Vec<_> = bound.iter().map(|(parameter, _)| parameter.clone()).collect();
        for (at, parameter) in own.iter().enumerate() {
            let why = if own[..at].contains(parameter) {
                "and has it twice"
            } else if self.model.is_some_and(|model| model.macro_value(parameter).is_some()) {
                "which is also a macro of the model"
            } else if !text.has_word(parameter) {
                "and does not use it"
            } else {
                continue;
            };
            return Err(refused(&format!("has the parameter `{parameter}`, {why}")));
        }
        let Parsed { formula: written, warnings, quantified, .. } =
            self.parse(self.dialect, Some(name), text, bound)?;
        reading.warnings.extend(warnings);
        own.extend(quantified.into_iter().flat_map(|it| it.indices));
        if let Some(index) = indices.iter().find(|it| text.has_word(it) && !own.contains(it)) {
            return Err(refused(&format!(
                "cannot see the index `{index}` of the formula that uses it"
            ))
            .note(format!("give it a parameter `{index}`, as in `\"waiting({index})\" = ...`"))
            .note(format!("if the model's own `{index}` is meant, give the index another name")));
        }
        if written.is_temporal() {
            return Err(refused("has a temporal operator").note("an atom describes one state"));
        }
        open.push(name.to_owned());
        // In its own definition a name is the model's, as in `up = "up && !draining"`.
        for inner in written.atoms().into_iter().filter(|inner| *inner != name) {
            self.define(inner, open, indices, reading)?;
        }
        open.pop();
        let meaning = reading.expanded(&written);
        if meaning.size() > LARGEST_DEFINITION || meaning.depth() > MAX_DEPTH {
            return Err(refused("is too large once the atoms in it are written out"));
        }
        reading.definitions.insert(name.to_owned(), meaning);
        Ok(())
    }

    /// Parses `text` with the model's macros expanded. A named atom wins over a macro of the same
    /// name, except that `unnamed`, the atom being defined, is left to the model.
    fn parse(
        &self,
        dialect: Dialect,
        unnamed: Option<&str>,
        text: &Excerpt,
        bound: Vec<(String, i128)>,
    ) -> Result<Parsed> {
        let declares = |name: &str| {
            self.atoms.contains_key(name)
                || self.opaque.contains(name)
                || self.model.is_some_and(|model| model.declares(name))
        };
        let indices = Indices { constant: &self.constant, bound };
        let read = |text: &Excerpt| parse::read_with(text, dialect, &declares, indices.clone());
        let expand = |text: Excerpt| match self.model {
            Some(model) => model.expand(text),
            None => Ok(text),
        };
        let is_named = |name: &str| self.definition(name).is_some() && Some(name) != unnamed;
        let is_macro = |name: &str| {
            expand(Excerpt::named("<atom>", name)).is_ok_and(|after| after.text().trim() != name)
        };
        let has_clash = |plain: &Parsed| {
            plain.formula.atoms().into_iter().any(|name| is_named(name) && is_macro(name))
        };
        let Some(plain) = self.model.and_then(|_| read(text).ok()).filter(has_clash) else {
            return read(&expand(text.clone())?);
        };
        // A named atom is also a macro, so the other atoms are expanded one by one.
        let mut meanings = BTreeMap::new();
        for (atom, occurrence) in plain.formula.atom_occurrences() {
            let place = occurrence.place().unwrap_or_else(|| text.whole());
            let after = expand(Excerpt::replacing(atom.to_owned(), place))?;
            if !is_named(atom) && after.text().trim() != atom {
                meanings.insert(atom, read(&after)?.formula);
            }
        }
        let meant = |formula: &Formula| formula.substituted(&|atom| meanings.get(atom).cloned());
        let instance = |it: &Instance| Instance { formula: meant(&it.formula), ..it.clone() };
        let instances = plain.instances.iter().map(instance).collect();
        Ok(Parsed { formula: meant(&plain.formula), instances, ..plain.clone() })
    }
}

/// The name and the arguments of a text such as `on(0, 1)`.
fn as_call(text: &str) -> Option<(&str, Vec<&str>)> {
    let (head, arguments) = text.strip_suffix(')')?.split_once('(')?;
    Some((head.trim(), arguments.split(',').map(str::trim).collect()))
}
