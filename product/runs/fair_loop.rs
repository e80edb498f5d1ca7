//! A fair loop among states whose steps rename processes.
//!
//! Each process is followed through the renamings to an edge that gives it what it is owed. So every
//! turn of the loop is fair, wherever it leaves the processes.

use std::collections::VecDeque;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::region::{Region, RegionEdge, Renamed};
use crate::product::query::marks::Marks;

/// A node, and the number that the followed process has there.
type Position = (usize, Option<usize>);

/// A loop through `entry` within the core.
pub(super) fn fair_loop<'r>(
    region: &'r Region,
    renamed: &Renamed,
    entry: usize,
) -> Option<Vec<&'r RegionEdge>> {
    let Renamed { processes, families, .. } = renamed;
    let of_processes = families.iter().flat_map(|&family| {
        (0..*processes).map(move |process| (family.mark(process), (family, process)))
    });
    let owners: HashMap<_, _> = of_processes.collect();
    let marks = region.acceptance.request(region.acceptance.pairs);
    let (mut numbers, mut met, mut cycle) =
        (Vec::from_iter(0..*processes), Marks::default(), Vec::<&RegionEdge>::new());
    loop {
        let at = cycle.last().map_or(entry, |edge| edge.target);
        // What an edge calls a mark, where the process that it is about has this number.
        let local = |mark, number: Option<usize>| {
            owners.get(&mark).zip(number).map_or(mark, |((family, _), number)| family.mark(number))
        };
        let number = |mark, numbers: &[usize]| owners.get(&mark).map(|(_, it)| numbers[*it]);
        let edges = match region.acceptance.first_lacking(&met) {
            Some(mark) => path(region, renamed, (at, number(mark, &numbers)), |edge, number| {
                edge.marks.contains(local(mark, number))
            }),
            None if at == entry && !cycle.is_empty() => return Some(cycle),
            None => path(region, renamed, (at, None), |edge, _| edge.target == entry),
        };
        for edge in edges? {
            let has = |mark: &usize| edge.marks.contains(local(*mark, number(*mark, &numbers)));
            met.unite(&(0..marks).filter(has).collect());
            numbers.iter_mut().for_each(|number| *number = after(renamed, edge, *number));
            cycle.push(edge);
        }
    }
}

/// The number that a process has at the target of `edge`.
fn after(renamed: &Renamed, edge: &RegionEdge, number: usize) -> usize {
    let mut renames = edge.renaming.iter().flat_map(|it| &renamed.renamings[it]);
    renames.find(|it| usize::from(it.from.0) == number).map_or(number, |it| it.to.0.into())
}

/// A shortest path within the core that ends with an edge that `is_wanted`.
fn path<'r>(
    region: &'r Region,
    renamed: &Renamed,
    start: Position,
    is_wanted: impl Fn(&RegionEdge, Option<usize>) -> bool,
) -> Option<Vec<&'r RegionEdge>> {
    let (mut arrivals, mut queue) =
        (HashMap::<_, _>::from_iter([(start, None)]), VecDeque::from([start]));
    while let Some(position @ (node, number)) = queue.pop_front() {
        for edge in region.rows[node].iter().filter(|it| renamed.core.contains(&it.target)) {
            if is_wanted(edge, number) {
                let back =
                    std::iter::successors(Some((position, edge)), |(from, _)| arrivals[from]);
                let mut edges: Vec<_> = back.map(|(_, edge)| edge).collect();
                edges.reverse();
                return Some(edges);
            }
            let next = (edge.target, number.map(|it| after(renamed, edge, it)));
            if let Entry::Vacant(vacant) = arrivals.entry(next) {
                vacant.insert(Some((position, edge)));
                queue.push_back(next);
            }
        }
    }
    None
}
