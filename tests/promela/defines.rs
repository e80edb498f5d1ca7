//! A macro that is given from outside has its effect, or the user is told.

use crate::common::Output;
use crate::{Folder, run};

const DEFAULT: &str = "#ifndef SEATS\n#define SEATS 2\n#endif\n";

/// Checks that `u`, which `text` may set, is 1.
fn check(text: &str, defines: &[&str]) -> Output {
    let flags: Vec<_> = defines.iter().flat_map(|define| ["-D", define]).collect();
    run("check", &format!("byte u;\ninit {{\n{text}\nassert(u == 1) }}\n"), &flags)
}

#[track_caller]
fn refused(output: &Output, message: &str) {
    assert!(output.status == 2 && output.stderr.contains(message), "{output:?}");
}

#[track_caller]
fn quiet(output: &Output, status: i32) {
    assert!(output.status == status && !output.stdout.contains("unused-define"), "{output:?}");
}

#[track_caller]
fn warns(output: &Output) {
    assert!(output.status == 0 && output.stdout.contains("unused-define"), "{output:?}");
}

#[test]
fn a_define_that_the_model_overrides_is_an_error() {
    for text in [
        "#define SEATS 2\nu = SEATS - 1",
        "#undef SEATS\n#define SEATS 2\nu = SEATS - 1",
        "#undef SEATS\n#ifndef SEATS\nu = 1\n#endif",
        "#ifndef SEAT\n#define SEATS 2\n#endif\nu = SEATS - 1",
    ] {
        refused(&check(text, &["SEATS=3"]), "`#ifndef SEATS`");
    }
    let folder =
        Folder::new().with("m.pml", "#include \"n.h\"\ninit { N }").with("n.h", "#define N 1");
    refused(&folder.lariat(&["explore", "m.pml", "-DN=2"]), "n.h:1:9");
}

#[test]
fn the_model_may_repeat_a_define_or_give_a_default() {
    quiet(&check("#define SEATS (2)\nu = SEATS - 1", &["SEATS=2"]), 0);
    quiet(&check("#undef SEATS\n#define SEATS 2\nu = SEATS - 1", &["SEATS=2"]), 0);
    quiet(&check("#define FAST\n#ifdef FAST\nu = 1\n#endif", &["FAST"]), 0);
    quiet(&check(&format!("{DEFAULT}u = SEATS - 2"), &["SEATS=3"]), 0);
    quiet(&check("u = NEXT(0)", &["NEXT(a)=a + 1"]), 0);
}

#[test]
fn a_near_miss_is_an_error_that_offers_the_name() {
    for define in ["SEAT=3", "seats=3", "SAETS"] {
        refused(&check(&format!("{DEFAULT}u = SEATS - 1"), &[define]), "did you mean `SEATS`?");
        refused(&check("u = SEATS", &[define]), "did you mean `SEATS`?");
    }
    refused(&check("#if N > 1\n#endif\nu = 1", &["M=2"]), "did you mean `N`?");
    refused(&check("u = 1", &["A,B"]), "is no macro name");
}

#[test]
fn any_other_define_that_nothing_reads_is_a_warning() {
    warns(&check("u = 1", &["COLOUR=3"]));
    warns(&check("u = 1", &["N=3"]));
    warns(&check("#ifdef USE_A\n#ifdef USE_B\n#endif\n#endif\nu = 1", &["USE_B"]));
    for define in ["LOCK=0", "LOCK="] {
        warns(&check("#ifdef LOCK\nu = 1\n#endif", &[define]));
    }
    for command in ["explore", "simulate"] {
        let output = run(command, "init { skip }", &["-D", "COLOUR"]);
        assert!(output.status == 0 && output.stderr.contains("unused-define"), "{output:?}");
    }
}

#[test]
fn a_define_that_only_a_formula_reads_is_read() {
    let model = format!("{DEFAULT}#define ROOMY (u < SEAT)\nbyte u; init {{ u = SEATS }}");
    quiet(&run("check", &model, &["-DSEAT=3", "--ltl", "[] ROOMY"]), 0);
    quiet(&run("check", &model, &["-DSEATS2=2", "--ltl", "[] (u < SEATS2)"]), 1);
    for part in [
        "[[property]]\nname = 'p'\nltl = '[] (u < SEATS2)'",
        "[[property]]\nname = 'p'\npattern = { name = 'absence', event = 'u >= SEATS2' }",
        "[atoms]\nfits = 'u < SEATS2'",
    ] {
        let suite = format!("[[model]]\npath = 'm.pml'\ndefines = {{ SEATS2 = 3 }}\n{part}");
        let folder = Folder::new().with("m.pml", &model).with("lariat.toml", suite);
        quiet(&folder.lariat(&["check", "--only", "deadlock"]), 0);
    }
}

#[test]
fn a_truth_value_means_what_it_says() {
    for text in [
        "#ifdef LOCK\nu = 1\n#endif",
        "#ifndef LOCK\n#else\nu = 1\n#endif",
        "#if 0\n#elifdef LOCK\nu = 1\n#endif",
        "#if defined(LOCK)\nu = 1\n#endif",
        "#if LOCK\nu = 1\n#endif",
        "#if LOCK == true\nu = 1\n#endif",
        "u = LOCK",
        "#ifndef LOCK\n#define LOCK true\n#endif\nu = LOCK",
        "#ifndef LOCK\n#define LOCK\n#endif\n#ifdef LOCK\nu = 1\n#endif",
    ] {
        quiet(&check(text, &["LOCK=true"]), 0);
        quiet(&check(text, &["LOCK=false"]), 1);
    }
    let suite = "[[model]]\npath = 'm.pml'\ndefines = { LOCK = false }";
    let model = "init {\n#ifndef LOCK\nassert(false)\n#endif\n}";
    quiet(&Folder::new().with("m.pml", model).with("lariat.toml", suite).lariat(&["check"]), 1);
}

#[test]
fn a_value_with_two_readings_is_an_error() {
    refused(&check("#ifdef LOCK\nu = LOCK\n#else\nu = 1\n#endif", &["LOCK=false"]), "give 0");
    refused(&check("#ifndef LOCK\n#define LOCK\nu = 1\n#endif", &["LOCK=false"]), "overrides");
    refused(&check("#if !LOCK\nu = 1\n#endif", &["LOCK=yes"]), "`LOCK=yes` as 0");
    quiet(&check("#define FAST 2\n#if MODE == FAST\nu = 1\n#endif", &["MODE=FAST"]), 0);
}

#[test]
fn a_graph_or_a_log_reads_no_defines() {
    let folder = Folder::new()
        .with("g.aut", "des (0, 2, 2)\n(0, \"go\", 1)\n(1, \"stop\", 0)\n")
        .with("l.csv", "go\nfalse\ntrue\n");
    for model in ["g.aut", "l.csv"] {
        warns(&folder.lariat(&["check", model, "--ltl", "F go", "-D", "N=2"]));
    }
}
