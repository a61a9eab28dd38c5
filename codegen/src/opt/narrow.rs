//! Does in 32 bits what is written in 64 but never needs them.
//!
//! ```text
//! v1 = add.i64 global_id, 1;  v2 = ult v1, 1000   =>   v3 = add.i32 (trunc global_id), 1;  v2 = ult v3, 1000
//! ```
//!
//! Ids are `size_t`, but a vector holds twice as many 32-bit lanes, and has no 64-bit multiplication
//! or conversion. Addresses keep their own wide copies. Leaves: the edges unchanged, dead code.

use gantry_ir::analysis::ranges::{Ranges, View};
use gantry_ir::{BinOp, Cast, Cfg, EntitySet, Function, Op, Type, Value, Wrap, ssa};

use super::Context;
use super::peephole::Peephole;

/// How many levels of operands are redone for one use.
const MAX_DEPTH: u32 = 5;

pub fn narrow(function: &mut Function, context: Context<'_>) {
    let ranges = Ranges::new(function, context.facts);
    let cfg = Cfg::new(function);
    let counts = counts(function, &cfg);
    Peephole::new(function, context, None).revise(&cfg, |out, value| {
        let is_compare = matches!(out.op(value), Op::Compare(_));
        let tests_count = is_compare && counts.contains(out.function.args(value)[0]);
        (!tests_count).then(|| Narrower { out, ranges: &ranges }.rewrite(value))?
    });
}

/// The next values of the counters that go from a constant by a constant. All lanes share them, and
/// a narrow copy would hide from later passes which loop they end.
fn counts(function: &Function, cfg: &Cfg) -> EntitySet<Value> {
    let mut counts = EntitySet::new();
    for &block in cfg.order() {
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let mut args = ssa::arguments(function, cfg, block, index);
            let mut moving = || args.find(|&arg| function.bits(arg).is_none());
            if let (Some(next), None) = (moving(), moving())
                && let (Op::Binary(BinOp::Add), &[from, step]) =
                    (function.op(next), function.args(next))
                && from == param
                && function.bits(step).is_some()
            {
                counts.insert(next);
            }
        }
    }
    counts
}

struct Narrower<'a, 'f> {
    out: &'a mut Peephole<'f>,
    ranges: &'a Ranges,
}

impl Narrower<'_, '_> {
    fn fits(&self, value: Value) -> bool {
        self.ranges.of(self.out.function, value).fits(View::Signed, Type::I32)
    }

    fn is_natural(&self, value: Value) -> bool {
        self.fits(value) && self.ranges.of(self.out.function, value).is_non_negative()
    }

    /// A test of some bits of a value that needs all 64 is cheapest in the lanes that it is in.
    fn masks_wide_data(&self, value: Value) -> bool {
        let masked = self.out.operands(value, Op::Binary(BinOp::And));
        masked.is_some_and(|[data, _]| !self.fits(data) && self.out.op(data) == Op::Param)
    }

    fn rewrite(&mut self, value: Value) -> Option<Value> {
        use BinOp::{UDiv, URem};
        let (ty, args) = (self.out.ty(value), self.out.function.args(value));
        let (&a, &b) = (args.first()?, args.last()?);
        if self.out.ty(a).lane() != Type::I64 {
            return None;
        }
        match self.out.op(value) {
            Op::Convert(Cast::Trunc) if ty.lane() == Type::I32 => self.redo(a, MAX_DEPTH),
            Op::Convert(Cast::SIntToFloat) if self.fits(a) => {
                let a = self.low_half(a, MAX_DEPTH);
                Some(self.out.convert(Cast::SIntToFloat, ty, a))
            }
            // Sign extension keeps both the signed and the unsigned order.
            Op::Compare(cond) if self.fits(a) && self.fits(b) && !self.masks_wide_data(a) => {
                let [a, b] = [a, b].map(|wide| self.low_half(wide, MAX_DEPTH));
                Some(self.out.compare(cond, a, b))
            }
            Op::Binary(UDiv | URem) => {
                let narrow = self.redo(value, MAX_DEPTH)?;
                Some(self.out.convert(Cast::SExt, ty, narrow))
            }
            _ => None,
        }
    }

    fn low_half(&mut self, wide: Value, depth: u32) -> Value {
        let wide = self.out.function.resolve(wide);
        self.redo(wide, depth).unwrap_or_else(|| self.out.convert(Cast::Trunc, Type::I32, wide))
    }

    /// The low half of `wide`, from the low halves of its operands.
    fn redo(&mut self, wide: Value, depth: u32) -> Option<Value> {
        use BinOp::*;
        let (Op::Binary(op), Some(depth)) = (self.out.op(wide), depth.checked_sub(1)) else {
            return None;
        };
        let [a, b] = self.out.operands(wide, Op::Binary(op))?;
        let is_short_count = self.out.bits(b).is_some_and(|count| count < 32);
        let operands_fit = self.fits(a) && self.fits(b);
        let is_exact = match op {
            Add | Sub | Mul | And | Or | Xor => true,
            Shl => is_short_count,
            LShr => is_short_count && self.is_natural(a),
            UDiv | URem => self.is_natural(a) && self.is_natural(b),
            SMin | SMax | UMin | UMax => operands_fit,
            _ => false,
        };
        let no_signed = matches!(op, Add | Sub | Mul | Shl) && operands_fit && self.fits(wide);
        is_exact.then(|| {
            let [a, b] = [a, b].map(|operand| self.low_half(operand, depth));
            self.out.binary_with(op, Wrap { no_signed, no_unsigned: false }, a, b)
        })
    }
}
