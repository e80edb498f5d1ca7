//! Keeping messages helpful and short.

use std::borrow::Cow;

/// Longer names are no typing slips, and comparing them would take quadratic time.
const LONGEST_COMPARED: usize = 200;

/// The one of `known` that `name` is most likely a slip for.
pub(crate) fn nearest(
    name: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<String> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let name = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|other| other.as_ref().len() <= LONGEST_COMPARED)
        .map(|other| (strsim::osa_distance(&name, &other.as_ref().to_lowercase()), other))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, other)| other.as_ref().to_owned())
}

/// `text`, with its middle left out if it has more than `most` characters.
pub(crate) fn abridged(text: &str, most: usize) -> Cow<'_, str> {
    if text.chars().nth(most).is_none() {
        return Cow::Borrowed(text);
    }
    let head = text.char_indices().nth(most / 2).map_or(0, |(at, _)| at);
    let tail = text.char_indices().nth_back(most / 2).map_or(0, |(at, c)| at + c.len_utf8());
    Cow::Owned(format!("{}…{}", &text[..head], &text[tail..]))
}
