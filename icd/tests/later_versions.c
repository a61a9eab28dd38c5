/* The calls and queries that OpenCL 2.0 to 3.1 add, and that no other file has a use for. What is
 * newer than the system's headers is declared here. */
#include "harness.h"

enum {
    DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS = 0x12B9,
    DEVICE_SPIRV_EXTENSIONS,
    DEVICE_SPIRV_CAPABILITIES,
};

static const char LOCAL_SIZE[] = "kernel void k(global ulong *out) {"
                                 "    if (get_global_id(0) == 0)"
                                 "        vstore2((ulong2)(get_local_size(0), get_num_sub_groups()), 0, out);"
                                 "}";

TEST(the_suggested_local_size_and_its_sub_groups_are_those_of_a_launch)
{
    cl_kernel kernel = build_kernel(LOCAL_SIZE, "-cl-std=CL3.0");
    cl_mem out = new_buffer(16, NULL);
    clGetKernelSuggestedLocalWorkSizeKHR_fn suggest =
        clGetExtensionFunctionAddressForPlatform(platform, "clGetKernelSuggestedLocalWorkSizeKHR");
    size_t global = 6000, local;
    EQUAL(suggest(queue, kernel, 1, NULL, &global, &local), CL_INVALID_KERNEL_ARGS);
    SET_ARG(kernel, 0, out);
    OK(suggest(queue, kernel, 1, NULL, &global, &local));
    launch(kernel, global, 0);
    cl_ulong *seen = contents(out);
    EQUAL(seen[0], local);
#define ASK(name, input) INFO(size_t, clGetKernelSubGroupInfo, kernel, device, name, sizeof input, &input)
    EQUAL(ASK(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local), seen[1]);
    EQUAL(ASK(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local), 8);
    EQUAL(ASK(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, (size_t){3}), 24);
}

static bool lists(cl_device_info query, const char *name)
{
    const char *names[64];
    size_t size;
    OK(clGetDeviceInfo(device, query, sizeof names, names, &size));
    for (size_t i = 0; i < size / sizeof *names; i++)
        if (!strcmp(names[i], name))
            return true;
    return false;
}

TEST(the_device_lists_what_it_takes_of_spirv)
{
    enum { SHADER = 1, KERNEL = 6 };
    CHECK(lists(DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS, "OpenCL.std"));
    CHECK(lists(DEVICE_SPIRV_EXTENSIONS, "SPV_KHR_bit_instructions"));
    cl_uint capabilities[128], found = 0;
    size_t size;
    OK(clGetDeviceInfo(device, DEVICE_SPIRV_CAPABILITIES, sizeof capabilities, capabilities, &size));
    for (size_t i = 0; i < size / sizeof *capabilities; i++)
        found |= capabilities[i] < 32 ? 1u << capabilities[i] : 0;
    EQUAL(found & (1 << SHADER | 1 << KERNEL), 1 << KERNEL);
}

TEST(the_device_and_the_driver_have_their_own_uuids)
{
    typedef struct {
        cl_uchar bytes[CL_UUID_SIZE_KHR];
    } Uuid;
    Uuid of_device = INFO(Uuid, clGetDeviceInfo, device, CL_DEVICE_UUID_KHR);
    Uuid of_driver = INFO(Uuid, clGetDeviceInfo, device, CL_DRIVER_UUID_KHR);
    CHECK(memcmp(&of_device, &of_driver, sizeof(Uuid)));
    EQUAL(of_device.bytes[6] >> 4, 8);
    EQUAL(INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_LUID_VALID_KHR), CL_FALSE);
}

TEST(the_two_timers_lie_between_readings_of_the_host)
{
    cl_ulong before, of_device, of_host, after;
    OK(clGetHostTimer(device, &before));
    OK(clGetDeviceAndHostTimer(device, &of_device, &of_host));
    OK(clGetHostTimer(device, &after));
    CHECK(before <= of_host && of_host <= after && before <= of_device && of_device <= after);
    CHECK(INFO(cl_ulong, clGetPlatformInfo, platform, CL_PLATFORM_HOST_TIMER_RESOLUTION) > 0);
}

TEST(lists_of_properties_are_checked_and_given_back)
{
    cl_mem_properties none[] = {0}, unknown[] = {0x7777, 1, 0};
    cl_image_format format = {CL_R, CL_FLOAT};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 4};
    REFUSED(clCreateImageWithProperties(context, unknown, 0, &format, &desc, NULL, &error),
            CL_INVALID_PROPERTY);
    REFUSED(clCreateBufferWithProperties(context, unknown, 0, 4, NULL, &error), CL_INVALID_PROPERTY);
    cl_mem image = MADE(clCreateImageWithProperties(context, none, 0, &format, &desc, NULL, &error));
    EQUAL(INFO(cl_mem_properties, clGetMemObjectInfo, image, CL_MEM_PROPERTIES), 0);
    cl_queue_properties given[3];
    OK(clGetCommandQueueInfo(new_queue(CL_QUEUE_PROFILING_ENABLE), CL_QUEUE_PROPERTIES_ARRAY,
                             sizeof given, given, NULL));
    CHECK(given[0] == CL_QUEUE_PROPERTIES && given[1] == CL_QUEUE_PROFILING_ENABLE && !given[2]);
}

TEST(coarse_shared_memory_is_mapped_migrated_and_reached_indirectly)
{
    cl_int *value = clSVMAlloc(context, 0, sizeof *value, 0);
    cl_kernel kernel = build_kernel("kernel void k(ulong at) { *(global int *)at += 1; }", "");
    SET_ARG(kernel, 0, value);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof value, &value));
    EQUAL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, value, 8, NO_EVENTS), CL_INVALID_VALUE);
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, value, sizeof *value, NO_EVENTS));
    *value = 41;
    OK(clEnqueueSVMUnmap(queue, value, NO_EVENTS));
    EQUAL(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){value}, NULL, 8, NO_EVENTS),
          CL_INVALID_VALUE);
    OK(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){value}, NULL, 0, NO_EVENTS));
    launch(kernel, 1, 0);
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, value, sizeof *value, NO_EVENTS));
    EQUAL(*value, 42);
}

TEST(the_host_and_a_running_kernel_talk_through_shared_atomics)
{
    atomic_int *turn = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0);
    cl_kernel kernel = build_kernel(
        "kernel void k(global atomic_int *turn) {"
        "    atomic_store_explicit(turn, 1, memory_order_release, memory_scope_all_devices);"
        "    while (atomic_load_explicit(turn, memory_order_acquire, memory_scope_all_devices) != 2);"
        "    atomic_store(turn, 3);"
        "}",
        "-cl-std=CL3.0");
    *turn = 0;
    OK(clSetKernelArgSVMPointer(kernel, 0, turn));
    launch(kernel, 1, 0);
    await_count(turn, 1);
    *turn = 2;
    OK(clFinish(queue));
    EQUAL(*turn, 3);
}

TEST(the_language_of_3_1_can_be_asked_for)
{
    const char *source = "kernel void k(global int *out) { *out = __OPENCL_C_VERSION__; }";
    EQUAL(result_of(build_program(source, "-cl-std=CL3.1")), 310);
    EQUAL(INFO(cl_version, clGetDeviceInfo, device, CL_DEVICE_NUMERIC_VERSION),
          CL_MAKE_VERSION(3, 1, 0));
}
