// What a kernel knows of an image. The twin of `ImageDescriptor` in abi/src/image.rs, which
// describes the fields.
//
// The fields from `channel_order` on, and every sampler, are constants by the time that this code
// is optimised, so a test of them costs nothing at run time. Nor does a test for level 0 of a
// mipmap, in the calls that name no level.

#pragma once

typedef struct {
    global uchar *data;
    ulong strides[2];
    uint size[3];
    uint levels;
    uchar channel_order;
    uchar channel_type;
    uchar offsets[4];
    uchar bits[4];
    uchar pixel_size;
    uchar encoding;
    uchar is_padded;
    uchar dimensions;
    uchar axes;
    uchar is_small;
} Descriptor;

typedef constant Descriptor *Image;

enum Encoding { UNORM, SNORM, SRGB, FLOAT, UNSIGNED, SIGNED };
enum Channel { RED, GREEN, BLUE, ALPHA };
enum Axis { X, Y, Z };

// Forced inline: only then do the descriptor's fields fold.
#define FOLDED static inline __attribute__((always_inline))
#define ENTRY __attribute__((always_inline))

// Whether samplers and mipmaps apply to this axis: they do not to an array's layers.
FOLDED bool is_spatial(Image image, enum Axis axis)
{
    return axis < image->dimensions;
}

// The level itself if the image has it, or else its last.
FOLDED uint existing_level(Image image, uint level)
{
    return level == 0 ? 0 : min(level, image->levels - 1);
}

FOLDED uint extent(Image image, uint level, enum Axis axis)
{
    uint whole = image->size[axis];
    return level == 0 || !is_spatial(image, axis) ? whole : max(whole >> level, 1u);
}

FOLDED bool is_inside(Image image, uint level, enum Axis axis, int index)
{
    return axis >= image->axes || (uint)index < extent(image, level, axis);
}

// The address of a pixel inside the image. The index of an axis that the image lacks must be 0.
FOLDED global uchar *pixel_address(Image image, uint level, int x, int y, int z)
{
    if (level != 0)
        x += 2 * image->size[X] - (2 * image->size[X] >> level) + level;
    if (image->is_small) {
        int index = z * (int)image->strides[1] + y * (int)image->strides[0] + x;
        return image->data + (long)index * image->pixel_size;
    }
    return image->data + (z * image->strides[1] + y * image->strides[0] + x) * image->pixel_size;
}

// The largest value of an unsigned field.
FOLDED uint all_ones(uint bits)
{
    return ~0u >> (32 - bits);
}
