//! The order in which linearised code visits blocks.
//!
//! It is a preorder of the dominator tree, except that a loop's exits hang from its preheader.
//! So edges other than back edges go forward, and the blocks of a loop, like those that a block
//! dominates, are contiguous. That is what lets linearisation keep SSA form (Moll and Hack).

use smallvec::SmallVec;

use crate::{
    Block, Cfg, Dominators, EntitySet, Function, Loops, SecondaryMap, Terminator, Value, edit, ssa,
};

#[derive(Clone)]
pub struct Order {
    pub blocks: Vec<Block>,
    pub loops: Loops,
    position: SecondaryMap<Block, u32>,
    parent: SecondaryMap<Block, Option<Block>>,
    children: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

/// Gives `function` the form that [`Order`] needs: reducible, with canonical loops whose latches
/// only jump.
pub fn prepare(function: &mut Function) {
    edit::make_reducible(function);
    edit::canonicalize_loops(function);
    let cfg = Cfg::new(function);
    drop_constant_params(function, &cfg);
    for &block in cfg.order() {
        let Terminator::Branch(_, edges) = &function.blocks[block].terminator else { continue };
        let goes_back = edges.each_ref().map(|e| cfg.position(e.block) <= cfg.position(block));
        for index in (0..2).filter(|&index| goes_back[index]) {
            function.split_edge(block, index);
        }
    }
}

/// A [`prepare`]d copy, for an analysis that must not change `function`.
pub fn prepared(function: &Function) -> Function {
    let mut copy = function.clone();
    prepare(&mut copy);
    copy
}

/// A new preheader may merge one constant from several paths, which would seem to vary.
fn drop_constant_params(function: &mut Function, cfg: &Cfg) {
    let mut dropped = EntitySet::new();
    for &block in &cfg.order()[1..] {
        for (index, param) in function.blocks[block].params.clone().into_iter().enumerate() {
            let args: SmallVec<[Value; 4]> = ssa::arguments(function, cfg, block, index).collect();
            let is_shared = args.len() > 1 || function.op(args[0]).is_floating();
            if is_shared && args.iter().all(|&arg| arg == args[0]) {
                function.replace(param, args[0]);
                dropped.insert(param);
            }
        }
    }
    if !dropped.is_empty() {
        ssa::retain_params(function, cfg, |_, param| !dropped.contains(param));
        function.forward_copies();
    }
}

impl Order {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let mut parent = SecondaryMap::new();
        let mut children = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        for &block in cfg.order() {
            let Some(dominator) = dominators.parent(block) else { continue };
            let left = loops.around(dominator).take_while(|&id| !loops.contains(id, block)).last();
            let above = left.and_then(|id| dominators.parent(loops[id].header));
            parent[block] = above.or(Some(dominator));
            children[above.unwrap_or(dominator)].push(block);
        }

        let mut blocks = Vec::with_capacity(cfg.order().len());
        let mut position = SecondaryMap::new();
        let mut stack = vec![function.entry];
        while let Some(block) = stack.pop() {
            position[block] = blocks.len() as u32;
            blocks.push(block);
            stack.extend(children[block].iter().rev());
        }
        Self { blocks, loops, position, parent, children }
    }

    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// The position after the last block, where lanes that have returned wait.
    pub fn end(&self) -> u32 {
        self.blocks.len() as u32
    }

    /// The most blocks that lanes could be waiting for at one time, if every branch diverged.
    pub fn most_awaited(&self, function: &Function) -> usize {
        let mut since = vec![None; self.blocks.len()];
        for &from in &self.blocks {
            for to in function.successors(from) {
                let left = self.loops.around(from).take_while(|&id| !self.loops.contains(id, to));
                let start = self.position(left.last().map_or(from, |id| self.loops[id].header));
                let earliest = &mut since[self.position(to) as usize];
                *earliest = Some(start.min(earliest.unwrap_or(start)));
            }
        }
        let mut changes = vec![0; self.blocks.len()];
        for (end, start) in since.into_iter().enumerate() {
            if let Some(start) = start.map(|start| start as usize).filter(|&start| start < end) {
                changes[start] += 1;
                changes[end] -= 1;
            }
        }
        let counts = changes.into_iter().scan(0, |count: &mut usize, change| {
            *count = count.strict_add_signed(change);
            Some(*count)
        });
        counts.max().unwrap_or(0)
    }

    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    pub fn children(&self, block: Block) -> &[Block] {
        &self.children[block]
    }
}
