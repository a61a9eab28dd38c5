// Checked mode should report a kernel that uses a buffer while the host has it mapped for writing, as Oclgrind does.
// That is undefined, works on any CPU driver, and gives stale data on a discrete GPU. Gantry only.
#include "case.h"

int main(void)
{
    char *log = temporary("check"), text[16];
    int fd = mkstemp(log), zeros[64] = {0};
    size_t n = 64;
    setenv("GANTRY_CHECK", "all", 1);
    setenv("GANTRY_CHECK_LOG", log, 1);
    open_device();
    cl_kernel k = build("kernel void k(global int *a) { a[get_global_id(0)] += 1; }", "");
    cl_mem b = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    int *mapped = clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_WRITE, 0, sizeof zeros, 0, NULL, NULL, NULL);
    mapped[0] = 5; // No unmap.
    OK(clSetKernelArg(k, 0, sizeof b, &b));
    OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &n, NULL, 0, NULL, NULL));
    OK(clFinish(queue));
    unlink(log);
    CHECK(read(fd, text, sizeof text) > 0);
    return 0;
}
