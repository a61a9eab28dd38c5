//! The dominator tree, by the iteration of Cooper, Harvey and Kennedy.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Cfg};

#[derive(Clone, Default)]
struct Node {
    parent: Option<Block>,
    children: SmallVec<[Block; 2]>,
    /// The subtree is `preorder[first..first + size]`.
    first: u32,
    size: u32,
}

pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let order = cfg.order();
        let parents = parent_positions(cfg);
        let mut nodes = SecondaryMap::<Block, Node>::new();
        for (index, &block) in order.iter().enumerate().rev() {
            nodes[block].size += 1;
            if index > 0 {
                let parent = order[parents[index]];
                nodes[block].parent = Some(parent);
                nodes[parent].size += nodes[block].size;
                nodes[parent].children.push(block);
            }
        }
        let mut preorder = order.to_vec();
        for &block in order {
            nodes[block].children.reverse();
            preorder[nodes[block].first as usize] = block;
            let mut next = nodes[block].first + 1;
            for index in 0..nodes[block].children.len() {
                let child = nodes[block].children[index];
                nodes[child].first = next;
                next += nodes[child].size;
            }
        }
        Self { nodes, preorder }
    }

    /// The immediate dominator, which the entry lacks.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> &[Block] {
        &self.nodes[block].children
    }

    /// Every block, each followed at once by those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Whether every path to `b` passes `a`, in constant time. Both are reachable.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let a = &self.nodes[a];
        self.nodes[b].first.wrapping_sub(a.first) < a.size
    }
}

/// For each position in reverse postorder, the position of its immediate dominator.
fn parent_positions(cfg: &Cfg) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut parents = vec![UNKNOWN; cfg.order().len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, &block) in cfg.order().iter().enumerate().skip(1) {
            // Latest first: a join of many early exits then climbs the tree once, not once each.
            let known = cfg.predecessors(block).iter().rev().map(|&from| cfg.position(from));
            let common = known.filter(|&from| parents[from] != UNKNOWN).reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            let common = common.expect("a block follows one of its predecessors");
            changed |= std::mem::replace(&mut parents[index], common) != common;
        }
    }
    parents
}
