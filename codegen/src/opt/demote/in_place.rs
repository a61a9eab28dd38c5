//! Keeps narrow work on fields of 32-bit lanes in those lanes, as with the channels of a pixel.
//!
//! ```text
//! zext (umin.i8x16 (trunc v0), v1)   =>   and (umin.i32x16 (and v0, 255), (zext v1)), 255
//! ```
//!
//! Cutting and widening lanes are shuffles. Where enough work lies between them to pay for that, the
//! webs make it narrow again.

use gantry_ir::BinOp::*;
use gantry_ir::{Cast, Cfg, Cond, Function, Op, Type, Value};

use crate::opt::Context;
use crate::opt::peephole::Peephole;

pub fn keep_in_words(function: &mut Function, context: Context<'_>, cfg: &Cfg) {
    Peephole::new(function, context, None).revise(cfg, |out, value| {
        let args = out.function.values[value].args.clone();
        args.iter().find_map(|&arg| word_of(out, arg))?;
        let (op, ty) = (out.op(value), out.ty(value));
        let is_short = |count| out.bits(count).is_some_and(|count| count < ty.scalar.bits().into());
        let extension = match op {
            Op::Convert(cast @ (Cast::ZExt | Cast::SExt)) if ty.lane() == Type::I32 => {
                return Some(widen(out, args[0], Some(cast)));
            }
            Op::Binary(Add | Sub | Mul | And | Or | Xor) | Op::Select => None,
            Op::Binary(Shl) if is_short(args[1]) => None,
            Op::Binary(LShr) if is_short(args[1]) => Some(Cast::ZExt),
            Op::Binary(AShr) if is_short(args[1]) => Some(Cast::SExt),
            Op::Binary(SMin | SMax | SAddSat | SSubSat) | Op::Compare(Cond::SLt | Cond::SLe) => {
                Some(Cast::SExt)
            }
            Op::Binary(UMin | UMax | UAddSat | USubSat | UAverage) | Op::Compare(_) => {
                Some(Cast::ZExt)
            }
            _ => return None,
        };
        let wide =
            |&arg: &Value| if out.ty(arg).is_bool() { arg } else { widen(out, arg, extension) };
        let args: Vec<Value> = args.iter().map(wide).collect();
        if ty.is_bool() {
            return Some(out.emit(op, ty, &args));
        }
        let result = in_words(out, op, ty, &args);
        Some(out.convert(Cast::Trunc, ty, result))
    });
}

/// The vector of 32-bit lanes that `value` is cut from.
fn word_of(out: &Peephole, value: Value) -> Option<Value> {
    let [word] = out.operands(value, Op::Convert(Cast::Trunc))?;
    (out.ty(word).is_vector() && out.ty(word).lane() == Type::I32).then_some(word)
}

/// With no `extension`, the upper bits may be anything.
fn widen(out: &mut Peephole, narrow: Value, extension: Option<Cast>) -> Value {
    let (ty, spare) = (out.ty(narrow), 32 - u64::from(out.ty(narrow).scalar.bits()));
    match (word_of(out, narrow), extension) {
        (None, _) => out.convert(extension.unwrap_or(Cast::ZExt), Type::I32, narrow),
        (Some(word), None) => word,
        (Some(word), Some(Cast::ZExt)) => out.binary_imm(And, word, ty.lane_mask()),
        (Some(word), Some(_)) => {
            let raised = out.binary_imm(Shl, word, spare);
            out.binary_imm(AShr, raised, spare)
        }
    }
}

/// `op` of the `narrow` type, on operands that have been widened for it.
fn in_words(out: &mut Peephole, op: Op, narrow: Type, args: &[Value]) -> Value {
    let (top, ty) = (narrow.lane_mask(), narrow.with_scalar(Type::I32.scalar));
    let (exact, least, most) = match op {
        Op::Binary(SAddSat) => (Add, !(top / 2), top / 2),
        Op::Binary(SSubSat) => (Sub, !(top / 2), top / 2),
        Op::Binary(UAddSat) => (Add, 0, top),
        Op::Binary(USubSat) => (Sub, 0, top),
        Op::Binary(UAverage) => {
            let sum = out.binary(Add, args[0], args[1]);
            let rounded = out.binary_imm(Add, sum, 1);
            return out.binary_imm(LShr, rounded, 1);
        }
        _ => return out.emit(op, ty, args),
    };
    let exact = out.binary(exact, args[0], args[1]);
    let raised = out.binary_imm(SMax, exact, least & ty.lane_mask());
    out.binary_imm(SMin, raised, most)
}
