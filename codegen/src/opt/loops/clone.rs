//! Copies of blocks within their function.

use gantry_ir::{Block, Function, Value};
use rustc_hash::FxHashMap;

/// The copy of each block and value. What was not copied stands for itself.
#[derive(Default)]
pub struct Clones {
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
}

impl Clones {
    /// Copies `blocks`, in which definitions come before their uses. Edges among them lead to the
    /// copies, the others where they did. No edge leads to the copies from outside yet.
    pub fn new(function: &mut Function, blocks: &[Block]) -> Self {
        let mut clones = Self::default();
        clones.blocks.extend(blocks.iter().map(|&block| (block, function.add_block())));
        for &block in blocks {
            let mut data = function.blocks[block].clone();
            for value in data.params.iter_mut().chain(&mut data.insts) {
                *value = clones.copy(function, *value);
            }
            data.terminator.map_uses(|value| clones.value(value));
            for edge in data.terminator.edges_mut() {
                edge.block = clones.block(edge.block);
            }
            function.blocks[clones.block(block)] = data;
        }
        clones
    }

    /// A copy of one instruction, in no block, that uses the copies made so far.
    pub fn copy(&mut self, function: &mut Function, value: Value) -> Value {
        let mut inst = function.values[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        let clone = function.values.push(inst);
        self.bind(value, clone);
        clone
    }

    pub fn bind(&mut self, value: Value, clone: Value) {
        self.values.insert(value, clone);
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}
