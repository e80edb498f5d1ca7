//! Cutting text into tokens. Whether a word is an operator or a name depends on its neighbours.

use hashbrown::HashSet;

use super::bounds::bounds;
use super::nesting::{MAX_DEPTH, check_nesting, too_deep};
use super::operands::in_predicates;
use super::smv;
use super::token::{Token, TokenKind, in_c, keyword, symbol};
use super::word::{
    continues_predicate, continues_word, is_glued_operators, is_promela_function, leading,
    leading_word, quantifier, spot_splits, starts_operand, starts_word,
};
use crate::base::{Diagnostic, Error, Excerpt, Place, Result, Severity};
use crate::ltl::dialect::Dialect;
use crate::ltl::operator::Junction;

/// Whether words such as `G` and `until` can be operators.
#[derive(Clone, Copy)]
pub(in crate::ltl) enum Words<'a> {
    /// They can, in a formula. `declares` tells which names the model or the suite knows.
    Operators { declares: &'a dyn Fn(&str) -> bool },
    /// They are all names, in a trace or an atom, where no temporal operator can stand.
    Names,
}

/// The tokens of `excerpt`, and notes on the names in it that look like operators.
pub(in crate::ltl) fn tokens<'a>(
    excerpt: &'a Excerpt,
    dialect: Dialect,
    words: Words<'_>,
) -> Result<(Vec<Token<'a>>, Vec<Diagnostic>)> {
    let (tokens, notes, noted, glued) = Default::default();
    let mut lexer = Lexer { excerpt, dialect, at: 0, tokens, notes, noted, glued, bounds: None };
    while let Some(first) = lexer.skip_blanks()? {
        match first {
            '"' | '\'' => lexer.quoted(first, TokenKind::Quoted)?,
            '`' => lexer.quoted(first, TokenKind::Backquoted)?,
            '{' if dialect == Dialect::Spin => lexer.quoted('}', TokenKind::Quoted)?,
            'c' if dialect == Dialect::Spin && lexer.is_at_c_expr() => {
                lexer.quoted('}', TokenKind::Quoted)?;
            }
            '0'..='9' => lexer.number(),
            _ if starts_word(first) => lexer.word(words)?,
            _ => lexer.punctuation(first)?,
        }
    }
    if let Words::Operators { declares } = words {
        lexer.split_glued(declares)?;
    }
    check_nesting(excerpt, &lexer.tokens)?;
    Ok((lexer.tokens, lexer.notes))
}

struct Lexer<'a> {
    excerpt: &'a Excerpt,
    dialect: Dialect,
    /// The offset of the next byte to read.
    at: usize,
    tokens: Vec<Token<'a>>,
    notes: Vec<Diagnostic>,
    /// The words that `notes` is about, so that each gets one note.
    noted: HashSet<&'a str>,
    /// The positions in `tokens` of words such as `GFa`. Each is split at the end, unless it turns
    /// out to be inside a predicate.
    glued: Vec<usize>,
    /// While a quantifier's bounds are being read, how many brackets are open in them.
    bounds: Option<usize>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.excerpt.text()[self.at..]
    }

    fn place(&self, length: usize) -> Place {
        self.excerpt.place(self.at..self.at + length)
    }

    fn push(&mut self, kind: TokenKind, length: usize) {
        let text = &self.rest()[..length];
        self.tokens.push(Token {
            kind,
            text,
            start: self.at,
            in_c: in_c(kind, text, self.dialect),
        });
        self.at += length;
    }

    fn previous(&self) -> Option<TokenKind> {
        self.tokens.last().map(|token| token.kind)
    }

    fn after_operand(&self) -> bool {
        self.tokens.last().is_some_and(Token::ends_operand)
    }

    fn touches_previous(&self) -> bool {
        self.tokens.last().is_some_and(|token| token.span().end == self.at)
    }

    /// Moves past spaces and comments, and gives the next character.
    fn skip_blanks(&mut self) -> Result<Option<char>> {
        loop {
            self.at += leading(self.rest(), |c| c.is_whitespace() || c == '\u{feff}').len();
            if self.dialect == Dialect::Smv
                && let skipped @ 1.. = smv::skipped(self.rest(), self.tokens.is_empty())
            {
                self.at += skipped;
                continue;
            }
            let Some(comment) = self.rest().strip_prefix("/*") else {
                return Ok(self.rest().chars().next());
            };
            let unclosed = || Error::at(self.place("/*".len()), "this comment is never closed");
            self.at += comment.find("*/").ok_or_else(unclosed)? + "/**/".len();
        }
    }

    /// Reads from the opening quote to `closing`. A backslash escapes the next character.
    fn quoted(&mut self, closing: char, kind: TokenKind) -> Result<()> {
        let mut characters = self.rest().char_indices().skip(1);
        while let Some((at, c)) = characters.next() {
            if c == '\\' {
                characters.next();
            } else if c == closing && at == 1 && kind == TokenKind::Backquoted {
                return Err(Error::at(self.place("``".len()), "this name is empty"));
            } else if c == closing {
                self.push(kind, at + 1);
                return Ok(());
            }
        }
        Err(Error::at(self.place(1), format!("the closing `{closing}` is missing")))
    }

    fn is_at_c_expr(&self) -> bool {
        self.rest().strip_prefix("c_expr").is_some_and(|rest| rest.trim_start().starts_with('{'))
    }

    fn number(&mut self) {
        let text = self.rest();
        let digits = |from: usize| from + leading(&text[from..], |c| c.is_ascii_digit()).len();
        let mut end = digits(0);
        if text.starts_with("0x") {
            end = leading(text, |c| c == 'x' || c.is_ascii_hexdigit()).len();
        }
        for joint in [".", "e", "e-", "e+"] {
            if text[end..].starts_with(joint) && digits(end + joint.len()) > end + joint.len() {
                end = digits(end + joint.len());
            }
        }
        self.push(TokenKind::Number, end);
    }

    fn punctuation(&mut self, first: char) -> Result<()> {
        let rest = self.rest();
        let after_name = matches!(self.previous(), Some(TokenKind::Name | TokenKind::Backquoted));
        if let Some(arrow) = ["<==>", "==>"].into_iter().find(|it| rest.starts_with(it)) {
            let meant = if arrow == "==>" { "->" } else { "<->" };
            let error = Error::at(self.place(arrow.len()), format!("`{arrow}` is no operator"));
            return Err(error.note(format!("for `{arrow}`, write `{meant}`")));
        }
        if first == '^' && self.dialect == Dialect::Smv {
            let error = Error::at(self.place(1), "NuSMV has no `^`");
            return Err(error.note("for a square write `x * x`, and for exclusive or `xor`"));
        }
        let (kind, length) = match first {
            '.' if self.bounds == Some(0) && rest.starts_with("..") => (TokenKind::Range, 2),
            ':' if self.bounds == Some(0) => (TokenKind::Body, 1),
            '(' if after_name && self.opens_arguments() => (TokenKind::Call, 1),
            // With a space before it, a colon belongs to `(a -> b : c)`.
            ':' if self.touches_previous()
                && (after_name || self.previous() == Some(TokenKind::Mark(']')))
                && rest[1..].starts_with(starts_word) =>
            {
                (TokenKind::Member, 1)
            }
            '?' if let Some(after) =
                rest.trim_start_matches('?').trim_start().strip_prefix('[') =>
            {
                (TokenKind::Poll, rest.len() - after.len())
            }
            _ if let Some(found) = symbol(rest, self.dialect) => found,
            '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';' | ':' => (TokenKind::Mark(first), 1),
            _ => {
                let message = format!("unexpected character `{}`", first.escape_debug());
                let error = Error::at(self.place(first.len_utf8()), message);
                return Err(match first {
                    '“' | '”' | '‘' | '’' => error.note("use straight quotes: \"...\""),
                    _ => error.note("a name can hold any text if it stands in backquotes"),
                });
            }
        };
        self.bounds = self.bounds.and_then(|open| match kind {
            TokenKind::Body => None,
            TokenKind::Mark('(' | '[') | TokenKind::Call | TokenKind::Poll => Some(open + 1),
            TokenKind::Mark(')' | ']') => open.checked_sub(1),
            _ => Some(open),
        });
        self.push(kind, length);
        Ok(())
    }

    /// Reads `forall i in`, which [`quantifier`] has recognised.
    fn quantifier(&mut self, junction: Junction) -> Result<()> {
        for kind in [TokenKind::Quantifier(junction), TokenKind::Name] {
            self.push(kind, leading_word(self.rest()).len());
            self.skip_blanks()?;
        }
        self.push(TokenKind::In, "in".len());
        self.bounds = Some(0);
        Ok(())
    }

    /// Whether a `(` here, after a name, starts the arguments of a function.
    fn opens_arguments(&self) -> bool {
        let is_known = |name: &Token<'_>| is_promela_function(name.text);
        match self.dialect {
            Dialect::Spot => false,
            Dialect::Smv => true,
            _ => self.touches_previous() || self.tokens.last().is_some_and(is_known),
        }
    }

    fn word(&mut self, words: Words<'_>) -> Result<()> {
        let word = match self.dialect {
            Dialect::Spot => leading(self.rest(), |c| continues_word(c) || c == '.'),
            _ => leading_word(self.rest()),
        };
        let after = &self.rest()[word.len()..];
        let operator = keyword(word, self.dialect);
        let in_predicate = matches!(self.previous(), Some(TokenKind::Arithmetic(_)));
        if self.dialect == Dialect::Smv {
            smv::check_word(word, after, self.previous(), &|length| self.place(length))?;
        }
        let kind = match (operator, words) {
            _ if self.previous() == Some(TokenKind::Member) => TokenKind::Name,
            (_, Words::Operators { .. })
                if self.dialect != Dialect::Spot
                    && let Some(junction) = quantifier(word, after) =>
            {
                return self.quantifier(junction);
            }
            (Some(TokenKind::Constant(_)), Words::Operators { declares }) if declares(word) => {
                // A declared `TRUE` or `False` is a name, but `true` and `false` never are.
                operator.filter(|_| word.starts_with(['t', 'f'])).unwrap_or(TokenKind::Name)
            }
            (Some(constant @ TokenKind::Constant(_)), _) => constant,
            (_, Words::Names) => TokenKind::Name,
            _ if self.bounds.is_some() => TokenKind::Name,
            (Some(binary @ TokenKind::Binary(_)), _) if self.after_operand() => {
                let (kind, length) =
                    self.window(binary, word.len())?.unwrap_or((binary, word.len()));
                self.push(kind, length);
                return Ok(());
            }
            (
                Some(infix @ (TokenKind::Trigger | TokenKind::Among | TokenKind::Arithmetic(_))),
                _,
            ) => {
                if self.after_operand() {
                    infix
                } else {
                    TokenKind::Name
                }
            }
            _ if in_predicate && (operator.is_none() || !starts_operand(after)) => TokenKind::Name,
            (Some(operator), Words::Operators { declares }) => {
                return self.operator_or_name(word, operator, declares(word));
            }
            (None, Words::Operators { declares }) => return self.name(word, declares),
        };
        self.push(kind, word.len());
        Ok(())
    }

    /// Reads a keyword that stands where an operand must start: as `operator` if that can be meant,
    /// and else as a name.
    fn operator_or_name(&mut self, word: &str, operator: TokenKind, declared: bool) -> Result<()> {
        if declared && self.dialect == Dialect::Promela {
            self.push(TokenKind::Name, word.len());
            return Ok(());
        }
        if matches!(operator, TokenKind::Temporal(_))
            && let Some((kind, length)) = self.window(operator, word.len())?
        {
            self.push(kind, length);
            return Ok(());
        }
        let after = &self.rest()[word.len()..];
        let is_indexed = after.starts_with('[') && !after.starts_with("[]");
        // Spin's tools know few of these words, and their callers use the others as names.
        let is_usual_name = declared
            || matches!(word, "next" | "release")
            || (self.dialect == Dialect::Spin && !matches!(word, "U" | "V" | "X"));
        let lacks_operand = matches!(operator, TokenKind::Binary(_)) || !starts_operand(after);
        let is_name = is_indexed || continues_predicate(after) || (is_usual_name && lacks_operand);
        let kind =
            if is_name && self.dialect != Dialect::Spot { TokenKind::Name } else { operator };
        self.push(kind, word.len());
        Ok(())
    }

    /// Reads a word that is no keyword: as a name, or only its first letter if that is an operator.
    fn name(&mut self, word: &'a str, declares: &dyn Fn(&str) -> bool) -> Result<()> {
        let after = self.rest()[word.len()..].trim_start();
        let is_compared = continues_predicate(after) && !after.starts_with(['.', '@', ':', '?']);
        let is_glued = is_glued_operators(word);
        let ends_with_atom = word.contains(|c: char| c.is_ascii_lowercase());
        let splits = match self.dialect {
            Dialect::Spot => spot_splits(word),
            Dialect::Smv => false,
            Dialect::Promela if declares(word) => false,
            _ if is_glued && ends_with_atom => {
                self.glued.push(self.tokens.len());
                self.push(TokenKind::Name, word.len());
                return Ok(());
            }
            Dialect::Spin if self.ltl2ba_splits(word) => self.after_operand() || !is_compared,
            _ => is_glued && !is_compared,
        };
        if !splits {
            self.note_unsplit(word, self.at, declares);
            self.push(TokenKind::Name, word.len());
            return Ok(());
        }
        self.check_split(word, self.at, declares)?;
        self.push(keyword(&word[..1], self.dialect).unwrap_or(TokenKind::Name), 1);
        Ok(())
    }

    /// Points out a word that is read as one name, if Spot would split it.
    fn note_unsplit(&mut self, word: &'a str, start: usize, declares: &dyn Fn(&str) -> bool) {
        let is_worth_a_note = self.dialect == Dialect::Default && spot_splits(word);
        if is_worth_a_note && !declares(word) && self.noted.insert(word) {
            let message = format!("`{word}` is read as one name; Spot would split it");
            let note = Diagnostic::warning("operator-like-name", message)
                .at(self.excerpt.place(start..start + word.len()))
                .note(format!("write `{} {}` for the operator", &word[..1], &word[1..]))
                .note("put it in backquotes for the name, without this note");
            self.notes.push(Diagnostic { severity: Severity::Note, ..note });
        }
    }

    /// Refuses to split a word that is a declared name, or has more operators than may be nested.
    fn check_split(&self, word: &str, start: usize, declares: &dyn Fn(&str) -> bool) -> Result<()> {
        let place = |length| self.excerpt.place(start..start + length);
        if self.dialect != Dialect::Spot && declares(word) {
            let message = format!("`{word}` is a declared name, and also reads as operators");
            let advice = format!(
                "write `\"{word}\"` for the name, or `{} {}` for the operators",
                &word[..1],
                &word[1..]
            );
            return Err(Error::at(place(word.len()), message).note(advice));
        }
        if word.bytes().take_while(|letter| b"FGX".contains(letter)).count() > MAX_DEPTH {
            return Err(too_deep(place(1)));
        }
        Ok(())
    }

    /// Splits each word such as `GFa` into operators and an atom, unless it is in a predicate.
    fn split_glued(&mut self, declares: &dyn Fn(&str) -> bool) -> Result<()> {
        if self.glued.is_empty() {
            return Ok(());
        }
        let in_predicate = in_predicates(&self.tokens);
        let mut glued = std::mem::take(&mut self.glued).into_iter().peekable();
        for (at, mut token) in std::mem::take(&mut self.tokens).into_iter().enumerate() {
            match glued.next_if_eq(&at) {
                None => {}
                Some(_) if in_predicate[at] => self.note_unsplit(token.text, token.start, declares),
                Some(_) => {
                    self.check_split(token.text, token.start, declares)?;
                    while let Some(kind) = keyword(&token.text[..1], self.dialect) {
                        let (text, rest) = token.text.split_at(1);
                        self.tokens.push(Token::new(kind, text, token.start));
                        token = Token::new(TokenKind::Name, rest, token.start + 1);
                    }
                }
            }
            self.tokens.push(token);
        }
        Ok(())
    }

    /// Whether ltl2ba takes the first letter for an operator. Its names start in lower case, so it
    /// reads `Xready Udone` as `X ready U done`.
    fn ltl2ba_splits(&self, word: &str) -> bool {
        let rest = match self.after_operand() {
            true => word.strip_prefix(['U', 'V']),
            false => word.strip_prefix('X'),
        };
        rest.is_some_and(|rest| {
            let name = rest.trim_start_matches('X');
            name.is_empty() || name.starts_with(|c: char| c.is_ascii_lowercase())
        })
    }

    /// The kind and length of an operator of `skip` bytes together with its bounds, if it has any.
    fn window(&self, operator: TokenKind, skip: usize) -> Result<Option<(TokenKind, usize)>> {
        bounds(operator, self.rest(), skip, &|length| self.place(length))
    }
}
