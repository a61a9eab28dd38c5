/* A command that fails after it was enqueued is reported by the next blocking call. */
#include "harness.h"

#include <sys/resource.h>

static cl_kernel greedy;
static cl_mem out;

/* Enqueues a launch whose private memory the system then refuses, and waits without blocking. */
static cl_event fail_a_launch(void)
{
    cl_event gate = MADE(clCreateUserEvent(context, &error)), doomed;
    OK(clEnqueueTask(queue, greedy, 1, &gate, &doomed));

    struct rlimit original, tight;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(fscanf(sizes, "%lu", &tight.rlim_cur) == 1 && getrlimit(RLIMIT_AS, &original) == 0);
    tight = (struct rlimit){tight.rlim_cur * 4096 + (192 << 20), original.rlim_max};
    EQUAL(setrlimit(RLIMIT_AS, &tight), 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    while (status_of(doomed) > CL_COMPLETE)
        continue;
    EQUAL(setrlimit(RLIMIT_AS, &original), 0);
    EQUAL(status_of(doomed), CL_OUT_OF_RESOURCES);
    return doomed;
}

static void expect_report(cl_command_queue on, cl_int code, cl_int expected)
{
    EQUAL(code, expected);
    CHECK(strstr(last_reason, "no room for"));
    OK(clFinish(on));
}

TEST(each_kind_of_blocking_call_reports_a_failure_once)
{
    greedy = build_kernel("kernel void k(global int *out) {"
                          "    volatile int table[1 << 27];"
                          "    table[*out] = 1, *out = table[*out];"
                          "}",
                          "");
    out = new_buffer(4, NULL);
    SET_ARG(greedy, 0, out);
    cl_int word;
    cl_event marker;

    fail_a_launch();
    expect_report(queue, clFinish(queue), CL_OUT_OF_RESOURCES);
    fail_a_launch();
    expect_report(queue, clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4, &word, NO_EVENTS),
                  CL_OUT_OF_RESOURCES);
    fail_a_launch();
    OK(clEnqueueMarker(queue, &marker));
    expect_report(queue, clWaitForEvents(1, &marker), CL_OUT_OF_RESOURCES);

    cl_command_queue other = new_queue(0);
    cl_event doomed = fail_a_launch();
    OK(clEnqueueFillBuffer(other, out, "x", 1, 0, 4, 1, &doomed, NULL));
    expect_report(other, clFinish(other), CL_OUT_OF_RESOURCES);
    expect_report(queue, clWaitForEvents(1, &doomed), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}
