//! Divides vectors of 64-bit integers in 32 bits whenever all their lanes are small.
//!
//! ```text
//! v2 = sdiv.i64x8 v0, v1   =>   if any lane of (v0 | v1) >> 31:  v2 = sdiv v0, v1
//!                               else:  v2 = zext (sdiv.i32x8 (trunc v0), (trunc v1))
//! ```
//!
//! No machine divides such vectors, and indices of type `long` or `size_t` are nearly always small.
//! A quotient and a remainder in one block share the test. Needs: to run after `expand_division`,
//! which has a better way with constants. Leaves: dead code.

use gantry_ir::BinOp::{self, *};
use gantry_ir::{Builder, Cast, Cfg, Cond, Edge, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

/// The operations that give a quotient and a remainder.
type Pair = [BinOp; 2];

const SIGNED: Pair = [SDiv, SRem];
const UNSIGNED: Pair = [UDiv, URem];

pub fn shortcut_division(function: &mut Function) {
    if !function.values.keys().any(|value| wide_division(function, value).is_some()) {
        return;
    }
    for &block in Cfg::new(function).order() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let terminator = function.blocks[block].terminator.clone();
        let mut out = Builder::new(function, block);
        let mut done = FxHashMap::default();
        for value in insts {
            let Some((pair, index)) = wide_division(out.function, value) else {
                out.keep(value);
                continue;
            };
            let operands = [0, 1].map(|side| out.function.args(value)[side]);
            out.location = out.function.values[value].location;
            let results =
                done.entry((pair, operands)).or_insert_with(|| divide(&mut out, pair, operands));
            out.function.replace(value, results[index]);
        }
        out.terminate(terminator);
    }
    function.forward_copies();
}

/// The pair of a division of wide lanes, and its place in that.
fn wide_division(function: &Function, value: Value) -> Option<(Pair, usize)> {
    let ty = function.ty(value);
    let Op::Binary(op) = function.op(value) else { return None };
    let place = |pair: Pair| Some((pair, pair.iter().position(|&it| it == op)?));
    place(SIGNED).or(place(UNSIGNED)).filter(|_| ty.is_vector() && ty.scalar == Scalar::I64)
}

fn divide(out: &mut Builder<'_>, pair: Pair, [a, b]: [Value; 2]) -> [Value; 2] {
    let [wide, narrow, after] = [(); 3].map(|()| out.function.add_block());
    let either = out.binary(Or, a, b);
    let excess = out.binary_imm(LShr, either, 31);
    let is_large = out.compare_imm(Cond::Ne, excess, 0);
    let bits = if out.ty(a).lanes > 32 { Type::I64 } else { Type::I32 };
    let large = out.emit(Op::MaskBits, bits, &[is_large]);
    let any = out.compare_imm(Cond::Ne, large, 0);
    out.branch(any, wide, narrow);

    out.block = wide;
    let results = pair.map(|op| out.binary(op, a, b));
    out.jump(Edge::new(after, &results));

    // Neither operand is negative, and signed lanes are the cheaper ones to convert to floats.
    out.block = narrow;
    let [low_a, low_b] = [a, b].map(|side| out.convert(Cast::Trunc, Scalar::I32, side));
    let results = SIGNED.map(|op| {
        let result = out.binary(op, low_a, low_b);
        out.convert(Cast::ZExt, Scalar::I64, result)
    });
    out.jump(Edge::new(after, &results));

    out.block = after;
    [(); 2].map(|()| out.function.add_param(after, out.ty(a)))
}
