//! Small questions about control flow that several passes ask.

use gantry_ir::{Block, Cfg, Dominators, Function, SecondaryMap, Value};

/// Which edges lead to a block from itself or from later in reverse postorder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reentry {
    /// None: a walk in order has seen every way in when it gets there.
    Never,
    /// Only from blocks that it dominates, so it is dead if the other ways in are.
    Loop,
    /// From others too.
    Irreducible,
}

pub fn reentry(cfg: &Cfg, dominators: &Dominators, block: Block) -> Reentry {
    let kinds = retreating(cfg, block).map(|from| match dominators.dominates(block, from) {
        true => Reentry::Loop,
        false => Reentry::Irreducible,
    });
    kinds.max().unwrap_or(Reentry::Never)
}

/// The predecessors that do not come before `block`.
pub fn retreating(cfg: &Cfg, block: Block) -> impl Iterator<Item = Block> {
    let latest_first = cfg.predecessors(block).iter().rev().copied();
    latest_first.take_while(move |&from| cfg.position(from) >= cfg.position(block))
}

/// The block that defines each value. Constants have none.
pub fn homes(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Option<Block>> {
    let mut homes = SecondaryMap::with_capacity(function.values.len());
    for &block in cfg.order() {
        let data = &function.blocks[block];
        for &value in data.params.iter().chain(&data.insts) {
            homes[value] = Some(block);
        }
    }
    homes
}

/// Every use of a value in `block`, its terminator's included.
pub fn uses(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    let data = &function.blocks[block];
    let operands = data.insts.iter().flat_map(|&value| function.args(value).iter().copied());
    operands.chain(data.terminator.uses())
}
