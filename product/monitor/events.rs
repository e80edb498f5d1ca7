//! The public monitor, which a program feeds with events.

use std::fmt;

use super::machine::{ProbeMonitor, StateNumber};
use crate::automata::{Effort, Relations, Translator};
use crate::base::{Error, Excerpt, Limit, Limits, on_large_stack};
use crate::ltl::Formula;
use crate::product::model::probes::Probes;

/// Checks a formula against a stream of events, one event at a time.
///
/// An event gives each atom of the formula a value. The monitor has a verdict as soon as no
/// continuation of the stream could change it. Beyond the formula's automata it takes a few
/// megabytes at most, however long the stream is.
///
/// ```
/// use lariat::Limits;
/// use lariat::product::{Monitor, MonitorVerdict};
///
/// let formula = "G(close -> !write W open)".parse()?;
/// let mut monitor = Monitor::new(&formula, &Limits::new())?;
/// let mut feed = |event: &str| {
///     monitor.step(|atom| ["open", "write", "close"].contains(&atom).then_some(atom == event))
/// };
/// assert_eq!(feed("open")?, MonitorVerdict::Undecided);
/// assert_eq!(feed("close")?, MonitorVerdict::Undecided);
/// assert_eq!(feed("write")?, MonitorVerdict::Violated);
/// # Ok::<(), lariat::Error>(())
/// ```
///
/// To a monitor an atom is only a name, and `n > 3` is unrelated to `n > 5`. So a verdict that
/// rests on their relation comes later than it could, or not at all, but none is wrong.
pub struct Monitor {
    machine: ProbeMonitor,
    state: StateNumber,
    atoms: Vec<String>,
    /// The values of `atoms` in the last event, if there has been one.
    last: Option<Vec<bool>>,
    /// Where an event is gathered, so that one that is refused leaves `last` as it was.
    next: Vec<bool>,
}

/// What the events so far say about a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MonitorVerdict {
    /// The formula holds, whatever follows.
    Satisfied,
    /// The formula fails, whatever follows.
    Violated,
    /// It depends on what follows. Some formulas, such as `G(req -> F ack)`, always do.
    Undecided,
}

impl Monitor {
    /// A monitor that has seen no event.
    ///
    /// # Errors
    /// If translating the formula or its negation reaches one of `limits`, or needs more states
    /// than a [`Translator`] allows by default. The limits do not apply after that.
    pub fn new(formula: &Formula, limits: &Limits) -> Result<Self, Limit> {
        on_large_stack(|| {
            let mut probes = Probes::default();
            probes.add_atoms(formula, &Excerpt::named("", "").whole());
            // The machine is built as it is needed, so smaller automata would gain little.
            let translator = Translator::new().effort(Effort::Low).limits(limits.clone());
            let machine =
                ProbeMonitor::new(formula, &[], &probes, &Relations::default(), &translator)?;
            let atoms = probes.names().map(str::to_owned).collect();
            Ok(Self { machine, state: StateNumber::START, atoms, last: None, next: Vec::new() })
        })
    }

    /// The atoms that each event must give a value, in order of appearance in the formula.
    pub fn atoms(&self) -> impl ExactSizeIterator<Item = &str> {
        self.atoms.iter().map(String::as_str)
    }

    /// Reads one event, and returns the verdict after it.
    ///
    /// `value` is called once for each of [`atoms`](Self::atoms), in that order, whether or not
    /// the verdict depends on it. It should return `None` for a name that it does not know.
    ///
    /// # Errors
    /// If `value` returns `None`. The monitor is then as it was before the call. Such an atom does
    /// not count as false, since `G !eror` would then never be violated.
    ///
    /// ```
    /// # use lariat::{Limits, product::Monitor};
    /// let mut monitor = Monitor::new(&"G !eror".parse()?, &Limits::new())?;
    /// let refusal = monitor.step(|atom| (atom == "error").then_some(true)).unwrap_err();
    /// assert_eq!(refusal.diagnostic().message(), "the event has no value for the atom `eror`");
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn step(
        &mut self,
        mut value: impl FnMut(&str) -> Option<bool>,
    ) -> Result<MonitorVerdict, Error> {
        self.next.clear();
        for atom in &self.atoms {
            let missing = || Error::new(format!("the event has no value for the atom `{atom}`"));
            self.next.push(value(atom).ok_or_else(missing)?);
        }
        if self.machine.verdict(self.state).is_none() {
            self.state = self.machine.step(&mut self.state, &self.next).target;
        }
        std::mem::swap(self.last.get_or_insert_default(), &mut self.next);
        Ok(self.verdict())
    }

    /// The verdict on the events so far. Once it is not `Undecided`, it never changes.
    pub fn verdict(&self) -> MonitorVerdict {
        MonitorVerdict::of(self.machine.verdict(self.state))
    }

    /// The verdict if the last event repeats for ever, which is one way to judge a stream that has
    /// ended. It is `Undecided` only before the first event. Each call takes time in proportion to
    /// the formula's automaton.
    ///
    /// ```
    /// # use lariat::{Limits, product::{Monitor, MonitorVerdict}};
    /// let mut monitor = Monitor::new(&"G(req -> F ack)".parse()?, &Limits::new())?;
    /// assert_eq!(monitor.step(|atom| Some(atom == "req"))?, MonitorVerdict::Undecided);
    /// assert_eq!(monitor.verdict_if_last_repeats(), MonitorVerdict::Violated);
    /// # Ok::<(), lariat::Error>(())
    /// ```
    pub fn verdict_if_last_repeats(&self) -> MonitorVerdict {
        let on_repeating =
            || Some(self.machine.verdict_on_repeating(self.state, &[], self.last.as_ref()?));
        MonitorVerdict::of(self.machine.verdict(self.state).or_else(on_repeating))
    }
}

impl MonitorVerdict {
    fn of(holds: Option<bool>) -> Self {
        match holds {
            Some(true) => Self::Satisfied,
            Some(false) => Self::Violated,
            None => Self::Undecided,
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor")
            .field("atoms", &self.atoms)
            .field("verdict", &self.verdict())
            .finish_non_exhaustive()
    }
}
