// An index keeps its promise not to wrap, up to the address.
// check: $(sum=v\d+) = add.i32[nsw]
// check: $(wide=v\d+) = sext.i64 $sum
// check: $(bytes=v\d+) = mul.i64[nsw] $wide, 16
// check: $(address=v\d+) = ptradd.*global
// sameln: $bytes
// A vector of three leaves its padding alone.
// check: store.f32x3[align 16] $address
kernel void k(global float3 *out, global float *in, int i)
{
    out[i + 1] = vload3(i, in);
}
