//! Lets spill slots whose lives do not overlap share a place in the frame.
//!
//! The single-pass allocator gives each value that it spills a slot of its own, so a huge function
//! would walk through megabytes of stack. Here a slot lives from the first to the last instruction,
//! in the order of their numbers, at which its contents may still be read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use regalloc2::{
    Allocation, Block, Edit, Function, InstOrEdit, OperandKind, Output, RegClass, SpillSlot,
};
use smallvec::SmallVec;

use super::code::{Code, SLOT_BYTES, VECTOR};

/// Fewer bytes of slots than this stay in the first-level cache as they are. Tests share them all.
const FEW_BYTES: usize = if cfg!(test) { 1 } else { 8 << 10 };

/// Where the slots are, in bytes.
pub struct Slots {
    /// By a slot's index. Empty if they are where the allocator put them.
    offsets: Vec<u32>,
    pub bytes: usize,
}

#[derive(Clone, Default)]
struct Life {
    is_vector: bool,
    first: usize,
    last: usize,
    /// The blocks that read what it held when they began, and those that write it.
    readers: SmallVec<[Block; 2]>,
    writers: SmallVec<[Block; 2]>,
}

impl Slots {
    pub fn new(code: &Code, allocation: &Output) -> Self {
        let bytes = allocation.num_spillslots * SLOT_BYTES;
        if bytes < FEW_BYTES {
            return Self { offsets: Vec::new(), bytes };
        }
        let (mut lives, spans) = accesses(code, allocation);
        extend_over_blocks(code, &spans, &mut lives);
        let mut slots = Self { offsets: vec![0; allocation.num_spillslots], bytes: 0 };
        // The vectors go first, and so are aligned.
        for (is_vector, size) in [(true, code.vector_bytes as usize), (false, SLOT_BYTES)] {
            slots.place(lives.iter().filter(|it| it.1.is_vector == is_vector), size);
        }
        slots
    }

    pub fn offset(&self, slot: SpillSlot) -> usize {
        self.offsets.get(slot.index()).map_or(slot.index() * SLOT_BYTES, |&it| it as usize)
    }

    fn place<'l>(&mut self, lives: impl Iterator<Item = &'l (SpillSlot, Life)>, size: usize) {
        let mut lives: Vec<_> = lives.collect();
        lives.sort_by_key(|(_, life)| life.first);
        let mut taken = BinaryHeap::new();
        for (slot, life) in lives {
            let is_free = taken.peek().is_some_and(|&Reverse((until, _))| until < life.first);
            let offset = match is_free.then(|| taken.pop()).flatten() {
                Some(Reverse((_, offset))) => offset,
                None => {
                    self.bytes += size;
                    self.bytes - size
                }
            };
            self.offsets[slot.index()] = offset as u32;
            taken.push(Reverse((life.last, offset)));
        }
    }
}

/// Each slot's life as far as its own accesses show it, and the positions where each block starts
/// and ends.
fn accesses(code: &Code, allocation: &Output) -> (Vec<(SpillSlot, Life)>, Vec<[usize; 2]>) {
    let (mut lives, mut spans, mut position) = (Vec::new(), Vec::new(), 0);
    let mut numbers = vec![None; allocation.num_spillslots];
    for block in (0..code.num_blocks()).map(Block::new) {
        let start = position;
        for item in allocation.block_insts_and_edits(code, block) {
            position += 1;
            let mut note = |place: Allocation, class: RegClass, kind: OperandKind| {
                let Some(slot) = place.as_stack() else { return };
                let number = *numbers[slot.index()].get_or_insert_with(|| {
                    let is_vector = class == VECTOR;
                    lives.push((slot, Life { is_vector, first: position, ..Life::default() }));
                    lives.len() - 1
                });
                let life: &mut Life = &mut lives[number].1;
                life.last = position;
                let is_written = life.writers.last() == Some(&block);
                let blocks =
                    if kind == OperandKind::Def { &mut life.writers } else { &mut life.readers };
                if !is_written && blocks.last() != Some(&block) {
                    blocks.push(block);
                }
            };
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    let register = from.as_reg().or(to.as_reg());
                    let class = register.expect("a move goes through a register").class();
                    note(from, class, OperandKind::Use);
                    note(to, class, OperandKind::Def);
                }
                InstOrEdit::Inst(inst) => {
                    let operands =
                        code.inst_operands(inst).iter().zip(allocation.inst_allocs(inst));
                    for kind in [OperandKind::Use, OperandKind::Def] {
                        let alike = operands.clone().filter(|it| it.0.kind() == kind);
                        alike.for_each(|(operand, &place)| note(place, operand.class(), kind));
                    }
                }
            }
        }
        spans.push([start + 1, position]);
    }
    (lives, spans)
}

/// Walks back from each slot's readers to its writers.
fn extend_over_blocks(code: &Code, spans: &[[usize; 2]], lives: &mut [(SpillSlot, Life)]) {
    let mut stops = vec![None; spans.len()];
    for (slot, life) in lives {
        let ends = life.writers.iter().chain(&life.readers);
        ends.for_each(|block| stops[block.index()] = Some(*slot));
        while let Some(block) = life.readers.pop() {
            life.first = life.first.min(spans[block.index()][0]);
            for &source in code.block_preds(block) {
                life.last = life.last.max(spans[source.index()][1]);
                if stops[source.index()].replace(*slot) != Some(*slot) {
                    life.readers.push(source);
                }
            }
        }
    }
}
