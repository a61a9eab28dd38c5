//! Reorders a block that needs more registers than there are, so that each value is computed just
//! before it is first used.
//!
//! Code that fills an array and then consumes it, once unrolled, keeps a few elements live instead
//! of all. For other code the written order is better, so the new one is kept only if it measures
//! lower. Effects keep their order, and no read passes a write. Leaves: the edges unchanged.

use gantry_backend::{Demand, Machine, Pressure};
use gantry_ir::flow::{homes, uses};
use gantry_ir::{Cfg, Effect, EntitySet, Function, Op, SecondaryMap, Value};
use smallvec::SmallVec;

pub fn schedule(function: &mut Function, machine: Machine) {
    let cfg = Cfg::new(function);
    let homes = homes(function, &cfg);
    let mut outlives_block = EntitySet::with_capacity(function.values.len());
    for &block in cfg.order() {
        outlives_block.extend(uses(function, block).filter(|&value| homes[value] != Some(block)));
        outlives_block.extend(function.blocks[block].terminator.uses());
    }
    let mut scheduler = Scheduler {
        register_bytes: machine.isa.register_bytes,
        pressure: Pressure::new(machine),
        outlives_block,
        depths: SecondaryMap::new(),
        marked: EntitySet::new(),
    };
    for &block in cfg.order() {
        let written = &function.blocks[block].insts;
        let before = scheduler.excess(function, written);
        if before > 0 {
            let order = scheduler.on_demand(function, written);
            if scheduler.excess(function, &order) < before {
                function.blocks[block].insts = order;
            }
        }
    }
}

struct Scheduler {
    register_bytes: u32,
    pressure: Pressure<Value>,
    outlives_block: EntitySet<Value>,
    /// The length of the longest chain of instructions that ends in each.
    depths: SecondaryMap<Value, u32>,
    /// Scratch space, empty between calls.
    marked: EntitySet<Value>,
}

impl Scheduler {
    /// The registers that are lacking for the values that `order` defines, summed over its steps.
    fn excess(&mut self, function: &Function, order: &[Value]) -> u64 {
        self.marked.extend(order.iter().copied());
        let demand = |value| {
            let ty = function.ty(value);
            let count = ty.bytes().div_ceil(self.register_bytes);
            match function.op(value) {
                // It becomes part of an address.
                Op::PtrAdd => Demand::default(),
                _ if !self.marked.contains(value) => Demand::default(),
                _ if ty.is_vector() || ty.is_float() => Demand::vectors(count),
                _ => Demand { general: count, vector: 0 },
            }
        };
        self.pressure.restart();
        for &value in order.iter().filter(|&&value| self.outlives_block.contains(value)) {
            self.pressure.make_live(value, demand(value));
        }
        for &value in order.iter().rev() {
            self.pressure.step(value, function.args(value), demand);
        }
        order.iter().for_each(|&value| _ = self.marked.remove(value));
        self.pressure.excess()
    }

    fn on_demand(&mut self, function: &Function, written: &[Value]) -> Vec<Value> {
        for &value in written {
            let operands = function.args(value).iter().filter(|&&arg| self.marked.contains(arg));
            self.depths[value] = 1 + operands.map(|&arg| self.depths[arg]).max().unwrap_or(0);
            self.marked.insert(value);
        }
        let (mut order, mut reads) = (Vec::with_capacity(written.len()), Vec::new());
        for &value in written {
            match function.op(value).effect() {
                Effect::Pure => {}
                Effect::Reads => reads.push(value),
                Effect::Writes => {
                    self.place(function, value, &mut order);
                    order.pop();
                    reads.drain(..).for_each(|read| self.place(function, read, &mut order));
                    order.push(value);
                }
            }
        }
        let results = written.iter().filter(|&&value| self.outlives_block.contains(value));
        for value in results.chain(written).copied().collect::<Vec<_>>() {
            self.place(function, value, &mut order);
        }
        order
    }

    /// Appends `root` after whatever it needs that is still marked, the longest chains first.
    fn place(&mut self, function: &Function, root: Value, order: &mut Vec<Value>) {
        let mut stack = SmallVec::<[(Value, bool); 32]>::from_slice(&[(root, false)]);
        while let Some((value, is_ready)) = stack.pop() {
            if is_ready {
                order.push(value);
            } else if self.marked.remove(value) {
                stack.push((value, true));
                let first = stack.len();
                stack.extend(function.args(value).iter().map(|&arg| (arg, false)));
                stack[first..].sort_by_key(|&(arg, _)| self.depths[arg]);
            }
        }
    }
}
