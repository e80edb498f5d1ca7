//! Describes a step for a report: what was executed, printed and sent, and what went wrong.

use std::rc::Rc;

use super::branch::{self, Entry};
use super::steps::StepLog;
use super::{BoundPromela, inspect, process_name};
use crate::base::{Error, abridged};
use crate::models::promela::code::Note;
use crate::models::promela::code::interpreter::TakenNote;
use crate::models::promela::lower::Problem;
use crate::models::promela::program::{
    Action, ControlGraph, Location, Proctype, Transition, TransitionId, statement_text,
};
use crate::models::promela::syntax::quotation;
use crate::models::promela::{limits, quoting};
use crate::product::model::successors::Outcome;
use crate::product::model::{self, Description, Statement, Transfer};

/// The most characters in the text of a step.
const LONGEST_TEXT: usize = 200;
/// A log has at least this many statements of a step before it leaves out the rest.
const SURELY_LOGGED: usize = 2048;

/// One statement of a step, with the values that were noted for it.
struct Executed<'a> {
    process: Rc<str>,
    graph: &'a ControlGraph,
    transition: &'a Transition,
    values: Vec<i32>,
}

impl BoundPromela {
    pub(super) fn describe(&self, from: &[u64], log: &StepLog) -> Description {
        let executed = self.executed_in(&log.notes);
        let problem = self.problem_in(log, &executed).map(|mut problem| {
            let mover =
                || self.processes(from).nth(log.mover.0.into()).map(|process| process.name());
            problem.process = problem.process.or_else(mover);
            problem
        });
        let statement = match (executed.first(), &problem) {
            (Some(first), _) => Statement {
                process: Some(first.process.to_string()),
                place: Some(first.transition.place.clone()),
                text: text_of(&executed),
            },
            (None, Some(problem)) => Statement {
                text: problem.place.as_ref().map(statement_text).unwrap_or_default(),
                ..problem.clone()
            },
            (None, None) => Statement::default(),
        };
        let mut output = String::new();
        for Executed { transition, values, .. } in &executed {
            if let Action::Print(format, arguments) = &transition.action {
                self.print(format, arguments.iter().zip(values.iter().copied()), &mut output);
            }
        }
        // Channels are named from the state after the step, which may have created them. A step
        // that ends a process uses no channel.
        let transfers = self
            .transfers(if log.outcome == Outcome::Fault { from } else { &log.target }, &executed);
        let branch = self.branch(log, &executed, problem.as_ref());
        Description { statement, branch, output, transfers, problem }
    }

    /// The statements of the step, with the one that fails even if it was never completed.
    fn branch(
        &self,
        log: &StepLog,
        executed: &[Executed<'_>],
        problem: Option<&Statement>,
    ) -> Vec<model::Executed> {
        let noted = problem_position(log).filter(|_| !log.is_endless);
        let problem = problem.filter(|_| noted.is_some());
        let problem = problem.and_then(|it| it.process.as_deref().zip(it.place.as_ref()));
        let failed = noted.and_then(|at| statements_before(log, at).checked_sub(1)).filter(|&at| {
            problem.is_some_and(|(_, place)| place.is_same(&executed[at].transition.place))
        });
        let transitions = executed.iter().enumerate();
        let mut entries = branch::entries(
            transitions.map(|(at, it)| (&*it.process, it.transition, Some(at) == failed)),
        );
        let is_fault = log.outcome == Outcome::Fault;
        let unfinished = executed.last().filter(|last| last.transition.keeps_control);
        let may_be_cut = executed.len() >= SURELY_LOGGED && !(is_fault && failed.is_some());
        if let Some(last) = unfinished.filter(|_| may_be_cut) {
            let (process, place) = (&*last.process, &last.transition.place);
            let text = Some("(any further statements are not recorded)");
            entries.push(Entry { process, place, text, fails: false });
        }
        let is_blocked = noted.is_some_and(|at| {
            matches!(self.code.sites[log.notes[at].1 as usize].problem, Problem::BlockedDStep)
        });
        let waiting = unfinished.filter(|_| is_blocked && !may_be_cut).map(|last| {
            wait(String::new(), last.graph, &last.graph.locations[last.transition.target])
        });
        // A guard is logged only once it holds, so one with a run-time error is not.
        if let Some((process, place)) =
            problem.filter(|_| failed.is_none() && (is_fault || may_be_cut))
        {
            let place = waiting.as_ref().and_then(|it| it.place.as_ref()).unwrap_or(place);
            let text = waiting.as_ref().map(|it| &*it.text);
            entries.push(Entry { process, place, text, fails: true });
        }
        branch::listed(&entries)
    }

    /// The statement with this number among all those of the model.
    pub(super) fn statement(&self, number: i32) -> (&Proctype, TransitionId) {
        let owner =
            self.layout.frames.partition_point(|area| area.first_statement <= number as usize) - 1;
        let id = TransitionId(number as usize - self.layout.frames[owner].first_statement);
        (&self.program.proctypes[owner], id)
    }

    fn executed_in(&self, notes: &[TakenNote]) -> Vec<Executed<'_>> {
        let (mut executed, mut pid) = (Vec::<Executed<'_>>::new(), None);
        for &TakenNote(note, first, second) in notes {
            match (note, executed.last_mut()) {
                (Note::Statement, _) => {
                    let (proctype, id) = self.statement(first);
                    // A long step is mostly one process's, whose name is then made once.
                    let is_same = pid.replace(second) == Some(second);
                    let known =
                        executed.last().filter(|_| is_same).map(|it| Rc::clone(&it.process));
                    executed.push(Executed {
                        process: known
                            .unwrap_or_else(|| process_name(proctype, second as usize).into()),
                        graph: &proctype.graph,
                        transition: &proctype.graph.transitions[id],
                        values: Vec::new(),
                    });
                }
                (Note::Value, Some(last)) => last.values.push(first),
                _ => {}
            }
        }
        executed
    }

    fn problem_in(&self, log: &StepLog, executed: &[Executed<'_>]) -> Option<Statement> {
        if log.is_endless {
            let place = executed.last().map(|last| last.transition.place.clone());
            let text = format!(
                "an `atomic` or `d_step` can loop for ever (or has over {} branches)",
                limits::BRANCHES
            );
            return Some(Statement {
                process: executed.last().map(|last| last.process.to_string()),
                place,
                text,
            });
        }
        let at = problem_position(log)?;
        let earlier = statements_before(log, at);
        let process = earlier.checked_sub(1).map(|last| executed[last].process.to_string());
        Some(Statement { process, ..self.problem(log.notes[at]) })
    }

    pub(super) fn initial_error(&self, notes: &[TakenNote]) -> Error {
        let problem = notes
            .iter()
            .rfind(|taken| taken.0 == Note::Problem)
            .map(|&taken| self.problem(taken))
            .unwrap_or_default();
        let error = Error::new(format!("the model cannot start: {}", problem.text));
        problem.place.into_iter().fold(error, Error::or_at)
    }

    pub(super) fn problem(&self, TakenNote(_, site, culprit): TakenNote) -> Statement {
        let site = &self.code.sites[site as usize];
        let text = match site.problem {
            Problem::Assertion => {
                let text = site.place.as_ref().map(quotation).unwrap_or_default();
                format!("`{}` fails", abridged(&text, quoting::PHRASE))
            }
            Problem::Nondeterminism => {
                "a `D_proctype` can execute this option and an earlier one".to_owned()
            }
            Problem::UnexpectedEvent => "the `trace` does not allow this event here".to_owned(),
            Problem::AmbiguousEvent => "two options of the event trace match".to_owned(),
            Problem::ForbiddenEvents => "the events match the whole `notrace`".to_owned(),
            Problem::Index { length } => {
                format!("the index {culprit} is outside an array of {length}")
            }
            Problem::Division => "a divisor is zero".to_owned(),
            // The noted value is the channel's id less 1, and an unset channel has the id 0.
            Problem::NoChannel if culprit == -1 => "a channel is used before it is set".to_owned(),
            Problem::NoChannel => "a channel is used that no longer exists".to_owned(),
            Problem::Fields { given: 1 } => {
                "1 field is the wrong number for the channel".to_owned()
            }
            Problem::Fields { given } => {
                format!("{given} fields are the wrong number for the channel")
            }
            Problem::RendezvousPoll => "a rendezvous channel is polled".to_owned(),
            Problem::RendezvousInDStep => "a `d_step` sends on a rendezvous channel".to_owned(),
            Problem::BlockedDStep => "a `d_step` blocks after its first statement".to_owned(),
            Problem::Processes => {
                format!("there would be more than {} processes", limits::PROCESSES)
            }
            Problem::Channels => format!("there would be more than {} channels", limits::CHANNELS),
            Problem::StateSize => {
                format!("the state would take more than {} bytes", limits::STATE_BYTES)
            }
            Problem::EnabledDepth => "`enabled` depends on itself".to_owned(),
        };
        Statement { process: None, place: site.place.clone(), text }
    }

    fn transfers(&self, state: &[u64], executed: &[Executed<'_>]) -> Vec<Transfer> {
        let (channels, mut transfers) = (self.channels(state), Vec::new());
        // In a rendezvous, only the receive has noted values.
        let mut offered_by = None;
        for Executed { process, transition, values, .. } in executed {
            let (sender, receiver) = match &transition.action {
                Action::Send(_) if values.is_empty() => {
                    offered_by = Some(process.to_string());
                    continue;
                }
                Action::Send(_) => (Some(process.to_string()), None),
                Action::Receive(receive) if !receive.keeps || offered_by.is_some() => {
                    (offered_by.take(), Some(process.to_string()))
                }
                _ => continue,
            };
            if let Some(channel) = values.first().and_then(|&id| inspect::channel(&channels, id)) {
                let message = self.message(channel.queue, values[1..].iter().copied(), &channels);
                transfers.push(Transfer { channel: channel.name(), message, sender, receiver });
            }
        }
        transfers
    }
}

/// Which note says what went wrong in the step.
fn problem_position(log: &StepLog) -> Option<usize> {
    let is_problem = |taken: &TakenNote| taken.0 == Note::Problem;
    match log.outcome {
        Outcome::Done => None,
        Outcome::AssertionFailed => log.notes.iter().position(is_problem),
        Outcome::Fault => log.notes.iter().rposition(is_problem),
    }
}

fn statements_before(log: &StepLog, note: usize) -> usize {
    log.notes[..note].iter().filter(|taken| taken.0 == Note::Statement).count()
}

/// The statements of a step as they are written. After a rendezvous, the receiver's name comes
/// before its first statement. Saved runs know a step by this text, so its form must not change.
fn text_of(executed: &[Executed<'_>]) -> String {
    let mut texts: Vec<String> = Vec::new();
    for (position, Executed { process, transition, .. }) in
        executed.iter().enumerate().take(LONGEST_TEXT)
    {
        let text = match transition.action {
            Action::Join if executed.len() > 1 => continue,
            Action::Join => "(leaves atomic)".to_owned(),
            Action::Terminate => "(ends)".to_owned(),
            _ => statement_text(&transition.place),
        };
        match position.checked_sub(1).map(|before| &executed[before]) {
            Some(before) if before.process != *process => texts.push(format!("{process}: {text}")),
            // One macro or one `for` may stand for several statements.
            Some(before) if before.transition.place.span() == transition.place.span() => {}
            _ => texts.push(text),
        }
    }
    abridged(&texts.join("; "), LONGEST_TEXT).into_owned()
}

/// Where a process is, and the statements that it waits to execute.
pub(super) fn wait(name: String, graph: &ControlGraph, location: &Location) -> Statement {
    let options: Vec<_> = graph.options(location).take(LONGEST_TEXT).collect();
    let place = if let [only] = options[..] { &only.place } else { &location.place };
    let texts: Vec<_> = options.iter().map(|option| quotation(&option.place)).collect();
    Statement {
        process: Some(name),
        place: Some(place.clone()),
        text: abridged(&texts.join(" :: "), quoting::PHRASE).into_owned(),
    }
}
