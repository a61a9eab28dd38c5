//! What lanes must do in turn: atomic operations, and the calls that they cannot make together.
//!
//! The operands go through memory to a loop over the active lanes, so that the code stays small at
//! any lane count. Atomics on one address are combined first, and cost one operation in all.

use gantry_ir::{
    Access, AtomicOp, BinOp, Cast, Cond, Edge, Inst, Op, Scalar, SlotData, Space, Type, UnOp,
    Unroll, Value,
};

use super::address::Addresses;
use super::values::Values;
use super::{Widener, reduce};

impl Widener<'_> {
    pub(super) fn call_in_turn(&mut self, call: Value) {
        let source = self.source;
        let varying = source.args(call).iter().filter(|&&arg| !self.shape(arg).is_flat());
        let varying: Values = varying.copied().collect();
        let operands: Values = varying.iter().flat_map(|&arg| self.components(arg)).collect();
        let results = self.for_each_lane(&operands, |w, mut scalars| {
            let mut inst = source.values[call].clone();
            for arg in &mut inst.args {
                *arg = if w.shape(*arg).is_flat() {
                    w.first(*arg)
                } else {
                    let parts = scalars.split_off(..source.ty(*arg).lanes.into());
                    w.b.build(parts.unwrap_or_default())
                };
            }
            w.results(call, inst)
        });
        self.define(call, results);
    }

    pub(super) fn widen_atomic(&mut self, atomic: Value, op: AtomicOp) {
        let source = self.source;
        let (&pointer, operands) = source.args(atomic).split_first().expect("it has a pointer");
        let addresses = self.addresses(pointer);
        let mut operands: Values = operands.iter().map(|&operand| self.vector(operand)).collect();
        if let (Addresses::Strided { first, stride: 0 }, Some(combine)) = (addresses, op.combiner())
        {
            let old = self.combined_atomic(atomic, combine, first, operands[0]);
            return self.define(atomic, old);
        }
        // In scratch memory, neighbours neither collide nor race with another thread.
        if let (Addresses::Strided { first, stride }, Some(combine)) = (addresses, op.combiner())
            && stride == source.ty(atomic).bytes().into()
            && self.is_scratch(first)
        {
            let old = self.load_lanes(source.ty(atomic), addresses, Access::PLAIN);
            let new = self.b.binary(combine, old, operands[0]);
            self.store_lanes(addresses, new, Access::PLAIN);
            return self.define(atomic, Values::from_slice(&[old]));
        }
        let indexed = self.as_indexed(addresses);
        operands.insert(0, indexed.indices);
        let one = |w: &mut Self, scalars: &[Value]| {
            let mut args = Values::from_slice(scalars);
            args[0] = w.element(indexed, scalars[0]);
            w.results(atomic, Inst { args, ..source.values[atomic].clone() })
        };
        // Without a lock, the loop would cost more than the operations.
        let is_cheap = self.is_scratch(indexed.base) && !self.used.contains(atomic);
        if !is_cheap {
            let results = self.for_each_lane(&operands, one);
            return self.define(atomic, results);
        }
        let mask = self.mask_or_all();
        let all = self.all(mask);
        self.either(all, |w, all| {
            if !all {
                return w.for_each_lane(&operands, one);
            }
            for lane in 0..w.lanes {
                let scalars: Values = operands.iter().map(|&v| w.b.extract(v, lane)).collect();
                one(w, &scalars);
            }
            Values::new()
        });
    }

    /// Emits one lane's `inst` and gives the components of its result, if `original`'s is used.
    fn results(&mut self, original: Value, inst: Inst) -> Values {
        let count = if self.used.contains(original) { inst.ty.lanes } else { 0 };
        let result = self.b.push(inst);
        (0..count).map(|index| self.b.extract(result, index)).collect()
    }

    /// One atomic operation for all lanes. Each gets what it would have, had they gone in turn.
    fn combined_atomic(&mut self, atomic: Value, op: BinOp, at: Value, operands: Value) -> Values {
        let ty = self.b.ty(operands);
        let gather = if op == BinOp::Sub { BinOp::Add } else { op };
        let mut before = Values::new();
        let total = if self.used.contains(atomic) {
            let (running, start) =
                (self.b.variable(ty.lane()), reduce::neutral(&mut self.b, gather, ty.lane()));
            self.b.write(running, start);
            before = self.for_each_lane(&[operands], |w, operand| {
                let so_far = w.b.read(running);
                let next = w.b.binary(gather, so_far, operand[0]);
                w.b.write(running, next);
                Values::from_slice(&[so_far])
            });
            self.b.read(running)
        } else {
            let (mask, neutral) = (self.mask_or_all(), reduce::neutral(&mut self.b, gather, ty));
            let shares = self.b.select(mask, operands, neutral);
            self.b.reduce(gather, shares)
        };
        let old = self.b.emit(self.source.op(atomic), ty.lane(), &[at, total]);
        let old = self.b.splat(self.lanes, old);
        before.iter().map(|&before| self.b.binary(op, old, before)).collect()
    }

    /// Runs `body` on each active lane's scalars of `operands`, and collects its results.
    fn for_each_lane(
        &mut self,
        operands: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let mut spill = |operand: &Value| {
            let array = self.lane_array(self.b.ty(*operand));
            self.b.store_any(array, *operand);
            array
        };
        let arrays: Values = operands.iter().map(&mut spill).collect();
        let mask = self.mask_or_all();
        let (all, before) = (self.bits(mask), self.b.block);
        let [each, after] = [(); 2].map(|()| self.b.function.add_block());
        self.b.function.blocks[each].unroll = Unroll::Never;
        let left = self.b.function.add_param(each, self.b.function.ty(all));

        self.b.block = each;
        let lane = self.b.unary(UnOp::Ctz, left);
        let lane = self.b.resize(Cast::ZExt, Scalar::I64, lane);
        let scalars = operands.iter().zip(&arrays).map(|(&operand, &array)| {
            let ty = self.b.ty(operand).lane();
            match self.b.function.op(operand) {
                Op::Splat => self.b.function.args(operand)[0],
                op if op.is_floating() => self.b.function.intern(op, ty),
                _ => {
                    let at = self.lane_of(array, ty, lane);
                    self.b.load_any(ty, at)
                }
            }
        });
        let scalars: Values = scalars.collect();
        let results = body(self, &scalars);
        let last = std::mem::replace(&mut self.b.block, before);
        let outputs: Values = results.iter().map(|&r| self.lane_array(self.b.ty(r))).collect();
        self.b.jump(Edge::new(each, &[all]));

        self.b.block = last;
        for (&result, &array) in results.iter().zip(&outputs) {
            let at = self.lane_of(array, self.b.ty(result), lane);
            self.b.store_any(at, result);
        }
        let below = self.b.binary_imm(BinOp::Add, left, -1);
        let rest = self.b.binary(BinOp::And, left, below);
        let more = self.b.compare_imm(Cond::Ne, rest, 0);
        self.b.branch(more, Edge::new(each, &[rest]), after);

        self.b.block = after;
        let reload = |(&result, &array): (&Value, &Value)| {
            self.b.load_any(self.b.ty(result).with_lanes(self.lanes), array)
        };
        results.iter().zip(&outputs).map(reload).collect()
    }

    fn lane_array(&mut self, ty: Type) -> Value {
        let size = ty.with_lanes(self.lanes).bytes().into();
        let slot = self.b.function.slots.push(SlotData { name: "".into(), size, align: 64 });
        self.b.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[])
    }

    fn lane_of(&mut self, array: Value, ty: Type, lane: Value) -> Value {
        let offset = self.b.binary_imm(BinOp::Mul, lane, ty.scalar.bytes().into());
        self.b.ptr_add(array, offset)
    }
}
