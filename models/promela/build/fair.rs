//! Finding the statements to which fairness is owed.

use super::Builder;
use crate::base::{Error, Excerpt, Result};
use crate::models::promela::program::{LabelledStatement, ProctypeId};

impl Builder<'_> {
    /// Adds the statements for the probe with this index. `name` is `LABEL` or `PROCTYPE@LABEL`.
    pub(in crate::models::promela) fn fair(&mut self, probe: usize, name: &Excerpt) -> Result<()> {
        let (wanted, label) = match name.text().split_once('@') {
            Some((owner, label)) => (Some(owner.trim()), label.trim()),
            None => (None, name.text()),
        };
        let (program, mut found) = (&self.program, Vec::new());
        for (owner, proctype) in (0..).map(ProctypeId).zip(&program.proctypes) {
            let is_wanted = wanted.is_none_or(|wanted| *wanted == *proctype.name);
            let Some((key, source)) =
                proctype.graph.labels.get_key_value(label).filter(|_| is_wanted)
            else {
                continue;
            };
            if program.jump_labels.contains(&(proctype.name.clone(), key.clone())) {
                let message = format!("the label `{label}` is on a jump, which is no step");
                return Err(Error::at(source.place.clone(), message)
                    .note("to be fair to an option, put the label at its start"));
            }
            let calls = source.calls.iter().cloned();
            found.extend(calls.map(|transitions| LabelledStatement { probe, owner, transitions }));
        }
        if found.is_empty() {
            let labels = program.proctypes.iter().flat_map(|proctype| {
                let owner = wanted.map(|_| format!("{}@", proctype.name)).unwrap_or_default();
                proctype.graph.labels.keys().map(move |label| format!("{owner}{label}"))
            });
            let mut labels: Vec<_> = labels.collect();
            labels.sort();
            let message = format!("the model has no label `{}`", name.text());
            return Err(Error::at(name.whole(), message)
                .offering(name.text(), labels)
                .note("a fair statement is named as `LABEL` or `PROCTYPE@LABEL`"));
        }
        self.program.fair.append(&mut found);
        Ok(())
    }
}
