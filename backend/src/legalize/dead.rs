//! Drops the instructions and block parameters that nothing needs, and counts the uses of the rest.
//!
//! Splitting leaves them: registers of which no lane is read, and operands that a recipe saw through.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::lir::{Block, Function, Op, Terminator, Value};

pub fn remove(function: &mut Function) {
    let uses = count_uses(function);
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

fn count_uses(function: &Function) -> SecondaryMap<Value, u32> {
    let mut incoming = SecondaryMap::<Block, SmallVec<[&[Value]; 2]>>::new();
    let mut param_index = SecondaryMap::<Value, u32>::new();
    let mut pending: Vec<Value> = Vec::new();
    for &block in &function.layout {
        let data = &function.blocks[block];
        for (index, &param) in data.params.iter().enumerate() {
            param_index[param] = index as u32;
        }
        let roots = data.insts.iter().map(|&value| &function[value]);
        pending.extend(roots.filter(|inst| inst.op.writes()).flat_map(|inst| &inst.args));
        match &data.terminator {
            Terminator::Jump(to, args) => incoming[*to].push(args),
            other => pending.extend(other.uses()),
        }
    }
    let mut uses = SecondaryMap::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        uses[value] += 1;
        let inst = &function[value];
        if uses[value] > 1 || inst.op.writes() {
            continue;
        }
        pending.extend(&inst.args);
        if inst.op == Op::Param {
            let index = param_index[value] as usize;
            pending.extend(incoming[inst.block].iter().map(|args| args[index]));
        }
    }
    uses
}
