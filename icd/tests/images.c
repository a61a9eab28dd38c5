/* Images and samplers as the host sees them. */
#include "harness.h"

static const cl_image_format ONE_WORD = {CL_R, CL_UNSIGNED_INT32};
static const size_t START[3] = {0, 0, 0};

#define TYPE(type) .image_type = CL_MEM_OBJECT_IMAGE##type, .image_width = 5, .image_row_pitch = 28
#define SLICES .image_slice_pitch = 140

/* Its pixels are 5 wide, in rows of 7 and, where it has slices, slices of 35. */
static const struct shape {
    cl_image_desc desc;
    size_t size[3], steps[2];
} SHAPES[] = {
    {{TYPE(1D)}, {5, 1, 1}, {0, 0}},
    {{TYPE(1D_ARRAY), .image_array_size = 3, SLICES}, {5, 3, 1}, {35, 0}},
    {{TYPE(2D), .image_height = 4}, {5, 4, 1}, {7, 0}},
    {{TYPE(2D_ARRAY), .image_height = 4, .image_array_size = 3, SLICES}, {5, 4, 3}, {7, 35}},
    {{TYPE(3D), .image_height = 4, .image_depth = 3, SLICES}, {5, 4, 3}, {7, 35}},
};

/* Each pixel holds its own index in the host's memory. */
static cl_mem numbered(const cl_image_desc *desc, cl_mem_flags flags, cl_uint pixels[105])
{
    for (int i = 0; i < 105; i++)
        pixels[i] = i;
    return MADE(clCreateImage(context, flags, &ONE_WORD, desc, pixels, &error));
}

static cl_mem plane(cl_image_format format, size_t width, size_t height)
{
    return MADE(clCreateImage2D(context, 0, &format, width, height, 0, NULL, &error));
}

#define IMAGE_INFO(image, name) INFO(size_t, clGetImageInfo, image, name)

TEST(every_type_of_image_keeps_its_sizes_and_pitches)
{
    for (const struct shape *shape = SHAPES; shape < SHAPES + COUNT(SHAPES); shape++) {
        cl_uint pixels[105];
        cl_mem image = numbered(&shape->desc, CL_MEM_COPY_HOST_PTR, pixels);
        EQUAL(INFO(cl_uint, clGetMemObjectInfo, image, CL_MEM_TYPE), shape->desc.image_type);
        EQUAL(IMAGE_INFO(image, CL_IMAGE_WIDTH), 5);
        EQUAL(IMAGE_INFO(image, CL_IMAGE_HEIGHT), shape->desc.image_height);
        EQUAL(IMAGE_INFO(image, CL_IMAGE_DEPTH), shape->desc.image_depth);
        EQUAL(IMAGE_INFO(image, CL_IMAGE_ARRAY_SIZE), shape->desc.image_array_size);
        EQUAL(IMAGE_INFO(image, CL_IMAGE_ELEMENT_SIZE), 4);
        EQUAL(IMAGE_INFO(image, CL_IMAGE_ROW_PITCH), 28);
        EQUAL(IMAGE_INFO(image, CL_IMAGE_SLICE_PITCH), shape->desc.image_slice_pitch);
    }
}

TEST(reads_copies_and_maps_find_the_same_pixels)
{
    for (const struct shape *shape = SHAPES; shape < SHAPES + COUNT(SHAPES); shape++) {
        cl_uint pixels[105], packed[60];
        size_t origin[3], size[3], row_pitch, slice_pitch;
        for (int axis = 0; axis < 3; axis++) {
            origin[axis] = shape->size[axis] > 1;
            size[axis] = shape->size[axis] - origin[axis];
        }
        cl_mem image = numbered(&shape->desc, CL_MEM_COPY_HOST_PTR, pixels);
        cl_mem buffer = new_buffer(sizeof packed, NULL);
        OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, size, 0, 0, packed, NO_EVENTS));
        OK(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, size, 8, NO_EVENTS));
        cl_uint *copied = contents(buffer);
        cl_uint *mapped = MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, size,
                                                 &row_pitch, &slice_pitch, NO_EVENTS, &error));
        CHECK(row_pitch == 28 && slice_pitch == shape->desc.image_slice_pitch);
        size_t corner = origin[0] + origin[1] * shape->steps[0] + origin[2] * shape->steps[1];
        for (size_t i = 0; i < size[0] * size[1] * size[2]; i++) {
            size_t x = i % size[0], y = i / size[0] % size[1], z = i / size[0] / size[1];
            size_t place = x + y * shape->steps[0] + z * shape->steps[1];
            EQUAL(packed[i], corner + place);
            EQUAL(copied[2 + i], corner + place);
            EQUAL(mapped[place], corner + place);
        }
        OK(clEnqueueUnmapMemObject(queue, image, mapped, NO_EVENTS));
    }
}

TEST(writes_fills_and_copies_touch_only_their_region)
{
    cl_uint pixels[105], lines[105], source[] = {900, 901, 0, 902, 903}, colour[4] = {777};
    cl_mem volume = numbered(&SHAPES[4].desc, CL_MEM_USE_HOST_PTR, pixels);
    cl_mem array = numbered(&SHAPES[1].desc, CL_MEM_COPY_HOST_PTR, lines);
    cl_mem buffer = new_buffer(sizeof source, source);
    size_t square[] = {2, 2, 1}, column[] = {1, 1, 2};
    OK(clEnqueueWriteImage(queue, volume, CL_FALSE, (size_t[]){1, 1, 0}, square, 12, 0, source,
                           NO_EVENTS));
    OK(clEnqueueFillImage(queue, volume, colour, (size_t[]){4, 3, 1}, column, NO_EVENTS));
    OK(clEnqueueCopyImage(queue, array, volume, (size_t[]){3, 1, 0}, (size_t[]){0, 0, 2}, square,
                          NO_EVENTS));
    OK(clEnqueueCopyBufferToImage(queue, buffer, volume, 12, (size_t[]){3, 0, 0}, column,
                                  NO_EVENTS));
    OK(clFinish(queue));
    cl_uint changed[105] = {[8] = 900, [9] = 901, [15] = 902, [16] = 903, [60] = 777, [95] = 777,
                            [70] = 38, [71] = 39, [77] = 73,  [78] = 74,  [3] = 902,  [38] = 903};
    for (cl_uint i = 0; i < COUNT(pixels); i++)
        EQUAL(pixels[i], changed[i] ?: i);
}

TEST(an_image_shares_the_memory_that_it_is_made_from)
{
    cl_uint pixels[28] = {[9] = 0xabcdef12}, got;
    cl_mem buffer = new_buffer(sizeof pixels, pixels);
    cl_image_desc desc = SHAPES[2].desc;
    desc.mem_object = buffer;
    cl_image_format linear = {CL_RGBA, CL_UNORM_INT8}, curved = {CL_sRGBA, CL_UNORM_INT8};
    cl_mem image = MADE(clCreateImage(context, 0, &linear, &desc, NULL, &error));
    EQUAL(INFO(cl_mem, clGetImageInfo, image, CL_IMAGE_BUFFER), buffer);
    desc.image_height++;
    REFUSED(clCreateImage(context, 0, &linear, &desc, NULL, &error), CL_INVALID_IMAGE_SIZE);
    desc.mem_object = image;
    REFUSED(clCreateImage(context, 0, &curved, &desc, NULL, &error), CL_INVALID_IMAGE_DESCRIPTOR);
    desc.image_height--;
    REFUSED(clCreateImage(context, 0, &ONE_WORD, &desc, NULL, &error),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    cl_mem view = MADE(clCreateImage(context, 0, &curved, &desc, NULL, &error));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(image));
    OK(clEnqueueReadImage(queue, view, CL_TRUE, (size_t[]){2, 1, 0}, (size_t[]){1, 1, 1}, 0, 0,
                          &got, NO_EVENTS));
    EQUAL(got, pixels[9]);
}

TEST(bad_images_are_refused)
{
    char host[1024];
    size_t widest = INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
#define PLANE(format, ...)                                                                         \
    clCreateImage2D(context, CL_MEM_USE_HOST_PTR, format, __VA_ARGS__, &error)
    REFUSED(PLANE(NULL, 4, 4, 0, host), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    REFUSED(PLANE((&(cl_image_format){CL_RG, CL_UNORM_SHORT_565}), 4, 4, 0, host),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    REFUSED(PLANE((&(cl_image_format){CL_BGRA, CL_FLOAT}), 4, 4, 0, host),
            CL_IMAGE_FORMAT_NOT_SUPPORTED);
    REFUSED(PLANE(&ONE_WORD, 4, 0, 0, host), CL_INVALID_IMAGE_SIZE);
    REFUSED(PLANE(&ONE_WORD, widest + 1, 1, 0, host), CL_INVALID_IMAGE_SIZE);
    REFUSED(PLANE(&ONE_WORD, 4, 4, 12, host), CL_INVALID_IMAGE_SIZE);
    REFUSED(PLANE(&ONE_WORD, 4, 4, 18, host), CL_INVALID_IMAGE_SIZE);
    REFUSED(PLANE(&ONE_WORD, 4, 4, (size_t)1 << 62, host), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    REFUSED(PLANE(&ONE_WORD, 4, 4, 0, NULL), CL_INVALID_HOST_PTR);
    REFUSED(clCreateImage3D(context, 0, &ONE_WORD, 4, 4, 0, 0, 0, NULL, &error), CL_INVALID_IMAGE_SIZE);
    REFUSED(clCreateImage(context, 0, &ONE_WORD, &SHAPES[2].desc, NULL, &error),
            CL_INVALID_IMAGE_DESCRIPTOR);
    cl_image_desc no_buffer = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4};
    REFUSED(clCreateImage(context, 0, &ONE_WORD, &no_buffer, NULL, &error),
            CL_INVALID_IMAGE_DESCRIPTOR);
}

TEST(bad_commands_are_refused)
{
    char host[1024];
    cl_mem image = plane(ONE_WORD, 4, 4), other = plane((cl_image_format){CL_R, CL_FLOAT}, 4, 4);
    cl_mem buffer = new_buffer(16, NULL);
    size_t square[] = {2, 2, 1};
    const size_t regions[][2][3] = {
        {{3, 0, 0}, {2, 1, 1}}, {{0, 0, 1}, {1, 1, 1}},        {{0, 0, 0}, {1, 1, 2}},
        {{0, 0, 0}, {1, 1, 0}}, {{SIZE_MAX, 0, 0}, {2, 1, 1}},
    };
    for (size_t i = 0; i < COUNT(regions); i++)
        EQUAL(clEnqueueFillImage(queue, image, host, regions[i][0], regions[i][1], NO_EVENTS),
              CL_INVALID_VALUE);
    EQUAL(clEnqueueReadImage(queue, image, CL_TRUE, START, square, 4, 0, host, NO_EVENTS),
          CL_INVALID_VALUE);
    EQUAL(clEnqueueReadImage(queue, buffer, CL_TRUE, START, square, 0, 0, host, NO_EVENTS),
          CL_INVALID_MEM_OBJECT);
    EQUAL(clEnqueueFillBuffer(queue, image, host, 4, 0, 4, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    EQUAL(clEnqueueCopyImageToBuffer(queue, image, buffer, START, square, 1, NO_EVENTS),
          CL_INVALID_VALUE);
    EQUAL(clEnqueueCopyImage(queue, image, other, START, START, square, NO_EVENTS),
          CL_IMAGE_FORMAT_MISMATCH);
    EQUAL(clEnqueueCopyImage(queue, image, image, START, (size_t[]){1, 1, 0}, square, NO_EVENTS),
          CL_MEM_COPY_OVERLAP);
    OK(clEnqueueCopyImage(queue, image, image, START, (size_t[]){2, 1, 0}, square, NO_EVENTS));
    cl_mem hidden =
        MADE(clCreateImage2D(context, CL_MEM_HOST_NO_ACCESS, &ONE_WORD, 4, 4, 0, NULL, &error));
    EQUAL(clEnqueueWriteImage(queue, hidden, CL_TRUE, START, square, 0, 0, host, NO_EVENTS),
          CL_INVALID_OPERATION);
}

TEST(a_sampler_has_defaults_for_what_is_not_given)
{
    cl_sampler_properties properties[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0}, kept[4];
    cl_sampler sampler = MADE(clCreateSamplerWithProperties(context, properties, &error));
    EQUAL(INFO(cl_bool, clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS), CL_TRUE);
    EQUAL(INFO(cl_uint, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
    EQUAL(INFO(cl_uint, clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
    size_t size;
    OK(clGetSamplerInfo(sampler, CL_SAMPLER_PROPERTIES, sizeof kept, kept, &size));
    CHECK(size == sizeof properties && !memcmp(kept, properties, size));
    properties[1] = CL_ADDRESS_CLAMP;
    REFUSED(clCreateSamplerWithProperties(context, properties, &error), CL_INVALID_VALUE);
    REFUSED(clCreateSampler(context, CL_TRUE, 0, CL_FILTER_LINEAR, &error), CL_INVALID_VALUE);
}
