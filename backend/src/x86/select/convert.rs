//! Conversions, and the packing of narrow lanes.

use gantry_ir::Scalar::{self, F32, F64, I8, I16, I32};
use gantry_ir::{Cast, Type};
use regalloc2::{Operand, VReg};

use super::super::code::Inst;
use super::super::encode::Rm;
use super::super::opcodes::*;
use super::Selector;
use super::operands::{anywhere, binary};
use crate::lir::{Op, Value, WORDS};

const TO_NEAREST: u8 = 0;

impl Selector<'_> {
    pub(super) fn convert(&mut self, to: VReg, cast: Cast, from: Type, ty: Type, a: Value) {
        if !ty.is_vector() {
            return self.convert_scalar(to, cast, from, ty, a);
        }
        let size = from.bytes().max(ty.bytes());
        let opcode = match (cast, from.scalar, ty.scalar) {
            (Cast::HalfToFloat, ..) => {
                let halves = self.packed_halves(from, a);
                return self.unary(VCVTPH2PS.holding(size), to, halves);
            }
            (Cast::FloatToHalf, ..) => {
                let halves = self.vector_temporary(|this, to| this.round_to_halves(to, from, a));
                return self.unary(VPMOVZXWD.holding(size), to, anywhere(halves));
            }
            (Cast::ZExt, I8, _) => VPMOVZXBD,
            (Cast::ZExt, I16, _) => VPMOVZXWD,
            (Cast::ZExt, ..) => VPMOVZXDQ,
            (Cast::SExt, I8, _) => VPMOVSXBD,
            (Cast::SExt, I16, _) => VPMOVSXWD,
            (Cast::SExt, ..) => VPMOVSXDQ,
            (_, F32, F64) => VCVTPS2PD,
            (_, F64, F32) => VCVTPD2PS,
            (_, I32, F32) => VCVTDQ2PS,
            (_, I32, F64) => VCVTDQ2PD,
            (_, F32, I32) => VCVTTPS2DQ,
            (_, F64, I32) => VCVTTPD2DQ,
            _ => unreachable!("{cast:?} from {from} to {ty} is not legal"),
        };
        let a = self.source(from, a);
        self.unary(opcode.holding(size), to, a);
    }

    fn convert_scalar(&mut self, to: VReg, cast: Cast, from: Type, ty: Type, a: Value) {
        let def = Operand::reg_def(to);
        let plain = |this: &mut Self, opcode| Inst::new(opcode).reg(def).rm(this.source(from, a));
        let inst = match cast {
            Cast::ZExt => plain(self, MOV),
            Cast::SExt => plain(self, MOVSXD),
            Cast::Bitcast if ty.is_float() => plain(self, VMOVD.sized(ty.bytes())),
            Cast::Bitcast => {
                Inst::new(VMOVD_TO.sized(ty.bytes())).reg(self.register(from, a)).rm_register(def)
            }
            Cast::FloatToInt => plain(
                self,
                if from.scalar == F32 { VCVTTSS2SI } else { VCVTTSD2SI }.sized(ty.bytes()),
            ),
            Cast::FloatResize => {
                let a = self.register(from, a);
                binary(
                    if from.scalar == F32 { VCVTSS2SD } else { VCVTSD2SS },
                    to,
                    a,
                    Rm::Register(a),
                )
            }
            Cast::SIntToFloat => {
                // The other lanes are copied from a register, which had better not be waited for.
                let zero =
                    self.vector_temporary(|this, zero| this.vector_constant(zero, 16, [0; WORDS]));
                let opcode = if ty.scalar == F32 { VCVTSI2SS } else { VCVTSI2SD };
                binary(opcode.sized(from.bytes()), to, Operand::reg_use(zero), self.source(from, a))
            }
            Cast::HalfToFloat => {
                Inst::new(VCVTPH2PS).reg(def).rm(anywhere(self.lowest_lane(from, a)))
            }
            Cast::FloatToHalf => {
                let halves = self.vector_temporary(|this, to| this.round_to_halves(to, from, a));
                Inst::new(VMOVD_TO).reg(Operand::reg_use(halves)).rm_register(def)
            }
            Cast::Trunc | Cast::UIntToFloat => {
                unreachable!("{cast:?} needs no instruction or has none")
            }
        };
        self.push(inst);
    }

    fn round_to_halves(&mut self, to: VReg, from: Type, a: Value) {
        let inst = Inst::new(VCVTPS2PH.holding(from.bytes())).reg(self.register(from, a));
        self.push(inst.rm_register(Operand::reg_def(to)).byte(TO_NEAREST));
    }

    fn packed_halves(&mut self, ty: Type, a: Value) -> Rm<Operand> {
        let (inst, packed) = (&self.function[a], ty.with_scalar(I16));
        match inst.op {
            Op::Convert(Cast::ZExt | Cast::SExt, from) if from == packed => {
                self.source(packed, inst.args[0])
            }
            _ => anywhere(self.vector_temporary(|this, to| this.pack(to, ty, I16, a))),
        }
    }

    pub(super) fn pack(&mut self, to: VReg, ty: Type, lane: Scalar, a: Value) {
        let inst = &self.function[a];
        if (inst.op, lane) == (Op::Convert(Cast::FloatToHalf, ty.with_scalar(F32)), I16) {
            return self.round_to_halves(to, ty.with_scalar(F32), inst.args[0]);
        }
        let size = lane.bytes() as u8;
        let (a, picks) =
            (self.register(ty, a), self.byte_picks(|byte| (byte / size * 4 + byte % size) % 16));
        if ty.bytes() == 16 {
            return self.push(binary(VPSHUFB, to, a, picks));
        }
        let low =
            self.vector_temporary(|this, to| this.push(binary(VPSHUFB.holding(32), to, a, picks)));
        let high = self.vector_temporary(|this, to| this.upper_half(to, Operand::reg_use(low)));
        let join = if lane == I8 { VUNPCKLPS } else { VUNPCKLPD };
        self.push(binary(join, to, Operand::reg_use(low), anywhere(high)));
    }
}
