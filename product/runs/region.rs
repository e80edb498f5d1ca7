//! A part of a product as an explicit automaton, in which runs can be sought.

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};

use crate::automata::emptiness::MarkedEdge;
use crate::product::budget::Stop;
use crate::product::model::Choice;
use crate::product::model::successors::Rename;
use crate::product::query::marks::{Acceptance, Marks};
use crate::product::query::scheduling::Family;
use crate::product::search::product::{Halt, Node, Product};
use crate::product::space::store::StateId;

/// A part of the product, written out. Node 0 is an extra one, with an edge to each node at which a
/// run may enter.
pub(super) struct Region {
    /// The edges that leave each node.
    pub rows: Vec<Box<[RegionEdge]>>,
    pub finals: HashSet<usize>,
    pub acceptance: Acceptance,
    /// If the edges rename processes to which fairness is owed.
    pub renamed: Option<Renamed>,
}

pub(super) struct RegionEdge {
    pub target: usize,
    /// The model's state at the target.
    pub state: StateId,
    pub choice: Choice,
    pub marks: Marks,
    pub renaming: Option<u32>,
}

pub(super) struct Renamed {
    /// The nodes of a component that is known to have an accepting cycle.
    pub core: HashSet<usize>,
    pub processes: usize,
    pub families: Vec<Family>,
    /// Those of the edges, by number.
    pub renamings: HashMap<u32, Vec<Rename>>,
}

impl MarkedEdge for RegionEdge {
    fn target(&self) -> usize {
        self.target
    }

    fn is_in(&self, set: usize) -> bool {
        self.marks.contains(set)
    }
}

impl Region {
    pub(super) fn of(
        product: &mut Product,
        starts: &[(Choice, Node)],
        nodes: &[Node],
        core: &[Node],
    ) -> Result<Self, Stop> {
        let (mut numbers, mut distinct) = (HashMap::new(), Vec::new());
        for &node in nodes {
            if let Entry::Vacant(vacant) = numbers.entry(node) {
                distinct.push(node);
                vacant.insert(distinct.len());
            }
        }
        let edge = |to: Node, choice, marks: &Marks, renaming| {
            let target = *numbers.get(&to)?;
            Some(RegionEdge { target, state: to.state, choice, marks: marks.clone(), renaming })
        };
        let entering = starts.iter().filter_map(|&(by, to)| edge(to, by, &Marks::default(), None));
        let (mut rows, mut finals): (Vec<Box<[RegionEdge]>>, _) =
            (vec![entering.collect()], HashSet::new());
        let mut row = Vec::new();
        for node in distinct {
            match product.named_edges(node, &[], |to, by, marks, renaming| {
                row.extend(edge(to, by, marks, renaming))
            }) {
                Ok(()) | Err(Halt::GaveUp) => {}
                Err(Halt::Found(_)) => drop(finals.insert(rows.len())),
                Err(Halt::Stop(stop)) => return Err(stop),
            }
            rows.push(row.drain(..).collect());
        }
        let renamed = product.scheduling.is_renamed.then(|| {
            let used: HashSet<_> = rows.iter().flatten().filter_map(|it| it.renaming).collect();
            Renamed {
                core: core.iter().filter_map(|node| numbers.get(node).copied()).collect(),
                processes: product.scheduling.processes,
                families: product.scheduling.families(),
                renamings: used
                    .into_iter()
                    .map(|it| (it, product.renames(Some(it)).to_vec()))
                    .collect(),
            }
        });
        Ok(Self { rows, finals, acceptance: product.acceptance(), renamed })
    }
}
