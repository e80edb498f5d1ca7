//! What statements mean. The counts are those of `pan` with every reduction off.

use crate::{Folder, holds, sound, states, violated};

#[test]
fn every_statement_and_a_death_are_steps() {
    sound(5, "init { skip; printf(\"a\"); assert(1) }");
    sound(15, "byte n; active [3] proctype p() { n++ }");
}

#[test]
fn a_store_keeps_the_low_bits() {
    sound(7, "bit t; byte b; short s; unsigned u : 5; int n = 70000;
        init { t = n + 1; b = n; s = n / 2; u = -1; assert(t && b == 112 && s == -30536 && u == 31) }");
}

#[test]
fn arithmetic_wraps_and_never_traps() {
    holds("assert", "int least = -2147483647 - 1, m = -1, far = 33;
        init { assert(least / m == least && least % m == 0 && least / -1 == least && 1 << far == 2) }");
}

#[test]
fn initial_values_reach_every_element_and_field() {
    sound(3, "typedef P { byte x = 4; short y[2] = -1 } P p[2]; byte a[4] = { 1, 2 };
        init { assert(p[1].x == 4 && p[1].y[1] == -1 && a[0] == 1 && a[3] == 2 && p[0].x[0] == 4) }");
}

#[test]
fn an_array_that_is_declared_in_a_loop_starts_afresh() {
    holds(
        "assert",
        "init { byte i; for (i : 1 .. 2) { skip; byte a[70]; assert(!a[69]); a[69] = 1 } }",
    );
}

#[test]
fn mtypes_count_backwards_in_each_declaration() {
    sound(
        3,
        "mtype = { a, b, }; mtype { c }; mtype:size = { s, l };
        init { assert(a == 2 && b == 1 && c == 3 && s == 2) }",
    );
}

#[test]
fn a_jump_is_a_step_only_where_it_opens_something() {
    sound(8, "byte n; init { n++; goto a; n = 9; a: do :: n < 3 -> n++ :: n == 3 -> break od }");
    sound(5, "byte n; init { do :: break od; { goto a }; a: n++ }");
}

#[test]
fn else_yields_to_its_siblings_and_to_earlier_options() {
    holds("assert", "bit b; init { if :: else -> assert(0) :: if :: b :: !b fi fi }");
    holds("assert", "bit b; init { if :: !b :: if :: b :: else -> assert(0) fi fi }");
    violated("assert", "bit b; init { if :: if :: b :: else -> assert(0) fi :: !b fi }");
}

#[test]
fn timeout_waits_for_everything_else() {
    sound(
        10,
        "byte n; active proctype w() { timeout -> assert(n == 2) } active [2] proctype p() { n++ }",
    );
}

#[test]
fn channels_sort_search_and_keep() {
    sound(
        13,
        "chan c = [4] of { short, bit }; short v;
        init { c!!5,0; c!!-3,3; c!!5,1; c!!0,0; c??<v,0>; assert(v == 0 && full(c) && c?[-3]);
               c??5,1; c?-3,1; c?0,_; c?v,0; assert(v == 5 && empty(c)) }",
    );
}

#[test]
fn a_channel_may_hold_more_than_a_byte_counts() {
    holds(
        "assert",
        "chan c = [300] of { short }; short i;
        init { atomic { for (i : 1 .. 300) { c!i } }; c?i; assert(i == 1 && len(c) == 299) }",
    );
}

#[test]
fn channels_travel_and_die_with_their_owner() {
    sound(
        27,
        "chan ask = [0] of { chan }; active proctype s() { chan r; end: do :: ask?r -> r!7,1 od }
        active [2] proctype c() { chan own = [1] of { byte, bit }; ask!own; own?7,1 }",
    );
    violated(
        "assert",
        "chan kept; proctype p() { chan c = [1] of { bit }; kept = c }
        init { run p(); timeout; kept!1 }",
    );
}

#[test]
fn a_rendezvous_has_an_outcome_for_each_receiver() {
    sound(
        4,
        "chan c[2] = [0] of { byte }; active proctype s() { c[1]!257 }
        active [3] proctype r() { end: c[_pid % 2]?1 }",
    );
}

#[test]
fn control_passes_along_a_rendezvous_inside_atomic() {
    sound(8, "chan c = [0] of { bit }; byte n; active proctype s() { atomic { n = 1; c!0 } }
        active proctype r() { atomic { c?0; n = 0 } } active proctype w() { assert(n == 0 || n == 1) }");
}

#[test]
fn a_sender_rests_at_a_jump_or_a_join_that_ends_its_atomic() {
    sound(
        5,
        "chan c = [0] of { bit }; active proctype r() { c?0 } active proctype s() { atomic { if :: c!0 fi } }",
    );
    sound(
        6,
        "chan c = [0] of { bit }; active proctype r() { c?0 } active proctype s() { atomic { c!0; goto a }; a: skip }",
    );
    sound(
        5,
        "chan c = [0] of { bit }; active proctype r() { c?0 } active proctype s() { atomic { c!0 }; goto a; a: skip }",
    );
}

#[test]
fn a_jump_is_the_last_part_of_an_atomic_only_if_it_leads_out() {
    let model = |body| {
        format!(
            "chan c = [0] of {{ bit }}; bit b; active proctype r() {{ end: do :: c?_ od }} init {{ {body} }}"
        )
    };
    assert_eq!(states(&model("atomic { if :: b; back: b :: c!0 fi; goto back }")), 2);
    assert_eq!(states(&model("atomic { if :: c!0 fi; goto out; b = 1 }; out: b")), 3);
}

#[test]
fn an_atomic_branches_blocks_and_resumes() {
    sound(
        16,
        "byte a, b; active proctype p() { atomic { select (a : 1 .. 3); b == 1; a = 0 } }
        active proctype q() { a > 0 -> b = 1 }",
    );
}

#[test]
fn a_long_loop_in_one_step_is_no_endless_one() {
    sound(
        4,
        "int i; init { d_step { do :: i < 5000 -> i++ :: else -> break od; skip };
        atomic { do :: i > 0 -> i-- :: i == 0 -> break od } }",
    );
}

#[test]
fn a_state_may_have_more_successors_than_the_first_buffer_holds() {
    let options: String = (0..600).map(|value| format!(":: n = {value} ")).collect();
    assert_eq!(states(&format!("short n; byte pad[200]; init {{ if {options} fi }}")), 1 + 2 * 600);
}

#[test]
fn the_outer_escape_wins() {
    sound(
        6,
        "byte n; init { { { n = 1; n = 9 } unless { n == 1 -> n = 8 } } unless { n == 1 -> n = 2 }; assert(n == 2) }",
    );
}

#[test]
fn no_escape_is_tried_after_a_choice_that_ends_an_atomic() {
    for last in ["if :: x = 1 fi", "{ x = 1 } unless { false }", "{ false } unless { x = 1 }"] {
        for guarded in [
            format!("atomic {{ skip; {{ skip; {last} }} unless {{ x -> assert(0) }} }}"),
            format!("{{ atomic {{ skip; {last} }} }} unless {{ x -> assert(0) }}"),
        ] {
            holds("assert", &format!("bit x; init {{ {guarded} }}"));
        }
    }
}

#[test]
fn an_escape_is_tried_after_a_loop_that_ends_an_atomic() {
    for guarded in [
        "atomic { skip; { skip; do :: x = 1; break od } unless { x -> assert(0) } }",
        "{ atomic { skip; do :: x = 1; break od } } unless { x -> assert(0) }",
        "{ atomic { skip; if :: skip; do :: x = 1; break od fi } } unless { x -> assert(0) }",
    ] {
        violated("assert", &format!("bit x; init {{ {guarded} }}"));
    }
}

#[test]
fn the_braces_of_unless_add_no_location() {
    sound(2, "byte n; init { n = 1; { end: do :: n = 1 od } unless { n == 2 } }");
}

#[test]
fn a_label_before_the_braces_of_unless_is_a_location_of_its_own() {
    let model = "chan c = [1] of { bit }; bit g; init { c!0; end: { do :: c?_ od } unless { g } }";
    assert_eq!(states(model), 3);
    violated("deadlock", model);
}

#[test]
fn a_label_on_a_counted_loop_stands_after_the_first_assignment() {
    for (count, counted) in [(12, "for (y : 0 .. 1) { x = 1 }"), (18, "select (y : 0 .. n)")] {
        let model = format!("byte x, y, n = 2; init {{ x++; L: {counted}; x = 0; goto L }}");
        assert_eq!(states(&model), count);
    }
}

#[test]
fn an_else_in_an_escape_yields_to_its_siblings() {
    holds("assert", "bit b; init { { skip; skip } unless { if :: !b :: else -> assert(0) fi } }");
}

#[test]
fn a_receive_matches_before_it_stores() {
    holds(
        "deadlock",
        "chan c = [1] of { byte, byte }; byte y; init { c!0,2; c?eval(y),y; y == 2 }",
    );
}

#[test]
fn priorities_and_provided_hold_a_process_back() {
    sound(
        6,
        "byte n; active proctype low() { assert(n == 2) } active proctype high() priority 3 { n++; n++ }",
    );
    violated("deadlock", "byte n; active proctype p() provided (n < 1) { n++; n++ }");
}

#[test]
fn a_process_is_started_with_copies_of_its_arguments() {
    sound(12, "typedef P { byte x, y } P p; proctype q(P own; bit b) { byte sum = own.x + own.y + b; assert(sum == 4) }
        init { pid child; p.y = 3; child = run q(p, 3); p.y = 0; assert(child == 1) }");
}

#[test]
fn each_call_of_an_inline_has_its_own_labels_and_variables() {
    sound(15, "byte n; inline up(to) { byte was = n; again: n++; if :: n < to -> goto again :: else fi; assert(was < n) }
        init { up(2); up(4); assert(n == 4) }");
}

#[test]
fn a_hidden_variable_is_stored_only_if_a_later_step_reads_it() {
    sound(2, "hidden byte t; byte a = 1, b; init { end: do :: d_step { t = a; a = b; b = t } od }");
    holds("assert", "hidden byte t; init { if :: t = 1 :: t = 2 fi; assert(t > 0) }");
}

#[test]
fn a_label_on_a_guard_marks_what_follows_it() {
    holds("deadlock", "bit b; init { if :: end: !b -> b fi }");
    violated("deadlock", "bit b; init { if :: end: b -> skip fi }");
}

#[test]
fn remote_references_read_places_and_locals() {
    let model = "active [2] proctype p() { byte v; v = _pid + 1; cs: v = 0 }";
    holds("f", &format!("{model} ltl f {{ [] (p[1]@cs -> p[1]:v == 2) && [] !p[7]@cs }}"));
    violated("f", &format!("{model} ltl f {{ [] !(p@cs && p[1]@cs) }}"));
}

#[test]
fn a_claim_is_matched_by_its_end_an_assertion_or_a_cycle() {
    let model = "byte n; init { do :: n = (n + 1) % 3 od }";
    violated("never", &format!("{model} never {{ n == 0; n == 1 }}"));
    holds("never", &format!("{model} never {{ n == 0; n == 2 }}"));
    violated(
        "never",
        &format!("{model} never {{ do :: atomic {{ n == 2 -> assert(n != 2) }} :: else od }}"),
    );
    violated("never", &format!("{model} never {{ do :: n == 2 -> accept: skip :: n != 2 od }}"));
}

#[test]
fn accept_and_progress_labels_are_checked() {
    let model = |label| format!("bit b; init {{ do :: b = 1; {label}: b = 0 :: b = 0 od }}");
    violated("accept", &model("accept"));
    violated("progress", &model("progress"));
    holds("progress", "bit b; init { do :: b = 1; progress: b = 0 od }");
}

#[test]
fn the_preprocessor_takes_definitions_and_folders_from_the_command() {
    let model = "#include \"n.h\"\n#if N > 2 && defined(CAT)\nbyte CAT(v, N) = N;\n#endif\ninit { assert(v3 == 3) }";
    let folder = Folder::new()
        .with("a b/m.pml", model)
        .with("inc/n.h", "#define JOIN(a, b) a ## b\n#define CAT(a, b) JOIN(a, b)\n");
    let output = folder.lariat(&["check", "a b/m.pml", "-I", "inc", "-D", "N=3"]);
    assert_eq!(output.status, 0, "{output:?}");
}

#[test]
fn text_is_read_as_people_save_it() {
    let model = "#define TWO \\\n 2\nbyte in // caf\u{e9}\ninit {\n in = TWO\n if\n :: in == 1\n || in == 2 ->;\n :: in == 3 ->\n fi\n assert !(in - 2)\n done: }\n";
    assert_eq!(states(model), 6);
    assert_eq!(states(&format!("\u{feff}{}", model.replace('\n', "\r\n"))), 6);
}
