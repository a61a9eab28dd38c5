/* play FILE OUTPUT SECONDS: runs a recorded launch again and again, from the same contents each
 * time. OUTPUT receives the objects that its first run changed. */
#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "outcome.h"
#include "timing.h"

static struct recording recording;
static cl_kernel kernel;
static struct object {
    struct argument argument;
    void *bytes, *handle;
    size_t size;
    bool is_changed;
} objects[MAX_ARGUMENTS];

static void take(FILE *file, void *into, size_t size)
{
    if (!into || fread(into, 1, size, file) != size)
        fail("error", "the recording is cut short");
}

static void *take_sized(FILE *file, size_t *size)
{
    take(file, size, sizeof *size);
    void *bytes = *size + 1 ? calloc(*size + 1, 1) : NULL;
    take(file, bytes, *size);
    return bytes;
}

static void build(const char *name, const char *options, const char *source)
{
    cl_int code;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    require_success(code, "clCreateProgramWithSource");
    CL(clBuildProgram(program, 1, &device, options, NULL, NULL));
    kernel = clCreateKernel(program, name, &code);
    require_success(code, "clCreateKernel");
}

static void set_argument(cl_uint index)
{
    struct object *it = objects + index;
    const struct argument *argument = &it->argument;
    cl_int code = CL_SUCCESS;
    switch (argument->kind) {
    case VALUE:
        CL(clSetKernelArg(kernel, index, it->size, it->bytes));
        return;
    case LOCAL:
        CL(clSetKernelArg(kernel, index, argument->number, NULL));
        return;
    case BUFFER:
        it->handle = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, it->size, it->bytes, &code);
        break;
    case IMAGE:
        it->handle = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &argument->format,
                                   &argument->shape, it->bytes, &code);
        break;
    case SAMPLER:
        it->handle = clCreateSampler(context, argument->normalized, argument->addressing,
                                     argument->filter, &code);
        break;
    case SAME_OBJECT:
        it->handle = objects[argument->number % MAX_ARGUMENTS].handle;
        break;
    }
    require_success(code, "making an argument");
    CL(clSetKernelArg(kernel, index, sizeof it->handle, &it->handle));
}

/* Reads all of an object into `bytes`, or if that is null writes what was recorded. */
static void transfer(const struct object *it, void *bytes)
{
    size_t origin[3] = {0}, region[3];
    whole_image(&it->argument.shape, region);
    if (it->argument.kind == BUFFER && bytes)
        CL(clEnqueueReadBuffer(queue, it->handle, CL_TRUE, 0, it->size, bytes, 0, NULL, NULL));
    else if (it->argument.kind == BUFFER)
        CL(clEnqueueWriteBuffer(queue, it->handle, CL_TRUE, 0, it->size, it->bytes, 0, NULL, NULL));
    else if (bytes)
        CL(clEnqueueReadImage(queue, it->handle, CL_TRUE, origin, region, 0, 0, bytes, 0, NULL, NULL));
    else
        CL(clEnqueueWriteImage(queue, it->handle, CL_TRUE, origin, region, 0, 0, it->bytes, 0, NULL, NULL));
}

static double run(void)
{
    for (cl_uint index = 0; index < recording.arguments; index++)
        if (objects[index].is_changed)
            transfer(objects + index, NULL);
    CL(clFinish(queue));
    double start = now();
    CL(clEnqueueNDRangeKernel(queue, kernel, recording.dimensions, recording.offset,
                              recording.global, recording.has_local ? recording.local : NULL, 0,
                              NULL, NULL));
    CL(clFinish(queue));
    return now() - start;
}

/* Each object is written with a length that is a multiple of 8, so that numbers stay aligned. */
static void save_changes(FILE *output)
{
    for (struct object *it = objects; it < objects + recording.arguments; it++) {
        if (it->argument.kind != BUFFER && it->argument.kind != IMAGE)
            continue;
        size_t words = (it->size + 7) / 8;
        void *bytes = calloc(words, 8);
        transfer(it, bytes);
        it->is_changed = memcmp(bytes, it->bytes, it->size) != 0;
        if (it->is_changed && fwrite(bytes, 8, words, output) != words)
            fail("error", "the output cannot be written");
        free(bytes);
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc == 4 ? fopen(argv[1], "rb") : NULL, *output = file ? fopen(argv[2], "wb") : NULL;
    if (!output)
        fail("error", "usage: play RECORDING OUTPUT SECONDS, with files that can be opened");
    take(file, &recording, sizeof recording);
    if (recording.magic != RECORDING_MAGIC || recording.arguments > MAX_ARGUMENTS)
        fail("error", "that is no recording");
    size_t size;
    char *name = take_sized(file, &size), *folder = take_sized(file, &size);
    char *options = take_sized(file, &size), *source = take_sized(file, &size);
    report_text("kernel", name);
    if (chdir(folder) != 0) /* Includes may be relative to it. */
        fprintf(stderr, "the program's folder is gone: %s\n", folder);

    open_device();
    report_device();
    build(name, options, source);
    for (cl_uint index = 0; index < recording.arguments; index++) {
        take(file, &objects[index].argument, sizeof(struct argument));
        objects[index].bytes = take_sized(file, &objects[index].size);
        set_argument(index);
    }
    run();
    save_changes(output);
    if (fclose(output) != 0)
        fail("error", "the output cannot be written");
    report_number("seconds", median_of(run, atof(argv[3])));
    report_text("status", "ok");
}
