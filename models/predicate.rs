//! Evaluates atoms over named variables, for every kind of model but Promela. It also notices atoms
//! that are probably mistakes.

use super::near_miss::{ComparedText, is_near_miss};
use crate::base::{Diagnostic, Error, Place, Result, abridged, gathered, nearest};
use crate::ltl::atom::{AtomError, Expression, Resolve, Scalar, Slot, Valuation, misplaced_text};
use crate::ltl::quote::{backquoted, quoted};
use crate::product::model::{Observability, Probe, Truth, UNOBSERVABLE};

/// How many of a model's names an error lists.
const MOST_LISTED: usize = 12;

/// How many characters of each it shows.
const LONGEST_LISTED: usize = 40;

/// The probes of a model, bound to its variables.
pub(super) struct Predicates {
    /// One for each probe. A probe that only Promela has, such as an accept label, is the constant
    /// false.
    expressions: Vec<Expression<Slot>>,
    lookback: usize,
    probes: Vec<Probe>,
    names: KnownNames,
    /// Each comparison of a variable with a text.
    comparisons: Vec<TextComparison>,
    /// The variables used in arithmetic or comparisons that have had no value in any row of a log
    /// so far, each after the index of its probe.
    unset: Vec<(usize, Slot)>,
}

/// A comparison of a variable with a text, in the probe with the index `probe`.
struct TextComparison {
    probe: usize,
    /// Whether the text is written without quotes.
    is_word: bool,
    text: ComparedText,
}

/// The names that a model has, for the error about a name that it lacks.
pub(super) struct KnownNames {
    /// The start of that error, such as "the log has no column".
    pub lacks: &'static str,
    pub known: Vec<String>,
}

impl KnownNames {
    pub(super) fn unknown(&self, name: &str, place: Option<Place>) -> Error {
        let error =
            place.into_iter().fold(Error::new(format!("{} `{name}`", self.lacks)), Error::or_at);
        if let Some(near) = nearest(name, &self.known) {
            return error.note(format!("did you mean `{near}`?"));
        }
        let listed = self.known.iter().take(MOST_LISTED);
        let listed: Vec<_> =
            listed.map(|name| format!("`{}`", abridged(name, LONGEST_LISTED))).collect();
        let error = error.note(match self.known.len() {
            0 => "it has none".to_owned(),
            1..=MOST_LISTED => format!("it has {}", listed.join(", ")),
            all => format!("it has {} and {} more", listed.join(", "), all - MOST_LISTED),
        });
        // The user may have written a name such as `queue-size`, of which the parser took only
        // `queue`.
        let is_cut = |rest: &str| rest.starts_with(|c: char| !c.is_alphanumeric() && c != '_');
        match self.known.iter().find(|known| known.strip_prefix(name).is_some_and(is_cut)) {
            Some(long) => error.note(format!("backquotes keep a name whole: {}", backquoted(long))),
            None => error,
        }
    }
}

/// The error for `prev` on a model that is no log.
pub(super) fn needs_rows(place: &Place) -> Error {
    Error::at(place.clone(), "`prev` works only on traces and logs")
        .note("on a model, write `Y(x == 1)` for a condition at the step before")
}

fn never_occurs(atom: &str, place: &Place, compared: &ComparedText) -> Diagnostic {
    let text = quoted(&compared.text);
    let message = format!("`{atom}` compares with the text {text}, which never occurs");
    Diagnostic::warning(UNOBSERVABLE, message).at(place.clone())
}

impl Predicates {
    /// Binds the probes to the variables of a model's states, which have no one step before them.
    pub(super) fn bind(probes: &[Probe], names: KnownNames, resolve: &mut Resolve) -> Result<Self> {
        let bound = Self::bind_to_rows(probes, names, resolve)?;
        match bound.expressions.iter().position(|it| it.lookback() > 0).map(|at| &probes[at]) {
            Some(Probe::Atom { place, .. }) => Err(needs_rows(place)),
            _ => Ok(bound),
        }
    }

    /// The most rows before the current one that a probe reads.
    pub(super) fn lookback(&self) -> usize {
        self.lookback
    }

    pub(super) fn bind_to_rows(
        probes: &[Probe],
        names: KnownNames,
        resolve: &mut Resolve,
    ) -> Result<Self> {
        let bind = |probe: &Probe| {
            let Probe::Atom { atom, place } = probe else {
                return Ok(Expression::Constant(Scalar::Truth(false)));
            };
            let bound = atom.bind(resolve).map_err(|it| names.unknown(&it, Some(place.clone())))?;
            match bound.misplaced_text() {
                Some(text) => Err(misplaced_text(text, place.clone())),
                None => Ok(bound),
            }
        };
        let expressions = gathered(probes.iter().map(bind))?;
        let (mut comparisons, mut unset) = (Vec::new(), Vec::new());
        for (at, expression) in expressions.iter().enumerate() {
            if matches!(expression, Expression::Chain(..) | Expression::Call { .. }) {
                unset.extend(expression.variables().map(|&slot| (at, slot)));
            }
            for part in expression.parts() {
                if let Expression::Is { variable, text, is_word } = part {
                    let text = ComparedText::new(*variable, text.clone());
                    comparisons.push(TextComparison { probe: at, is_word: *is_word, text });
                } else if let Some((variable, text)) = part.as_earlier_text() {
                    let text = ComparedText::new(*variable, text.to_owned());
                    comparisons.push(TextComparison { probe: at, is_word: true, text });
                }
            }
        }
        let lookback = expressions.iter().map(Expression::lookback).max().unwrap_or(0);
        Ok(Self { lookback, expressions, probes: probes.to_vec(), names, comparisons, unset })
    }

    /// The variables that the probes read, each once and in order.
    pub(super) fn slots(&self) -> Vec<Slot> {
        let mut slots: Vec<_> = self.expressions.iter().flat_map(Expression::variables).collect();
        slots.sort();
        slots.dedup();
        slots.into_iter().copied().collect()
    }

    /// Evaluates the probes in a state of a model. An arithmetic fault, such as a division by zero,
    /// makes an atom undefined.
    pub(super) fn evaluate(&self, scope: &impl Valuation, out: &mut [Truth]) -> Result<()> {
        for (at, (expression, out)) in self.expressions.iter().zip(out).enumerate() {
            *out = match expression.truth(scope) {
                Ok(truth) => truth.into(),
                Err(AtomError::Arithmetic) => Truth::Undefined,
                Err(misfit) => return Err(self.refused(at, &misfit)),
            };
        }
        self.comparisons.iter().for_each(|it| it.text.observe(scope));
        Ok(())
    }

    /// Evaluates the probes in a row of a log, after the `earlier` ones. Here an arithmetic fault is an error.
    #[inline]
    pub(super) fn evaluate_row<V: Valuation>(
        &mut self,
        earlier: &[V],
        scope: &V,
        out: &mut [bool],
    ) -> Result<()> {
        for (at, (expression, out)) in self.expressions.iter().zip(out).enumerate() {
            *out = expression
                .truth_after(earlier, scope)
                .map_err(|misfit| self.refused(at, &misfit))?;
        }
        self.unset.retain(|&(_, slot)| scope.value(slot) == Ok(Scalar::Missing));
        self.comparisons.iter().for_each(|it| it.text.observe(scope));
        Ok(())
    }

    /// [`Rows::repeats`](crate::product::model::log::Rows::repeats), given the `latest` rows.
    pub(super) fn repeats<V: Valuation>(
        &mut self,
        mut latest: Vec<V>,
        last: impl Fn() -> V,
    ) -> Result<Vec<Vec<bool>>> {
        let steps = self.lookback.max(1);
        let repeat = |_| {
            let mut truths = vec![false; self.expressions.len()];
            let evaluated = self.evaluate_row(&latest, &last(), &mut truths);
            latest.push(last());
            evaluated
                .map(|()| truths)
                .map_err(|error| error.note("that is as the last row repeats"))
        };
        (0..steps).map(repeat).collect()
    }

    /// The probe's comparisons with texts that their variables have not had so far.
    fn never_equal(&self, probe: usize) -> impl Iterator<Item = &TextComparison> {
        self.comparisons.iter().filter(move |it| it.probe == probe && !it.text.has_occurred())
    }

    /// The probe is unobservable if it compares a variable with a text that the variable has never
    /// had, and that text nearly matches one of the variable's values or the name of a variable.
    pub(super) fn observability(&self, probe: usize) -> Observability {
        let Probe::Atom { atom, place } = &self.probes[probe] else {
            return Observability::Observable;
        };
        let mut outcome = Observability::Observable;
        for TextComparison { is_word, text: compared, .. } in self.never_equal(probe) {
            let is_it =
                |name: &&String| **name != compared.text && is_near_miss(&compared.text, name);
            let name = || self.names.known.iter().filter(|_| *is_word).find(is_it);
            let advice = match (compared.nearest(), name()) {
                (Some(text), _) => format!("did you mean `{}`?", quoted(&text)),
                (None, Some(name)) => format!(
                    "did you mean the variable `{name}`? For the text, write {}",
                    quoted(&compared.text)
                ),
                (None, None) => {
                    outcome = Observability::Open;
                    continue;
                }
            };
            return Observability::Unobservable(never_occurs(atom, place, compared).note(advice));
        }
        outcome
    }

    /// The finding for the first text in the probe that its variable has never had, and for which
    /// `advice` gives a suggestion.
    pub(super) fn absent_text(
        &self,
        probe: usize,
        advice: impl Fn(Slot, &str) -> Option<String>,
    ) -> Option<Diagnostic> {
        let Probe::Atom { atom, place } = &self.probes[probe] else { return None };
        self.never_equal(probe).find_map(|TextComparison { text: compared, .. }| {
            let advice = advice(compared.variable, &compared.text)?;
            Some(never_occurs(atom, place, compared).note(advice))
        })
    }

    pub(super) fn expression(&self, probe: usize) -> &Expression<Slot> {
        &self.expressions[probe]
    }

    /// Like [`Self::observability`], but also reports a variable that has no value in any row.
    /// `names` is indexed by slot.
    pub(super) fn observability_in_log(&self, probe: usize, names: &[String]) -> Observability {
        match (self.unset.iter().find(|(at, _)| *at == probe), &self.probes[probe]) {
            (Some((_, slot)), Probe::Atom { atom, place }) => Observability::Unobservable(
                Diagnostic::warning(UNOBSERVABLE, format!("`{atom}` has nothing to compare"))
                    .at(place.clone())
                    .note(format!("no row gives `{}` a value", names[slot.0])),
            ),
            _ => self.observability(probe),
        }
    }

    /// The error for a name that was accepted when the probes were bound, but that no row of the
    /// log has had.
    pub(super) fn unknown(&self, name: &str) -> Error {
        let place = self.probes.iter().find_map(|probe| match probe {
            Probe::Atom { atom, place } => {
                atom.expression().variables().any(|own| own == name).then(|| place.clone())
            }
            _ => None,
        });
        self.names.unknown(name, place)
    }

    #[cold]
    fn refused(&self, at: usize, misfit: &AtomError) -> Error {
        let Probe::Atom { atom, place } = &self.probes[at] else {
            return Error::new("a label has no value");
        };
        match misfit {
            AtomError::Word(word) => (self.names.unknown(word, Some(place.clone())))
                .note(format!("as the text \"{word}\", it would be compared with a number")),
            _ => Error::at(place.clone(), format!("`{atom}` has no value: {misfit}")),
        }
    }
}
