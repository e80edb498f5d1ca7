//! Vacuity against a brute-force reading of its definition, which shares no code with it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::Excerpt;
use crate::ltl::arbitrary::for_all;
use crate::ltl::fold::folded;
use crate::ltl::syntax::Node;
use crate::ltl::{Binary, Formula, Junction, Trace, Unary};
use crate::models::System;
use crate::product::arbitrary::Toy;
use crate::product::tuning::Tuning;
use crate::properties::Specification;
use crate::properties::check::{Progress, Request, Selection, Subject, check};
use crate::properties::occurrences::constant;
use crate::properties::report::{CheckResult, Finding, Verdict};
use crate::properties::settings::Settings;
use crate::properties::suite::Restrictions;
use crate::properties::suite::Suite;

struct Oracle<'a> {
    toy: &'a Toy,
    assumed: &'a Formula,
    property: &'a Formula,
}

impl Oracle<'_> {
    fn holds(&self, formula: &Formula) -> bool {
        !self.toy.has_run(&Formula::all([self.assumed.clone(), formula.negated()]))
    }

    fn part(&self, path: &[usize]) -> &Formula {
        path.iter().fold(self.property, |formula, &at| formula.operands().nth(at).unwrap())
    }

    /// The operands at and above `path`, each with its parent.
    fn ancestry<'f>(&'f self, path: &'f [usize]) -> impl Iterator<Item = (&'f Node, usize)> {
        (0..path.len()).map(|depth| (self.part(&path[..depth]).node(), path[depth]))
    }

    /// `None` under `<->` or `xor`.
    fn is_positive(&self, path: &[usize]) -> Option<bool> {
        self.ancestry(path).try_fold(true, |sign, step| match step {
            (Node::Binary(Binary::Equivalent | Binary::Xor, ..), _) => None,
            (Node::Unary(Unary::Not, _) | Node::Binary(Binary::Implies, ..), 0) => Some(!sign),
            _ => Some(sign),
        })
    }

    fn is_true_conjunct(&self, path: &[usize]) -> bool {
        let part = self.part(path);
        match (self.part(&path[..path.len() - 1]).node(), self.is_positive(path)) {
            (Node::Junction(Junction::And, _), Some(true)) => is_valid(&part.always()),
            (Node::Junction(Junction::Or, _), Some(false)) => is_valid(&part.negated().always()),
            _ => false,
        }
    }

    fn irrelevant_below(&self, path: &[usize]) -> Vec<Vec<usize>> {
        let mut found = Vec::new();
        for (at, operand) in self.part(path).operands().enumerate() {
            let path = [path, &[at]].concat();
            let stand_in = self
                .is_positive(&path)
                .map_or(Formula::atom("free"), |sign| Formula::constant(!sign));
            if constant(operand).is_some() || self.is_true_conjunct(&path) {
                continue;
            }
            match self.holds(&self.property.replaced(&path, &stand_in)) {
                true => found.push(path),
                false => found.extend(self.irrelevant_below(&path)),
            }
        }
        found
    }

    /// The operands of the operator at `path`, through chains of the same junction.
    fn flat(&self, path: &[usize]) -> Vec<Vec<usize>> {
        let operands = 0..self.part(path).operands().count();
        let paths = operands.map(|at| [path, &[at]].concat());
        paths
            .flat_map(|path| if self.is_link(&path) { self.flat(&path) } else { vec![path] })
            .collect()
    }

    fn is_link(&self, path: &[usize]) -> bool {
        let node = |path| self.part(path).node();
        !path.is_empty()
            && matches!((node(path), node(&path[..path.len() - 1])), (Node::Junction(a, _), Node::Junction(b, _)) if a == b)
    }

    fn is_error(&self, path: &[usize]) -> bool {
        let mut top = &path[..path.len() - 1];
        let is_conclusion =
            matches!(self.ancestry(path).last(), Some((Node::Binary(Binary::Implies, ..), 1)));
        if is_conclusion && self.is_positive(top) == Some(true) {
            return true;
        }
        while self.is_link(top) {
            top = &top[..top.len() - 1];
        }
        self.flat(top).iter().filter(|other| !other.starts_with(path)).any(|other| {
            let other = self.part(other);
            !other.is_temporal()
                && constant(other).is_none()
                && (self.holds(&other.always()) || self.holds(&other.negated().always()))
        })
    }
}

fn is_valid(formula: &Formula) -> bool {
    crate::automata::Translator::new().buchi(&formula.negated()).unwrap().is_empty()
}

fn checked(toy: &Toy, assumed: &Formula, property: &Formula) -> CheckResult {
    let text = |formula: &Formula| vec![Excerpt::named("", &formula.to_string())];
    let settings =
        Settings { witness: Some(true), tuning: Some(Tuning::small()), ..Settings::default() };
    let assumptions = if *assumed == Formula::constant(true) { Vec::new() } else { text(assumed) };
    let suite = Suite {
        settings,
        restrictions: Restrictions { assumptions, ..Restrictions::default() },
        ..Suite::default()
    };
    let (entry, origin, has_given_claims) = Default::default();
    let subjects =
        &[Subject { entry, origin, system: System::States(toy), promela: None, has_given_claims }];
    let formulas = vec![Specification::from(property).0];
    let selection = Selection { formulas, ..Selection::default() };
    check(&Request {
        fails_fast: false,
        listeners: Default::default(),
        suite: &suite,
        subjects,
        selection: &selection,
        progress: &Progress::default(),
    })
    .unwrap()
    .results
    .remove(0)
}

#[test]
fn findings_are_those_of_the_definition() {
    for_all(1200, 5, |(toy, formula, pick): (Toy, Formula, u8)| {
        let assumed =
            ["true", "true", "GF a", "GF b -> GF c", "G(a -> F c)"][usize::from(pick % 5)];
        let assumed: Formula = assumed.parse().unwrap();
        [formula.clone(), formula.negated(), formula.always()].iter().all(|written| {
            let property = &written.to_string().parse().unwrap();
            let (oracle, result) = (
                Oracle { toy: &toy, assumed: &assumed, property },
                checked(&toy, &assumed, property),
            );
            if !oracle.holds(property) {
                return result.verdict == Verdict::Violated && result.vacuous.is_none();
            }
            let is_assumed = is_valid(&Formula::any([assumed.negated(), property.clone()]));
            if is_assumed || oracle.holds(&Formula::constant(false)) {
                return result.verdict == Verdict::Holds && result.vacuous == Some(true);
            }
            let describe = |path: &Vec<usize>| {
                let span = property.printed_with_span(property.notation(), path).1;
                ((span.start, span.end), oracle.is_error(path))
            };
            let expected: BTreeMap<_, _> =
                oracle.irrelevant_below(&[]).iter().map(describe).collect();
            let findings =
                result.findings.iter().filter(|finding| finding.code == super::IRRELEVANT);
            let found: BTreeSet<_> = findings.clone().flat_map(|it| &it.ranges).collect();
            let is_error = |finding: &Finding| finding.ranges.iter().any(|range| expected[range]);
            let is_dropped = result.dropped_prefix.is_some();
            let is_sound =
                !is_dropped && !result.findings.iter().any(super::is_about_irrelevant_part);
            result.verdict == Verdict::Holds
                && found.into_iter().eq(expected.keys())
                && findings.clone().all(|finding| finding.is_error() == is_error(finding))
                && result.vacuous == Some(is_dropped || expected.values().any(|is_error| *is_error))
                && result.witness.is_some() == is_sound
        })
    });
}

/// Each case is an assumption, a property, and what the runs with a dropped prefix satisfy.
#[test]
fn a_violating_prefix_is_shown_unless_it_breaks_an_assumption() {
    const CASES: [(&str, &str, &str); 5] = [
        ("GF c", "G a", "F !a"),
        ("G(b -> F c)", "G(a -> X b)", "F(a & X !b)"),
        ("G !c", "G a", "!c U (!a & !c)"),
        ("G(b -> G !c) & GF c", "G a", "!b U (!a & !b)"),
        ("GF c", "G(a -> F b)", "false"),
    ];
    static SHOWN: AtomicUsize = AtomicUsize::new(0);
    for_all(400, 5, |(mut toy, stops): (Toy, bool)| {
        // A toy that stops for good where `a` fails has many such prefixes.
        if stops {
            toy.labels[0] |= 1;
            toy.links.retain(|link| toy.labels[link.from as usize] & 1 == 1);
            toy.labels.iter_mut().filter(|label| **label & 1 == 0).for_each(|label| *label &= 3);
        }
        CASES.iter().all(|case| {
            let [assumed, property, dropped] =
                [case.0, case.1, case.2].map(|it| it.parse().unwrap());
            let result = checked(&toy, &assumed, &property);
            let is_due = result.verdict == Verdict::Holds && toy.has_run(&assumed);
            SHOWN.fetch_add(result.dropped_prefix.is_some().into(), Ordering::Relaxed);
            result.dropped_prefix.is_some() == (is_due && toy.has_run(&dropped))
        })
    });
    assert!(SHOWN.load(Ordering::Relaxed) >= 10, "only {SHOWN:?} prefixes were dropped");
}

#[test]
fn folding_keeps_the_meaning() {
    for_all(3000, 6, |(formula, trace, value): (Formula, Trace, bool)| {
        let mutant = formula.substituted(&|atom| (atom == "a").then(|| Formula::constant(value)));
        trace.satisfies(&folded(&mutant)) == trace.satisfies(&mutant)
    });
}
