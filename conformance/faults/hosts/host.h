// What the faulty hosts share. Each is a function, and -DHOST=NAME makes a program of it.
// `catalogue.py` describes the comments that say what checked mode must report.
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "../../cases/case.h"

#define NO_EVENTS 0, NULL, NULL
#define ITEMS 256
#define BYTES (ITEMS * sizeof(int))

static const char BUMP[] = "kernel void k(global int *data) { data[get_global_id(0)] += 1; }";
static const char LOOK[] = "kernel void k(global int *data) { if (data[get_global_id(0)] < 0) data[0] = 0; }";

static int memory[ITEMS] __attribute__((aligned(4096))), other_memory[ITEMS];

static inline cl_mem zeros(void)
{
    static int nothing[ITEMS];
    return make_buffer(BYTES, nothing);
}

static inline cl_mem on_host_memory(void)
{
    return CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, BYTES, memory);
}

static inline cl_command_queue new_queue(cl_command_queue_properties properties)
{
    return CREATE(clCreateCommandQueue, context, device, properties);
}

// Enqueues the kernel of `source` for a range of items, after an event if one is given.
static inline cl_event start_range(
    cl_command_queue on, const char *source, cl_mem buffer, size_t first, size_t count, cl_event after)
{
    cl_event event;
    cl_kernel kernel = build(source, "");
    set_buffer(kernel, 0, buffer);
    OK(clEnqueueNDRangeKernel(on, kernel, 1, &first, &count, NULL, !!after, after ? &after : NULL, &event));
    OK(clFlush(on));
    return event;
}

static inline cl_event start(cl_command_queue on, const char *source, cl_mem buffer)
{
    return start_range(on, source, buffer, 0, ITEMS, NULL);
}

static inline int *map(cl_mem buffer, cl_map_flags flags, size_t bytes)
{
    return CREATE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, 0, bytes, NO_EVENTS);
}

static inline void unmap(cl_mem buffer, void *pointer)
{
    OK(clEnqueueUnmapMemObject(queue, buffer, pointer, NO_EVENTS));
}

void HOST(void);

int main(void)
{
    open_device();
    HOST();
    OK(clFinish(queue));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}
