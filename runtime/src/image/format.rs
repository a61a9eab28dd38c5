//! Image formats: which there are, and where each keeps its channels.
//!
//! This is the only table of formats. Kernels and fills work from the bit fields that it gives.

use Storage::{Channels, Packed};
use gantry_abi::image::{Encoding, PixelLayout};
use gantry_cl_headers::*;

use super::colour;
use crate::{Result, bail, ensure};

/// How a channel type stores a pixel.
#[derive(Clone, Copy)]
enum Storage {
    /// Each channel of the order in turn, in this many bits.
    Channels(Encoding, u8),
    /// Normalised fields of one number: its bytes, then the offsets and widths of R, G, B and A.
    Packed(u8, [u8; 4], [u8; 4]),
}

const TYPES: [(cl_channel_type, Storage); 16] = [
    (CL_SNORM_INT8, Channels(Encoding::Snorm, 8)),
    (CL_SNORM_INT16, Channels(Encoding::Snorm, 16)),
    (CL_UNORM_INT8, Channels(Encoding::Unorm, 8)),
    (CL_UNORM_INT16, Channels(Encoding::Unorm, 16)),
    (CL_SIGNED_INT8, Channels(Encoding::Signed, 8)),
    (CL_SIGNED_INT16, Channels(Encoding::Signed, 16)),
    (CL_SIGNED_INT32, Channels(Encoding::Signed, 32)),
    (CL_UNSIGNED_INT8, Channels(Encoding::Unsigned, 8)),
    (CL_UNSIGNED_INT16, Channels(Encoding::Unsigned, 16)),
    (CL_UNSIGNED_INT32, Channels(Encoding::Unsigned, 32)),
    (CL_HALF_FLOAT, Channels(Encoding::Float, 16)),
    (CL_FLOAT, Channels(Encoding::Float, 32)),
    (CL_UNORM_SHORT_565, Packed(2, [11, 5, 0, 0], [5, 6, 5, 0])),
    (CL_UNORM_SHORT_555, Packed(2, [10, 5, 0, 0], [5, 5, 5, 0])),
    (CL_UNORM_INT_101010, Packed(4, [20, 10, 0, 0], [10, 10, 10, 0])),
    (CL_UNORM_INT_101010_2, Packed(4, [22, 12, 2, 0], [10, 10, 10, 2])),
];

/// The channel types that an order goes with.
#[derive(Clone, Copy)]
enum Types {
    Any,
    Bytes,
    /// Those that are read as floats.
    Real,
    Only(&'static [cl_channel_type]),
    Srgb,
}

/// Each order, and for each stored channel the colours that it gives, or `x` if it is padding.
/// A pixel's size is a power of two, so `CL_RGx` and `CL_sRGB` go with no type.
const ORDERS: [(cl_channel_order, &[&str], Types); 17] = [
    (CL_R, &["r"], Types::Any),
    (CL_A, &["a"], Types::Any),
    (CL_RG, &["r", "g"], Types::Any),
    (CL_RA, &["r", "a"], Types::Any),
    (CL_RGB, &["r", "g", "b"], Types::Only(PACKED_RGB)),
    (CL_RGBA, &["r", "g", "b", "a"], Types::Any),
    (CL_BGRA, &["b", "g", "r", "a"], Types::Bytes),
    (CL_ARGB, &["a", "r", "g", "b"], Types::Bytes),
    (CL_ABGR, &["a", "b", "g", "r"], Types::Bytes),
    (CL_INTENSITY, &["rgba"], Types::Real),
    (CL_LUMINANCE, &["rgb"], Types::Real),
    (CL_DEPTH, &["r"], Types::Only(&[CL_UNORM_INT16, CL_FLOAT])),
    (CL_sRGBA, &["r", "g", "b", "a"], Types::Srgb),
    (CL_sBGRA, &["b", "g", "r", "a"], Types::Srgb),
    (CL_Rx, &["r", PADDING], Types::Any),
    (CL_RGBx, &["r", "g", "b", PADDING], Types::Any),
    (CL_sRGBx, &["r", "g", "b", PADDING], Types::Srgb),
];

const PADDING: &str = "x";

const PACKED_RGB: &[cl_channel_type] =
    &[CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010];

/// A format that the device supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(PixelLayout);

impl Format {
    /// The format with this name, if images of `image_type` can have it.
    pub fn new(name: cl_image_format, image_type: cl_mem_object_type) -> Result<Self> {
        let (order, channel_type) = (name.image_channel_order, name.image_channel_data_type);
        if let Some(format) = Self::find(order, channel_type, image_type) {
            return Ok(format);
        }
        let is_valid = (CL_R..=CL_ABGR).contains(&order)
            && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel_type)
            && (!PACKED_RGB.contains(&channel_type) || [CL_RGB, CL_RGBx].contains(&order))
            && (channel_type != CL_UNORM_INT_101010_2 || order == CL_RGBA);
        let name = format!("channel order {order:#x} with channel type {channel_type:#x}");
        ensure!(is_valid, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{name} is not an image format");
        bail!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "{name} is not supported for this type of image")
    }

    /// The formats that the device lists for images of `image_type`, with any access. The padded
    /// orders work but are left out: no program can rely on them, as `docs/images.md` explains.
    pub fn listed(image_type: cl_mem_object_type) -> impl Iterator<Item = Self> {
        ORDERS.iter().filter(|row| !row.1.contains(&PADDING)).flat_map(move |&(order, ..)| {
            TYPES
                .iter()
                .filter_map(move |&(channel_type, _)| Self::find(order, channel_type, image_type))
        })
    }

    fn find(
        order: cl_channel_order,
        channel_type: cl_channel_type,
        image_type: cl_mem_object_type,
    ) -> Option<Self> {
        let &(_, channels, types) = ORDERS.iter().find(|row| row.0 == order)?;
        let &(_, storage) = TYPES.iter().find(|row| row.0 == channel_type)?;
        let is_2d = matches!(image_type, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY);
        let go_together = match (types, storage) {
            (Types::Only(listed), _) => listed.contains(&channel_type),
            (_, Packed(..)) if PACKED_RGB.contains(&channel_type) => order == CL_RGBx,
            (_, Packed(..)) => order == CL_RGBA,
            (Types::Any, _) => true,
            (Types::Bytes, Channels(_, bits)) => bits == 8,
            (Types::Real, Channels(encoding, _)) => {
                !matches!(encoding, Encoding::Signed | Encoding::Unsigned)
            }
            (Types::Srgb, _) => channel_type == CL_UNORM_INT8,
        };
        if !go_together || (order == CL_DEPTH && !is_2d) {
            return None;
        }

        let is_padded = channels.contains(&PADDING);
        let (size, offsets, bits, encoding) = match storage {
            // Two bits of a word that no colour uses.
            Packed(size, [r, g, b, _], [red, green, blue, _]) if is_padded => {
                (size, [r, g, b, 30], [red, green, blue, 2], Encoding::Unorm)
            }
            Packed(size, offsets, bits) => (size, offsets, bits, Encoding::Unorm),
            Channels(encoding, bits) => {
                let alpha = if is_padded { PADDING } else { "a" };
                let places =
                    ["r", "g", "b", alpha].map(|c| channels.iter().position(|it| it.contains(c)));
                let offsets = places.map(|place| place.map_or(0, |place| place as u8 * bits));
                let widths = places.map(|place| place.map_or(0, |_| bits));
                (bits / 8 * channels.len() as u8, offsets, widths, encoding)
            }
        };
        Some(Self(PixelLayout {
            channel_order: (order - CL_R) as u8,
            channel_type: (channel_type - CL_SNORM_INT8) as u8,
            offsets,
            bits,
            size,
            encoding: if matches!(types, Types::Srgb) { Encoding::Srgb } else { encoding },
            is_padded,
        }))
    }

    pub fn name(self) -> cl_image_format {
        cl_image_format {
            image_channel_order: self.order(),
            image_channel_data_type: CL_SNORM_INT8 + cl_channel_type::from(self.0.channel_type),
        }
    }

    fn order(self) -> cl_channel_order {
        CL_R + cl_channel_order::from(self.0.channel_order)
    }

    pub fn is_depth(self) -> bool {
        self.order() == CL_DEPTH
    }

    pub fn pixel_size(self) -> usize {
        self.0.size.into()
    }

    pub(crate) fn layout(self) -> PixelLayout {
        self.0
    }

    /// A colour as a pixel, in the first [`Self::pixel_size`] bytes.
    pub(crate) fn encode(self, colour: [u32; 4]) -> [u8; 16] {
        colour::encode(&self.0, colour)
    }

    /// Whether an image of this format may share the pixels of one of format `other`: they must
    /// differ at most in the sRGB curve, or in being a depth.
    pub(crate) fn can_view(self, other: Self) -> bool {
        let fields = |Self(it): Self| (it.channel_type, it.offsets, it.bits, it.size, it.is_padded);
        fields(self) == fields(other)
    }
}
