//! Drawing DOT as SVG.

use std::io::ErrorKind;

use graphviz_rust::cmd::Format;
use layout::backends::svg::SVGWriter;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::gv::{DotParser, GraphBuilder};
use layout::std_shapes::shapes::ShapeKind;

use crate::ltl::text::{Error, Result};

/// Laying out more edges can take minutes, and nobody could read the result.
const MAX_EDGES: usize = 400;

const MARGIN: f64 = 12.0;

/// An `<svg>` element for DOT that Lariat wrote, through Graphviz where it is installed.
pub(in crate::cli) fn svg(dot: &str) -> Result<String> {
    let edges = dot.lines().filter(|line| line.contains(" -> ")).count();
    if edges > MAX_EDGES {
        return Err(Error::new(format!(
            "{edges} edges are too many to draw: the limit is {MAX_EDGES}"
        ))
        .note("`--format dot` has no limit"));
    }
    svgs(&[dot.to_owned()])?.pop().ok_or_else(|| Error::new("Graphviz's `dot` gave no picture"))
}

/// The same for several small graphs. Starting `dot` costs more than laying one out.
pub(in crate::cli) fn svgs(graphs: &[String]) -> Result<Vec<String>> {
    if graphs.is_empty() {
        return Ok(Vec::new());
    }
    let documents = match graphviz_rust::exec_dot(graphs.concat(), vec![Format::Svg.into()]) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            graphs.iter().map(|dot| without_graphviz(dot)).collect::<Result<_>>()?
        }
        Err(cause) => return Err(Error::new(format!("Graphviz's `dot` failed: {cause}"))),
    };
    let element = |document: &str| Some(format!("{}\n", &document[document.find("<svg")?..]));
    Ok(documents.split_inclusive("</svg>").filter_map(element).collect())
}

fn without_graphviz(dot: &str) -> Result<String> {
    // Unlike Graphviz, layout-rs reads no entities.
    let parsed = DotParser::new(&dot.replace("&amp;", "&")).process();
    let mut builder = GraphBuilder::new();
    builder.visit_graph(&parsed.map_err(|cause| Error::new(format!("cannot draw this: {cause}")))?);
    let mut graph = builder.get();
    // It has no invisible shape for the tail of the start arrow.
    for node in graph.iter_nodes() {
        let node = graph.element_mut(node);
        if matches!(&node.shape, ShapeKind::Circle(label) if label.is_empty()) {
            (node.look.line_color, node.look.fill_color) = (Color::transparent(), None);
        }
    }
    let mut writer = SVGWriter::new();
    graph.do_it(false, false, false, &mut writer);
    // Its own frame cuts labels off, and leaves much blank space.
    let boxes = graph.iter_nodes().map(|node| graph.pos(node).bbox(false));
    let (low, high) =
        boxes.fold((Point::splat(f64::MAX), Point::zero()), |(low, high), (from, to)| {
            (
                Point::new(low.x.min(from.x), low.y.min(from.y)),
                Point::new(high.x.max(to.x), high.y.max(to.y)),
            )
        });
    let (corner, size) =
        (low.sub(Point::splat(MARGIN)), high.sub(low).add(Point::splat(2.0 * MARGIN)));
    let document = writer.finalize().replace("Times, serif", "Helvetica, sans-serif");
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{2:.0}" height="{3:.0}" viewBox="{0:.0} {1:.0} {2:.0} {3:.0}">{4}"#,
        corner.x,
        corner.y,
        size.x,
        size.y,
        &document[document.find("<defs>").unwrap_or(0)..],
    ))
}
