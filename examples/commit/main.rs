//! Liveness and vacuity for a `stateright` model: `cargo run --example commit --features stateright`.

mod protocol;

use lariat::product::{Fairness, Stateright};
use lariat::properties::Checker;
use protocol::{Action, Commit, Phase};

fn main() -> Result<(), lariat::Error> {
    let model = Stateright::new(Commit { workers: 3 })
        .variable("committed", |state| state.leader == Phase::Committed)
        .variable("done", |state| state.workers.iter().all(|&it| it == Phase::Committed))
        .processes(|action| match action {
            Action::Move(worker, _) => Some(worker + 1),
            Action::Count(_) | Action::Decide(_) => Some(0),
        });
    let checker = Checker::new(&model).fairness(Fairness::Weak);
    checker.formula("G consistent")?.assert_passed();
    checker.formula("G(committed -> F done)")?.assert_passed();
    // Without fairness one worker may take the same message for ever.
    let unfair = Checker::new(&model).formula("G(committed -> F done)")?;
    assert!(!unfair.passed());
    print!("{unfair}");
    Ok(())
}
