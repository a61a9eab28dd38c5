/* The device, sub-devices and contexts. */
#include "harness.h"

#include <sched.h>

TEST(strings_fit_the_buffers_of_clients)
{
    char text[2048];
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    CHECK(strstr(text, "cl_khr_icd ") && strstr(text, "cl_khr_fp64"));
    int major, minor, end = 0;
    OK(clGetDeviceInfo(device, CL_DEVICE_VERSION, 256, text, NULL));
    CHECK(sscanf(text, "OpenCL %d.%d Gantry%n", &major, &minor, &end) == 2 && end > 0);
    EQUAL(INFO(cl_version, clGetDeviceInfo, device, CL_DEVICE_NUMERIC_VERSION),
          CL_MAKE_VERSION(major, minor, 0));
    EQUAL(clGetDeviceInfo(device, CL_DEVICE_VERSION, 4, text, NULL), CL_INVALID_VALUE);
    EQUAL(clGetDeviceInfo(device, 0x4000, sizeof text, text, NULL), CL_INVALID_VALUE);
}

TEST(there_is_no_gpu)
{
    cl_uint count = 1;
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
    EQUAL(count, 0);
    EQUAL(clGetDeviceIDs(platform, 1 << 20, 0, NULL, &count), CL_INVALID_DEVICE_TYPE);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    REFUSED(clCreateContextFromType(properties, CL_DEVICE_TYPE_GPU, NULL, NULL, &error),
            CL_DEVICE_NOT_FOUND);
}

static char destroyed[4];

static void note_destruction(cl_context dying, void *letter)
{
    EQUAL(dying, context);
    strcat(destroyed, letter);
}

TEST(a_context_lives_while_a_queue_holds_it)
{
    OK(clSetContextDestructorCallback(context, note_destruction, "a"));
    OK(clSetContextDestructorCallback(context, note_destruction, "b"));
    OK(clReleaseContext(context));
    EQUAL(clReleaseContext(context), CL_INVALID_CONTEXT);
    OK(clRetainContext(INFO(cl_context, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT)));
    OK(clReleaseCommandQueue(queue));
    CHECK(!strcmp(destroyed, ""));
    OK(clReleaseContext(context));
    CHECK(!strcmp(destroyed, "ba"));
}

#ifdef __linux__
static void read_affinity(void *arguments)
{
    EQUAL(sched_getaffinity(0, sizeof(cpu_set_t), *(cpu_set_t **)arguments), 0);
}

TEST(sub_devices_keep_to_different_cpus)
{
    cl_uint units = INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    if (units < 2)
        skip("one compute unit cannot be split");
    cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, units, 0, 0};
    cl_device_id parts[2];
    EQUAL(clCreateSubDevices(device, counts, 2, parts, NULL), CL_INVALID_DEVICE_PARTITION_COUNT);
    counts[2] = units - 1;
    OK(clCreateSubDevices(device, counts, 2, parts, NULL));
    EQUAL(INFO(cl_device_id, clGetDeviceInfo, parts[1], CL_DEVICE_PARENT_DEVICE), device);
    EQUAL(INFO(cl_uint, clGetDeviceInfo, parts[1], CL_DEVICE_MAX_COMPUTE_UNITS), units - 1);
    REFUSED(clCreateCommandQueue(context, parts[0], 0, &error), CL_INVALID_DEVICE);

    cl_context both = MADE(clCreateContext(NULL, 2, parts, NULL, NULL, &error));
    cpu_set_t masks[2], common;
    for (int i = 0; i < 2; i++) {
        cl_command_queue own = MADE(clCreateCommandQueue(both, parts[i], 0, &error));
        cpu_set_t *mask = &masks[i];
        OK(clEnqueueNativeKernel(own, read_affinity, &mask, sizeof mask, 0, NULL, NULL, NO_EVENTS));
        OK(clFinish(own));
    }
    CPU_AND(&common, &masks[0], &masks[1]);
    EQUAL(CPU_COUNT(&common), 0);
}
#endif

TEST(a_device_splits_by_the_affinity_domains_that_it_names)
{
    cl_uint units = INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    cl_device_affinity_domain named =
        INFO(cl_device_affinity_domain, clGetDeviceInfo, device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN);
    cl_device_id *parts = calloc(units, sizeof *parts);
    for (int domain = 1; domain <= CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE; domain *= 2) {
        cl_device_partition_property by[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain, 0};
        cl_uint count = 0, total = 0;
        EQUAL(clCreateSubDevices(device, by, units, parts, &count),
              named & domain ? CL_SUCCESS : CL_INVALID_VALUE);
        for (cl_uint i = 0; i < count; i++) {
            total += INFO(cl_uint, clGetDeviceInfo, parts[i], CL_DEVICE_MAX_COMPUTE_UNITS);
            OK(clGetDeviceInfo(parts[i], CL_DEVICE_PARTITION_TYPE, sizeof by, by, NULL));
            EQUAL(by[1], domain == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE ? named & -named
                                                                                : (cl_uint)domain);
        }
        CHECK(named & domain ? count > 1 && total == units : count == 0);
    }
    free(parts);
}
