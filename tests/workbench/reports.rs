use crate::common::Folder;

const MODEL: &str = "byte n; bool never_set; chan c = [1] of { byte };
active proctype P() { do :: c!n; n = (n + 1) % N od }
active proctype Q() { do :: c?_ od }";

const SUITE: &str = "
model = [
    { name = 'small', path = 'm.pml', defines = { N = 2 } },
    { name = 'large', path = 'm.pml', defines = { N = 4 } },
]
property = [
    { name = 'low', ltl = 'G(n < 3)' },
    { name = 'wraps', ltl = 'G F(n == 0)' },
    { name = 'idle', ltl = 'G(never_set -> F(n == 1))' },
]";

fn project() -> Folder {
    Folder::new().with("m.pml", MODEL).with("lariat.toml", SUITE)
}

fn sharded() -> Folder {
    (1..=3).fold(project(), |folder, index| {
        let output =
            folder.lariat(&["check", "--shard", &format!("{index}/3"), "--format", "json"]);
        folder.with(&format!("{index}.json"), output.stdout)
    })
}

#[test]
fn merged_shards_are_the_whole_report() {
    let folder = sharded();
    let whole = folder.lariat(&["check", "--format", "json"]);
    let merged = folder.lariat(&["merge", "3.json", "1.json", "2.json", "--format", "json"]);
    let outcomes = |report: serde_json::Value| -> Vec<_> {
        let keys = ["name", "model", "verdict", "vacuous", "findings"];
        report["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| keys.map(|key| it[key].clone()))
            .collect()
    };
    assert_eq!((merged.status, outcomes(merged.json())), (1, outcomes(whole.json())));
}

#[test]
fn a_missing_repeated_empty_or_foreign_shard_is_refused() {
    let folder = sharded().with("empty.json", "").with("other.json", "{\"schema\": 1}");
    let folder = folder.with("lariat.toml", SUITE.replace("n < 3", "n < 4"));
    let newer = folder.lariat(&["check", "--shard", "3/3", "--format", "json"]).stdout;
    let folder = folder.with("newer.json", newer);
    for (last, words) in [
        (&[][..], "shard 3/3 is missing"),
        (&["3.json", "2.json"], "shard 2/3 is in both"),
        (&["empty.json"], "did not finish"),
        (&["other.json"], "is not a report"),
        (&["newer.json"], "do not belong together"),
    ] {
        let output = folder.lariat(&[&["merge", "1.json", "2.json"], last].concat());
        assert!(output.status == 2 && output.stderr.contains(words), "{output:?}");
    }
}

#[test]
fn the_json_alone_gives_the_same_files() {
    let folder = project();
    let files = ["--html", "r.html", "--junit", "r.xml", "--sarif", "r.sarif"];
    let read = |folder: &Folder| ["r.html", "r.xml", "r.sarif"].map(|name| folder.read(name));
    let json = folder.lariat(&[&["check", "--format", "json"], &files[..]].concat()).stdout;
    let elsewhere = Folder::new().with("r.json", json);
    assert_eq!(elsewhere.lariat(&[&["merge", "r.json"], &files[..]].concat()).status, 1);
    assert!(read(&folder) == read(&elsewhere));
    let [html, junit, sarif] = read(&folder);
    assert!(html.contains("active proctype Q()") && html.contains("<mark>F(n == 1)</mark>"));
    assert_eq!(junit.matches("<failure").count(), 3);
    assert!(sarif.contains("irrelevant-subformula") && sarif.contains("codeFlows"));
}

#[test]
fn pictures_come_without_graphviz() {
    let folder = project();
    let mut command = crate::common::command(&folder.path(""));
    crate::common::run(command.env("PATH", "").args(["check", "--html", "r.html"]));
    assert!(folder.read("r.html").contains("<ellipse"));
}
