//! The emitter for every processor, through Cranelift, with vectors of 128 bits.
//!
//! Cranelift's own optimiser stays off: the mid-end has placed every instruction, and the e-graph
//! would move them again.

mod layout;
mod translate;

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use gantry_ir::{BinOp, Cast, Error, FuncId, Result, Scalar, Type, UnOp};

use crate::Observer;
use crate::lir::{Function, Op};
use crate::machine::{Costs, Emitter, Isa, Machine, Processor};
use crate::object::Object;
use crate::recycle::{Spare, with_spare};

const IS_X86: bool = cfg!(target_arch = "x86_64");

pub static ISA: Isa = Isa {
    name: if IS_X86 { "sse4.2" } else { "neon" },
    emitter: Emitter::Cranelift,
    features: &[],
    register_bytes: 16,
    vector_registers: if IS_X86 { 16 } else { 32 },
    general_registers: if IS_X86 { 16 } else { 30 },
    has_mask_registers: false,
    halved: None,
    has,
    costs: Costs::GENERIC,
};

/// The return address and the frame pointer.
const LINKAGE_BYTES: usize = 16;

/// What Cranelift lowers on both x86-64-v2 and AArch64.
fn has(_: Machine, op: Op, ty: Type) -> bool {
    use BinOp::*;
    use Scalar::{F32, F64, I8, I32, I64};
    match op {
        Op::Convert(Cast::HalfToFloat | Cast::FloatToHalf, _)
        | Op::Binary(FMin | FMax | FScale) => false,
        _ if !ty.is_vector() => !matches!(op, Op::MulWide { .. } | Op::ShiftAll(_)),
        Op::Unary(op) => !matches!(op, UnOp::Clz | UnOp::Ctz | UnOp::Popcount),
        Op::Binary(Mul) => ty.scalar != I8,
        Op::Binary(op) => {
            op.is_float()
                || op.is_narrow_only()
                || matches!(op, Add | Sub | And | Or | Xor | SMin | SMax | UMin | UMax)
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
    processor: Processor,
    hurry: bool,
    observer: Observer,
) -> Result<Object> {
    thread_local!(static CONTEXT: Spare<Context> = const { Spare::new(None) });
    let isa = isa(processor, hurry)?;
    with_spare(&CONTEXT, Context::new, |context| {
        context.clear();
        let anchor = translate::translate(function, &*isa, processor.has_fma(), &mut context.func);
        if let Some(observer) = observer {
            observer("clif", &context.func.to_string());
        }
        let failed = |why| Error::Internal(format!("Cranelift: {why:?}"));
        context.compile(&*isa, &mut ControlPlane::default()).map_err(|why| failed(why.inner))?;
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

/// Setting one up costs as much as a small compile, so each is kept.
fn isa(processor: Processor, single_pass: bool) -> Result<OwnedTargetIsa> {
    static ISAS: [Mutex<Option<(Processor, OwnedTargetIsa)>>; 2] = [const { Mutex::new(None) }; 2];
    let mut kept = ISAS[usize::from(single_pass)].lock().unwrap_or_else(PoisonError::into_inner);
    match &*kept {
        Some((known, isa)) if *known == processor => Ok(isa.clone()),
        _ => Ok(kept.insert((processor, make_isa(processor, single_pass)?)).1.clone()),
    }
}

fn make_isa(processor: Processor, single_pass: bool) -> Result<OwnedTargetIsa> {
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
    // Only `processor` decides the features, because it is what cached code is kept under.
    let mut isa = cranelift_native::builder_with_options(false)
        .map_err(|why| Error::Unsupported(why.into()))?;
    for name in processor.cranelift_settings() {
        isa.enable(name).expect("Cranelift has this feature");
    }
    isa.finish(settings::Flags::new(flags)).map_err(|why| Error::Internal(why.to_string()))
}
