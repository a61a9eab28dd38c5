//! How a value differs from lane to lane, and how each operation changes that.

use crate::{BinOp, Cast, Function, Op, Type, Value};

/// How far a shape's stride can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// Lane `l` holds `first + l * stride`, in the type's wrapping arithmetic.
    Exact,
    /// That holds for the low 32 bits, as after widening an `int` that might have wrapped. It is
    /// enough to address a [small object](crate::analysis::facts::SMALL_OBJECT).
    Low32,
    /// It usually holds, as for `min(id, n)` or `id ^ 64`, so a test at run time pays.
    Likely,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub stride: i64,
    pub trust: Trust,
    /// Whether it differs between the rows of lanes that run together.
    pub per_row: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self::UNIFORM
    }
}

/// A mask, shift or constant operand that keeps or drops this many low bits decides the stride of
/// whole registers.
const REGISTER_BITS: u32 = 3;

impl Shape {
    pub const UNIFORM: Self = Self::strided(0);
    pub const VARYING: Self = Self { stride: 0, trust: Trust::None, per_row: false };

    pub const fn strided(stride: i64) -> Self {
        Self { stride, trust: Trust::Exact, per_row: false }
    }

    pub fn in_rows(self, per_row: bool) -> Self {
        Self { per_row: self.per_row || per_row, ..self }
    }

    /// Whether the lanes of one row agree.
    pub fn is_flat(self) -> bool {
        self.stride == 0 && self.trust == Trust::Exact
    }

    /// Whether all lanes of all rows agree.
    pub fn is_uniform(self) -> bool {
        self == Self::UNIFORM
    }

    /// Whether lane 0, as a scalar, says something of the others.
    pub fn has_first(self) -> bool {
        self.trust <= Trust::Low32
    }

    fn new(stride: i64, trust: Trust) -> Self {
        Self { stride: if trust == Trust::None { 0 } else { stride }, trust, per_row: false }
    }

    fn at_most(self, trust: Trust) -> Self {
        Self::new(self.stride, self.trust.max(trust)).in_rows(self.per_row)
    }

    /// The shape of a value that is either of two in all lanes at once.
    pub fn meet(self, other: Self) -> Self {
        let trust = self.trust.max(other.trust);
        let shape = match (self.stride, other.stride) {
            (a, b) if a == b => Self::new(a, trust),
            (0, stride) | (stride, 0) => Self::new(stride, trust.max(Trust::Likely)),
            _ => Self::VARYING,
        };
        shape.in_rows(self.per_row || other.per_row)
    }

    /// The shape when each lane chooses for itself among values of this shape.
    pub fn mixed(self) -> Self {
        self.at_most(if self.stride == 0 { Trust::None } else { Trust::Likely })
    }
}

/// The shape of the instruction `value`, given those of its operands.
pub fn of_inst(function: &Function, value: Value, shape: impl Fn(Value) -> Shape) -> Shape {
    let (args, ty) = (function.args(value), function.ty(value));
    let per_row = args.iter().any(|&arg| shape(arg).per_row);
    let across = match function.op(value) {
        Op::Atomic(_) | Op::Call(_) | Op::CallIndirect => return Shape::VARYING.in_rows(true),
        Op::Load(access) if access.volatile => Shape::VARYING,
        Op::Ballot => Shape::UNIFORM,
        Op::Exchange if args.iter().any(|&arg| shape(arg).is_flat()) => Shape::UNIFORM,
        _ if args.iter().all(|&arg| shape(arg).is_flat()) => Shape::UNIFORM,
        _ if ty.is_vector() || !(ty.is_int() || ty.is_ptr()) => Shape::VARYING,
        Op::PtrAdd => sum(shape(args[0]), shape(args[1]), 1),
        Op::Binary(op) => {
            binary(op, ty, [0, 1].map(|i| (shape(args[i]), function.signed(args[i]))))
        }
        Op::Convert(cast) => convert(cast, function.ty(args[0]), shape(args[0])),
        Op::Select if shape(args[0]).is_flat() => shape(args[1]).meet(shape(args[2])),
        Op::Select => shape(args[1]).meet(shape(args[2])).mixed(),
        Op::Load(_) if shape(args[0]).stride == 0 => shape(args[0]).at_most(Trust::Likely),
        _ => Shape::VARYING,
    };
    // Strides wrap as the values do. In 32 bits or fewer, the low 32 are all there is.
    let stride = if across.stride == 0 { 0 } else { ty.sign_extend(across.stride as u64) };
    let narrow = across.trust == Trust::Low32 && ty.scalar.bits() <= 32;
    Shape { stride, trust: if narrow { Trust::Exact } else { across.trust }, per_row }
}

/// An integer's quotient or remainder by a constant, in any spelling.
#[derive(Clone, Copy)]
pub struct Periodic {
    pub operand: Value,
    pub period: u64,
    /// It follows the pattern only while the operand is not negative.
    pub signed: bool,
    is_remainder: bool,
}

impl Periodic {
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        let (Op::Binary(op), &[operand, constant]) = (function.op(value), function.args(value))
        else {
            return None;
        };
        let (ty, constant) = (function.ty(value), function.signed(function.resolve(constant))?);
        let power = |number: i64| Some(number).filter(|&it| it.count_ones() == 1);
        let (period, is_remainder) = match op {
            BinOp::SRem | BinOp::URem => (constant, true),
            BinOp::SDiv | BinOp::UDiv => (constant, false),
            BinOp::And if constant < 0 => (power(constant.checked_neg()?)?, false),
            BinOp::And => (power(constant.checked_add(1)?)?, true),
            BinOp::LShr | BinOp::AShr if (0..31).contains(&constant) => (1 << constant, false),
            _ => return None,
        };
        let (period, signed) = (period.try_into().ok()?, matches!(op, BinOp::SRem | BinOp::SDiv));
        [Type::I32, Type::I64].contains(&ty).then_some(Self {
            operand,
            period,
            signed,
            is_remainder,
        })
    }

    /// Its shape among items whose operands count up without reaching a multiple of the period.
    pub fn within_period(self, operand: Shape) -> Option<Shape> {
        let counts = (operand.stride, operand.trust) == (1, Trust::Exact);
        counts.then(|| Shape::strided(self.is_remainder.into()).in_rows(operand.per_row))
    }
}

fn sum(a: Shape, b: Shape, sign: i64) -> Shape {
    Shape::new(a.stride.wrapping_add(b.stride.wrapping_mul(sign)), a.trust.max(b.trust))
}

fn binary(op: BinOp, ty: Type, [left, right]: [(Shape, Option<i64>); 2]) -> Shape {
    let swap = op.is_commutative() && left.0.is_flat();
    let ((a, _), (b, constant)) = if swap { (right, left) } else { (left, right) };
    let scaled = |factor: i64| Shape::new(a.stride.wrapping_mul(factor), a.trust);
    let likely = |stride| Shape::new(stride, a.trust.max(b.trust).max(Trust::Likely));
    let low_bits = constant.map(|bits| bits & ((1 << REGISTER_BITS) - 1));
    match (op, constant) {
        (BinOp::Add, _) => sum(a, b, 1),
        (BinOp::Sub, _) => sum(a, b, -1),
        (BinOp::Mul, Some(factor)) => scaled(factor),
        (BinOp::Shl, Some(count @ 0..32)) => scaled(1 << (count as u32 % ty.scalar.bits())),
        _ if a.stride == 0 && b.stride == 0 => likely(0),
        _ if !b.is_flat() || a.stride.unsigned_abs() != 1 => Shape::VARYING,
        (BinOp::SMin | BinOp::SMax | BinOp::UMin | BinOp::UMax, _) => likely(a.stride),
        (BinOp::And, Some(_)) if low_bits == Some(0) => likely(0),
        (BinOp::And, _) if constant.is_none_or(|bits| bits.trailing_ones() >= REGISTER_BITS) => {
            likely(a.stride)
        }
        (BinOp::Or | BinOp::Xor, _) if low_bits.unwrap_or(0) == 0 => likely(a.stride),
        (BinOp::SRem | BinOp::URem, _) => likely(a.stride),
        (BinOp::SDiv | BinOp::UDiv | BinOp::SMulHi | BinOp::UMulHi, _) => likely(0),
        (BinOp::LShr | BinOp::AShr, _) if constant.is_none_or(|n| n >= REGISTER_BITS.into()) => {
            likely(0)
        }
        _ => Shape::VARYING,
    }
}

fn convert(cast: Cast, from: Type, a: Shape) -> Shape {
    match cast {
        Cast::Trunc | Cast::Bitcast if !from.is_float() => a,
        Cast::SExt | Cast::ZExt if from == Type::I32 => a.at_most(Trust::Low32),
        Cast::SExt | Cast::ZExt if from.is_int() => a.at_most(Trust::Likely),
        _ => Shape::VARYING,
    }
}
