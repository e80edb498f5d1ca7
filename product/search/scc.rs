//! The search for an accepting strongly connected component (Couvreur, 1999).
//!
//! It costs the same for any number of goals. Streett pairs are handled as by Emerson and Lei
//! (1987): a finished component that has every goal, but some pair's request without its response,
//! is searched again without the edges that make that request.
//!
//! Where steps rename processes, each live node has the naming by which the search came to it, and
//! marks are shared among the processes that are [`Alike`].

use super::alike::Alike;
use super::node_map::NodeMap;
use super::product::{Evidence, Halt, Node, Product};
use crate::base::Limit;
use crate::product::budget::{Budget, Reservation};
use crate::product::model::successors::ProcessId;
use crate::product::query::marks::{Acceptance, Marks};
use crate::product::query::scheduling::Family;

/// A node's number before it is visited. While it is *live*, which is until its component is
/// finished, its number is one more than its position among the live nodes.
const UNSEEN: u32 = 0;
/// A node's number once its component is finished and known not to accept.
const DONE: u32 = u32::MAX;

struct Edge {
    target: Node,
    marks: Marks,
    renaming: Option<u32>,
}

/// The first-visited node of a component that is not finished.
struct Root {
    number: u32,
    /// The marks on the edge by which the search came to it.
    entry: Marks,
    /// The marks on the edges inside the component, or `None` if it has no edge yet.
    inside: Option<Marks>,
    alike: Alike,
}

#[derive(Default)]
struct Stacks {
    /// Each node on the path by its number, and where its remaining edges start.
    frames: Vec<(u32, usize)>,
    edges: Vec<Edge>,
    roots: Vec<Root>,
    /// The nodes whose component is not finished.
    live: Vec<Node>,
    /// Their namings, one after another.
    namings: Vec<ProcessId>,
}

struct Search<'s, 'a, 'm> {
    product: &'s mut Product<'a, 'm>,
    acceptance: Acceptance,
    numbers: NodeMap<u32>,
    /// Scratch space for the edges of the node that is being entered.
    fresh: Vec<Edge>,
    /// The naming at the target of the edge in hand. It is empty unless processes are renamed.
    naming: Vec<ProcessId>,
    families: Vec<Family>,
    reservation: Reservation<'s>,
}

pub(super) fn search(product: &mut Product, budget: &Budget) -> Result<(), Halt> {
    let roots: Vec<_> = product.initial().into_iter().map(|(_, node)| node).collect();
    let (acceptance, reservation) = (product.acceptance(), budget.reservation());
    let scheduling = &product.scheduling;
    let renamed = if scheduling.is_renamed { scheduling.processes } else { 0 };
    let naming: Vec<_> = (0..renamed).filter_map(ProcessId::new).collect();
    let (namings, families) = (naming.repeat(roots.len()), scheduling.families());
    let (numbers, fresh) = Default::default();
    let mut search = Search { product, acceptance, numbers, fresh, naming, families, reservation };
    search.descend_from(&roots, &namings, &Marks::default())
}

impl Search<'_, '_, '_> {
    /// Searches from `roots`, without the edges that have a `banned` mark. Each level of recursion
    /// bans another request, so the number of pairs bounds its depth.
    fn descend_from(
        &mut self,
        roots: &[Node],
        namings: &[ProcessId],
        banned: &Marks,
    ) -> Result<(), Halt> {
        let (mut stacks, width) = (Stacks::default(), self.naming.len());
        let outcome = roots.iter().enumerate().try_for_each(|(at, &root)| {
            self.naming.copy_from_slice(&namings[at * width..][..width]);
            self.descend(root, banned, &mut stacks)
        });
        outcome.map_err(|halt| halt.by_way_of(stacks.live))
    }

    fn descend(&mut self, root: Node, banned: &Marks, stacks: &mut Stacks) -> Result<(), Halt> {
        if self.numbers.get(root) == UNSEEN {
            self.enter(
                Edge { target: root, marks: Marks::default(), renaming: None },
                banned,
                stacks,
            )?;
        }
        while let Some(&(number, first)) = stacks.frames.last() {
            let next = if stacks.edges.len() > first { stacks.edges.pop() } else { None };
            let Some(edge) = next else {
                stacks.frames.pop();
                self.leave(number, banned, stacks)?;
                continue;
            };
            match self.numbers.get(edge.target) {
                UNSEEN => {
                    self.follow(number, &edge, stacks);
                    self.enter(edge, banned, stacks)?;
                }
                DONE => {}
                live => self.merge(number, edge, live, stacks)?,
            }
        }
        Ok(())
    }

    /// Works out the naming after an edge from the live node `source`.
    #[inline]
    fn follow(&mut self, source: u32, edge: &Edge, stacks: &Stacks) {
        if !self.naming.is_empty() {
            let before = stacks.naming(source, self.naming.len());
            self.naming.copy_from_slice(before);
            for rename in self.product.renames(edge.renaming) {
                self.naming[usize::from(rename.to.0)] = before[usize::from(rename.from.0)];
            }
        }
    }

    fn enter(&mut self, by: Edge, banned: &Marks, stacks: &mut Stacks) -> Result<(), Halt> {
        self.reservation.tick(|| stacks.bytes() + self.numbers.bytes() + self.product.bytes())?;
        stacks.live.push(by.target);
        stacks.namings.extend_from_slice(&self.naming);
        if stacks.live.len() >= DONE as usize {
            return Err(Limit::States.into());
        }
        let number = stacks.live.len() as u32;
        self.numbers.set(by.target, number);
        stacks.roots.push(Root { number, entry: by.marks, inside: None, alike: Alike::default() });
        stacks.frames.push((number, stacks.edges.len()));
        self.product.named_edges(by.target, &self.naming, |target, _, marks, renaming| {
            if !marks.meets(banned) {
                self.fresh.push(Edge { target, marks: marks.clone(), renaming });
            }
        })?;
        // Edges that close a cycle go first: they may end the search.
        while let Some(edge) = self.fresh.pop() {
            match self.numbers.get(edge.target) {
                UNSEEN => {
                    self.product.prefetch(edge.target.state);
                    stacks.edges.push(edge);
                }
                DONE => {}
                live => self.merge(number, edge, live, stacks)?,
            }
        }
        Ok(())
    }

    /// If the node is a root, finishes its component.
    fn leave(&mut self, number: u32, banned: &Marks, stacks: &mut Stacks) -> Result<(), Halt> {
        let Some(root) = stacks.roots.pop_if(|root| root.number == number) else { return Ok(()) };
        let earlier = number as usize - 1;
        let component = &stacks.live[earlier..];
        match root.inside.filter(|inside| self.acceptance.has_goals(inside)) {
            None => component.iter().for_each(|&node| self.numbers.set(node, DONE)),
            Some(inside) => {
                // Every edge out of the component leads to a node that is done.
                component.iter().for_each(|&node| self.numbers.set(node, UNSEEN));
                let mut more = self.acceptance.unanswered(&inside);
                more.unite(banned);
                self.descend_from(
                    component,
                    &stacks.namings[earlier * self.naming.len()..],
                    &more,
                )?;
            }
        }
        stacks.live.truncate(earlier);
        stacks.namings.truncate(earlier * self.naming.len());
        Ok(())
    }

    /// Joins the components on the cycle that an edge between two live nodes closes.
    #[inline]
    fn merge(
        &mut self,
        source: u32,
        edge: Edge,
        target: u32,
        stacks: &mut Stacks,
    ) -> Result<(), Halt> {
        self.follow(source, &edge, stacks);
        let (mut marks, mut alike, mut is_news) = (edge.marks, Alike::default(), false);
        while let Some(root) = stacks.roots.pop_if(|root| root.number > target) {
            marks.unite(&root.entry);
            root.inside.iter().for_each(|inside| marks.unite(inside));
            alike.unite(&root.alike);
            is_news = true;
        }
        let Some(root) = stacks.roots.last_mut() else { return Ok(()) };
        let (inside, width) = (root.inside.get_or_insert_default(), self.naming.len());
        if width > 0 {
            root.alike.unite(&alike);
            is_news |= root
                .alike
                .add_namings(&self.naming, &stacks.namings[(target as usize - 1) * width..]);
            if is_news || !inside.includes(&marks) {
                marks.unite(inside);
                root.alike.share(&self.families, &mut marks);
            }
        }
        inside.unite(&marks);
        if self.acceptance.is_met(inside) {
            let core = stacks.live[root.number as usize - 1..].to_vec();
            return Err(Halt::Found(Evidence { stem: Vec::new(), core }));
        }
        Ok(())
    }
}

impl Stacks {
    #[inline]
    fn naming(&self, number: u32, width: usize) -> &[ProcessId] {
        &self.namings[(number as usize - 1) * width..][..width]
    }

    fn bytes(&self) -> usize {
        let path = size_of_val(&*self.frames) + size_of_val(&*self.edges);
        path + size_of_val(&*self.roots) + size_of_val(&*self.live) + self.namings.len()
    }
}
