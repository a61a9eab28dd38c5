//! AVX-512's mask registers: making masks, combining them, and working under them.
//!
//! The bits of a mask register past the lanes of its type are undefined.

use gantry_ir::BinOp::{And, Or, Xor};
use gantry_ir::{Cond, Scalar, Type};
use regalloc2::{Operand, VReg};

use super::super::code::{Destination, GENERAL, Inst, MASK};
use super::super::encode::Rm;
use super::super::opcodes::*;
use super::Selector;
use super::operands::binary;
use super::vector::{float_predicates, whole_register};
use crate::lir::{self, Op, Value, WORDS};

/// No instruction works on fewer bits of a mask.
const FEWEST_BITS: u8 = 8;

impl<'f> Selector<'f> {
    /// An instruction that makes or takes only masks.
    pub(super) fn mask(&mut self, to: VReg, inst: &lir::Inst) {
        let (ty, args, lanes) = (inst.ty, &inst.args, inst.ty.lanes);
        match inst.op {
            Op::Test(cond) => self.test_lanes(to, None, cond, ty, [args[0], args[1]]),
            Op::Binary(And) if let Some((test, cond, other)) = self.test_under(args) => {
                let within = self.register(ty, other);
                self.test_lanes(to, Some(within), cond, test.ty, [test.args[0], test.args[1]]);
            }
            Op::Binary(Xor) if self.function.bits(ty, args[1]) == Some(1) => {
                let a = self.register(ty, args[0]);
                self.unary(KNOT.on(lanes), to, Rm::Register(a));
            }
            Op::Binary(_) | Op::AndNot => {
                let family = match inst.op {
                    Op::Binary(And) => KAND,
                    Op::Binary(Or) => KOR,
                    Op::Binary(_) => KXOR,
                    _ => KANDN,
                };
                let [a, b] = [args[0], args[1]].map(|side| self.register(ty, side));
                self.push(binary(family.on(lanes), to, a, Rm::Register(b)));
            }
            Op::MaskFrom(first) => {
                let a = self.register(ty, args[0]);
                self.shift_mask(to, KSHIFTR.on(first.saturating_add(lanes).min(64)), a, first);
            }
            Op::MaskJoin => self.join_masks(to, ty, [args[0], args[1]]),
            Op::Splat => {
                let mut bits = self.register(Type::I32, args[0]);
                if lanes > 32 {
                    let wide = self.temporary(GENERAL);
                    self.unary(MOVSXD, wide, Rm::Register(bits));
                    bits = Operand::reg_use(wide);
                }
                self.unary(KMOV_FROM_GENERAL.on(lanes), to, Rm::Register(bits));
            }
            Op::MaskBits => {
                let mask = Rm::Register(self.register(ty, args[0]));
                let bits = if lanes < FEWEST_BITS { self.temporary(GENERAL) } else { to };
                self.unary(KMOV_TO_GENERAL.on(lanes), bits, mask);
                if bits != to {
                    self.push(
                        Inst::new(AND_IMM)
                            .tied_rm(to, Operand::reg_use(bits))
                            .long((1 << lanes) - 1),
                    );
                }
            }
            op => unreachable!("{op:?} is not legal on a mask register"),
        }
    }

    /// `mask`, which is for the lanes of `ty`.
    pub(super) fn mask_register(&mut self, ty: Type, mask: Value) -> Operand {
        self.register(ty.with_scalar(Scalar::Bool), mask)
    }

    pub(super) fn mask_temporary(&mut self, fill: impl FnOnce(&mut Self, VReg)) -> Operand {
        let temporary = self.temporary(MASK);
        fill(self, temporary);
        Operand::reg_use(temporary)
    }

    pub(super) fn mask_constant(&mut self, to: VReg, words: [u32; WORDS]) {
        let def = Operand::reg_def(to);
        let family = match words[..2] {
            [0, 0] => KXOR,
            [u32::MAX, u32::MAX] => KXNOR,
            _ => {
                let bits = self.pooled(&words[..2]);
                return self.unary(KMOV.on(64), to, bits);
            }
        };
        self.push(Inst::new(family.on(64)).reg(def).vvvv(def).rm_register(def));
    }

    fn shift_mask(&mut self, to: VReg, opcode: Opcode, mask: Operand, count: u8) {
        self.push(Inst::new(opcode).reg(Operand::reg_def(to)).rm_register(mask).byte(count));
    }

    fn join_masks(&mut self, to: VReg, ty: Type, halves: [Value; 2]) {
        let [mut low, high] = halves.map(|half| self.register(ty, half));
        let half = ty.lanes / 2;
        if half < FEWEST_BITS {
            // With the low half at the top of its byte, the two meet in the middle of a word.
            let gap = FEWEST_BITS - half;
            low = self.mask_temporary(|this, to| this.shift_mask(to, KSHIFTL.on(8), low, gap));
            let word = self.mask_temporary(|this, to| {
                this.push(binary(KUNPCKBW, to, high, Rm::Register(low)))
            });
            return self.shift_mask(to, KSHIFTR.on(16), word, gap);
        }
        let opcode = [KUNPCKBW, KUNPCKWD, KUNPCKDQ][usize::from(half / 16)];
        self.push(binary(opcode, to, high, Rm::Register(low)));
    }

    /// One of `operands` that is a comparison which only they use, its condition, and the other.
    fn test_under(&self, operands: &[Value]) -> Option<(&'f lir::Inst, Cond, Value)> {
        [1, 0].into_iter().find_map(|side| {
            let test = self.absorbable(operands[side])?;
            let Op::Test(cond) = test.op else { return None };
            Some((test, cond, operands[1 - side]))
        })
    }

    /// Lanes that are not `within` come out false.
    pub(super) fn test_lanes(
        &mut self,
        to: VReg,
        within: Option<Operand>,
        cond: Cond,
        ty: Type,
        [mut a, mut b]: [Value; 2],
    ) {
        let is_zero = self.function.bits(ty, b) == Some(0);
        let (opcode, predicates) = match cond {
            Cond::Eq | Cond::Ne if is_zero => {
                let and = self.absorbable(a).filter(|inst| inst.op == Op::Binary(And));
                (a, b) = and.map_or((a, a), |and| (and.args[0], and.args[1]));
                (if cond == Cond::Eq { VPTESTNM } else { VPTESTM }.on(ty), None)
            }
            Cond::Eq => (VPCMP.on(ty), Some([0, 0])),
            Cond::Ne => (VPCMP.on(ty), Some([4, 4])),
            Cond::SLt => (VPCMP.on(ty), Some([1, 6])),
            Cond::SLe => (VPCMP.on(ty), Some([2, 5])),
            Cond::ULt => (VPCMPU.on(ty), Some([1, 6])),
            Cond::ULe => (VPCMPU.on(ty), Some([2, 5])),
            _ => (VCMP.on(ty).in_evex(), Some(float_predicates(cond))),
        };
        let swaps = self.prefers_memory(ty, a, b);
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let first = self.register(ty, a);
        let second = if a == b { Rm::Register(first) } else { self.lanes_source(ty, b) };
        let inst = within.into_iter().fold(binary(opcode, to, first, second), Inst::under);
        self.push(
            predicates.into_iter().fold(inst, |inst, both| inst.byte(both[usize::from(swaps)])),
        );
    }

    /// If `compare` asks whether no lane of a mask is true, or every lane, sets the flags for that.
    pub(super) fn test_mask_bits(&mut self, compare: &lir::Inst) -> Option<Condition> {
        let (bits, with) =
            (&self.function[compare.args[0]], self.function.bits(compare.ty, compare.args[1])?);
        let lanes = bits.ty.lanes;
        if bits.op != Op::MaskBits
            || !bits.ty.is_bool()
            || lanes < FEWEST_BITS
            || bits.block != self.block
        {
            return None;
        }
        let holds = match with {
            0 => Condition::Equal,
            _ if with == u64::MAX >> (64 - lanes) => Condition::Below,
            _ => return None,
        };
        let condition = match compare.op {
            Op::Compare(Cond::Eq) => holds,
            Op::Compare(Cond::Ne) => holds.opposite(),
            _ => return None,
        };
        let union = self.absorbable(bits.args[0]).filter(|inst| inst.op == Op::Binary(Or));
        let sides = union.map_or([bits.args[0]; 2], |union| [union.args[0], union.args[1]]);
        let [a, b] = sides.map(|side| self.register(bits.ty, side));
        self.push(Inst::new(KORTEST.on(lanes)).reg(a).rm_register(b));
        Some(condition)
    }

    /// Where it can, the instruction that makes `yes` is masked instead.
    pub(super) fn select_by_mask(&mut self, to: VReg, ty: Type, [condition, yes, no]: [Value; 3]) {
        let (is_zero, is_free) = (self.function.bits(ty, no) == Some(0), self.dies(no));
        let mask = match ty.is_vector() {
            true => self.mask_register(ty, condition),
            false => self.scalar_in_mask(condition),
        };
        let is_alike = |inst: &&lir::Inst| ty.is_vector() && inst.ty.as_int() == ty.as_int();
        let made = self.absorbable(yes).filter(is_alike);
        match made.map(|inst| (inst.op, inst.ty, &inst.args[..])) {
            // Logic has no masks for narrow lanes.
            Some((Op::Binary(op), ty, &[a, b]))
                if (is_zero || is_free) && !(ty.is_narrow() && matches!(op, And | Or | Xor)) =>
            {
                let to = match is_zero {
                    true => Destination::Zeroed { to, mask },
                    false => Destination::Merged { to, mask, rest: self.own_copy(ty, no) },
                };
                self.vector_binary(to, op, ty, [a, b]);
            }
            Some((Op::Fma, ty, args)) if is_free && args.contains(&no) => {
                self.fused(to, ty, args, Some((mask, no)));
            }
            _ if is_zero && self.function.bits(ty, yes) == Some(ty.lane_mask()) => {
                self.unary(VPMOVM2.on(ty), to, Rm::Register(mask));
            }
            _ if is_zero => {
                let yes = self.source(whole_register(ty), yes);
                self.push(
                    Inst::new(VMOVDQU.on(ty)).result(Destination::Zeroed { to, mask }).rm(yes),
                );
            }
            _ => {
                let (no, yes) = (self.register(ty, no), self.lanes_source(whole_register(ty), yes));
                self.push(binary(VPBLENDM.on(ty), to, no, yes).under(mask));
            }
        }
    }

    /// A mask whose first lane is the scalar `truth`.
    fn scalar_in_mask(&mut self, truth: Value) -> Operand {
        let inst = &self.function[truth];
        self.mask_temporary(|this, to| match inst.op {
            Op::Compare(cond) if inst.ty.is_float() && inst.block == this.block => {
                this.test_lanes(to, None, cond, inst.ty, [inst.args[0], inst.args[1]]);
            }
            _ => {
                let truth = this.register(Type::I32, truth);
                this.unary(KMOV_FROM_GENERAL.on(8), to, Rm::Register(truth));
            }
        })
    }
}
