//! The step at which a run makes a formula true or false.

use crate::ltl::print::Notation;
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Bounded, Formula, Junction, Unary};
use crate::properties::solver::Word;

/// The most operands of an `&` or `|` whose reasons are all given. More make too long a sentence.
const MOST_JOINED: usize = 3;

/// Where a run decides a formula, and why.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Blame {
    /// A position in the unrolled run, from 0.
    pub position: usize,
    /// A clause such as "`a` holds at step 2, and `b` never holds afterwards".
    pub reason: String,
}

/// Says why `formula` is true or false on `word`. It descends into the operands that decide the
/// value, for as long as some single step is responsible.
pub(crate) fn blame(formula: &Formula, word: &Word) -> Blame {
    // The values of a formula repeat with the cycle, but each past operator can put off the start
    // of that repetition by one more turn.
    let turns = 1 + formula.occurrences().filter(|part| part.node().is_past()).count();
    let past = formula.occurrences().map(Formula::node).filter(|it| it.is_past());
    let delay: usize = past.filter_map(|it| Some(it.window()?.1 as usize)).sum();
    Evaluation { word, notation: formula.notation(), horizon: word.steps.len() * turns + delay }
        .at(formula, 0)
}

struct Evaluation<'a> {
    word: &'a Word,
    notation: Notation,
    /// How far ahead to look. A value that does not occur within this many steps never does.
    horizon: usize,
}

impl Evaluation<'_> {
    /// Why `formula` has the value that it has at `position`.
    fn at(&self, formula: &Formula, position: usize) -> Blame {
        let holds = self.holds(formula, position);
        self.in_operands(formula, position, holds).unwrap_or_else(|| {
            let verb = if holds { "holds" } else { "does not hold" };
            Blame {
                position,
                reason: format!(
                    "{formula} {verb} at step {position}",
                    formula = self.quoted(formula)
                ),
            }
        })
    }

    /// The reason in terms of the formula's operands, if they give a better one than the whole.
    fn in_operands(&self, formula: &Formula, position: usize, holds: bool) -> Option<Blame> {
        let end = position + self.horizon;
        match formula.node() {
            Node::Unary(Unary::Not, operand) => Some(self.at(operand, position)),
            _ if !formula.is_temporal() => None,
            Node::Unary(Unary::Once, operand) if !holds => Some(Blame {
                position,
                reason: format!(
                    "{operand} has not held up to step {position}",
                    operand = self.quoted(operand)
                ),
            }),
            Node::Unary(Unary::Next, operand) => Some(self.at(operand, position + 1)),
            Node::Bounded(Bounded::Next(steps), operand) => {
                Some(self.at(operand, position + *steps as usize))
            }
            Node::Unary(operator @ (Unary::Always | Unary::Eventually), operand) => {
                let deciding = *operator == Unary::Eventually;
                Some(match self.first(operand, deciding, position, end) {
                    Some(step) => self.at(operand, step),
                    None => self.throughout(operand, holds, position),
                })
            }
            Node::Bounded(Bounded::Always(from, to) | Bounded::Eventually(from, to), operand) => {
                let (from, to) = (position + *from as usize, position + *to as usize);
                let is_decided_once =
                    holds == matches!(formula.node(), Node::Bounded(Bounded::Eventually(..), _));
                Some(if is_decided_once {
                    self.at(operand, self.first(operand, holds, from, to)?)
                } else {
                    let reason = format!(
                        "{operand} {} from step {from} to step {to}",
                        always_or_never(holds),
                        operand = self.quoted(operand)
                    );
                    Blame { position: to, reason }
                })
            }
            Node::Junction(operator, operands) if holds == (*operator == Junction::Or) => {
                let deciding = operands.iter().find(|it| self.holds(it, position) == holds)?;
                Some(self.at(deciding, position))
            }
            Node::Junction(_, operands) if operands.len() <= MOST_JOINED => {
                let each = operands.iter().map(|operand| self.at(operand, position));
                each.reduce(|earlier, next| Blame {
                    position: earlier.position.max(next.position),
                    ..next.after(&earlier.reason)
                })
            }
            Node::Binary(Binary::Implies, left, right) => Some(if self.holds(left, position) {
                let Blame { position: step, reason } = self.at(right, position);
                let reason = match reason.strip_suffix(&onward(position)) {
                    Some(rest)
                        if rest.ends_with("holds") && step == position && !left.is_temporal() =>
                    {
                        format!("{rest} afterwards")
                    }
                    _ => reason,
                };
                Blame { position: step, reason }.after(&self.at(left, position).reason)
            } else {
                let Blame { position, reason } = self.at(left, position);
                Blame {
                    position,
                    reason: format!(
                        "{reason}, so nothing is asked of {right}",
                        right = self.quoted(right)
                    ),
                }
            }),
            Node::Binary(Binary::Until | Binary::WeakUntil, left, right) => {
                let release = self.first(right, true, position, end);
                let failure = self.first(left, false, position, end);
                Some(match (release, failure) {
                    (Some(step), _) if holds => self.at(right, step),
                    (_, Some(step)) => self
                        .at(left, step)
                        .after(&format!("{right} has not come", right = self.quoted(right))),
                    _ if holds => self.throughout(left, true, position),
                    _ => self.throughout(right, false, position),
                })
            }
            Node::Binary(Binary::Release | Binary::StrongRelease, left, right) if !holds => {
                Some(match self.first(right, false, position, end) {
                    Some(step) => self
                        .at(right, step)
                        .after(&format!("{left} has not come", left = self.quoted(left))),
                    None => self.throughout(left, false, position),
                })
            }
            _ => None,
        }
    }

    /// Says that `formula` has `value` at every step from `position` on.
    fn throughout(&self, formula: &Formula, value: bool, position: usize) -> Blame {
        let recurs = |part: &Formula, verb| Blame {
            position,
            reason: format!("{part} {verb} again and again", part = self.quoted(part)),
        };
        match formula.node() {
            Node::Unary(Unary::Not, operand) => self.throughout(operand, !value, position),
            Node::Unary(Unary::Eventually, operand) if value => recurs(operand, "holds"),
            Node::Unary(Unary::Always, operand) if !value => recurs(operand, "fails"),
            Node::Binary(Binary::Implies, trigger, _) if value => {
                match self.first(trigger, true, position, position + self.horizon) {
                    Some(step) => self.at(formula, step),
                    None => self.throughout(trigger, false, position),
                }
            }
            _ => Blame {
                position,
                reason: format!(
                    "{formula} {}{}",
                    always_or_never(value),
                    onward(position),
                    formula = self.quoted(formula)
                ),
            },
        }
    }

    fn quoted(&self, formula: &Formula) -> String {
        format!("`{}`", formula.printed(self.notation))
    }

    fn holds(&self, formula: &Formula, position: usize) -> bool {
        self.word.values(formula).at(position)
    }

    /// The first position in `from..=to` at which `formula` has `value`.
    fn first(&self, formula: &Formula, value: bool, from: usize, to: usize) -> Option<usize> {
        let values = self.word.values(formula);
        (from..=to).find(|&position| values.at(position) == value)
    }
}

fn always_or_never(value: bool) -> &'static str {
    if value { "always holds" } else { "never holds" }
}

fn onward(position: usize) -> String {
    if position == 0 { String::new() } else { format!(" from step {position} on") }
}

impl Blame {
    /// Puts `context` in front of the reason.
    fn after(self, context: &str) -> Self {
        Self { reason: format!("{context}, and {}", self.reason), ..self }
    }
}
