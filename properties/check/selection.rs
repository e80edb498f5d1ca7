//! Which checks a model has, and which of them its entry and the user ask for.

use std::collections::BTreeSet;

use super::definition::CheckKind;
use super::subject::Subject;
use crate::base::{Error, Excerpt, Result};
use crate::product::space::graph::Flaw;
use crate::properties::report::{Expect, bare_name, check_name};
use crate::properties::suite::{Given, ModelEntry, Property, Suite};

/// Which checks were asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    pub only: Vec<String>,
    pub skip: Vec<String>,
    /// Formulas given directly.
    pub formulas: Vec<Given>,
    pub defaults: Defaults,
    /// The index of the shard, from 1, and the number of shards.
    pub shard: Option<(usize, usize)>,
}

/// Which checks run besides those that are named or given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Defaults {
    /// The model's and the suite's, if no check is named and no formula is given.
    #[default]
    UnlessReplaced,
    /// The model's and the suite's, if no check is named.
    UnlessNamed,
    /// `assert` and `deadlock`.
    Safety,
}

/// A check whose formula is not parsed yet, so that an error in an unselected one does no harm.
pub(super) struct Available<'a> {
    pub name: String,
    /// Another name that selects it.
    alias: Option<String>,
    /// Whether it runs without being named.
    pub is_default: bool,
    pub is_selected: bool,
    /// What the model's entry expects of it.
    pub expect: Option<Expect>,
    /// Whether the model has anything that could violate it.
    pub can_fail: bool,
    pub definition: Definition<'a>,
}

pub(super) enum Definition<'a> {
    Ready(CheckKind),
    /// An `ltl` block of the model.
    Block(Excerpt),
    Property(&'a Property),
    /// One of [`Selection::formulas`].
    Given(&'a Given),
}

impl Selection {
    pub(crate) fn is_everything(&self) -> bool {
        self.only.is_empty() && self.skip.is_empty() && self.formulas.is_empty()
    }

    fn takes_all_defaults(&self) -> bool {
        match self.defaults {
            Defaults::UnlessReplaced => self.only.is_empty() && self.formulas.is_empty(),
            Defaults::UnlessNamed => self.only.is_empty(),
            Defaults::Safety => false,
        }
    }

    /// Whether it asks for the properties of a suite, whatever their names.
    pub(super) fn takes_properties(&self) -> bool {
        self.takes_all_defaults() || self.only.iter().any(|name| name == "ltl")
    }
}

/// For each of `subjects`, the checks that it has and its entry leaves it.
pub(super) fn available<'a>(
    suite: &'a Suite,
    subjects: &[Subject],
    selection: &'a Selection,
) -> Result<Vec<Vec<Available<'a>>>> {
    let (mut available, mut excluded) = (Vec::new(), Vec::new());
    for subject in subjects {
        let mut own = available_on(subject, suite, selection)?;
        excluded.extend(as_the_entry_says(&mut own, &subject.entry)?);
        available.push(own);
    }
    // `--only accept` means the models that have accept labels, if any has. Likewise `assert`.
    let fallible = available.iter().flatten().filter(|check| check.can_fail);
    let fallible: BTreeSet<_> = fallible.map(|check| check.name.clone()).collect();
    for available in &mut available {
        available.retain(|check| check.can_fail || !fallible.contains(&check.name));
    }
    let all = || available.iter().flatten();
    for name in selection.only.iter().chain(&selection.skip) {
        if all().any(|check| check.answers_to(name)) {
            continue;
        }
        let is_property = suite.properties.iter().any(|it| it.name == bare_name(name));
        if !excluded.iter().any(|check| check.answers_to(name)) {
            if is_property {
                return Err(
                    no_such_check(name, all()).note("the property's `models` leave these out")
                );
            }
            return Err(no_such_check(name, all()));
        }
        if selection.only.contains(name) {
            return Err(Error::new(format!("`{name}` is checked on none of these models"))
                .note("their `only` or `skip` leaves it out"));
        }
    }
    for (subject, own) in subjects.iter().zip(&mut available) {
        let skipped = skipped(own, selection.skip.iter().map(String::as_str));
        for (check, is_skipped) in own.iter_mut().zip(skipped) {
            check.is_selected = check.is_wanted(selection, subject) && !is_skipped;
        }
    }
    Ok(available)
}

fn no_such_check<'c>(name: &str, checks: impl Iterator<Item = &'c Available<'c>> + Clone) -> Error {
    let defaults = checks.clone().filter(|check| check.is_default).map(|check| check.name.as_str());
    let defaults = Vec::from_iter(defaults.collect::<BTreeSet<_>>());
    Error::new(format!("there is no check called `{name}`"))
        .offering(name, checks.flat_map(|check| check.alias.iter().chain([&check.name])))
        .note(format!("the checks are {}", defaults.join(", ")))
}

/// For each check, whether one of `names` means it. `deadlock` means the built-in check alone, even
/// if there is an `ltl:deadlock`.
fn skipped<'n>(checks: &[Available], names: impl Iterator<Item = &'n str> + Clone) -> Vec<bool> {
    let whole: BTreeSet<_> = checks.iter().map(|check| check.name.as_str()).collect();
    let means = |check: &Available, name| {
        if whole.contains(name) { check.name == name } else { check.answers_to(name) }
    };
    checks.iter().map(|check| names.clone().any(|name| means(check, name))).collect()
}

/// Applies a model's `only`, `skip` and `expect`. Returns the checks that it leaves out.
fn as_the_entry_says<'a>(
    checks: &mut Vec<Available<'a>>,
    entry: &ModelEntry,
) -> Result<Vec<Available<'a>>> {
    let ModelEntry { name: model, only, skip, expect, .. } = entry;
    let in_model = |error: Error, name: &Excerpt| {
        error.or_at(name.whole()).note(format!("in the model `{model}`"))
    };
    for name in only.iter().chain(skip).chain(expect.iter().map(|(name, _)| name)) {
        if !checks.iter().any(|check| check.answers_to(name.text())) {
            return Err(in_model(no_such_check(name.text(), checks.iter()), name));
        }
    }
    let mut is_skipped = skipped(checks, skip.iter().map(Excerpt::text)).into_iter();
    let is_left_out = |check: &mut Available| {
        let is_named = only.iter().any(|name| check.answers_to(name.text()));
        check.is_default |= is_named;
        let is_out = is_skipped.next() == Some(true) || !(is_named || only.is_empty());
        is_out && !matches!(check.definition, Definition::Given(_))
    };
    let excluded = checks.extract_if(.., is_left_out).collect();
    for (name, expect) in expect {
        let meant = skipped(checks, [name.text()].into_iter());
        let mut meant = checks
            .iter_mut()
            .zip(meant)
            .filter(|(check, is_it)| *is_it && !matches!(check.definition, Definition::Given(_)));
        let refused = |why: &str| in_model(Error::new(format!("`{}` {why}", name.text())), name);
        let check = match (meant.next(), meant.next()) {
            (Some((check, _)), None) => check,
            (None, _) => return Err(refused("has an expectation, but is left out")),
            _ => return Err(refused("stands for several checks; name each")),
        };
        if *expect == Expect::Possible && matches!(check.definition, Definition::Ready(_)) {
            return Err(refused("is no formula, so it cannot be `possible`"));
        }
        (check.expect, check.is_default) = (Some(*expect), true);
    }
    Ok(excluded)
}

fn available_on<'a>(
    subject: &Subject,
    suite: &'a Suite,
    selection: &'a Selection,
) -> Result<Vec<Available<'a>>> {
    let own = subject.own_checks();
    let fixed = |name: &str, is_default, kind| Available {
        name: name.to_owned(),
        alias: None,
        is_default,
        is_selected: false,
        expect: None,
        can_fail: true,
        definition: Definition::Ready(kind),
    };
    let formula = |name: &str, definition| Available {
        name: check_name(name),
        alias: Some(name.to_owned()),
        is_default: true,
        is_selected: false,
        expect: None,
        can_fail: true,
        definition,
    };
    let mut available = vec![
        Available {
            can_fail: own.safety,
            ..fixed("assert", own.safety, CheckKind::Flaw(Flaw::Failure))
        },
        fixed("deadlock", own.safety || own.deadlock, CheckKind::Flaw(Flaw::Deadlock)),
    ];
    available.extend(
        own.formulas.iter().map(|(name, text)| formula(name, Definition::Block(text.clone()))),
    );
    for property in suite.properties.iter().filter(|it| it.applies_to(&subject.entry.name)) {
        if own.formulas.iter().any(|(name, _)| *name == property.name) {
            let (model, name) = (&subject.entry.name, &property.name);
            let message = format!("the model `{model}` has an `ltl` block called `{name}` too");
            return Err(Error::at(property.place.clone(), message).note("rename one of them"));
        }
        available.push(formula(&property.name, Definition::Property(property)));
    }
    let mut numbered = (1..).map(|n| if n == 1 { "formula".into() } else { format!("formula{n}") });
    for given in &selection.formulas {
        let is_free =
            |name: &String| available.iter().all(|check| check.alias.as_ref() != Some(name));
        let name = numbered.find(is_free).unwrap_or_default();
        available.push(formula(&name, Definition::Given(given)));
    }
    let is_alone = own.claims.len() == 1;
    for (at, claim) in own.claims.into_iter().enumerate() {
        let alias = claim.name.clone().unwrap_or_else(|| format!("never_{at}"));
        let name = if is_alone { "never".to_owned() } else { format!("never:{alias}") };
        available.push(Available {
            alias: Some(alias),
            ..fixed(&name, true, CheckKind::Claim(at, claim))
        });
    }
    let accept = fixed("accept", own.accept_labels, CheckKind::Accept);
    available.push(Available { can_fail: own.accept_labels, ..accept });
    available.push(fixed("progress", own.progress_labels, CheckKind::Progress));
    // A formula may have the name of a built-in check, as in `ltl progress { ... }`. If that check
    // does not run by default on this model, the name selects only the formula.
    let taken: Vec<_> = available.iter().filter_map(|check| check.alias.clone()).collect();
    available.retain(|check| check.is_default || !taken.contains(&check.name));
    Ok(available)
}

impl Available<'_> {
    /// `ltl` and `never` stand for all checks of their kind.
    fn answers_to(&self, name: &str) -> bool {
        let kind = self.name.split(':').next();
        self.name == name || self.alias.as_deref() == Some(name) || kind == Some(name)
    }

    /// Whether it runs unless it is skipped.
    fn is_wanted(&self, selection: &Selection, subject: &Subject) -> bool {
        let is_safety = matches!(self.definition, Definition::Ready(CheckKind::Flaw(_)));
        let takes_defaults =
            selection.takes_all_defaults() || (selection.defaults == Defaults::Safety && is_safety);
        matches!(self.definition, Definition::Given(_))
            || selection.only.iter().any(|name| self.answers_to(name))
            || (subject.has_given_claims
                && matches!(self.definition, Definition::Ready(CheckKind::Claim(..))))
            || (takes_defaults && self.is_default)
    }
}
