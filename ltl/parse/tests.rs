use super::*;
use crate::ltl::arbitrary::for_all;
use crate::ltl::print::Notation;

fn reading(dialect: Dialect, text: &str) -> Result<Parsed> {
    read(&Excerpt::named("<formula>", text), dialect, &|name| ["H", "Xp1", "Fault"].contains(&name))
}

#[track_caller]
fn assert_reads(dialect: Dialect, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(reading(dialect, text).unwrap().formula.to_string(), *expected, "{text}");
    }
}

#[test]
fn printing_and_reading_round_trip_in_every_dialect() {
    for_all(2000, 12, |formula: Formula| {
        let reads_back = |dialect, notation| {
            let excerpt = Excerpt::named("", &formula.printed(notation));
            let reading = read(&excerpt, dialect, &|_| false).unwrap();
            reading.formula == formula && reading.warnings.is_empty()
        };
        reads_back(Dialect::Default, Notation::Letters)
            && reads_back(Dialect::Promela, Notation::Promela)
            && reads_back(Dialect::Spin, Notation::Promela)
    });
}

#[test]
fn the_default_dialect_binds_as_spot_does() {
    assert_reads(
        Dialect::Default,
        &[
            ("a U b U c", "a U (b U c)"),
            ("a -> b <-> c", "a -> (b <-> c)"),
            ("a | b xor c & d U !e", "a | (b xor (c & (d U !e)))"),
            ("8 > n && a", "(8 > n) & a"),
            ("!G a U b", "!G a U b"),
            ("□(a → ◇¬b)", "G(a -> F !b)"),
            ("always a implies eventually b", "G a -> F b"),
            ("GFa & Xp2 & Greq", "G F a & X p2 & Greq"),
            ("GF[1..3]a | X[2] b | G[2..] c", "G F[1..3] a | X[2] b | X[2] G c"),
            ("G(grant -> O request S Y x)", "G(grant -> (O request S Y x))"),
        ],
    );
}

#[test]
fn predicates_become_atoms_in_one_spelling() {
    assert_reads(
        Dialect::Default,
        &[
            ("G x>3 U (y)<=(2*(z+1))", "G(x > 3) U (y <= 2 * (z + 1))"),
            ("P[1]@U & len (q)<M & c??[a, 1]", "P[1]@U & len(q) < M & c??[a,1]"),
            ("(flags&4)!=0", "(flags & 4) != 0"),
            ("(!x) == 2", "(!x) == 2"),
            ("(a -> 1 : 2) > b", "(a -> 1 : 2) > b"),
            ("G(acquire -> F release)", "G(acquire -> F \"release\")"),
            ("F[0] == 1 & Y > -2", "\"F[0] == 1\" & \"Y > -2\""),
            (r#""a \"b\"" | s == "on""#, r#""a \"b\"" | s == "on""#),
        ],
    );
}

#[test]
fn a_word_in_a_predicate_is_never_split() {
    let atoms = |text: &str| reading(Dialect::Default, text).unwrap().formula.atoms().join(", ");
    for (text, expected) in [
        ("G(Fx < 100) & Fx", "Fx < 100, x"),
        ("Gx-1>0", "Gx - 1 > 0"),
        ("FX > 3", "FX > 3"),
        ("Xp1 == 2", "Xp1 == 2"),
        ("Fq[Xa].b > 0 | Fq[Xa]", "Fq[Xa].b > 0, q[Xa]"),
        ("((Fx) & 4) != 0 U (Fx & Gy)", "(Fx & 4) != 0, x, y"),
        ("2 * (Fx) > len(Gq)", "2 * Fx > len(Gq)"),
        ("(Fa -> Fb : Fc) & 1 == !Fd", "(Fa -> Fb : Fc), 1 == (!Fd)"),
    ] {
        assert_eq!(atoms(text), expected, "{text}");
    }
}

#[test]
fn a_comparison_of_constants_is_a_constant_where_all_arithmetics_agree() {
    assert_reads(
        Dialect::Promela,
        &[
            ("0 == 0 || a", "true | a"),
            ("[] (1 < 0)", "G false"),
            ("(1 + 1) % 2 != -0.5", "true"),
            ("3 / 2 == 1", "3 / 2 == 1"),
            ("2147483647 + 1 > 0", "2147483647 + 1 > 0"),
            ("1 / 0 > 0", "1 / 0 > 0"),
            ("'a' < 'b'", "'a' < 'b'"),
        ],
    );
}

#[test]
fn backquotes_stay_only_where_they_change_the_reading() {
    assert_reads(
        Dialect::Default,
        &[
            ("`n` > 3 & `G`", "n > 3 & \"G\""),
            ("`a-b` U `a b`.c == `d`", "`a-b` U (`a b`.c == `d`)"),
        ],
    );
}

#[test]
fn the_other_dialects_follow_their_tools() {
    assert_reads(
        Dialect::Promela,
        &[
            ("a U b U c", "(a U b) U c"),
            ("a -> b -> c && d", "(a -> b) -> (c & d)"),
            ("[] (flags & 4)", "G(\"flags & 4\")"),
            ("! x == 2", "(!x) == 2"),
            ("[] (H -> O Xp1)", "G(\"H\" -> O \"Xp1\")"),
        ],
    );
    assert_reads(
        Dialect::Spin,
        &[
            ("a -> b && c || d", "((a -> b) & c) | d"),
            ("Xready Udone", "X ready U done"),
            ("[] {x > 3}", "G(x > 3)"),
        ],
    );
    assert_reads(
        Dialect::Spot,
        &[("Fault + Y * a=0", "F ault | (\"Y\" & !a)"), ("F1 U X[!]a.b", "F1 U X a.b")],
    );
}

#[test]
fn what_reads_two_ways_gets_a_warning() {
    let codes = |dialect, text| {
        let warnings = reading(dialect, text).unwrap().warnings;
        warnings.iter().filter_map(|warning| warning.code).collect::<Vec<_>>()
    };
    for dialect in [Dialect::Default, Dialect::Promela, Dialect::Spin] {
        for text in ["a U b U c", "a -> b -> c", "a -> b && c", "a || b && c"] {
            assert_eq!(codes(dialect, text), ["ambiguous-chain"], "{text}");
        }
        for text in ["a && b -> c", "a && b || c", "a -> (b && c)", "a <-> b <-> c", "Fault"] {
            assert!(codes(dialect, text).is_empty(), "{text}");
        }
    }
    assert_eq!(codes(Dialect::Default, "Greq & Greq"), ["operator-like-name"]);
}

#[test]
fn errors_give_the_place_and_the_cause() {
    for (text, expected) in [
        ("flags & 1", "1:1: `flags & 1` reads two ways"),
        ("", "1:1: the formula is empty"),
        ("G(a -> ", "1:5: expected an operand after `->`"),
        ("G(a & (b)", "1:2: this `(` is never closed"),
        ("a)", "1:2: this `)` closes nothing"),
        ("a b", "1:3: expected an operator, found `b`"),
        ("a & & b", "1:5: expected an operand, found `&`"),
        ("a and b", "for `and`, write `&`"),
        ("flags & 4", "`(flags & 4) != 0`"),
        ("flags & 4 == 4", "`(flags & 4) == 4`"),
        ("!x == 2", "`!(x == 2)`"),
        ("Xp1", "write `\"Xp1\"` for the name"),
        ("\"log.level\" != \"ERROR\"", "write `log.level`"),
        ("\"a b\" < 100", "write `a b`"),
        ("x > 2 * \"y\"", "is a text here"),
        ("`` > 1", "this name is empty"),
        ("0 <= x <= 5", "for a range"),
        ("F[3..1] a", "runs backwards"),
        ("F[3] a", "does not take these bounds"),
        ("(F a) == 1", "cannot stand inside a predicate"),
        ("\"a", "the closing `\"` is missing"),
    ] {
        let error = reading(Dialect::Default, text).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn deep_nesting_is_refused_and_long_chains_are_not() {
    for piece in ["(", "!", "X", "a U ", "a xor ", "a[", "a.", "a == G "] {
        let error = reading(Dialect::Default, &(piece.repeat(20_000) + "a")).unwrap_err();
        assert!(error.to_string().contains("limit"), "{piece}: {error}");
    }
    assert_eq!(
        reading(Dialect::Default, &("a & ".repeat(20_000) + "a")).unwrap().formula.depth(),
        2
    );
}
