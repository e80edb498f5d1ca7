//! The renderers of results.

pub(super) mod ci;
pub(super) mod html;
pub(super) mod picture;
pub(super) mod snippet;
pub(super) mod text;
