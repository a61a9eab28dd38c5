//! The types of values: a scalar kind and a lane count. Aggregates live only in memory.

use crate::named_enum;

named_enum! {
    /// Where a pointer points. All spaces share one flat 64-bit address range.
    Space {
        Private = "private",
        Global = "global",
        /// Memory that nothing writes while the kernel runs.
        Constant = "constant",
        Local = "local",
        /// Any of private, global and local.
        Generic = "generic",
    }
}

impl Space {
    /// Whether it is in the memory of the one thread that runs the work-group.
    pub const fn is_scratch(self) -> bool {
        matches!(self, Self::Private | Self::Local)
    }
}

/// The type of one lane. A `half` is carried as an `I16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    /// The type of an instruction that gives no value.
    Void,
    /// A truth value. It is never loaded or stored.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Ptr(Space),
}

impl Scalar {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Ptr(_) => 64,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The integer with this many bits.
    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }
}

/// A scalar, or a vector of 2 to [`Type::MAX_LANES`] of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Type {
    pub const MAX_LANES: u8 = 64;

    pub const VOID: Self = Self::of(Scalar::Void);
    pub const BOOL: Self = Self::of(Scalar::Bool);
    pub const I8: Self = Self::of(Scalar::I8);
    pub const I16: Self = Self::of(Scalar::I16);
    pub const I32: Self = Self::of(Scalar::I32);
    pub const I64: Self = Self::of(Scalar::I64);
    pub const F32: Self = Self::of(Scalar::F32);
    pub const F64: Self = Self::of(Scalar::F64);

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub const fn ptr(space: Space) -> Self {
        Self::of(Scalar::Ptr(space))
    }

    pub const fn with_lanes(self, lanes: u8) -> Self {
        Self { lanes, ..self }
    }

    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// The type of one lane.
    pub const fn lane(self) -> Self {
        self.with_lanes(1)
    }

    /// The integer type with the same lanes and width. Truth values and `void` stay as they are.
    pub const fn as_int(self) -> Self {
        match Scalar::int(self.scalar.bits()) {
            Some(scalar) => self.with_scalar(scalar),
            None => self,
        }
    }

    /// The size in memory: lanes are contiguous, with no padding.
    pub const fn bytes(self) -> u32 {
        self.scalar.bytes() * self.lanes as u32
    }

    pub const fn is_void(self) -> bool {
        matches!(self.scalar, Scalar::Void)
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn is_bool(self) -> bool {
        matches!(self.scalar, Scalar::Bool)
    }

    /// Whether lanes are integers of 8 to 64 bits.
    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    /// Whether lanes are integers of 8 or 16 bits.
    pub const fn is_narrow(self) -> bool {
        matches!(self.scalar, Scalar::I8 | Scalar::I16)
    }

    /// Whether it is a vector of truth values.
    pub const fn is_mask(self) -> bool {
        self.is_bool() && self.is_vector()
    }

    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64)
    }

    pub const fn is_ptr(self) -> bool {
        matches!(self.scalar, Scalar::Ptr(_))
    }

    pub const fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The bits that one lane has, all set.
    pub const fn lane_mask(self) -> u64 {
        match self.scalar.bits() {
            64 => u64::MAX,
            bits => (1 << bits) - 1,
        }
    }

    /// One lane's `bits` read as a two's complement number.
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = (64 - self.scalar.bits()) % 64;
        ((bits << unused) as i64) >> unused
    }
}
