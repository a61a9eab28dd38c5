//! How well an argument suits a parameter, for choosing between overloads.

use std::cmp::Ordering;

use super::{Scalar, Type, Types};

/// From best to worst, as clang ranks them. Where a rank has a number, it counts what a pointee
/// gains of `const`, `volatile` and the generic address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Exact,
    Qualification(u8),
    /// A narrow integer to `int`, or `float` to `double`.
    Promotion,
    HalfToFloat,
    Conversion,
    ToVoidPointer(u8),
    PointerToBool,
    /// A scalar to a vector of its own type.
    Splat,
    /// A scalar to a vector of another type.
    ConvertingSplat,
    FromVoidPointer,
    /// A pointer to another type, or one that loses a qualifier: allowed with a warning.
    Incompatible,
}

impl Rank {
    /// Without the distinctions that clang does not make.
    fn coarse(self) -> Rank {
        match self {
            Rank::HalfToFloat => Rank::Conversion,
            Rank::ConvertingSplat => Rank::Splat,
            other => other,
        }
    }
}

/// Whether an overload whose arguments convert as in `a` beats one with `b`.
///
/// One that does without an incompatible pointer wins, whatever its other arguments. Otherwise no
/// argument may convert worse, and one must convert better. The finer ranks only settle a tie.
pub fn is_better(a: &[Rank], b: &[Rank]) -> bool {
    fn dominates<T: Ord>(a: &[Rank], b: &[Rank], key: impl Fn(Rank) -> T) -> Option<bool> {
        let mut orders = a.iter().zip(b).map(|(&a, &b)| key(a).cmp(&key(b)));
        orders.clone().any(Ordering::is_ne).then(|| orders.all(Ordering::is_le))
    }
    dominates(a, b, |rank| rank == Rank::Incompatible)
        .or_else(|| dominates(a, b, Rank::coarse))
        .or_else(|| dominates(a, b, |rank| rank))
        .unwrap_or(false)
}

impl Types {
    /// The rank of the implicit conversion of any value of type `from`, if there is one.
    pub fn rank(&self, from: Type, to: Type) -> Option<Rank> {
        Some(match (from, to) {
            _ if from == to => Rank::Exact,
            (Type::Scalar(from), Type::Scalar(to)) => match (from, to) {
                (_, Scalar::Int) if from < to => Rank::Promotion,
                (Scalar::Float, Scalar::Double) => Rank::Promotion,
                (Scalar::Half, Scalar::Float) => Rank::HalfToFloat,
                _ => Rank::Conversion,
            },
            (Type::Scalar(from), Type::Vector(to, _)) if from == to => Rank::Splat,
            (Type::Scalar(_), Type::Vector(..)) => Rank::ConvertingSplat,
            (Type::Pointer(_), Type::BOOL) => Rank::PointerToBool,
            (Type::INT | Type::UINT, Type::Sampler) => Rank::Conversion,
            (Type::Pointer(from), Type::Pointer(to)) => {
                let (from, to) = (self[from], self[to]);
                let loses_qualifier = (from.quals.is_const && !to.quals.is_const)
                    || (from.quals.is_volatile && !to.quals.is_volatile);
                let gains = u8::from(from.quals.is_const != to.quals.is_const)
                    + u8::from(from.quals.is_volatile != to.quals.is_volatile)
                    + u8::from(from.space() != to.space());
                if !to.space().encloses(from.space()) {
                    return None;
                } else if loses_qualifier {
                    Rank::Incompatible
                } else if self.are_compatible(from.ty, to.ty) {
                    Rank::Qualification(gains)
                } else if to.ty == Type::Void {
                    Rank::ToVoidPointer(gains)
                } else if from.ty == Type::Void {
                    Rank::FromVoidPointer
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
