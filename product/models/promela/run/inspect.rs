//! The contents of a state, by name.

use foldhash::HashMap;

use super::super::code::interpreter::load;
use super::super::layout::Home;
use super::super::program::{Initial, Meaning, ProctypeId, Queue, Scalar};
use super::{Compiled, Process};
use crate::product::model::Value;

/// A channel that exists in some state.
pub(super) struct Channel<'a> {
    pub name: String,
    pub queue: &'a Queue,
    offset: usize,
}

/// What local names start with, where the storage starts, and whose it is.
fn owners<'a>(
    processes: impl Iterator<Item = Process<'a>>,
) -> impl Iterator<Item = (String, usize, Option<ProctypeId>)> {
    let locals =
        processes.map(|process| (format!("{}:", process.name()), process.frame, Some(process.id)));
    std::iter::once((String::new(), 0, None)).chain(locals)
}

impl Compiled {
    /// In the order of their ids, which start at 1.
    pub(super) fn channels(&self, state: &[u64]) -> Vec<Channel<'_>> {
        let channels = owners(self.processes(state)).flat_map(|(prefix, start, owner)| {
            let queues =
                self.program.storage(owner).queues.iter().zip(&self.layout.area(owner).queues);
            queues.map(move |(queue, &offset)| Channel {
                name: format!("{prefix}{}", queue.name),
                queue,
                offset: start + offset as usize,
            })
        });
        channels.collect()
    }

    pub(super) fn variables(&self, state: &[u64]) -> Vec<(String, Value)> {
        let (bytes, channels) = (bytemuck::cast_slice(state), self.channels(state));
        let mut variables = Vec::new();
        for (prefix, start, owner) in owners(self.processes(state)) {
            let mut namesakes = HashMap::default();
            for &id in &self.program.storage(owner).variables {
                let variable = &self.program.variables[id];
                // Blocks and calls of an inline may each declare the same name.
                let name = match *namesakes
                    .entry(&variable.name)
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
                {
                    1 => format!("{prefix}{}", variable.name),
                    count => format!("{prefix}{}#{count}", variable.name),
                };
                variable.kind.leaves(&name, &Initial::Zero, &mut |leaf| {
                    let value = match self.layout.homes[id.0] {
                        Home::Stored(offset) => {
                            load(bytes, start + (offset + leaf.offset) as usize, leaf.scalar.into())
                        }
                        Home::Channels(first) => (first + leaf.offset).cast_signed(),
                        Home::Nowhere => return,
                    };
                    let own = channel(&channels, value).filter(|own| {
                        leaf.scalar.meaning == Meaning::Channel && own.name == leaf.name
                    });
                    let shown = own.map_or_else(
                        || self.shown(leaf.scalar, value, &channels),
                        |own| self.contents(own, bytes, &channels).into(),
                    );
                    variables.push((leaf.name.to_owned(), shown));
                });
            }
        }
        variables
    }

    /// Such as `[ping,1][ping,2]`, or `[]` if there is no message.
    fn contents(&self, channel: &Channel<'_>, state: &[u8], channels: &[Channel<'_>]) -> String {
        let format = &self.program.formats[channel.queue.format];
        let length = if channel.queue.capacity == 0 {
            0
        } else {
            load(state, channel.offset, self.layout.length.into())
        };
        let messages = (0..length.cast_unsigned()).map(|position| {
            let start =
                channel.offset + (self.layout.length.size() + position * format.size()) as usize;
            let values = format
                .fields()
                .map(|(offset, scalar)| load(state, start + offset as usize, scalar.into()));
            self.message(channel.queue, values, channels)
        });
        format!("[{}]", messages.collect::<Vec<_>>().join("]["))
    }

    pub(super) fn message(
        &self,
        queue: &Queue,
        values: impl Iterator<Item = i32>,
        channels: &[Channel<'_>],
    ) -> String {
        let fields = self.program.formats[queue.format].0.iter().zip(values);
        let texts = fields.map(|(&scalar, value)| match self.shown(scalar, value, channels) {
            Value::String(text) => text,
            other => other.to_string(),
        });
        texts.collect::<Vec<_>>().join(",")
    }

    pub(super) fn mtype_name(&self, set: usize, value: i32) -> Option<&str> {
        Some(self.program.mtypes[set].get(usize::try_from(value).ok()?.checked_sub(1)?)?)
    }

    fn shown(&self, scalar: Scalar, value: i32, channels: &[Channel<'_>]) -> Value {
        let named = match scalar.meaning {
            Meaning::Truth if value <= 1 => Some((value == 1).into()),
            Meaning::Mtype(set) => self.mtype_name(set, value).map(Value::from),
            Meaning::Channel => {
                channel(channels, value).map(|channel| channel.name.as_str().into())
            }
            Meaning::Truth | Meaning::Number => None,
        };
        named.unwrap_or(value.into())
    }
}

pub(super) fn channel<'c, 'a>(channels: &'c [Channel<'a>], id: i32) -> Option<&'c Channel<'a>> {
    channels.get(usize::try_from(id).ok()?.checked_sub(1)?)
}
