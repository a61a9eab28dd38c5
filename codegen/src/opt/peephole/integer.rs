//! Rules for arithmetic on integers and for logic on integers and truth values.

use gantry_ir::BinOp;
use gantry_ir::BinOp::*;
use gantry_ir::flow::inverse;
use gantry_ir::{Cast, Op, Type, Value, Wrap, fold};

use super::Peephole;

impl Peephole<'_> {
    pub(super) fn rewrite_integer(
        &mut self,
        op: BinOp,
        wrap: Wrap,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        if let Some(c) = self.bits(b) {
            return self
                .with_constant(op, wrap, a, c)
                .or_else(|| self.join_constants(op, wrap, a, c));
        }
        match op {
            Sub | Xor | SRem | URem if a == b => Some(self.constant(self.ty(a), 0)),
            And | Or | SMin | SMax | UMin | UMax if a == b => Some(a),
            Add => self.either_way(a, b, Self::sum).or_else(|| self.rotation(a, b)),
            Sub => self.difference(a, b).or_else(|| self.distance(a, b)),
            And | Or | Xor => self
                .either_way(a, b, |this, a, b| this.logic(op, a, b))
                .or_else(|| if op == And { None } else { self.rotation(a, b) }),
            Shl | LShr | AShr | RotL if self.bits(a) == Some(0) => Some(a),
            Shl | LShr | AShr | RotL => {
                let (count, mask) = self.as_binary_imm(b, And)?;
                let needed = u64::from(self.ty(a).scalar.bits() - 1);
                (mask & needed == needed).then(|| self.binary_with(op, wrap, a, count))
            }
            _ => None,
        }
    }

    fn either_way(
        &mut self,
        a: Value,
        b: Value,
        rule: impl Fn(&mut Self, Value, Value) -> Option<Value>,
    ) -> Option<Value> {
        rule(self, a, b).or_else(|| rule(self, b, a))
    }

    /// `a op c`
    fn with_constant(&mut self, op: BinOp, wrap: Wrap, a: Value, c: u64) -> Option<Value> {
        let ty = self.ty(a);
        let (width, ones) = (u64::from(ty.scalar.bits()), ty.lane_mask());
        let sign = 1 << (width - 1);
        let log = u64::from(c.trailing_zeros());
        Some(match (op, c) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | RotL | UMax, 0) => a,
            (And | UMin, _) if c == ones => a,
            (Mul, 1) | (SDiv | UDiv, 0 | 1) => a,
            (Mul | And | UMin | SMulHi | UMulHi, 0) | (SRem | URem, 0 | 1) => self.constant(ty, 0),
            (Or | UMax, _) if c == ones => self.constant(ty, ones),
            (Mul | SDiv, _) if c == ones => self.negate(a),
            (SRem, _) if c == ones => self.constant(ty, 0),
            (Sub, _) => {
                let wrap = Wrap { no_signed: wrap.no_signed && c != sign, no_unsigned: false };
                self.binary_imm_with(Add, wrap, a, c.wrapping_neg())
            }
            (Mul, _) if c.is_power_of_two() => {
                let wrap = Wrap { no_signed: wrap.no_signed && c != sign, ..wrap };
                self.binary_imm_with(Shl, wrap, a, log)
            }
            (UDiv, _) if c.is_power_of_two() => self.binary_imm(LShr, a, log),
            (URem, _) if c.is_power_of_two() => self.binary_imm(And, a, c - 1),
            (Shl | LShr | AShr | RotL, _) if c >= width => {
                self.binary_imm_with(op, wrap, a, c % width)
            }
            (Xor, _) if ty.is_bool() => {
                let Op::Compare(cond) = self.op(a) else { return None };
                let [x, y] = self.operands(a, Op::Compare(cond))?;
                let (cond, x, y) = inverse(cond, x, y)?;
                self.compare(cond, x, y)
            }
            (And, _) if self.possible_bits(a) & !c == 0 => a,
            (And, _) if self.possible_bits(a) & c == 0 => self.constant(ty, 0),
            (LShr, _) if self.possible_bits(a) >> c == 0 => self.constant(ty, 0),
            (And | Or | Xor | LShr | AShr, _) if self.as_extended_truth(a).is_some() => {
                return self.map_choice(a, ty, |bits| fold::binary(op, ty, bits, c));
            }
            _ => return None,
        })
    }

    /// The bits that the instruction defining `value` may set, whatever its operands.
    fn possible_bits(&self, value: Value) -> u64 {
        let (ty, args) = (self.ty(value), self.function.args(value));
        let ones = ty.lane_mask();
        match (self.op(value), args.get(1).and_then(|&c| self.bits(c))) {
            (Op::Convert(Cast::ZExt), _) => self.ty(args[0]).lane_mask(),
            (Op::Binary(op @ (And | Shl | LShr)), Some(c)) => fold::binary(op, ty, ones, c),
            _ => ones,
        }
    }

    /// `(x inner d) op c`
    fn join_constants(&mut self, op: BinOp, wrap: Wrap, a: Value, c: u64) -> Option<Value> {
        let Op::Binary(inner) = self.op(a) else { return None };
        let (ty, wrap) = (self.ty(a), wrap.meet(self.wrap(a)));
        let (width, ones) = (u64::from(ty.scalar.bits()), ty.lane_mask());
        if let (Add, Some([d, x])) = (op, self.as_binary(a, Sub)) {
            let sum = self.constant(ty, self.bits(d)?.wrapping_add(c));
            return Some(self.binary(Sub, sum, x));
        }
        let (x, d) = self.as_binary_imm(a, inner)?;
        let as_factor = |op, bits: u64| match op {
            Shl => (bits < width - 1).then(|| 1 << bits),
            _ => Some(bits),
        };
        Some(match (inner, op) {
            (Add, Add) => self.join_arithmetic(Add, wrap, x, d, c),
            (Shl, Shl) | (LShr, LShr) if d < width && c + d >= width => self.constant(ty, 0),
            (Mul | Shl, Mul | Shl) => {
                self.join_arithmetic(Mul, wrap, x, as_factor(inner, d)?, as_factor(op, c)?)
            }
            (LShr, LShr) | (RotL, RotL) if d < width => self.binary_imm(op, x, c + d),
            (AShr, AShr) if d < width => self.binary_imm(op, x, (c + d).min(width - 1)),
            (And | Or | Xor | SMin | SMax | UMin | UMax, _) if inner == op => {
                self.binary_imm(op, x, fold::binary(op, ty, c, d))
            }
            (Shl, AShr) if c == d && self.wrap(a).no_signed => x,
            (Shl, LShr) if c == d && self.wrap(a).no_unsigned => x,
            (Shl, LShr) | (LShr | AShr, Shl) if c == d => {
                self.binary_imm(And, x, fold::binary(op, ty, ones, c))
            }
            (Or | Xor, And) if c & d == 0 => self.binary_imm(And, x, c),
            _ => return None,
        })
    }

    /// `x op (c op d)`, which keeps a promise unless the constants themselves wrap.
    fn join_arithmetic(&mut self, op: BinOp, wrap: Wrap, x: Value, c: u64, d: u64) -> Value {
        let ty = self.ty(x);
        let joined = fold::binary(op, ty, c, d);
        let is_exact = |read: fn(Type, u64) -> i128| {
            let (c, d) = (read(ty, c), read(ty, d));
            Some(read(ty, joined)) == if op == Add { c.checked_add(d) } else { c.checked_mul(d) }
        };
        let no_signed = is_exact(|ty, bits| ty.sign_extend(bits).into());
        let no_unsigned = is_exact(|_, bits| bits.into());
        self.binary_imm_with(op, wrap.meet(Wrap { no_signed, no_unsigned }), x, joined)
    }

    /// `a + b`
    fn sum(&mut self, a: Value, b: Value) -> Option<Value> {
        let [x, y] = self.as_binary(a, Sub)?;
        if y == b {
            return Some(x);
        }
        (self.bits(x) == Some(0)).then(|| self.binary(Sub, b, y))
    }

    /// `a - b`
    fn difference(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(rest) = self.other_operand(a, Add, b) {
            return Some(rest);
        }
        if let Some(rest) = self.other_operand(b, Add, a) {
            return Some(self.negate(rest));
        }
        if let Some([x, y]) = self.as_binary(b, Sub)
            && x == a
        {
            return Some(y);
        }
        if let Some(y) = self.as_negation(b) {
            return Some(self.binary(Add, a, y));
        }
        if let Some((x, mask)) = self.as_binary_imm(b, And)
            && x == a
        {
            return Some(self.binary_imm(And, a, !mask));
        }
        if let (Some([x, y]), Some([z, w])) = (self.as_binary(a, Add), self.as_binary(b, Add))
            && x == z
        {
            return Some(self.binary(Sub, y, w));
        }
        let (ty, c) = (self.ty(a), self.bits(a).filter(|&c| c == 0)?);
        self.map_choice(b, ty, |bits| fold::binary(Sub, ty, c, bits))
    }

    /// `a op b`, for a bitwise `op`.
    fn logic(&mut self, op: BinOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        if self.are_complements(a, b) {
            return Some(self.constant(ty, if op == And { 0 } else { u64::MAX }));
        }
        if let Some(rest) = self.other_operand(a, op, b) {
            return Some(if op == Xor { rest } else { a });
        }
        if let Some(whole) = self.rejoined(a, b).filter(|_| op != And) {
            return Some(whole);
        }
        if op != Xor {
            let dual = if op == And { Or } else { And };
            if self.other_operand(a, dual, b).is_some() {
                return Some(b);
            }
            // Two paths that parted on `y` meet again: (x & y) | (x & !y).
            if let Some([p, q]) = self.as_binary(a, dual) {
                for (x, y) in [(p, q), (q, p)] {
                    if let Some(z) = self.other_operand(b, dual, x)
                        && (self.are_complements(y, z) || self.are_complements(z, y))
                    {
                        return Some(x);
                    }
                }
            }
        }
        let ((cast, x), (other_cast, y)) = (self.as_extension(a)?, self.as_extension(b)?);
        let is_cheaper = self.ty(x).is_bool() || self.ty(x).lane() == Type::I32;
        (cast == other_cast && self.ty(x) == self.ty(y) && is_cheaper).then(|| {
            let narrow = self.binary(op, x, y);
            self.convert(cast, ty, narrow)
        })
    }

    /// The 64-bit value that was taken apart, if `low` and `high` are its halves back in place.
    fn rejoined(&self, low: Value, high: Value) -> Option<Value> {
        let uncut = |half| {
            let [word] = self.operands(half, Op::Convert(Cast::ZExt))?;
            let [wide] = self.operands(word, Op::Convert(Cast::Trunc))?;
            (self.ty(word).lane() == Type::I32).then_some(wide)
        };
        let (upper, 32) = self.as_binary_imm(high, Shl)? else { return None };
        let whole = uncut(low)?;
        (self.as_binary_imm(uncut(upper)?, LShr)? == (whole, 32)).then_some(whole)
    }

    fn are_complements(&self, a: Value, b: Value) -> bool {
        match (self.op(a), self.function.args(a)) {
            (Op::Compare(cond), &[x, y]) => inverse(cond, x, y)
                .is_some_and(|(cond, x, y)| self.operands(b, Op::Compare(cond)) == Some([x, y])),
            _ => self.as_not(a) == Some(b),
        }
    }

    /// `x << n` combined with `x >> (width - n)`, which have no bit in common.
    fn rotation(&mut self, a: Value, b: Value) -> Option<Value> {
        self.either_way(a, b, |this, a, b| {
            let ((x, left), (y, right)) =
                (this.as_binary_imm(a, Shl)?, this.as_binary_imm(b, LShr)?);
            let width = u64::from(this.ty(x).scalar.bits());
            (x == y && (1..width).contains(&left) && right == width - left)
                .then(|| this.binary_imm(RotL, x, left))
        })
    }
}
