// What a kernel knows of an image. The twin of `ImageDescriptor` in codegen/src/image.rs, which
// describes the fields.
//
// The fields from `channel_order` on, and every sampler, are constants by the time that this code
// is optimised, so a test of them costs nothing at run time.

#pragma once

typedef struct {
    global uchar *data;
    ulong strides[2];
    uint size[4];
    uchar channel_order;
    uchar channel_type;
    uchar offsets[4];
    uchar bits[4];
    uchar pixel_size;
    uchar encoding;
    uchar dimensions;
    uchar axes;
    uchar is_small;
    uchar padding;
} Descriptor;

typedef constant Descriptor *Image;

enum Encoding { UNORM, SNORM, SRGB, FLOAT, UNSIGNED, SIGNED };
enum Channel { RED, GREEN, BLUE, ALPHA };
enum Axis { X, Y, Z };

// Forced inline: only then do the descriptor's fields fold.
#define FOLDED static inline __attribute__((always_inline))
#define ENTRY __attribute__((always_inline))

FOLDED bool is_inside(Image image, enum Axis axis, int index)
{
    return axis >= image->axes || (uint)index < image->size[axis];
}

// The address of a pixel inside the image. The index of an axis that the image lacks must be 0.
FOLDED global uchar *pixel_address(Image image, int x, int y, int z)
{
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
