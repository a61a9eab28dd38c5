// Image writes: from a colour to a pixel in memory. A write outside the image is dropped.
//
// clEnqueueFillImage converts its colour by the same rules, in runtime/src/image/colour.rs.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "descriptor.h"

// Clamps to [least, 1], and takes a NaN to 0.
FOLDED float saturate_colour(float c, float least)
{
    if (least < 0.0f)
        c = c == c ? c : 0.0f;
    c = c > least ? c : least;
    return c < 1.0f ? c : 1.0f;
}

FOLDED int quantize(float c, float least, int largest)
{
    return rint(saturate_colour(c, least) * largest);
}

FOLDED float linear_to_srgb(float c)
{
    c = saturate_colour(c, 0.0f);
    float curve = 1.055f * powr(c, 1.0f / 2.4f) - 0.055f;
    return c < 0.0031308f ? 12.92f * c : curve;
}

FOLDED uint encode_float(Image image, float c, enum Channel channel)
{
    uint bits = image->bits[channel];
    if (bits == 0)
        return 0;
    switch (image->encoding) {
    case FLOAT: return bits == 16 ? as_ushort((half)c) : as_uint(c);
    case SNORM: return quantize(c, -1.0f, all_ones(bits - 1)) & all_ones(bits);
    case SRGB: return quantize(channel == ALPHA ? c : linear_to_srgb(c), 0.0f, 255);
    default: return quantize(c, 0.0f, all_ones(bits));
    }
}

FOLDED uint encode_integer(Image image, uint value, enum Channel channel)
{
    uint bits = image->bits[channel];
    if (bits == 0 || bits == 32)
        return value;
    if (image->encoding != SIGNED)
        return min(value, all_ones(bits));
    int largest = all_ones(bits - 1);
    return min(max((int)value, -largest - 1), largest) & all_ones(bits);
}

// What a channel adds to one word of the pixel. Channels that share red's field, as in
// CL_LUMINANCE, leave it to red.
FOLDED uint contribution(Image image, uint word, uint value, enum Channel channel)
{
    uint offset = image->offsets[channel];
    bool repeats_red = channel != RED && image->bits[RED] != 0 && offset == image->offsets[RED];
    if (image->bits[channel] == 0 || repeats_red || offset / 32 != word)
        return 0;
    return value << offset % 32;
}

FOLDED uint pack(Image image, uint word, uint4 fields)
{
    return contribution(image, word, fields.x, RED) | contribution(image, word, fields.y, GREEN) |
           contribution(image, word, fields.z, BLUE) | contribution(image, word, fields.w, ALPHA);
}

FOLDED void store_pixel(Image image, uint level, int x, int y, int z, uint4 fields)
{
    if (level != existing_level(image, level))
        return;
    if (!(is_inside(image, level, X, x) && is_inside(image, level, Y, y) &&
          is_inside(image, level, Z, z)))
        return;
    global uchar *address =
        pixel_address(image, level, x, Y < image->axes ? y : 0, Z < image->axes ? z : 0);
    global uint *words = (global uint *)address;
    uint low = pack(image, 0, fields);
    switch (image->pixel_size) {
    case 1: *address = low; break;
    case 2: *(global ushort *)address = low; break;
    case 4: *words = low; break;
    case 8: vstore2((uint2)(low, pack(image, 1, fields)), 0, words); break;
    default: vstore4(fields, 0, words); // Pixels of four words are all in RGBA order.
    }
}

ENTRY void __image_write_f32(Image image, uint level, int x, int y, int z, float4 c)
{
    store_pixel(image, level, x, y, z,
                (uint4)(encode_float(image, c.x, RED), encode_float(image, c.y, GREEN),
                        encode_float(image, c.z, BLUE), encode_float(image, c.w, ALPHA)));
}

ENTRY void __image_write_i32(Image image, uint level, int x, int y, int z, uint4 c)
{
    store_pixel(image, level, x, y, z,
                (uint4)(encode_integer(image, c.x, RED), encode_integer(image, c.y, GREEN),
                        encode_integer(image, c.z, BLUE), encode_integer(image, c.w, ALPHA)));
}
