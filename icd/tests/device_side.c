/* Pipes, and kernels that enqueue kernels. */
#include "harness.h"

static cl_command_queue new_device_queue(cl_command_queue_properties flags)
{
    return new_queue(CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | flags);
}

static cl_command_queue default_queue(void)
{
    return INFO(cl_command_queue, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE_DEFAULT);
}

/* Runs one work-item on a buffer of eight zeros, and gives that. */
static cl_long *run(const char *source, const char *options)
{
    cl_kernel kernel = build_kernel(source, options);
    cl_mem buffer = new_buffer(8 * sizeof(cl_long), NULL);
    SET_ARG(kernel, 0, buffer);
    launch(kernel, 1, 1);
    return contents(buffer);
}

TEST(a_pipe_carries_as_many_packets_as_it_has_room_for)
{
    cl_program program = build_program(
        "kernel void put(write_only pipe int p) { int one = 1; write_pipe(p, &one); }"
        "kernel void get(read_only pipe int p, global int *sum) {"
        "    int packet;"
        "    if (read_pipe(p, &packet) == 0) atomic_add(sum, packet);"
        "}",
        "-cl-std=CL3.0");
    cl_kernel put = MADE(clCreateKernel(program, "put", &error));
    cl_kernel get = MADE(clCreateKernel(program, "get", &error));
    REFUSED(clCreatePipe(context, 0, 4, 0, NULL, &error), CL_INVALID_PIPE_SIZE);
    cl_mem pipe = MADE(clCreatePipe(context, 0, 4, 700, NULL, &error)), sum = new_buffer(4, NULL);
    EQUAL(INFO(cl_uint, clGetPipeInfo, pipe, CL_PIPE_MAX_PACKETS), 700);
    EQUAL(clSetKernelArg(put, 0, sizeof sum, &sum), CL_INVALID_MEM_OBJECT);
    SET_ARG(put, 0, pipe);
    SET_ARG(get, 0, pipe);
    SET_ARG(get, 1, sum);
    for (int round = 1; round <= 2; round++) {
        launch(put, 1000, 0);
        launch(get, 1000, 0);
        EQUAL(*(cl_int *)contents(sum), 700 * round);
    }
}

TEST(a_device_has_one_default_queue_and_the_host_cannot_use_it)
{
    EQUAL(default_queue(), NULL);
    cl_command_queue first = new_device_queue(CL_QUEUE_ON_DEVICE_DEFAULT);
    cl_command_queue other = new_device_queue(0);
    EQUAL(new_device_queue(CL_QUEUE_ON_DEVICE_DEFAULT), first);
    EQUAL(default_queue(), first);
    OK(clSetDefaultDeviceCommandQueue(context, device, other));
    EQUAL(default_queue(), other);
    EQUAL(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_COMMAND_QUEUE);
    EQUAL(clEnqueueBarrier(first), CL_INVALID_COMMAND_QUEUE);
}

TEST(a_launch_is_complete_only_when_all_its_descendants_are)
{
    new_device_queue(CL_QUEUE_ON_DEVICE_DEFAULT);
    cl_long *got = run("void descend(global long *out) {"
                       "    if (++*out < 20000)"
                       "        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL,"
                       "                       ndrange_1D(1), ^{ descend(out); });"
                       "}"
                       "kernel void k(global long *out) { descend(out); }",
                       "-cl-std=CL3.0");
    EQUAL(got[0], 20000);
}

TEST(events_order_children_and_time_them)
{
    new_device_queue(CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE);
    cl_long *got = run(
        "kernel void k(global long *out) {"
        "    queue_t q = get_default_queue();"
        "    clk_event_t gate = create_user_event(), late, early;"
        "    out[2] = out[3] = -1;"
        "    enqueue_kernel(q, 0, ndrange_1D(1), 1, &gate, &late, ^{ out[0] = out[0] * 10 + 2; });"
        "    capture_event_profiling_info(late, CLK_PROFILING_COMMAND_EXEC_TIME, out + 2);"
        "    enqueue_kernel(q, 0, ndrange_1D(1), 1, &late, 0, ^{ out[1] = out[2] >= 0; });"
        "    enqueue_kernel(q, 0, ndrange_1D(1), 0, 0, &early, ^{"
        "        out[0] = 1;"
        "        set_user_event_status(gate, CL_COMPLETE);"
        "        release_event(gate);"
        "    });"
        "    release_event(late);"
        "    release_event(early);"
        "}",
        "-cl-std=CL3.0");
    CHECK(got[0] == 12 && got[1] == 1 && got[2] <= got[3]);
}

TEST(an_enqueue_without_a_queue_fails_in_the_kernel)
{
    const char *source = "kernel void k(global long *out) {"
                         "    int code = enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{});"
                         "    out[0] = code == CLK_ENQUEUE_FAILURE;"
                         "    out[1] = code == CLK_INVALID_QUEUE;"
                         "}";
    EQUAL(run(source, "-cl-std=CL3.0")[0], 1);
    EQUAL(run(source, "-cl-std=CL3.0 -g")[1], 1);
}
