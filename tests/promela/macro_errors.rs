//! An error in a macro points at its use and at its definition.

use crate::{Folder, run};

#[test]
fn an_error_gives_the_use_and_the_definition() {
    for (definition, usage) in [
        ("#define M (zz + 1)", "init { z = M }"),
        ("#define M 3 +", "init { z = M; skip }"),
        ("#define M )", "init { z = M }"),
        ("#define M(a) a.field", "init { M(z) = 1 }"),
        ("#define M(a, b) a", "init { z = M(1) }"),
        ("#define M zz", "inline f(a) { z = a } init { f(M) }"),
        ("#define M (zz > 0)", "init { z = 1 } ltl p { [] M }"),
        ("#define M zz", "init { z = 1 } ltl p { [] (z + M > 1) }"),
        ("#define M (z > > 0)", "init { z = 1 } ltl p { [] M }"),
    ] {
        let output = run("check", &format!("{definition}\nbyte z; {usage}"), &[]);
        let note = format!("= `M` is defined at m.pml:1: `{definition}`");
        assert!(output.stderr.contains("--> m.pml:2:"), "{output:?}");
        assert_eq!(output.stderr.matches(&note).count(), 1, "{output:?}");
    }
}

#[test]
fn nested_macros_are_named_from_the_outside_in() {
    let folder = Folder::new()
        .with("d.h", "\r\n#define INNER zz /* c */ \\\r\n  + 1\r\n")
        .with("m.pml", "#include \"d.h\"\n#define OUTER INNER\nbyte z; init { z = OUTER }");
    let notes = "  = `OUTER` is defined at m.pml:2: `#define OUTER INNER`
  = `INNER` is defined at d.h:2: `#define INNER zz + 1`\n";
    let output = folder.lariat(&["check", "m.pml"]);
    assert!(output.stderr.contains(notes), "{output:?}");
}

#[test]
fn a_define_from_outside_says_so() {
    let output = run("check", "byte z; init { z = N }", &["-D", "N=3 + * 2"]);
    let note = "`N` is defined by `-D` or `defines`, as `#define N 3 + * 2`";
    assert!(output.stderr.contains("m.pml:1:20") && output.stderr.contains(note), "{output:?}");
}

#[test]
fn an_error_beside_a_macro_does_not_mention_it() {
    let output = run("check", "#define N 1\nbyte z; init { z = N + zz }", &[]);
    assert!(output.status == 2 && !output.stderr.contains("#define"), "{output:?}");
}

#[test]
fn a_run_time_error_gives_the_definition_under_its_step() {
    let model = "#define AT(i) a[i + 1]\nbyte a[2], n = 1; init { n = AT(n) + 1 }";
    let output = run("check", model, &["--only", "assert"]).stdout;
    let rows = "n = AT(n) + 1\n  = `AT` is defined at m.pml:1: `#define AT(i) a[i + 1]`\n";
    assert!(output.contains(rows), "{output}");
}
