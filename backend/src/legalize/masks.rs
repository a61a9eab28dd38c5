//! Masks: as integer lanes, or in the machine's mask registers.

use gantry_ir::{BinOp, Cast, Cond, Scalar, Type};

use super::builder::Builder;
use super::lanes::{Lane, Shape, Split};
use crate::lir::{Op, Value, lane_of};

impl Builder {
    /// The register type of a mask for the lanes of `ty`.
    pub fn mask_type(&self, ty: Type) -> Type {
        let is_bits = self.machine.isa.has_mask_registers && ty.is_vector();
        if is_bits { ty.with_scalar(Scalar::Bool) } else { ty.as_int() }
    }

    /// The shape of a mask for the lanes of `data`.
    pub fn mask_shape(&self, data: Shape) -> Shape {
        Shape { register: self.mask_type(data.register), ..data }
    }

    /// The same truth values, as a mask for the lanes of `data`.
    pub fn resize_mask(&mut self, data: Shape, mask: &Split) -> Split {
        let (from, shape) = (mask.shape.register, self.mask_shape(data));
        if from.is_bool() && from != shape.register {
            let shape = Shape { lanes: mask.shape.lanes, ..shape };
            return self.assemble_split(shape, &mask.lanes().collect::<Vec<_>>());
        }
        let to = shape.register.scalar;
        if !from.is_vector() || from.scalar == to {
            return mask.clone();
        }
        let cast = if to > from.scalar { Cast::SExt } else { Cast::Trunc };
        // An inversion stays outermost, where the user may absorb it.
        match self.inverse_split(mask) {
            Some(opposite) => {
                let resized = self.convert_split(cast, to, &opposite);
                self.map([&resized], |this, ty, [part]| this.not(ty, part))
            }
            None => self.convert_split(cast, to, mask),
        }
    }

    fn inverse_split(&self, mask: &Split) -> Option<Split> {
        let parts = mask.parts.iter().map(|&part| self.inverse(mask.shape.register, part));
        Some(Split { shape: mask.shape, parts: parts.collect::<Option<_>>()? })
    }

    /// Integer lanes of `shape`, which are `truth` where `mask` is true and zero elsewhere.
    pub fn mask_as_lanes(&mut self, shape: Shape, mask: &Split, truth: i64) -> Split {
        let (mask, ty) = (self.resize_mask(shape, mask), shape.register);
        let [yes, no] = [truth, 0].map(|value| self.int(ty, value));
        Split { shape, ..self.map([&mask], |this, _, [part]| this.select(ty, part, yes, no)) }
    }

    /// The mask of lanes that are all zeros or all ones.
    pub fn lanes_as_mask(&mut self, lanes: &Split) -> Split {
        if !self.machine.isa.has_mask_registers {
            return lanes.clone();
        }
        let mask = self.map([lanes], |this, ty, [part]| this.compare_imm(Cond::Ne, ty, part, 0));
        Split { shape: self.mask_shape(lanes.shape), ..mask }
    }

    /// A mask register that starts with `lanes`.
    pub fn assemble_mask(&mut self, ty: Type, lanes: &[Lane]) -> Value {
        self.join_runs(ty, lanes).unwrap_or_else(|| {
            // Whatever else it is, bytes can do it.
            let bytes = |this: &mut Self, lanes: u8| this.shape(Scalar::I8, lanes.max(2)).register;
            let as_byte = |&lane| match lane {
                Lane::Of(mask, lane) => {
                    let ty = bytes(self, (lane + 1).max(self.function[mask].result().lanes));
                    let [yes, no] = [-1, 0].map(|value| self.int(ty, value));
                    Lane::Of(self.select(ty, mask, yes, no), lane)
                }
                Lane::Scalar(_) => lane,
            };
            let lanes: Vec<_> = lanes.iter().map(as_byte).collect();
            let ty = bytes(self, ty.lanes);
            let vector = self.assemble(ty, &lanes);
            self.compare_imm(Cond::Ne, ty, vector, 0)
        })
    }

    /// `lanes` by shifts and joins, if they halve into runs of at least a register's fewest lanes.
    fn join_runs(&mut self, ty: Type, lanes: &[Lane]) -> Option<Value> {
        let Lane::Of(mask, first) = lanes[0] else { return None };
        if (first..).zip(lanes).all(|(at, &lane)| lane == Lane::Of(mask, at)) {
            return Some(match self.function[mask].op {
                Op::Const(bits) => self.constant(ty, bits),
                _ if first == 0 => mask,
                _ => self.emit(Op::MaskFrom(first), ty, &[mask]),
            });
        }
        let whole = ty.with_lanes(lanes.len().next_power_of_two() as u8);
        let half = Some(whole.with_lanes(whole.lanes / 2)).filter(|half| half.is_vector())?;
        let (low, high) = lanes.split_at(half.lanes.into());
        let halves = [self.join_runs(half, low)?, self.join_runs(half, high)?];
        Some(self.emit(Op::MaskJoin, whole, &halves))
    }

    /// A scalar truth value as a lane of a mask of type `ty`.
    pub fn mask_lane(&mut self, ty: Type, truth: Value) -> Value {
        let wide = self.resize_scalar(lane_of(ty), Type::I32, truth);
        self.negate(lane_of(ty), wide)
    }

    /// One lane of a mask register, as [`Self::mask_lane`] would give it.
    pub fn mask_lane_at(&mut self, ty: Type, mask: Value, lane: u8) -> Value {
        let bits = self.mask_bits(Type::I64, &Split::of(ty, mask));
        let raised = self.binary_imm(BinOp::Shl, Type::I64, bits, i64::from(63 - lane));
        let spread = self.binary_imm(BinOp::AShr, Type::I64, raised, 63);
        self.resize_scalar(Type::I32, Type::I64, spread)
    }

    /// `mask` with its padding false.
    pub fn clear_padding(&mut self, mask: &Split) -> Split {
        let (ty, mut mask) = (mask.shape.register, mask.clone());
        if let (Some(last), used @ 1..) = (mask.parts.last_mut(), mask.shape.lanes % ty.lanes) {
            let kept = self.table(ty, (0..used).map(|_| u64::MAX));
            *last = self.binary(BinOp::And, ty, *last, kept);
        }
        mask
    }

    /// A scalar of type `to` with a bit for each lane of `mask`.
    pub fn mask_bits(&mut self, to: Type, mask: &Split) -> Value {
        let ty = mask.shape.register;
        if !ty.is_vector() {
            return self.resize_scalar(to, ty, mask.parts[0]);
        }
        if ty.scalar == Scalar::I16 {
            let bytes = self.resize_mask(self.shape(Scalar::I8, mask.shape.lanes), mask);
            return self.mask_bits(to, &bytes);
        }
        let mut all = self.int(to, 0);
        for ((first, count), &part) in mask.shape.spans().zip(&mask.parts) {
            let bits = self.emit(Op::MaskBits, ty, &[part]);
            let kept = if count < ty.lanes { !(-1 << count) } else { -1 };
            let int = self.function[bits].result();
            let bits = self.binary_imm(BinOp::And, int, bits, kept);
            let bits = self.resize_scalar(to, int, bits);
            let bits = self.binary_imm(BinOp::Shl, to, bits, first.into());
            all = self.binary(BinOp::Or, to, bits, all);
        }
        all
    }

    /// Whether every lane of `mask` is `truth` (with `Cond::Eq`), or some lane is not (`Cond::Ne`).
    pub fn all_lanes(&mut self, cond: Cond, truth: bool, mask: &Split) -> Value {
        if let Some(opposite) = self.inverse_split(mask) {
            return self.all_lanes(cond, !truth, &opposite);
        }
        let (ty, mut mask) = (mask.shape.register, mask.clone());
        if mask.shape.lanes.is_multiple_of(ty.lanes) {
            let op = if truth { BinOp::And } else { BinOp::Or };
            while mask.parts.len() > 1 {
                let merge = |pair: &[Value]| match *pair {
                    [a, b] => self.binary(op, ty, a, b),
                    _ => pair[0],
                };
                mask.parts = mask.parts.chunks(2).map(merge).collect();
            }
            mask.shape.lanes = ty.lanes;
        }
        let int = if mask.shape.lanes > 32 { Type::I64 } else { Type::I32 };
        let bits = self.mask_bits(int, &mask);
        let wanted = if truth { u64::MAX >> (64 - mask.shape.lanes) } else { 0 };
        self.compare_imm(cond, int, bits, wanted as i64)
    }
}
