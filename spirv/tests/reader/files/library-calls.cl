// A scalar function is called for each lane, and one for the whole vector once.
// check: $(frexp=call\.f32\[fn\d\])
// check: $frexp
// check: store.i32x2
// check: call.f32
// unordered: function "__frexp_f32"
// unordered: function "__length_f32x2"
kernel void k(global float *out, global int2 *exponents, float2 x)
{
    *out = length(frexp(x, exponents));
}
