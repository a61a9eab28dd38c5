//! Tests a vector's components all at once where the source spells them out.
//!
//! ```text
//! a.x == b.x || a.y == b.y   =>   mask_bits(a == b) & 3 != 0
//! a.x < s && a.z < s         =>   mask_bits(a < splat s) & 5 == 5
//! ```
//!
//! Needs: `if_convert` before, which turns short-circuits into logic; the source's vectors whole,
//! or else items already in their lanes. Leaves: the edges unchanged, dead code.

use gantry_ir::{BinOp, Builder, Cfg, Cond, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

/// One comparison, made for some lanes. One of its operands may be a scalar.
#[derive(Clone, Copy)]
struct Test {
    cond: Cond,
    operands: [Value; 2],
    lanes: u32,
}

pub fn join_tests(function: &mut Function) {
    let mut joined = FxHashMap::<(Value, BinOp), Test>::default();
    for &block in Cfg::new(function).order() {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut out = Builder::new(function, block);
        for value in insts {
            let function = &*out.function;
            let test = |it, op| joined.get(&(it, op)).copied().or(lane_test(function, it));
            if let Op::Binary(op @ (BinOp::And | BinOp::Or)) = function.op(value)
                && function.ty(value) == Type::BOOL
                && let [Some(a), Some(b)] = [0, 1].map(|side| test(function.args(value)[side], op))
                && (a.cond, a.operands) == (b.cond, b.operands)
            {
                let test = Test { lanes: a.lanes | b.lanes, ..a };
                joined.insert((value, op), test);
                out.location = function.values[value].location;
                let result = emit(&mut out, op, test);
                out.function.replace(value, result);
            } else {
                out.keep(value);
            }
        }
    }
    if !joined.is_empty() {
        function.forward_copies();
    }
}

fn lane_test(function: &Function, value: Value) -> Option<Test> {
    let Op::Compare(cond) = function.op(value) else { return None };
    let origin = |side: Value| match function.op(side) {
        Op::Extract(lane) => (function.args(side)[0], Some(lane)),
        _ => (side, None),
    };
    let [(a, in_a), (b, in_b)] = [0, 1].map(|side| origin(function.args(value)[side]));
    let (lane, ty) = (in_a.or(in_b)?, function.ty(if in_a.is_some() { a } else { b }));
    let agree = in_a.is_none() || in_b.is_none() || in_a == in_b && function.ty(b) == ty;
    (agree && ty.lanes <= 32 && !ty.is_bool() && !ty.is_ptr()).then(|| Test {
        cond,
        operands: [a, b],
        lanes: 1 << lane,
    })
}

fn emit(out: &mut Builder<'_>, op: BinOp, Test { cond, operands, lanes }: Test) -> Value {
    let width = out.ty(operands[0]).lanes.max(out.ty(operands[1]).lanes);
    let [a, b] = operands.map(|it| if out.ty(it).is_vector() { it } else { out.splat(width, it) });
    let truths = out.compare(cond, a, b);
    let bits = out.emit(Op::MaskBits, Type::I32, &[truths]);
    let tested = out.binary_imm(BinOp::And, bits, lanes.into());
    match op {
        BinOp::Or => out.compare_imm(Cond::Ne, tested, 0),
        _ => out.compare_imm(Cond::Eq, tested, lanes.into()),
    }
}
