//! What must be known of a function before its first instruction is translated.

use gantry_ir::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{MemoryAccess, Op};

use crate::parse::{Id, Instruction, Module};

/// A value that a phi takes from one predecessor.
#[derive(Clone, Copy)]
pub struct Incoming {
    pub phi: Id,
    pub ty: Id,
    pub value: Id,
}

#[derive(Default)]
pub struct Survey {
    /// The position of each label.
    pub labels: FxHashMap<Id, usize>,
    /// By the predecessor's label.
    pub incoming: FxHashMap<Id, Vec<Incoming>>,
    /// The variables that are only loaded and stored whole.
    pub unaddressed: FxHashSet<Id>,
}

/// Visits the instructions that have any effect, from `start` to the end of the function.
fn walk<'m>(
    module: &'m Module,
    start: usize,
    mut visit: impl FnMut(Instruction<'m>) -> Result<()>,
) -> Result<()> {
    let mut inst = module.instruction(start)?;
    while inst.op != Op::FunctionEnd {
        if !module.is_ignored(inst) {
            visit(inst).map_err(|error| inst.blame(error))?;
        }
        inst = module.instruction(inst.end)?;
    }
    Ok(())
}

fn is_volatile(mask: Option<u32>) -> bool {
    mask.is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0)
}

impl Survey {
    pub fn new(module: &Module, start: usize) -> Result<Self> {
        let mut survey = Self::default();
        walk(module, start, |inst| survey.note(inst))?;
        Ok(survey)
    }

    fn note(&mut self, inst: Instruction<'_>) -> Result<()> {
        let mut addressed = inst.uses();
        match inst.op {
            Op::Label => _ = self.labels.insert(inst.word(0)?, inst.position),
            Op::Variable => _ = self.unaddressed.insert(inst.word(1)?),
            Op::Phi => {
                let [ty, phi] = inst.words()?;
                for &[value, from] in inst.skip(2).operands.as_chunks().0 {
                    self.incoming.entry(from).or_default().push(Incoming { phi, ty, value });
                }
            }
            Op::Load if !is_volatile(inst.optional(3)) => addressed = &[],
            Op::Store if !is_volatile(inst.optional(2)) => {
                addressed = addressed.get(1..).unwrap_or(&[])
            }
            _ => {}
        }
        for id in addressed {
            self.unaddressed.remove(id);
        }
        Ok(())
    }
}

/// The pointers that the function may write through or hand on, directly or after arithmetic.
pub fn exposed_pointers(module: &Module, start: usize) -> Result<FxHashSet<Id>> {
    let (mut bases, mut pending) = (FxHashMap::default(), Vec::new());
    walk(module, start, |inst| {
        match inst.op {
            Op::Load => {}
            Op::CopyMemory | Op::CopyMemorySized => pending.push(inst.word(0)?),
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::Bitcast
            | Op::CopyObject
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => {
                bases.insert(inst.word(1)?, inst.word(2)?);
            }
            _ => pending.extend(inst.uses()),
        }
        Ok(())
    })?;
    let mut exposed = FxHashSet::default();
    while let Some(id) = pending.pop() {
        exposed.insert(id);
        pending.extend(bases.remove(&id));
    }
    Ok(exposed)
}
