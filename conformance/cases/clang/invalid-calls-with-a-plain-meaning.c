// PoCL and Intel's runtime both accept these calls, which the specification calls invalid.
#include "case.h"

static const cl_image_format FORMAT = { CL_RGBA, CL_UNSIGNED_INT8 };
static const size_t ORIGIN[3];

static void pitches_that_nothing_steps_by(void)
{
    cl_uint in[2][4] = { { 1, 2, 3, 4 }, { 5, 6, 7, 8 } }, out[4] = { 0 };
    cl_image_desc plane = { CL_MEM_OBJECT_IMAGE2D, 4, 2, .image_slice_pitch = sizeof in };
    cl_mem image = CREATE(clCreateImage, context, 0, &FORMAT, &plane, NULL);
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, ORIGIN, (size_t[]){ 4, 2, 1 }, 0, 1, in, 0, NULL, NULL));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[]){ 0, 1, 0 }, (size_t[]){ 4, 1, 1 }, 4, 0, out, 0, NULL, NULL));
    CHECK(!memcmp(out, in[1], sizeof out));

    cl_image_desc line = { CL_MEM_OBJECT_IMAGE1D, 4, .image_row_pitch = sizeof out };
    CREATE(clCreateImage, context, 0, &FORMAT, &line, NULL);
    line.image_row_pitch = 4;
    CREATE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &FORMAT, &line, out);
}

static void empty_regions(void)
{
    cl_uint word = 7;
    cl_mem image = make_image(8);
    size_t no_columns[3] = { 0, 4, 1 }, no_rows[3] = { 4, 0, 1 };
    OK(clEnqueueFillImage(queue, image, (cl_uint[]){ 1, 2, 3, 4 }, ORIGIN, no_columns, 0, NULL, NULL));
    OK(clEnqueueCopyImage(queue, image, make_image(8), ORIGIN, ORIGIN, no_columns, 0, NULL, NULL));
    OK(clEnqueueReadImage(queue, image, CL_TRUE, ORIGIN, no_rows, 0, 0, &word, 0, NULL, NULL));
    EXPECT(word, 7);
}

static void image_read_as_a_buffer(void)
{
    cl_uint pixels[8] = { 42 }, first = 0;
    cl_image_desc line = { CL_MEM_OBJECT_IMAGE1D_BUFFER, 8, .buffer = make_buffer(sizeof pixels, pixels) };
    read_buffer(CREATE(clCreateImage, context, 0, &FORMAT, &line, pixels), sizeof first, &first);
    EXPECT(first, 42);
}

// Enough to be shared among threads, if the copy did not overlap. Intel's runtime garbles it.
static void copy_between_a_buffer_and_its_part(void)
{
    enum { WORDS = 1 << 20, SHIFT = 1024 };
    static cl_uint words[WORDS + SHIFT];
    for (cl_uint i = 0; i < WORDS; i++)
        words[i] = i;
    cl_mem whole = make_buffer(sizeof words, words);
    cl_buffer_region end = { SHIFT * sizeof *words, WORDS * sizeof *words };
    cl_mem part = CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &end);
    OK(clEnqueueCopyBuffer(queue, whole, part, 0, 0, end.size, 0, NULL, NULL));
    read_buffer(part, end.size, words);
    for (cl_uint i = 0; i < WORDS; i++)
        EXPECT(words[i], i);
}

int main(void)
{
    open_device();
    cl_context_properties properties[] = { CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0 };
    CREATE(clCreateContextFromType, properties, -1, NULL, NULL);
    pitches_that_nothing_steps_by();
    empty_regions();
    image_read_as_a_buffer();
    copy_between_a_buffer_and_its_part();
    return 0;
}
