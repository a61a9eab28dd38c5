//! Reorders the instructions between writes so that the vectors that are live fit the registers.
//!
//! Splitting emits each operation for all registers of a value in turn. That interleaves independent
//! chains, which hides latency, but multiplies what is live. This pass works from the end of a block
//! and keeps that order while there is room. When there is none, it follows one chain back to its
//! start before it opens another. That can backfire, as in a hash whose schedule of words feeds its
//! rounds, so the written order stays if it measures lower.
//!
//! It also puts the last use of a block parameter before the value that replaces it on the next
//! trip, so that the two can share a register.
//!
//! Values from outside the loop are not counted: spilled, they cost only a memory operand.

use std::collections::BinaryHeap;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::lir::{Block, Class, Function, Op, Terminator, Value};
use crate::machine::{Demand, Machine, Pressure};

/// How many of the instructions that became ready last are weighed when there is no room.
const WINDOW: usize = 24;

/// The `evicted` values will be on the stack.
pub fn schedule(function: &mut Function, machine: Machine, evicted: EntitySet<Value>) {
    let mut scheduler = Scheduler::new(function, machine, evicted);
    let orders: Vec<_> = function.layout.iter().map(|&block| scheduler.block(block)).collect();
    for (&block, order) in function.layout.iter().zip(orders) {
        function.blocks[block].insts = order;
    }
}

struct Scheduler<'f> {
    function: &'f Function,
    evicted: EntitySet<Value>,
    /// Used by a terminator, or in another block than its own.
    escapes: EntitySet<Value>,
    /// What a parameter is on the next trip of its loop.
    next_trip: SecondaryMap<Value, Option<Value>>,
    block: Block,
    pressure: Pressure<Value>,
    /// For the instructions in hand that are not yet placed: how many such instructions use each.
    waiting: SecondaryMap<Value, Option<u32>>,
}

impl<'f> Scheduler<'f> {
    fn new(function: &'f Function, machine: Machine, evicted: EntitySet<Value>) -> Self {
        let (mut escapes, mut next_trip) = (EntitySet::new(), SecondaryMap::new());
        for &block in &function.layout {
            let data = &function.blocks[block];
            let args = data.insts.iter().flat_map(|&value| &function[value].args);
            escapes.extend(args.copied().filter(|&arg| function[arg].block != block));
            escapes.extend(data.terminator.uses().iter().copied());
            // Back edges come after the way in, so theirs are the arguments that stay.
            if let Terminator::Jump(to, args) = &data.terminator {
                for (&param, &arg) in function.blocks[*to].params.iter().zip(args) {
                    next_trip[param] = Some(arg);
                }
            }
        }
        Self {
            function,
            evicted,
            escapes,
            next_trip,
            block: function.layout[0],
            pressure: Pressure::new(machine),
            waiting: SecondaryMap::new(),
        }
    }

    fn block(&mut self, block: Block) -> Vec<Value> {
        let function = self.function;
        let insts = &function.blocks[block].insts;
        self.start(block);
        insts.iter().rev().for_each(|&value| self.place(value));
        let written_excess = self.pressure.excess();

        self.start(block);
        let mut order = Vec::with_capacity(insts.len());
        let moves = |value: &Value| !function[*value].op.writes();
        for run in insts.chunk_by(|a, b| moves(a) && moves(b)).rev() {
            self.run(run, &mut order);
        }
        order.reverse();
        if written_excess < self.pressure.excess() { insts.clone() } else { order }
    }

    /// Begins a walk back from the end of `block`.
    fn start(&mut self, block: Block) {
        self.block = block;
        self.pressure.restart();
        for &value in &self.function.blocks[block].insts {
            if self.escapes.contains(value) && !self.evicted.contains(value) {
                self.pressure.make_live(value, self.demand(value));
            }
        }
    }

    /// Walks back over `value`.
    fn place(&mut self, value: Value) {
        let Self { function, block, ref evicted, .. } = *self;
        let demand = |value| demand(function, block, evicted, value);
        self.pressure.step(value, &function[value].args, demand);
    }

    /// Appends `run` to `order`, last instruction first.
    fn run(&mut self, run: &[Value], order: &mut Vec<Value>) {
        let function = self.function;
        for &value in run {
            self.waiting[value] = Some(0);
            for &arg in &function[value].args {
                self.waiting[arg] = self.waiting[arg].map(|users| users + 1);
            }
        }
        // Within a block, values are numbered in the order that they were made.
        let mut recent: Vec<_> =
            run.iter().copied().filter(|&value| self.is_ready(value)).collect();
        let mut latest = BinaryHeap::from(recent.clone());
        while let Some(&in_order) = latest.peek() {
            if !self.is_ready(in_order) {
                latest.pop();
                continue;
            }
            let value = self.choose(in_order, &mut recent);
            order.push(value);
            self.waiting[value] = None;
            self.place(value);
            for &arg in &function[value].args {
                self.waiting[arg] = self.waiting[arg].map(|users| users - 1);
                if self.is_ready(arg) {
                    recent.push(arg);
                    latest.push(arg);
                }
            }
        }
    }

    fn choose(&self, in_order: Value, recent: &mut Vec<Value>) -> Value {
        let mut choice = in_order;
        let growth = self.growth(in_order);
        if growth > 0 && !self.pressure.has_room_for(growth as u32) {
            let mut window = Vec::with_capacity(WINDOW);
            while window.len() < WINDOW
                && let Some(value) = recent.pop()
            {
                window.extend(self.is_ready(value).then_some(value));
            }
            recent.extend(window.iter().rev());
            let best = window.into_iter().min_by_key(|&value| self.growth(value));
            choice = best.filter(|&best| self.growth(best) <= growth).unwrap_or(in_order);
        }
        let args = self.function[choice].args.iter();
        let mut replacements = args
            .filter(|&&arg| self.function[arg].op == Op::Param)
            .filter_map(|&arg| self.next_trip[arg]);
        replacements.find(|&next| self.is_ready(next)).unwrap_or(choice)
    }

    fn is_ready(&self, value: Value) -> bool {
        self.waiting[value] == Some(0)
    }

    fn demand(&self, value: Value) -> Demand {
        demand(self.function, self.block, &self.evicted, value)
    }

    /// How many more values are live before `value` is made than after.
    fn growth(&self, value: Value) -> i32 {
        let args = &self.function[value].args;
        let is_new = |&(index, &arg): &(usize, &Value)| {
            self.demand(arg).vector > 0
                && !self.pressure.is_live(arg)
                && !args[..index].contains(&arg)
        };
        args.iter().enumerate().filter(is_new).count() as i32
            - i32::from(self.pressure.is_live(value))
    }
}

/// What `value` takes while it is live in `block`.
fn demand(function: &Function, block: Block, evicted: &EntitySet<Value>, value: Value) -> Demand {
    let (inst, blocks) = (&function[value], &function.blocks);
    let (ty, is_local) = (inst.result(), blocks[inst.block].depth >= blocks[block].depth);
    let is_fetched = inst.op.is_floating() || inst.op == Op::Param && evicted.contains(value);
    Demand::vectors((Class::of(ty) == Class::Vector && is_local && !is_fetched).into())
}
