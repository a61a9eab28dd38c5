// As an array library generates it: offsets, 64-bit sizes and a loop that strides over the grid.
#define TERM(i) (a * x[i] + b * y[i])

__kernel void combine(__global float *z_base, long z_offset, __global const float *x_base,
                      long x_offset, __global const float *y_base, long y_offset, float a, float b,
                      long n)
{
    __global float *z = (__global float *)((__global char *)z_base + z_offset);
    __global const float *x = (__global const float *)((__global const char *)x_base + x_offset);
    __global const float *y = (__global const float *)((__global const char *)y_base + y_offset);
    int lid = get_local_id(0);
    int stride = get_global_size(0);
    int start = get_local_size(0) * get_group_id(0);

    for (long i = start + lid; i < n; i += stride)
        z[i] = TERM(i) > 0.0f ? tanh(TERM(i)) : 0.01f * TERM(i);
}
