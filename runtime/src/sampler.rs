//! Samplers.

use std::sync::Arc;

use gantry_abi::image::{Addressing, MipmapMode, SamplerMode};
use gantry_cl_headers::*;

use crate::device::features;
use crate::object::Header;
use crate::{Context, Result, bail, ensure};

pub struct Sampler {
    pub header: Header,
    mode: SamplerMode,
    properties: Vec<cl_sampler_properties>,
    context: Arc<Context>,
}

/// What the application asks of a sampler, in values as wide as those of a list of properties.
pub struct SamplerSpec {
    pub normalized: cl_sampler_properties,
    pub addressing: cl_sampler_properties,
    pub filter: cl_sampler_properties,
    pub mip_filter: cl_sampler_properties,
    /// The least and the greatest level of detail.
    pub details: [f32; 2],
    /// The list that this was read from, kept for queries.
    pub properties: Vec<cl_sampler_properties>,
}

impl Default for SamplerSpec {
    fn default() -> Self {
        Self {
            normalized: CL_TRUE.into(),
            addressing: CL_ADDRESS_CLAMP.into(),
            filter: CL_FILTER_NEAREST.into(),
            mip_filter: CL_FILTER_NEAREST.into(),
            details: [0.0, f32::MAX],
            properties: Vec::new(),
        }
    }
}

fn is_linear(filter: cl_sampler_properties) -> Result<bool> {
    match filter.try_into() {
        Ok(CL_FILTER_NEAREST) => Ok(false),
        Ok(CL_FILTER_LINEAR) => Ok(true),
        _ => bail!(CL_INVALID_VALUE, "{filter:#x} is not a filter mode"),
    }
}

fn filter_mode(is_linear: bool) -> cl_filter_mode {
    if is_linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST }
}

impl Sampler {
    pub fn new(context: &Arc<Context>, spec: SamplerSpec) -> Result<Arc<Self>> {
        features::require(features::IMAGES)?;
        let SamplerSpec { normalized, addressing, filter, mip_filter, details, properties } = spec;
        ensure!(normalized <= 1, CL_INVALID_VALUE, "{normalized} is neither CL_TRUE nor CL_FALSE");
        let addressing = match addressing.try_into() {
            Ok(CL_ADDRESS_NONE) => Addressing::None,
            Ok(CL_ADDRESS_CLAMP_TO_EDGE) => Addressing::ClampToEdge,
            Ok(CL_ADDRESS_CLAMP) => Addressing::Clamp,
            Ok(CL_ADDRESS_REPEAT) => Addressing::Repeat,
            Ok(CL_ADDRESS_MIRRORED_REPEAT) => Addressing::MirroredRepeat,
            _ => bail!(CL_INVALID_VALUE, "{addressing:#x} is not an addressing mode"),
        };
        let [least_detail, greatest_detail] = details;
        let is_range = least_detail <= greatest_detail;
        ensure!(
            is_range,
            CL_INVALID_VALUE,
            "there is no level of detail from {least_detail} to {greatest_detail}"
        );
        let mipmap =
            MipmapMode { is_linear: is_linear(mip_filter)?, least_detail, greatest_detail };
        let is_linear = is_linear(filter)?;
        let mode = SamplerMode { is_normalized: normalized == 1, addressing, is_linear, mipmap };
        Ok(Arc::new(Self { header: Header::default(), mode, properties, context: context.clone() }))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn mode(&self) -> SamplerMode {
        self.mode
    }

    /// The API numbers them in the order of SPIR-V.
    pub fn addressing_mode(&self) -> cl_addressing_mode {
        CL_ADDRESS_NONE + self.mode.addressing as cl_addressing_mode
    }

    pub fn filter_mode(&self) -> cl_filter_mode {
        filter_mode(self.mode.is_linear)
    }

    pub fn mip_filter_mode(&self) -> cl_filter_mode {
        filter_mode(self.mode.mipmap.is_linear)
    }

    pub fn properties(&self) -> &[cl_sampler_properties] {
        &self.properties
    }
}
