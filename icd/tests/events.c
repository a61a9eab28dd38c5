/* Queues, events and callbacks. */
#include "harness.h"

#include <pthread.h>

static cl_event new_gate(void)
{
    return MADE(clCreateUserEvent(context, &error));
}

static cl_event fill_after(cl_command_queue on, cl_mem buffer, cl_int value, cl_event after)
{
    cl_event event;
    OK(clEnqueueFillBuffer(on, buffer, &value, sizeof value, 0, sizeof value, after != NULL,
                           after ? &after : NULL, &event));
    return event;
}

static cl_int word_of(cl_mem buffer)
{
    return *(cl_int *)contents(buffer);
}

TEST(out_of_order_commands_pass_markers_but_not_barriers)
{
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem a = new_buffer(4, NULL), b = new_buffer(4, NULL);
    cl_event gate = new_gate(), marker;
    fill_after(loose, a, 1, gate);
    OK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marker));
    OK(clWaitForEvents(1, (cl_event[]){fill_after(loose, b, 2, NULL)}));
    OK(clEnqueueBarrierWithWaitList(loose, NO_EVENTS));
    cl_event behind = fill_after(loose, a, 3, NULL);
    CHECK(word_of(a) == 0 && word_of(b) == 2);
    CHECK(status_of(marker) == CL_QUEUED && status_of(behind) == CL_QUEUED);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    CHECK(word_of(a) == 3 && status_of(marker) == CL_COMPLETE);
}

static atomic_int arrived;

static void meet(void *unused)
{
    (void)unused;
    arrived++;
    await_count(&arrived, 2);
}

TEST(independent_commands_overlap_and_start_without_a_flush)
{
    if (INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS) < 2)
        skip("one compute unit runs one command at a time");
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (int i = 0; i < 2; i++)
        OK(clEnqueueNativeKernel(loose, meet, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    await_count(&arrived, 2);
    OK(clFinish(loose));
}

TEST(a_failure_follows_wait_lists_and_leaves_the_queue_usable)
{
    cl_mem buffer = new_buffer(4, NULL);
    cl_event gate = new_gate(), first = fill_after(queue, buffer, 1, gate);
    cl_event second = fill_after(queue, buffer, 2, first);
    OK(clSetUserEventStatus(gate, -5));
    EQUAL(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    EQUAL(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(status_of(gate) == -5 && status_of(first) < 0 && status_of(second) < 0);
    cl_int word;
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &word, 1, &second, NULL),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EQUAL(word_of(buffer), 0);
}

TEST(an_abandoned_user_event_fails_what_waits_for_it)
{
    cl_event gate = new_gate(), fill = fill_after(queue, new_buffer(4, NULL), 1, gate);
    OK(clReleaseEvent(gate));
    OK(clFinish(queue));
    CHECK(status_of(fill) < 0);
}

static void *open_gate(void *gate)
{
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

TEST(a_long_chain_settles_on_a_small_stack)
{
    cl_event gate = new_gate(), last;
    OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
    for (int i = 0; i < 50000; i++)
        OK(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    OK(clEnqueueMarker(queue, &last));
    on_small_stack(open_gate, gate);
    OK(clWaitForEvents(1, &last));
}

static atomic_int calls;

static void expect_status(cl_event event, cl_int status, void *expected)
{
    EQUAL(status, expected);
    CHECK(status_of(event) <= status);
    OK(clFinish(queue));
    calls++;
}

TEST(callbacks_get_the_status_they_asked_for_and_may_block)
{
    cl_event gate = new_gate(), fill = fill_after(queue, new_buffer(4, NULL), 1, gate);
    for (intptr_t status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        OK(clSetEventCallback(fill, status, expect_status, (void *)status));
    EQUAL(clSetEventCallback(fill, CL_QUEUED, expect_status, NULL), CL_INVALID_VALUE);
    EQUAL(calls, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    await_count(&calls, 3);
    OK(clSetEventCallback(fill, CL_RUNNING, expect_status, (void *)CL_RUNNING));
    await_count(&calls, 4);
}

TEST(profiling_times_are_in_order_on_the_host_timer)
{
    cl_command_queue profiled = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = new_buffer(4, NULL);
    cl_ulong time, after;
    cl_event plain = fill_after(queue, buffer, 1, NULL);
    OK(clFinish(queue));
    EQUAL(clGetEventProfilingInfo(plain, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL),
          CL_PROFILING_INFO_NOT_AVAILABLE);
    for (int deferred = 0; deferred < 2; deferred++) {
        cl_event gate = new_gate();
        OK(clGetHostTimer(device, &time));
        cl_event fill = fill_after(profiled, buffer, 1, deferred ? gate : NULL);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        OK(clFinish(profiled));
        OK(clGetHostTimer(device, &after));
        for (int at = CL_PROFILING_COMMAND_QUEUED; at <= CL_PROFILING_COMMAND_COMPLETE; at++) {
            cl_ulong next = INFO(cl_ulong, clGetEventProfilingInfo, fill, at);
            CHECK(time <= next && next <= after);
            time = next;
        }
    }
}

struct increment {
    cl_int by;
    void *counter;
};

static void increment(void *arguments)
{
    struct increment *own = arguments;
    *(cl_int *)own->counter += own->by;
}

static void *enqueue_increments(void *buffer)
{
    for (cl_int by = 1; by <= 2000; by++) {
        struct increment arguments = {by, buffer};
        const void *place = &arguments.counter;
        OK(clEnqueueNativeKernel(queue, increment, &arguments, sizeof arguments, 1,
                                 (cl_mem[]){buffer}, &place, NO_EVENTS));
        if (by % 7 == 0)
            free(contents(buffer));
    }
    return NULL;
}

TEST(threads_share_an_in_order_queue)
{
    cl_mem buffer = new_buffer(4, NULL);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        EQUAL(pthread_create(&threads[i], NULL, enqueue_increments, buffer), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    EQUAL(word_of(buffer), COUNT(threads) * 2000 * 2001 / 2);
}
