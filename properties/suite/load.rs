//! Opening the models of a suite.

use super::{ModelEntry, Suite};
use crate::base::{Error, Result};
use crate::models::{Kind, LoadedModel, Loader};

/// A suite with its models open, for a [`Checker`](crate::properties::Checker) to check as
/// `lariat check` does.
///
/// ```
/// use lariat::models::Loader;
/// use lariat::properties::{Checker, Suite};
///
/// let suite = Suite::read("examples/door/lariat.toml")?.load(&Loader::new())?;
/// let report = Checker::new(&suite).run()?;
/// assert_eq!(report.results()[0].model(), Some(suite.models()[0].name()));
/// # Ok::<(), lariat::Error>(())
/// ```
#[derive(Debug)]
pub struct LoadedSuite {
    pub(crate) suite: Suite,
    pub(crate) models: Vec<LoadedModel>,
}

impl Suite {
    /// Opens every model but those in Rust, which their own tests check. This starts the programs
    /// that the suite names.
    pub fn load(&self, loader: &Loader) -> Result<LoadedSuite> {
        self.load_only(self.models.iter().map(ModelEntry::name), loader)
    }

    /// The same for the models with these names. A define of `loader` takes the place of a list.
    pub fn load_only(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        loader: &Loader,
    ) -> Result<LoadedSuite> {
        let names: Vec<_> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        let known = || self.models.iter().map(ModelEntry::name);
        if let Some(name) =
            names.iter().find(|name| !self.models.iter().any(|it| it.is_called(name)))
        {
            let error = Error::new(format!("there is no model called `{name}`"));
            return Err(error.offering(name, known()));
        }
        let mut suite = self.clone();
        let named = self.models.iter().filter(|entry| names.iter().any(|it| entry.is_called(it)));
        let chosen: Vec<_> = named.map(|entry| suite.variant(entry, loader)).collect();
        let chosen = suite.models.iter().filter(|entry| chosen.contains(&entry.name));
        let (in_rust, others): (Vec<_>, Vec<_>) =
            chosen.partition(|it| it.kind == Some(Kind::Rust));
        // With nothing else to check, a Rust model is refused rather than left out.
        let entries = if others.is_empty() { in_rust } else { others };
        let models =
            entries.iter().map(|entry| loader.load(entry.name.clone(), suite.origin(entry)));
        Ok(LoadedSuite { models: models.collect::<Result<_>>()?, suite })
    }

    /// The name of the variant of `entry` that has the loader's defines, which is added if it is new.
    /// A result must never bear the name of one value and be of another.
    fn variant(&mut self, entry: &ModelEntry, loader: &Loader) -> String {
        let variant = entry.with_values(|define| loader.value_of(define));
        self.overridden.extend((variant.name != entry.name).then(|| entry.name.clone()));
        if let Some((shared, _)) = &variant.varies
            && self.models.iter().all(|known| known.name != variant.name)
        {
            let of_properties = self.properties.iter_mut().map(|it| &mut it.models);
            let lists = of_properties.chain(self.waivers.iter_mut().map(|it| &mut it.models));
            lists
                .flatten()
                .filter(|it| it.contains(shared))
                .for_each(|it| it.push(variant.name.clone()));
            self.models.push(variant.clone());
        }
        variant.name
    }
}

impl LoadedSuite {
    /// The models, in the suite's order.
    pub fn models(&self) -> &[LoadedModel] {
        &self.models
    }
}
