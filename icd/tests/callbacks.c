/* When event callbacks have run, and what happens when one blocks. */
#include "harness.h"

#include <pthread.h>
#include <unistd.h>

static atomic_int calls;

static void count_slowly(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    usleep(5000);
    calls++;
}

static cl_event new_gate(void)
{
    return MADE(clCreateUserEvent(context, &error));
}

/* A fill that ends on a worker, some time after its callback has been set. */
static cl_event fill_with_callback(cl_mem buffer, size_t size)
{
    cl_event gate = new_gate(), fill;
    OK(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, size, 1, &gate, &fill));
    OK(clSetEventCallback(fill, CL_COMPLETE, count_slowly, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return fill;
}

TEST(each_blocking_call_returns_after_the_callbacks)
{
    enum { SIZE = 1 << 20 };
    cl_mem buffer = new_buffer(SIZE, NULL);
    fill_with_callback(buffer, SIZE);
    OK(clFinish(queue));
    EQUAL(calls, 1);
    OK(clWaitForEvents(1, (cl_event[]){fill_with_callback(buffer, SIZE)}));
    EQUAL(calls, 2);
    for (cl_event fill = fill_with_callback(buffer, SIZE); status_of(fill) != CL_COMPLETE;)
        continue;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1, &(char){0}, NO_EVENTS));
    EQUAL(calls, 3);

    cl_event gate = new_gate();
    OK(clSetEventCallback(gate, CL_SUBMITTED, count_slowly, NULL));
    EQUAL(calls, 4);
    OK(clSetEventCallback(gate, CL_COMPLETE, count_slowly, NULL));
    OK(clSetUserEventStatus(gate, -1));
    EQUAL(calls, 5);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void count_under_lock(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    pthread_mutex_lock(&lock);
    calls++;
    pthread_mutex_unlock(&lock);
}

/* Were each round to wait a second, the test would run out of time. */
TEST(a_callback_may_need_a_lock_that_the_caller_holds)
{
    for (int round = 1; round <= 1000; round++) {
        cl_event marker;
        pthread_mutex_lock(&lock);
        OK(clEnqueueMarker(queue, &marker));
        OK(clSetEventCallback(marker, CL_COMPLETE, count_under_lock, NULL));
        OK(clFinish(queue));
        pthread_mutex_unlock(&lock);
        await_count(&calls, round);
    }
}

static void wait_for_the_next(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    await_count(&calls, 1);
    calls++;
}

TEST(a_blocked_callback_does_not_hold_up_the_others)
{
    cl_event gate = new_gate();
    OK(clSetEventCallback(gate, CL_COMPLETE, wait_for_the_next, NULL));
    OK(clSetEventCallback(gate, CL_COMPLETE, count_slowly, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    await_count(&calls, 2);
}

enum { LINKS = 100000 };

static void set_again(cl_event event, cl_int status, void *unused)
{
    if (++calls < LINKS)
        OK(clSetEventCallback(event, status, set_again, unused));
}

TEST(a_chain_of_callbacks_on_finished_events_does_not_recurse)
{
    cl_event marker;
    OK(clEnqueueMarker(queue, &marker));
    OK(clSetEventCallback(marker, CL_COMPLETE, set_again, NULL));
    await_count(&calls, LINKS);
}
