/* The launches of `queued_launch`, recorded once in a command buffer and then replayed. */
#include "modes.h"
#include "outcome.h"
#include "timing.h"

#include <CL/cl_ext.h>
#include <string.h>

enum { ITEMS = 256, GROUP = 64, RECORDED = 1000, REPLAYS = 10 };
static const double BUDGET_SECONDS = 0.2;

static const char SOURCE[] = "__kernel void increment(__global int *counters)\n"
                             "{\n"
                             "    counters[get_global_id(0)] += 1;\n"
                             "}\n";

static clEnqueueCommandBufferKHR_fn enqueue_commands;
static cl_command_buffer_khr commands;
static cl_mem counters;

/* ISO C has no cast from an object's address to a function's. */
static void find_function(void *function, const char *name)
{
    cl_platform_id platform;
    CL(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    void *found = clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!found)
        fail("unsupported", "the driver lacks %s", name);
    memcpy(function, &found, sizeof found);
}

static void record(cl_kernel kernel)
{
    clCreateCommandBufferKHR_fn create;
    clCommandNDRangeKernelKHR_fn record_launch;
    clFinalizeCommandBufferKHR_fn finalize;
    find_function(&create, "clCreateCommandBufferKHR");
    find_function(&record_launch, "clCommandNDRangeKernelKHR");
    find_function(&finalize, "clFinalizeCommandBufferKHR");

    cl_int code;
    commands = create(1, &queue, NULL, &code);
    require_success(code, "clCreateCommandBufferKHR");
    const size_t items = ITEMS, group = GROUP;
    cl_sync_point_khr last = 0;
    for (int i = 0; i < RECORDED; i++) {
        cl_sync_point_khr earlier = last;
        CL(record_launch(commands, NULL, NULL, kernel, 1, NULL, &items, &group, i > 0,
                         i > 0 ? &earlier : NULL, &last, NULL));
    }
    CL(finalize(commands));
}

/* Some drivers take a command buffer again only once it has ended. */
static double replayed_launch(void)
{
    restore_states();
    double start = now();
    for (int i = 0; i < REPLAYS; i++) {
        CL(enqueue_commands(0, NULL, commands, 0, NULL, NULL));
        CL(clFinish(queue));
    }
    double seconds = now() - start;

    const int *got = download(counters);
    for (int i = 0; i < ITEMS; i++)
        expect_equal(i, got[i], RECORDED * REPLAYS);
    return seconds / (RECORDED * REPLAYS);
}

void measure_replayed_launch(void)
{
    clReleaseCommandBufferKHR_fn release;
    find_function(&release, "clReleaseCommandBufferKHR");
    find_function(&enqueue_commands, "clEnqueueCommandBufferKHR");
    struct kernel *kernel = declare_kernel("increment");
    build_program(SOURCE);
    counters = state_buffer(NULL, ITEMS * sizeof(int));
    CL(clSetKernelArg(kernel->handle, 0, sizeof counters, &counters));
    record(kernel->handle);
    report_number("seconds", median_of(replayed_launch, BUDGET_SECONDS));
    CL(release(commands));
}
