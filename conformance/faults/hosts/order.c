#include "host.h"

static void finish(cl_command_queue first, cl_command_queue second)
{
    OK(clFinish(first));
    OK(clFinish(second));
}

// error: race with another command on argument 'data' in kernel 'k' [order]
// says: nothing orders the two
void kernels_on_two_queues(void)
{
    cl_command_queue second = new_queue(0);
    cl_mem buffer = zeros();
    start(queue, BUMP, buffer);
    usleep(100000);
    start(second, LOOK, buffer);
    finish(queue, second);
}

// error: race with another command on a buffer in clEnqueueReadBuffer [order]
// says: of kernel 'k', writes it too
void read_on_a_queue_that_is_out_of_order(void)
{
    cl_mem buffer = zeros();
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    start(queue, BUMP, buffer);
    usleep(100000);
    read_buffer(buffer, BYTES, memory);
}

// error: race with another command on a buffer in clEnqueueFillBuffer [order]
void marker_in_place_of_a_barrier(void)
{
    cl_mem buffer = zeros();
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    OK(clEnqueueCopyBuffer(queue, buffer, zeros(), 0, 0, BYTES, NO_EVENTS));
    OK(clEnqueueMarkerWithWaitList(queue, NO_EVENTS));
    usleep(20000);
    fill_buffer(buffer, BYTES, 1);
}

// error: race with another command on argument 'data' in kernel 'k' [order]
void unmap_on_one_queue_and_kernel_on_another(void)
{
    cl_command_queue second = new_queue(0);
    cl_mem buffer = zeros();
    unmap(buffer, map(buffer, CL_MAP_WRITE, BYTES));
    usleep(20000);
    start(second, LOOK, buffer);
    finish(queue, second);
}

// error: race with another command on argument 'data' in kernel 'k' [order]
// says: byte 508 of a buffer of 1024 bytes
void halves_that_share_one_element(void)
{
    cl_command_queue second = new_queue(0);
    cl_mem buffer = zeros();
    start_range(queue, BUMP, buffer, 0, ITEMS / 2, NULL);
    start_range(second, BUMP, buffer, ITEMS / 2 - 1, ITEMS / 2, NULL);
    finish(queue, second);
}

void valid_sharing_without_order(void)
{
    static const char count[] = "kernel void k(global int *data) { atomic_inc(data); }";
    cl_command_queue second = new_queue(0);
    cl_mem halves = zeros(), read = zeros(), counter = zeros();
    start_range(queue, BUMP, halves, 0, ITEMS / 2, NULL);
    start_range(second, BUMP, halves, ITEMS / 2, ITEMS / 2, NULL);
    start(queue, LOOK, read);
    start(second, LOOK, read);
    start(queue, count, counter);
    start(second, count, counter);
    finish(queue, second);
}

void valid_ways_to_order(void)
{
    cl_command_queue second = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = zeros();
    // Through a command that does not touch the buffer.
    cl_event between = start_range(second, BUMP, zeros(), 0, ITEMS, start(queue, BUMP, buffer));
    start_range(second, BUMP, buffer, 0, ITEMS, between);
    OK(clEnqueueBarrierWithWaitList(second, NO_EVENTS));
    cl_event last = start(second, BUMP, buffer);
    OK(clWaitForEvents(1, &last));
    start(queue, BUMP, buffer);

    cl_event gate = CREATE(clCreateUserEvent, context);
    start_range(second, BUMP, buffer, 0, ITEMS, gate);
    OK(clFinish(queue));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(second));
    read_buffer(buffer, BYTES, memory);
    EXPECT(memory[0], 5);
}
