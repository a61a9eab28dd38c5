//! Copies of blocks, within their function or from another.

use gantry_ir::{Block, Function, Value};
use rustc_hash::FxHashMap;

/// The copy of each block and value.
#[derive(Default)]
pub struct Clones<'a> {
    /// `None` if they are copied within their function. What was not copied then stands for itself.
    source: Option<&'a Function>,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl<'a> Clones<'a> {
    /// Copies `blocks` within their function. No edge leads to the copies from outside yet.
    pub fn new(function: &mut Function, blocks: &[Block]) -> Self {
        let mut clones = Self::default();
        clones.copy_blocks(function, blocks, None);
        clones
    }

    /// For copies into another function. What they use and do not define is to be bound first.
    pub fn importing(source: &'a Function) -> Self {
        Self { source: Some(source), ..Self::default() }
    }

    /// Copies `blocks`, in which definitions come before their uses. Edges among them lead to the
    /// copies, the others where they did. If the first is to `continue` a block, its instructions
    /// go at the end of that, and its parameters must have been bound.
    pub fn copy_blocks(
        &mut self,
        function: &mut Function,
        blocks: &[Block],
        continued: Option<Block>,
    ) {
        self.blocks.extend(continued.map(|copy| (blocks[0], copy)));
        for &block in blocks {
            self.blocks.entry(block).or_insert_with(|| function.add_block());
        }
        for &block in blocks {
            let (mut data, copy) =
                (self.source.unwrap_or(function).blocks[block].clone(), self.block(block));
            let own_params = if Some(copy) == continued { &mut [][..] } else { &mut data.params };
            for value in own_params.iter_mut().chain(&mut data.insts) {
                *value = self.copy(function, *value);
            }
            data.terminator.map_uses(|value| self.operand(function, value));
            for edge in data.terminator.edges_mut() {
                edge.block = self.block(edge.block);
            }
            if Some(copy) == continued {
                function.blocks[copy].insts.extend(data.insts);
                function.blocks[copy].terminator = data.terminator;
            } else {
                function.blocks[copy] = data;
            }
        }
    }

    /// A copy of one instruction, in no block, that uses the copies made so far.
    pub fn copy(&mut self, function: &mut Function, value: Value) -> Value {
        let mut inst = self.source.unwrap_or(function).values[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.operand(function, *arg));
        let clone = function.values.push(inst);
        self.bind(value, clone);
        clone
    }

    /// Like [`Self::value`], but it also brings constants over from another function.
    pub fn operand(&self, function: &mut Function, value: Value) -> Value {
        match self.source.filter(|source| source.op(value).is_floating()) {
            Some(source) => function.intern(source.op(value), source.ty(value)),
            None => self.value(value),
        }
    }

    pub fn bind(&mut self, value: Value, clone: Value) {
        self.values.insert(value, clone);
    }

    pub fn is_bound(&self, value: Value) -> bool {
        self.values.contains_key(&value)
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    pub fn value(&self, value: Value) -> Value {
        debug_assert!(self.source.is_none() || self.is_bound(value));
        self.values.get(&value).copied().unwrap_or(value)
    }
}
