//! Whatever lives in vector registers: vectors, and scalar floats in their lowest lane.

use gantry_ir::BinOp::{self, *};
use gantry_ir::{Cond, Scalar, Type, UnOp};
use regalloc2::{Operand, RegClass, VReg};

use super::super::code::Inst;
use super::super::encode::Rm;
use super::super::opcodes::*;
use super::Selector;
use super::operands::{anywhere, binary};
use crate::lir::{self, Op, Value};

/// By whether the product and the addend are negated, then by the order 132, 213 or 231.
const FUSED: [[[FloatOpcode; 3]; 2]; 2] = [
    [[VFMADD132, VFMADD213, VFMADD231], [VFMSUB132, VFMSUB213, VFMSUB231]],
    [[VFNMADD132, VFNMADD213, VFNMADD231], [VFNMSUB132, VFNMSUB213, VFNMSUB231]],
];

/// What makes `vpshufb` clear a byte.
const ZERO_BYTE: u8 = 0x80;

/// The instruction for `op` on vectors of integers, if there is one.
pub fn packed_integer(op: BinOp, ty: Type) -> Option<Opcode> {
    let (words, longs) = match op {
        Add => (VPADDD, Some(VPADDQ)),
        Sub => (VPSUBD, Some(VPSUBQ)),
        Mul => (VPMULLD, None),
        And => (VPAND, Some(VPAND)),
        Or => (VPOR, Some(VPOR)),
        Xor => (VPXOR, Some(VPXOR)),
        Shl => (VPSLLVD, Some(VPSLLVQ)),
        LShr => (VPSRLVD, Some(VPSRLVQ)),
        AShr => (VPSRAVD, None),
        SMin => (VPMINSD, None),
        SMax => (VPMAXSD, None),
        UMin => (VPMINUD, None),
        UMax => (VPMAXUD, None),
        _ => return None,
    };
    Some(if ty.scalar.bits() == 32 { words } else { longs? }.holding(ty.bytes()))
}

fn binary_opcode(op: BinOp, ty: Type) -> Opcode {
    match op {
        FAdd => VADD.on(ty),
        FSub => VSUB.on(ty),
        FMul => VMUL.on(ty),
        FDiv => VDIV.on(ty),
        FMin => VMIN.on(ty),
        FMax => VMAX.on(ty),
        _ => packed_integer(op, ty).expect("the operation is legal"),
    }
}

/// Of two opcodes, the one for the width of `ty`'s lanes.
pub fn by_width(ty: Type, words: Opcode, longs: Opcode) -> Opcode {
    if ty.scalar.bits() == 32 { words } else { longs }.holding(ty.bytes())
}

impl Selector<'_> {
    pub(super) fn vector(&mut self, to: VReg, inst: &lir::Inst) {
        let (ty, args, size) = (inst.ty, &inst.args, inst.ty.bytes());
        match inst.op {
            Op::Unary(op) => self.vector_unary(to, op, ty, args[0]),
            Op::Binary(And) if let Some((from, first)) = self.one_byte(ty, args[0], args[1]) => {
                let lane = ty.scalar.bytes() as u8;
                let picks =
                    self.byte_picks(|byte| if byte % lane == 0 { byte + first } else { ZERO_BYTE });
                let from = self.register(ty, from);
                self.push(binary(VPSHUFB.holding(size), to, from, picks));
            }
            Op::Binary(op) => {
                self.lanewise(binary_opcode(op, ty), op.is_commutative(), to, ty, args[0], args[1])
            }
            Op::AndNot => self.lanewise(VPANDN.holding(size), false, to, ty, args[0], args[1]),
            Op::MulWide { signed } => {
                let opcode = if signed { VPMULDQ } else { VPMULUDQ };
                self.lanewise(opcode.holding(size), true, to, ty, args[0], args[1]);
            }
            Op::ShiftBy(op, count) => self.shift_lanes(to, op, ty, args[0], count),
            Op::Fma => self.fused(to, ty, [args[0], args[1], args[2]]),
            Op::Compare(cond) => self.compare_lanes(to, cond, ty, args[0], args[1]),
            Op::Select => {
                let mask = if ty.is_vector() {
                    self.signs(ty, args[0])
                } else {
                    self.scalar_mask(ty, args[0])
                };
                let whole = ty.with_lanes(ty.lanes.max(16 / ty.scalar.bytes() as u8));
                let (no, yes) = (self.register(ty, args[2]), self.source(whole, args[1]));
                self.push(binary(by_width(ty, VBLENDVPS, VBLENDVPD), to, no, yes).fourth(mask));
            }
            Op::Pack(lane) => self.pack(to, ty, lane, args[0]),
            Op::Splat => self.splat(to, ty, args[0]),
            Op::Extract(lane) => self.extract(to, ty, args[0], lane),
            Op::Insert(lane) => self.insert(to, ty, args[0], args[1], lane),
            Op::Shuffle(picks) => self.shuffle(to, picks, args[0], args[1]),
            Op::Permute if size == 32 => {
                self.lanewise(VPERMPS.holding(size), false, to, ty, args[1], args[0])
            }
            Op::Permute => self.lanewise(VPERMILPS, false, to, ty, args[0], args[1]),
            Op::PickBytes => self.lanewise(VPSHUFB.holding(size), false, to, ty, args[0], args[1]),
            Op::MaskBits => {
                let mask = self.signs(ty, args[0]);
                self.unary(by_width(ty, VMOVMSKPS, VMOVMSKPD), to, Rm::Register(mask));
            }
            op => unreachable!("{op:?} is not legal on a vector register"),
        }
    }

    /// If `a & b` is one byte of each lane of a value: that value, and which byte.
    fn one_byte(&self, ty: Type, a: Value, b: Value) -> Option<(Value, u8)> {
        let shift = self.absorbable(a).filter(|shift| shift.ty == ty)?;
        let Op::ShiftBy(LShr, count) = shift.op else { return None };
        (count % 8 == 0 && self.function.bits(ty, b)? == 0xff).then(|| (shift.args[0], count / 8))
    }

    /// A register whose lanes have the top bits of those of `mask`.
    fn signs(&mut self, ty: Type, mask: Value) -> Operand {
        let is_sign_test = |inst: &&lir::Inst| {
            inst.op == Op::Compare(Cond::SLt) && self.function.bits(ty, inst.args[1]) == Some(0)
        };
        let test = self.function.def(ty, mask).filter(is_sign_test);
        self.register(ty, test.map_or(mask, |test| test.args[0]))
    }

    fn lanewise(&mut self, opcode: Opcode, commutes: bool, to: VReg, ty: Type, a: Value, b: Value) {
        let (a, b) = if commutes && self.prefers_memory(ty, a, b) { (b, a) } else { (a, b) };
        let (a, b) = (self.register(ty, a), self.source(ty, b));
        self.push(binary(opcode, to, a, b));
    }

    fn vector_unary(&mut self, to: VReg, op: UnOp, ty: Type, a: Value) {
        const QUIETLY: u8 = 8;
        let sign = 1 << (ty.scalar.bits() - 1);
        let (opcode, rounding) = match op {
            UnOp::FNeg | UnOp::FAbs => {
                let (opcode, bits) =
                    if op == UnOp::FNeg { (VXORPS, sign) } else { (VANDPS, sign - 1) };
                let (a, bits) = (self.register(ty, a), self.splatted(ty, bits));
                return self.push(binary(opcode.holding(ty.bytes()), to, a, bits));
            }
            UnOp::Sqrt => (VSQRT.on(ty), None),
            UnOp::Rint => (VROUND.on(ty), Some(0)),
            UnOp::Floor => (VROUND.on(ty), Some(1)),
            UnOp::Ceil => (VROUND.on(ty), Some(2)),
            UnOp::Trunc => (VROUND.on(ty), Some(3)),
            _ => (VPABSD.holding(ty.bytes()), None),
        };
        let inst = if ty.is_vector() {
            Inst::new(opcode).reg(Operand::reg_def(to)).rm(self.source(ty, a))
        } else {
            let a = self.register(ty, a);
            binary(opcode, to, a, Rm::Register(a))
        };
        self.push(rounding.into_iter().fold(inst, |inst, mode| inst.byte(mode | QUIETLY)));
    }

    fn shift_lanes(&mut self, to: VReg, op: BinOp, ty: Type, a: Value, count: u8) {
        let a = self.register(ty, a);
        let opcode = match op {
            RotL => {
                let size = ty.scalar.bytes() as u8;
                let picks =
                    self.byte_picks(|byte| byte / size * size + (byte + size - count / 8) % size);
                return self.push(binary(VPSHUFB.holding(ty.bytes()), to, a, picks));
            }
            Shl if count == 1 => {
                return self.push(binary(binary_opcode(Add, ty), to, a, Rm::Register(a)));
            }
            Shl => by_width(ty, VPSLLD, VPSLLQ),
            LShr => by_width(ty, VPSRLD, VPSRLQ),
            _ => VPSRAD.holding(ty.bytes()),
        };
        self.push(Inst::new(opcode).vvvv(Operand::reg_def(to)).rm_register(a).byte(count));
    }

    /// The operand of `vpshufb` that fills each byte of both halves from the one that `pick` names.
    pub(super) fn byte_picks(&mut self, pick: impl Fn(u8) -> u8) -> Rm<Operand> {
        let word = |word: usize| [0, 1, 2, 3].map(|byte| pick(word as u8 % 4 * 4 + byte));
        self.pooled(std::array::from_fn(|index| u32::from_le_bytes(word(index))))
    }

    /// The instruction overwrites one operand and may have one in memory. Its form says which.
    fn fused(&mut self, to: VReg, ty: Type, args: [Value; 3]) {
        let negated = args
            .map(|arg| self.function.def(ty, arg).filter(|inst| inst.op == Op::Unary(UnOp::FNeg)));
        let [mut a, mut b, c] =
            [0, 1, 2].map(|index| negated[index].map_or(args[index], |inst| inst.args[0]));
        let [minus_a, minus_b, minus_c] = negated.map(|inst| inst.is_some());
        // Best of all is to overwrite what the loop carries, so that its back edge needs no move.
        let claim = |value: Value, is_addend: bool| {
            let (op, in_memory) = (self.function[value].op, self.is_in_memory(ty, value));
            let is_free = !in_memory && self.dies(value);
            (
                is_free,
                is_free && (op == Op::Param || is_addend && op == Op::Fma),
                in_memory,
                is_addend,
            )
        };
        if claim(b, false) > claim(a, false) {
            (a, b) = (b, a);
        }
        let (order, overwritten, second, third) = match claim(c, true) > claim(a, false) {
            true if self.prefers_memory(ty, a, b) => (2, c, b, a),
            true => (2, c, a, b),
            false if self.prefers_memory(ty, b, c) => (0, a, c, b),
            false => (1, a, b, c),
        };
        let opcode = FUSED[usize::from(minus_a != minus_b)][usize::from(minus_c)][order].on(ty);
        let inst = Inst::new(opcode).tied_reg(to, self.own_copy(ty, overwritten));
        let inst = inst.vvvv(self.register(ty, second)).rm(self.source(ty, third));
        self.push(inst);
    }

    pub(super) fn compare_lanes(&mut self, to: VReg, cond: Cond, ty: Type, a: Value, b: Value) {
        let (forwards, backwards) = match cond {
            Cond::FEq => (0x00, 0x00),
            Cond::FNe => (0x04, 0x04),
            Cond::FLt => (0x11, 0x1e),
            Cond::FLe => (0x12, 0x1d),
            Cond::FUnordered => (0x03, 0x03),
            Cond::Eq => return self.lanewise(by_width(ty, VPCMPEQD, VPCMPEQQ), true, to, ty, a, b),
            _ => return self.lanewise(by_width(ty, VPCMPGTD, VPCMPGTQ), false, to, ty, b, a),
        };
        let (a, b, predicate) =
            if self.prefers_memory(ty, a, b) { (b, a, backwards) } else { (a, b, forwards) };
        let (a, b) = (self.register(ty, a), self.source(ty, b));
        self.push(binary(VCMP.on(ty), to, a, b).byte(predicate));
    }

    /// A scalar truth value as a mask for a float of type `ty`.
    fn scalar_mask(&mut self, ty: Type, truth: Value) -> Operand {
        let inst = &self.function[truth];
        Operand::reg_use(self.vector_temporary(|this, mask| match inst.op {
            Op::Compare(cond) if inst.ty == ty && inst.block == this.block => {
                this.compare_lanes(mask, cond, ty, inst.args[0], inst.args[1]);
            }
            _ => {
                let wide = this.temporary(RegClass::Int);
                let (truth, size) = (this.register(Type::I32, truth), ty.bytes());
                if size == 8 {
                    let clean = this.temporary(RegClass::Int);
                    this.unary(MOV, clean, Rm::Register(truth));
                    this.push(Inst::new(NEG.sized(8)).tied_rm(wide, Operand::reg_use(clean)));
                } else {
                    this.push(Inst::new(NEG).tied_rm(wide, truth));
                }
                this.unary(VMOVD.sized(size), mask, anywhere(wide));
            }
        }))
    }

    fn splat(&mut self, to: VReg, ty: Type, scalar: Value) {
        let lane = self.function[scalar].result();
        // Even if the scalar is loaded anyway, loading it again is cheaper than moving it over.
        let source = match self.fresh_load(lane, scalar) {
            Some((pointer, memory)) => self.memory(pointer, memory.offset),
            None if lane.is_float() => self.source(lane, scalar),
            None => anywhere(self.lowest_lane(lane, scalar)),
        };
        self.unary(by_width(ty, VBROADCASTSS, VPBROADCASTQ), to, source);
    }

    /// A vector register with the integer `scalar` in its lowest lane.
    pub(super) fn lowest_lane(&mut self, ty: Type, scalar: Value) -> VReg {
        let source = self.source(ty, scalar);
        self.vector_temporary(|this, to| this.unary(VMOVD.sized(ty.bytes()), to, source))
    }

    fn extract(&mut self, to: VReg, ty: Type, vector: Value, lane: u8) {
        let (vector, def, size) =
            (self.register(ty, vector), Operand::reg_def(to), ty.scalar.bytes());
        self.push(match ty.scalar {
            Scalar::F32 => Inst::new(VPSHUFD).reg(def).rm_register(vector).byte(lane),
            Scalar::F64 => Inst::new(VPSHUFD).reg(def).rm_register(vector).byte(0b1110),
            _ if lane == 0 => Inst::new(VMOVD_TO.sized(size)).reg(vector).rm_register(def),
            _ => Inst::new(VPEXTRD.sized(size)).reg(vector).rm_register(def).byte(lane),
        });
    }

    fn insert(&mut self, to: VReg, ty: Type, vector: Value, scalar: Value, lane: u8) {
        let lane_ty = self.function[scalar].result();
        let size = lane_ty.bytes();
        let in_vector = lane_ty.is_float() && self.foldable_load(lane_ty, scalar).is_none();
        if lane == 0 && self.function[vector].op == Op::Undef {
            let source = self.source(lane_ty, scalar);
            let opcode = if in_vector { VMOVUPS } else { VMOVD.sized(size) };
            return self.unary(opcode, to, source);
        }
        let (vector, scalar) = (self.register(ty, vector), self.source(lane_ty, scalar));
        self.push(match (in_vector, size, lane) {
            (false, ..) => binary(VPINSRD.sized(size), to, vector, scalar).byte(lane),
            (true, 4, _) => binary(VINSERTPS, to, vector, scalar).byte(lane << 4),
            (true, _, 0) => binary(VBLENDPS, to, vector, scalar).byte(0b0011),
            (true, ..) => binary(VUNPCKLPD, to, vector, scalar),
        });
    }
}
