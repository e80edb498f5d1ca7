//! The statements of a model as they are written. One in an inline stands for all its calls.

use std::sync::Arc;

use foldhash::HashMap;

use super::BoundPromela;
use crate::models::promela::program::{Action, statement_text};
use crate::product::model::Statement;

pub(super) struct StatementTable {
    pub statements: Vec<Statement>,
    /// For each transition of the model, a position among those.
    positions: Vec<Option<u32>>,
}

impl BoundPromela {
    pub(super) fn statement_table(&self) -> &StatementTable {
        self.statement_table.get_or_init(|| {
            let (mut statements, mut positions) = (Vec::new(), Vec::new());
            for proctype in &self.program.proctypes {
                let mut known = HashMap::default();
                for step in &proctype.graph.transitions {
                    let new = || {
                        let (process, place) =
                            (Some(proctype.name.to_string()), Some(step.place.clone()));
                        statements.push(Statement {
                            process,
                            place,
                            text: statement_text(&step.place),
                        });
                        statements.len() as u32 - 1
                    };
                    let key = (Arc::as_ptr(step.place.source()), step.place.span());
                    let is_written = !matches!(step.action, Action::Terminate | Action::Join);
                    positions.push(is_written.then(|| *known.entry(key).or_insert_with(new)));
                }
            }
            StatementTable { statements, positions }
        })
    }

    /// From the numbers of each step's transitions to the positions of its statements.
    pub(super) fn executed(&self, steps: &[Vec<i32>]) -> Vec<Vec<u32>> {
        let positions = &self.statement_table().positions;
        let listed = |numbers: &Vec<i32>| {
            let mut list: Vec<_> =
                numbers.iter().filter_map(|&it| positions[it as usize]).collect();
            list.sort_unstable();
            list.dedup();
            list
        };
        steps.iter().map(listed).collect()
    }
}

impl StatementTable {
    /// `coverage` has a byte for each transition, which is set if that has been executed.
    pub(super) fn unreached(&self, coverage: &[u8]) -> Vec<Statement> {
        let mut is_reached = vec![false; self.statements.len()];
        let executed = self.positions.iter().zip(coverage).filter(|it| *it.1 != 0);
        executed.filter_map(|it| *it.0).for_each(|at| is_reached[at as usize] = true);
        self.statements.iter().zip(is_reached).filter(|it| !it.1).map(|it| it.0.clone()).collect()
    }
}
