//! `GANTRY_PERF`: names machine code in the file where `perf report` looks for it.

use std::io::Write;

use gantry_backend::Tier;

use super::Code;
use crate::os;
use crate::settings::{say, settings};

pub fn announce(kernel: &str, tier: Tier, code: &Code) {
    if !settings().perf {
        return;
    }
    // The map knows no time, so no other code may ever have these addresses.
    code.keep_mapped();
    let (start, size) = (code.instructions().as_ptr().addr(), code.instructions().len());
    let (name, tier, lanes) = (kernel.escape_debug(), tier.name(), code.lanes());
    let line = format!("{start:x} {size:x} {name} [{tier} x{lanes}]\n");
    if let Err(why) = os::open_perf_map().and_then(|mut file| file.write_all(line.as_bytes())) {
        say(&format!("cannot name code for perf: {why}"));
    }
}
