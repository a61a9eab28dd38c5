// Saturating to a narrow type clamps as floats, on the whole vector and with no select.
// check: fmax.f32x4
// nextln: fmin.f32x4
// nextln: rint.f32x4
// nextln: ftos.i32x4
// nextln: trunc.i8x4
// not: select
kernel void k(global uchar4 *out, float4 color)
{
    *out = convert_uchar4_sat_rte(color);
}
