//! A slip as an edit of one statement's text.

use serde::{Deserialize, Serialize};

use crate::base::{Place, Source, Span};

/// The kinds of slip that [`cover`](crate::properties::Checker::cover) makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Change {
    /// A guard is made true or false.
    Guard,
    /// An operand of `&&` is made true, or one of `||` false.
    Operand,
    /// `<` and `<=` change places, or `>` and `>=`.
    Comparison,
    /// A number is one more or less, or `true` and `false` change places.
    Constant,
    /// An assignment, a send, a `run` or the call of a macro is dropped.
    Drop,
    /// An option of an `if` or a `do` is removed.
    Option,
    /// An `atomic` or a `d_step` is split in two.
    Split,
}

#[derive(Clone)]
pub(crate) struct Mutation {
    pub change: Change,
    /// A statement, or the start of one.
    pub original: Place,
    pub mutated: String,
}

/// Is offered each slip at each node, and says whether to make it there.
pub(super) type Chooser<'a> = dyn FnMut(Mutation) -> bool + 'a;

/// The text in which slips are offered.
pub(super) struct Site<'s, 'c> {
    pub original: Place,
    choose: &'s mut Chooser<'c>,
    /// Its place in the edited file, once a slip has been chosen.
    pub edited: Option<Place>,
}

impl Mutation {
    /// Equal for the same edit of the same file.
    pub(crate) fn key(&self) -> (String, Span, String) {
        (self.original.source().name().to_owned(), self.original.span(), self.mutated.clone())
    }
}

impl<'s, 'c> Site<'s, 'c> {
    pub(super) fn new(original: Place, choose: &'s mut Chooser<'c>) -> Self {
        Self { original, choose, edited: None }
    }

    /// Offers to put `text` in place of the bytes `span` of the file, and says whether that is wanted.
    pub(super) fn offer(&mut self, change: Change, span: Span, text: &str) -> bool {
        let (source, own) = (self.original.source(), self.original.span());
        let whole = source.text();
        let Some((before, after)) =
            whole.get(own.start..span.start).zip(whole.get(span.end..own.end))
        else {
            return false;
        };
        let mutated = [before, text, after].concat();
        let end = own.start + mutated.len();
        let is_chosen =
            (self.choose)(Mutation { change, original: self.original.clone(), mutated });
        if is_chosen {
            let edited = [&whole[..span.start], text, &whole[span.end..]].concat();
            self.edited = Some(Source::new(source.name(), edited).place(own.start..end));
        }
        is_chosen
    }

    /// The same for all of its text.
    pub(super) fn offer_whole(&mut self, change: Change, text: &str) -> bool {
        self.offer(change, self.original.span(), text)
    }
}
