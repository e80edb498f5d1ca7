//! Writing automata in Graphviz's language.

use graphviz_rust::dot_structures::{
    Attribute, Edge, EdgeTy, Graph, GraphAttributes, Id, Node, NodeId, Stmt, Vertex,
};
use graphviz_rust::printer::{DotPrinter, PrinterContext};
use unicode_width::UnicodeWidthStr;

use super::captions::Captions;
use crate::automata::automaton::{Automaton, AutomatonKind};
use crate::automata::edge::{Marks, StateId};
use crate::base::abridged;

/// The inches that a column of text takes at 12 points, in a wide font.
const COLUMN: f64 = 0.11;
/// The diameter of a state, in inches.
const DIAMETER: f64 = 0.4;

/// Graphviz refuses strings of 16 KiB, and no picture has room for them.
const LONGEST_LABEL: usize = 1000;
/// A character can take five bytes.
const LONGEST_LEGEND: usize = 3000;

/// `text` as a DOT string, with its quotes, that shows as it is.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

/// The same for lines that start at the left, as many as fit.
fn flush_left(lines: &[String]) -> String {
    let text = lines.join("\n");
    let text = abridged(&text, LONGEST_LEGEND);
    format!("\"{}\"", text.lines().map(|line| escaped(line) + "\\l").collect::<String>())
}

fn escaped(text: &str) -> String {
    let mut quoted = String::new();
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            // Graphviz reads entities in every label.
            '&' => quoted += "&amp;",
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => quoted.push(' '),
            _ => quoted.push(c),
        }
    }
    quoted
}

fn attributes(pairs: &[(&str, &str)]) -> Vec<Attribute> {
    let attribute = |(key, value): &(&str, &str)| {
        Attribute(Id::Plain((*key).to_owned()), Id::Escaped(quoted(value)))
    };
    pairs.iter().map(attribute).collect()
}

fn node(name: &str, pairs: &[(&str, &str)]) -> Stmt {
    Stmt::Node(Node::new(NodeId(Id::Plain(name.to_owned()), None), attributes(pairs)))
}

fn edge(from: &str, to: &str, pairs: &[(&str, &str)]) -> Stmt {
    let vertex = |name: &str| Vertex::N(NodeId(Id::Plain(name.to_owned()), None));
    Stmt::Edge(Edge { ty: EdgeTy::Pair(vertex(from), vertex(to)), attributes: attributes(pairs) })
}

impl Automaton {
    /// The automaton in Graphviz's DOT language, laid out from left to right.
    ///
    /// A long atom gets a letter, which a legend explains, and the negation of `x <= 90` is written
    /// `x > 90`.
    pub fn to_dot(&self) -> String {
        let captions = Captions::new(self.atoms());
        let labels =
            self.labels(|label| label.map_or_else(|_| "…".to_owned(), |it| captions.guard(&it)));
        let font = [("fontname", "Helvetica"), ("fontsize", "12")];
        let mut layout = attributes(&[("rankdir", "LR"), ("nodesep", "0.4")]);
        if let lines @ [_, ..] = &captions.legend()[..] {
            layout.extend(attributes(&[("labeljust", "l"), font[0], font[1]]));
            layout.push(Attribute(Id::Plain("label".to_owned()), Id::Escaped(flush_left(lines))));
        }
        let mut stmts: Vec<_> = layout.into_iter().map(Stmt::Attribute).collect();
        let diameter = DIAMETER.to_string();
        let shape = match self.state_formulas.is_empty() {
            true => [("shape", "circle"), ("fixedsize", "shape"), ("width", &diameter)],
            false => [("shape", "box"), ("style", "rounded"), ("height", &diameter)],
        };
        stmts.extend([
            Stmt::GAttribute(GraphAttributes::Node(attributes(&[&shape[..], &font].concat()))),
            Stmt::GAttribute(GraphAttributes::Edge(attributes(&[
                font[0],
                font[1],
                ("arrowsize", "0.7"),
            ]))),
            node("start", &[("label", ""), ("shape", "none"), ("width", "0"), ("height", "0")]),
            edge("start", "0", &[]),
        ]);
        for state in self.states() {
            // Graphviz draws the labels of parallel loops over each other, so parallel edges share
            // an arrow.
            let edges: Vec<_> = self.edges(state).collect();
            let arrows = edges.chunk_by(|a, b| a.target == b.target).map(|parallel| {
                let lines =
                    parallel.iter().map(|to| labels[&to.guard].clone() + &self.sets_of(to.marks));
                let label = lines.collect::<Vec<_>>().join("\n");
                (parallel[0].target, abridged(&label, LONGEST_LABEL).into_owned())
            });
            let arrows: Vec<_> = arrows.collect();
            let loop_ = arrows.iter().find(|(target, _)| *target == state);
            stmts.push(self.state(state, loop_.map_or("", |(_, label)| label), &captions));
            stmts.extend(arrows.iter().map(|(target, label)| {
                edge(&state.to_string(), &target.to_string(), &[("label", label)])
            }));
        }
        let id = Id::Escaped(quoted(&abridged(
            self.name.as_deref().unwrap_or("automaton"),
            LONGEST_LABEL,
        )));
        let mut layout = PrinterContext::default();
        Graph::DiGraph { id, strict: false, stmts }.print(layout.with_inline_size(usize::MAX))
            + "\n"
    }

    /// From left to right, Graphviz leaves room for the height of a loop's label but not for its
    /// width. So the state claims that: a box is as wide, and a circle has a margin that is.
    fn state(&self, state: StateId, loop_label: &str, captions: &Captions<'_>) -> Stmt {
        let inches = |text: &str| {
            COLUMN * text.lines().map(UnicodeWidthStr::width).max().unwrap_or(0) as f64
        };
        let (name, room) = (state.to_string(), inches(loop_label));
        let is_ringed = self.kind == AutomatonKind::Buchi && self.is_accepting_state(state);
        let mut pairs = vec![];
        if let Some(formula) = self.state_formula(state) {
            let label = format!("{name}\n{}", captions.formula(formula));
            pairs.push(("label", abridged(&label, LONGEST_LABEL).into_owned()));
            pairs.push(("width", format!("{:.2}", room.max(DIAMETER))));
            pairs.extend(is_ringed.then(|| ("peripheries", "2".to_owned())));
        } else {
            pairs.extend(is_ringed.then(|| ("shape", "doublecircle".to_owned())));
            pairs.extend(
                (inches(&name) > DIAMETER).then(|| ("width", format!("{:.2}", inches(&name)))),
            );
            pairs.push(("margin", format!("{:.2},0", room / 2.0)));
        }
        node(&name, &pairs.iter().map(|(key, value)| (*key, &**value)).collect::<Vec<_>>())
    }

    fn sets_of(&self, marks: &Marks) -> String {
        if self.kind != AutomatonKind::Generalised || marks.is_clear() {
            return String::new();
        }
        format!("  {{{}}}", marks.ones().map(|set| set.to_string()).collect::<Vec<_>>().join(", "))
    }
}
