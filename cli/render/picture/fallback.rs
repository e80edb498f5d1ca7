//! Drawing an automaton with layout-rs, where Graphviz is missing.
//!
//! Its own edge labels can overlap or stray from their edges, so each label is a node here.

use hashbrown::HashMap;
use lariat::Error;
use layout::adt::dag::NodeHandle;
use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::format::RenderBackend;
use layout::core::geometry::{Point, Position, get_size_for_str};
use layout::core::style::StyleAttr;
use layout::gv::DotParser;
use layout::gv::parser::ast::{AttributeList, Stmt};
use layout::std_shapes::shapes::{Arrow, Element, LineEndKind, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::Result;

const FONT_SIZE: usize = 14;
/// In pixels, as are the sizes below.
const MARGIN: f64 = 20.0;
const STATE_DIAMETER: f64 = 36.0;
/// The space around a label's text, across and down.
const LABEL_PADDING: (f64, f64) = (8.0, 6.0);
/// The width of an average character, for a height of 1.
const CHARACTER_WIDTH: f64 = 0.55;

/// layout-rs expects the orientation of each element to be at right angles to that of the graph.
const ELEMENTS: Orientation = Orientation::TopToBottom;

pub(super) fn svg(dot: &str) -> Result<String> {
    // Unlike Graphviz, layout-rs reads no entities.
    let parsed = DotParser::new(&dot.replace("&amp;", "&")).process();
    let parsed = parsed.map_err(|cause| Error::new(format!("cannot draw this: {cause}")))?;
    let mut graph = graph_of(&parsed.list.list);
    let mut writer = SVGWriter::new();
    graph.do_it(false, false, false, &mut writer);

    // The writer's own frame cuts labels off, and leaves much blank space.
    let (mut low, mut high) = (Point::splat(f64::MAX), Point::zero());
    for (from, to) in graph.iter_nodes().map(|node| graph.pos(node).bbox(false)) {
        low = Point::new(low.x.min(from.x - MARGIN), low.y.min(from.y - MARGIN));
        high = Point::new(high.x.max(to.x + MARGIN), high.y.max(to.y + MARGIN));
    }
    for line in legend(&parsed.list.list) {
        let size = size_of_text(line);
        let middle = Point::new(low.x + MARGIN + size.x / 2.0, high.y);
        writer.draw_text(middle, line, &look(Color::fast("black")));
        high = Point::new(high.x.max(middle.x + size.x / 2.0 + MARGIN), high.y + size.y);
    }
    let (Point { x, y }, Point { x: width, y: height }) = (low, high.sub(low));
    let document = writer.finalize().replace("Times, serif", "Helvetica, sans-serif");
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"{x:.0} {y:.0} {width:.0} {height:.0}\">{}",
        &document[document.find("<defs>").unwrap_or(0)..],
    ))
}

fn graph_of(statements: &[Stmt]) -> VisualGraph {
    let (mut graph, mut nodes) = (VisualGraph::new(Orientation::LeftToRight), HashMap::new());
    for statement in statements {
        let Stmt::Node(node) = statement else { continue };
        let name = node.id.name.clone();
        let element = match value(&node.list, "shape") {
            "none" => caption(""),
            _ if !value(&node.list, "label").is_empty() => {
                let thickness = if value(&node.list, "peripheries") == "2" { 4 } else { 1 };
                let look = StyleAttr { line_width: thickness, ..look(Color::fast("black")) };
                Element { look, ..caption(value(&node.list, "label")) }
            }
            "doublecircle" => state(ShapeKind::DoubleCircle(name)),
            _ => state(ShapeKind::Circle(name)),
        };
        nodes.insert(&node.id.name, graph.add_node(element));
    }
    for statement in statements {
        let Stmt::Edge(edge) = statement else { continue };
        let target = edge.to.first().and_then(|(target, _)| nodes.get(&target.name));
        if let (Some(&from), Some(&to)) = (nodes.get(&edge.from.name), target) {
            connect(&mut graph, from, to, value(&edge.list, "label"));
        }
    }
    graph
}

fn legend(statements: &[Stmt]) -> impl Iterator<Item = &str> {
    let lists = statements.iter().filter_map(|statement| match statement {
        Stmt::Attribute(attributes) => Some(&attributes.list),
        _ => None,
    });
    lists.flat_map(|list| value(list, "label").lines())
}

fn value<'a>(attributes: &'a AttributeList, key: &str) -> &'a str {
    attributes.iter().find(|(own, _)| own == key).map_or("", |(_, value)| value)
}

/// States stand in the order of their numbers, so an edge that leads back is drawn reversed.
fn connect(graph: &mut VisualGraph, from: NodeHandle, to: NodeHandle, label: &str) {
    let arrow = |text| Arrow { look: look(Color::fast("black")), ..Arrow::simple(text) };
    if from == to || label.is_empty() {
        return graph.add_edge(arrow(label), from, to);
    }
    let middle = graph.add_node(caption(label));
    let line = Arrow { end: LineEndKind::None, ..arrow("") };
    if from < to {
        graph.add_edge(line, from, middle);
        graph.add_edge(arrow(""), middle, to);
    } else {
        graph.add_edge(arrow("").reverse(), to, middle);
        graph.add_edge(line, middle, from);
    }
}

fn look(line: Color) -> StyleAttr {
    StyleAttr::new(line, 1, None, 0, FONT_SIZE)
}

fn state(shape: ShapeKind) -> Element {
    Element::create(shape, look(Color::fast("black")), ELEMENTS, Point::splat(STATE_DIAMETER))
}

fn size_of_text(text: &str) -> Point {
    // layout-rs takes every character to be as wide as it is high.
    let square = get_size_for_str(text, FONT_SIZE);
    Point::new(CHARACTER_WIDTH * square.x + LABEL_PADDING.0, square.y + LABEL_PADDING.1)
}

fn caption(text: &str) -> Element {
    let size = size_of_text(text);
    let element =
        Element::create(ShapeKind::new_box(text), look(Color::transparent()), ELEMENTS, size);
    Element {
        pos: Position::new(Point::zero(), size, Point::zero(), Point::splat(MARGIN)),
        ..element
    }
}
