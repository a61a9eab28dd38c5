// Image reads: addressing and filtering.
//
// No coordinate, not even a NaN, reads memory outside the image. The border colour of every
// supported format is that of a pixel whose bits are all 0.

#include "decode.h"

FOLDED uint addressing(uint sampler)
{
    return sampler & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT |
                      CLK_ADDRESS_MIRRORED_REPEAT);
}

// A coordinate in pixels, with whole repetitions of the image taken out.
FOLDED float unnormalize(Image image, uint level, uint sampler, enum Axis axis, float s)
{
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return s;
    float size = (int)extent(image, level, axis);
    switch (addressing(sampler)) {
    case CLK_ADDRESS_REPEAT: return (s - floor(s)) * size;
    case CLK_ADDRESS_MIRRORED_REPEAT: return fabs(s - 2.0f * rint(0.5f * s)) * size;
    default: return s * size;
    }
}

// Brings an index into the image. Under a repeating sampler it is at most one pixel outside.
FOLDED int confine(Image image, uint level, uint sampler, enum Axis axis, int index)
{
    if (axis >= image->axes)
        return 0;
    int last = extent(image, level, axis) - 1;
    if (is_spatial(image, axis) && addressing(sampler) == CLK_ADDRESS_REPEAT)
        return select(select(index, 0, index > last), last, index < 0);
    return min(max(index, 0), last);
}

FOLDED bool is_border(Image image, uint level, uint sampler, enum Axis axis, int index)
{
    return addressing(sampler) == CLK_ADDRESS_CLAMP && is_spatial(image, axis) &&
           !is_inside(image, level, axis, index);
}

FOLDED uint4 blank_if(bool is_blank, uint4 pixel)
{
    return pixel & (is_blank ? 0u : ~0u);
}

// The pixel in a column that is known to lie inside the image.
FOLDED uint4 fetch_in_column(Image image, uint level, uint sampler, int x, int y, int z)
{
    uint4 pixel = load_pixel(image, level, x, confine(image, level, sampler, Y, y),
                             confine(image, level, sampler, Z, z));
    return blank_if(
        is_border(image, level, sampler, Y, y) || is_border(image, level, sampler, Z, z), pixel);
}

FOLDED uint4 fetch(Image image, uint level, uint sampler, int x, int y, int z)
{
    int column = confine(image, level, sampler, X, x);
    uint4 pixel = fetch_in_column(image, level, sampler, column, y, z);
    return blank_if(is_border(image, level, sampler, X, x), pixel);
}

// Integer coordinates mostly step by one from a work-item to the next. Testing x, where clamping
// would hide that stride, lets the lanes share one load in place of a gather.
FOLDED uint4 fetch_consecutive(Image image, uint level, uint sampler, int x, int y, int z)
{
    level = existing_level(image, level);
    if (is_inside(image, level, X, x))
        return fetch_in_column(image, level, sampler, x, y, z);
    if (addressing(sampler) == CLK_ADDRESS_NONE || addressing(sampler) == CLK_ADDRESS_CLAMP)
        return 0;
    return fetch(image, level, sampler, x, y, z);
}

FOLDED int nearest_index(Image image, uint level, uint sampler, enum Axis axis, float s)
{
    return is_spatial(image, axis) ? floor(unnormalize(image, level, sampler, axis, s)) : rint(s);
}

FOLDED uint4 fetch_nearest(Image image, uint level, uint sampler, float s, float t, float r)
{
    return fetch(image, level, sampler, nearest_index(image, level, sampler, X, s),
                 nearest_index(image, level, sampler, Y, t),
                 nearest_index(image, level, sampler, Z, r));
}

// A coordinate's place among the pixels' centres: its floor is the first of the two to blend.
FOLDED float place(Image image, uint level, uint sampler, enum Axis axis, float s)
{
    return is_spatial(image, axis) ? unnormalize(image, level, sampler, axis, s) - 0.5f : rint(s);
}

FOLDED int first(float u)
{
    return floor(u);
}

// Unsigned, so that it may wrap: where it does, its weight is 0.
FOLDED int second(float u)
{
    return (uint)first(u) + 1;
}

// Not `a + weight * (b - a)`: the difference of two finite pixels can overflow.
FOLDED float4 blend(float4 a, float4 b, float u)
{
    float weight = u - floor(u);
    return (1.0f - weight) * a + weight * b;
}

FOLDED float4 filter_row(Image image, uint level, uint sampler, float u, int y, int z)
{
    return blend(amounts(image, fetch(image, level, sampler, first(u), y, z)),
                 amounts(image, fetch(image, level, sampler, second(u), y, z)), u);
}

FOLDED float4 filter_slice(Image image, uint level, uint sampler, float u, float v, int z)
{
    float4 row = filter_row(image, level, sampler, u, first(v), z);
    if (!is_spatial(image, Y))
        return row;
    return blend(row, filter_row(image, level, sampler, u, second(v), z), v);
}

FOLDED float4 filter_volume(Image image, uint level, uint sampler, float u, float v, float w)
{
    float4 slice = filter_slice(image, level, sampler, u, v, first(w));
    if (!is_spatial(image, Z))
        return slice;
    return blend(slice, filter_slice(image, level, sampler, u, v, second(w)), w);
}

// The next two take only a level that the image has.
ENTRY float4 __image_sample_f32(Image image, uint level, uint sampler, float s, float t, float r)
{
    if (!(sampler & CLK_FILTER_LINEAR))
        return float_colour(image, fetch_nearest(image, level, sampler, s, t, r));
    float4 filtered =
        filter_volume(image, level, sampler, place(image, level, sampler, X, s),
                      place(image, level, sampler, Y, t), place(image, level, sampler, Z, r));
    return normalize_amounts(image, filtered);
}

ENTRY uint4 __image_sample_i32(Image image, uint level, uint sampler, float s, float t, float r)
{
    return integer_colour(image, fetch_nearest(image, level, sampler, s, t, r));
}

ENTRY float4 __image_read_f32(Image image, uint level, uint sampler, int x, int y, int z)
{
    return float_colour(image, fetch_consecutive(image, level, sampler, x, y, z));
}

ENTRY uint4 __image_read_i32(Image image, uint level, uint sampler, int x, int y, int z)
{
    return integer_colour(image, fetch_consecutive(image, level, sampler, x, y, z));
}
