//! Images and samplers as kernels receive them.
//!
//! An image argument is an [`ImageDescriptor`], by value in the argument block; a sampler is 32
//! bits. The built-in library reads both: `builtins/library/image/descriptor.h` is this file's twin.

use std::mem::offset_of;
use std::ops::Range;

use zerocopy::{Immutable, IntoBytes};

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoBytes, Immutable)]
#[repr(u8)]
pub enum Encoding {
    Unorm,
    Snorm,
    /// As `Unorm`, with the sRGB curve on all channels but alpha.
    Srgb,
    /// Half or single precision, by the channel's width.
    Float,
    Unsigned,
    Signed,
}

/// An image format as the bit fields of a little-endian pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoBytes, Immutable)]
#[repr(C)]
pub struct PixelLayout {
    /// The format's name, as SPIR-V numbers it. Only queries read these two.
    pub channel_order: u8,
    pub channel_type: u8,
    /// The lowest bit of red, green, blue and alpha. No field straddles two 32-bit words.
    pub offsets: [u8; 4],
    /// Their widths; 0 for a channel that the format lacks.
    pub bits: [u8; 4],
    /// Bytes in a pixel: 1, 2, 4, 8 or 16.
    pub size: u8,
    pub encoding: Encoding,
    /// Whether alpha's field is only padding, as in `CL_RGBx`: inside the image it reads as 1.
    pub is_padded: bool,
}

#[derive(Clone, Copy, Debug, IntoBytes, Immutable)]
#[repr(C)]
pub struct ImageDescriptor {
    data: u64,
    strides: [u64; 2],
    size: [u32; 3],
    levels: u32,
    pixel: PixelLayout,
    dimensions: u8,
    /// The dimensions, and one more for an array's layers.
    axes: u8,
    /// Whether every pixel's index fits an `i32`, which halves the width of vector addresses.
    is_small: bool,
}

impl ImageDescriptor {
    /// The bytes that the compiler must be given as constants.
    pub const FOLDED: Range<usize> = offset_of!(Self, pixel)..size_of::<Self>();

    /// Describes the pixels at address `data`.
    ///
    /// `size` has the extent of each axis, 1 where the image lacks it. An array's layers are the
    /// axis after its `dimensions`. `strides` are the steps along the second and third, in pixels.
    /// The `levels` of a mipmap share the rows, each from its [`first_column`] on.
    pub fn new(
        data: usize,
        pixel: PixelLayout,
        dimensions: u8,
        is_array: bool,
        size: [u32; 3],
        strides: [u64; 2],
        levels: u32,
    ) -> Self {
        let [_, y, z] = size.map(|extent| u64::from(extent) - 1);
        let x = row_length(size[0] as usize, levels) as u64 - 1;
        Self {
            data: data as u64,
            strides,
            size,
            levels,
            pixel,
            dimensions,
            axes: dimensions + u8::from(is_array),
            is_small: i32::try_from(x + y * strides[0] + z * strides[1]).is_ok(),
        }
    }

    /// The descriptor as it lies in an argument block.
    pub fn bytes(&self) -> &[u8] {
        self.as_bytes()
    }
}

/// Pixels along a dimension in a level of a mipmap.
pub fn level_extent(extent: usize, level: u32) -> usize {
    (extent >> level).max(1)
}

/// Where a level starts in each row of an image of this width. With the levels side by side they
/// have the same strides, and a kernel finds any of them without a table.
pub fn first_column(width: usize, level: u32) -> usize {
    2 * width - ((2 * width) >> level) + level as usize
}

/// Pixels in a row that holds all the levels.
pub fn row_length(width: usize, levels: u32) -> usize {
    first_column(width, levels - 1) + level_extent(width, levels - 1)
}

/// What a sampler makes of coordinates outside the image, numbered as in SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerMode {
    pub is_normalized: bool,
    pub addressing: Addressing,
    pub is_linear: bool,
    pub mipmap: MipmapMode,
}

/// How a sampler takes a level of detail to the levels of a mipmap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MipmapMode {
    pub is_linear: bool,
    pub least_detail: f32,
    pub greatest_detail: f32,
}

impl MipmapMode {
    pub const DEFAULT: Self =
        Self { is_linear: false, least_detail: 0.0, greatest_detail: f32::MAX };

    /// Each bound has 4 whole bits and 8 of a fraction. The default comes to 0.
    fn bits(self) -> u32 {
        const LARGEST: u32 = 0xfff;
        let fixed = |bound: f32| ((bound * 256.0).round() as u32).min(LARGEST);
        u32::from(self.is_linear) << 6
            | fixed(self.least_detail) << 8
            | (LARGEST - fixed(self.greatest_detail)) << 20
    }
}

impl SamplerMode {
    /// The inverse of [`Self::bits`], but for the mipmap mode.
    pub fn from_bits(bits: u32) -> Self {
        use Addressing::*;
        let modes = [None, ClampToEdge, Clamp, Repeat, MirroredRepeat];
        let addressing = modes.get(bits as usize >> 1 & 7).copied().unwrap_or(None);
        let (is_normalized, is_linear) = (bits & 1 != 0, bits & 0x20 != 0);
        Self { is_normalized, addressing, is_linear, mipmap: MipmapMode::DEFAULT }
    }

    /// The sampler as OpenCL C's `CLK_` constants spell it, with its mipmap mode above them.
    pub fn bits(self) -> u32 {
        let filter = if self.is_linear { 0x20 } else { 0x10 };
        u32::from(self.is_normalized) | (self.addressing as u32) << 1 | filter | self.mipmap.bits()
    }
}
