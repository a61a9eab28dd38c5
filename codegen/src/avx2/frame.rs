//! A function's stack frame, and the code that makes and unmakes it.
//!
//! From the stack pointer up: the staging area, the spill slots, the saved registers. The stack
//! pointer is a multiple of 32 throughout, and no register is given up as a frame pointer.

use regalloc2::{Edit, Function, OperandKind, Output, PReg, PRegSet, RegClass, SpillSlot};

use super::code::{Action, Code, RAX, SLOT_BYTES, VECTOR_BYTES, caller_saved, general};
use super::encode::{Address, Base, Immediate, Instruction, RSP, Rm};
use super::opcodes::{ADD_IMM, AND_IMM, MOV, MOV_TO, Opcode, SUB_IMM, VMOVUPS, VMOVUPS_TO};

/// A frame that is any larger touches each page in turn, so as not to step over a guard page.
const PAGE_BYTES: usize = 4096;

const RETURN_ADDRESS_BYTES: usize = 8;

/// Carries the caller's stack pointer while the entry aligns its own.
const R11: PReg = general(11);

pub const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const RET: u8 = 0xc3;

pub struct Frame {
    is_entry: bool,
    spills: usize,
    saved: Vec<(PReg, usize)>,
    /// How far the stack pointer moves. In the entry, the caller's is in the last slot.
    bytes: usize,
}

impl Frame {
    pub fn new(code: &Code, allocation: &Output, staging_bytes: u32, is_entry: bool) -> Self {
        let free = if is_entry { caller_saved() } else { PRegSet::empty().with(RAX) };
        let spills = (staging_bytes as usize).next_multiple_of(VECTOR_BYTES);
        let mut end = spills + allocation.num_spillslots * SLOT_BYTES;
        let mut reserve = |register: PReg| {
            let size = code.spillslot_size(register.class()) * SLOT_BYTES;
            end = end.next_multiple_of(size) + size;
            (register, end - size)
        };
        let saved =
            (written(code, allocation) & free.invert()).into_iter().map(&mut reserve).collect();
        let aligned = (end + SLOT_BYTES).next_multiple_of(VECTOR_BYTES);
        Self {
            is_entry,
            spills,
            saved,
            bytes: aligned - if is_entry { 0 } else { RETURN_ADDRESS_BYTES },
        }
    }

    pub fn total_bytes(&self) -> usize {
        self.bytes + VECTOR_BYTES
    }

    pub fn slot(&self, slot: SpillSlot) -> Rm {
        stack(self.spills + slot.index() * SLOT_BYTES)
    }

    pub fn enter(&self, code: &mut Vec<u8>) {
        if self.is_entry {
            load(R11, Rm::Register(RSP), code);
            adjust(AND_IMM, -(VECTOR_BYTES as i32), code);
        }
        let mut left = self.bytes;
        while left > PAGE_BYTES - VECTOR_BYTES {
            adjust(SUB_IMM, (PAGE_BYTES - VECTOR_BYTES) as i32, code);
            store(stack(0), RAX, code);
            left -= PAGE_BYTES - VECTOR_BYTES;
        }
        adjust(SUB_IMM, left as i32, code);
        if self.is_entry {
            store(stack(self.bytes - SLOT_BYTES), R11, code);
        }
        for &(register, offset) in &self.saved {
            store(stack(offset), register, code);
        }
    }

    pub fn leave(&self, code: &mut Vec<u8>) {
        for &(register, offset) in &self.saved {
            load(register, stack(offset), code);
        }
        if self.is_entry {
            load(general(RSP.into()), stack(self.bytes - SLOT_BYTES), code);
            code.extend(VZEROUPPER);
        } else {
            adjust(ADD_IMM, self.bytes as i32, code);
        }
        code.push(RET);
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

/// Copies a whole register, and leaves the flags alone.
pub fn load(to: PReg, from: Rm, code: &mut Vec<u8>) {
    let opcode = if to.class() == RegClass::Int { MOV.sized(8) } else { VMOVUPS.holding(32) };
    Instruction::new(opcode, Some(to.hw_enc() as u8), from).encode(code);
}

pub fn store(to: Rm, from: PReg, code: &mut Vec<u8>) {
    let opcode =
        if from.class() == RegClass::Int { MOV_TO.sized(8) } else { VMOVUPS_TO.holding(32) };
    Instruction::new(opcode, Some(from.hw_enc() as u8), to).encode(code);
}
