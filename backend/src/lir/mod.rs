//! The low-level IR: SSA in which every value fits a register and every operation is one that the
//! emitter has. [`legalize`](crate::legalize) makes it, and the emitters read it.
//!
//! Invariants:
//! - A scalar is an `i32`, `i64`, `f32` or `f64`, and a scalar truth value is an `i32` 0 or 1.
//!   Lanes may also be `i8` or `i16`; taken out of their vector, those are carried in an `i32`.
//! - A vector of truth values is a *mask*. On a machine with mask registers it has lanes of `bool`.
//!   On any other, its lanes are integers of all zeros or all ones.
//! - Vector registers are untyped: an operation reads its operands as its own type says. Bytes
//!   that an operand lacks are undefined, and those that it has to spare are ignored.
//! - Only jumps carry arguments, and a branch is the only way into either of its targets.

#[cfg(test)]
mod parse;
mod print;
mod verify;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use gantry_ir::{AtomicOp, BinOp, Cast, Cond, FuncId, Location, Scalar, Type, UnOp};
use smallvec::SmallVec;

pub use self::verify::verify;

/// The 32-bit words in the widest register of any target.
pub const WORDS: usize = 16;

/// For each word of a shuffle's result: a word of `a`, `WORDS` plus a word of `b`, or [`ANY`].
pub type Picks = [u8; WORDS];

/// A pick whose result nothing reads.
pub const ANY: u8 = u8::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Table(u32);
entity_impl!(Table, "table");

/// The bytes that a load or store touches: the lowest ones of the register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Added to the pointer.
    pub offset: i32,
    pub bytes: u8,
    /// Whether a narrow scalar load extends by its sign rather than by zeros.
    pub signed: bool,
    pub volatile: bool,
    /// As in an [`Access`](gantry_ir::Access).
    pub streams: bool,
}

impl Memory {
    pub fn at(offset: i32, bytes: u32) -> Self {
        Self { offset, bytes: bytes as u8, signed: false, volatile: false, streams: false }
    }
}

/// What is not described here means what it does in [`gantry_ir::Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u64),
    /// A constant whose lanes differ. Those of `bool` are its lowest bits.
    Table(Table),
    Undef,
    /// The address of the function's staging area, where vectors are taken apart.
    Staging,
    Param,

    Unary(UnOp),
    /// A vector's shift counts are below the width, and a division cannot trap.
    Binary(BinOp),
    /// `(a, b)`: `!a & b`.
    AndNot,
    /// `(a)`: a shift or rotation by a count from 1 to below the width.
    ShiftBy(BinOp, u8),
    /// `(vector, count)`: every lane shifted by one scalar, modulo the width.
    ShiftAll(BinOp),
    /// `(a, b)`: the whole products of the low halves of `i64` lanes.
    MulWide {
        signed: bool,
    },
    /// `(a, b)`: in each `i32` lane, the sum of the signed products of their low and their high halves.
    MulPairs,
    Fma,
    /// The type is that of the operands.
    Compare(Cond),
    /// The same into a mask register.
    Test(Cond),
    /// The condition is a mask if the type is a vector.
    Select,
    /// From the lowest bytes of the operand, read as this type. A vector of halves has lanes of `i16`.
    Convert(Cast, Type),

    Splat,
    /// `(vector)`: one lane. The type is that of the vector, of 128 bits.
    Extract(u8),
    /// `(vector, scalar)`, of 128 bits.
    Insert(u8),
    /// `(a, b)`
    Shuffle(Picks),
    /// `(vector, picks)`: within each 16 bytes, byte `i` is byte `picks[i]`, which is below 16, or zero
    /// if that is negative.
    PickBytes,
    /// `(vector, indices)`: the indices are as wide as the lanes, and only their lowest bits count.
    Permute,
    /// `(a, b, indices)`: the same from the lanes of `a` followed by those of `b`.
    PermuteTwo,
    /// `(mask)`: an `i32`, or for 64 lanes an `i64`, with a bit per lane. The type is that of the mask.
    MaskBits,
    /// `(mask)`: the lanes of a mask register from this one on.
    MaskFrom(u8),
    /// `(low, high)`: half of the lanes from the start of each mask register.
    MaskJoin,

    /// `(pointer)`
    Load(Memory),
    /// `(pointer, value)`. The type is that of the value, as for the other stores.
    Store(Memory),
    /// `(pointer, mask)`, at this offset.
    MaskedLoad(i32),
    /// `(pointer, value, mask)`, at this offset.
    MaskedStore(i32),
    /// `(base, indices, mask)`: as many lanes as both the type and `indices` have.
    Gather {
        scale: u8,
        indices: Type,
    },
    /// `(base, indices, value, mask)`: likewise.
    Scatter {
        scale: u8,
        indices: Type,
    },
    /// On memory of this type. The old value is extended by zeros.
    Atomic(AtomicOp, Scalar),
    Fence,
    /// `(pointer)`
    Prefetch,
    Call(FuncId),
    CallIndirect,
    /// `(pointer)`: leaves it in the frame. Only baseline code has any.
    Mark(u32),
}

impl Op {
    /// Whether it stands in no block: an emitter makes it anew wherever it is used.
    pub fn is_floating(self) -> bool {
        matches!(self, Self::Const(_) | Self::Table(_) | Self::Undef | Self::Staging)
    }

    /// Whether it must run, in its place, even if nothing uses its result.
    pub fn writes(self) -> bool {
        use Op::*;
        match self {
            Load(memory) => memory.volatile,
            Store(_) | MaskedStore(_) | Scatter { .. } | Atomic(..) | Fence | Prefetch => true,
            Call(_) | CallIndirect | Mark(_) => true,
            _ => false,
        }
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Load(_) | Self::MaskedLoad(_) | Self::Gather { .. })
    }
}

/// The kinds of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    /// Vectors, and scalar floats.
    Vector,
    Mask,
}

impl Class {
    pub fn of(ty: Type) -> Self {
        match ty {
            _ if ty.is_bool() => Self::Mask,
            _ if ty.is_vector() || ty.is_float() => Self::Vector,
            _ => Self::General,
        }
    }
}

/// The scalar that carries one lane of `ty`.
pub fn lane_of(ty: Type) -> Type {
    match ty.scalar {
        Scalar::Bool | Scalar::I8 | Scalar::I16 => Type::I32,
        Scalar::Ptr(_) => Type::I64,
        _ => ty.lane(),
    }
}

/// A register with `bits` in every lane of `ty`.
pub fn splat_words(ty: Type, bits: u64) -> [u32; WORDS] {
    let repeated = bits * (u64::MAX / ty.lane_mask());
    std::array::from_fn(|word| (repeated >> (word % 2 * 32)) as u32)
}

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    /// The type that it works on. See [`Self::result`].
    pub ty: Type,
    pub args: Args,
    /// Where it stands. For a floating value this is the entry.
    pub block: Block,
    /// How many writes came before it. Within a block, memory is the same while this is.
    pub epoch: u32,
    pub location: Location,
}

impl Inst {
    pub fn result(&self) -> Type {
        match self.op {
            Op::Compare(_) if self.ty.is_vector() => self.ty.as_int(),
            Op::Test(_) => self.ty.with_scalar(Scalar::Bool),
            Op::MaskBits if self.ty.lanes > 32 => Type::I64,
            Op::Compare(_) | Op::MaskBits => Type::I32,
            Op::Extract(_) => lane_of(self.ty),
            Op::Store(_) | Op::MaskedStore(_) | Op::Scatter { .. } => Type::VOID,
            Op::Atomic(AtomicOp::Store, _) => Type::VOID,
            _ => self.ty,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Terminator {
    Jump(Block, Args),
    /// Takes the first if the `i32` is not zero.
    Branch(Value, [Block; 2]),
    Return(Option<Value>),
}

impl Terminator {
    pub fn successors(&self) -> &[Block] {
        match self {
            Self::Jump(to, _) => std::slice::from_ref(to),
            Self::Branch(_, to) => to,
            Self::Return(_) => &[],
        }
    }

    pub fn uses(&self) -> &[Value] {
        match self {
            Self::Jump(_, args) => args,
            Self::Branch(value, _) => std::slice::from_ref(value),
            Self::Return(value) => value.as_slice(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    /// How many loops are around it.
    pub depth: u32,
    /// Whether it is a slow path, to be kept out of the way.
    pub cold: bool,
}

#[derive(Default)]
pub struct Function {
    /// The entry first. Definitions come before uses, and the blocks of a loop stay together.
    pub layout: Vec<Block>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Inst>,
    pub tables: PrimaryMap<Table, [u32; WORDS]>,
    /// How often each value is used. No block holds a value that could be dropped.
    pub uses: SecondaryMap<Value, u32>,
    pub result: Option<Type>,
    pub staging_bytes: u32,
}

impl Function {
    pub fn params(&self) -> &[Value] {
        &self.blocks[self.layout[0]].params
    }

    /// How often each value is used by what must run.
    pub fn count_uses(&self) -> SecondaryMap<Value, u32> {
        let mut incoming = SecondaryMap::<Block, SmallVec<[&[Value]; 2]>>::new();
        let mut param_index = SecondaryMap::<Value, u32>::new();
        let mut pending: Vec<Value> = Vec::new();
        for &block in &self.layout {
            let data = &self.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                param_index[param] = index as u32;
            }
            let roots = data.insts.iter().map(|&value| &self[value]);
            pending.extend(roots.filter(|inst| inst.op.writes()).flat_map(|inst| &inst.args));
            match &data.terminator {
                Terminator::Jump(to, args) => incoming[*to].push(args),
                other => pending.extend(other.uses()),
            }
        }
        let mut uses = SecondaryMap::with_capacity(self.values.len());
        while let Some(value) = pending.pop() {
            uses[value] += 1;
            let inst = &self[value];
            if uses[value] > 1 || inst.op.writes() {
                continue;
            }
            pending.extend(&inst.args);
            if inst.op == Op::Param {
                let index = param_index[value] as usize;
                pending.extend(incoming[inst.block].iter().map(|args| args[index]));
            }
        }
        uses
    }

    /// A constant, as a register of any width would hold it.
    pub fn words(&self, value: Value) -> Option<[u32; WORDS]> {
        let Inst { op, ty, .. } = self[value];
        match op {
            Op::Const(bits) => Some(splat_words(ty, bits)),
            Op::Table(table) => Some(self.tables[table]),
            Op::Undef => Some([0; WORDS]),
            _ => None,
        }
    }

    /// The instruction behind `value`, unless its lanes are of another width than those of `ty`.
    pub fn def(&self, ty: Type, value: Value) -> Option<&Inst> {
        Some(&self[value]).filter(|inst| inst.result().scalar.bits() == ty.scalar.bits())
    }

    /// The bits in every lane of a constant that is read as `ty`.
    pub fn bits(&self, ty: Type, value: Value) -> Option<u64> {
        match self.def(ty, value)?.op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}
