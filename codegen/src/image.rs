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
}

#[derive(Clone, Copy, Debug, IntoBytes, Immutable)]
#[repr(C)]
pub struct ImageDescriptor {
    data: u64,
    strides: [u64; 2],
    size: [u32; 4],
    pixel: PixelLayout,
    dimensions: u8,
    /// The dimensions, and one more for an array's layers.
    axes: u8,
    /// Whether every pixel's index fits an `i32`, which halves the width of vector addresses.
    is_small: bool,
    padding: u8,
}

impl ImageDescriptor {
    /// The bytes that the compiler must be given as constants.
    pub const FOLDED: Range<usize> = offset_of!(Self, pixel)..size_of::<Self>();

    /// Describes the pixels at address `data`.
    ///
    /// `size` has the extent of each axis, 1 where the image lacks it. An array's layers are the
    /// axis after its `dimensions`. `strides` are the steps along the second and third, in pixels.
    pub fn new(
        data: usize,
        pixel: PixelLayout,
        dimensions: u8,
        is_array: bool,
        size: [u32; 3],
        strides: [u64; 2],
    ) -> Self {
        let [x, y, z] = size.map(|extent| u64::from(extent) - 1);
        Self {
            data: data as u64,
            strides,
            size: [size[0], size[1], size[2], 0],
            pixel,
            dimensions,
            axes: dimensions + u8::from(is_array),
            is_small: i32::try_from(x + y * strides[0] + z * strides[1]).is_ok(),
            padding: 0,
        }
    }

    /// The descriptor as it lies in an argument block.
    pub fn bytes(&self) -> &[u8] {
        self.as_bytes()
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SamplerMode {
    pub is_normalized: bool,
    pub addressing: Addressing,
    pub is_linear: bool,
}

impl SamplerMode {
    /// The sampler as OpenCL C's `CLK_` constants spell it.
    pub fn bits(self) -> u32 {
        let filter = if self.is_linear { 0x20 } else { 0x10 };
        u32::from(self.is_normalized) | (self.addressing as u32) << 1 | filter
    }
}
