//! Macro definitions and their expansion, by the rules of C.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::quotation::spelling;
use super::token::{self, Spacing, Token, TokenClass, TokenCounter};
use crate::base::terminal::plain;
use crate::base::{Error, Place, Result, abridged};
use crate::models::promela::{limits, quoting};

/// The name of the source of a macro that is defined outside the model.
pub(super) const OUTSIDE: &str = "<define>";

/// The macros that C itself defines, and that `predefined` expands.
pub(super) const STANDARD: [&str; 5] =
    ["__LINE__", "__FILE__", "__STDC__", "__STDC_HOSTED__", "__STDC_VERSION__"];

/// The macros whose values depend on gcc or on the machine that it runs on.
#[rustfmt::skip]
const COMPILER_MACROS: &[&str] = &[
    "linux", "__linux", "__linux__", "__gnu_linux__", "unix", "__unix", "__unix__", "__ELF__",
    "__x86_64__", "__amd64__", "__aarch64__", "_LP64", "__LP64__", "__CHAR_BIT__", "__INT_MAX__",
    "__SHRT_MAX__", "__SIZEOF_INT__", "__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__",
    "__VERSION__", "__DATE__", "__TIME__", "__TIMESTAMP__", "__COUNTER__", "__BASE_FILE__",
    "__FILE_NAME__", "__INCLUDE_LEVEL__", "__VA_OPT__", "__has_include", "_Pragma",
];

/// Refuses a name that gcc would have expanded and that has no definition here.
pub(super) fn refuse_builtin(token: &Token) -> Result<()> {
    if !COMPILER_MACROS.contains(&&*token.text) {
        return Ok(());
    }
    Err(token
        .unsupported("a macro that is built into the C compiler")
        .note("a model means the same on every machine; give the macro a value with `-D`"))
}

struct Macro {
    /// The position of each parameter. `None` for a macro that takes no parentheses.
    parameters: Option<HashMap<Arc<str>, usize>>,
    variadic: bool,
    body: Vec<Token>,
    /// Where and how it is defined, for errors in its expansion.
    note: Arc<str>,
}

#[derive(Default)]
pub(super) struct Macros(HashMap<Arc<str>, Macro>);

/// Where the tokens to expand stand. In an `#if`, the operand of `defined` is not expanded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MacroContext {
    Text,
    Condition,
}

pub(super) struct Expanded {
    pub tokens: Vec<Token>,
    /// The macros that were replaced.
    pub used: HashSet<Arc<str>>,
}

impl Macros {
    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn undefine(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Defines `name` from the rest of its `#define` line.
    pub(super) fn define(&mut self, name: &Token, mut rest: &[Token]) -> Result<()> {
        let note = definition_note(name, rest).into();
        let (mut parameters, mut variadic) = (None, false);
        if rest.first().is_some_and(|open| open.is("(") && open.spacing == Spacing::None) {
            let unclosed = || rest[0].error("this list of parameters is never closed");
            let close = rest.iter().position(|token| token.is(")")).ok_or_else(unclosed)?;
            let mut names = HashMap::default();
            for piece in rest[1..close].split(|token| token.is(",")).filter(|_| close > 1) {
                let parameter = match piece {
                    [word] if word.kind == TokenClass::Word && !variadic => word.text.clone(),
                    [dots] if dots.is("...") && !variadic => "__VA_ARGS__".into(),
                    [word, dots] if dots.is("...") && !variadic => word.text.clone(),
                    _ => return Err(name.error("a macro's parameters are names between commas")),
                };
                variadic = piece.last().is_some_and(|last| last.is("..."));
                if names.insert(parameter, names.len()).is_some() {
                    return Err(piece[0].error("the macro has two parameters of this name"));
                }
            }
            parameters = Some(names);
            rest = &rest[close + 1..];
        }
        let mut body = rest.to_vec();
        // A syntax error at the first token is reported at the call, so that token gets no origin.
        // Nor does one that stands in no file.
        if let Some((first, later)) = body.split_first_mut() {
            first.spacing = Spacing::None;
            for token in later.iter_mut().filter(|it| it.place.source().name() != OUTSIDE) {
                token.origin = Some(token.place.clone().into());
            }
        }
        self.0.insert(name.text.clone(), Macro { parameters, variadic, body, note });
        Ok(())
    }

    pub(super) fn expand(
        &self,
        tokens: Vec<Token>,
        context: MacroContext,
        counter: &mut TokenCounter,
    ) -> Result<Expanded> {
        let (active, used) = Default::default();
        let mut expander = MacroExpander { macros: self, context, active, used, counter, depth: 0 };
        Ok(Expanded { tokens: expander.run(tokens)?, used: expander.used })
    }
}

/// `rest` is what follows the name in the definition.
fn definition_note(name: &Token, rest: &[Token]) -> String {
    let (source, quoted) = (name.place.source(), abridged(&name.text, quoting::NAME));
    let tokens: Vec<_> = [name].into_iter().chain(rest).take(quoting::DIRECTIVE).cloned().collect();
    let text = spelling(&tokens) + if tokens.len() <= rest.len() { " …" } else { "" };
    let place = match source.name() {
        OUTSIDE => "by `-D` or `defines`, as".to_owned(),
        file => format!("at {file}:{}:", name.place.line()),
    };
    let text = abridged(&text, quoting::DIRECTIVE);
    plain(&format!("`{quoted}` is defined {place} `#define {text}`")).into_owned()
}

/// Whether the token that follows `before` in a condition is the operand of `defined`.
pub(super) fn awaits_operand(before: &[Token]) -> bool {
    let mut earlier = before.iter().rev().peekable();
    earlier.next_if(|token| token.is("("));
    earlier.next().is_some_and(|token| token.is("defined"))
}

/// An item of the input that is yet to be scanned for macros.
enum Pending {
    Token(Token),
    /// Marks the end of this macro's expansion, after which the macro may be expanded again. It
    /// holds the widest spacing inside the macro's call.
    EndOf(Arc<str>, Spacing),
}

struct Call {
    arguments: Vec<Vec<Token>>,
    place: Place,
    widest_spacing: Spacing,
}

struct MacroExpander<'a> {
    macros: &'a Macros,
    context: MacroContext,
    /// The macros whose expansions are being scanned. C does not expand them again.
    active: HashSet<Arc<str>>,
    used: HashSet<Arc<str>>,
    counter: &'a mut TokenCounter,
    /// How many arguments are being expanded inside one another.
    depth: usize,
}

impl MacroExpander<'_> {
    fn run(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>> {
        let mut output = Vec::with_capacity(tokens.len());
        let mut pending: Vec<_> = tokens.into_iter().rev().map(Pending::Token).collect();
        let mut spacing = Spacing::None;
        while let Some(mut token) = self.next(&mut pending, &mut spacing) {
            token.spacing = token.spacing.max(std::mem::replace(&mut spacing, Spacing::None));
            token.no_expand |= self.context == MacroContext::Condition && awaits_operand(&output);
            let expandable = token.kind == TokenClass::Word && !token.no_expand;
            let Some(definition) = self.macros.0.get(&token.text).filter(|_| expandable) else {
                output.push(if expandable { predefined(token) } else { token });
                continue;
            };
            let call = match definition.parameters {
                None => Call {
                    arguments: Vec::new(),
                    place: token.place.clone(),
                    widest_spacing: Spacing::None,
                },
                Some(_) if opens_call(&pending) => {
                    self.arguments(&token, definition, &mut pending)?
                }
                Some(_) => {
                    output.push(token);
                    continue;
                }
            };
            let place = call.place.with_macro(&definition.note);
            let body = self.substitute(definition, &call.arguments, &place)?;
            spacing = token.spacing.max(Spacing::MacroEdge);
            self.active.insert(token.text.clone());
            self.used.insert(token.text.clone());
            pending.push(Pending::EndOf(token.text, call.widest_spacing));
            pending.extend(body.into_iter().rev().map(Pending::Token));
        }
        Ok(output)
    }

    fn next(&mut self, pending: &mut Vec<Pending>, spacing: &mut Spacing) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::Token(mut token) => {
                    token.no_expand |= !self.active.is_empty() && self.active.contains(&token.text);
                    return Some(token);
                }
                Pending::EndOf(name, inside) => {
                    self.active.remove(&name);
                    // Keeps the last token of a macro from joining the next when both are printed.
                    if !matches!(pending.last(), Some(Pending::Token(next)) if ")],".contains(&*next.text))
                    {
                        *spacing = Spacing::MacroEdge.max(*spacing);
                    }
                    if inside > Spacing::Space {
                        *spacing = Spacing::HiddenLine.max(*spacing);
                    }
                }
            }
        }
    }

    /// Reads the arguments of a call, from its `(` to its `)`.
    fn arguments(
        &mut self,
        name: &Token,
        definition: &Macro,
        pending: &mut Vec<Pending>,
    ) -> Result<Call> {
        let wanted = definition.parameters.as_ref().map_or(0, HashMap::len);
        let mut arguments = vec![Vec::new()];
        let (mut depth, mut widest_spacing) = (0, Spacing::None);
        let close = loop {
            let unclosed = || name.error("this macro call is never closed");
            let mut token = self.next(pending, &mut Spacing::None).ok_or_else(unclosed)?;
            self.counter.charge(&token)?;
            widest_spacing = widest_spacing.max(token.spacing);
            token.spacing = token.spacing.min(Spacing::Space);
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            match &*token.text {
                ")" if depth == 0 => break token,
                "(" if depth == 1 => {}
                "," if depth == 1 && !(definition.variadic && arguments.len() == wanted) => {
                    arguments.push(Vec::new());
                }
                _ => arguments.last_mut().expect("there is always one").push(token),
            }
        };
        let place = name.place.to(&close.place);
        if wanted == 0 && arguments.len() == 1 && arguments[0].is_empty() {
            arguments.clear();
        } else if definition.variadic && arguments.len() + 1 == wanted {
            arguments.push(Vec::new());
        }
        if arguments.len() != wanted {
            let place = place.with_macro(&definition.note);
            return Err(Error::at(place, wrong_count(&name.text, wanted, arguments.len())));
        }
        Ok(Call { arguments, place, widest_spacing })
    }

    /// The body of a macro with its parameters replaced, and with `#` and `##` carried out.
    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        call: &Place,
    ) -> Result<Vec<Token>> {
        let parameter = |token: &Token| definition.parameters.as_ref()?.get(&token.text).copied();
        let mut expanded = vec![None; arguments.len()];
        let mut output: Vec<Token> = Vec::new();
        let (mut pasting, mut left_is_empty) = (false, true);
        let mut body = definition.body.iter().peekable();
        while let Some(token) = body.next() {
            self.counter.charge_bytes(0, call)?;
            if token.is("##") {
                pasting = true;
                continue;
            }
            let quoted = body.next_if(|next| token.is("#") && parameter(next).is_some());
            let raw = pasting || body.peek().is_some_and(|next| next.is("##"));
            let mut piece = match (quoted.and_then(parameter), parameter(token)) {
                (Some(index), _) => vec![stringify(&arguments[index], call)?],
                (None, Some(index)) if raw => arguments[index].clone(),
                (None, Some(index)) => match &expanded[index] {
                    Some(tokens) => Vec::clone(tokens),
                    None => expanded[index].insert(self.argument(&arguments[index], call)?).clone(),
                },
                (None, None) => vec![Token { place: call.clone(), ..token.clone() }],
            };
            piece.iter().try_for_each(|token| self.counter.charge_bytes(token.text.len(), call))?;
            // An argument can be wrong only for the use that the macro makes of it.
            for token in &mut piece {
                token.place = token.place.clone().with_macros_of(call);
            }
            if let Some(first) = piece.first_mut() {
                first.spacing = token.spacing.min(Spacing::Space);
            }
            let is_empty = piece.is_empty();
            if pasting
                && let Some(left) = output.pop_if(|left| !left_is_empty && joins(left, &piece))
            {
                match piece.first_mut() {
                    Some(right) => *right = paste(&left, right, call)?,
                    None if left.is(",") && definition.variadic => {}
                    None => output.push(left),
                }
            }
            left_is_empty = is_empty && (left_is_empty || !pasting);
            pasting = false;
            output.append(&mut piece);
        }
        Ok(output)
    }

    /// Expands the macros in an argument.
    fn argument(&mut self, tokens: &[Token], call: &Place) -> Result<Vec<Token>> {
        if self.depth == limits::NESTING {
            let message = format!("macro calls nest deeper than the limit of {}", limits::NESTING);
            return Err(Error::at(call.clone(), message));
        }
        self.depth += 1;
        let expanded = self.run(tokens.to_vec());
        self.depth -= 1;
        expanded
    }
}

pub(crate) fn wrong_count(name: &str, wanted: usize, given: usize) -> String {
    let plural = if wanted == 1 { "" } else { "s" };
    format!("`{}` takes {wanted} argument{plural}, not {given}", abridged(name, quoting::NAME))
}

fn opens_call(pending: &[Pending]) -> bool {
    let next = pending.iter().rev().find_map(|next| match next {
        Pending::Token(token) => Some(token),
        Pending::EndOf(..) => None,
    });
    next.is_some_and(|token| token.is("("))
}

/// Whether `##` acts on `left`. In `, ## __VA_ARGS__` it pastes nothing, and only drops the comma
/// if there are no arguments.
fn joins(left: &Token, right: &[Token]) -> bool {
    !left.is(",") || right.is_empty()
}

fn predefined(token: Token) -> Token {
    let (kind, text) = match &*token.text {
        "__LINE__" => (TokenClass::Number, token.place.line().to_string()),
        "__FILE__" => (TokenClass::Text, format!("{:?}", token.place.source().name())),
        "__STDC__" | "__STDC_HOSTED__" => (TokenClass::Number, "1".to_owned()),
        "__STDC_VERSION__" => (TokenClass::Number, "199901L".to_owned()),
        _ => return token,
    };
    Token { kind, text: text.into(), ..token }
}

/// A token that `#` or `##` has made.
fn new_token(kind: TokenClass, text: &str, call: &Place) -> Result<Token> {
    if text.len() > limits::PASTED_BYTES {
        let limit = limits::PASTED_BYTES;
        let message = format!("this macro makes a token longer than the limit of {limit} bytes");
        return Err(Error::at(call.clone(), message));
    }
    Ok(Token::new(kind, text, call.clone()))
}

fn stringify(argument: &[Token], call: &Place) -> Result<Token> {
    let text = token::excerpt(argument, call.clone());
    let escaped = text.text().replace('\\', "\\\\").replace('"', "\\\"");
    new_token(TokenClass::Text, &format!("\"{escaped}\""), call)
}

fn paste(left: &Token, right: &Token, call: &Place) -> Result<Token> {
    let text = format!("{}{}", left.text, right.text);
    match text.chars().next().map(|first| token::classify(&text, first)) {
        Some((kind, length)) if length == text.len() => {
            Ok(Token { spacing: left.spacing, ..new_token(kind, &text, call)? })
        }
        _ => {
            let message =
                format!("`##` makes `{}`, which is not one token", abridged(&text, quoting::NAME));
            Err(Error::at(call.clone(), message))
        }
    }
}
