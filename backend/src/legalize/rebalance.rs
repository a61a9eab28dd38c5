//! Shortens the chains of integer vector operations that a hash's rounds wait on: the operand that
//! is ready last goes in last.
//!
//! ```text
//! (late ^ a) ^ b           =>   (b ^ a) ^ late
//! a ^ (m & (late ^ a))     =>   (!m & a) | (m & late)
//! ```
//!
//! Instructions only trade operands, so as many remain, in the same places. Wrapping flags are gone
//! by now, which is why this is not a pass of the mid-end.

use cranelift_entity::SecondaryMap;
use gantry_ir::BinOp::{self, Add, And, Or, Xor};

use crate::lir::{Args, Function, Op, Value};

pub fn rebalance(function: &mut Function) {
    let mut balancer = Balancer { function, depths: SecondaryMap::new() };
    for block in balancer.function.layout.clone() {
        for index in 0..balancer.function.blocks[block].insts.len() {
            let value = balancer.function.blocks[block].insts[index];
            balancer.measure(value);
            if let Op::Binary(op @ (Add | And | Or | Xor)) = balancer.function[value].op
                && balancer.function[value].ty.is_vector()
            {
                _ = balancer.unfold_select(value).or_else(|| balancer.reassociate(op, value));
            }
        }
    }
}

struct Balancer<'f> {
    function: &'f mut Function,
    /// The length of the longest chain within its block that ends in each value.
    depths: SecondaryMap<Value, u32>,
}

impl Balancer<'_> {
    fn reassociate(&mut self, op: BinOp, outer: Value) -> Option<()> {
        let (inner, b) = self.inner(outer, op)?;
        let [a, late] = self.by_depth(inner);
        self.are_early([a, b], late, inner).then(|| {
            self.set(inner, Op::Binary(op), [a, b]);
            self.set(outer, Op::Binary(op), [inner, late]);
        })
    }

    fn unfold_select(&mut self, outer: Value) -> Option<()> {
        let is_xor = self.function[outer].op == Op::Binary(Xor);
        let (masked, a) = self.inner(outer, And).filter(|_| is_xor)?;
        let (difference, mask) = self.inner(masked, Xor)?;
        let [early, late] = self.by_depth(difference);
        (early == a && self.are_early([a, mask], late, difference)).then(|| {
            self.set(difference, Op::AndNot, [mask, a]);
            self.set(masked, Op::Binary(And), [mask, late]);
            self.set(outer, Op::Binary(Or), [difference, masked]);
            self.function.uses[mask] += 1;
            self.function.uses[a] -= 1;
        })
    }

    /// The later operand of `user` if it is an `op` that nothing else uses, and the other.
    fn inner(&self, user: Value, op: BinOp) -> Option<(Value, Value)> {
        let [other, later] = self.by_depth(user);
        let (inst, outer) = (&self.function[later], &self.function[user]);
        let is_own = self.function.uses[later] == 1 && inst.block == outer.block;
        (is_own && (inst.op, inst.ty) == (Op::Binary(op), outer.ty)).then_some((later, other))
    }

    /// Whether `operands` are ready before `late`, and are defined by the time of `user`.
    fn are_early(&self, operands: [Value; 2], late: Value, user: Value) -> bool {
        // Within a block, values are numbered in the order that they were made.
        let precedes = |value: Value| self.depth(value, user) == 0 || value < user;
        operands.iter().all(|&it| precedes(it) && self.depth(it, user) < self.depth(late, user))
    }

    fn by_depth(&self, user: Value) -> [Value; 2] {
        let mut operands = [0, 1].map(|side| self.function[user].args[side]);
        operands.sort_by_key(|&operand| self.depth(operand, user));
        operands
    }

    fn depth(&self, operand: Value, user: Value) -> u32 {
        let is_near = self.function[operand].block == self.function[user].block;
        if is_near { self.depths[operand] } else { 0 }
    }

    fn measure(&mut self, value: Value) {
        let operands = self.function[value].args.iter().map(|&arg| self.depth(arg, value));
        self.depths[value] = 1 + operands.max().unwrap_or(0);
    }

    /// A constant goes second, where the emitters look for it.
    fn set(&mut self, value: Value, op: Op, mut operands: [Value; 2]) {
        if op != Op::AndNot {
            operands.sort_by_key(|&operand| self.function[operand].op.is_floating());
        }
        let inst = &mut self.function.values[value];
        (inst.op, inst.args) = (op, Args::from_slice(&operands));
        self.measure(value);
    }
}
