//! Samplers.

use std::sync::Arc;

use gantry_cl_headers::*;
use gantry_codegen::image::{Addressing, SamplerMode};

use crate::object::Header;
use crate::{Context, Result, bail, ensure};

pub struct Sampler {
    pub header: Header,
    mode: SamplerMode,
    properties: Vec<cl_sampler_properties>,
    context: Arc<Context>,
}

impl Sampler {
    /// The values are as wide as in a list of properties. `properties` is only kept for queries.
    pub fn new(
        context: &Arc<Context>,
        normalized: cl_sampler_properties,
        addressing: cl_sampler_properties,
        filter: cl_sampler_properties,
        properties: Vec<cl_sampler_properties>,
    ) -> Result<Arc<Self>> {
        ensure!(normalized <= 1, CL_INVALID_VALUE, "{normalized} is neither CL_TRUE nor CL_FALSE");
        let addressing = match addressing.try_into() {
            Ok(CL_ADDRESS_NONE) => Addressing::None,
            Ok(CL_ADDRESS_CLAMP_TO_EDGE) => Addressing::ClampToEdge,
            Ok(CL_ADDRESS_CLAMP) => Addressing::Clamp,
            Ok(CL_ADDRESS_REPEAT) => Addressing::Repeat,
            Ok(CL_ADDRESS_MIRRORED_REPEAT) => Addressing::MirroredRepeat,
            _ => bail!(CL_INVALID_VALUE, "{addressing:#x} is not an addressing mode"),
        };
        let is_linear = match filter.try_into() {
            Ok(CL_FILTER_NEAREST) => false,
            Ok(CL_FILTER_LINEAR) => true,
            _ => bail!(CL_INVALID_VALUE, "{filter:#x} is not a filter mode"),
        };
        let mode = SamplerMode { is_normalized: normalized == 1, addressing, is_linear };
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
        if self.mode.is_linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST }
    }

    pub fn properties(&self) -> &[cl_sampler_properties] {
        &self.properties
    }
}
