//! What the names in atoms are: variables of some sort, constants, or named atoms.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::arithmetic::{Number, decimal};
use crate::base::{Error, Excerpt, Result};
use crate::ltl::atom::{Atom, Expression, Function, Numbers, Operator, Scalar};
use crate::ltl::grammar::leading_word;
use crate::ltl::quote::{backquoted, quoted};
use crate::ltl::{Formula, Trace};
use crate::product::model::Namespace;

/// The type that a suite declares for a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    Bool,
    Int,
    Real,
    /// Whole numbers, with both ends included.
    Range(i128, i128),
    Enumeration(Vec<String>),
}

/// By the name of a variable, or of an array of them.
pub(crate) type Declarations = BTreeMap<String, Declared>;

/// What a variable ranges over. Where its uses disagree, the later sort wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    /// Constants such as `idle`, and texts.
    #[default]
    Symbol,
    Truth,
    Whole,
    Real,
}

/// It knows the names of one *vocabulary*: all the formulas that will be asked about.
#[derive(Clone, Debug)]
pub(crate) struct Theory {
    /// What each named atom stands for.
    pub(super) definitions: BTreeMap<String, Formula>,
    declarations: Declarations,
    /// Every variable. A name that is not here is a constant.
    sorts: HashMap<String, Sort>,
    /// The variables that stand only on the right of `==` and `!=`, as constants do.
    right_sides: HashSet<String>,
    /// The constants and texts in the vocabulary, in order.
    pub(super) symbols: Vec<String>,
    /// The numbers in the vocabulary.
    pub(super) numerals: BTreeSet<Number>,
    pub(crate) numbers: Numbers,
}

/// Groups the variables and values that are compared or computed with each other.
#[derive(Default)]
struct Inference<'a> {
    /// For each name, its member.
    names: HashMap<&'a str, usize>,
    /// For each member, the least sort that its use allows.
    members: Vec<Sort>,
    links: Vec<(usize, usize)>,
    /// The names that stand somewhere else than on the right of `==` and `!=`.
    variables: HashSet<&'a str>,
    texts: BTreeSet<&'a str>,
    numerals: BTreeSet<Number>,
}

impl Theory {
    /// The theory of `vocabulary` and of the `definitions` of its named atoms. Under
    /// `Numbers::Real`, no variable is whole unless it is declared so.
    pub(crate) fn new(
        vocabulary: &Formula,
        definitions: BTreeMap<String, Formula>,
        declarations: Declarations,
        numbers: Numbers,
    ) -> Self {
        let (sorts, right_sides, symbols, numerals) = Default::default();
        Self { definitions, declarations, sorts, right_sides, symbols, numerals, numbers }
            .inferred(vocabulary, &|_| false)
    }

    /// The theory of a formula that stands by itself.
    pub(crate) fn of(formula: &Formula) -> Self {
        Self::new(formula, BTreeMap::new(), Declarations::new(), Numbers::Whole)
    }

    /// The theory of `formula` on `model`, which says which names are variables.
    pub(crate) fn for_model(
        model: &dyn Namespace,
        formula: &Formula,
        definitions: BTreeMap<String, Formula>,
    ) -> Self {
        let numbers = if model.has_real_numbers() { Numbers::Real } else { Numbers::Whole };
        let (declarations, sorts, right_sides, symbols, numerals) = Default::default();
        let theory =
            Self { definitions, declarations, sorts, right_sides, symbols, numerals, numbers }
                .inferred(formula, &|word| model.declares(word) && !model.is_constant(word));
        let guessed = theory.guessed_truths(formula);
        theory.with_numbers(guessed.into_iter().filter(|name| model.is_number(name)))
    }

    fn inferred(mut self, vocabulary: &Formula, is_variable: &dyn Fn(&str) -> bool) -> Self {
        let definitions = self.definitions.clone();
        let written = vocabulary.parsed_atoms().filter(|it| !definitions.contains_key(&**it.0));
        let mut inference = Inference::default();
        for (atom, _) in written.chain(definitions.values().flat_map(Formula::parsed_atoms)) {
            inference.condition(atom.expression());
        }
        let Inference { names, mut members, links, variables, texts, numerals } = inference;
        let mut groups = UnionFind::new(members.len());
        for (a, b) in links {
            groups.union(a, b);
        }
        for (name, at) in &names {
            members[*at] =
                members[*at].max(self.declared(name).map(Declared::sort).unwrap_or_default());
        }
        for at in 0..members.len() {
            members[groups.find(at)] = members[groups.find(at)].max(members[at]);
        }
        let mut symbols: BTreeSet<_> =
            texts.into_iter().chain(self.members()).map(str::to_owned).collect();
        let listed: HashSet<_> = self.members().map(str::to_owned).collect();
        for (name, at) in names {
            let sort = match (self.declared(name), members[groups.find(at)]) {
                (Some(declared), _) => declared.sort(),
                (None, Sort::Whole) if self.numbers == Numbers::Real => Sort::Real,
                (None, Sort::Symbol)
                    if listed.contains(name)
                        || !(variables.contains(name) || is_variable(name)) =>
                {
                    symbols.insert(name.to_owned());
                    continue;
                }
                (None, sort) => sort,
            };
            if self.declared(name).is_none() && !variables.contains(name) && !is_variable(name) {
                self.right_sides.insert(name.to_owned());
            }
            self.sorts.insert(name.to_owned(), sort);
        }
        Self { symbols: symbols.into_iter().collect(), numerals, ..self }
    }

    /// The same theory, in which no variable is whole unless it is declared so.
    pub(crate) fn over_reals(&self) -> Self {
        let mut theory = self.clone();
        let guessed = theory.sorts.iter_mut().filter(|(name, _)| self.declared(name).is_none());
        guessed.filter(|(_, sort)| **sort == Sort::Whole).for_each(|(_, sort)| *sort = Sort::Real);
        theory
    }

    /// The same theory, in which these variables are whole numbers.
    pub(crate) fn with_numbers(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.sorts.extend(names.into_iter().map(|name| (name, Sort::Whole)));
        self
    }

    /// The variables of `formula` that are only guessed to be truth values, where that matters: two
    /// numbers can both be true and yet differ.
    pub(crate) fn guessed_truths(&self, formula: &Formula) -> BTreeSet<String> {
        let expanded = self.expanded(formula);
        let atoms = expanded.parsed_atoms().map(|(atom, _)| atom);
        let equalities = atoms.filter(|atom| atom.contains("==") || atom.contains("!="));
        (equalities.flat_map(|atom| atom.expression().names()))
            .filter(|name| self.sort(name) == Some(Sort::Truth) && self.declared(name).is_none())
            .map(str::to_owned)
            .collect()
    }

    /// Whether some variable is guessed to be a whole number.
    pub(crate) fn has_whole_numbers(&self) -> bool {
        self.sorts.iter().any(|(name, sort)| *sort == Sort::Whole && self.declared(name).is_none())
    }

    /// The variables of `formula` that are only guessed to be real numbers.
    pub(super) fn guessed_reals(&self, formula: &Formula) -> BTreeSet<String> {
        let mut names = self.variables(formula);
        names.retain(|name| self.sort(name) == Some(Sort::Real) && self.declared(name).is_none());
        names
    }

    /// The constants of the declared enumerations.
    fn members(&self) -> impl Iterator<Item = &str> {
        let lists = self.declarations.values().filter_map(Declared::members);
        lists.flatten().map(String::as_str)
    }

    pub(super) fn declared(&self, variable: &str) -> Option<&Declared> {
        let array =
            || self.declarations.get(variable.split_once('[').filter(|it| it.1.ends_with(']'))?.0);
        self.declarations.get(variable).or_else(array)
    }

    /// The sort of a variable, or `None` for a constant. A name outside the vocabulary is Boolean.
    pub(super) fn sort(&self, name: &str) -> Option<Sort> {
        let is_constant = self.symbols.binary_search_by(|it| it.as_str().cmp(name)).is_ok();
        self.sorts.get(name).copied().or((!is_constant).then_some(Sort::Truth))
    }

    /// `formula` with its named atoms written out.
    fn expanded(&self, formula: &Formula) -> Formula {
        formula.substituted(&|name| self.definitions.get(name).cloned())
    }

    /// The most steps that an atom of `formula` looks back, also through its definition.
    pub(crate) fn lookback(&self, formula: &Formula) -> usize {
        self.expanded(formula).lookback()
    }

    /// The variables that `formula` reads. Formulas that share none cannot constrain each other.
    pub(crate) fn variables(&self, formula: &Formula) -> BTreeSet<String> {
        let expanded = self.expanded(formula);
        let names = expanded.parsed_atoms().flat_map(|(atom, _)| atom.expression().names());
        names.filter(|name| self.sort(name).is_some()).map(str::to_owned).collect()
    }

    /// The names that are only guessed to be constants: a set for each variable that `formula`
    /// compares with several.
    pub(crate) fn guessed_constants(&self, formula: &Formula) -> Vec<BTreeSet<String>> {
        self.compared_words(formula, |word| self.sort(word).is_none())
    }

    /// The same for the names that would be constants, if that variable were no number or truth value.
    pub(super) fn guessed_variables(&self, formula: &Formula) -> Vec<BTreeSet<String>> {
        self.compared_words(formula, |word| self.right_sides.contains(word))
    }

    fn compared_words(
        &self,
        formula: &Formula,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<BTreeSet<String>> {
        let (expanded, mut groups) = (self.expanded(formula), BTreeMap::<_, BTreeSet<_>>::new());
        for part in expanded.parsed_atoms().flat_map(|(atom, _)| atom.expression().parts()) {
            if let Expression::Is { variable, text, is_word: true } = part
                && is_wanted(text)
                && self.declared(variable).and_then(Declared::members).is_none()
            {
                groups.entry(variable).or_default().insert(text.clone());
            }
        }
        groups.into_values().filter(|names| names.len() > 1).collect()
    }

    /// Refuses a comparison of a declared enumeration with a constant that it lacks.
    pub(crate) fn check_declarations(&self, vocabulary: &Formula) -> Result<()> {
        for (atom, occurrence) in vocabulary.parsed_atoms() {
            for part in atom.expression().parts() {
                let (variable, word) = match part {
                    Expression::Is { variable, text, is_word }
                        if !is_word || self.sort(text).is_none() =>
                    {
                        (variable, text.as_str())
                    }
                    _ => continue,
                };
                let members = self.declared(variable).and_then(Declared::members);
                if let Some(members) = members.filter(|it| !it.iter().any(|own| own == word)) {
                    let error =
                        Error::new(format!("`{word}` is not among the values of `{variable}`"));
                    return Err(occurrence
                        .place()
                        .into_iter()
                        .fold(error, Error::or_at)
                        .offering(word, members));
                }
            }
        }
        Ok(())
    }

    /// Refuses a trace that gives a variable a value outside its declaration.
    pub(crate) fn check_trace(&self, trace: &Trace, text: &Excerpt) -> Result<()> {
        for name in BTreeSet::from_iter(self.sorts.keys()) {
            let variable = backquoted(name);
            let condition = match self.declared(name) {
                None | Some(Declared::Real) => continue,
                Some(Declared::Bool) => format!("{variable} == 0 || {variable} == 1"),
                Some(Declared::Int) => format!("{variable} % 1 == 0"),
                Some(Declared::Range(low, high)) => {
                    format!("{variable} % 1 == 0 && {variable} >= {low} && {variable} <= {high}")
                }
                Some(Declared::Enumeration(members)) => {
                    let cases = members.iter().map(|it| format!("{variable} == {}", quoted(it)));
                    cases.collect::<Vec<_>>().join(" || ")
                }
            };
            let is_within = trace.settled(&Atom::new(&condition));
            if let Some(step) = is_within.iter().position(|it| *it == Some(false)) {
                let message =
                    format!("at step {step}, `{name}` has a value that `[variables]` rules out");
                return Err(Error::at(text.whole(), message));
            }
        }
        Ok(())
    }

    /// The variables of the vocabulary, and the arrays that they are elements of.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.sorts.keys().flat_map(|name| [name.as_str(), name.split('[').next().unwrap_or(name)])
    }
}

impl Declared {
    fn sort(&self) -> Sort {
        match self {
            Self::Bool => Sort::Truth,
            Self::Int | Self::Range(..) => Sort::Whole,
            Self::Real => Sort::Real,
            Self::Enumeration(_) => Sort::Symbol,
        }
    }

    pub(crate) fn members(&self) -> Option<&[String]> {
        if let Self::Enumeration(members) = self { Some(members) } else { None }
    }
}

impl<'a> Inference<'a> {
    fn member(&mut self, sort: Sort) -> usize {
        self.members.push(sort);
        self.members.len() - 1
    }

    fn name(&mut self, name: &'a str) -> usize {
        let fresh = self.members.len();
        let member = *self.names.entry(name).or_insert(fresh);
        if member == fresh { self.member(Sort::Symbol) } else { member }
    }

    fn variable(&mut self, name: &'a str) -> usize {
        self.variables.insert(name);
        self.name(name)
    }

    /// Puts `parts` in one group, of `sort` at least.
    fn joined(&mut self, sort: Sort, parts: &[usize]) -> usize {
        let whole = self.member(sort);
        self.links.extend(parts.iter().map(|part| (whole, *part)));
        whole
    }

    /// Takes in an expression that stands for a truth value.
    fn condition(&mut self, expression: &'a Expression) -> usize {
        let value = self.value(expression);
        self.joined(Sort::Truth, &[value]);
        self.member(Sort::Truth)
    }

    /// Takes in an expression, and gives a member of the group of its value.
    fn value(&mut self, expression: &'a Expression) -> usize {
        match expression {
            Expression::Constant(Scalar::Whole(whole)) => {
                self.numerals.insert(Number::from(*whole));
                self.member(Sort::Whole)
            }
            Expression::Constant(Scalar::Real(real)) => {
                self.numerals.insert(decimal(*real));
                self.member(Sort::Real)
            }
            Expression::Constant(Scalar::Text(text)) => {
                self.texts.insert(text);
                self.member(Sort::Symbol)
            }
            Expression::Variable(name) => self.variable(name),
            Expression::Word(word) => self.name(word),
            Expression::Is { variable, text, is_word } => {
                let left = self.variable(variable);
                if *is_word {
                    let right = self.name(text);
                    self.links.push((left, right));
                } else {
                    self.texts.insert(text);
                }
                self.member(Sort::Truth)
            }
            Expression::Not(operand) => self.condition(operand),
            Expression::Conditional(parts) => {
                self.condition(&parts[0]);
                let cases = [self.value(&parts[1]), self.value(&parts[2])];
                self.joined(Sort::Symbol, &cases)
            }
            Expression::Call { function, arguments, text } => {
                let arguments: Vec<_> = arguments.iter().map(|it| self.value(it)).collect();
                let sort = match leading_word(text) {
                    name if name.ends_with("Real") => Sort::Real,
                    "preBool" => Sort::Truth,
                    "prev" if *function == Function::Previous => Sort::Symbol,
                    _ => Sort::Whole,
                };
                self.joined(sort, &arguments)
            }
            Expression::Chain(first, rest) => {
                let first = self.value(first);
                rest.iter().fold(first, |left, (operator, right)| {
                    let sides = [left, self.value(right)];
                    match operator {
                        Operator::Compute(_) => return self.joined(Sort::Whole, &sides),
                        Operator::Compare(it) if it.is_equality() => {
                            self.joined(Sort::Symbol, &sides)
                        }
                        Operator::Compare(_) => self.joined(Sort::Whole, &sides),
                        Operator::And | Operator::Or => {
                            sides.map(|side| self.joined(Sort::Truth, &[side]))[0]
                        }
                    };
                    self.member(Sort::Truth)
                })
            }
            _ => self.member(Sort::Truth),
        }
    }
}
