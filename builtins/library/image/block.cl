// The raw bytes of a 2D image, for the block reads and writes of cl_intel_subgroups. `x` counts
// bytes, and `count` is a constant: 1, 2, 4 or 8.

#include "descriptor.h"

FOLDED int row_bytes(Image image)
{
    return image->size[X] * image->pixel_size;
}

// Outside the image, each byte is that of the nearest pixel on the edge.
ENTRY ulong __image_load_bytes(Image image, int x, int y, int count)
{
    const global uchar *row = pixel_address(image, 0, 0, clamp(y, 0, (int)image->size[Y] - 1), 0);
    if (x >= 0 && x <= row_bytes(image) - count) {
        switch (count) {
        case 1: return row[x];
        case 2: return as_ushort(vload2(0, row + x));
        case 4: return as_uint(vload4(0, row + x));
        default: return as_ulong(vload8(0, row + x));
        }
    }
    ulong bytes = 0;
    for (int i = 0, within = image->pixel_size - 1; i < count; i++) {
        int at = (uint)x + i;
        int pixel = clamp(at & ~within, 0, row_bytes(image) - image->pixel_size);
        bytes |= (ulong)row[pixel + (at & within)] << 8 * i;
    }
    return bytes;
}

// Bytes outside the image are dropped.
ENTRY void __image_store_bytes(Image image, int x, int y, int count, ulong bytes)
{
    if (!is_inside(image, 0, Y, y))
        return;
    global uchar *row = pixel_address(image, 0, 0, y, 0);
    if (count == 4 && x >= 0 && x <= row_bytes(image) - count) {
        vstore4(as_uchar4((uint)bytes), 0, row + x);
        return;
    }
    for (uint i = 0; i < count; i++)
        if (x + i < row_bytes(image))
            row[x + i] = bytes >> 8 * i;
}
