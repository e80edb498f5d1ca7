//! Drawing DOT as SVG.

use std::io::ErrorKind;

use graphviz_rust::cmd::Format;
use layout::backends::svg::SVGWriter;
use layout::core::color::Color;
use layout::gv::{DotParser, GraphBuilder};
use layout::std_shapes::shapes::ShapeKind;

use crate::ltl::text::{Error, Result};

/// Laying out more edges can take minutes, and nobody could read the result.
const MAX_EDGES: usize = 400;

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
    Ok(writer.finalize())
}
