//! Functions: arenas of values, blocks and slots, and the edits that every pass needs.
//!
//! Arenas only grow. A value that no block lists is dead, and so is a block that the entry does
//! not reach; passes walk the [`Cfg`] and never meet either.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Cfg, FuncId, Op, Type, Wrap};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A piece of a work-item's private memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// A name that may be written many times, for code that is not yet in SSA form.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

pub type Args = SmallVec<[Value; 4]>;

/// A place in the source. Line 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// An index into [`Module::files`](crate::Module::files).
    pub file: u16,
    pub column: u16,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub wrap: Wrap,
    pub args: Args,
    pub location: Location,
}

impl Inst {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Self {
        Self {
            op,
            ty,
            wrap: Wrap::MAY,
            args: Args::from_slice(args),
            location: Location::default(),
        }
    }
}

/// A way to a block, with a value for each of its parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub args: Args,
}

impl Edge {
    pub fn new(block: Block, args: &[Value]) -> Self {
        Self { block, args: Args::from_slice(args) }
    }
}

impl From<Block> for Edge {
    fn from(block: Block) -> Self {
        Self::new(block, &[])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the scalar truth value holds. Both may lead to the same block.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
    /// No valid program gets here. If one does, the function returns.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    /// The condition or the returned value.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch(value, _) | Self::Return(Some(value)) => Some(value),
            _ => None,
        }
    }

    /// Every value used: the operand, then the arguments of the edges.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let args = self.edges().iter().flat_map(|edge| edge.args.iter().copied());
        self.operand().into_iter().chain(args)
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(value, _) | Self::Return(Some(value)) = self {
            *value = map(*value);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }
}

/// What the source asks for the loop that a block heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Unspecified,
    Always,
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
    pub unroll: Unroll,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotData {
    /// The source variable, or empty.
    pub name: Box<str>,
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Unspecified,
    Always,
    Never,
    /// Never, because it is seldom called.
    Cold,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub result: Type,
    pub inlining: Inlining,
    /// Its source lets sums of floats be made in another order. Only the reader's output says so.
    pub may_reassociate: bool,
    /// Its parameters are the function's, and no edge leads to it.
    pub entry: Block,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub values: PrimaryMap<Value, Inst>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub variables: PrimaryMap<Variable, Type>,
    floating: FxHashMap<(Op, Type), Value>,
}

impl Function {
    /// A function with an empty entry block.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Self {
        let mut blocks = PrimaryMap::new();
        let mut function = Self {
            name: name.into(),
            result,
            inlining: Inlining::Unspecified,
            may_reassociate: false,
            entry: blocks.push(BlockData::default()),
            blocks,
            values: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            floating: FxHashMap::default(),
        };
        for &ty in params {
            function.add_param(function.entry, ty);
        }
        function
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry].params
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.values.push(Inst::new(Op::Param, ty, &[]));
        self.blocks[block].params.push(param);
        param
    }

    /// The one value that has `bits`, cut to the lane's width, in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(Op::Const(bits & ty.lane_mask()), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Op::Undef, ty)
    }

    /// The one value of a floating operation at this type.
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_floating());
        *self.floating.entry((op, ty)).or_insert_with(|| self.values.push(Inst::new(op, ty, &[])))
    }

    pub fn op(&self, value: Value) -> Op {
        self.values[value].op
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn args(&self, value: Value) -> &[Value] {
        &self.values[value].args
    }

    /// The bits of a constant's lanes.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// A constant's lanes as a signed number.
    pub fn signed(&self, value: Value) -> Option<i64> {
        self.bits(value).map(|bits| self.ty(value).sign_extend(bits))
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks[block].terminator.edges().iter().map(|edge| edge.block)
    }

    /// The instructions that may run, definitions before uses.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        let blocks = Cfg::new(self).order().to_vec().into_iter();
        blocks.flat_map(|block| self.blocks[block].insts.iter().copied())
    }

    /// The target of each call that may run.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        self.insts().filter_map(|value| match self.op(value) {
            Op::Call(callee) => Some(callee),
            _ => None,
        })
    }

    /// Makes `value` stand for `with`. The pass ends with [`Self::forward_copies`].
    /// A replaced parameter stays in its block's list: the caller removes it with its arguments.
    pub fn replace(&mut self, value: Value, with: Value) {
        let with = self.resolve(with);
        debug_assert!(value != with && !self.op(value).is_floating());
        let inst = &mut self.values[value];
        (inst.op, inst.args) = (Op::Copy, Args::from_slice(&[with]));
    }

    /// What `value` stands for, after every replacement.
    pub fn resolve(&self, mut value: Value) -> Value {
        while self.op(value) == Op::Copy {
            value = self.args(value)[0];
        }
        value
    }

    /// Points every use past the copies that [`Self::replace`] left, and drops them.
    pub fn forward_copies(&mut self) {
        let mut blocks = std::mem::take(&mut self.blocks);
        for block in blocks.values_mut() {
            block.insts.retain(|&value| self.op(value) != Op::Copy);
            for &value in &block.insts {
                for index in 0..self.args(value).len() {
                    self.values[value].args[index] = self.shorten(self.args(value)[index]);
                }
            }
            block.terminator.map_uses(|value| self.shorten(value));
        }
        self.blocks = blocks;
    }

    /// Resolves `value` and compresses the chain, so that long chains cost linear time in all.
    fn shorten(&mut self, mut value: Value) -> Value {
        let root = self.resolve(value);
        while value != root {
            value = std::mem::replace(&mut self.values[value].args[0], root);
        }
        root
    }

    /// Puts a new, empty block on the `index`th edge out of `from`.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let middle = self.add_block();
        let edge = &mut self.blocks[from].terminator.edges_mut()[index];
        let onward = std::mem::replace(edge, middle.into());
        self.blocks[middle].terminator = Terminator::Jump(onward);
        middle
    }
}
