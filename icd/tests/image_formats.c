/* Every format, read and written by kernels and filled by the host, against a model. */
#include "harness.h"

#include <math.h>

enum { PIXELS = 37, ALPHA = 3 };

typedef union {
    cl_float f[4];
    cl_int i[4];
    cl_uint u[4];
} Colour;

static bool is_packed(cl_image_format format)
{
    cl_channel_type type = format.image_channel_data_type;
    return type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 || type == CL_UNORM_INT_101010;
}

/* The colours in a pixel, from its lowest bits up. I and L stand for several. */
static const char *channels_of(cl_image_format format)
{
    if (format.image_channel_data_type == CL_UNORM_INT_101010_2)
        return "abgr";
    switch (format.image_channel_order) {
    case CL_R:
    case CL_DEPTH: return "r";
    case CL_A: return "a";
    case CL_RG: return "rg";
    case CL_RA: return "ra";
    case CL_Rx: return "r";
    case CL_RGB: return "bgr";
    case CL_RGBx:
    case CL_sRGBx: return is_packed(format) ? "bgr" : "rgb";
    case CL_RGBA:
    case CL_sRGBA: return "rgba";
    case CL_BGRA:
    case CL_sBGRA: return "bgra";
    case CL_ARGB: return "argb";
    case CL_ABGR: return "abgr";
    case CL_INTENSITY: return "I";
    case CL_LUMINANCE: return "L";
    }
    fail(__FILE__, __LINE__, "no model of order %#x", format.image_channel_order);
}

/* n: unsigned and s: signed, normalised; u and i: integers; f: floats. */
static const struct type {
    cl_channel_type name;
    char kind;
    int bits[4];
} TYPES[] = {
    {CL_UNORM_INT8, 'n', {8, 8, 8, 8}},           {CL_UNORM_INT16, 'n', {16, 16, 16, 16}},
    {CL_SNORM_INT8, 's', {8, 8, 8, 8}},           {CL_SNORM_INT16, 's', {16, 16, 16, 16}},
    {CL_UNSIGNED_INT8, 'u', {8, 8, 8, 8}},        {CL_SIGNED_INT8, 'i', {8, 8, 8, 8}},
    {CL_UNSIGNED_INT16, 'u', {16, 16, 16, 16}},   {CL_SIGNED_INT16, 'i', {16, 16, 16, 16}},
    {CL_UNSIGNED_INT32, 'u', {32, 32, 32, 32}},   {CL_SIGNED_INT32, 'i', {32, 32, 32, 32}},
    {CL_HALF_FLOAT, 'f', {16, 16, 16, 16}},       {CL_FLOAT, 'f', {32, 32, 32, 32}},
    {CL_UNORM_SHORT_565, 'n', {5, 6, 5}},         {CL_UNORM_SHORT_555, 'n', {5, 5, 5, 5}},
    {CL_UNORM_INT_101010, 'n', {10, 10, 10, 10}}, {CL_UNORM_INT_101010_2, 'n', {2, 10, 10, 10}},
};

static const struct type *type_of(cl_image_format format)
{
    for (size_t i = 0; i < COUNT(TYPES); i++)
        if (TYPES[i].name == format.image_channel_data_type)
            return &TYPES[i];
    fail(__FILE__, __LINE__, "no model of type %#x", format.image_channel_data_type);
}

static bool is_srgb(cl_image_format format)
{
    cl_channel_order order = format.image_channel_order;
    return order == CL_sRGBA || order == CL_sBGRA || order == CL_sRGBx;
}

/* Channel `place` of a pixel as a number: the integer, or the float, that its bits are. */
static double stored(const struct type *type, const unsigned char *pixel, int place)
{
    int offset = 0, bits = type->bits[place];
    for (int before = 0; before < place; before++)
        offset += type->bits[before];
    uint32_t field = 0;
    for (int bit = 0; bit < bits; bit++)
        field |= (uint32_t)(pixel[(offset + bit) / 8] >> (offset + bit) % 8 & 1) << bit;
    if (type->kind == 'f')
        return bits == 16 ? (union {
                                uint16_t bits;
                                _Float16 value;
                            }){field}
                                .value
                          : (Colour){.u = {field}}.f[0];
    bool is_negative = strchr("si", type->kind) && field >> (bits - 1);
    return field - is_negative * exp2(bits);
}

static double largest(const struct type *type, int place)
{
    return exp2(type->bits[place] - (strchr("si", type->kind) != NULL)) - 1;
}

static double component(const struct type *type, const Colour *colour, int index)
{
    return type->kind == 'u'   ? (double)colour->u[index]
           : type->kind == 'i' ? (double)colour->i[index]
                               : colour->f[index];
}

static void expect(cl_image_format format, const char *what, double got, double wanted,
                   double slack)
{
    if (got != wanted && !(isnan(got) && isnan(wanted)) && !(fabs(got - wanted) <= slack))
        fail(__FILE__, __LINE__, "order %#x, type %#x: %s %.9g, not %.9g",
             format.image_channel_order, format.image_channel_data_type, what, got, wanted);
}

static void check_read(cl_image_format format, const unsigned char *pixel, const Colour *got)
{
    const struct type *type = type_of(format);
    const char *channels = channels_of(format);
    for (int index = 0; index < (format.image_channel_order == CL_DEPTH ? 1 : 4); index++) {
        const char *found = strchr(channels, "rgba"[index]);
        if (*channels == 'I' || (*channels == 'L' && index != ALPHA))
            found = channels;
        double wanted = found ? stored(type, pixel, found - channels) : index == ALPHA, slack = 0;
        if (found && strchr("ns", type->kind)) {
            wanted = fmax(wanted / largest(type, found - channels), -1);
            slack = fabs(wanted) * 0x1.8p-23;
            if (is_srgb(format) && index != ALPHA) {
                wanted = wanted <= 0.04045 ? wanted / 12.92 : pow((wanted + 0.055) / 1.055, 2.4);
                slack = wanted * 1e-5;
            }
        }
        expect(format, "read", component(type, got, index), wanted, fabs(wanted) == 1 ? 0 : slack);
    }
}

static void check_written(cl_image_format format, const Colour *colour, const unsigned char *pixel)
{
    const struct type *type = type_of(format);
    const char *channels = channels_of(format), *colours = "rgba";
    for (int place = 0; channels[place]; place++) {
        int index = (strchr(colours, channels[place]) ?: colours) - colours;
        double wanted = component(type, colour, index), most = largest(type, place), slack = 0;
        if (strchr("ns", type->kind)) {
            wanted = isnan(wanted) ? 0 : fmin(fmax(wanted, type->kind == 's' ? -1 : 0), 1);
            if (is_srgb(format) && index != ALPHA)
                wanted = wanted < 0.0031308 ? wanted * 12.92 : 1.055 * pow(wanted, 1 / 2.4) - 0.055;
            wanted *= most;
            slack = 0.51;
        } else if (type->kind != 'f') {
            wanted = fmin(fmax(wanted, -most - 1), most);
        } else if (type->bits[place] == 16) {
            wanted = (_Float16)wanted;
        }
        expect(format, "stored", stored(type, pixel, place), wanted, slack);
    }
}

static Colour random_colour(const struct type *type)
{
    static const float SPECIAL[] = {NAN, INFINITY, -INFINITY, 1, -1, 0, 70000, 1e-6f};
    Colour colour;
    for (int i = 0; i < 4; i++) {
        if (strchr("ui", type->kind))
            colour.i[i] = mrand48() >> lrand48() % 32;
        else
            colour.f[i] =
                lrand48() % 4 ? drand48() * 2.4 - 1.2 : SPECIAL[lrand48() % COUNT(SPECIAL)];
    }
    return colour;
}

/* Each kernel reads a row of pixels into `colours`, and overwrites it with what was there. */
static const char SOURCE[] =
    "#define SWAP(name, Image, Colour, step, suffix)                                    \\\n"
    "    kernel void name(read_write Image image, global Colour *colours) {             \\\n"
    "        int2 at = (int2)(get_global_id(0), 0);                                     \\\n"
    "        Colour old = read_image##suffix(image, at);                                \\\n"
    "        write_image##suffix(image, at, colours[step * at.x]);                      \\\n"
    "        colours[step * at.x] = old;                                                \\\n"
    "    }\n"
    "SWAP(floats, image2d_t, float4, 1, f) SWAP(depths, image2d_depth_t, float, 4, f)\n"
    "SWAP(ints, image2d_t, int4, 1, i) SWAP(uints, image2d_t, uint4, 1, ui)";

static void check_format(cl_program program, cl_image_format format)
{
    const struct type *type = type_of(format);
    unsigned char before[PIXELS * 16], after[sizeof before];
    Colour colours[PIXELS];
    for (size_t i = 0; i < sizeof before; i++)
        before[i] = i < 16 ? 0xff : i < 32 ? (i % 2) << 7 : (size_t)lrand48();
    for (int x = 0; x < PIXELS; x++)
        colours[x] = random_colour(type);
    memcpy(after, before, sizeof before);
    cl_mem image =
        MADE(clCreateImage2D(context, CL_MEM_USE_HOST_PTR, &format, PIXELS, 1, 0, after, &error));
    size_t size = INFO(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    cl_mem buffer = new_buffer(sizeof colours, colours);

    const char *name = type->kind == 'u' ? "uints" : type->kind == 'i' ? "ints" : "floats";
    cl_kernel kernel = MADE(
        clCreateKernel(program, format.image_channel_order == CL_DEPTH ? "depths" : name, &error));
    SET_ARG(kernel, 0, image);
    SET_ARG(kernel, 1, buffer);
    launch(kernel, PIXELS, 0);
    Colour *read = contents(buffer);
    CHECK(!memcmp(after + PIXELS * size, before + PIXELS * size, sizeof before - PIXELS * size));
    for (size_t x = 0; x < PIXELS; x++) {
        check_read(format, before + x * size, &read[x]);
        check_written(format, &colours[x], after + x * size);
        OK(clEnqueueFillImage(queue, image, &colours[x], (size_t[]){0, 0, 0}, (size_t[]){1, 1, 1},
                              NO_EVENTS));
        OK(clFinish(queue));
        check_written(format, &colours[x], after);
    }
}

TEST(every_listed_format_converts_as_specified)
{
    cl_image_format formats[256];
    cl_uint count;
    OK(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                  COUNT(formats), formats, &count));
    EQUAL(count, 92);
    cl_program program = build_program(SOURCE, "-cl-std=CL3.0");
    for (cl_uint i = 0; i < count; i++)
        check_format(program, formats[i]);
}

TEST(padded_formats_convert_and_have_a_transparent_border)
{
    cl_program program = build_program(SOURCE, "-cl-std=CL3.0");
    check_format(program, (cl_image_format){CL_sRGBx, CL_UNORM_INT8});
    for (size_t i = 0; TYPES[i].name != CL_UNORM_INT_101010_2; i++) {
        check_format(program, (cl_image_format){CL_RGBx, TYPES[i].name});
        if (!is_packed((cl_image_format){CL_Rx, TYPES[i].name}))
            check_format(program, (cl_image_format){CL_Rx, TYPES[i].name});
    }

    cl_kernel kernel = build_kernel("kernel void k(image2d_t image, global float *alphas) {"
                                    "    sampler_t s = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;"
                                    "    float2 at = (float2)(0.5f + 0.5f * get_global_id(0), 0.5f);"
                                    "    alphas[get_global_id(0)] = read_imagef(image, s, at).w;"
                                    "}",
                                    "");
    cl_image_format format = {CL_Rx, CL_FLOAT};
    cl_mem image = MADE(
        clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &format, 1, 1, 0, (float[]){5, 7}, &error));
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE), 8);
    cl_mem alphas = new_buffer(3 * sizeof(float), NULL);
    SET_ARG(kernel, 0, image);
    SET_ARG(kernel, 1, alphas);
    launch(kernel, 3, 0);
    CHECK(!memcmp(contents(alphas), (float[]){1, 0.5f, 0}, 3 * sizeof(float)));
}
