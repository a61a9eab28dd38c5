#include "host.h"

static cl_event write_later(cl_mem buffer)
{
    cl_event event;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, memory, 0, NULL, &event));
    return event;
}

// error: host memory changed during a non-blocking transfer in clEnqueueWriteBuffer [transfers]
// says: call 1 of clEnqueueWriteBuffer reads 1024 bytes
void source_is_reused_at_once(void)
{
    write_later(zeros());
    memory[ITEMS - 1] = 1;
}

// error: host memory changed during a non-blocking transfer in clEnqueueWriteBuffer [transfers]
void source_is_reused_after_a_pause(void)
{
    write_later(zeros());
    OK(clFlush(queue));
    usleep(20000);
    memory[0] = 1;
}

// error: host memory changed during a non-blocking transfer in clEnqueueReadBuffer [transfers]
void destination_is_written_to(void)
{
    OK(clEnqueueReadBuffer(queue, zeros(), CL_FALSE, 0, BYTES, memory, NO_EVENTS));
    memory[0] = 1;
}

// error: host memory changed during a non-blocking transfer in clEnqueueWriteBuffer [transfers]
void another_queue_is_waited_for(void)
{
    write_later(zeros());
    OK(clFinish(new_queue(0)));
    memory[0] = 1;
}

static void CL_CALLBACK reuse(cl_event event, cl_int status, void *is_done)
{
    memory[0]++;
    atomic_store((atomic_int *)is_done, 1);
}

void valid_ways_to_learn_of_completion(void)
{
    cl_mem buffer = zeros();
    cl_event event = write_later(buffer);
    OK(clWaitForEvents(1, &event));
    memory[0]++;

    write_later(buffer);
    read_buffer(zeros(), BYTES, other_memory);
    memory[0]++;

    event = write_later(buffer);
    OK(clFlush(queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE;)
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    memory[0]++;

    atomic_int is_done = 0;
    OK(clSetEventCallback(write_later(buffer), CL_COMPLETE, reuse, &is_done));
    OK(clFlush(queue));
    while (!atomic_load(&is_done))
        usleep(100);
}

void valid_round_trip_through_one_array(void)
{
    cl_mem buffer = zeros();
    for (int round = 0; round < 3; round++) {
        write_later(buffer);
        start(queue, BUMP, buffer);
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, memory, NO_EVENTS));
    }
    OK(clFinish(queue));
    EXPECT(memory[5], 3);
}

void valid_change_between_the_rows_of_a_rectangle(void)
{
    size_t origin[3] = { 0 }, region[3] = { 32, 16, 1 };
    OK(clEnqueueWriteBufferRect(queue, zeros(), CL_FALSE, origin, origin, region, 0, 0, 64, 0, memory, NO_EVENTS));
    memory[10] = 1;
}
