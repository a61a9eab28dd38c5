// Results that the specification leaves open, and on which PoCL and Intel's runtime agree.

/*!
[config]
name: built-ins-agree-on-open-results
clc_version_min: 12
kernel_name: k

[test]
name: values
dimensions: 1
global_size: 16 0 0
local_size: 16 0 0
arg_in: 0 buffer uint[16] repeat 0
arg_out: 0 buffer uint[16] repeat 1
!*/

#define EXPECT(condition) if (!(condition)) verdict = __LINE__

kernel void k(global uint *out)
{
    uint g = get_global_id(0), verdict = 1;
    float zero = out[g], unknown = zero / zero, x = (g + 1) * 0.7f;

    EXPECT(max(unknown, x) == x && min(unknown, x) == x);
    EXPECT(all(max((float4)unknown, x) == x) && min((double)unknown, 2.0) == 2);
    EXPECT(clamp(unknown, 1.f, 2.f) == 1 && !signbit(max(-zero, 0.f)));

    float4 v = (float4)(0.1f, 0.7f, 1.3f, 0) * x;
    double3 d = convert_double3(v.xyz) / 3;
    EXPECT(all(cross(v, 2 * v + zero) == 0) && all(cross(d, d + zero) == 0));
    EXPECT(dot(v.xy, (float2)(v.y + zero, -v.x)) == 0);
    EXPECT(dot((float4)(1e8f, zero, -1e8f, 1), (float4)1) == 0);

    EXPECT(powr(g + 2.f, zero + 2) == (g + 2) * (g + 2));
    EXPECT(pow((g + 2.f) * (g + 2), zero + 0.5f) == g + 2 && powr((g + 2.) * (g + 2), 0.5) == g + 2);
    EXPECT(!signbit(pow(-zero, 0.5f)) && pow(zero - INFINITY, 0.5f) == INFINITY && isnan(pow(-x, 0.5f)));
    out[g] = verdict;
}
