// Written for CPUs: a few work-items, each of which loops over its own stretch.
__kernel void logistic(__global const float *in, __global float *out, float gain, uint n)
{
    uint stretch = (n + get_global_size(0) - 1) / get_global_size(0);
    uint start = get_global_id(0) * stretch;
    uint end = min(n, start + stretch);
    for (uint i = start; i < end; i++)
        out[i] = 1.0f / (1.0f + exp(-gain * in[i]));
}
