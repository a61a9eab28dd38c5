// A product fuses with a sum in its own expression, and only where the pragma allows.
// check: mad %a %b %c
// check: $(negated=%\d+) = OpFNegate %float %a
// nextln: mad $negated %b %c
// not: mad
// check: OpFMul
// not: mad
// check: OpFAdd
// not: mad
// check: OpFMul
// nextln: OpFAdd
// check: mad %b %b
kernel void k(global float *p, float a, float b, float c) {
    p[0] = a * b + c;
    p[1] = c - a * b;
    float product = a * b;
    p[2] = product + c;
    {
#pragma OPENCL FP_CONTRACT OFF
        p[3] = a * b + c;
    }
    p[4] += b * b;
}
