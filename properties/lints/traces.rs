//! A property's example traces.

use super::error;
use crate::ltl::Trace;
use crate::ltl::text::{Excerpt, Result};
use crate::properties::results::Finding;
use crate::properties::suite::{Property, Reading};
use crate::properties::understanding::{Theory, Word, blame};

pub(super) struct Example {
    pub word: Word,
    pub should_hold: bool,
    text: Excerpt,
}

/// `known` lists the atoms that a trace may name.
pub(super) fn read(
    property: &Property,
    reading: &Reading,
    known: &[&str],
    theory: &Theory,
) -> Result<Vec<Example>> {
    let atoms = reading.formula.atoms();
    let accepts = property.accepts.iter().map(|text| (text, true));
    let example = |(text, should_hold): (&Excerpt, bool)| {
        let trace = Trace::read(text)?;
        trace.check_names(known).map_err(|error| error.or_at(text.whole()))?;
        Ok(Example { word: theory.word(&trace, text, &atoms)?, should_hold, text: text.clone() })
    };
    accepts.chain(property.rejects.iter().map(|text| (text, false))).map(example).collect()
}

impl Example {
    pub(super) fn failure(&self, reading: &Reading) -> Option<Finding> {
        if self.word.satisfies(&reading.formula) == self.should_hold {
            return None;
        }
        let (code, message) = if self.should_hold {
            ("trace-rejected", "the property rejects a trace that it should accept")
        } else {
            ("trace-accepted", "the property accepts a trace that it should reject")
        };
        let blame = blame(&reading.formula, &self.word);
        let step = self.word.step_at(blame.position);
        let mut label = format!("decided at step {}, counting from 0", blame.position);
        if step != blame.position {
            label += &format!(", a repeat of step {step}");
        }
        Some(error(code, message).at(self.text.whole()).label(label).note(blame.reason).into())
    }
}
