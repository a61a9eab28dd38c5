//! The operations, with their operands and their one defined result.
//!
//! Unless it says otherwise, an operation works lane by lane, and its operands and result have the
//! same number of lanes.

use crate::{FuncId, Global, Slot, Variable, named_enum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits, zero-extended, in every lane. In no block.
    Const(u64),
    /// Any value will do. In no block.
    Undef,
    /// A parameter of a block. It is listed in the block's `params`, not its `insts`.
    Param,
    /// `(value)`. Left by [`Function::replace`](crate::Function::replace) until the pass ends.
    Copy,
    /// The variable's current value, undefined before any write. Gone once SSA is constructed.
    Read(Variable),
    /// `(value)`. Gone once SSA is constructed.
    Write(Variable),

    /// `(a)`
    Unary(UnOp),
    /// `(a, b)`, both of the result's type.
    Binary(BinOp),
    /// `(a, b, c)`: `a * b + c`, rounded once. Only for targets that have the instruction.
    Fma,
    /// `(a, b)`, giving truth values. The integer conditions also take pointers and truth values.
    Compare(Cond),
    /// `(a)`
    Convert(Cast),
    /// `(condition, if_true, if_false)`. A scalar condition may choose between whole vectors.
    Select,

    /// `(scalar)`
    Splat,
    /// `(parts...)`: scalars and vectors joined end to end.
    Build,
    /// `(vector)`: as many lanes as the result has, from this lane on.
    Extract(u8),
    /// `(vector, scalar)`: the vector with this lane replaced.
    Insert(u8),
    /// `(a, b)`, both of one type: the listed lanes of `a` followed by `b`.
    Shuffle(Lanes),
    /// `(vector, indices)`: lane `i` is `vector[indices[i] % lanes]`. Indices are `i32`.
    Permute,
    /// `(truth values)`: a scalar `i32` or `i64` with one bit per lane, lane 0 lowest.
    MaskBits,

    /// `(pointer, offset)`: the `i64` offset is in bytes. The result may lie anywhere, but an
    /// access through it is to the same object.
    PtrAdd,
    /// The private address of a slot.
    SlotAddr(Slot),
    /// The address of a variable of the module.
    GlobalAddr(Global),
    /// The value at this byte offset of the kernel's argument block. A local pointer is stored
    /// there as an offset into the group's local memory, and this gives the address.
    Argument(u32),
    /// A fact about the work-item or the launch.
    Query(Query),

    /// `(pointer)`: contiguous lanes from a scalar pointer.
    Load(Access),
    /// `(pointer, value)`
    Store(Access),
    /// `(pointer, mask)`: idle lanes touch no memory and read as zero.
    MaskedLoad,
    /// `(pointer, value, mask)`: idle lanes touch no memory. Of several under one mask with no other
    /// effect between them, one lane may make all before the next makes any.
    MaskedStore,
    /// `(base, indices, mask)`: lane `i` is at `base + indices[i] * scale`. The base is a scalar
    /// pointer and the indices are signed `i32` or `i64`. Idle lanes are as in `MaskedLoad`.
    Gather { scale: u8 },
    /// `(base, indices, value, mask)`: addressed like `Gather`, and stored from lane 0 up.
    Scatter { scale: u8 },
    /// `(pointer)`: asks for its cache line. Any address will do.
    Prefetch,
    /// `(to, from, bytes)`: the ranges are the same or do not overlap; `bytes` is an `i64`.
    MemCopy,
    /// `(to, byte, bytes)`
    MemSet,
    /// `(pointer, operands...)` on a scalar integer, sequentially consistent. Gives the old value.
    Atomic(AtomicOp),
    /// Orders memory accesses as other threads see them.
    Fence,
    /// Orders them as the items of a group see them. Those share a thread, so it binds only the
    /// compiler.
    GroupFence,

    /// Waits for the whole work-group.
    Barrier,
    /// Waits for the sub-group, so its items must run in step.
    SubGroupBarrier,
    /// `(condition)`: an `i32` with a bit set for each item of the sub-group that is here and
    /// whose condition holds.
    Ballot,
    /// `(scalar, index)`: the value of the sub-group's item `index % size`, an `i32`.
    Exchange,

    /// `(arguments...)`
    Call(FuncId),
    /// `(address, arguments...)`: a C function with at most six `i32`, `i64` or pointer
    /// parameters and at most one such result.
    CallIndirect,

    /// `()` or `(pointer)`: a point that a debugger is told of, with a number of the compiler's own.
    Mark(u32),
}

/// What an instruction does besides giving its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it may be merged, moved anywhere or dropped.
    Pure,
    /// Its value depends on memory, or on which items run it. It may be dropped, but not run
    /// where it would not have been.
    Reads,
    /// It must run exactly as often as written.
    Writes,
}

impl Op {
    pub fn effect(self) -> Effect {
        match self {
            Self::Load(access) if access.volatile => Effect::Writes,
            Self::Read(_)
            | Self::Load(_)
            | Self::MaskedLoad
            | Self::Gather { .. }
            | Self::Ballot
            | Self::Exchange => Effect::Reads,
            Self::Write(_)
            | Self::Store(_)
            | Self::MaskedStore
            | Self::Scatter { .. }
            | Self::Prefetch
            | Self::MemCopy
            | Self::MemSet
            | Self::Atomic(_)
            | Self::Fence
            | Self::GroupFence
            | Self::Barrier
            | Self::SubGroupBarrier
            | Self::Call(_)
            | Self::CallIndirect
            | Self::Mark(_) => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    pub fn is_pure(self) -> bool {
        self.effect() == Effect::Pure
    }

    /// Whether the value is available everywhere without standing in a block.
    pub fn is_floating(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef)
    }

    /// Whether several work-items run it together, so that it may not be duplicated into, or
    /// merged from, paths that they take separately.
    pub fn is_convergent(self) -> bool {
        matches!(self, Self::Barrier | Self::SubGroupBarrier | Self::Ballot | Self::Exchange)
    }
}

named_enum! {
    UnOp {
        /// The most negative number stays as it is.
        IAbs = "iabs",
        /// Zero gives the width.
        Clz = "clz",
        /// Zero gives the width.
        Ctz = "ctz",
        Popcount = "popcount",
        FNeg = "fneg",
        FAbs = "fabs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "ftrunc",
        /// To the nearest integer, ties to even.
        Rint = "rint",
    }
}

named_enum! {
    /// `And`, `Or` and `Xor` also take truth values. Shift counts are taken modulo the width.
    /// Dividing by zero divides by one instead, and so does the most negative number over -1.
    BinOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        SMulHi = "smulhi",
        UMulHi = "umulhi",
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        RotL = "rotl",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// This and the next four take only lanes of 8 and 16 bits. The first four saturate.
        SAddSat = "sadd_sat",
        UAddSat = "uadd_sat",
        SSubSat = "ssub_sat",
        USubSat = "usub_sat",
        /// `(a + b + 1) / 2`, with no overflow.
        UAverage = "uaverage",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// `a < b ? a : b`, so a NaN on either side gives `b`.
        FMin = "fmin",
        /// `a > b ? a : b`
        FMax = "fmax",
        /// `a * 2^b`, rounded once, for an `a` of a size from 1/2 to 2 and a whole `b` of up to
        /// one and a half times the exponent's bias. A NaN in `a` stays one. All else is unspecified.
        FScale = "fscale",
    }
}

impl BinOp {
    pub fn is_commutative(self) -> bool {
        use BinOp::*;
        matches!(
            self,
            Add | Mul | SMulHi | UMulHi | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul
        ) || matches!(self, SAddSat | UAddSat | UAverage)
    }

    /// Whether it takes only lanes of 8 and 16 bits.
    pub fn is_narrow_only(self) -> bool {
        (Self::SAddSat..=Self::UAverage).contains(&self)
    }

    pub fn is_float(self) -> bool {
        use BinOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FMin | FMax | FScale)
    }
}

named_enum! {
    /// Greater-than is less-than with the operands swapped.
    Cond {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        ULt = "ult",
        ULe = "ule",
        FEq = "feq",
        /// True also when either side is a NaN.
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        /// Either side is a NaN.
        FUnordered = "funordered",
    }
}

impl Cond {
    pub fn is_float(self) -> bool {
        self >= Self::FEq
    }
}

named_enum! {
    /// Conversions to floats round to nearest, ties to even.
    Cast {
        /// To a narrower integer, but not to a truth value.
        Trunc = "trunc",
        /// From a narrower integer or a truth value.
        ZExt = "zext",
        /// From a narrower integer or a truth value.
        SExt = "sext",
        /// Between `f32` and `f64`.
        FloatResize = "fresize",
        /// From `i32` or `i64`.
        SIntToFloat = "stof",
        /// From `i32` or `i64`.
        UIntToFloat = "utof",
        /// To `i32` or `i64`, towards zero. A NaN or a value out of range gives the most negative.
        FloatToInt = "ftos",
        /// From `i16` to `f32`.
        HalfToFloat = "htof",
        /// From `f32` to `i16`.
        FloatToHalf = "ftoh",
        /// Between integers, floats and pointers of one width.
        Bitcast = "bitcast",
    }
}

named_enum! {
    /// All take one operand after the pointer, except where noted.
    AtomicOp {
        /// No operand.
        Load = "load",
        /// No result.
        Store = "store",
        Swap = "swap",
        /// `(pointer, expected, new)`
        CompareSwap = "cas",
        Add = "add",
        Sub = "sub",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
    }
}

impl AtomicOp {
    /// The operation that makes the new value from the old one and the operand.
    pub fn combiner(self) -> Option<BinOp> {
        Some(match self {
            Self::Load | Self::Store | Self::Swap | Self::CompareSwap => return None,
            Self::Add => BinOp::Add,
            Self::Sub => BinOp::Sub,
            Self::And => BinOp::And,
            Self::Or => BinOp::Or,
            Self::Xor => BinOp::Xor,
            Self::SMin => BinOp::SMin,
            Self::SMax => BinOp::SMax,
            Self::UMin => BinOp::UMin,
            Self::UMax => BinOp::UMax,
        })
    }
}

/// Numbers are `i64`. The field is a dimension from 0 to 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    GlobalId(u8),
    LocalId(u8),
    GroupId(u8),
    GlobalOffset(u8),
    GlobalSize(u8),
    /// The size of this group, which at the far edge may be below the enqueued size.
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    NumGroups(u8),
    WorkDim,
    /// Sub-groups are runs of this many items, in the order of their linear local ids.
    MaxSubGroupSize,
    /// A constant pointer to the launch record. The only query that a called function may make.
    Launch,
    /// A constant pointer to the kernel's argument block.
    Arguments,
    /// Local memory is the addresses from here up to `PrivateStart`.
    LocalStart,
    /// Private memory is the addresses from here up to `PrivateEnd`.
    PrivateStart,
    PrivateEnd,
}

/// How a load or store reaches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The alignment in bytes that the source promises. Only checks read it: code accepts any.
    pub align: u8,
    pub volatile: bool,
    /// A store of whole, aligned cache lines that had better pass the caches by. Other threads may
    /// not see it until a [`Op::Fence`].
    pub streams: bool,
}

impl Access {
    pub const PLAIN: Self = Self { align: 1, volatile: false, streams: false };
}

/// Promises that an `Add`, `Sub`, `Mul` or `Shl` does not wrap. If it does, the result is still
/// the wrapped one, but what is derived from it may be computed as if it had not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wrap {
    pub no_signed: bool,
    pub no_unsigned: bool,
}

impl Wrap {
    pub const MAY: Self = Self { no_signed: false, no_unsigned: false };
    pub const NO_SIGNED: Self = Self { no_signed: true, no_unsigned: false };
    pub const NEVER: Self = Self { no_signed: true, no_unsigned: true };

    /// What both promise.
    pub fn meet(self, other: Self) -> Self {
        Self {
            no_signed: self.no_signed && other.no_signed,
            no_unsigned: self.no_unsigned && other.no_unsigned,
        }
    }
}

/// The lanes that a shuffle picks. Entries past the result's lane count are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lanes(pub [u8; Self::MAX]);

impl Lanes {
    /// The most lanes that a shuffle's result has.
    pub const MAX: usize = 16;

    pub fn new(picks: &[u8]) -> Self {
        let mut lanes = Self::default();
        lanes.0[..picks.len()].copy_from_slice(picks);
        lanes
    }
}
