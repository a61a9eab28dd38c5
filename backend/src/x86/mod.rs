//! The emitter for x86-64 with AVX2, FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
//!
//! [`select`] picks instructions on virtual registers, regalloc2 gives them real ones, [`assemble`]
//! encodes each block within its [`frame`], and [`place`] lays the blocks out.
//!
//! The entry has the C convention. Other functions take their arguments in the same registers but
//! preserve every register except `rax`, so a call on a rare path costs the loop around it nothing.

mod assemble;
mod code;
mod encode;
mod frame;
mod mirrors;
mod opcodes;
mod place;
mod select;

use gantry_ir::{BinOp, Cast, Cond, Error, Result, Scalar, Type, UnOp};
use regalloc2::{Algorithm, Ctx, RegallocOptions};

use crate::lir::{Function, Op};
use crate::machine::{Costs, Emitter, Isa};
use crate::object::Object;
use crate::recycle::{Spare, with_spare};

pub static AVX2: Isa = Isa {
    name: "avx2",
    emitter: Emitter::X86,
    features: &["avx", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"],
    register_bytes: 32,
    vector_registers: 16,
    general_registers: 16,
    has,
    costs: Costs::GENERIC,
};

fn has(op: Op, ty: Type) -> bool {
    use gantry_ir::AtomicOp as Atomic;
    use {BinOp::*, Scalar::I64};
    let (vector, words) = (ty.is_vector(), ty.scalar.bits() == 32);
    match op {
        Op::Unary(UnOp::IAbs) => vector && words,
        Op::Unary(_) => ty.is_float() || !vector,
        Op::Binary(op) if op.is_float() => true,
        Op::Binary(op) if vector => select::packed_integer(op, ty).is_some(),
        Op::Binary(op) => !matches!(op, SMin | SMax | UMin | UMax),
        Op::ShiftBy(RotL, count) => !vector || count % 8 == 0,
        Op::ShiftBy(op, _) => !vector || words || op != AShr,
        Op::ShiftAll(_) => false,
        Op::Compare(cond) => !vector || cond.is_float() || matches!(cond, Cond::Eq | Cond::SLt),
        Op::Convert(Cast::UIntToFloat, _) => false,
        Op::Convert(Cast::SIntToFloat, from) => !vector || from.scalar != I64,
        Op::Convert(Cast::FloatToInt, _) => !vector || words,
        Op::Permute => vector && words,
        Op::Atomic(op, _) => op.combiner().is_none() || matches!(op, Atomic::Add | Atomic::Sub),
        _ => true,
    }
}

/// Compiles `function`. With `hurry`, the compile is quicker and the code slower.
pub fn compile(function: &Function, is_entry: bool, hurry: bool) -> Result<Object> {
    thread_local!(static ALLOCATOR: Spare<Ctx> = const { Spare::new(None) });
    let code = select::select(function);
    let algorithm = if hurry { Algorithm::Fastalloc } else { Algorithm::Ion };
    let options = RegallocOptions { algorithm, validate_ssa: cfg!(test), verbose_log: false };
    with_spare(&ALLOCATOR, Ctx::default, |allocator| {
        let allocation = regalloc2::run_with_ctx(&code, &code::registers(), &options, allocator)
            .map_err(|why| Error::Internal(format!("register allocation: {why}")))?;
        let frame = frame::Frame::new(&code, allocation, function.staging_bytes, is_entry);
        let assembly = assemble::assemble(&code, allocation, &frame);
        Ok(place::place(&code, &assembly, frame.total_bytes()))
    })
}
