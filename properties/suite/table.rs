//! Walking a TOML document, so that every value keeps its place and every error has one.

use std::sync::Arc;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::is_top_key;
use crate::base::{Error, Excerpt, Place, Result, Source};

/// A table, with its fields in the order of the file.
pub(super) struct Table<'a> {
    pub place: Place,
    pub fields: Vec<Field<'a>>,
}

#[derive(Clone)]
pub(super) struct Field<'a> {
    pub key: Excerpt,
    value: &'a Spanned<DeValue<'a>>,
}

pub(super) fn parse(source: &Arc<Source>) -> Result<DeTable<'_>> {
    DeTable::parse(source.text()).map(Spanned::into_inner).map_err(|error| {
        let place = source.place(error.span().unwrap_or_default());
        let is_escape = place.before().ends_with('\\');
        let error = Error::at(place, error.message());
        if is_escape {
            error.note("within 'single quotes' a `\\` stands for itself")
        } else {
            error
        }
    })
}

/// The value `text` of the TOML string at `place`. Errors in it point to its own characters, or
/// to the whole string if that has escapes.
fn excerpt(text: &str, place: Place) -> Excerpt {
    let start = place.span().start;
    match place.text().find(text) {
        Some(at) => Excerpt::of(place.source().place(start + at..start + at + text.len())),
        None => Excerpt::replacing(text.to_owned(), place),
    }
}

impl<'a> Table<'a> {
    pub(super) fn new(table: &'a DeTable<'a>, place: Place) -> Self {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let fields = entries.into_iter().map(|(key, value)| Field {
            key: excerpt(key.get_ref(), place.source().place(key.span())),
            value,
        });
        Self { fields: fields.collect(), place }
    }

    /// Refuses any key but `known`. `what` names the table, as in "a model".
    pub(super) fn allow(&self, what: &str, known: &[&str]) -> Result<()> {
        let Some(field) = self.fields.iter().find(|field| !known.contains(&field.key.text()))
        else {
            return Ok(());
        };
        let key = field.key.text();
        let error = Error::at(field.key.whole(), format!("{what} has no key `{key}`"));
        let is_top_table = known.contains(&"version");
        let error = if !is_top_table && is_top_key(key) {
            error.note(format!("for the whole suite, put `{key}` above the first `[table]`"))
        } else {
            error.offering(key, known)
        };
        Err(error.note(format!("its keys: {}", known.join(", "))))
    }

    pub(super) fn get(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key.text() == key)
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<Excerpt>> {
        self.get(key).map(Field::text).transpose()
    }

    pub(super) fn required(&self, what: &str, key: &str) -> Result<Excerpt> {
        let article = if key.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" };
        let missing = |place| Error::at(place, format!("{what} needs {article} `{key}`"));
        let text = self.text(key)?.ok_or_else(|| missing(self.place.clone()))?;
        if text.text().trim().is_empty() { Err(missing(text.whole())) } else { Ok(text) }
    }

    /// A list of strings. One string is a list of one, and a missing key an empty list.
    pub(super) fn texts(&self, key: &str) -> Result<Vec<Excerpt>> {
        self.get(key).into_iter().flat_map(Field::items).map(|item| item.text()).collect()
    }

    pub(super) fn tables(&self, key: &str) -> Result<Vec<Table<'a>>> {
        self.get(key).into_iter().flat_map(Field::items).map(|item| item.table()).collect()
    }

    pub(super) fn parsed<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.get(key).map(Field::parsed).transpose()
    }

    /// A number or a text, as `read` takes it.
    pub(super) fn quantity<T>(&self, key: &str, read: fn(&str) -> Result<T>) -> Result<Option<T>> {
        let quantity = |field: &Field| {
            let text = match field.value.get_ref() {
                DeValue::Float(_) => field.parsed::<f64>()?.to_string(),
                _ => field.scalar()?.text().to_owned(),
            };
            read(&text).map_err(|error| error.or_at(field.place()))
        };
        self.get(key).map(quantity).transpose()
    }

    /// The fields of the table under `key`, if there is one.
    pub(super) fn fields_of(&self, key: &str) -> Result<Vec<Field<'a>>> {
        self.get(key).map_or(Ok(Vec::new()), |field| Ok(field.table()?.fields))
    }
}

impl<'a> Field<'a> {
    pub(super) fn place(&self) -> Place {
        self.key.whole().source().place(self.value.span())
    }

    pub(super) fn is_list(&self) -> bool {
        self.value.get_ref().is_array()
    }

    pub(super) fn text(&self) -> Result<Excerpt> {
        let text = self.value.get_ref().as_str().ok_or_else(|| self.expected("a string"))?;
        Ok(excerpt(text, self.place()))
    }

    /// A string, or a whole number or truth value as text.
    pub(super) fn scalar(&self) -> Result<Excerpt> {
        let text = match self.value.get_ref() {
            DeValue::String(_) => return self.text(),
            DeValue::Integer(_) => self.parsed::<i64>()?.to_string(),
            DeValue::Boolean(value) => value.to_string(),
            _ => return Err(self.expected("a string, a whole number, true or false")),
        };
        Ok(Excerpt::replacing(text, self.place()))
    }

    pub(super) fn table(&self) -> Result<Table<'a>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Table::new(table, self.place()))
    }

    pub(super) fn parsed<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.value.clone().into_deserializer()).map_err(|error| self.refused(&error))
    }

    /// Serde's complaint about this value, in the words of a suite.
    pub(super) fn refused(&self, error: &toml::de::Error) -> Error {
        let message = error.message().replace("unknown variant", "unknown value");
        // The message quotes the wrong value, and then each right one, in backquotes.
        let quoted = error.message().split('`').skip(1).step_by(2);
        let choices = quoted.skip(1);
        Error::at(self.place(), format!("`{}`: {message}", self.key.text()))
            .offering(self.value.get_ref().as_str().unwrap_or_default(), choices)
    }

    /// The items of a list, or else the field itself.
    pub(super) fn items(&self) -> Vec<Self> {
        match self.value.get_ref().as_array() {
            Some(items) => {
                items.iter().map(|value| Self { key: self.key.clone(), value }).collect()
            }
            None => vec![self.clone()],
        }
    }

    fn expected(&self, wanted: &str) -> Error {
        let (key, found) = (self.key.text(), self.value.get_ref().type_str());
        Error::at(self.place(), format!("`{key}` takes {wanted}, not this {found}"))
    }
}
