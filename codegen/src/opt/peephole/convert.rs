//! Rules for conversions.

use gantry_ir::Cast::{self, *};
use gantry_ir::{BinOp, Op, Query, Type, UnOp, Value, fold};

use super::Peephole;

impl Peephole<'_> {
    pub(super) fn rewrite_convert(&mut self, cast: Cast, to: Type, a: Value) -> Option<Value> {
        let from = self.ty(a);
        if from == to {
            return Some(a);
        }
        if !from.is_bool()
            && let Some(choice) = self.map_choice(a, to, |bits| fold::convert(cast, from, to, bits))
        {
            return Some(choice);
        }
        match (self.op(a), self.function.args(a)) {
            (Op::Convert(inner), &[x]) => self.join_conversions(cast, to, inner, x),
            (Op::Unary(UnOp::Trunc), &[x]) if cast == FloatToInt => Some(self.convert(cast, to, x)),
            (Op::Binary(op), &[x, y]) if cast == Trunc => self.narrow_integer(op, to, x, y),
            (op, _) if cast == FloatResize => self.narrow_float(op, to, a),
            _ => None,
        }
    }

    /// `outer(inner(x))`
    fn join_conversions(&mut self, outer: Cast, to: Type, inner: Cast, x: Value) -> Option<Value> {
        let from = self.ty(x);
        let is_word = from.lane() == Type::I32;
        Some(match (inner, outer) {
            (Bitcast, Bitcast) | (Trunc, Trunc) | (SExt, SExt) | (ZExt, ZExt | SExt) => {
                self.convert(inner, to, x)
            }
            (ZExt | SExt, Trunc) => self.resize(inner, to, x),
            (HalfToFloat, FloatToHalf) => x,
            (FloatResize, FloatResize) if from.lane() == Type::F32 => x,
            (FloatResize, FloatToInt) if from.lane() == Type::F32 => self.convert(outer, to, x),
            (SExt, SIntToFloat) if is_word => self.convert(SIntToFloat, to, x),
            (ZExt, UIntToFloat) if !is_word => {
                let word = self.convert(ZExt, Type::I32, x);
                self.convert(SIntToFloat, to, word)
            }
            _ => return None,
        })
    }

    /// The low half of 64-bit arithmetic on extended operands, which vectors do twice as fast.
    fn narrow_integer(&mut self, op: BinOp, to: Type, x: Value, y: Value) -> Option<Value> {
        use BinOp::*;
        if op == LShr && to.lane() == Type::I32 && self.bits(y) == Some(32) {
            return self.high_product(x);
        }
        let keeps_low_bits = match op {
            Add | Sub | Mul | And | Or | Xor => true,
            Shl => self.bits(y).is_some_and(|count| count < 32),
            _ => false,
        };
        let is_free = |value| {
            let is_size =
                matches!(self.op(value), Op::Query(Query::GlobalSize(_) | Query::LocalSize(_)));
            is_size || self.bits(value).is_some() || self.as_extension(value).is_some()
        };
        (to.lane() == Type::I32 && keeps_low_bits && is_free(x) && is_free(y)).then(|| {
            let (x, y) = (self.convert(Trunc, to, x), self.convert(Trunc, to, y));
            self.binary(op, x, y)
        })
    }

    /// The high half of `wide`, if that is the whole product of two words.
    fn high_product(&mut self, wide: Value) -> Option<Value> {
        let [x, y] = self.as_binary(wide, BinOp::Mul)?;
        let (cast, _) = self.as_extension(x)?;
        let (x, y) = (self.as_extended_word(x, cast)?, self.as_extended_word(y, cast)?);
        Some(self.binary(if cast == SExt { BinOp::SMulHi } else { BinOp::UMulHi }, x, y))
    }

    /// One `f64` operation on `f32` operands, rounded to `f32`. With more than twice the digits
    /// in between, rounding twice gives what rounding once does.
    fn narrow_float(&mut self, op: Op, to: Type, wide: Value) -> Option<Value> {
        use BinOp::{FAdd, FDiv, FMul, FSub};
        if !matches!(op, Op::Binary(FAdd | FSub | FMul | FDiv) | Op::Unary(_)) {
            return None;
        }
        let mut args = self.function.values[wide].args.clone();
        for arg in &mut args {
            *arg = self.as_single(*arg)?;
        }
        Some(self.emit(op, to, &args))
    }
}
