//! Structures as arguments, in messages and in mid-body. The counts are those of `pan`.

use crate::{holds, sound, states, violated};

const LINK: &str =
    "typedef Wire { chan c = [1] of { byte } }; typedef Link { byte tag = 4; Wire w };";

#[test]
fn a_structure_that_is_passed_holds_the_callers_channels() {
    let model = format!("{LINK} proctype p(Link l) {{ l.w.c!l.tag }}");
    holds("deadlock", &format!("{model} init {{ Link own; own.tag = 0; run p(own); own.w.c?0 }}"));
    violated(
        "assert",
        &format!(
            "{model} Link all[2]; init {{ run p(all[1]); timeout; assert(empty(all[1].w.c)) }}"
        ),
    );
}

#[test]
fn a_parameter_makes_no_channel() {
    let model = "proctype p(Link l) { end: false } Link l0; init { byte i; atomic { for (i : 1 .. 130) { run p(l0) } } }";
    holds("assert", &format!("typedef Link {{ chan c[2] = [0] of {{ bit }} }}; {model}"));
}

#[test]
fn a_structure_in_a_message_holds_the_senders_channels() {
    let model = "chan post = [0] of { Link };
        active proctype s() { Link mine; post!mine; mine.w.c?4 }
        active proctype r() { Link got; post?got; got.w.c!got.tag }";
    holds("deadlock", &format!("{LINK} {model}"));
}

#[test]
fn a_structure_with_a_channel_is_declared_by_a_step() {
    sound(5, &format!("{LINK} init {{ skip; Link l; l.w.c!l.tag }}"));
}

#[test]
fn a_structure_has_its_values_after_a_jump_past_its_declaration() {
    violated(
        "assert",
        "typedef T { byte v = 3 }; init { skip; goto on; T t; on: assert(t.v == 0) }",
    );
}

#[test]
fn a_select_is_one_step_only_as_spin_finds_it_in_the_text() {
    let watched = |select: &str| {
        format!(
            "typedef T {{ byte v }}; T t; byte v, a_b; inline pick() {{ select (v : 1 .. 3) }}
            active proctype p() {{ {select} }}"
        )
    };
    assert_eq!(states(&watched("select (v : 1 .. 3)")), 7);
    for looped in
        ["pick()", "select (a_b : 1 .. 3)", "select (t.v : 1 .. 3)", "select (v : 1 .. (3))"]
    {
        assert_eq!(states(&watched(looped)), 12, "{looped}");
    }
}
