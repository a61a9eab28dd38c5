//! Shortens the chains of integer vector operations that a hash's rounds wait on: the operand that
//! is ready last goes in last.
//!
//! ```text
//! (late ^ a) ^ b           =>   (b ^ a) ^ late
//! ((late + a) + b) + c     =>   ((a + b) + c) + late
//! a ^ (m & (late ^ a))     =>   (!m & a) | (m & late)
//! ```
//!
//! Instructions only trade operands, so as many remain. Wrapping flags are gone by now, which is why
//! this is not a pass of the mid-end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use gantry_ir::BinOp::{self, Add, And, Or, Xor};
use rustc_hash::FxHashSet;

use crate::lir::{Args, Function, Op, Value};
use crate::machine::Machine;

/// The most terms of one sum that are reordered.
const MAX_TERMS: usize = 8;

pub fn rebalance(function: &mut Function, machine: Machine) {
    let mut balancer = Balancer {
        function,
        depths: SecondaryMap::new(),
        fuses_logic: machine.isa.has_mask_registers,
    };
    for block in balancer.function.layout.clone() {
        let mut order = Vec::new();
        for value in std::mem::take(&mut balancer.function.blocks[block].insts) {
            balancer.measure(value);
            match balancer.function[value].op {
                _ if !balancer.function[value].ty.is_vector() => {}
                Op::Binary(Add) => order.extend(balancer.reorder_sum(value)),
                Op::Binary(op @ (And | Or | Xor)) => {
                    _ = balancer.unfold_select(value).or_else(|| balancer.reassociate(op, value));
                }
                _ => {}
            }
            order.push(value);
        }
        // An instruction that has moved is listed again.
        let mut seen = FxHashSet::default();
        order.reverse();
        order.retain(|&value| seen.insert(value));
        order.reverse();
        balancer.function.blocks[block].insts = order;
    }
}

struct Balancer<'f> {
    function: &'f mut Function,
    /// The length of the longest chain within its block that ends in each value.
    depths: SecondaryMap<Value, u32>,
    /// Two logical operations in a row are one instruction.
    fuses_logic: bool,
}

impl Balancer<'_> {
    /// Adds the two earliest terms first, if that is sooner done. Gives the additions that must move
    /// to just before `sum`.
    fn reorder_sum(&mut self, sum: Value) -> Vec<Value> {
        let (mut terms, mut additions) = (self.function[sum].args.to_vec(), Vec::new());
        while terms.len() < MAX_TERMS
            && let Some(index) = terms.iter().position(|&it| self.is_own(it, sum, Add))
        {
            let addition = *additions.push_mut(terms.swap_remove(index));
            terms.extend(&self.function[addition].args);
        }
        let mut ready: BinaryHeap<_> =
            terms.into_iter().map(|term| Reverse((self.depth(term, sum), term))).collect();
        let mut steps = Vec::new();
        for &addition in additions.iter().chain([&sum]) {
            let [(_, a), (depth, b)] = [(); 2].map(|()| ready.pop().expect("two terms are left").0);
            ready.push(Reverse((depth + 1, addition)));
            steps.push((addition, [a, b]));
        }
        if ready.peek().is_some_and(|&Reverse((depth, _))| depth >= self.depths[sum]) {
            return Vec::new();
        }
        steps.into_iter().for_each(|(addition, terms)| self.set(addition, Op::Binary(Add), terms));
        additions
    }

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
        self.is_own(later, user, op).then_some((later, other))
    }

    /// Whether `value` is an `op` beside `user`, and has one use.
    fn is_own(&self, value: Value, user: Value, op: BinOp) -> bool {
        let (inst, outer) = (&self.function[value], &self.function[user]);
        self.function.uses[value] == 1
            && (inst.op, inst.ty, inst.block) == (Op::Binary(op), outer.ty, outer.block)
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
        let is_logic =
            |it: Value| matches!(self.function[it].op, Op::Binary(And | Or | Xor) | Op::AndNot);
        let after = |&arg: &Value| {
            let is_fused = self.fuses_logic
                && is_logic(value)
                && is_logic(arg)
                && self.function.uses[arg] == 1;
            self.depth(arg, value) + u32::from(!is_fused)
        };
        self.depths[value] = self.function[value].args.iter().map(after).max().unwrap_or(0).max(1);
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
