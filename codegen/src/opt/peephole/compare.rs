//! Rules for comparisons and selections.

use gantry_ir::Cond;
use gantry_ir::Cond::*;
use gantry_ir::{BinOp, Cast, Function, Op, Type, UnOp, Value, fold};

use super::Peephole;

/// A value as another plus a constant, with no signed overflow.
pub fn split_addend(function: &Function, value: Value) -> (Value, i64) {
    let inst = &function.values[value];
    match (inst.op, inst.args.as_slice()) {
        (Op::Binary(BinOp::Add), &[base, addend]) if inst.wrap.no_signed => {
            function.signed(addend).map_or((value, 0), |addend| (base, addend))
        }
        _ => (value, 0),
    }
}

impl Peephole<'_> {
    pub(super) fn rewrite_compare(&mut self, cond: Cond, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let truth = Type::BOOL.with_lanes(ty.lanes);
        let holds = |a, b| u64::from(fold::compare(cond, ty, a, b));
        let (left, right) = (self.bits(a), self.bits(b));
        let chosen = match (left, right) {
            (_, Some(c)) => self.map_choice(a, truth, |bits| holds(bits, c)),
            (Some(c), _) => self.map_choice(b, truth, |bits| holds(c, bits)),
            _ => None,
        };
        if chosen.is_some() {
            return chosen;
        }
        if cond.is_float() {
            let (a, b) = (self.as_single(a)?, self.as_single(b)?);
            return Some(self.compare(cond, a, b));
        }
        let ((base, x), (other, y)) =
            (split_addend(self.function, a), split_addend(self.function, b));
        Some(match (cond, left, right) {
            _ if a == b => self.constant(truth, holds(0, 0)),
            (Eq | Ne | SLt | SLe, ..) if base == other => {
                self.constant(truth, holds(x as _, y as _))
            }
            (ULt, _, Some(0)) => self.constant(truth, 0),
            (ULe, Some(0), _) => self.constant(truth, 1),
            (ULt, Some(0), _) => self.compare(Ne, b, a),
            (ULe, _, Some(0)) => self.compare(Eq, a, b),
            (Ne, ..) if ty.is_bool() => self.binary(BinOp::Xor, a, b),
            (Eq, ..) if ty.is_bool() => {
                let flipped = self.not(b);
                self.binary(BinOp::Xor, a, flipped)
            }
            (Eq | Ne, _, Some(0)) if let Some([x, y]) = self.as_binary(a, BinOp::Xor) => {
                self.compare(cond, x, y)
            }
            (Eq | Ne, ..)
                if let Some((x, bits)) = self.as_extended_truth(a)
                    && let Some((y, other_bits)) = self.as_extended_truth(b)
                    && bits == other_bits =>
            {
                self.compare(cond, x, y)
            }
            _ => return self.narrow_compare(cond, a, b),
        })
    }

    /// Compares two `i64` that were extended from `i32` alike as they were before.
    fn narrow_compare(&mut self, cond: Cond, a: Value, b: Value) -> Option<Value> {
        let (cast, _) = self.as_extension(a).or(self.as_extension(b))?;
        let (a, b) = (self.as_extended_word(a, cast)?, self.as_extended_word(b, cast)?);
        let cond = match (cast, cond) {
            (Cast::ZExt, SLt) => ULt,
            (Cast::ZExt, SLe) => ULe,
            _ => cond,
        };
        Some(self.compare(cond, a, b))
    }

    /// The `i32` that `extend` turns into `value`.
    pub(super) fn as_extended_word(&mut self, value: Value, extend: Cast) -> Option<Value> {
        let wide = self.ty(value);
        let word = Type::I32.with_lanes(wide.lanes);
        match self.bits(value) {
            Some(bits) => (fold::convert(extend, word, wide, bits & word.lane_mask()) == bits)
                .then(|| self.constant(word, bits)),
            None => self.as_cast(value, extend).filter(|&narrow| self.ty(narrow) == word),
        }
    }

    /// The truth value that `value` extends, and the bits that it gives when true.
    pub(super) fn as_extended_truth(&self, value: Value) -> Option<(Value, u64)> {
        let (cast, truth) = self.as_extension(value)?;
        let if_true = if cast == Cast::SExt { self.ty(value).lane_mask() } else { 1 };
        self.ty(truth).is_bool().then_some((truth, if_true))
    }

    /// If `value` is one of two constants, the same choice between what `map` makes of them.
    pub(super) fn map_choice(
        &mut self,
        value: Value,
        ty: Type,
        map: impl Fn(u64) -> u64,
    ) -> Option<Value> {
        let (condition, if_true, if_false) = match self.operands(value, Op::Select) {
            Some([condition, a, b]) => (condition, self.bits(a)?, self.bits(b)?),
            None => self.as_extended_truth(value).map(|(truth, if_true)| (truth, if_true, 0))?,
        };
        let (a, b) = (self.constant(ty, map(if_true)), self.constant(ty, map(if_false)));
        Some(self.select(condition, a, b))
    }

    pub(super) fn rewrite_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.bits(condition) {
            return Some(if bits == 0 { b } else { a });
        }
        if a == b {
            return Some(a);
        }
        if let Some(opposite) = self.as_not(condition) {
            return Some(self.select(opposite, b, a));
        }
        let arm = |value, index: usize| match self.operands::<3>(value, Op::Select) {
            Some(inner) if inner[0] == condition => inner[index],
            _ => value,
        };
        if let (x, y) = (arm(a, 1), arm(b, 2))
            && (x, y) != (a, b)
        {
            return Some(self.select(condition, x, y));
        }
        if let Some(joined) = self.join_selects(condition, a, b) {
            return Some(joined);
        }
        if let (Some(p), Some(q)) = (self.as_generic(a), self.as_generic(b))
            && self.ty(p) == self.ty(q)
        {
            let chosen = self.select(condition, p, q);
            return Some(self.convert(Cast::Bitcast, self.ty(a), chosen));
        }
        if self.ty(condition).lanes != self.ty(a).lanes {
            return None;
        }
        self.select_as_logic(condition, a, b).or_else(|| self.select_as_extremum(condition, a, b))
    }

    /// Two selects with an arm in common as one, whose condition other values are likely to share.
    fn join_selects(&mut self, outer: Value, a: Value, b: Value) -> Option<Value> {
        let nested = |select, common| {
            let [inner, x, y] = self.operands(select, Op::Select)?;
            (self.ty(inner) == self.ty(outer) && [x, y].contains(&common)).then_some([inner, x, y])
        };
        if let Some([inner, x, y]) = nested(a, b) {
            let (inner, rare) = if y == b { (inner, x) } else { (self.not(inner), y) };
            let both = self.binary(BinOp::And, outer, inner);
            return Some(self.select(both, rare, b));
        }
        let [inner, x, y] = nested(b, a)?;
        let (inner, rare) = if x == a { (inner, y) } else { (self.not(inner), x) };
        let either = self.binary(BinOp::Or, outer, inner);
        Some(self.select(either, a, rare))
    }

    fn select_as_logic(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let extension = |bits| match bits {
            _ if !ty.is_int() => None,
            1 => Some(Cast::ZExt),
            _ => (bits == ty.lane_mask()).then_some(Cast::SExt),
        };
        let if_true = if a == condition { Some(1) } else { self.bits(a) };
        let if_false = if b == condition { Some(0) } else { self.bits(b) };
        Some(match (if_true, if_false) {
            (Some(1), _) if ty.is_bool() => self.binary(BinOp::Or, condition, b),
            (_, Some(0)) if ty.is_bool() => self.binary(BinOp::And, condition, a),
            (Some(_), _) | (_, Some(_)) if ty.is_bool() => {
                let opposite = self.not(condition);
                match if_true {
                    Some(_) => self.binary(BinOp::And, opposite, b),
                    None => self.binary(BinOp::Or, opposite, a),
                }
            }
            (Some(bits), Some(0)) => self.convert(extension(bits)?, ty, condition),
            (Some(0), Some(bits)) => {
                let (cast, opposite) = (extension(bits)?, self.not(condition));
                self.convert(cast, ty, opposite)
            }
            _ => return None,
        })
    }

    /// C compares bytes as `int`s, and then chooses between the bytes.
    fn select_as_narrow_extremum(
        &mut self,
        condition: Value,
        [x, y]: [Value; 2],
        [a, b]: [Value; 2],
    ) -> Option<Value> {
        let ((cast, p), (other, q)) = (self.as_extension(x)?, self.as_extension(y)?);
        if cast != other || self.ty(a).is_bool() || (a, b) != (p, q) && (a, b) != (q, p) {
            return None;
        }
        let (least, greatest) = match (cast, self.op(condition)) {
            (Cast::SExt, Op::Compare(SLt | SLe)) => (BinOp::SMin, BinOp::SMax),
            (_, Op::Compare(SLt | SLe | ULt | ULe)) => (BinOp::UMin, BinOp::UMax),
            _ => return None,
        };
        Some(self.binary(if a == p { least } else { greatest }, a, b))
    }

    fn select_as_extremum(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let Op::Compare(cond) = self.op(condition) else { return None };
        let [x, y] = self.operands(condition, Op::Compare(cond))?;
        if matches!(cond, SLt | SLe) {
            let negated_below_zero = self.bits(y) == Some(0) && self.as_negation(a) == Some(x);
            let kept_above_zero = self.bits(x) == Some(0) && self.as_negation(b) == Some(y);
            if negated_below_zero && b == x || kept_above_zero && a == y {
                return Some(self.unary(UnOp::IAbs, if b == x { x } else { y }));
            }
        }
        if let Some(extremum) = self.select_as_narrow_extremum(condition, [x, y], [a, b]) {
            return Some(extremum);
        }
        if (a, b) != (x, y) && (a, b) != (y, x) || self.ty(a).is_ptr() || self.ty(a).is_bool() {
            return None;
        }
        let (least, greatest) = match cond {
            Eq => return Some(b),
            Ne => return Some(a),
            SLt | SLe => (BinOp::SMin, BinOp::SMax),
            ULt | ULe => (BinOp::UMin, BinOp::UMax),
            FLt => (BinOp::FMin, BinOp::FMax),
            _ => return None,
        };
        Some(self.binary(if a == x { least } else { greatest }, a, b))
    }
}
