// A callback that is set on a finished event has run when clSetEventCallback returns.
#include "case.h"

static atomic_int calls;

static void CL_CALLBACK note(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    usleep(2000);
    calls++;
}

int main(void)
{
    open_device();
    for (int round = 1; round <= 10; round++) {
        cl_event done;
        OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &done));
        OK(clFinish(queue));
        OK(clSetEventCallback(done, CL_COMPLETE, note, NULL));
        CHECK(calls == round);
    }
    return 0;
}
