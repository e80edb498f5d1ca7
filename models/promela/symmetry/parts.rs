//! The arrays and scalars inside variables, whatever their indices.

use crate::models::promela::program::{Expr, Lvalue, PromelaProgram, Type, VariableId};

/// An array or a scalar in a variable. It stands for its copies in all elements of the arrays around.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub variable: VariableId,
    /// Where it lies if every index is 0.
    pub offset: u32,
    /// How many arrays are around it.
    pub depth: u32,
}

pub(super) enum Index<'a> {
    Fixed(u32),
    Computed(&'a Expr),
}

/// An index into an array on the way to a scalar.
pub(super) struct Selector<'a> {
    pub array: Part,
    pub length: u32,
    pub index: Index<'a>,
}

impl Part {
    pub(super) fn whole(variable: VariableId) -> Self {
        Self { variable, offset: 0, depth: 0 }
    }

    pub(super) fn element(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub(super) fn member(self, offset: u32) -> Self {
        Self { offset: self.offset + offset, ..self }
    }

    /// The scalar that `lvalue` names, and the indices on the way to it.
    pub(super) fn of<'a>(
        program: &PromelaProgram,
        lvalue: &'a Lvalue,
    ) -> (Self, Vec<Selector<'a>>) {
        let (mut part, mut selectors) = (Self::whole(lvalue.variable), Vec::new());
        let (mut kind, mut offset) = (&program.variables[lvalue.variable].kind, lvalue.offset);
        let mut computed = lvalue.indices.iter().peekable();
        loop {
            match kind {
                Type::Scalar(_) => return (part, selectors),
                Type::Array(element, length) => {
                    let (length, stride) = (*length, element.size());
                    let own = computed.next_if(|it| (it.length, it.stride) == (length, stride));
                    let index =
                        own.map_or(Index::Fixed(offset / stride), |it| Index::Computed(&it.value));
                    selectors.push(Selector { array: part, length, index });
                    (kind, offset, part) = (element, offset % stride, part.element());
                }
                Type::Structure(structure) => {
                    let members = &structure.members;
                    let member = &members[members.partition_point(|it| it.offset <= offset) - 1];
                    (kind, offset, part) =
                        (&member.kind, offset - member.offset, part.member(member.offset));
                }
            }
        }
    }

    /// Visits each part of `kind`, which is this one's type, with its type and its number of copies.
    pub(super) fn each(self, kind: &Type, copies: u32, visit: &mut dyn FnMut(Self, &Type, u32)) {
        visit(self, kind, copies);
        match kind {
            Type::Scalar(_) => {}
            Type::Array(element, length) => self.element().each(element, copies * length, visit),
            Type::Structure(structure) => {
                structure
                    .members
                    .iter()
                    .for_each(|it| self.member(it.offset).each(&it.kind, copies, visit));
            }
        }
    }
}
