//! The instruction sets of this emitter, and what each has.

use gantry_ir::{AtomicOp, BinOp, Cast, Cond, Scalar, Type, UnOp};

use super::opcodes::Opcode;
use super::select::{packed_integer, packed_shift};
use crate::lir::Op;
use crate::machine::{Costs, Emitter, Isa, Machine};

pub static AVX2: Isa = Isa {
    name: "avx2",
    emitter: Emitter::X86,
    features: &["avx", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"],
    register_bytes: 32,
    vector_registers: 16,
    general_registers: 16,
    has_mask_registers: false,
    halved: None,
    has,
    costs: Costs::GENERIC,
};

pub static AVX512: Isa =
    Isa { name: "avx512", register_bytes: 64, halved: Some(&AVX512_HALVED), ..AVX512_AT_256 };

/// Some cores run 512 bits as two halves, or slow their clock for them.
static AVX512_HALVED: Isa = AVX512_AT_256;

const AVX512_AT_256: Isa = Isa {
    name: "avx512 at 256 bits",
    emitter: Emitter::X86,
    features: &[
        "avx", "avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt", "avx512f", "avx512vl",
        "avx512bw", "avx512dq", "avx512cd",
    ],
    register_bytes: 32,
    vector_registers: 32,
    general_registers: 16,
    has_mask_registers: true,
    halved: None,
    has,
    costs: Costs::WITH_MASK_REGISTERS,
};

fn has(machine: Machine, op: Op, ty: Type) -> bool {
    use BinOp::*;
    if !ty.is_vector() {
        return has_scalar(machine, op);
    }
    let (evex, bits) = (machine.isa.has_mask_registers, ty.scalar.bits());
    let is_usable = |opcode: Option<Opcode>| opcode.is_some_and(|it| evex || it.has_vex_form());
    let extension = |name| evex && machine.processor.has(&[name]);
    match op {
        Op::Binary(op) if ty.is_bool() => matches!(op, And | Or | Xor),
        Op::Unary(UnOp::IAbs) => evex || bits < 64,
        Op::Unary(UnOp::Clz) => evex && bits >= 32,
        Op::Unary(UnOp::Popcount) if bits < 32 => extension("avx512bitalg"),
        Op::Unary(UnOp::Popcount) => extension("avx512vpopcntdq"),
        Op::Unary(_) => ty.is_float(),
        Op::Binary(FScale) => evex,
        Op::Binary(op) => op.is_float() || is_usable(packed_integer(op, ty)),
        // Whole bytes are rotated by a shuffle.
        Op::ShiftBy(op, count) => is_usable(packed_shift(op, ty)) || op == RotL && count % 8 == 0,
        Op::ShiftAll(_) => false,
        Op::Compare(cond) => cond.is_float() || matches!(cond, Cond::Eq | Cond::SLt),
        Op::Convert(Cast::UIntToFloat, _) => evex,
        Op::Convert(Cast::SIntToFloat, from) => evex || from.scalar != Scalar::I64,
        Op::Convert(Cast::FloatToInt, _) => evex || bits == 32,
        Op::Permute | Op::PermuteTwo if bits == 8 => extension("avx512vbmi"),
        Op::Permute => bits == 32 || evex && (bits == 16 || ty.lanes > 2),
        Op::PermuteTwo => evex,
        Op::MaskedLoad(_) | Op::MaskedStore(_) => evex || bits >= 32,
        Op::Gather { .. } => bits >= 32,
        Op::Scatter { .. } => evex && bits >= 32,
        _ => true,
    }
}

fn has_scalar(machine: Machine, op: Op) -> bool {
    use BinOp::{SMax, SMin, UMax, UMin};
    match op {
        Op::Unary(UnOp::IAbs) | Op::Binary(SMin | SMax | UMin | UMax) | Op::ShiftAll(_) => false,
        Op::Convert(Cast::UIntToFloat, _) | Op::Binary(BinOp::FScale) => {
            machine.isa.has_mask_registers
        }
        Op::Atomic(op, _) => op.combiner().is_none() || matches!(op, AtomicOp::Add | AtomicOp::Sub),
        _ => true,
    }
}
