//! Which checks there are on each model, and which of them were asked for.

use std::collections::BTreeSet;

use super::Subject;
use crate::ltl::text::{Error, Excerpt, Place, Result};
use crate::product::graph::Flaw;
use crate::product::model::Claim;
use crate::properties::results::Expect;
use crate::properties::suite::{Property, Reading, Suite};

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub only: Vec<String>,
    pub skip: Vec<String>,
    /// Checked in place of all that `only` does not name.
    pub formulas: Vec<Excerpt>,
    /// Which part, from 1, of how many.
    pub shard: Option<(usize, usize)>,
}

pub(super) enum Kind {
    Flaw(Flaw),
    Formula(Box<Reading>),
    /// With its position among the model's claims.
    Claim(usize, Claim),
    Accept,
    Progress,
}

pub(super) struct Check {
    pub name: String,
    pub kind: Kind,
    pub expect: Expect,
    pub description: Option<String>,
    pub place: Option<Place>,
}

pub(super) struct Plan<'a> {
    pub subject: Subject<'a>,
    pub assumptions: Vec<Reading>,
    pub checks: Vec<Check>,
    /// The checks that the model has, but that were not asked for.
    pub omitted: Vec<String>,
}

/// A check whose formula has not been read yet, since one that is left out need not be readable.
struct Offer<'a> {
    name: String,
    /// Another name that selects it.
    alias: Option<String>,
    /// Whether it runs without being named.
    is_usual: bool,
    body: Body<'a>,
}

enum Body<'a> {
    Ready(Kind),
    Block(Excerpt),
    Property(&'a Property),
    Given(&'a Excerpt),
}

impl Check {
    fn new(name: String, kind: Kind) -> Self {
        let place = match &kind {
            Kind::Formula(reading) => reading.formula.place(),
            Kind::Claim(_, claim) => Some(claim.place.clone()),
            _ => None,
        };
        Self { name, kind, expect: Expect::Holds, description: None, place }
    }

    pub(super) fn reading(&self) -> Option<&Reading> {
        if let Kind::Formula(reading) = &self.kind { Some(reading) } else { None }
    }

    /// What must be the same in all shards of a suite.
    pub(super) fn identity(&self) -> String {
        format!("{}\n{}", self.name, self.reading().map(Reading::text).unwrap_or_default())
    }
}

pub(super) fn plans<'a>(
    suite: &'a Suite,
    subjects: &[Subject<'a>],
    selection: &'a Selection,
) -> Result<Vec<Plan<'a>>> {
    let offers = subjects.iter().map(|subject| offers(suite, *subject, selection));
    let offers = offers.collect::<Result<Vec<_>>>()?;
    let all = || offers.iter().flatten();
    for name in selection.only.iter().chain(&selection.skip) {
        if !all().any(|offer| offer.answers_to(name)) {
            let usual = all().filter(|offer| offer.is_usual).map(|offer| offer.name.as_str());
            let usual = Vec::from_iter(usual.collect::<BTreeSet<_>>());
            let names = all().flat_map(|offer| offer.alias.iter().chain([&offer.name]));
            return Err(Error::new(format!("there is no check called `{name}`"))
                .offering(name, names)
                .note(format!("the checks are {}", usual.join(", "))));
        }
    }
    let plan = |(subject, offers)| plan(suite, subject, offers, selection);
    let plans = subjects.iter().copied().zip(offers).map(plan).collect::<Result<Vec<_>>>()?;
    if plans.iter().all(|plan| plan.checks.is_empty()) {
        return Err(Error::new("there is nothing to check")
            .note("give a formula with `--ltl`, or add a `[[property]]` to a suite"));
    }
    Ok(plans)
}

fn plan<'a>(
    suite: &Suite,
    subject: Subject<'a>,
    offers: Vec<Offer>,
    selection: &Selection,
) -> Result<Plan<'a>> {
    let reader = suite.reader(Some((subject.entry, subject.source)));
    let (mut checks, mut omitted) = (Vec::new(), Vec::new());
    for offer in offers {
        if !offer.is_selected(selection) {
            omitted.push(offer.name);
            continue;
        }
        let formula = |reading| Check::new(offer.name.clone(), Kind::Formula(Box::new(reading)));
        checks.push(match offer.body {
            Body::Ready(kind) => Check::new(offer.name, kind),
            Body::Block(text) => formula(Reading::of_block(&text, subject.source)?),
            Body::Given(text) => formula(reader.formula(text)?),
            Body::Property(property) => {
                let reading = reader.property(property)?;
                let sentence = reading.pattern.as_ref().map(|pattern| pattern.sentence());
                let description = property.description.clone().or(sentence);
                Check { expect: property.expect, description, ..formula(reading) }
            }
        });
    }
    let assumptions = suite.assumptions.iter().map(|text| reader.formula(text));
    Ok(Plan { subject, assumptions: assumptions.collect::<Result<_>>()?, checks, omitted })
}

fn offers<'a>(
    suite: &'a Suite,
    subject: Subject,
    selection: &'a Selection,
) -> Result<Vec<Offer<'a>>> {
    let own = subject.source.own_checks();
    let fixed = |name: &str, is_usual, kind| Offer {
        name: name.to_owned(),
        alias: None,
        is_usual,
        body: Body::Ready(kind),
    };
    let formula = |name: &str, body| Offer {
        name: format!("ltl:{name}"),
        alias: Some(name.to_owned()),
        is_usual: true,
        body,
    };
    let mut offers = vec![
        fixed("assert", own.safety, Kind::Flaw(Flaw::Failure)),
        fixed("deadlock", own.safety || own.deadlock, Kind::Flaw(Flaw::Deadlock)),
    ];
    offers.extend(own.formulas.iter().map(|(name, text)| formula(name, Body::Block(text.clone()))));
    for property in suite.properties.iter().filter(|it| it.applies_to(&subject.entry.name)) {
        if own.formulas.iter().any(|(name, _)| *name == property.name) {
            let (model, name) = (&subject.entry.name, &property.name);
            let message = format!("the model `{model}` has an `ltl` block called `{name}` too");
            return Err(Error::at(property.place.clone(), message).note("rename one of them"));
        }
        offers.push(formula(&property.name, Body::Property(property)));
    }
    let mut numbered = (1..).map(|n| if n == 1 { "formula".into() } else { format!("formula{n}") });
    for text in &selection.formulas {
        let is_free = |name: &String| offers.iter().all(|offer| offer.alias.as_ref() != Some(name));
        let name = numbered.find(is_free).unwrap_or_default();
        offers.push(formula(&name, Body::Given(text)));
    }
    let is_alone = own.claims.len() == 1;
    for (at, claim) in own.claims.into_iter().enumerate() {
        let alias = claim.name.clone().unwrap_or_else(|| format!("never_{at}"));
        let name = if is_alone { "never".to_owned() } else { format!("never:{alias}") };
        offers.push(Offer { alias: Some(alias), ..fixed(&name, true, Kind::Claim(at, claim)) });
    }
    offers.push(fixed("accept", own.accept_labels, Kind::Accept));
    offers.push(fixed("progress", own.progress_labels, Kind::Progress));
    // A bare name that a fixed check has, as in `ltl progress { ... }`, means what is usual.
    let taken: Vec<_> = offers.iter().filter_map(|offer| offer.alias.clone()).collect();
    offers.retain(|offer| offer.is_usual || !taken.contains(&offer.name));
    Ok(offers)
}

impl Offer<'_> {
    /// `ltl` and `never` stand for all checks of their kind.
    fn answers_to(&self, name: &str) -> bool {
        let kind = self.name.split(':').next();
        self.name == name || self.alias.as_deref() == Some(name) || kind == Some(name)
    }

    fn is_selected(&self, selection: &Selection) -> bool {
        let is_among = |names: &[String]| names.iter().any(|name| self.answers_to(name));
        let takes_usual = selection.only.is_empty() && selection.formulas.is_empty();
        let is_wanted = matches!(self.body, Body::Given(_))
            || is_among(&selection.only)
            || (takes_usual && self.is_usual);
        is_wanted && !is_among(&selection.skip)
    }
}
