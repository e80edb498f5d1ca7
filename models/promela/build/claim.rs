//! A never claim, as an automaton whose guards are expressions.

use foldhash::HashMap;

use super::contradiction::Contradictions;
use super::expressions::junction;
use super::{Builder, Scope};
use crate::base::{Error, Result, abridged};
use crate::models::promela::program::{
    Action, ControlGraph, Expr, LabelKinds, LocationId, Transition, statement_text,
};
use crate::models::promela::quoting;
use crate::models::promela::syntax::tree;
use crate::product::model::{Claim, ClaimState, ClaimTarget};

pub(crate) struct BuiltClaim {
    pub automaton: Claim,
    pub guards: Vec<Expr>,
}

/// A conjunction, with the text of each part.
type Conditions = Vec<(Expr, String)>;

/// A state of the automaton: a location, and whether the move to it passed or reached an accept
/// label.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ClaimNode {
    at: LocationId,
    accepting: bool,
}

impl Builder<'_> {
    pub(crate) fn claim(&mut self, written: &tree::NeverClaim) -> Result<BuiltClaim> {
        let declared = self.program.variables.len();
        self.scopes.push(Scope::default());
        let graph = self.body(&written.body)?;
        self.scopes.pop();
        if let Some(variable) = self.program.variables.get(declared) {
            return Err(Error::at(
                variable.place.clone(),
                "a never claim cannot declare variables",
            ));
        }
        let name = written.name.as_ref().map(|name| name.text.to_string());
        let mut automaton =
            Claim { name, place: written.place.clone(), guards: Vec::new(), states: Vec::new() };
        let (mut guards, mut known) = (Vec::new(), HashMap::default());
        let mut contradictions = Contradictions::new();
        let start = ClaimNode {
            at: LocationId(0),
            accepting: graph.locations[0].label_kinds.has(LabelKinds::ACCEPT),
        };
        let (mut nodes, mut states) = (vec![start], HashMap::from_iter([(start, 0)]));
        while let Some(&node) = nodes.get(automaton.states.len()) {
            let mut edges = Vec::new();
            for (conditions, target) in self.moves(&graph, node.at)? {
                let (values, texts): (Vec<_>, Vec<_>) = conditions.into_iter().unzip();
                let guard = known.entry(junction(values, false)).or_insert_with_key(|guard| {
                    if contradictions.include(guard) {
                        return None;
                    }
                    guards.push(guard.clone());
                    let text =
                        if texts.is_empty() { "true".to_owned() } else { texts.join(" && ") };
                    automaton.guards.push(abridged(&text, quoting::GUARD).into_owned());
                    Some(guards.len() - 1)
                });
                let Some(guard) = *guard else { continue };
                let state = target.map(|target| {
                    *states.entry(target).or_insert_with(|| {
                        nodes.push(target);
                        nodes.len() - 1
                    })
                });
                edges.push((guard, state.map_or(ClaimTarget::Matched, ClaimTarget::State)));
            }
            automaton.states.push(ClaimState { accepting: node.accepting, edges });
        }
        Ok(BuiltClaim { automaton, guards })
    }

    /// The moves of the claim from a location, each of which reads one state of the model. A move
    /// with no target ends the claim or fails an assertion, so the claim matches the run.
    fn moves(
        &mut self,
        graph: &ControlGraph,
        from: LocationId,
    ) -> Result<Vec<(Conditions, Option<ClaimNode>)>> {
        let ends = |at| {
            graph.options(&graph.locations[at]).any(|step| matches!(step.action, Action::Terminate))
        };
        let start = ClaimNode { at: from, accepting: false };
        let (mut moves, mut pending) = (Vec::new(), vec![(start, Conditions::new(), 0)]);
        while let Some((ClaimNode { at, accepting }, before, length)) = pending.pop() {
            let location = &graph.locations[at];
            if length > graph.locations.len() {
                return Err(Error::at(
                    location.place.clone(),
                    "a never claim cannot loop inside an `atomic`",
                ));
            }
            for (id, blockers) in location.options_with_blockers() {
                let step = &graph.transitions[id];
                let mut conditions = before.clone();
                conditions.extend(
                    blockers.map(|blocker| negated(condition(&graph.transitions[blocker]))),
                );
                match &step.action {
                    Action::Guard(_) => conditions.push(condition(step)),
                    Action::Else | Action::Join | Action::Print(..) | Action::Terminate => {}
                    Action::Assert(value) => {
                        let asserted =
                            (value.clone(), statement_text(&step.place).replacen("assert", "", 1));
                        moves
                            .push(([&conditions[..], &[negated(asserted.clone())]].concat(), None));
                        conditions.push(asserted);
                    }
                    _ => {
                        return Err(Error::at(
                            step.place.clone(),
                            "a never claim can only read the state",
                        ));
                    }
                }
                self.charge(
                    1 + conditions.iter().map(|part| part.0.size()).sum::<usize>(),
                    &step.place,
                )?;
                let accepting =
                    accepting || graph.locations[step.target].label_kinds.has(LabelKinds::ACCEPT);
                if step.keeps_control {
                    pending.push((
                        ClaimNode { at: step.target, accepting },
                        conditions,
                        length + 1,
                    ));
                } else {
                    let node = ClaimNode { at: step.target, accepting };
                    moves.push((conditions, (!ends(step.target)).then_some(node)));
                }
            }
        }
        Ok(moves)
    }
}

fn condition(step: &Transition) -> (Expr, String) {
    match &step.action {
        Action::Guard(value) if *value != Expr::TRUE => {
            (value.clone(), format!("({})", statement_text(&step.place)))
        }
        _ => (Expr::TRUE, "true".to_owned()),
    }
}

fn negated((value, text): (Expr, String)) -> (Expr, String) {
    (value.negated(), format!("!{text}"))
}
