//! Names that look like syntax stay text in every output.

use serde_json::json;

use super::common::Folder;

const NAME: &str = "say \"hi\" */ ]]> & <script>alert(1)</script>\nnext";

fn atom() -> String {
    format!("\"{}\"", NAME.replace('"', "\\\""))
}

#[track_caller]
fn assert_is_escaped(markup: &str) {
    assert!(markup.contains("alert(1)"), "the name is missing: {markup}");
    assert!(!markup.contains("<script>alert") && !markup.contains("(1)</script>"), "{markup}");
}

#[test]
fn in_automata() {
    let (folder, formula) = (Folder::new(), format!("{} U b", atom()));
    let write = |format, file| {
        let output = folder.lariat(&["translate", &formula, "--format", format, "-o", file]);
        assert_eq!(output.status, 0, "{output:?}");
        folder.read(file)
    };
    let hoa = write("hoa", "a.hoa");
    assert_eq!(folder.lariat(&["translate", "--from", "a.hoa", "--format", "hoa"]).stdout, hoa);

    write("never", "claim.pml");
    let read_back = folder.lariat(&["translate", "--from", "claim.pml", "--format", "hoa"]);
    assert!(read_back.stdout.contains(&atom().replace('\n', " ")), "{read_back:?}");
    assert!(read_back.stdout.contains("States: 2\n"), "{read_back:?}");

    assert!(
        write("dot", "a.dot")
            .contains(r#"say \"hi\" */ ]]> &amp; <script>alert(1)</script>\lnext"#)
    );
    assert_is_escaped(&write("svg", "a.svg"));
    assert_eq!(write("stats", "stats").lines().count(), 1);
    assert_eq!(
        folder.lariat(&["simplify", &formula, "--format", "json"]).json()["formulas"][0]["simplified"],
        format!("({}) U b", atom())
    );
}

#[test]
fn in_reports_and_runs() {
    let (name, formula) = (json!(NAME), json!(format!("G !{}", atom())));
    let suite = format!(
        "[[model]]\nname = {name}\npath = 'm.hoa'\n[[property]]\nname = {name}\ndescription = {name}\nltl = {formula}\n"
    );
    let model = format!(
        "HOA: v1 Start: 0 AP: 1 {0} Acceptance: 0 t --BODY-- State: [0] 0 {0} 0 --END--",
        atom()
    );
    let folder = Folder::new().with("lariat.toml", suite).with("m.hoa", model);
    let files = ["--html=page.html", "--junit=junit.xml", "--sarif=out.sarif", "--save=runs"];
    let output = folder.lariat(&[&["check", "--format=json", "--only=ltl"], &files[..]].concat());
    assert_eq!((output.status, &output.json()["results"][0]["model"]), (1, &name), "{output:?}");
    assert_is_escaped(&folder.read("page.html"));
    assert_is_escaped(&folder.read("junit.xml"));
    let sarif: serde_json::Value = serde_json::from_str(&folder.read("out.sarif")).unwrap();
    assert!(sarif["runs"][0]["results"].to_string().contains("alert(1)"));

    let runs: Vec<_> =
        folder.path("runs").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(runs.len() == 1 && runs[0].is_file(), "{runs:?}");
    assert_is_escaped(
        &folder.lariat(&["replay", runs[0].to_str().unwrap(), "--format=svg"]).stdout,
    );
}

#[test]
fn in_state_graphs() {
    let model = format!(
        "HOA: v1 Start: 0 AP: 1 {} Acceptance: 0 t --BODY-- State: [0] 0 0 --END--",
        atom()
    );
    let folder = Folder::new().with("m.hoa", model);
    for format in ["hoa", "dot", "aut"] {
        let file = format!("copy.{format}");
        assert_eq!(folder.lariat(&["explore", "m.hoa", "--format", format, "-o", &file]).status, 0);
        let counts = folder.lariat(&["explore", &file, "--format=json"]).json();
        assert_eq!((&counts["states"], &counts["transitions"]), (&json!(1), &json!(1)), "{format}");
    }
}
