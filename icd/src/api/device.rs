//! Devices and sub-devices.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::device::Partition;
use gantry_runtime::os::topology::Level;
use gantry_runtime::{Device, Result, bail, ensure, error, os};

use super::device_info::device_info;
use super::device_info::domain_of;
use super::platform::{list_one, platform_or_default};
use crate::boundary::{InfoSink, NO_HANDLE, Object, Out, entry, required, terminated};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetDeviceIDs(
    platform: cl_platform_id,
    device_type: cl_device_type,
    num_entries: cl_uint,
    devices: *mut cl_device_id,
    num_devices: *mut cl_uint,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetDeviceIDs", NO_HANDLE, || {
            let platform = platform_or_default(platform)?;
            let find = || platform.device_of_type(device_type).map(Device::handle);
            list_one(num_entries, Out::new(devices), Out::new(num_devices), find)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetDeviceInfo(
    device: cl_device_id,
    param_name: cl_device_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetDeviceInfo", NO_HANDLE, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            device_info(&*Device::from_handle(device)?, param_name, out)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainDevice(device: cl_device_id) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clRetainDevice", NO_HANDLE, || {
            let is_counted = Device::from_handle(device)?.parent().is_some();
            if is_counted { Device::retain(device) } else { Ok(()) }
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseDevice(device: cl_device_id) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clReleaseDevice", NO_HANDLE, || {
            let is_counted = Device::from_handle(device)?.parent().is_some();
            if is_counted { Device::release(device) } else { Ok(()) }
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateSubDevices(
    device: cl_device_id,
    properties: *const cl_device_partition_property,
    num_devices: cl_uint,
    out_devices: *mut cl_device_id,
    num_devices_ret: *mut cl_uint,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clCreateSubDevices", NO_HANDLE, || {
            let device = Device::from_handle(device)?;
            let parts = device.split(&read_partition(properties)?)?;
            let count = parts.len() as cl_uint;
            if !out_devices.is_null() {
                ensure!(
                    count <= num_devices,
                    CL_INVALID_VALUE,
                    "the list has room for {num_devices} of {count} sub-devices"
                );
                for (index, part) in parts.into_iter().enumerate() {
                    out_devices.add(index).write(part.into_handle());
                }
            }
            Out::new(num_devices_ret).set(count);
            Ok(())
        })
    }
}

unsafe fn read_partition(list: *const cl_device_partition_property) -> Result<Partition> {
    required((!list.is_null()).then_some(()), "the list of properties")?;
    let units = |&count: &isize| {
        usize::try_from(count).map_err(|_| {
            error!(CL_INVALID_DEVICE_PARTITION_COUNT, "{count} is not a number of compute units")
        })
    };
    // SAFETY: by the API's contract the list ends with a zero, and so do the counts in it.
    match unsafe { terminated(list, 1) } {
        &[CL_DEVICE_PARTITION_EQUALLY, each] if each > 0 => Ok(Partition::Equally(each as usize)),
        [CL_DEVICE_PARTITION_BY_COUNTS, counts @ ..] => {
            counts.iter().map(units).collect::<Result<_>>().map(Partition::ByCounts)
        }
        &[CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain] => {
            let mut levels = Level::ALL.map(Some).into_iter().chain([None]);
            let level = levels.find(|&level| domain_of(level) as isize == domain);
            level.map(Partition::ByDomain).ok_or_else(|| {
                error!(CL_INVALID_VALUE, "the device has no affinity domain {domain:#x}")
            })
        }
        other => bail!(CL_INVALID_VALUE, "{other:x?} is no way to split a device"),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetDeviceAndHostTimer(
    device: cl_device_id,
    device_timestamp: *mut cl_ulong,
    host_timestamp: *mut cl_ulong,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetDeviceAndHostTimer", NO_HANDLE, || {
            Device::from_handle(device)?;
            put_time(&[Out::new(device_timestamp), Out::new(host_timestamp)])
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetHostTimer(
    device: cl_device_id,
    host_timestamp: *mut cl_ulong,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetHostTimer", NO_HANDLE, || {
            Device::from_handle(device)?;
            put_time(&[Out::new(host_timestamp)])
        })
    }
}

fn put_time(timestamps: &[Out<cl_ulong>]) -> Result<()> {
    ensure!(timestamps.iter().all(Out::is_wanted), CL_INVALID_VALUE, "a timestamp's place is null");
    let now = os::now();
    timestamps.iter().for_each(|timestamp| timestamp.set(now));
    Ok(())
}
