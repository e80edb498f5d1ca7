//! The exhaustive searches, which alone can show that a model has no flaw or no accepted run.
//!
//! Each returns a [`Conclusion`], or `None` if it did not see enough of the model to reach one.
//! "Absent" carries a [`Proof`] that only [`conclusion`] can make, for a search without gaps.

mod alike;
mod conclusion;
mod ndfs;
pub(super) mod node_map;
pub(super) mod product;
mod scc;

use hashbrown::HashSet;

pub(super) use self::conclusion::{Conclusion, Proof};
use self::ndfs::SharedColours;
use self::product::{Gaps, Halt, Product, StepOrder};
use super::budget::{Budget, Stop};
use super::model::Truth;
use super::options::Cycles;
use super::query::Query;
use super::space::graph::{Annotations, Explored, Flaw, Graph};
use super::threads;
use crate::base::Result;

/// Threads that search together share a byte for each state and phase, touched or not. With more
/// phases than this, one thread searches alone.
const MOST_SHARED_PHASES: usize = 256;
/// The most guards that are evaluated to learn which edges of an observer can never be taken.
const MOST_GUARD_TESTS: usize = 200_000;

/// `None` if the search did not see enough to tell.
pub(super) type Attempt = Result<Option<Conclusion>, Stop>;

/// What the graph, as far as it is explored, says about `flaw`.
pub(super) fn for_flaw(graph: &mut Graph, flaw: Flaw) -> Result<Option<Conclusion>> {
    Ok(match graph.path_to(flaw)? {
        Some(path) => Some(Conclusion::Path(path)),
        // A run-time error is a gap here too: what follows it may be a deadlock.
        None => Conclusion::of_nothing_found(Gaps::of(graph.explored())),
    })
}

/// Searches depth first for a run that answers `query`, and expands states as it meets them.
/// It gives up after `visits` nodes.
pub(super) fn on_the_fly(
    graph: &mut Graph,
    query: &Query,
    visits: usize,
    order: StepOrder,
    cycles: Cycles,
    budget: &Budget,
) -> Attempt {
    let mut product = Product::growing(graph, query);
    (product.visits, product.order) = (visits, order);
    alone(&mut product, cycles, budget)
}

/// The search for a run among the states that a graph has already expanded.
pub(super) struct ExploredSearch<'g> {
    graph: Explored<'g>,
    /// If the graph has no gaps, without the observer's edges that none of its states can take.
    query: Query,
}

impl<'g> ExploredSearch<'g> {
    pub(super) fn new(graph: Explored<'g>, query: &Query) -> Self {
        let is_whole = Gaps::of(graph).is_empty();
        let query = if is_whole { restricted(query, graph.annotations) } else { query.clone() };
        Self { graph, query }
    }

    /// "Absent" if the observer has no edge left, as when an invariant holds. That takes no search.
    pub(super) fn conclusion_at_once(&self) -> Option<Conclusion> {
        let gaps = Gaps::of(self.graph);
        let is_settled = gaps.is_empty() && self.query.observer.is_empty();
        is_settled.then_some(gaps).and_then(Conclusion::of_nothing_found)
    }

    /// Searches the states whose numbers are below `horizon`, on up to `threads` threads.
    pub(super) fn run(
        &self,
        horizon: usize,
        threads: usize,
        cycles: Cycles,
        budget: &Budget,
    ) -> Attempt {
        let product = || Product::frozen(self.graph, &self.query, horizon);
        let phases = product().degeneralised_phases();
        let shares = threads > 1 && phases <= MOST_SHARED_PHASES && uses_ndfs(&product(), cycles);
        match shares.then(|| SharedColours::new(self.graph.bound, phases, budget)) {
            Some(Ok(colours)) => together(product, &colours, threads, budget),
            _ => alone(&mut product(), cycles, budget),
        }
    }
}

/// Whether the observer accepts any word of the letters that the graph has so far. If not, no search
/// of its expanded states can find a run.
pub(super) fn could_find_run(annotations: &Annotations, query: &Query) -> bool {
    !restricted(query, annotations).observer.is_empty()
}

/// The query without the observer's edges that no expanded state can take.
fn restricted(query: &Query, annotations: &Annotations) -> Query {
    let mut letters = HashSet::new();
    for truths in annotations.valuations.iter() {
        let mut values = vec![false; truths.len()];
        query.reads.iter().for_each(|probe| values[probe.0] = truths[probe.0] == Truth::True);
        letters.insert(values);
        let is_undefined = query.reads.iter().any(|probe| truths[probe.0] == Truth::Undefined);
        if is_undefined || letters.len() * query.observer.edge_count() > MOST_GUARD_TESTS {
            return query.clone();
        }
    }
    let observer = query.observer.restricted(|guard| letters.iter().any(|letter| guard(letter)));
    Query { observer, ..query.clone() }
}

/// Whether to use nested depth-first search. It cannot handle Streett pairs, whatever was chosen,
/// nor fairness to processes that are renamed, nor more phases than fit in a node.
fn uses_ndfs(product: &Product, cycles: Cycles) -> bool {
    let acceptance = product.acceptance();
    let is_chosen = cycles == Cycles::Ndfs || (cycles == Cycles::Auto && acceptance.goals <= 1);
    is_chosen
        && acceptance.pairs == 0
        && !product.scheduling.is_renamed
        && u32::try_from(product.degeneralised_phases()).is_ok()
}

fn alone(product: &mut Product, cycles: Cycles, budget: &Budget) -> Attempt {
    let ended = match uses_ndfs(product, cycles) {
        true => ndfs::search(product, budget, None),
        false => scc::search(product, budget),
    };
    Conclusion::of_search(ended.map(|()| product.gaps()))
}

/// One nested search on each thread, each taking steps in an order of its own.
fn together<'a, 'm: 'a>(
    product: impl Fn() -> Product<'a, 'm> + Sync,
    colours: &SharedColours,
    threads: usize,
    budget: &Budget,
) -> Attempt {
    let mut workers: Vec<_> = (0..threads).map(|worker| (worker, Err(Halt::GaveUp))).collect();
    threads::each(&mut workers, |(worker, ended)| {
        let mut product = product();
        if *worker > 0 {
            product.order = StepOrder::rotated(*worker as u64);
        }
        *ended = ndfs::search(&mut product, budget, Some(colours)).map(|()| product.gaps());
    });
    // A worker that halts makes the others give up, so its reason must come before theirs.
    workers.sort_by_key(|(_, ended)| match ended {
        Err(Halt::Found(_)) => 0,
        Err(Halt::Stop(_)) => 1,
        _ => 2,
    });
    let mut endings = workers.into_iter().map(|(_, ended)| ended);
    Conclusion::of_search(endings.try_fold(Gaps::default(), |all, gaps| Ok(all.and(gaps?))))
}
