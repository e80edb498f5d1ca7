use super::*;
use crate::ltl::Trace;
use crate::ltl::arbitrary::for_all;

fn parsed(text: &str) -> Result<Parsed> {
    let constant = |name: &str| (name == "N" || name == "M").then_some(3);
    let indices = Indices { constant: &constant, bound: Vec::new() };
    read_with(&Excerpt::named("<formula>", text), Dialect::Default, &|_| false, indices)
}

#[test]
fn quantifiers_expand_as_far_right_as_they_can() {
    for (text, expected) in [
        ("forall i in 0 .. 1: G(w[i] -> F c[i])", "G(w[0] -> F c[0]) & G(w[1] -> F c[1])"),
        ("exists i in 1..N-1:a[i] | b", "(a[1] | b) | (a[2] | b)"),
        ("p -> G forall i in 2 .. M:a[i] U b", "p -> G((a[2] U b) & (a[3] U b))"),
        ("(exists i in 0 .. 0: a[i]) & b", "a[0] & b"),
        ("forall i in 0 .. 2: forall j in i + 1 .. 2: q(i, j)", "q(0,1) & q(0,2) & q(1,2)"),
        ("forall i in 1 .. 2: a[(i + 1) % N].i == i * 2", "a[2].i == 2 & a[0].i == 4"),
        ("forall i in 0 .. 2: i > 1 -> P[i - 1]@i", "P[1]@i"),
        ("forall i in -1 .. 0: x - i > `i`", "x - -1 > i & x - 0 > i"),
        ("forall i in 0 .. 0: exists i in 1 .. 1: a[i]", "a[1]"),
        ("forall i in 1 .. 0: a[i]", "true"),
        ("exists i in 1 .. 0: a[i]", "false"),
        ("forall U exists", "forall U exists"),
    ] {
        assert_eq!(parsed(text).unwrap().formula.to_string(), expected, "{text}");
    }
}

#[test]
fn only_the_instances_that_demand_something_are_listed() {
    let parsed =
        parsed("forall i in 0 .. 1: forall j in 0 .. 1: G(i != j -> !(c[i] & c[j]))").unwrap();
    let listed = parsed.instances.iter().map(|it| format!("{}: {}", it.values, it.formula));
    assert!(listed.eq(["i = 0, j = 1: G !(c[0] & c[1])", "i = 1, j = 0: G !(c[1] & c[0])"]));
}

#[test]
fn slips_and_excesses_are_refused_at_their_place() {
    let deep = format!("{}a", "forall i in 0 .. 0: ".repeat(2000));
    for (text, place, message) in [
        ("forall i in 0 .. K: a[i]", "K", "not a known constant"),
        ("forall i in 0 .. 1.5: a[i]", "1.5", "not a whole number"),
        ("forall i in 0 .. 1 / 0: a[i]", "1 / 0", "not a whole number"),
        ("forall i in 0 .. 2 G a[i]", "2", "expected `:`"),
        ("forall i in 0 to 2: a[i]", "0", "expected `..`"),
        ("forall i, j in 0 .. 2: a[i]", "i", "one index"),
        ("forall i: a[i]", "i", "one index"),
        ("forall i in 0 .. 2:", ":", "expected an operand"),
        ("x + (forall i in 0 .. 1: a[i]) > 0", "forall", "inside a predicate"),
        ("forall i in 0 .. 999999999999: a[i]", "0 .. 999999999999", "limit of 10000"),
        ("forall i in 0 .. 200: exists j in 1 .. 200: a[i + j]", "1 .. 200", "limit of 10000"),
        (&deep, "forall", "nested more deeply"),
    ] {
        let error = parsed(text).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(error.place().unwrap().text(), place, "{error}");
    }
}

/// The atoms `a` and `b` of a random formula become `v[i]` and `v[j]`, and `c` a condition on both.
#[test]
fn a_quantified_formula_agrees_with_its_expansion() {
    for_all(400, 8, |(body, trace, shape): (Formula, Trace, [bool; 3])| {
        let filled = |texts: [String; 3]| {
            let text = |atom: &str| texts[usize::from(atom.as_bytes()[0] - b'a')].parse().ok();
            body.substituted(&text)
        };
        let [outer, inner] = [shape[0], shape[1]].map(|it| if it { "forall" } else { "exists" });
        let around = if shape[2] { "G " } else { "" };
        let written = filled(["v[i]", "v[(j + 1) % N]", "i < j"].map(str::to_owned));
        let text = format!("{around}{outer} i in 0 .. N - 1: {inner} j in i .. 2: {written}");
        let as_in_traces = |atom: &str| {
            Some(Formula::atom(["a", "b", "c"][usize::from(atom.as_bytes()[2] - b'0')]))
        };
        let quantified = parsed(&text).unwrap().formula.substituted(&as_in_traces);
        let join =
            |is_all, parts: Vec<_>| if is_all { Formula::all(parts) } else { Formula::any(parts) };
        let name = |at: usize| ["a", "b", "c"][at % 3].to_owned();
        let row = |i| {
            join(
                shape[1],
                (i..3).map(|j| filled([name(i), name(j + 1), (i < j).to_string()])).collect(),
            )
        };
        let expanded = join(shape[0], (0..3).map(row).collect());
        trace.satisfies(&quantified)
            == trace.satisfies(&if shape[2] { expanded.always() } else { expanded })
    });
}
