//! Formulas from arguments and files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lariat::ltl::{Dialect, Formula, Parsed, Parser};
use lariat::{Error, Source};

use crate::choices::{self, one_of};
use crate::{Result, files, output};

#[derive(clap::Args)]
pub(crate) struct Formulas {
    /// A formula, such as 'G(request -> F grant)'
    #[arg(value_name = "FORMULA", group = "input")]
    plain: Vec<String>,

    /// Another way to give a formula
    #[arg(short = 'f', long = "formula", value_name = "FORMULA", group = "input")]
    flagged: Vec<String>,

    /// A file with a formula on each line, or - for standard input
    #[arg(short = 'F', long = "file", value_name = "FILE", group = "input")]
    files: Vec<PathBuf>,

    /// The dialect that formulas are written in
    #[arg(long, value_parser = one_of(choices::DIALECT), default_value = "default")]
    syntax: Dialect,
}

impl Formulas {
    /// The group of the arguments that give formulas, of which a command needs one.
    pub(crate) fn group() -> clap::ArgGroup {
        clap::ArgGroup::new("input").required(true).multiple(true)
    }

    pub(crate) fn read(&self) -> Result<Vec<Formula>> {
        self.each().into_iter().map(|parsed| parsed.map(show_warnings)).collect()
    }

    /// Each formula or its error, and an error for each file that gives none.
    pub(super) fn each(&self) -> Vec<Result<Parsed>> {
        let parser = Parser::new().dialect(self.syntax);
        let plain =
            self.plain.iter().map(|text| refuse_file(text).and_then(|()| parser.parse(text)));
        let mut all: Vec<_> = plain.chain(self.flagged.iter().map(|it| parser.parse(it))).collect();
        for path in &self.files {
            let before = all.len();
            match source(path) {
                Ok(source) => {
                    all.extend(parser.parse_lines(&source));
                    if all.len() == before {
                        all.push(Err(Error::new(format!("{} holds no formula", source.name()))));
                    }
                }
                Err(error) => all.push(Err(error)),
            }
        }
        all
    }
}

/// A name such as `properties.ltl` is also an atom, about which every question has an answer.
fn refuse_file(argument: &str) -> Result<()> {
    if !argument.contains('.') || !Path::new(argument).is_file() {
        return Ok(());
    }
    Err(Error::new(format!("`{argument}` is a file, and a formula is expected"))
        .note("put `-F` before it to read the file, or `-f` if it is a formula"))
}

/// Reads a formula that messages will call `name`, and shows the parser's warnings at once.
pub(crate) fn formula(name: &str, text: &str, dialect: Dialect) -> Result<Formula> {
    Parser::new().dialect(dialect).parse_source(&Source::new(name, text)).map(show_warnings)
}

/// Shows the parser's warnings, and gives the formula.
pub(crate) fn show_warnings(parsed: Parsed) -> Formula {
    parsed.warnings().iter().for_each(output::print_diagnostic);
    parsed.into_formula()
}

/// Reads a file, or standard input for `-`.
pub(super) fn source(path: &Path) -> Result<Arc<Source>> {
    if path == Path::new("-") {
        return Source::read_from("<stdin>".to_owned(), std::io::stdin().lock());
    }
    files::note_input(path);
    Source::read(path)
}
