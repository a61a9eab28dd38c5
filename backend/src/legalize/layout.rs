//! The order of blocks: reverse postorder, with the blocks of each loop kept together.

use gantry_ir::{Block, Cfg, EntitySet, Loops};

pub fn order(cfg: &Cfg, loops: &Loops) -> Vec<Block> {
    let mut order = Vec::with_capacity(cfg.order().len());
    let mut placed = EntitySet::new();
    let mut open = vec![cfg.order().iter()];
    while let Some(blocks) = open.last_mut() {
        match blocks.next() {
            Some(&block) if placed.insert(block) => {
                order.push(block);
                open.extend(loops.headed_by(block).map(|id| loops[id].blocks.iter()));
            }
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    order
}
