/* A recorded launch is one file: a `struct recording`, then its name, folder, options and source,
 * then each argument as a `struct argument` and its bytes. Text and bytes come after their length.
 * Only the machine that wrote it reads it. */
#ifndef FORMAT_H
#define FORMAT_H

#include <CL/cl.h>

enum { RECORDING_MAGIC = 0x4c434c47, MAX_ARGUMENTS = 256 };

struct recording {
    cl_uint magic, dimensions, arguments, has_local;
    size_t offset[3], global[3], local[3];
};

enum kind { VALUE, LOCAL, BUFFER, IMAGE, SAMPLER, SAME_OBJECT };

struct argument {
    enum kind kind;
    size_t number; /* the bytes of LOCAL, or the earlier argument of SAME_OBJECT */
    cl_image_format format;
    cl_image_desc shape;
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
};

/* All of an image, for a read or a write. */
static inline void whole_image(const cl_image_desc *shape, size_t region[3])
{
    size_t sides[] = {shape->image_height, shape->image_depth, shape->image_array_size};
    region[0] = shape->image_width;
    region[1] = region[2] = 1;
    for (int from = 0, to = 1; from < 3 && to < 3; from++)
        if (sides[from])
            region[to++] = sides[from];
}

#endif
