//! Looks lanes up in a vector by indices that are not constant.
//!
//! The vector is cut into pieces that one instruction can index, and the higher bits of each index
//! select among their results. One that is too long for that is looked up on the stack.

use gantry_ir::BinOp::{Add, And, Mul, URem};
use gantry_ir::{Cast, Cond, Scalar, Type};

use super::builder::Builder;
use super::lanes::{Lane, MIN_REGISTER_BYTES, Split};
use super::memory::{Spread, Stage};
use crate::lir::{Op, Value};

/// More pieces than this cost as much as going lane by lane.
const MOST_PIECES: u8 = 4;

impl Builder {
    /// `indices` are unsigned integers of any width.
    pub fn permute(&mut self, vector: &Split, indices: &Split) -> Split {
        let (scalar, count) = (vector.shape.register.scalar, vector.shape.lanes);
        let shape = self.shape(scalar, indices.shape.lanes);
        let wide = self.shape(scalar, count.max(indices.shape.lanes)).register;
        let per_chunk = (MIN_REGISTER_BYTES / scalar.bytes()) as u8;
        let is_whole = count > per_chunk || !wide.is_narrow();
        let is_whole = is_whole && self.has(Op::Permute, wide);
        let piece = if is_whole { wide.lanes } else { per_chunk }.min(count);
        if !count.is_power_of_two() || count / piece > MOST_PIECES {
            return self.permute_on_stack(vector, indices);
        }
        let indices = self.resize_lanes(wide.as_int().scalar, indices);
        let parts = if is_whole {
            self.map([&indices], |this, _, [indices]| this.permute_registers(wide, vector, indices))
        } else {
            let chunk = |first: u8| {
                let lanes = (0..shape.register.lanes).map(|lane| vector.lane(first + lane % piece));
                self.assemble(shape.register, &lanes.collect::<Vec<Lane>>())
            };
            let chunks: Vec<Value> = (0..count).step_by(piece.into()).map(chunk).collect();
            self.map([&indices], |this, _, [at]| {
                this.permute_chunks(shape.register, &chunks, piece, at)
            })
        };
        Split { shape, ..parts }
    }

    fn resize_lanes(&mut self, to: Scalar, lanes: &Split) -> Split {
        let from = lanes.shape.register.scalar;
        let cast = if from < to { Cast::ZExt } else { Cast::Trunc };
        if from == to { lanes.clone() } else { self.convert_split(cast, to, lanes) }
    }

    fn permute_registers(&mut self, ty: Type, vector: &Split, mut indices: Value) -> Value {
        if vector.shape.lanes < ty.lanes {
            indices = self.binary_imm(And, ty.as_int(), indices, i64::from(vector.shape.lanes - 1));
        }
        let step = if self.has(Op::PermuteTwo, ty) { vector.parts.len().min(2) } else { 1 };
        let op = if step == 2 { Op::PermuteTwo } else { Op::Permute };
        let look_up = |parts: &[Value]| self.emit(op, ty, &[parts, &[indices]].concat());
        let results: Vec<Value> = vector.parts.chunks(step).map(look_up).collect();
        self.select_by_index(ty, &results, step as i64 * i64::from(ty.lanes), indices)
    }

    /// Each of `chunks` has the same `piece` lanes in all its 16 bytes.
    fn permute_chunks(&mut self, ty: Type, chunks: &[Value], piece: u8, indices: Value) -> Value {
        let (int, size) = (ty.as_int(), ty.scalar.bytes());
        // Each byte of a lane gets the offset of the element, plus its own place in it.
        let ones = int.lane_mask() / 0xff;
        let within = self.binary_imm(And, int, indices, i64::from(piece - 1));
        let offsets = self.binary_imm(Mul, int, within, (ones * u64::from(size)) as i64);
        let picks = self.binary_imm(Add, int, offsets, 0x0706_0504_0302_0100);
        let bytes = Type::I8.with_lanes(ty.bytes() as u8);
        let look_up = |&chunk: &Value| self.emit(Op::PickBytes, bytes, &[chunk, picks]);
        let results: Vec<Value> = chunks.iter().map(look_up).collect();
        self.select_by_index(ty, &results, piece.into(), indices)
    }

    /// Each of `results` is right for `step` indices in turn.
    fn select_by_index(&mut self, ty: Type, results: &[Value], step: i64, indices: Value) -> Value {
        if let [only] = *results {
            return only;
        }
        let (low, high) = results.split_at(results.len() / 2);
        let bit = self.binary_imm(And, ty.as_int(), indices, step * low.len() as i64);
        let is_low = self.compare_imm(Cond::Eq, ty.as_int(), bit, 0);
        let [low, high] = [low, high].map(|half| self.select_by_index(ty, half, step, indices));
        self.select(ty, is_low, low, high)
    }

    fn permute_on_stack(&mut self, vector: &Split, indices: &Split) -> Split {
        let (lanes, indices) = (vector.shape.lanes, self.resize_lanes(Scalar::I32, indices));
        let indices = self.map([&indices], |this, int, [indices]| match lanes.is_power_of_two() {
            true => this.binary_imm(And, int, indices, i64::from(lanes - 1)),
            false => this.binary_imm(URem, int, indices, lanes.into()),
        });
        let base = self.stage(Stage::Data, vector);
        self.gather(&Spread { base, indices, scale: base.stored.bytes() as u8 })
    }
}
