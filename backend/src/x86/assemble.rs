//! Encodes the body of each block with the registers that the allocator chose.

use std::ops::Range;

use gantry_ir::{FuncId, Location};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output};

use super::code::{Action, Code};
use super::encode::{Address, Base, Immediate, Instruction, Rm};
use super::frame::{self, Frame, VZEROUPPER};
use super::mirrors::Mirrors;
use super::opcodes::CALL;
use crate::debug::frames::FrameChange;

const CALL_RELATIVE: u8 = 0xe8;

/// What four bytes of an instruction must come to point at.
#[derive(Clone, Copy)]
pub enum Reference {
    /// They hold an offset into the pool, less their distance to the end of the instruction.
    Pool,
    Function(FuncId),
}

/// What a debugger must know of the code from some offset on.
pub enum Note {
    Source(Location),
    Frame(FrameChange),
}

/// A block without its jumps, as ranges of the [`Assembly`].
pub struct Body {
    pub bytes: Range<usize>,
    pub references: Range<usize>,
    pub notes: Range<usize>,
}

#[derive(Default)]
pub struct Assembly {
    pub bytes: Vec<u8>,
    pub references: Vec<(usize, Reference)>,
    pub notes: Vec<(usize, Note)>,
    pub bodies: Vec<Body>,
}

impl Assembly {
    /// Says how the instructions so far have changed the frame.
    pub fn note_frame(&mut self, change: FrameChange) {
        self.notes.push((self.bytes.len(), Note::Frame(change)));
    }
}

pub fn assemble(code: &Code, allocation: &Output, frame: &Frame) -> Assembly {
    let mut assembler =
        Assembler { frame, vector_bytes: code.vector_bytes, out: Assembly::default() };
    for block in (0..code.blocks.len()).map(Block::new) {
        let Assembly { bytes, references, notes, .. } = &assembler.out;
        let (start, mut location) = ((bytes.len(), references.len(), notes.len()), None);
        if block.index() == 0 {
            frame.enter(&mut assembler.out);
        }
        let mut mirrors = Mirrors::default();
        for item in allocation.block_insts_and_edits(code, block) {
            match item {
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    if let Some(from) = mirrors.copy(from, to) {
                        assembler.copy(from, to);
                    }
                }
                InstOrEdit::Inst(inst) => {
                    let (data, out) = (&code.insts[inst.index()], &mut assembler.out);
                    if location.replace(data.location) != Some(data.location) {
                        out.notes.push((out.bytes.len(), Note::Source(data.location)));
                    }
                    assembler
                        .action(&data.action, &mirrors.run(data, allocation.inst_allocs(inst)));
                }
            }
        }
        let Assembly { bytes, references, notes, bodies } = &mut assembler.out;
        bodies.push(Body {
            bytes: start.0..bytes.len(),
            references: start.1..references.len(),
            notes: start.2..notes.len(),
        });
    }
    assembler.out
}

struct Assembler<'f> {
    frame: &'f Frame,
    vector_bytes: u32,
    out: Assembly,
}

impl Assembler<'_> {
    fn rm(&self, allocation: Allocation) -> Rm {
        match allocation.as_stack() {
            Some(slot) => self.frame.slot(slot),
            None => Rm::Register(number(allocation)),
        }
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        match (from.as_reg(), to.as_reg()) {
            (_, Some(to)) => frame::load(to, self.rm(from), self.vector_bytes, &mut self.out.bytes),
            (Some(from), None) => {
                frame::store(self.rm(to), from, self.vector_bytes, &mut self.out.bytes)
            }
            (None, None) => unreachable!("the allocator moves between slots through a register"),
        }
    }

    fn action(&mut self, action: &Action, operands: &[Allocation]) {
        match *action {
            Action::Run(ref instructions) => {
                instructions
                    .iter()
                    .for_each(|&instruction| self.instruction(instruction, operands));
            }
            Action::Call(callee) => {
                self.out.references.push((self.out.bytes.len() + 1, Reference::Function(callee)));
                self.out.bytes.extend([CALL_RELATIVE, 0, 0, 0, 0]);
            }
            Action::CallIndirect => {
                self.out.bytes.extend(VZEROUPPER);
                Instruction::new(CALL, None, self.rm(operands[operands.len() - 1]))
                    .encode(&mut self.out.bytes);
            }
            Action::Return => self.frame.leave(&mut self.out),
            Action::Enter | Action::Jump | Action::Branch(_) => {}
        }
    }

    fn instruction(&mut self, virtual_form: Instruction, operands: &[Allocation]) {
        let register = |index: u8| number(operands[usize::from(index)]);
        let Instruction { opcode, reg, vvvv, rm, immediate, mask, zeroes } = virtual_form;
        let rm = match rm {
            Rm::Register(index) => self.rm(operands[usize::from(index)]),
            Rm::Memory(address) => Rm::Memory(address.map(register)),
        };
        let immediate = match immediate {
            Immediate::Register(index) => Immediate::Register(register(index)),
            other => other,
        };
        let (reg, vvvv, bytes) = (reg.map(register), vvvv.map(register), &mut self.out.bytes);
        let field =
            Instruction { opcode, reg, vvvv, rm, immediate, mask: mask.map(register), zeroes }
                .encode(bytes);
        if let Rm::Memory(Address { base: Base::Pool, displacement, .. }) = rm {
            let from_end = displacement - (bytes.len() - field) as i32;
            bytes[field..field + 4].copy_from_slice(&from_end.to_le_bytes());
            self.out.references.push((field, Reference::Pool));
        }
    }
}

fn number(allocation: Allocation) -> u8 {
    allocation.as_reg().expect("the operand asked for a register").hw_enc() as u8
}
