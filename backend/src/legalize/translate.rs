//! Walks the IR, and has the builder make each instruction from the registers of its operands.

use gantry_ir::{
    self as ir, Access, BinOp, Cast, Cfg, Cond, Dominators, EntitySet, Error, Loops, Op, Result,
    Scalar, SecondaryMap, Type,
};
use smallvec::SmallVec;

use super::builder::Builder;
use super::lanes::{Lane, Parts, Shape, Split};
use super::mask_widths::MaskWidths;
use super::memory::Address;
use super::{Machine, layout};
use crate::lir::{self, Args, Terminator};

/// More stores than this in one loop would leave their addresses no registers.
const MOST_HELD: usize = 4;
/// What an edge passes is alive until its block, so only this many wait for one target.
const MOST_WAITING: usize = 16;

pub fn translate(source: &ir::Function, machine: Machine) -> Result<lir::Function> {
    let cfg = Cfg::new(source);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let order = layout::order(&cfg, &loops);
    let mut translator = Translator {
        source,
        cfg: &cfg,
        masks: MaskWidths::new(source, &order, &loops),
        builder: Builder::new(machine),
        parts: SecondaryMap::with_capacity(source.values.len()),
        blocks: SecondaryMap::new(),
        entered: EntitySet::new(),
        waiting_edges: SecondaryMap::new(),
        used: EntitySet::new(),
        sign_extended: EntitySet::new(),
        held: None,
    };
    for &block in &order {
        translator.declare(block, loops.depth(block));
    }
    for &block in &order {
        translator.block(block)?;
    }
    let result = translator.builder.shape(source.result.scalar, 1).register;
    Ok(lir::Function {
        result: Some(result).filter(|ty| !ty.is_void()),
        ..translator.builder.function
    })
}

struct Translator<'f> {
    source: &'f ir::Function,
    cfg: &'f Cfg,
    masks: MaskWidths<'f>,
    builder: Builder,
    parts: SecondaryMap<ir::Value, Parts>,
    /// Where each block starts.
    blocks: SecondaryMap<ir::Block, Option<lir::Block>>,
    entered: EntitySet<ir::Block>,
    /// The blocks on forward edges, which are laid out just before their target.
    waiting_edges: SecondaryMap<ir::Block, SmallVec<[lir::Block; 2]>>,
    used: EntitySet<ir::Value>,
    sign_extended: EntitySet<ir::Value>,
    held: Option<HeldStores>,
}

/// Masked stores that have been met and not yet made.
struct HeldStores {
    mask: ir::Value,
    stores: Vec<(Address, Split)>,
}

impl Translator<'_> {
    /// Makes the block with its parameters, and notes how values are used in it.
    fn declare(&mut self, block: ir::Block, depth: u32) {
        let data = &self.source.blocks[block];
        let start = match block == self.source.entry {
            true => self.builder.block,
            false => self.builder.add_block(depth, false),
        };
        self.blocks[block] = Some(start);
        for &param in &data.params {
            let shape = self.shape(param);
            let parts = shape.spans().map(|_| self.builder.add_param(start, shape.register));
            self.parts[param] = parts.collect();
        }
        self.used.extend(data.terminator.uses());
        for inst in data.insts.iter().map(|&value| &self.source.values[value]) {
            self.used.extend(inst.args.iter().copied());
            if inst.op == Op::Convert(Cast::SExt) {
                self.sign_extended.insert(inst.args[0]);
            }
        }
    }

    fn start(&self, block: ir::Block) -> lir::Block {
        self.blocks[block].expect("reachable blocks are declared")
    }

    fn block(&mut self, block: ir::Block) -> Result<()> {
        let data = &self.source.blocks[block];
        self.entered.insert(block);
        if block != self.source.entry {
            self.builder.function.layout.extend(self.waiting_edges[block].drain(..));
            self.builder.enter(self.start(block));
        }
        for &value in &data.insts {
            self.builder.location = self.source.values[value].location;
            self.parts[value] = self.inst(value)?;
        }
        self.make_held_stores();
        match &data.terminator {
            ir::Terminator::Jump(edge) => self.jump(edge),
            ir::Terminator::Branch(condition, edges) => self.branch(*condition, edges),
            ir::Terminator::Return(value) => {
                let value = value.map(|value| self.scalar(value));
                self.builder.terminate(Terminator::Return(value));
            }
            ir::Terminator::Unreachable => {
                let ty = self.builder.shape(self.source.result.scalar, 1).register;
                let value = (!ty.is_void()).then(|| self.builder.constant(ty, 0));
                self.builder.terminate(Terminator::Return(value));
            }
        }
        Ok(())
    }

    fn jump(&mut self, edge: &ir::Edge) {
        let mut args = Args::new();
        for (&param, &arg) in self.source.blocks[edge.block].params.iter().zip(&edge.args) {
            let shape = self.shape(param);
            args.extend(self.get_like(shape, arg).parts);
        }
        self.builder.terminate(Terminator::Jump(self.start(edge.block), args));
    }

    fn branch(&mut self, condition: ir::Value, edges: &[ir::Edge; 2]) {
        let (condition, from) = (self.scalar(condition), self.builder.block);
        let depth = |this: &Self, block| this.builder.function.blocks[block].depth;
        let mut targets = edges.each_ref().map(|edge| self.start(edge.block));
        // Of two back edges, that of the inner loop comes first, so that the loop stays together.
        let inner = usize::from(depth(self, targets[1]) > depth(self, targets[0]));
        for index in [inner, 1 - inner] {
            let edge = &edges[index];
            let is_only_way =
                self.cfg.predecessors(edge.block).len() == 1 && edges[0].block != edges[1].block;
            if is_only_way && edge.args.is_empty() {
                continue;
            }
            let middle =
                self.builder.add_block(depth(self, from).min(depth(self, targets[index])), false);
            let is_crowded = self.waiting_edges[edge.block].len() == MOST_WAITING;
            match self.entered.contains(edge.block) || is_crowded {
                true => self.builder.function.layout.push(middle),
                false => self.waiting_edges[edge.block].push(middle),
            }
            self.builder.switch_to(middle);
            self.jump(edge);
            targets[index] = middle;
        }
        self.builder.function.blocks[from].terminator = Terminator::Branch(condition, targets);
    }

    fn shape(&mut self, value: ir::Value) -> Shape {
        let ty = self.source.ty(value);
        if ty.is_mask() {
            return self.builder.mask_shape(self.builder.shape(self.masks.lane(value), ty.lanes));
        }
        self.builder.shape(ty.scalar, ty.lanes)
    }

    fn get(&mut self, value: ir::Value) -> Split {
        let (shape, ty) = (self.shape(value), self.source.ty(value));
        let bits = match self.source.op(value) {
            Op::Const(bits) if ty.is_mask() => bits.wrapping_neg(),
            Op::Const(bits) => bits,
            Op::Undef => 0,
            _ => return Split { shape, parts: self.parts[value].clone() },
        };
        Split::repeat(shape, self.builder.constant(shape.register, bits))
    }

    /// `value`, and if it is a mask, split like `shape`.
    fn get_like(&mut self, shape: Shape, value: ir::Value) -> Split {
        let split = self.get(value);
        if !self.source.ty(value).is_mask() {
            return split;
        }
        self.builder.resize_mask(shape, &split)
    }

    fn scalar(&mut self, value: ir::Value) -> lir::Value {
        self.get(value).parts[0]
    }

    /// The lanes of an operand that goes into a vector of `shape`.
    fn lanes(&mut self, shape: Shape, value: ir::Value) -> Vec<Lane> {
        let split = self.get_like(shape, value);
        if self.source.ty(value) == Type::BOOL {
            return vec![Lane::Scalar(self.builder.mask_lane(shape.register, split.parts[0]))];
        }
        split.lanes().collect()
    }

    fn inst(&mut self, value: ir::Value) -> Result<Parts> {
        let ir::Inst { op, ty, ref args, .. } = self.source.values[value];
        let (shape, bits) = (self.shape(value), ty.scalar.bits());
        let split = match op {
            Op::Unary(op) => {
                let a = self.get(args[0]);
                self.builder.map([&a], |b, ty, [a]| b.narrow_unary(op, bits, ty, a))
            }
            Op::Binary(op) => self.binary(op, shape, args[0], args[1]),
            Op::PtrAdd => self.binary(BinOp::Add, shape, args[0], args[1]),
            Op::Fma => {
                let args = [0, 1, 2].map(|index| self.get(args[index]));
                self.builder.map(args.each_ref(), |b, ty, args| b.emit(lir::Op::Fma, ty, &args))
            }
            Op::Compare(cond) => self.compare(cond, shape, args[0], args[1]),
            Op::Convert(cast) => self.convert(cast, shape, args[0]),
            Op::Select => {
                let condition = match self.source.ty(args[0]).lanes == ty.lanes {
                    true => self.get_like(shape, args[0]),
                    false => self.splat(self.builder.mask_shape(shape), args[0]),
                };
                let [yes, no] = [1, 2].map(|index| self.get_like(shape, args[index]));
                let select =
                    |b: &mut Builder, ty, [when, yes, no]: [_; 3]| b.select(ty, when, yes, no);
                self.builder.map([&condition, &yes, &no], select)
            }
            Op::Splat => self.splat(shape, args[0]),
            Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => self.rearrange(value),
            Op::Permute => self.permute(shape, args[0], args[1]),
            Op::MaskBits => {
                let mask = self.get(args[0]);
                Split::of(ty, self.builder.mask_bits(ty, &mask))
            }
            _ => return self.effect(value),
        };
        Ok(split.parts)
    }

    fn permute(&mut self, shape: Shape, vector: ir::Value, mut indices: ir::Value) -> Split {
        if self.source.op(indices) == Op::Convert(Cast::ZExt) {
            let narrow = self.source.args(indices)[0];
            indices = if self.source.ty(narrow).is_int() { narrow } else { indices };
        }
        let (lanes, indices) = (self.get(vector), self.get(indices));
        let b = &mut self.builder;
        if !self.source.ty(vector).is_mask() {
            return b.permute(&lanes, &indices);
        }
        let lanes = b.mask_as_lanes(b.shape(Scalar::I32, lanes.shape.lanes), &lanes, -1);
        let permuted = b.permute(&lanes, &indices);
        let mask = b.lanes_as_mask(&permuted);
        b.resize_mask(shape, &mask)
    }

    fn binary(&mut self, op: BinOp, shape: Shape, a: ir::Value, b: ir::Value) -> Split {
        if op == BinOp::Or
            && let Some(pairs) = self.pairs(shape, a, b).or_else(|| self.pairs(shape, b, a))
        {
            return pairs;
        }
        let ty = self.source.ty(a);
        // Adding a truth value is a step under a mask.
        let counted = |value| {
            let ir::Inst { op, args, .. } = &self.source.values[value];
            (*op == Op::Convert(Cast::ZExt) && self.source.ty(args[0]).is_mask()).then(|| args[0])
        };
        let step = match op {
            BinOp::Add => {
                counted(b).map(|mask| (a, mask, 1)).or(counted(a).map(|mask| (b, mask, 1)))
            }
            BinOp::Sub => counted(b).map(|mask| (a, mask, -1)),
            _ => None,
        };
        if let Some((from, mask, step)) = step {
            let [mask, from] = [mask, from].map(|side| self.get_like(shape, side));
            return self.builder.map([&mask, &from], |builder, ty, [mask, from]| {
                let stepped = builder.binary_imm(BinOp::Add, ty, from, step);
                builder.select(ty, mask, stepped, from)
            });
        }
        let [a, b] = [a, b].map(|side| self.get_like(shape, side));
        self.builder.map([&a, &b], |builder, register, [a, b]| {
            let bits = if ty.is_mask() { register } else { ty }.scalar.bits();
            builder.narrow_binary(op, bits, register, a, b)
        })
    }

    /// `low | high` as a shuffle, if they are vectors of `i32` widened to be the halves of `i64`s.
    fn pairs(&mut self, shape: Shape, low: ir::Value, high: ir::Value) -> Option<Split> {
        let source = self.source;
        let word = |value| {
            let word = *source.args(value).first()?;
            (source.op(value) == Op::Convert(Cast::ZExt) && source.ty(word).scalar == Scalar::I32)
                .then_some(word)
        };
        let &[raised, count] = source.args(high) else { return None };
        if shape.lanes == 1
            || source.op(high) != Op::Binary(BinOp::Shl)
            || source.bits(count) != Some(32)
        {
            return None;
        }
        let [low, high] = [word(low)?, word(raised)?].map(|half| self.get(half));
        let words: Vec<_> = low.lanes().zip(high.lanes()).flat_map(<[Lane; 2]>::from).collect();
        let register = Type::I32.with_lanes(2 * shape.register.lanes);
        let split = self.builder.assemble_split(Shape { register, lanes: 2 * shape.lanes }, &words);
        Some(Split { shape, ..split })
    }

    fn compare(&mut self, cond: Cond, shape: Shape, a: ir::Value, b: ir::Value) -> Split {
        if let Some(test) = self.mask_test(cond, a, b) {
            return Split::of(Type::I32, test);
        }
        let (ty, mut sides) = (self.source.ty(a), [a, b].map(|side| self.get(side)));
        let bits = if ty.is_mask() { 32 } else { ty.scalar.bits() };
        if ty.is_mask() {
            let words = self.builder.shape(Scalar::I32, ty.lanes);
            sides = sides.map(|mask| self.builder.mask_as_lanes(words, &mask, -1));
        }
        let [a, b] = sides;
        let compare = |builder: &mut Builder, ty, [a, b]: [_; 2]| {
            builder.narrow_compare(cond, bits, ty, a, b)
        };
        Split { shape, ..self.builder.map([&a, &b], compare) }
    }

    /// A comparison of a mask's bits with none or all, made without putting the bits together.
    fn mask_test(&mut self, cond: Cond, bits: ir::Value, with: ir::Value) -> Option<lir::Value> {
        if !matches!(cond, Cond::Eq | Cond::Ne) || self.source.op(bits) != Op::MaskBits {
            return None;
        }
        let (mask, with) = (self.get(self.source.args(bits)[0]), self.source.bits(with)?);
        let is_all = with == u64::MAX >> (64 - mask.shape.lanes);
        (is_all || with == 0).then(|| self.builder.all_lanes(cond, is_all, &mask))
    }

    fn convert(&mut self, cast: Cast, shape: Shape, value: ir::Value) -> Split {
        let (from, mut a) = (self.source.ty(value), self.get_like(shape, value));
        let signed = cast == Cast::SExt;
        if from.is_mask() {
            return self.builder.mask_as_lanes(shape, &a, if signed { -1 } else { 1 });
        }
        if signed || cast == Cast::ZExt && !from.is_bool() {
            a = self.builder.map([&a], |b, ty, [a]| b.extend(signed, from.scalar.bits(), ty, a));
        }
        if a.shape == shape {
            a
        } else {
            self.builder.convert_split(cast, shape.register.scalar, &a)
        }
    }

    fn splat(&mut self, shape: Shape, scalar: ir::Value) -> Split {
        let lane = self.lanes(shape, scalar)[0];
        let scalar = self.builder.scalar(shape.register, lane);
        Split::repeat(shape, self.builder.splat(shape.register, scalar))
    }

    fn rearrange(&mut self, value: ir::Value) -> Split {
        let ir::Inst { op, ty, ref args, .. } = self.source.values[value];
        let shape = if ty.is_vector() { self.shape(value) } else { self.shape(args[0]) };
        let mut all: Vec<_> = args.iter().flat_map(|&arg| self.lanes(shape, arg)).collect();
        let count = usize::from(ty.lanes);
        match op {
            Op::Extract(first) => drop(all.drain(..usize::from(first))),
            Op::Insert(lane) => all[usize::from(lane)] = all[count],
            Op::Shuffle(picks) => {
                all = picks.0[..count].iter().map(|&at| all[usize::from(at)]).collect()
            }
            _ => {}
        }
        if ty.is_vector() {
            return self.builder.assemble_split(shape, &all[..count]);
        }
        let (lane, mut scalar) =
            (lir::lane_of(shape.register), self.builder.scalar(shape.register, all[0]));
        if ty.is_bool() {
            scalar = self.builder.compare_imm(Cond::Ne, lane, scalar, 0);
        }
        Split::of(self.shape(value).register, scalar)
    }

    /// Stores that must go lane by lane wait for their neighbours, to share a loop with them.
    fn masked_store(&mut self, place: Address, data: Split, mask: ir::Value) {
        if self.builder.has_masked(lir::Op::MaskedStore(0), data.shape) {
            self.make_held_stores();
            let mask = self.get_like(data.shape, mask);
            return self.builder.masked_stores(&[(place, data)], &mask);
        }
        let is_other = |held: &HeldStores| held.mask != mask || held.stores.len() == MOST_HELD;
        if self.held.as_ref().is_some_and(is_other) {
            self.make_held_stores();
        }
        self.held.get_or_insert(HeldStores { mask, stores: Vec::new() }).stores.push((place, data));
    }

    fn make_held_stores(&mut self) {
        if let Some(HeldStores { mask, stores }) = self.held.take() {
            let mask = self.get(mask);
            self.builder.masked_stores(&stores, &mask);
        }
    }

    /// An instruction that touches memory.
    fn effect(&mut self, value: ir::Value) -> Result<Parts> {
        let ir::Inst { op, ty, ref args, .. } = self.source.values[value];
        if op != Op::MaskedStore {
            self.make_held_stores();
        }
        let shape = self.shape(value);
        let last = |back: usize| args[args.len() - back];
        let data = match op {
            Op::Store(_) | Op::Atomic(ir::AtomicOp::Store) => self.source.ty(last(1)),
            Op::MaskedStore | Op::Scatter { .. } => self.source.ty(last(2)),
            _ => ty,
        };
        let data_shape = self.builder.shape(data.scalar, data.lanes);
        let args: SmallVec<[_; 4]> =
            args.iter().map(|&arg| self.get_like(data_shape, arg)).collect();
        let scalars: Args = args.iter().map(|arg| arg.parts[0]).collect();
        let place = |volatile| Address {
            signed: self.sign_extended.contains(value) && data.scalar.bits() < 32,
            volatile,
            ..Address::new(scalars[0], data.scalar)
        };
        let b = &mut self.builder;
        let single = |value| Parts::from_slice(&[value]);
        Ok(match op {
            Op::Load(access) => b.load(place(access.volatile), ty.lanes).parts,
            Op::MaskedLoad => b.masked_load(place(false), &args[1]).parts,
            Op::Gather { scale } => {
                let from = b.spread(place(false), args[1].clone(), scale);
                b.masked_gather(&from, &args[2]).parts
            }
            Op::Atomic(op) => {
                let stored = Scalar::int(data.scalar.bits()).expect("atomics are on integers");
                single(b.atomic(op, stored, &scalars, self.used.contains(value)))
            }
            Op::Call(callee) => single(b.emit(lir::Op::Call(callee), shape.register, &scalars)),
            Op::CallIndirect => single(b.emit(lir::Op::CallIndirect, shape.register, &scalars)),
            _ => {
                match op {
                    Op::Store(Access { volatile, streams, .. }) => {
                        b.store(Address { streams, ..place(volatile) }, &args[1]);
                    }
                    Op::Prefetch => _ = b.emit(lir::Op::Prefetch, Type::VOID, &scalars),
                    Op::MaskedStore => {
                        let mask = self.source.args(value)[2];
                        self.masked_store(place(false), args[1].clone(), mask);
                    }
                    Op::Scatter { scale } => {
                        let to = b.spread(place(false), args[1].clone(), scale);
                        b.masked_scatter(&to, &args[2], &args[3]);
                    }
                    Op::Mark(number) => _ = b.emit(lir::Op::Mark(number), Type::VOID, &scalars),
                    Op::Fence => _ = b.emit(lir::Op::Fence, Type::VOID, &[]),
                    Op::GroupFence => {}
                    _ => return Err(Error::Internal(format!("{op:?} reached an emitter"))),
                }
                Parts::new()
            }
        })
    }
}
