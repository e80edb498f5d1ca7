//! The courier in Rust.

use lariat::product::{Model, Steps, Variables};

pub(crate) struct Courier;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Parcel {
    sending: bool,
    signed: bool,
    damaged: bool,
    tries: u8,
}

impl Model for Courier {
    type State = Parcel;

    fn initial_states(&self) -> Vec<Parcel> {
        vec![Parcel::default()]
    }

    fn successors(&self, &parcel: &Parcel, steps: &mut Steps<Parcel>) {
        if parcel.signed {
            steps.push(Parcel::default()).label("return");
        } else if !parcel.sending {
            steps.push(Parcel { sending: true, tries: 1, ..parcel }).label("send");
        } else {
            steps.push(Parcel { sending: false, signed: true, ..parcel }).label("sign");
            match parcel.tries {
                1 => steps.push(Parcel { tries: 2, ..parcel }).label("retry"),
                _ => steps.push(Parcel::default()).label("give up"),
            };
        }
    }

    fn variables(&self) -> Variables<'_, Parcel> {
        Variables::new()
            .with("sending", |parcel: &Parcel| parcel.sending)
            .with("signed", |parcel| parcel.signed)
            .with("damaged", |parcel| parcel.damaged)
            .with("tries", |parcel| parcel.tries)
    }
}
