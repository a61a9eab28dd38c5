//! Evaluates what only computes, and tests ranges and promises not to wrap.
//!
//! A promise that fails is no fault yet, since code may be run ahead of the guard that makes it
//! hold. It poisons the result, and poison must never decide a branch, an address or an output.

use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::ranges::{Range, Ranges};
use gantry_ir::{BinOp, Function, Inst, Op, SecondaryMap, Type, Value, fold};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Defined,
    /// Any other value would do as well, so nothing is claimed of it.
    Undefined,
    Poisoned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    pub bits: u64,
    pub standing: Standing,
}

pub type Lanes = SmallVec<[Lane; 8]>;

impl Lane {
    pub fn of(bits: u64) -> Self {
        Self { bits, standing: Standing::Defined }
    }

    /// Not zero, which code could rely on unnoticed.
    pub fn undefined(ty: Type) -> Self {
        Self { bits: 0xa5a5_a5a5_a5a5_a5a5 & ty.lane_mask(), standing: Standing::Undefined }
    }

    pub fn is_defined(self) -> bool {
        self.standing == Standing::Defined
    }
}

/// The result of a pure instruction whose operands have these lanes.
pub fn compute(function: &Function, inst: &Inst, args: &[&[Lane]]) -> Lanes {
    let lanes = 0..usize::from(inst.ty.lanes);
    if fold::moved_lane(inst.op, inst.ty, 0).is_some() {
        let joined: Lanes = args.iter().copied().flatten().copied().collect();
        return lanes
            .filter_map(|it| Some(joined[fold::moved_lane(inst.op, inst.ty, it)?]))
            .collect();
    }
    match inst.op {
        Op::Permute => args[1].iter().map(|at| args[0][at.bits as usize % args[0].len()]).collect(),
        Op::MaskBits => {
            let bits = args[0].iter().rfold(0, |bits, lane| bits << 1 | lane.bits);
            std::iter::once(Lane { bits, standing: worst(args[0]) }).collect()
        }
        _ => lanes
            .map(|at| compute_lane(function, inst, |it| args[it][at % args[it].len()]))
            .collect(),
    }
}

/// One lane of an operation that works lane by lane, given that lane of each operand.
pub fn compute_lane(function: &Function, inst: &Inst, operand: impl Fn(usize) -> Lane) -> Lane {
    let count = inst.args.len();
    let all: [Lane; 3] = std::array::from_fn(|index| operand(index.min(count - 1)));
    let operands = &all.map(|arg| arg.bits)[..count];
    let bits = fold::lane(inst.op, inst.ty, function.ty(inst.args[0]), operands);
    let standing = match (inst.op, worst(&all)) {
        (Op::Binary(op), Standing::Defined) if breaks_promise(inst, op, operands) => {
            Standing::Poisoned
        }
        (_, Standing::Defined) => Standing::Defined,
        (Op::Select, _) => all[0].standing.max(all[if all[0].bits == 0 { 2 } else { 1 }].standing),
        (Op::Binary(BinOp::And), _) if all.contains(&Lane::of(0)) => Standing::Defined,
        (Op::Binary(BinOp::Or), _) if all.contains(&Lane::of(inst.ty.lane_mask())) => {
            Standing::Defined
        }
        (_, worst) => worst,
    };
    Lane { bits: bits.expect("every other pure operation works lane by lane"), standing }
}

fn worst(lanes: &[Lane]) -> Standing {
    lanes.iter().map(|lane| lane.standing).max().unwrap_or(Standing::Defined)
}

fn breaks_promise(inst: &Inst, op: BinOp, operands: &[u64]) -> bool {
    let (ty, &[a, b]) = (inst.ty, operands) else { return false };
    let wraps = |read: fn(Type, u64) -> i128| {
        let exact = match op {
            BinOp::Add => read(ty, a).checked_add(read(ty, b)),
            BinOp::Sub => read(ty, a).checked_sub(read(ty, b)),
            BinOp::Mul => read(ty, a).checked_mul(read(ty, b)),
            BinOp::Shl => read(ty, a).checked_mul(1 << (b % u64::from(ty.scalar.bits()))),
            _ => return false,
        };
        exact != Some(read(ty, fold::binary(op, ty, a, b)))
    };
    inst.wrap.no_signed && wraps(|ty, bits| ty.sign_extend(bits).into())
        || inst.wrap.no_unsigned && wraps(|_, bits| bits.into())
}

/// For each instruction, the ranges of its result and of its operands where it stands.
#[derive(Default)]
pub struct RangeClaims(SecondaryMap<Value, Vec<(Value, Range)>>);

impl RangeClaims {
    pub fn new(function: &Function, facts: &Facts) -> Self {
        let mut claims = Self::default();
        Ranges::visiting(function, facts, |_, ranges, user| {
            let named = function.args(user).iter().copied().chain([user]);
            let integers =
                named.filter(|&it| function.ty(it).is_int() && function.bits(it).is_none());
            let bounded = integers.map(|value| (value, ranges.of(function, value)));
            claims.0[user] = bounded
                .filter(|&(value, range)| range != Range::full(function.ty(value)))
                .collect();
        });
        claims
    }

    /// A value that is outside its range just after `user` has run.
    pub fn refute<'l>(&self, user: Value, lanes: impl Fn(Value) -> &'l [Lane]) -> Option<String> {
        self.0[user].iter().find_map(|&(value, range)| {
            let outside =
                lanes(value).iter().find(|it| it.is_defined() && !range.admits(it.bits))?;
            Some(format!("{value} is {:#x}, and not in {range:?}", outside.bits))
        })
    }
}
