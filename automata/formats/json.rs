//! Writing automata as JSON.

use serde_json::{Map, Value, json};

use crate::automata::automaton::{Automaton, AutomatonKind};
use crate::automata::guard::Label;
use crate::base::Limit;
use crate::ltl::Formula;

impl Automaton {
    /// The automaton as a JSON object on one line, with the keys that the manual lists.
    ///
    /// Fails with [`Limit::Memory`] if a guard takes more than a million literals to write.
    pub fn to_json(&self) -> Result<String, Limit> {
        let atoms: Vec<_> = self.atoms().iter().map(|text| Formula::atom(text)).collect();
        let labels = self.labels(|label| {
            label.map(|label| (label.to_formula(&atoms).to_string(), self.cubes_of(&label)))
        });
        let mut transitions = vec![];
        for state in self.states() {
            for edge in self.edges(state) {
                let (guard, cubes) = labels[&edge.guard].as_ref().map_err(|limit| *limit)?;
                transitions.push(json!({
                    "from": state.index(),
                    "to": edge.target.index(),
                    "guard": guard,
                    "cubes": cubes,
                    "sets": Vec::from_iter(edge.marks()),
                }));
            }
        }
        let accepting = self.states().filter(|state| self.is_accepting_state(*state));
        let accepting = Vec::from_iter(accepting.map(|state| state.index()));
        let mut object = json!({
            "formula": self.name,
            "type": match self.kind {
                AutomatonKind::Generalised => "tgba",
                AutomatonKind::Buchi => "ba",
                AutomatonKind::Monitor => "monitor",
            },
            "states": self.state_count(),
            "edges": self.edge_count(),
            "acceptance_sets": self.set_count(),
            "deterministic": self.is_deterministic(),
            "atoms": self.atoms(),
            "initial": self.initial().index(),
            "accepting": (self.kind != AutomatonKind::Generalised).then_some(accepting),
            "transitions": transitions,
        });
        if !self.state_formulas.is_empty() {
            object["state_formulas"] = self.state_formulas.iter().map(Formula::to_string).collect();
        }
        Ok(object.to_string())
    }

    /// An object for each product, if the label is a sum of them.
    fn cubes_of(&self, label: &Label) -> Option<Vec<Map<String, Value>>> {
        let entry = |literal: &Label| match literal {
            Label::Literal(atom, value) => Some((self.atoms()[atom.index()].clone(), json!(value))),
            _ => None,
        };
        let cube = |product: &Label| match product {
            Label::All(literals) => literals.iter().map(entry).collect(),
            literal => Some(Map::from_iter([entry(literal)?])),
        };
        match label {
            Label::Any(products) => products.iter().map(cube).collect(),
            product => Some(vec![cube(product)?]),
        }
    }
}
