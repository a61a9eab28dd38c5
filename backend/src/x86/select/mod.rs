//! Chooses machine instructions for low-level IR.
//!
//! The walk is backwards, so that an instruction sees its users first: one that they have all
//! folded into themselves is never asked for, and an operand that nothing later asked for may be
//! overwritten.
//!
//! Invariant: whatever sets the flags is emitted right before what reads them, after its operands.

mod convert;
mod lanes;
mod logic;
mod masks;
mod memory;
mod operands;
mod scalar;
mod shuffle;
mod shuffle_wide;
mod vector;

use cranelift_entity::{EntitySet, SecondaryMap};
use gantry_ir::{Location, Type};
use regalloc2::{Operand, RegClass, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub use vector::{packed_integer, packed_shift};

use super::code::{ARGUMENTS, Action, BlockData, Code, Inst, RAX, VECTOR};
use crate::lir::{Block, Function, Op, Terminator, Value, WORDS};
use crate::machine::Machine;

pub fn select(function: &Function, machine: Machine) -> Code {
    let widest =
        function.values.values().map(|inst| inst.ty).filter(|ty| !ty.is_bool()).map(Type::bytes);
    let vector_bytes = widest.fold(16, u32::max);
    let (insts, blocks, pool) = Default::default();
    let mut selector = Selector {
        function,
        code: Code { machine, vector_bytes, insts, blocks, pool, vregs: function.values.len() },
        has_evex: machine.isa.has_mask_registers,
        block: function.layout[0],
        location: Location::default(),
        epoch: 0,
        epochs: SecondaryMap::with_capacity(function.values.len()),
        wanted: EntitySet::new(),
        pool: FxHashMap::default(),
        owed: Vec::new(),
    };
    let mut numbers = SecondaryMap::<Block, usize>::new();
    for (number, &block) in function.layout.iter().enumerate() {
        numbers[block] = number;
    }
    for &block in function.layout.iter().rev() {
        let successors = function.blocks[block].terminator.successors().iter();
        let successors = successors.map(|&to| regalloc2::Block::new(numbers[to])).collect();
        let data = BlockData { successors, ..selector.block(block) };
        selector.code.blocks.push(data);
    }
    let mut code = selector.code;
    code.insts.reverse();
    code.blocks.reverse();
    for number in 0..code.blocks.len() {
        let backwards = &code.blocks[number].insts;
        code.blocks[number].insts =
            code.insts.len() - backwards.end..code.insts.len() - backwards.start;
        for to in code.blocks[number].successors.clone() {
            code.blocks[to.index()].predecessors.push(regalloc2::Block::new(number));
        }
    }
    code
}

struct Selector<'f> {
    function: &'f Function,
    /// Its instructions and blocks are in reverse until the walk ends.
    code: Code,
    /// With AVX-512, a vector may be in any of 32 registers, so no instruction that lacks an EVEX
    /// form is chosen.
    has_evex: bool,
    block: Block,
    /// That of the instruction in hand.
    location: Location,
    /// How many writes in the block come before the instruction in hand.
    epoch: u32,
    /// The same for each instruction of the block.
    epochs: SecondaryMap<Value, u32>,
    /// The values that the instructions chosen so far need in a register.
    wanted: EntitySet<Value>,
    /// The offset of each constant.
    pool: FxHashMap<SmallVec<[u32; WORDS]>, usize>,
    owed: Vec<OwedConstant>,
}

/// A vector constant that chosen instructions read from a register. It is made as soon as the
/// walk meets an instruction that does not read it, so neighbours share it.
struct OwedConstant {
    register: VReg,
    bytes: u32,
    words: [u32; WORDS],
    is_read_here: bool,
}

impl Selector<'_> {
    fn block(&mut self, block: Block) -> BlockData {
        let data = &self.function.blocks[block];
        (self.block, self.epoch) = (block, 0);
        for &value in &data.insts {
            self.epochs[value] = self.epoch;
            self.epoch += u32::from(self.function[value].op.writes());
        }
        let start = self.code.insts.len();
        self.location = match data.terminator {
            Terminator::Branch(condition, _) => self.function[condition].location,
            _ => Location::default(),
        };
        let args = self.terminator(&data.terminator);
        self.code.insts[start..].reverse();
        self.make_unread_constants();
        for &value in data.insts.iter().rev() {
            if self.wanted.contains(value) || self.function[value].op.writes() {
                let first = self.code.insts.len();
                (self.epoch, self.location) = (self.epochs[value], self.function[value].location);
                self.inst(value);
                self.code.insts[first..].reverse();
                let chosen = self.code.insts.len() - first;
                self.make_unread_constants();
                self.code.insts[first..].rotate_left(chosen);
            }
        }
        self.make_unread_constants();
        let mut params: Vec<_> =
            data.params.iter().map(|&param| self.own_register(param)).collect();
        if block == self.function.layout[0] {
            let defs = params
                .drain(..)
                .zip(ARGUMENTS)
                .map(|(param, at)| Operand::reg_fixed_def(param, at));
            self.push(defs.fold(Inst::of(Action::Enter), Inst::implicit));
        }
        BlockData {
            insts: start..self.code.insts.len(),
            params,
            args,
            cold: data.cold,
            ..BlockData::default()
        }
    }

    fn make_unread_constants(&mut self) {
        for mut constant in std::mem::take(&mut self.owed) {
            if std::mem::take(&mut constant.is_read_here) {
                self.owed.push(constant);
            } else {
                self.vector_constant(constant.register, constant.bytes, constant.words);
            }
        }
    }

    /// Gives the arguments of a jump.
    fn terminator(&mut self, terminator: &Terminator) -> Vec<VReg> {
        let mut passed = Vec::new();
        let inst = match *terminator {
            Terminator::Jump(to, ref args) => {
                for (&arg, &param) in args.iter().zip(&self.function.blocks[to].params) {
                    passed.push(self.own_copy(self.function[param].ty, arg).vreg());
                }
                Inst::of(Action::Jump)
            }
            Terminator::Branch(condition, _) => Inst::of(Action::Branch(self.flags(condition))),
            Terminator::Return(None) => Inst::of(Action::Return),
            Terminator::Return(Some(value)) => {
                Inst::of(Action::Return).implicit(self.fixed(value, RAX))
            }
        };
        self.push(inst);
        passed
    }

    fn inst(&mut self, value: Value) {
        let (to, inst) = (self.own_register(value), &self.function[value]);
        match inst.op {
            Op::Call(callee) => self.call(Action::Call(callee), to, &inst.args, None),
            Op::CallIndirect => {
                self.call(Action::CallIndirect, to, &inst.args[1..], Some(inst.args[0]))
            }
            op if op.reads() || op.writes() => self.access(value),
            Op::Convert(cast, from) => self.convert(to, cast, from, inst.ty, inst.args[0]),
            Op::Compare(_) if !inst.ty.is_vector() => self.truth(to, inst),
            _ if inst.ty.is_bool() || inst.result().is_bool() => self.mask(to, inst),
            _ if inst.ty.is_vector() || inst.ty.is_float() => self.vector(to, inst),
            _ => self.scalar(to, inst),
        }
    }

    fn call(&mut self, action: Action, to: VReg, args: &[Value], address: Option<Value>) {
        let mut call = Inst::of(action).implicit(Operand::reg_fixed_def(to, RAX));
        for (&arg, register) in args.iter().zip(ARGUMENTS).chain(address.iter().zip([RAX])) {
            call = call.implicit(self.fixed(arg, register));
        }
        self.push(call);
    }

    fn push(&mut self, inst: Inst) {
        self.code.insts.push(Inst { location: self.location, ..inst });
    }

    fn temporary(&mut self, class: RegClass) -> VReg {
        self.code.vregs += 1;
        VReg::new(self.code.vregs - 1, class)
    }

    /// A new vector register, filled by `fill`.
    fn vector_temporary(&mut self, fill: impl FnOnce(&mut Self, VReg)) -> VReg {
        let temporary = self.temporary(VECTOR);
        fill(self, temporary);
        temporary
    }
}
