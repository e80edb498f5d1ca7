//! Models that are programs, here shell scripts, and above all those that misbehave.

use std::process::Command;
use std::time::Duration;

use crate::common::Folder;
use crate::{assert_refused, assert_verdicts, check, results, verdicts};

const SUITE: &str = "[[model]]\nname = 'm'\ncommand = ['sh', 'm.sh', '$(touch expanded); *']\n";

/// It starts with `n` at 0, and says `answer` about every state.
fn script(answer: &str) -> String {
    format!(
        r#"id=0
while read -r line; do
  id=$((id + 1))
  case $line in
  *initial*) printf '{{"id": %s, "protocol": 1, "states": [{{"n": 0, "q": []}}]}}\r\n\n' $id ;;
  *) answers=; rest=$line
     while [ "$rest" != "${{rest#*\"n\"}}" ]; do
       rest=${{rest#*\"n\"}}; answers="$answers${{answers:+,}}"{answer}
     done
     printf '{{"id": %s, "answers": [%s]}}\n' $id "$answers" ;;
  esac
done"#
    )
}

const HONEST: &str = r#"'{"successors": [
    {"state": {"n": 0, "q": []}, "process": "idler"},
    {"state": {"q": [{"id": "x"}], "n": 1}, "process": 7, "action": "go", "failure": "went"},
    {"state": {"n": 1, "q": [{"id": "x"}]}, "process": 7}]}'"#;

fn folder(script: &str) -> Folder {
    Folder::new().with("lariat.toml", SUITE).with("m.sh", script)
}

fn honest() -> Folder {
    folder(&script(&HONEST.replace('\n', "")))
}

#[test]
fn a_step_is_made_fair_by_its_name_or_its_action() {
    let named = HONEST.replace('\n', "").replace(r#""process": 7}"#, r#""name": "quiet"}"#);
    let folder = folder(&script(&named));
    let status = |name| folder.lariat(&["check", "--ltl", "G F n", "--fair", name]).status;
    assert_eq!(["go", "quiet", "idle"].map(status), [0, 0, 1]);
}

#[test]
fn a_program_has_variables_processes_and_assertions() {
    let folder = honest();
    let cases = [("G(len(q) == n)", true), ("G(q[0].id == x <-> n)", true), ("F n", false)];
    assert_verdicts(&folder, &[], &cases);
    assert_verdicts(&folder, &["--fairness", "weak"], &[("F n", true)]);
    let safety = check(&folder, &[], &[]);
    assert_eq!(verdicts(&safety), ["violated", "holds"]);
    assert_eq!(results(&safety)[0]["counterexample"]["summary"], "went at step 1");
    // The order of a state's keys does not count, and no shell has read the arguments.
    assert_eq!(results(&safety)[1]["states"], 2);
    assert!(!folder.path("expanded").exists());
    assert_refused(&check(&folder, &[], &["F m"]), "no variable `m`");
}

#[test]
fn a_faulty_program_gets_a_clear_error() {
    let once = |line: &str| format!("read -r line; echo '{line}'; read -r line");
    let cases = [
        ("exit 3".to_owned(), "ended without an answer (exit status: 3)"),
        (once("Starting up"), "it wrote: Starting up"),
        (once(r#"{"error": "no database"}"#), "reports an error: no database"),
        (once(r#"{"id": 1, "protocol": 2, "states": []}"#), "speaks protocol 2"),
        (once(r#"{"id": 5, "protocol": 1, "states": []}"#), "the question's `id`"),
        (once(r#"{"id": 1, "protocol": 1, "states": [0.1]}"#), "as a string"),
        (script(r#"'{"succesors": []}'"#), "unknown field `succesors`"),
        (script("''"), "0 answers about 1 states"),
        (script(r#"'{"successors": [], "variables": {"n": '$id'}}'"#), "answered differently"),
        ("yes | tr -d '\\n'".to_owned(), "longer than the limit"),
    ];
    for (script, cause) in cases {
        assert_refused(&check(&folder(&script), &[], &["G n == 0"]), cause);
    }
    let missing = Folder::new().with("lariat.toml", "[[model]]\ncommand = ['./absent']");
    assert_refused(&missing.lariat(&["check"]), "absent");
}

#[test]
fn nothing_is_left_running() {
    let starts_helper = "sleep 600 & echo $! $$ > pids\n";
    let lingers = script(&HONEST.replace('\n', "")) + "\nwait";
    let cases =
        [("wait", "--patience=1", 2), ("wait", "--timeout=1", 4), (&lingers, "--seed=0", 0)];
    for (script, flag, status) in cases {
        let folder = folder(&format!("{starts_helper}{script}"));
        let output = check(&folder, &[flag], &["G n < 2"]);
        assert_eq!(output.status, status, "{output:?}");
        assert_eq!(output.stderr.contains("gave no answer"), status == 2);
        assert_all_gone(&folder);
    }
}

fn assert_all_gone(folder: &Folder) {
    for pid in folder.read("pids").split_whitespace() {
        // An orphan stays a zombie until the system collects it.
        let is_gone = || {
            std::thread::sleep(Duration::from_millis(20));
            let probe = format!("! kill -0 {pid} || grep -q zombie /proc/{pid}/status");
            Command::new("sh").args(["-c", &probe]).output().unwrap().status.success()
        };
        assert!((0..250).any(|_| is_gone()), "{pid} lives on");
    }
}

#[test]
fn a_second_interrupt_leaves_nothing_running() {
    // The program interrupts Lariat itself, so the signals come while it is waited for.
    let signals = "kill -INT $PPID; sleep 0.05; kill -INT $PPID";
    let folder = folder(&format!("sleep 600 & echo $! $$ > pids\n{signals}\nwait"));
    assert_eq!(check(&folder, &[], &["G n < 2"]).status, 4);
    assert_all_gone(&folder);
}

#[test]
fn a_program_with_no_initial_state_is_refused() {
    let folder = folder(&script("''").replace(r#"[{"n": 0, "q": []}]"#, "[]"));
    for command in ["check", "explore", "simulate"] {
        assert_refused(&folder.lariat(&[command, "lariat.toml"]), "no initial state");
    }
}

#[test]
fn a_saved_run_starts_no_program() {
    let folder = honest();
    check(&folder, &["--save", "runs"], &["F n"]);
    let saved = folder.read("runs/formula.json");
    assert!(!saved.contains("m.sh"));
    assert_refused(&folder.lariat(&["replay", "runs/formula.json"]), "name the program's suite");
    assert_eq!(folder.lariat(&["replay", "runs/formula.json", "lariat.toml"]).status, 0);

    let mut edited: serde_json::Value = serde_json::from_str(&saved).unwrap();
    edited["origin"] =
        serde_json::json!({"path": "mark.py", "launch": {"command": ["touch", "ran"]}});
    let folder = folder.with("edited.json", edited.to_string()).with("mark.py", "open('ran', 'w')");
    assert_refused(&folder.lariat(&["replay", "edited.json"]), "may not start");
    assert_refused(&folder.lariat(&["replay", "runs/formula.json", "m.sh"]), "read as Promela");
    assert!(!folder.path("ran").exists());
}
