//! What a picture shows, in its DOT.

use crate::common::{Folder, command, lariat, run};

fn dot(arguments: &[&str]) -> String {
    let output = lariat(&[&["translate", "--format=dot"], arguments].concat());
    assert_eq!(output.status, 0, "{output:?}");
    output.stdout
}

/// The labels of the edges, sorted.
fn guards(arguments: &[&str]) -> Vec<String> {
    let dot = dot(arguments);
    let edges = dot.lines().filter(|line| line.contains(" -> ") && line.contains("[label="));
    let mut labels: Vec<_> = edges.map(|it| it.split('"').nth(1).unwrap().to_owned()).collect();
    labels.sort();
    labels
}

#[test]
fn related_atoms_drop_edges_and_shorten_guards() {
    let formula = "F(kias <= 90) & F(kias > 100)";
    assert_eq!(
        guards(&[formula]),
        [
            "kias <= 100",
            "kias <= 90",
            "kias <= 90",
            "kias > 100",
            "kias > 100",
            "kias > 90",
            "kias > 90 ∧ kias <= 100",
            "true"
        ]
    );
    let impossible = "kias <= 90 ∧ kias > 100".to_owned();
    assert!(guards(&[formula, "--atoms=independent"]).contains(&impossible));
    let claim = |flags: &[&str]| lariat(&[&["translate", formula], flags].concat()).stdout;
    assert!(claim(&[]).contains("((kias <= 90) && (kias > 100))"));
    assert!(claim(&["--atoms=related"]).contains("It relies on the arithmetic of its atoms"));
    assert!(!claim(&["--atoms=related"]).contains("((kias <= 90) && (kias > 100))"));
}

#[test]
fn a_number_may_be_real_and_a_guess_at_constants_is_named() {
    assert_eq!(guards(&["G(x > 2 & x < 3)"]), ["x > 2 ∧ x < 3"]);
    assert_eq!(guards(&["G(x < y & y < z & z < x)"]), [""; 0]);
    assert_eq!(guards(&["G(n / 2 == 1 & n > 2 & t > n & t < 4)"]).len(), 1);
    let output = lariat(&["translate", "--format=dot", "G(s == on | s != off)"]);
    assert!(output.stderr.contains("`off`, `on` are taken to be different constants"));
    assert!(output.stdout.contains("0 -> 0 [label=\"s != off\"]"), "{output:?}");
}

#[test]
fn a_negated_comparison_is_turned_round() {
    for (atom, opposite) in [
        ("x <= 90", "x > 90"),
        ("a[i] + 1 == 3", "a[i] + 1 != 3"),
        ("state == idle", "state != idle"),
        ("state != idle", "state == idle"),
        ("`x-1` < -y", "`x-1` >= -y"),
        ("ready", "¬ready"),
    ] {
        assert_eq!(guards(&[&format!("G !({atom})")]), [opposite]);
    }
}

#[test]
fn a_long_atom_gets_a_letter_that_no_atom_has() {
    let formula = "G(A & !(altitude - ground_level >= 10000))";
    assert_eq!(guards(&[formula]), ["A ∧ ¬B"]);
    assert!(dot(&[formula]).contains("label=\"B:  altitude - ground_level >= 10000\\l\""));
    let arguments = ["translate", "--format=svg", "--state-formulas", formula];
    let plain = run(command(&Folder::new().path("")).env("PATH", "").args(arguments)).stdout;
    assert!(plain.contains("B:  altitude") && plain.contains("G(A &amp; !B)"), "{plain}");
}

#[test]
fn states_show_their_formulas_where_the_format_can() {
    let formula = "G(req -> F ack)";
    assert!(dot(&[formula, "--state-formulas"]).contains("1\\nF ack &amp; G(!req | F ack)"));
    let hoa = lariat(&["translate", formula, "--state-formulas", "--format=hoa"]).stdout;
    assert!(hoa.contains("State: 0 \"G(!req | F ack)\" {0}"), "{hoa}");
    for flag in ["--format=never", "--type=monitor"] {
        assert_eq!(lariat(&["translate", formula, "--state-formulas", flag]).status, 2);
    }
}
