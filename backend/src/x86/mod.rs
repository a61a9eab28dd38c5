//! The emitter for x86-64 with AVX2, FMA, F16C, BMI1, BMI2, LZCNT and POPCNT, and with AVX-512
//! where the machine has mask registers.
//!
//! [`select`] picks instructions on virtual registers, regalloc2 gives them real ones, [`assemble`]
//! encodes each block within its [`frame`], and [`place`] lays the blocks out.
//!
//! The entry has System V's convention. Other functions take their arguments in the same registers but
//! preserve every register except `rax`, so a call on a rare path costs the loop around it nothing.

mod assemble;
mod code;
mod encode;
mod frame;
mod isa;
mod mirrors;
mod opcode;
mod opcodes;
mod place;
mod select;
mod slots;

use gantry_ir::{Error, Result};
use regalloc2::{Algorithm, Ctx, RegallocOptions};

pub use self::isa::{AVX2, AVX512};
use crate::lir::Function;
use crate::machine::Machine;
use crate::object::Object;
use crate::recycle::{Spare, with_spare};

/// Compiles `function`. With `hurry`, the compile is quicker and the code slower.
pub fn compile(
    function: &Function,
    machine: Machine,
    is_entry: bool,
    hurry: bool,
) -> Result<Object> {
    thread_local!(static ALLOCATOR: Spare<Ctx> = const { Spare::new(None) });
    let code = select::select(function, machine);
    let algorithm = if hurry { Algorithm::Fastalloc } else { Algorithm::Ion };
    let options = RegallocOptions { algorithm, validate_ssa: cfg!(test), verbose_log: false };
    with_spare(&ALLOCATOR, Ctx::default, |allocator| {
        let allocation = regalloc2::run_with_ctx(&code, &code.registers(), &options, allocator)
            .map_err(|why| Error::Internal(format!("register allocation: {why}")))?;
        let frame = frame::Frame::new(&code, allocation, function.staging_bytes, is_entry);
        let assembly = assemble::assemble(&code, allocation, &frame);
        Ok(place::place(&code, &assembly, frame.total_bytes()))
    })
}
