//! GPVW's expansion as text, for someone who is learning the algorithm.

use super::gpvw::{self, Action, INIT, Node};
use crate::automata::terms::{Lowered, Term, Terms};
use crate::automata::work::Bounds;
use crate::base::Limit;
use crate::ltl::Formula;

/// Nobody reads more, and the text is held in memory.
const MAX_BYTES: usize = 64 << 20;

/// Terms share their parts, so the text of one can be exponentially long.
const MAX_NODES_SHOWN: usize = 10_000;

pub(in crate::automata) fn describe(
    terms: &mut Terms,
    formula: &Lowered,
    bounds: Bounds,
) -> Result<String, Limit> {
    let hidden =
        (1..=formula.memories.len()).map(|number| Formula::atom(&format!("_past{number}")));
    let atoms: Vec<_> =
        formula.atoms.iter().map(|text| Formula::atom(text)).chain(hidden).collect();
    let show = |terms: &mut Terms, term| {
        let raised = terms.raise(term, &atoms, &mut { MAX_NODES_SHOWN });
        raised.map(|formula| formula.to_string()).ok_or(Limit::Memory)
    };
    let mut text = format!("In negation normal form: {}\n", show(terms, formula.root)?);
    for memory in &formula.memories {
        let (name, of) = (&atoms[memory.atom.index()], show(terms, memory.of)?);
        text +=
            &format!("{name} is false at first, and then says whether {of} held a step before\n");
    }
    let mut number = 0;
    let mut observe = |terms: &mut Terms, node: &Node, action| {
        let mut list = |set: &[Term]| {
            let shown: Result<Vec<_>, _> = set.iter().map(|term| show(terms, *term)).collect();
            shown.map(|shown| shown.join(", "))
        };
        let (new, old, next) = (list(&node.new)?, list(&node.old)?, list(&node.next)?);
        let from = if node.incoming == INIT {
            "init".to_owned()
        } else {
            format!("node {}", node.incoming)
        };
        let outcome = match action {
            Action::Keep(term) => format!("move {} to Old", show(terms, term)?),
            Action::Split(term) => format!("split on {}", show(terms, term)?),
            Action::Discard(term) => format!("discard: {} is a contradiction", show(terms, term)?),
            Action::Store(name) => {
                format!("store as node {name}; its Next is the New of a successor")
            }
            Action::Merge(name) => format!("same Old and Next as node {name}: add the edge to it"),
        };
        number += 1;
        text += &format!(
            "\n{number:>3}. from {from}: New {{{new}}}  Old {{{old}}}  Next {{{next}}}\n     {outcome}\n"
        );
        if text.len() > MAX_BYTES { Err(Limit::Memory) } else { Ok(()) }
    };
    let graph = gpvw::build(terms, formula, bounds, Some(&mut observe))?;
    let (nodes, edges, sets) = (graph.len() - 1, graph.transition_count(), graph.sets());
    Ok(format!(
        "{text}\nNodes: {nodes}. Edges: {edges}. Acceptance sets, one for each U or M: {sets}.\n"
    ))
}
