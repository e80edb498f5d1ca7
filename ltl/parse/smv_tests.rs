use crate::ltl::{Dialect, Formula, Parser, Trace};

fn smv(text: &str) -> Result<Formula, String> {
    let parsed = Parser::new().dialect(Dialect::Smv).parse(text);
    parsed.map(|it| it.into_formula()).map_err(|error| error.to_string())
}

#[test]
fn operators_bind_as_in_nusmv() {
    for (text, meant) in [
        ("a -> b <-> c -> d", "a -> ((b <-> c) -> d)"),
        ("a | b xor c | d", "((a | b) xor c) | d"),
        ("a xnor b & c", "a <-> (b & c)"),
        ("a U b U c & d", "((a U b) U c) & d"),
        ("a V b S c", "(a R b) S c"),
        ("a T b", "!(!a S !b)"),
        ("G x = 1 U y != 2", "(G(x == 1)) U (y != 2)"),
        ("F[0,3] a U[1,2] O [2, 4] b", "(F[0..3] a) U[1..2] (O[2..4] b)"),
        ("GFa & Xp & W & next & TRUE", "`GFa` & `Xp` & `W` & `next` & true"),
        ("n mod 2 = 0 & (a | b) = c", "n % 2 == 0 & (a || b) == c"),
        ("!a = b", "(!a) == b"),
        ("n + 1 in {2, 3} & s in {idle}", "(n + 1 == 2 | n + 1 == 3) & s == idle"),
        ("LTLSPEC G a -- always\n & b; -- done", "G a & b"),
    ] {
        assert_eq!(smv(text), Ok(meant.parse().unwrap()), "{text}");
    }
}

#[test]
fn frets_names_mean_what_its_manual_says() {
    let steps = |text: &str| {
        let trace: Trace = "p & x = 1; p & x = 3; p & x = 2; x = 2; cycle{x = 0}".parse().unwrap();
        let values = trace.values(&smv(text).unwrap());
        (0..7).map(|at| if values.at(at) { '1' } else { '0' }).collect::<String>()
    };
    for (text, expected) in [
        ("FTP", "1000000"),
        ("preBool(FALSE, p)", "0111000"),
        ("preBool(TRUE, p)", "1111000"),
        ("preBool(x = 1, !p)", "1000111"),
        ("persisted(2, p)", "0010000"),
        ("occurred(2, p)", "1111100"),
        ("preInt(1, x) = x", "1001011"),
        ("absReal(preReal(0.0, x) - x) > 1.5", "0100100"),
    ] {
        assert_eq!(steps(text), expected, "{text}");
    }
}

#[test]
fn what_would_be_misread_is_refused() {
    for (text, words) in [
        ("x-1 > 0", "one name"),
        ("G(next(x) = x)", "prev"),
        ("AG p", "CTL"),
        ("persisted(n, p)", "whole number"),
        ("preBool(p)", "first value"),
        ("FTP = a", "inside a predicate"),
        ("a <==> b", "write `<->`"),
        ("a iff b", "write `<->`"),
        ("0 < x < 5", "range"),
    ] {
        assert!(smv(text).unwrap_err().contains(words), "{text}: {:?}", smv(text));
    }
}
