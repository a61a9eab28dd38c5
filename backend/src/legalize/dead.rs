//! Drops the instructions and block parameters that nothing needs, and counts the uses of the rest.
//!
//! Splitting leaves them: registers of which no lane is read, and operands that a recipe saw through.

use crate::lir::{Function, Terminator};

pub fn remove(function: &mut Function) {
    let uses = function.count_uses();
    let Function { layout, blocks, values, .. } = function;
    for &block in layout.iter() {
        if let Terminator::Jump(to, args) = &blocks[block].terminator {
            let pairs = args.iter().zip(&blocks[*to].params);
            let live = pairs.filter(|&(_, &param)| uses[param] > 0).map(|(&arg, _)| arg);
            blocks[block].terminator = Terminator::Jump(*to, live.collect());
        }
        blocks[block].insts.retain(|&value| uses[value] > 0 || values[value].op.writes());
    }
    for &block in &layout[1..] {
        blocks[block].params.retain(|&param| uses[param] > 0);
    }
    function.uses = uses;
}
