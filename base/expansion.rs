//! What macros and inlines have made of the text at a place.

use std::ops::Range;
use std::sync::Arc;

/// Macros can nest without bound, and a message has room for few definitions.
const MOST_MACROS: usize = 4;

/// For one call of an inline: each use of a parameter in its body, in order, with the argument.
pub(crate) type Arguments = Vec<(Range<usize>, Arc<str>)>;

#[derive(Clone, Default)]
pub(super) struct Expansion {
    /// For each macro that was expanded here, outermost first, a note that gives its definition.
    pub macros: Vec<Arc<str>>,
    pub arguments: Option<Arc<Arguments>>,
    /// The text to quote, where that is more than the place's own.
    pub quoted: Option<Range<usize>>,
}

impl Expansion {
    /// When there are too many, the last gives way, so the outermost and the innermost stay.
    pub(super) fn add_macro(&mut self, note: &Arc<str>) {
        if !self.macros.contains(note) {
            self.macros.truncate(MOST_MACROS - 1);
            self.macros.push(note.clone());
        }
    }

    /// The part `span` of `text`, with the parameters in it replaced by their arguments.
    pub(super) fn filled(&self, text: &str, span: Range<usize>) -> String {
        let all = self.arguments.as_deref().map_or(&[][..], Vec::as_slice);
        let later = &all[all.partition_point(|(parameter, _)| parameter.start < span.start)..];
        let (mut filled, mut copied) = (String::new(), span.start);
        for (parameter, argument) in later.iter().take_while(|it| it.0.end <= span.end) {
            // A macro may repeat a parameter that is written once.
            if let Some(before) = text.get(copied..parameter.start) {
                filled.extend([before, argument]);
                copied = parameter.end;
            }
        }
        filled + text.get(copied..span.end).unwrap_or_default()
    }
}
