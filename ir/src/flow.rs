//! Small questions about control flow that several passes ask.

use smallvec::SmallVec;

use crate::{BinOp, Block, Cfg, Cond, Dominators, Function, Op, SecondaryMap, Value};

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

pub fn has_barrier(function: &Function, blocks: &[Block]) -> bool {
    let mut insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    insts.any(|&value| function.op(value) == Op::Barrier)
}

/// A condition and its first few parts, with the outcomes that follow from the whole's.
pub fn implied(function: &Function, condition: Value, holds: bool) -> SmallVec<[(Value, bool); 4]> {
    const MAX_PARTS: usize = 24;
    let mut parts = SmallVec::from_slice(&[(condition, holds)]);
    for index in 0..MAX_PARTS {
        let Some(&(part, holds)) = parts.get(index) else { break };
        match (function.op(part), function.args(part), holds) {
            (Op::Binary(BinOp::And), &[a, b], true) | (Op::Binary(BinOp::Or), &[a, b], false) => {
                parts.extend([(a, holds), (b, holds)]);
            }
            (Op::Binary(BinOp::Xor), &[a, b], _) if function.bits(b) == Some(1) => {
                parts.push((a, !holds));
            }
            _ => {}
        }
    }
    parts
}

/// The comparison that holds exactly when `a cond b` does not. Ordered float ones have none.
pub fn inverse(cond: Cond, a: Value, b: Value) -> Option<(Cond, Value, Value)> {
    use Cond::*;
    Some(match cond {
        Eq => (Ne, a, b),
        Ne => (Eq, a, b),
        FEq => (FNe, a, b),
        FNe => (FEq, a, b),
        SLt => (SLe, b, a),
        SLe => (SLt, b, a),
        ULt => (ULe, b, a),
        ULe => (ULt, b, a),
        FLt | FLe | FUnordered => return None,
    })
}
