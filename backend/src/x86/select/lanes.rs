//! Moves between scalars and lanes, and lookups by index.

use gantry_ir::{Scalar, Type};
use regalloc2::{Operand, VReg};

use super::super::code::Inst;
use super::super::encode::Rm;
use super::super::opcodes::*;
use super::Selector;
use super::operands::{anywhere, binary};
use crate::lir::{self, Op, Value};

impl Selector<'_> {
    pub(super) fn splat(&mut self, to: VReg, ty: Type, scalar: Value) {
        let lane = self.function[scalar].result();
        // Even if the scalar is loaded anyway, loading it again is cheaper than moving it over.
        let (family, source) = match self.fresh_load(ty.lane(), scalar) {
            Some((pointer, memory)) => (VPBROADCAST, self.memory(pointer, memory.offset)),
            None if lane.is_float() => (VPBROADCAST, self.source(lane, scalar)),
            None if self.has_evex => {
                (VPBROADCAST_GENERAL, Rm::Register(self.register(lane, scalar)))
            }
            None => (VPBROADCAST, anywhere(self.lowest_lane(lane, scalar))),
        };
        let opcode =
            if ty.scalar == Scalar::F32 { VBROADCASTSS.holding(ty.bytes()) } else { family.on(ty) };
        self.unary(opcode, to, source);
    }

    /// A vector register with the integer `scalar` in its lowest lane.
    pub(super) fn lowest_lane(&mut self, ty: Type, scalar: Value) -> VReg {
        let source = self.source(ty, scalar);
        self.vector_temporary(|this, to| this.unary(VMOVD.sized(ty.bytes()), to, source))
    }

    pub(super) fn extract(&mut self, to: VReg, ty: Type, vector: Value, lane: u8) {
        let (vector, def) = (self.register(ty, vector), Operand::reg_def(to));
        self.push(match ty.scalar {
            Scalar::F32 => Inst::new(VPSHUFD).reg(def).rm_register(vector).byte(lane),
            Scalar::F64 => Inst::new(VPSHUFD).reg(def).rm_register(vector).byte(0b1110),
            _ if lane == 0 && !ty.is_narrow() => {
                Inst::new(VMOVD_TO.sized(ty.scalar.bytes())).reg(vector).rm_register(def)
            }
            _ => Inst::new(VPEXTR.on(ty)).reg(vector).rm_register(def).byte(lane),
        });
    }

    pub(super) fn insert(&mut self, to: VReg, ty: Type, vector: Value, scalar: Value, lane: u8) {
        let lane_ty = self.function[scalar].result();
        let (size, load) = (lane_ty.bytes(), self.foldable_load(ty.lane(), scalar));
        let in_vector = lane_ty.is_float() && load.is_none();
        if lane == 0 && self.function[vector].op == Op::Undef {
            let (opcode, source) = match in_vector {
                true => (VMOVUPS, Rm::Register(self.register(lane_ty, scalar))),
                false => (VMOVD.sized(size), self.source(lane_ty, scalar)),
            };
            return self.unary(opcode, to, source);
        }
        let vector = self.register(ty, vector);
        let scalar = match load {
            Some((pointer, memory)) => self.memory(pointer, memory.offset),
            // These read a whole register, or treat memory differently.
            None if in_vector && size == 8 => Rm::Register(self.register(lane_ty, scalar)),
            None => self.source(lane_ty, scalar),
        };
        self.push(match (in_vector, size, lane) {
            (false, ..) => binary(VPINSR.on(ty), to, vector, scalar).byte(lane),
            (true, 4, _) => binary(VINSERTPS, to, vector, scalar).byte(lane << 4),
            (true, _, 0) => binary(VMOVSD, to, vector, scalar),
            (true, ..) => binary(VUNPCKLPD, to, vector, scalar),
        });
    }

    pub(super) fn permute(&mut self, to: VReg, inst: &lir::Inst) {
        let (ty, size) = (inst.ty, inst.ty.bytes());
        let (opcode, first, second) = match (inst.op, &inst.args[..]) {
            (Op::PickBytes, &[vector, picks]) => (VPSHUFB.holding(size), vector, picks),
            (_, &[vector, indices]) if ty.as_int() == Type::I32.with_lanes(4) => {
                (VPERMILPS, vector, indices)
            }
            (_, &[vector, indices]) => (VPERM.on(ty), indices, vector),
            (_, args) => {
                let inst = Inst::new(VPERMI2.on(ty)).tied_reg(to, self.own_copy(ty, args[2]));
                let inst = inst.vvvv(self.register(ty, args[0])).rm(self.source(ty, args[1]));
                return self.push(inst);
            }
        };
        let (first, second) = (self.register(ty, first), self.source(ty, second));
        self.push(binary(opcode, to, first, second));
    }
}
