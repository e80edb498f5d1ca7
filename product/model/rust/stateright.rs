//! The models of the `stateright` crate.

use std::fmt::{self, Debug};
use std::hash::Hash;

use super::{Model, Steps, Value, Variables};

type Reader<S> = Box<dyn Fn(&S) -> Value + Send + Sync>;
type Representative<S> = fn(&S) -> S;
type Mover<A> = Box<dyn Fn(&A) -> Option<usize> + Send + Sync>;

/// A [`stateright::Model`] as a [`Model`], so that it can be held to any formula.
///
/// The condition of each of its properties is an atom of the same name. Unless a variable takes
/// the name, `state` shows the whole state. Steps that leave the model's boundary are left out,
/// and a state without steps is a valid end state, in which a run stays for ever.
///
/// ```
/// use lariat::product::Stateright;
/// use lariat::properties::Checker;
///
/// struct Clock;
///
/// impl stateright::Model for Clock {
///     type State = u8;
///     type Action = ();
///
///     fn init_states(&self) -> Vec<u8> {
///         vec![0]
///     }
///
///     fn actions(&self, _: &u8, actions: &mut Vec<()>) {
///         actions.push(());
///     }
///
///     fn next_state(&self, hour: &u8, (): ()) -> Option<u8> {
///         Some((hour + 1) % 24)
///     }
///
///     fn properties(&self) -> Vec<stateright::Property<Self>> {
///         vec![stateright::Property::sometimes("noon", |_, hour| *hour == 12)]
///     }
/// }
///
/// let model = Stateright::new(Clock).variable("hour", |&hour| hour);
/// Checker::new(&model).formula("GF noon & G(noon -> X(hour == 13))")?.assert_passed();
/// # Ok::<(), lariat::Error>(())
/// ```
pub struct Stateright<M: stateright::Model> {
    model: M,
    variables: Vec<(String, Reader<M::State>)>,
    mover: Mover<M::Action>,
    representative: Option<Representative<M::State>>,
}

impl<M: stateright::Model> Stateright<M> {
    /// Adapts `model`.
    pub fn new(model: M) -> Self {
        Self { model, variables: Vec::new(), mover: Box::new(|_| None), representative: None }
    }

    /// Adds a variable, as [`Variables::with`] does.
    #[must_use]
    pub fn variable<V: Into<Value>>(
        mut self,
        name: impl Into<String>,
        read: impl Fn(&M::State) -> V + Send + Sync + 'static,
    ) -> Self {
        self.variables.push((name.into(), Box::new(move |state| read(state).into())));
        self
    }

    /// Says which process, if any, takes each action. Fairness is owed to processes.
    #[must_use]
    pub fn processes(
        self,
        mover: impl Fn(&M::Action) -> Option<usize> + Send + Sync + 'static,
    ) -> Self {
        Self { mover: Box::new(mover), ..self }
    }

    /// Searches one [representative](stateright::Representative) of symmetric states, as a
    /// [canonical form](Model::canonical).
    #[must_use]
    pub fn symmetry(self) -> Self
    where
        M::State: stateright::Representative,
    {
        Self { representative: Some(stateright::Representative::representative), ..self }
    }
}

impl<M: stateright::Model> Debug for Stateright<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stateright").finish_non_exhaustive()
    }
}

impl<M> Model for Stateright<M>
where
    M: stateright::Model + Sync,
    M::State: Clone + Eq + Hash + Debug + Send + Sync,
    M::Action: Debug,
{
    type State = M::State;

    fn initial_states(&self) -> Vec<M::State> {
        let mut states = self.model.init_states();
        states.retain(|state| self.model.within_boundary(state));
        states
    }

    fn successors(&self, state: &M::State, steps: &mut Steps<M::State>) {
        // Room for the actions of most states, so that the list seldom grows.
        let mut actions = Vec::with_capacity(32);
        self.model.actions(state, &mut actions);
        for action in actions {
            // The action is gone by the time that it is known to be a step.
            let label = steps.words.as_ref().map(|_| self.model.format_action(&action));
            let process = (self.mover)(&action);
            let next = self.model.next_state(state, action);
            if let Some(next) = next.filter(|next| self.model.within_boundary(next)) {
                let step = steps.push(next).label(label.unwrap_or_default());
                process.map(|process| step.by(process));
            }
        }
    }

    fn variables(&self) -> Variables<'_, M::State> {
        let mut variables = Variables::new();
        for stateright::Property { name, condition, .. } in self.model.properties() {
            variables = variables.with(name, move |state| condition(&self.model, state));
        }
        for (name, read) in &self.variables {
            variables = variables.with(name, read);
        }
        if variables.names.iter().any(|name| name == "state") {
            return variables;
        }
        variables.with("state", |state| format!("{state:?}"))
    }

    fn is_valid_end(&self, _: &M::State) -> bool {
        true
    }

    fn canonical(&self, state: &M::State) -> Option<M::State> {
        self.representative.map(|representative| representative(state))
    }
}
