use std::path::{Path, PathBuf};

use super::{Reading, Suite, read};
use crate::base::{Diagnostic, Result, Source};
use crate::product::options::Fairness;
use crate::properties::report::{Expect, Finding};

fn suite(text: &str) -> Result<Suite> {
    read::suite(&Source::new("lariat.toml", text), Path::new("project"))
}

fn first_property(text: &str) -> Result<Reading> {
    let suite = suite(text)?;
    suite.common_reader(&|_| None).property(&suite.properties[0])
}

fn with_atoms(atoms: &str) -> Result<Reading> {
    first_property(&format!("[atoms]\n{atoms}\n[[property]]\nname = 'p'\nltl = 'G a'"))
}

#[test]
fn settings_models_and_properties_are_read() {
    let suite = suite(
        "fairness = 'weak'\nassume = 'GF up'\nmax_states = '2k'
         [[model]]\npath = 'm.pml'\ndefines = { N = 0x10, LOSSY = true, A = 'x' }
         [[property]]\nname = 'p'\nltl = 'F a'\nexpect = 'possible'\nmodels = ['m.pml']",
    )
    .unwrap();
    assert_eq!(suite.restrictions.fairness, Some(Fairness::Weak));
    assert_eq!(suite.settings.max_states, Some(2000));
    assert_eq!(suite.restrictions.assumptions[0].text(), "GF up");
    assert_eq!(suite.models[0].path, Some(PathBuf::from("project/m.pml")));
    let defines = suite.models[0].defines.iter().map(|(name, value)| format!("{name}={value}"));
    assert!(defines.eq(["N=16", "LOSSY=true", "A=x"]));
    assert_eq!(suite.properties[0].expect, Expect::Possible);
    assert!(suite.properties[0].applies_to("m.pml") && !suite.properties[0].applies_to("other"));
}

#[test]
fn letter_case_counts_in_names_but_not_in_choices() {
    let suite = suite(
        "fairness = 'WEAK'\nsyntax = 'Spin'
         [[model]]\npath = 'm.pml'\nkind = 'Promela'\ndefines = { kind = 'Big' }
         [[property]]\nname = 'p'\nltl = 'F a'\nexpect = 'Possible'",
    )
    .unwrap();
    assert_eq!(suite.restrictions.fairness, Some(Fairness::Weak));
    assert_eq!(suite.models[0].defines[0].1, "Big");
    assert_eq!(suite.properties[0].expect, Expect::Possible);
}

#[test]
fn mistakes_are_refused_with_their_place_and_a_way_out() {
    let property = "[[property]]\nname = 'p'\n";
    let pattern = |fields: &str| format!("{property}pattern = {{ {fields} }}");
    for (text, place, words) in [
        ("fairnes = 'weak'".to_owned(), "1:1", "did you mean `fairness`?"),
        ("fairness = 'week'".to_owned(), "1:12", "did you mean `weak`?"),
        ("\ntimeout = 'soon'".to_owned(), "2:11", "`timeout`"),
        ("version = 2\nfuture = 1".to_owned(), "1:11", "version 2"),
        ("[[model]]\npath = 'm'\nvacuity = 'warn'".to_owned(), "3:1", "above the first"),
        ("[atoms]\nassume = 'GF a'".to_owned(), "2:1", "above the first"),
        ("[[model]]\npath = 'm'\n[[model]]\npath = 'm'".to_owned(), "4:9", "duplicate model"),
        ("[[model]]\ncommand = 'python m.py'".to_owned(), "2:12", "list of arguments"),
        ("[[waiver]]\nproperty = 'p'\nreason = ' '".to_owned(), "3:11", "needs a `reason`"),
        (format!("{property}ltl = 'a'\n{property}ltl = 'b'"), "5:8", "duplicate property"),
        (format!("{property}ltl = 'a'\nmodels = ['m']"), "4:12", "no model `m`"),
        (format!("{property}ltl = 'G(a -> )'"), "3:15", ""),
        (format!("{property}ltl = \"a /\\ b\""), "3:12", "single quotes"),
        (property.to_owned(), "1:1", "exactly one of"),
        (pattern("name = 'respons'"), "3:21", "did you mean `response`?"),
        (pattern("name = 'response', trigger = 'a'"), "3:11", "needs `response`"),
        (pattern("name = 'absence', even = 'a'"), "3:31", "did you mean `event`?"),
        (pattern("name = 'stability', scope = 'after'"), "3:42", "its scopes: globally"),
    ] {
        let message = first_property(&text).unwrap_err().to_string();
        assert!(message.starts_with(&format!("lariat.toml:{place}:")), "{text}: {message}");
        assert!(message.contains(words), "{text}: {message}");
    }
}

#[test]
fn atoms_may_use_each_other_and_the_model_s_name() {
    let reading = with_atoms("a = 'a && b'\nb = 'n > 2'").unwrap();
    assert_eq!(reading.text(), "G a");
    assert_eq!(reading.expanded(&reading.formula).to_string(), "G(a & n > 2)");
}

#[test]
fn circular_temporal_and_exploding_atoms_are_refused() {
    let message = |atoms: &str| with_atoms(atoms).unwrap_err().to_string();
    assert!(message("a = 'b'\nb = '!a'").contains("a -> b -> a"));
    assert!(message("a = 'F b'").contains("temporal"));
    let doubling: Vec<_> = (0..40).map(|n| format!("a{n} = 'a{0} | !a{0}'", n + 1)).collect();
    assert!(message(&format!("a = 'a0'\n{}", doubling.join("\n"))).contains("too large"));
}

#[test]
fn a_waiver_matches_its_subformula_in_any_spelling() {
    let text = "[[waiver]]\nproperty = 'p'\nsubformula = '<> (a&&b)'\nreason = 'known'";
    let waiver = &suite(text).unwrap().waivers[0];
    let about = |text: &str| Finding {
        subformula: Some(text.to_owned()),
        ..Diagnostic::warning("irrelevant-subformula", "").into()
    };
    assert!(waiver.covers("ltl:p", Some("m"), &about("F(a & b)")));
    assert!(!waiver.covers("ltl:p", Some("m"), &about("F a")));
    let for_one = super::Waiver { models: Some(vec!["m".to_owned()]), ..waiver.clone() };
    let covers = |model| for_one.covers("ltl:p", model, &about("F(a & b)"));
    assert_eq!([Some("m"), Some("n"), None].map(covers), [true, false, false]);
    assert!(!waiver.covers("ltl:q", Some("m"), &about("F(a & b)")));
}
