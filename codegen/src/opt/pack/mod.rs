//! Packs the like operations of one work-item into vectors: superword-level parallelism.
//!
//! ```text
//! store p, (fmul (load q), s);  store p + 8, (fmul (load q + 8), s)
//! =>  store p, (fmul.f64x2 (load.f64x2 q), (splat s))
//! ```
//!
//! Stores to neighbouring addresses are the seeds. From each, a [tree](tree) of packs grows along
//! the operands, and is kept if it costs less than the scalars that it makes dead. A pack stands
//! where the last of its lanes did. No scalar but a store is removed here, so the result is right
//! whichever of them others still use.
//! Needs: constant offsets outermost in addresses. Leaves: simplified code, with work for `licm`.

mod order;
mod tree;

use std::collections::BTreeMap;

use gantry_backend::Machine;
use gantry_ir::analysis::alias::{Aliases, split_offset};
use gantry_ir::{BinOp, Block, Builder, Cfg, Function, Inst, Lanes, Op, SecondaryMap, Value};
use rustc_hash::FxHashMap;

use self::order::Order;
use self::tree::{Forest, Kind, PackId, Scalars, Users};
use super::{Context, tidy};

/// The stores of a seed are at most so many stores apart.
const REACH: usize = 96;

/// Tells whether it packed anything.
pub fn pack(function: &mut Function, context: Context<'_>, machine: Machine) -> bool {
    let cfg = Cfg::new(function);
    let has_seeds = |&block: &Block| scalar_stores(function, block).nth(1).is_some();
    let blocks: Vec<Block> = cfg.order().iter().copied().filter(has_seeds).collect();
    if blocks.is_empty() {
        return false;
    }
    let (aliases, users) =
        (Aliases::new(function, &cfg, context.facts), Users::new(function, &cfg));
    let forests: Vec<_> = blocks
        .into_iter()
        .map(|block| (block, plant(function, block, &aliases, &users, machine)))
        .filter(|(_, packs)| !packs.is_empty())
        .collect();
    let mut extracts = SecondaryMap::new();
    for (block, packs) in &forests {
        emit(function, *block, packs, &mut extracts);
    }
    // A use in another block comes after all of the block that defines the value.
    let homes = gantry_ir::flow::homes(function, &cfg);
    for &block in cfg.order().iter().filter(|_| !forests.is_empty()) {
        let outside = |it| extracts[it].filter(|_| homes[it] != Some(block)).unwrap_or(it);
        for &value in &function.blocks[block].insts {
            function.values[value].args.iter_mut().for_each(|arg| *arg = outside(*arg));
        }
        function.blocks[block].terminator.map_uses(|it| extracts[it].unwrap_or(it));
    }
    if !forests.is_empty() {
        tidy(function, context);
    }
    !forests.is_empty()
}

fn scalar_stores(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    function.blocks[block].insts.iter().copied().filter(|&value| {
        matches!(function.op(value), Op::Store(access) if !access.volatile) && {
            let ty = function.ty(function.args(value)[1]);
            !ty.is_vector() && !ty.is_ptr()
        }
    })
}

/// The packs that pay in `block`, each after its operands.
fn plant(
    function: &Function,
    block: Block,
    aliases: &Aliases,
    users: &Users,
    machine: Machine,
) -> Vec<tree::Pack> {
    let mut forest = Forest::new(function, Order::new(function, block, aliases), users, machine);
    let mut stores: Vec<Option<Value>> = scalar_stores(function, block).map(Some).collect();
    for first in 0..stores.len() {
        let window = &mut stores[first..];
        let length = window.len().min(REACH);
        let (run, place) = neighbours(function, &window[..length]);
        let Some(&one) = run.first() else { continue };
        let size = function.ty(function.args(window[one].expect("it is free"))[1]).bytes();
        let widest = Lanes::MAX.min((machine.isa.register_bytes / size) as usize).min(run.len());
        // Seeds are aligned within their run, so that like runs are cut alike.
        let seeds = (1..=widest.ilog2())
            .rev()
            .filter_map(|log| run.chunks_exact(1 << log).nth(place >> log));
        for seed in seeds {
            if forest.try_seed(seed.iter().filter_map(|&index| window[index]).collect()) {
                seed.iter().for_each(|&index| window[index] = None);
                break;
            }
        }
    }
    forest.packs
}

/// The indices of the `stores` that make up a run of addresses with the first, in the order of
/// those, and the first's place among them.
fn neighbours(function: &Function, stores: &[Option<Value>]) -> (Vec<usize>, usize) {
    let target = |store: Value| {
        let (base, offset) = split_offset(function, function.args(store)[0]);
        ((base, function.ty(function.args(store)[1])), offset)
    };
    let Some((kind, start)) = stores[0].map(target) else { return (Vec::new(), 0) };
    let mut by_offset = BTreeMap::new();
    for (index, store) in stores.iter().enumerate() {
        if let Some((_, offset)) = store.map(target).filter(|it| it.0 == kind) {
            by_offset.entry(offset).or_insert(index);
        }
    }
    let size = i64::from(kind.1.bytes());
    let at = |step: i64| by_offset.get(&start.checked_add(step * size)?).copied();
    let below = (1..).map_while(|step| at(-step)).count();
    ((-(below as i64)..).map_while(at).collect(), below)
}

fn emit(
    function: &mut Function,
    block: Block,
    packs: &[tree::Pack],
    extracts: &mut SecondaryMap<Value, Option<Value>>,
) {
    let mut after = FxHashMap::<Value, Vec<PackId>>::default();
    let mut stores = gantry_ir::EntitySet::new();
    for (id, pack) in packs.iter().enumerate() {
        if let Kind::Alike { last, .. } = pack.kind {
            after.entry(last).or_default().push(id);
            stores.extend(pack.lanes.iter().copied().filter(|&it| function.ty(it).is_void()));
        }
    }
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let b = Builder::new(function, block);
    let mut emitter = Emitter { b, packs, vectors: vec![None; packs.len()], extracts };
    for value in insts {
        emitter.b.location = emitter.b.function.values[value].location;
        if !stores.contains(value) {
            let args = emitter.scalars(emitter.b.function.args(value));
            emitter.b.function.values[value].args = args.into_iter().collect();
            emitter.b.keep(value);
        }
        after.get(&value).into_iter().flatten().for_each(|&id| _ = emitter.vector(id));
    }
}

struct Emitter<'a> {
    b: Builder<'a>,
    packs: &'a [tree::Pack],
    vectors: Vec<Option<Value>>,
    /// What stands for a scalar from its pack on.
    extracts: &'a mut SecondaryMap<Value, Option<Value>>,
}

impl Emitter<'_> {
    fn scalars(&self, values: &[Value]) -> Scalars {
        values.iter().map(|&it| self.extracts[it].unwrap_or(it)).collect()
    }

    fn vector(&mut self, id: PackId) -> Value {
        if let Some(vector) = self.vectors[id] {
            return vector;
        }
        let tree::Pack { lanes, kind } = &self.packs[id];
        let vector = match kind {
            Kind::Built => {
                let scalars = self.scalars(lanes);
                self.b.build(&scalars)
            }
            Kind::Shuffled(source, picks) => {
                let source = self.vector(*source);
                self.b.shuffle(source, source, picks)
            }
            Kind::Signed(source, negated) => {
                let source = self.vector(*source);
                let (ty, bits) = (self.b.ty(source), self.b.ty(source).as_int());
                let sign =
                    |&it: &bool| self.b.int(bits.lane(), i64::from(it) << (ty.scalar.bits() - 1));
                let signs: Scalars = negated.iter().map(sign).collect();
                let (signs, source) = (self.b.build(&signs), self.b.bitcast(bits.scalar, source));
                let flipped = self.b.binary(BinOp::Xor, source, signs);
                self.b.bitcast(ty.scalar, flipped)
            }
            Kind::Alike { op, operands, .. } => self.alike(*op, lanes, operands),
        };
        *self.vectors[id].insert(vector)
    }

    fn alike(&mut self, op: Op, lanes: &[Value], operands: &[PackId]) -> Value {
        let Inst { ty, ref args, .. } = self.b.function.values[lanes[0]];
        let mut args = self.scalars(&args[..usize::from(!op.is_pure())]);
        args.extend(operands.iter().map(|&operand| self.vector(operand)));
        let ty = if ty.is_void() { ty } else { ty.with_lanes(lanes.len() as u8) };
        let vector = self.b.emit(op, ty, &args);
        // A scalar is loaded sooner than it is extracted.
        for (index, &lane) in (0..).zip(lanes).filter(|_| op.is_pure()) {
            self.extracts[lane] = Some(self.b.extract(vector, index));
        }
        vector
    }
}
