//! One check, with its formula read.

use std::sync::Arc;

use super::scope::Scope;
use crate::base::Place;
use crate::ltl::parse::IndexValues;
use crate::product::model::Claim;
use crate::product::space::graph::Flaw;
use crate::properties::report::Expect;
use crate::properties::suite::Reading;

pub(super) enum CheckKind {
    Flaw(Flaw),
    Formula(Box<Reading>),
    /// With its position among the model's claims.
    Claim(usize, Claim),
    Accept,
    Progress,
}

pub(super) struct Check {
    pub name: String,
    pub kind: CheckKind,
    pub scope: Arc<Scope>,
    pub expect: Expect,
    pub description: Option<String>,
    pub place: Option<Place>,
    /// Whether the model has anything that could violate it.
    pub can_fail: bool,
    pub slot: Slot,
}

/// Where the outcome of a check is recorded.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    /// The position of its result in the report.
    pub result: usize,
    /// Its position among the instances that share that result.
    pub instance: usize,
}

impl Check {
    pub(super) fn reading(&self) -> Option<&Reading> {
        if let CheckKind::Formula(reading) = &self.kind { Some(reading) } else { None }
    }

    /// The values of each instance that is checked on its own. One run must satisfy all the instances
    /// of a formula that is to be possible, so that is left whole.
    pub(super) fn instances(&self) -> Vec<IndexValues> {
        let reading = self.reading().filter(|_| self.expect != Expect::Possible);
        reading.iter().flat_map(|it| &it.instances).map(|it| it.values.clone()).collect()
    }

    /// A check for each of those instances, or else itself, for the result at this position.
    pub(super) fn split(self, result: usize) -> Vec<Self> {
        let Some(reading) = self.reading().filter(|_| !self.instances().is_empty()) else {
            return vec![Self { slot: Slot { result, instance: 0 }, ..self }];
        };
        let of_instance = |(instance, (_, reading))| Self {
            name: self.name.clone(),
            kind: CheckKind::Formula(Box::new(reading)),
            scope: self.scope.clone(),
            description: None,
            place: self.place.clone(),
            slot: Slot { result, instance },
            ..self
        };
        reading.of_instances().enumerate().map(of_instance).collect()
    }
}
