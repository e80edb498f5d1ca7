//! A verdict depends on the model's text, its settings and its own formula, and on nothing else.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use crate::common::Folder;

const SUITES: u64 = 30;
const PROPERTIES: usize = 5;
const LABELS: [&str; 3] = ["A", "B", "C"];

fn pick<'a>(random: &mut Rng, options: &[&'a str]) -> &'a str {
    options[random.usize(..options.len())]
}

/// Its labels stand on plain statements, on jumps, in options and in atomic sequences.
fn process(random: &mut Rng, name: &str) -> String {
    let simple =
        ["x = 1 - x", "y = (y + 1) % 3", "own = x", "own = 1 - own", "x == 0", "c!x", "c?own"];
    let statement = |label: &&str| {
        let (first, second) = (pick(random, &simple), pick(random, &simple));
        match random.u8(..6) {
            0 => format!("{first}; {label}: goto to{label}; to{label}: {second}"),
            1 => format!("if :: {label}: {first} :: {second} fi"),
            2 => format!("atomic {{ {first}; {label}: {second} }}"),
            3 => format!("do :: {first}; {label}: break :: {second} od"),
            _ => format!("{label}: {first}; {second}"),
        }
    };
    let body = LABELS.iter().map(statement).collect::<Vec<_>>().join(";\n");
    let end = pick(random, &["goto A", "assert(y != 2)", "skip"]);
    format!("active proctype {name}() {{ bit own;\n{body};\n{end} }}\n")
}

fn formula(random: &mut Rng) -> String {
    let mut atom = || {
        let (process, label) = (pick(random, &["P", "Q"]), pick(random, &LABELS));
        match random.u8(..8) {
            0..4 => format!("{process}@{label}"),
            4 => format!("{process}:own == 1"),
            _ => pick(random, &["x == 1", "y == 2", "len(c) > 0", "_last == 1", "timeout"])
                .to_owned(),
        }
    };
    let (a, b) = (atom(), atom());
    let shapes = ["G(#a -> #b)", "G(#a -> F #b)", "F #a", "G(#a -> X #b)", "!#a W #b", "G !#a"];
    pick(random, &shapes).replace("#a", &format!("({a})")).replace("#b", &format!("({b})"))
}

/// What each check came to, and the codes of its findings.
fn outcomes(folder: &Folder, arguments: &[&str]) -> BTreeMap<String, String> {
    let report = folder.lariat(&[arguments, &["--format", "json"]].concat()).json();
    let outcome = |result: &Value| {
        let codes = super::column(&result["findings"], "code");
        (
            result["name"].to_string(),
            format!("{} {} {codes:?}", result["verdict"], result["status"]),
        )
    };
    report["results"].as_array().unwrap().iter().map(outcome).collect()
}

#[test]
fn selection_shards_and_other_properties_change_no_verdict() {
    let mut seen = Vec::new();
    for seed in 0..SUITES {
        let random = &mut Rng::with_seed(seed);
        let model = format!(
            "bit x; byte y; chan c = [1] of {{ bit }};\n{}{}",
            process(random, "P"),
            process(random, "Q")
        );
        let head = pick(random, &["", "", "fairness = 'weak'\n", "assume = ['GF(x == 0)']\n"]);
        let head = format!("{head}[[model]]\npath = 'm.pml'\n");
        let property = |at| format!("[[property]]\nname = 'p{at}'\nltl = '{}'\n", formula(random));
        let properties: Vec<_> = (0..PROPERTIES).map(property).collect();
        let suite = head.clone() + &properties.concat();
        let mut folder = Folder::new().with("m.pml", &model).with("lariat.toml", &suite);
        let (whole, story) = (outcomes(&folder, &["check"]), format!("{model}\n{suite}"));

        let mut alone = outcomes(&folder, &["check", "--only", "assert,deadlock"]);
        for (at, property) in properties.iter().enumerate() {
            folder = folder.with("one.toml", head.clone() + property);
            let own = outcomes(&folder, &["check", "one.toml", "--only", "ltl"]);
            assert_eq!(outcomes(&folder, &["check", "--only", &format!("p{at}")]), own, "{story}");
            alone.extend(own);
        }
        assert_eq!(alone, whole, "{story}");

        for part in ["1", "2", "3"] {
            let shard = ["check", "--shard", &format!("{part}/3"), "--format", "json"];
            let report = folder.lariat(&shard).stdout;
            folder = folder.with(part, report);
        }
        assert_eq!(outcomes(&folder, &["merge", "1", "2", "3"]), whole, "{story}");
        seen.extend(whole.into_values());
    }
    for status in ["passed", "failed", "vacuous"] {
        assert!(seen.iter().filter(|it| it.contains(status)).count() >= 10, "few were {status}");
    }
}
