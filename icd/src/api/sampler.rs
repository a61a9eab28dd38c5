//! Samplers.

use std::ffi::c_void;
use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_runtime::device::features::{self, Version};
use gantry_runtime::{Context, Result, Sampler, SamplerSpec, bail};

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
            let [normalized, addressing, filter] = [normalized, addressing, filter].map(u64::from);
            Sampler::new(
                &context,
                SamplerSpec { normalized, addressing, filter, ..Default::default() },
            )
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clCreateSamplerWithProperties(
    context: cl_context,
    properties: *const cl_sampler_properties,
    errcode_ret: *mut cl_int,
) -> cl_sampler {
    let known = [
        CL_SAMPLER_NORMALIZED_COORDS,
        CL_SAMPLER_ADDRESSING_MODE,
        CL_SAMPLER_FILTER_MODE,
        CL_SAMPLER_MIP_FILTER_MODE,
        CL_SAMPLER_LOD_MIN,
        CL_SAMPLER_LOD_MAX,
    ];
    // SAFETY: the API's contract.
    unsafe {
        create("clCreateSamplerWithProperties", context, errcode_ret, || {
            features::require_version(Version(2, 0))?;
            let context = Context::from_handle(context)?;
            let properties = Properties::read(properties, &known.map(u64::from), CL_INVALID_VALUE)?;
            Sampler::new(&context, read_spec(properties))
        })
    }
}

/// A float is given as its bits.
fn read_spec(properties: Properties<cl_sampler_properties>) -> SamplerSpec {
    let default = SamplerSpec::default();
    let get = |name: cl_sampler_info| properties.get(name.into());
    let float = |name| get(name).map(|bits| f32::from_bits(bits as u32));
    SamplerSpec {
        normalized: get(CL_SAMPLER_NORMALIZED_COORDS).unwrap_or(default.normalized),
        addressing: get(CL_SAMPLER_ADDRESSING_MODE).unwrap_or(default.addressing),
        filter: get(CL_SAMPLER_FILTER_MODE).unwrap_or(default.filter),
        mip_filter: get(CL_SAMPLER_MIP_FILTER_MODE).unwrap_or(default.mip_filter),
        details: [
            float(CL_SAMPLER_LOD_MIN).unwrap_or(default.details[0]),
            float(CL_SAMPLER_LOD_MAX).unwrap_or(default.details[1]),
        ],
        properties: properties.into_list(),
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
        CL_SAMPLER_MIP_FILTER_MODE => out.put::<cl_filter_mode>(sampler.mip_filter_mode()),
        CL_SAMPLER_LOD_MIN => out.put::<cl_float>(sampler.mode().mipmap.least_detail),
        CL_SAMPLER_LOD_MAX => out.put::<cl_float>(sampler.mode().mipmap.greatest_detail),
        CL_SAMPLER_PROPERTIES => out.put_slice::<cl_sampler_properties>(sampler.properties()),
        _ => bail!(CL_INVALID_VALUE, "{name:#x} is not a sampler query"),
    }
}
