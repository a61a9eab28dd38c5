//! Samplers.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::{Context, Result, Sampler, bail};

use crate::boundary::{InfoSink, Object, Properties, create, entry};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateSampler(
    context: cl_context,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    errcode_ret: *mut cl_int,
) -> cl_sampler {
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateSampler", context, errcode_ret, || {
            let context = Context::from_handle(context)?;
            Sampler::new(&context, normalized.into(), addressing.into(), filter.into(), Vec::new())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateSamplerWithProperties(
    context: cl_context,
    properties: *const cl_sampler_properties,
    errcode_ret: *mut cl_int,
) -> cl_sampler {
    const DEFAULTS: [(cl_uint, cl_uint); 3] = [
        (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
        (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
        (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
    ];
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateSamplerWithProperties", context, errcode_ret, || {
            let context = Context::from_handle(context)?;
            let known = DEFAULTS.map(|(name, _)| name.into());
            let properties = Properties::read(properties, &known, CL_INVALID_VALUE)?;
            let [normalized, addressing, filter] = DEFAULTS
                .map(|(name, default)| properties.get(name.into()).unwrap_or(default.into()));
            Sampler::new(&context, normalized, addressing, filter, properties.into_list())
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clRetainSampler(sampler: cl_sampler) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clRetainSampler", sampler, || Sampler::retain(sampler)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clReleaseSampler(sampler: cl_sampler) -> cl_int {
    // SAFETY: the API's contract.
    unsafe { entry("clReleaseSampler", sampler, || Sampler::release(sampler)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetSamplerInfo(
    sampler: cl_sampler,
    param_name: cl_sampler_info,
    param_value_size: usize,
    param_value: *mut c_void,
    param_value_size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the API's contract.
    unsafe {
        entry("clGetSamplerInfo", sampler, || {
            let out = InfoSink::new(param_value_size, param_value, param_value_size_ret);
            sampler_info(&*Sampler::from_handle(sampler)?, param_name, out)
        })
    }
}

fn sampler_info(sampler: &Arc<Sampler>, name: cl_sampler_info, out: InfoSink) -> Result<()> {
    match name {
        CL_SAMPLER_REFERENCE_COUNT => out.put::<cl_uint>(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => out.put::<cl_context>(sampler.context().handle()),
        CL_SAMPLER_NORMALIZED_COORDS => out.put_bool(sampler.mode().is_normalized),
        CL_SAMPLER_ADDRESSING_MODE => out.put::<cl_addressing_mode>(sampler.addressing_mode()),
        CL_SAMPLER_FILTER_MODE => out.put::<cl_filter_mode>(sampler.filter_mode()),
        CL_SAMPLER_PROPERTIES => out.put_slice::<cl_sampler_properties>(sampler.properties()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a sampler query"),
    }
}
