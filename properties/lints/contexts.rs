//! Which requirements speak of the same runs. A *context* is a model under the fairness and
//! assumptions of one of its properties.

use std::collections::BTreeSet;

use crate::base::Excerpt;
use crate::properties::report::Expect;
use crate::properties::suite::{ModelEntry, Property, Restrictions, Suite};

pub(super) struct Contexts<'a> {
    suite: &'a Suite,
    all: Vec<(ModelEntry, Restrictions)>,
}

/// Each assumption once: the suite's, then the models', then the properties'.
pub(super) fn assumptions(suite: &Suite) -> Vec<&Excerpt> {
    let of_models = suite.models.iter().map(|it| &it.restrictions);
    let inner = of_models.chain(suite.properties.iter().map(|it| &it.restrictions));
    let mut all: Vec<_> = suite.restrictions.assumptions.iter().collect();
    for text in inner.flat_map(|it| &it.assumptions) {
        all.extend(all.iter().all(|known| known.text() != text.text()).then_some(text));
    }
    all
}

/// Whether some check of `model` has the assumption.
pub(super) fn is_assumed(suite: &Suite, model: &ModelEntry, assumption: &Excerpt) -> bool {
    of_model(suite, model).any(|it| has(&it, assumption))
}

fn of_model(suite: &Suite, model: &ModelEntry) -> impl Iterator<Item = Restrictions> {
    let properties = suite.properties.iter().filter(|it| is_checked(it, model));
    let own = properties.filter(|it| !it.restrictions.is_empty()).map(Some);
    [None].into_iter().chain(own).map(|property| suite.restrictions(model, property))
}

fn is_checked(property: &Property, model: &ModelEntry) -> bool {
    property.applies_to(&model.name) && model.takes(&property.name)
}

fn has(restrictions: &Restrictions, assumption: &Excerpt) -> bool {
    restrictions.assumptions.iter().any(|it| it.text() == assumption.text())
}

impl<'a> Contexts<'a> {
    pub(super) fn new(suite: &'a Suite) -> Self {
        let any_model = suite.models.is_empty().then(ModelEntry::default);
        let models = suite.models.iter().chain(&any_model);
        let all = models.flat_map(|model| of_model(suite, model).map(|it| (model.clone(), it)));
        Self { suite, all: all.collect() }
    }

    pub(super) fn of_assumption(&self, assumption: &Excerpt) -> BTreeSet<usize> {
        self.select(|_, restrictions| has(restrictions, assumption))
    }

    /// What every run satisfies, fewer runs do too. What some run does, one of more runs does too.
    pub(super) fn of_property(&self, property: &Property) -> BTreeSet<usize> {
        self.select(|model, restrictions| {
            let own = self.suite.restrictions(model, Some(property));
            is_checked(property, model)
                && model.expects(&property.name).is_none_or(|it| it == property.expect)
                && match property.expect {
                    Expect::Holds => restrictions.includes(&own),
                    _ => own.includes(restrictions),
                }
        })
    }

    fn select(&self, wanted: impl Fn(&ModelEntry, &Restrictions) -> bool) -> BTreeSet<usize> {
        (0..self.all.len()).filter(|&at| wanted(&self.all[at].0, &self.all[at].1)).collect()
    }
}
