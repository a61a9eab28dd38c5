//! The emitter for every processor, through Cranelift, with vectors of 128 bits.
//!
//! Cranelift's own optimiser stays off: the mid-end has placed every instruction, and the e-graph
//! would move them again.

mod layout;
mod translate;

use std::sync::OnceLock;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use gantry_ir::{BinOp, Cast, Error, FuncId, Result, Scalar, Type, UnOp};

use crate::legalize::Machine;
use crate::lir::{Function, Op};
use crate::object::Object;
use crate::recycle::{Spare, with_spare};
use crate::{Observer, Target};

pub const MACHINE: Machine = Machine {
    register_bytes: 16,
    registers: if cfg!(target_arch = "x86_64") { 16 } else { 32 },
    has,
};

/// The return address and the frame pointer.
const LINKAGE_BYTES: usize = 16;

/// What Cranelift lowers on both x86-64-v2 and AArch64.
fn has(op: Op, ty: Type) -> bool {
    use BinOp::*;
    use Scalar::{F32, F64, I32, I64};
    match op {
        Op::Convert(Cast::HalfToFloat | Cast::FloatToHalf, _) | Op::Binary(FMin | FMax) => false,
        _ if !ty.is_vector() => !matches!(op, Op::MulWide { .. } | Op::ShiftAll(_)),
        Op::Unary(op) => !matches!(op, UnOp::Clz | UnOp::Ctz | UnOp::Popcount),
        Op::Binary(op) => {
            op.is_float()
                || matches!(op, Add | Sub | Mul | And | Or | Xor | SMin | SMax | UMin | UMax)
        }
        Op::ShiftBy(op, _) | Op::ShiftAll(op) => op != RotL,
        Op::Compare(_) => true,
        Op::Convert(cast, from) => match cast {
            Cast::SIntToFloat => from.scalar == I32,
            Cast::FloatToInt => (from.scalar, ty.scalar) == (F32, I32),
            _ => cast != Cast::UIntToFloat && (from.scalar, ty.scalar) != (F64, I64),
        },
        _ => false,
    }
}

/// Compiles `function`. With `hurry`, the compile is quicker and the code slower.
pub fn compile(
    function: &Function,
    target: Target,
    hurry: bool,
    observer: Observer,
) -> Result<Object> {
    thread_local!(static CONTEXT: Spare<Context> = const { Spare::new(None) });
    let isa = isa(target, hurry)?;
    with_spare(&CONTEXT, Context::new, |context| {
        context.clear();
        let anchor = translate::translate(function, &**isa, target.fma, &mut context.func);
        if let Some(observer) = observer {
            observer("clif", &context.func.to_string());
        }
        let failed = |why| Error::Internal(format!("Cranelift: {why:?}"));
        context.compile(&**isa, &mut ControlPlane::default()).map_err(|why| failed(why.inner))?;
        let code = context.compiled_code().expect("it has just been compiled");
        let call = |reloc: &cranelift_codegen::FinalizedMachReloc| match reloc.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                let callee = context.func.params.user_named_funcs()[name].index;
                Ok((reloc.offset as usize, FuncId::from_u32(callee)))
            }
            ref other => Err(Error::Internal(format!("Cranelift calls {other:?}"))),
        };
        let frame = code.buffer.frame_layout().expect("compiled code has a frame");
        Ok(Object {
            bytes: code.code_buffer().to_vec(),
            calls: code.buffer.relocs().iter().map(call).collect::<Result<_>>()?,
            frame_bytes: frame.frame_to_fp_offset as usize + LINKAGE_BYTES,
            layout: layout::layout(function, code, anchor),
        })
    })
}

fn isa(target: Target, single_pass: bool) -> Result<&'static OwnedTargetIsa> {
    static ISAS: [OnceLock<Result<OwnedTargetIsa>>; 8] = [const { OnceLock::new() }; 8];
    let index =
        [target.fma, target.avx2, single_pass].iter().fold(0, |at, &bit| 2 * at + usize::from(bit));
    ISAS[index].get_or_init(|| make_isa(target, single_pass)).as_ref().map_err(Error::clone)
}

fn make_isa(target: Target, single_pass: bool) -> Result<OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "none"),
        ("regalloc_algorithm", if single_pass { "single_pass" } else { "backtracking" }),
        ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
        ("unwind_info", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    // Only `target` decides the features, because it is what cached code is kept under.
    let x86 = cfg!(target_arch = "x86_64");
    let mut isa = cranelift_native::builder_with_options(false)
        .map_err(|why| Error::Unsupported(why.into()))?;
    let features: [(bool, &[&str]); 3] = [
        (true, &["has_sse3", "has_ssse3", "has_sse41", "has_sse42", "has_popcnt"]),
        (target.fma, &["has_avx", "has_fma"]),
        (target.avx2, &["has_avx2", "has_bmi1", "has_bmi2", "has_lzcnt"]),
    ];
    for name in features.iter().filter(|row| x86 && row.0).flat_map(|row| row.1) {
        isa.enable(name).expect("Cranelift has this feature");
    }
    isa.finish(settings::Flags::new(flags)).map_err(|why| Error::Internal(why.to_string()))
}
