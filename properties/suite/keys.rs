//! The keys that each table of a suite may have.

pub(super) const SUITE_KEYS: [&str; 21] = [
    "version",
    "model",
    "atoms",
    "variables",
    "assume",
    "property",
    "waiver",
    "syntax",
    "fairness",
    "fair",
    "vacuity",
    "witness",
    "cycles",
    "search",
    "threads",
    "reduce",
    "bitstate",
    "seed",
    "max_states",
    "max_memory",
    "timeout",
];
pub(super) const MODEL_KEYS: [&str; 21] = [
    "name",
    "path",
    "defines",
    "include",
    "kind",
    "command",
    "patience",
    "never",
    "at_end",
    "by",
    "atoms",
    "prelude",
    "fairness",
    "assume",
    "fair",
    "only",
    "skip",
    "expect",
    "timeout",
    "max_states",
    "max_memory",
];
pub(super) const PROPERTY_KEYS: [&str; 12] = [
    "name",
    "description",
    "ltl",
    "file",
    "pattern",
    "expect",
    "models",
    "accepts",
    "rejects",
    "fairness",
    "assume",
    "fair",
];
pub(super) const WAIVER_KEYS: [&str; 5] = ["property", "subformula", "code", "model", "reason"];
pub(super) const MUTANT_WAIVER_KEYS: [&str; 5] = ["original", "mutated", "file", "line", "reason"];

/// Whether `key` is a plain value at the top of a suite, which TOML gives to the last table if
/// it is written below one.
pub(super) fn is_top_key(key: &str) -> bool {
    SUITE_KEYS.contains(&key)
        && !["model", "atoms", "variables", "property", "waiver"].contains(&key)
}
