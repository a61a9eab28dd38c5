// with: no-fma
// `mad` may round twice, but `fma` may not, so it comes from the library.
// check: fmul.f32
// nextln: fadd.f32
// check: function "__fma_f32"
// not: fma.f32
kernel void k(global float *out, float a, float b, float c)
{
    out[0] = mad(a, b, c);
    out[1] = fma(a, b, c);
}
