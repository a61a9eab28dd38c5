//! Memory objects that are images: where their pixels live, and the commands that move them.

use std::sync::Arc;

use gantry_abi::image::ImageDescriptor;
use gantry_cl_headers::*;

use super::{Fill, HostMemory, Memory, MemoryKind, Storage, Transfer, View};
use crate::device::features;
use crate::image::{Image, ImageType, Pitches, Region};
use crate::rect::Rect;
use crate::report::call::lenient;
use crate::storage::{Allocation, MemoryFlags};
use crate::{Context, Result, bail, ensure};

impl Memory {
    /// An image with pixels of its own, or in the application's memory.
    pub fn new_image(
        context: &Arc<Context>,
        flags: MemoryFlags,
        properties: Vec<cl_mem_properties>,
        format: cl_image_format,
        desc: &cl_image_desc,
        host: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        let image = Image::new(format, desc)?;
        flags.check_host_pointer(host.is_some())?;
        ensure!(
            host.is_none() || image.geometry.levels() == 1,
            CL_INVALID_HOST_PTR,
            "a mipmap takes no host pointer"
        );
        ensure!(
            image.geometry.image_type() != ImageType::Buffer,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a 1D image buffer needs a buffer"
        );
        // A pitch that steps along no axis of the image says nothing.
        let image_type = image.geometry.image_type();
        let has_pitch = (image_type != ImageType::Line && desc.image_row_pitch != 0)
            || (image_type.has_slices() && desc.image_slice_pitch != 0);
        ensure!(
            host.is_some() || !has_pitch,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "without a host pointer the pitches must be 0"
        );
        let has_idle_pitch = !has_pitch && desc.image_row_pitch | desc.image_slice_pitch != 0;
        lenient(host.is_none() && has_idle_pitch, "pitch without a host pointer");
        let size = image.geometry.bytes();
        let storage = match host {
            Some(host) if flags.has(CL_MEM_USE_HOST_PTR) => Storage::Host(host),
            _ => Storage::Owned(Allocation::uncleared(size, context.home())?),
        };
        let memory = Self::new(context, MemoryKind::Image(image), flags, properties, size, storage);
        if let Some(host) = host.filter(|_| flags.has(CL_MEM_COPY_HOST_PTR)) {
            let all = image.geometry.rect(Region {
                level: 0,
                origin: [0; 3],
                size: image.geometry.size(),
            })?;
            Transfer::new(View::of_host(host, all)?, memory.view(all)?).run_now(context.home());
        }
        Ok(memory)
    }

    /// An image whose pixels are this buffer's bytes, or this image's pixels.
    pub fn sub_image(
        self: &Arc<Self>,
        flags: cl_mem_flags,
        properties: Vec<cl_mem_properties>,
        format: cl_image_format,
        desc: &cl_image_desc,
    ) -> Result<Arc<Self>> {
        let admits_it = !self.flags.has(CL_MEM_IMMUTABLE_EXT & !flags);
        ensure!(admits_it, CL_INVALID_VALUE, "an image of an immutable object must be immutable");
        let flags = self.flags.inherit(flags)?;
        if desc.image_type == CL_MEM_OBJECT_IMAGE2D && features::opencl().0 != 2 {
            features::require("cl_khr_image2d_from_buffer")?;
        }
        let mut desc = *desc;
        if let (MemoryKind::Image(parent), 0) = (&self.kind, desc.image_row_pitch) {
            desc.image_row_pitch = parent.geometry.pitches().row;
        }
        let image = Image::new(format, &desc)?;
        let size = image.geometry.bytes();
        match (&self.kind, image.geometry.image_type()) {
            (MemoryKind::Buffer, ImageType::Buffer | ImageType::Plane) => ensure!(
                size <= self.size,
                CL_INVALID_IMAGE_SIZE,
                "the image takes {size} bytes, and the buffer has {}",
                self.size
            ),
            (MemoryKind::Image(parent), ImageType::Plane) => {
                ensure!(
                    image.geometry == parent.geometry,
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "an image made from another must have its type, size and pitch"
                );
                ensure!(
                    image.format.can_view(parent.format),
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "an image made from another must have the same channels"
                );
            }
            _ => bail!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "an image of this type cannot be made from that memory object"
            ),
        }
        let storage = Storage::Within { parent: self.clone(), offset: 0 };
        Ok(Self::new(&self.context, MemoryKind::Image(image), flags, properties, size, storage))
    }

    pub fn image(&self) -> Result<&Image> {
        match &self.kind {
            MemoryKind::Image(image) => Ok(image),
            _ => bail!(CL_INVALID_MEM_OBJECT, "the memory object is not an image"),
        }
    }

    pub fn image_descriptor(&self) -> Result<ImageDescriptor> {
        Ok(self.image()?.descriptor(self.as_ptr()))
    }

    pub fn pixels(self: &Arc<Self>, region: Region) -> Result<View> {
        self.view(self.image()?.geometry.rect(region)?)
    }

    /// The pixels of `region`, and their like in the application's memory.
    pub fn pixels_and_host(
        self: &Arc<Self>,
        region: Region,
        host: HostMemory,
        pitches: Pitches,
    ) -> Result<(View, View)> {
        let pixels = self.pixels(region)?;
        Ok((pixels, View::of_host(host, self.image()?.geometry.outside_rect(region, pitches)?)?))
    }

    /// The pixels of `region`, and their like packed into `buffer` from `offset` on.
    pub fn pixels_and_buffer(
        self: &Arc<Self>,
        region: Region,
        buffer: &Arc<Memory>,
        offset: usize,
    ) -> Result<(View, View)> {
        let geometry = self.image()?.geometry;
        let is_own = self.parent().is_some_and(|parent| Arc::ptr_eq(parent, buffer));
        ensure!(
            !(is_own && geometry.image_type() == ImageType::Buffer),
            CL_INVALID_MEM_OBJECT,
            "the image was made from this very buffer"
        );
        let pixels = self.pixels(region)?;
        let packed = geometry.outside_rect(region, Pitches::default())?;
        Ok((pixels, buffer.view(Rect { offset, ..packed })?))
    }

    pub fn copy_pixels(
        self: &Arc<Self>,
        region: Region,
        to: &Arc<Memory>,
        to_region: Region,
    ) -> Result<Transfer> {
        let is_alike = self.image()?.format == to.image()?.format;
        ensure!(is_alike, CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
        Transfer::checked(self.pixels(region)?, to.pixels(to_region)?)
    }

    /// `colour` has the bits of four floats or integers, as the image's format demands.
    pub fn fill_pixels(self: &Arc<Self>, region: Region, colour: [u32; 4]) -> Result<Fill> {
        let format = self.image()?.format;
        Ok(Fill::new(self.pixels(region)?, &format.encode(colour)[..format.pixel_size()]))
    }

    /// Where `region` starts in the image's memory.
    pub fn pixel_offset(&self, region: Region) -> Result<usize> {
        Ok(self.image()?.geometry.rect(region)?.offset)
    }
}
