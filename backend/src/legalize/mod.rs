//! Rewrites a function as [`lir`]: values that fit registers, and operations that the emitter has.
//!
//! ```text
//! v2: i64x8 = umin v0, v1   =>   v4 = select (ult v0.0, v1.0), v0.0, v1.0
//!                                v5 = select (ult v0.1, v1.1), v0.1, v1.1
//! ```
//!
//! - A vector is split into as many registers as it needs. Lanes left over in the last are padding.
//! - Scalars of 8 and 16 bits are carried in 32, with any upper bits, and extended where that matters.
//! - A vector of truth values is split like the lanes of the width that [`mask_widths`] chose.
//! - What the emitter lacks is expanded by a recipe or, as the last resort, lane by lane.
//!
//! [`translate`] takes the IR apart. The other modules give the [`builder::Builder`] operations that
//! work on every machine. Needs: what [`emit`](crate::emit) needs.

mod arithmetic;
mod builder;
mod bytes;
mod cold;
mod compact;
mod convert;
mod dead;
mod evict;
mod lanes;
mod layout;
mod mask_widths;
mod masked;
mod masks;
mod memory;
mod narrow;
mod permute;
mod rebalance;
mod schedule;
mod translate;

use gantry_ir::{Error, Result};

use crate::lir::{self, Class};
use crate::machine::Machine;

pub fn legalize(function: &gantry_ir::Function, machine: Machine) -> Result<lir::Function> {
    let mut function = translate::translate(function, machine)?;
    dead::remove(&mut function);
    cold::mark(&mut function);
    if function.values.values().any(|inst| inst.ty.is_vector()) {
        rebalance::rebalance(&mut function, machine);
        let evictions = evict::Evictions::choose(&mut function, machine);
        schedule::schedule(&mut function, machine, evictions.values());
        if evictions.carry_out(&mut function) {
            dead::remove(&mut function);
        }
    }
    if cfg!(debug_assertions) {
        let failed = |why| Error::Internal(format!("after legalising: {why}"));
        let masks = if machine.isa.has_mask_registers { Class::Mask } else { Class::Vector };
        lir::verify(&function, machine.isa.register_bytes, masks).map_err(failed)?;
    }
    Ok(function)
}
