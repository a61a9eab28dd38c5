//! A function's stack frame, and the code that makes and unmakes it.
//!
//! From the stack pointer up: the staging area, the spill slots, the saved registers. The stack
//! pointer is a multiple of 64 throughout, and no register is given up as a frame pointer.

use regalloc2::{Edit, Function, OperandKind, Output, PReg, PRegSet, SpillSlot};

use super::assemble::Assembly;
use super::code::{ALIGN, Action, Code, GENERAL, MASK, RAX, SLOT_BYTES, VECTOR, general};
use super::encode::{Address, Base, Immediate, Instruction, RSP, Rm};
use super::opcodes::{
    ADD_IMM, AND_IMM, KMOV, KMOV_TO, LEA, MOV, MOV_TO, Opcode, SUB_IMM, VMOVUPS, VMOVUPS_TO,
};
use super::slots::Slots;
use crate::debug::frames::{FrameChange, RETURN_ADDRESS_BYTES};
use crate::debug::windows::MACHINE_FRAME;

/// A frame that is any larger touches each page in turn, so as not to step over a guard page.
const PAGE_BYTES: usize = 4096;

/// At the top of the entry's frame: room for the caller's stack pointer, and a [`MACHINE_FRAME`].
const LINK_BYTES: usize = 32;

/// Carries the caller's stack pointer while the entry aligns its own.
const R11: PReg = general(11);

pub const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const RET: u8 = 0xc3;

pub struct Frame {
    is_entry: bool,
    /// The caller may be using more of a register than this function does.
    saved_vector_bytes: u32,
    spills: usize,
    slots: Slots,
    saved: Vec<(PReg, usize)>,
    /// How far the stack pointer moves.
    bytes: usize,
}

impl Frame {
    pub fn new(code: &Code, allocation: &Output, staging_bytes: u32, is_entry: bool) -> Self {
        let free = if is_entry { code.caller_saved() } else { PRegSet::empty().with(RAX) };
        let spills = (staging_bytes as usize).next_multiple_of(ALIGN);
        let slots = Slots::new(code, allocation);
        let mut end = spills + slots.bytes;
        let saved_vector_bytes = code.machine.isa.register_bytes;
        let mut reserve = |register: PReg| {
            let size =
                if register.class() == VECTOR { saved_vector_bytes as usize } else { SLOT_BYTES };
            end = end.next_multiple_of(size) + size;
            (register, end - size)
        };
        let saved =
            (written(code, allocation) & free.invert()).into_iter().map(&mut reserve).collect();
        let aligned =
            (end + if is_entry { LINK_BYTES } else { SLOT_BYTES }).next_multiple_of(ALIGN);
        Self {
            is_entry,
            saved_vector_bytes,
            spills,
            slots,
            saved,
            bytes: aligned - if is_entry { 0 } else { RETURN_ADDRESS_BYTES as usize },
        }
    }

    pub fn total_bytes(&self) -> usize {
        self.bytes + ALIGN
    }

    pub fn slot(&self, slot: SpillSlot) -> Rm {
        stack(self.spills + self.slots.offset(slot))
    }

    pub fn enter(&self, out: &mut Assembly) {
        if self.is_entry {
            load(R11, Rm::Register(RSP), 8, &mut out.bytes);
            out.note_frame(FrameChange::Base(Some(R11.hw_enc() as u8), RETURN_ADDRESS_BYTES));
            adjust(AND_IMM, -(ALIGN as i32), &mut out.bytes);
        }
        let mut made = 0;
        while made < self.bytes {
            let step = (self.bytes - made).min(PAGE_BYTES - ALIGN);
            adjust(SUB_IMM, step as i32, &mut out.bytes);
            made += step;
            if !self.is_entry {
                out.note_frame(FrameChange::Base(None, made as i32 + RETURN_ADDRESS_BYTES));
            }
            if made < self.bytes {
                store(stack(0), RAX, 8, &mut out.bytes);
            }
        }
        if self.is_entry {
            self.link(out);
        }
        for &(register, offset) in &self.saved {
            store(stack(offset), register, self.saved_vector_bytes, &mut out.bytes);
            // No debugger looks for a caller's vector registers.
            if register.class() == GENERAL {
                out.note_frame(FrameChange::SavedFromStack(register.hw_enc() as u8, offset as i32));
            }
        }
    }

    /// Where the entry keeps its caller's stack pointer.
    fn callers_stack(&self) -> usize {
        self.bytes - LINK_BYTES / 2
    }

    fn link(&self, out: &mut Assembly) {
        store(stack(self.callers_stack()), R11, 8, &mut out.bytes);
        if cfg!(windows) {
            for (place, (opcode, offset)) in
                MACHINE_FRAME.into_iter().zip([(MOV, 0), (LEA, RETURN_ADDRESS_BYTES)])
            {
                let source = Rm::Memory(Address::new(Base::Register(R11.hw_enc() as u8), offset));
                Instruction::new(opcode.sized(8), Some(RAX.hw_enc() as u8), source)
                    .encode(&mut out.bytes);
                let place = self.callers_stack().wrapping_add_signed(place as isize);
                store(stack(place), RAX, 8, &mut out.bytes);
            }
        }
        out.note_frame(FrameChange::StoredStack(self.callers_stack() as i32));
    }

    pub fn leave(&self, out: &mut Assembly) {
        for &(register, offset) in &self.saved {
            load(register, stack(offset), self.saved_vector_bytes, &mut out.bytes);
        }
        if self.is_entry {
            out.bytes.extend(VZEROUPPER);
            load(general(RSP.into()), stack(self.callers_stack()), 8, &mut out.bytes);
        } else {
            adjust(ADD_IMM, self.bytes as i32, &mut out.bytes);
        }
        out.note_frame(FrameChange::Left);
        out.bytes.push(RET);
        out.note_frame(FrameChange::Resumed);
    }
}

/// Every register that the body of the function changes.
fn written(code: &Code, allocation: &Output) -> PRegSet {
    let mut written: PRegSet =
        allocation.edits.iter().filter_map(|(_, Edit::Move { to, .. })| to.as_reg()).collect();
    for (index, inst) in code.insts.iter().enumerate() {
        if !matches!(inst.action, Action::Enter) {
            let id = regalloc2::Inst::new(index);
            let operands = inst.operands.iter().zip(allocation.inst_allocs(id));
            let defs = operands.filter(|(operand, _)| operand.kind() == OperandKind::Def);
            written =
                written | code.inst_clobbers(id) | defs.filter_map(|(_, at)| at.as_reg()).collect();
        }
    }
    written
}

fn stack(offset: usize) -> Rm {
    Rm::Memory(Address::new(Base::Stack, offset as i32))
}

fn adjust(opcode: Opcode, by: i32, code: &mut Vec<u8>) {
    let instruction = Instruction::new(opcode.sized(8), None, Rm::Register(RSP));
    Instruction { immediate: Immediate::Long(by), ..instruction }.encode(code);
}

/// Copies a register, or so many `bytes` of a vector, and leaves the flags alone.
pub fn load(to: PReg, from: Rm, bytes: u32, code: &mut Vec<u8>) {
    let opcode = match to.class() {
        GENERAL => MOV.sized(8),
        VECTOR => VMOVUPS.holding(bytes),
        MASK => KMOV.on(64),
    };
    Instruction::new(opcode, Some(to.hw_enc() as u8), from).encode(code);
}

pub fn store(to: Rm, from: PReg, bytes: u32, code: &mut Vec<u8>) {
    let opcode = match from.class() {
        GENERAL => MOV_TO.sized(8),
        VECTOR => VMOVUPS_TO.holding(bytes),
        MASK => KMOV_TO.on(64),
    };
    Instruction::new(opcode, Some(from.hw_enc() as u8), to).encode(code);
}
