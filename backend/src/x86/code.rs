//! Machine instructions on virtual registers, in the form that regalloc2 reads.

use std::ops::Range;

use gantry_ir::{FuncId, Location};
use regalloc2::{Block, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::encode::{Immediate, Instruction, RSP, Rm};
use super::opcodes::{Condition, Opcode};
use crate::machine::Machine;

pub const fn general(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

pub const RAX: PReg = general(0);
pub const RCX: PReg = general(1);
pub const RDX: PReg = general(2);

/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub const ARGUMENTS: [PReg; 6] = [general(7), general(6), RDX, RCX, general(8), general(9)];

/// The size of a spill slot. A vector register takes several.
pub const SLOT_BYTES: usize = 8;

/// What the stack and the constant pool are aligned to: the widest register.
pub const ALIGN: usize = 64;

/// regalloc2 has three classes, which serve here in this way.
pub const GENERAL: RegClass = RegClass::Int;
pub const VECTOR: RegClass = RegClass::Float;
pub const MASK: RegClass = RegClass::Vector;

impl Code {
    fn vectors(&self) -> PRegSet {
        (0..self.machine.isa.vector_registers).map(|it| PReg::new(it as usize, VECTOR)).collect()
    }

    /// As a mask, `k0` would mean all lanes.
    fn masks(&self) -> PRegSet {
        (1..8)
            .filter(|_| self.machine.isa.has_mask_registers)
            .map(|it| PReg::new(it, MASK))
            .collect()
    }

    /// The registers that a C function may change.
    pub fn caller_saved(&self) -> PRegSet {
        self.vectors()
            | self.masks()
            | [0, 1, 2, 6, 7, 8, 9, 10, 11].into_iter().map(general).collect()
    }

    pub fn registers(&self) -> MachineEnv {
        let all: PRegSet =
            (0..16).filter(|&number| number != usize::from(RSP)).map(general).collect();
        let free = self.caller_saved();
        // The upper half of the vector registers has only the longer encoding.
        let short: PRegSet = (0..16).map(|number| PReg::new(number, VECTOR)).collect();
        MachineEnv {
            preferred_regs_by_class: [all & free, short, self.masks()],
            non_preferred_regs_by_class: [
                all & free.invert(),
                self.vectors() & short.invert(),
                PRegSet::empty(),
            ],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }
}

pub enum Action {
    /// Instructions that the allocator sees as one. Their registers are indices of operands.
    Run(SmallVec<[Instruction; 1]>),
    /// Defines the parameters.
    Enter,
    Call(FuncId),
    /// Calls the C function at the last operand.
    CallIndirect,
    Jump,
    /// Goes to the first successor if the flags meet the condition.
    Branch(Condition),
    Return,
}

pub struct Inst {
    pub action: Action,
    pub operands: SmallVec<[Operand; 4]>,
    pub location: Location,
}

/// The register of a result, and what becomes of the lanes that a mask leaves out.
#[derive(Clone, Copy)]
pub enum Destination {
    Whole(VReg),
    Merged { to: VReg, mask: Operand, rest: Operand },
    Zeroed { to: VReg, mask: Operand },
}

/// Each field that is set adds its registers to the operands.
impl Inst {
    pub fn new(opcode: Opcode) -> Self {
        Self::of(Action::Run(SmallVec::new())).then(opcode)
    }

    pub fn of(action: Action) -> Self {
        Self { action, operands: SmallVec::new(), location: Location::default() }
    }

    /// Starts another instruction, with no moves allowed before it.
    pub fn then(mut self, opcode: Opcode) -> Self {
        self.instructions().push(Instruction::new(opcode, None, Rm::Register(0)));
        self
    }

    pub fn reg(mut self, operand: Operand) -> Self {
        self.last().reg = Some(self.index(operand));
        self
    }

    pub fn vvvv(mut self, operand: Operand) -> Self {
        self.last().vvvv = Some(self.index(operand));
        self
    }

    pub fn rm(mut self, rm: Rm<Operand>) -> Self {
        self.last().rm = match rm {
            Rm::Register(operand) => Rm::Register(self.index(operand)),
            Rm::Memory(address) => Rm::Memory(address.map(|operand| self.index(operand))),
        };
        self
    }

    pub fn rm_register(self, operand: Operand) -> Self {
        self.rm(Rm::Register(operand))
    }

    /// The `reg` field is read as `input` and written as `output`.
    pub fn tied_reg(mut self, output: VReg, input: Operand) -> Self {
        let index = self.index(input);
        self.reg(Operand::reg_reuse_def(output, index.into()))
    }

    /// The `rm` field is read as `input` and written as `output`.
    pub fn tied_rm(mut self, output: VReg, input: Operand) -> Self {
        let index = self.index(input);
        self.rm_register(Operand::reg_reuse_def(output, index.into()))
    }

    pub fn byte(mut self, byte: u8) -> Self {
        self.last().immediate = Immediate::Byte(byte);
        self
    }

    pub fn long(mut self, value: i32) -> Self {
        self.last().immediate = Immediate::Long(value);
        self
    }

    pub fn fourth(mut self, operand: Operand) -> Self {
        self.last().immediate = Immediate::Register(self.index(operand));
        self
    }

    pub fn under(mut self, mask: Operand) -> Self {
        self.last().mask = Some(self.index(mask));
        self
    }

    /// Sets the `reg` field to where the result goes.
    pub fn result(self, to: Destination) -> Self {
        match to {
            Destination::Whole(to) => self.reg(Operand::reg_def(to)),
            Destination::Merged { to, mask, rest } => self.tied_reg(to, rest).under(mask),
            Destination::Zeroed { to, mask } => {
                let mut inst = self.reg(Operand::reg_def(to)).under(mask);
                inst.last().zeroes = true;
                inst
            }
        }
    }

    /// An operand that no field names.
    pub fn implicit(mut self, operand: Operand) -> Self {
        self.operands.push(operand);
        self
    }

    fn index(&mut self, operand: Operand) -> u8 {
        let known = self.operands.iter().position(|&known| known == operand);
        known.unwrap_or_else(|| {
            self.operands.push(operand);
            self.operands.len() - 1
        }) as u8
    }

    fn instructions(&mut self) -> &mut SmallVec<[Instruction; 1]> {
        match &mut self.action {
            Action::Run(instructions) => instructions,
            _ => unreachable!("only instructions have fields"),
        }
    }

    fn last(&mut self) -> &mut Instruction {
        self.instructions().last_mut().expect("there is an instruction")
    }
}

#[derive(Default)]
pub struct BlockData {
    pub insts: Range<usize>,
    pub params: Vec<VReg>,
    /// What its jump passes on.
    pub args: Vec<VReg>,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub cold: bool,
}

pub struct Code {
    pub machine: Machine,
    /// The size of its widest vector, and so of each spill and move.
    pub vector_bytes: u32,
    pub insts: Vec<Inst>,
    pub blocks: Vec<BlockData>,
    /// The constants, each aligned to its size.
    pub pool: Vec<u32>,
    pub vregs: usize,
}

impl regalloc2::Function for Code {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let Range { start, end } = self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(start), regalloc2::Inst::new(end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].action, Action::Return)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].action, Action::Jump | Action::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    /// Every call defines `rax`, so that is no clobber.
    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        match self.insts[inst.index()].action {
            Action::CallIndirect => self.caller_saved() & PRegSet::empty().with(RAX).invert(),
            _ => PRegSet::empty(),
        }
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.vector_bytes as usize / SLOT_BYTES } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
