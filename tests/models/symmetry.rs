//! The canonical form that a Rust model supplies.

use lariat::product::{Fairness, Model, Steps, Variables};
use lariat::properties::{Checker, Verdict};

/// Five counters that each go from 0 to 3 and round. The last may be made to stop at 2.
struct Counters {
    is_last_odd: bool,
}

const ALIKE: Counters = Counters { is_last_odd: false };

impl Model for Counters {
    type State = [u8; 5];

    fn initial_states(&self) -> Vec<[u8; 5]> {
        vec![[0; 5]]
    }

    fn successors(&self, state: &[u8; 5], steps: &mut Steps<[u8; 5]>) {
        for at in (0..5).filter(|&at| !(self.is_last_odd && at == 4 && state[at] == 2)) {
            let mut next = *state;
            next[at] = (next[at] + 1) % 4;
            steps.push(next).by(at);
        }
    }

    fn variables(&self) -> Variables<'_, [u8; 5]> {
        Variables::new()
            .with("sum", |state: &[u8; 5]| state.iter().sum::<u8>())
            .with("first", |state: &[u8; 5]| state[0])
    }

    fn canonical(&self, state: &[u8; 5]) -> Option<[u8; 5]> {
        let mut sorted = *state;
        sorted.sort_unstable();
        Some(sorted)
    }
}

/// The verdict, and whether the form was used.
fn checked(checker: &Checker<Counters>, formula: &str) -> (Verdict, bool) {
    let report = checker.formula(formula).unwrap();
    (report.results()[0].verdict(), !report.results()[0].symmetry().is_empty())
}

#[test]
fn the_form_is_used_for_what_it_does_not_change() {
    let checker = Checker::new(&ALIKE);
    assert_eq!(checker.formula("G sum <= 15").unwrap().results()[0].states(), 56);
    assert_eq!(checked(&checker, "G sum < 15"), (Verdict::Violated, true));
    assert_eq!(checked(&checker, "F G sum > 0"), (Verdict::Violated, true));
    // In sorted states the first is the least, and this would hold.
    assert_eq!(checked(&checker, "G first * 5 <= sum"), (Verdict::Violated, false));
    assert_eq!(checked(&checker.fairness(Fairness::Weak), "G F sum > 0"), (Verdict::Holds, false));
}

#[test]
fn a_form_that_is_no_symmetry_is_not_used() {
    let checker = Checker::new(&Counters { is_last_odd: true });
    assert_eq!(checked(&checker, "F sum == 0 & G sum < 14"), (Verdict::Violated, false));
    assert_eq!(checker.formula("G sum < 15").unwrap().findings()[0].code(), "wrong-canonical-form");
}

#[cfg(feature = "stateright")]
#[test]
fn the_adapter_takes_the_representative_of_a_state() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct State([u8; 5]);

    impl stateright::Representative for State {
        fn representative(&self) -> Self {
            Self(ALIKE.canonical(&self.0).unwrap())
        }
    }

    struct Adapted;

    impl stateright::Model for Adapted {
        type State = State;
        type Action = usize;

        fn init_states(&self) -> Vec<State> {
            vec![State([0; 5])]
        }

        fn actions(&self, _: &State, actions: &mut Vec<usize>) {
            actions.extend(0..5);
        }

        fn next_state(&self, State(state): &State, at: usize) -> Option<State> {
            let mut next = *state;
            next[at] = (next[at] + 1) % 4;
            Some(State(next))
        }
    }

    let sum = |state: &State| state.0.iter().sum::<u8>();
    let model = lariat::product::Stateright::new(Adapted).variable("sum", sum).symmetry();
    assert_eq!(Checker::new(&model).formula("G sum <= 15").unwrap().results()[0].states(), 56);
}
