//! Writing HOA.

use std::fmt::Write;

use crate::automata::automaton::{Automaton, AutomatonKind};
use crate::automata::formats::spelling::Spelling;
use crate::automata::guard::Guard;
use crate::base::Limit;
use crate::ltl::quote::quoted;

const HOA: Spelling = Spelling { truth: "t", falsity: "f", not: "!", and: "&", or: " | " };

impl Automaton {
    /// The automaton in the Hanoi Omega-Automata format, version 1.
    ///
    /// Fails with [`Limit::Memory`] if a guard takes more than a million literals to write.
    pub fn to_hoa(&self) -> Result<String, Limit> {
        let labels = self.labels(|label| Ok(HOA.write(&label?, &|atom| atom.index().to_string())));
        let mut text = self.hoa_header();
        for state in self.states() {
            let marks = if self.kind == AutomatonKind::Buchi && self.is_accepting_state(state) {
                " {0}"
            } else {
                ""
            };
            let formula = self.state_formula(state).map(|it| quoted(&it.to_string()));
            let name = formula.map_or_else(String::new, |it| format!(" {it}"));
            let _ = writeln!(text, "State: {}{name}{marks}", state.index());
            for edge in self.edges(state) {
                let label = labels[&edge.guard].as_ref().map_err(|limit: &Limit| *limit)?;
                let _ = write!(text, "[{label}] {}", edge.target.index());
                if self.kind == AutomatonKind::Generalised && !edge.marks.is_clear() {
                    let sets: Vec<_> = edge.marks.ones().map(|set| set.to_string()).collect();
                    text.extend([" {", &sets.join(" "), "}"]);
                }
                text.push('\n');
            }
        }
        Ok(text + "--END--\n")
    }

    fn hoa_header(&self) -> String {
        let name =
            self.name.as_ref().map_or_else(String::new, |name| format!("name: {}\n", quoted(name)));
        let atoms: String = self.atoms().iter().map(|atom| format!(" {}", quoted(atom))).collect();
        let sets = self.set_count();
        let condition = (0..sets).map(|set| format!("Inf({set})")).collect::<Vec<_>>().join("&");
        let (kind, condition) = match sets {
            0 => ("all".to_owned(), "t"),
            1 => ("Buchi".to_owned(), &*condition),
            _ => (format!("generalized-Buchi {sets}"), &*condition),
        };
        let marks = if self.kind == AutomatonKind::Generalised { "trans-acc" } else { "state-acc" };
        // Guards that were shortened for related atoms can overlap as they are written.
        let is_deterministic = self.guards().possible == Guard::TRUE && self.is_deterministic();
        let determinism = if is_deterministic { " deterministic" } else { "" };
        format!(
            "HOA: v1\n{name}States: {}\nStart: 0\nAP: {}{atoms}\nacc-name: {kind}\n\
             Acceptance: {sets} {condition}\n\
             properties: trans-labels explicit-labels {marks}{determinism}\n--BODY--\n",
            self.state_count(),
            self.atoms().len(),
        )
    }
}
