int three(void) { return 3; }
constant int called = three();
constant int outside[2] = { [2] = 1 };
constant char huge[1ul << 32][1ul << 32] = {0};
struct self { struct self inner; };
_Static_assert(sizeof(float3) == 12, "three floats");

kernel __attribute__((reqd_work_group_size(0, 1, 1))) void k(int n) {
    int varying[n], negative[-1], fractional[1.5];
    int odd __attribute__((aligned(3)));
}
