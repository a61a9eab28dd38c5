// clCreateImage3D makes a volume that has a single slice.
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "case.h"

int main(void)
{
    open_device();
    cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
    size_t origin[3] = { 0 }, region[3] = { 5, 3, 1 };
    cl_uchar want[60], got[60];
    for (int i = 0; i < 60; i++)
        want[i] = i * 3 + 1;
    cl_mem image = clCreateImage3D(context, CL_MEM_COPY_HOST_PTR, &format, 5, 3, 1, 0, 0, want, NULL);
    CHECK(image);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, got, 0, NULL, NULL));
    CHECK(!memcmp(got, want, 60));
    return 0;
}
