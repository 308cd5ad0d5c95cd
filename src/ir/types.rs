//! Types, and how x86-64 lays them out in memory.

use std::rc::Rc;

use super::ids::{Pool, Table, define_ids};

define_ids!(AggregateId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// From 1 to 128 bits.
    Int(u8),
    Ptr,
    Float,
    Double,
    Aggregate(AggregateId),
}

impl Type {
    pub const BOOL: Type = Type::Int(1);
    pub const I8: Type = Type::Int(8);
    pub const I32: Type = Type::Int(32);
    pub const I64: Type = Type::Int(64);

    /// The number of bits, for an integer type.
    pub fn int_width(self) -> Option<u8> {
        if let Type::Int(width) = self { Some(width) } else { None }
    }

    /// The number of bits in a scalar.
    pub fn bits(self) -> u8 {
        match self {
            Type::Int(width) => width,
            Type::Float => 32,
            Type::Ptr | Type::Double => 64,
            Type::Void | Type::Aggregate(_) => 0,
        }
    }

    /// The bytes that loading or storing a scalar touches.
    pub fn stored_bytes(self) -> usize {
        usize::from(self.bits()).div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Type::Aggregate(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Array {
        element: Type,
        length: u64,
    },
    Struct {
        name: Option<Rc<str>>,
        fields: Vec<Type>,
        packed: bool,
    },
    /// C's `long double`, by LLVM's name for it. It takes up room in memory, but has no values.
    LongDouble(&'static str),
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub result: Type,
    pub params: Vec<Type>,
    pub variadic: bool,
}

#[derive(Clone, Debug, Default)]
struct Layout {
    size: u64,
    alignment: u64,
    field_offsets: Vec<u64>,
}

/// The aggregate types of a module.
#[derive(Clone, Debug, Default)]
pub struct Types {
    aggregates: Pool<AggregateId, Aggregate>,
    layouts: Table<AggregateId, Layout>,
}

impl Types {
    /// No object is larger, so that every offset fits an x86-64 displacement.
    pub const MAX_SIZE: u64 = 1 << 30;

    pub fn intern(&mut self, aggregate: Aggregate) -> Type {
        let layout = self.lay_out(&aggregate);
        let id = self.aggregates.intern(aggregate);
        self.layouts[id] = layout;
        Type::Aggregate(id)
    }

    fn lay_out(&self, aggregate: &Aggregate) -> Layout {
        match *aggregate {
            Aggregate::LongDouble(_) => {
                Layout { size: 16, alignment: 16, field_offsets: Vec::new() }
            }
            Aggregate::Array { element, length } => Layout {
                size: self.size(element).saturating_mul(length),
                alignment: self.alignment(element),
                field_offsets: Vec::new(),
            },
            Aggregate::Struct { ref fields, packed, .. } => {
                let mut layout = Layout { size: 0, alignment: 1, field_offsets: Vec::new() };
                for &field in fields {
                    let alignment = if packed { 1 } else { self.alignment(field) };
                    let offset = layout.size.next_multiple_of(alignment);
                    layout.field_offsets.push(offset);
                    layout.size = offset + self.size(field);
                    layout.alignment = layout.alignment.max(alignment);
                }
                layout.size = layout.size.next_multiple_of(layout.alignment);
                layout
            }
        }
    }

    pub fn aggregate(&self, ty: Type) -> Option<&Aggregate> {
        if let Type::Aggregate(id) = ty { Some(&self.aggregates[id]) } else { None }
    }

    /// The fields, if this is a struct.
    pub fn fields(&self, ty: Type) -> Option<&[Type]> {
        match self.aggregate(ty)? {
            Aggregate::Struct { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// The distance in bytes between two neighbours in an array of this type.
    pub fn size(&self, ty: Type) -> u64 {
        match ty {
            Type::Void => 0,
            Type::Aggregate(id) => self.layouts[id].size,
            scalar => scalar.stored_bytes().next_power_of_two() as u64,
        }
    }

    pub fn alignment(&self, ty: Type) -> u64 {
        if let Type::Aggregate(id) = ty { self.layouts[id].alignment } else { self.size(ty).max(1) }
    }

    /// How many elements or fields an aggregate has.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.aggregate(ty) {
            Some(Aggregate::Array { length, .. }) => *length,
            Some(Aggregate::Struct { fields, .. }) => fields.len() as u64,
            _ => 0,
        }
    }

    /// The byte offset and type of an element or field.
    pub fn member(&self, ty: Type, index: u64) -> Option<(u64, Type)> {
        let Type::Aggregate(id) = ty else { return None };
        match self.aggregates[id] {
            Aggregate::Array { element, length } if index < length => {
                Some((index * self.size(element), element))
            }
            Aggregate::Struct { ref fields, .. } => {
                Some((*self.layouts[id].field_offsets.get(index as usize)?, fields[index as usize]))
            }
            _ => None,
        }
    }

    /// The byte offset and type at the end of a path of member indices.
    pub fn nested_member(&self, ty: Type, path: &[u32]) -> Option<(u64, Type)> {
        path.iter().try_fold((0, ty), |(base, outer), &index| {
            let (offset, inner) = self.member(outer, index.into())?;
            Some((base + offset, inner))
        })
    }

    /// Which of a type's [`scalars`](Self::scalars) belong to the member at the end of a path.
    pub fn scalar_positions(&self, ty: Type, path: &[u32]) -> std::ops::Range<usize> {
        let (start, member) = self.nested_member(ty, path).unwrap_or((0, ty));
        let first = self.scalars(ty).partition_point(|&(offset, _)| offset < start);
        first..first + self.scalars(member).len()
    }

    /// The scalars that make up a type, each with its byte offset.
    pub fn scalars(&self, ty: Type) -> Vec<(u64, Type)> {
        match ty {
            _ if self.size(ty) == 0 => Vec::new(),
            Type::Aggregate(_) => (0..self.member_count(ty))
                .filter_map(|index| self.member(ty, index))
                .flat_map(|(base, member)| {
                    self.scalars(member).into_iter().map(move |(offset, ty)| (base + offset, ty))
                })
                .collect(),
            scalar => vec![(0, scalar)],
        }
    }
}
