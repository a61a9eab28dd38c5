//! The shape of an image and the place of its pixels in memory.
//!
//! Every image has three axes, as the API's origins and regions do. An array's layers are the axis
//! after its dimensions, and an axis that the image lacks has one pixel. The levels of a mipmap lie
//! side by side in the rows.

use std::mem;

use gantry_abi::image::{first_column, level_extent, row_length};
use gantry_cl_headers::*;

use crate::device::{limits, profile};
use crate::rect::Rect;
use crate::report::call::lenient;
use crate::{Result, bail, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ImageType {
    Line = CL_MEM_OBJECT_IMAGE1D,
    Buffer = CL_MEM_OBJECT_IMAGE1D_BUFFER,
    Lines = CL_MEM_OBJECT_IMAGE1D_ARRAY,
    Plane = CL_MEM_OBJECT_IMAGE2D,
    Planes = CL_MEM_OBJECT_IMAGE2D_ARRAY,
    Volume = CL_MEM_OBJECT_IMAGE3D,
}

impl ImageType {
    pub fn new(number: cl_mem_object_type) -> Option<Self> {
        [Self::Line, Self::Buffer, Self::Lines, Self::Plane, Self::Planes, Self::Volume]
            .into_iter()
            .find(|&image_type| image_type as cl_mem_object_type == number)
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Self::Line | Self::Buffer | Self::Lines => 1,
            Self::Plane | Self::Planes => 2,
            Self::Volume => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Lines | Self::Planes)
    }

    fn axes(self) -> usize {
        usize::from(self.dimensions()) + usize::from(self.is_array())
    }

    /// Whether it has a slice pitch.
    pub fn has_slices(self) -> bool {
        self.is_array() || self == Self::Volume
    }

    fn largest(self) -> [usize; 3] {
        let (side, layers) = (profile().image_2d_size as usize, limits::IMAGE_ARRAY_SIZE);
        match self {
            Self::Line => [side, 1, 1],
            Self::Buffer => [limits::IMAGE_BUFFER_SIZE, 1, 1],
            Self::Lines => [side, layers, 1],
            Self::Plane => [side, side, 1],
            Self::Planes => [side, side, layers],
            Self::Volume => [profile().image_3d_size as usize; 3],
        }
    }

    /// Of the API's two pitches, the steps along the second and the third axis.
    fn steps(self, pitches: Pitches) -> [usize; 2] {
        match self {
            Self::Lines if pitches.slice != 0 => [pitches.slice, 0],
            Self::Lines => [pitches.row, 0],
            _ => [pitches.row, pitches.slice],
        }
    }
}

/// In bytes. From the application, 0 asks for no gaps; to it, 0 means that there are no slices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pitches {
    pub row: usize,
    pub slice: usize,
}

/// A box of pixels.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub level: u32,
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    image_type: ImageType,
    size: [usize; 3],
    levels: u32,
    pixel_size: usize,
    pitches: Pitches,
    bytes: usize,
}

impl Geometry {
    /// Reads the type, sizes, levels and pitches of `desc`.
    pub(crate) fn new(
        image_type: ImageType,
        desc: &cl_image_desc,
        pixel_size: usize,
    ) -> Result<Self> {
        let (width, height, layers) = (desc.image_width, desc.image_height, desc.image_array_size);
        let size = match image_type {
            ImageType::Line | ImageType::Buffer => [width, 1, 1],
            ImageType::Lines => [width, layers, 1],
            ImageType::Plane => [width, height, 1],
            ImageType::Planes => [width, height, layers],
            ImageType::Volume => [width, height, desc.image_depth],
        };
        let largest = image_type.largest();
        ensure!(
            (0..3).all(|axis| (1..=largest[axis]).contains(&size[axis])),
            CL_INVALID_IMAGE_SIZE,
            "an image of this type has from [1, 1, 1] to {largest:?} pixels, not {size:?}"
        );

        let levels = desc.num_mip_levels.max(1);
        ensure!(
            levels <= limits::MIPMAP_LEVELS,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image has at most {} levels, not {levels}",
            limits::MIPMAP_LEVELS
        );

        // A 1D image never steps by its row pitch.
        let given_row = match desc.image_row_pitch {
            short if image_type == ImageType::Line && short < width * pixel_size => 0,
            given => given,
        };
        let row = pitch("row", given_row, pixel_size, row_length(width, levels))?;
        let rows = if image_type.dimensions() > 1 { height } else { 1 };
        let (slice, bytes) = if image_type.has_slices() {
            let slice = pitch("slice", desc.image_slice_pitch, row, rows)?;
            (slice, slice.saturating_mul(size[1] * size[2] / rows))
        } else if image_type == ImageType::Buffer {
            (0, width * pixel_size)
        } else {
            (0, row.saturating_mul(rows))
        };
        let limit = limits::allocation_size();
        ensure!(
            bytes <= limit,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the image takes {bytes} bytes, and a memory object has at most {limit}"
        );
        Ok(Self { image_type, size, levels, pixel_size, pitches: Pitches { row, slice }, bytes })
    }

    pub fn image_type(&self) -> ImageType {
        self.image_type
    }

    /// Pixels along each axis.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// Pixels along a dimension, or 0 if the image lacks it.
    pub fn dimension(&self, axis: u8) -> usize {
        if axis < self.image_type.dimensions() { self.size[usize::from(axis)] } else { 0 }
    }

    /// 0 unless the image is an array.
    pub fn layers(&self) -> usize {
        if self.image_type.is_array() {
            self.size[usize::from(self.image_type.dimensions())]
        } else {
            0
        }
    }

    pub fn levels(&self) -> u32 {
        self.levels
    }

    /// How many numbers the API's origins have. That of a mipmap has its level after the axes.
    pub fn origin_length(&self) -> usize {
        (self.image_type.axes() + usize::from(self.levels > 1)).max(3)
    }

    /// `origin` has [`Self::origin_length`] numbers.
    pub fn region(&self, origin: &[usize], size: [usize; 3]) -> Result<Region> {
        let mut numbers = [0; 4];
        numbers[..origin.len()].copy_from_slice(origin);
        let levels = self.levels;
        let level = if levels > 1 { mem::take(&mut numbers[self.image_type.axes()]) } else { 0 };
        ensure!(
            level < levels as usize,
            CL_INVALID_MIP_LEVEL,
            "the image has {levels} levels, so no number {level}"
        );
        let [x, y, z, _] = numbers;
        Ok(Region { level: level as u32, origin: [x, y, z], size })
    }

    pub fn pitches(&self) -> Pitches {
        self.pitches
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The steps along the second and the third axis, in pixels.
    pub(crate) fn strides(&self) -> [u64; 2] {
        self.image_type.steps(self.pitches).map(|step| (step / self.pixel_size) as u64)
    }

    /// The bytes of `region` in the image's own memory.
    pub(crate) fn rect(&self, Region { level, origin, size }: Region) -> Result<Rect> {
        let mut whole = self.size;
        for side in &mut whole[..self.image_type.dimensions().into()] {
            *side = level_extent(*side, level);
        }
        let fits = |axis: usize| {
            origin[axis].checked_add(size[axis]).is_some_and(|end| end <= whole[axis])
        };
        ensure!(
            (0..3).all(fits),
            CL_INVALID_VALUE,
            "a region of {size:?} pixels at {origin:?} is not within an image of {whole:?}"
        );
        let [x, y, z] = origin;
        self.rect_with([first_column(self.size[0], level) + x, y, z], size, self.pitches)
    }

    /// The bytes of as many pixels as `region` has, in memory with these pitches. `region` must
    /// have passed [`Self::rect`].
    pub(crate) fn outside_rect(&self, region: Region, pitches: Pitches) -> Result<Rect> {
        // A pitch that the region never steps by may be anything.
        let [width, height, _] = region.size;
        let is_short = |pitch, least| (1..least).contains(&pitch);
        let is_invalid = is_short(pitches.row, width * self.pixel_size)
            || (!self.image_type.has_slices() && pitches.slice != 0)
            || (self.image_type.dimensions() > 1
                && is_short(
                    pitches.slice,
                    pitches.row.max(width * self.pixel_size).saturating_mul(height),
                ));
        let pitches = match region.size {
            [_, 1, 1] => Pitches::default(),
            [_, _, 1] if self.image_type != ImageType::Lines => Pitches { slice: 0, ..pitches },
            _ => pitches,
        };
        self.rect_with([0; 3], region.size, pitches)
            .inspect(|_| lenient(is_invalid, "invalid pitch"))
    }

    fn rect_with(&self, origin: [usize; 3], size: [usize; 3], pitches: Pitches) -> Result<Rect> {
        // A zero on an axis that the image lacks is more likely a mistake for 1, and is refused.
        let (own, lacking) = size.split_at(self.image_type.axes());
        if own.contains(&0) && !lacking.contains(&0) {
            lenient(true, "empty region");
            return Ok(Rect::range(0, 0));
        }
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.pixel_size, y, z];
        let [row_step, slice_step] = self.image_type.steps(pitches);
        Rect::new(in_bytes(origin), in_bytes(size), row_step, slice_step)
    }
}

/// The pitch of `count` items of `unit` bytes, from the one `given`.
fn pitch(name: &str, given: usize, unit: usize, count: usize) -> Result<usize> {
    let packed = unit.saturating_mul(count);
    match given {
        0 => Ok(packed),
        _ if given >= packed && given.is_multiple_of(unit) => Ok(given),
        _ => bail!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the {name} pitch must be at least {packed} and a multiple of {unit}, not {given}"
        ),
    }
}
