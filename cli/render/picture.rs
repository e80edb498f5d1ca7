//! Drawing DOT as SVG.
