//! Loads, stores, gathers and atomics.

use gantry_ir::{AtomicOp, BinOp, Scalar, Type};
use regalloc2::{Operand, VReg};

use super::super::code::{Destination, GENERAL, Inst, MASK, RAX, VECTOR};
use super::super::encode::{Address, Base, Rm};
use super::super::opcodes::*;
use super::Selector;
use super::operands::{anywhere, binary, vector_load};
use crate::lir::{self, Memory, Op, Value};

/// The instruction that loads `bytes` into a general register.
fn integer_load(bytes: u32, signed: bool) -> Opcode {
    match (bytes, signed) {
        (1, false) => MOVZX_BYTE,
        (1, true) => MOVSX_BYTE,
        (2, false) => MOVZX_WORD,
        (2, true) => MOVSX_WORD,
        _ => MOV.sized(bytes),
    }
}

impl Selector<'_> {
    pub(super) fn access(&mut self, value: Value) {
        let (to, inst) = (self.own_register(value), &self.function[value]);
        let (ty, args) = (inst.ty, &inst.args);
        match inst.op {
            Op::Load(Memory { offset, bytes, signed, .. }) => {
                let opcode = match to.class() {
                    GENERAL => integer_load(bytes.into(), signed),
                    _ => vector_load(bytes.into()),
                };
                let memory = self.memory(args[0], offset);
                self.unary(opcode, to, memory);
            }
            Op::Store(memory) if let Some((opcode, operand)) = self.update(ty, memory, args) => {
                let inst = Inst::new(opcode.sized(ty.bytes())).reg(self.register(ty, operand));
                let memory = self.memory(args[0], memory.offset);
                self.push(inst.rm(memory));
            }
            Op::Store(memory) => self.store(ty, memory, args[0], args[1]),
            Op::MaskedLoad(offset) if self.has_evex => {
                let (mask, memory) =
                    (self.mask_register(ty, args[1]), self.memory(args[0], offset));
                self.push(
                    Inst::new(VMOVDQU.on(ty)).result(Destination::Zeroed { to, mask }).rm(memory),
                );
            }
            Op::MaskedStore(offset) if self.has_evex => {
                let inst = Inst::new(VMOVDQU_TO.on(ty)).reg(self.register(ty, args[1]));
                let inst =
                    inst.under(self.mask_register(ty, args[2])).rm(self.memory(args[0], offset));
                self.push(inst);
            }
            Op::MaskedLoad(offset) => {
                let (mask, memory) = (self.register(ty, args[1]), self.memory(args[0], offset));
                self.push(binary(VMASKMOVPS.holding(ty.bytes()), to, mask, memory));
            }
            Op::MaskedStore(offset) => {
                let inst =
                    Inst::new(VMASKMOVPS_TO.holding(ty.bytes())).reg(self.register(ty, args[1]));
                let inst = inst.vvvv(self.register(ty, args[2])).rm(self.memory(args[0], offset));
                self.push(inst);
            }
            Op::Prefetch => {
                let memory = self.memory(args[0], 0);
                self.push(Inst::new(PREFETCHT0).rm(memory));
            }
            Op::Gather { scale, indices } => self.gather(to, ty, indices, scale, args),
            Op::Scatter { scale, indices } => self.scatter(ty, indices, scale, args),
            Op::Atomic(op, stored) => self.atomic(value, op, stored.bytes()),
            // Any locked instruction is a fence, and a quicker one than `mfence`.
            _ => self.push(
                Inst::new(OR_IMM.locked()).rm(Rm::Memory(Address::new(Base::Stack, 0))).long(0),
            ),
        }
    }

    /// If a store puts back what it loaded, changed by one instruction: that, and its operand.
    fn update(&self, ty: Type, memory: Memory, args: &[Value]) -> Option<(Opcode, Value)> {
        let change =
            self.absorbable(args[1]).filter(|change| change.ty == ty && !ty.is_vector())?;
        let opcode = match change.op {
            Op::Binary(BinOp::Add) => ADD_TO,
            Op::Binary(BinOp::And) => AND_TO,
            Op::Binary(BinOp::Or) => OR_TO,
            Op::Binary(BinOp::Xor) => XOR_TO,
            _ => return None,
        };
        let is_old = |&arg: &Value| self.foldable_load(ty, arg) == Some((args[0], memory));
        Some((opcode, change.args[1 - change.args.iter().position(is_old)?]))
    }

    fn store(&mut self, ty: Type, memory: Memory, pointer: Value, value: Value) {
        let size = u32::from(memory.bytes);
        let part = self.absorbable(value).map(|inst| (inst.op, inst.ty.scalar.bytes(), &inst.args));
        let inst = if let Some((Op::Extract(lane @ 1..), bytes, args)) = part
            && bytes == size
        {
            let vector =
                Type::of(Scalar::int(8 * size).expect("it is a lane")).with_lanes(16 / size as u8);
            Inst::new(VPEXTR.on(vector)).reg(self.register(vector, args[0])).byte(lane)
        } else if let Some((Op::Shuffle([first @ (4 | 8 | 12), b, c, d, ..]), _, args)) = part
            && size == 16
            && [b, c, d] == [first + 1, first + 2, first + 3]
        {
            let whole = Type::I32.with_lanes((first + 4).next_power_of_two());
            Inst::new(VEXTRACTF128.holding(whole.bytes()))
                .reg(self.register(whole, args[0]))
                .byte(first / 4)
        } else if !ty.is_vector()
            // An immediate of 16 bits stalls Intel's decoders.
            && size != 2
            && let Some(constant) = self.immediate(ty, value)
        {
            let inst = Inst::new(MOV_IMM.sized(size));
            if size == 1 { inst.byte(constant as u8) } else { inst.long(constant) }
        } else {
            let opcode = match size {
                _ if !ty.is_vector() && !ty.is_float() => MOV_TO.sized(size),
                4 => VMOVSS_TO,
                8 => VMOVSD_TO,
                _ if memory.streams => VMOVNTPS.holding(size),
                _ => VMOVUPS_TO.holding(size),
            };
            Inst::new(opcode).reg(self.register(ty, value))
        };
        let memory = self.memory(pointer, memory.offset);
        self.push(inst.rm(memory));
    }

    /// The instruction merges into its result and destroys its mask, and no two of its vector
    /// registers may be the same.
    fn gather(&mut self, to: VReg, ty: Type, indices: Type, scale: u8, args: &[Value]) {
        let opcodes = [VGATHERDPS, VGATHERDPD, VGATHERQPS, VGATHERQPD];
        let (opcode, address) = self.spread(opcodes, ty, indices, scale, args);
        let (result, (inst, spent)) = (Operand::reg_def_at_start(to), self.spend(ty, args[2]));
        let inst = inst.then(VXORPS).reg(result).vvvv(result).rm_register(result);
        let inst = inst.then(opcode).reg(result).rm(address);
        self.push(if self.has_evex { inst.under(spent) } else { inst.vvvv(spent) });
    }

    fn scatter(&mut self, ty: Type, indices: Type, scale: u8, args: &[Value]) {
        let opcodes = [VSCATTERDPS, VSCATTERDPD, VSCATTERQPS, VSCATTERQPD];
        let (opcode, address) = self.spread(opcodes, ty, indices, scale, args);
        let (data, (inst, spent)) = (self.register(ty, args[2]), self.spend(ty, args[3]));
        self.push(inst.then(opcode).reg(data).rm(address).under(spent));
    }

    /// Of `opcodes`, by the width of the indices and then of the data, the one for these.
    fn spread(
        &mut self,
        opcodes: [Opcode; 4],
        ty: Type,
        indices: Type,
        scale: u8,
        args: &[Value],
    ) -> (Opcode, Rm<Operand>) {
        let [long_indices, long_data] = [indices, ty].map(|it| usize::from(it.scalar.bits() == 64));
        let mut address = self.address(Type::I64, &args[..1], 0);
        address.index = Some((self.register(indices, args[1]), scale.ilog2() as u8));
        let opcode = opcodes[2 * long_indices + long_data].holding(ty.bytes().max(indices.bytes()));
        (opcode, Rm::Memory(address))
    }

    /// Starts an instruction with a copy of `mask` that it may destroy.
    fn spend(&mut self, ty: Type, mask: Value) -> (Inst, Operand) {
        let spent =
            Operand::reg_def_at_start(self.temporary(if self.has_evex { MASK } else { VECTOR }));
        let inst = match self.has_evex {
            false => Inst::new(VMOVUPS.holding(ty.bytes())).rm(self.source(ty, mask)),
            true => Inst::new(KMOV.on(ty.lanes)).rm_register(self.mask_register(ty, mask)),
        };
        (inst.reg(spent), spent)
    }

    fn atomic(&mut self, value: Value, op: AtomicOp, size: u32) {
        let lir::Inst { ty, ref args, .. } = self.function[value];
        let to = self.own_register(value);
        let memory = self.memory(args[0], 0);
        let [_, .., last] = args[..] else {
            return self.unary(integer_load(size, false), to, memory);
        };
        let mut operand = self.register(ty, last);
        if op == AtomicOp::Sub {
            let negated = self.temporary(GENERAL);
            self.push(Inst::new(NEG.sized(ty.bytes())).tied_rm(negated, operand));
            operand = Operand::reg_use(negated);
        }
        let old = if size < 4 { self.temporary(GENERAL) } else { to };
        let locked = |opcode: Opcode| Inst::new(opcode.sized(size).locked()).rm(memory);
        let inst = match op {
            AtomicOp::And => return self.push(locked(AND_TO).reg(operand)),
            AtomicOp::Or => return self.push(locked(OR_TO).reg(operand)),
            AtomicOp::Xor => return self.push(locked(XOR_TO).reg(operand)),
            AtomicOp::Add | AtomicOp::Sub if !self.wanted.contains(value) => {
                return self.push(locked(ADD_TO).reg(operand));
            }
            AtomicOp::Add | AtomicOp::Sub => locked(XADD).tied_reg(old, operand),
            AtomicOp::CompareSwap => {
                let inst = locked(CMPXCHG).reg(operand).implicit(self.fixed(args[1], RAX));
                inst.implicit(Operand::reg_fixed_def(old, RAX))
            }
            _ => locked(XCHG).tied_reg(old, operand),
        };
        self.push(inst);
        if old != to {
            self.unary(integer_load(size, false), to, anywhere(old));
        }
    }
}
