/* Extensions of the host API. What is newer than the system's headers is declared here. */
#include "harness.h"

struct new_argument {
    cl_uint index;
    size_t size;
    const void *value;
};

struct update {
    cl_mutable_command_khr command;
    cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
    const struct new_argument *args, *svm_args;
    const void *exec_infos;
    const size_t *offset, *global, *local;
};

#define SYNC_POINTS cl_uint, const cl_sync_point_khr *, cl_sync_point_khr *, cl_mutable_command_khr *
typedef cl_int (*record_launch_fn)(cl_command_buffer_khr, cl_command_queue, const cl_properties *,
                                   cl_kernel, cl_uint, const size_t *, const size_t *,
                                   const size_t *, SYNC_POINTS);
typedef cl_int (*record_fill_fn)(cl_command_buffer_khr, cl_command_queue, const cl_properties *,
                                 cl_mem, const void *, size_t, size_t, size_t, SYNC_POINTS);
typedef cl_int (*update_fn)(cl_command_buffer_khr, cl_uint, const cl_uint *, const void **);

#define CALL(name, ...) ((name##_fn)function(#name))(__VA_ARGS__)

static const char STEP[] = "kernel void k(global uint *x, uint n) {"
                           "    x[get_global_id(0)] = x[get_global_id(0)] * 31 + n;"
                           "}";

static cl_command_buffer_khr new_command_buffer(cl_command_buffer_flags_khr flags)
{
    cl_command_buffer_properties_khr properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0};
    return MADE(CALL(clCreateCommandBufferKHR, 1, &queue, properties, &error));
}

static cl_mutable_command_khr record(cl_command_buffer_khr commands, cl_kernel kernel, size_t items)
{
    record_launch_fn record_launch = function("clCommandNDRangeKernelKHR");
    cl_mutable_command_khr command;
    OK(record_launch(commands, NULL, NULL, kernel, 1, NULL, &items, NULL, 0, NULL, NULL, &command));
    return command;
}

static cl_int replay(cl_command_buffer_khr commands)
{
    return CALL(clEnqueueCommandBufferKHR, 0, NULL, commands, NO_EVENTS);
}

TEST(small_and_large_recorded_commands_keep_their_order)
{
    enum { ITEMS = 1 << 18 };
    cl_mem buffer = new_buffer(ITEMS * sizeof(cl_uint), NULL);
    cl_kernel kernel = build_kernel(STEP, "");
    cl_command_buffer_khr commands = new_command_buffer(0);
    record_fill_fn record_fill = function("clCommandFillBufferKHR");
    cl_uint first = 7, last = 0;
    OK(record_fill(commands, NULL, NULL, buffer, &first, 4, 0, 4, 0, NULL, NULL, NULL));
    SET_ARG(kernel, 0, buffer);
    for (cl_uint n = 1; n <= 12; n++) {
        SET_ARG(kernel, 1, n);
        record(commands, kernel, n % 4 ? 1 : ITEMS);
        first = first * 31 + n;
    }
    EQUAL(replay(commands), CL_INVALID_OPERATION);
    OK(CALL(clFinalizeCommandBufferKHR, commands));
    for (int round = 0; round < 3; round++) {
        OK(replay(commands));
        last = ((last * 31 + 4) * 31 + 8) * 31 + 12;
    }
    OK(CALL(clReleaseCommandBufferKHR, commands));
    cl_uint *got = contents(buffer);
    EQUAL(got[0], first);
    EQUAL(got[ITEMS - 1], last);
}

TEST(an_update_is_whole_and_spares_replays_in_flight)
{
    cl_mem buffer = new_buffer(2 * sizeof(cl_uint), NULL);
    cl_kernel kernel = build_kernel(STEP, "");
    cl_command_buffer_khr commands = new_command_buffer(CL_COMMAND_BUFFER_MUTABLE_KHR);
    SET_ARG(kernel, 0, buffer);
    cl_uint n = 1;
    struct new_argument argument = {1, sizeof n, &n};
    struct update change = {.command = record(commands, kernel, 1), .num_args = 1, .args = &argument};
    OK(CALL(clFinalizeCommandBufferKHR, commands));
    EQUAL(replay(commands), CL_INVALID_OPERATION);

    update_fn update = function("clUpdateMutableCommandsKHR");
    const cl_uint types[2] = {0};
    OK(update(commands, 1, types, (const void *[]){&change}));
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands, 1, &gate, NULL));
    n = 2;
    change.global = &(size_t){2};
    OK(update(commands, 1, types, (const void *[]){&change}));
    n = 3;
    struct update wrong = {.command = change.command, .work_dim = 2};
    EQUAL(update(commands, 2, types, (const void *[]){&change, &wrong}), CL_INVALID_OPERATION);
    OK(replay(commands));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(!memcmp(contents(buffer), (cl_uint[]){33, 2}, 2 * sizeof(cl_uint)));
}

TEST(a_semaphore_holds_one_queue_until_another_signals)
{
    cl_semaphore_properties_khr binary[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
    cl_semaphore_khr semaphore =
        MADE(CALL(clCreateSemaphoreWithPropertiesKHR, context, binary, &error));
    cl_command_queue other = new_queue(0);
    cl_mem buffer = new_buffer(sizeof(cl_int), NULL);
    for (cl_int round = 1; round <= 3; round++) {
        cl_int got = 0;
        OK(CALL(clEnqueueWaitSemaphoresKHR, queue, 1, &semaphore, NULL, NO_EVENTS));
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof got, &got, NO_EVENTS));
        OK(clEnqueueWriteBuffer(other, buffer, CL_TRUE, 0, sizeof round, &round, NO_EVENTS));
        EQUAL(got, 0);
        OK(CALL(clEnqueueSignalSemaphoresKHR, other, 1, &semaphore, NULL, NO_EVENTS));
        OK(clFinish(queue));
        EQUAL(got, round);
    }
}

TEST(unified_memory_is_described_used_and_freed_after_its_commands)
{
    enum { ITEMS = 1 << 18, BYTES = ITEMS * sizeof(cl_uint) };
    cl_uint *words = MADE(CALL(clDeviceMemAllocINTEL, context, device, NULL, BYTES, 0, &error));
    clGetMemAllocInfoINTEL_fn query = function("clGetMemAllocInfoINTEL");
    EQUAL(INFO(void *, query, context, words + 9, CL_MEM_ALLOC_BASE_PTR_INTEL), words);
    EQUAL(INFO(cl_uint, query, context, words, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_DEVICE_INTEL);
    EQUAL(INFO(size_t, query, context, words + ITEMS, CL_MEM_ALLOC_SIZE_INTEL), 0);

    cl_kernel kernel = build_kernel(STEP, "");
    cl_uint two = 2, got = 0;
    OK(CALL(clSetKernelArgMemPointerINTEL, kernel, 0, words));
    SET_ARG(kernel, 1, two);
    OK(CALL(clEnqueueMemFillINTEL, queue, words, &two, sizeof two, BYTES, NO_EVENTS));
    launch(kernel, ITEMS, 0);
    OK(CALL(clEnqueueMemcpyINTEL, queue, CL_FALSE, &got, words + ITEMS - 1, sizeof got, NO_EVENTS));
    OK(CALL(clMemBlockingFreeINTEL, context, words));
    EQUAL(got, 64);
    EQUAL(CALL(clMemFreeINTEL, context, words), CL_INVALID_VALUE);
}

TEST(a_kernel_reaches_a_buffer_by_its_address)
{
    cl_mem_properties properties[] = {MEM_DEVICE_PRIVATE_ADDRESS, CL_TRUE, 0};
    cl_mem buffer = MADE(clCreateBufferWithProperties(context, properties, CL_MEM_COPY_HOST_PTR, 8,
                                                      (cl_uint[]){1, 1}, &error));
    cl_ulong address = INFO(cl_ulong, clGetMemObjectInfo, buffer, MEM_DEVICE_ADDRESS);
    EQUAL(clGetMemObjectInfo(new_buffer(4, NULL), MEM_DEVICE_ADDRESS, 0, NULL, NULL),
          CL_INVALID_OPERATION);
    cl_int (*set_address)(cl_kernel, cl_uint, cl_ulong) = function("clSetKernelArgDevicePointerEXT");
    cl_kernel kernel = build_kernel(STEP, "");
    OK(set_address(kernel, 0, address + sizeof(cl_uint)));
    EQUAL(set_address(kernel, 1, address), CL_INVALID_ARG_INDEX);
    SET_ARG(kernel, 1, (cl_uint){4});
    launch(kernel, 1, 1);
    CHECK(!memcmp(contents(buffer), (cl_uint[]){1, 35}, 8));
}

TEST(an_immutable_buffer_is_only_a_source)
{
    REFUSED(clCreateBuffer(context, MEM_IMMUTABLE, 4, NULL, &error), CL_INVALID_VALUE);
    cl_mem_flags flags = MEM_IMMUTABLE | CL_MEM_COPY_HOST_PTR;
    cl_mem fixed = MADE(clCreateBuffer(context, flags, 4, "abc", &error)), other = new_buffer(4, NULL);
    EQUAL(clEnqueueWriteBuffer(queue, fixed, CL_TRUE, 0, 1, "x", NO_EVENTS), CL_INVALID_OPERATION);
    EQUAL(clEnqueueFillBuffer(queue, fixed, "x", 1, 0, 1, NO_EVENTS), CL_INVALID_OPERATION);
    EQUAL(clEnqueueCopyBuffer(queue, other, fixed, 0, 0, 4, NO_EVENTS), CL_INVALID_OPERATION);
    OK(clEnqueueCopyBuffer(queue, fixed, other, 0, 0, 4, NO_EVENTS));
    CHECK(!strcmp(contents(other), "abc"));
}

TEST(host_and_shared_allocations_are_set_advised_and_migrated)
{
    char *host = MADE(CALL(clHostMemAllocINTEL, context, NULL, 8, 256, &error));
    char *shared = MADE(CALL(clSharedMemAllocINTEL, context, NULL, NULL, 8, 0, &error));
    REFUSED(CALL(clDeviceMemAllocINTEL, context, NULL, NULL, 8, 0, &error), CL_INVALID_DEVICE);
    REFUSED(CALL(clHostMemAllocINTEL, context, NULL, 8, 3, &error), CL_INVALID_VALUE);
    EQUAL((uintptr_t)host % 256, 0);
    clGetMemAllocInfoINTEL_fn query = function("clGetMemAllocInfoINTEL");
    EQUAL(INFO(cl_uint, query, context, host, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_HOST_INTEL);
    EQUAL(INFO(cl_device_id, query, context, shared, CL_MEM_ALLOC_DEVICE_INTEL), NULL);
    OK(CALL(clEnqueueMemsetINTEL, queue, shared, 'x', 8, NO_EVENTS));
    OK(CALL(clEnqueueMemAdviseINTEL, queue, shared, 8, 0, NO_EVENTS));
    EQUAL(CALL(clEnqueueMigrateMemINTEL, queue, shared, 9, 0, NO_EVENTS), CL_INVALID_VALUE);
    OK(CALL(clEnqueueMigrateMemINTEL, queue, shared, 8, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    OK(CALL(clEnqueueMemcpyINTEL, queue, CL_TRUE, host, shared, 8, NO_EVENTS));
    CHECK(!memcmp(host, "xxxxxxxx", 8));
}

TEST(command_buffers_and_semaphores_tell_their_state)
{
    cl_kernel kernel = build_kernel(STEP, "");
    cl_command_buffer_khr commands = new_command_buffer(CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_mutable_command_khr command = record(commands, kernel, 5);
    clGetCommandBufferInfoKHR_fn of_buffer = function("clGetCommandBufferInfoKHR");
    clGetMutableCommandInfoKHR_fn of_command = function("clGetMutableCommandInfoKHR");
    OK(CALL(clRetainCommandBufferKHR, commands));
    EQUAL(INFO(cl_uint, of_buffer, commands, CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR), 2);
    EQUAL(INFO(cl_uint, of_buffer, commands, CL_COMMAND_BUFFER_STATE_KHR),
          CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    EQUAL(INFO(size_t, of_command, command, CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR), 5);

    cl_semaphore_properties_khr binary[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
    cl_semaphore_khr semaphore =
        MADE(CALL(clCreateSemaphoreWithPropertiesKHR, context, binary, &error));
    clGetSemaphoreInfoKHR_fn of_semaphore = function("clGetSemaphoreInfoKHR");
    EQUAL(INFO(cl_ulong, of_semaphore, semaphore, CL_SEMAPHORE_PAYLOAD_KHR), 0);
    OK(CALL(clEnqueueSignalSemaphoresKHR, queue, 1, &semaphore, NULL, NO_EVENTS));
    OK(clFinish(queue));
    EQUAL(INFO(cl_ulong, of_semaphore, semaphore, CL_SEMAPHORE_PAYLOAD_KHR), 1);
    OK(CALL(clReleaseSemaphoreKHR, semaphore));
}
