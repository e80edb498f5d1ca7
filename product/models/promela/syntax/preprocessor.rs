//! The C preprocessor's directives.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::super::{Options, limits};
use super::condition;
use super::macros::Macros;
use super::token::{self, Budget, Gap, Kind, Token};
use crate::ltl::text::{Error, Result, Source, abridged};

const DIRECTIVES: [&str; 10] =
    ["define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error"];
/// What opening a file costs, as a length of text.
const INCLUDE_COST: usize = 4096;

pub(super) struct Preprocessor<'a> {
    pub macros: Macros,
    pub files: Vec<PathBuf>,
    pub budget: Budget,
    include_dirs: &'a [PathBuf],
    read_once: HashSet<PathBuf>,
    output: Vec<Token>,
}

/// An `#if` that is open.
struct Conditional {
    opening: Token,
    active: bool,
    /// No later branch can be active.
    settled: bool,
    past_else: bool,
}

impl<'a> Preprocessor<'a> {
    pub(super) fn new(options: &'a Options) -> Result<Self> {
        let (mut macros, mut budget) = (Macros::default(), Budget::default());
        for (name, value) in &options.defines {
            let source = Source::new("<define>", format!("{name} {value}"));
            match token::scan(&source, &mut budget)?.split_first() {
                Some((word, rest)) if word.kind == Kind::Word && name.starts_with(&*word.text) => {
                    macros.define(word, rest)?;
                }
                _ => return Err(Error::new(format!("`{}` is no macro name", abridged(name, 60)))),
            }
        }
        let (files, read_once, output) = Default::default();
        Ok(Self { macros, files, budget, include_dirs: &options.include_dirs, read_once, output })
    }

    pub(super) fn run(&mut self, source: &Arc<Source>) -> Result<Vec<Token>> {
        self.file(source, 0)?;
        Ok(std::mem::take(&mut self.output))
    }

    fn file(&mut self, source: &Arc<Source>, depth: usize) -> Result<()> {
        let path = PathBuf::from(source.name());
        if !self.files.contains(&path) {
            self.files.push(path);
        }
        let mut tokens = token::scan(source, &mut self.budget)?.into_iter().peekable();
        let mut open: Vec<Conditional> = Vec::new();
        let mut text = Vec::new();
        while let Some(token) = tokens.next() {
            let active = open.last().is_none_or(|conditional| conditional.active);
            if !(token.gap == Gap::Line && token.is("#")) {
                text.extend(active.then_some(token));
                continue;
            }
            let line: Vec<_> =
                std::iter::from_fn(|| tokens.next_if(|next| next.gap != Gap::Line)).collect();
            let Some((name, rest)) = line.split_first() else { continue };
            if !self.conditional(name, rest, active, &mut open)? && active {
                self.emit(std::mem::take(&mut text))?;
                self.directive(name, rest, depth)?;
            }
        }
        match open.pop() {
            Some(conditional) => Err(conditional.opening.error("this `#if` has no `#endif`")),
            None => self.emit(text),
        }
    }

    fn emit(&mut self, text: Vec<Token>) -> Result<()> {
        self.output.append(&mut self.macros.expand(text, &mut self.budget)?);
        Ok(())
    }

    /// Follows the directive if it is a conditional one, and says whether it is.
    fn conditional(
        &mut self,
        name: &Token,
        rest: &[Token],
        active: bool,
        open: &mut Vec<Conditional>,
    ) -> Result<bool> {
        let stray = || name.error(format!("this `#{}` has no `#if`", name.text));
        match &*name.text {
            "if" | "ifdef" | "ifndef" => {
                let holds = active && self.holds(name, rest)?;
                let (opening, settled) = (name.clone(), holds || !active);
                open.push(Conditional { opening, active: holds, settled, past_else: false });
            }
            "elif" | "else" => {
                let conditional = open.last_mut().ok_or_else(stray)?;
                if conditional.past_else {
                    return Err(name.error(format!("this `#{}` follows an `#else`", name.text)));
                }
                conditional.past_else = name.is("else");
                conditional.active =
                    !conditional.settled && (name.is("else") || self.holds(name, rest)?);
                conditional.settled |= conditional.active;
            }
            "endif" => drop(open.pop().ok_or_else(stray)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn holds(&mut self, name: &Token, rest: &[Token]) -> Result<bool> {
        if name.is("ifdef") || name.is("ifndef") {
            return Ok(self.macros.is_defined(&macro_name(name, rest)?.text) == name.is("ifdef"));
        }
        let mut tokens = rest.to_vec();
        for at in (0..rest.len()).filter(|&at| rest[at].is("defined")) {
            tokens
                .iter_mut()
                .skip(at + 1)
                .take(2)
                .filter(|token| !token.is("("))
                .take(1)
                .for_each(|operand| operand.spent = true);
        }
        condition::holds(&self.macros.expand(tokens, &mut self.budget)?, &self.macros, name)
    }

    fn directive(&mut self, name: &Token, rest: &[Token], depth: usize) -> Result<()> {
        match &*name.text {
            "define" => self.macros.define(macro_name(name, rest)?, &rest[1..])?,
            "undef" => self.macros.undefine(&macro_name(name, rest)?.text),
            "include" => self.include(name, rest, depth)?,
            "error" => {
                let text = token::excerpt(rest, name.place.clone());
                return Err(name.error(format!("#error {}", abridged(text.text(), 200))));
            }
            "pragma" if rest.first().is_some_and(|word| word.is("once")) => {
                self.read_once.extend(Path::new(name.place.source().name()).canonicalize());
            }
            "pragma" | "warning" | "line" | "ident" => {}
            _ if name.kind == Kind::Number => {}
            unknown => {
                let message = format!("there is no directive `#{}`", abridged(unknown, 60));
                return Err(name.error(message).offering(unknown, DIRECTIVES));
            }
        }
        Ok(())
    }

    fn include(&mut self, directive: &Token, rest: &[Token], depth: usize) -> Result<()> {
        let tokens = match rest.first() {
            Some(first) if first.kind == Kind::Word => {
                self.macros.expand(rest.to_vec(), &mut self.budget)?
            }
            _ => rest.to_vec(),
        };
        let written = token::excerpt(&tokens, directive.place.clone());
        let between = |open, close| Some(written.text().strip_prefix(open)?.split_once(close)?.0);
        let error = |message: String| Error::at(written.whole(), message);
        let name = between('"', '"')
            .or_else(|| between('<', '>'))
            .ok_or_else(|| error("`#include` takes a file name in quotes".into()))?;
        if depth == limits::INCLUDE_DEPTH {
            let limit = limits::INCLUDE_DEPTH;
            return Err(error(format!("includes nest deeper than the limit of {limit}"))
                .note("does a file include itself?"));
        }
        let beside = Path::new(directive.place.source().name()).parent();
        let folders = beside.into_iter().chain(self.include_dirs.iter().map(PathBuf::as_path));
        let Some(path) = folders.map(|folder| folder.join(name)).find(|path| path.is_file()) else {
            return Err(error(format!("cannot find the file `{}`", abridged(name, 200)))
                .note("it is looked for beside this file, then in the folders given with `-I`"));
        };
        self.budget.charge_bytes(INCLUDE_COST, &directive.place)?;
        if path.canonicalize().is_ok_and(|path| self.read_once.contains(&path)) {
            return Ok(());
        }
        let source = Source::read(&path).map_err(|error| error.or_at(written.whole()))?;
        self.budget.charge_bytes(source.text().len(), &directive.place)?;
        self.file(&source, depth + 1)
    }
}

fn macro_name<'t>(directive: &Token, rest: &'t [Token]) -> Result<&'t Token> {
    let missing = || directive.error(format!("`#{}` takes the name of a macro", directive.text));
    rest.first().filter(|token| token.kind == Kind::Word).ok_or_else(missing)
}
