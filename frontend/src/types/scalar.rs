//! The arithmetic types, and C's rules for combining them.

use rustc_apfloat::{Float as _, FloatConvert, ieee};

/// In order of conversion rank, each unsigned type after its signed twin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    Char,
    /// `signed char`, which only overloads and `_Generic` tell from `char`.
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    /// `long long` and `__int128`.
    Int128,
    UInt128,
    Half,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    /// The types that vectors are made of.
    pub const ELEMENTS: [Scalar; 11] =
        [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];

    pub fn name(self) -> &'static str {
        match self {
            Bool => "bool",
            Char => "char",
            SChar => "signed char",
            UChar => "uchar",
            Short => "short",
            UShort => "ushort",
            Int => "int",
            UInt => "uint",
            Long => "long",
            ULong => "ulong",
            Int128 => "long long",
            UInt128 => "unsigned long long",
            Half => "half",
            Float => "float",
            Double => "double",
        }
    }

    /// In bytes.
    pub fn size(self) -> u64 {
        match self {
            Bool | Char | SChar | UChar => 1,
            Short | UShort | Half => 2,
            Int | UInt | Float => 4,
            Long | ULong | Double => 8,
            Int128 | UInt128 => 16,
        }
    }

    pub fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    pub fn is_float(self) -> bool {
        self >= Half
    }

    /// `bool` is an integer type.
    pub fn is_integer(self) -> bool {
        !self.is_float()
    }

    /// Whether it is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Char | SChar | Short | Int | Long | Int128)
    }

    /// The signed integer type of the same size.
    pub fn signed(self) -> Scalar {
        [Char, Short, Int, Long, Int128][self.size().ilog2() as usize]
    }

    /// The unsigned integer type of the same size.
    pub fn unsigned(self) -> Scalar {
        Scalar::unsigned_of_size(self.size())
    }

    pub fn unsigned_of_size(bytes: u64) -> Scalar {
        [UChar, UShort, UInt, ULong, UInt128][bytes.ilog2() as usize]
    }

    /// The nearest type that vectors are made of.
    pub fn as_element(self) -> Scalar {
        match self {
            Bool | SChar => Char,
            Int128 => Long,
            UInt128 => ULong,
            other => other,
        }
    }

    /// The greatest value of this integer type.
    pub fn greatest(self) -> u128 {
        u128::MAX >> (128 - self.bits() + u32::from(self.is_signed()))
    }

    /// The bits of the value of this floating-point type that is nearest to `value`.
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Half => {
                let exact = ieee::Double::from_bits(value.to_bits().into());
                FloatConvert::<ieee::Half>::convert(exact, &mut false).value.to_bits() as u64
            }
            Float => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The value that `bits` has in this floating-point type.
    pub fn float_value(self, bits: u64) -> f64 {
        match self {
            Half => half::f16::from_bits(bits as u16).into(),
            Float => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The integer promotions.
    pub fn promoted(self) -> Scalar {
        self.max(Int)
    }

    /// The usual arithmetic conversions. Every type is wider than those of lower rank, so the
    /// greater of the two holds the other's values unless only their signs differ.
    pub fn common(self, other: Scalar) -> Scalar {
        self.promoted().max(other)
    }
}
