//! What can be said of a graph that a limit has cut short: how deep it is complete, how fast it
//! grows, and which parts of the model take the most values in it.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use crate::base::terminal::counted;
use crate::product::model::BoundModel;
use crate::product::model::component::{Component, ComponentKind};
use crate::product::space::graph::{Depth, Graph};

/// The most components of sampled states, and the most words. That takes a few hundredths of a
/// second, which must be found after a timeout.
const SAMPLED_COMPONENTS: usize = 100_000;
const SAMPLED_WORDS: usize = 1_000_000;
/// How many components of each kind are named.
const MOST_NAMED: usize = 3;

/// Sentences for a report.
pub(super) fn notes(graph: &mut Graph, model: &dyn BoundModel) -> Vec<String> {
    graph.depth().map(depth_note).into_iter().chain(values_note(graph, model)).collect()
}

fn depth_note(Depth { steps, widths: [last, next] }: Depth) -> String {
    let (depth, width) = (counted(steps as u64, "step"), counted(next as u64, "state"));
    let trend = match 100 * next.abs_diff(last) / last {
        0 => "is steady".to_owned(),
        percent if next > last => format!("grows by {percent}% a step"),
        percent => format!("shrinks by {percent}% a step"),
    };
    format!("the search is complete to a depth of {depth}; the frontier has {width}, and {trend}")
}

/// `None` if nothing varies, or the model can no longer answer.
fn values_note(graph: &mut Graph, model: &dyn BoundModel) -> Option<String> {
    let components = |graph: &mut Graph, id| {
        let state = graph.state(id);
        graph.stepper().components(&state).ok()
    };
    let typical = *graph.sample(MOST_NAMED).last()?;
    let each = components(graph, typical)?.len().max(1) * model.step_cost().isqrt();
    let sample =
        graph.sample((SAMPLED_COMPONENTS / each).min(SAMPLED_WORDS / graph.width()).max(2));
    let mut values = HashMap::<_, HashSet<_>>::new();
    for &id in &sample {
        for Component { kind, name, value } in components(graph, id)? {
            values.entry((kind, name)).or_default().insert(value);
        }
    }
    let varying = values.into_iter().filter(|(_, values)| values.len() > 1);
    let mut counts: Vec<_> =
        varying.map(|((kind, name), values)| (kind, Reverse(values.len()), name)).collect();
    counts.sort();
    let lists = counts.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        let named =
            alike.iter().take(MOST_NAMED).map(|(_, count, name)| format!("`{name}` {}", count.0));
        let kind = match alike[0].0 {
            ComponentKind::Variable => "variables",
            ComponentKind::Channel => "channels",
            ComponentKind::Process => "processes",
        };
        format!("{kind} {}", named.collect::<Vec<_>>().join(", "))
    });
    let (lists, size) =
        (lists.collect::<Vec<_>>().join("; "), counted(sample.len() as u64, "state"));
    (!lists.is_empty()).then(|| format!("the most distinct values in a sample of {size}: {lists}"))
}
