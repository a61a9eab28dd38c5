// with: fast-math
// A separate multiply and subtract are fused.
// check: fneg.f32
// nextln: fma.f32
// not: fsub
#pragma OPENCL FP_CONTRACT OFF
kernel void k(global float *out, float a, float b, float c)
{
    *out = a * b - c;
}
