//! A state graph in Graphviz's language, with the atoms in the labels of its nodes.

mod label;
mod syntax;

use std::path::Path;
use std::sync::Arc;

use graphviz_rust::dot_structures::{
    Attribute, EdgeTy, Graph, GraphAttributes, Id, Stmt, Subgraph, Vertex,
};
use hashbrown::{HashMap, HashSet};

pub(crate) use self::label::label_item;
use self::syntax::Tokens;
use super::{Edge, Listed, Node, StateGraph, Vocabulary};
use crate::ltl::atom::{Scalar, Slot};
use crate::ltl::text::{Error, Result, Source};
use crate::product::model::DeadEnd;

/// `{a b} -> {c d}` makes edges faster than the file grows.
const MOST_EDGES: usize = 1 << 23;

/// The attributes that mean something here, as far as they have been set.
#[derive(Clone, Copy, Default)]
struct Look<'g> {
    label: Option<&'g Id>,
    shape: Option<&'g Id>,
    style: Option<&'g Id>,
    peripheries: Option<&'g Id>,
    initial: Option<&'g Id>,
    dir: Option<&'g Id>,
}

#[derive(Clone, Copy, Default)]
struct Defaults<'g> {
    node: Look<'g>,
    edge: Look<'g>,
}

struct Drawing<'g> {
    tokens: &'g Tokens,
    numbers: HashMap<&'g str, u32>,
    /// Each node's first mention, and its look.
    nodes: Vec<(&'g Id, Look<'g>)>,
    /// Each arrow's ends, the mention of its head, and its label.
    arrows: Vec<(u32, u32, &'g Id, Option<&'g Id>)>,
    /// The values of the graph's `atoms`.
    declared: Vec<&'g Id>,
}

pub(in crate::product::models) fn read(source: Arc<Source>, path: &Path) -> Result<StateGraph> {
    let (graph, tokens) = syntax::parse(&source)?;
    let Graph::DiGraph { stmts, .. } = &graph else {
        return Err(Error::new(format!("{} is an undirected graph", source.name()))
            .note("a model is a `digraph`, with `->` for its steps"));
    };
    let (numbers, nodes, arrows, declared) = Default::default();
    let mut drawing = Drawing { tokens: &tokens, numbers, nodes, arrows, declared };
    drawing.statements(stmts, Defaults::default())?;
    drawing.graph(source, path)
}

impl<'g> Drawing<'g> {
    fn text(&self, id: &Id) -> &'g str {
        self.tokens.text(id).unwrap_or_default()
    }

    fn word(&self, id: Option<&Id>) -> String {
        id.map(|id| self.text(id).to_lowercase()).unwrap_or_default()
    }

    fn restyled(&self, mut look: Look<'g>, attributes: &'g [Attribute]) -> Look<'g> {
        for Attribute(key, value) in attributes {
            *match self.word(Some(key)).as_str() {
                "label" => &mut look.label,
                "shape" => &mut look.shape,
                "style" => &mut look.style,
                "peripheries" => &mut look.peripheries,
                "initial" => &mut look.initial,
                "dir" => &mut look.dir,
                _ => continue,
            } = Some(value);
        }
        look
    }

    fn node(&mut self, id: &'g Id, defaults: &Defaults<'g>) -> Option<(u32, &'g Id)> {
        let number = self.numbers.entry(self.tokens.text(id)?).or_insert_with(|| {
            self.nodes.push((id, defaults.node));
            self.nodes.len() as u32 - 1
        });
        Some((*number, id))
    }

    /// Returns the nodes that are mentioned.
    fn statements(
        &mut self,
        statements: &'g [Stmt],
        mut defaults: Defaults<'g>,
    ) -> Result<Vec<(u32, &'g Id)>> {
        let mut mentioned = Vec::new();
        for statement in statements {
            match statement {
                Stmt::Attribute(attribute) => self.declare(std::slice::from_ref(attribute)),
                Stmt::GAttribute(GraphAttributes::Graph(attributes)) => self.declare(attributes),
                Stmt::GAttribute(GraphAttributes::Node(attributes)) => {
                    defaults.node = self.restyled(defaults.node, attributes);
                }
                Stmt::GAttribute(GraphAttributes::Edge(attributes)) => {
                    defaults.edge = self.restyled(defaults.edge, attributes);
                }
                Stmt::Subgraph(inner) => mentioned.extend(self.statements(&inner.stmts, defaults)?),
                Stmt::Node(node) => {
                    let Some(mention @ (at, _)) = self.node(&node.id.0, &defaults) else {
                        continue;
                    };
                    let look = self.restyled(self.nodes[at as usize].1, &node.attributes);
                    self.nodes[at as usize].1 = look;
                    mentioned.push(mention);
                }
                Stmt::Edge(edge) => {
                    let vertices = match &edge.ty {
                        EdgeTy::Pair(tail, head) => vec![tail, head],
                        EdgeTy::Chain(chain) => chain.iter().collect(),
                    };
                    let look = self.restyled(defaults.edge, &edge.attributes);
                    mentioned.extend(self.chain(vertices, look, defaults)?);
                }
            }
        }
        let mut seen = HashSet::new();
        mentioned.retain(|(node, _)| seen.insert(*node));
        Ok(mentioned)
    }

    fn declare(&mut self, attributes: &'g [Attribute]) {
        for Attribute(key, value) in attributes {
            if self.word(Some(key)) == "atoms" {
                self.declared.push(value);
            }
        }
    }

    fn chain(
        &mut self,
        vertices: Vec<&'g Vertex>,
        look: Look<'g>,
        defaults: Defaults<'g>,
    ) -> Result<Vec<(u32, &'g Id)>> {
        let group = |vertex: &'g Vertex| match vertex {
            Vertex::N(id) => Ok(Vec::from_iter(self.node(&id.0, &defaults))),
            Vertex::S(Subgraph { stmts, .. }) => self.statements(stmts, defaults),
        };
        let groups = vertices.into_iter().map(group).collect::<Result<Vec<_>>>()?;
        let direction = self.word(look.dir);
        // An arrow that is not drawn only steers the layout.
        let is_drawn = !self.word(look.style).contains("invis");
        for pair in groups.windows(2).filter(|_| is_drawn) {
            for &(tail, _) in &pair[0] {
                for &(head, mention) in &pair[1] {
                    if direction != "back" {
                        self.arrows.push((tail, head, mention, look.label));
                    }
                    if direction == "back" || direction == "both" {
                        self.arrows.push((head, tail, mention, look.label));
                    }
                    if self.arrows.len() > MOST_EDGES {
                        let message =
                            format!("there are more edges than the limit of {MOST_EDGES}");
                        return Err(Error::at(self.tokens.place(mention), message));
                    }
                }
            }
        }
        Ok(groups.concat())
    }

    /// Whether a node without incoming arrows is only the tail of the arrow to an initial state.
    fn is_pointer(&self, (id, look): &(&Id, Look)) -> bool {
        let label = look.label.map(|label| label::shown(self.text(label), self.text(id)));
        let caption = label.unwrap_or_else(|| self.text(id).to_owned()).to_lowercase();
        let says_start =
            ["", "start", "init", "initial"].contains(&caption.trim_matches([' ', '_']));
        let shape = self.word(look.shape);
        self.word(look.style).contains("invis")
            || shape == "point"
            || (says_start && ["none", "plaintext", "plain"].contains(&shape.as_str()))
    }

    fn facts(
        &self,
        label: &Id,
        node: &str,
        vocabulary: &mut Vocabulary,
    ) -> Result<Vec<(Slot, Scalar<'static>)>> {
        let refused = |message: String| Error::at(self.tokens.place(label), message);
        if self.tokens.is_html(label) {
            return Err(refused("atoms cannot be read from an HTML label".into()));
        }
        let facts = label::facts(&label::shown(self.text(label), node)).map_err(|item| {
            refused(format!("`{item}` is not an atom"))
                .note("a label lists what holds, as in `req, !ack, n = 2`")
        })?;
        let mut values: HashMap<Slot, Scalar> = HashMap::new();
        for (name, value) in facts {
            if *values.entry(vocabulary.add(&name)).or_insert_with(|| value.clone()) != value {
                return Err(refused(format!("this label gives `{name}` two values")));
            }
        }
        Ok(values.into_iter().collect())
    }

    fn nodes(&self, is_pointer: &[bool]) -> Result<(Vec<Node>, Vocabulary, Listed)> {
        let (mut vocabulary, mut labels) = (Vocabulary::default(), Listed::default());
        for declared in &self.declared {
            self.facts(declared, "", &mut vocabulary)?;
        }
        let mut nodes = Vec::new();
        for ((id, look), &is_pointer) in self.nodes.iter().zip(is_pointer) {
            let values = match look.label.filter(|label| self.text(label) != "\\N") {
                _ if is_pointer => Vec::new(),
                Some(label) => self.facts(label, self.text(id), &mut vocabulary)?,
                None => vec![(vocabulary.add(self.text(id)), Scalar::Truth(true))],
            };
            let is_end =
                self.word(look.shape).starts_with("double") || self.word(look.peripheries) == "2";
            let offset = Some(self.tokens.place(id).span().start as u32);
            nodes.push(Node { label: Some(labels.add(values)), offset, is_end });
        }
        if !vocabulary.slots.contains_key("state") {
            let slot = vocabulary.add("state");
            for (values, (id, _)) in labels.0.iter_mut().zip(&self.nodes) {
                let name = self.text(id);
                let text = || Scalar::Text(name.to_owned().into());
                values.push((slot, name.parse().map_or_else(|_| text(), Scalar::Whole)));
            }
        }
        Ok((nodes, vocabulary.with_spellings(), labels))
    }

    fn graph(&self, source: Arc<Source>, path: &Path) -> Result<StateGraph> {
        let mut is_pointer: Vec<_> = self.nodes.iter().map(|node| self.is_pointer(node)).collect();
        self.arrows.iter().for_each(|(_, head, ..)| is_pointer[*head as usize] = false);
        let (nodes, vocabulary, mut labels) = self.nodes(&is_pointer)?;
        let states = (0..nodes.len() as u32).filter(|&node| !is_pointer[node as usize]);
        let is_marked = |&node: &u32| {
            ["true", "yes", "1"].contains(&self.word(self.nodes[node as usize].1.initial).as_str())
        };
        let mut initial: Vec<_> = states.clone().filter(is_marked).collect();
        let (mut edges, mut actions) = (Vec::new(), Vec::new());
        let mut numbers = HashMap::new();
        for &(from, to, mention, label) in &self.arrows {
            if is_pointer[from as usize] {
                initial.push(to);
                continue;
            }
            let action = label.map(|label| {
                *numbers.entry(self.text(label)).or_insert_with_key(|text| {
                    actions.push(label::shown(text, "").replace('\n', " "));
                    actions.len() as u32 - 1
                })
            });
            let offset = Some(self.tokens.place(mention).span().start as u32);
            edges.push(Edge { from, to, label: None, action, offset });
        }
        edges.sort_by_key(|edge| edge.from);
        if nodes.is_empty() {
            return Err(Error::new(format!("{} has no state", source.name())));
        }
        if initial.is_empty() {
            initial.extend(states.min());
        }
        // A start that points nowhere is how a model without runs is drawn.
        let dead_end = if initial.is_empty() { DeadEnd::HasNoRun } else { DeadEnd::Stutters };
        Ok(StateGraph {
            source,
            path: path.to_owned(),
            vocabulary,
            silence: labels.add(Vec::new()),
            labels: Box::new(labels),
            nodes,
            titles: self.nodes.iter().map(|(id, _)| self.text(id).into()).collect(),
            edges,
            actions,
            initial,
            dead_end,
        })
    }
}
