//! Holds the arguments of a launch to the device's limits.

use gantry_abi::{ArgumentKind, KernelInfo};
use gantry_cl_headers::CL_OUT_OF_RESOURCES;

use super::arguments::Captured;
use crate::device::{DeviceProfile, profile};
use crate::report::call::lenient;
use crate::settings::settings;
use crate::{Result, ensure};

#[inline]
pub fn check_resources(kernel: &KernelInfo, arguments: &Captured) -> Result<()> {
    let profile = profile();
    let local = kernel.local_bytes.saturating_add(arguments.local_bytes);
    check(kernel, "bytes of local memory", local, profile.local_memory)?;
    if profile.is_enforced || settings().checks.any() {
        return check_arguments(kernel, arguments, profile);
    }
    Ok(())
}

/// Code needs none of these limits, so only a device profile enforces them.
#[cold]
fn check_arguments(
    kernel: &KernelInfo,
    arguments: &Captured,
    profile: &DeviceProfile,
) -> Result<()> {
    let all = kernel.arguments.iter().zip(&arguments.extents);
    let constants = all.filter(|(it, _)| it.kind == ArgumentKind::Constant).map(|(_, at)| at);
    // Memory of the system has no known end.
    let largest = constants.clone().filter(|at| at.start > 0).map(|at| at.len() as u64).max();
    let sizes = kernel.arguments.iter().map(|it| match it.kind {
        ArgumentKind::Value => it.size.into(),
        _ => size_of::<usize>() as u64,
    });
    for (what, needed, limit) in [
        ("bytes in a constant buffer", largest.unwrap_or(0), profile.constant_buffer_size),
        ("constant arguments", constants.count() as u64, profile.constant_arguments),
        ("bytes of arguments", sizes.sum(), profile.parameter_size),
    ] {
        match profile.is_enforced {
            true => check(kernel, what, needed, limit)?,
            false => lenient(needed > limit, &format!("launch with over {limit} {what}")),
        }
    }
    Ok(())
}

fn check(kernel: &KernelInfo, what: &str, needed: u64, limit: u64) -> Result<()> {
    ensure!(
        needed <= limit,
        CL_OUT_OF_RESOURCES,
        "kernel '{}' needs {needed} {what}, and the device has {limit}",
        kernel.name
    );
    Ok(())
}
