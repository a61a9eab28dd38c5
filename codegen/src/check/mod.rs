//! Checked mode: makes a kernel test what it does as it runs.
//!
//! The kernel is rewritten as soon as it is read, so the checks are about the program as written,
//! and the optimiser treats them like any other code. Each value gets *companions*, which follow it
//! through variables and calls:
//!
//! - a pointer has its [provenance], against which each [access] is tested in line;
//! - with `uninit`, every value has a [taint], which says what unwritten memory it came from.
//!
//! Whatever needs a record of the past, or a report, is a request to the runtime's [monitor](gantry_abi::monitor).
//!
//! Needs: the IR as translated, with the reader's [`Notes`]. Leaves: IR that must run group by group.

mod access;
mod barriers;
mod emitter;
mod provenance;
mod rewrite;
mod taint;

use gantry_abi::KernelInfo;
use gantry_abi::monitor::{Checks, Inventory};
use gantry_ir::{Module, Result};
use gantry_spirv::Notes;

/// Adds `checks` to the kernel that `info` describes.
pub fn instrument(
    module: &mut Module,
    notes: Notes,
    info: &KernelInfo,
    checks: Checks,
) -> Result<Inventory> {
    let mut inventory = Inventory::new(checks, info, &module.files, &notes.sources);
    if checks.bounds || checks.watch_accesses() {
        rewrite::rewrite(module, &notes, info, &mut inventory);
    }
    if checks.barriers || checks.races {
        barriers::guard(module, &notes, &mut inventory)?;
    }
    Ok(inventory)
}
