//! Why an occurrence does not matter, and whether that makes its property vacuous.

use hashbrown::HashMap;

use super::{Candidate, DEAD_TRIGGER, IRRELEVANT, Judgement, groups};
use crate::base::{Diagnostic, Result, Severity};
use crate::ltl::Formula;
use crate::ltl::fold::folded;
use crate::product::doubt::Doubt;
use crate::product::searcher::{Answer, Detail};
use crate::properties::inquiry::Inquiry;
use crate::properties::occurrences::{Occurrence, Polarity};
use crate::properties::report::Finding;
use crate::properties::suite::Reading;

const REDUNDANT: &str = "redundant-subformula";

/// The most atoms of one property that are examined for an explanation.
const MOST_ATOMS: usize = 32;
/// The most causes that one finding names.
const MOST_CAUSES: usize = 3;

/// Which formulas some run satisfies, as far as that was asked.
struct Facts<'a> {
    answers: &'a HashMap<Formula, Answer>,
    reading: &'a Reading,
    /// Appended to each cause: " under the assumptions" if there are any, else empty.
    qualifier: &'a str,
}

/// For each candidate, a finding for each irrelevant occurrence and for each trigger that never
/// fires; and the doubt, if a question that decides their severity got no answer.
pub(super) fn explain(
    candidates: &[Candidate],
    inquiry: &mut Inquiry,
) -> Result<Vec<(Judgement, Option<Doubt>)>> {
    let mut ask_each = |sought: fn(&Candidate) -> Vec<Formula>, detail| {
        let all = candidates.iter().flat_map(|candidate| {
            let expanded = |formula| (candidate.name, candidate.reading.expanded(&formula));
            sought(candidate).into_iter().map(expanded)
        });
        inquiry.ask_each(all, detail)
    };
    let deciding = ask_each(deciding_questions, Detail::Answer)?;
    let mut answers = ask_each(explaining_questions, Detail::Hint)?;
    answers.extend(deciding);
    let qualifier =
        if inquiry.scope.assumptions.is_empty() { "" } else { " under the assumptions" };
    let mut explained = Vec::new();
    for candidate in candidates {
        let facts = Facts { answers: &answers, reading: candidate.reading, qualifier };
        let doubt = deciding_questions(candidate).iter().find_map(|sought| facts.doubt(sought));
        let dead = triggers(candidate.reading).filter_map(|trigger| facts.dead_trigger(trigger));
        let mut parts: Vec<_> =
            candidate.irrelevant.iter().map(|part| facts.finding(part)).collect();
        for (number, group) in groups::find(candidate, inquiry)?.into_iter().enumerate() {
            group.into_iter().for_each(|part| parts[part].group = Some(number));
        }
        parts.sort_by_key(|finding| (finding.severity, finding.ranges.first().copied()));
        // A lint may have found that the same part is needless in every model. It becomes a note.
        let mut replaced = Vec::new();
        for (at, lint) in candidate.lints.iter().enumerate().filter(|(_, it)| it.code == REDUNDANT)
        {
            if let Some(finding) = parts.iter_mut().find(|finding| finding.ranges == lint.ranges) {
                finding.notes.push(lint.message.clone());
                replaced.push(at);
            }
        }
        let before_lints = dead.chain(parts).collect();
        explained.push((Judgement { before_lints, replaced, ..Judgement::default() }, doubt));
    }
    Ok(explained)
}

fn triggers(reading: &Reading) -> impl Iterator<Item = &Formula> {
    let arguments = reading.pattern.iter().flat_map(|pattern| &pattern.arguments);
    arguments.filter(|argument| argument.is_trigger).map(|argument| &argument.formula)
}

/// `F predicate` and `F !predicate`. The predicate is constant unless each has a run.
fn changes(predicate: &Formula) -> [Formula; 2] {
    [predicate.eventually(), predicate.negated().eventually()]
}

/// The questions whose answers decide whether a finding is an error.
fn deciding_questions(candidate: &Candidate) -> Vec<Formula> {
    let open = candidate.irrelevant.iter().filter(|part| part.premise.is_none());
    let beside = open.flat_map(Occurrence::beside).flat_map(changes);
    triggers(candidate.reading).map(Formula::eventually).chain(beside).collect()
}

/// The questions whose answers only add causes to a finding.
fn explaining_questions(candidate: &Candidate) -> Vec<Formula> {
    let premises = candidate.irrelevant.iter().filter_map(|part| part.premise.as_ref());
    let mut sought: Vec<_> = premises.flat_map(|left| [left.eventually(), left.clone()]).collect();
    if !candidate.irrelevant.is_empty() {
        let atoms = candidate.reading.formula.atom_occurrences().into_iter().take(MOST_ATOMS);
        sought.extend(atoms.flat_map(|(_, atom)| changes(atom)));
    }
    sought
}

impl Facts<'_> {
    fn answer(&self, sought: &Formula) -> Option<&Answer> {
        self.answers.get(&self.reading.expanded(sought))
    }

    fn is_impossible(&self, sought: &Formula) -> bool {
        matches!(self.answer(sought), Some(Answer::Absent(_)))
    }

    fn doubt(&self, sought: &Formula) -> Option<Doubt> {
        if let Answer::Unknown(doubt) = self.answer(sought)? { Some(*doubt) } else { None }
    }

    fn text(&self, formula: &Formula) -> String {
        formula.printed(self.reading.formula.notation())
    }

    /// The formula in backquotes, and what it stands for in the model if that reads differently.
    fn with_definition(&self, formula: &Formula) -> String {
        match self.reading.expanded(formula) {
            meaning if meaning == *formula => format!("`{}`", self.text(formula)),
            meaning => format!("`{}` (`{}`)", self.text(formula), self.text(&meaning)),
        }
    }

    /// A sentence, if the predicate never changes.
    fn constancy(&self, predicate: &Formula) -> Option<String> {
        let [is_true, is_false] = changes(predicate).map(|sought| !self.is_impossible(&sought));
        let how = if is_true { "always" } else { "never" };
        (!is_true || !is_false)
            .then(|| format!("{} is {how} true{}", self.with_definition(predicate), self.qualifier))
    }

    /// A sentence, if `left`, the left side of a `->`, is never true where it is evaluated.
    fn dead_premise(&self, left: &Formula) -> Option<String> {
        let (shown, qualifier) = (self.with_definition(left), self.qualifier);
        if self.is_impossible(&left.eventually()) && !left.is_temporal() {
            return Some(format!("{shown} is never true{qualifier}"));
        }
        let is_outermost = self.reading.formula.operands().next() == Some(left);
        let how = if left.is_temporal() { "holds on no run" } else { "is false at the start" };
        let is_dead =
            self.is_impossible(&left.eventually()) || (is_outermost && self.is_impossible(left));
        is_dead.then(|| format!("the left side, {shown}, {how}{qualifier}"))
    }

    fn dead_trigger(&self, trigger: &Formula) -> Option<Finding> {
        self.is_impossible(&trigger.eventually()).then(|| {
            let message = format!(
                "the trigger {} is never true{}",
                self.with_definition(trigger),
                self.qualifier
            );
            let error =
                Diagnostic::warning(DEAD_TRIGGER, message).label("so the pattern demands nothing");
            self.about(trigger, Diagnostic { severity: Severity::Error, ..error })
        })
    }

    fn finding(&self, part: &Occurrence) -> Finding {
        let constant: Vec<_> =
            part.beside().filter(|other| self.constancy(other).is_some()).collect();
        let mut causes =
            Vec::from_iter(part.premise.as_ref().and_then(|left| self.dead_premise(left)));
        let involved = part.premise.iter().chain(constant.iter().copied()).chain([&part.formula]);
        let atoms = involved.flat_map(Formula::atom_occurrences).map(|(_, atom)| atom);
        for cause in constant.iter().copied().chain(atoms).filter_map(|it| self.constancy(it)) {
            if causes.len() < MOST_CAUSES && !causes.contains(&cause) {
                causes.push(cause);
            }
        }
        let is_error = part.premise.is_some() || !constant.is_empty();
        let atoms = self.reading.formula.atoms();
        let fresh =
            (0..).map(|n| format!("anything{}", "_".repeat(n))).find(|it| !atoms.contains(&&**it));
        let fresh = fresh.unwrap_or_default();
        let stronger = self.text(&folded(&part.mutant(self.reading, &fresh)));
        let whatever = if part.polarity == Polarity::Mixed {
            format!(", whatever `{fresh}` does")
        } else {
            String::new()
        };
        causes.push(format!("the stronger formula `{stronger}` holds too{whatever}"));
        let message = format!("the property holds whatever `{}` says", part.text(self.reading));
        let warning = Diagnostic::warning(IRRELEVANT, message).label("this part never matters");
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        Finding {
            ranges: part.ranges(self.reading),
            stronger: Some(stronger),
            ..self.about(&part.formula, Diagnostic { severity, notes: causes, ..warning })
        }
    }

    fn about(&self, part: &Formula, diagnostic: Diagnostic) -> Finding {
        let place = part.place().or_else(|| self.reading.formula.place());
        Finding { subformula: Some(self.text(part)), ..Diagnostic { place, ..diagnostic }.into() }
    }
}
