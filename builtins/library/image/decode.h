// From a pixel in memory to a colour.
//
// A pixel travels as up to four words of raw bits. A float colour is made in two steps, `amounts`
// and `normalize_amounts`, so that a filter between them pays for the second only once.

#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "descriptor.h"

FOLDED uint4 load_words(Image image, const global uchar *address)
{
    const global uint *words = (const global uint *)address;
    switch (image->pixel_size) {
    case 1: return (uint4)(*address, 0, 0, 0);
    case 2: return (uint4)(*(const global ushort *)address, 0, 0, 0);
    case 4: return (uint4)(*words, 0, 0, 0);
    case 8: return (uint4)(vload2(0, words), 0, 0);
    default: return vload4(0, words);
    }
}

// The bits of an alpha of 1.
FOLDED uint opaque(Image image)
{
    uint bits = image->bits[ALPHA];
    switch (image->encoding) {
    case FLOAT: return bits == 16 ? as_ushort((half)1.0f) : as_uint(1.0f);
    case SNORM: return all_ones(bits - 1);
    case SIGNED:
    case UNSIGNED: return 1;
    default: return all_ones(bits);
    }
}

FOLDED uint4 load_pixel(Image image, uint level, int x, int y, int z)
{
    uint4 pixel = load_words(image, pixel_address(image, level, x, y, z));
    if (!image->is_padded)
        return pixel;
    uint offset = image->offsets[ALPHA];
    uint4 word = as_uint4((uint4)(0, 1, 2, 3) == offset / 32);
    return bitselect(pixel, (uint4)(opaque(image) << offset % 32),
                     word & all_ones(image->bits[ALPHA]) << offset % 32);
}

// A channel's bits, extended to 32. An absent channel reads as 0, an absent alpha as 1.
FOLDED uint field(Image image, uint4 pixel, enum Channel channel)
{
    uint offset = image->offsets[channel], bits = image->bits[channel];
    if (bits == 0)
        return channel == ALPHA;
    uint word = offset < 32 ? pixel.x : offset < 64 ? pixel.y : offset < 96 ? pixel.z : pixel.w;
    uint shift = offset % 32;
    if (image->encoding == SIGNED || image->encoding == SNORM)
        return (int)(word << (32 - bits - shift)) >> (32 - bits);
    return shift + bits == 32 ? word >> shift : word >> shift & all_ones(bits);
}

FOLDED uint4 integer_colour(Image image, uint4 pixel)
{
    return (uint4)(field(image, pixel, RED), field(image, pixel, GREEN), field(image, pixel, BLUE),
                   field(image, pixel, ALPHA));
}

FOLDED float srgb_to_linear(float c)
{
    float curve = powr((c + 0.055f) / (1.0f + 0.055f), 2.4f);
    return c <= 0.04045f ? c * (1.0f / 12.92f) : curve;
}

// A value proportional to the channel's intensity.
FOLDED float amount(Image image, uint4 pixel, enum Channel channel)
{
    uint bits = image->bits[channel];
    if (bits == 0)
        return 0.0f;
    int value = field(image, pixel, channel);
    switch (image->encoding) {
    case FLOAT: return bits == 16 ? (float)as_half((ushort)value) : as_float(value);
    case SNORM: return max(value, -(int)all_ones(bits - 1));
    case SRGB: return channel == ALPHA ? value : srgb_to_linear(value * (1.0f / 255.0f));
    default: return value;
    }
}

FOLDED float4 amounts(Image image, uint4 pixel)
{
    return (float4)(amount(image, pixel, RED), amount(image, pixel, GREEN),
                    amount(image, pixel, BLUE), amount(image, pixel, ALPHA));
}

// For every field width in use, the rounded reciprocal takes the largest amount to exactly 1.
FOLDED float normalize_amount(Image image, float value, enum Channel channel)
{
    uint bits = image->bits[channel];
    if (bits == 0)
        return channel == ALPHA;
    switch (image->encoding) {
    case UNORM: return value * (1.0f / all_ones(bits));
    case SNORM: return value * (1.0f / all_ones(bits - 1));
    case SRGB: return channel == ALPHA ? value * (1.0f / 255.0f) : value;
    default: return value;
    }
}

FOLDED float4 normalize_amounts(Image image, float4 v)
{
    return (float4)(normalize_amount(image, v.x, RED), normalize_amount(image, v.y, GREEN),
                    normalize_amount(image, v.z, BLUE), normalize_amount(image, v.w, ALPHA));
}

FOLDED float4 float_colour(Image image, uint4 pixel)
{
    return normalize_amounts(image, amounts(image, pixel));
}
