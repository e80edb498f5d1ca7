//! What the label of a node says: `req, !ack, n = 2`.

use crate::ltl::atom::{Scalar, canonical};
use crate::ltl::print::quoted;

/// Items that say nothing.
const BLANKS: [&str; 6] = ["", "-", "1", "true", "∅", "ε"];

type Fact = (String, Scalar<'static>);

/// The text that Graphviz shows for a label of the node `name`.
pub(super) fn shown(label: &str, name: &str) -> String {
    let (mut text, mut characters) = (String::new(), label.chars());
    while let Some(c) = characters.next() {
        match if c == '\\' { characters.next() } else { None } {
            Some('n' | 'l' | 'r') => text.push('\n'),
            Some('N') => text.push_str(name),
            escaped => text.push(escaped.unwrap_or(c)),
        }
    }
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")];
    entities.iter().fold(text, |text, (entity, plain)| text.replace(entity, plain))
}

/// The error is the item that is no atom, negated atom or value.
pub(super) fn facts(label: &str) -> Result<Vec<Fact>, String> {
    let mut facts = Vec::new();
    for item in items(without_caption(label)) {
        if item.split_whitespace().all(|word| is_name(word.trim_start_matches(['!', '¬', '~']))) {
            let words = item.split_whitespace().filter(|word| !BLANKS.contains(word));
            facts.extend(words.filter_map(fact));
        } else if !BLANKS.contains(&item) {
            facts.push(fact(item).ok_or_else(|| item.to_owned())?);
        }
    }
    Ok(facts)
}

/// `atom` as a label must spell it.
pub(crate) fn label_item(atom: &str) -> String {
    let reads_back = facts(atom).is_ok_and(|it| it == [(atom.to_owned(), Scalar::Truth(true))]);
    if reads_back && !atom.contains(['"', '(', '[']) { atom.to_owned() } else { quoted(atom) }
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// In `waiting: req` the words before the colon are for the reader.
fn without_caption(label: &str) -> &str {
    match label.split_once(':') {
        Some((caption, rest))
            if caption.split_whitespace().all(is_name)
                && rest.chars().next().is_none_or(char::is_whitespace) =>
        {
            rest
        }
        _ => label,
    }
}

fn items(label: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let separates = move |c: char| {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth -= 1,
            ',' | ';' | '&' | '∧' | '{' | '}' | '\n' | '\r' => return !is_quoted && depth == 0,
            _ => {}
        }
        false
    };
    label.split(separates).map(str::trim)
}

fn fact(item: &str) -> Option<Fact> {
    if let Some(rest) = item.strip_prefix(['!', '¬', '~']) {
        let rest = rest.trim_start();
        return Some((atom(rest)?, Scalar::Truth(false)));
    }
    let is_variable = |left: &str| !left.contains(['<', '>', '!', '"']);
    let Some((variable, value)) = item.split_once('=').filter(|(left, _)| is_variable(left)) else {
        return Some((atom(item)?, Scalar::Truth(true)));
    };
    let value = value.strip_prefix('=').unwrap_or(value).trim();
    let value = match value.to_lowercase().as_str() {
        "true" => Scalar::Truth(true),
        "false" => Scalar::Truth(false),
        _ if is_name(value) || value.starts_with('"') => {
            Scalar::number(value).or_else(|| Some(Scalar::Text(atom(value)?.into())))?
        }
        _ => Scalar::number(value)?,
    };
    Some((atom(variable.trim())?, value))
}

fn atom(text: &str) -> Option<String> {
    if is_name(text) {
        return Some(text.to_owned());
    }
    // A choice between atoms would be taken for one atom.
    let is_choice = !text.starts_with('"') && text.contains(['|', '∨']);
    canonical(text).filter(|_| !is_choice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_ways_to_list_atoms_agree() {
        let expected = facts("req, !ack, n = 2").unwrap();
        assert_eq!(expected[2], ("n".to_owned(), Scalar::Whole(2)));
        for label in ["{req, ¬ack}\nn=2", "s0: req !ack; n == 2", "Busy now:\nreq && !ack & n=2"] {
            assert_eq!(facts(label).unwrap(), expected, "{label}");
        }
        assert_eq!(facts("a | b"), Err("a | b".to_owned()));
    }

    #[test]
    fn any_atom_reads_back() {
        for atom in
            ["p", "x == 1", "x > 1", "P[0]@cs", "a b", "s == \"a,\\\"", "!p", "1", "q?[a,b]"]
        {
            let label = format!("3:\n{}\nlast", label_item(atom));
            assert_eq!(facts(&label).unwrap()[0], (atom.to_owned(), Scalar::Truth(true)));
        }
    }
}
