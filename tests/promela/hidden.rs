//! A `hidden` variable is stored unless each step writes every part that it reads.

use quickcheck::{Arbitrary, Gen};

use crate::{holds, run, states, violated};

fn model(visibility: &str, step: &str) -> String {
    format!(
        "typedef T {{ byte a, b }}; {visibility} byte h[4]; {visibility} T s; {visibility} byte i;
        byte x, y; chan c = [1] of {{ byte }};
        active proctype p() {{ do :: x = (x + 1) % 4 :: y = 0 :: {step} od }}"
    )
}

#[test]
fn scratch_space_is_not_stored() {
    // Each of these ends with `y` at 0 or 1, for each of the four values of `x`.
    for step in [
        "d_step { h[1] = x; h[2] = 1; y = h[2] }",
        "d_step { s.b = x + 1; y = s.b > 0 }",
        "d_step { h[x] = 1; y = h[x] }",
        "d_step { h[0] = 1; h[1] = x + 1; y = h[x % 2] > 0 }",
        "d_step { for (i : 0 .. 3) { h[i] = x + 1 }; y = h[x] > 0 }",
        "d_step { for (i : 0 .. x) { h[i] = x + 1 }; for (i : 0 .. x) { y = h[x - i] > 0 }; skip }",
        "d_step { if :: x > 1 -> h[0] = x :: else fi; y = x <= 1 || h[0] }",
        "atomic { i = 0; do :: i < 3 -> h[i] = x + 1; i++ :: i >= 3 -> break od; y = h[2] > 0 }",
        "d_step { c!x + 1; c?h[3]; y = h[3] > 0 }",
    ] {
        assert_eq!(states(&model("hidden", &format!("{step}; assert(y)"))), 12, "{step}");
    }
}

#[test]
fn a_long_loop_with_a_variable_bound_fills_scratch_space() {
    let model = "hidden byte h[80], i; byte n = 2, sum; init { end: do :: n = 5 - n :: d_step {
        for (i : 0 .. n - 1) { h[i] = n }; for (i : 0 .. n - 1) { sum = h[i] }; assert(sum); sum = 0 } od }";
    assert_eq!(states(model), 2);
}

#[test]
fn a_part_that_an_earlier_step_wrote_is_kept() {
    for step in [
        "h[0] = 1; d_step { h[1] = 0; assert(!h[0]) }",
        "s.a = 1; atomic { s.b = 0; assert(!s.a) }",
        "h[2] = 1; d_step { h[x] = 0; assert(!h[2]) }",
        "h[2] = 1; d_step { h[x] = 0; x = (x + 1) % 4; assert(!h[x]) }",
        "h[3] = 1; d_step { for (i : 0 .. 2) { h[i] = 0 }; assert(!h[x]) }",
        "h[3] = 1; d_step { for (i : 0 .. x) { h[i] = 0 }; assert(!h[3]) }",
        "h[0] = 1; d_step { if :: x > 1 -> h[0] = 0 :: else fi; assert(x < 1 || !h[0]) }",
        "h[1] = 1; d_step { y = 0; h[y] = 0; c!1; c?y; assert(!h[y]) }",
        "h[1] = 1; d_step { h[len(c)] = 0; c!0; assert(!h[len(c)]); c?_ }",
        "h[0] = 1; d_step { i = 255; h[1] = 0; i++; assert(!h[i]) }",
    ] {
        violated("assert", &model("hidden", step));
    }
}

#[test]
fn what_is_written_before_an_atomic_blocks_is_kept() {
    let model = "hidden byte h[2]; bit go; active proctype q() { go = 1 }
        active proctype p() { atomic { h[0] = 1; go; h[1] = 0; assert(h[0]) } }";
    holds("assert", model);
}

/// Statements that write 0 to parts of `h`, read parts of it, and change what indexes them.
fn random_statements(random: &mut Gen, depth: u32) -> String {
    let pick = |random: &mut Gen, options: &[&'static str]| *random.choose(options).unwrap();
    let index = |random: &mut Gen| {
        pick(random, &["0", "1", "2", "x", "x", "i % 3", "i % 3", "x % 2", "2 - x"])
    };
    let statement = |random: &mut Gen| {
        let relation = pick(random, &["<", "<=", "==", "!=", ">"]);
        let test = format!("{} {relation} {}", pick(random, &["x", "i"]), index(random));
        match u8::arbitrary(random) % if depth == 0 { 6 } else { 9 } {
            0..3 => format!("h[{}] = 0", index(random)),
            3 => format!("assert({test} || !h[{}])", index(random)),
            4 => format!("assert(!h[{}])", index(random)),
            5 => pick(random, &["x = (x + 1) % 3", "x = 1", "x = i % 3"]).to_owned(),
            6 => format!("if :: {test} -> {} :: else fi", random_statements(random, depth - 1)),
            _ => format!(
                "for (i : 0 .. {}) {{ {} }}",
                pick(random, &["1", "2", "x"]),
                random_statements(random, 0)
            ),
        }
    };
    [statement(random), statement(random)].join("; ")
}

#[test]
fn hiding_a_variable_changes_no_verdict() {
    let mut random = Gen::from_size_and_seed(100, 1);
    let mut verdicts = std::collections::BTreeSet::new();
    for _ in 0..100 {
        let step = [(); 2].map(|()| random_statements(&mut random, 2)).join("; ");
        let [hidden, stored] = ["hidden", ""].map(|visibility| {
            let model = format!(
                "{visibility} byte h[3]; byte x, i;
                init {{ do :: h[x] = 1 :: x = (x + 1) % 3 :: d_step {{ {step}; skip }} od }}"
            );
            run("check", &model, &["--only", "assert", "--threads", "1"]).status
        });
        assert_eq!(hidden, stored, "{step}");
        verdicts.insert(stored);
    }
    assert_eq!(Vec::from_iter(verdicts), [0, 1]);
}
