//! From a fill colour to a pixel, by the rules of `builtins/library/image/write.cl`.

use gantry_abi::image::{Encoding, PixelLayout};
use half::f16;

use crate::os::FloatMode;

const ALPHA: usize = 3;

/// `colour` has the bits of four floats or integers.
pub fn encode(layout: &PixelLayout, colour: [u32; 4]) -> [u8; 16] {
    let _mode = FloatMode::standard();
    let mut pixel = 0u128;
    // Red comes last, so that it wins where channels share a field.
    for channel in (0..4).rev().filter(|&channel| layout.bits[channel] != 0) {
        let (offset, bits) = (layout.offsets[channel], layout.bits[channel]);
        let encoding = match layout.encoding {
            Encoding::Srgb if channel == ALPHA => Encoding::Unorm,
            encoding => encoding,
        };
        let mask = u128::from(all_ones(bits)) << offset;
        pixel = pixel & !mask | u128::from(field(encoding, bits, colour[channel])) << offset & mask;
    }
    pixel.to_le_bytes()
}

fn all_ones(bits: u8) -> u32 {
    u32::MAX >> (32 - bits)
}

fn field(encoding: Encoding, bits: u8, value: u32) -> u32 {
    let float = f32::from_bits(value);
    let (largest, largest_signed) = (all_ones(bits), all_ones(bits - 1));
    match encoding {
        Encoding::Unorm => quantize(float, 0.0, largest),
        Encoding::Snorm => quantize(float, -1.0, largest_signed),
        Encoding::Srgb => quantize(linear_to_srgb(float), 0.0, largest),
        Encoding::Float if bits == 16 => f16::from_f32(float).to_bits().into(),
        Encoding::Float => value,
        Encoding::Unsigned => value.min(largest),
        Encoding::Signed => {
            let largest = largest_signed.cast_signed();
            value.cast_signed().clamp(-largest - 1, largest).cast_unsigned()
        }
    }
}

/// A NaN becomes 0.
fn quantize(value: f32, least: f32, largest: u32) -> u32 {
    ((value.clamp(least, 1.0) * largest as f32).round_ties_even() as i32).cast_unsigned()
}

fn linear_to_srgb(c: f32) -> f32 {
    if c < 0.003_130_8 { 12.92 * c } else { 1.055 * libm::powf(c, 1.0 / 2.4) - 0.055 }
}
