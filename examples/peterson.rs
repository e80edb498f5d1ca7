//! Peterson's mutual exclusion, checked by `cargo test --example peterson`.

use lariat::product::{Fairness, Model, Steps, Variables};
use lariat::properties::Checker;

/// Where each process is: 0 idle, 1 flag raised, 2 waiting, 3 critical. And whose turn it is.
type State = ([u8; 2], usize);

struct Peterson;

impl Model for Peterson {
    type State = State;

    fn initial_states(&self) -> Vec<State> {
        vec![([0, 0], 0)]
    }

    fn successors(&self, &(at, turn): &State, steps: &mut Steps<State>) {
        for (me, other) in [(0, 1), (1, 0)] {
            if at[me] != 2 || at[other] == 0 || turn == me {
                let mut next = (at, if at[me] == 1 { other } else { turn });
                next.0[me] = (at[me] + 1) % 4;
                let label = ["raise flag", "yield turn", "enter", "leave"][usize::from(at[me])];
                steps.push(next).by(me).label(label);
            }
        }
    }

    fn variables(&self) -> Variables<'_, State> {
        Variables::new().with("at[0]", |s: &State| s.0[0]).with("at[1]", |s: &State| s.0[1])
    }
}

fn main() -> Result<(), lariat::Error> {
    let checker = Checker::new(&Peterson).fairness(Fairness::Weak);
    checker.formula("G !(at[0] == 3 & at[1] == 3)")?.assert_passed();
    checker.formula("G(at[0] == 1 -> F at[0] == 3)")?.assert_passed();
    // Without fairness the first process may never move again, and the report shows how.
    print!("{}", Checker::new(&Peterson).formula("G(at[0] == 1 -> F at[0] == 3)")?);
    Ok(())
}

#[test]
fn peterson_is_safe_and_starves_nobody() -> Result<(), lariat::Error> {
    main()
}
