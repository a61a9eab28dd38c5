//! Emits the code that finds how many consecutive items pass a [guard](super::guards).
//!
//! Distances are unsigned and wrap as the compared values do, so the answers hold for any input.

use gantry_ir::analysis::divergence::{Shape, Trust};
use gantry_ir::{BinOp, Builder, Cast, Cond, Function, Op, Scalar, Type, Value, Wrap};
use rustc_hash::FxHashMap;

use super::ALONG;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Below {
        strict: bool,
        signed: bool,
    },
    Above {
        strict: bool,
        signed: bool,
    },
    Differs,
    /// Counting up by one, it has reached no further multiple of the limit.
    WithinPeriod,
}

/// `moving` stands in `relation` to `limit`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Test {
    pub moving: Value,
    pub relation: Relation,
    pub limit: Value,
    /// That of `moving`. Without a first lane, the stride is measured and taken to be positive.
    pub shape: Shape,
}

pub(super) struct Solver<'a, 'f> {
    b: &'a mut Builder<'f>,
    source: &'a Function,
    test: Test,
    args: &'a [Value],
    /// How many items there are, at least one.
    count: Value,
    /// `moving` at the first of them.
    start: Value,
}

impl<'a, 'f> Solver<'a, 'f> {
    pub fn new(
        b: &'a mut Builder<'f>,
        source: &'a Function,
        test: Test,
        args: &'a [Value],
        count: Value,
    ) -> Self {
        let start = evaluate(b, source, test.moving, args);
        Self { b, source, test, args, count, start }
    }

    /// How many items pass before the first that fails or wraps.
    pub fn passing(&mut self) -> Value {
        let (start, rises) = (self.start, self.rises());
        let limit = evaluate(self.b, self.source, self.test.limit, self.args);
        let less = |strict, signed| match (strict, signed) {
            (true, true) => Cond::SLt,
            (true, false) => Cond::ULt,
            (false, true) => Cond::SLe,
            (false, false) => Cond::ULe,
        };
        let (holds, approaches, strict) = match self.test.relation {
            Relation::WithinPeriod => return self.rest_of_period(limit),
            Relation::Differs => (self.b.compare(Cond::Ne, start, limit), true, true),
            Relation::Below { strict, signed } => {
                (self.b.compare(less(strict, signed), start, limit), rises, strict)
            }
            Relation::Above { strict, signed } => {
                (self.b.compare(less(strict, signed), limit, start), !rises, strict)
            }
        };
        let run = if approaches { self.up_to(limit, strict) } else { self.before_wrapping() };
        let none = self.b.int(Type::I64, 0);
        self.b.select(holds, run, none)
    }

    /// How many items come before `moving` passes the end of its type.
    pub fn before_wrapping(&mut self) -> Value {
        use Relation::{Above, Below};
        let ty = self.b.ty(self.start);
        let signed =
            matches!(self.test.relation, Below { signed: true, .. } | Above { signed: true, .. });
        let lowest = i64::from(signed) << (ty.scalar.bits() - 1);
        let end = self.b.int(ty, if self.rises() { !lowest } else { lowest });
        self.up_to(end, false)
    }

    fn rest_of_period(&mut self, period: Value) -> Value {
        let done = self.b.binary(BinOp::URem, self.start, period);
        let left = self.b.binary(BinOp::Sub, period, done);
        let (left, unwrapped) =
            (self.b.resize(Cast::ZExt, Scalar::I64, left), self.before_wrapping());
        self.b.binary(BinOp::UMin, left, unwrapped)
    }

    fn rises(&self) -> bool {
        self.test.shape.stride >= 0
    }

    /// How many items come before `moving` passes `end` or, if `strict`, reaches it.
    fn up_to(&mut self, end: Value, strict: bool) -> Value {
        let shape = self.test.shape;
        if shape.is_flat() {
            return self.count;
        }
        let [low, high] = if self.rises() { [self.start, end] } else { [end, self.start] };
        let gap = self.b.binary(BinOp::Sub, high, low);
        let gap = self.b.binary_imm(BinOp::Sub, gap, strict.into());
        let gap = self.b.resize(Cast::ZExt, Scalar::I64, gap);
        let step = self.step();
        let steps = self.b.binary(BinOp::UDiv, gap, step);
        let most = self.b.binary_imm(BinOp::Sub, self.count, 1);
        let mut steps = self.b.binary(BinOp::UMin, steps, most);
        if !shape.has_first() {
            let stands_still = self.b.compare_imm(Cond::Eq, step, 0);
            steps = self.b.select(stands_still, most, steps);
        }
        if shape.trust == Trust::Low32 {
            // The narrow value inside may have wrapped on the way. Then only the first is known.
            let moved = self.moved_after(steps);
            let expected = self.b.binary_imm(BinOp::Mul, steps, shape.stride);
            let is_even = self.b.compare(Cond::Eq, moved, expected);
            let none = self.b.int(Type::I64, 0);
            steps = self.b.select(is_even, steps, none);
        }
        self.b.binary_imm(BinOp::Add, steps, 1)
    }

    /// The distance between neighbours.
    fn step(&mut self) -> Value {
        if self.test.shape.has_first() {
            return self.b.int(Type::I64, self.test.shape.stride.wrapping_abs());
        }
        let one = self.b.int(Type::I64, 1);
        let moved = self.moved_after(one);
        self.b.resize(Cast::ZExt, Scalar::I64, moved)
    }

    fn moved_after(&mut self, steps: Value) -> Value {
        let mut args = self.args.to_vec();
        args[ALONG] = self.b.binary(BinOp::Add, args[ALONG], steps);
        let later = evaluate(self.b, self.source, self.test.moving, &args);
        self.b.binary(BinOp::Sub, later, self.start)
    }
}

/// Computes `value`, a pure expression of `source`'s parameters, for these arguments.
pub(super) fn evaluate(b: &mut Builder, source: &Function, value: Value, args: &[Value]) -> Value {
    fn copy(
        b: &mut Builder,
        source: &Function,
        value: Value,
        done: &mut FxHashMap<Value, Value>,
    ) -> Value {
        let value = source.resolve(value);
        if let Some(&copied) = done.get(&value) {
            return copied;
        }
        let mut inst = source.values[value].clone();
        for arg in &mut inst.args {
            *arg = copy(b, source, *arg, done);
        }
        // A promise not to wrap covers only the items that get as far as the instruction.
        inst.wrap = Wrap::MAY;
        let copied = match inst.op {
            Op::Const(_) | Op::Undef => b.function.intern(inst.op, inst.ty),
            _ => b.push(inst),
        };
        done.insert(value, copied);
        copied
    }
    copy(b, source, value, &mut source.params().iter().copied().zip(args.iter().copied()).collect())
}
