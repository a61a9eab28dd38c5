//! The forest of natural loops. A cycle with several entries is no loop: it makes the function
//! irreducible.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::{Block, Cfg, Dominators};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// The blocks that lead back to the header.
    pub latches: Vec<Block>,
    /// Its blocks and those of inner loops, in reverse postorder, so the header first.
    pub blocks: Vec<Block>,
    pub is_innermost: bool,
}

#[derive(Clone)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    reducible: bool,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut forest =
            Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new(), reducible: true };
        for &header in cfg.order().iter().rev() {
            let retreating = cfg.predecessors(header).iter().copied();
            let retreating = retreating.filter(|&from| cfg.position(from) >= cfg.position(header));
            let (latches, strays): (Vec<_>, Vec<_>) =
                retreating.partition(|&from| dominators.dominates(header, from));
            forest.reducible &= strays.is_empty();
            if !latches.is_empty() {
                forest.discover(cfg, header, latches);
            }
        }
        for id in forest.loops.keys().rev() {
            forest.loops[id].depth = forest[id].parent.map_or(1, |parent| forest[parent].depth + 1);
        }
        for &block in cfg.order() {
            let mut around = forest.innermost[block];
            while let Some(id) = around {
                forest.loops[id].blocks.push(block);
                around = forest[id].parent;
            }
        }
        forest
    }

    /// Claims the blocks that reach `latches` without passing `header`. Inner loops are known.
    fn discover(&mut self, cfg: &Cfg, header: Block, latches: Vec<Block>) {
        let mut pending = latches.clone();
        let blocks = Vec::new();
        let data = LoopData { header, parent: None, depth: 0, latches, blocks, is_innermost: true };
        let id = self.loops.push(data);
        self.innermost[header] = Some(id);
        while let Some(block) = pending.pop() {
            match self.around(block).last() {
                None => {
                    self.innermost[block] = Some(id);
                    pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    self.loops[id].is_innermost = false;
                    pending.extend(cfg.predecessors(self[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// Every loop, inner ones before those around them.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self[id].parent)
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self[id].header == block)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).any(|around| around == id)
    }

    /// How many loops are around `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |id| self[id].depth)
    }

    pub fn is_reducible(&self) -> bool {
        self.reducible
    }
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
