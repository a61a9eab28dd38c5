//! Integers that may be narrower than the lanes that carry them. `bits` is their own width.

use gantry_ir::BinOp::{self, *};
use gantry_ir::{Cond, Scalar, Type, UnOp};

use super::builder::Builder;
use crate::lir::{Op, Value};

impl Builder {
    /// Fills the lane above its low `bits`, with their sign or with zeros.
    pub fn extend(&mut self, signed: bool, bits: u32, ty: Type, a: Value) -> Value {
        let spare = ty.scalar.bits() - bits;
        if spare == 0 || signed && self.top_bits(ty, a).same > spare {
            return a;
        }
        if !signed {
            return self.binary_imm(And, ty, a, (1 << bits) - 1);
        }
        // A field that was shifted down can go straight to the top.
        let (whole, down) = match self.function.def(ty, a).map(|inst| (inst.op, &inst.args)) {
            Some((Op::ShiftBy(LShr, down), args)) if u32::from(down) <= spare => (args[0], down),
            _ => (a, 0),
        };
        let raised = self.binary_imm(Shl, ty, whole, (spare - u32::from(down)).into());
        self.binary_imm(AShr, ty, raised, spare.into())
    }

    pub fn narrow_unary(&mut self, op: UnOp, bits: u32, ty: Type, a: Value) -> Value {
        let spare = i64::from(ty.scalar.bits() - bits);
        let a = match op {
            _ if spare == 0 => a,
            UnOp::Ctz => self.binary_imm(Or, ty, a, 1 << bits),
            _ => self.extend(op == UnOp::IAbs, bits, ty, a),
        };
        let result = self.unary(op, ty, a);
        if op == UnOp::Clz { self.binary_imm(Sub, ty, result, spare) } else { result }
    }

    pub fn narrow_binary(&mut self, op: BinOp, bits: u32, ty: Type, a: Value, b: Value) -> Value {
        if bits == ty.scalar.bits() || matches!(op, Add | Sub | Mul | And | Or | Xor) {
            return self.binary(op, ty, a, b);
        }
        let signed = matches!(op, SMulHi | SDiv | SRem | AShr | SMin | SMax | SAddSat | SSubSat);
        let a = if op == Shl { a } else { self.extend(signed, bits, ty, a) };
        let b = match op {
            Shl | LShr | AShr | RotL => self.binary_imm(And, ty, b, i64::from(bits - 1)),
            _ => self.extend(signed, bits, ty, b),
        };
        match op {
            SMulHi | UMulHi => {
                let product = self.binary(Mul, ty, a, b);
                self.binary_imm(LShr, ty, product, bits.into())
            }
            SAddSat | UAddSat | SSubSat | USubSat => {
                let exact =
                    self.binary(if matches!(op, SAddSat | UAddSat) { Add } else { Sub }, ty, a, b);
                let least = if signed { -1 << (bits - 1) } else { 0 };
                let raised = self.binary_imm(SMax, ty, exact, least);
                self.binary_imm(SMin, ty, raised, least + (1 << bits) - 1)
            }
            UAverage => {
                let sum = self.binary(Add, ty, a, b);
                let rounded = self.binary_imm(Add, ty, sum, 1);
                self.binary_imm(LShr, ty, rounded, 1)
            }
            RotL => {
                let shifted = self.binary(Shl, ty, a, b);
                let overflow = self.binary_imm(LShr, ty, shifted, bits.into());
                self.binary(Or, ty, shifted, overflow)
            }
            _ => self.binary(op, ty, a, b),
        }
    }

    /// Does to narrow lanes what the machine can do only to wider ones. `each` gets the even lanes,
    /// and then the odd ones, in the low halves of lanes of twice the width, so none moves far.
    pub fn in_wider_lanes<const N: usize>(
        &mut self,
        ty: Type,
        args: [Value; N],
        mut each: impl FnMut(&mut Self, u32, Type, [Value; N]) -> Value,
    ) -> Value {
        let (bits, wide) = (ty.scalar.bits(), pairs_of(ty));
        let [even, odd] = [0, bits].map(|shift| {
            let args = args.map(|arg| match self.bits(ty, arg) {
                Some(constant) => self.constant(wide, constant),
                None => self.binary_imm(LShr, wide, arg, shift.into()),
            });
            each(self, bits, wide, args)
        });
        let (even, odd) =
            (self.extend(false, bits, wide, even), self.binary_imm(Shl, wide, odd, bits.into()));
        self.binary(Or, wide, even, odd)
    }

    /// Shifts bytes in pairs, and clears what crossed from one to the other.
    pub fn shift_bytes(&mut self, op: BinOp, ty: Type, a: Value, count: u8) -> Value {
        let shifted = self.binary_imm(op, pairs_of(ty), a, count.into());
        self.binary_imm(And, ty, shifted, if op == Shl { 0xff << count } else { 0xff >> count })
    }

    pub fn narrow_compare(&mut self, cond: Cond, bits: u32, ty: Type, a: Value, b: Value) -> Value {
        let signed = matches!(cond, Cond::SLt | Cond::SLe);
        let [a, b] = [a, b].map(|side| self.extend(signed, bits, ty, side));
        self.compare(cond, ty, a, b)
    }
}

/// The same register, with lanes of twice the width.
fn pairs_of(ty: Type) -> Type {
    let scalar = Scalar::int(2 * ty.scalar.bits()).expect("the lanes are narrow");
    Type { scalar, lanes: ty.lanes / 2 }
}
