//! Runs written out by hand, such as `req; req & ack; cycle{-; ack}`.

mod history;
mod read;
mod step;
mod validate;

use std::borrow::Cow;
use std::fmt;
use std::iter::repeat;
use std::str::FromStr;

use hashbrown::HashMap;

use self::step::Fact;
pub use self::step::TraceStep;
use super::atom::{Arithmetic, Atom, Constraint, Scalar};
use super::evaluate::{Lasso, Timeline};
use super::grammar::with_stack_for;
use super::syntax::Formula;
use crate::base::{Error, Excerpt, Result};

/// This many equal steps in a row are printed as one, with their number.
const FEWEST_COUNTED: usize = 10;

/// One infinite run: some steps, then a cycle that repeats for ever.
///
/// A step is `-`, or a conjunction of atoms, negated atoms and values such as `n = 4`. An atom
/// is false at a step unless the step names it, or implies it as `n = 4` implies `n > 3`. `-*100`
/// and `(n = 4)*3` repeat a step.
///
/// ```
/// use lariat::ltl::{Formula, Trace};
///
/// let formula: Formula = "G(req -> F(n > 3))".parse()?;
/// assert!("req; n = 4; cycle{-}".parse::<Trace>()?.satisfies(&formula));
/// assert!(!"cycle{req & n = 2}".parse::<Trace>()?.satisfies(&formula));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Clone)]
pub struct Trace {
    steps: Vec<TraceStep>,
    /// How many of the steps come before the cycle.
    prefix: usize,
}

impl Trace {
    /// The steps before the cycle.
    pub fn prefix(&self) -> &[TraceStep] {
        &self.steps[..self.prefix]
    }

    /// The steps that repeat for ever. There is at least one.
    pub fn cycle(&self) -> &[TraceStep] {
        &self.steps[self.prefix..]
    }

    /// The prefix, and then the cycle once.
    pub fn steps(&self) -> &[TraceStep] {
        &self.steps
    }

    /// Reads a trace whose steps compute with `arithmetic`.
    pub(crate) fn read(excerpt: &Excerpt, arithmetic: Arithmetic) -> Result<Self> {
        with_stack_for(excerpt.text().len(), || read::trace(excerpt, arithmetic))
    }

    /// A trace whose steps name these atoms as true or false. The cycle must have a step.
    pub(crate) fn from_steps(
        prefix: Vec<Vec<(String, bool)>>,
        cycle: Vec<Vec<(String, bool)>>,
    ) -> Self {
        assert!(!cycle.is_empty(), "a trace has a cycle");
        let step = |literals: Vec<(String, bool)>| {
            let longest = literals.iter().map(|(atom, _)| atom.len()).max().unwrap_or(0);
            let facts =
                literals.iter().map(|(it, truth)| (Fact::Literal(Atom::new(it), *truth), None));
            with_stack_for(longest, || TraceStep::new(facts.collect(), Arithmetic::default()))
        };
        Self { prefix: prefix.len(), steps: prefix.into_iter().chain(cycle).map(step).collect() }
    }

    pub(crate) fn prefix_len(&self) -> usize {
        self.prefix
    }

    /// The number of steps, in the prefix and the cycle together.
    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    /// The value of an atom at any step of the unrolled run.
    #[cfg(test)]
    pub(super) fn value(&self, atom: &str, position: usize) -> bool {
        let turn = position.checked_sub(self.prefix);
        let at = turn.map_or(position, |turn| self.prefix + turn % (self.len() - self.prefix));
        self.settled(&Atom::new(atom))[at] == Some(true)
    }

    /// For each written step, the value of an atom if the step names or settles it.
    pub(crate) fn settled(&self, atom: &Atom) -> Vec<Option<bool>> {
        with_stack_for(atom.len(), || {
            let constraint = Constraint::of(atom);
            let computed = history::truths(&self.steps, atom).into_iter().map(Result::ok);
            let settled = self.steps.iter().map(|step| step.settles(atom, &constraint));
            settled.zip(computed.chain(repeat(None))).map(|(own, it)| own.or(it)).collect()
        })
    }

    /// The same run with the first `steps` of its cycle written out before the cycle. An atom that
    /// looks back no further has the same value each time that the cycle comes to a step.
    pub(crate) fn unrolled(&self, steps: usize) -> Cow<'_, Self> {
        if steps == 0 {
            return Cow::Borrowed(self);
        }
        let more = self.cycle().iter().cycle().take(steps);
        let all = self.steps.iter().chain(more).cloned().collect();
        Cow::Owned(Self { steps: all, prefix: self.prefix + steps })
    }

    /// The same trace with these values of variables at each step, before its other facts.
    pub(crate) fn with_values(mut self, values: &[Vec<(String, Scalar<'static>)>]) -> Self {
        for (step, values) in self.steps.iter_mut().zip(values) {
            let fact = |(name, value): &(String, Scalar<'static>)| {
                (Fact::Value(Atom::new(name), value.clone()), None)
            };
            let facts = values.iter().map(fact).chain(step.facts().iter().cloned());
            *step = TraceStep::new(facts.collect(), Arithmetic::default());
        }
        self
    }

    /// Whether some step has a number with a decimal point.
    pub(crate) fn has_fraction(&self) -> bool {
        self.steps.iter().any(TraceStep::has_fraction)
    }

    /// Whether the formula holds on this run. An atom that cannot be evaluated at a step is false
    /// there: [`validate`](Self::validate) finds such atoms.
    pub fn satisfies(&self, formula: &Formula) -> bool {
        self.values(formula).at(0)
    }

    /// The formula's value at every step.
    pub(crate) fn values(&self, formula: &Formula) -> Timeline {
        let run = self.unrolled(formula.lookback());
        let columns: HashMap<_, _> =
            formula.parsed_atoms().map(|(atom, _)| (&**atom, run.settled(atom))).collect();
        let atom = |atom: &str, position: usize| columns[atom][position] == Some(true);
        Lasso { prefix: run.prefix, len: run.len(), atom: &atom }.values(formula)
    }
}

impl FromStr for Trace {
    type Err = Error;

    /// Reads a trace. Errors call the text `<trace>`.
    fn from_str(text: &str) -> Result<Self> {
        Self::read(&Excerpt::named("<trace>", text), Arithmetic::default())
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts = |steps: &[TraceStep]| -> Vec<String> {
            let all: Vec<_> = steps.iter().map(TraceStep::to_string).collect();
            let written = |same: &[String]| match (same.len(), &same[0]) {
                (..FEWEST_COUNTED, _) => same.join("; "),
                (count, step) if step.contains(' ') => format!("({step})*{count}"),
                (count, step) => format!("{step}*{count}"),
            };
            all.chunk_by(PartialEq::eq).map(written).collect()
        };
        texts(self.prefix()).iter().try_for_each(|step| write!(f, "{step}; "))?;
        write!(f, "cycle{{{}}}", texts(self.cycle()).join("; "))
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(formula: &str, trace: &str) -> bool {
        trace.parse::<Trace>().unwrap().satisfies(&formula.parse().unwrap())
    }

    fn refusal(trace: &str) -> String {
        trace.parse::<Trace>().unwrap_err().to_string()
    }

    #[test]
    fn values_and_comparisons_settle_other_atoms() {
        assert!(holds("n > 3 & n & n != 5 & !(n < 4)", "cycle{n = 4}"));
        assert!(holds("x + y * 2 == 7 & x < y & (y & 1) != 0", "cycle{x = 1 & y = 3}"));
        assert!(holds("n > 3 & !(n > 9)", "cycle{n > 5}"));
        assert!(holds("n <= 3", "cycle{!(n > 3)}"));
        assert!(holds("st == idle & st != busy & st == \"idle\"", "cycle{st = idle}"));
        assert!(holds("st != busy", "cycle{st == idle}"));
        assert!(holds("n / 2 == 1", "cycle{n = 3}"));
        assert!(holds("!(n > 3) & !(n <= 3)", "cycle{-}"));
    }

    #[test]
    fn prev_reads_the_step_before_also_around_the_cycle() {
        assert!(holds("G(x >= prev(x)) & !(x > prev(x)) & X(x > prev(x))", "x = 1; cycle{x = 2}"));
        assert!(holds("x == prev(x, 0) + 1 & G F(x < prev(x))", "cycle{x = 1; x = 2}"));
        assert!(holds("X X G(prev(prev(x)) == x)", "cycle{x = 1; x = 2}"));
        assert!(holds(
            "X(prev(s) == idle & s != prev(s) & prev(a))",
            "s = idle & a; cycle{s = go}"
        ));
        assert!(holds(
            "abs(x - 5) == 3 & min(x, y, 4) == -1 & max(x, y) == 2",
            "cycle{x = 2 & y = -1}"
        ));
    }

    #[test]
    fn a_step_can_be_repeated() {
        assert!(holds(
            "X[100] a & G[0..99] !a & X[103] n == 4",
            "-*100; a & b*3; cycle{(n = 4)*2}"
        ));
        let text = "-*100; (n = 4)*10; cycle{a; a}";
        assert_eq!(text.parse::<Trace>().unwrap().to_string(), text);
        assert!(refusal("n = 4*3; cycle{-}").contains("(n = 4)*3"));
        assert!(refusal("a*0; cycle{-}").contains("from 1"));
        assert!(refusal("a*900000; b*900000; cycle{-}").contains("limit"));
    }

    #[test]
    fn bad_traces_are_refused_with_their_cause() {
        for step in ["a & !a", "n = 1 & n = 2", "n = 1 & n > 3", "n > 3 & n < 2", "0"] {
            assert!(refusal(&format!("cycle{{{step}}}")).contains("impossible"), "{step}");
        }
        assert!(refusal("a; b").contains("cycle{"));
        assert!(refusal("a; cycle{}").contains("empty"));
        assert!(refusal("cycle{a | b}").contains("conjunction"));
        assert!(refusal("cycle{a}; b").contains("follow"));
    }

    #[test]
    fn traces_print_as_they_read() {
        let text = "req & !ack; n = 4 & !(m > 2) & \"a b\"; cycle{-; s = \"x\" & \"G\"}";
        assert_eq!(text.parse::<Trace>().unwrap().to_string(), text);
    }

    #[test]
    fn a_misspelt_name_gets_the_nearest() {
        let trace: Trace = "n = 2; cycle{reqest}".parse().unwrap();
        let error = trace.check_names(&"request & n > 3".parse().unwrap()).unwrap_err();
        assert!(error.to_string().contains("did you mean `request`?"), "{error}");
    }
}
