//! A suite's `[variables]`: the types that the solver need not guess.

use super::Suite;
use super::keys::is_top_key;
use super::table::{Field, Table};
use crate::base::{Error, Excerpt, Result, gathered};
use crate::ltl::Formula;
use crate::ltl::parse::integer;
use crate::properties::solver::{Declarations, Declared, Theory};

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    name: Excerpt,
    declared: Declared,
}

pub(super) fn read(top: &Table) -> Result<Vec<Variable>> {
    let variable = |field: Field| Ok(Variable { declared: declared(&field)?, name: field.key });
    let all = gathered(top.fields_of("variables")?.into_iter().map(variable))?;
    for Variable { name, declared } in &all {
        let members = declared.members().unwrap_or_default();
        if let Some(other) = all.iter().find(|it| members.iter().any(|own| own == it.name.text())) {
            let message = format!(
                "`{}` is both a variable and a value of `{}`",
                other.name.text(),
                name.text()
            );
            return Err(Error::at(other.name.whole(), message));
        }
    }
    Ok(all)
}

fn declared(field: &Field) -> Result<Declared> {
    let refused = |message: &str| {
        let (key, error) = (field.key.text(), Error::at(field.place(), message));
        match is_top_key(key) {
            true => error.note(format!("for the setting, put `{key}` above the first `[table]`")),
            false => error.note(r#"a type is "bool", "int", "real", "0..9" or ["idle", "busy"]"#),
        }
    };
    if field.is_list() {
        let members = field
            .items()
            .iter()
            .map(|it| Ok(it.text()?.text().to_owned()))
            .collect::<Result<Vec<_>>>()?;
        return match members.is_empty() {
            true => Err(refused("an enumeration needs a value")),
            false => Ok(Declared::Enumeration(members)),
        };
    }
    let text = field.text().map_err(|_| refused("this is no type"))?.text().trim().to_lowercase();
    let range = text.split_once("..").and_then(|(low, high)| integer(low).zip(integer(high)));
    match (text.as_str(), range) {
        ("bool" | "boolean", _) => Ok(Declared::Bool),
        ("int" | "integer", _) => Ok(Declared::Int),
        ("real", _) => Ok(Declared::Real),
        (_, Some((low, high))) if low <= high => Ok(Declared::Range(low, high)),
        (_, Some(_)) => Err(refused("this range runs backwards")),
        _ if text.contains("..") => Err(refused("a range has whole numbers at its ends")
            .note("for real ones, declare it \"real\" and assume `G(0.0 <= x & x <= 1.0)`")),
        _ => Err(refused("this is no type")),
    }
}

impl Suite {
    pub(crate) fn declarations(&self) -> Declarations {
        self.variables.iter().map(|it| (it.name.text().to_owned(), it.declared.clone())).collect()
    }

    /// Refuses declarations that do not fit the suite's formulas, which are the theory's
    /// `vocabulary`. A misspelt one would leave the variable's type to a guess.
    pub(crate) fn check_declarations(&self, theory: &Theory, vocabulary: &Formula) -> Result<()> {
        let is_declared = |name: &&str| self.variables.iter().any(|it| it.name.text() == *name);
        let undeclared: Vec<_> = theory.names().filter(|it| !is_declared(it)).collect();
        for Variable { name, .. } in &self.variables {
            let meant = undeclared.iter().filter(|it| crate::base::is_slip(name.text(), it)).min();
            if let Some(meant) = meant.filter(|_| theory.names().all(|it| it != name.text())) {
                return Err(Error::at(name.whole(), format!("no formula has `{}`", name.text()))
                    .note(format!("did you mean `{meant}`? If not, declare that too")));
            }
        }
        theory.check_declarations(vocabulary)
    }
}
