//! Whatever lives in vector registers: vectors, and scalar floats in their lowest lane.

use gantry_ir::BinOp::{self, *};
use gantry_ir::{Cond, Scalar, Type, UnOp};
use regalloc2::{Operand, VReg};

use super::super::code::{Destination, GENERAL, Inst};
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
    let family = match op {
        And => return Some(VPAND.on_lanes_of(ty)),
        Or => return Some(VPOR.on_lanes_of(ty)),
        Xor => return Some(VPXOR.on_lanes_of(ty)),
        Add => VPADD,
        Sub => VPSUB,
        Mul => VPMULL,
        SMulHi => VPMULH,
        UMulHi => VPMULHU,
        Shl => VPSLLV,
        LShr => VPSRLV,
        AShr => VPSRAV,
        RotL => VPROLV,
        SMin => VPMINS,
        SMax => VPMAXS,
        UMin => VPMINU,
        UMax => VPMAXU,
        SAddSat => VPADDS,
        UAddSat => VPADDUS,
        SSubSat => VPSUBS,
        USubSat => VPSUBUS,
        UAverage => VPAVG,
        _ => return None,
    };
    family.try_on(ty)
}

/// The same for a shift or rotation by an immediate.
pub fn packed_shift(op: BinOp, ty: Type) -> Option<Opcode> {
    match op {
        Shl => VPSLL,
        LShr => VPSRL,
        AShr => VPSRA,
        _ => VPROL,
    }
    .try_on(ty)
}

fn binary_opcode(op: BinOp, ty: Type) -> Opcode {
    match op {
        FAdd => VADD.on(ty),
        FSub => VSUB.on(ty),
        FMul => VMUL.on(ty),
        FDiv => VDIV.on(ty),
        FMin => VMIN.on(ty),
        FMax => VMAX.on(ty),
        FScale => VSCALEF.on(ty),
        _ => packed_integer(op, ty).expect("the operation is legal"),
    }
}

/// Of three opcodes, the one for narrow lanes, for 32 bits or for 64.
fn by_width(ty: Type, opcodes: [Opcode; 3]) -> Opcode {
    opcodes[ty.scalar.bytes() as usize / 4].holding(ty.bytes())
}

/// What a packed instruction reads of a `ty`.
pub fn whole_register(ty: Type) -> Type {
    ty.with_lanes(ty.lanes.max(16 / ty.scalar.bytes() as u8))
}

/// The predicates of `vcmp` for `cond`, and for the same with its operands swapped.
pub fn float_predicates(cond: Cond) -> [u8; 2] {
    match cond {
        Cond::FEq => [0x00, 0x00],
        Cond::FNe => [0x04, 0x04],
        Cond::FLt => [0x11, 0x1e],
        Cond::FLe => [0x12, 0x1d],
        _ => [0x03, 0x03],
    }
}

impl<'f> Selector<'f> {
    pub(super) fn vector(&mut self, to: VReg, inst: &'f lir::Inst) {
        let (ty, args, size) = (inst.ty, &inst.args, inst.ty.bytes());
        let whole = Destination::Whole(to);
        match inst.op {
            Op::Unary(op) => self.vector_unary(to, op, ty, args[0]),
            _ if let Some(formula) = self.formula(inst) => self.ternary(to, ty, formula),
            Op::Binary(And) if let Some((from, first)) = self.one_byte(ty, args[0], args[1]) => {
                let lane = ty.scalar.bytes() as u8;
                self.pick_bytes(to, ty, from, |byte| {
                    if byte % lane == 0 { byte + first } else { ZERO_BYTE }
                });
            }
            Op::Binary(op) => self.vector_binary(whole, op, ty, [args[0], args[1]]),
            Op::AndNot => {
                self.lanewise(VPANDN.on_lanes_of(ty), false, whole, ty, [args[0], args[1]])
            }
            Op::MulWide { signed } => {
                let opcode = if signed { VPMULDQ } else { VPMULUDQ };
                self.lanewise(opcode.holding(size), true, whole, ty, [args[0], args[1]]);
            }
            Op::MulPairs => {
                let halves = Type::I16.with_lanes(2 * ty.lanes);
                self.lanewise(VPMADDWD.holding(size), true, whole, halves, [args[0], args[1]]);
            }
            Op::ShiftBy(op, count) => self.shift_lanes(to, op, ty, args[0], count),
            Op::Fma => self.fused(to, ty, args, None),
            Op::Compare(cond) => self.compare_lanes(to, cond, ty, args[0], args[1]),
            Op::Select if self.has_evex => self.select_by_mask(to, ty, [args[0], args[1], args[2]]),
            Op::Select => self.blend(to, ty, [args[0], args[1], args[2]]),
            Op::Splat => self.splat(to, ty, args[0]),
            Op::Extract(lane) => self.extract(to, ty, args[0], lane),
            Op::Insert(lane) => self.insert(to, ty, args[0], args[1], lane),
            Op::Shuffle(picks) => self.shuffle(to, picks, args[0], args[1]),
            Op::Permute | Op::PermuteTwo | Op::PickBytes => self.permute(to, inst),
            Op::MaskBits => {
                let opcode = by_width(ty, [VPMOVMSKB, VMOVMSKPS, VMOVMSKPD]);
                let mask = self.signs(ty, args[0]);
                self.unary(opcode, to, Rm::Register(mask));
            }
            op => unreachable!("{op:?} is not legal on a vector register"),
        }
    }

    pub(super) fn vector_binary(&mut self, to: Destination, op: BinOp, ty: Type, args: [Value; 2]) {
        self.lanewise(binary_opcode(op, ty), op.is_commutative(), to, ty, args);
    }

    fn blend(&mut self, to: VReg, ty: Type, [condition, yes, no]: [Value; 3]) {
        let mask = if ty.is_vector() {
            self.signs(ty, condition)
        } else {
            self.scalar_mask(ty, condition)
        };
        let (no, yes) = (self.register(ty, no), self.source(whole_register(ty), yes));
        self.push(
            binary(by_width(ty, [VPBLENDVB, VBLENDVPS, VBLENDVPD]), to, no, yes).fourth(mask),
        );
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
        // Lanes of 16 bits are blended by bytes.
        let test =
            self.function.def(ty, mask).filter(is_sign_test).filter(|_| ty.scalar != Scalar::I16);
        self.register(ty, test.map_or(mask, |test| test.args[0]))
    }

    fn lanewise(
        &mut self,
        opcode: Opcode,
        commutes: bool,
        to: Destination,
        ty: Type,
        [a, b]: [Value; 2],
    ) {
        let (a, b) = if commutes && self.prefers_memory(ty, a, b) { (b, a) } else { (a, b) };
        let (a, b) = (self.register(ty, a), self.lanes_source(ty, b));
        self.push(Inst::new(opcode).result(to).vvvv(a).rm(b));
    }

    fn vector_unary(&mut self, to: VReg, op: UnOp, ty: Type, a: Value) {
        const QUIETLY: u8 = 8;
        let sign = 1 << (ty.scalar.bits() - 1);
        let (opcode, rounding) = match op {
            UnOp::FNeg | UnOp::FAbs => {
                let (opcode, bits) =
                    if op == UnOp::FNeg { (VXORPS, sign) } else { (VANDPS, sign - 1) };
                let (a, bits) =
                    (self.register(ty, a), self.splatted(ty, bits, whole_register(ty).bytes()));
                return self.push(binary(opcode.holding(ty.bytes()), to, a, bits));
            }
            UnOp::Sqrt => (VSQRT.on(ty), None),
            UnOp::Rint => (VROUND.on(ty), Some(0)),
            UnOp::Floor => (VROUND.on(ty), Some(1)),
            UnOp::Ceil => (VROUND.on(ty), Some(2)),
            UnOp::Trunc => (VROUND.on(ty), Some(3)),
            UnOp::IAbs => (VPABS.on(ty), None),
            UnOp::Clz => (VPLZCNT.on(ty), None),
            UnOp::Popcount => (VPOPCNT.on(ty), None),
            UnOp::Ctz => unreachable!("no vector instruction counts trailing zeros"),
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
        let Some(opcode) = packed_shift(op, ty).filter(|it| self.has_evex || it.has_vex_form())
        else {
            let size = ty.scalar.bytes() as u8;
            return self.pick_bytes(to, ty, a, |byte| {
                byte / size * size + (byte + size - count / 8) % size
            });
        };
        let a = self.register(ty, a);
        self.push(match (op, count) {
            (Shl, 1) => binary(VPADD.on(ty), to, a, Rm::Register(a)),
            _ => Inst::new(opcode).vvvv(Operand::reg_def(to)).rm_register(a).byte(count),
        });
    }

    /// Fills each byte of every 16 from the one that `pick` names.
    fn pick_bytes(&mut self, to: VReg, ty: Type, a: Value, pick: impl Fn(u8) -> u8) {
        let word = |word: u32| {
            u32::from_le_bytes([0, 1, 2, 3].map(|byte| pick(word as u8 % 4 * 4 + byte)))
        };
        let picks: Vec<u32> = (0..ty.bytes() / 4).map(word).collect();
        let (a, picks) = (self.register(ty, a), self.pooled(&picks));
        self.push(binary(VPSHUFB.holding(ty.bytes()), to, a, picks));
    }

    /// The instruction overwrites one operand and may have one in memory. Its form says which.
    /// With `kept`, only the lanes of that mask are computed, and the others keep that operand.
    pub(super) fn fused(
        &mut self,
        to: VReg,
        ty: Type,
        args: &[Value],
        kept: Option<(Operand, Value)>,
    ) {
        let is_kept = |value| kept.is_some_and(|(_, kept)| kept == value);
        let negated = [0, 1, 2].map(|index| {
            let inst = self.function.def(ty, args[index]).filter(|_| !is_kept(args[index]));
            inst.filter(|inst| inst.op == Op::Unary(UnOp::FNeg))
        });
        let [mut a, mut b, c] =
            [0, 1, 2].map(|index| negated[index].map_or(args[index], |inst| inst.args[0]));
        let [minus_a, minus_b, minus_c] = negated.map(|inst| inst.is_some());
        // Best of all is to overwrite what the loop carries, so that its back edge needs no move.
        let claim = |value: Value, is_addend: bool| {
            let (op, in_memory) = (self.function[value].op, self.is_in_memory(ty, value));
            let is_free = !in_memory && self.dies(value);
            (
                is_kept(value),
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
        let inst = inst.vvvv(self.register(ty, second)).rm(self.lanes_source(ty, third));
        self.push(kept.into_iter().fold(inst, |inst, (mask, _)| inst.under(mask)));
    }

    pub(super) fn compare_lanes(&mut self, to: VReg, cond: Cond, ty: Type, a: Value, b: Value) {
        let whole = Destination::Whole(to);
        let [forwards, backwards] = match cond {
            Cond::Eq => return self.lanewise(VPCMPEQ.on(ty), true, whole, ty, [a, b]),
            Cond::SLt => return self.lanewise(VPCMPGT.on(ty), false, whole, ty, [b, a]),
            _ => float_predicates(cond),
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
                let wide = this.temporary(GENERAL);
                let (truth, size) = (this.register(Type::I32, truth), ty.bytes());
                if size == 8 {
                    let clean = this.temporary(GENERAL);
                    this.unary(MOV, clean, Rm::Register(truth));
                    this.push(Inst::new(NEG.sized(8)).tied_rm(wide, Operand::reg_use(clean)));
                } else {
                    this.push(Inst::new(NEG).tied_rm(wide, truth));
                }
                this.unary(VMOVD.sized(size), mask, anywhere(wide));
            }
        }))
    }
}
