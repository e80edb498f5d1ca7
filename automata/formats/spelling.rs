//! Writing labels in each format's notation.

use crate::automata::guard::{AtomId, Label};

/// The constants and operators of one format.
pub(super) struct Spelling {
    pub truth: &'static str,
    pub falsity: &'static str,
    pub not: &'static str,
    pub and: &'static str,
    pub or: &'static str,
}

impl Spelling {
    pub(super) fn write(&self, label: &Label, atom: &dyn Fn(AtomId) -> String) -> String {
        let mut text = String::new();
        self.append(label, atom, &mut text);
        text
    }

    fn append(&self, label: &Label, atom: &dyn Fn(AtomId) -> String, text: &mut String) {
        let (parts, joint, empty) = match label {
            Label::Literal(id, value) => {
                return text.extend([if *value { "" } else { self.not }, &atom(*id)]);
            }
            Label::All(parts) => (parts, self.and, self.truth),
            Label::Any(parts) => (parts, self.or, self.falsity),
        };
        *text += if parts.is_empty() { empty } else { "" };
        for (at, part) in parts.iter().enumerate() {
            let enclosed = !matches!(part, Label::Literal(..));
            text.extend([if at > 0 { joint } else { "" }, if enclosed { "(" } else { "" }]);
            self.append(part, atom, text);
            *text += if enclosed { ")" } else { "" };
        }
    }
}
