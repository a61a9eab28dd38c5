//! What the device and the driver call themselves.

use std::hash::BuildHasher;

use gantry_cl_headers::CL_DEVICE_TYPE_CPU;
use rustc_hash::FxBuildHasher;

use super::profile;
use crate::os::machine;
use crate::settings::settings;

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Not the processor's maker, whose name sends programs down the path for that maker's GPUs.
pub const VENDOR: &str = "The Gantry project";

pub fn name() -> &'static str {
    settings().device_name.as_ref().unwrap_or_else(|| &machine::processor().name)
}

pub fn vendor() -> &'static str {
    settings().device_vendor.as_deref().unwrap_or(VENDOR)
}

/// A GPU with the number of the processor's maker would be taken for one of theirs.
pub fn vendor_id() -> u32 {
    if profile().device_type == CL_DEVICE_TYPE_CPU { machine::processor().vendor_id } else { 0 }
}

/// Hosts key their caches of binaries on this, so it tells apart the settings that change a build.
pub fn driver_version() -> String {
    let settings = settings();
    let is_shaped = profile().is_enforced || !settings.build_options.is_empty();
    let shape =
        || format!("{:08x}", FxBuildHasher.hash_one((profile(), &settings.build_options)) >> 32);
    let marks = [
        settings.debug.then(|| "debug".into()),
        settings.checks.any().then(|| "checked".into()),
        is_shaped.then(shape),
    ];
    match Vec::from_iter(marks.into_iter().flatten()).join(".") {
        marks if marks.is_empty() => RELEASE.into(),
        marks => format!("{RELEASE}+{marks}"),
    }
}

/// An identifier that is the same wherever `name` is: a UUID of version 8, made from its hash.
pub fn uuid(name: &str) -> [u8; 16] {
    let mut uuid = [0; 16];
    uuid.copy_from_slice(&blake3::hash(name.as_bytes()).as_bytes()[..16]);
    uuid[6] = uuid[6] & 0x0f | 0x80;
    uuid[8] = uuid[8] & 0x3f | 0x80;
    uuid
}
