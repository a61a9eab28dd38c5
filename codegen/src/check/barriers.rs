//! Tells the monitor of each barrier, and lets it stop a group that has come apart.
//!
//! ```text
//! barrier   =>   arrive; barrier; if !depart { return }
//! ```
//!
//! Items that wait at different barriers cannot all go on from the same one. Functions that reach a
//! barrier are inlined first: then each way to it is a site of its own, and to return is to stop.

use gantry_abi::monitor::{Action, Fences, Inventory, Request};
use gantry_ir::analysis::facts::Facts;
use gantry_ir::{Cast, Cfg, Cond, Module, Op, Result, Scalar, Terminator, Type, Value};
use gantry_spirv::Notes;

use super::emitter::Emitter;
use crate::opt;

pub fn guard(module: &mut Module, notes: &Notes, inventory: &mut Inventory) -> Result<()> {
    let mut insts = module.functions.values().flat_map(|function| function.values.values());
    if !insts.any(|inst| matches!(inst.op, Op::Barrier | Op::SubGroupBarrier)) {
        return Ok(());
    }
    opt::inline(module, &Facts::default(), 0)?;
    let kernel = module.entry_mut();
    let cfg = Cfg::new(kernel);
    let take = |&block| (block, std::mem::take(&mut kernel.blocks[block].insts));
    let blocks: Vec<_> = cfg.order().iter().map(take).collect();
    let mut e = Emitter::new(kernel, inventory, None);
    for (block, insts) in blocks {
        e.b.block = block;
        let terminator = std::mem::take(&mut e.b.function.blocks[block].terminator);
        for value in insts {
            e.b.location = e.b.function.values[value].location;
            let fences = notes.fences.get(&e.b.location).copied().unwrap_or(Fences::ALL);
            match e.b.function.op(value) {
                Op::Barrier => guard_work_group(&mut e, value, fences),
                Op::SubGroupBarrier => guard_sub_group(&mut e, value, fences),
                _ => e.b.keep(value),
            }
        }
        e.b.terminate(terminator);
    }
    Ok(())
}

fn guard_work_group(e: &mut Emitter, barrier: Value, fences: Fences) {
    let site = e.site(Action::Barrier(fences));
    e.ask(Request::Arrive, site, None, &[]);
    e.b.keep(barrier);
    let answer = e.ask(Request::Depart, site, None, &[]);
    let goes_on = e.b.compare_imm(Cond::Ne, answer, 0);
    let [after, stop] = [(); 2].map(|()| e.b.function.add_block());
    e.b.function.blocks[stop].terminator = Terminator::Return(None);
    e.b.branch(goes_on, after, stop);
    e.b.block = after;
}

fn guard_sub_group(e: &mut Emitter, barrier: Value, fences: Fences) {
    let site = e.site(Action::Barrier(fences));
    e.b.keep(barrier);
    let is_here = e.b.truth(true);
    let ballot = e.b.emit(Op::Ballot, Type::I32, &[is_here]);
    let ballot = e.b.convert(Cast::ZExt, Scalar::I64, ballot);
    e.ask(Request::SubGroupBarrier, site, None, &[ballot]);
}
