//! Finds the accesses through which one trip of a loop could affect another.

use gantry_ir::analysis::alias::{Aliases, Extent, Touch};
use gantry_ir::analysis::divergence;
use gantry_ir::{BinOp, Block, Builder, Cast, Cond, FuncId, Function, Op, Scalar, UnOp, Value};

use super::outline::Outlined;
use crate::vectorize::analyse;
use crate::vectorize::solve::evaluate;

/// Loops with more accesses than this are left alone, since each pair is examined.
const MAX_ACCESSES: usize = 32;
const MAX_DEPTH: u32 = 15;
const MAX_STRIDE: u64 = 1 << 16;

/// Two addresses in the outlined body whose low 32 bits move together.
pub struct Hazard {
    pointers: [Value; 2],
    stride: u64,
}

impl Hazard {
    /// `None` if the trips may depend on each other in a way that no test can rule out.
    pub fn find(
        source: &Function,
        blocks: &[Block],
        outlined: &Outlined,
        aliases: &Aliases,
        is_pure: impl Fn(FuncId) -> bool,
    ) -> Option<Vec<Self>> {
        let mut accesses = Vec::new();
        for &value in blocks.iter().flat_map(|&block| &source.blocks[block].insts) {
            let (extent, writes) = match (source.op(value), aliases.touch(source, value)) {
                (_, None) => continue,
                (Op::Call(callee), _) if is_pure(callee) => continue,
                (Op::Load(_), Some(Touch::Reads(extent))) => (extent, false),
                (Op::Store(access), Some(Touch::Writes(extent))) if !access.volatile => {
                    (extent, true)
                }
                _ => return None,
            };
            // Spans hold within one trip only.
            accesses.push((outlined.copies.value(value), Extent { span: None, ..extent }, writes));
        }
        if accesses.len() > MAX_ACCESSES {
            return None;
        }

        let body = &outlined.trip.function;
        let shapes = analyse(&divergence::prepared(body), false, &[]);
        let stride_of = |access: Value| {
            let (args, shape) = (body.args(access), shapes.shape(body.args(access)[0]));
            let bytes = body.ty(args.get(1).copied().unwrap_or(access)).bytes();
            let is_even = shape.has_first() && is_formula(body, args[0], MAX_DEPTH);
            (is_even && (bytes.into()..MAX_STRIDE).contains(&shape.stride.unsigned_abs()))
                .then_some(shape.stride)
        };
        let mut hazards = Vec::new();
        for (index, (a, here, writes)) in accesses.iter().enumerate() {
            for (b, there, also_writes) in &accesses[..index] {
                if (*writes || *also_writes) && aliases.may_conflict(here, there) {
                    let stride = stride_of(*a).filter(|&stride| stride_of(*b) == Some(stride))?;
                    let pointers = [*a, *b].map(|access| body.args(access)[0]);
                    hazards.push(Self { pointers, stride: stride.unsigned_abs() });
                }
            }
        }
        Some(hazards)
    }

    /// Whether the two differ, but by less than `lanes` trips.
    pub fn is_near(&self, b: &mut Builder, body: &Function, args: &[Value], lanes: u8) -> Value {
        // Addresses that are near have low halves that are near, whatever the high ones do.
        let [here, there] = self.pointers.map(|pointer| {
            let address = evaluate(b, body, pointer, args);
            let address = b.bitcast(Scalar::I64, address);
            b.convert(Cast::Trunc, Scalar::I32, address)
        });
        let distance = b.binary(BinOp::Sub, here, there);
        let distance = b.unary(UnOp::IAbs, distance);
        let nonzero = b.binary_imm(BinOp::Sub, distance, 1);
        b.compare_imm(Cond::ULt, nonzero, (self.stride * u64::from(lanes)) as i64 - 1)
    }
}

/// Whether `value` is a pure expression of the function's parameters.
fn is_formula(function: &Function, value: Value, depth: u32) -> bool {
    let operand = |&arg: &Value| depth > 0 && is_formula(function, arg, depth - 1);
    match function.op(value) {
        Op::Param => function.params().contains(&value),
        op => op.is_pure() && function.args(value).iter().all(operand),
    }
}
