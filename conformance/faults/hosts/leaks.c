#include "host.h"

// with: GANTRY_CHECK=all
// warning: 3 memory objects that are never released, made in clCreateBuffer [leaks]
// says: the first comes from call 2 of clCreateBuffer
void buffers_are_forgotten(void)
{
    OK(clReleaseMemObject(zeros()));
    for (int round = 0; round < 3; round++)
        zeros();
}

// with: GANTRY_CHECK=leaks
// error: event that is never released, made in clEnqueueMarkerWithWaitList [leaks]
void event_is_retained_once_too_often(void)
{
    cl_event event;
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    OK(clRetainEvent(event));
    OK(clReleaseEvent(event));
}

static cl_mem kept;

static void release(void)
{
    OK(clReleaseMemObject(kept));
}

// with: GANTRY_CHECK=leaks
void valid_release_at_exit(void)
{
    atexit(release);
    kept = zeros();
}
