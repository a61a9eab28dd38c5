/* Runs kernels through the OpenCL loader: `host SECONDS ROUNDS`.
 *
 * Each one's source comes before its launches, and ends with a zero byte. A launch is made ROUNDS
 * times from the same contents, so that the driver may change its code, and all must agree. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "launch.h"

/* An SVM allocation has this many bytes before its buffer's first. */
enum { MARGIN = 256 };

/* As in prelude.cl. */
typedef struct {
    int tag;
    char *data;
} View;

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
/* The memory objects of the current launch. */
static cl_mem objects[2 * (BUFFERS + 1)];
static int object_count;

static void require(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s: error %d\n", what, status);
        exit(1);
    }
}

#define OK(call) require(call, #call)

static cl_kernel read_kernel(void)
{
    static char *source, log[1 << 16];
    static size_t room;
    if (getdelim(&source, &room, '\0', stdin) < 0)
        fail("no source");
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &status);
    require(status, "clCreateProgramWithSource");
    status = clBuildProgram(program, 1, &device, "-cl-std=CL3.0 -cl-kernel-arg-info -w", NULL, NULL);
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    require(status, log);
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    require(status, "clCreateKernel");
    OK(clReleaseProgram(program));
    return kernel;
}

static int is_in_svm(void)
{
    return strcmp(binding.memory, "svm") == 0;
}

/* Where the current kernel's buffers are. */
static char **find_places(cl_kernel kernel)
{
    static char *allocations[BUFFERS], *places[BUFFERS];
    if (!is_in_svm())
        return guarded;
    for (int i = 0; i < binding.buffers; i++)
        if (!allocations[i]) {
            cl_svm_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER;
            allocations[i] = clSVMAlloc(context, flags, MARGIN + buffer_bytes(i, ISLANDS), 0);
            if (!allocations[i])
                fail("clSVMAlloc failed");
            places[i] = allocations[i] + MARGIN;
        }
    size_t size = binding.buffers * sizeof *allocations;
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, allocations));
    return places;
}

static cl_mem create_object(cl_mem_flags flags, size_t bytes, void *memory)
{
    cl_int status;
    cl_mem object = clCreateBuffer(context, flags, bytes, memory, &status);
    require(status, "clCreateBuffer");
    return objects[object_count++] = object;
}

/* The object that starts `lead` bytes before the buffer: the whole of its memory, or a sub-buffer. */
static cl_mem object_for(cl_mem *whole, char *place, size_t bytes, size_t lead)
{
    size_t margin = is_in_svm() ? MARGIN : 0;
    if (!*whole)
        *whole = create_object(CL_MEM_USE_HOST_PTR, margin + bytes, place - margin);
    if (lead == margin)
        return *whole;
    cl_int status;
    cl_buffer_region region = {margin - lead, lead + bytes};
    cl_mem part = clCreateSubBuffer(*whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    require(status, "clCreateSubBuffer");
    return objects[object_count++] = part;
}

static void set_arguments(cl_kernel kernel, char *const places[], const Launch *l)
{
#define SET(value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
    cl_mem wholes[BUFFERS] = {0};
    int index = 0;
    for (; index < binding.buffers; index++) {
        const char *way = binding.ways[index];
        View view = {.data = given_address(places, index, l)};
        if (strcmp(way, "buffer") == 0) {
            int buffer = index == TWIN && l->aliased ? OUT : index;
            size_t bytes = buffer_bytes(buffer, l->islands);
            cl_mem object = object_for(&wholes[buffer], places[buffer], bytes, binding.leads[index]);
            SET(object);
        } else if (strcmp(way, "pointer") == 0) {
            OK(clSetKernelArgSVMPointer(kernel, index, view.data));
        } else if (strcmp(way, "stored") == 0) {
            cl_mem object = create_object(CL_MEM_COPY_HOST_PTR, sizeof view, &view);
            SET(object);
        } else if (strcmp(way, "view") == 0 || strcmp(way, "vector") == 0) {
            SET(view);
        } else {
            SET(view.data);
        }
    }
    const cl_uint scalars[] = {l->n, l->m, l->start, l->islands};
    for (int i = 0; i < 4; i++, index++)
        SET(scalars[i]);
    cl_uint arguments;
    OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL));
    for (cl_kernel_arg_address_qualifier space; index < arguments; index++) {
        OK(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                              NULL));
        if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
            OK(clSetKernelArg(kernel, index, MAX_GROUP * sizeof(cl_uint), NULL));
        } else {
            cl_mem fixed = object_for(&wholes[TOTALS], places[TOTALS], BYTES, 0);
            SET(fixed);
        }
    }
}

static void run(cl_kernel kernel, char *const places[], Launch l, int rounds)
{
    static Contents first, later;
    set_arguments(kernel, places, &l);
    for (int round = 0; round < rounds; round++) {
        lay_out(places);
        cl_event done;
        const size_t *local = l.local[0] ? l.local : NULL;
        OK(clEnqueueNDRangeKernel(queue, kernel, l.dimensions, l.offset, l.global, local, 0, NULL,
                                  &done));
        OK(clWaitForEvents(1, &done));
        OK(clReleaseEvent(done));
        collect(places, round == 0 ? &first : &later);
        if (round > 0 && memcmp(&first, &later, binding.buffers * BYTES) != 0)
            fail("the same launch gave another result when it was repeated");
    }
    contents = first;
    while (object_count > 0)
        OK(clReleaseMemObject(objects[--object_count]));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fail("usage: host SECONDS ROUNDS");
    cl_platform_id platform;
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    require(status, "clCreateCommandQueueWithProperties");
    create_buffers();
    for (int launches; (launches = start_kernel(atoi(argv[1]))) > 0;) {
        cl_kernel kernel = read_kernel();
        char **places = find_places(kernel);
        while (launches-- > 0) {
            run(kernel, places, read_launch(), atoi(argv[2]));
            report();
        }
        OK(clReleaseKernel(kernel));
    }
    return 0;
}
