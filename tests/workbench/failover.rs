use crate::common::lariat;
use crate::{codes, result};

#[test]
fn the_requirements_pass_their_tests_with_no_warning() {
    let output = lariat(&["test", "examples/failover", "--strict"]);
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn the_requirements_hold_and_only_the_waived_one_has_a_finding() {
    let output = lariat(&["check", "examples/failover/lariat.toml", "--format", "json"]);
    let report = output.json();
    let results = report["results"].as_array().unwrap().iter();
    let found: Vec<_> = results.filter(|result| !codes(result).is_empty()).collect();
    assert_eq!((output.status, codes(&report).contains(&"stale-waiver")), (0, false));
    assert!(found[0]["findings"][0]["notes"].to_string().contains("waived: With one server"));
    assert_eq!(found, [result(&report, "ltl:follows-the-meeting", Some("one-client:SERVERS=1"))]);
    assert!(!codes(&report).contains(&"needless-assumption"), "{:#}", report["findings"]);
}

#[test]
fn the_draft_has_a_livelock_and_a_vacuous_property() {
    let report = lariat(&["check", "examples/failover/draft.toml", "--format", "json"]).json();
    let vacuous = |model| &result(&report, "ltl:follows-the-meeting", Some(model))["vacuous"];
    assert!(vacuous("one-server") == true && vacuous("two-servers") == false);
    let livelock = &result(&report, "ltl:enters", Some("two-servers"))["counterexample"]["cycle"];
    for is_up in [false, true] {
        let sets_link = |step: &serde_json::Value| step["changes"]["up[0]"] == is_up;
        assert!(livelock.as_array().unwrap().iter().any(sets_link), "{livelock:#}");
    }
}
