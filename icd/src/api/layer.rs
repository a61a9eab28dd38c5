//! The library as a layer of the loader (`cl_loader_layers`), which takes every call itself.
//!
//! A loader answers a call on a null handle without asking any driver. `gantry check` names this
//! layer so that those calls are reported too.

use std::ffi::c_void;

use gantry_cl_headers::*;
use gantry_runtime::ensure;

use crate::boundary::{InfoSink, NO_HANDLE, Out, entry};
use crate::dispatch::FUNCTIONS;

const CL_LAYER_API_VERSION: cl_uint = 0x4240;
const CL_LAYER_API_VERSION_100: cl_uint = 100;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetLayerInfo(
    param_name: cl_uint,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetLayerInfo", NO_HANDLE, || {
            let is_known = param_name == CL_LAYER_API_VERSION;
            ensure!(is_known, CL_INVALID_VALUE, "{param_name:#x} is not a layer query");
            InfoSink::new(param_value_size, param_value, param_value_size_ret)
                .put::<cl_uint>(CL_LAYER_API_VERSION_100)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayer(
    num_entries: cl_uint,
    _target_dispatch: *const cl_icd_dispatch,
    num_entries_ret: *mut cl_uint,
    layer_dispatch_ret: *mut *const cl_icd_dispatch,
) -> cl_int {
    let slots = size_of::<cl_icd_dispatch>() / size_of::<usize>();
    // SAFETY: the API's contract.
    unsafe {
        Out::new(num_entries_ret).set(num_entries.min(slots as cl_uint));
        Out::new(layer_dispatch_ret).set(&raw const FUNCTIONS);
    }
    CL_SUCCESS
}
