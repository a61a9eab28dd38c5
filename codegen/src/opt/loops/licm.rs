//! Moves out of each loop what is the same in every iteration: pure instructions, loads that the
//! loop cannot change, and the loads and stores of a cell that it accumulates in.
//!
//! ```text
//! loop { v1 = mul a, b;  v2 = load p;  store p, (add v2, v1) }
//!   =>   v1 = mul a, b;  x = load p;  loop { x = add x, v1 };  store p, x
//! ```
//!
//! A loop with a barrier is left alone: each work-item would have to save what was hoisted.
//! Needs: `rotate_loops`, or few loads are sure to run. Leaves: loops in canonical form.

use gantry_ir::analysis::alias::{Aliases, Extent, Span, Touch, Writes};
use gantry_ir::edit::repair::prepend;
use gantry_ir::edit::{Nest, has_cycles};
use gantry_ir::flow::{has_barrier, homes};
use gantry_ir::{
    BinOp, Block, Builder, Function, Inst, Loop, Op, SecondaryMap, Type, Value, Wrap, ssa,
};

use crate::opt::Context;

/// The most cells that one loop tries to keep in registers.
const MAX_CELLS: usize = 16;

/// The most loads that leave one loop. More would only be spilled, and loaded again from there.
const MAX_LOADS: usize = 12;

/// The most instructions that leave one loop from blocks that may not run. Each is then alive
/// throughout, for the sake of a path that may be rare.
const MAX_SPECULATED: usize = 128;

pub fn licm(function: &mut Function, context: Context<'_>) {
    if !has_cycles(function) {
        return;
    }
    let nest = Nest::new(function);
    let aliases = Aliases::new(function, &nest.cfg, context.facts);
    let mut homes = homes(function, &nest.cfg);
    for id in nest.loops.ids() {
        let blocks = &nest.loops[id].blocks;
        if has_barrier(function, blocks) {
            continue;
        }
        let (writes, exits) = (Writes::of(&aliases, function, blocks), nest.exits(function, id));
        let (nest, aliases, homes, exits) = (&nest, &aliases, &mut homes, exits.as_slice());
        let mut hoister = Hoister {
            function,
            context,
            nest,
            aliases,
            homes,
            id,
            writes,
            exits,
            loads: 0,
            speculated: 0,
        };
        // What stayed in an inner loop varies in this one too.
        let own = || blocks.iter().filter(|&&block| nest.loops.innermost(block) == Some(id));
        own().for_each(|&block| hoister.hoist_from(block));
        hoister.keep_cells(own().copied());
    }
    ssa::construct(function);
}

struct Hoister<'a> {
    function: &'a mut Function,
    context: Context<'a>,
    nest: &'a Nest,
    aliases: &'a Aliases<'a>,
    homes: &'a mut SecondaryMap<Value, Option<Block>>,
    id: Loop,
    writes: Writes,
    exits: &'a [(Block, Block)],
    loads: usize,
    speculated: usize,
}

impl Hoister<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.nest.loops.contains(self.id, home))
    }

    fn is_sure_to_run(&self, block: Block) -> bool {
        let mut ends = self.exits.iter().map(|&(from, _)| from).chain([self.nest.latch(self.id)]);
        ends.all(|end| self.nest.dominators.dominates(block, end))
    }

    fn move_to_preheader(&mut self, value: Value) {
        let preheader = self.nest.preheader(self.id);
        self.function.blocks[preheader].insts.push(value);
        self.homes[value] = Some(preheader);
    }

    fn hoist_from(&mut self, block: Block) {
        let is_sure_to_run = self.is_sure_to_run(block);
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        insts.retain(|&value| {
            if !self.function.args(value).iter().all(|&arg| self.is_invariant(arg)) {
                self.reassociate(value);
                return true;
            }
            let may_move = match self.aliases.touch(self.function, value) {
                Some(Touch::Reads(extent)) => {
                    let may_move = self.loads < MAX_LOADS
                        && !self.writes.may_change(self.aliases, &extent)
                        && (is_sure_to_run || extent.span.is_some_and(|it| self.is_readable(it)));
                    self.loads += usize::from(may_move);
                    may_move
                }
                _ => self.function.op(value).is_pure(),
            };
            let may_move = may_move && (is_sure_to_run || self.speculated < MAX_SPECULATED);
            if may_move {
                self.speculated += usize::from(!is_sure_to_run);
                self.move_to_preheader(value);
            }
            !may_move
        });
        self.function.blocks[block].insts = insts;
    }

    fn is_readable(&self, Span { base, start, end }: Span) -> bool {
        let size = match self.function.op(base) {
            Op::SlotAddr(slot) => self.function.slots[slot].size,
            Op::GlobalAddr(global) => self.context.globals[global].size,
            _ => return false,
        };
        start >= 0 && end as u64 <= size
    }

    /// Turns `(a + varying) + b` into `(a + b) + varying`, and hoists the first sum.
    fn reassociate(&mut self, value: Value) {
        let Inst { op, ty, wrap, location, .. } = self.function.values[value];
        // A promise would be lost, and it is what lets an index be widened.
        let is_free_sum = op == Op::Binary(BinOp::Add) && (wrap == Wrap::MAY || ty == Type::I64);
        if !is_free_sum && op != Op::PtrAdd {
            return;
        }
        let Some((inner, b)) = self.split(value) else { return };
        let is_chain = self.function.op(inner) == op && self.function.bits(b).is_none();
        let Some((varying, a)) = self.split(inner).filter(|_| is_chain) else { return };
        if self.function.ty(varying).is_ptr() {
            return;
        }
        let sum = self.function.values.push(Inst { location, ..Inst::new(op, ty, &[a, b]) });
        self.move_to_preheader(sum);
        self.function.values[value] = Inst { location, ..Inst::new(op, ty, &[sum, varying]) };
    }

    /// The varying and the invariant operand of an instruction that has one of each.
    fn split(&self, value: Value) -> Option<(Value, Value)> {
        let &[a, b] = self.function.args(value) else { return None };
        match (self.is_invariant(a), self.is_invariant(b)) {
            (false, true) => Some((a, b)),
            (true, false) => Some((b, a)),
            _ => None,
        }
    }

    /// Keeps in variables the cells that every pass through the loop stores to.
    fn keep_cells(&mut self, blocks: impl Iterator<Item = Block>) {
        let sure = blocks.filter(|&block| self.is_sure_to_run(block));
        let insts = sure.flat_map(|block| &self.function.blocks[block].insts).copied();
        let stores = insts.filter(|&value| {
            matches!(self.function.op(value), Op::Store(_))
                && self.is_invariant(self.function.args(value)[0])
        });
        for store in stores.take(MAX_CELLS).collect::<Vec<_>>() {
            if let Some(Touch::Writes(extent)) = self.aliases.touch(self.function, store)
                && let &[pointer, stored] = self.function.args(store)
                && let Some(accesses) = self.accesses(&extent, self.function.ty(stored))
            {
                self.keep_cell(pointer, self.function.ty(stored), &accesses);
            }
        }
    }

    /// The loop's accesses to a cell, if all are plain loads and stores of exactly it.
    fn accesses(&self, cell: &Extent, ty: Type) -> Option<Vec<Value>> {
        let function = &*self.function;
        let blocks = self.nest.loops[self.id].blocks.iter();
        let mut accesses = Vec::new();
        for &value in blocks.flat_map(|&block| &function.blocks[block].insts) {
            if let Some(Touch::Reads(extent) | Touch::Writes(extent)) =
                self.aliases.touch(function, value)
                && self.aliases.may_conflict(cell, &extent)
            {
                let data = match function.op(value) {
                    Op::Load(_) => value,
                    Op::Store(_) => function.args(value)[1],
                    _ => return None,
                };
                let is_exact = extent.span.is_some() && extent.span == cell.span;
                accesses.push((is_exact && function.ty(data) == ty).then_some(value)?);
            }
        }
        Some(accesses)
    }

    fn keep_cell(&mut self, pointer: Value, ty: Type, accesses: &[Value]) {
        let preheader = self.nest.preheader(self.id);
        let mut out = Builder::new(self.function, preheader);
        let (variable, first) = (out.variable(ty), out.load(ty, pointer));
        out.write(variable, first);
        self.homes[first] = Some(preheader);
        for &access in accesses {
            let inst = &mut self.function.values[access];
            inst.args.remove(0);
            inst.op = if inst.args.is_empty() { Op::Read(variable) } else { Op::Write(variable) };
        }
        for &(_, exit) in self.exits {
            prepend(self.function, exit, |out| {
                let last = out.read(variable);
                self.homes[last] = Some(exit);
                out.store(pointer, last);
            });
        }
    }
}
