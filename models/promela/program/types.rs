//! The types of variables. Each scalar takes whole bytes, and nothing is aligned.

use std::fmt::Write;
use std::sync::Arc;

use super::{Expr, FormatId};

/// How a value is shown in reports.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DisplayAs {
    Number,
    Truth,
    /// A name from this set of mtypes.
    Mtype(usize),
    Channel,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ScalarType {
    pub bits: u32,
    pub signed: bool,
    pub display_as: DisplayAs,
}

impl ScalarType {
    pub(crate) const BYTE: Self = Self::unsigned(u8::BITS);
    pub(crate) const INT: Self = Self { signed: true, ..Self::unsigned(i32::BITS) };

    pub(crate) const fn unsigned(bits: u32) -> Self {
        Self { bits, signed: false, display_as: DisplayAs::Number }
    }

    /// The narrowest type of 1, 2 or 4 bytes that holds every number up to `most`.
    pub(crate) fn holding(most: u32) -> Self {
        Self::unsigned(u8::BITS * Self::unsigned((most | 1).ilog2() + 1).size())
    }

    /// In bytes.
    pub(crate) fn size(self) -> u32 {
        self.bits.div_ceil(u8::BITS).next_power_of_two()
    }
}

#[derive(Clone)]
pub(crate) enum Type {
    Scalar(ScalarType),
    Array(Arc<Type>, u32),
    Structure(Arc<Structure>),
}

pub(crate) struct Structure {
    pub members: Vec<Member>,
    pub size: u32,
    /// How many structures lie inside one another, this one included.
    pub depth: usize,
}

pub(crate) struct Member {
    pub name: Arc<str>,
    pub kind: Type,
    pub offset: u32,
    pub initial: Initial,
}

/// How a variable or a field is initialised.
pub(crate) enum Initial {
    Zero,
    Value(Expr),
    List(Vec<Expr>),
    Queue { capacity: u32, format: FormatId },
}

/// One scalar inside a variable.
pub(crate) struct Leaf<'a> {
    pub name: &'a str,
    pub offset: u32,
    pub scalar: ScalarType,
    pub initial: &'a Initial,
    /// Its position in its array.
    pub index: usize,
}

impl Type {
    pub(crate) fn size(&self) -> u32 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, length) => element.size().saturating_mul(*length),
            Self::Structure(structure) => structure.size,
        }
    }

    /// How many structures lie inside one another. It is 0 for scalars and arrays of them.
    pub(crate) fn depth(&self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            Self::Array(element, _) => element.depth(),
            Self::Structure(structure) => structure.depth,
        }
    }

    /// The scalar that these fields lead to, one inside the other, in any element of an array.
    pub(crate) fn scalar_at(&self, fields: &[&str]) -> Option<ScalarType> {
        match (self, fields) {
            (Self::Scalar(scalar), []) => Some(*scalar),
            (Self::Array(element, _), _) => element.scalar_at(fields),
            (Self::Structure(structure), [field, rest @ ..]) => {
                structure.members.iter().find(|it| *it.name == **field)?.kind.scalar_at(rest)
            }
            _ => None,
        }
    }

    /// Visits, in order, the scalars of a variable of this type.
    pub(crate) fn leaves(&self, name: &str, initial: &Initial, visit: &mut dyn FnMut(Leaf<'_>)) {
        self.leaves_at(&mut name.to_owned(), (0, 0), initial, visit);
    }

    fn leaves_at(
        &self,
        name: &mut String,
        (offset, index): (u32, usize),
        initial: &Initial,
        visit: &mut dyn FnMut(Leaf<'_>),
    ) {
        let stem = name.len();
        match self {
            &Self::Scalar(scalar) => visit(Leaf { name, offset, scalar, initial, index }),
            Self::Array(element, length) => {
                for index in 0..*length {
                    let _ = write!(name, "[{index}]");
                    let position = (offset + index * element.size(), index as usize);
                    element.leaves_at(name, position, initial, visit);
                    name.truncate(stem);
                }
            }
            Self::Structure(structure) => {
                for member in &structure.members {
                    name.extend([".", &member.name]);
                    member.kind.leaves_at(
                        name,
                        (offset + member.offset, 0),
                        &member.initial,
                        visit,
                    );
                    name.truncate(stem);
                }
            }
        }
    }
}
