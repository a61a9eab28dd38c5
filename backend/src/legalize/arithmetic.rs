//! Arithmetic on one register, scalar or vector, with a recipe for whatever a machine may lack.

use gantry_ir::BinOp::{self, *};
use gantry_ir::{Cast, Cond, Scalar, Type, UnOp, fold};

use super::builder::Builder;
use super::lanes::{Lane, Split};
use crate::lir::{Op, Value};

/// The lane with only its top bit set.
pub fn sign_bit(ty: Type) -> i64 {
    1 << (ty.scalar.bits() - 1)
}

impl Builder {
    pub fn unary(&mut self, op: UnOp, ty: Type, a: Value) -> Value {
        if self.has(Op::Unary(op), ty) {
            return self.emit(Op::Unary(op), ty, &[a]);
        }
        match op {
            UnOp::Clz | UnOp::Popcount if ty.is_narrow() => {
                self.in_wider_lanes(ty, [a], |this, bits, ty, [a]| {
                    this.narrow_unary(op, bits, ty, a)
                })
            }
            UnOp::IAbs => {
                let (zero, negated) = (self.int(ty, 0), self.negate(ty, a));
                let negative = self.compare(Cond::SLt, ty, a, zero);
                self.select(ty, negative, negated, a)
            }
            UnOp::Clz if ty.scalar == Scalar::I32 => self.count_leading_zeros(ty, a),
            UnOp::Ctz => {
                let less = self.binary_imm(Add, ty, a, -1);
                let inverse = self.not(ty, a);
                let below_lowest = self.binary(And, ty, inverse, less);
                self.unary(UnOp::Popcount, ty, below_lowest)
            }
            UnOp::Popcount => self.count_ones(ty, a),
            _ => self.by_lane(ty, [a], |this, [a]| this.unary(op, ty.lane(), a)),
        }
    }

    pub fn binary(&mut self, op: BinOp, ty: Type, mut a: Value, mut b: Value) -> Value {
        if op.is_commutative() && self.function[a].op.is_floating() {
            (a, b) = (b, a);
        }
        if let Some(simpler) = self.simplify(op, ty, a, b) {
            return simpler;
        }
        match op {
            Shl | LShr | AShr | RotL => self.shift(op, ty, a, b),
            SDiv | UDiv | SRem | URem if !ty.is_narrow() => self.divide(op, ty, a, b),
            Mul if let Some(product) = self.multiply_short(ty, a, b) => product,
            _ if self.has(Op::Binary(op), ty) => self.emit(Op::Binary(op), ty, &[a, b]),
            SMin | SMax | UMin | UMax | FMin | FMax => {
                let cond = match op {
                    SMin | SMax => Cond::SLt,
                    UMin | UMax => Cond::ULt,
                    _ => Cond::FLt,
                };
                let (left, right) = if matches!(op, SMin | UMin | FMin) { (a, b) } else { (b, a) };
                let first = self.compare(cond, ty, left, right);
                self.select(ty, first, a, b)
            }
            FScale => self.scale(ty, a, b),
            _ if ty.is_narrow() => self.binary_in_wider_lanes(op, ty, a, b),
            Mul if let Some(factor) = self.bits(ty, b)
                && factor.count_ones() == 2 =>
            {
                let [high, low] = [factor.ilog2(), factor.trailing_zeros()]
                    .map(|bit| self.binary_imm(Shl, ty, a, bit.into()));
                self.binary(Add, ty, high, low)
            }
            Mul => self.multiply_by_halves(ty, a, b),
            SMulHi | UMulHi if self.has(Op::MulWide { signed: false }, ty) => match ty.scalar {
                Scalar::I32 => self.multiply_high_32(op == SMulHi, ty, a, b),
                _ => self.multiply_high_64(op == SMulHi, ty, a, b),
            },
            _ => self.binary_by_lane(op, ty, a, b),
        }
    }

    /// Each of two factors takes half of `exponent`, so that the result may overflow or be subnormal.
    fn scale(&mut self, ty: Type, a: Value, exponent: Value) -> Value {
        let (int, (fraction_bits, bias)) =
            (ty.as_int(), if ty.scalar == Scalar::F32 { (23, 127) } else { (52, 1023) });
        // Adding this leaves the exponent and two biases in the low bits.
        let rounder = self.float(ty, ((3_i64 << (fraction_bits - 1)) + 2 * bias) as f64);
        let rounded = match self.operands(Op::Binary(FSub), ty, exponent) {
            Some([sum, term]) if term == rounder => sum,
            _ => self.binary(FAdd, ty, exponent, rounder),
        };
        let fields = self.bitcast(ty, int, rounded);
        let half = self.binary_imm(LShr, int, fields, 1);
        let [first, both] = [half, fields].map(|it| self.binary_imm(Shl, int, it, fraction_bits));
        let second = self.binary(Sub, int, both, first);
        [first, second].into_iter().fold(a, |product, factor| {
            let factor = self.bitcast(int, ty, factor);
            self.binary(FMul, ty, product, factor)
        })
    }

    pub fn binary_imm(&mut self, op: BinOp, ty: Type, a: Value, b: i64) -> Value {
        let b = self.int(ty, b);
        self.binary(op, ty, a, b)
    }

    pub fn not(&mut self, ty: Type, a: Value) -> Value {
        self.binary_imm(Xor, ty, a, -1)
    }

    pub fn negate(&mut self, ty: Type, a: Value) -> Value {
        let zero = self.int(ty, 0);
        self.binary(Sub, ty, zero, a)
    }

    /// The `x` of a value that is `!x`.
    pub fn inverse(&self, ty: Type, value: Value) -> Option<Value> {
        let [x, ones] = self.operands(Op::Binary(Xor), ty, value)?;
        (self.bits(ty, ones)? == ty.lane_mask()).then_some(x)
    }

    pub fn compare(&mut self, cond: Cond, ty: Type, a: Value, b: Value) -> Value {
        let op = self.comparison(cond, ty);
        if self.has(op, ty) {
            return self.emit(op, ty, &[a, b]);
        }
        let positive = self.top_bits(ty, a).zeros > 0 && self.top_bits(ty, b).zeros > 0;
        let signed = |value| self.bits(ty, value).map(|bits| ty.sign_extend(bits));
        let largest = ty.sign_extend(!sign_bit(ty) as u64);
        let (opposite, a, b) = match cond {
            Cond::Ne => (Cond::Eq, a, b),
            Cond::SLe if signed(b).is_some_and(|b| b < largest) => {
                let above = self.binary_imm(Add, ty, b, 1);
                return self.compare(Cond::SLt, ty, a, above);
            }
            Cond::SLe if signed(a).is_some_and(|a| a >= -largest) => {
                let below = self.binary_imm(Add, ty, a, -1);
                return self.compare(Cond::SLt, ty, below, b);
            }
            Cond::SLe => (Cond::SLt, b, a),
            Cond::ULe if !positive && self.has(Op::Binary(UMin), ty) => {
                let least = self.binary(UMin, ty, a, b);
                return self.compare(Cond::Eq, ty, least, a);
            }
            _ => {
                let bias = if positive { 0 } else { sign_bit(ty) };
                let [a, b] = [a, b].map(|side| self.binary_imm(Xor, ty, side, bias));
                let cond = if cond == Cond::ULt { Cond::SLt } else { Cond::SLe };
                return self.compare(cond, ty, a, b);
            }
        };
        let mask = self.compare(opposite, ty, a, b);
        self.not(ty, mask)
    }

    fn comparison(&self, cond: Cond, ty: Type) -> Op {
        if self.mask_type(ty).is_bool() { Op::Test(cond) } else { Op::Compare(cond) }
    }

    pub fn compare_imm(&mut self, cond: Cond, ty: Type, a: Value, b: i64) -> Value {
        let b = self.int(ty, b);
        self.compare(cond, ty, a, b)
    }

    pub fn select(&mut self, ty: Type, condition: Value, yes: Value, no: Value) -> Value {
        if yes == no {
            return yes;
        }
        let test = &self.function[condition];
        if (test.op, test.ty) == (self.comparison(Cond::FLt, ty), ty)
            && self.has(Op::Binary(FMin), ty)
        {
            if test.args[..] == [yes, no] {
                return self.binary(FMin, ty, yes, no);
            } else if test.args[..] == [no, yes] {
                return self.binary(FMax, ty, yes, no);
            }
        }
        if !ty.is_vector() {
            return self.emit(Op::Select, ty, &[condition, yes, no]);
        }
        let int = self.mask_type(ty);
        if let Some(opposite) = self.inverse(int, condition) {
            return self.select(ty, opposite, no, yes);
        }
        if int.is_bool() && !ty.is_bool() {
            return self.emit(Op::Select, ty, &[condition, yes, no]);
        }
        match (self.bits(ty, yes), self.bits(ty, no)) {
            (_, Some(0)) => return self.binary(And, int, condition, yes),
            (Some(0), _) => return self.emit(Op::AndNot, int, &[condition, no]),
            (Some(ones), _) if ones == ty.lane_mask() => {
                return self.binary(Or, int, condition, no);
            }
            _ => {}
        }
        if ty.is_bool() {
            let (yes, no) =
                (self.binary(And, ty, condition, yes), self.emit(Op::AndNot, ty, &[condition, no]));
            return self.binary(Or, ty, yes, no);
        }
        // A true lane is -1, so a conditional step needs no blend.
        if let Some([from, step]) = self.operands(Op::Binary(Add), ty, yes)
            && let Some(step) = self.bits(ty, step).filter(|_| from == no)
        {
            if step == ty.lane_mask() {
                return self.binary(Add, int, no, condition);
            }
            let back = self.binary_imm(And, int, condition, (step as i64).wrapping_neg());
            return self.binary(Sub, int, no, back);
        }
        self.emit(Op::Select, ty, &[condition, yes, no])
    }

    /// A constant operand is `b` unless the order matters.
    fn simplify(&mut self, op: BinOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let ones = ty.lane_mask();
        Some(match (op, self.bits(ty, a), self.bits(ty, b)) {
            (_, Some(a), Some(b)) => self.constant(ty, fold::binary(op, ty, a, b)),
            (Add | Sub | Or | Xor, _, Some(0)) | (Mul, _, Some(1)) => a,
            (And | Mul, _, Some(0)) => b,
            (FMul, _, Some(two)) if fold::float_value(ty, two) == 2.0 => {
                self.binary(FAdd, ty, a, a)
            }
            (Mul, _, Some(power)) if power.is_power_of_two() => {
                self.binary_imm(Shl, ty, a, power.ilog2().into())
            }
            (And, _, Some(kept)) => {
                let possible = ones.unbounded_shr(self.top_bits(ty, a).zeros);
                (possible & !kept == 0).then_some(a)?
            }
            (And, ..) => {
                let mut orders = [(a, b), (b, a)].into_iter();
                let (x, y) = orders.find_map(|(x, y)| Some((self.inverse(ty, x)?, y)))?;
                self.emit(Op::AndNot, ty, &[x, y])
            }
            (Xor, _, Some(bits)) if bits == ones => self.inverse(ty, a)?,
            _ => return None,
        })
    }

    fn binary_in_wider_lanes(&mut self, op: BinOp, ty: Type, a: Value, b: Value) -> Value {
        self.in_wider_lanes(ty, [a, b], |this, bits, ty, [a, b]| {
            this.narrow_binary(op, bits, ty, a, b)
        })
    }

    fn binary_by_lane(&mut self, op: BinOp, ty: Type, a: Value, b: Value) -> Value {
        self.by_lane(ty, [a, b], |this, [a, b]| this.binary(op, ty.lane(), a, b))
    }

    fn shift(&mut self, op: BinOp, ty: Type, a: Value, count: Value) -> Value {
        let width = ty.scalar.bits();
        if let Some(count) = self.bits(ty, count) {
            let fixed = Op::ShiftBy(op, (count % u64::from(width)) as u8);
            if fixed == Op::ShiftBy(op, 0) {
                return a;
            } else if self.has(fixed, ty) {
                return self.emit(fixed, ty, &[a]);
            } else if let (Op::ShiftBy(Shl | LShr, count), Scalar::I8) = (fixed, ty.scalar) {
                return self.shift_bytes(op, ty, a, count);
            }
        } else if let Some([count]) = self.operands(Op::Splat, ty, count)
            && self.has(Op::ShiftAll(op), ty)
        {
            return self.emit(Op::ShiftAll(op), ty, &[a, count]);
        } else if self.has(Op::Binary(op), ty) {
            let kept = if ty.is_vector() { i64::from(width - 1) } else { -1 };
            let count = self.binary_imm(And, ty, count, kept);
            return self.emit(Op::Binary(op), ty, &[a, count]);
        } else if !self.has(Op::Binary(LShr), ty) {
            return match ty.is_narrow() {
                true => self.binary_in_wider_lanes(op, ty, a, count),
                false => self.binary_by_lane(op, ty, a, count),
            };
        }
        if op == RotL {
            let back = self.negate(ty, count);
            let (high, low) = (self.binary(Shl, ty, a, count), self.binary(LShr, ty, a, back));
            return self.binary(Or, ty, high, low);
        }
        // An arithmetic shift: flipping the sign where it landed, then subtracting, spreads it.
        let sign = self.int(ty, sign_bit(ty));
        let [shifted, sign] = [a, sign].map(|value| self.binary(LShr, ty, value, count));
        let flipped = self.binary(Xor, ty, shifted, sign);
        self.binary(Sub, ty, flipped, sign)
    }

    fn divide(&mut self, op: BinOp, ty: Type, a: Value, b: Value) -> Value {
        let signed = matches!(op, SDiv | SRem);
        if !ty.is_vector() {
            let b = self.safe_divisor(signed, ty, a, b);
            return self.emit(Op::Binary(op), ty, &[a, b]);
        }
        let same = self.top_bits(ty, a).same.min(self.top_bits(ty, b).same);
        let zeros = self.top_bits(ty, a).zeros.min(self.top_bits(ty, b).zeros);
        // With a bit to spare, a float quotient is never rounded up to the next integer.
        let float = if same > 9 && (signed || zeros > 0) { Scalar::F32 } else { Scalar::F64 };
        let back = Op::Convert(Cast::FloatToInt, ty.with_scalar(float));
        if ty.scalar == Scalar::I64 || !self.has(back, ty) {
            return self.binary_by_lane(op, ty, a, b);
        }
        let is_shared = self.operands::<1>(Op::Splat, ty, b).is_some();
        let b = self.binary_imm(UMax, ty, b, 1);
        let quotient = self.divide_as(float, signed || zeros > 0, is_shared, ty, [a, b]);
        if matches!(op, SDiv | UDiv) {
            return quotient;
        }
        let product = self.binary(Mul, ty, quotient, b);
        self.binary(Sub, ty, a, product)
    }

    /// `is_shared` if all lanes have the same divisor.
    fn divide_as(
        &mut self,
        float: Scalar,
        signed: bool,
        is_shared: bool,
        ty: Type,
        operands: [Value; 2],
    ) -> Value {
        let cast = if signed { Cast::SIntToFloat } else { Cast::UIntToFloat };
        let [a, b] = operands.map(|side| self.convert_split(cast, float, &Split::of(ty, side)));
        // Raised by more than two roundings can take away, and by far less than one part in 2^32.
        let reciprocal = (is_shared && float == Scalar::F64).then(|| {
            let one = self.float(b.shape.register, 1.0 + 2f64.powi(-48));
            self.binary(FDiv, b.shape.register, one, b.parts[0])
        });
        let quotient = self.map([&a, &b], |this, float, [a, b]| {
            let quotient = match reciprocal {
                Some(reciprocal) => this.binary(FMul, float, a, reciprocal),
                None => this.binary(FDiv, float, a, b),
            };
            if signed {
                return quotient;
            }
            let (whole, bias) = (this.unary(UnOp::Floor, float, quotient), 2f64.powi(31));
            let bias = this.float(float, bias);
            this.binary(FSub, float, whole, bias)
        });
        let quotient = self.convert_split(Cast::FloatToInt, ty.scalar, &quotient).parts[0];
        self.binary_imm(Xor, ty, quotient, if signed { 0 } else { sign_bit(ty) })
    }

    /// The scalar `b`, or one where dividing by it would trap.
    fn safe_divisor(&mut self, signed: bool, ty: Type, a: Value, b: Value) -> Value {
        if self.bits(ty, b).is_some_and(|b| b != 0 && b != ty.lane_mask()) {
            return b;
        }
        let mut traps = self.compare_imm(Cond::Eq, ty, b, 0);
        if signed && self.top_bits(ty, a).same < 2 && self.top_bits(ty, b).zeros == 0 {
            let (not_least, not_b) = (self.binary_imm(Xor, ty, a, sign_bit(ty)), self.not(ty, b));
            let either = self.binary(Or, ty, not_least, not_b);
            let overflows = self.compare_imm(Cond::Eq, ty, either, 0);
            traps = self.binary(Or, Type::I32, traps, overflows);
        }
        let one = self.int(ty, 1);
        self.select(ty, traps, one, b)
    }

    fn multiply_wide(&mut self, signed: bool, ty: Type, a: Value, b: Value) -> Value {
        self.emit(Op::MulWide { signed }, ty, &[a, b])
    }

    /// The product of lanes whose values fit half their width, where that has a quicker instruction.
    fn multiply_short(&mut self, ty: Type, a: Value, b: Value) -> Option<Value> {
        let half = ty.scalar.bits() / 2;
        let tops = [a, b].map(|side| self.top_bits(ty, side));
        let (signed, natural) =
            (tops.iter().all(|it| it.same > half), tops.map(|it| it.zeros >= half));
        let op = match ty.scalar {
            Scalar::I64 if signed || natural == [true; 2] => Op::MulWide { signed },
            Scalar::I32 if signed && natural != [false; 2] => Op::MulPairs,
            _ => return None,
        };
        (ty.is_vector() && self.has(op, ty)).then(|| self.emit(op, ty, &[a, b]))
    }

    fn multiply_by_halves(&mut self, ty: Type, a: Value, b: Value) -> Value {
        let mut product = self.multiply_wide(false, ty, a, b);
        let mut cross = None;
        for (x, y) in [(a, b), (b, a)] {
            if self.top_bits(ty, x).zeros < 32 {
                let high = self.binary_imm(LShr, ty, x, 32);
                let term = self.multiply_wide(false, ty, high, y);
                cross = Some(cross.map_or(term, |other| self.binary(Add, ty, other, term)));
            }
        }
        if let Some(cross) = cross {
            let cross = self.binary_imm(Shl, ty, cross, 32);
            product = self.binary(Add, ty, product, cross);
        }
        product
    }

    fn multiply_high_32(&mut self, signed: bool, ty: Type, a: Value, b: Value) -> Value {
        let wide = Type::I64.with_lanes(ty.lanes / 2);
        let [odd_a, odd_b] = [a, b].map(|side| {
            let odd: Vec<_> = (0..ty.lanes).map(|lane| Lane::Of(side, lane | 1)).collect();
            self.assemble(ty, &odd)
        });
        let products =
            [(a, b), (odd_a, odd_b)].map(|(a, b)| self.multiply_wide(signed, wide, a, b));
        let high = |lane: u8| Lane::Of(products[usize::from(lane % 2)], lane | 1);
        self.assemble(ty, &(0..ty.lanes).map(high).collect::<Vec<_>>())
    }

    fn multiply_high_64(&mut self, signed: bool, ty: Type, a: Value, b: Value) -> Value {
        let [a_high, b_high] = [a, b].map(|side| self.binary_imm(LShr, ty, side, 32));
        let add_carry = |this: &mut Self, to, from| {
            let carry = this.binary_imm(LShr, ty, from, 32);
            this.binary(Add, ty, to, carry)
        };
        let pairs = [(a, b), (a_high, b), (a, b_high), (a_high, b_high)];
        let [low, first, second, high] = pairs.map(|(a, b)| self.multiply_wide(false, ty, a, b));
        let first = add_carry(self, first, low);
        let middle = self.binary_imm(And, ty, first, 0xffff_ffff);
        let second = self.binary(Add, ty, second, middle);
        let high = add_carry(self, high, first);
        let mut high = add_carry(self, high, second);
        for (x, y) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
            let negative = self.compare_imm(Cond::SLt, ty, x, 0);
            let zero = self.int(ty, 0);
            let excess = self.select(ty, negative, y, zero);
            high = self.binary(Sub, ty, high, excess);
        }
        high
    }

    /// Reads the exponent of the lane as a float.
    fn count_leading_zeros(&mut self, ty: Type, a: Value) -> Value {
        // With a zero soon after the leading one, rounding cannot reach the next power of two.
        let shifted = self.binary_imm(LShr, ty, a, 8);
        let gapped = self.emit(Op::AndNot, ty, &[shifted, a]);
        let float = self.convert(Cast::SIntToFloat, ty, ty.with_scalar(Scalar::F32), gapped);
        let (exponent, top) = (self.binary_imm(LShr, ty, float, 23), self.int(ty, 127 + 31));
        let count = self.binary(Sub, ty, top, exponent);
        let count = self.binary_imm(SMax, ty, count, 0);
        self.binary_imm(SMin, ty, count, 32)
    }

    /// Sums neighbouring fields of 1, 2, 4 and more bits.
    fn count_ones(&mut self, ty: Type, a: Value) -> Value {
        let field = |this: &mut Self, value, shift, pattern: u8| {
            let shifted = this.binary_imm(LShr, ty, value, shift);
            this.binary_imm(And, ty, shifted, i64::from_le_bytes([pattern; 8]))
        };
        let odd = field(self, a, 1, 0x55);
        let pairs = self.binary(Sub, ty, a, odd);
        let (low, high) = (field(self, pairs, 0, 0x33), field(self, pairs, 2, 0x33));
        let mut sum = self.binary(Add, ty, low, high);
        for shift in [4, 8, 16, 32].into_iter().filter(|&shift| shift < ty.scalar.bits()) {
            let upper = self.binary_imm(LShr, ty, sum, shift.into());
            sum = self.binary(Add, ty, sum, upper);
            if shift == 4 {
                sum = field(self, sum, 0, 0x0f);
            }
        }
        self.binary_imm(And, ty, sum, 0x7f)
    }
}
