//! The formula that each check searches for, and its *probes*: the conditions on a state it reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::definition::{Check, CheckKind};
use crate::base::Excerpt;
use crate::ltl::Formula;
use crate::product::model::Probe;
use crate::product::model::probes::{ACCEPT, PROGRESS, ProbeId, Probes};

/// All the probes that a check reads: those of its atoms and the assumed ones, and its `own`.
pub(super) fn read_by(
    check: &Check,
    own: &[ProbeId],
    probes: &Probes,
    assumed: &Formula,
) -> Vec<ProbeId> {
    if matches!(check.kind, CheckKind::Flaw(_)) {
        return Vec::new();
    }
    let whole = Formula::all([sought(check), assumed.clone()]);
    let atoms = whole.atoms().into_iter().filter_map(|atom| probes.id(atom));
    Vec::from_iter(atoms.chain(own.iter().copied()).collect::<BTreeSet<_>>())
}

/// The probes of all `checks`, and each check's *own* probes: those that stand for no atom of a
/// formula, but for a claim's guard or for accept or progress labels.
pub(super) fn probes(checks: &[&Check]) -> (Probes, Vec<Vec<ProbeId>>) {
    let nowhere = Excerpt::named("<formula>", "").whole();
    let mut probes = Probes::default();
    for sharing in checks.chunk_by(|a, b| Arc::ptr_eq(&a.scope, &b.scope)) {
        probes.add_atoms(&sharing[0].scope.assumed(), &nowhere);
        sharing[0].scope.fair().iter().for_each(|label| _ = probes.add_fair(label));
    }
    let add = |check: &Check| match &check.kind {
        CheckKind::Flaw(_) => Vec::new(),
        CheckKind::Formula(reading) => {
            probes.add_atoms(&reading.meaning(), check.place.as_ref().unwrap_or(&nowhere));
            Vec::new()
        }
        CheckKind::Claim(position, claim) => probes.add_guards(*position, &claim.guards),
        CheckKind::Accept => vec![probes.add(ACCEPT, Probe::Accept)],
        CheckKind::Progress => vec![probes.add(PROGRESS, Probe::Progress)],
    };
    let own = checks.iter().copied().map(add).collect();
    (probes, own)
}

/// The formula that a run satisfies if it violates the check. It is `true` for a flaw or a claim,
/// which no formula describes.
pub(super) fn sought(check: &Check) -> Formula {
    match &check.kind {
        CheckKind::Formula(reading) => reading.meaning().negated(),
        CheckKind::Accept => Formula::atom(ACCEPT).eventually().always(),
        CheckKind::Progress => Formula::atom(PROGRESS).negated().always().eventually(),
        CheckKind::Flaw(_) | CheckKind::Claim(..) => Formula::constant(true),
    }
}
