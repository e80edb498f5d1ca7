//! What each code of a SARIF result means, and what to do about it.

/// Each code with its meaning and its remedy.
const RULES: &[(&str, &str, &str)] = &[
    (
        "violated",
        "A run of the model violates the property.",
        "Follow the run's steps, and mend the model or the property.",
    ),
    (
        "failed",
        "The property does not have the verdict that the suite expects.",
        "Mend the model, or the property's `expect`.",
    ),
    (
        "no-answer",
        "A limit or a run-time error left the check without an answer.",
        "Raise the limit, make the model smaller, or mend the error that `assert` shows.",
    ),
    (
        "undecided",
        "A question about the property was left without an answer.",
        "Raise the limit, or make the model or the formula smaller.",
    ),
    (
        "irrelevant-subformula",
        "The property holds on the model whatever one of its parts says.",
        "See whether the model can do what the part is about. If that is meant, waive the finding.",
    ),
    (
        "dead-trigger",
        "The property's trigger is never true, so it demands nothing.",
        "See whether the model can reach the trigger, and whether the atom says what was meant.",
    ),
    (
        "no-fair-run",
        "No run of the model meets the assumptions, so every property holds.",
        "Weaken the assumptions, or let the model meet them.",
    ),
    (
        "implied-by-assumptions",
        "The assumptions alone imply the property, so it says nothing about the model.",
        "Remove the assumption that says what is to be proved.",
    ),
    (
        "dropped-violation",
        "The model can violate the property, but no infinite, assumed run goes on from there.",
        "Follow the steps shown. Check a safety property without assumptions about the long run.",
    ),
    (
        "unobservable-atom",
        "The atom can never observe on this model what it is meant to.",
        "Mend the atom's spelling, or let a process rest at its label.",
    ),
    (
        "differs-from-spin",
        "Spin runs this part of the model in another way.",
        "Write it so that both agree, if the model is also checked with Spin.",
    ),
    (
        "unseen-label",
        "A process tests for a label that another can pass without stopping at it.",
        "Put the label before the choice or the block, or set a variable there.",
    ),
    (
        "ambiguous-process",
        "A remote reference reads only the oldest of several processes.",
        "Give the pid of the process that is meant.",
    ),
    (
        "nothing-to-check",
        "The model has nothing that could violate this check.",
        "Add the label or the claim's end that is missing, or leave the check out.",
    ),
    (
        "always-true",
        "The formula is true of every run of every model.",
        "Look for an atom or a comparison that stands for another, or a missing `X`.",
    ),
    (
        "meant-of-every-step",
        "The formula has `H` on top, and is judged at the first step, where `H` sees no other.",
        "Write `G` in place of the `H`.",
    ),
    (
        "always-true-conjunct",
        "One of the formula's demands is met by every run of every model.",
        "Look for an atom or a comparison that stands for another, or remove the part.",
    ),
    (
        "needless-assumption",
        "Every check that the assumption applies to holds without it.",
        "Remove it, so that the checks say more.",
    ),
    (
        "lost-symmetry",
        "Processes of one type cannot be treated as interchangeable, so the search is larger.",
        "If they are meant to be alike, rewrite the line. docs/symmetry.md says how.",
    ),
    (
        "surviving-mutant",
        "Every check still passes with this slip in the model, so no property speaks of it.",
        "Add a property that tells the run shown from the model's. If none is needed, waive the mutant.",
    ),
    (
        "low-score",
        "Fewer mutants are caught than `--min-score` asks for.",
        "Add the properties that the surviving mutants call for.",
    ),
    (
        "undecided-mutants",
        "A limit left the checks of a mutant without an answer.",
        "Raise the limit, or waive the mutant.",
    ),
    (
        "unreached-statement",
        "No run of the model executes the statement.",
        "Look for a guard that is never true, or remove the statement.",
    ),
];

/// The meaning of `code`, and its remedy. A code that is not listed explains itself in its messages.
pub(super) fn explained(code: &str) -> (String, &'static str) {
    match RULES.iter().find(|(known, ..)| *known == code) {
        Some((_, meaning, remedy)) => ((*meaning).to_owned(), remedy),
        None => (
            format!("Lariat's finding `{code}`: {}.", code.replace('-', " ")),
            "The message gives the cause. docs/lints.md in Lariat's manual lists the codes.",
        ),
    }
}
