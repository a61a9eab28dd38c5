//! How well an argument suits a parameter, for choosing between overloads.

use super::{Scalar, Type, Types};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Exact,
    /// The pointee gains `const` or `volatile`, or the generic address space.
    Qualification,
    /// A narrow integer to `int`, or a narrow float to a wider one.
    Promotion,
    Conversion,
    /// A scalar to a vector of its own type.
    Splat,
    /// A scalar to a vector of another type.
    ConvertingSplat,
    /// A pointer to another type, or one that loses a qualifier: allowed with a warning.
    Incompatible,
}

impl Types {
    /// The rank of the implicit conversion of any value of type `from`, if there is one.
    pub fn rank(&self, from: Type, to: Type) -> Option<Rank> {
        Some(match (from, to) {
            _ if from == to => Rank::Exact,
            (Type::Scalar(from), Type::Scalar(to)) => match (from, to) {
                (_, Scalar::Int) if from < to => Rank::Promotion,
                (Scalar::Half, Scalar::Float) | (Scalar::Float, Scalar::Double) => Rank::Promotion,
                _ => Rank::Conversion,
            },
            (Type::Scalar(from), Type::Vector(to, _)) if from == to => Rank::Splat,
            (Type::Scalar(_), Type::Vector(..)) => Rank::ConvertingSplat,
            (Type::Pointer(_), Type::BOOL) | (Type::INT | Type::UINT, Type::Sampler) => {
                Rank::Conversion
            }
            (Type::Pointer(from), Type::Pointer(to)) => {
                let (from, to) = (self[from], self[to]);
                let loses_qualifier = (from.quals.is_const && !to.quals.is_const)
                    || (from.quals.is_volatile && !to.quals.is_volatile);
                if !to.space().encloses(from.space()) {
                    return None;
                } else if loses_qualifier {
                    Rank::Incompatible
                } else if self.are_compatible(from.ty, to.ty) {
                    Rank::Qualification
                } else if from.ty == Type::Void || to.ty == Type::Void {
                    Rank::Conversion
                } else {
                    Rank::Incompatible
                }
            }
            _ => return None,
        })
    }

    /// Whether two declarations of one object may have these types.
    pub fn are_compatible(&self, a: Type, b: Type) -> bool {
        match (a, b) {
            (Type::Array(a), Type::Array(b)) => {
                let (a, b) = (self[a], self[b]);
                a.element == b.element && a.length.zip(b.length).is_none_or(|(a, b)| a == b)
            }
            _ => a == b || a == Type::Error || b == Type::Error,
        }
    }
}
