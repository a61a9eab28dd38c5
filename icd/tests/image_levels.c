/* Mipmaps, on the host and in kernels. */
#include "producers.h"

#include <math.h>

enum { LEVELS = 4 };

static const cl_image_format FORMAT = {CL_R, CL_FLOAT};

static const struct shape {
    const char *options;
    cl_mem_object_type type;
    int dimensions, axes;
} SHAPES[] = {
    {"-DImage=image1d_t -DAXES=x -DSTEP=x", CL_MEM_OBJECT_IMAGE1D, 1, 1},
    {"-DImage=image1d_array_t -DAXES=xy -DSTEP=x", CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, 2},
    {"-DImage=image2d_t -DAXES=xy -DSTEP=xy", CL_MEM_OBJECT_IMAGE2D, 2, 2},
    {"-DImage=image2d_array_t -DAXES=xyzw -DSTEP=xy", CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 3},
    {"-DImage=image3d_t -DAXES=xyzw -DSTEP=xyzw", CL_MEM_OBJECT_IMAGE3D, 3, 3},
};

/* The width comes down to 1 before the height does. */
static size_t extent(const struct shape *shape, int level, int axis)
{
    size_t whole = (size_t[]){shape->dimensions == 1 ? 9 : 3, 9, 5}[axis];
    return axis >= shape->axes ? 1 : axis >= shape->dimensions ? 2 : whole >> level ?: 1;
}

/* Leaves its code in `error`. */
static cl_mem new_mipmap(const struct shape *shape, cl_uint levels, void *host)
{
    cl_image_desc desc = {.image_type = shape->type,
                          .image_width = extent(shape, 0, 0),
                          .image_height = 9,
                          .image_depth = 5,
                          .image_array_size = 2,
                          .num_mip_levels = levels};
    return clCreateImage(context, host ? CL_MEM_COPY_HOST_PTR : 0, &FORMAT, &desc, host, &error);
}

/* The whole of a level. */
struct box {
    size_t origin[4], size[3];
};

static struct box box_of(const struct shape *shape, int level)
{
    struct box box = {.size = {extent(shape, level, 0), extent(shape, level, 1), extent(shape, level, 2)}};
    box.origin[shape->axes] = level;
    return box;
}

static float painted(int level, size_t x, size_t y, size_t z)
{
    return 1000 * level + 100 * z + 10 * y + x;
}

static float far_corner(const struct shape *shape, int level)
{
    struct box box = box_of(shape, level);
    return painted(level, box.size[0] - 1, box.size[1] - 1, box.size[2] - 1);
}

/* A write to the level after the last must be dropped. */
static cl_mem paint(const struct shape *shape, cl_program program)
{
    cl_mem image = MADE(new_mipmap(shape, LEVELS, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "paint", &error));
    SET_ARG(kernel, 0, image);
    for (cl_int level = LEVELS; level >= 0; level--) {
        SET_ARG(kernel, 1, level);
        OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, box_of(shape, 0).size, NULL, NO_EVENTS));
    }
    for (int level = 0; level < LEVELS; level++) {
        struct box box = box_of(shape, level);
        float pixels[3 * 9 * 5], *next = pixels;
        OK(clEnqueueReadImage(queue, image, CL_TRUE, box.origin, box.size, 0, 0, pixels, NO_EVENTS));
        for (size_t z = 0; z < box.size[2]; z++)
            for (size_t y = 0; y < box.size[1]; y++)
                for (size_t x = 0; x < box.size[0]; x++)
                    EQUAL(*next++, painted(level, x, y, z));
    }
    return image;
}

static cl_sampler_properties bits_of(float value)
{
    return (union { float value; cl_uint bits; }){value}.bits;
}

static void check_samples(const struct shape *shape, cl_kernel kernel, bool blends, float least,
                          float greatest)
{
    cl_sampler_properties properties[] = {
        CL_SAMPLER_MIP_FILTER_MODE_KHR, blends ? CL_FILTER_LINEAR : CL_FILTER_NEAREST,
        CL_SAMPLER_LOD_MIN_KHR, bits_of(least), CL_SAMPLER_LOD_MAX_KHR, bits_of(greatest), 0};
    cl_sampler sampler = MADE(clCreateSamplerWithProperties(context, properties, &error));
    CHECK(INFO(cl_float, clGetSamplerInfo, sampler, CL_SAMPLER_LOD_MAX_KHR) == greatest);
    const float details[] = {0, -3, 0.25f, 0.75f, 1, 1.375f, 2, 2.625f, 3, 9, NAN};
    cl_float4 data[COUNT(details)];
    for (size_t i = 0; i < COUNT(details); i++)
        data[i].x = details[i];
    cl_mem buffer = new_buffer(sizeof data, data);
    SET_ARG(kernel, 1, sampler);
    SET_ARG(kernel, 2, buffer);
    launch(kernel, COUNT(details), 0);
    cl_float4 *got = contents(buffer);
    for (size_t i = 0; i < COUNT(details); i++) {
        float detail = fminf(fmaxf(details[i], least), fminf(greatest, LEVELS - 1));
        float weight = blends ? detail - floorf(detail) : roundf(detail) > detail;
        float wanted = (1 - weight) * far_corner(shape, detail) + weight * far_corner(shape, detail + 1);
        if (!(fabsf(got[i].x - wanted) < 0.01f && fabsf(got[i].y - wanted) < 0.01f))
            fail(__FILE__, __LINE__, "%s at %g: %g and %g, not %g", shape->options, details[i],
                 got[i].x, got[i].y, wanted);
        EQUAL(got[i].z, far_corner(shape, 0));
        EQUAL(got[i].w, LEVELS);
    }
}

static void check_kernels(const struct shape *shape, const char *clang_flags)
{
    cl_program program = build_file("images.cl", shape->options, clang_flags);
    cl_mem image = paint(shape, program);
    cl_kernel kernel = MADE(clCreateKernel(program, "sample", &error));
    SET_ARG(kernel, 0, image);
    check_samples(shape, kernel, false, 0, CL_MAXFLOAT);
    check_samples(shape, kernel, true, 0.5f, 2.75f);
}

TEST(kernels_write_and_sample_each_level)
{
    for (size_t i = 0; i < COUNT(SHAPES); i++)
        check_kernels(&SHAPES[i], NULL);
}

TEST(so_do_kernels_from_clang)
{
    check_kernels(&SHAPES[2], "-O2");
}

TEST(the_host_fills_copies_and_maps_a_level)
{
    for (const struct shape *shape = SHAPES; shape < SHAPES + COUNT(SHAPES); shape++) {
        cl_mem image = MADE(new_mipmap(shape, LEVELS, NULL));
        EQUAL(INFO(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS), LEVELS);
        for (int level = 0; level < LEVELS; level++) {
            struct box box = box_of(shape, level);
            OK(clEnqueueFillImage(queue, image, (float[4]){level}, box.origin, box.size, NO_EVENTS));
        }
        struct box from = box_of(shape, 2), to = box_of(shape, 1);
        OK(clEnqueueCopyImage(queue, image, image, from.origin, to.origin, from.size, NO_EVENTS));
        for (int level = 0; level < LEVELS; level++) {
            struct box box = box_of(shape, level);
            size_t row, slice;
            float *pixels = MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, box.origin,
                                                   box.size, &row, &slice, NO_EVENTS, &error));
            EQUAL(*pixels, level == 1 ? 2 : level);
        }
    }
}

TEST(bad_mipmaps_and_levels_are_refused)
{
    const struct shape *shape = &SHAPES[4];
    float pixels[3 * 9 * 5];
    REFUSED(new_mipmap(shape, 16, NULL), CL_INVALID_IMAGE_DESCRIPTOR);
    MADE(new_mipmap(shape, 15, NULL));
    REFUSED(new_mipmap(shape, 2, pixels), CL_INVALID_HOST_PTR);
    cl_mem image = MADE(new_mipmap(shape, 2, NULL));
    struct box box = box_of(shape, 2);
    EQUAL(clEnqueueFillImage(queue, image, pixels, box.origin, box.size, NO_EVENTS),
          CL_INVALID_MIP_LEVEL);
    CHECK(strstr(last_reason, "2 levels"));
    EQUAL(clEnqueueFillImage(queue, image, pixels, box_of(shape, 1).origin, box_of(shape, 0).size,
                             NO_EVENTS),
          CL_INVALID_VALUE);
    cl_sampler_properties backwards[] = {CL_SAMPLER_LOD_MAX_KHR, bits_of(-1), 0};
    REFUSED(clCreateSamplerWithProperties(context, backwards, &error), CL_INVALID_VALUE);
}
