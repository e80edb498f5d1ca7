//! Flags that several commands share.

use std::path::Path;
use std::time::Duration;

use super::supervisor;
use crate::Result;
pub(super) use lariat::properties::quantity::{bytes, count, duration};
use lariat::{Error, Limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum ReportFormat {
    #[default]
    Text,
    Json,
}

/// The extensions that select an output format. Each is the format's name, except `gv` for `dot`.
const FORMAT_EXTENSIONS: [&str; 12] =
    ["aut", "dot", "gv", "hoa", "json", "never", "svg", "html", "jpeg", "jpg", "pdf", "png"];

/// The format that an output's extension selects, if any. It is an error if `F` lacks that format.
pub(super) fn format_of<F: clap::ValueEnum>(file: Option<&Path>) -> Result<Option<F>> {
    let extension = file.and_then(|file| Some(file.extension()?.to_str()?.to_lowercase()));
    let Some(extension) = extension.filter(|it| FORMAT_EXTENSIONS.contains(&it.as_str())) else {
        return Ok(None);
    };
    let name = if extension == "gv" { "dot" } else { &extension };
    F::from_str(name, false).map(Some).map_err(|_| {
        let values = F::value_variants().iter().filter_map(F::to_possible_value);
        let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
        Error::new(format!("this cannot be written as a .{extension} file"))
            .note(format!("its formats are {}", names.join(", ")))
    })
}

/// The format that was `given`, or that the name of `file` asks for, or the default.
pub(super) fn format<F: clap::ValueEnum + Default>(
    given: Option<F>,
    file: Option<&Path>,
) -> Result<F> {
    given.map_or_else(|| format_of(file).map(Option::unwrap_or_default), Ok)
}

/// Limits that are reached after `timeout`, or at Ctrl-C.
pub(super) fn limits(timeout: Option<Duration>) -> Limits {
    supervisor::limit(timeout, None)
}

/// Parses `K/N`: the index of a shard, from 1, and the number of shards.
pub(super) fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
    let numbers = numbers.filter(|&(index, count)| (1..=count).contains(&index));
    numbers.ok_or_else(|| "write it as K/N, with K from 1 to N".to_owned())
}

/// Parses `80%`, `80` or `0.8`. Without the sign, a number up to 1 is a fraction.
pub(super) fn share(text: &str) -> Result<f64, String> {
    let number = text
        .trim_end_matches('%')
        .trim()
        .parse()
        .ok()
        .filter(|it: &f64| (0.0..=100.0).contains(it));
    let share = number.map(|it| if it > 1.0 || text.ends_with('%') { it / 100.0 } else { it });
    share.ok_or_else(|| "write it as in 80% or 0.8".to_owned())
}
