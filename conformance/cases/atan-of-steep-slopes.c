// Results above 1 are within about one ulp. The specification allows five, but PyOpenCL's tests allow
// only one from NumPy's result, which is itself nearly one off on processors with AVX-512.
#include "case.h"

#include <math.h>

enum { COUNT = 1 << 16 };

static float slope(int index)
{
    return 1.5625f + index / 4096.0f;
}

int main(void)
{
    static float data[COUNT];
    for (int i = 0; i < COUNT; i++)
        data[i] = slope(i);
    open_device();
    const char *source = "kernel void k(global float *p) { p += get_global_id(0); *p = atan(*p); }";
    run(build(source, ""), COUNT, 64, sizeof data, data);
    for (int i = 0; i < COUNT; i++) {
        double ulps = fabs(data[i] - atan(slope(i))) * 0x1p23;
        if (!(ulps <= 1.08))
            FAIL("atan(%a) is off by %.2f ulp", slope(i), ulps);
    }
}
