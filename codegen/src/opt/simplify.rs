//! Folds, numbers and rewrites every instruction, and folds branches, in one walk.
//!
//! ```text
//! v1 = mul v0, 4;  v2 = shl v0, 2;  v3 = eq v1, v2;  branch v3, b1, b2   =>   jump b1
//! ```
//!
//! The walk follows the dominator tree, so that it has seen every way into a block, loops aside,
//! before the block. Constants thus flow on through joins whose other arms have just died.
//! Needs: SSA form. Leaves: unused instructions for `dce`, and chains of jumps for `simplify_cfg`.

use gantry_ir::flow::{Reentry, implied, inverse, reentry};
use gantry_ir::{
    Block, Cfg, Cond, Dominators, Function, Op, SecondaryMap, Terminator, Type, Value,
};
use smallvec::SmallVec;

use super::Context;
use super::peephole::Peephole;

/// Tells whether an edge was removed.
pub fn simplify(function: &mut Function, context: Context<'_>) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut walk = Walk {
        peephole: Peephole::new(function, context, Some(&dominators)),
        dominators: &dominators,
        ways_in: SecondaryMap::new(),
        known: SecondaryMap::new(),
        removed_edge: false,
    };
    let mut live = SecondaryMap::<Block, bool>::new();
    for &block in dominators.preorder() {
        let reentry = reentry(&cfg, &dominators, block);
        live[block] = dominators.parent(block).is_none_or(|parent| {
            live[parent] && (reentry == Reentry::Irreducible || !walk.ways_in[block].is_empty())
        });
        if live[block] {
            walk.visit(block, reentry);
        }
    }
    walk.removed_edge
}

/// A block, and the index of an edge out of it.
type Way = (Block, usize);

struct Walk<'a> {
    peephole: Peephole<'a>,
    dominators: &'a Dominators,
    /// The edges that are left so far, by target.
    ways_in: SecondaryMap<Block, SmallVec<[Way; 2]>>,
    /// The constant that a value equals in the blocks that one block dominates.
    known: SecondaryMap<Value, Option<(Value, Block)>>,
    removed_edge: bool,
}

impl Walk<'_> {
    fn visit(&mut self, block: Block, reentry: Reentry) {
        self.peephole.block = block;
        let ways = std::mem::take(&mut self.ways_in[block]);
        if reentry == Reentry::Never && !ways.is_empty() {
            self.remove_settled_params(block, &ways);
        }
        if let [(from, index)] = *ways
            && reentry != Reentry::Irreducible
            && let Terminator::Branch(condition, _) = self.peephole.function.blocks[from].terminator
        {
            self.learn(condition, index == 0);
        }
        for value in std::mem::take(&mut self.peephole.function.blocks[block].insts) {
            for index in 0..self.peephole.function.args(value).len() {
                let arg = self.current(self.peephole.function.args(value)[index]);
                self.peephole.function.values[value].args[index] = arg;
            }
            let simplest = self.peephole.keep(value);
            if simplest != value {
                self.peephole.function.replace(value, simplest);
            }
        }
        self.finish(block);
    }

    /// The best name for `value` in the current block.
    fn current(&self, value: Value) -> Value {
        let value = self.peephole.function.resolve(value);
        match self.known[value] {
            Some((constant, from)) if self.dominators.dominates(from, self.peephole.block) => {
                constant
            }
            _ => value,
        }
    }

    /// Removes the parameters to which all `ways` pass the same value.
    fn remove_settled_params(&mut self, block: Block, ways: &[Way]) {
        let function = &mut *self.peephole.function;
        for index in (0..function.blocks[block].params.len()).rev() {
            let argument =
                |&(from, edge): &Way| function.blocks[from].terminator.edges()[edge].args[index];
            let first = argument(&ways[0]);
            if ways.iter().all(|way| argument(way) == first) {
                let param = function.blocks[block].params.remove(index);
                function.replace(param, first);
                for &(from, edge) in ways {
                    function.blocks[from].terminator.edges_mut()[edge].args.remove(index);
                }
            }
        }
    }

    /// Notes what follows, in the current block, from a condition's outcome.
    fn learn(&mut self, condition: Value, holds: bool) {
        let block = self.peephole.block;
        for (part, holds) in implied(self.peephole.function, condition, holds) {
            self.known[part] = Some((self.peephole.constant(Type::BOOL, holds.into()), block));
            let function = &self.peephole.function;
            let (Op::Compare(cond), &[a, b]) = (function.op(part), function.args(part)) else {
                continue;
            };
            let are_equal = cond == if holds { Cond::Eq } else { Cond::Ne };
            if are_equal && function.bits(b).is_some() && !function.op(a).is_floating() {
                self.known[a] = Some((b, block));
            }
            if let Some((cond, a, b)) = inverse(cond, a, b) {
                self.peephole.assume(cond, a, b, !holds);
            }
        }
    }

    fn finish(&mut self, block: Block) {
        let mut terminator = std::mem::take(&mut self.peephole.function.blocks[block].terminator);
        // A number passed on under its own name keeps a parameter trivial.
        terminator.map_uses(|value| match self.peephole.ty(value).is_bool() {
            true => self.current(value),
            false => self.peephole.function.resolve(value),
        });
        if let Terminator::Branch(condition, edges) = &mut terminator {
            if let Some(opposite) = self.peephole.as_not(*condition) {
                *condition = self.current(opposite);
                edges.swap(0, 1);
            }
            let taken = match self.peephole.op(*condition) {
                Op::Const(0) | Op::Undef => Some(1),
                Op::Const(_) => Some(0),
                _ => (edges[0] == edges[1]).then_some(0),
            };
            if let Some(index) = taken {
                terminator = Terminator::Jump(edges[index].clone());
                self.removed_edge = true;
            }
        }
        for (index, edge) in terminator.edges().iter().enumerate() {
            self.ways_in[edge.block].push((block, index));
        }
        self.peephole.function.blocks[block].terminator = terminator;
    }
}
