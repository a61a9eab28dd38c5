//! Rebuilds the module from its entry down, cloning callees into their callers.
//!
//! Each instruction is simplified as it is cloned, and a block is cloned only once an edge leads
//! to it. So of a function that switches on a known argument, only one arm costs anything.
//!
//! Whatever has barriers or sub-group operations is always inlined; the rest while the budget lasts.
//! Needs: slots promoted, or constants do not flow. Leaves: only functions that are called.

mod callee;
mod frame;
mod selection;

use gantry_ir::analysis::facts::Facts;
use gantry_ir::{
    EntitySet, Error, FuncId, Function, Inlining, Inst, Module, Op, PrimaryMap, Result,
    SecondaryMap, Type, Value, ssa,
};

use self::callee::{Callee, Capture, describe};
use self::frame::Frame;
use self::selection::Tally;
use super::Context;
use super::peephole::Peephole;

/// A function this short that calls nothing costs no more than a call of it.
const TINY: usize = 12;

/// How many instructions inlining may add where it has no choice.
const MAX_GROWTH: usize = 2_000_000;

/// `budget` is the number of instructions that may be cloned before calls are left as calls. What
/// uses ids or local variables is always inlined too.
pub fn inline(module: &mut Module, facts: &Facts, budget: usize) -> Result<()> {
    module.functions.values_mut().for_each(ssa::construct);
    let callees = describe(module, facts, false);
    let context = Context { facts, globals: &module.globals };
    module.functions = Inliner::new(&callees, budget, EntitySet::new()).run(context)?;
    Ok(())
}

/// The same, but if that makes much code, it starts again and leaves out the functions that made
/// it. Those are passed the ids and local variables that they use.
pub fn inline_selectively(module: &mut Module, facts: &Facts, budget: usize) -> Result<()> {
    module.functions.values_mut().for_each(ssa::construct);
    let callees = describe(module, facts, true);
    let context = Context { facts, globals: &module.globals };
    let mut trial = Inliner::new(&callees, budget, EntitySet::new());
    let mut functions = trial.run(context)?;
    let called = selection::left_as_calls(module, &callees, &trial.tallies, trial.spent, budget);
    if !called.is_empty() {
        // What is left out is compiled once, which should not use up the budget.
        let size: usize = callees.values().map(|callee| callee.size).sum();
        functions = Inliner::new(&callees, budget + 2 * size, called).run(context)?;
    }
    module.functions = functions;
    Ok(())
}

struct Inliner<'a> {
    callees: &'a PrimaryMap<FuncId, Callee<'a>>,
    budget: usize,
    limit: usize,
    /// The instructions and blocks looked at so far.
    spent: usize,
    tallies: SecondaryMap<FuncId, Tally>,
    /// The functions that stay calls whatever the budget is.
    called: EntitySet<FuncId>,
    /// For each function of the new module, the old one.
    kept: PrimaryMap<FuncId, FuncId>,
    /// The parameters that stand for captures in the function that is being rebuilt.
    captured: Vec<(Capture, Value)>,
    new_ids: SecondaryMap<FuncId, Option<FuncId>>,
}

impl<'a> Inliner<'a> {
    fn new(
        callees: &'a PrimaryMap<FuncId, Callee<'a>>,
        budget: usize,
        called: EntitySet<FuncId>,
    ) -> Self {
        let size: usize = callees.values().map(|callee| callee.size).sum();
        Self {
            callees,
            budget,
            limit: size + budget.max(MAX_GROWTH),
            spent: 0,
            tallies: SecondaryMap::new(),
            called,
            captured: Vec::new(),
            kept: PrimaryMap::from_iter([Module::ENTRY]),
            new_ids: SecondaryMap::new(),
        }
    }

    fn run(&mut self, context: Context<'_>) -> Result<PrimaryMap<FuncId, Function>> {
        let mut functions = PrimaryMap::new();
        while let Some(&id) = self.kept.get(functions.next_key()) {
            functions.push(self.rebuild(id, context)?);
        }
        Ok(functions)
    }

    fn rebuild(&mut self, id: FuncId, context: Context<'_>) -> Result<Function> {
        let source = self.callees[id].function;
        let params: Vec<Type> = source.params().iter().map(|&param| source.ty(param)).collect();
        let mut function = Function::new(source.name.clone(), &params, source.result);
        function.inlining = source.inlining;
        let mut frames = vec![Frame::new(&self.callees[id], function.params())];
        let captures = self.callees[id].captures.iter().filter(|_| id != Module::ENTRY);
        self.captured =
            captures.map(|&it| (it, function.add_param(function.entry, it.1))).collect();
        let mut out = Peephole::new(&mut function, context, None);
        while let [callers @ .., frame] = frames.as_mut_slice() {
            self.spent += 1;
            if self.spent > self.limit {
                return Err(Error::Resources(format!(
                    "inlining what uses barriers or sub-group operations would add more than \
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
                    self.tallies[frame.callee.id]
                        .add(self.spent - frame.began, self.spent < self.budget);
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
                frame.call = Some(value);
                let mut callee = Frame::new(&self.callees[*id], &inst.args);
                (callee.called_at, callee.began) = (inst.location, self.spent);
                return Some(callee);
            }
            Op::Call(id) => {
                let captures = self.callees[*id].captures.iter();
                inst.args.extend(captures.map(|&(op, ty)| self.push(out, Inst::new(op, ty, &[]))));
                *id = *self.new_ids[*id].get_or_insert_with(|| self.kept.push(*id));
            }
            Op::SlotAddr(slot) => {
                let clone = || out.function.slots.push(source.slots[*slot].clone());
                *slot = *frame.slots[*slot].get_or_insert_with(clone);
            }
            _ => {}
        }
        frame.values[value] = Some(self.push(out, inst));
        None
    }

    fn push(&self, out: &mut Peephole<'_>, inst: Inst) -> Value {
        let param = self.captured.iter().find(|it| it.0 == (inst.op, inst.ty));
        param.map_or_else(|| out.push(inst), |it| it.1)
    }

    fn should_inline(&self, id: FuncId) -> bool {
        let callee = &self.callees[id];
        let adds_nothing = callee.is_leaf && callee.size <= TINY
            || callee.call_sites == 1 && !self.tallies[id].was_cloned;
        callee.needs_kernel
            || match callee.function.inlining {
                Inlining::Never | Inlining::Cold => false,
                _ if self.called.contains(id) => false,
                Inlining::Always => adds_nothing || self.spent / 2 < self.budget,
                Inlining::Unspecified => adds_nothing || self.spent < self.budget,
            }
    }
}
