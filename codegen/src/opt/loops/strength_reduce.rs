//! Steps addresses along with an innermost loop, instead of computing them anew in each trip.
//!
//! ```text
//! load b + 4 * sext(k * n + col)   =>   load (b + 4 * sext(col)) + x;  x += 4 * sext(n)
//! ```
//!
//! Addresses whose steps differ by a factor that an addressing mode supplies share one offset, so
//! a stream costs one register, and only a new step costs an addition.
//! Needs: `licm` and `simplify` before. Leaves: work for `simplify` and `dce`.

use gantry_ir::analysis::alias::split_offset;
use gantry_ir::edit::{Carried, Nest, edge_to_mut, has_cycles};
use gantry_ir::flow::{homes, inverse};
use gantry_ir::{
    BinOp, Block, Builder, Cast, Cond, Function, Inst, Loop, Op, SecondaryMap, Terminator, Type,
    Value,
};
use rustc_hash::FxHashMap;

use crate::opt::Context;
use crate::opt::addresses::{distributes, join_extensions};
use crate::opt::peephole::Peephole;

/// The most offsets that are added to one loop.
const MAX_NEW_OFFSETS: usize = 4;

/// The most addresses that are rewritten in one loop: each takes a register for its start.
const MAX_STREAMS: usize = 12;

/// How many instructions of one address are looked at.
const FUEL: u32 = 32;

pub fn strength_reduce(function: &mut Function, context: Context<'_>) {
    if !has_cycles(function) {
        return;
    }
    let nest = Nest::new(function);
    let homes = homes(function, &nest.cfg);
    let out = &mut Peephole::new(function, context, None);
    for id in nest.loops.ids().filter(|&id| nest.loops[id].is_innermost) {
        out.block = nest.preheader(id);
        let carried = nest.carried(out.function, id).into_iter().map(|it| (it.param, it)).collect();
        Reducer { out, nest: &nest, homes: &homes, id, carried, fuel: 0 }.run();
    }
}

/// `start + trip * step`, both computed before the loop. The step is an `i64`.
#[derive(Clone, Copy)]
struct Affine {
    start: Value,
    step: Value,
}

struct Reducer<'a, 'f> {
    out: &'a mut Peephole<'f>,
    nest: &'a Nest,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    id: Loop,
    carried: FxHashMap<Value, Carried>,
    fuel: u32,
}

impl Reducer<'_, '_> {
    fn run(&mut self) {
        let streams = self.streams();
        if streams.len() > MAX_STREAMS {
            return;
        }
        let header = self.nest.loops[self.id].header;
        let mut counters = self.out.function.blocks[header].params.clone();
        counters.retain(|&param| self.out.ty(param) == Type::I64);
        let mut offsets: Vec<_> =
            counters.into_iter().filter_map(|it| Some((it, self.analyse(it)?))).collect();
        let limit = offsets.len() + MAX_NEW_OFFSETS;
        let mut scaled = Vec::new();
        for (address, stream) in streams {
            let shared =
                offsets.iter().find_map(|&it| Some((it, self.shift_between(it.1, stream)?)));
            let ((offset, Affine { start: first, .. }), shift) = match shared {
                Some(shared) => shared,
                None if offsets.len() == limit => continue,
                None => (*offsets.push_mut(self.add_offset(stream.step)), 0),
            };
            let first = self.out.binary_imm(BinOp::Shl, first, shift);
            let back = self.out.negate(first);
            let start = self.out.ptr_add(stream.start, back);
            let shift = self.out.constant(Type::I64, shift);
            let bytes = Inst::new(Op::Binary(BinOp::Shl), Type::I64, &[offset, shift]);
            let bytes = *scaled.push_mut(self.out.function.values.push(bytes));
            self.out.function.values[address].args = [start, bytes][..].into();
        }
        self.out.function.blocks[header].insts.splice(0..0, scaled);
        // Over 2^32 trips, such an offset takes no value twice.
        let is_modest = |step| step != 0 && i32::try_from(step).is_ok();
        let mut added = offsets[limit - MAX_NEW_OFFSETS..].iter();
        if let Some(&(offset, Affine { step, .. })) =
            added.find(|(_, it)| self.out.function.signed(it.step).is_some_and(is_modest))
        {
            self.count_with(offset, step);
        }
    }

    /// Makes the latch test a new offset instead of a 32-bit counter, which may then be dead.
    fn count_with(&mut self, offset: Value, step: Value) -> Option<()> {
        let (header, latch) = (self.nest.loops[self.id].header, self.nest.latch(self.id));
        let Terminator::Branch(test, [yes, _]) = &self.out.function.blocks[latch].terminator else {
            return None;
        };
        let (op @ Op::Compare(cond), stays) = (self.out.op(*test), yes.block == header) else {
            return None;
        };
        let [a, b] = self.out.operands(*test, op)?;
        let (cond, next, bound) = if stays { (cond, a, b) } else { inverse(cond, a, b)? };
        let extension = match cond {
            _ if self.out.ty(next) != Type::I32 || !self.is_invariant(bound) => return None,
            Cond::SLt => Some(Cast::SExt),
            Cond::ULt => Some(Cast::ZExt),
            _ => return None,
        };
        let carried =
            *self.carried.values().filter(|it| it.next == next).min_by_key(|it| it.param)?;
        let counter = self.counter(carried, extension)?;
        let stride = self.out.bits(counter.step).filter(|it| it.is_power_of_two())?;
        // The body runs once even if the counter starts at or past its bound.
        let bound = self.extend(bound, extension);
        let distance = self.out.binary(BinOp::Sub, bound, counter.start);
        let distance = self.out.binary_imm(BinOp::SMax, distance, 1);
        let rounded_up = self.out.binary_imm(BinOp::Add, distance, stride - 1);
        let trips = self.out.binary_imm(BinOp::UDiv, rounded_up, stride);
        let end = self.out.binary(BinOp::Mul, trips, step);
        let carried = self.nest.carried(self.out.function, self.id);
        let next = carried.iter().find(|it| it.param == offset)?.next;
        let mut out = Builder::new(self.out.function, latch);
        let test = out.compare(if stays { Cond::Ne } else { Cond::Eq }, next, end);
        if let Terminator::Branch(condition, _) = &mut out.function.blocks[latch].terminator {
            *condition = test;
        }
        Some(())
    }

    /// The computed addresses that the loop accesses and that move evenly, smallest steps first.
    fn streams(&mut self) -> Vec<(Value, Affine)> {
        let function = &*self.out.function;
        let blocks = self.nest.loops[self.id].blocks.iter();
        let accesses = blocks.flat_map(|&block| &function.blocks[block].insts).filter(|&&value| {
            use Op::{Load, MaskedLoad, MaskedStore, Store};
            matches!(function.op(value), Load(_) | Store(_) | MaskedLoad | MaskedStore)
        });
        let mut addresses: Vec<_> =
            accesses.map(|&access| split_offset(function, function.args(access)[0]).0).collect();
        addresses.retain(|&it| function.op(it) == Op::PtrAdd && !self.is_invariant(it));
        addresses.sort_unstable();
        addresses.dedup();
        let mut streams: Vec<_> =
            addresses.into_iter().filter_map(|it| Some((it, self.analyse(it)?))).collect();
        streams.sort_by_key(|(_, it)| self.out.function.signed(it.step).map(i64::unsigned_abs));
        streams
    }

    /// How far `offset` is shifted to move as `stream` does, if an addressing mode can do that.
    fn shift_between(&self, offset: Affine, stream: Affine) -> Option<u64> {
        if offset.step == stream.step {
            return Some(0);
        }
        let (small, large) = (self.out.bits(offset.step)?, self.out.bits(stream.step)?);
        (1..=3).find(|shift| small << shift == large)
    }

    /// A new parameter of the header that starts at zero.
    fn add_offset(&mut self, step: Value) -> (Value, Affine) {
        let start = self.out.constant(Type::I64, 0);
        let function = &mut *self.out.function;
        let (header, latch) = (self.nest.loops[self.id].header, self.nest.latch(self.id));
        let offset = function.add_param(header, Type::I64);
        let next = Builder::new(function, latch).binary(BinOp::Add, offset, step);
        edge_to_mut(function, self.out.block, header).args.push(start);
        edge_to_mut(function, latch, header).args.push(next);
        (offset, Affine { start, step })
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.nest.loops.contains(self.id, home))
    }

    fn analyse(&mut self, value: Value) -> Option<Affine> {
        self.fuel = FUEL;
        self.affine(value, None)
    }

    fn extend(&mut self, value: Value, extension: Option<Cast>) -> Value {
        extension.map_or(value, |cast| self.out.convert(cast, Type::I64, value))
    }

    fn affine(&mut self, value: Value, extension: Option<Cast>) -> Option<Affine> {
        self.fuel = self.fuel.checked_sub(1)?;
        if self.is_invariant(value) {
            let step = self.out.constant(Type::I64, 0);
            return Some(Affine { start: self.extend(value, extension), step });
        }
        if let Some(&carried) = self.carried.get(&value) {
            return self.counter(carried, extension);
        }
        let inst = self.out.function.values[value].clone();
        match (inst.op, inst.args.as_slice()) {
            (Op::Convert(cast), &[a]) => self.affine(a, Some(join_extensions(extension, cast)?)),
            (Op::PtrAdd, &[a, b]) => {
                let (a, b) = (self.affine(a, None)?, self.affine(b, None)?);
                let step = self.out.binary(BinOp::Add, a.step, b.step);
                Some(Affine { start: self.out.ptr_add(a.start, b.start), step })
            }
            (Op::Binary(op), &[a, b]) if distributes(extension, inst.wrap) => {
                let (a, b) = if op == BinOp::Mul && self.is_invariant(a) { (b, a) } else { (a, b) };
                let width = u64::from(inst.ty.scalar.bits());
                let is_scaling = match op {
                    BinOp::Add | BinOp::Sub => false,
                    BinOp::Mul if self.is_invariant(b) => true,
                    BinOp::Shl if self.out.bits(b)? < width => true,
                    _ => return None,
                };
                let (a, b) = (self.affine(a, extension)?, self.affine(b, extension)?);
                let step = self.out.binary(op, a.step, if is_scaling { b.start } else { b.step });
                Some(Affine { start: self.out.binary(op, a.start, b.start), step })
            }
            _ => None,
        }
    }

    fn counter(&mut self, carried: Carried, extension: Option<Cast>) -> Option<Affine> {
        let Carried { param, first, next } = carried;
        let inst = &self.out.function.values[next];
        let step = match (inst.op, inst.args.as_slice()) {
            (Op::Binary(BinOp::Add) | Op::PtrAdd, &[a, step]) if a == param => step,
            (Op::Binary(BinOp::Add), &[step, b]) if b == param => step,
            _ => return None,
        };
        (self.is_invariant(step) && distributes(extension, inst.wrap)).then(|| Affine {
            start: self.extend(first, extension),
            step: self.extend(step, extension),
        })
    }
}
