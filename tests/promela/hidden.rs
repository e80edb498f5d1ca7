//! A `hidden` variable is stored unless each step writes every part that it reads.

use crate::{states, violated};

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
    crate::holds("assert", model);
}
