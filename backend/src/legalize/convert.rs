//! Conversions, with recipes for those that a machine may lack.

use gantry_ir::BinOp::*;
use gantry_ir::{Cast, Cond, Scalar, Type, fold};

use super::arithmetic::sign_bit;
use super::builder::Builder;
use super::lanes::{Lane, Split};
use crate::lir::{Op, Value};

/// What the exponent of a float has over that of a half, in a float's bits.
const REBIAS: i64 = (127 - 15) << 23;

impl Builder {
    /// Converts every lane to `to`, which may take more registers or fewer.
    pub fn convert_split(&mut self, cast: Cast, to: Scalar, a: &Split) -> Split {
        let (from, shape) = (a.shape.register, self.shape(to, a.shape.lanes));
        let to = shape.register;
        if !from.is_vector() || from.scalar.bits() == to.scalar.bits() {
            let parts = a.parts.iter().map(|&part| self.convert(cast, from, to, part));
            return Split { shape, parts: parts.collect() };
        }
        // The recipes for halves work in lanes of 32 bits.
        match cast {
            Cast::HalfToFloat if !self.has(Op::Convert(cast, from), to) => {
                let words = self.convert_split(Cast::ZExt, Scalar::I32, a);
                return Split {
                    shape,
                    ..self.map([&words], |this, ty, [it]| this.half_to_float(ty, it))
                };
            }
            Cast::FloatToHalf if !self.has(Op::Convert(cast, from), to) => {
                let words = self.map([a], |this, ty, [it]| this.float_to_half(ty, it));
                let words = Split { shape: self.shape(Scalar::I32, shape.lanes), ..words };
                return self.convert_split(Cast::Trunc, Scalar::I16, &words);
            }
            _ => {}
        }
        if from.scalar.bits() < to.scalar.bits() {
            let widen = |(first, count)| {
                let half = self.slice(a, first, count).parts[0];
                self.convert(cast, from.with_lanes(to.lanes), to, half)
            };
            return Split { shape, parts: shape.spans().map(widen).collect() };
        }
        let half = self.shape(to.scalar, from.lanes).register;
        let (bits, stride) =
            (to.scalar.bits() as u8, (from.scalar.bits() / to.scalar.bits()) as u8);
        let narrow = |&part| match self.function.def(from, part).map(|inst| (inst.op, &inst.args)) {
            _ if cast != Cast::Trunc => (self.convert(cast, from, half, part), 0, 1),
            Some((Op::ShiftBy(LShr, count), args)) if count % bits == 0 => {
                (args[0], count / bits, stride)
            }
            _ => (part, 0, stride),
        };
        let halves: Vec<_> = a.parts.iter().map(narrow).collect();
        let lane = |at: u8| {
            let (register, first, stride) = halves[usize::from(at / from.lanes)];
            Lane::Of(register, first + at % from.lanes * stride)
        };
        self.assemble_split(shape, &(0..shape.lanes).map(lane).collect::<Vec<_>>())
    }

    pub fn bitcast(&mut self, from: Type, to: Type, a: Value) -> Value {
        self.convert(Cast::Bitcast, from, to, a)
    }

    /// Converts the lanes of `from`, which are the lowest of `a`, to the lowest of a register `to`.
    pub fn convert(&mut self, cast: Cast, from: Type, to: Type, a: Value) -> Value {
        if let Some(bits) = self.bits(from, a) {
            return self.constant(to, fold::convert(cast, from, to, bits));
        }
        if cast == Cast::Bitcast && (from == to || to.is_vector()) {
            return a;
        }
        // Without a sign to spread, a scalar is widened by a move, which processors elide.
        let is_natural = !from.is_vector() && self.top_bits(from, a).zeros > 0;
        let cast = if cast == Cast::SExt && is_natural { Cast::ZExt } else { cast };
        if self.has(Op::Convert(cast, from), to) {
            return self.emit(Op::Convert(cast, from), to, &[a]);
        }
        let unsigned = cast == Cast::UIntToFloat;
        match (cast, from.scalar, to.scalar) {
            (Cast::HalfToFloat, ..) => self.half_to_float(from, a),
            (Cast::FloatToHalf, ..) => self.float_to_half(from, a),
            _ if unsigned && self.top_bits(from, a).zeros > 0 => {
                self.convert(Cast::SIntToFloat, from, to, a)
            }
            _ if unsigned && !to.is_vector() => self.unsigned_scalar_to_float(from, to, a),
            (Cast::UIntToFloat, Scalar::I32, _) => self.unsigned_words_to_floats(from, to, a),
            (Cast::SIntToFloat | Cast::UIntToFloat, Scalar::I64, Scalar::F64) => {
                self.longs_to_doubles(!unsigned, from, a)
            }
            _ => self.build(to, from.lanes, |this, lane| {
                let scalar = this.extract(from, a, lane);
                Some(this.convert(cast, from.lane(), to.lane(), scalar))
            }),
        }
    }

    fn unsigned_scalar_to_float(&mut self, from: Type, to: Type, a: Value) -> Value {
        if from == Type::I32 {
            let wide = self.convert(Cast::ZExt, from, Type::I64, a);
            return self.convert(Cast::SIntToFloat, Type::I64, to, wide);
        }
        // Halve what is too large, keeping the lost bit for the rounding, and double it after.
        let (half, lost) = (self.binary_imm(LShr, from, a, 1), self.binary_imm(And, from, a, 1));
        let half = self.binary(Or, from, half, lost);
        let [half, whole] = [half, a].map(|int| self.convert(Cast::SIntToFloat, from, to, int));
        let (doubled, large) =
            (self.binary(FAdd, to, half, half), self.compare_imm(Cond::SLt, from, a, 0));
        self.select(to, large, doubled, whole)
    }

    fn unsigned_words_to_floats(&mut self, from: Type, to: Type, a: Value) -> Value {
        let int = self.shape(from.scalar, from.lanes).register;
        if to.scalar == Scalar::F64 {
            let centred = self.binary_imm(Xor, int, a, sign_bit(int));
            let centred = self.convert(Cast::SIntToFloat, from, to, centred);
            let bias = self.float(to, 2f64.powi(31));
            return self.binary(FAdd, to, centred, bias);
        }
        // Both halves convert exactly, so only their sum is rounded.
        let halves = [self.binary_imm(LShr, int, a, 16), self.binary_imm(And, int, a, 0xffff)];
        let [high, low] = halves.map(|half| self.convert(Cast::SIntToFloat, from, to, half));
        let weight = self.float(to, 65536.0);
        let high = self.binary(FMul, to, high, weight);
        self.binary(FAdd, to, high, low)
    }

    /// Plants each half in the mantissa of a power of two, so that only the last sum is rounded.
    fn longs_to_doubles(&mut self, signed: bool, ty: Type, a: Value) -> Value {
        let float = ty.with_scalar(Scalar::F64);
        let (low_base, high_base) = (2f64.powi(52), 2f64.powi(84));
        let high_base = if signed { high_base + 2f64.powi(63) } else { high_base };
        let low = self.binary_imm(And, ty, a, 0xffff_ffff);
        let low = self.binary_imm(Or, ty, low, low_base.to_bits() as i64);
        let high = self.binary_imm(LShr, ty, a, 32);
        let high = self.binary_imm(Xor, ty, high, high_base.to_bits() as i64);
        let bases = self.float(float, high_base + low_base);
        let high = self.binary(FSub, float, high, bases);
        self.binary(FAdd, float, high, low)
    }

    fn half_to_float(&mut self, int: Type, half: Value) -> Value {
        let float = int.with_scalar(Scalar::F32);
        let magnitude = self.binary_imm(And, int, half, 0x7fff);
        let shifted = self.binary_imm(Shl, int, magnitude, 13);
        let units = self.convert(Cast::SIntToFloat, int, float, magnitude);
        let unit = self.float(float, 2f64.powi(-24));
        let subnormal = self.binary(FMul, float, units, unit);
        let cases = [
            (0x0400, self.bitcast(float, int, subnormal)),
            (0x7c00, self.binary_imm(Add, int, shifted, REBIAS)),
            (0x7c01, self.int(int, 0x7f80_0000)),
        ];
        let nan = self.binary_imm(Or, int, shifted, 0x7fc0_0000);
        let unsigned = self.by_range(int, magnitude, cases, nan);
        let sign = self.binary_imm(And, int, half, 0x8000);
        let sign = self.binary_imm(Shl, int, sign, 16);
        let bits = self.binary(Or, int, unsigned, sign);
        self.bitcast(int, float, bits)
    }

    fn float_to_half(&mut self, float: Type, a: Value) -> Value {
        let int = float.as_int();
        let bits = self.bitcast(float, int, a);
        let magnitude = self.binary_imm(And, int, bits, 0x7fff_ffff);
        // The last place of 0.5 is that of a subnormal half, so the addition rounds as needed.
        let (positive, pivot) = (self.bitcast(int, float, magnitude), self.float(float, 0.5));
        let subnormal = self.binary(FAdd, float, positive, pivot);
        let subnormal = self.bitcast(float, int, subnormal);
        let kept = self.binary_imm(LShr, int, magnitude, 13);
        let odd = self.binary_imm(And, int, kept, 1);
        let rounded = self.binary_imm(Add, int, magnitude, 0xfff - REBIAS);
        let rounded = self.binary(Add, int, rounded, odd);
        let cases = [
            (REBIAS + (1 << 23), self.binary_imm(And, int, subnormal, 0x7ff)),
            (REBIAS + (31 << 23), self.binary_imm(LShr, int, rounded, 13)),
            (0x7f80_0001, self.int(int, 0x7c00)),
        ];
        let payload = self.binary_imm(And, int, kept, 0x3ff);
        let nan = self.binary_imm(Or, int, payload, 0x7e00);
        let unsigned = self.by_range(int, magnitude, cases, nan);
        let sign = self.binary_imm(LShr, int, bits, 16);
        let sign = self.binary_imm(And, int, sign, 0x8000);
        self.binary(Or, int, unsigned, sign)
    }

    /// The value of the first case whose limit `key` is below.
    fn by_range(&mut self, ty: Type, key: Value, cases: [(i64, Value); 3], rest: Value) -> Value {
        cases.into_iter().rfold(rest, |rest, (limit, value)| {
            let below = self.compare_imm(Cond::SLt, ty, key, limit);
            self.select(ty, below, value, rest)
        })
    }
}
