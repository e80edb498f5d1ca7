//! Suites: the properties, models and settings in a `lariat.toml`.
