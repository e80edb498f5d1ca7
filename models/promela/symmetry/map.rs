//! Where a late state has values and arrays whose sorts have identities.

use std::ops::Range;

use foldhash::HashMap;

use super::members::{DomainId, first_channels};
use super::parts::Part;
use super::sorts::SortId;
use super::subject::Subject;
use super::typing::{Holder, Typing};
use crate::models::promela::code::{Width, interpreter};
use crate::models::promela::layout::{Placement, queue_size};
use crate::models::promela::program::{FormatId, LocationId, ProctypeId, Type, VariableId};

/// The most references that are listed for all locations together.
const MOST_REFERENCES: usize = 1 << 22;

/// A sort that has identities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shifted {
    pub domain: DomainId,
    pub shift: i64,
}

/// A scalar that may hold an identity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Reference {
    pub offset: u32,
    pub width: Width,
    pub sort: Shifted,
}

/// An array that identities may index.
pub(super) struct Array {
    pub start: u32,
    pub stride: u32,
    pub length: u32,
    pub indices: Shifted,
    /// How many arrays and frames are around it.
    pub depth: usize,
}

pub(super) struct QueueMap {
    pub offset: u32,
    pub bytes: u32,
    pub kind: (u32, FormatId),
    /// The sort of its id.
    pub ids: Option<Shifted>,
    /// The pid of its process, unless it is global.
    pub owner: Option<usize>,
    message_bytes: u32,
    /// Those of its first message.
    references: Vec<Reference>,
}

pub(super) struct Frame {
    pub bytes: Range<usize>,
    pub pcs: Range<usize>,
}

/// It is for the states that have the processes of the sample, or the first few of them.
pub(super) struct StateMap {
    pub frames: Vec<Frame>,
    pub bytes: usize,
    pub pc: Width,
    length: Width,
    globals: Vec<Reference>,
    /// By program counter, those in a frame. `None` where no late state has a process.
    pub locals: Vec<Option<Vec<Reference>>>,
    pub arrays: Vec<Array>,
    /// In the order of their ids, from 1.
    pub queues: Vec<QueueMap>,
}

struct Mapper<'m, 'a> {
    subject: &'m Subject<'a>,
    typing: &'m Typing<'a>,
    domains: &'m HashMap<SortId, usize>,
}

impl Mapper<'_, '_> {
    fn sort(&self, holder: Holder) -> Option<Shifted> {
        let sort = self.typing.resolved(holder)?;
        Some(Shifted { domain: DomainId(*self.domains.get(&sort.id)?), shift: sort.shift })
    }

    /// Visits every copy of the parts of the stored variables of `owner` whose `sort` has identities,
    /// with its offset.
    fn each_part(
        &self,
        owner: Option<ProctypeId>,
        sort: &dyn Fn(Part, &Type) -> Option<Shifted>,
        visit: &mut dyn FnMut(Part, &Type, Shifted, u32),
    ) {
        let program = self.subject.program;
        let is_stored = |it: &&VariableId| !self.subject.scratch.contains(it);
        for &variable in program.storage(owner).variables.iter().filter(is_stored) {
            if let Placement::Stored(start) = self.subject.layout.placements[variable.0] {
                Self::descend(
                    Part::whole(variable),
                    &program.variables[variable].kind,
                    start,
                    sort,
                    visit,
                );
            }
        }
    }

    /// Returns whether it has visited any.
    fn descend(
        part: Part,
        kind: &Type,
        offset: u32,
        sort: &dyn Fn(Part, &Type) -> Option<Shifted>,
        visit: &mut dyn FnMut(Part, &Type, Shifted, u32),
    ) -> bool {
        let own = sort(part, kind).map(|it| visit(part, kind, it, offset)).is_some();
        own | match kind {
            Type::Scalar(_) => false,
            Type::Array(element, length) => (0..*length).all(|at| {
                Self::descend(part.element(), element, offset + at * element.size(), sort, visit)
            }),
            Type::Structure(structure) => structure.members.iter().fold(false, |any, it| {
                any | Self::descend(
                    part.member(it.offset),
                    &it.kind,
                    offset + it.offset,
                    sort,
                    visit,
                )
            }),
        }
    }

    fn references(&self, owner: Option<ProctypeId>, location: LocationId) -> Vec<Reference> {
        let sort = |part, kind: &Type| match kind {
            Type::Scalar(_) => self.sort(Typing::holder(self.subject, part, owner, location)?),
            _ => None,
        };
        let mut references = Vec::new();
        self.each_part(owner, &sort, &mut |_, kind, sort, offset| {
            if let Type::Scalar(scalar) = kind {
                references.push(Reference { offset, width: (*scalar).into(), sort });
            }
        });
        references
    }

    /// Adds the arrays and the queues of the globals, or of one process.
    fn add_area(&self, map: &mut StateMap, process: Option<usize>) {
        let Subject { program, layout, start, .. } = self.subject;
        let started = process.map(|pid| start.processes[pid]);
        let (owner, base) =
            (started.map(|it| it.proctype), started.map_or(0, |it| it.frame as u32));
        let sort = |part, kind: &Type| {
            matches!(kind, Type::Array(..)).then(|| self.sort(Holder::Part(part)))?
        };
        self.each_part(owner, &sort, &mut |part, kind, indices, offset| {
            if let Type::Array(element, length) = kind {
                let depth = part.depth as usize + usize::from(owner.is_some());
                map.arrays.push(Array {
                    start: base + offset,
                    stride: element.size(),
                    length: *length,
                    indices,
                    depth,
                });
            }
        });
        for (queue, offset) in program.storage(owner).queues.iter().zip(&layout.area(owner).queues)
        {
            let (class, format) =
                (self.typing.channels.of_variable(&queue.lvalue), &program.formats[queue.format]);
            let first = base + offset + layout.length.size();
            let references = format.fields().enumerate().filter_map(|(at, (offset, scalar))| {
                Some(Reference {
                    offset: first + offset,
                    width: scalar.into(),
                    sort: self.sort(Holder::Field(class, at))?,
                })
            });
            map.queues.push(QueueMap {
                offset: base + offset,
                bytes: queue_size(program, layout.length, queue),
                kind: (queue.capacity, queue.format),
                ids: self.sort(Holder::Channel(class)),
                owner: process,
                message_bytes: format.size(),
                references: references.filter(|_| queue.capacity > 0).collect(),
            });
        }
    }
}

impl StateMap {
    /// `None` if it would be too large.
    pub(super) fn new(
        subject: &Subject,
        typing: &Typing,
        domains: &HashMap<SortId, usize>,
    ) -> Option<Self> {
        let (mapper, Subject { program, layout, start, .. }) =
            (Mapper { subject, typing, domains }, subject);
        let frames = start.processes.iter().map(|it| {
            let (area, graph) =
                (layout.area(Some(it.proctype)), &program.proctypes[it.proctype].graph);
            let pc = area.first_pc as usize;
            Frame {
                bytes: it.frame..it.frame + area.size as usize,
                pcs: pc..pc + graph.locations.len(),
            }
        });
        let frames: Vec<_> = frames.collect();
        let mut map = Self {
            bytes: frames.last()?.bytes.end,
            frames,
            pc: layout.pc_width(),
            length: layout.length.into(),
            globals: mapper.references(None, LocationId(0)),
            locals: vec![None; layout.pcs as usize],
            arrays: Vec::new(),
            queues: Vec::new(),
        };
        let mut room = MOST_REFERENCES;
        for (id, body) in subject.proctypes().zip(&typing.bodies) {
            for location in body.late.intersection(&body.step_starts).map(LocationId) {
                let references = mapper.references(Some(id), location);
                room = room
                    .checked_sub(references.len() + program.proctypes[id].locals.variables.len())?;
                map.locals[layout.pc_of(id, location) as usize] = Some(references);
            }
        }
        let processes = (0..start.processes.len()).map(Some);
        std::iter::once(None).chain(processes).for_each(|it| mapper.add_area(&mut map, it));
        debug_assert_eq!(first_channels(subject).last(), Some(&(map.queues.len() + 1)));
        Some(map)
    }

    /// Visits the references of a state, which must have room for all the frames, with their offsets in
    /// it. Returns how many processes it has, unless it is not late.
    #[inline]
    pub(super) fn each_reference(
        &self,
        state: &[u8],
        mut visit: impl FnMut(&Reference, usize),
    ) -> Option<usize> {
        let mut processes = 0;
        for Frame { bytes, pcs } in &self.frames {
            let pc = interpreter::load(state, bytes.start, self.pc) as usize;
            if pc == 0 {
                break;
            }
            let references = self.locals[pc].as_ref().filter(|_| pcs.contains(&pc))?;
            references.iter().for_each(|it| visit(it, bytes.start + it.offset as usize));
            processes += 1;
        }
        self.globals.iter().for_each(|it| visit(it, it.offset as usize));
        for queue in self.queues.iter().filter(|it| !it.references.is_empty()) {
            for message in 0..interpreter::load(state, queue.offset as usize, self.length) as u32 {
                queue
                    .references
                    .iter()
                    .for_each(|it| visit(it, (it.offset + message * queue.message_bytes) as usize));
            }
        }
        Some(processes)
    }
}
