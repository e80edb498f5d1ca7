//! Asking which runs one model has, under its fairness and assumptions.

mod replayer;

pub(crate) use replayer::{Replayer, claim_summary};

use hashbrown::HashMap;

use crate::automata::{Effort, Translator};
use crate::base::{Limit, Limits, Result};
use crate::ltl::Formula;
use crate::product::model::ModelSource;
use crate::product::model::path::End;
use crate::product::query::QueryScope;
use crate::product::searcher::{Answer, Detail, Goal, Searcher, Solution, Task};

/// All that it takes to ask about one model's runs. Every question is answered on the same graph.
pub(crate) struct Inquiry<'m, 's> {
    pub source: &'s dyn ModelSource,
    pub searcher: Searcher<'m, 's>,
    pub scope: QueryScope<'m>,
    /// Otherwise only the verdicts are wanted.
    pub shows_runs: bool,
    pub translator: Translator,
    pub limits: &'m Limits,
}

pub(crate) struct Question {
    /// The check that it serves.
    pub name: String,
    /// An error if the automaton could not be built.
    pub goal: Result<Goal, Limit>,
    pub detail: Detail,
}

/// A task for each question that has an automaton, and for each question the limit that kept it from
/// having one.
pub(crate) fn tasks(questions: Vec<Question>) -> (Vec<Task>, Vec<Option<Limit>>) {
    let (mut tasks, mut limits) = (Vec::new(), Vec::new());
    for Question { name, goal, detail } in questions {
        limits.push(goal.map(|goal| tasks.push(Task { name, goal, detail })).err());
    }
    (tasks, limits)
}

impl Inquiry<'_, '_> {
    /// Asks whether some run satisfies `sought`. A smaller automaton gives a shorter run, so the
    /// translator's full effort is spent only if the run will be shown.
    pub(crate) fn about(&self, name: &str, sought: &Formula, detail: Detail) -> Question {
        let effort = if detail == Detail::Path { Effort::High } else { Effort::Low };
        let goal = self.scope.formula(sought, &self.translator.clone().effort(effort));
        Question { name: name.to_owned(), goal: goal.map(Goal::Run), detail }
    }

    /// That of a question whose run belongs in the result.
    pub(crate) fn detail(&self) -> Detail {
        if self.shows_runs { Detail::Path } else { Detail::Answer }
    }

    /// A solution for each question, in order. One without an automaton is unknown.
    pub(crate) fn ask(&mut self, questions: Vec<Question>) -> Result<Vec<Solution>> {
        let (tasks, limits) = tasks(questions);
        let mut solved = self.searcher.solve(&tasks)?.into_iter();
        let solution = |limit: Option<Limit>| match limit {
            Some(limit) => Some(Solution::cut_short(limit, 0)),
            None => solved.next(),
        };
        Ok(limits.into_iter().filter_map(solution).collect())
    }

    /// For each distinct formula, whether some run satisfies it. Each comes with its check's name.
    pub(crate) fn ask_each<'n>(
        &mut self,
        sought: impl IntoIterator<Item = (&'n str, Formula)>,
        detail: Detail,
    ) -> Result<HashMap<Formula, Answer>> {
        let (mut positions, mut questions) = (HashMap::new(), Vec::new());
        for (name, formula) in sought {
            positions.entry(formula).or_insert_with_key(|formula| {
                questions.push(self.about(name, formula, detail));
                questions.len() - 1
            });
        }
        let solutions = self.ask(questions)?;
        Ok(positions
            .into_iter()
            .map(|(formula, at)| (formula, solutions[at].answer.clone()))
            .collect())
    }

    /// A run of `sought` to show as a witness: a lasso if one is found quickly, or else a prefix
    /// all of whose continuations satisfy `sought`.
    pub(crate) fn example(&mut self, name: &str, sought: &Formula) -> Result<Answer> {
        let found = self.ask(vec![self.about(name, sought, self.detail())])?.remove(0).answer;
        if !matches!(&found, Answer::Found(Some(path)) if path.end == End::Open) {
            return Ok(found);
        }
        let mut whole = self.about(name, sought, Detail::Illustration);
        whole.goal = whole.goal.map(|goal| match goal {
            Goal::Run(query) => Goal::Run(query.with_cycle()),
            other => other,
        });
        let whole = self.ask(vec![whole])?.remove(0).answer;
        Ok(if matches!(whole, Answer::Found(_)) { whole } else { found })
    }
}
