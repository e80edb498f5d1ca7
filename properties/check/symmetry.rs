//! Arranging checks so that each keeps as much of the model's symmetry as it can.
//!
//! A formula pins the processes that it names, for every check that shares its graph. So checks that
//! pin different processes get graphs of their own, and of the instances of a `forall` that a symmetry
//! maps onto each other, one stands for all.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use petgraph::unionfind::UnionFind;

use super::definition::Check;
use super::probes::probes;
use crate::ltl::Formula;
use crate::ltl::syntax::Node;
use crate::product::bindings::Bindings;
use crate::product::model::probes::Probes;
use crate::product::model::successors::ProcessId;
use crate::product::model::symmetry::Symmetry;
use crate::product::model::{ModelSource, Reduction};

/// With more different sets of atoms than this, the checks share one graph.
const MOST_ANALYSES: usize = 256;
/// A check gets a graph of its own if a shared one is expected to be over this many times larger.
const MOST_GROWTH: f64 = 4.0;

/// An error is left for the search to report, with all the others.
fn symmetry(source: &dyn ModelSource, probes: &Probes, most: Reduction) -> Symmetry {
    let bindings = Bindings::new(source, probes, most);
    bindings.model(most).map(|it| it.symmetry().clone()).unwrap_or_default()
}

/// For each of the `instances` of one property, the first that a symmetry maps onto it.
pub(super) fn representatives(
    instances: &[&Check],
    source: &dyn ModelSource,
    most: Reduction,
) -> Vec<usize> {
    let mut orbits = UnionFind::new(instances.len());
    let (probes, formulas) = (probes(instances).0, instances.iter().filter_map(|it| it.reading()));
    let is_reduced =
        instances.len() > 1 && most.min(source.strongest_reduction()) >= Reduction::Symmetry;
    if let Some(keys) = is_reduced.then(|| symmetry(source, &probes, most).probe_keys).flatten() {
        let formulas: Vec<_> = formulas.map(|it| it.meaning()).collect();
        let assumed = instances[0].scope.meanings();
        let shape = |formula: &Formula, keys: &[u32]| {
            shape(formula, &|atom| Some(keys[probes.id(atom)?.0]))
        };
        let is_exact =
            !keys.may_stutter || !formulas.iter().chain(&assumed).any(Formula::counts_steps);
        let positions: HashMap<_, _> =
            formulas.iter().map(|it| shape(it, &keys.own)).zip(0..).collect();
        let keeps_scope = |swapped: &&Vec<u32>| {
            assumed.iter().all(|it| shape(it, swapped) == shape(it, &keys.own))
        };
        for swapped in keys.swapped.iter().filter(|_| is_exact).filter(keeps_scope) {
            let moves =
                |atom: &&str| probes.id(atom).is_some_and(|it| swapped[it.0] != keys.own[it.0]);
            for (at, formula) in
                formulas.iter().enumerate().filter(|it| it.1.atoms().iter().any(moves))
            {
                positions.get(&shape(formula, swapped)).map(|image| orbits.union(at, *image));
            }
        }
    }
    let mut firsts = HashMap::new();
    (0..instances.len()).map(|at| *firsts.entry(orbits.find(at)).or_insert(at)).collect()
}

/// The formula with a key for each atom, and with the operands of each `&` and `|` in order.
fn shape(formula: &Formula, key: &dyn Fn(&str) -> Option<u32>) -> Formula {
    match formula.node() {
        Node::Atom(atom) => {
            key(atom).map_or_else(|| formula.clone(), |it| Formula::atom(&format!("p{it}")))
        }
        Node::Junction(junction, operands) => {
            let mut operands: Vec<_> = operands.iter().map(|it| shape(it, key)).collect();
            operands.sort_by_cached_key(Formula::to_string);
            Formula::junction(*junction, operands)
        }
        _ => formula.map_operands(|_, it| shape(it, key)),
    }
}

/// The sets of members that some checks leave interchangeable, each member as its first process.
#[derive(Clone)]
struct Orbits(Vec<Vec<ProcessId>>);

impl Orbits {
    /// Of a supplied form nothing is known but that it is used, so it counts as one large orbit.
    fn of(symmetry: &Symmetry) -> Self {
        const SUPPLIED_MEMBERS: u8 = 4;
        let proved = symmetry.orbits().iter().map(|it| it.members.iter().map(|it| it[0]).collect());
        let supplied =
            symmetry.is_supplied().then(|| (0..SUPPLIED_MEMBERS).map(ProcessId).collect());
        Self(proved.chain(supplied).collect())
    }

    /// Those that are left if both pin their processes.
    fn and(&self, other: &Self) -> Self {
        let common = |a: &Vec<_>, b: &Vec<_>| {
            a.iter().copied().filter(|it| b.contains(it)).collect::<Vec<_>>()
        };
        let all = self.0.iter().flat_map(|a| other.0.iter().map(|b| common(a, b)));
        Self(all.filter(|it| it.len() > 1).collect())
    }

    /// The logarithm of the order of the group, by which a graph is expected to shrink.
    fn savings(&self) -> f64 {
        self.0.iter().flat_map(|it| 1..=it.len()).map(|it| (it as f64).ln()).sum()
    }
}

/// The positions of the checks that are to share each graph, those of the smallest first.
pub(super) fn sharing(
    checks: &[&Check],
    source: &dyn ModelSource,
    most: Reduction,
) -> Vec<Vec<usize>> {
    let mut alike = BTreeMap::<Vec<String>, Vec<_>>::new();
    for (at, check) in checks.iter().enumerate() {
        alike.entry(probes(&[check]).0.names().map(str::to_owned).collect()).or_default().push(at);
    }
    let orbits = |checks: &[&Check]| Orbits::of(&symmetry(source, &probes(checks).0, most));
    let may_gain = (2..=MOST_ANALYSES).contains(&alike.len())
        && most.min(source.strongest_reduction()) >= Reduction::Symmetry
        && Some(orbits(&[]).savings())
            .is_some_and(|best| best > 0.0 && orbits(checks).savings() < best);
    if !may_gain {
        return vec![(0..checks.len()).collect()];
    }
    let mut alike: Vec<_> = alike.into_values().map(|it| (orbits(&[checks[it[0]]]), it)).collect();
    alike.sort_by(|a, b| a.0.savings().total_cmp(&b.0.savings()).then(a.1.cmp(&b.1)));
    let mut graphs = Vec::<(Orbits, Vec<usize>)>::new();
    for (own, positions) in alike {
        // The size of a graph, in units of this one's own.
        let size = |orbits: &Orbits| (own.savings() - orbits.savings()).exp();
        let suits = |(shared, _): &&mut (Orbits, _)| {
            size(&shared.and(&own)) <= MOST_GROWTH.min(size(shared) + 1.0 + 1e-6)
        };
        match graphs.iter_mut().find(suits) {
            Some((shared, sharing)) => {
                *shared = shared.and(&own);
                sharing.extend(positions);
                sharing.sort_unstable();
            }
            None => graphs.push((own, positions)),
        }
    }
    graphs.sort_by(|a, b| b.0.savings().total_cmp(&a.0.savings()).then(a.1.cmp(&b.1)));
    graphs.into_iter().map(|it| it.1).collect()
}
