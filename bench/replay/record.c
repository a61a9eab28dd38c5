/* A layer for the OpenCL loader that saves one launch of each kernel in $RECORD_LAUNCHES: the
 * first, or a later one that is much larger. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format.h"

/* What is known of a handle, or of a kernel's text. */
struct note {
    uintptr_t key;
    enum kind kind;      /* a memory object or a sampler */
    cl_program compiled; /* a program that was linked from this one alone */
    double items;        /* a text: the size of the launch that was saved */
    struct setting { size_t size; void *bytes; bool is_pointer; } *settings; /* a kernel */
};

static struct _cl_icd_dispatch layer;
static const struct _cl_icd_dispatch *next;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *notes;

static int by_key(const void *left, const void *right)
{
    uintptr_t a = ((const struct note *)left)->key, b = ((const struct note *)right)->key;
    return (a > b) - (a < b);
}

static struct note *note_of(uintptr_t key)
{
    struct note *fresh = calloc(1, sizeof *fresh);
    fresh->key = key;
    struct note *found = *(struct note **)tsearch(fresh, &notes, by_key);
    if (found != fresh)
        free(fresh);
    return found;
}

/* An address may have been another object's before. */
static void *created(void *handle, enum kind kind, cl_program compiled)
{
    pthread_mutex_lock(&lock);
    struct note *note = note_of((uintptr_t)handle);
    note->kind = handle ? kind : VALUE;
    note->compiled = compiled;
    pthread_mutex_unlock(&lock);
    return handle;
}

#define CREATES(kind, type, function, parameters, arguments) \
    static type on_##function parameters { return created(next->function arguments, kind, NULL); }

CREATES(BUFFER, cl_mem, clCreateBuffer, (cl_context c, cl_mem_flags f, size_t n, void *p, cl_int *e),
        (c, f, n, p, e))
CREATES(BUFFER, cl_mem, clCreateSubBuffer,
        (cl_mem m, cl_mem_flags f, cl_buffer_create_type t, const void *p, cl_int *e),
        (m, f, t, p, e))
CREATES(IMAGE, cl_mem, clCreateImage,
        (cl_context c, cl_mem_flags f, const cl_image_format *o, const cl_image_desc *d, void *p,
         cl_int *e),
        (c, f, o, d, p, e))
CREATES(IMAGE, cl_mem, clCreateImage2D,
        (cl_context c, cl_mem_flags f, const cl_image_format *o, size_t w, size_t h, size_t r,
         void *p, cl_int *e),
        (c, f, o, w, h, r, p, e))
CREATES(SAMPLER, cl_sampler, clCreateSampler,
        (cl_context c, cl_bool n, cl_addressing_mode a, cl_filter_mode f, cl_int *e),
        (c, n, a, f, e))
CREATES(VALUE, cl_program, clCreateProgramWithSource,
        (cl_context c, cl_uint n, const char **s, const size_t *l, cl_int *e), (c, n, s, l, e))

static cl_program on_clLinkProgram(cl_context context, cl_uint device_count,
                                   const cl_device_id *devices, const char *options, cl_uint count,
                                   const cl_program *inputs, void (*notify)(cl_program, void *),
                                   void *data, cl_int *code)
{
    cl_program linked = next->clLinkProgram(context, device_count, devices, options, count, inputs,
                                            notify, data, code);
    bool is_alone = linked && count == 1 && next->clRetainProgram(inputs[0]) == CL_SUCCESS;
    return created(linked, VALUE, is_alone ? inputs[0] : NULL);
}

static cl_int set(cl_int code, cl_kernel kernel, cl_uint index, struct setting setting)
{
    if (code != CL_SUCCESS || index >= MAX_ARGUMENTS)
        return code;
    if (setting.bytes)
        setting.bytes = memcpy(malloc(setting.size), setting.bytes, setting.size);
    pthread_mutex_lock(&lock);
    struct note *note = note_of((uintptr_t)kernel);
    if (!note->settings)
        note->settings = calloc(MAX_ARGUMENTS, sizeof setting);
    free(note->settings[index].bytes);
    note->settings[index] = setting;
    pthread_mutex_unlock(&lock);
    return code;
}

static cl_int on_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    struct setting setting = {size, (void *)value, false};
    return set(next->clSetKernelArg(kernel, index, size, value), kernel, index, setting);
}

static cl_int on_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    struct setting setting = {.is_pointer = true};
    return set(next->clSetKernelArgSVMPointer(kernel, index, pointer), kernel, index, setting);
}

static void put(FILE *file, const void *bytes, size_t size)
{
    fwrite(&size, sizeof size, 1, file);
    fwrite(bytes, 1, size, file);
}

#define ASK(function, object, name, into) next->function(object, name, sizeof(into), &(into), NULL)
#define TEXT(text, function, ...)                         \
    do {                                                  \
        size_t size_ = 0;                                 \
        next->function(__VA_ARGS__, 0, NULL, &size_);     \
        text = calloc(size_ + 1, 1);                      \
        next->function(__VA_ARGS__, size_, text, NULL);   \
    } while (0)

/* Fills in `argument`, and gives the object's bytes, or NULL. */
static void *contents(cl_command_queue queue, cl_mem object, struct argument *argument, size_t *size)
{
    cl_image_desc *shape = &argument->shape;
    size_t origin[3] = {0}, region[3];
    if (argument->kind == BUFFER) {
        ASK(clGetMemObjectInfo, object, CL_MEM_SIZE, *size);
    } else {
        ASK(clGetMemObjectInfo, object, CL_MEM_TYPE, shape->image_type);
        ASK(clGetImageInfo, object, CL_IMAGE_FORMAT, argument->format);
        ASK(clGetImageInfo, object, CL_IMAGE_WIDTH, shape->image_width);
        ASK(clGetImageInfo, object, CL_IMAGE_HEIGHT, shape->image_height);
        ASK(clGetImageInfo, object, CL_IMAGE_DEPTH, shape->image_depth);
        ASK(clGetImageInfo, object, CL_IMAGE_ARRAY_SIZE, shape->image_array_size);
        ASK(clGetImageInfo, object, CL_IMAGE_ELEMENT_SIZE, *size);
        whole_image(shape, region);
        *size *= region[0] * region[1] * region[2];
    }
    void *bytes = malloc(*size);
    cl_int code = argument->kind == BUFFER
        ? next->clEnqueueReadBuffer(queue, object, CL_TRUE, 0, *size, bytes, 0, NULL, NULL)
        : next->clEnqueueReadImage(queue, object, CL_TRUE, origin, region, 0, 0, bytes, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        return bytes;
    free(bytes);
    return NULL;
}

static void *handle_in(const struct setting *setting)
{
    return setting->bytes && setting->size == sizeof(void *) ? *(void **)setting->bytes : NULL;
}

/* Gives the reason if it cannot be saved. */
static const char *put_argument(FILE *file, cl_command_queue queue, const struct setting *all,
                                cl_uint index)
{
    void *handle = handle_in(all + index), *bytes = all[index].bytes, *copy = NULL;
    size_t size = bytes ? all[index].size : 0;
    struct argument argument = {.kind = bytes ? VALUE : LOCAL, .number = all[index].size};
    struct note key = {.key = (uintptr_t)handle}, **known = tfind(&key, &notes, by_key);
    if (all[index].is_pointer)
        return "it takes shared virtual memory";
    if (handle && known)
        argument.kind = (*known)->kind;
    for (cl_uint earlier = index; argument.kind >= BUFFER && earlier-- > 0;)
        if (handle_in(all + earlier) == handle)
            argument = (struct argument){.kind = SAME_OBJECT, .number = earlier};
    if (argument.kind == SAMPLER) {
        ASK(clGetSamplerInfo, handle, CL_SAMPLER_NORMALIZED_COORDS, argument.normalized);
        ASK(clGetSamplerInfo, handle, CL_SAMPLER_ADDRESSING_MODE, argument.addressing);
        ASK(clGetSamplerInfo, handle, CL_SAMPLER_FILTER_MODE, argument.filter);
    } else if (argument.kind == BUFFER || argument.kind == IMAGE) {
        if (!(bytes = copy = contents(queue, handle, &argument, &size)))
            return "the host cannot read one of its objects";
    }
    fwrite(&argument, sizeof argument, 1, file);
    put(file, bytes, size);
    free(copy);
    return NULL;
}

/* `texts` are in the order of the format. */
static const char *save(const char *path, cl_command_queue queue, cl_kernel kernel,
                        struct recording *recording, char *texts[4])
{
    ASK(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, recording->arguments);
    const struct setting *settings = note_of((uintptr_t)kernel)->settings;
    if (!*texts[3])
        return "its program has no source";
    if (recording->arguments > (settings ? MAX_ARGUMENTS : 0))
        return "its arguments were not seen";
    FILE *file = fopen(path, "wb");
    if (!file)
        return "its file cannot be made";
    fwrite(recording, sizeof *recording, 1, file);
    for (int text = 0; text < 4; text++)
        put(file, texts[text], strlen(texts[text]) + 1);
    const char *fault = NULL;
    for (cl_uint index = 0; !fault && index < recording->arguments; index++)
        fault = put_argument(file, queue, settings, index);
    if (ferror(file) | fclose(file))
        fault = "its file cannot be written";
    if (fault)
        remove(path);
    return fault;
}

static void record(cl_command_queue queue, cl_kernel kernel, struct recording *recording,
                   cl_uint waits, const cl_event *events)
{
    cl_program program;
    cl_device_id device;
    if (ASK(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM, program) != CL_SUCCESS ||
        ASK(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, device) != CL_SUCCESS)
        return;
    cl_program compiled = note_of((uintptr_t)program)->compiled;
    program = compiled ? compiled : program;
    char *texts[4] = {NULL, getcwd(NULL, 0)};
    TEXT(texts[0], clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    TEXT(texts[2], clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS);
    TEXT(texts[3], clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    uint64_t digest = 0;
    for (int text = 0; text < 4; text++)
        for (const char *at = texts[text]; *at; at++)
            digest = (digest ^ (unsigned char)*at) * 0x100000001b3;

    struct note *text = note_of(digest | 1); /* no handle is odd */
    double items = (double)recording->global[0] * recording->global[1] * recording->global[2];
    if (items > 1.5 * text->items) {
        text->items = items;
        if (waits)
            next->clWaitForEvents(waits, events);
        next->clFinish(queue);
        char path[8192];
        snprintf(path, sizeof path, "%s/%016llx.launch", getenv("RECORD_LAUNCHES"),
                 (unsigned long long)digest);
        const char *fault = save(path, queue, kernel, recording, texts);
        if (fault)
            fprintf(stderr, "launches: %s is left out, because %s\n", texts[0], fault);
    }
    for (int index = 0; index < 4; index++)
        free(texts[index]);
}

static cl_int on_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                        const size_t *offset, const size_t *global,
                                        const size_t *local, cl_uint waits, const cl_event *events,
                                        cl_event *event)
{
    if (global && dimensions <= 3) {
        struct recording recording = {RECORDING_MAGIC, dimensions, 0, !!local, {0}, {1, 1, 1}, {0}};
        for (cl_uint dim = 0; dim < dimensions; dim++) {
            recording.offset[dim] = offset ? offset[dim] : 0;
            recording.global[dim] = global[dim];
            recording.local[dim] = local ? local[dim] : 0;
        }
        pthread_mutex_lock(&lock);
        record(queue, kernel, &recording, waits, events);
        pthread_mutex_unlock(&lock);
    }
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                        events, event);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out)
{
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size_out)
        *size_out = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const struct _cl_icd_dispatch *target, cl_uint *count_out,
                   const struct _cl_icd_dispatch **out)
{
    if (!getenv("RECORD_LAUNCHES"))
        return CL_INVALID_VALUE;
    next = target;
#define HOOK(function) layer.function = on_##function
    HOOK(clCreateBuffer), HOOK(clCreateSubBuffer), HOOK(clCreateImage), HOOK(clCreateImage2D);
    HOOK(clCreateSampler), HOOK(clCreateProgramWithSource), HOOK(clLinkProgram);
    HOOK(clSetKernelArg), HOOK(clSetKernelArgSVMPointer), HOOK(clEnqueueNDRangeKernel);
    cl_uint own = sizeof layer / sizeof(void *);
    *count_out = count < own ? count : own;
    *out = &layer;
    return CL_SUCCESS;
}
