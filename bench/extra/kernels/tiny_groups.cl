// Ported from a language that has no global id, and launched in groups of two.
__kernel void gamma_correct(__global const float *in, __global float *out, float exponent, int n)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i < n)
        out[i] = powr(in[i], exponent);
}
