//! Rebuilds the module from its entry down, cloning callees into their callers.
//!
//! Each instruction is simplified as it is cloned, and a block is cloned only once an edge leads
//! to it. So of a function that switches on a known argument, only one arm costs anything.
//!
//! Whatever needs to know its work-item or work-group is always inlined; the rest while the budget
//! lasts. Needs: slots promoted, or constants do not flow. Leaves: only functions that are called.

use gantry_ir::analysis::facts::Facts;
use gantry_ir::flow::{Reentry, reentry};
use gantry_ir::{
    Args, Block, Cfg, Dominators, Edge, Error, FuncId, Function, Home, Inlining, Location, Module,
    Op, PrimaryMap, Query, Result, SecondaryMap, Slot, Terminator, Type, Value, ssa,
};
use smallvec::SmallVec;

use super::Context;
use super::peephole::Peephole;

/// A function this short that calls nothing costs no more than a call of it.
const TINY: usize = 12;

/// How many instructions inlining may add where it has no choice.
const MAX_GROWTH: usize = 2_000_000;

/// `budget` is the number of instructions that may be cloned before calls are left as calls.
pub fn inline(module: &mut Module, facts: &Facts, budget: usize) -> Result<()> {
    module.functions.values_mut().for_each(ssa::construct);
    let callees = describe(module);
    let size: usize = callees.values().map(|callee| callee.size).sum();
    let mut inliner = Inliner {
        callees: &callees,
        budget,
        limit: size + budget.max(MAX_GROWTH),
        spent: 0,
        was_cloned: SecondaryMap::new(),
        kept: PrimaryMap::from_iter([Module::ENTRY]),
        new_ids: SecondaryMap::new(),
    };
    let context = Context { facts, globals: &module.globals };
    let mut functions = PrimaryMap::new();
    while let Some(&id) = inliner.kept.get(functions.next_key()) {
        functions.push(inliner.rebuild(id, context)?);
    }
    module.functions = functions;
    Ok(())
}

/// A function as it was given, and what the inliner asks about it.
struct Callee<'a> {
    function: &'a Function,
    /// Reverse postorder, with each block's kind and immediate dominator.
    order: Vec<(Block, Reentry, Option<Block>)>,
    size: usize,
    is_leaf: bool,
    call_sites: usize,
    needs_kernel: bool,
}

fn describe(module: &Module) -> PrimaryMap<FuncId, Callee<'_>> {
    let mut callers = SecondaryMap::<FuncId, Vec<FuncId>>::new();
    let mut bound_to_kernel = Vec::new();
    let mut callees = PrimaryMap::new();
    for (id, function) in &module.functions {
        let cfg = Cfg::new(function);
        let tree = Dominators::new(&cfg);
        let (mut size, mut is_leaf) = (cfg.order().len(), true);
        for &value in cfg.order().iter().flat_map(|&block| &function.blocks[block].insts) {
            size += 1;
            match function.op(value) {
                Op::Call(callee) => {
                    callers[callee].push(id);
                    is_leaf = false;
                }
                op if needs_kernel(module, op) => bound_to_kernel.push(id),
                _ => {}
            }
        }
        let describe = |&block| (block, reentry(&cfg, &tree, block), tree.parent(block));
        let order = cfg.order().iter().map(describe).collect();
        callees.push(Callee { function, order, size, is_leaf, call_sites: 0, needs_kernel: false });
    }
    for (id, callee) in &mut callees {
        callee.call_sites = callers[id].len();
    }
    while let Some(id) = bound_to_kernel.pop() {
        if !std::mem::replace(&mut callees[id].needs_kernel, true) {
            bound_to_kernel.extend(&callers[id]);
        }
    }
    callees
}

fn needs_kernel(module: &Module, op: Op) -> bool {
    match op {
        Op::Argument(_) => true,
        Op::Query(query) => query != Query::Launch,
        Op::GlobalAddr(global) => module.globals[global].home == Home::Group,
        _ => op.is_convergent(),
    }
}

struct Inliner<'a> {
    callees: &'a PrimaryMap<FuncId, Callee<'a>>,
    budget: usize,
    limit: usize,
    /// The instructions and blocks looked at so far.
    spent: usize,
    was_cloned: SecondaryMap<FuncId, bool>,
    /// For each function of the new module, the old one.
    kept: PrimaryMap<FuncId, FuncId>,
    new_ids: SecondaryMap<FuncId, Option<FuncId>>,
}

impl<'a> Inliner<'a> {
    fn rebuild(&mut self, id: FuncId, context: Context<'_>) -> Result<Function> {
        let source = self.callees[id].function;
        let params: Vec<Type> = source.params().iter().map(|&param| source.ty(param)).collect();
        let mut function = Function::new(source.name.clone(), &params, source.result);
        function.inlining = source.inlining;
        let mut frames = vec![Frame::new(&self.callees[id], function.params())];
        let mut out = Peephole::new(&mut function, context, None);
        while let [callers @ .., frame] = frames.as_mut_slice() {
            self.spent += 1;
            if self.spent > self.limit {
                return Err(Error::Resources(format!(
                    "inlining what uses barriers or work-item functions would add more than \
                     {MAX_GROWTH} instructions to `{}`",
                    source.name
                )));
            }
            if let Some((&value, rest)) = frame.remaining.split_first() {
                frame.remaining = rest;
                let callee = self.clone_inst(&mut out, frame, value);
                frames.extend(callee);
                continue;
            }
            if frame.is_in_block {
                frame.clone_terminator(&mut out, callers.is_empty());
            }
            if !frame.enter_next_block(&mut out) {
                let exit = std::mem::take(&mut frame.exit);
                if let Some(caller) = callers.last_mut() {
                    caller.resume(&mut out, exit);
                }
                frames.pop();
            }
        }
        Ok(function)
    }

    /// Gives the callee's frame if `value` is a call to inline.
    fn clone_inst(
        &mut self,
        out: &mut Peephole<'_>,
        frame: &mut Frame<'a>,
        value: Value,
    ) -> Option<Frame<'a>> {
        let source = frame.callee.function;
        let mut inst = source.values[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = frame.translate(out, *arg));
        if inst.location.line == 0 {
            inst.location = frame.called_at;
        }
        match &mut inst.op {
            Op::Call(id) if self.should_inline(*id) => {
                self.was_cloned[*id] = true;
                frame.call = Some(value);
                let callee = Frame::new(&self.callees[*id], &inst.args);
                return Some(Frame { called_at: inst.location, ..callee });
            }
            Op::Call(id) => *id = *self.new_ids[*id].get_or_insert_with(|| self.kept.push(*id)),
            Op::SlotAddr(slot) => {
                let clone = || out.function.slots.push(source.slots[*slot].clone());
                *slot = *frame.slots[*slot].get_or_insert_with(clone);
            }
            _ => {}
        }
        frame.values[value] = Some(out.push(inst));
        None
    }

    fn should_inline(&self, id: FuncId) -> bool {
        let callee = &self.callees[id];
        let adds_nothing =
            callee.is_leaf && callee.size <= TINY || callee.call_sites == 1 && !self.was_cloned[id];
        callee.needs_kernel
            || match callee.function.inlining {
                Inlining::Never => false,
                Inlining::Always => adds_nothing || self.spent / 2 < self.budget,
                Inlining::Unspecified => adds_nothing || self.spent < self.budget,
            }
    }
}

/// The clone of a block, and the edges that lead to it so far.
#[derive(Clone, Default)]
struct Target {
    block: Option<Block>,
    ways_in: SmallVec<[(Block, usize); 2]>,
    /// Whether it was cloned to its end, so that all its values have clones.
    is_complete: bool,
}

impl Target {
    fn block(&mut self, function: &mut Function) -> Block {
        *self.block.get_or_insert_with(|| function.add_block())
    }

    /// The `index`th edge out of the current block.
    fn edge(&mut self, out: &mut Peephole<'_>, index: usize, args: Args) -> Edge {
        self.ways_in.push((out.block, index));
        Edge { block: self.block(out.function), args }
    }

    /// Moves on to this block, and gives the values of its parameters.
    fn enter(&mut self, out: &mut Peephole<'_>, reentry: Reentry, params: &[Type]) -> Args {
        out.block = self.block(out.function);
        if let (Reentry::Never, &[(from, index)]) = (reentry, self.ways_in.as_slice()) {
            let terminator = &mut out.function.blocks[from].terminator;
            if matches!(terminator, Terminator::Jump(_)) {
                out.block = from;
            }
            return std::mem::take(&mut terminator.edges_mut()[index].args);
        }
        let values = params.iter().enumerate().map(|(position, &ty)| {
            let param = out.function.add_param(out.block, ty);
            let mut args = self.ways_in.iter().map(|&(from, index)| {
                out.function.blocks[from].terminator.edges()[index].args[position]
            });
            let first = args.next().filter(|_| reentry == Reentry::Never);
            first.filter(|&first| args.all(|arg| arg == first)).unwrap_or(param)
        });
        values.collect()
    }
}

/// One clone of a function, in the making.
struct Frame<'a> {
    callee: &'a Callee<'a>,
    /// The current block's index in the callee's order.
    position: usize,
    /// Whether the current block's end can be reached.
    is_in_block: bool,
    remaining: &'a [Value],
    /// The call that the frame above stands for.
    call: Option<Value>,
    /// For code that has no place of its own, such as the built-in library's.
    called_at: Location,
    values: SecondaryMap<Value, Option<Value>>,
    slots: SecondaryMap<Slot, Option<Slot>>,
    targets: SecondaryMap<Block, Target>,
    /// Where returns lead.
    exit: Target,
}

impl<'a> Frame<'a> {
    fn new(callee: &'a Callee<'a>, args: &[Value]) -> Self {
        let function = callee.function;
        let mut frame = Self {
            callee,
            position: 0,
            is_in_block: true,
            remaining: &function.blocks[function.entry].insts,
            call: None,
            called_at: Location::default(),
            values: SecondaryMap::with_capacity(function.values.len()),
            slots: SecondaryMap::new(),
            targets: SecondaryMap::new(),
            exit: Target::default(),
        };
        frame.bind(function.params(), args);
        frame
    }

    fn bind(&mut self, values: &[Value], clones: &[Value]) {
        for (&value, &clone) in values.iter().zip(clones) {
            self.values[value] = Some(clone);
        }
    }

    fn translate(&mut self, out: &mut Peephole<'_>, value: Value) -> Value {
        let source = self.callee.function;
        *self.values[value]
            .get_or_insert_with(|| out.function.intern(source.op(value), source.ty(value)))
    }

    fn clone_terminator(&mut self, out: &mut Peephole<'_>, is_outermost: bool) {
        let block = self.callee.order[self.position].0;
        let terminator = &self.callee.function.blocks[block].terminator;
        let operand = terminator.operand().map(|value| self.translate(out, value));
        let outcome = operand.and_then(|value| out.bits(value));
        let mut clone = |edge: &Edge, index| {
            let args = edge.args.iter().map(|&arg| self.translate(out, arg)).collect();
            self.targets[edge.block].edge(out, index, args)
        };
        let terminator = match (terminator, operand, outcome) {
            (Terminator::Jump(edge), ..) => Terminator::Jump(clone(edge, 0)),
            (Terminator::Branch(_, edges), _, Some(holds)) => {
                Terminator::Jump(clone(&edges[usize::from(holds == 0)], 0))
            }
            (Terminator::Branch(_, [yes, no]), Some(condition), _) => {
                Terminator::Branch(condition, [clone(yes, 0), clone(no, 1)])
            }
            (Terminator::Return(_), ..) if is_outermost => Terminator::Return(operand),
            (Terminator::Return(_), ..) => {
                Terminator::Jump(self.exit.edge(out, 0, operand.into_iter().collect()))
            }
            _ => Terminator::Unreachable,
        };
        out.function.blocks[out.block].terminator = terminator;
        self.targets[block].is_complete = true;
    }

    /// Tells whether there was one.
    fn enter_next_block(&mut self, out: &mut Peephole<'_>) -> bool {
        let source = self.callee.function;
        loop {
            self.position += 1;
            let Some(&(block, reentry, Some(parent))) = self.callee.order.get(self.position) else {
                return false;
            };
            let may_be_entered =
                reentry == Reentry::Irreducible && self.targets[parent].is_complete;
            if may_be_entered || !self.targets[block].ways_in.is_empty() {
                let data = &source.blocks[block];
                let types: SmallVec<[_; 8]> = data.params.iter().map(|&it| source.ty(it)).collect();
                let clones = self.targets[block].enter(out, reentry, &types);
                self.bind(&data.params, &clones);
                if reentry != Reentry::Never {
                    out.function.blocks[out.block].unroll = data.unroll;
                }
                (self.remaining, self.is_in_block) = (&data.insts, true);
                return true;
            }
        }
    }

    /// Carries on after the inlined call, if it ever returns.
    fn resume(&mut self, out: &mut Peephole<'_>, mut exit: Target) {
        let call = self.call.take().expect("the frame above was made for a call");
        if exit.ways_in.is_empty() {
            (self.remaining, self.is_in_block) = (&[], false);
            return;
        }
        let result = Some(self.callee.function.ty(call)).filter(|ty| !ty.is_void());
        let clones = exit.enter(out, Reentry::Never, result.as_slice());
        self.bind(&[call], &clones);
    }
}
