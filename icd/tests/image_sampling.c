/* Addressing, filtering and queries in kernels, against a model. */
#include "harness.h"

#include <math.h>
#include <sys/mman.h>

enum { SAMPLES = 203 };

static const struct shape {
    const char *options;
    cl_mem_object_type type;
    int dimensions, size[3];
} SHAPES[] = {
    {"-DImage=image1d_t -DAXES=x", CL_MEM_OBJECT_IMAGE1D, 1, {8, 1, 1}},
    {"-DImage=image1d_array_t -DAXES=xy", CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, {8, 3, 1}},
    {"-DImage=image2d_t -DAXES=xy", CL_MEM_OBJECT_IMAGE2D, 2, {5, 4, 1}},
    {"-DImage=image2d_array_t -DAXES=xyzw", CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, {5, 4, 3}},
    {"-DImage=image3d_t -DAXES=xyzw", CL_MEM_OBJECT_IMAGE3D, 3, {5, 4, 3}},
};

static float pixel(int x, int y, int z)
{
    return 1 + (x * x + 7 * y + 31 * z * (x + 1)) % 23;
}

/* Its rows and slices have gaps, which hold NaNs. */
static cl_mem new_image(const struct shape *shape)
{
    static float pixels[3][5][9];
    bool is_lines = shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    memset(pixels, 0xff, sizeof pixels);
    for (int z = 0; z < shape->size[2]; z++)
        for (int y = 0; y < shape->size[1]; y++)
            for (int x = 0; x < shape->size[0]; x++)
                pixels[is_lines ? y : z][is_lines ? 0 : y][x] = pixel(x, y, z);
    cl_image_desc desc = {.image_type = shape->type,
                          .image_width = shape->size[0],
                          .image_height = shape->size[1],
                          .image_depth = 3,
                          .image_array_size = 3,
                          .image_row_pitch = sizeof pixels[0][0],
                          .image_slice_pitch = sizeof pixels[0]};
    cl_image_format format = {CL_R, CL_FLOAT};
    return MADE(clCreateImage(context, CL_MEM_USE_HOST_PTR, &format, &desc, pixels, &error));
}

/* An index in the image, or -1 for the border. */
static int address(cl_addressing_mode mode, int index, int size)
{
    int period = 2 * size, phase = (index % period + period) % period;
    switch (mode) {
    case CL_ADDRESS_REPEAT: return phase % size;
    case CL_ADDRESS_MIRRORED_REPEAT: return phase < size ? phase : period - 1 - phase;
    case CL_ADDRESS_CLAMP: return index < 0 || index >= size ? -1 : index;
    default: return index < 0 ? 0 : index >= size ? size - 1 : index;
    }
}

/* `at` is in pixels. */
static double sample(const struct shape *shape, cl_addressing_mode mode, bool is_linear,
                     const float *at)
{
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        int index[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            int is_far = corner >> axis & 1, size = shape->size[axis];
            bool is_spatial = axis < shape->dimensions;
            double u = !is_spatial ? rint(at[axis]) : is_linear ? at[axis] - 0.5 : floor(at[axis]);
            weight *= is_far ? u - floor(u) : 1 - (u - floor(u));
            index[axis] =
                address(is_spatial ? mode : CL_ADDRESS_CLAMP_TO_EDGE, floor(u) + is_far, size);
        }
        if (index[0] >= 0 && index[1] >= 0 && index[2] >= 0)
            sum += weight * pixel(index[0], index[1], index[2]);
    }
    return sum;
}

static const char SOURCE[] = "kernel void k(Image image, sampler_t sampler, global float4 *data) {"
                             "    data += get_global_id(0);"
                             "    *data = read_imagef(image, sampler, CONVERT((*data)).AXES);"
                             "}";

static cl_kernel reader(const struct shape *shape, const char *conversion)
{
    char options[128];
    snprintf(options, sizeof options, "%s -DCONVERT=%s", shape->options, conversion);
    cl_kernel kernel = build_kernel(SOURCE, options);
    cl_mem image = new_image(shape);
    SET_ARG(kernel, 0, image);
    return kernel;
}

static cl_float4 *read_at(cl_kernel kernel, cl_sampler sampler, const cl_float4 *coordinates)
{
    cl_mem data = new_buffer(SAMPLES * sizeof *coordinates, coordinates);
    SET_ARG(kernel, 1, sampler);
    SET_ARG(kernel, 2, data);
    launch(kernel, SAMPLES, 0);
    return contents(data);
}

static void check_sampler(const struct shape *shape, cl_kernel kernel, bool is_normalized,
                          cl_addressing_mode mode, bool is_linear)
{
    cl_float4 places[SAMPLES] = {0}, coordinates[SAMPLES] = {0};
    for (int i = 0; i < SAMPLES; i++) {
        for (int axis = 0; axis < 3; axis++) {
            /* Never on a pixel's edge, where normalising may round either way. */
            float size = shape->size[axis], span = i % 2 ? 1 : 5;
            float u = floorf(((drand48() - 0.5) * span + 0.5) * size * 8) / 8 + 1.0f / 16;
            places[i].s[axis] = u;
            coordinates[i].s[axis] = is_normalized && axis < shape->dimensions ? u / size : u;
        }
    }
    cl_filter_mode filter = is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    cl_float4 *got = read_at(
        kernel, MADE(clCreateSampler(context, is_normalized, mode, filter, &error)), coordinates);
    for (int i = 0; i < SAMPLES; i++) {
        double wanted = sample(shape, mode, is_linear, places[i].s);
        if (!(fabs(got[i].x - wanted) < 1e-3) || got[i].y != 0 || got[i].z != 0 || got[i].w != 1)
            fail(__FILE__, __LINE__, "%s, sampler %d %#x %#x, sample %d: %g, not %g",
                 shape->options, is_normalized, mode, filter, i, got[i].x, wanted);
    }
}

TEST(every_sampler_reads_every_type_of_image)
{
    for (const struct shape *shape = SHAPES; shape < SHAPES + COUNT(SHAPES); shape++) {
        cl_kernel floats = reader(shape, ""), ints = reader(shape, "convert_int4_rtn");
        for (int is_linear = 0; is_linear < 2; is_linear++) {
            for (cl_uint mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT;
                 mode++) {
                check_sampler(shape, floats, true, mode, is_linear);
                if (mode <= CL_ADDRESS_CLAMP)
                    check_sampler(shape, floats, false, mode, is_linear);
                /* An array would round its layer where this kernel takes the floor. */
                if (mode <= CL_ADDRESS_CLAMP && !is_linear && !strstr(shape->options, "array"))
                    check_sampler(shape, ints, false, mode, false);
            }
        }
    }
}

TEST(wild_coordinates_stay_inside_the_image)
{
    const float WILD[] = {NAN, INFINITY, -INFINITY, 3e9f, -3e9f, 0x1p31f, -1e-30f};
    cl_float4 coordinates[SAMPLES];
    for (int i = 0; i < 4 * SAMPLES; i++)
        coordinates[i / 4].s[i % 4] = WILD[lrand48() % COUNT(WILD)];
    cl_kernel kernel = reader(&SHAPES[4], "");
    for (cl_uint mode = CL_ADDRESS_NONE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++) {
        cl_sampler nearest =
            MADE(clCreateSampler(context, CL_TRUE, mode, CL_FILTER_NEAREST, &error));
        cl_float4 *got = read_at(kernel, nearest, coordinates);
        for (int i = 0; i < SAMPLES; i++)
            CHECK(got[i].x >= (mode != CL_ADDRESS_CLAMP) && got[i].x <= 23);
    }
}

TEST(writes_outside_an_image_are_dropped)
{
    cl_kernel kernel =
        build_kernel("kernel void k(write_only image3d_t image) {"
                     "    int id = get_global_id(0);"
                     "    int4 at = (int4)(id % 8, id / 8 % 8, id / 64, 0) - 2;"
                     "    write_imageui(image, at, at.x + 10 * at.y + 100 * at.z + 1);"
                     "}",
                     "-cl-std=CL3.0");
    cl_uchar pixels[4][4][4] = {0};
    cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    cl_mem image = MADE(
        clCreateImage3D(context, CL_MEM_USE_HOST_PTR, &format, 3, 3, 2, 4, 16, pixels[1], &error));
    SET_ARG(kernel, 0, image);
    launch(kernel, 512, 0);
    OK(clFinish(queue));
    for (int i = 0; i < 64; i++) {
        int x = i % 4, y = i / 4 % 4, z = i / 16 - 1;
        EQUAL(pixels[z + 1][y][x],
              x < 3 && y < 3 && z >= 0 && z < 2 ? x + 10 * y + 100 * z + 1 : 0);
    }
}

TEST(images_and_constant_samplers_pass_through_functions)
{
    cl_kernel kernel = build_kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;"
        "__attribute__((noinline)) int last(image2d_array_t image, sampler_t sampler) {"
        "    return read_imageh(image, sampler, (int4)99).x;"
        "}"
        "kernel void k(image2d_array_t planes, image1d_buffer_t line, global int8 *out) {"
        "    *out = (int8)(get_image_dim(planes), get_image_array_size(planes),"
        "                  get_image_channel_order(line), get_image_channel_data_type(line),"
        "                  get_image_width(line), read_imagei(line, 1).w, last(planes, edge));"
        "}",
        "");
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                          .image_width = 2,
                          .mem_object = new_buffer(8, (cl_short[]){1, 2, 3, -4})};
    cl_image_format format = {CL_RA, CL_SIGNED_INT16};
    cl_mem line = MADE(clCreateImage(context, 0, &format, &desc, NULL, &error));
    cl_mem planes = new_image(&SHAPES[3]), out = new_buffer(sizeof(cl_int8), NULL);
    SET_ARG(kernel, 0, planes);
    SET_ARG(kernel, 1, line);
    SET_ARG(kernel, 2, out);
    launch(kernel, 1, 0);
    cl_int expected[] = {5, 4, 3, CL_RA, CL_SIGNED_INT16, 2, -4, pixel(4, 3, 2)},
           *got = contents(out);
    for (size_t i = 0; i < COUNT(expected); i++)
        EQUAL(got[i], expected[i]);
}

TEST(pixels_past_the_reach_of_32_bits_are_found)
{
    size_t pitch = (1 << 30) + 16;
    if (INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) < 3 * pitch)
        skip("the device allows no image of 3 GiB");
    cl_uchar *pixels = mmap(NULL, 3 * pitch, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(pixels != MAP_FAILED);
    for (int i = 0; i < 48; i++)
        pixels[i % 3 * pitch + i / 3] = i;
    cl_kernel kernel =
        build_kernel("kernel void k(read_write image2d_t image) {"
                     "    int2 at = (int2)(get_global_id(0) / 3, get_global_id(0) % 3);"
                     "    write_imageui(image, at, read_imageui(image, at) + 100);"
                     "}",
                     "-cl-std=CL3.0");
    cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    cl_mem image =
        MADE(clCreateImage2D(context, CL_MEM_USE_HOST_PTR, &format, 16, 3, pitch, pixels, &error));
    SET_ARG(kernel, 0, image);
    launch(kernel, 48, 0);
    OK(clFinish(queue));
    for (int i = 0; i < 48; i++)
        EQUAL(pixels[i % 3 * pitch + i / 3], i + 100);
}
