//! Which statements the steps of a model execute. In a model without statements, the steps that are
//! described alike count as one.

use hashbrown::HashMap;

use crate::base::Result;
use crate::product::model::{BoundModel, Choice, Statement, Stepper};
use crate::product::space::lists::ListSet;

/// A process, the offset of a place, and a text.
type Description = (Option<String>, Option<usize>, String);

pub(crate) struct Statements {
    pub all: Vec<Statement>,
    /// For a model without statements, the positions of the steps that have been met.
    described: Option<HashMap<Description, u32>>,
    lists: ListSet<u32>,
}

/// Stands for the statements of a step.
#[derive(Clone, Copy)]
pub(crate) struct StatementList(u32);

impl Statements {
    pub(crate) fn new(model: &dyn BoundModel) -> Self {
        let own = model.statements();
        Self {
            described: own.is_none().then(HashMap::new),
            all: own.unwrap_or_default(),
            lists: ListSet::default(),
        }
    }

    /// Positions in `all`.
    pub(crate) fn of(&self, list: StatementList) -> impl Iterator<Item = usize> {
        self.lists.get(list.0).iter().map(|&it| it as usize)
    }

    /// The list of each of the `count` steps from a state.
    pub(crate) fn of_steps(
        &mut self,
        stepper: &mut dyn Stepper,
        from: Option<&[u64]>,
        count: usize,
    ) -> Result<Vec<StatementList>> {
        let lists = match (&mut self.described, from) {
            (None, Some(state)) => stepper.executed(state)?,
            (None, None) => vec![Vec::new(); count],
            (Some(described), _) => {
                let list = |choice| {
                    let statement @ Statement { process, place, text } =
                        &stepper.describe(from, Choice(choice))?.statement;
                    if text.is_empty() && (place.is_none() || from.is_none()) {
                        return Ok(Vec::new());
                    }
                    let key =
                        (process.clone(), place.as_ref().map(|it| it.span().start), text.clone());
                    Ok(vec![*described.entry(key).or_insert_with(|| {
                        self.all.push(statement.clone());
                        self.all.len() as u32 - 1
                    })])
                };
                (0..count as u32).map(list).collect::<Result<_>>()?
            }
        };
        Ok(lists.iter().map(|list| StatementList(self.lists.intern(list))).collect())
    }
}
