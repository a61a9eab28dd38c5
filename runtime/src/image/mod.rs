//! Images: memory objects whose bytes are pixels, row after row, just as the host sees them.

mod colour;
mod format;
mod geometry;

use gantry_abi::ImageShape;
use gantry_abi::image::ImageDescriptor;
use gantry_cl_headers::*;

pub use self::format::Format;
pub use self::geometry::{Geometry, ImageType, Pitches, Region};
use crate::device::features;
use crate::{Result, bail, ensure};

/// How the bytes of a memory object make an image.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub format: Format,
    pub geometry: Geometry,
    /// For queries: both 0 and 1 ask for one level.
    pub given_levels: u32,
}

impl Image {
    /// Reads all of `desc` but its memory object.
    pub fn new(format: cl_image_format, desc: &cl_image_desc) -> Result<Self> {
        features::require(features::IMAGES)?;
        if desc.num_mip_levels > 1 {
            features::require("cl_khr_mipmap_image")?;
        }
        let Some(image_type) = ImageType::new(desc.image_type) else {
            bail!(CL_INVALID_IMAGE_DESCRIPTOR, "{:#x} is not a type of image", desc.image_type);
        };
        ensure!(desc.num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples must be 0");
        ensure!(
            desc.num_mip_levels <= 1 || desc.buffer.is_null(),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a mipmap cannot be made from another memory object"
        );
        let format = Format::new(format, desc.image_type)?;
        let geometry = Geometry::new(image_type, desc, format.pixel_size())?;
        Ok(Self { format, geometry, given_levels: desc.num_mip_levels })
    }

    /// Whether the image can be an argument of this type.
    pub fn fits(&self, shape: ImageShape) -> bool {
        let image_type = self.geometry.image_type();
        shape.dimensions == image_type.dimensions()
            && shape.is_array == image_type.is_array()
            && shape.is_buffer == (image_type == ImageType::Buffer)
    }

    /// What a kernel is given for these pixels at `data`.
    pub fn descriptor(&self, data: *mut u8) -> ImageDescriptor {
        let image_type = self.geometry.image_type();
        ImageDescriptor::new(
            data.expose_provenance(),
            self.format.layout(),
            image_type.dimensions(),
            image_type.is_array(),
            self.geometry.size().map(|pixels| pixels as u32),
            self.geometry.strides(),
            self.geometry.levels(),
        )
    }
}
