//! Writing never claims, in the layout of ltl2ba.

use super::self_loops::add_loops;
use crate::automata::automaton::Buchi;
use crate::automata::edge::{StateId, is_one_word};
use crate::automata::formats::spelling::Spelling;
use crate::automata::guard::{AtomId, Guard, Label};
use crate::automata::work::with_stack_for;
use crate::base::Limit;
use crate::ltl::Formula;
use crate::ltl::quote::quoted;

const PROMELA: Spelling = Spelling { truth: "1", falsity: "0", not: "!", and: " && ", or: " || " };

impl Buchi {
    /// The automaton as a never claim for Spin, which reports the runs that it accepts.
    ///
    /// Fails with [`Limit::Memory`] if a guard takes more than a million literals to write.
    pub fn to_never_claim(&self) -> Result<String, Limit> {
        self.to_claim(None, None)
    }

    /// The claim, under a comment that says what is known about its formula.
    pub(in crate::automata) fn to_claim(
        &self,
        formula: Option<&Formula>,
        is_stutter_invariant: Option<bool>,
    ) -> Result<String, Limit> {
        let stuttering = match is_stutter_invariant {
            Some(true) => "",
            Some(false) => "\n * It is not stutter-invariant: compile pan.c with -DNOREDUCE.",
            None => "\n * Unless it is stutter-invariant, compile pan.c with -DNOREDUCE.",
        };
        let related = match self.guards().possible {
            Guard::TRUE => "",
            _ => {
                "\n * It relies on the arithmetic of its atoms: no value may overflow, macros must not change \
                  it, and\n * words that stand only on the right of == and != must be different constants."
            }
        };
        let runs = match formula {
            Some(formula) => format!("the runs that satisfy {formula}"),
            None => "the runs that its automaton accepts".to_owned(),
        };
        let header = commented(&format!(
            "This claim matches {runs}\n * Spin reports such a run as an error.{stuttering}{related}"
        ));
        Ok(format!("/* {header} */\nnever {{\n{}}}\n", self.claim_body(is_stutter_invariant)?))
    }

    /// The claim as ltl2ba prints it for `formula`.
    pub(in crate::automata) fn to_ltl2ba_claim(
        &self,
        formula: &str,
        is_stutter_invariant: Option<bool>,
    ) -> Result<String, Limit> {
        Ok(format!(
            "never {{ /* {} */\n{}}}\n",
            commented(formula),
            self.claim_body(is_stutter_invariant)?
        ))
    }

    fn claim_body(&self, is_stutter_invariant: Option<bool>) -> Result<String, Limit> {
        let add = |graph: &mut _, guards: &mut _| {
            add_loops(graph, is_stutter_invariant == Some(true), guards);
        };
        let looped = with_stack_for(self.atoms().len(), || self.changed(add))?;
        looped.as_ref().unwrap_or(self).statements()
    }

    fn statements(&self) -> Result<String, Limit> {
        let options = self.labels(|label| Ok(self.condition(&label?)));
        // A claim matches when it reaches its end, so a state that accepts everything is written as
        // that end. The initial state is not, since a claim must read at least one step.
        let end = self.states().skip(1).find(|state| self.accepts_everything(*state));
        let name = |state: StateId| {
            let kind = if self.is_accepting(state) { "accept" } else { "T0" };
            match state.index() {
                _ if Some(state) == end => "accept_all".to_owned(),
                0 => format!("{kind}_init"),
                number => format!("{kind}_S{number}"),
            }
        };
        let names: Vec<_> = self.states().map(name).collect();
        let mut text = String::new();
        for state in self.states().filter(|state| Some(*state) != end) {
            text.extend([&names[state.index()], ":\n"]);
            if self.edges(state).next().is_none() {
                text += "\tfalse;\n";
                continue;
            }
            text += "\tif\n";
            for edge in self.edges(state) {
                let condition = options[&edge.guard].as_ref().map_err(|limit: &Limit| *limit)?;
                text.extend(["\t:: ", condition, " -> goto ", &names[edge.target.index()], "\n"]);
            }
            text += "\tfi;\n";
        }
        Ok(text + if end.is_some() { "accept_all:\n\tskip\n" } else { "" })
    }

    /// `(a && !b) || (c)`
    fn condition(&self, label: &Label) -> String {
        let atom = |atom: AtomId| match &self.atoms()[atom.index()] {
            text if is_one_word(text) => text.clone(),
            text if is_self_contained(text) => format!("({text})"),
            text => format!("({})", quoted(text).replace(char::is_control, " ")),
        };
        let products = match label {
            Label::Any(products) => products,
            _ => std::slice::from_ref(label),
        };
        let products: Vec<_> =
            products.iter().map(|product| format!("({})", PROMELA.write(product, &atom))).collect();
        products.join(PROMELA.or)
    }
}

/// Text that cannot end the comment that it stands in.
fn commented(text: &str) -> String {
    text.replace("*/", "* /").replace("/*", "/ *").replace("\\\n", "\\ \n")
}

/// Whether the text, in parentheses, can be nothing but one expression. Any other atom is written
/// as a string, which Spin refuses where it stands.
fn is_self_contained(atom: &str) -> bool {
    let mut open = vec![];
    let fits = |c| match c {
        '(' | '[' | '{' => {
            open.push(c);
            true
        }
        ')' | ']' | '}' => {
            matches!((open.pop(), c), (Some('('), ')') | (Some('['), ']') | (Some('{'), '}'))
        }
        _ => !c.is_control() && c != '"' && c != '\\',
    };
    atom.chars().all(fits)
        && open.is_empty()
        && !["/*", "*/", "//"].iter().any(|mark| atom.contains(mark))
}
