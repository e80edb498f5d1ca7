//! Reads the variables and channels of a state, for reports.

use std::fmt::Write;
use std::ops::Range;

use foldhash::HashMap;

use super::{BoundPromela, Process};
use crate::models::promela::code::interpreter::load;
use crate::models::promela::layout::{Placement, queue_size};
use crate::models::promela::program::{DisplayAs, ProctypeId, Queue, ScalarType, Type, Variable};
use crate::product::model::component::{Component, ComponentKind};
use crate::product::model::{JsonValue, difference};

/// A channel that exists in some state.
pub(super) struct Channel<'a> {
    owner: Owner<'a>,
    pub queue: &'a Queue,
    offset: usize,
}

/// A process, or with `None` the globals.
#[derive(Clone, Copy)]
struct Owner<'a>(Option<Process<'a>>);

impl Channel<'_> {
    pub(super) fn name(&self) -> String {
        self.owner.prefix() + &self.queue.name
    }
}

impl Owner<'_> {
    /// What the names of its variables start with.
    fn prefix(self) -> String {
        self.0.map(|process| process.name() + ":").unwrap_or_default()
    }

    fn proctype(self) -> Option<ProctypeId> {
        self.0.map(|process| process.id)
    }

    /// The offset of its storage.
    fn start(self) -> usize {
        self.0.map_or(0, |process| process.frame)
    }
}

impl BoundPromela {
    fn owners<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = Owner<'a>> {
        [None].into_iter().chain(self.processes(state).map(Some)).map(Owner)
    }

    /// The channels of a state, in the order of their ids, which start at 1.
    pub(super) fn channels<'a>(&'a self, state: &'a [u64]) -> Vec<Channel<'a>> {
        let channels = self.owners(state).flat_map(|owner| {
            let (id, start) = (owner.proctype(), owner.start());
            let queues = self.program.storage(id).queues.iter().zip(&self.layout.area(id).queues);
            queues.map(move |(queue, &offset)| Channel {
                owner,
                queue,
                offset: start + offset as usize,
            })
        });
        channels.collect()
    }

    pub(super) fn variables(&self, state: &[u64]) -> Vec<(String, JsonValue)> {
        self.variables_in(state, &|_| true, usize::MAX)
    }

    pub(super) fn components(&self, state: &[u64]) -> Vec<Component> {
        let (bytes, mut components): (&[u8], _) = (bytemuck::cast_slice(state), Vec::new());
        let mut add = |kind, name, start: usize, size: u32| {
            components.push(Component::new(kind, name, &bytes[start..][..size as usize]));
        };
        for owner in self.owners(state) {
            let (prefix, start) = (owner.prefix(), owner.start());
            for &id in &self.program.storage(owner.proctype()).variables {
                let Placement::Stored(offset) = self.layout.placements[id.0] else { continue };
                let Variable { name, kind, .. } = &self.program.variables[id];
                let name = [&*prefix, name].concat();
                add(ComponentKind::Variable, name, start + offset as usize, kind.size());
            }
        }
        for channel in self.channels(state) {
            let size = queue_size(&self.program, self.layout.length, channel.queue);
            add(ComponentKind::Channel, channel.name(), channel.offset, size);
        }
        for process in self.processes(state) {
            let size = self.layout.frames[process.id.0].size;
            add(ComponentKind::Process, process.name(), process.frame, size);
        }
        components
    }

    /// The variables that differ. Only the differing bytes are decoded, so this is fast even with
    /// large arrays.
    pub(super) fn changes(&self, before: &[u64], after: &[u64]) -> Vec<(String, JsonValue)> {
        // Up to the offset `alike`, the states have processes of the same types, and so the same
        // layout.
        let pairs = self.processes(before).zip(self.processes(after));
        let shared = pairs.take_while(|(a, b)| a.id == b.id).last();
        let alike = shared.map_or(self.layout.globals.size as usize, |(process, _)| {
            process.frame + self.layout.frames[process.id.0].size as usize
        });
        let [old, new]: [&[u8]; 2] = [before, after].map(bytemuck::cast_slice);
        let differs =
            |bytes: Range<usize>| bytes.end > alike || old.get(bytes.clone()) != new.get(bytes);
        let lasting =
            self.channels(before).iter().filter(|it| it.owner.start() < alike.max(1)).count();
        let [before, after] = [before, after].map(|it| self.variables_in(it, &differs, lasting));
        difference(before, after)
    }

    /// The variables whose bytes are wanted. A channel variable can show something else with the same
    /// bytes: the contents of its queue, or no name once its channel is gone. So it is left out only
    /// if nothing of its owner is wanted, and the owner refers to none but the first `lasting`
    /// channels.
    fn variables_in(
        &self,
        state: &[u64],
        is_wanted: &dyn Fn(Range<usize>) -> bool,
        lasting: usize,
    ) -> Vec<(String, JsonValue)> {
        let (bytes, channels) = (bytemuck::cast_slice(state), self.channels(state));
        let mut variables = Vec::new();
        for owner in self.owners(state) {
            let (id, start) = (owner.proctype(), owner.start());
            let storage = start..start + self.layout.area(id).size as usize;
            if !storage.is_empty()
                && !is_wanted(storage)
                && self.highest_channel(owner, bytes) <= lasting
            {
                continue;
            }
            let (prefix, mut namesakes) = (owner.prefix(), HashMap::default());
            for &id in &self.program.storage(id).variables {
                let variable = &self.program.variables[id];
                // Blocks and calls of an inline may each declare the same name.
                let mut name = match *namesakes
                    .entry(&variable.name)
                    .and_modify(|count| *count += 1)
                    .or_insert(1)
                {
                    1 => format!("{prefix}{}", variable.name),
                    count => format!("{prefix}{}#{count}", variable.name),
                };
                let is_wanted = |part: Range<u32>| match self.layout.placements[id.0] {
                    Placement::Stored(offset) => {
                        let at = |within: u32| start + (offset + within) as usize;
                        is_wanted(at(part.start)..at(part.end))
                    }
                    _ => false,
                };
                wanted_leaves(&variable.kind, &mut name, 0, &is_wanted, &mut |leaf| {
                    let value = match self.layout.placements[id.0] {
                        Placement::Stored(offset) => {
                            load(bytes, start + (offset + leaf.offset) as usize, leaf.scalar.into())
                        }
                        Placement::Channels(first) => (first + leaf.offset).cast_signed(),
                        Placement::Nowhere => return,
                    };
                    let own = channel(&channels, value).filter(|own| {
                        leaf.scalar.display_as == DisplayAs::Channel && own.name() == leaf.name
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

    /// The highest id that a channel variable of `owner` holds.
    fn highest_channel(&self, owner: Owner, bytes: &[u8]) -> usize {
        let mut highest = 0;
        for &id in &self.program.storage(owner.proctype()).variables {
            let Placement::Stored(offset) = self.layout.placements[id.0] else { continue };
            let kind = &self.program.variables[id].kind;
            wanted_leaves(kind, &mut String::new(), offset, &|_| false, &mut |leaf| {
                let at = owner.start() + leaf.offset as usize;
                highest = highest.max(load(bytes, at, leaf.scalar.into()) as usize);
            });
        }
        highest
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
            JsonValue::String(text) => text,
            other => other.to_string(),
        });
        texts.collect::<Vec<_>>().join(",")
    }

    pub(super) fn mtype_name(&self, set: usize, value: i32) -> Option<&str> {
        Some(self.program.mtypes[set].get(usize::try_from(value).ok()?.checked_sub(1)?)?)
    }

    fn shown(&self, scalar: ScalarType, value: i32, channels: &[Channel<'_>]) -> JsonValue {
        let named = match scalar.display_as {
            DisplayAs::Truth if value <= 1 => Some((value == 1).into()),
            DisplayAs::Mtype(set) => self.mtype_name(set, value).map(JsonValue::from),
            DisplayAs::Channel => channel(channels, value).map(|channel| channel.name().into()),
            DisplayAs::Truth | DisplayAs::Number => None,
        };
        named.unwrap_or(value.into())
    }
}

/// A scalar inside a variable.
struct Leaf<'a> {
    name: &'a str,
    offset: u32,
    scalar: ScalarType,
}

fn has_channel(kind: &Type) -> bool {
    match kind {
        Type::Scalar(scalar) => scalar.display_as == DisplayAs::Channel,
        Type::Array(element, _) => has_channel(element),
        Type::Structure(structure) => structure.members.iter().any(|it| has_channel(&it.kind)),
    }
}

/// Visits in order the scalars of a variable that are channels, or whose bytes are wanted.
fn wanted_leaves(
    kind: &Type,
    name: &mut String,
    offset: u32,
    is_wanted: &dyn Fn(Range<u32>) -> bool,
    visit: &mut dyn FnMut(Leaf<'_>),
) {
    /// Elements are tested in runs of this many, so that an unchanged run is skipped at once.
    const STRIDE: u32 = 128;
    let stem = name.len();
    match kind {
        &Type::Scalar(scalar) => {
            if has_channel(kind) || is_wanted(offset..offset + scalar.size()) {
                visit(Leaf { name, offset, scalar });
            }
        }
        Type::Array(element, length) => {
            let (size, is_always) = (element.size(), has_channel(element));
            let has_wanted = |indices: &Range<u32>| {
                is_always || is_wanted(offset + indices.start * size..offset + indices.end * size)
            };
            let strides =
                (0..*length).step_by(STRIDE as usize).map(|at| at..(at + STRIDE).min(*length));
            for index in
                strides.filter(has_wanted).flatten().filter(|&at| has_wanted(&(at..at + 1)))
            {
                let _ = write!(name, "[{index}]");
                wanted_leaves(element, name, offset + index * size, is_wanted, visit);
                name.truncate(stem);
            }
        }
        Type::Structure(structure) => {
            for member in &structure.members {
                name.extend([".", &member.name]);
                wanted_leaves(&member.kind, name, offset + member.offset, is_wanted, visit);
                name.truncate(stem);
            }
        }
    }
}

pub(super) fn channel<'c, 'a>(channels: &'c [Channel<'a>], id: i32) -> Option<&'c Channel<'a>> {
    channels.get(usize::try_from(id).ok()?.checked_sub(1)?)
}
