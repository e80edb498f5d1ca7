//! From the text of a `lariat.toml` to a suite.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::{MODEL_KEYS, PROPERTY_KEYS, SUITE_KEYS, WAIVER_KEYS};
use super::restrictions::Restrictions;
use super::table::{self, Field, Table};
use super::{Body, ModelEntry, MutantWaiver, NamedAtom, Property, Suite, Waiver, variables};
use crate::base::{Error, Excerpt, Place, Result, Source, gathered};
use crate::ltl::Dialect;
use crate::models::Kind;
use crate::properties::catalogue::{Pattern, PatternCall};
use crate::properties::quantity;
use crate::properties::report::bare_name;
use crate::properties::settings::Settings;

const VERSION: i64 = 1;

/// The most models that the lists in one `defines` may make.
const MOST_VARIANTS: usize = 1000;

pub(super) fn suite(source: &Arc<Source>, folder: &Path) -> Result<Suite> {
    let mut document = table::parse(source)?;
    lower_choices(&mut document);
    let top = Table::new(&document, source.place(0..0));
    // A later version may have other keys, so the version is checked before the keys are.
    top.get("version").map(check_version).transpose()?;
    top.allow("a suite", &SUITE_KEYS)?;

    let models = top.tables("model")?;
    let models =
        gathered(models.iter().map(|table| variants(table, model(table, folder)?)))?.concat();
    let model_names = models.iter().filter_map(|entry| Some((&entry.name, entry.place.clone()?)));
    refuse_duplicates("model", model_names)?;

    let tables = top.tables("property")?;
    let properties = gathered(tables.iter().map(|table| property(table, &models, folder)))?;
    let name_places = tables.iter().filter_map(|table| Some(table.get("name")?.place()));
    refuse_duplicates("property", properties.iter().map(|found| &found.name).zip(name_places))?;

    let (of_mutants, waivers): (Vec<_>, Vec<_>) =
        top.tables("waiver")?.into_iter().partition(MutantWaiver::is_meant_by);
    let settings = Settings::deserialize(Spanned::new(0..0, document.clone()).into_deserializer());
    Ok(Suite {
        file: Some(source.name().to_owned()),
        folder: folder.to_owned(),
        settings: settings.map_err(|error| refused_setting(&top, &error))?,
        syntax: top.text("syntax")?.as_ref().map(dialect).transpose()?.unwrap_or_default(),
        overridden: Vec::new(),
        variables: variables::read(&top)?,
        atoms: atoms(&top)?,
        restrictions: Restrictions::read(&top)?,
        given: Restrictions::default(),
        waivers: waivers.iter().map(|table| waiver(table, &models)).collect::<Result<_>>()?,
        mutant_waivers: of_mutants.iter().map(MutantWaiver::read).collect::<Result<_>>()?,
        models,
        properties,
    })
}

/// Letter case does not count in a value that is one of a few words.
fn lower_choices(table: &mut DeTable) {
    for (key, value) in table.iter_mut() {
        match (&**key.get_ref(), value.get_mut()) {
            (
                "fairness" | "vacuity" | "cycles" | "search" | "syntax" | "kind" | "at_end"
                | "expect",
                DeValue::String(word),
            ) => *word = word.to_lowercase().into(),
            ("expect", DeValue::Table(expectations)) => {
                for (_, value) in expectations.iter_mut() {
                    if let DeValue::String(word) = value.get_mut() {
                        *word = word.to_lowercase().into();
                    }
                }
            }
            ("model" | "property", DeValue::Array(items)) => {
                for item in items.iter_mut() {
                    if let DeValue::Table(inner) = item.get_mut() {
                        lower_choices(inner);
                    }
                }
            }
            _ => {}
        }
    }
}

fn check_version(field: &Field) -> Result<()> {
    match field.parsed()? {
        VERSION => Ok(()),
        other => Err(Error::at(
            field.place(),
            format!("this suite is of version {other}, and this Lariat reads version {VERSION}"),
        )),
    }
}

fn refused_setting(top: &Table, error: &toml::de::Error) -> Error {
    let start = error.span().unwrap_or_default().start;
    match top.fields.iter().find(|field| field.place().span().contains(&start)) {
        Some(field) => field.refused(error),
        None => Error::at(top.place.clone(), error.message()),
    }
}

fn dialect(name: &Excerpt) -> Result<Dialect> {
    match name.text() {
        "default" => Ok(Dialect::Default),
        "promela" => Ok(Dialect::Promela),
        "spin" => Ok(Dialect::Spin),
        "spot" => Ok(Dialect::Spot),
        "smv" => Ok(Dialect::Smv),
        other => Err(Error::at(name.whole(), format!("there is no syntax `{other}`"))
            .note("the choices: default, promela, smv, spin, spot")),
    }
}

fn refuse_duplicates<'a>(
    what: &str,
    names: impl Iterator<Item = (&'a String, Place)>,
) -> Result<()> {
    let mut seen = HashMap::new();
    for (name, place) in names {
        if let Some(first) = seen.insert(name, place.clone()) {
            return Err(Error::at(place, format!("duplicate {what} name `{name}`"))
                .note(format!("the first is at {first}; give each a `name` of its own")));
        }
    }
    Ok(())
}

fn owned(text: Excerpt) -> String {
    text.text().to_owned()
}

fn model(table: &Table, folder: &Path) -> Result<ModelEntry> {
    table.allow("a model", &MODEL_KEYS)?;
    let resolved = |path: &Excerpt| folder.join(path.text());
    let command = command(table)?;
    let kind = table.parsed("kind")?;
    if !command.is_empty() && kind.is_some_and(|kind| kind != Kind::Program) {
        return Err(Error::at(
            table.place.clone(),
            "a model with a `command` is of the kind `program`",
        ));
    }
    let paths = table.texts("path")?;
    let path = if table.get("path").is_some_and(Field::is_list) {
        let empty = || Error::at(table.place.clone(), "a model needs a `path`");
        Some(paths.first().cloned().ok_or_else(empty)?)
    } else if kind == Some(Kind::Rust) {
        table.required("a Rust model", "name")?;
        table.text("path")?
    } else if command.is_empty() {
        Some(table.required("a model", "path")?)
    } else {
        table.text("path")?
    };
    let name = table.text("name")?.or(path.clone());
    let expectation = |field: Field| Ok((field.key.clone(), field.parsed()?));
    if let Some(only) = table.get("only").filter(|it| it.items().is_empty()) {
        return Err(Error::at(only.place(), "with an empty `only` nothing would be checked"));
    }
    Ok(ModelEntry {
        place: Some(name.as_ref().map_or(table.place.clone(), Excerpt::whole)),
        name: name.map_or_else(|| command.join(" "), owned),
        path: path.as_ref().map(resolved),
        later: paths.iter().skip(1).map(resolved).collect(),
        varies: None,
        defines: Vec::new(),
        prelude: table.texts("prelude")?.iter().map(resolved).collect(),
        include: table.texts("include")?.iter().map(resolved).collect(),
        kind,
        command,
        patience: table.quantity("patience", quantity::duration)?,
        never: table.text("never")?.as_ref().map(resolved),
        at_end: table.parsed("at_end")?,
        by: table.text("by")?.map(owned),
        atoms: atoms(table)?,
        restrictions: Restrictions::read(table)?,
        only: table.texts("only")?,
        skip: table.texts("skip")?,
        expect: table.fields_of("expect")?.into_iter().map(expectation).collect::<Result<_>>()?,
        timeout: table.quantity("timeout", quantity::duration)?,
        max_states: table.quantity("max_states", quantity::count)?,
        max_memory: table.quantity("max_memory", quantity::bytes)?,
    })
}

/// `model` with each combination of the values in its `defines`. The last list varies fastest.
fn variants(table: &Table, model: ModelEntry) -> Result<Vec<ModelEntry>> {
    let (mut variants, shared) = (vec![model.clone()], model.name);
    for field in table.fields_of("defines")? {
        let (name, values) = (field.key.text(), gathered(field.items().iter().map(Field::scalar))?);
        if values.is_empty() {
            return Err(Error::at(
                field.place(),
                "with no values the model would never be checked",
            ));
        }
        if variants.len() * values.len() > MOST_VARIANTS {
            let message = format!("these lists make more models than the limit of {MOST_VARIANTS}");
            return Err(Error::at(field.place(), message));
        }
        let with = |variant: &ModelEntry, value: &Excerpt| {
            let mut variant = variant.clone();
            variant.defines.push((name.to_owned(), value.text().to_owned()));
            if field.is_list() {
                variant
                    .varies
                    .get_or_insert_with(|| (shared.clone(), Vec::new()))
                    .1
                    .push(name.into());
            }
            variant.with_values(|_| None)
        };
        variants =
            variants.iter().flat_map(|it| values.iter().map(|value| with(it, value))).collect();
    }
    Ok(variants)
}

fn command(table: &Table) -> Result<Vec<String>> {
    if let Some(line) = table.get("command").and_then(|field| field.text().ok()) {
        return Err(Error::at(
            line.whole(),
            "a command is a list of arguments, not a shell string",
        )
        .note(r#"for example: command = ["python3", "model.py"]"#));
    }
    Ok(table.texts("command")?.into_iter().map(owned).collect())
}

fn atoms(table: &Table) -> Result<Vec<NamedAtom>> {
    let atom = |field: Field| {
        let name = owned(field.key.clone());
        if ["assume", "fairness", "vacuity"].contains(&name.as_str()) {
            return Err(Error::at(
                field.key.whole(),
                format!("`{name}` is a setting, not an atom"),
            )
            .note(format!("put `{name}` above the first `[table]`")));
        }
        Ok(NamedAtom { name, definition: field.scalar()? })
    };
    table.fields_of("atoms")?.into_iter().map(atom).collect()
}

fn property(table: &Table, models: &[ModelEntry], folder: &Path) -> Result<Property> {
    table.allow("a property", &PROPERTY_KEYS)?;
    let name = owned(table.required("a property", "name")?);
    let file = table.text("file")?.map(|it| (folder.join(it.text()), it.whole()));
    let (body, place) = match (table.text("ltl")?, table.get("pattern"), &file) {
        (Some(text), None, None) => (Body::Formula(text.clone()), text.whole()),
        (None, Some(field), None) => (Body::Pattern(pattern(&field.table()?)?), field.place()),
        (None, None, Some((path, place))) => {
            let source = Source::read(path).map_err(|error| error.or_at(place.clone()))?;
            (Body::Formula(formula_in(&source)?), place.clone())
        }
        _ => {
            let message =
                format!("the property `{name}` needs exactly one of `ltl`, `file` and `pattern`");
            return Err(Error::at(table.place.clone(), message));
        }
    };
    Ok(Property {
        name,
        place,
        body,
        description: table.text("description")?.map(|text| text.text().trim().replace('\r', "")),
        expect: table.parsed("expect")?.unwrap_or_default(),
        restrictions: Restrictions::read(table)?,
        file: file.map(|(path, _)| path),
        models: limited_to(table, models)?,
        accepts: table.texts("accepts")?,
        rejects: table.texts("rejects")?,
    })
}

/// The one formula of a file, without the lines that start with `#` or `//`.
fn formula_in(source: &Arc<Source>) -> Result<Excerpt> {
    let (mut formula, mut end) = (Excerpt::of(source.place(0..0)), 0);
    for line in source.text().split_inclusive(['\n', '\r']) {
        let (place, text) = (source.place(end..end + line.len()), line.trim());
        end += line.len();
        if ["#define", "#include", "#if"].iter().any(|directive| text.starts_with(directive)) {
            return Err(Error::at(place, "a formula's file cannot have directives")
                .note("put macros in the model's `prelude`, or name the conditions in `[atoms]`"));
        }
        if !text.starts_with('#') && !text.starts_with("//") {
            formula.push(line, place);
        }
    }
    Ok(formula)
}

fn limited_to(table: &Table, models: &[ModelEntry]) -> Result<Option<Vec<String>>> {
    let Some(field) = table.get("models") else { return Ok(None) };
    let names = table.texts("models")?;
    if names.is_empty() {
        return Err(Error::at(field.place(), "with no models the property would never be checked")
            .note("leave `models` out to check it on all of them"));
    }
    Ok(Some(gathered(names.into_iter().map(|name| model_names(name, models)))?.concat()))
}

/// `name`, and the name of each model that it stands for.
fn model_names(name: Excerpt, models: &[ModelEntry]) -> Result<Vec<String>> {
    let called = models.iter().filter(|model| model.is_called(name.text()));
    let mut names: Vec<_> = called.map(|model| model.name.clone()).collect();
    if !names.is_empty() {
        names.push(owned(name));
        return Ok(names);
    }
    Err(Error::at(name.whole(), format!("the suite has no model `{}`", name.text()))
        .offering(name.text(), models.iter().map(|model| &model.name)))
}

fn pattern(table: &Table) -> Result<PatternCall> {
    let name = table.required("a pattern", "name")?;
    let pattern = Pattern::named(name.text()).map_err(|error| error.or_at(name.whole()))?;
    let entry = match table.text("scope")? {
        Some(scope) => pattern.in_scope(scope.text()).map_err(|error| error.or_at(scope.whole())),
        None => pattern.in_scope("globally"),
    }?;
    let fields = table.fields.iter().filter(|field| !["name", "scope"].contains(&field.key.text()));
    let given = fields.map(|field| Ok((field.key.clone(), field.scalar()?)));
    PatternCall::new(entry, &given.collect::<Result<Vec<_>>>()?)
        .map_err(|error| error.or_at(table.place.clone()))
}

fn waiver(table: &Table, models: &[ModelEntry]) -> Result<Waiver> {
    table.allow("a waiver", &WAIVER_KEYS)?;
    let is_for_all = table.get("property").is_none() && table.get("code").is_some();
    let key = table.required("a waiver", if is_for_all { "code" } else { "property" })?;
    Ok(Waiver {
        property: (!is_for_all).then(|| bare_name(key.text()).to_owned()),
        subformula: table.text("subformula")?.map(owned),
        code: table.text("code")?.map(owned),
        models: table.text("model")?.map(|name| model_names(name, models)).transpose()?,
        reason: owned(table.required("a waiver", "reason")?),
        place: key.whole(),
    })
}
