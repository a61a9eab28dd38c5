//! What the inliner asks about each function.

use gantry_ir::analysis::facts::Facts;
use gantry_ir::flow::{Reentry, reentry};
use gantry_ir::{
    Block, Cfg, Dominators, FuncId, Function, Home, Module, Op, PrimaryMap, Query, Type,
};

/// The most values that a function is passed so that it need not be inlined.
const MAX_CAPTURES: usize = 32;

/// An operation that only the kernel itself can make, such as a query of an id.
pub type Capture = (Op, Type);

pub struct Callee<'a> {
    pub id: FuncId,
    pub function: &'a Function,
    /// Reverse postorder, with each block's kind and immediate dominator.
    pub order: Vec<(Block, Reentry, Option<Block>)>,
    pub size: usize,
    pub is_leaf: bool,
    pub call_sites: usize,
    /// What it, or a function that it calls, must be passed if it stays a call.
    pub captures: Vec<Capture>,
    /// It cannot stay a call.
    pub needs_kernel: bool,
}

pub fn describe<'a>(
    module: &'a Module,
    facts: &Facts,
    may_capture: bool,
) -> PrimaryMap<FuncId, Callee<'a>> {
    let mut callees: PrimaryMap<_, _> =
        module.functions.iter().map(|(id, function)| Callee::new(id, function)).collect();
    for id in module.callees_first() {
        let function = &module.functions[id];
        let (mut captures, mut needs_kernel) = (Vec::new(), false);
        for value in function.insts() {
            let own = [(function.op(value), function.ty(value))];
            let new = match own[0].0 {
                Op::Call(callee) => {
                    callees[callee].call_sites += 1;
                    needs_kernel |= callees[callee].needs_kernel;
                    &callees[callee].captures[..]
                }
                // It will fold.
                Op::Query(query)
                    if may_capture
                        && facts.queries.get(&query).is_some_and(|it| it.start() == it.end()) =>
                {
                    continue;
                }
                op if is_capture(module, op) => &own,
                op => {
                    needs_kernel |= op.is_convergent();
                    continue;
                }
            };
            for capture in new {
                if captures.len() <= MAX_CAPTURES && !captures.contains(capture) {
                    captures.push(*capture);
                }
            }
        }
        needs_kernel |= captures.len() > if may_capture { MAX_CAPTURES } else { 0 };
        (callees[id].captures, callees[id].needs_kernel) = (captures, needs_kernel);
    }
    callees
}

fn is_capture(module: &Module, op: Op) -> bool {
    match op {
        Op::Argument(_) => true,
        Op::Query(query) => query != Query::Launch,
        Op::GlobalAddr(global) => module.globals[global].home == Home::Group,
        _ => false,
    }
}

impl<'a> Callee<'a> {
    fn new(id: FuncId, function: &'a Function) -> Self {
        let cfg = Cfg::new(function);
        let tree = Dominators::new(&cfg);
        let describe = |&block| (block, reentry(&cfg, &tree, block), tree.parent(block));
        let insts = || cfg.order().iter().flat_map(|&block| &function.blocks[block].insts);
        Self {
            id,
            function,
            order: cfg.order().iter().map(describe).collect(),
            size: cfg.order().len() + insts().count(),
            is_leaf: !insts().any(|&value| matches!(function.op(value), Op::Call(_))),
            call_sites: 0,
            captures: Vec::new(),
            needs_kernel: false,
        }
    }
}
