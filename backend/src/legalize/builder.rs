//! Appends low-level instructions, and keeps what the recipes need to know about values.
//!
//! The mid-end has not seen what recipes emit, so pure vector instructions are merged here, and
//! moved out of the loops that they do not depend on.

use cranelift_entity::SecondaryMap;
use gantry_ir::{BinOp, Cast, Location, Scalar, Type};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::lir::{Args, Block, BlockData, Function, Inst, Op, Table, Terminator, Value, WORDS};

/// What is known of the top bits of every lane.
#[derive(Clone, Copy, Default)]
pub struct TopBits {
    /// At least this many are zero.
    pub zeros: u32,
    /// At least this many are the same.
    pub same: u32,
}

impl TopBits {
    fn meet(self, other: Self) -> Self {
        Self { zeros: self.zeros.min(other.zeros), same: self.same.min(other.same) }
    }
}

pub struct Builder {
    pub function: Function,
    pub machine: Machine,
    /// The block that instructions are appended to.
    pub block: Block,
    /// The location that they are given.
    pub location: Location,
    epoch: u32,
    /// Grows in the order that blocks are entered, so along every chain of dominators.
    rank: SecondaryMap<Block, u32>,
    top_bits: SecondaryMap<Value, TopBits>,
    floating: FxHashMap<(Op, Type), Value>,
    tables: FxHashMap<[u32; WORDS], Table>,
    merged: FxHashMap<(Block, Op, Type, Args), Value>,
}

impl Builder {
    /// A builder in the entry block of an empty function.
    pub fn new(machine: Machine) -> Self {
        let mut builder = Self {
            function: Function::default(),
            machine,
            block: Block::from_u32(0),
            location: Location::default(),
            epoch: 0,
            rank: SecondaryMap::new(),
            top_bits: SecondaryMap::new(),
            floating: FxHashMap::default(),
            tables: FxHashMap::default(),
            merged: FxHashMap::default(),
        };
        let entry = builder.add_block(0, false);
        builder.enter(entry);
        builder
    }

    pub fn has(&self, op: Op, ty: Type) -> bool {
        self.machine.has(op, ty)
    }

    pub fn add_block(&mut self, depth: u32, cold: bool) -> Block {
        let (params, insts, terminator) = (Vec::new(), Vec::new(), Terminator::Return(None));
        self.function.blocks.push(BlockData { params, insts, terminator, depth, cold })
    }

    /// A new block as deep in loops, and as cold, as the current one.
    pub fn add_sibling(&mut self) -> Block {
        let BlockData { depth, cold, .. } = self.function.blocks[self.block];
        self.add_block(depth, cold)
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.define(block, Op::Param, ty, &[]);
        self.function.blocks[block].params.push(param);
        param
    }

    /// Puts `block` next in the layout, and goes on there.
    pub fn enter(&mut self, block: Block) {
        self.function.layout.push(block);
        self.switch_to(block);
    }

    /// Goes on in `block`, which the caller puts in the layout later.
    pub fn switch_to(&mut self, block: Block) {
        self.rank[block] = self.rank[self.block] + 1;
        self.block = block;
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(to, Args::from_slice(args)));
    }

    /// Ends the block with a branch to two new siblings.
    pub fn fork(&mut self, condition: Value) -> [Block; 2] {
        let targets = [self.add_sibling(), self.add_sibling()];
        self.terminate(Terminator::Branch(condition, targets));
        targets
    }

    /// Appends an operation that the machine has.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if !ty.is_vector() || op.reads() || op.writes() {
            let value = self.append(self.block, op, ty, args);
            self.epoch += u32::from(op.writes());
            return value;
        }
        let key = (self.home(args), op, ty, Args::from_slice(args));
        if let Some(&value) = self.merged.get(&key) {
            return value;
        }
        let value = self.append(key.0, op, ty, args);
        self.merged.insert(key, value);
        value
    }

    /// Where a pure operation goes: beside its latest operand if that is outside this loop.
    fn home(&self, args: &[Value]) -> Block {
        let blocks = args.iter().map(|&arg| self.function[arg].block);
        let depth = |block: Block| self.function.blocks[block].depth;
        let latest = blocks.max_by_key(|&block| self.rank[block]);
        latest.filter(|&block| depth(block) < depth(self.block)).unwrap_or(self.block)
    }

    fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.define(block, op, ty, args);
        self.function.blocks[block].insts.push(value);
        value
    }

    fn define(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        let (epoch, location) = (self.epoch, self.location);
        let inst = Inst { op, ty, args: Args::from_slice(args), block, epoch, location };
        let top_bits = self.infer_top_bits(&inst);
        let value = self.function.values.push(inst);
        self.top_bits[value] = TopBits { same: top_bits.same.max(top_bits.zeros), ..top_bits };
        value
    }

    /// Whether memory is as it was when `load` ran.
    pub fn is_fresh(&self, load: &Inst) -> bool {
        load.block == self.block && load.epoch == self.epoch
    }

    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&value) = self.floating.get(&(op, ty)) {
            return value;
        }
        let value = self.define(self.function.layout[0], op, ty, &[]);
        self.floating.insert((op, ty), value);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.lane_mask()), ty)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.constant(ty, value as u64)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let single = ty.scalar == Scalar::F32;
        self.constant(ty, if single { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    /// The constant with these lanes, followed by zeros.
    pub fn table(&mut self, ty: Type, lanes: impl IntoIterator<Item = u64>) -> Value {
        let (mut words, width) = ([0; WORDS], ty.scalar.bits() as usize);
        for (at, bits) in (0..32 * WORDS).step_by(width).zip(lanes) {
            words[at / 32] |= ((bits & ty.lane_mask()) << (at % 32)) as u32;
            if width == 64 {
                words[at / 32 + 1] = (bits >> 32) as u32;
            }
        }
        let table = *self.tables.entry(words).or_insert_with(|| self.function.tables.push(words));
        self.floating(Op::Table(table), ty)
    }

    pub fn bits(&self, ty: Type, value: Value) -> Option<u64> {
        self.function.bits(ty, value)
    }

    /// The operands of `value`, if it is `op` on lanes as wide as those of `ty`.
    pub fn operands<const N: usize>(&self, op: Op, ty: Type, value: Value) -> Option<[Value; N]> {
        self.function.def(ty, value).filter(|inst| inst.op == op)?.args[..].try_into().ok()
    }

    pub fn top_bits(&self, ty: Type, value: Value) -> TopBits {
        self.function.def(ty, value).map_or_else(TopBits::default, |_| self.top_bits[value])
    }

    fn infer_top_bits(&self, inst: &Inst) -> TopBits {
        let width = inst.result().scalar.bits();
        if width < 8 {
            return TopBits::default();
        }
        let arg = |index: usize| self.top_bits(inst.ty, inst.args[index]);
        let zeros = |zeros: u32| TopBits { zeros: zeros.min(width), same: 0 };
        let same = |same: u32| TopBits { zeros: 0, same: same.min(width) };
        match inst.op {
            Op::Const(bits) => match inst.ty.sign_extend(bits) {
                0.. => zeros(bits.leading_zeros() - (64 - width)),
                negative => same(negative.leading_ones() - (64 - width)),
            },
            Op::Undef => zeros(width),
            Op::Load(memory) if !inst.ty.is_vector() => {
                let spare = width - 8 * u32::from(memory.bytes);
                if memory.signed { same(spare + 1) } else { zeros(spare) }
            }
            Op::Convert(Cast::ZExt, from) => {
                zeros(width - from.scalar.bits() + self.top_bits(from, inst.args[0]).zeros)
            }
            Op::Convert(Cast::SExt, from) => {
                let source = self.top_bits(from, inst.args[0]);
                let added = width - from.scalar.bits();
                if source.zeros > 0 { zeros(added + source.zeros) } else { same(added + 1) }
            }
            Op::Compare(_) if !inst.ty.is_vector() => zeros(width - 1),
            Op::Binary(BinOp::And | BinOp::UMin) => {
                TopBits { zeros: arg(0).zeros.max(arg(1).zeros), ..arg(0).meet(arg(1)) }
            }
            Op::Binary(BinOp::Or | BinOp::Xor | BinOp::SMin | BinOp::SMax | BinOp::UMax)
            | Op::Shuffle(_)
            | Op::Insert(_) => arg(0).meet(arg(1)),
            Op::Binary(BinOp::Add) => zeros(arg(0).meet(arg(1)).zeros.saturating_sub(1)),
            Op::Binary(BinOp::Mul) => zeros((arg(0).zeros + arg(1).zeros).saturating_sub(width)),
            Op::ShiftBy(BinOp::LShr, count) => zeros(arg(0).zeros + u32::from(count)),
            Op::ShiftBy(BinOp::AShr, count) => same(arg(0).same.max(1) + u32::from(count)),
            Op::Select => arg(1).meet(arg(2)),
            Op::Extract(_) if inst.ty.is_narrow() => zeros(width - inst.ty.scalar.bits()),
            Op::Splat | Op::Extract(_) => arg(0),
            _ => TopBits::default(),
        }
    }
}
