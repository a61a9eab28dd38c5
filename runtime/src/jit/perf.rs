//! `GANTRY_PERF`: names machine code in the file where `perf report` looks for it.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process;

use gantry_backend::Tier;

use super::Code;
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

    // Anyone may write to this folder, so neither a link nor a pipe may lead elsewhere or block.
    let path = format!("/tmp/perf-{}.map", process::id());
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().create(true).append(true).custom_flags(flags).open(&path);
    if let Err(why) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        say(&format!("cannot write {path}: {why}"));
    }
}
