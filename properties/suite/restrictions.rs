//! Which runs count: fairness, assumptions and fair statements, at each level of a suite.

use super::table::Table;
use super::{ModelEntry, Property, Suite};
use crate::base::{Error, Excerpt, Result};
use crate::product::Fairness;

#[derive(Clone, Debug, Default)]
pub(crate) struct Restrictions {
    pub fairness: Option<Fairness>,
    pub assumptions: Vec<Excerpt>,
    /// The labels of fair statements.
    pub fair: Vec<Excerpt>,
}

impl Restrictions {
    pub(super) fn read(table: &Table) -> Result<Self> {
        let fair = table.texts("fair")?;
        if let Some(blank) = fair.iter().find(|label| label.text().trim().is_empty()) {
            return Err(Error::at(blank.whole(), "`fair` takes labels, and this one is empty"));
        }
        Ok(Self { fairness: table.parsed("fairness")?, assumptions: table.texts("assume")?, fair })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.fairness.is_none() && self.texts().next().is_none()
    }

    /// The assumptions, and then the labels.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &Excerpt> {
        self.assumptions.iter().chain(&self.fair)
    }

    /// Whether it leaves out every run that `other` does, as far as their texts show.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.fairness.unwrap_or_default() >= other.fairness.unwrap_or_default()
            && other.assumptions.iter().all(|it| has(&self.assumptions, it))
            && other.fair.iter().all(|it| has(&self.fair, it))
    }

    /// The fairness of `inner` wins, and its lists are added.
    fn with(mut self, inner: &Self) -> Self {
        for (own, more) in
            [(&mut self.assumptions, &inner.assumptions), (&mut self.fair, &inner.fair)]
        {
            for text in more {
                own.extend((!has(own, text)).then(|| text.clone()));
            }
        }
        Self { fairness: inner.fairness.or(self.fairness), ..self }
    }
}

fn has(list: &[Excerpt], wanted: &Excerpt) -> bool {
    list.iter().any(|it| it.text() == wanted.text())
}

impl Suite {
    /// Those of a property on a model, or with no property those of the model's own checks.
    pub(crate) fn restrictions(
        &self,
        model: &ModelEntry,
        property: Option<&Property>,
    ) -> Restrictions {
        let of_property = property.map(|it| &it.restrictions);
        let levels = [&self.restrictions, &model.restrictions].into_iter().chain(of_property);
        levels.chain([&self.given]).fold(Restrictions::default(), Restrictions::with)
    }
}
