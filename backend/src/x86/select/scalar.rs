//! Integers in general registers, and the flags. The upper half of an `i32`'s register is undefined.

use gantry_ir::BinOp::{self, *};
use gantry_ir::{Cond, Scalar, Type, UnOp};
use regalloc2::{Operand, VReg};

use super::super::code::{GENERAL, Inst, RAX, RCX, RDX};
use super::super::encode::{Address, Base, Rm};
use super::super::opcodes::*;
use super::Selector;
use super::operands::{anywhere, binary};
use crate::lir::{self, Op, Value};

impl Selector<'_> {
    pub(super) fn scalar(&mut self, to: VReg, inst: &lir::Inst) {
        let (ty, args, size) = (inst.ty, &inst.args, inst.ty.bytes());
        match inst.op {
            Op::Unary(op) => {
                let opcode = match op {
                    UnOp::Clz => LZCNT,
                    UnOp::Ctz => TZCNT,
                    _ => POPCNT,
                };
                let a = self.source(ty, args[0]);
                self.unary(opcode.sized(size), to, a);
            }
            Op::Binary(op @ (Shl | LShr | AShr | RotL)) => self.shift(to, op, ty, args[0], args[1]),
            Op::Binary(op @ (SMulHi | UMulHi | SDiv | UDiv | SRem | URem)) => {
                self.double_width(to, op, ty, args[0], args[1]);
            }
            Op::Binary(And) if let Some(a) = self.loses_lowest_bit(ty, args[0], args[1]) => {
                let inst = Inst::new(BLSR.sized(size)).vvvv(Operand::reg_def(to));
                let a = self.register(ty, a);
                self.push(inst.rm_register(a));
            }
            Op::Binary(op) => self.arithmetic(to, op, ty, args[0], args[1]),
            Op::AndNot => {
                let (a, b) = (self.register(ty, args[0]), self.source(ty, args[1]));
                self.push(binary(ANDN.sized(size), to, a, b));
            }
            Op::ShiftBy(op, count) => self.shift_by(to, op, ty, args[0], count),
            Op::Select => {
                let swap = !self.dies(args[2]) && self.dies(args[1]);
                let (kept, moved) = if swap { (args[1], args[2]) } else { (args[2], args[1]) };
                let (kept, moved) = (self.register(ty, kept), self.source(ty, moved));
                let condition = self.flags(args[0]);
                let condition = if swap { condition.opposite() } else { condition };
                self.push(
                    Inst::new(CMOVO.when(condition).sized(size)).tied_reg(to, kept).rm(moved),
                );
            }
            op => unreachable!("{op:?} is not legal on a general register"),
        }
    }

    /// The `x` of operands that are `x` and `x - 1`.
    fn loses_lowest_bit(&self, ty: Type, a: Value, b: Value) -> Option<Value> {
        let is_one_less = |&(x, less): &(Value, Value)| {
            self.absorbable(less).is_some_and(|sum| {
                (sum.op, sum.ty) == (Op::Binary(Add), ty)
                    && (sum.args[0], self.immediate(ty, sum.args[1])) == (x, Some(-1))
            })
        };
        [(a, b), (b, a)].into_iter().find(is_one_less).map(|(x, _)| x)
    }

    fn arithmetic(&mut self, to: VReg, op: BinOp, ty: Type, mut a: Value, mut b: Value) {
        let size = ty.bytes();
        let overwritable = |value| !self.is_in_memory(ty, value) && self.dies(value);
        let is_param = |value| self.function[value].op == Op::Param;
        let claim = |value| (!self.is_in_memory(ty, value), overwritable(value), is_param(value));
        if op.is_commutative() && claim(b) > claim(a) {
            (a, b) = (b, a);
        }
        let is_scaled = |value| {
            self.absorbable(value).is_some_and(|inst| matches!(inst.op, Op::ShiftBy(Shl, ..=3)))
        };
        let is_address =
            is_scaled(a) || is_scaled(b) || !self.dies(a) && self.foldable_load(ty, b).is_none();
        let (with_source, with_immediate) = match op {
            Add => (ADD, ADD_IMM),
            Sub => (SUB, SUB_IMM),
            Mul => (IMUL, IMUL_IMM),
            And => (AND, AND_IMM),
            Or => (OR, OR_IMM),
            _ => (XOR, XOR_IMM),
        };
        let low_part = [(0xff, MOVZX_BYTE), (0xffff, MOVZX_WORD), (0xffff_ffff, MOV)];
        let low_part = low_part.iter().find(|row| Some(row.0) == self.function.bits(ty, b));
        let def = Operand::reg_def(to);
        let inst = match (op, self.immediate(ty, b)) {
            (Add, immediate) if is_address => {
                let terms = if immediate.is_some() { &[a][..] } else { &[a, b] };
                let address = self.address(ty, terms, immediate.unwrap_or(0));
                Inst::new(LEA.sized(size)).reg(def).rm(Rm::Memory(address))
            }
            (Sub, _) if self.immediate(ty, a) == Some(0) => {
                Inst::new(NEG.sized(size)).tied_rm(to, self.register(ty, b))
            }
            (And, _) if let Some(&(_, opcode)) = low_part => {
                Inst::new(opcode).reg(def).rm(self.source(ty, a))
            }
            (Mul, Some(factor @ (3 | 5 | 9))) => {
                let a = self.register(ty, a);
                let index = Some((a, factor.ilog2() as u8));
                let address = Address { index, ..Address::new(Base::Register(a), 0) };
                Inst::new(LEA.sized(size)).reg(def).rm(Rm::Memory(address))
            }
            (Mul, Some(factor)) => {
                Inst::new(IMUL_IMM.sized(size)).reg(def).rm(self.source(ty, a)).long(factor)
            }
            (_, Some(b)) => {
                Inst::new(with_immediate.sized(size)).tied_rm(to, self.register(ty, a)).long(b)
            }
            (_, None) => Inst::new(with_source.sized(size))
                .tied_reg(to, self.register(ty, a))
                .rm(self.source(ty, b)),
        };
        self.push(inst);
    }

    fn shift(&mut self, to: VReg, op: BinOp, ty: Type, a: Value, count: Value) {
        let opcode = match op {
            Shl => SHLX,
            LShr => SHRX,
            AShr => SARX,
            _ => {
                let rotate = Inst::new(ROL_CL.sized(ty.bytes())).tied_rm(to, self.register(ty, a));
                let count = self.fixed(count, RCX);
                return self.push(rotate.implicit(count));
            }
        };
        let (count, a) = (self.register(ty, count), self.source(ty, a));
        self.push(binary(opcode.sized(ty.bytes()), to, count, a));
    }

    fn shift_by(&mut self, to: VReg, op: BinOp, ty: Type, a: Value, count: u8) {
        let (size, def, kept) = (ty.bytes(), Operand::reg_def(to), ty.scalar.bits() as u8 - count);
        let raised = self.absorbable(a).filter(|inst| inst.op == Op::ShiftBy(Shl, count));
        let inst = match (op, raised) {
            (RotL, _) => Inst::new(RORX.sized(size)).reg(def).rm(self.source(ty, a)).byte(kept),
            (AShr, Some(raised)) if matches!(kept, 8 | 16 | 32) => {
                let opcode = [MOVSX_BYTE, MOVSX_WORD, MOVSXD][usize::from(kept / 16)];
                Inst::new(opcode.sized(size)).reg(def).rm(self.source(ty, raised.args[0]))
            }
            (Shl, _) if count <= 3 && !self.dies(a) => {
                let address = Address {
                    index: Some((self.register(ty, a), count)),
                    ..Address::new(Base::None, 0)
                };
                Inst::new(LEA.sized(size)).reg(def).rm(Rm::Memory(address))
            }
            _ => {
                let opcode = match op {
                    Shl => SHL_IMM,
                    LShr => SHR_IMM,
                    _ => SAR_IMM,
                };
                Inst::new(opcode.sized(size)).tied_rm(to, self.register(ty, a)).byte(count)
            }
        };
        self.push(inst);
    }

    /// A multiplication into, or a division of, the pair `rdx` and `rax`.
    fn double_width(&mut self, to: VReg, op: BinOp, ty: Type, a: Value, b: Value) {
        let (low, other) = (self.fixed(a, RAX), self.temporary(GENERAL));
        let opcode = match op {
            SMulHi => IMUL_WIDE,
            UMulHi => MUL_WIDE,
            SDiv | SRem => IDIV,
            _ => DIV,
        };
        let mut inst = Inst::new(opcode.sized(ty.bytes())).implicit(low).rm(self.source(ty, b));
        if [DIV, IDIV].contains(&opcode) {
            let high = self.temporary(GENERAL);
            if opcode == DIV {
                self.integer_constant(high, 0);
            } else {
                let spread = Inst::new(SAR_IMM.sized(ty.bytes()))
                    .tied_rm(high, Operand::reg_use(low.vreg()));
                self.push(spread.byte(ty.scalar.bits() as u8 - 1));
            }
            inst = inst.implicit(Operand::reg_fixed_use(high, RDX));
        }
        let (rax, rdx) = if matches!(op, SDiv | UDiv) { (to, other) } else { (other, to) };
        self.push(
            inst.implicit(Operand::reg_fixed_def(rax, RAX))
                .implicit(Operand::reg_fixed_def(rdx, RDX)),
        );
    }

    /// The result of a scalar comparison, as 0 or 1.
    pub(super) fn truth(&mut self, to: VReg, compare: &lir::Inst) {
        let zero = self.temporary(GENERAL);
        self.integer_constant(zero, 0);
        let condition = self.compare(compare);
        self.push(Inst::new(SETO.when(condition)).tied_rm(to, Operand::reg_use(zero)));
    }

    /// Sets the flags, and tells which condition on them means that `truth` holds.
    pub(super) fn flags(&mut self, mut truth: Value) -> Condition {
        let inst = &self.function[truth];
        let inverted =
            inst.op == Op::Binary(Xor) && self.immediate(Type::I32, inst.args[1]) == Some(1);
        if inverted {
            truth = inst.args[0];
        }
        let condition = match &self.function[truth] {
            inst @ lir::Inst { op: Op::Compare(_), .. } if inst.block == self.block => {
                self.compare(inst)
            }
            _ => {
                self.test(Type::I32, truth);
                Condition::NotEqual
            }
        };
        if inverted { condition.opposite() } else { condition }
    }

    /// Sets the flags as a comparison of `value` with zero would.
    fn test(&mut self, ty: Type, value: Value) {
        let size = ty.bytes();
        let inst = match self.absorbable(value).filter(|inst| inst.op == Op::Binary(And)) {
            Some(and) if let Some(bits) = self.immediate(ty, and.args[1]) => {
                Inst::new(TEST_IMM.sized(size)).rm(self.source(ty, and.args[0])).long(bits)
            }
            Some(and) => Inst::new(TEST.sized(size))
                .reg(self.register(ty, and.args[0]))
                .rm(self.source(ty, and.args[1])),
            None if self.is_local(value) => {
                let value = self.register(ty, value);
                Inst::new(TEST.sized(size)).reg(value).rm_register(value)
            }
            None => Inst::new(CMP_IMM.sized(size)).rm(self.source(ty, value)).long(0),
        };
        self.push(inst);
    }

    fn compare(&mut self, inst: &lir::Inst) -> Condition {
        let (Op::Compare(cond), ty, &[mut a, mut b]) = (inst.op, inst.ty, &inst.args[..]) else {
            unreachable!("only a comparison is compared");
        };
        let mut condition = match cond {
            Cond::Eq => Condition::Equal,
            Cond::Ne => Condition::NotEqual,
            Cond::SLt => Condition::Less,
            Cond::SLe => Condition::LessOrEqual,
            Cond::ULt => Condition::Below,
            Cond::ULe => Condition::BelowOrEqual,
            _ => return self.compare_floats(cond, ty, a, b),
        };
        if let Some(condition) = self.test_mask_bits(inst) {
            return condition;
        }
        if !self.function[b].op.is_floating()
            && (self.function[a].op.is_floating() || self.prefers_memory(ty, a, b))
        {
            (a, b, condition) = (b, a, condition.swapped());
        }
        let inst = match self.immediate(ty, b) {
            Some(0) => {
                self.test(ty, a);
                return condition;
            }
            Some(b) => Inst::new(CMP_IMM.sized(ty.bytes())).rm(self.source(ty, a)).long(b),
            None => {
                Inst::new(CMP.sized(ty.bytes())).reg(self.register(ty, a)).rm(self.source(ty, b))
            }
        };
        self.push(inst);
        condition
    }

    fn compare_floats(&mut self, cond: Cond, ty: Type, a: Value, b: Value) -> Condition {
        // A NaN sets the flags as "below" and "equal" both, so only "above" can be told from it.
        let condition = match cond {
            Cond::FLt => Condition::Above,
            Cond::FLe => Condition::AboveOrEqual,
            Cond::FUnordered => Condition::Parity,
            _ if self.has_evex => {
                let mask =
                    self.mask_temporary(|this, to| this.test_lanes(to, None, cond, ty, [a, b]));
                self.push(Inst::new(KORTEST.on(8)).reg(mask).rm_register(mask));
                return Condition::NotEqual;
            }
            _ => {
                let mask =
                    self.vector_temporary(|this, mask| this.compare_lanes(mask, cond, ty, a, b));
                let bits = self.temporary(GENERAL);
                self.push(
                    Inst::new(VMOVD_TO)
                        .reg(Operand::reg_use(mask))
                        .rm_register(Operand::reg_def(bits)),
                );
                self.push(Inst::new(CMP_IMM).rm(anywhere(bits)).long(0));
                return Condition::NotEqual;
            }
        };
        let opcode = if ty.scalar == Scalar::F32 { VUCOMISS } else { VUCOMISD };
        let inst = Inst::new(opcode).reg(self.register(ty, b)).rm(self.source(ty, a));
        self.push(inst);
        condition
    }
}
