//! Variables in JSON: `a.b` is a member, `q[0]` an item, and `len(q)` the length of an array.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::ltl::atom::{Scalar, Slot};
use crate::product::model::JsonValue;

/// Every variable in an object, by name. Nested objects give dotted names, and arrays stay whole.
pub(super) fn flattened(object: &JsonValue) -> Vec<(String, JsonValue)> {
    fn descend(name: String, value: &JsonValue, out: &mut Vec<(String, JsonValue)>) {
        match value {
            JsonValue::Object(members) if !members.is_empty() => {
                members.iter().for_each(|(key, it)| descend(format!("{name}.{key}"), it, out));
            }
            _ => out.push((name, value.clone())),
        }
    }
    let mut out = Vec::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        descend(key.clone(), value, &mut out);
    }
    out
}

/// Whether `name` is a member, an item or the length of the variable `outer`.
pub(super) fn is_part_of(name: &str, outer: &str) -> bool {
    let (inner, is_length) = len_argument(name).map_or((name, false), |array| (array, true));
    inner.strip_prefix(outer).is_some_and(|rest| match rest.chars().next() {
        Some(next) => matches!(next, '.' | '['),
        None => is_length,
    })
}

/// serde_json's message without its line and column, which refer to one row or state and not to the
/// user's file.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

/// The `q` of `len(q)`.
fn len_argument(name: &str) -> Option<&str> {
    name.strip_prefix("len(")?.strip_suffix(')')
}

/// Extracts some named values from JSON texts, and skips the rest without building it.
#[derive(Clone, Default)]
pub(super) struct Picker {
    root: Branch,
    /// The wanted names, indexed by slot.
    pub names: Vec<String>,
}

/// What is wanted of one JSON value: itself, its length, or some of its members or items.
#[derive(Clone, Default)]
struct Branch {
    own: Option<Slot>,
    length: Option<Slot>,
    members: Vec<(String, Branch)>,
    items: Vec<(usize, Branch)>,
}

/// The values from the latest text, indexed by slot.
#[derive(Clone, Default)]
pub(super) struct Picked {
    pub values: Vec<Scalar<'static>>,
    /// Whether each name was in any text so far, if only as null.
    pub was_seen: Vec<bool>,
    /// Whether each name was in the latest text.
    is_given: Vec<bool>,
    /// A name to which the latest text gives two values.
    ambiguous: Option<Slot>,
    /// Strings from earlier texts, kept to reuse their allocations.
    spare: Vec<String>,
}

impl Picker {
    /// Each dot in a name may be nesting or part of a key. All combinations are tried for a name
    /// with up to this many dots and brackets, and only some for a longer one, since their number
    /// is exponential.
    const MOST_AMBIGUOUS: usize = 6;

    /// Adds `name` to the wanted ones, and returns its slot.
    pub(super) fn slot(&mut self, name: &str) -> Slot {
        if let Some(known) = self.names.iter().position(|known| known == name) {
            return Slot(known);
        }
        let slot = Slot(self.names.len());
        self.names.push(name.to_owned());
        self.root.add_member(name, Self::MOST_AMBIGUOUS, &|branch| branch.own = Some(slot));
        if let Some(array) = len_argument(name) {
            self.root.add_member(array, Self::MOST_AMBIGUOUS, &|branch| branch.length = Some(slot));
        }
        slot
    }

    pub(super) fn pick(&self, text: &str, into: &mut Picked) -> serde_json::Result<()> {
        into.values.resize(self.names.len(), Scalar::Missing);
        into.was_seen.resize(self.names.len(), false);
        into.is_given.clear();
        into.is_given.resize(self.names.len(), false);
        into.ambiguous = None;
        for value in &mut into.values {
            if let Scalar::Text(text) = std::mem::take(value) {
                into.spare.push(text.into_owned());
            }
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        reader.deserialize_map(Seed { branch: &self.root, into })?;
        reader.end()?;
        if let Some(Slot(slot)) = into.ambiguous {
            let name = &self.names[slot];
            return Err(Error::custom(format!("this object gives `{name}` two different values")));
        }
        into.values.iter().try_for_each(|value| match *value {
            Scalar::Real(real) if real.abs() >= i64::MAX as f64 => refuse_if_rounded(real, text),
            _ => Ok(()),
        })
    }
}

/// serde_json gives a whole number of more than 64 bits as the nearest real one, so that two of
/// them could pass for equal.
#[cold]
fn refuse_if_rounded(real: f64, text: &str) -> serde_json::Result<()> {
    let mut numbers = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
    let is_exact = |it: &str| it.parse::<u64>().is_ok() || it.parse::<i64>().is_ok();
    match numbers
        .find(|it| !it.contains(['.', 'e', 'E']) && it.parse() == Ok(real) && !is_exact(it))
    {
        Some(whole) => Err(Error::custom(format!(
            "{whole} has too many digits for 64 bits; write it in quotes, or with `.0` to have it rounded"
        ))),
        None => Ok(()),
    }
}

impl Branch {
    /// serde_json reads no values that are nested deeper than this, so a longer path can only be
    /// one key.
    const LONGEST_PATH: usize = 128;

    /// Calls `mark` on each branch that `path` may mean: `a.b` is the key `a.b`, or the member `b`
    /// of `a`. `splits` is how many more dots may be part of a key.
    fn add_member(&mut self, path: &str, splits: usize, mark: &dyn Fn(&mut Self)) {
        let ends: Vec<_> = path.match_indices(['.', '[']).map(|(at, _)| at).collect();
        mark(child(&mut self.members, path.to_owned()));
        if ends.len() <= Self::LONGEST_PATH {
            for (skipped, &end) in ends.iter().enumerate().take(splits + 1) {
                let member = child(&mut self.members, path[..end].to_owned());
                member.add_suffix(
                    &path[end..],
                    if ends.len() > splits { 0 } else { splits - skipped },
                    mark,
                );
            }
        }
    }

    /// Likewise for the rest of a path after a key, which is empty or starts with `.` or `[`.
    fn add_suffix(&mut self, suffix: &str, splits: usize, mark: &dyn Fn(&mut Self)) {
        let item = || {
            let (index, rest) = suffix.strip_prefix('[')?.split_once(']')?;
            Some((index.parse().ok()?, rest))
        };
        if suffix.is_empty() {
            mark(self);
        } else if let Some(path) = suffix.strip_prefix('.') {
            self.add_member(path, splits, mark);
        } else if let Some((index, rest)) = item() {
            child(&mut self.items, index).add_suffix(rest, splits, mark);
        }
    }
}

fn child<K: PartialEq>(children: &mut Vec<(K, Branch)>, key: K) -> &mut Branch {
    let at = children.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
        children.push((key, Branch::default()));
        children.len() - 1
    });
    &mut children[at].1
}

/// Reads one JSON value, and stores what `branch` wants of it.
struct Seed<'a> {
    branch: &'a Branch,
    into: &'a mut Picked,
}

impl Seed<'_> {
    #[inline]
    fn set<E>(&mut self, slot: Option<Slot>, value: Scalar<'static>) -> Result<(), E> {
        if let Some(Slot(slot)) = slot {
            let Picked { values, was_seen, is_given, ambiguous, .. } = self.into;
            if is_given[slot] && values[slot] != value {
                *ambiguous = Some(Slot(slot));
            }
            (values[slot], was_seen[slot], is_given[slot]) = (value, true, true);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E: Error>(mut self) -> Result<(), E> {
        self.set(self.branch.own, Scalar::Missing)
    }

    fn visit_bool<E: Error>(mut self, truth: bool) -> Result<(), E> {
        self.set(self.branch.own, Scalar::Truth(truth))
    }

    fn visit_i64<E: Error>(mut self, whole: i64) -> Result<(), E> {
        self.set(self.branch.own, Scalar::Whole(whole.into()))
    }

    fn visit_u64<E: Error>(mut self, whole: u64) -> Result<(), E> {
        self.set(self.branch.own, Scalar::Whole(whole.into()))
    }

    fn visit_f64<E: Error>(mut self, real: f64) -> Result<(), E> {
        self.set(self.branch.own, Scalar::Real(real))
    }

    fn visit_str<E: Error>(mut self, text: &str) -> Result<(), E> {
        let mut own = self.into.spare.pop().unwrap_or_default();
        text.clone_into(&mut own);
        self.set(self.branch.own, Scalar::Text(own.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        if self.branch.own.is_some() {
            return Err(Error::custom("an atom reads a whole array; name an item, or `len` of it"));
        }
        let mut length = 0;
        while match self.branch.items.iter().find(|(index, _)| *index == length) {
            Some((_, branch)) => items.next_element_seed(Seed { branch, into: self.into })?,
            None => items.next_element::<IgnoredAny>()?.map(drop),
        }
        .is_some()
        {
            length += 1;
        }
        self.set(self.branch.length, Scalar::Whole(length as i128))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        if self.branch.own.is_some() {
            return Err(Error::custom("an atom reads a whole object; name a member of it"));
        }
        while let Some(wanted) = members.next_key_seed(Key(self.branch))? {
            match wanted {
                Some(branch) => members.next_value_seed(Seed { branch, into: self.into })?,
                None => members.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        Ok(())
    }
}

/// Reads a key, and gives the branch for it if that member is wanted.
struct Key<'a>(&'a Branch);

impl<'de, 'a> DeserializeSeed<'de> for Key<'a> {
    type Value = Option<&'a Branch>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_str(self)
    }
}

impl<'a> Visitor<'_> for Key<'a> {
    type Value = Option<&'a Branch>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E: Error>(self, key: &str) -> Result<Self::Value, E> {
        let is_it = |own: &str| own.bytes().next() == key.bytes().next() && own == key;
        Ok(self.0.members.iter().find(|(own, _)| is_it(own)).map(|(_, branch)| branch))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reaches_nested_and_dotted_keys_alike() {
        let mut picker = Picker::default();
        for name in ["http.status", "q[1].id", "len(q)", "absent"] {
            picker.slot(name);
        }
        let mut picked = Picked::default();
        for text in [
            r#"{"http": {"status": 200}, "q": [0, {"id": "x"}], "other": [{}]}"#,
            r#"{"len(q)": 2, "q[1].id": "x", "http.status": 200}"#,
        ] {
            picker.pick(text, &mut picked).unwrap();
            let expected =
                [Scalar::Whole(200), Scalar::Text("x".into()), Scalar::Whole(2), Scalar::Missing];
            assert_eq!(picked.values, expected);
        }
        assert_eq!(picked.was_seen, [true, true, true, false]);
    }
}
