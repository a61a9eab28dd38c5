// Only signed scalars promise not to wrap, and a shift keeps the low bits of its count.
// check: OpDecorate $(sum=%\d+) NoSignedWrap
// not: NoSignedWrap
// check: $sum = OpIAdd %uint %i %j
// check: OpIAdd %uint %u %u
// check: $(count=%\d+) = OpBitwiseAnd %uint %j %uint_31
// nextln: OpShiftRightArithmetic %uint %i $count
// check: OpUMod
// check: OpStore %p %uint_22
kernel void k(global int *p, int i, int j, uint u) {
    p[1] = i + j;
    p[2] = u + u;
    p[3] = i >> j;
    p[4] = i % u;
    const int seven = 7;
    *p = (char)257 + seven * (int)(float2)(3.5f).y;
}
