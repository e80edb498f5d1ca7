//! Logs that are followed by key.

use lariat::models::Loader;
use lariat::product::AtEnd;
use lariat::properties::{Checker, Status, Verdict};
use serde_json::json;

use crate::common::Folder;
use crate::{assert_refused, check, results};

const ANSWERED: &str = "G(event == request -> F event == response)";
const LOG: &str =
    "id,event\n49,request\n50,request\n49,response\n51,request\n52,request\n51,response\n";

#[test]
fn one_keys_response_does_not_answer_another() {
    let folder = Folder::new().with("a.csv", LOG);
    assert_eq!(check(&folder, &["a.csv", "--at-end", "stutter"], &[ANSWERED]).status, 0);
    let output = check(&folder, &["a.csv", "--at-end", "stutter", "--by", "ID"], &[ANSWERED]);
    let key = |key, row| json!({"key": key, "verdict": "violated", "row": row, "pending": [{"formula": "event == response", "row": row}]});
    assert_eq!(
        (output.status, &results(&output)[0]["keys"]),
        (1, &json!([key("50", 2), key("52", 5)]))
    );
    let text = folder.lariat(&["check", "a.csv", "--by", "id", "--ltl", ANSWERED]);
    assert!(
        text.status == 4
            && text.stdout.contains("pending for id 50 since row 2 (line 3: event = request)"),
        "{text:?}"
    );
    assert!(text.stdout.ends_with("(6 rows)\n"));
}

#[test]
fn a_suite_names_the_column_and_lends_it_to_another_log() {
    let suite = format!(
        "[[model]]\npath = 'a.csv'\nby = 'id'\nat_end = 'stutter'\n[[property]]\nname = 'p'\nltl = '{ANSWERED}'"
    );
    let folder = Folder::new().with("a.csv", LOG).with("b.csv", LOG).with("lariat.toml", suite);
    assert_eq!(check(&folder, &[], &[]).status, 1);
    assert_eq!(check(&folder, &["b.csv", "--suite", ".", "--at-end", "stutter"], &[]).status, 1);
}

#[test]
fn a_column_of_keys_that_is_not_there_is_refused() {
    let folder = Folder::new()
        .with("a.csv", LOG)
        .with("a.jsonl", r#"{"id": 1, "a": true}"#)
        .with("m.pml", "bool a; init { a = 1 }");
    assert_refused(&check(&folder, &["a.csv", "--by", "ids"], &[ANSWERED]), "did you mean `id`");
    assert_refused(&check(&folder, &["a.jsonl", "--by", "user"], &["F a"]), "no key `user`");
    assert_refused(&check(&folder, &["m.pml", "--by", "id"], &["F a"]), "is no log");
}

#[test]
fn each_key_is_judged_as_its_rows_alone_are() {
    let formulas = [
        "G(a -> F b)",
        "G(a -> X b)",
        "G(b -> O a)",
        "G(b -> Y(!b S a))",
        "G(a -> G !b)",
        "G(a -> F[0..2] b) & G(n < 3)",
        "G F a",
        "F b",
        "!b W a",
        "G(n >= prev(n))",
        "G(a -> F n > prev(n))",
        "forall i in 1 .. 2: G(n == i -> X a)",
    ];
    let (mut random, mut failing) = (fastrand::Rng::with_seed(3), 0);
    for turn in 0..24 {
        let mut cell = |bound| random.u8(..bound);
        let rows: Vec<_> = (0..14)
            .map(|_| {
                (["", "k1", "K1", "k2"][usize::from(cell(4))], cell(3) / 2, cell(3) / 2, cell(3))
            })
            .collect();
        let at_end = [AtEnd::Unknown, AtEnd::Stutter][turn % 2];
        let report = |only: Option<&str>| {
            let rows = rows.iter().filter(|row| only.is_none_or(|key| row.0 == key));
            let (name, text) = match turn % 4 < 2 {
                true => (
                    "a.csv",
                    rows.fold("id,a,b,n\n".to_owned(), |all, (id, a, b, n)| {
                        all + &format!("{id},{a},{b},{n}\n")
                    }),
                ),
                false => (
                    "a.jsonl",
                    rows.map(|(id, a, b, n)| {
                        json!({"id": id, "a": a, "b": b, "n": n}).to_string() + "\n"
                    })
                    .collect(),
                ),
            };
            let log = Loader::new().parse(name, &text).ok()?;
            let checker = Checker::new(&log).at_end(at_end);
            if only.is_some() { checker } else { checker.by("id") }.formulas(formulas).ok()
        };
        let whole = report(None).unwrap();
        let alone: Vec<_> = ["", "K1", "k1", "k2"]
            .into_iter()
            .filter_map(|key| Some((key, report(Some(key))?)))
            .collect();
        for (at, result) in whole.results().iter().enumerate() {
            let verdicts = || alone.iter().map(|(key, it)| (*key, it.results()[at].verdict()));
            let expected: Vec<_> =
                verdicts().filter(|it| it.1 == Verdict::Violated).map(|it| it.0).collect();
            let mut found: Vec<_> = result
                .keys()
                .iter()
                .filter(|it| it.verdict() == Verdict::Violated)
                .map(|it| it.key())
                .collect();
            found.sort_unstable();
            let verdict = match verdicts().all(|it| it.1 == Verdict::Holds) {
                true => Verdict::Holds,
                false if expected.is_empty() => Verdict::Unknown,
                false => Verdict::Violated,
            };
            failing += found.len();
            assert_eq!(
                (result.verdict(), found),
                (verdict, expected),
                "{} on {rows:?}, {at_end:?}",
                formulas[at]
            );
        }
    }
    assert!(failing > 100);
}

#[test]
fn only_open_keys_take_memory() {
    let status = |last: &str| {
        let rows = (0..40_000).map(|id| format!("{id},request\n{id},{last}\n"));
        let text = rows.fold("id,event\n0,response\n".to_owned(), |all, it| all + &it);
        let log = Loader::new().parse("a.csv", &text).unwrap();
        let checker = Checker::new(&log).by("id").at_end(AtEnd::Pass).max_memory(1 << 20);
        checker.formula(ANSWERED).unwrap().status()
    };
    assert_eq!([status("response"), status("other")], [Status::Passed, Status::Unknown]);
}

#[test]
fn the_row_at_which_an_obligation_began_is_shown_however_early() {
    let log = format!("event\nidle\nshut\n{}write\n", "idle\n".repeat(50));
    let text = Folder::new()
        .with("a.csv", log)
        .lariat(&["check", "a.csv", "--ltl", "G(event == shut -> G event != write)"])
        .stdout;
    for shown in
        ["row  line", "event = shut", "⋮  43 rows", "the obligation began at row 2 (line 3)"]
    {
        assert!(text.contains(shown) && !text.contains("step"), "{text}");
    }
}

#[test]
fn rows_are_not_lost_to_a_new_header_or_to_keys_that_cannot_be_told_apart() {
    let request = |id: &str| format!("{{\"id\": {id}, \"event\": \"request\"}}\n");
    let folder = Folder::new()
        .with("grown.csv", "id,event\n1,request\n2,request\nid,event,host\n3,response,a\n")
        .with("keyless.csv", "id,event\n,request\n,response\n")
        .with("long.jsonl", request("123456789012345678901"))
        .with("a.jsonl", request("1.0"))
        .with("renamed.jsonl", request("2").replace("event", "kind"));
    for (files, cause) in [
        (&["grown.csv"][..], "the header of line 1 again"),
        (&["keyless.csv"], "has a value for `id`"),
        (&["long.jsonl"], "too many digits"),
        (&["a.jsonl", "renamed.jsonl"], "renamed.jsonl has no key `event`"),
    ] {
        let output = check(&folder, &[files, &["--by", "id"]].concat(), &[ANSWERED]);
        assert!(output.status == 2 && output.stderr.contains(cause), "{output:?}");
    }
}
