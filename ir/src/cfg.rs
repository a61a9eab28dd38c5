//! The reachable blocks of a function, in reverse postorder, and their predecessors.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, Function};

/// A snapshot: it is computed again after edges change.
pub struct Cfg {
    order: Vec<Block>,
    position: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

const UNREACHABLE: u32 = u32::MAX;

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let mut order = postorder(function);
        order.reverse();
        let mut position = SecondaryMap::with_default(UNREACHABLE);
        let mut predecessors = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        position.resize(function.blocks.len());
        predecessors.resize(function.blocks.len());
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
            for successor in function.successors(block) {
                if predecessors[successor].last() != Some(&block) {
                    predecessors[successor].push(block);
                }
            }
        }
        Self { order, position, predecessors }
    }

    /// Reverse postorder. Where there is a choice, a branch's first edge comes first.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block's index in [`Self::order`].
    pub fn position(&self, block: Block) -> usize {
        self.position[block] as usize
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block] != UNREACHABLE
    }

    /// Each reachable predecessor once, even one with two edges here, in reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }
}

fn postorder(function: &Function) -> Vec<Block> {
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut seen = EntitySet::with_capacity(function.blocks.len());
    seen.insert(function.entry);
    let mut stack = vec![(function.entry, function.successors(function.entry))];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(next) if seen.insert(next) => stack.push((next, function.successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order
}
