// A process that may start no thread still gets its results and its callbacks, even if it only
// polls. Once threads are allowed again, the device uses them.
#include "case.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

enum { ITEMS = 1 << 18, LAUNCHES = 200 };

static atomic_int allowed, started, calls;

// Takes the place of the C library's, since RLIMIT_NPROC does not bind root.
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *data)
{
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    started += allowed;
    return allowed ? real(thread, attributes, start, data) : EAGAIN;
}

static void CL_CALLBACK finish_and_count(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    OK(clFinish(queue));
    calls++;
}

static void count_native(void *unused)
{
    (void)unused;
    calls++;
}

int main(void)
{
    static cl_int out[ITEMS];
    alarm(50);
    open_device();
    cl_kernel kernel = build("kernel void k(global int *out) { out[get_global_id(0)]++; }", "");
    cl_mem buffer = make_buffer(sizeof out, out);
    set_buffer(kernel, 0, buffer);

    cl_event gate = CREATE(clCreateUserEvent, context), first;
    OK(clEnqueueNativeKernel(queue, count_native, NULL, 0, 0, NULL, NULL, 1, &gate, &first));
    OK(clSetEventCallback(first, CL_COMPLETE, finish_and_count, NULL));
    for (int i = 0; i < LAUNCHES; i++)
        launch(kernel, i % 50 ? 64 : ITEMS, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    while (calls < 2)
        usleep(1000);
    read_buffer(buffer, sizeof out, out);
    EXPECT(out[0], LAUNCHES);
    EXPECT(out[ITEMS - 1], LAUNCHES / 50);

    allowed = 1;
    OK(clEnqueueNativeKernel(queue, count_native, NULL, 0, 0, NULL, NULL, 0, NULL, NULL));
    OK(clFinish(queue));
    CHECK(calls == 3 && started > 0);
    return 0;
}
