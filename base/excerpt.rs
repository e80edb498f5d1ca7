//! Text to be parsed that remembers where its pieces were written.

use super::{Place, Source, Span};

/// How many pieces of a span are searched for macros, so that finding a place takes little time.
const SEARCHED_PIECES: usize = 64;

/// A formula or trace taken from an argument, a line of a file, a TOML string or an `ltl` block
/// after macro expansion. Spans in its text map back to the user's own file.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    text: String,
    /// Where each piece starts in `text`, and where it came from. Never empty.
    pieces: Vec<(usize, Place)>,
}

impl Excerpt {
    /// Text that stands in no file, under a name such as `<formula>`.
    pub(crate) fn named(name: &str, text: &str) -> Self {
        Self::of_source(&Source::new(name, text))
    }

    pub(crate) fn of_source(source: &std::sync::Arc<Source>) -> Self {
        Self::of(source.place(0..source.text().len()))
    }

    /// The text at `place`, as it stands.
    pub(crate) fn of(place: Place) -> Self {
        Self::replacing(place.text().to_owned(), place)
    }

    /// `text`, which stands for what is written at `place`.
    pub(crate) fn replacing(text: String, place: Place) -> Self {
        Self { text, pieces: vec![(0, place)] }
    }

    /// Appends `text`, which stands for what is written at `place`.
    pub(crate) fn push(&mut self, text: &str, place: Place) {
        self.pieces.push((self.text.len(), place));
        self.text.push_str(text);
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn has_word(&self, word: &str) -> bool {
        self.text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|own| own == word)
    }

    /// Where `span` was written. Within a piece that was rewritten, that is the whole piece.
    pub(crate) fn place(&self, span: Span) -> Place {
        let piece_at = |offset| self.pieces.partition_point(|(start, _)| *start <= offset) - 1;
        let (first, last) =
            (piece_at(span.start), piece_at(span.end.saturating_sub(1).max(span.start)));
        let place = self.place_in(first, &span).to(&self.place_in(last, &span));
        let between = self.pieces[first..last].iter().take(SEARCHED_PIECES);
        between.fold(place, |place, (_, piece)| place.with_macros_of(piece))
    }

    pub(crate) fn whole(&self) -> Place {
        self.place(0..self.text.len())
    }

    fn place_in(&self, piece: usize, span: &Span) -> Place {
        let (start, origin) = &self.pieces[piece];
        let end = self.pieces.get(piece + 1).map_or(self.text.len(), |next| next.0);
        if self.text[*start..end] != *origin.text() {
            return origin.clone();
        }
        let moved = |offset: usize| origin.span().start + offset.clamp(*start, end) - start;
        origin.moved(moved(span.start)..moved(span.end))
    }
}
