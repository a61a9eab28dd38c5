//! Conversions.

use gantry_ir::Scalar::{F32, F64, I8, I16, I32, I64};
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
            (Cast::HalfToFloat, ..) => VCVTPH2PS,
            (Cast::FloatToHalf, ..) => return self.round_to_halves(to, from, a),
            (Cast::ZExt | Cast::SExt, narrow, wide) => {
                let [zeros, sign] = match (narrow, wide) {
                    (I8, I16) => [VPMOVZXBW, VPMOVSXBW],
                    (I8, I32) => [VPMOVZXBD, VPMOVSXBD],
                    (I8, _) => [VPMOVZXBQ, VPMOVSXBQ],
                    (I16, I32) => [VPMOVZXWD, VPMOVSXWD],
                    (I16, _) => [VPMOVZXWQ, VPMOVSXWQ],
                    _ => [VPMOVZXDQ, VPMOVSXDQ],
                };
                if cast == Cast::ZExt { zeros } else { sign }
            }
            (Cast::UIntToFloat, I32, F32) => VCVTUDQ2PS,
            (Cast::UIntToFloat, I32, F64) => VCVTUDQ2PD,
            (Cast::UIntToFloat, I64, F32) => VCVTUQQ2PS,
            (Cast::UIntToFloat, I64, F64) => VCVTUQQ2PD,
            (_, I64, F32) => VCVTQQ2PS,
            (_, I64, F64) => VCVTQQ2PD,
            (_, F32, I64) => VCVTTPS2QQ,
            (_, F64, I64) => VCVTTPD2QQ,
            (_, F32, F64) => VCVTPS2PD,
            (_, F64, F32) => VCVTPD2PS,
            (_, I32, F32) => VCVTDQ2PS,
            (_, I32, F64) => VCVTDQ2PD,
            (_, F32, I32) => VCVTTPS2DQ,
            (_, F64, I32) => VCVTTPD2DQ,
            _ => unreachable!("{cast:?} from {from} to {ty} is not legal"),
        };
        let a = self.source(from.with_lanes(from.lanes.max(4 / from.scalar.bytes() as u8)), a);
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
            // `(float)(int)x` is sooner done in the lanes than through a general register.
            Cast::SIntToFloat
                if let Some(whole) = self.absorbable(a).filter(|_| from == Type::I32)
                    && whole.op == Op::Convert(Cast::FloatToInt, ty) =>
            {
                let (down, up) = if ty.scalar == F32 {
                    (VCVTTPS2DQ, VCVTDQ2PS)
                } else {
                    (VCVTTPD2DQ, VCVTDQ2PD)
                };
                let x = Rm::Register(self.register(ty, whole.args[0]));
                let ints =
                    self.vector_temporary(|this, ints| this.unary(down.holding(16), ints, x));
                Inst::new(up.holding(16)).reg(def).rm_register(Operand::reg_use(ints))
            }
            Cast::SIntToFloat | Cast::UIntToFloat => {
                // The other lanes are copied from a register, which had better not be waited for.
                let zero =
                    self.vector_temporary(|this, zero| this.vector_constant(zero, 16, [0; WORDS]));
                let opcodes = match cast {
                    Cast::SIntToFloat => [VCVTSI2SS, VCVTSI2SD],
                    _ => [VCVTUSI2SS, VCVTUSI2SD],
                };
                let opcode = opcodes[usize::from(ty.scalar == F64)];
                binary(opcode.sized(from.bytes()), to, Operand::reg_use(zero), self.source(from, a))
            }
            Cast::HalfToFloat => {
                Inst::new(VCVTPH2PS).reg(def).rm(anywhere(self.lowest_lane(from, a)))
            }
            Cast::FloatToHalf => {
                let halves = self.vector_temporary(|this, to| this.round_to_halves(to, from, a));
                Inst::new(VMOVD_TO).reg(Operand::reg_use(halves)).rm_register(def)
            }
            Cast::Trunc => unreachable!("it needs no instruction"),
        };
        self.push(inst);
    }

    fn round_to_halves(&mut self, to: VReg, from: Type, a: Value) {
        let inst = Inst::new(VCVTPS2PH.holding(from.bytes())).reg(self.register(from, a));
        self.push(inst.rm_register(Operand::reg_def(to)).byte(TO_NEAREST));
    }
}
