//! Remembers which registers still hold what a spill slot does, so that they are read instead.
//!
//! ```text
//! vmovups [rsp+64], ymm7;  vpxor ymm1, ymm2, [rsp+64]   =>   ...;  vpxor ymm1, ymm2, ymm7
//! ```
//!
//! The allocator forgets a register as soon as it has spilled it, and a value that goes through
//! memory is late by about nine cycles. What is known here lasts to the end of a block.

use regalloc2::{Allocation, OperandKind, PReg, SpillSlot};
use smallvec::SmallVec;

use super::code::{Action, Inst};

#[derive(Default)]
pub struct Mirrors(SmallVec<[(PReg, SpillSlot); 16]>);

impl Mirrors {
    /// Notes a move, and gives the best place to take it from. `None` if it would change nothing.
    pub fn copy(&mut self, from: Allocation, to: Allocation) -> Option<Allocation> {
        let pair = from.as_reg().zip(to.as_stack()).or(to.as_reg().zip(from.as_stack()));
        if pair.is_some_and(|pair| self.0.contains(&pair)) {
            return None;
        }
        let source = self.best(from);
        self.forget(to);
        self.0.extend(pair);
        Some(source)
    }

    /// Notes an instruction, and gives the best place for each of its operands.
    pub fn run(&mut self, inst: &Inst, allocations: &[Allocation]) -> SmallVec<[Allocation; 4]> {
        let operands = || inst.operands.iter().map(|it| it.kind()).zip(allocations.iter().copied());
        let results = || operands().filter(|it| it.0 == OperandKind::Def).map(|it| it.1);
        match &inst.action {
            Action::Run(instructions) if instructions.len() == 1 => {}
            // One of several may write a register before another reads it.
            Action::Run(_) => results().for_each(|result| self.forget(result)),
            _ => self.0.clear(),
        }
        let place = |(kind, at)| if kind == OperandKind::Use { self.best(at) } else { at };
        let places = operands().map(place).collect();
        results().for_each(|result| self.forget(result));
        places
    }

    fn best(&self, place: Allocation) -> Allocation {
        let mirror = self.0.iter().find(|it| Some(it.1) == place.as_stack());
        mirror.map_or(place, |it| Allocation::reg(it.0))
    }

    fn forget(&mut self, written: Allocation) {
        self.0.retain(|it| Some(it.0) != written.as_reg() && Some(it.1) != written.as_stack());
    }
}
