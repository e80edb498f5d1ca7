//! Whether a trace and a formula speak of the same things.

use hashbrown::HashSet;

use super::step::TraceStep;
use super::{Trace, history};
use crate::base::{Diagnostic, Error, Place, Result, Severity, is_slip};
use crate::ltl::atom::AtomError;
use crate::ltl::grammar::with_stack_for;
use crate::ltl::syntax::Formula;

impl Trace {
    /// Looks for mistakes that would make [`satisfies`](Self::satisfies) misleading, as
    /// `lariat eval` does first, and gives its warnings.
    ///
    /// A name that the formula does not have gets a warning, since one trace often serves several
    /// formulas. Only the first such name is reported.
    ///
    /// # Errors
    ///
    /// - An atom cannot be evaluated on a step's values, as when a text is compared with a number.
    /// - A name seems to be a misspelling of one that the formula has and the trace lacks.
    ///
    /// ```
    /// use lariat::ltl::{Formula, Trace};
    ///
    /// let formula: Formula = "G(request -> F grant)".parse()?;
    /// let error = "cycle{reqest}".parse::<Trace>()?.validate(&formula).unwrap_err();
    /// assert_eq!(error.diagnostic().notes(), ["did you mean `request`?"]);
    /// assert_eq!("cycle{idle}".parse::<Trace>()?.validate(&formula)?.len(), 1);
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn validate(&self, formula: &Formula) -> Result<Vec<Diagnostic>> {
        self.check_values(formula)?;
        self.check_misspellings(formula)?;
        let as_warning =
            |error: Error| Diagnostic { severity: Severity::Warning, ..error.diagnostic().clone() };
        Ok(self.check_names(formula).err().map(as_warning).into_iter().collect())
    }

    /// Refuses a step on whose values an atom of `formula` cannot be evaluated, as a model would.
    pub(crate) fn check_values(&self, formula: &Formula) -> Result<()> {
        for (atom, _) in formula.parsed_atoms() {
            let run = self.unrolled(atom.expression().lookback());
            let mut across =
                with_stack_for(atom.len(), || history::truths(&run.steps, atom)).into_iter();
            for (number, step) in run.steps.iter().enumerate() {
                let cause = match across.next() {
                    Some(Err(AtomError::Word(_))) => None,
                    Some(Ok(truth)) if step.literals().any(|it| it == (&**atom, !truth)) => {
                        Some(AtomError::Value("the step says otherwise than its values".into()))
                    }
                    Some(truth) => truth.err(),
                    None => with_stack_for(atom.len(), || step.error_in(atom)),
                };
                if let Some(cause) = cause {
                    let error =
                        Error::new(format!("`{atom}` has no value at step {number}: {cause}"));
                    let places = step.facts().iter().filter_map(|(_, place)| place.clone());
                    return Err(places
                        .reduce(|a, b| a.to(&b))
                        .into_iter()
                        .fold(error, Error::or_at));
                }
            }
        }
        Ok(())
    }

    /// Refuses a step with a name that no atom of `known` has.
    pub(crate) fn check_names(&self, known: &Formula) -> Result<()> {
        let names = names(known);
        match self.unknown_names(&names).next() {
            Some((subject, place)) => Err(unknown(subject, place).offering(subject, &names)),
            None => Ok(()),
        }
    }

    /// Refuses a step with a name that `formula` lacks, if that is nearly a name which `formula`
    /// has and the trace lacks.
    fn check_misspellings(&self, formula: &Formula) -> Result<()> {
        let names = names(formula);
        let facts = self.steps.iter().flat_map(TraceStep::facts);
        let in_trace: HashSet<_> =
            facts.flat_map(|(fact, _)| fact.atom().expression().names()).collect();
        let only_in_formula: Vec<_> = names.difference(&in_trace).collect();
        let mut tried = HashSet::new();
        for (subject, place) in
            self.unknown_names(&names).filter(|(subject, _)| tried.insert(*subject))
        {
            if let Some(meant) = only_in_formula.iter().filter(|name| is_slip(subject, name)).min()
            {
                return Err(unknown(subject, place).note(format!("did you mean `{meant}`?")));
            }
        }
        Ok(())
    }

    /// The first name in each fact, with its place, if that is not among `names`.
    fn unknown_names(&self, names: &HashSet<&str>) -> impl Iterator<Item = (&str, Option<&Place>)> {
        self.steps.iter().flat_map(TraceStep::facts).filter_map(|(fact, place)| {
            let atom = fact.atom();
            let subject = atom.expression().names().next().unwrap_or(atom);
            (!names.contains(&**atom) && !names.contains(subject))
                .then_some((subject, place.as_ref()))
        })
    }
}

/// The atoms of `formula`, and the names in them.
fn names(formula: &Formula) -> HashSet<&str> {
    formula
        .parsed_atoms()
        .flat_map(|(atom, _)| atom.expression().names().chain([&**atom]))
        .collect()
}

fn unknown(name: &str, place: Option<&Place>) -> Error {
    let error = Error::new(format!("the trace uses the unknown atom `{name}`"));
    place.into_iter().cloned().fold(error, Error::or_at)
}
